# SPDX-License-Identifier: GPL-2.0-or-later
"""tuning the realistic kernels (BUDGET, default 30s each), checked in a separate program"""
import os
from pathlib import Path

from common import ordo, report
from linked import REAL_KERNELS, compilers_object, compile_with, mean_gain, relative_costs


def run(scratch: Path) -> None:
    over_clang, over_both, errors = [], [], []
    for source in REAL_KERNELS:
        folder = scratch / source.stem
        budget = os.environ.get("BUDGET", "30s")
        tuned = ordo("tune", source, "-o", folder, "--budget", budget, "--json").json()
        claimed = tuned["best"]["gain"] if tuned["improved"] else 0
        rivals = [compilers_object(source, scratch), compile_with("gcc", source, scratch)]
        _, gcc, best = relative_costs(scratch, rivals, [folder / "best.o"])
        over_clang.append(best)
        over_both.append(best / min(1, gcc))
        errors.append(abs(1 - best - claimed))
        report(
            f"{source.stem} ({tuned['baseline']['cost']:.0f} cycles, {tuned['measured']:,} tried)",
            f"claimed {claimed:5.1%}  linked {1 - best:5.1%}  over gcc {1 - best / gcc:6.1%}",
        )
    gain = mean_gain(over_clang)
    report("geometric mean over clang", f"{gain:.1%}", "10%", gain >= 0.10)
    report("over the better of clang and gcc", f"{mean_gain(over_both):.1%}")
    report("furthest from its claim", f"{100 * max(errors):.1f} points", "2", max(errors) <= 0.02)
