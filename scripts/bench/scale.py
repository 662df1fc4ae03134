# SPDX-License-Identifier: GPL-2.0-or-later
"""Exploring ten times as many schedules costs as much for each, in bounded memory."""
import os
from pathlib import Path

from common import KERNELS, ordo, report

# Fewer than the default, which leaves less measuring to hide the bookkeeping behind.
SAMPLES = 2


def explore(scratch: Path, *model: str) -> tuple[float, float]:
    """The microseconds for each schedule, and the peak of memory."""
    before = os.times()
    done = ordo("explore", KERNELS / "etreorder-u4.s", "--block", "all", *model, "--samples",
                SAMPLES, "-o", scratch / "run", "--force", "--json")
    after = os.times()
    busy = after.children_user + after.children_system
    busy -= before.children_user + before.children_system
    summary = done.json()
    assert summary["complete"] and str(summary["measured"]) == summary["schedules"]
    each = 1e6 / summary["measured"]
    report(f"{summary['measured']:,} schedules, {summary['samples']:,} samples",
           f"{done.seconds * each:.0f} us each ({busy * each:.0f} us of CPU), "
           f"{done.megabytes:.0f} MB")
    return done.seconds * each, done.megabytes


def run(scratch: Path) -> None:
    small, _ = explore(scratch, "--no-rename", "--flags", "strict")
    large, megabytes = explore(scratch)
    report("cost of a schedule, large over small", f"{large / small:.2f}", "at most 1.2",
           large <= 1.2 * small)
    report("peak of memory", f"{megabytes:.0f} MB", "at most 512 MB", megabytes <= 512)
