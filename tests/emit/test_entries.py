"""Every way into a function is known, or the function is frozen. The running program decides."""
import pytest

from emit_support import CLANG, check_emitted, check_rewritten, output_of

# Each label is followed by independent stores, which any missed entry would let move above it.
MAIN = """#include <stdio.h>
void f(long *, long);
int main(void) {
    for (long way = 0; way < %d; way++) {
        long cells[12] = { 0 };
        f(cells, way);
        for (int i = 0; i < 12; i++) printf("%%ld ", cells[i]);
    }
}
"""
LADDER = """
.La: incq (%rdi); incq 8(%rdi); incq 16(%rdi)
.Lb: incq 24(%rdi); incq 32(%rdi); incq 40(%rdi)
.Lc: incq 48(%rdi); incq 56(%rdi); incq 64(%rdi)
ret
"""
TABLE_JUMP = "lea table(%rip),%rdx; movslq (%rdx,%rsi,4),%rax; add %rdx,%rax; jmp *%rax"
TABLE = ".section .rodata\n.quad 0, 0\ntable: .long .La-table, .Lb-table, .Lc-table"
POINTERS = ".section .data.rel.ro\n.balign 8\ntable: .quad .La, .Lb, .Lc"
HOPS = (".section .rodata\nhops: .byte 0, .Lb-.La, .Lc-.La\n"
        ".section .data.rel.ro\n.balign 8\nstart: .quad .La")
