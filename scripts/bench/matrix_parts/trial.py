# SPDX-License-Identifier: GPL-2.0-or-later
"""One cell's trial: ordo's output against what the compiler and the linker make without it."""
import itertools
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from matrix_parts.cells import Cell
from matrix_parts.listing import Listing

PROGRAMS = Path(__file__).resolve().parents[3] / "tests/matrix/programs"
UNIT = PROGRAMS / "unit.c"
FUNCTIONS = re.findall(r"^REORDERED .*?(\w+)\([^()]*\)$", UNIT.read_text(), re.M)
MARCH = "x86-64-v2"
SECONDS = 60
# The only refusals that pass: in a cell with this flag, an error with these words.
REFUSALS = {"-Wa,--gsframe": ".sframe"}
# A cell counts if this share of its reorderings changed code, and this share of cells must count.
LEAST_CHANGED = 0.5
LEAST_COUNTED = 0.7


class Failure(Exception):
    pass


class Refusal(Exception):
    pass


@dataclass
class Outcome:
    unbuildable: str = ""  # why the toolchain cannot make this program even without ordo
    faults: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    changed: int = 0

    @property
    def counts(self) -> bool:
        return self.changed >= LEAST_CHANGED * (len(FUNCTIONS) + 2)


def enough_changed(outcomes: list[Outcome]) -> bool:
    return sum(outcome.counts for outcome in outcomes) >= LEAST_COUNTED * max(len(outcomes), 1)


def require_same(what: str, found: list[str], wanted: list[str]) -> None:
    for one, other in itertools.zip_longest(found, wanted):
        if one != other:
            raise Failure(f"{what} has {one!r:.200} in place of {other!r:.200}")


class Trial:
    def __init__(self, ordo: Path, cell: Cell, folder: Path) -> None:
        self.ordo, self.cell, self.folder = ordo, cell, folder
        self.chance = random.Random(cell.seed)
        self.outcome = Outcome()
        self.source = [UNIT, "--cc", cell.compiler, "--march", MARCH,
                       "--cflags", " ".join(cell.flags)]
        self.printed: list[str] = []
        self.baseline: dict[str, list[str]] = {}

    def execute(self, *command: object) -> str:
        words = [str(word) for word in command]
        try:
            done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True,
                                  errors="replace", timeout=SECONDS)
        except subprocess.TimeoutExpired as expired:
            raise Failure(str(expired)) from None
        if not done.returncode:
            return done.stdout
        if command[0] == self.ordo and done.returncode == 1 and any(
                flag in self.cell.flags and name in done.stderr for flag, name in REFUSALS.items()):
            raise Refusal(done.stderr.strip())
        raise Failure(f"{Path(words[0]).name} ended with {done.returncode}: "
                      + (done.stderr or done.stdout).strip()[-400:])

    def compile(self, output: str, *more: str) -> Listing:
        self.execute(self.cell.compiler, f"-march={MARCH}", *self.cell.flags, *more, "-c", UNIT,
                     "-o", output)
        return Listing(self.folder / output)

    def link_and_run(self, unit: str) -> list[str]:
        link = ("gcc", *self.cell.linker.split())
        if self.cell.product == "-shared":
            self.execute(*link, "-shared", unit, "-o", "libunit.so")
            self.execute(*link, "driver.o", "libunit.so", "-Wl,-rpath,$ORIGIN", "-o", "program")
        else:
            self.execute(*link, self.cell.product, "driver.o", unit, "-o", "program")
        return self.execute("./program", *self.cell.promises).splitlines()

    def check_behaviour(self, unit: str) -> Listing:
        if unit.endswith(".s"):
            self.execute(self.cell.compiler, "-c", unit, "-o", unit + ".o")
            unit += ".o"
        require_same(f"the program of {unit}", self.link_and_run(unit), self.printed)
        listing = Listing(self.folder / unit)
        if "-g" in self.cell.flags and not listing.has_section(".debug_info"):
            raise Failure(f"{unit} has lost its debugging information")
        return listing

    def reorder(self, operands: list[object], function: str, output: str, seed: int) -> None:
        self.execute(self.ordo, "emit", *operands, "--function", function, "--block", "all",
                     "--commute", "--schedule", "random", "--seed", seed, "-o", output)

    def count_changes(self, functions: list[str], after: Listing,
                      before: dict[str, list[str]]) -> None:
        """Padding and targets are left out, as they may differ in a function that only moved."""
        def order(lines: list[str]) -> list[str]:
            return [line.split()[0] for line in lines if not re.search("nop|xchg", line)]

        code = after.code()
        self.outcome.changed += sum(order(code[name]) != order(before[name])
                                    for name in functions if name in code and name in before)

    def check_baseline(self) -> None:
        """The compiler gets the flags that docs/inputs.md says ordo adds, and no others."""
        own = self.compile("own.o", "-ffunction-sections", "-fdata-sections",
                           *(["-fno-ipa-ra"] if self.cell.compiler == "gcc" else []))
        self.baseline = own.code()
        self.execute(self.ordo, "emit", *self.source, "--function", self.chance.choice(FUNCTIONS),
                     "--schedule", "baseline", "-o", "baseline.o")
        emitted = Listing(self.folder / "baseline.o")
        for found, wanted in ((emitted.code(), self.baseline), (emitted.data(), own.data()),
                              (emitted.exports(), own.exports())):
            for name in sorted(found.keys() | wanted.keys()):
                require_same(name, found.get(name, []), wanted.get(name, []))
        self.check_behaviour("baseline.o")

    def check_source(self, output: str) -> None:
        function = self.chance.choice(FUNCTIONS)
        self.reorder(self.source, function, output, self.chance.getrandbits(32))
        self.count_changes([function], self.check_behaviour(output), self.baseline)

    def check_object(self) -> None:
        """Each function in turn, in the output of the one before."""
        output = "original.o"
        for function in self.chance.sample(FUNCTIONS, len(FUNCTIONS)):
            given, output, seed = output, f"after-{function}.o", self.chance.getrandbits(32)
            self.reorder([given], function, output, seed)
        self.count_changes(FUNCTIONS, Listing(self.folder / output),
                           Listing(self.folder / "original.o").code())
        self.check_behaviour(output)
        self.reorder([given], function, "object.s", seed)
        self.check_behaviour("object.s")

    def run(self) -> Outcome:
        try:
            self.execute(self.cell.compiler, "-O1", "-fPIE", "-c", PROGRAMS / "driver.c",
                         *{"-femulated-tls"}.intersection(self.cell.flags))
            self.compile("original.o")
            self.printed = self.link_and_run("original.o")
        except Failure as failure:
            return Outcome(unbuildable=str(failure))
        checks: dict[str, Callable[[], None]] = {
            "baseline": self.check_baseline,
            "source to .o": lambda: self.check_source("source.o"),
            "source to .s": lambda: self.check_source("source.s"),
            "object": self.check_object,
        }
        for name, check in checks.items():
            try:
                check()
            except Refusal as refusal:
                self.outcome.refusals.append(f"{name}: {refusal}")
            except Failure as failure:
                self.outcome.faults.append(f"{name}: {failure}")
        return self.outcome
