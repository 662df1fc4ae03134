"""A function that moves keeps one address, its alignment, its prefix and its section."""
import re

import pytest

from emit_support import CLANG, Elf, check_assembly
from support import run
from units import (KERNEL, MAIN, NEIGHBOURS, check_behaviour, compile_unit, link_and_run, reorder,
                   symbols_of)

LAYOUTS = pytest.mark.parametrize("layout", ["-fno-function-sections", "-ffunction-sections"])
BODY = """mov %rdi,%rax
mov %rsi,%rcx
add $3,%rax
imul %rcx,%rcx
add %rcx,%rax
ret
"""


def dumping(start, end):
    """A program that also prints the bytes around the function's entry."""
    return MAIN.replace("}\n", f"for (int i = {start}; i < {end}; i++)"
                        ' printf(" %x", ((unsigned char *)pointer)[i]); }')


def has_moved(ordo):
    return len({symbols_of(ordo.folder / name)["kernel"] for name in ("unit.o", "result.o")}) == 2


def compile_to_move(ordo, text, *command):
    """A loop is put at the start of a cache line, so it must not be there already."""
    for filler in (1, 33):
        padded = text.replace("for (", f'asm(".fill {filler},1,0xf8"); for (', 1)
        compile_unit(ordo, padded, *command)
        reorder(ordo)
        if has_moved(ordo):
            return
    pytest.fail("the function never moved")


@LAYOUTS
@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_every_way_to_a_function_leads_straight_to_its_one_address(ordo, compiler, layout):
    compile_to_move(ordo, """static __attribute__((noinline)) long kernel(long *p, long n) {
        long a = 1;
        for (long i = 1; i < n; i++) a += p[i] * (a >> 3);
        return n < 0 ? (long)kernel : n > 9 ? kernel(p, n - 1) * kernel(p, n - 2) : a; }
        void *in_data = kernel;
        void *in_code(void) { return kernel; }
        long call(long *p, long n) { return kernel(p, n) + 1; }""", compiler, "-fPIE", layout)
    main = """#include <stdio.h>
        extern void *in_data, *in_code(void); long call(long *, long), p[12] = { 5, 6, 7 };
        int main(void) { printf("%d %d %ld", in_code() == in_data,
            call(p, -1) - 1 == (long)in_data, call(p, 11)); }"""
    assert check_behaviour(ordo, main=main).startswith("1 1 ")
    listing = run("objdump", "-d", "--disassemble=call", ordo.folder / "program").stdout
    assert re.search(r"call +\w+ <kernel>", listing)


@LAYOUTS
@pytest.mark.parametrize("alignment", [16, 32, 64, 512])
def test_declared_alignment_is_kept(ordo, alignment, layout):
    compile_unit(ordo, NEIGHBOURS % f"__attribute__((aligned({alignment}))) {KERNEL}", "gcc", "-O1",
                 layout)
    ordo.write("main.c", MAIN)
    for seed in range(3):
        reorder(ordo, seed=seed)
        link_and_run(ordo, "main.c", "result.o")
        assert symbols_of(ordo.folder / "program")["kernel"] % alignment == 0


@LAYOUTS
@pytest.mark.parametrize("compiler, flags, size", [
    ("clang-22", "-fsanitize=kcfi", 16),
    ("clang-22", "-fsanitize=kcfi -fpatchable-function-entry=3,3", 16),
    ("clang-22", "-fsanitize=function -fsanitize-trap=function", 8),
    ("gcc", "-fpatchable-function-entry=70,70", 70),
])
def test_the_prefix_stays_before_the_entry(ordo, compiler, flags, size, layout):
    compile_to_move(ordo, NEIGHBOURS % KERNEL, compiler, layout, *flags.split())
    checks = flags.split() if "sanitize" in flags else []
    check_behaviour(ordo, *checks, compiler=compiler, main=dumping(-size, 0))


@LAYOUTS
@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("nops", ["2,2", "5,2", "5,0"])
def test_patch_sites_follow(ordo, compiler, nops, layout):
    compile_to_move(ordo, NEIGHBOURS % KERNEL, compiler, layout,
                    f"-fpatchable-function-entry={nops}")
    main = """#include <stdio.h>
        extern char *__start___patchable_function_entries[], kernel[];
        int main(void) {
            for (char **site = __start___patchable_function_entries, i = 0; i < 3; i++, site++)
                if (*site <= kernel && *site > kernel - 3)
                    printf("%d %x", (int)(*site - kernel), *(short *)*site); }"""
    assert check_behaviour(ordo, main=main)
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


def test_the_room_for_a_hot_patch_stays(ordo):
    compile_unit(ordo, NEIGHBOURS % f"__attribute__((ms_hook_prologue)) {KERNEL}", "gcc")
    check_behaviour(ordo, main=dumping(-32, 8))


