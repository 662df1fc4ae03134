# SPDX-License-Identifier: GPL-2.0-or-later
"""tune against explore's best, and on a kernel that no order can speed up"""
import os
import statistics
import subprocess
from pathlib import Path

from common import KERNELS, THESIS_FLAGS, ordo, report
from linked import relative_costs

RUNS = 10


def measure_afresh(reference: Path, other: Path) -> float:
    """A contest varies the caller, on which this kernel's speed depends. A program has one."""
    contest = ordo("contest", reference, "--returns", "i64", "--only", "none", "--with", other,
                   "--json").json()
    costs = {one["name"] == contest["reference"]: one["cost"] for one in contest["contenders"]}
    return float(costs[False] / costs[True])


def against_explore(scratch: Path) -> None:
    kernel = (KERNELS / "addmul-u4-1c.c", *THESIS_FLAGS)
    explored = ordo("explore", *kernel, "-o", scratch / "all", "--json")
    rank = explored.json()["best"]["rank"]
    ordo("emit", scratch / "all", "--schedule", rank, "-o", scratch / "explored.o")
    budget = 0.09 * explored.seconds
    runs = [scratch / f"tune{seed}" for seed in range(RUNS)]
    seconds = [
        ordo("tune", *kernel, "-o", folder, "--seed", seed, "--budget", budget).seconds
        for seed, folder in enumerate(runs)
    ]
    winners = [folder / "best.o" for folder in runs]
    ratios = [statistics.median(measure_afresh(scratch / "explored.o", winner) for _ in range(9))
              for winner in winners]
    _, *linked = relative_costs(scratch, [scratch / "explored.o"], winners)
    good = sum(r <= 1.01 and s <= explored.seconds / 10 for r, s in zip(ratios, seconds))
    report("explore, and the slowest tune", f"{explored.seconds:.1f} s, {max(seconds):.2f} s")
    report("tune's cost over that of explore's best", f"{min(ratios):.3f} to {max(ratios):.3f}")
    report("the same in one separate program", f"{min(linked):.3f} to {max(linked):.3f}")
    report("within 1% in a tenth of the time", f"{good} of {RUNS}", "9", good >= 9)


def count_claims(scratch: Path, core: int) -> int:
    return sum(
        ordo(
            "tune", KERNELS / "chain.c", "-o", scratch / "chain", "--force", "--core", core,
            "--seed", seed, "--budget", "2s", "--json",
        ).json()["improved"]
        for seed in range(RUNS)
    )


def false_gains(scratch: Path) -> None:
    core = max(os.sched_getaffinity(0))
    claims = count_claims(scratch, core)
    with subprocess.Popen(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]) as busy:
        try:
            claims += count_claims(scratch, core)
        finally:
            busy.kill()
    report("false gains, half beside a busy process", f"{claims} of {2 * RUNS}", "0", claims == 0)


def run(scratch: Path) -> None:
    against_explore(scratch)
    false_gains(scratch)
