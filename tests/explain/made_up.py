# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs with a real kernel's schedules, and whatever samples a test wants."""
import functools
import hashlib
import json
import struct
import tempfile
from pathlib import Path

import msgpack
import numpy as np
import xxhash

from support import BUILD, KERNELS, THESIS_FLAGS, run

BASELINE = 0xFFFFFFFF
CALLS = 16
BATCH = 512
HOSTILE = "</script><b>=1+1\"&amp;\\N<!--"


class Kernel:
    def __init__(self, *arguments):
        def ordo(command, *more):
            return run(BUILD / "ordo", command, *arguments, *more).stdout

        self.space = json.loads(ordo("show", "--json"))
        self.space["blocks"] = [block for block in self.space["blocks"] if block["selected"]]
        self.instructions = [one for block in self.space["blocks"] for one in block["instructions"]]
        self.orders = np.array([sum(json.loads(line)["orders"], [])
                                for line in ordo("list").splitlines()], "<u2")
        self.count = len(self.orders)
        with tempfile.TemporaryDirectory() as folder:
            ordo("emit", "--schedule", "baseline", "-o", Path(folder) / "kernel.o")
            self.object = (Path(folder) / "kernel.o").read_bytes()

    def before(self, first, second):
        """By schedule, for a kernel with one selected block."""
        places = np.argsort(self.orders, axis=1)
        return places[:, first] < places[:, second]


@functools.cache
def kernel(name, *more):
    return Kernel(KERNELS / f"{name}.c", *THESIS_FLAGS, *more)


class MadeUpRun:
    """`costs` has a row for each schedule, with NaN where it has no sample."""

    def __init__(self, source, costs, events=None, disturbed=None, baseline=100.0, seed=0):
        self.source, self.events = source, events or {}
        self.costs = np.array(costs, "<f4")
        self.disturbed = np.zeros(self.costs.shape, int) if disturbed is None else disturbed
        self.baseline = baseline
        self.chosen = np.arange(len(self.costs))
        self.hashes = [hashlib.sha256(order.tobytes()).digest() for order in source.orders]
        self.header = {"command": "explore", "function": source.space["function"], "settings": {},
                       "host": {"cpu": "Made-up CPU", "governor": "performance"}}
        self.space = json.loads(json.dumps(source.space))
        self.more = []
        random = np.random.default_rng(seed)
        # By round, the order of visiting.
        self.visits = [random.permutation(len(self.costs)) for _ in range(self.costs.shape[1])]

    def groups(self, values=None):
        """Each schedule's undisturbed samples."""
        values = self.costs if values is None else values
        kept = ~np.isnan(self.costs) & (self.disturbed == 0)
        return [row[keep].astype(float) for row, keep in zip(values, kept)]

    def schedule_records(self):
        for first in range(0, len(self.chosen), 1024):
            ranks = self.chosen[first:first + 1024]
            yield {"type": "schedules", "first": first, "ranks": [str(rank) for rank in ranks],
                   "hashes": b"".join(self.hashes[rank] for rank in ranks),
                   "orders": self.source.orders[ranks].tobytes()}

    def batches(self):
        """Subjects, causes, costs and counts. The baseline opens each round."""
        for turn, visits in enumerate(self.visits):
            yield [BASELINE], [0], [self.baseline], [[0] * len(self.events)]
            visits = visits[~np.isnan(self.costs[visits, turn])]
            for first in range(0, len(visits), BATCH):
                some = visits[first:first + BATCH]
                counts = np.transpose([values[some, turn] for values in self.events.values()])
                yield some, self.disturbed[some, turn], self.costs[some, turn], counts

    def sample_records(self):
        taken = 0
        for subjects, causes, costs, counts in self.batches():
            times = (taken + np.arange(len(subjects))) / 1024
            taken += len(subjects)
            columns = {"subject": (subjects, "<u4"), "disturbed": (causes, "<u4"),
                       "cost": (costs, "<f4"), "time": (times, "<f4"), "counts": (counts, "<u8"),
                       "ticks": (np.multiply(costs, CALLS), "<u8")}
            yield {"type": "samples", "phase": "explore", "seconds": taken / 1024,
                   "seconds_in_kernel": taken / 2048,
                   **{name: np.array(*column).tobytes() for name, column in columns.items()}}

    def records(self):
        yield {"type": "header", "format": 1, **self.header}
        yield {"type": "object", "name": "kernel.o", "bytes": self.source.object}
        yield {"type": "space", **self.space}
        yield {"type": "calibration", "backend": "tsc", "unit": "cycles", "calls": CALLS,
               "warmup": 2, "events": list(self.events)}
        yield {"type": "baseline", "hash": "ba5e" * 16, "placement": 0}
        yield from self.schedule_records()
        yield from self.sample_records()
        yield from self.more
        yield {"type": "end", "complete": True}

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "run.msgpack").open("wb") as log:
            for payload in map(msgpack.packb, self.records()):
                checksum = xxhash.xxh64_intdigest(payload)
                log.write(struct.pack(">7sQBI", b"\x93\xa4ordo\xcf", checksum, 0xC6, len(payload)))
                log.write(payload)
        return folder


