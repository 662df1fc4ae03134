# SPDX-License-Identifier: GPL-2.0-or-later
"""all moves (BUDGET, default 30s each) from each kernel's best contender, in a separate program"""
import os
from pathlib import Path

from common import ordo, report
from linked import REAL_KERNELS, mean_gain, relative_costs


def run(scratch: Path) -> None:
    ratios = []
    for source in REAL_KERNELS:
        folder = scratch / source.stem
        tuned = ordo(
            "contest", source, "--tune", "--moves", "order,pipeline,peephole", "-o", folder,
            "--budget", os.environ.get("BUDGET", "30s"), "--json",
        ).json()
        ordo("emit", folder, "--schedule", "baseline", "-o", folder / "winner.o")
        _, ratio = relative_costs(scratch, [folder / "winner.o"], [folder / "best.o"])
        ratios.append(ratio)
        shares = tuned["best"]["contributions"].items()
        report(
            f"{source.stem}, from {tuned['contenders'][0]['name']}",
            f"linked {1 - ratio:5.1%}; " + ", ".join(f"{kind} {gain:.1%}" for kind, gain in shares),
        )
    gain = mean_gain(ratios)
    report("geometric mean over the best contender", f"{gain:.1%}", "10%", gain >= 0.10)
