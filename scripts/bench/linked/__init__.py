# SPDX-License-Identifier: GPL-2.0-or-later
"""Timing objects by linking them into ordinary programs."""
import os
import shlex
import shutil
import statistics
from pathlib import Path

from common import KERNELS, LLVM, execute, ordo

from .judge import Judge

PATIENCE_SECONDS = 20


def chosen_kernels(folder: str) -> list[Path]:
    """KERNEL chooses some by name: one or more patterns, as in KERNEL="fft *sort"."""
    patterns = os.environ.get("KERNEL", "*").split()
    return sorted({path for one in patterns for path in (KERNELS / folder).glob(one + ".c")})


REAL_KERNELS = chosen_kernels("real")


def compile_with(compiler: object, source: Path, scratch: Path) -> Path:
    output = scratch / f"{source.stem}-{Path(str(compiler)).name}.o"
    execute(compiler, "-O2", "-march=native", "-c", source, "-o", output)
    return output


def compilers_object(source: Path, scratch: Path) -> Path:
    """Compiles with the compiler and the flags that ordo names, but without ordo."""
    compiler = ordo("show", source, "--json").json()["compiler"]
    name, *words = shlex.split(f"{compiler['command']} {compiler['flags']}")
    output = scratch / f"{source.stem}-compiled.o"
    execute(shutil.which(name, path=LLVM) or name, *words, "-c", source, "-o", output)
    return output


def costs_of(judge: Judge, seconds: float) -> list[float]:
    """
    Each rival at its best placement, then each object that brings its own, over the first. They are
    for a quiet core, unless there was none.
    """
    judge.measure("quiet", seconds)
    for state in ("quiet", "all"):
        gains = [judge.rival_gain(state, number) for number in range(len(judge.rivals))]
        gains += [judge.gain(state, number)
                  for number in range(len(judge.entrants) + len(judge.others))]
        if all(gains):
            return [1 - gain.mean for gain in gains if gain]
        print(f"  the judge had too few samples of the kind '{state}'", flush=True)
    raise RuntimeError(f"{judge.rivals[0]} could not be timed: the machine is too busy")


def relative_costs(scratch: Path, rivals: list[Path], placed: list[Path]) -> list[float]:
    return costs_of(Judge(scratch, rivals, placed), PATIENCE_SECONDS)


def mean_gain(ratios: list[float]) -> float:
    return 1 - statistics.geometric_mean(ratios)
