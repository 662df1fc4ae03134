"""What the model concludes from signatures, conventions and whole functions."""
import json
import math

import pytest

from support import KERNELS, THESIS_FLAGS, run

THESIS = {
    "error-u2-2c": 448, "errorfloat-u2-2c": 1680, "errorfloat-u2-1c": 840, "add-u4-c4": 9216,
    "addmul-u2-1c": 17, "addmul-u2-2c": 90, "addmul-u4-1c": 65178,
}


def selected(shown):
    return next(block for block in shown["blocks"] if block["selected"])


def texts(shown):
    return [insn["text"] for block in shown["blocks"] for insn in block["instructions"]]


def memory_edges(ordo, source, *options):
    ordo.write("kernel.c", source)
    shown = ordo.json("show", "kernel.c", "--march", "x86-64", "--block", "all", *options)
    return sum(edge["kind"] == "memory" and edge["to"] < len(block["instructions"]) - 1
               for block in shown["blocks"] for edge in block["edges"])


def assembly(ordo, body, *options, rest=""):
    ordo.write("kernel.s", f".globl compute\ncompute:\n{body}\n.size compute,.-compute\n{rest}\n")
    return ordo.json("show", "kernel.s", *options)


@pytest.mark.parametrize("kernel", THESIS)
def test_the_published_counts(plain_ordo, kernel):
    shown = plain_ordo.json("show", KERNELS / f"{kernel}.c", *THESIS_FLAGS)
    assert shown["schedules"] == str(THESIS[kernel]) and shown["exact"]


def test_commuting_frees_the_accumulator(ordo):
    kernel = (KERNELS / "error-u2-1c.c", *THESIS_FLAGS)
    plain, commuted = ordo.json("show", *kernel), ordo.json("show", *kernel, "--commute")
    assert plain["schedules"] == "4" and int(commuted["schedules"]) > 100
    assert len(texts(plain)) == len(texts(commuted))


COPY = "long compute({} p, {} q) {{ p[0] = 1; return q[1]; }}"


@pytest.mark.parametrize("first, second, options, edges", [
    ("long *", "long *", (), 1),
    ("long *", "long *", ("--no-alias",), 0),
    ("long *restrict", "long *", (), 0),
    ("long *restrict", "long *", ("--cc", "gcc"), 0),
    ("long *restrict", "long *", ("--memory", "strict"), 1),
    ("long *restrict", "volatile long *", (), 1),
    ("long *restrict", "volatile long *", ("--cc", "gcc"), 1),
    ("long *restrict", "_Atomic long *", ("--no-alias",), 1),
])
def test_what_keeps_two_pointers_apart(plain_ordo, first, second, options, edges):
    assert memory_edges(plain_ordo, COPY.format(first, second), *options) == edges


@pytest.mark.parametrize("statement, edges", [
    ('volatile("movl (%1),%0" : "=r"({}) : "r"({}))', 1),
    ('volatile("movl %a1,%0" : "=r"({}) : "r"({}))', 1),
    ('volatile("movl %1,%0" : "=r"({}) : "o"(*{}))', 1),
    ('("movl (%1),%0" : "=r"({}) : "r"({}))', 0),
    ('volatile("" : "=r"({}) : "0"(*{}))', 0),
])
def test_volatile_assembly_keeps_its_accesses_in_order(plain_ordo, statement, edges):
    loads = "".join(f"asm {statement.format(*pair)};" for pair in ("ap", "bq"))
    source = f"void compute(int *p, int *q) {{ int a, b; {loads}" + ' asm("" :: "r"(a), "r"(b)); }'
    assert memory_edges(plain_ordo, source) == edges


@pytest.mark.parametrize("pointer", ["n ? (long *)address : b", "b + ((long *)address - b) / n"])
def test_an_integer_may_point_anywhere(ordo, pointer):
    source = ("double a[4]; long b[4]; double compute(long address, long n)"
              f"{{ long *p = {pointer}; *p = 1; return a[1]; }}")
    assert memory_edges(ordo, source, "--cflags", "-fno-strict-aliasing") == 1


def test_overlapping_symbols_are_not_apart(ordo):
    body = "lea whole(%rip),%rax\nlea half(%rip),%rcx\nmovq $1,8(%rax,%r8)\nmov (%rcx),%rax\nret"
    data = ".bss\n.globl whole, half\n.size whole,16\n.size half,8\nwhole: .zero 8\nhalf: .zero 8"
    shown = assembly(ordo, body.replace(",%r8", ",%r8,8"), "--no-rename", rest=data)
    assert any(edge["to"] == 3 and edge["from"] == 2 for edge in selected(shown)["edges"])


def test_a_borrowed_stack_may_overlap_an_argument(ordo):
    body = "mov %rsp,%r8\nlea 64(%rdi),%rsp\nmovq $1,(%rsp)\nmov 64(%rdi),%rax\nmov %r8,%rsp\nret"
    assert assembly(ordo, body)["schedules"] == "1"


REUSING = "mov (%rdi),%rcx\nadd %rcx,%rax\nmov 8(%rdi),%rcx\nimul %rcx,%rax\nret"


def test_callers_in_the_unit_keep_their_registers(ordo):
    assert not assembly(ordo, REUSING)["saved"]
    assert int(assembly(ordo, REUSING)["schedules"]) > 1
    called = assembly(ordo, REUSING, rest=".globl caller\ncaller: call compute\nret")
    named = {word for text in texts(called) for word in text.replace(",", " ").split()}
    spare = {f"%{name}" for name in called["saved"]}
    assert {word for word in named if word.startswith("%")} <= {"%rax", "%rcx"} | spare


