# SPDX-License-Identifier: GPL-2.0-or-later
"""An object as binutils reads it, in terms that do not depend on where its functions lie."""
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

SECTION = re.compile(r"^ +\[ *(\d+)\] (\S+) +(\S+) +\w{16} (\w+) (\w+) \w+ +([A-Za-z]*) +\d+ +(\d+)"
                     r" +\d+$", re.M)
SYMBOL = re.compile(r"^ +(\d+): (\w{16}) +(\w+) (\w+) +(\w+) +(\w+) +(\w+) ?(.*)$", re.M)
RELOCATION = re.compile(r"^(\w{16}) +(\w{8})\w{8} R_X86_64_(\w+) .* ([+-]) (\w+)$", re.M)
INSTRUCTION = re.compile(r"^ *(\w+):\t([0-9a-f ]+)\t([^#\n]*)(?:# (?:0x)?(\w+))?", re.M)
BRANCH = re.compile(r"(.*(?:j\w+|call)) (?:0x)?([0-9a-f]+)(?: <.*>)?")
# These describe the code's addresses, and are written afresh.
REWRITTEN = (".eh_frame", ".sframe")


@dataclass
class Section:
    name: str
    kind: str
    flags: str
    size: int
    contents: bytes


@dataclass
class Symbol:
    name: str
    kind: str
    binding: str
    visibility: str
    section: int
    value: int
    size: int


@dataclass
class Relocation:
    kind: str
    symbol: Symbol
    addend: int


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                          text=True, env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"}).stdout


class Listing:
    def __init__(self, path: Path) -> None:
        text, file = output_of("readelf", "-WSsr", path), path.read_bytes()
        self.path = path
        self.sections: dict[int, Section] = {}
        relocated = {}
        for index, name, kind, offset, size, flags, info in SECTION.findall(text):
            start, length = int(offset, 16), int(size, 16)
            contents = b"" if kind == "NOBITS" else file[start:start + length]
            self.sections[int(index)] = Section(name, kind, flags, length, contents)
            if kind == "RELA" and length:
                relocated[start] = int(info)
        self.symbols = [
            Symbol(name, kind, binding, visibility, int(section) if section.isdigit() else 0,
                   int(value, 16), int(size, 0))
            for _, value, size, kind, binding, visibility, section, name in SYMBOL.findall(text)]
        self.functions = [each for each in self.symbols if each.kind == "FUNC" and each.section]
        self.relocations: dict[int, dict[int, Relocation]] = defaultdict(dict)
        for table in text.split("\nRelocation section ")[1:]:
            section = relocated[int(table.split(" at offset ")[1].split()[0], 16)]
            for offset, symbol, kind, sign, addend in RELOCATION.findall(table):
                self.relocations[section][int(offset, 16)] = Relocation(
                    kind, self.symbols[int(symbol, 16)], int(sign + addend, 16))

    def has_section(self, name: str) -> bool:
        return any(section.name == name for section in self.sections.values())

    def place(self, section: int, offset: int) -> str:
        """Code goes by the first function that ends after it, since a prefix precedes its own."""
        after = [each for each in self.functions
                 if each.section == section and each.value + max(each.size, 1) > offset]
        if not after:
            return f"{self.sections[section].name}{offset:+}"
        function = min(after, key=lambda each: (each.value, each.name))
        return f"{function.name}{offset - function.value:+}"

    def target(self, relocation: Relocation, to_end: int) -> str:
        """Within a section, an assembler resolves a local distance and leaves no relocation."""
        symbol, addend = relocation.symbol, relocation.addend
        if symbol.binding != "LOCAL" or not symbol.section:
            return f"{relocation.kind} {symbol.name}{addend:+}"
        if relocation.kind in ("PC32", "PLT32"):
            return self.place(symbol.section, symbol.value + addend + to_end)
        return f"{relocation.kind} {self.place(symbol.section, symbol.value + addend)}"

    def instruction(self, section: int, start: int, end: int, text: str, comment: str) -> str:
        relocations = self.relocations[section]
        targets = [self.target(relocations[at], end - at)
                   for at in range(start, end) if at in relocations]
        text = " ".join(text.split())
        if branch := BRANCH.fullmatch(text):
            text, comment = branch.groups()
        if comment and not targets:
            targets = [self.place(section, int(comment, 16))]
        return " ".join([re.sub(r"-?0x\w+\(%rip\)", "(%rip)", text), *targets])

    def code(self) -> dict[str, list[str]]:
        """Each function's instructions, with their relocations."""
        code: dict[str, list[str]] = {function.name: [] for function in self.functions}
        sections = [index for index, each in self.sections.items()
                    if "X" in each.flags and each.size]
        parts = output_of("objdump", "-dwz", self.path).split("Disassembly of section ")[1:]
        for section, part in zip(sections, parts, strict=True):
            for address, encoding, text, comment in INSTRUCTION.findall(part):
                start = int(address, 16)
                line = self.instruction(section, start, start + len(encoding.split()), text,
                                        comment)
                for each in self.functions:
                    if each.section == section and 0 <= start - each.value < each.size:
                        code[each.name].append(line)
        return code

    def data(self) -> dict[str, list[str]]:
        """Each loaded section's bytes and relocations. A relative one's addend is not a place."""
        data: dict[str, list[str]] = defaultdict(list)
        for index, section in self.sections.items():
            if ("A" in section.flags and "X" not in section.flags and section.size
                    and section.name not in REWRITTEN):
                data[section.name].append(" ".join([
                    section.kind, section.flags, str(section.size), section.contents.hex(),
                    *(f"{at}:{each.kind if 'PC' in each.kind else self.target(each, 0)}"
                      for at, each in sorted(self.relocations[index].items()))]))
        return {name: sorted(lines) for name, lines in data.items()}

    def exports(self) -> dict[str, list[str]]:
        return {each.name: [f"{each.kind} {each.binding} {each.visibility}"]
                for each in self.symbols if each.binding != "LOCAL" and each.section}
