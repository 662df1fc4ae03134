"""One function from another build of its unit. The linker and the processor judge the result."""
import re
import shutil

import pytest

from emit_support import PROGRAMS, code_of, output_of
from support import BUILD, needs, run

UNIT, MAIN = PROGRAMS / "graft_unit.c", PROGRAMS / "graft_main.c"
FUNCTIONS = ("constants strings helper state threaded calls own_state vectors choice recursive "
             "escapes").split()
# How to compile the unit, and how to link it.
LINKS = {"static": ("-fno-pie", "-static"), "pie": ("-fPIE", "-pie"), "shared": ("-fPIC", "-pie")}


def graft(folder, host, host_compiler, donor, donor_compiler, *functions):
    """The reasons for those that are refused."""
    lines = run(BUILD / "graft-check", host, f"{host_compiler} -DBUILD=0", donor,
                f"{donor_compiler} -DBUILD=1000", *functions, cwd=folder).stdout.splitlines()
    assert len(lines) == len(functions)
    return {name: reason for name, reason in (line.split("\t") for line in lines) if reason}


def results(folder, unit, link):
    if link == "shared":
        assert run("gcc", "-shared", "-Wl,-z,text", unit, "-o", "unit.so", cwd=folder).stderr == ""
        unit = folder / "unit.so"
    lines = output_of(folder, "gcc", LINKS[link][1], MAIN, unit).splitlines()
    return {name: [int(n) for n in numbers] for name, *numbers in map(str.split, lines)}


def line_of(program, name):
    address = re.search(rf"(\w+) T {name}\n", run("nm", program).stdout)[1]
    return run("addr2line", "-fe", program, address).stdout.split()


def check_all_grafted(folder, link):
    expected = {name: [n + 1000 * (name in FUNCTIONS) for n in numbers]
                for name, numbers in results(folder, "host.o", link).items()}
    assert expected["rest"][:3] == [1, 1, 1]
    assert results(folder, "grafted.o", link) == expected
    assert results(folder, "grafted.s", link) == expected


@pytest.mark.parametrize("other, host, donor, link", [
    needs("gcc", "gcc -g", "gcc -O3", "shared"),
    needs("clang-14", "gcc", "clang-14 -O3", "static"),
    needs("clang-14", "clang-14 -g", "gcc -O3", "pie"),
    needs("clang-22", "gcc -O1", "clang-22", "pie"),
    needs("clang-22", "clang-22", "clang-14 -Os", "shared"),
])
def test_grafted_functions_share_the_hosts_state(ordo, other, host, donor, link):
    flag = LINKS[link][0]
    assert graft(ordo.folder, UNIT, f"{host} {flag}", UNIT, f"{donor} {flag}", *FUNCTIONS) == {}
    check_all_grafted(ordo.folder, link)
    for name in ("get_total", "set_total", "is_primes", "is_twice", "exported", "caller"):
        assert code_of(ordo.folder / "grafted.o", name) == code_of(ordo.folder / "host.o", name)
    assert code_of(ordo.folder / "grafted.o", "vectors") == code_of(ordo.folder / "donor.o",
                                                                    "vectors")
    # It is an input like any other.
    ordo("emit", "grafted.o", "--schedule", "random", "--moves", "all", "-o", "rebuilt.o")
    assert results(ordo.folder, "rebuilt.o", link) == results(ordo.folder, "grafted.o", link)


def test_a_host_with_shared_sections_and_debugging_information(tmp_path):
    run("gcc", "-O2", "-g", "-fno-ipa-ra", "-DBUILD=0", "-c", UNIT, "-o", "plain.o", cwd=tmp_path)
    wanted = ["constants", "vectors", "choice", "helper"]
    refused = graft(tmp_path, "plain.o", "gcc", UNIT, "gcc -O3", *wanted)
    expected = {name: [n + 1000 * (name in wanted and name not in refused) for n in numbers]
                for name, numbers in results(tmp_path, "host.o", "pie").items()}
    assert not refused.keys() & {"constants", "vectors"}
    assert results(tmp_path, "grafted.o", "pie") == expected
    grafted = [line_of(tmp_path / "program", name) for name in ("get_total", "constants")]
    results(tmp_path, "host.o", "pie")
    assert grafted[0] == line_of(tmp_path / "program", "get_total")
    assert grafted[1][0] == "constants" and re.search(r"graft_unit.c:\d", grafted[1][1])


