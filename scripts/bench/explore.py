# SPDX-License-Identifier: GPL-2.0-or-later
"""generating schedules, exploring 65,178 of them, and how well two runs agree"""
import csv
import statistics
from pathlib import Path

from common import BUILD, KERNELS, LLVM, THESIS_FLAGS, execute, ordo, report


def generation(scratch: Path) -> None:
    ir = scratch / "kernel.ll"
    source = KERNELS / "addmul-u4-1c.c"
    execute(LLVM / "clang", "-O1", "-march=ivybridge", "-S", "-emit-llvm", source, "-o", ir)
    llc = min(execute(LLVM / "llc", "-O1", "-filetype=obj", ir).seconds for _ in range(10))
    rate = float(execute(BUILD / "bench-generate", ir).output)
    report("schedules generated and encoded", f"{rate / 1e6:.1f} million/s", "5", rate >= 5e6)
    report("one llc run", f"{llc * 1e3:.1f} ms, or {llc * rate:,.0f} schedules")


def throughput(scratch: Path) -> None:
    done = ordo(
        "explore", KERNELS / "addmul-u4-1c.c", *THESIS_FLAGS, "-o", scratch / "all", "--json"
    )
    run = done.json()
    share = run["seconds_in_kernel"] / done.seconds
    report(f"exploring {run['verified']:,}", f"{done.seconds:.1f} s", "30 s", done.seconds <= 30)
    report("its peak memory", f"{done.megabytes:.0f} MB", "256 MB", done.megabytes <= 256)
    report("its time in the kernel", f"{share:.0%}", "70%", share >= 0.7)
    report("its disturbed samples", f"{run['disturbed'] / run['samples']:.0%}")


def relative_costs(run: Path, seed: int) -> list[float]:
    ordo("explore", KERNELS / "error-u2-2c.c", *THESIS_FLAGS, "-o", run, "--seed", seed)
    ordo("export", run, "--format", "csv", "-o", run)
    with open(run / "schedules.csv", newline="") as table:
        costs = {row["rank"]: float(row["cost"]) for row in csv.DictReader(table)}
    return [costs[str(rank)] / costs["baseline"] for rank in range(len(costs) - 1)]


def agreement(scratch: Path) -> None:
    first, second = (relative_costs(scratch / f"run{seed}", seed) for seed in (1, 2))
    pearson = statistics.correlation(first, second)
    close = statistics.mean(abs(a / b - 1) <= 0.03 for a, b in zip(first, second))
    report("two runs: Pearson correlation", f"{pearson:.3f}", "0.98", pearson >= 0.98)
    report("schedules within 3% of their other reading", f"{close:.1%}", "95%", close >= 0.95)
    report("spread of the schedules", f"{min(first):.3f} to {max(first):.3f} of the baseline")


def run(scratch: Path) -> None:
    generation(scratch)
    throughput(scratch)
    agreement(scratch)
