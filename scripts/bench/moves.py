# SPDX-License-Identifier: GPL-2.0-or-later
"""each move on loops and branches: `tune --moves all` (BUDGET, 30s) against a version by hand"""
import os
from collections import defaultdict
from pathlib import Path

from common import execute, ordo, report
from linked import chosen_kernels, costs_of
from linked.judge import Judge

TOLERANCE = 0.05
JUDGING_SECONDS = 4


def compiled(source: Path, scratch: Path, *flags: str) -> Path:
    output = scratch / f"{source.stem}{len(flags)}.o"
    execute("clang-14", "-O2", "-fPIE", *flags, "-c", source, "-o", output)
    return output


def run(scratch: Path) -> None:
    """A kernel is named after the move that it shows."""
    wins: defaultdict[str, list[str]] = defaultdict(list)
    sources = chosen_kernels("moves")
    for source in sources:
        best = ordo("tune", source, "--returns", "i64", "--moves", "all", "-o", scratch / "run",
                    "--budget", os.environ.get("BUDGET", "30s"), "--force", "--json").json()["best"]
        rivals = [compiled(source, scratch), compiled(source, scratch, "-DBY_HAND")]
        judge = Judge(scratch, rivals, [scratch / "run/best.o"], shares_data=False)
        _, hand, tuned = costs_of(judge, JUDGING_SECONDS)
        report(f"{source.stem}: gains by hand and tuned", f"{1 - hand:.1%} and {1 - tuned:.1%}",
               f"within {TOLERANCE:.0%}", tuned <= (1 + TOLERANCE) * hand)
        for rule in best["rules"]:
            if rule["applied"] and best["improved"]:
                wins[rule["name"]].append(f"{source.stem} {rule['gain']:.0%}")
    for source in sources:
        report(f"what {source.stem} gave", ", ".join(wins[source.stem]) or "nothing")