def test_a_function_stays_in_its_named_section(ordo):
    mark = '__attribute__((section("boot"))) '
    compile_to_move(ordo, f"{mark}{KERNEL}{mark}void other(void) {{}}", "gcc")
    main = """extern char __start_boot[], __stop_boot[], kernel[];
        int main(void) { return kernel < __start_boot || kernel >= __stop_boot; }"""
    check_behaviour(ordo, main=main)


@pytest.mark.parametrize("flags", ["-O2", "-O2 -g", "-Os -fcf-protection"])
def test_the_start_of_a_named_section_still_leads_to_its_function(ordo, flags):
    compile_to_move(ordo, f'__attribute__((section("boot"))) {KERNEL}', "gcc", *flags.split())
    check_behaviour(ordo, "-Wl,-u,kernel", main=MAIN.replace("kernel", "__start_boot"))
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


@pytest.mark.parametrize("debugging", ["-g0", "-g"])
def test_the_end_of_a_function_with_its_own_section_follows(ordo, debugging):
    compile_unit(ordo, """.section .text.kernel,"ax"
        .globl kernel, end_in_code, end_in_data
        .type kernel,@function
        kernel: mov $3,%edx
        1: add %rdx,%rsi
        dec %edx
        jnz 1b
        lea .Lend(%rip),%rax
        ret
        .Lend: .size kernel,.-kernel
        .text
        end_in_code: lea .Lend(%rip),%rax
        ret
        .data
        end_in_data: .quad .Lend
        """, "gcc", debugging, name="unit.s")
    main = """#include <stdio.h>
        char *kernel(void), *end_in_code(void); extern char *end_in_data;
        int main(void) { char *entry = (char *)kernel; printf("%td %td %td", kernel() - entry,
            end_in_code() - entry, end_in_data - entry); }"""
    assert check_behaviour(ordo, main=main) == "20 20 20"
    assert has_moved(ordo)


def test_text_after_the_code_does_not_lead_into_a_moved_function(ordo):
    branches = "".join(f"\\x74\\{distance:o}" for distance in range(127, 1, -1)[::3])
    compile_unit(ordo, f""".globl kernel, other
        .type kernel,@function
        kernel: mov $3,%edx
        1: add %rdx,%rsi; add %rdx,%r8; dec %edx; jnz 1b
        mov %rsi,%rax; ret
        .size kernel,.-kernel
        other: ret
        .ascii "{branches}"
        """, "gcc", name="unit.s")
    check_behaviour(ordo)
    assert not ordo.json("show", "result.o", "--function", "kernel")["pinned"]


def test_the_large_code_model_still_finds_its_table(ordo):
    """As in gcc's code, the distance counts from the entry, before which registers get saved."""
    steps = "".join(f"mov {8 * i}(%rdi),%rdx\nimul %rdx,%rdx\nadd %rdx,%rsi\n" for i in range(4))
    compile_unit(ordo, f""".section .note.GNU-stack
        .text
        .globl kernel
        .type kernel,@function
        kernel: .Lentry: .cfi_startproc
        lea .Lentry(%rip),%rax
        movabs $_GLOBAL_OFFSET_TABLE_-.Lentry,%r11
        mov %rdi,%r8; mov %rdi,%r9; mov %rdi,%r10; mov %rdi,%rcx
        {steps}
        add %r8,%rsi; sub %r9,%rsi; add %r10,%rsi; sub %rcx,%rsi
        add %r11,%rax
        movabs $value@GOTOFF,%rdx
        mov (%rax,%rdx),%rax
        add %rsi,%rax
        ret
        .cfi_endproc
        .size kernel,.-kernel
        .data
        value: .quad 1000
        .ident "a compiler"
        """, "gcc", name="unit.s")
    assert check_behaviour(ordo) == "1034\n"
    assert "push" in run("objdump", "-d", ordo.folder / "result.o").stdout


@pytest.mark.parametrize("load", ["mov $value-.Lentry,%rcx; mov (%rax,%rcx),%rax",
                                  "mov value-.Lentry(%rax),%rax", "push value(%rip); pop %rax"])
def test_a_distance_from_the_entry_moves_with_its_instruction(ordo, load):
    compile_unit(ordo, f""".globl kernel
        kernel: .Lentry: mov %rsi,%r8; imul %r8,%r8; add %rsi,%r8
        lea .Lentry(%rip),%rax
        {load}
        mov 8(%rdi),%r9; add %r9,%r8; add %r8,%rax
        ret
        .data
        value: .quad 1000
        """, "gcc", name="unit.s")
    for seed in range(3):
        assert check_behaviour(ordo, seed=seed) == "1022\n"


