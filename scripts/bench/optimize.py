# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo optimize` (BUDGET, default 60s each) against compilers, OpenSSL and GMP, once linked"""
import os
import statistics
from pathlib import Path

from common import report
from linked import chosen_kernels, mean_gain
from linked.claim import TOLERANCE
from linked.optimized import COMPILERS, Judgement, judge_optimize
from linked.peers import peer_objects
from linked.subject import Subject

WANTED_GAIN = 0.10
MOST_BEHIND = 0.01


def sum_up(folder: str, judged: dict[str, Judgement]) -> None:
    results = list(judged.values())
    report(f"kernels/{folder}, geometric mean over the baseline",
           f"{mean_gain([one.over_baseline for one in results]):.1%}")
    gain = mean_gain([one.over_best_start for one in results])
    report("  over the best start", f"{gain:.1%}", f"{WANTED_GAIN:.0%}", gain >= WANTED_GAIN)
    for compiler in COMPILERS:
        report(f"  over {compiler} -march=native",
               f"{mean_gain([one.over_compilers[compiler] for one in results]):.1%}")
    worst, kernel, rival = max((ratio, name, compiler) for name, one in judged.items()
                               for compiler, ratio in one.over_compilers.items())
    report("  least gain over a compiler", f"{1 - worst:.1%}, {kernel} by {rival}",
           f"{-MOST_BEHIND:.0%}", worst <= 1 + MOST_BEHIND)
    if ratios := [max(one.over_peers.values()) for one in results if one.over_peers]:
        report("  time over the fastest assembly", f"{statistics.geometric_mean(ratios):.2f}")
    error = max(abs(1 - one.over_baseline - one.claimed) for one in results)
    report("  furthest from its claim", f"{100 * error:.1f} points", f"{100 * TOLERANCE:.0f}",
           error <= TOLERANCE)
    proved = sum(one.proof == "equal" for one in results)
    report("  proved", f"{proved} of {len(results)}", "all", proved == len(results))


def run(scratch: Path) -> None:
    folders = {folder: chosen_kernels(folder) for folder in ("real", "field")}
    if not any(folders.values()):
        raise SystemExit("KERNEL matches nothing in kernels/real or kernels/field")
    for folder, sources in folders.items():
        judged = {}
        for source in sources:
            judged[source.stem] = judge_optimize(
                Subject(source), scratch, os.environ.get("BUDGET", "60s"),
                peer_objects(source, scratch))
            judged[source.stem].show(source.stem)
        if judged:
            sum_up(folder, judged)