THROWING = """
struct Guard { long *count; ~Guard() { ++*count; } };
void risk(long);
__attribute__((noinline)) inline long shared(long x) { risk(x); return x * 0.5 + BUILD; }
extern "C" long f(long x, long *count) { Guard guard{count}; risk(x); return shared(x + 1); }
"""
CATCHING = """
#include <cstdio>
extern "C" long f(long, long *);
void risk(long x) { if (x == 3) throw x; }
int main() {
    long count = 0;
    for (long x = 0; x < 4; x++)
        try { printf("%ld ", f(x, &count)); } catch (long) { printf("caught "); }
    printf("%ld", count);
}
"""


@pytest.mark.parametrize("other, host, donor", [needs("clang++-14", "g++", "clang++-14"),
                                                needs("clang++-14", "clang++-14", "g++")])
def test_exceptions_pass_through_grafts_and_groups(tmp_path, other, host, donor):
    (tmp_path / "unit.cpp").write_text(THROWING)
    (tmp_path / "main.cpp").write_text(CATCHING)
    assert graft(tmp_path, "unit.cpp", host, "unit.cpp", donor, "f", "_Z6sharedl") == {}
    assert output_of(tmp_path, "g++", "main.cpp", "grafted.o") == "1000 1001 caught caught 4"
    # The linker keeps another unit's copy of the inline function.
    run(host, "-O2", "-DBUILD=0", "-Df=g", "-c", "unit.cpp", "-o", "first.o", cwd=tmp_path)
    assert output_of(tmp_path, "g++", "main.cpp", "first.o", "grafted.s") == "0 1 caught caught 4"


APART = "__attribute__((noinline))"
REFUSALS = {
    "shrunk": ("gcc", "clang-14", "the static variable 'mode'",
               "static int mode; void set(void) { mode = 7; } int f(int x) { return x * mode; }"),
    "shrunk byte": ("gcc", "clang-14", "shrunk the static variable 'mode'",
                    "static char mode; void set(void) { mode = 7; }"
                    "int f(int x) { return x * mode; }"),
    "split": ("clang-14", "gcc", "the static variable 's",
              "static struct { long a, b; } s; long g(long x) { return s.b += x; }"
              "long f(long x) { return s.a += x; }"),
    "static": ("clang-14", "gcc", "it is static",
               f"{APART} static long f(long *p) {{ p[1]++; return *p; }}"
               "long g(long *p) { return f(p) + 1; }"),
    "narrow": ("gcc", "clang-14", "under 32 bits", "int f(unsigned char x) { return x + 1; }"),
    "absolute": ("gcc", "gcc -fno-pie", "not position-independent",
                 "int t[9]; int *f(void) { return t; }"),
    "direct": ("gcc -fPIC", "gcc", "refers to 't' directly", "int t; int f(void) { return t; }"),
    "thread": ("gcc -fPIC", "gcc", "thread-local", "__thread int t; int f(void) { return t; }"),
    "interposed": ("gcc -fPIC", "clang-14 -fPIC", "inlines 'g'",
                   "int g(int x) { return x * 3; } int f(int x) { return g(x) + 1; }"),
    "unprotected": ("gcc -fcf-protection", "gcc -fcf-protection=none", "-fcf-protection",
                    "int f(int x) { return x * 3; }"),
    "library": ("gcc -fno-math-errno", "gcc", "needs 'sqrt'",
                "double f(double x) { return __builtin_sqrt(x); }"),
    "stack": ("gcc", "clang-14", "-fno-ipa-stack-alignment",
              f"{APART} long f(long x) {{ long a[BUILD ? 32 : 1] = {{ 0 }};"
              "a[BUILD ? x & 31 : 0] = x; return a[BUILD ? x >> 5 & 31 : 0]; }"
              "long g(long x) { return f(x) + 1; }"),
}


@pytest.mark.skipif(not shutil.which("clang-14"), reason="needs clang-14")
@pytest.mark.parametrize("case", REFUSALS)
def test_what_could_go_wrong_is_refused(tmp_path, case):
    host, donor, reason, source = REFUSALS[case]
    (tmp_path / "unit.c").write_text(source)
    assert reason in graft(tmp_path, "unit.c", host, "unit.c", donor, "f")["f"]


def test_callers_that_count_on_registers_are_respected(tmp_path):
    (tmp_path / "unit.c").write_text(
        f"{APART} long f(long x) {{ return BUILD ? x / (x - 9) : x + 1; }}"
        "long g(long x, long y, long z) { return f(x) + y * z; }")
    run("gcc", "-O2", "-DBUILD=0", "-c", "unit.c", cwd=tmp_path)
    assert "-fno-ipa-ra" in graft(tmp_path, "unit.o", "gcc", "unit.c", "gcc", "f")["f"]
