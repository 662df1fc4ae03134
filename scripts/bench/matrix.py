# SPDX-License-Identifier: GPL-2.0-or-later
"""Baselines and random schedules against compilers, flags and linkers; CELLS and SEED choose."""
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BUILD, report
from matrix_parts.cells import Cell, draw_cells
from matrix_parts.trial import LEAST_COUNTED, Outcome, Trial, enough_changed


def run(scratch: Path) -> None:
    def try_cell(cell: Cell) -> Outcome:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            outcome = Trial(BUILD / "ordo", cell, Path(folder)).run()
        if outcome.faults:
            print("\n    ".join([f"  {cell}", *outcome.faults]), flush=True)
        return outcome

    drawn = draw_cells(int(os.environ.get("CELLS", 300)), int(os.environ.get("SEED", 1)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(try_cell, [cell for cell in drawn if not cell.missing_tools]))
    faulty, enough = sum(bool(outcome.faults) for outcome in outcomes), enough_changed(outcomes)
    report("cells whose tools are installed", f"{len(outcomes)} of {len(drawn)}")
    report("that the toolchain itself cannot build",
           str(sum(bool(outcome.unbuildable) for outcome in outcomes)))
    report("with a named refusal", str(sum(bool(outcome.refusals) for outcome in outcomes)))
    report("in which most functions changed", str(sum(outcome.counts for outcome in outcomes)),
           f"{LEAST_COUNTED:.0%}", enough)
    report("with a fault", str(faulty), "none", not faulty)
    if faulty or not enough:
        raise SystemExit(1)
