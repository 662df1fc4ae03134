"""What an object means to the linker, read without ordo."""
import re
import struct
import sys
from collections import namedtuple
from pathlib import Path

from support import LLVM_MAJOR, ROOT, run

sys.path.append(str(ROOT / "tests/scale"))
from run_logs import records, write_log  # noqa: E402

PROGRAMS = Path(__file__).parent / "programs"
CLANG = "clang-14"
Section = namedtuple("Section", "name type flags address offset size link info alignment entry")
SYMTAB, RELA, NOBITS, ALLOC = 2, 4, 8, 2
# Linkers treat the types of each pair alike, and assemblers choose between them as they like.
SAME_TYPE = {4: 2, 41: 9, 42: 9}


class Elf:
    def __init__(self, path):
        self.data = Path(path).read_bytes()
        start, count, names = struct.unpack_from("<Q12xHH", self.data, 40)
        self.sections = [
            Section(*struct.unpack_from("<IIQQQQIIQQ", self.data, start + 64 * i))
            for i in range(count)
        ]
        self.names = [self.string(names, section.name) for section in self.sections]
        table = next(section for section in self.sections if section.type == SYMTAB)
        self.symbols = [
            (self.string(table.link, name), *rest)
            for name, *rest in struct.iter_unpack("<IBBHQQ", self.bytes(table))
        ]

    def bytes(self, section):
        return b"" if section.type == NOBITS else self.data[section.offset:][: section.size]

    def string(self, table, offset):
        start = self.sections[table].offset + offset
        return self.data[start: self.data.index(b"\0", start)].decode()

    def section_name(self, index):
        return self.names[index] if index < len(self.names) else index

    def relocations(self, index):
        for table in self.sections:
            if table.type == RELA and table.info == index:
                for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", self.bytes(table)):
                    name, info, _, section, value, _ = self.symbols[symbol]
                    if info >> 4 == 0:
                        name, addend = self.section_name(section), value + addend
                    yield offset, SAME_TYPE.get(kind, kind), name, addend

    def meaning(self):
        """The loaded sections with their relocations, and the symbols that other files see."""
        loaded = {
            name: (section.type, section.flags, section.size, max(section.alignment, 1),
                   self.bytes(section), sorted(self.relocations(index)))
            for index, (name, section) in enumerate(zip(self.names, self.sections))
            if section.flags & ALLOC and section.size and name != ".eh_frame"
        }
        exported = {
            name: (info, other, self.section_name(section), value, size)
            for name, info, other, section, value, size in self.symbols
            if info >> 4 and name != "_GLOBAL_OFFSET_TABLE_"
        }
        return loaded, exported


def code_of(path, name):
    elf = Elf(path)
    section, start, size = next(symbol[3:] for symbol in elf.symbols if symbol[0] == name)
    return elf.bytes(elf.sections[section])[start:start + size]


def give_winner(source, folder, winner, improved=True, function=None, host=None, baseline=None):
    """Writes a copy of a run in which an object has won, so that no timing decides."""
    log = [record for record in records(source)
           if record["type"] not in ("samples", "winner", "verdict", "end")]
    header, unit = log[:2]
    header["function"] = function or header["function"]
    header["host"].update(host or {})
    if baseline:
        unit.update(name=str(baseline), bytes=baseline.read_bytes())
    write_log(folder, [
        *log, {"type": "winner", "bytes": winner.read_bytes()},
        {"type": "verdict", "rank": "1", "gain": 0.125, "gain_low": 0.12, "gain_high": 0.13,
         "improved": improved, "proof": {"verdict": "equal", "against": "the input"}}])


def explore_once(ordo, folder, *arguments):
    ordo("explore", *arguments, "--backend", "tsc", "--limit", 1, "--samples", 1, "--calls", 1,
         "-o", folder)
    return ordo.folder / folder


def unwind_rows(path):
    """For each range of code, the rules at each place where they change."""
    frames, initial = [], {}
    for entry in run("readelf", "-WwF", path).stdout.split("\n\n"):
        head, *lines = entry.strip().splitlines() or [""]
        if " CIE" not in head and " FDE " not in head:
            continue
        rows = {}
        for line in lines[1:]:
            place, *rules = re.sub(r" \(\w+\)", "", line).split()
            named = zip(lines[0].split()[1:], rules)
            rows[int(place, 16)] = {name: rule for name, rule in named if rule != "u"}
        if " CIE" in head:
            initial[head.split()[0]] = rows.get(0)
            continue
        start, end = (int(number, 16) for number in re.search(r"pc=(\w+)..(\w+)", head).groups())
        rows.setdefault(start, initial[re.search(r"cie=(\w+)", head)[1]] or {})
        changes = []
        for place, rules in sorted(rows.items()):
            if place < end and (not changes or changes[-1][1] != sorted(rules.items())):
                changes.append((place, sorted(rules.items())))
        frames.append((start, end, changes))
    return sorted(frames)


def check_assembly(source, expected):
    """Both assemblers must make of `source` what the object `expected` holds."""
    for compiler in ("gcc", f"clang-{LLVM_MAJOR}"):
        assembled = source.with_suffix(f".{compiler}.o")
        assert run(compiler, "-c", source, "-o", assembled).stderr == ""
        for found, wanted in zip(Elf(assembled).meaning(), Elf(expected).meaning()):
            assert found.keys() == wanted.keys(), (compiler, found.keys() ^ wanted.keys())
            for name in wanted:
                assert found[name] == wanted[name], (compiler, name)
        assert unwind_rows(assembled) == unwind_rows(expected), compiler


def output_of(folder, compiler, *inputs):
    """Links a program, which must draw no warning and have no executable stack, and runs it."""
    assert run(compiler, *inputs, "-o", "program", cwd=folder).stderr == ""
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "-Wl", folder / "program").stdout)
    return run(folder / "program", timeout=60).stdout


def check_emitted(ordo, source, compiler=None, flags=(), linker="gcc", options=(), function="f"):
    """
    Random schedules of f, linked with main.c, must print what the input does, which is returned.
    With a compiler, ordo gets that one's object and not the source.
    """
    linking = (linker, "-O1", "-w", *(flag for flag in flags if flag.endswith("pie")), "main.c")
    if compiler:
        run(compiler, *(flag for flag in flags if flag not in ("-pie", "-no-pie")), "-c", source,
            "-o", "f.o", cwd=ordo.folder)
    else:
        ordo("emit", source, *options, "--function", function, "--schedule", "baseline",
             "-o", "f.o")
    expected = output_of(ordo.folder, *linking, "f.o")
    for seed in range(4):
        ordo("emit", "f.o" if compiler else source, *options, "--function", function,
             "--block", "all", "--schedule", "random", "--seed", seed, "-o", "out.o")
        assert output_of(ordo.folder, *linking, "out.o") == expected, seed
    return expected


def check_rewritten(ordo, function):
    """Sampled schedules of a function of the linked `program` must print what it does."""
    ordo("rewrite", "program", function, f"{function}-", "--sample", 12, "--flags", "live")
    outputs = list(ordo.folder.glob(f"{function}-*"))
    assert len(outputs) > 1 and len({run(path).stdout for path in outputs}) == 1
