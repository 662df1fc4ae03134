# SPDX-License-Identifier: GPL-2.0-or-later
"""How long `ordo show` takes on one block of 2,000 instructions, and on one of 20,000."""
import random
from pathlib import Path
from typing import Callable

from common import ordo, report

REGISTERS = "rax rcx rdx r8 r9 r10 r11".split()


def mixed(draw: random.Random, index: int) -> str:
    first, second = draw.sample(REGISTERS, 2)
    offset = 8 * draw.randrange(64)
    return draw.choice([
        f"mov {offset}(%rsi),%{first}", f"mov %{first},{offset}(%rdi)", f"add %{first},%{second}",
        f"adc %{first},%{second}", f"imul %{first},%{second}", f"rol $7,%{first}",
        f"lea 1(%{first}),%{second}", f"xor %{first},%{second}",
    ])


def chains(draw: random.Random, index: int) -> str:
    return f"add ${index},%{draw.choice(REGISTERS)}"


def stores(draw: random.Random, index: int) -> str:
    return f"mov %rax,{8 * index}(%rdi)"


def copies(draw: random.Random, index: int) -> str:
    return f"mov %rax,{8 * index}(%rdi)" if index % 2 else f"mov {8 * index}(%rdi),%rax"


def seconds_for(scratch: Path, shape: Callable[[random.Random, int], str], length: int) -> float:
    draw = random.Random(1)
    source = scratch / "large.s"
    body = "\n".join(shape(draw, index) for index in range(length))
    source.write_text(f".globl compute\ncompute:\n{body}\nret\n")
    return min(ordo("show", source, "--json").seconds for _ in range(2))


def run(scratch: Path) -> None:
    for shape in (mixed, chains, stores, copies):
        small, large = (seconds_for(scratch, shape, length) for length in (2000, 20000))
        report(f"{shape.__name__}, 2,000 instructions", f"{small:.2f} s", "2 s", small < 2)
        report(f"{shape.__name__}, 20,000 instructions", f"{large:.2f} s, {large / small:.0f}x",
               "100x", large < 100 * small)
