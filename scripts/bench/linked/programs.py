# SPDX-License-Identifier: GPL-2.0-or-later
"""Linking several versions of a kernel into programs, each with a layout of its own."""
import random
from dataclasses import dataclass
from pathlib import Path

from common import execute

DRIVER = Path(__file__).parent / "driver.c"
LINKS = ("static", "pie", "shared")
CALLERS = ("direct", "pointer")


@dataclass(frozen=True)
class Version:
    """An object with `prepare` and `compute`."""

    path: Path
    # Where its code starts in a cache line, if its alignment allows. None draws one each time.
    placement: int | None = None
    # Versions from one compilation use one copy of the variables, so that none has luckier pages.
    shares_data: bool = True


class Linker:
    def __init__(self, folder: Path, versions: list[Version]) -> None:
        self.folder, self.versions = folder, versions
        self.objects = [self.rename(number) for number in range(len(versions))]
        self.driver, self.exports = folder / "driver.o", folder / "exports"
        lines = (f"VERSION({number})\n" for number in range(len(versions)))
        (folder / "versions.h").write_text("".join(lines))
        self.exports.write_text("{ global: prepare_*; compute_*; local: *; };\n")
        execute("gcc", "-O2", "-fPIE", "-I", folder, "-c", DRIVER, "-o", self.driver)

    def rename(self, number: int) -> Path:
        version, copy = self.versions[number], self.folder / f"version{number}.o"
        options = []
        for name in ("prepare", "compute"):
            options += ["--redefine-sym", f"{name}={name}_{number}", "-G", f"{name}_{number}"]
        for line in execute("nm", "--portability", version.path).output.splitlines():
            name, kind, *_ = line.split()
            if version.shares_data and kind in "BDR":
                options += ["-G", name, "-W", name]
        execute("objcopy", *options, version.path, copy)
        return copy

    def padding(self, number: int, draw: random.Random) -> Path:
        """The linker rounds it up to the alignment of the sections that follow."""
        placement = self.versions[number].placement
        code = 64 * draw.randrange(64) + (draw.randrange(0, 64, 16) if placement is None
                                          else placement)
        source, output = self.folder / "padding.s", self.folder / f"padding{number}.o"
        source.write_text(
            f".text\n.balign 64\n.fill {code}, 1, 0xcc\n"
            f".data\n.fill {draw.randrange(4096)}\n.bss\n.fill {draw.randrange(4096)}\n"
            '.section .note.GNU-stack,""\n'
        )
        execute("as", source, "-o", output)
        return output

    def link(self, kind: str, draw: random.Random) -> Path:
        """Replaces the last program. In a shared one, the versions are in a library."""
        program, library = self.folder / "program", self.folder / "libversions.so"
        order = draw.sample(range(len(self.objects)), len(self.objects))
        inputs = [path for n in order for path in (self.padding(n, draw), self.objects[n])]
        if kind == "shared":
            # With the variables kept local, code that was compiled with -fPIE is fit for it.
            execute("gcc", "-shared", f"-Wl,--version-script={self.exports}", *inputs, "-lm",
                    "-o", library)
            inputs = [library]
        execute("gcc", "-static" if kind == "static" else "-pie", self.driver, *inputs, "-lm",
                "-o", program)
        return program
