"""Small units to reorder, and the compilers and tools that only some machines have."""
import shutil

import pytest

from support import run

# One statement to a line, each with a constant by which its instruction can be told.
KERNEL = """long kernel(long *p, long n)
{
    long a = p[0] ^ 0x1111;
    long b = p[1] ^ 0x2222;
    long c = p[2] ^ 0x3333;
    long d = p[3] ^ 0x4444;
    for (long i = 0; i < n; i++)
        a += p[i] * b, b ^= a >> 3;
    return a * b + c * d;
}
"""
MAIN = """#include <stdio.h>
long kernel(long *, long), (*volatile pointer)(long *, long) = kernel;
int main(void) { long p[] = { 1, 2, 3, 4 }; printf("%ld\\n", pointer(p, 4)); }
"""
NEIGHBOURS = "long before(long x) { return x * 3 + 1; }\n%s\nlong after(long x) { return x - 7; }\n"


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def compile_unit(ordo, text, compiler, *flags, name="unit.c"):
    need(compiler)
    run(compiler, "-O2", *flags, "-c", ordo.write(name, text).name, "-o", "unit.o", cwd=ordo.folder)


def reorder(ordo, output="result.o", function="kernel", seed=1, unit="unit.o", **options):
    return ordo("emit", unit, "--function", function, "--block", "all", "--schedule", "random",
                "--seed", seed, "-o", output, **options)


def link_and_run(ordo, *arguments, compiler="gcc"):
    run(compiler, *arguments, "-o", "program", cwd=ordo.folder)
    return run(ordo.folder / "program", timeout=60).stdout


def check_behaviour(ordo, *arguments, compiler="gcc", main=MAIN, **options):
    """With either kind of output in place of unit.o, a program must print the same."""
    ordo.write("main.c", main)
    expected = link_and_run(ordo, "main.c", "unit.o", *arguments, compiler=compiler)
    for output in ("result.s", "result.o"):
        reorder(ordo, output, **options)
        assert link_and_run(ordo, "main.c", output, *arguments, compiler=compiler) == expected
    return expected


def symbols_of(path):
    lines = (line.split() for line in run("nm", "--defined-only", path).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in lines}
