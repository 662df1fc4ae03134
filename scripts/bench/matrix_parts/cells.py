# SPDX-License-Identifier: GPL-2.0-or-later
"""The matrix's axes, and seeded cells that cover them."""
import itertools
import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

GCC = ("gcc",)
NEW_CLANG = ("clang-19", "clang-22")
CLANG = ("clang-14", *NEW_CLANG)
COMPILERS = GCC + CLANG


@dataclass(frozen=True)
class Choice:
    """Some flags, and what they promise of every function's address and the bytes around it."""
    flags: str = ""
    compilers: tuple[str, ...] = COMPILERS
    alignment: int = 1
    before: int = 0
    after: int = 0
    excludes: str = ""  # a choice on an earlier axis


PLAIN = Choice()
# A cell takes one choice from each axis. Flags that exclude each other share an axis.
AXES = (
    tuple(Choice(f"-O{level}") for level in "01223s"),
    (PLAIN, Choice("-g")),
    (PLAIN, Choice("-ffunction-sections -fdata-sections"), Choice("-fno-plt")),
    (PLAIN, PLAIN, Choice("-mcmodel=medium"), Choice("-mcmodel=large")),
    (PLAIN, Choice("-fcf-protection", after=4), Choice("-mretpoline", CLANG),
     Choice("-mindirect-branch=thunk -mfunction-return=thunk", GCC, excludes="-mcmodel=large"),
     Choice("-fsanitize=kcfi", NEW_CLANG, before=4)),
    (PLAIN, Choice("-fstack-protector-all"), Choice("-fstack-clash-protection"),
     Choice("-fzero-call-used-regs=used-gpr", GCC + NEW_CLANG)),
    (PLAIN, Choice("-pg -mfentry"), Choice("-fpatchable-function-entry=5", after=5),
     Choice("-fpatchable-function-entry=7,3", before=3, after=4)),
    (PLAIN, Choice("-ftls-model=initial-exec"), Choice("-femulated-tls", CLANG),
     Choice("-mtls-dialect=gnu2", GCC + NEW_CLANG)),
    (PLAIN, Choice("-fexceptions"), Choice("-fno-asynchronous-unwind-tables"),
     Choice("-Wa,--gsframe", GCC)),
    (PLAIN, Choice("-fno-omit-frame-pointer"), Choice("-falign-functions=64", alignment=64)),
)
# How the unit is compiled, and what it is linked into.
PRODUCTS = (("-fPIE", "-pie"), ("-fPIC", "-shared"), ("-fPIC", "-pie"), ("-fno-pie", "-no-pie"),
            ("-fno-pie", "-static"), ("-fPIE", "-static-pie"))
LINKERS = ("-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=bfd -Wl,--gc-sections",
           "-fuse-ld=lld -Wl,--gc-sections")


@dataclass(frozen=True)
class Cell:
    compiler: str
    choices: tuple[Choice, ...]
    addressing: str
    product: str
    linker: str
    seed: int

    @property
    def flags(self) -> list[str]:
        return [*" ".join(choice.flags for choice in self.choices).split(), self.addressing]

    @property
    def promises(self) -> tuple[int, int, int]:
        """The driver's arguments. gcc aligns no function when it optimises for size."""
        return (1 if "-Os" in self.flags else max(choice.alignment for choice in self.choices),
                sum(choice.before for choice in self.choices),
                sum(choice.after for choice in self.choices))

    @property
    def missing_tools(self) -> list[str]:
        tools = (self.compiler, "ld.lld" if "lld" in self.linker else "ld.bfd")
        return [tool for tool in tools if not shutil.which(tool)]

    def __str__(self) -> str:
        return " ".join([self.compiler, *self.flags, self.product, self.linker])


def deal(items: Sequence[Item], chance: random.Random) -> Iterator[Item]:
    """Every item comes once before any comes again."""
    while True:
        yield from chance.sample(items, len(items))


def draw_cells(count: int, seed: int) -> list[Cell]:
    """The same on every machine, whichever compilers it has. gcc gets two cells in five."""
    chance = random.Random(seed)
    hands = [deal(axis, chance) for axis in AXES]
    products, linkers = deal(PRODUCTS, chance), deal(LINKERS, chance)
    cells = []
    for compiler in itertools.islice(deal(GCC + COMPILERS, chance), count):
        choices: list[Choice] = []
        for hand in hands:
            taken = {choice.flags for choice in choices if choice.flags}
            choices.append(next(choice for choice in hand
                                if compiler in choice.compilers and choice.excludes not in taken))
        addressing, product = next(products)
        cells.append(Cell(compiler, tuple(choices), addressing, product, next(linkers),
                          chance.randrange(1 << 32)))
    return cells
