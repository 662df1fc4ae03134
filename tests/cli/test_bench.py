# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo bench`. How near its cycles come to the truth is for the benchmark `snippets`."""
import json

import pytest

from support import cpu_has

TSC = ("--backend", "tsc")
# One page fault: madvise(page, 4096, MADV_DONTNEED), and a store to that page.
FAULT = ("lea 8192(%rbx),%rdi; and $-4096,%rdi; mov $4096,%esi; mov $4,%edx; mov $28,%eax; syscall;"
         "movb $1,(%rdi);")
REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()


def test_events_are_for_one_copy_and_leave_out_the_init(ordo):
    done = ordo("bench", FAULT * 2, "--init", FAULT * 3, "--events", "page-faults", "--json",
                status=None)
    if "perf_event_paranoid" in done.stderr:
        pytest.skip("perf is not allowed to count page faults here")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["backend"] == "perf"
    assert found["events"] == [{"name": "page-faults", "count": 2, "low": 2, "high": 2}]
    assert found["cycles_low"] <= found["cycles"] <= found["cycles_high"]


@pytest.mark.parametrize("text", ["push %rax; pop %rbx", "push rax; pop rbx"])
def test_both_syntaxes_give_the_same_code(ordo, text):
    """In AT&T syntax, the second would assemble too, with a symbol named rax."""
    assert ordo.json("bench", text, *TSC)["code"] == ["pushq %rax", "popq %rbx"]


def test_a_semicolon_in_a_comment_or_in_quotes_ends_nothing(ordo):
    text = "nop # was; int3\r\nmov $';', %al /* a; b */; .ascii \"\\260;\" // c; d"
    assert ordo.json("bench", text, *TSC)["code"] == ["nop", "movb $59, %al", "movb $59, %al"]


@pytest.mark.parametrize("form, code", [("ADD r64, r/m64", "addq %rcx, %rax"),
                                        ("PADDD xmm1, xmm2/m128", "paddd %xmm1, %xmm0")])
def test_a_form_may_offer_a_register_or_memory(ordo, form, code):
    assert ordo.json("bench", "--instruction", form, *TSC)["chains"][0]["code"] == [code]


def test_every_register_points_at_its_own_address_and_may_be_ruined(ordo):
    init = "".join(f"cmp %{name},(%{name}); jne 1f; movb $1,-0x100000(%{name});"
                   f"movb $1,0xfffff(%{name});" for name in REGISTERS) + "jmp 2f; 1: ud2; 2:"
    ruin = "".join(f"xor %{name},%{name};" for name in REGISTERS) + "std"
    assert "cycles" in ordo("bench", ruin, "--init", init, *TSC).stdout


def test_a_snippet_may_walk_a_line_at_a_time(ordo):
    ordo("bench", "mov %rax,(%r15); mov %rax,(%rax); add $64,%r15; sub $64,%rax", *TSC)


def test_an_instruction_gets_a_chain_for_each_input(ordo):
    found = ordo.json("bench", "--instruction", "imul r64, m64", *TSC)
    assert {chain["input"]: chain["code"] for chain in found["chains"]} == {
        "operand 1": ["imulq (%rbp), %rax"],
        "address": ["imulq (%rbp), %rax", "xorq %rax, %rbp", "xorq %rax, %rbp"],
    }
    assert found["latency"] == max(chain["cycles"] for chain in found["chains"])
    assert found["throughput"] == found["independent"]["cycles"]
    assert len(set(found["independent"]["code"])) >= 10


def test_a_store_has_a_throughput_and_no_latency(ordo):
    assert ordo.json("bench", "--instruction", "mov m32, imm32", *TSC)["latency"] is None


def test_a_latency_that_needs_a_helper_of_unknown_cost_is_a_bound(ordo):
    said = ordo("bench", "--instruction", "pmovmskb r32, xmm", *TSC).stdout.splitlines()
    assert said[0].startswith("latency from operand 2") and "<=" in said[0]
    assert said[1].startswith("throughput") and "<=" not in said[1]


@pytest.mark.parametrize("arguments, status, words", [
    (("mov 0x1230,%rax",), 1, ("page fault on read", "0x1230", "movq 4656, %rax")),
    (("div %rbx", "--init", "xor %ebx,%ebx"), 1, ("divide error", "divq %rbx", "--init")),
    (("ret",), 1, ("must not return",)),
    (("1: jmp 1b", "--timeout", "0.1s"), 1, ("timed out", "--timeout")),
    (("mov $60,%eax; syscall",), 1, ("ended its process",)),
    (("call puts",), 1, ("'puts'", "through a register")),
    (("nop; imul rax, rax, rax",), 1, ("imul rax, rax, rax", "cannot assemble the snippet")),
    (("nop", "--init", "bogus"), 1, ("bogus", "cannot assemble --init")),
    (("nop; .section hot; imul %rax,%rax",), 1, ("'hot'", "would not run")),
    (("# nothing",), 1, ("no instruction",)),
    ((".skip 70000",), 1, ("70000 bytes",)),
    (("nop", "--events", "instructions"), 1, ("--backend perf",)),
    (("--instruction", "push r64"), 1, ("uses the stack", "as a snippet")),
    (("--instruction", "nop; nop"), 1, ("exactly one",)),
    (("--instruction", "nop", "--init", "nop"), 2, ("cannot go with --init",)),
    (("nop", "--instruction", "nop"), 2, ("either",)),
    ((), 2, ("either",)),
], ids=lambda value: " ".join(value) if isinstance(value, tuple) else "")
def test_a_failure_gives_its_cause(ordo, arguments, status, words):
    said = ordo.error("bench", *arguments, *TSC, status=status)
    assert all(word in said for word in words), said


@pytest.mark.skipif(cpu_has("xop"), reason="needs a processor without XOP")
def test_a_missing_extension_is_named(ordo):
    assert "lack XOP" in ordo.error("bench", "vprotd $1,%xmm0,%xmm0", *TSC)
