# SPDX-License-Identifier: GPL-2.0-or-later
"""tune against explore's best, and on a kernel that no order can speed up"""
import os
import subprocess
from pathlib import Path

from common import KERNELS, THESIS_FLAGS, ordo, report
from linked import compilers_object, relative_costs
from linked.claim import Claim

RUNS = 10
HOPELESS_RUNS = 40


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
    _, *ratios = relative_costs(scratch, [scratch / "explored.o"], winners)
    good = sum(r <= 1.01 and s <= explored.seconds / 10 for r, s in zip(ratios, seconds))
    report("explore, and the slowest tune", f"{explored.seconds:.1f} s, {max(seconds):.2f} s")
    report("tune's linked cost over that of explore's best",
           f"{min(ratios):.3f} to {max(ratios):.3f}")
    report("within 1% in a tenth of the time", f"{good} of {RUNS}", "9", good >= 9)


def tune_hopeless(scratch: Path, core: int, seeds: range) -> list[Claim]:
    return [
        Claim.read(ordo(
            "tune", KERNELS / "chain.c", "-o", scratch / f"chain{seed}", "--core", core,
            "--seed", seed, "--budget", "2s", "--json",
        ).json())
        for seed in seeds
    ]


def count_false_gains(scratch: Path) -> int:
    core, half = max(os.sched_getaffinity(0)), HOPELESS_RUNS // 2
    claims = tune_hopeless(scratch, core, range(half))
    with subprocess.Popen(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]) as busy:
        try:
            claims += tune_hopeless(scratch, core, range(half, HOPELESS_RUNS))
        finally:
            busy.kill()
    false = {seed: claim for seed, claim in enumerate(claims) if claim.improved}
    for seed, claim in false.items():
        rival = compilers_object(KERNELS / "chain.c", scratch)
        _, cost = relative_costs(scratch, [rival], [scratch / f"chain{seed}" / "best.o"])
        report(f"seed {seed}", f"claimed {claim.gain}, linked {1 - cost:.1%}")
    report("runs that were too noisy to tell", str(sum(claim.too_noisy for claim in claims)))
    report("false gains, half beside a busy process", f"{len(false)} of {len(claims)}", "0",
           not false)
    return len(false)


def run(scratch: Path) -> None:
    against_explore(scratch)
    if count_false_gains(scratch):
        raise SystemExit(1)