# The code before the ladder, the data, and whether the targets can be established.
DISPATCHES = {
    "relative": (TABLE_JUMP, TABLE, True),
    "pointers": ("lea table(%rip),%rdx; jmp *(%rdx,%rsi,8)", POINTERS, True),
    "self-relative": ("lea table(%rip),%rdx; lea (%rdx,%rsi,4),%rdx; movslq (%rdx),%rax\n"
                      "add %rdx,%rax; jmp *%rax",
                      ".section .rodata\n.quad 0, 0\ntable: .long .La-., .Lb-., .Lc-.", False),
    "from-the-entry": ("lea table(%rip),%rdx; movzbl (%rdx,%rsi),%eax; lea .Lf(%rip),%rdx\n"
                       "add %rdx,%rax; jmp *%rax",
                       ".section .rodata\ntable: .byte .La-.Lf, .Lb-.Lf, .Lc-.Lf", False),
    "through-memory": ("lea table(%rip),%rdx; movzbl (%rdx,%rsi),%eax; lea .Lf(%rip),%rdx\n"
                       "add %rdx,%rax; mov %rax,-8(%rsp); jmp *-8(%rsp)",
                       ".section .rodata\ntable: .byte .La-.Lf, .Lb-.Lf, .Lc-.Lf", False),
    "beside-a-known-table": (
        "cmp $1,%rsi; jne 1f; mov start(%rip),%rax; add $.Lb-.La,%rax; jmp *%rax\n"
        f"1: {TABLE_JUMP}",
        TABLE.replace(".Lb-", ".La-") + "\n.section .data.rel.ro\nstart: .quad .La", False),
    "stored-for-later": (
        "lea hops(%rip),%rdx; movzbl (%rdx,%rsi),%eax; add start(%rip),%rax\n"
        "mov %rax,-8(%rsp); jmp *-8(%rsp)", HOPS, False),
    "loaded-and-stored-for-later": (
        "lea hops(%rip),%rdx; movzbl (%rdx,%rsi),%eax; mov start(%rip),%rcx; add %rcx,%rax\n"
        "mov %rax,-8(%rsp); jmp *-8(%rsp)", HOPS, False),
    "by-return": ("test %rsi,%rsi; jz .La; lea hops(%rip),%rdx; movzbl (%rdx,%rsi),%eax\n"
                  "lea .La(%rip),%rcx; add %rcx,%rax; push %rax; ret", HOPS, False),
    "by-call": ("test %rsi,%rsi; jz .La; lea hops(%rip),%rdx; movzbl (%rdx,%rsi),%eax\n"
                "lea .La(%rip),%rcx; add %rcx,%rax; call *%rax; ret", HOPS, False),
    "past-a-table's-target": (TABLE_JUMP.replace("jmp", "add $.Lb-.La,%rax; jmp"),
                              ".section .rodata\ntable: .long .La-table, .La-table, .La-table",
                              False),
}
BY_HOP = "lea hops(%rip),%rdx; movzbl (%rdx,%rsi),%eax; add %rcx,%rax; jmp *%rax"
# The code of f before the ladder, which is the function g; and the data.
OUTSIDERS = {
    "from-its-entry": (f"lea g(%rip),%rcx; {BY_HOP}", HOPS),
    "from-the-GOT": (f"mov g@GOTPCREL(%rip),%rcx; {BY_HOP}", HOPS),
    "from-a-label": (f"lea .Lc(%rip),%rcx; {BY_HOP}".replace("add %rcx", "neg %rax; add %rcx"),
                     ".section .rodata\nhops: .byte .Lc-.La, .Lc-.Lb, 0"),
    "from-a-pointer": (f"mov start(%rip),%rcx; {BY_HOP}", HOPS),
    "from-its-own-label": (f".Lf: lea .Lf(%rip),%rcx; {BY_HOP}",
                           ".section .rodata\nhops: .byte .La-.Lf, .Lb-.Lf, .Lc-.Lf"),
    "by-call": (f"lea g(%rip),%rcx; {BY_HOP}; ret".replace("jmp", "call"), HOPS),
    "by-table": (TABLE_JUMP, TABLE),
    "by-pointers": ("lea table(%rip),%rdx; jmp *(%rdx,%rsi,8)", POINTERS),
    "by-pointers-and-call": ("lea table(%rip),%rdx; call *(%rdx,%rsi,8); ret", POINTERS),
}
SWITCH = """
__attribute__((cold, noinline)) void rare(long *cells) { cells[11]++; }
void f(long *cells, long way) {
    switch (way) {
    case 0: cells[0] += 2; break;
    case 1: cells[1] -= 3; cells[9] = 4; break;
    case 2: rare(cells); cells[2] = 5; cells[8] = 6;
    case 3: cells[3] = 7; cells[4] = 8; rare(cells); break;
    case 4: cells[5] ^= 9; cells[7] = 3;
    case 5: cells[6] |= 10; cells[10] = 2;
    }
}
"""
RESUMING = """
void *volatile saved;
void f(long *cells, long way) {
    if (way & 1) goto *saved;
    switch (way) {
    case 0: saved = &&second; return;
    case 2: saved = &&third; return;
    case 4: cells[7] += 2; break;
    case 6: cells[8] ^= 3; break;
    case 8: cells[9] -= 4; break;
    case 10: cells[10] |= 5; break;
    }
    cells[0] = 1; cells[1] = 2;
    second: cells[2] = 3; cells[3] = 4;
    third: cells[4] = 5; cells[5] = 6;
}
"""
DIFFERENCES = """
void f(long *cells, long way) {
    static const short hops[] = { &&one - &&top, &&two - &&top, &&out - &&top };
    top: cells[0]++; cells[1]++;
    one: cells[2]++; cells[3]++;
    two: cells[4]++; cells[5]++;
    goto *(&&top + hops[way++]);
    out: cells[6]++;
}
"""
PLACEMENTS = [("-fPIE", "-pie"), ("-fno-pie", "-no-pie")]


@pytest.mark.parametrize("name", DISPATCHES)
def test_assembly_that_dispatches(plain_ordo, name):
    ordo, (dispatch, data, is_established) = plain_ordo, DISPATCHES[name]
    ordo.write("main.c", MAIN % 3)
    ordo.write("f.s", f".globl f\n.type f,@function\nf:\n.Lf: {dispatch}\n{LADDER}.size f,.-f\n"
               f'{data}\n.section .note.GNU-stack,""\n')
    expected = check_emitted(ordo, "f.s")
    assert output_of(ordo.folder, "gcc", "main.c", "f.s") == expected
    check_rewritten(ordo, "f")
    for source in ("f.s", "program"):
        shown = ordo.json("show", source, "--function", "f", "--block", "all")
        assert (not shown["frozen"]) == is_established == (shown["schedules"] != "1"), source


