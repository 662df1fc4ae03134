# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeded runs of log_fuzz.c and elf_fuzz.c. ORDO_SOAK makes them long."""
import os
import shutil

import pytest

from support import BUILD, KERNELS, ROOT, run

SOAK = 200 if os.environ.get("ORDO_SOAK") else 1
THROWING = "long f(); long compute(long a) { try { return f() * a; } catch (int) { return a; } }"
SWITCHING = ("long x[9]; long compute(int a) { switch (a) { case 0: return x[3]; case 1: return 7;"
             "case 2: return x[1] * 3; case 3: x[2]++; case 4: x[5]--; } return a; }")


def fuzz(name, runs, folder):
    if not (BUILD / name).exists():
        pytest.skip("needs libFuzzer (libclang-rt-14-dev), and then make test-programs")
    # msgpack-c asks for all the room that an array claims, and copes with a refusal.
    done = run(BUILD / name, "-seed=1", f"-runs={runs * SOAK}", "-close_fd_mask=2", "-timeout=30",
               "-verbosity=0", "-print_final_stats=1",
               "-malloc_limit_mb=1000000", "corpus", cwd=folder, timeout=300 * SOAK,
               env={"ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=1024"})
    assert f"number_of_executed_units: {runs * SOAK}" in done.stderr


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


def test_the_log_reader(corpus):
    shutil.copy(ROOT / "tests/scale/format-1/jobs/run.msgpack", corpus)
    fuzz("log-fuzz", 1500, corpus.parent)


def test_the_elf_loader(corpus):
    (corpus.parent / "a.cpp").write_text(THROWING)
    (corpus.parent / "b.c").write_text(SWITCHING)
    sources = ["../a.cpp", "../b.c", KERNELS / "3dot.c", KERNELS / "etreorder-u2.s"]
    run("gcc", "-O2", "-c", *sources, cwd=corpus)
    run("gcc", "-O2", "-g", "-c", "../b.c", "-o", "debugging.o", cwd=corpus)
    run("gcc", "-O2", "-shared", "-nostdlib", "-fPIC", "-Wl,-z,noseparate-code", "../b.c",
        cwd=corpus)
    fuzz("elf-fuzz", 20000, corpus.parent)
