# SPDX-License-Identifier: GPL-2.0-or-later
"""Run logs taken apart and put together with Python's msgpack, independently of the tool."""
import csv
import io
import struct
from collections import Counter

import msgpack
import numpy
import xxhash

from support import KERNELS, THESIS_FLAGS

BASELINE = 0xFFFFFFFF
# 17, 90 and 9,216 schedules. The tests need AVX no more than the compiler's target does.
TINY, SMALL, LARGE = ((KERNELS / f"{name}.c", *THESIS_FLAGS)
                      for name in ("addmul-u2-1c", "addmul-u2-2c", "add-u4-c4"))


def log_of(folder):
    return folder / "run.msgpack"


def spans(folder):
    """The start, the end and the contents of each record of an undamaged log."""
    unpacker = msgpack.Unpacker(io.BytesIO(log_of(folder).read_bytes()))
    start = 0
    for _, checksum, payload in unpacker:
        assert checksum == xxhash.xxh64_intdigest(payload)
        yield start, unpacker.tell(), msgpack.unpackb(payload)
        start = unpacker.tell()


def records(folder, kind=None):
    return [record for _, _, record in spans(folder) if kind in (None, record["type"])]


def write_log(folder, contents):
    folder.mkdir(exist_ok=True)
    with log_of(folder).open("wb") as log:
        for record in contents:
            payload = msgpack.packb(record)
            checksum = xxhash.xxh64_intdigest(payload)
            log.write(struct.pack(">7sQBI", b"\x93\xa4ordo\xcf", checksum, 0xC6, len(payload)))
            log.write(payload)


def is_explored(record):
    return record.get("phase") == "explore"


def column(record, name):
    kinds = {"cost": "<f4", "ticks": "<u8", "counts": "<u8"}
    return numpy.frombuffer(record[name], kinds.get(name, "<u4"))


def ranks(folder):
    return [rank for record in records(folder, "schedules") for rank in record["ranks"]]


def check_rounds(folder, schedules, samples):
    """Every schedule is there once, and each planned round took one sample of each."""
    assert ranks(folder) == [str(rank) for rank in range(schedules)]
    taken, good, parts = Counter(), Counter(), {}
    for record in filter(is_explored, records(folder)):
        for subject, disturbed in zip(column(record, "subject"), column(record, "disturbed")):
            if subject != BASELINE:
                taken[subject] += 1
                good[subject] += not disturbed
                parts.setdefault(record.get("part", 0), []).append(subject)
    assert len(taken) == schedules and min(taken.values()) >= samples
    assert max(good.values()) <= samples
    if len(parts) == 1:
        rounds = numpy.array(*parts.values())[:schedules * samples].reshape(samples, schedules)
        assert (numpy.sort(rounds) == numpy.arange(schedules)).all()


def table(ordo, run, name="schedules"):
    ordo("export", run, "--format", "csv", "-o", "tables")
    with (ordo.folder / "tables" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def hashes(ordo, run):
    return [(row["rank"], row["hash"]) for row in table(ordo, run)]
