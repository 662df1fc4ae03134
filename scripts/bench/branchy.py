# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo optimize` (BUDGET, default 60s each) on branchy code, linked, with fresh data"""
import os
from pathlib import Path

from common import report
from linked import chosen_kernels, mean_gain
from linked.optimized import judge_optimize
from linked.subject import Subject

WANTED_GAIN = 0.05
MOST_BEHIND = 0.01


def run(scratch: Path) -> None:
    ratios = {}
    for source in chosen_kernels("branchy"):
        judged = judge_optimize(Subject(source), scratch, os.environ.get("BUDGET", "60s"))
        judged.show(source.stem)
        best = judged.optimized["best"]
        report("  what was kept", ", ".join(
            f"{rule['name']} {rule['gain']:.0%}" for rule in best.get("rules", [])
            if rule["applied"] and best["improved"]) or "nothing")
        ratios[source.stem] = judged.over_best_start
    gain, worst = mean_gain(list(ratios.values())), max(ratios, key=ratios.__getitem__)
    report("geometric mean over the best start", f"{gain:.1%}", f"{WANTED_GAIN:.0%}",
           gain >= WANTED_GAIN)
    report("least gain over the best start", f"{1 - ratios[worst]:.1%}, {worst}",
           f"{-MOST_BEHIND:.0%}", ratios[worst] <= 1 + MOST_BEHIND)
