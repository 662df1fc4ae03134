# SPDX-License-Identifier: GPL-2.0-or-later
"""how far any order of each realistic kernel's hot block could go, in cycles for one pass"""
import itertools
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from common import execute, ordo, report
from linked import REAL_KERNELS, mean_gain

PASSES = 200
# Each figure is the lowest of these, since a slow spell can cover a whole run.
REPEATS = 3
# The lowest on any recent core. Copies, and values that go through the stack, count as free.
LATENCIES = {"v?mov": 0, "i?mul": 3, "vfn?m": 4, "vmul": 3, "v(add|sub)": 2, "": 1}
NEVER_READ_THEIR_TARGET = "mov|lea|rorx|sh[lr]x|sarx|andn|mulx|bextr|bzhi|set|v(?!fn?m|pternlog)"
# Each is a register's names at 8, 16, 32 and 64 bits.
NAMES = [(f"{x}l", f"{x}x", f"e{x}x", f"r{x}x") for x in "abcd"]
NAMES += [(f"{x}l", x, f"e{x}", f"r{x}") for x in ("si", "di", "bp", "sp")]
NAMES += [(f"r{n}b", f"r{n}w", f"r{n}d", f"r{n}") for n in range(8, 16)]
NAMES += [(f"xmm{n}", f"ymm{n}", f"zmm{n}", f"v{n}") for n in range(32)]
FAMILY = {name: names for names in NAMES for name in names}
SPARE = "rax rbx rcx rbp r8 r9 r10 r11 r12 r13 r14".split()


class Instruction(NamedTuple):
    mnemonic: str
    sources: list[str]
    targets: list[str]


def parse(text: str) -> Instruction:
    mnemonic, _, rest = text.partition(" ")
    operands = [word.strip() for word in re.split(r",(?![^(]*\))", rest)]
    count = 0 if re.match("cmp|test", mnemonic) else 2 if mnemonic.startswith("mulx") else 1
    split = len(operands) - count
    return Instruction(mnemonic, operands[:split], operands[split:])


def places(operands: list[str]) -> list[str]:
    return [place for operand in operands
            for place in ([operand] if operand.endswith("(%rsp)") else
                          [FAMILY[r][3] for r in re.findall(r"%(\w+)", operand) if r in FAMILY])]


def chain_floor(block: list[Instruction]) -> float:
    """How fast a machine of unlimited width gets through the loop."""
    ready: defaultdict[str, int] = defaultdict(int)
    ends = []
    for mnemonic, sources, targets in block * PASSES:
        reads = places(sources)
        writes = places([t for t in targets if "(" not in t or t.endswith("(%rsp)")])
        reads += [] if re.match(NEVER_READ_THEIR_TARGET, mnemonic) else writes
        if mnemonic.startswith("xor") and sources == targets:
            reads = []
        reads += ["rdx"] * mnemonic.startswith("mulx")
        reads += ["flags"] * bool(re.match("adc|sbb|cmov|set", mnemonic))
        writes += ["flags"] * bool(re.match("add|adc|sub|sbb|cmp|test|neg|x?or|and", mnemonic))
        latency = next(cycles for start, cycles in LATENCIES.items() if re.match(start, mnemonic))
        ends.append(latency + max((ready[place] for place in reads), default=0))
        ready.update(dict.fromkeys(writes, ends[-1]))
    return (max(ends) - max(ends[:len(ends) // 2])) / (PASSES / 2)


def without_dependencies(block: list[Instruction]) -> str:
    """The same operations in a loop, each from constant registers into the next spare one."""
    general, vectors = itertools.cycle(SPARE), itertools.cycle(f"v{n}" for n in range(14))
    offsets = itertools.cycle(range(0, 2048, 72))

    def replace(operand: str, is_target: bool, is_vector: bool) -> str:
        if "(" in operand:
            offset = next(offsets) & (-64 if is_vector else -8)
            return f"{offset + 2048 * is_target}(%rdi){operand.partition(')')[2]}"
        if (name := operand.lstrip("%")) not in FAMILY:
            return operand
        pool, constant = (vectors, "v15") if "mm" in name else (general, "rsi")
        return "%" + FAMILY[next(pool) if is_target else constant][FAMILY[name].index(name)]

    lines = [f"{mnemonic} " + ",".join(replace(operand, i >= len(sources), mnemonic[0] == "v")
                                       for i, operand in enumerate(sources + targets))
             for mnemonic, sources, targets in block if not mnemonic.startswith("cmp")]
    saved = ["rbx", "rbp", "r12", "r13", "r14", "r15"]
    return "\n".join([".globl compute", "compute: vzeroall", *(f"push %{r}" for r in saved),
                      f"mov ${PASSES},%r15d", "1:", *lines, "dec %r15d", "jnz 1b",
                      *(f"pop %{r}" for r in reversed(saved)), "ret\n"])


def port_floor(block: list[Instruction], scratch: Path) -> float:
    (scratch / "free.s").write_text(without_dependencies(block))
    tuned = ordo("tune", scratch / "free.s", "--args", "zero:4096,1", "--returns", "void",
                 "--no-rename", "--budget", "2s", "-o", scratch / "free", "--force", "--json")
    return float(tuned.json()["best"]["cost"]) / PASSES


def baseline_cost(source: Path, scratch: Path) -> float:
    explored = ordo("explore", source, "--sample", 1, "--samples", 3000, "-o", scratch / "run",
                    "--force", "--json")
    return float(explored.json()["baseline"]["cost"])


def passes_in_a_call(source: Path, label: str, scratch: Path) -> int:
    (scratch / "main.c").write_text(
        "void prepare(void); long compute(void); int main(void) { prepare(); compute(); }")
    ordo("emit", source, "--schedule", "baseline", "-o", scratch / "plain.o")
    execute("gcc", scratch / "main.c", scratch / "plain.o", "-lm", "-o", scratch / "once")
    steps = (f"break *{label}", "ignore 1 1000000", "run", "info breakpoints")
    said = execute("gdb", "-batch", *(word for step in steps for word in ("-ex", step)),
                   scratch / "once").output
    return int(re.findall(r"already hit (\d+)", said)[0])


def run(scratch: Path) -> None:
    ratios = []
    for source in REAL_KERNELS:
        (hot,) = (b for b in ordo("show", source, "--json").json()["blocks"] if b["selected"])
        block = [parse(text) for text in hot["input"][:-1]]
        readings = [(baseline_cost(source, scratch), port_floor(block, scratch))
                    for _ in range(REPEATS)]
        cost = min(one for one, _ in readings) / passes_in_a_call(source, hot["label"], scratch)
        ports, chain = min(one for _, one in readings), chain_floor(block)
        ratios.append(min(max(ports, chain) / cost, 1))
        report(f"{source.stem} ({len(block) + 1} instructions)",
               f"clang {cost:5.1f}  ports {ports:5.1f}  chain {chain:5.1f}  "
               f"gain at most {1 - ratios[-1]:5.1%}")
    report("geometric mean of those bounds", f"{mean_gain(ratios):.1%}")
