# SPDX-License-Identifier: GPL-2.0-or-later
"""What a payload sees, and what it cannot do."""

import collections
import contextlib
import itertools
import os
import struct
import subprocess
import threading
import time
from pathlib import Path

from harness import (CORE, CPUS, MODES, Sandbox, assembled, equal, fork, job, join, layout,
                     number, refused, shell, ticks, times, words)
from payloads import CODE, CONSTANT, DATA, FAULTS, HANGS, STACK_TOP
from protocol_client import Refused


@contextlib.contextmanager
def bystander():
    """A process on the measured core, with state that must neither leak nor change."""
    with subprocess.Popen(["taskset", "-c", str(CORE), "./bystander"],
                          stdout=subprocess.PIPE) as process:
        equal(process.stdout.readline(), b"ready\n")
        try:
            yield
        finally:
            process.terminate()
    equal(process.returncode, 0, "as the bystander's status")


def expect_fault(sandbox, mode, name, variant):
    _, kinds, address = FAULTS[name]
    offset = assembled()[variant][1]
    reply = sandbox.run(job("add", DATA, 5), job(variant), job("core"), interrupts=mode)
    fault = reply["fault"]
    assert fault and fault["kind"] in kinds, f"{variant}, {mode}: {fault}"
    equal([number(result) for result in reply["results"]], [5], variant)
    equal((fault["job"], fault["instruction"], fault.get("address")),
          (1, address if offset is None else CODE + offset, address), variant)


def check_faults():
    count = times(300, 10_000)
    with Sandbox() as sandbox:
        for mode in MODES:
            suffixes = ["", " when masked"] if mode == "masked" else [""]
            cases = itertools.cycle(itertools.product(FAULTS, suffixes))
            for name, suffix in itertools.islice(cases, count):
                expect_fault(sandbox, mode, name, name + suffix)
        sandbox.results(*(job(f"{name} when masked") for name in FAULTS), interrupts="abort")
        sandbox.prove_usable()
    return f"{count} faults of {len(FAULTS)} kinds in each of {MODES}"


def check_endless_loops():
    count, timeout_us = times(5, 50), 20_000
    with Sandbox() as sandbox:
        for mode in MODES:
            for turn, name in zip(range(count), itertools.cycle(HANGS)):
                name += " when masked" if mode == "masked" and turn % 2 else ""
                reply = sandbox.run(job("core"), job(name), interrupts=mode, timeout_us=timeout_us)
                fault = reply["fault"]
                equal(fault["job"], 1)
                assert CODE <= fault["instruction"] < CODE + len(assembled()[name][0]) // 2, fault
                if mode == "masked" or fault["kind"] != "interrupted":
                    equal(fault["kind"], "timeout")
                    assert fault["longest_us"] >= timeout_us, fault
        sandbox.prove_usable()
    return f"{count} endless loops in each of {MODES}"


def check_window_bound():
    with Sandbox() as sandbox:
        bound = sandbox.call("hello")["max_timeout_us"]
        with refused("limit"):
            sandbox.run(timeout_us=bound + 1)
        fault = sandbox.run(job("spin"), interrupts="masked")["fault"]
    # The slack is for a host that keeps the watchdog's virtual CPU waiting.
    assert bound <= fault["longest_us"] < bound + 2_000_000, fault
    return f"a window bounded at {bound} us lasted {fault['longest_us']} us"


def interrupts(name):
    line = next(x for x in Path("/proc/interrupts").read_text().splitlines() if f"{name}:" in x)
    return int(line.split()[1 + CORE])


def check_watchdog_races():
    """Jobs that end just as their time does, so that NMIs land all over the way in and out."""
    returned, late, nmis = 0, 0, interrupts("NMI")
    with Sandbox() as sandbox:
        tick = ticks(1e-6)
        for turn in range(times(150, 3000)):
            # An emulated timer is up to a millisecond late.
            jobs = [job("wait", tick * (turn * 37 % 1500))] * 8
            reply = sandbox.run(*jobs, interrupts="masked", timeout_us=100)
            assert all(number(result) == 1 for result in reply["results"]), reply
            returned += len(reply["results"])
            if reply["fault"]:
                equal(reply["fault"]["kind"], "timeout")
                assert reply["fault"]["instruction"] >> 63 == 0, "a kernel address came out"
                late += 1
        sandbox.prove_usable()
    nmis = interrupts("NMI") - nmis
    assert returned and nmis
    return f"{returned} jobs returned and {late} timed out, under {nmis} NMIs"


def expect_clean(output, mode):
    *general, rsp, flags, fs_base, gs_base, selectors, pkru = struct.unpack_from("<21Q", output)
    equal(general, [0] * 15)
    equal((rsp, flags), (STACK_TOP - 8, 0x202 if mode == "abort" else 0x2))
    equal((fs_base, gs_base, selectors, pkru), (CONSTANT, 0, 0, 0))
    xsave = output[256:]
    equal(struct.unpack_from("<HHHHQQI", xsave), (0x37F, 0, 0, 0, 0, 0, 0x1F80))
    equal(xsave[32:416] + xsave[576:832], bytes(640), "in the x87 and vector registers")


