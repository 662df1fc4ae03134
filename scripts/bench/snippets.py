# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo bench` against known latencies, and what measuring a function's latencies costs"""
import re
from pathlib import Path

from common import BUILD, KERNELS, execute, ordo, report

REPEATS = 10
TOLERANCE = 0.02
# Intel's models from Ice Lake to Raptor Lake and Granite Rapids.
FIVE_CYCLE_LOADS = {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0x8f, 0x97, 0x9a, 0xa7, 0xaa, 0xac, 0xad,
                    0xae, 0xb7, 0xba, 0xbf, 0xcf}


def load_cycles() -> int:
    """Of a load whose address is the last one's result."""
    cpu = Path("/proc/cpuinfo").read_text()
    model = int(re.findall(r"^model\s*: (\d+)", cpu, re.MULTILINE)[0])
    return 5 if "GenuineIntel" in cpu and model in FIVE_CYCLE_LOADS else 4


def check(what: str, known: int, key: str, *arguments: str) -> None:
    runs = [ordo("bench", *arguments, "--json") for _ in range(REPEATS)]
    figures = [one.json()[key] for one in runs]
    quiet = sum(one.json()["quiet"] for one in runs)
    slowest = max(one.seconds for one in runs)
    report(f"{what}, {REPEATS} times ({quiet} quiet)", f"{min(figures):.3f} to {max(figures):.3f}",
           f"{known} within 2%", all(abs(figure / known - 1) <= TOLERANCE for figure in figures))
    report("  the slowest", f"{slowest:.2f} s", "1 s", slowest < 1)


def run(scratch: Path) -> None:
    check("add", 1, "cycles", "add %rax,%rax")
    check("imul", 3, "cycles", "imul %rax,%rax")
    check("an L1 load", load_cycles(), "cycles", "mov (%rax),%rax")
    check("100 imuls", 300, "cycles", ".rept 100; imul %rax,%rax; .endr")
    check("--instruction add", 1, "latency", "--instruction", "add r64, r64")
    check("--instruction imul", 3, "latency", "--instruction", "imul r64, r64")
    for name in ("fe25519-mul", "sha256", "fft"):
        runs = [execute(BUILD / "bench-latencies", KERNELS / f"real/{name}.c").output.splitlines()
                for _ in range(REPEATS)]
        seconds = sorted(float(lines[0]) for lines in runs)[REPEATS // 2]
        alike = len(set.intersection(*(set(lines[1:]) for lines in runs)))
        report(f"latencies of {name}: {len(runs[0]) - 1} forms, {alike} always alike",
               f"{1e3 * seconds:.0f} ms", "100 ms", seconds < 0.1)
