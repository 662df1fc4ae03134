# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo bench` through the module."""

import json
import subprocess

from harness import CORE, equal

# It faults unless interrupts are off, as they are only under the module.
NEEDS_MASK = "pushf; pop %rcx; test $0x200,%ecx; jz 1f; ud2; 1:"


def bench(snippet, *options):
    return subprocess.run(["ordo", "bench", snippet, "--backend", "kmod", "--core", str(CORE),
                           "--interrupts", "masked", "--json", *options],
                          capture_output=True, text=True)


def check_snippet():
    done = bench("mov (%rax),%rax", "--init", NEEDS_MASK)
    equal(done.returncode, 0, done.stderr)
    found = json.loads(done.stdout)
    equal((found["backend"], found["code"]), ("kmod", ["movq (%rax), %rax"]))
    assert found["cycles_low"] <= found["cycles"] <= found["cycles_high"], found


def check_crash():
    done = bench("movb $7,0x1230")
    equal(done.returncode, 1, done.stderr)
    assert all(word in done.stderr for word in ("page fault on write", "0x1230", "movb $7")), \
        done.stderr
