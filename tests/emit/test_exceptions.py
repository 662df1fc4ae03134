"""An exception table follows its function. The running program decides."""
import re

import pytest

from emit_support import PROGRAMS, Elf, check_assembly, output_of
from units import compile_unit, reorder

HANDLERS = (PROGRAMS / "handlers.cc").read_text()


def size_of(path, function):
    return next(size for name, *_, size in Elf(path).symbols if name == function)


def tables_of(path):
    elf = Elf(path)
    return [elf.bytes(section) for name, section in zip(elf.names, elf.sections)
            if name.startswith(".gcc_except_table")]


@pytest.mark.parametrize("compiler, flags, must_resize", [
    ("g++", "-O1", True), ("g++", "-O2", True), ("g++", "-O2 -fPIC -ffunction-sections -g", True),
    ("clang++-14", "-O1", False), ("clang++-14", "-O2 -falign-loops=1", True),
    ("clang++-22", "-O2 -ffunction-sections", True),
])
def test_handlers_follow_renamed_code(plain_ordo, compiler, flags, must_resize):
    ordo, folder = plain_ordo, plain_ordo.folder
    compile_unit(ordo, HANDLERS, compiler, *flags.split(), name="unit.cc")
    expected = output_of(folder, compiler, "unit.o")
    assert "w" in expected and "c" in expected.split()[0]
    assert not ordo.json("show", "unit.o", "--function", "kernel")["pinned"]
    for seed in range(3):
        reorder(ordo, "step.o", "caller", seed)
        reorder(ordo, "result.o", seed=seed, unit="step.o")
        assert output_of(folder, compiler, "result.o") == expected
    if must_resize:
        assert size_of(folder / "result.o", "kernel") != size_of(folder / "unit.o", "kernel")
    assert tables_of(folder / "result.o") != tables_of(folder / "unit.o")
    reorder(ordo, "result.s", seed=seed, unit="step.o")
    assert output_of(folder, compiler, "result.s") == expected
    check_assembly(folder / "result.s", folder / "result.o")


@pytest.mark.parametrize("level", ["-O1", "-O2"])
def test_a_fault_finds_its_handler(plain_ordo, level):
    """Other instructions may be done or not by then, so only the way taken is compared."""
    ordo = plain_ordo
    compile_unit(ordo, HANDLERS, "g++", level, "-fnon-call-exceptions", "-DFAULTS", name="unit.cc")
    assert not ordo.json("show", "unit.o", "--function", "kernel")["pinned"]
    for seed in range(3):
        reorder(ordo, seed=seed)
        assert re.fullmatch(r"[wc]+ \w+ \w+\n", output_of(ordo.folder, "g++", "result.o"))


def unit(count=4, encoding=1, personality="__gxx_personality_v0", second="second", landing="0xff"):
    """Two functions that catch an int. Renaming makes the first one's loads longer."""
    number = ".uleb128" if encoding == 1 else ".long"
    steps = "".join(f"mov {4 * i}(%rdi),%eax; add %eax,%esi\n" for i in range(count))
    code = "".join(f""".globl {name}
        .type {name},@function
        {name}: .cfi_startproc
        .cfi_personality 3, {personality}
        .cfi_lsda 3, .Ltable_{table}
        push %rbx
        .cfi_def_cfa_offset 16
        .cfi_offset rbx, -16
        {steps}
        mov %esi,%ebx; xor %eax,%eax; xor %ecx,%ecx; xor %edx,%edx
        xor %r8d,%r8d; xor %r9d,%r9d; xor %r10d,%r10d; xor %r11d,%r11d
        .Lfrom_{name}: call raise_int
        .Lto_{name}: ud2
        .Lpad_{name}: mov %rax,%rdi
        call __cxa_begin_catch
        add (%rax),%ebx
        call __cxa_end_catch
        mov %ebx,%eax
        pop %rbx
        .cfi_def_cfa_offset 8
        ret
        .cfi_endproc
        .size {name},.-{name}
        """ for name, table in (("kernel", "kernel"), ("second", second)))
    tables = "".join(f""".Ltable_{name}: .byte {landing}, 3
        .uleb128 3f-1f
        1: .byte {encoding}
        .uleb128 2f-0f
        0: {number} .Lfrom_{name}-{name}, .Lto_{name}-.Lfrom_{name}, .Lpad_{name}-{name}
        .byte 1
        2: .byte 1, 0
        .balign 4
        .long _ZTIi
        3:
        """ for name in ("kernel", "second"))
    return (f'{code}.section .gcc_except_table,"a"\n{tables}.section .note.GNU-stack\n'
            '.ident "a compiler"\n')


