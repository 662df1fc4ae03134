# SPDX-License-Identifier: GPL-2.0-or-later
"""What only some machines have: a blind detector of interrupts, AMX, and doctor's report."""
import csv
import json
import os
import re
import shutil
import struct

import pytest

from support import KERNELS, ROOT, THESIS_FLAGS, cpu_has, needs, run

KERNEL = (KERNELS / "addmul-u2-1c.c", *THESIS_FLAGS)
UNWATCHED = 2048

# With its page already there, the detector's trial ends as under FRED: the selector stays.
BLINDFOLD = """
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
void *mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    return (void *)syscall(SYS_mmap, at, size, access, flags | MAP_POPULATE * (size == 4096), fd,
                           offset);
}
"""
IMPOSTOR = """
#include <string.h>
#include <sys/utsname.h>
int uname(struct utsname *system)
{
    strcpy(system->nodename, "pequod.nantucket.example");
    strcpy(system->release, "6.9.0-Pequod2-myishmael");
    return 0;
}
"""
AMX = """
#include <immintrin.h>
static const unsigned char config[64] = {1, [16] = 4, [18] = 4, [20] = 4, [48] = 1, 1, 1};
int a = 21, b = 2, c;
__attribute__((target("amx-tile,amx-int8"))) long compute(void)
{
    _tile_loadconfig(config);
    _tile_zero(0);
    _tile_loadd(1, &a, 4);
    _tile_loadd(2, &b, 4);
    _tile_dpbssd(0, 1, 2);
    _tile_stored(0, &c, 4);
    _tile_release();
    return c * 3 + a * b;
}
"""


def preload(ordo, source):
    run("gcc", "-shared", "-fPIC", "-o", ordo.folder / "shim.so", ordo.write("shim.c", source))
    return {"LD_PRELOAD": str(ordo.folder / "shim.so")}


def explore(ordo, *more, **options):
    done = ordo("explore", *KERNEL, "--limit", 1, "--samples", 5, "--backend", "tsc", "-o", "run",
                "--json", *more, **options)
    ordo("export", "run", "--format", "csv", "-o", "csv")
    with open(ordo.folder / "csv/samples.csv") as file:
        return done, [int(row["causes"]) & UNWATCHED for row in csv.DictReader(file)]


def by_name(checks):
    return {check["name"]: check for check in checks}


def test_a_blind_detector_calls_no_sample_undisturbed(plain_ordo):
    blind = preload(plain_ordo, BLINDFOLD)
    done, marks = explore(plain_ordo, env=blind)
    summary = json.loads(done.stdout)
    assert marks and all(marks) and summary["disturbed"] == summary["samples"]
    assert done.stderr.count("fred=off") == 1 and summary["baseline"]["cost"] > 0
    noise = plain_ordo("noise", *KERNEL, "--samples", 2, "--sample", 1, "--no-trace", env=blind)
    assert re.search(r"interrupted +unknown", noise.stdout)
    checks = by_name(plain_ordo.json("doctor", env=blind, status=None)["checks"])
    assert checks["interrupts"]["status"] == "warning"


def test_the_tracer_stands_in_for_a_blind_detector(plain_ordo):
    tracing = by_name(plain_ordo.json("doctor", status=None)["checks"])["tracing"]
    if tracing["status"] != "ok":
        pytest.skip(tracing["finding"])
    _, marks = explore(plain_ordo, "--trace", env=preload(plain_ordo, BLINDFOLD))
    assert marks and not any(marks)


@pytest.mark.skipif(cpu_has("fred"), reason="the detector is blind under FRED")
def test_the_detector_sees_without_fred(plain_ordo):
    done, marks = explore(plain_ordo)
    assert marks and not any(marks) and "fred=off" not in done.stderr


@pytest.mark.skipif(not cpu_has("amx_int8"), reason="this machine has no AMX")
def test_amx_runs_in_the_image_and_in_linked_programs(plain_ordo):
    plain_ordo("tune", plain_ordo.write("k.c", AMX), "--budget", "1s", "-o", "run")


def test_the_report_has_every_test_and_no_names(ordo):
    """The tool is in its user's home, and says where it would look for the module."""
    home = ordo.folder / "ahab"
    home.mkdir()
    for program in ordo.binary, ordo.binary.with_name("ordo-core"):
        shutil.copy(program, home)
    names = {**preload(ordo, IMPOSTOR), "SUDO_USER": "ishmael",
             "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0"}
    done = run(home / "ordo", "doctor", "--json", "--report", ordo.folder / "report.json",
               env=names, status=None)
    text = (ordo.folder / "report.json").read_text()
    report = json.loads(text)
    assert "nantucket" in done.stdout and not re.search("pequod|nantucket|ishmael|ahab", text, re.I)
    assert report["host"]["linux"] == "6.9.0-[hidden]2-my[hidden]"
    assert "sse2" in report["facts"]["flags"].split() and report["version"]
    tests = by_name(report["hardware"])
    for name in "bad pointer", "bad opcode", "division by 0", "endless loop":
        assert tests[f"tsc {name}"]["status"] == "ok"
    for name, flag in ("AVX2", "avx2"), ("AVX-512", "avx512f"), ("AMX", "amx_int8"):
        assert tests[f"tsc {name}"]["status"] == ("ok" if cpu_has(flag) else "skipped")
    traces = by_name(report["checks"])["tracing"]["status"] == "ok"
    assert tests["tracing"]["status"] == ("ok" if traces else "skipped")
    failed = any(test["status"] == "failed" for test in report["hardware"] + report["self_test"])
    assert done.returncode == failed


def test_a_report_that_cannot_be_written_is_an_error(ordo):
    assert "none/report.json" in ordo.error("doctor", "--report", "none/report.json")


@pytest.mark.parametrize("clang", [needs("clang-14"), needs("clang-22")])
def test_the_bpf_program_has_only_the_atomics_of_linux_5_8(tmp_path, clang):
    program = tmp_path / "user/trace/probes.bpf.o"
    folder = os.path.dirname(os.path.realpath(shutil.which(clang)))
    run("make", "-C", ROOT, f"BUILD={tmp_path}", f"LLVM_BINDIR={folder}", program,
        env={"MAKEFLAGS": ""})
    run("llvm-objcopy-14", f"--dump-section=raw_tp/sched_switch={tmp_path}/code", program)
    # In a 64-bit atomic, 0xdb, the immediate names the operation. The plain addition is 0.
    assert {operation for opcode, operation in
            struct.iter_unpack("<B3xi", (tmp_path / "code").read_bytes()) if opcode == 0xdb} == {0}
