# SPDX-License-Identifier: GPL-2.0-or-later
"""all moves against a version by hand (LONG, 30s), and with and without synthesis (BUDGET, 10s)"""
import os
from pathlib import Path
from typing import Any

from common import KERNELS, ordo, report
from linked import REAL_KERNELS, chosen_kernels, compilers_object, mean_gain, relative_costs

OTHER_MOVES = "order,pipeline,peephole,loop,branch"
TOLERANCE = 0.05


def tune(source: Path, moves: str, budget: str, folder: Path) -> Any:
    return ordo("tune", source, "--moves", moves, "--budget", budget, "-o", folder, "--force",
                "--json").json()["best"]


def compare_with_hand(source: Path, scratch: Path) -> None:
    by_hand = scratch / f"{source.stem}-by-hand.c"
    by_hand.write_text(f'#define BY_HAND\n#include "{source}"\n')
    tune(source, "all", os.environ.get("LONG", "30s"), scratch / "run")
    rivals = [compilers_object(one, scratch) for one in (source, by_hand)]
    _, hand, tuned = relative_costs(scratch, rivals, [scratch / "run/best.o"])
    report(f"{source.stem}: gains by hand and tuned", f"{1 - hand:.1%} and {1 - tuned:.1%}",
           f"within {TOLERANCE:.0%}", tuned <= (1 + TOLERANCE) * hand)


def compare_without(source: Path, scratch: Path) -> list[float]:
    budget = os.environ.get("BUDGET", "10s")
    tune(source, OTHER_MOVES, budget, scratch / "without")
    best = tune(source, "all", budget, scratch / "with")
    _, *costs = relative_costs(scratch, [compilers_object(source, scratch)],
                               [scratch / name / "best.o" for name in ("without", "with")])
    told = best.get("synthesis", {"proved": 0, "rules": [], "seconds": 0})
    report(source.stem, "".join(f"{1 - cost:9.1%}" for cost in costs)
           + f"{best['contributions']['synthesis']:9.1%}{told['proved']:9}{len(told['rules']):9}"
           + f"{told['seconds']:9.2f}")
    return costs


def run(scratch: Path) -> None:
    os.environ["ORDO_RULES"] = ""
    for source in sorted((KERNELS / "synthesis").glob("*.c")):
        compare_with_hand(source, scratch)
    report("", "".join(f"{name:>9}" for name in
                       ("without", "with", "its part", "proved", "kept", "seconds")))
    kernels = chosen_kernels("synthesis") + REAL_KERNELS + chosen_kernels("varied")
    costs = [compare_without(source, scratch) for source in kernels]
    report("geometric mean", "".join(f"{mean_gain(list(column)):9.1%}" for column in zip(*costs)))
