# SPDX-License-Identifier: GPL-2.0-or-later
"""all moves against order alone (BUDGET, default 10s) and a longer search (LONG, 60s), linked"""
import os
from pathlib import Path

from common import ordo, report
from linked import REAL_KERNELS, compilers_object, mean_gain, relative_costs

AT_A_PORTS_LIMIT = ("fft", "polynomial", "sgemm-6x16", "xxh64")


def run(scratch: Path) -> None:
    short, long = os.environ.get("BUDGET", "10s"), os.environ.get("LONG", "60s")
    searches = (("order", short), ("all", short), ("all", long))
    costs, proofs, megabytes = [], [], []
    report("", "".join(f"{moves + ' ' + budget:>11}" for moves, budget in searches))
    for source in (one for one in REAL_KERNELS if one.stem not in AT_A_PORTS_LIMIT):
        folders = [scratch / f"{source.stem}{number}" for number in range(len(searches))]
        for folder, (moves, budget) in zip(folders, searches):
            tuned = ordo("tune", source, "--moves", moves, "--budget", budget, "-o", folder,
                         "--json")
            proofs.append(tuned.json()["best"]["proof"]["seconds"])
            megabytes.append(tuned.megabytes)
        _, *row = relative_costs(scratch, [compilers_object(source, scratch)],
                                 [folder / "best.o" for folder in folders])
        costs.append(row)
        report(source.stem, "".join(f"{1 - cost:11.1%}" for cost in row))
    order, brief, patient = (mean_gain(list(column)) for column in zip(*costs))
    report("geometric mean", f"{order:11.1%}{brief:11.1%}{patient:11.1%}")
    report("all moves over order alone", f"{brief / order:.2f} times", "1.5", brief >= 1.5 * order)
    report("the longer search adds", f"{100 * (patient - brief):.1f} points", "0.5",
           patient - brief > 0.005)
    report("the longest proof", f"{max(proofs):.3f} s", "5 s", max(proofs) < 5)
    report("the most memory", f"{max(megabytes):.0f} MB", "300 MB", max(megabytes) < 300)
