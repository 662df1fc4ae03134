# SPDX-License-Identifier: GPL-2.0-or-later
"""this build against the released one: wall time, and the linked gain of tune (BUDGET, KERNEL)"""
import os
import shutil
import statistics
from pathlib import Path

from common import BUILD, KERNELS, LLVM, ROOT, THESIS_FLAGS, execute, report
from linked import REAL_KERNELS, compilers_object, mean_gain
from linked.judge import Judge

COMMIT = "55680ea"
USUAL_KERNELS = ("blake2b", "fe25519-mul", "keccak", "montgomery-mul", "stencil")
JUDGING_SECONDS = 8
# Which build runs, the released (0) or this one (1). Steady drift costs both the same.
TURNS = (0, 1, 1, 0)


def build_released() -> Path | None:
    folder = BUILD / f"released-{COMMIT}"
    if not folder.exists():
        archive, unpacked = BUILD / f"{COMMIT}.tar", BUILD / f"{COMMIT}~"
        try:
            execute("git", "-C", ROOT, "archive", "-o", archive, COMMIT)
        except (OSError, RuntimeError) as error:
            archive.unlink(missing_ok=True)
            reason = str(error).strip().splitlines()[-1]
            print(f"  skipped: git cannot give commit {COMMIT} ({reason}); use a full clone")
            return None
        shutil.rmtree(unpacked, ignore_errors=True)
        unpacked.mkdir()
        execute("tar", "-xf", archive, "-C", unpacked)
        unpacked.rename(folder)
        archive.unlink()
    execute("make", "-C", folder, f"-j{len(os.sched_getaffinity(0))}", "BUILD=build",
            f"LLVM_CONFIG={LLVM / 'llvm-config'}", "build/ordo")
    return folder / "build" / "ordo"


def compare_times(seconds: list[float]) -> str:
    old, new = (statistics.mean(one for one, turn in zip(seconds, TURNS) if turn == build)
                for build in (0, 1))
    return f"{new:.1f} s over {old:.1f} s = {new / old:.2f}"


def explore(builds: list[Path], scratch: Path) -> None:
    runs = [
        execute(builds[turn], "explore", KERNELS / "addmul-u4-1c.c", *THESIS_FLAGS,
                "-o", scratch / f"explored{number}", "--json")
        for number, turn in enumerate(TURNS)
    ]
    counts = " or ".join(sorted({f"{one.json()['verified']:,}" for one in runs}))
    report(f"exploring {counts}: this build over the released",
           compare_times([one.seconds for one in runs]))


def tune(builds: list[Path], source: Path, scratch: Path) -> list[float]:
    """Returns the linked cost of each turn's best.o, over that of the compiler's object."""
    folders = [scratch / f"{source.stem}{number}" for number in range(len(TURNS))]
    seconds = [
        execute(builds[turn], "tune", source, "-o", folder,
                "--budget", os.environ.get("BUDGET", "10s")).seconds
        for turn, folder in zip(TURNS, folders)
    ]
    judge = Judge(scratch, [compilers_object(source, scratch)], [one / "best.o" for one in folders])
    judge.measure("quiet", JUDGING_SECONDS)
    state = "quiet" if all(judge.gain("quiet", n) for n in range(len(TURNS))) else "all"
    gains = [gain for number in range(len(TURNS)) if (gain := judge.gain(state, number))]
    if len(gains) < len(TURNS):
        raise RuntimeError(f"{source.stem} could not be timed: the machine is too busy")
    report(f"tuning {source.stem}", compare_times(seconds))
    for build, name in enumerate(("the released", "this build")):
        report(f"  linked gains of {name}, {state} samples",
               "  ".join(str(gain) for gain, turn in zip(gains, TURNS) if turn == build))
    return [1 - gain.mean for gain in gains]


def run(scratch: Path) -> None:
    released = build_released()
    if not released:
        return
    builds = [released, BUILD / "ordo"]
    explore(builds, scratch)
    sources = [one for one in REAL_KERNELS if "KERNEL" in os.environ or one.stem in USUAL_KERNELS]
    costs = [tune(builds, source, scratch) for source in sources]
    if costs:
        old, new = (mean_gain([cost for row in costs for cost, turn in zip(row, TURNS)
                               if turn == build]) for build in (0, 1))
        report("geometric mean of the linked gains", f"{new:.1%}, and {old:.1%} as released")