@pytest.mark.parametrize("visibility, is_live", [
    ("hidden", True), ("internal", True), ("protected", False)])
def test_hidden_assembly_may_return_anything(ordo, visibility, is_live):
    body = "lea 8(%rdi),%r8\nmov (%r8),%rax\nlea 16(%rsi),%r8\nadd (%r8),%rax\nret"
    shown = assembly(ordo, body, rest=f".{visibility} compute")
    assert ("leaq 16(%rsi), %r8" in texts(shown)) == is_live


def test_assembly_may_pass_any_register_to_a_callee(ordo):
    body = ("movaps (%rdi),%xmm9\nmovaps %xmm9,(%rsi)\nmovaps 16(%rdi),%xmm9\ncall other\n"
            "pxor %xmm9,%xmm9\nret")
    assert "movaps 16(%rdi), %xmm9" in texts(assembly(ordo, body, "--returns", "void"))


@pytest.mark.parametrize("start, saves", [("", True), ("pop %rdx\npush %rdx", False)])
def test_nothing_is_saved_above_a_return_address_that_is_popped(ordo, start, saves):
    shown = assembly(ordo, f"{start}\n{REUSING}", rest="call compute")
    assert bool(shown["saved"]) == saves


def test_the_stack_protector_leaves_no_copy(ordo):
    body = ("mov (%rdi),%rcx\nmov %rcx,(%rsi)\nmov %fs:0x28,%rcx\nmov %rcx,-8(%rsp)\n"
            "xor %ecx,%ecx\nret")
    assert {"movq %fs:40, %rcx", "xorl %ecx, %ecx"} <= set(texts(assembly(ordo, body)))


@pytest.mark.parametrize("body, reason", [
    ("call other", "call"), ("lock incl (%rdi)", "locked"), ("sfence", "fence"),
    ("rep stosb", "string"), ("fld1", "x87"), ("cpuid", "not modelled"), ("xlat", "string"),
    ("endbr64", "marker"), ("sub $8,%rsp", "stack pointer"), ("ldmxcsr (%rdi)", "floating-point"),
])
def test_barriers_say_why(plain_ordo, body, reason):
    shown = assembly(plain_ordo, f"mov %rdi,%rax\n{body}\nmov %rsi,%rdx\nret")
    assert reason in selected(shown)["instructions"][1]["barrier"] and shown["schedules"] == "1"


@pytest.mark.parametrize("body, reason", [
    ("lea 1f(%rip),%rax\njmp *%rax\n1: mov %rdi,%rax\nmov %rsi,%rdx\nret", "indirect jump"),
    ("jz 1f\n.byte 0xf0\n1: incl (%rdi)\nmov %rsi,%rdx\nret", "middle of an instruction"),
    ("mov %rdi,%rax\nmov %rsi,%rdx\nret\n.byte 6", "data"),
])
def test_what_is_not_understood_is_left_alone(ordo, body, reason):
    shown = assembly(ordo, body, "--block", "all")
    assert shown["schedules"] == "1" and reason in json.dumps(shown["blocks"])


def test_constants_that_look_like_a_branch_change_nothing(ordo):
    shown = assembly(ordo, "movabs $1,%rax\nmov %rsi,%rdx\nret", rest="table: .byte 0xeb,0xf3")
    assert shown["schedules"] == "2"


def test_a_large_block_gets_an_estimate_and_ranks(plain_ordo):
    ordo = plain_ordo
    options = (KERNELS / "real" / "keccak.c", "--march", "x86-64")
    shown = ordo.json("show", *options)
    assert not shown["exact"] and len(shown["schedules"]) > 20
    lines = [json.loads(line) for line in ordo("list", *options, "--sample", 5).stdout.splitlines()]
    assert len({line["rank"] for line in lines}) == 5
    for line in lines:
        place = {insn: at for at, insn in enumerate(line["orders"][0])}
        assert all(place[edge["from"]] < place[edge["to"]] for edge in selected(shown)["edges"])
    ordo("emit", *options, "--schedule", lines[0]["rank"], "-o", "kernel.o")
    run("objdump", "-d", ordo.folder / "kernel.o")


@pytest.mark.parametrize("lines, count", [
    ([f"mov %rax,{8 * i}(%rdi)" for i in range(500)], math.factorial(500)),
    (["not %rax"] * 500 + ["mov %rsi,%rdx"], 501),
    (["not %rax"] * 300 + ["not %rdx"] * 300, math.comb(600, 300)),
], ids=["independent", "chain", "two-chains"])
def test_large_blocks_of_simple_shape_are_counted_and_ranked(plain_ordo, lines, count):
    shown = assembly(plain_ordo, "\n".join([*lines, "ret"]))
    assert shown["exact"] and shown["schedules"] == str(count)
    listed = plain_ordo("list", "kernel.s", "--sample", 4).stdout.splitlines()
    orders = [json.loads(line)["orders"][0] for line in listed]
    assert len(orders) == 4 and all(a < b for a, b in zip(orders, orders[1:]))


def test_the_limit_on_a_block_is_stated(plain_ordo):
    plain_ordo.write("huge.s", ".globl compute\ncompute:\n.rept 40000\ninc %rax\n.endr\nret\n")
    assert "32767" in plain_ordo.error("show", "huge.s")