@pytest.mark.parametrize("table, address", [
    (".long find-., find-., .Lentry-.",
     "lea table(%rip),%rax; add $8,%rax; movslq (%rax),%rcx; add %rcx,%rax"),
    (".long .Lentry-1000-.",
     "lea table(%rip),%rax; movslq (%rax),%rcx; lea 1000(%rax,%rcx),%rax"),
    (".zero 96; .long .Lentry-table", "lea table(%rip),%rax; movslq 96(%rax),%rcx; add %rcx,%rax"),
    (".quad .Lentry-8", "mov table(%rip),%rax; add $8,%rax"),
])
def test_what_counts_from_a_functions_own_section_follows(ordo, table, address):
    compile_unit(ordo, f""".section .text.kernel,"ax"
        .globl kernel, find
        kernel: .Lentry: mov $3,%edx
        1: add %rdx,%rsi; dec %edx; jnz 1b
        ret
        .text
        find: {address}
        ret
        .section .data.rel.ro,"aw"
        table: {table}
        """, "gcc", name="unit.s")
    check_behaviour(ordo, main="extern char kernel[], *find(void);"
                    "int main(void) { return find() != kernel; }")
    assert has_moved(ordo)


@pytest.mark.parametrize("before, after, reason", [
    ("other: jmp kernel\n.size other,.-other", "", "short jump"),
    ("other: inc %rdi\n.size other,.-other", "", "run on into it"),
    (".quad 0x1234", "", "bytes before its entry"),
    (".Lhere: nop", ".data\n.quad .Lhere", "bytes before its entry"),
    ("table: .quad 1\n.type table,@object", "", "data before its entry"),
    ("hash: .long 0x12345678", "", "run on into it"),
    ("other: ret\n.byte 0xc3", ".data\n.quad kernel", "end of a table"),
    ("", '.section .sizes,""\n.quad kernel\n.long 20', "unknown kind"),
    ("", '.section .sizes,"o",@progbits,kernel\n.long 20', "unknown kind"),
    ("", '.section .pseudo_probe,"o",@progbits,kernel\n.long 20', ".pseudo_probe"),
    ("", ".globl kernel_end\nkernel_end:\n.type next,@function\nnext: ret", "marks its end"),
    ("", "kernel_end: .balign 64\nnext: ret", "marks its end"),
    ("", ".Lend: .balign 64\nnext: lea .Lend(%rip),%rax; ret", "marks its end"),
    ("", ".Lend: .balign 64\nnext: ret\n.data\n.quad .Lend", "marks its end"),
    ("other: ret\n.size other,.-other\nother_end:", "", "end of what comes before"),
])
def test_what_cannot_follow_pins_the_function(ordo, before, after, reason):
    text = f"{before}\n.type kernel,@function\nkernel:\n{BODY}.size kernel,.-kernel\n{after}\n"
    compile_unit(ordo, text, "gcc", name="unit.s")
    assert reason in ordo.json("show", "unit.o", "--function", "kernel")["pinned"]
    reorder(ordo)
    assert not has_moved(ordo)


@pytest.mark.parametrize("after", [
    ".globl next\nnext: ret",
    ".type next,@function\nnext: ret\n.data\n.quad next",
    '.section .counters,"awo",@progbits,kernel\n.long 0',
])
def test_a_neighbour_or_a_counter_does_not_pin(ordo, after):
    text = f".type kernel,@function\nkernel:\n{BODY}.size kernel,.-kernel\n{after}\n"
    compile_unit(ordo, text, "gcc", name="unit.s")
    assert not ordo.json("show", "unit.o", "--function", "kernel")["pinned"]


@pytest.mark.parametrize("compiler, flags, section", [
    ("gcc", "-Wa,--gsframe", ".sframe"),
    (CLANG, "-fpseudo-probe-for-profiling", ".pseudo_probe"),
    ("clang-22", "-fpseudo-probe-for-profiling", ".pseudo_probe"),
    (CLANG, "-fstack-size-section", ".stack_sizes"),
    (CLANG, "-fbasic-block-sections=labels", ".llvm_bb_addr_map"),
    (CLANG, "-fxray-instrument -fxray-instruction-threshold=1", "xray_instr_map"),
])
def test_tables_of_offsets_pin_the_function(ordo, compiler, flags, section):
    compile_unit(ordo, NEIGHBOURS % KERNEL, compiler, *flags.split())
    reason = ordo.json("show", "unit.o", "--function", "kernel")["pinned"]
    assert section in reason or "another section records" in reason
    check_behaviour(ordo)
    assert not has_moved(ordo)
    assert section in Elf(ordo.folder / "result.o").names
