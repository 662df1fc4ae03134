# SPDX-License-Identifier: GPL-2.0-or-later
"""The whole tool through the module. These run last, on a kernel that has been through the rest."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from harness import CORE, MODES, SOAK, equal

KERNELS = Path(__file__).parent / "kernels"


def explore(kernel, mode, *options):
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            ["ordo", "explore", kernel, "-o", f"{folder}/run", "--backend", "kmod",
             "--core", str(CORE), "--interrupts", mode, "--samples", "3", "--json", *options],
            capture_output=True, text=True)


def summary(*arguments):
    done = explore(*arguments)
    equal(done.returncode, 0, done.stderr)
    return json.loads(done.stdout)


def expect_error(entry, mode, *patterns):
    done = explore("misbehave.o", mode, "--entry", entry, "--returns", "i64")
    equal(done.returncode, 1, done.stderr)
    assert all(re.search(pattern, done.stderr) for pattern in patterns), done.stderr


def check_interrupt_flag():
    for mode in MODES:
        found = summary("interrupt_flag.o", mode, "--returns", "i64")
        equal(found["baseline"]["result"], str(int(mode == "abort")))


def check_faults_when_masked():
    expect_error("store_when_masked", "masked", "page fault on write", "0x1230", r"mov.*7")
    expect_error("libc_when_masked", "masked", r"\brand\b")
    expect_error("hang_when_masked", "masked", "--backend")


def check_faults_in_abort_mode():
    expect_error("divide", "abort", "divide error", r"div[lq]?\s")
    expect_error("hang", "abort", "--backend")


def check_results():
    modes = MODES if SOAK else MODES[:1]
    for mode in modes:
        found = summary(KERNELS / "sum.c", mode, "-O1")
        schedules = int(found["schedules"])
        equal(found["backend"], "kmod")
        equal(found["baseline"]["result"], str(sum(i * i for i in range(100))))
        equal((int(found["measured"]), int(found["verified"])), (schedules, schedules))
        assert schedules > 1
    return f"{schedules} schedules verified and measured in each of {modes}"


def check_captured_calls():
    """At the program's own addresses, with its stack and its thread-local data."""
    subprocess.run(["ordo", "record", "-o", "blur.rec", "--", "./blur", "100"], check=True,
                   capture_output=True)
    done = subprocess.run(
        ["ordo", "explore", "blur.rec", "--function", "blur_row", "-o", "captured", "--backend",
         "kmod", "--core", str(CORE), "--limit", "2", "--samples", "3", "--json"],
        capture_output=True, text=True)
    equal(done.returncode, 0, done.stderr)
    found = json.loads(done.stdout)
    equal((found["backend"], found["verified"]), ("kmod", 2))
