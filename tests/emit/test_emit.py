"""What `ordo emit` writes stands in for the compiler's own output."""
import random
import re
import shutil

import pytest

from emit_support import CLANG, PROGRAMS, Elf, check_assembly, output_of
from support import run

FEATURES = PROGRAMS / "features.c"
HARDENED = ("-fstack-protector-all", "-fcf-protection", "-fno-plt")
BUILDS = {
    "gcc-library": ("gcc", "-O2", "-fPIC", "-g3"),
    "gcc-hardened": ("gcc", "-O3", "-fPIC", "-mtls-dialect=gnu2", *HARDENED),
    "gcc-fixed": ("gcc", "-O2", "-fno-pic", "-fno-omit-frame-pointer"),
    "gcc-small": ("gcc", "-Os", "-fPIE", "-ffunction-sections", "-fdata-sections"),
    "clang-library": (CLANG, "-O2", "-fPIC", *HARDENED),
    "clang-program": (CLANG, "-O1", "-fPIE", "-ffunction-sections"),
}


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """The driver's object, and what it prints with an ordinary build."""
    folder = tmp_path_factory.mktemp("driver")
    run("gcc", "-O2", "-c", PROGRAMS / "driver.c", cwd=folder)
    return folder / "driver.o", output_of(folder, "gcc", FEATURES, "driver.o")


def shuffle(ordo, source, function, output, *options, seed=1):
    ordo("emit", source, "--function", function, "--block", "all", "--commute",
         "--schedule", "random", "--seed", seed, "-o", output, *options)
    return ordo.folder / output


def shuffle_all(ordo, unit, functions):
    """Reorders one function after another, and checks the last step's assembly."""
    for seed, function in enumerate(functions[:-1]):
        unit = shuffle(ordo, unit, function, f"step-{seed}.o", seed=seed)
    result = shuffle(ordo, unit, functions[-1], "result.o")
    check_assembly(shuffle(ordo, unit, functions[-1], "result.s"), result)
    return result


def functions_of(path):
    return [name for name, info, _, section, *_ in Elf(path).symbols if info & 15 == 2 and section]


@pytest.mark.parametrize("name", BUILDS)
def test_objects_behave_as_before(plain_ordo, driver, name):
    ordo, (compiler, *flags) = plain_ordo, BUILDS[name]
    unit = ordo.folder / "unit.o"
    run(compiler, *flags, "-c", FEATURES, "-o", unit)
    result = shuffle_all(ordo, unit, functions_of(unit))
    assert Elf(result).meaning() != Elf(unit).meaning()
    placement = "-no-pie" if "-fno-pic" in flags else "-pie"
    assert output_of(ordo.folder, compiler, placement, result, driver[0]) == driver[1]
    if "-fPIC" in flags:
        library = ordo.folder / "libresult.so"
        run(compiler, "-shared", "-Wl,-z,text", "result.s", "-o", library, cwd=ordo.folder)
        assert output_of(ordo.folder, compiler, driver[0], library) == driver[1]


@pytest.mark.parametrize("compiler, functions", [
    ("clang", "variables number_as_pointer restricted overlapping escaping_slot variadic floating"),
    ("gcc", "red_zone stack_arguments passes_stack_arguments two_results neighbour atomics"),
])
def test_sources_behave_as_before(plain_ordo, driver, compiler, functions):
    """With a signature, more registers are spare and more accesses are apart."""
    for function in functions.split():
        result = shuffle(plain_ordo, FEATURES, function, "result.o", "--cc", compiler,
                         "--march", "x86-64")
        assert output_of(plain_ordo.folder, "gcc", result, driver[0]) == driver[1], function


@pytest.mark.parametrize("function", ["red_zone", "stack_arguments", "passes_stack_arguments"])
def test_saved_registers_are_exercised(plain_ordo, function):
    """Else the tests above would not show that saving keeps these working."""
    assert plain_ordo.json("show", FEATURES, "--function", function, "--block", "all", "--cc",
                           "gcc", "--march", "x86-64")["saved"]


def test_a_frame_pointer_stays_next_to_the_return_address(ordo):
    options = ("show", FEATURES, "--function", "crowded", "--march", "x86-64", "--cflags")
    assert ordo.json(*options, "-fomit-frame-pointer")["saved"]
    assert not ordo.json(*options, "-fno-omit-frame-pointer")["saved"]


@pytest.mark.parametrize("compiler", ["g++", "clang++-14"])
def test_exceptions_pass_through(ordo, compiler):
    unit = ordo.folder / "unit.o"
    run(compiler, "-O2", "-c", PROGRAMS / "exceptions.cc", "-o", unit)
    assert ordo.json("show", unit, "--function", "passes", "--block", "all")["saved"]
    assert not ordo.json("show", unit, "--function", "catches")["saved"]
    result = shuffle_all(ordo, unit, functions_of(unit))
    expected = output_of(ordo.folder, compiler, unit)
    assert output_of(ordo.folder, compiler, result) == expected
    assert output_of(ordo.folder, compiler, "result.s") == expected


