# SPDX-License-Identifier: GPL-2.0-or-later
"""Rough treatment, with the kernel's memory counted before and after. Needs slub_debug=U."""

import contextlib
import itertools
import os
import random
import re
import signal
import time
from pathlib import Path

from bad_requests import malformed
from harness import Sandbox, equal, eventually, fork, job, shell, ticks, times, unloaded
from payloads import DATA

# Pages that the kernel's own caches of stacks and page tables may move by. In a soak, one page
# lost per round is more.
PAGE_SLACK = 100


def module_objects():
    """Counts live slab objects whose allocation passed through a module, loaded or not."""
    count = 0
    for path in Path("/sys/kernel/debug/slab").glob("kmalloc*/alloc_traces"):
        for site in re.split(r"\n(?= *\d+ )", path.read_text()):
            if re.search(r"\[ordo\]|^\s+0xffffffffc", site, re.MULTILINE):
                count += int(site.split()[0])
    return count


def unexplained_pages():
    """Counts pages that are neither free nor of a kind that the kernel keeps a total of."""
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    zones = Path("/proc/zoneinfo").read_text()

    def total(*names):
        return sum(int(n) for name in names for n in re.findall(rf"\b{name}\s+(\d+)", zones))

    # The zones' own slab totals would hide large kmallocs, which have no allocation trace.
    slabs = [line.split() for line in Path("/proc/slabinfo").read_text().splitlines()[2:]]
    return (total("managed") - sum(int(cache[5]) * int(cache[14]) for cache in slabs)
            - total("pages free", "count:", "nr_anon_pages", "nr_file_pages", "nr_page_table_pages")
            - total("nr_kernel_stack") // 4)


@contextlib.contextmanager
def no_leak(figures):
    def settled():
        figures.update(pages=unexplained_pages() - pages, objects=module_objects() - objects)
        return figures["pages"] < PAGE_SLACK and figures["objects"] <= 0

    pages, objects = unexplained_pages(), module_objects()
    yield
    assert eventually(settled), f"leaked {figures}"


def check_leak_gauges_see_a_client():
    def is_seen():
        pages, objects = unexplained_pages(), module_objects()
        with Sandbox():
            # Its two message buffers alone are 512 pages.
            return (unexplained_pages() - pages > 512 - PAGE_SLACK
                    and module_objects() - objects >= 2)

    # What the checks before have freed may still be on its way back.
    assert is_seen() or is_seen() or is_seen()


def check_malformed_requests():
    count, growth = times(2000, 100_000), {}
    with no_leak(growth), Sandbox() as sandbox:
        for request in itertools.islice(malformed(random.Random(1)), count):
            assert "error" in sandbox.exchange(request), request
        sandbox.prove_usable()
    return f"{count} malformed requests; growth: {growth}"


def check_load_cycles():
    def cycle():
        shell("insmod /ordo.ko")
        with Sandbox() as sandbox:
            sandbox.prove_usable()
            # An NMI may still be on its way as the module goes.
            assert sandbox.run(job("spin"), timeout_us=100)["fault"]
        shell("rmmod ordo")

    count, growth = times(4, 200), {}
    with unloaded(), no_leak(growth):
        for _ in range(count):
            cycle()
    return f"{count} load cycles; growth: {growth}"


def check_killed_clients():
    def client():
        os.write(started, b".")
        while True:
            with Sandbox() as sandbox:
                sandbox.call("write", address=DATA, bytes=bytes(0x4000))
                sandbox.run(*[job("wait", wait)] * 40, job("spin"), timeout_us=5000)

    count, growth, moments, wait = times(10, 200), {}, random.Random(1), ticks(0.0003)
    has_started, started = os.pipe()
    with no_leak(growth):
        for _ in range(count):
            child = fork(client)
            os.read(has_started, 1)
            time.sleep(moments.uniform(0, 0.1))
            os.kill(child, signal.SIGKILL)
            equal(os.waitpid(child, 0)[1], signal.SIGKILL)
    equal(Path("/sys/module/ordo/refcnt").read_text(), "0\n")
    with Sandbox() as sandbox:
        sandbox.prove_usable()
    return f"{count} clients killed; growth: {growth}"
