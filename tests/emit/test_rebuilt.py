"""`ordo emit --moves all`: random candidates of compiled functions stand in for them."""
import re
import sys
from pathlib import Path

import pytest

from emit_support import CLANG, PROGRAMS, Elf, check_assembly, output_of
from support import run
from test_debugging import MAIN, UNIT, check_lines
from test_emit import BUILDS, FEATURES, KEPT, STEPPER
from units import KERNEL, compile_unit, link_and_run, need

RANDOM = ("--schedule", "random", "--moves", "all")


def rebuild(ordo, seed=1, output="result.o", unit="unit.o"):
    """The functions that were rebuilt, by name. None may be left unproved."""
    told = ordo.json("emit", unit, *RANDOM, "--seed", seed, "-o", output)
    assert not [entry for entry in told["functions"] if entry["outcome"] == "unproved"]
    return {entry["name"]: entry for entry in told["functions"] if entry["outcome"] == "rebuilt"}


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    run("gcc", "-O2", "-c", PROGRAMS / "driver.c", cwd=folder)
    return folder / "driver.o", output_of(folder, "gcc", FEATURES, "driver.o")


@pytest.mark.parametrize("name", BUILDS)
def test_objects_behave_as_before(plain_ordo, driver, name):
    ordo, (compiler, *flags) = plain_ordo, BUILDS[name]
    run(compiler, *flags, "-c", FEATURES, "-o", "unit.o", cwd=ordo.folder)
    placement = "-no-pie" if "-fno-pic" in flags else "-pie"
    for seed in range(2):
        assert {"crowded", "escaping_slot", "red_zone"} <= rebuild(ordo, seed).keys()
        assert output_of(ordo.folder, compiler, placement, "result.o", driver[0]) == driver[1]
    rebuild(ordo, seed, "result.s")
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


def test_zlib_and_csmith_programs(plain_ordo):
    need("csmith", "clang-22")
    if not Path(run("gcc", "-print-file-name=libz.a").stdout.strip()).is_file():
        pytest.skip("libz.a is not installed")
    told = run("env", "PROGRAMS=5", f"ORDO_BUILD={Path(plain_ordo.binary).parent}", sys.executable,
               PROGRAMS.parents[2] / "scripts/bench", "graph_programs", timeout=300).stdout
    assert told.count("(meets none)") == 2 and "unproved" not in told, told
    assert sum(map(int, re.findall(r"synthesised rewrites +(\d+)", told))) > 0
    functions, rebuilt = (re.findall(rf"{row} +(\d+)", told) for row in ("functions", "rebuilt"))
    assert [int(done) > 0.7 * int(all_) for done, all_ in zip(rebuilt, functions)] == [True, True]


def test_a_loop_is_sometimes_pipelined(ordo):
    compile_unit(ordo, KERNEL, "gcc")
    assert {rebuild(ordo, seed)["kernel"]["pipelined"] for seed in range(12)} == {False, True}


@pytest.mark.parametrize("compiler", ["g++ -O1", "g++ -O2 -fno-omit-frame-pointer", "clang++-14"])
def test_exceptions_pass_through_rebuilt_frames(plain_ordo, compiler):
    ordo = plain_ordo
    compile_unit(ordo, (PROGRAMS / "exceptions.cc").read_text(), *compiler.split(), name="unit.cc")
    expected = output_of(ordo.folder, "g++", "unit.o")
    for seed in range(4):
        assert {"_Z6passesPm", "_Z6sharedILi3EEmPm"} <= rebuild(ordo, seed).keys()
        assert output_of(ordo.folder, "g++", "result.o") == expected


