# SPDX-License-Identifier: GPL-2.0-or-later
"""The three searches over LLVM passes under one budget, beside clang -O3."""
from pathlib import Path
from typing import Any

from common import KERNELS, ordo, report

BUDGET = "20s"
STRATEGIES = ("genetic", "random", "markov")
SUBJECTS = ("gemm.c", "3dot.c", "real/sha256.c")


def describe(result: Any) -> str:
    """-O3 is the baseline, so each gain is measured in turns with it, after the search."""
    found = next(one for one in result["contenders"] if one["name"] == "searched passes")
    usual = next(one for one in result["contenders"] if one["name"] == "clang -O3")
    passes = result["passes"]
    return (
        f"{found['cost']:.0f} against {usual['cost']:.0f} at -O3: {found['gain']:+.1%} "
        f"({found['gain_low']:+.1%} to {found['gain_high']:+.1%}); "
        f"{passes['pipelines']} pipelines, {passes['objects']} objects"
    )


def run(scratch: Path) -> None:
    for kernel in SUBJECTS:
        for strategy in STRATEGIES:
            result = ordo(
                "contest", KERNELS / kernel, "-O3", "--only", "none", "--passes",
                "--strategy", strategy, "--budget", BUDGET, "--json",
            ).json()
            report(f"{kernel}, {strategy}, {BUDGET}", describe(result))
            print(f"      {result['passes']['pipeline']}", flush=True)
