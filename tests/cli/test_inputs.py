"""Input as users bring it: assembly of any dialect, archives, static functions, odd names."""
import shutil

import pytest

from support import needs, run

SUM = "long compute(const long *p) { return p[0] * 3 + (p[1] ^ p[2]) + p[3] * p[4]; }\n"
SUM_VALUE = 1 * 3 + (2 ^ 3) + 4 * 5
MAIN = """#include <stdio.h>
long compute(const long *);
int main(void) { printf("%ld", compute((long[]){ 1, 2, 3, 4, 5 })); }
"""
NASM = """%include "offsets.inc"
section .text
global compute:function
compute:
    mov rax, [rdi + SECOND]
    mov rcx, [rdi + 32]
    imul rcx, FACTOR
    add rax, rcx
    ret
"""
ONCE = ("--samples", 1, "--limit", 2, "--backend", "tsc", "-o", "run", "--force")


def value_of(ordo, *operands, **options):
    """What the linked program prints with a random schedule of the operands."""
    ordo("emit", *operands, "--schedule", "random", "-o", "out.o", **options)
    run("gcc", ordo.write("main.c", MAIN), "out.o", "-o", "program", cwd=ordo.folder)
    return int(run(ordo.folder / "program").stdout)


def result_of(ordo, *operands):
    return int(ordo.json("explore", *operands, *ONCE)["baseline"]["result"])


@pytest.mark.parametrize("compiler", ["gcc", "clang-14", needs("clang-22")])
@pytest.mark.parametrize("flags", ["-g", "-g3 -fverbose-asm", "-masm=intel -g -fPIC"])
def test_a_compilers_own_assembly(plain_ordo, compiler, flags):
    run(compiler, "-O2", *flags.split(), "-S", plain_ordo.write("k.c", SUM), cwd=plain_ordo.folder)
    assert value_of(plain_ordo, "k.s") == SUM_VALUE


@pytest.mark.parametrize("line, refuser", [(".loc_mark_labels 0", "clang-14"), (".addrsig", "gcc")])
def test_what_only_one_assembler_takes(ordo, line, refuser):
    source = ordo.write("k.s", f".globl compute\ncompute: mov 8(%rdi),%rax\nret\n{line}\n")
    run(refuser, "-c", source, cwd=ordo.folder, status=1)
    assert value_of(ordo, source, "--cc", refuser) == 2


@pytest.mark.skipif(not shutil.which("nasm"), reason="needs nasm")
class TestNasm:
    @pytest.mark.parametrize("name", ["k.asm", "k.nasm", "k.s", "K.ASM"])
    def test_it_is_recognised_and_gets_its_includes(self, ordo, name):
        (ordo.folder / "my src").mkdir()
        ordo.write("my src/offsets.inc", "%define SECOND 8\n")
        ordo.write(f"my src/{name}", "\ufeff" + NASM.replace("\n", "\r\n"))
        assert value_of(ordo, f"my src/{name}", "--cflags", "-DFACTOR=7") == 2 + 5 * 7

    def test_an_error_names_the_line(self, ordo):
        ordo.write("offsets.inc", "%define SECOND 8\n")
        assert "k.asm:7: error" in ordo.error("show", ordo.write("k.asm", NASM).name)


def test_nasm_is_named_where_it_is_missing(ordo):
    said = ordo.error("show", ordo.write("k.asm", NASM), env={"PATH": str(ordo.folder)})
    assert "apt install nasm" in said


@pytest.fixture
def library(ordo):
    """Linking "unused.o" would fail, and the first of the two "twice" must win."""
    members = {
        "unused": "long absent(void); long unused(void) { return absent(); }",
        "twice": "long twice(long a) { return 2 * a; }",
        "a_rather_long_name": "long twice(long); long compute(long a) { return twice(a) + 1; }",
        "later": "long twice(long a) { return 9; }",
        "private": "__attribute__((used)) static long hidden(long a) { return a + 100; }",
    }
    for name, text in members.items():
        run("gcc", "-O1", "-c", ordo.write(f"{name}.c", text), cwd=ordo.folder)
    run("ar", "rc", "lib.a", *(f"{name}.o" for name in members), cwd=ordo.folder)
    return ordo.folder / "lib.a"


def test_an_archive_gives_what_a_linker_would_take(ordo, library):
    assert result_of(ordo, library, "--args", 20) == 41
    assert result_of(ordo, library, "--function", "hidden", "--args", 20) == 120
    own = ordo.write("own.c", "long twice(long a) { return 3 * a; }")
    assert result_of(ordo, library, own, "--args", 20) == 61


