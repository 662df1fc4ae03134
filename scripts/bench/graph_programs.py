# SPDX-License-Identifier: GPL-2.0-or-later
"""zlib and 100 csmith programs, with a random candidate of the value graph for every function."""
import itertools
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from common import ROOT, execute, ordo, report

PROGRAMS = int(os.environ.get("PROGRAMS", "100"))
SEED = int(os.environ.get("SEED", "1"))
COMPILERS = ("gcc", "clang-14", "clang-22")
LEVELS = ("-O2", "-O1", "-O3", "-Os", "-O0")
EXTRAS = ("", "-march=native", "-g -fPIC", "-march=native -g", "-fstack-protector-strong",
          "-fPIC -march=native", "-fno-omit-frame-pointer -fcf-protection")


def output_of(program: Path, seconds: float) -> bytes | None:
    """None if it fails, or does not end in time."""
    try:
        return subprocess.run([program], capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.SubprocessError:
        return None


def rebuild(unit: Path, seed: int, tally: Counter[str]) -> Path:
    result = unit.with_suffix(".rebuilt.o")
    told = ordo("emit", unit, "--schedule", "random", "--moves", "all", "--seed", seed, "--json",
                "-o", result).json()
    for function in told["functions"]:
        tally["functions"] += 1
        tally[function["outcome"]] += 1
        tally["rebuilt with a pipelined loop"] += function["pipelined"] and not function["reason"]
        tally["synthesised rewrites"] += 0 if function["reason"] else function["synthesised"]
        for move in set(function["reshaped"]):
            tally[f"with the move {move}"] += not function["reason"]
        if function["outcome"] == "unproved":
            report(f"{function['name']}, seed {seed}", function["reason"])
        if function["reason"]:
            tally[f"{function['outcome']}: " + re.sub(r" at \+.*", "", function["reason"])] += 1
    return result


def report_all(tally: Counter[str], what: str, count: int, wrong: list[str]) -> None:
    report(what, f"{len(wrong)} of {count} wrong {' '.join(wrong)}", "none", not wrong)
    for name, functions in sorted(tally.items()):
        report(f"  {name}", str(functions))


def check_zlib(scratch: Path) -> None:
    archive = execute("gcc", "-print-file-name=libz.a").output.strip()
    execute("ar", "x", "--output", scratch, archive)
    units = [scratch / name for name in execute("ar", "t", archive).output.split()]
    # Debian strips the compiler's signature, without which ordo takes code for hand-written.
    (scratch / "comment").write_text("GCC\0")
    for unit in units:
        execute("objcopy", "--add-section", f".comment={scratch / 'comment'}", unit)
    link = ("gcc", "-O1", ROOT / "tests/emit/programs/compress.c", "-o", scratch / "program")
    execute(*link, *units)
    expected = execute(scratch / "program").output.encode()
    tally: Counter[str] = Counter()
    wrong = []
    seeds = range(SEED, SEED + max(PROGRAMS // 20, 1))
    for seed in seeds:
        execute(*link, *(rebuild(unit, seed, tally) for unit in units))
        if output_of(scratch / "program", 60) != expected:
            wrong.append(f"seed {seed}")
    report_all(tally, "builds of zlib", len(seeds), wrong)


def check_csmith(scratch: Path) -> None:
    source, unit, program = scratch / "random.c", scratch / "random.o", scratch / "program"
    tally: Counter[str] = Counter()
    wrong = []
    checked = 0
    for seed in itertools.count(SEED):
        if checked == PROGRAMS:
            break
        command = " ".join(choices[seed % len(choices)] for choices in (COMPILERS, LEVELS, EXTRAS))
        # csmith leaves a file in the folder where it runs.
        execute("env", "-C", scratch, "csmith", "--seed", seed, "--max-funcs", 5, "-o", source)
        execute(*command.split(), "-w", "-fno-inline", "-I/usr/include/csmith", "-c", source, "-o",
                unit)
        execute("gcc", unit, "-o", program)
        if (expected := output_of(program, 0.5)) is None:
            continue
        checked += 1
        execute("gcc", rebuild(unit, seed, tally), "-o", program)
        if output_of(program, 20) != expected:
            wrong.append(f"seed {seed} ({command})")
    report_all(tally, "csmith programs", checked, wrong)


def run(scratch: Path) -> None:
    check_zlib(scratch)
    check_csmith(scratch)
