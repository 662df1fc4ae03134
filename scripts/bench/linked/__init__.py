# SPDX-License-Identifier: GPL-2.0-or-later
"""Timing objects by linking them into an ordinary program."""
import os
import statistics
from pathlib import Path

from common import KERNELS, LLVM, execute

REAL_KERNELS = sorted((KERNELS / "real").glob(os.environ.get("KERNEL", "*") + ".c"))
PLACEMENTS = (0, 16, 32, 48)
RUNS = 9


def compile_with(compiler: object, source: Path, scratch: Path) -> Path:
    output = scratch / f"{source.stem}-{Path(str(compiler)).name}.o"
    execute(compiler, "-O2", "-march=native", "-c", source, "-o", output)
    return output


def clang_object(source: Path, scratch: Path) -> Path:
    return compile_with(LLVM / "clang", source, scratch)


def add_variant(scratch: Path, number: int, original: Path, placement: int) -> list[Path]:
    """A copy with its own names, after padding that moves it within its cache line."""
    padding, copy = scratch / f"pad{number}.s", scratch / f"variant{number}.o"
    padding.write_text(f'.balign 64\n.fill {placement}\n.section .note.GNU-stack,""\n')
    options = []
    for name in ("prepare", "compute"):
        options += ["--redefine-sym", f"{name}={name}_{number}", "-G", f"{name}_{number}"]
    execute("objcopy", *options, original, copy)
    return [padding, copy]


def relative_costs(scratch: Path, rivals: list[Path], placed: list[Path]) -> list[float]:
    """Each rival at its best placement, then each object that brings its own, over the first."""
    variants = [(rival, at) for rival in rivals for at in PLACEMENTS] + [(one, 0) for one in placed]
    inputs = [path for n, v in enumerate(variants) for path in add_variant(scratch, n, *v)]
    (scratch / "variants.h").write_text("".join(f"VARIANT({n})\n" for n in range(len(variants))))
    program = scratch / "driver"
    driver = Path(__file__).parent / "driver.c"
    execute("gcc", "-O2", "-I", scratch, driver, *inputs, "-lm", "-o", program)
    outputs = [execute(program).output.splitlines() for _ in range(RUNS)]
    results = outputs[0][0].split()
    if any(result != results[0] for result in results[len(results) - len(placed):]):
        raise RuntimeError(f"the objects disagree: {results}")
    costs = [statistics.median(map(float, c)) for c in zip(*(o[1].split() for o in outputs))]
    step = len(PLACEMENTS)
    best = [min(costs[i * step:(i + 1) * step]) for i in range(len(rivals))]
    return [cost / best[0] for cost in best + costs[len(rivals) * step:]]


def mean_gain(ratios: list[float]) -> float:
    return 1 - statistics.geometric_mean(ratios)