@pytest.mark.parametrize("function", ["crowded", "escaping_slot", "passes_stack_arguments"])
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_gdb_unwinds_at_every_instruction(plain_ordo, driver, function, flag):
    need("gdb")
    ordo = plain_ordo
    run("gcc", "-O2", flag, "-c", FEATURES, "-o", "unit.o", cwd=ordo.folder)
    assert function in rebuild(ordo)
    output_of(ordo.folder, "gcc", "result.o", driver[0])
    script = ordo.write("steps.gdb", STEPPER.format(function=function, kept=KEPT))
    done = run("gdb", "-nx", "-batch", "-x", script, "./program", cwd=ordo.folder, status=None)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not trace here")
    steps = re.findall(r"^step (\d)", done.stdout, re.MULTILINE)
    assert len(steps) > 8 and set(steps) == {"1"}, done.stdout + done.stderr


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_lines_follow_their_instructions(plain_ordo, compiler):
    ordo = plain_ordo
    compile_unit(ordo, UNIT, compiler, "-g", "-fno-inline")
    ordo.write("main.c", MAIN)
    for seed in range(2):
        assert "kernel" in rebuild(ordo, seed)
        link_and_run(ordo, "main.c", "result.o")
        check_lines(ordo)


@pytest.mark.parametrize("compiler", ["gcc", CLANG, "gcc -fno-omit-frame-pointer"])
def test_a_stack_protector_still_protects(plain_ordo, compiler):
    ordo = plain_ordo
    compile_unit(ordo, """void fill(char *, long);
        long kernel(long n, long a, long b) { char text[24]; fill(text, n);
            return text[3] * a + (text[5] ^ b) * n; }""", *compiler.split(), "-fstack-protector")
    ordo.write("main.c", """long kernel(long, long, long);
        void fill(char *text, long n) { while (n--) text[n] = n + 1; }
        int main(int count, char **words) { return kernel(count > 1 ? 32 : 24, 2, 3); }""")
    for seed in range(3):
        assert "kernel" in rebuild(ordo, seed)
        assert Elf(ordo.folder / "result.o").meaning() != Elf(ordo.folder / "unit.o").meaning()
        run("gcc", "main.c", "result.o", "-o", "program", cwd=ordo.folder)
        run(ordo.folder / "program", status=128)
        assert "smashing" in run(ordo.folder / "program", "overflow", status=None).stderr


@pytest.mark.parametrize("only, stays", [("mov 0x77(%rdi),%eax", True), ("mov $0x77,%eax", False)])
def test_a_block_may_vanish_but_no_load_does(ordo, only, stays):
    compile_unit(ordo, f""".globl kernel; .type kernel,@function; .ident "a compiler"
        kernel: test %edx,%edx; jne 1f; {only}
        1: movl $1,(%rsi); test %ecx,%ecx; jne 2f; movl $2,4(%rsi)
        2: xor %eax,%eax; xor %edx,%edx; ret; .size kernel,.-kernel
        """, "gcc", name="unit.s")
    for seed in range(4):
        assert "kernel" in rebuild(ordo, seed)
        assert ("0x77" in run("objdump", "-d", ordo.folder / "result.o").stdout) == stays


@pytest.mark.parametrize("body", [
    "push %rbp; call other; pop %rbp",
    "mov $4,%ecx; rep stosq; " + "".join(f"mov {8 * i}(%rdi),%r{8 + i % 4}; "
                                         f"add %r{8 + i % 4},%rax; " for i in range(40)),
], ids=["call", "rep"])
def test_saved_registers_are_proved_across_opaque_code(ordo, body):
    compile_unit(ordo, f""".globl kernel; .type kernel,@function; .ident "a compiler"
        kernel: {body}; ret; .size kernel,.-kernel
        """, "gcc", name="unit.s")
    for seed in range(8):
        assert "kernel" in rebuild(ordo, seed)


@pytest.mark.parametrize("name", ["unit.c", "unit.o"])
def test_a_wide_vector_passes_through_whole(plain_ordo, name):
    ordo = plain_ordo
    if "avx" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("this processor has no AVX")
    vector = "typedef float wide __attribute__((vector_size(32)));"
    compile_unit(ordo, vector + """wide kernel(wide a, float *p, float b) { float x = a[0];
        p[0] = x * b + p[1]; p[2] = x / p[3]; p[4] = (x - p[5]) * x; return a; }
        float narrow(float a, float *p) { p[0] *= a; return a + p[1]; }""", "gcc", "-mavx")
    ordo.write("main.c", vector + """wide kernel(wide, float *, float);
        int main(void) { return kernel((wide){ 1, 2, 3, 4, 5 }, (float[6]){ 0 }, 2)[4] != 5; }""")
    flags = ["--cflags", "-mavx"] if name == "unit.c" else []
    told = ordo("emit", name, *flags, *RANDOM, "-o", "result.o").stdout
    assert "1 of 2" in told and "kernel, refused: it may hand on a vector" in told
    output_of(ordo.folder, "gcc", "-mavx", "main.c", "result.o")