def test_a_member_can_be_named(ordo, library):
    assert result_of(ordo, "lib.a(later.o)", "--function", "twice", "--args", 20) == 9
    assert "did you mean later.o?" in ordo.error("show", "lib.a(latr.o)")
    assert "is no archive" in ordo.error("show", "twice.o(later.o)")


def test_an_archive_that_will_not_do(ordo, library):
    assert "did you mean twice?" in ordo.error("show", library, "--function", "twise")
    library.write_bytes(library.read_bytes()[:-100])
    assert "damaged archive" in ordo.error("show", library)
    run("ar", "rcT", "thin.a", "twice.o", cwd=ordo.folder)
    assert "thin archive" in ordo.error("show", "thin.a")
    run("gcc", "-flto", "-c", "twice.c", cwd=ordo.folder)
    run("ar", "rc", "lto.a", "twice.o", cwd=ordo.folder)
    assert "-flto" in ordo.error("show", "lto.a", "--function", "twice")
    run("clang-14", "-flto", "-c", "unused.c", cwd=ordo.folder)
    run("gcc", "-c", ordo.write("near.c", "void unuse(void) {}"), cwd=ordo.folder)
    run("ar", "rcS", "mixed.a", "unused.o", "near.o", cwd=ordo.folder)
    assert "-flto" in ordo.error("show", "mixed.a", "--function", "unused")
    assert "linker script" in ordo.error("show", ordo.write("script.a", "GROUP ( lib.a )\n"))


@pytest.mark.skipif(not shutil.which("llvm-ar-14"), reason="needs llvm-ar-14")
def test_a_bsd_archive_is_named(ordo, library):
    run("llvm-ar-14", "--format=bsd", "rc", "bsd.a", "twice.o", cwd=ordo.folder)
    assert "format of BSD" in ordo.error("show", "bsd.a", "--function", "twice")


def test_two_static_functions_of_one_name(ordo, library):
    run("ld", "-r", "private.o", "private.o", "-o", "both.o", cwd=ordo.folder)
    assert "give the object or the source" in ordo.error("show", "both.o", "--function", "hidden")


@pytest.mark.parametrize("operand", ["lib.a", "lib.a(twice.o)"])
def test_an_archive_is_never_the_output(ordo, library, operand):
    before = library.read_bytes()
    (ordo.folder / "out.o").symlink_to(library)
    done = ordo("emit", operand, "--function", "twice", "--schedule", 0, "-o", "out.o", status=None)
    assert "would replace it" in done.stderr and library.read_bytes() == before


@pytest.mark.parametrize("compiler", ["clang", "gcc", needs("clang-22")])
@pytest.mark.parametrize("storage", ["static", "static inline", "static __attribute__((noinline))"])
def test_a_static_function(plain_ordo, compiler, storage):
    """Left alone, a compiler inlines it, or drops the parameters that its one caller fixes."""
    plain_ordo.write("step.h", f"{storage} long step(long unused, long a, long b)"
                     "{ return a * b + (a ^ b); }")
    plain_ordo.write("k.c", '#include "step.h"\nlong compute(long a) { return step(0, a, 6) + 1; }')
    options = ("k.c", "--cc", compiler, "--function", "step")
    assert result_of(plain_ordo, *options, "--args", "1,7,9") == 7 * 9 + (7 ^ 9)
    assert result_of(plain_ordo, *options, "--entry", "compute", "--args", 7) == 7 * 6 + (7 ^ 6) + 1


def test_keeping_a_static_function_is_said(ordo):
    assert "noinline" in ordo("show", ordo.write("k.c", "static " + SUM)).stderr
    assert not ordo("show", ordo.write("k.c", SUM)).stderr


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("name", ["a b/é ü.c", "./-k.c", "@k.c", "k\"'$x(1).c", "k\udce9.c"])
def test_any_name_in_any_locale(plain_ordo, compiler, name):
    (plain_ordo.folder / "a b").mkdir()
    plain_ordo.write(name, "\ufeffstatic long unused;\r\n" + SUM.replace("\n", "\r\n"))
    assert value_of(plain_ordo, name, "--cc", compiler, "--cflags", "-g",
                    env={"LC_ALL": "de_DE.ISO-8859-1", "LANGUAGE": "de"}) == SUM_VALUE
