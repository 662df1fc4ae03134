# SPDX-License-Identifier: GPL-2.0-or-later
"""What the checks inside the guest have in common."""

import contextlib
import functools
import json
import os
import struct
import subprocess
import time
from pathlib import Path

from payloads import ARGUMENT, CODE, CONSTANT, DATA, OUTPUT, STACK_TOP
from protocol_client import Device, Refused

SOAK = "SOAK" in os.environ
CPUS = os.cpu_count()
CORE = CPUS - 1
MODES = ["masked", "abort"] if CPUS > 1 else ["abort"]


def times(short, soak):
    return soak if SOAK else short


def layout(**changes):
    return {
        "segments": [
            {"address": CODE, "size": 0x1000, "access": "code"},
            {"address": CONSTANT, "size": 0x1000, "access": "constant"},
            {"address": DATA, "size": 0x4000, "access": "data"},
            {"address": OUTPUT, "size": STACK_TOP - OUTPUT, "access": "scratch"},
        ],
        "entry": CODE,
        "stack_top": STACK_TOP,
        "thread_pointer": CONSTANT,
        "output": OUTPUT,
        "output_size": 8,
        **changes,
    }


@functools.cache
def assembled():
    return json.loads(Path("payloads.json").read_text())


def job(name, *arguments, digest=False):
    patches = [{"address": CODE, "bytes": bytes.fromhex(assembled()[name][0])}]
    if arguments:
        patches.append({"address": ARGUMENT, "bytes": words(*arguments)})
    return {"patches": patches, "digest": digest}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


class Sandbox(Device):
    def __init__(self, **changes):
        super().__init__()
        self.call("load", **layout(**changes))

    def run(self, *jobs, core=CORE, **keys):
        return self.call("run", core=core, jobs=jobs, **keys)

    def results(self, *jobs, **keys):
        reply = self.run(*jobs, **keys)
        equal(reply["fault"], None)
        equal(len(reply["results"]), len(jobs))
        return reply["results"]

    def numbers(self, *jobs, **keys):
        return [number(result) for result in self.results(*jobs, **keys)]

    def prove_usable(self):
        equal(self.numbers(job("add", DATA, 42), job("add", DATA, 7)), [42, 7])


def number(result):
    return int.from_bytes(result["output"], "little")


@functools.cache
def ticks_per_second():
    """The kernel's own figure can be missing after a boot on a busy host."""
    def estimate():
        start = time.monotonic()
        [first] = sandbox.numbers(job("clock"))
        time.sleep(0.03)
        [last] = sandbox.numbers(job("clock"))
        return (last - first) / (time.monotonic() - start)

    with Sandbox() as sandbox:
        return max(estimate() for _ in range(3))


def ticks(seconds):
    return int(ticks_per_second() * seconds)


def equal(found, expected, context=""):
    assert found == expected, f"{found!r} is not {expected!r} {context}"


@contextlib.contextmanager
def refused(code):
    try:
        yield
    except Refused as error:
        equal(error.code, code, error)
    else:
        raise AssertionError(f"the request was not refused as {code!r}")


@contextlib.contextmanager
def failing(errno):
    try:
        yield
    except OSError as error:
        equal(error.errno, errno)
    else:
        raise AssertionError(f"the call did not fail with errno {errno}")


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout


def fork(function):
    """Runs a function in a child process, whose exit status says whether it returned."""
    child = os.fork()
    if child:
        return child
    try:
        function()
    except BaseException as error:
        os.write(2, f"in a child: {error!r}\n".encode())
        os._exit(1)
    os._exit(0)


def join(child):
    equal(os.waitpid(child, 0)[1], 0, "as a child's status")


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


@contextlib.contextmanager
def unloaded():
    shell("rmmod ordo")
    try:
        yield
    finally:
        shell("insmod /ordo.ko")