@pytest.mark.parametrize("flags", PLACEMENTS)
@pytest.mark.parametrize("compiler", ["gcc", CLANG])
@pytest.mark.parametrize("source, ways", [(SWITCH, 7), (RESUMING, 12), (DIFFERENCES, 3)],
                         ids=["switch", "resuming", "differences"])
def test_compiled_dispatch(plain_ordo, source, ways, compiler, flags):
    ordo, flags = plain_ordo, ("-O2", "-fno-tree-vectorize", *flags)
    ordo.write("main.c", MAIN % ways)
    ordo.write("f.c", source)
    check_emitted(ordo, "f.c", compiler, flags)
    output_of(ordo.folder, compiler, *flags, "main.c", "f.c")
    for part in ("f", "f.cold"):
        if ordo("show", "program", "--function", part, status=None).returncode == 0:
            check_rewritten(ordo, part)
    if source is SWITCH:
        for name in ("f.o", "program"):
            assert not ordo.json("show", name, "--function", "f")["frozen"]


UNKNOWN_TO_ZYDIS = {
    "add %r16,%rax": "d5 48 01 c0",
    "add %rax,%rbx,%rcx": "62 f4 f4 18 01 c3",
    "vaddps (%rax,%r16),%xmm1,%xmm2": "62 f1 70 08 58 14 00",
    "vaddps (%r16),%zmm1,%zmm2": "62 f9 74 48 58 10",
    "vcvttss2si %xmm0,%r16": "62 e1 fe 08 2c c0",
    "vminmaxps $1,%xmm1,%xmm2,%xmm3": "62 f3 6d 08 52 d9 01",
    "{vex} vpmadd52luq %xmm1,%xmm2,%xmm3": "c4 e2 e9 b4 d9",
    "vsha512msg1 %xmm1,%ymm2": "c4 e2 7f cc d1",
}


@pytest.mark.parametrize("text", UNKNOWN_TO_ZYDIS)
def test_newer_instructions_are_shown_as_bytes(ordo, text):
    code = bytes.fromhex(UNKNOWN_TO_ZYDIS[text])
    ordo.write("f.s", ".globl compute\ncompute: mov %rdi,%rax\nmov %rsi,%rdx\n"
               f".byte {','.join(map(str, code))}\nret\n")
    shown = ordo.json("show", "f.s", "--block", "all")
    assert shown["frozen"] and shown["schedules"] == "1"
    texts = [insn["text"] for block in shown["blocks"] for insn in block["instructions"]]
    assert texts[2:] == [".byte " + ",".join(f"{byte:#04x}" for byte in code + b"\xc3")]
    told = ordo("show", "f.s").stdout
    assert "offset 0x6" in told and "--march" in told


@pytest.mark.parametrize("name", OUTSIDERS)
def test_another_function_may_compute_its_way_in(plain_ordo, name):
    ordo, (dispatch, data) = plain_ordo, OUTSIDERS[name]
    ordo.write("main.c", MAIN % 3)
    ordo.write("f.s", f".globl f, g\n.hidden g\n.type f,@function\nf: {dispatch}\n.size f,.-f\n"
               f".type g,@function\ng: {LADDER}.size g,.-g\n{data}\n"
               '.section .note.GNU-stack,""\n')
    expected = check_emitted(ordo, "f.s", function="g")
    assert output_of(ordo.folder, "gcc", "main.c", "f.s") == expected
    if name != "from-its-own-label":  # an executable does not say what was written by hand
        check_rewritten(ordo, "g")
    assert bool(ordo.json("show", "f.s", "--function", "g")["frozen"]) == ("hops" in dispatch)


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_the_large_model_finds_the_got_by_a_label_without_freezing(plain_ordo, compiler):
    ordo = plain_ordo
    ordo.write("main.c", MAIN % 2)
    ordo.write("f.c", "long total; __attribute__((noinline)) static void g(long *cells) {"
               "cells[0] = total; cells[3] = 7; total += 5; }"
               "void f(long *cells, long way) {"
               "total += way; cells[5] = 2; g(cells); cells[7]++; }")
    for function in ("f", "g"):
        check_emitted(ordo, "f.c", compiler, ("-O2", "-fPIC", "-mcmodel=large"), function=function)
        assert not ordo.json("show", "f.o", "--function", function)["frozen"]