@pytest.mark.parametrize("encoding", [1, 3], ids=["uleb128", "udata4"])
def test_a_table_that_grows_keeps_its_types_and_its_neighbour(plain_ordo, encoding):
    ordo, folder = plain_ordo, plain_ordo.folder
    compile_unit(ordo, unit(19, encoding), "gcc", name="unit.s")
    ordo.write("main.cc", """#include <cstdio>
        extern "C" { int kernel(int *, int), second(int *, int); void raise_int() { throw 100; } }
        int p[19] = { 1, 2, 3 };
        int main() { std::printf("%d %d", kernel(p, 10), second(p, 20)); }""")
    for output in ("result.s", "result.o"):
        reorder(ordo, output)
        assert output_of(folder, "g++", "-no-pie", "main.cc", output) == "116 126"
    (old,), (new,) = tables_of(folder / "unit.o"), tables_of(folder / "result.o")
    assert old != new and len(new) - len(old) == (4 if encoding == 1 else 0)


@pytest.mark.parametrize("covers_loads", [False, True])
def test_what_a_landing_pad_may_read_is_not_borrowed_where_a_load_may_throw(ordo, covers_loads):
    text = unit(8)
    if covers_loads:
        text = text.replace(".Lfrom_kernel:", "").replace("rbx, -16", "rbx, -16; .Lfrom_kernel:", 1)
    compile_unit(ordo, text, "gcc", name="unit.s")
    shown = ordo("show", "unit.o", "--function", "kernel", "--block", "all").stdout
    assert "(%rdi), %ecx" in shown and ("(%rdi), %ebx" in shown) != covers_loads


@pytest.mark.parametrize("compiler", ["g++", "clang++-14"])
def test_a_tuned_function_still_cleans_up(plain_ordo, compiler):
    ordo = plain_ordo
    compile_unit(ordo, """void nothing() {} void (*volatile hook)() = nothing; long cleaned;
        struct guard { long *sum; ~guard() { cleaned += *sum; } };
        extern "C" long kernel(unsigned *p, long n) { long sum = 1; guard kept = { &sum };
            hook();
            for (long i = 0; i < n; i++) sum = sum * 3 + (p[i] ^ 5) * 9;
            hook();
            return sum; }""", compiler, "-O1", name="unit.cc")
    ordo.write("main.cc", """#include <cstdio>
        extern void (*volatile hook)(); extern long cleaned;
        extern "C" long kernel(unsigned *, long); unsigned p[] = { 1, 2, 3 }; int calls;
        int main() { hook = [] { if (++calls == 2) throw 1; };
            try { kernel(p, 3); } catch (int) { std::printf("%ld", cleaned); } }""")
    ordo("tune", "unit.o", "--function", "kernel", "--args", "buf:4000,1000", "--backend", "tsc",
         "--budget", "1s", "-o", "run")
    for best in ("run/best.o", "run/best.s"):
        assert output_of(ordo.folder, compiler, "-O1", "main.cc", best) == "594"


@pytest.mark.parametrize("change, reason", [
    ({"personality": "other_personality"}, "unknown personality"),
    ({"second": "kernel"}, "shared"),
    ({"landing": "1, 0"}, "cannot be read"),
    ({"encoding": 2}, "cannot be read"),
])
def test_a_table_that_is_not_understood_pins(ordo, change, reason):
    compile_unit(ordo, unit(**change), "gcc", name="unit.s")
    assert reason in ordo.json("show", "unit.o", "--function", "kernel")["pinned"]