def verdict(gain, winner, **more):
    """The records that end a search whose winner, an ELF object, is none of the schedules."""
    return [{"type": "search", "strategy": "anneal", "measured": 500, "progress": []},
            {"type": "winner", "name": "kernel.o", "bytes": winner},
            {"type": "verdict", "rank": "90", "enumerable": False, "improved": gain > 0,
             "gain": gain, "gain_low": gain - 0.01, "gain_high": gain + 0.01,
             "instructions": [["the winner"]], **more}]


GROUNDS = {
    "state": "quiet", "confirmed_by": "linked programs", "layouts": 12, "data": "rotated inputs",
    "inputs": 64, "caveats": ["the data is ordo's own", "the core was mostly shared"],
    "cost": 80.0, "baseline_cost": 110.0,
    "states": [{"state": state, "gain": gain, "gain_low": 0.2, "gain_high": 0.5,
                "cost": 110 - 110 * gain, "baseline_cost": 110.0, "samples": 300}
               for state, gain in (("quiet", 0.25), ("shared", 0.45))]}
COMPILER = {"name": "gcc", "version": "gcc 12.2.0", "cpu": "znver3", "flags": "-O2"}
# What a terminal and a page both say of these.
GROUNDS_IN_WORDS = ("on a quiet core", "shared core", "45.0%", "60.5", "the data is ordo's own",
                    "the core was mostly shared", "linked programs, over 12 layouts",
                    "rotated inputs", "64 inputs", "gcc 12.2.0 for znver3, with -O2", "Made-up CPU")


def noisy(means, samples=8, deviation=0.5, seed=0):
    noise = np.random.default_rng(seed).normal(0, deviation, (len(means), samples))
    return np.reshape(means, (-1, 1)) + noise


def with_hostile_names(made_up):
    made_up.header["function"] = made_up.header["host"]["cpu"] = HOSTILE
    made_up.space["blocks"][0]["label"] = HOSTILE
    made_up.space["blocks"][0]["instructions"][0]["text"] = "=1+1"
    made_up.space["blocks"][0]["instructions"][3]["text"] = HOSTILE
    return made_up


def limits(cost=100.0, cited="imulq %rdx, %rax", **cycles):
    """A bound that is not given is 0, and one that is None could not be told."""
    citation = {"text": cited, "place": "compute+0x4", "times": 10.0, "figure": 30.0}
    return {"cost": cost, "instructions": 50.0, "bounds": [
        {"name": name, "cycles": cycles.get(name, 0.0), "text": f"evidence on {name}",
         "instructions": [citation]}
        for name in ("chain", "ports", "front_end", "mispredictions", "memory")]}


def explanation(baseline, **more):
    return {"type": "explanation", "cpu": "Made-up CPU", "state": "quiet", "baseline": baseline,
            **more}


def whole_program(folder, made_up, name="fold"):
    """The run of a program, in which the first of three functions was searched."""
    made_up.write(folder / "function-1")
    (folder / "program.json").write_text(json.dumps({
        "command": "./app",
        "program": {"gain": 0.1, "gain_low": 0.08, "gain_high": 0.12, "runs": 20},
        "functions": [
            {"name": name, "share": 0.5, "gain": 0.2, "kept": True, "run": "function-1"},
            {"name": "_Z4scanv", "demangled": "scan()", "share": 0.3, "gain": 0.0, "kept": False,
             "reason": "it makes a system call"},
            {"name": "stray", "share": 0.1, "gain": 0.0, "run": "../elsewhere"}]}))
    made_up.write(folder.parent / "elsewhere")
    return folder