def test_the_assembly_is_readable(ordo):
    text = shuffle(ordo, FEATURES, "crowded", "result.s", "--march", "x86-64").read_text()
    body = text[text.index("crowded:"):].split(".cfi_endproc")[0]
    assert "imul" in body or "lea" in body
    assert ".byte" not in body


@pytest.mark.parametrize("options", [(), ("--cc", "gcc")])
def test_the_chosen_block_starts_a_cache_line(ordo, options):
    ordo.write("loop.c", "long compute(long *p, long n) { long s = 1;"
               " for (long i = 0; i < n; i++) s = s * 3 + (p[i] ^ i); return s; }")
    ordo("emit", "loop.c", "-O1", "--schedule", "0", "-o", "loop.o", *options)
    listing = run("objdump", "-d", ordo.folder / "loop.o").stdout
    branches = re.findall(r"(\w+):\t.*\tj\w+ +(\w+) <", listing)
    assert [int(to, 16) % 64 for at, to in branches if int(to, 16) < int(at, 16)] == [0]
    assert any(section[3] == 64 for section in Elf(ordo.folder / "loop.o").meaning()[0].values())


def random_encoding(draw):
    legacy = [*draw.choice([[], [], [0x66], [0xf2], [0xf3], [0x67], [0x64], [0x3e], [0xf0]]),
              *draw.choice([[], [0x40 + draw.randrange(16)]]),
              *draw.choice([[], [], [15], [15], [15, 0x38], [15, 0x3a]])]
    table = draw.randrange(8) << 5 | draw.randrange(1, 4)
    vex = [0xc4, table, draw.randrange(256) | draw.choice([0, 0x78])]
    evex = [0x62, table | 16, draw.randrange(256) | 4, draw.randrange(256) & 0xcf]
    return [*draw.choice([legacy, legacy, vex, evex]), *draw.randbytes(15)][:15]


def test_any_instruction_keeps_its_bytes(ordo):
    """Both assemblers have habits, and one byte more or less would misdirect branches."""
    draw = random.Random(1)
    ordo.write("any.s", ".globl compute\ncompute: ret\n.section .text.any,\"ax\"\n" + "".join(
        f".type f{i},@function\n.size f{i},1\nf{i}: .byte {str(random_encoding(draw))[1:-1]}\n"
        for i in range(20000)))
    run("gcc", "-c", "any.s", cwd=ordo.folder)
    source = shuffle(ordo, "any.o", "compute", "result.s")
    assert len(re.findall(r"^\t[a-z]", source.read_text(), re.MULTILINE)) > 1000
    check_assembly(source, shuffle(ordo, "any.o", "compute", "result.o"))


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("replacement", ["", "ret; nop"])
def test_assembly_of_another_length_is_rejected(plain_ordo, compiler, replacement):
    plain_ordo.write("one.s", ".globl compute\ncompute: mov %rdi,%rax\nret\n")
    source = shuffle(plain_ordo, "one.s", "compute", "result.s")
    source.write_text(source.read_text().replace("retq", replacement))
    assert ".org" in run(compiler, "-c", source, cwd=plain_ordo.folder, status=1).stderr


KEPT = "$rbx + (long)$rbp * 3 + $r12 * 5 + $r13 * 7 + $r14 * 9 + $r15 * 11"
STEPPER = """
set pagination off
break *{function}
run
set $caller = *(long *)$sp
set $kept = {kept}
set $top = $sp
while $sp <= $top && (long)$pc != (long)&outside
  up-silently
  echo step\\040
  output (long)$pc == $caller && $kept == {kept}
  echo \\n
  down-silently
  backtrace
  nexti
end
"""


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
@pytest.mark.parametrize("function, suffix", [("crowded", "s"), ("tail_call", "o")])
def test_gdb_unwinds_at_every_instruction(plain_ordo, driver, function, suffix):
    ordo, options = plain_ordo, ("--cc", "gcc", "--march", "x86-64")
    assert ordo.json("show", FEATURES, "--function", function, *options)["saved"]
    result = shuffle(ordo, FEATURES, function, f"result.{suffix}", *options)
    output_of(ordo.folder, "gcc", result, driver[0])
    script = ordo.write("steps.gdb", STEPPER.format(function=function, kept=KEPT))
    done = run("gdb", "-nx", "-batch", "-x", script, "./program", cwd=ordo.folder, status=None)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not trace here")
    steps = re.findall(r"^step (\d)", done.stdout, re.MULTILINE)
    assert len(steps) > 40 and set(steps) == {"1"}, done.stdout + done.stderr
    traces = re.findall(rf"#0 .* {function} .*\n#1 .* exercise .*\n#2 .* main ", done.stdout)
    assert len(traces) == len(steps)
