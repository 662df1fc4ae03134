# SPDX-License-Identifier: GPL-2.0-or-later
"""A client for /dev/ordo that shares no code with the tool and follows docs/protocol.md.

Run as a program, it times two orders of one block.
"""

import os
import struct

import msgpack

MAX_MESSAGE = 1 << 20


class Refused(Exception):
    def __init__(self, reply):
        super().__init__(reply["message"])
        self.code = reply["error"]


def encode(op, **keys):
    return msgpack.packb({"version": 1, "op": op, **keys})


class Device:
    def __init__(self):
        self.fd = os.open("/dev/ordo", os.O_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.fd)

    def receive(self):
        return msgpack.unpackb(b"".join(iter(lambda: os.read(self.fd, 1 << 16), b"")))

    def exchange(self, request):
        os.write(self.fd, request)
        return self.receive()

    def call(self, op, **keys):
        reply = self.exchange(encode(op, **keys))
        if "error" in reply:
            raise Refused(reply)
        return reply


def measure_two_orders(samples=9):
    """Returns, for each order of a block that computes 6 * 7, its (ticks, result) samples."""
    code, scratch = 0x10000, 0x20000
    clock = bytes.fromhex("0faee8 0f31 0faee8")  # lfence; rdtsc; lfence
    before = clock + bytes.fromhex("89c1")  # mov %eax, %ecx
    six, seven = bytes.fromhex("be06000000"), bytes.fromhex("bf07000000")  # to %esi, to %edi
    after = (
        bytes.fromhex("0faff7")  # imul %edi, %esi
        + clock
        + bytes.fromhex("29c8")  # sub %ecx, %eax
        + bytes.fromhex("890425") + struct.pack("<I", scratch)  # mov %eax, scratch
        + bytes.fromhex("893425") + struct.pack("<I", scratch + 4)  # mov %esi, scratch + 4
        + bytes.fromhex("c3")  # ret
    )
    orders = [six + seven, seven + six]
    with Device() as device:
        device.call(
            "load",
            segments=[
                {"address": code, "size": 4096, "access": "code"},
                {"address": scratch, "size": 4096, "access": "scratch"},
            ],
            entry=code,
            stack_top=scratch + 4096,
            output=scratch,
            output_size=8,
        )
        # The block starts as breakpoints, so only a job's patch can make it run.
        device.call("write", address=code, bytes=before + b"\xcc" * len(orders[0]) + after)
        jobs = [{"patches": [{"address": code + len(before), "bytes": o}]} for o in orders]
        results = device.call("run", core=0, jobs=jobs * samples)["results"]
    readings = [struct.unpack("<II", result["output"]) for result in results]
    return [readings[0::2], readings[1::2]]


if __name__ == "__main__":
    for number, readings in enumerate(measure_two_orders()):
        print(f"order {number}: {min(readings)[0]} ticks, result {readings[0][1]}")
