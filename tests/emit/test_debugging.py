"""Debugging information stays true, as gdb, binutils and LLVM read it."""
import re

import pytest

from emit_support import CLANG
from support import run
from units import KERNEL, compile_unit, link_and_run, need, reorder

UNIT = KERNEL + """struct point { int x, y; } origin = { 3, 4 };
__attribute__((noinline)) long other(long *p, long count)
{
    return kernel(p, count) + origin.x;
}
"""
MAIN = "long other(long *, long), p[] = { 1, 2, 3, 4 }; int main(void) { other(p, 2); }"
BUILDS = [
    "gcc -g", "gcc -g3 -gdwarf-4 -ffunction-sections", "gcc -g -gz -ffunction-sections",
    "gcc -g -gsplit-dwarf", "gcc -g -gdwarf64 -fno-asynchronous-unwind-tables",
    "gcc -gdwarf-2 -fdebug-types-section", "gcc -g -Wa,--gsframe",
    f"{CLANG} -g", f"{CLANG} -gdwarf-4 -gz -ffunction-sections", f"{CLANG} -g -fstack-size-section",
    "clang-22 -g -ffunction-sections -gpubnames", "clang-22 -g -gsplit-dwarf",
    "clang-22 -g -fpatchable-function-entry=2,2",
]
STEPS = """break other
run
print count
print origin
step
info args
info locals
set $left = 40
while $left-- && $_caller_is("kernel", 0)
  frame
  next
end
"""


def build(ordo, command, suffix):
    compile_unit(ordo, UNIT, *command.split(), "-fPIC", "-fno-semantic-interposition",
                 "-fno-inline")
    assert "cannot be read" not in reorder(ordo, f"result.{suffix}").stderr
    ordo.write("main.c", MAIN)
    link_and_run(ordo, "main.c", f"result.{suffix}")
    return ordo.folder / "program"


def lines_of_constants(program):
    need("llvm-addr2line-14")
    found = re.findall(r"(\w+):\t.*\$(0x(\d)\3{3})\b", run("objdump", "-d", program).stdout)
    places = run("llvm-addr2line-14", "-e", program, *(at for at, *_ in found)).stdout
    return set(zip((constant for _, constant, _ in found), re.findall(r"unit.[cs]:(\d+)", places)))


def original(ordo):
    link_and_run(ordo, "main.c", "unit.o")
    return ordo.folder / "program"


def complaints(program):
    """The kinds of fault that two readers find. Some compilers' own output has a few."""
    need("llvm-dwarfdump-22")
    verified = run("llvm-dwarfdump-22", "--verify", program, cwd=program.parent, status=None)
    dumped = run("readelf", "-w", program, cwd=program.parent, status=None)
    text = re.sub(r"0x\w+|\d+", "", verified.stdout + verified.stderr + dumped.stderr)
    return set(re.findall(r"(?i)(?:error|warning): .*", text))


def check_lines(ordo):
    lines, found = (read(ordo.folder / "program") for read in (lines_of_constants, complaints))
    program = original(ordo)
    assert lines == lines_of_constants(program) and len(lines) >= 4
    assert found <= complaints(program)


def debug(ordo, program, steps=STEPS):
    need("gdb")
    done = run("gdb", "-nx", "-batch", "-x", ordo.write("steps.gdb", steps), program,
               cwd=ordo.folder, status=None)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not trace here")
    return done.stdout


@pytest.mark.parametrize("suffix", ["o", "s"])
@pytest.mark.parametrize("command", BUILDS)
def test_lines_follow_their_instructions(plain_ordo, command, suffix):
    build(plain_ordo, command, suffix)
    check_lines(plain_ordo)


@pytest.mark.parametrize("command", BUILDS)
def test_gdb_steps_by_line_and_shows_only_true_variables(ordo, command):
    session = debug(ordo, build(ordo, command, "o"))
    lines = {int(line) for line in re.findall(r"#0 .*kernel \(\) at .*unit.c:(\d+)", session)}
    assert {8, 9} <= lines <= set(range(1, 11)), session
    assert "No arguments.\nNo locals." in session
    values = re.findall(r"\$\d = .*", debug(ordo, original(ordo)))
    assert re.findall(r"\$\d = .*", session) == values and "{x = 3, y = 4}" in values[1]


@pytest.mark.parametrize("compiler", ["gcc", CLANG, "clang-22"])
def test_gdb_steps_through_a_library_made_from_the_c_file(ordo, compiler):
    need(compiler)
    source = (ordo.write("unit.c", UNIT), "--cc", compiler, "--march", "x86-64", "--cflags",
              "-g -fPIC -fno-inline", "--function", "kernel", "--block", "all")
    ordo("emit", *source, "--schedule", "baseline", "-o", "unit.o")
    ordo("emit", *source, "--schedule", "random", "--seed", 1, "-o", "result.o")
    before, after = (re.findall(r"\$(0x\w+),", run("objdump", "-d", ordo.folder / name).stdout)
                     for name in ("unit.o", "result.o"))
    assert before != after
    run("gcc", "-shared", "result.o", "-o", "libunit.so", cwd=ordo.folder)
    link_and_run(ordo, ordo.write("main.c", MAIN), "libunit.so", "-Wl,-rpath,$ORIGIN")
    session = debug(ordo, ordo.folder / "program", "set breakpoint pending on\nbreak kernel\nrun\n"
                    + STEPS[STEPS.index("set $left"):])
    lines = {int(line) for line in re.findall(r"#0 .*kernel \(\) at .*unit.c:(\d+)", session)}
    assert {7, 8, 9} <= lines <= set(range(1, 11)), session


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_a_unit_can_be_changed_again_and_again(ordo, compiler):
    build(ordo, f"{compiler} -g", "o")
    for seed, function in enumerate(["other", "kernel", "kernel", "other"]):
        reorder(ordo, "next.o", function, seed, unit="result.o")
        (ordo.folder / "next.o").rename(ordo.folder / "result.o")
    link_and_run(ordo, "main.c", "result.o")
    check_lines(ordo)


def test_an_assembly_file_keeps_its_lines(ordo):
    """gcc's assembler describes a function by its symbol, which moves."""
    steps = "".join(f"xor ${digit * 0x1111:#x},%r{7 + digit}\n" for digit in range(1, 5))
    compile_unit(ordo, f""".section .note.GNU-stack
        .text
        .globl other
        other: .fill 20,1,0xf8
        ret
        .type kernel,@function
        kernel: {steps}ret
        .size kernel,.-kernel
        """, "gcc", "-g", name="unit.s")
    reorder(ordo)
    ordo.write("main.c", MAIN)
    link_and_run(ordo, "main.c", "result.o")
    check_lines(ordo)


def test_an_unchanged_function_keeps_its_variables(ordo):
    compile_unit(ordo, UNIT, "gcc", "-g")
    ordo("emit", "unit.o", "--function", "kernel", "--schedule", "baseline", "-o", "result.o")
    before, after = (run("readelf", "-wil", ordo.folder / name).stdout
                     for name in ("unit.o", "result.o"))
    assert before == after
