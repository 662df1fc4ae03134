# SPDX-License-Identifier: GPL-2.0-or-later
"""What ordo 1.0 offered.

Given that version's binary, this writes format-1/*.json again:

    PYTHONPATH=tests python3 tests/scale/released.py ORDO
"""
import json
import re
import sys
import tempfile
from pathlib import Path

from support import Ordo, run

STORED = Path(__file__).resolve().parent / "format-1"
RUNS = ("explore", "jobs", "tune", "contest", "shard-1", "unfinished")
SUM = (STORED / "sum.c", "-O1", "--march", "x86-64")
MEASURED = (*SUM, "--backend", "tsc", "-o", "run", "--force")
JSON_COMMANDS = {
    "show": ("show", *SUM),
    "explore": ("explore", *MEASURED, "--samples", 2),
    "tune": ("tune", *MEASURED, "--budget", "1s", "--moves", "order,pipeline,peephole"),
    "contest": ("contest", *MEASURED, "--only", "none", "--with", "gcc -O2", "--tune",
                "--budget", "1s"),
    "noise": ("noise", *SUM, "--sample", 4, "--samples", 20, "--no-trace"),
    "doctor": ("doctor",),
}
READING_COMMANDS = {
    **{name: ("analyze", STORED / name) for name in RUNS},
    "merge": ("merge", STORED / "shard-1", STORED / "shard-2", "-o", "merged"),
    "compare": ("compare", STORED / "explore", STORED / "unfinished"),
}


def flags_of(ordo, command):
    usage = ordo(command, "--help").stdout
    return sorted({flag for line in re.findall(r"^  (-\S+(?: --\S+)?)", usage, re.M)
                   for flag in re.findall(r"--?[\w-]+", line)})


def commands_of(ordo):
    return re.findall(r"^  ([a-z]+)  ", ordo("--help").stdout, re.M)


def code_of(ordo, name, schedule):
    """The offset of `compute` in its cache line, and its bytes, as binutils see them."""
    if ordo("emit", STORED / name, "--schedule", schedule, "-o", "out.o", status=None).returncode:
        return "refused"
    symbols = run("objdump", "--syms", "out.o", cwd=ordo.folder).stdout
    start, section, size = re.search(r"^(\w+) .* (\S+)\t(\w+) compute$", symbols, re.M).groups()
    run("objcopy", "--dump-section", f"{section}=section", "out.o", cwd=ordo.folder)
    code = (ordo.folder / "section").read_bytes()[int(start, 16):]
    # Assembly may give no size. There the function ends its section, but for padding.
    code = code[:int(size, 16)] or code.rstrip(b"\xcc")
    return f"{int(start, 16) % 64}: {code.hex()}"


def keys_of(value):
    """Paths such as `blocks[].label`. A list has those that all of its elements have."""
    if isinstance(value, dict):
        return {f".{key}{rest}" for key, inner in value.items() for rest in {""} | keys_of(inner)}
    if isinstance(value, list) and value:
        return {f"[]{rest}" for rest in set.intersection(*map(keys_of, value))}
    return set()


def abridged(value):
    """The start of each list, without the folders, which depend on where the tests are."""
    if isinstance(value, dict):
        return {key: abridged(inner) for key, inner in value.items() if key != "folder"}
    return [abridged(inner) for inner in value[:2]] if isinstance(value, list) else value


def ask(ordo):
    return {
        "flags": {command: flags_of(ordo, command) for command in commands_of(ordo)},
        "keys": {name: sorted(keys_of(ordo.json(*words))) for name, words in JSON_COMMANDS.items()},
        "code": {name: {schedule: code_of(ordo, name, schedule)
                        for schedule in ("best", "baseline", "0", "1")} for name in RUNS},
        "answers": {name: abridged(ordo.json(*words)) for name, words in READING_COMMANDS.items()},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for topic, answers in ask(Ordo(Path(sys.argv[1]).resolve(), Path(folder))).items():
            lines = (f"{json.dumps(name)}: {json.dumps(one)}" for name, one in answers.items())
            (STORED / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
