# SPDX-License-Identifier: GPL-2.0-or-later
"""analyze, report and export on 138,600 schedules, with 10 made-up samples of 8 counters each"""
import importlib
import multiprocessing
import sys
import time
from pathlib import Path
from typing import Any

from common import KERNELS, ROOT, ordo, report

SAMPLES = 10
COUNTERS = 8


def from_tests(name: str) -> Any:
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "explain")]
    return importlib.import_module(name)


def make_run(folder: Path) -> None:
    made_up = from_tests("made_up")
    source = made_up.Kernel(KERNELS / "etreorder-u4.s", "--block", "all", "--no-rename",
                            "--flags", "strict")
    costs = made_up.noisy(100 + source.orders[:, 6:10].sum(axis=1), SAMPLES)
    events = {f"event{i}": made_up.noisy(16 * costs[:, i], SAMPLES, 50, i) for i in range(COUNTERS)}
    made_up.MadeUpRun(source, costs, events).write(folder)


def time_opening(page: Path) -> None:
    module = from_tests("browser")
    browser = module.Browser(page.parent / "profile")
    started = time.monotonic()
    browser.open(page)
    seconds = time.monotonic() - started
    complaints = browser.complaints()
    browser.close()
    if complaints:
        raise RuntimeError(complaints)
    report("opening the page in Chromium", f"{seconds:.2f} s", "2 s", seconds < 2)


def run(scratch: Path) -> None:
    folder, page = scratch / "run", scratch / "page.html"
    # A child's peak memory starts at its parent's, so this process must stay small.
    maker = multiprocessing.Process(target=make_run, args=(folder,))
    maker.start()
    maker.join()
    analysis = ordo("analyze", folder, "--json")
    report("schedules", f"{analysis.json()['measured']:,}")
    for name, done in (("analyze", analysis), ("report", ordo("report", folder, "-o", page))):
        report(name, f"{done.seconds:.2f} s, {done.megabytes:.0f} MB", "5 s and 500 MB",
               done.seconds < 5 and done.megabytes < 500)
    megabytes = page.stat().st_size / 1e6
    report("the page", f"{megabytes:.1f} MB", "10 MB", megabytes < 10)
    time_opening(page)
    done = ordo("export", folder, "--format", "parquet", "--tree", "-o", scratch / "tables")
    report("export as Parquet, with the tree", f"{done.seconds:.2f} s, {done.megabytes:.0f} MB")