def test_unused_arithmetic_still_raises_its_exception(ordo):
    compile_unit(ordo, 'void kernel(double x) { __asm__ volatile("" :: "x"(1 / x)); }', "gcc")
    ordo.write("main.c", """#include <fenv.h>
        void kernel(double);
        int main(void) { kernel(0); return !fetestexcept(FE_DIVBYZERO); }""")
    assert "kernel" in rebuild(ordo, unit="unit.c")
    output_of(ordo.folder, "gcc", "main.c", "result.o", "-lm")


def test_volatile_locals_stay_in_memory(ordo):
    ordo.write("unit.c", """long kernel(long a) { volatile long key = a; a = key; key = 0x77;
        return a; }""")
    assert "kernel" in rebuild(ordo, unit="unit.c")
    assert re.search(r"0x77,.*\(%rsp\)", run("objdump", "-d", ordo.folder / "result.o").stdout)


def test_a_frame_address_stays_on_the_chain(ordo):
    compile_unit(ordo, """long walk(void *);
        long kernel(long *p) { *p *= 3; return walk(__builtin_frame_address(0)) + 1; }""", "gcc")
    assert "address of its frame" in ordo("emit", "unit.o", *RANDOM, "-o", "result.o").stdout


@pytest.mark.parametrize("flag", ["-fpie", "-fno-pie"])
def test_a_cold_case_finds_its_frame(plain_ordo, flag):
    ordo = plain_ordo
    cases = "".join(f"case {k}: s += g(s + {k}); break;" for k in range(1, 6))
    compile_unit(ordo, f"""long g(long);
        long kernel(long k, long a, long b) {{ long s = g(a);
            switch (k) {{ case 0: throw 1; {cases} }} return s + a * b; }}
        long warm(long k, long s) {{ switch (k) {{ {cases} }} return s; }}
        """, "g++", flag, name="unit.cc")
    ordo.write("main.cc", """long kernel(long, long, long); long g(long x) { return x; }
        int main() { try { kernel(0, 1, 2); } catch (int) { return 0; } return 1; }""")
    assert rebuild(ordo).keys() == {"_Z4warmll"}
    output_of(ordo.folder, "g++", "-no-pie", "main.cc", "result.o")


def test_traps_against_speculation_stay(ordo):
    compile_unit(ordo, KERNEL, "gcc", "-mharden-sls=all")
    assert "kernel" in rebuild(ordo)
    listing = run("objdump", "-d", ordo.folder / "result.o").stdout
    assert len(re.findall(r"\tret.*\n.*int3", listing)) == listing.count("\tret") > 0


def test_a_register_that_only_clears_the_carries_is_not_reserved(ordo):
    compile_unit(ordo, """.globl kernel; .type kernel,@function; .ident "a compiler"
        kernel: mov %rdi,%rax; xor %r10d,%r10d; mov (%rsi),%rcx; adc %rcx,%rax; ret
        .size kernel,.-kernel
        """, "gcc", name="unit.s")
    assert "kernel" in rebuild(ordo)


def test_the_summary_and_refusals(ordo):
    compile_unit(ordo, KERNEL + "int grows(int n) { volatile char a[n]; return a[1]; }", "gcc")
    told = ordo("emit", "unit.o", *RANDOM, "-o", "result.o").stdout
    assert "1 of 2" in told and "grows, refused: " in told
    assert "1 of 1" in ordo("emit", "unit.o", *RANDOM, "--function", "kernel", "-o", "x.o").stdout
    assert "no function" in ordo.error("emit", "unit.o", *RANDOM, "--function", "f", "-o", "x.o")
    assert "--schedule random" in ordo("emit", "unit.o", "--moves", "all", "-o", "x.o",
                                       status=2).stderr
