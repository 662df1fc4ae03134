# SPDX-License-Identifier: GPL-2.0-or-later
"""Requests that the module must refuse, each with the error that docs/protocol.md gives it."""

import msgpack

from harness import layout
from payloads import CODE, CONSTANT, DATA, OUTPUT, STACK_TOP
from protocol_client import MAX_MESSAGE, encode

PATCH = {"address": CODE, "bytes": b"\xc3"}
CYCLES = {"type": 0, "config": 0}

VALID = [
    encode("hello"),
    encode("load", **layout()),
    encode("write", **PATCH),
    encode("run", core=0, interrupts="auto", timeout_us=250_000,
           jobs=[{"patches": [PATCH], "digest": True}, {}]),
]


def load(**changes):
    return encode("load", **layout(**changes))


def with_segment(address, size, access="data"):
    return load(segments=layout()["segments"] + [dict(address=address, size=size, access=access)])


def run(*jobs, **keys):
    return encode("run", **{"core": 0, "jobs": jobs, **keys})


def nested(depth):
    return [nested(depth - 1)] if depth else 0


# These assume that layout() is loaded.
REFUSED = {
    "malformed": [
        b"\xc1", b"\x00", b"\x90", VALID[0] * 2, VALID[0][:-1], encode("hello", x=0.5),
        encode("hello", x=msgpack.ExtType(1, b"x")), b"\xdf\xff\xff\xff\xff",
        b"\x81\xdb\xff\xff\xff\xff", b"\x81\x00\xdd\xff\xff\xff\xff",
    ],
    "version": [msgpack.packb({"novel": [], "op": "novel", "version": v}) for v in (0, 2, 2**63)],
    "invalid": [
        b"\x80", msgpack.packb({"op": "hello"}), msgpack.packb({"version": 1}), encode("halt"),
        msgpack.packb({"version": "1", "op": "hello"}), encode("hello", x=nested(7)),
        b"\x83" + VALID[0][1:] + b"\xa2op\xa5hello", b"\x83" + VALID[0][1:] + b"\xa2\xff\x00\x00",
        b"\x83" + VALID[0][1:] + b"\x01\x01", b"\x85" + run()[1:] + b"\xa4core\x00",
        encode("load"), load(segments=[1]), load(entry=DATA), load(entry=-1),
        load(stack_top=0), load(stack_top=OUTPUT + 4), load(stack_top=DATA + 64),
        load(output=CONSTANT), load(output=STACK_TOP - 4), with_segment(DATA + 0x1000, 0x1000),
        with_segment(0x2001, 0x1000), with_segment(0x2000, 100), with_segment(0x2000, 4096, "rwx"),
        encode("write", address=0, bytes=b"x"), encode("write", address=CODE, bytes="text"),
        encode("write", address=CODE + 0xFFF, bytes=b"xy"), encode("run", jobs=[]),
        load(counter_table=DATA), load(counter_table=STACK_TOP - 8), run(events=[CYCLES]),
        run(events=[0]), run(events=[{"type": 0}]),
        run(interrupts="off"), run(counters=[]), run(None), run({"digest": 1}),
        run({"patches": [{"address": CODE}]}), run({"patches": [{**PATCH, "address": DATA}]}),
        run({}, {"patches": [PATCH, {**PATCH, "address": STACK_TOP}]}),
    ],
    "limit": [
        encode("hello", x=nested(8)), b"\x91" * 100_000, bytes(MAX_MESSAGE + 1),
        load(segments=[]), load(segments=[{}] * 257), load(output_size=(1 << 16) + 1),
        load(thread_pointer=2**63), with_segment(0, 0x1000), with_segment(2**64 - 0x1000, 0x2000),
        with_segment(2**47 - 0x2000, 0x2000), with_segment(2**31, 2**31), with_segment(0x2000, 0),
        run(timeout_us=0), run(core=2**32), run(*[{}] * 4097), run({"patches": [PATCH] * 4097}),
        run(events=[CYCLES] * 17), run(events=[{**CYCLES, "type": 2**32}]),
    ],
    "core": [run(core=9999)],
}


def malformed(random):
    """Yields requests without end, none of which can be valid."""
    listed = [request for group in REFUSED.values() for request in group if len(request) < 1000]
    while True:
        valid = random.choice(VALID)
        cut = random.randrange(1, len(valid))
        yield valid[:cut]
        yield valid + random.randbytes(random.randrange(1, 9))
        # One bit of a key, which then is unknown.
        at = valid.index(random.choice([key for key in msgpack.unpackb(valid)]).encode())
        yield valid[:at] + bytes([valid[at] ^ 1 << random.randrange(8)]) + valid[at + 1:]
        # Too short to hold a version and an operation.
        yield random.randbytes(random.randrange(1, 16))
        yield random.choice(listed)
