# SPDX-License-Identifier: GPL-2.0-or-later
"""What users really give: each works, or fails with its cause and a remedy."""
import re

import pytest

from run_logs import TINY
from support import KERNELS, THESIS_FLAGS, cpu_has, run

ONE = "long compute(void) { return 1; }\n"
QUICK = ("--samples", 2, "--limit", 2, "-o", "run")
CXX = """
namespace n {
long dot(long a) { return a * 3; }
long dot(long a, long b) { return a * b; }
template <class T> T twice(T a) { return a + a; }
template long twice<long>(long);
struct S { long get(long) const; };
long S::get(long a) const { return a + 1; }
}
"""
EDITORS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("name", ["k.c", "k.ll", "k.s", "K.LL", "k.C"])
def test_text_from_any_editor_gives_the_same_schedules(plain_ordo, tmp_path, name):
    form = {"c": ("-E", "-P"), "l": ("-S", "-emit-llvm"), "s": ("-S",)}[name[2].lower()]
    text = run("clang-14", *form, "-O1", "-march=ivybridge", TINY[0], "-o", "-").stdout
    (tmp_path / name).write_text(text)
    expected = plain_ordo.json("show", name, *THESIS_FLAGS)
    assert expected["schedules"] != "1"
    for editor in EDITORS.values():
        (tmp_path / name).write_bytes(editor(text).encode())
        assert plain_ordo.json("show", name, *THESIS_FLAGS) == expected


@pytest.mark.parametrize("name, contents, cause", [
    ("k.c", b"", "is empty"),
    ("k.c", ONE.encode("utf-16"), "save it as UTF-8"),
    ("k.txt", ONE.encode(), "rename it"),
    ("k.c", b"long compute(void) {\n return x; }", r"k\.c:2:.*undeclared"),
    ("k.s", b"compute:\n ldr x0, [x1]\n", r"k\.s:2:(?s:.*)takes x86-64 assembly"),
    ("k.ll", b"define i64 @compute() {\n %a = newop i64 1\n}", "If this IR is newer"),
    ("k.o", b"\x7fELF\x02\x01\x01", "damaged ELF"),
    ("k.a", b"!<arch>\n", "has no function 'compute'"),
    ("k.c", ONE.replace("compute", "computer").encode(), r"did you mean computer\?"),
])
def test_a_file_that_will_not_do(ordo, tmp_path, name, contents, cause):
    (tmp_path / name).write_bytes(contents)
    assert re.search(cause, ordo.error("show", name))


@pytest.mark.parametrize("flags, cause", [
    (("-m32", "-c"), "32-bit x86"),
    (("--target=aarch64-linux", "-c"), "built for Arm"),
    (("--target=aarch64-linux", "-c", "-emit-llvm"), "the IR is for aarch64"),
    (("--target=x86_64-windows", "-c"), "Windows or macOS"),
    (("--target=x86_64-darwin", "-c"), "Windows or macOS"),
    (("-s", "-nostdlib", "-Wl,-e,compute"), "if it is stripped"),
])
def test_a_binary_that_will_not_do(ordo, tmp_path, flags, cause):
    run("clang-14", *flags, ordo.write("k.c", ONE), "-o", tmp_path / "k")
    assert cause in ordo.error("show", "k")


def test_paths_that_are_no_input(ordo):
    assert "is a folder" in ordo.error("show", KERNELS)
    assert "No such file" in ordo.error("show", "absent.c")
    assert "give the folder" in ordo.error("show", "run/run.msgpack")
    assert "is not a run" in ordo.error("export", KERNELS, "-o", "tables")
    assert "compute in a.c, compute in b.c" in ordo.error(
        "show", ordo.write("a.c", ONE).name, ordo.write("b.c", ONE).name)


def test_a_compiler_behind_a_wrapper(ordo):
    assert ordo.json("show", ordo.write("k.c", ONE), "--cc", "env gcc")["schedules"] == "1"


def test_cxx_names(ordo, tmp_path):
    run("g++", "-O2", "-c", ordo.write("k.cpp", CXX), cwd=tmp_path)
    for name, symbol in [("n::dot(long,long)", "_ZN1n3dotEll"), ("dot(long)", "_ZN1n3dotEl"),
                         ("_ZN1n3dotEl", "_ZN1n3dotEl"), ("S::get", "_ZNK1n1S3getEl"),
                         ("get(long)", "_ZNK1n1S3getEl"), ("twice", "_ZN1n5twiceIlEET_S1_"),
                         ("n::twice<long>", "_ZN1n5twiceIlEET_S1_")]:
        assert ordo.json("show", "k.o", "--function", name)["function"] == symbol
    assert "'n::dot(long, long)'" in ordo.error("show", "k.o", "--function", "dot")
    for name in ("n", "S", "long", "ot", ""):
        assert "has no function" in ordo.error("show", "k.o", "--function", name)


@pytest.mark.parametrize("body, cause", [
    ("exit(3);", "called exit with status 3"),
    ("return __builtin_ia32_rdtsc();", "a different result each time"),
    ("static long *volatile p; return *p;", "page fault on read of address 0"),
    ('for (;;) __asm__ volatile("");', "did not return within"),
    pytest.param('__asm__ volatile("vprotd $1, %xmm0, %xmm0"); return 0;', "lack XOP",
                 marks=pytest.mark.skipif(cpu_has("xop"), reason="this CPU has XOP")),
])
def test_a_kernel_that_cannot_be_measured(ordo, tmp_path, body, cause):
    ordo.write("k.c", f"#include <stdlib.h>\nlong compute(void) {{ {body} }}")
    timeout = "200ms" if "for" in body else "30s"
    assert cause in ordo.error("explore", "k.c", *QUICK, "--timeout", timeout)
    assert not (tmp_path / "run/run.msgpack").exists()


def test_a_kernel_that_prints_and_has_one_schedule(plain_ordo):
    plain_ordo.write("k.c", '#include <stdio.h>\nvoid compute(void) { puts("hello"); }')
    summary = plain_ordo.json("explore", "k.c", *QUICK)
    assert (summary["schedules"], summary["measured"], summary["complete"]) == ("1", 1, True)


@pytest.mark.parametrize("option, values", [
    ("--samples", ["0", "-1", "10000001", "1e3", "", "99999999999999999999"]),
    ("--sample", ["0", "10000001"]),
    ("--jobs", ["0", "-2", "99999"]),
    ("--shard", ["0/2", "3/2", "1/0", "-1/2", "1", "1/2/3", "1/999999999"]),
    ("--timeout", ["0", "-1s", "nan", "inf", "1e99h"]),
    ("--calls", ["0", "1000000001"]),
])
def test_numbers_out_of_range(plain_ordo, option, values):
    for value in values:
        said = plain_ordo.error("explore", *TINY, "-o", "run", option, value, status=2)
        assert f"{option} takes" in said and f"not '{value}'" in said


def test_mistyped_words(ordo):
    assert "(did you mean explore?)" in ordo.error("explroe", status=2)
    assert "(did you mean --function?)" in ordo.error("show", "k.c", "--fucntion", "f", status=2)
    assert "(did you mean strict?)" in ordo.error("show", "k.c", "--flags", "stirct", status=2)
    assert "did you mean cycles?" in ordo("explore", *TINY, *QUICK, "--events", "cylces",
                                          status=None).stderr
    assert "give --core one of" in ordo.error("explore", *TINY, *QUICK, "--core", 8191)