def check_isolation():
    with Sandbox(output_size=256 + 832) as sandbox, bystander():
        for mode, _ in itertools.product(MODES, range(times(10, 100))):
            # The bystander runs meanwhile, so the worker takes the core straight from it.
            for name in ("vandal", "another's LDT", "another's port", None):
                time.sleep(0.002)
                if name:
                    fault = sandbox.run(job(name), interrupts=mode)["fault"]
                    assert fault and fault["kind"] in FAULTS[name][1], f"{name}: {fault}"
                for result in sandbox.results(job("registers"), job("registers"), interrupts=mode):
                    expect_clean(result["output"], mode)


def check_new_pages_are_zeros():
    for _ in range(2):
        with Sandbox(output_size=0x4000) as sandbox:
            output = sandbox.results(job("add", DATA + 8, 0))[0]["output"]
            equal(output.replace(words(DATA + 8), bytes(8)), bytes(0x4000))
            sandbox.call("write", address=layout()["output"], bytes=b"\xa5" * 0x4000)


def check_masked_windows_are_silent():
    with Sandbox() as sandbox:
        results = sandbox.results(*[job("wait", ticks(0.02))] * 5, interrupts="masked")
    equal([number(result) for result in results], [1] * 5)
    # Each spans five ticks. A stalled host can still make a job late.
    assert sum(result["retakes"] for result in results) <= 1, results


def check_aborted_jobs_start_afresh():
    before = interrupts("LOC")
    with Sandbox() as sandbox:
        results = sandbox.results(*[job("slow add", ticks(0.0005), 3)] * 200, interrupts="abort")
    retakes = sum(result["retakes"] for result in results)
    equal({number(result) for result in results}, {3})
    assert retakes > 0
    # The jobs take 25 ticks or more. One that Linux mishandled would have stopped the timer.
    assert interrupts("LOC") - before > 10
    return f"{retakes} retakes in {len(results)} jobs"


def check_foreign_nmi_reaches_linux():
    def ask_for_backtraces():
        for _ in range(4):
            time.sleep(0.13)
            Path("/proc/sysrq-trigger").write_text("l")

    # On the console, the backtrace would be taken for a crash.
    shell("dmesg -n 1; dmesg -c")
    os.sched_setaffinity(0, {0})
    try:
        with Sandbox() as sandbox:
            jobs = [job("wait", ticks(0.05))] * 12
            # The NMIs can all fall between windows, on a host that stalls the guest.
            for _ in range(5):
                child = fork(ask_for_backtraces)
                results = sandbox.results(*jobs, interrupts="masked")
                join(child)
                if any(result["retakes"] for result in results):
                    break
    finally:
        os.sched_setaffinity(0, range(CPUS))
        shell("dmesg -n 5")
    log = shell("dmesg")
    assert f"NMI backtrace for cpu {CORE}" in log and "NMI received" not in log, log
    assert sum(result["retakes"] for result in results) > 0


def check_snapshot_and_digest():
    heap, size = 0x40000000, 96 << 20
    segments = layout()["segments"] + [{"address": heap + 0x1000, "size": size, "access": "data"}]
    places = [DATA, DATA + 0xFFC, DATA + 0x3000, heap + 0x1000, heap + 0x200000, heap + size]
    with Sandbox(segments=segments) as sandbox:
        sandbox.call("write", address=DATA + 0xFFC, bytes=words(1 << 40))
        jobs = [job("add", place, amount, digest=True) for amount in (1, 2, 0) for place in places]
        first, again = sandbox.results(*jobs), sandbox.results(*reversed(jobs))[::-1]
    equal([number(result) for result in first],
          [amount + (place == DATA + 0xFFC) * 2**40 for amount in (1, 2, 0) for place in places])
    digests = [result["digest"] for result in first]
    equal([result["digest"] for result in again], digests, "whatever ran before")
    changed = 2 * len(places)
    equal(digests[changed:], [0] * len(places), "for pages written with the same bytes")
    equal(len(set(digests[:changed]) - {0}), changed, "distinct digests")


def check_cores():
    with Sandbox() as sandbox:
        for core, mode in itertools.product(range(CPUS), MODES):
            equal(sandbox.numbers(job("core"), core=core, interrupts=mode), [core])
        equal(sandbox.run()["interrupts"], MODES[0])
        for core in (CPUS, 2**32 - 1):
            with refused("core"):
                sandbox.run(core=core)
        if CPUS == 1:
            with refused("core"):
                sandbox.run(interrupts="masked")


def check_hotplug():
    def toggle():
        while not enough.is_set():
            for state in "01":
                Path("/sys/devices/system/cpu/cpu1/online").write_text(state)
                time.sleep(0.15)

    def run_on_both():
        reply = sandbox.run(*jobs, core=0)
        equal((reply["fault"], len(reply["results"])), (None, len(jobs)))
        seen[reply["interrupts"]] += 1
        try:
            equal(set(sandbox.numbers(*[job("core")] * 20, core=1)), {1})
        except Refused as error:
            seen[error.code] += 1

    seen, enough = collections.Counter(), threading.Event()
    jobs, toggler = [job("wait", ticks(0.0002))] * 60, threading.Thread(target=toggle)
    with Sandbox() as sandbox:
        toggler.start()
        try:
            deadline = time.monotonic() + 120
            while min(seen[outcome] for outcome in ("masked", "abort", "core")) < times(15, 150):
                assert time.monotonic() < deadline, seen
                run_on_both()
        finally:
            enough.set()
            toggler.join()
        equal(len(seen), 3, seen)
        equal(sandbox.run(job("spin"), core=0, timeout_us=1000)["fault"]["kind"], "timeout")
