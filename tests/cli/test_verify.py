# SPDX-License-Identifier: GPL-2.0-or-later
"""ordo verify, on pairs whose verdict is known from how they were written."""
import json
import subprocess
import time

import pytest

PRELUDE = "typedef unsigned long u64; typedef unsigned u32; long g(long), h(long);\n"
MAGIC = 0x123456789ABCDEF1


def write(ordo, stem, text):
    """C has braces. Assembly has semicolons between its lines."""
    if "{" in text:
        return ordo.write(stem + ".c", PRELUDE + text + "\n")
    return ordo.write(stem + ".s", ".text\n.globl f\n.type f,@function\nf:\n" + text + "\n")


def verify(ordo, a, b, *options, status=1):
    files = [write(ordo, stem, text) if isinstance(text, str) else text
             for stem, text in (("a", a), ("b", b))]
    return json.loads(ordo("verify", *files, "--function", "f", "--json", *options,
                           status=status).stdout)


def compiled(ordo, text, compiler, *flags):
    built = ordo.folder / (compiler + "".join(flags) + ".o")
    subprocess.run([compiler, *flags, write(ordo, "unit", text), "-o", built], check=True)
    return built


ADD = "mov (%rsi),%rax; {0} (%rdx),%rax; mov 8(%rsi),%rcx; {1} 8(%rdx),%rcx; " \
      "mov %rax,(%rdi); mov %rcx,8(%rdi); ret"
TABLE = "u32 f(u32 i) {{ static const u32 t[256] = {{ 5, 9, [201] = {} }}; return t[i & 255]; }}"
HELPER = "static __attribute__((noinline)) u64 k(u64 x) {{ return {}; }}\n" \
         "u64 f(u64 x) {{ return k(x) + 1; }}"
MINIMUM = "mov %rdi,%rax; cmp %rsi,%rdi; cmovg %rsi,%rax; ret"

EQUAL = {
    "arithmetic": ("u64 f(u64 a, u64 b) { return a + b; }",
                   "mov %rdi,%rax; xor %rsi,%rax; and %rsi,%rdi; lea (%rax,%rdi,2),%rax; ret"),
    "carries": (ADD.format("add", "adc"), "xor %eax,%eax;" + ADD.format("adox", "adox"), "void"),
    "branch": (MINIMUM, "mov %rdi,%rax; cmp %rdi,%rsi; jge 1f; mov %rsi,%rax; 1: ret", "i64"),
    "upper half": ("lea 1(%rdi),%eax; ret", "lea 1(%rdi),%rax; ret", "i32"),
    "extended argument": ("u32 f(unsigned char c) { return c; }", "movzbl %dil,%eax; ret"),
    "scratch at a call": ("long f(long x) { return g(3 * x); }",
                          "lea (%rdi,%rdi),%rsi; add %rsi,%rdi; jmp g"),
    "helper": (HELPER.format("5 * x"), "lea 1(%rdi,%rdi,4),%rax; ret"),
    "restrict": ("void f(long *restrict a, long *restrict b) { *a = 1; *b = 2; }",
                 "movq $2,(%rsi); movq $1,(%rdi); ret"),
    "bounded loop": ("and $7,%edi; mov %edi,%eax; ret",
                     "xor %eax,%eax; and $7,%edi; jz 2f; 1: inc %eax; dec %edi; jnz 1b; 2: ret",
                     "i32"),
    "loop": ("xor %eax,%eax; 1: add (%rdi),%rax; add $8,%rdi; dec %rsi; jnz 1b; ret",
             "xor %ecx,%ecx; 1: mov (%rdi),%r8; lea 8(%rdi),%rdi; add %r8,%rcx; sub $1,%rsi;"
             "jnz 1b; mov %rcx,%rax; ret", "i64"),
    "vector": ("void f(u32 *restrict a, u32 *restrict b) { for (int i = 4; i--;) a[i] ^= b[i]; }",
               "mov (%rsi),%rax; xor %rax,(%rdi); mov 8(%rsi),%rax; xor %rax,8(%rdi); ret"),
    "aligned variable": tuple(f"{move} v(%rip),%xmm0; ret; .data; .p2align 4; v: .quad 1,2"
                              for move in ("movups", "movaps")),
    "real": ("mulsd %xmm1,%xmm0; ret", "movapd %xmm0,%xmm2; mulsd %xmm1,%xmm2;"
             "movapd %xmm2,%xmm0; ret", "f64"),
}

DIFFERENT = {
    "aliasing": ("movq $1,(%rdi); movq $2,(%rsi); ret", "movq $2,(%rsi); movq $1,(%rdi); ret",
                 "memory"),
    "overlap by a byte": ("movb $1,1000(%rdi); movb $2,(%rsi); ret",
                          "movb $2,(%rsi); movb $1,1000(%rdi); ret", "memory"),
    "restrict in one": ("void f(long *restrict a, long *restrict b) { *a += *b; *a += *b; }",
                        "void f(long *a, long *b) { *a += *b; *a += *b; }", "memory"),
    "lost carry": (ADD.format("add", "adc"), ADD.format("add", "add"), "memory"),
    "saved register": ("mov %rdi,%rax; ret", "mov %rdi,%rbx; mov %rbx,%rax; ret", "rbx"),
    "upper half": ("lea 1(%rdi),%eax; ret", "lea 1(%rdi),%rax; ret", "rax"),
    "table": (TABLE.format(1), TABLE.format(2), "rax"),
    "callee": ("long f(long x) { return g(x); }", "long f(long x) { return h(x); }", "callee"),
    "argument": ("jmp g", "inc %rdi; jmp g", "rdi"),
    "helper": (HELPER.format("x"), HELPER.format("x + (x * 77 + 5 == 123456789123)"), "rax"),
    "store after a call": ("void f(long *p) { *p = 1; g(0); *p = 2; }",
                           "void f(long *p) { g(0); *p = 2; }", "memory at call"),
    "variable": ("long v; void f(void) { v = 1; }", "long v; void f(void) { v = 2; }", "at v"),
    "regrouped reals": ("double f(double a, double b, double c) { return a + b + c; }",
                        "double f(double a, double b, double c) { return a + (b + c); }", "xmm0"),
    "null": ("long f(long *p) { return p ? *p : 0; }", "mov (%rdi),%rax; ret", "ends"),
}

# No random input gets past this, so a verdict on what follows is the prover's.
NEEDLE = "imul $0x1234567,%r9,%r11; cmp $0x7654321,%r11; je 9f; xor %eax,%eax; ret; 9: "
OWN = "; .type k,@function; k: "

# One text, and what its two versions have in the place of the @@.
NOT_EQUAL = {
    "unused division": ("mov %rdi,%rax; xor %edx,%edx; @@; mov $1,%eax; ret", "div %rsi", "nop"),
    "flags of a helper": ("xor %eax,%eax; call k; @@; ret" + OWN + "stc; ret", "setc %al", "nop"),
    "exported helper": ("call k; mov %rcx,%rax; ret; .globl k" + OWN + "mov $@@,%ecx; ret",
                        "1", "2"),
    "after a last call": ("call k; .size f,.-f; mov $@@,%eax; ret" + OWN + "ret", "1", "2"),
    "after the end": ("nop; .size f,.-f; mov $@@,%eax; ret", "1", "2"),
    "recursion": ("test %edi,%edi; je 1f; xor %edi,%edi; call f; mov %rcx,%rax; ret;"
                  "1: mov $@@,%ecx; xor %eax,%eax; ret", "1", "2"),
    "masked argument": ("sub $@@,%rsp; vmaskmovpd 16(%rsp),%xmm1,%xmm0; vmovq %xmm0,%rax;"
                        "add $@@,%rsp; ret", "8", "24"),
    "case outside": ("and $1,%edi; jmp *t(,%rdi,8); 1: ret" + OWN + "mov $@@,%eax; ret;"
                     ".section .rodata; t: .quad 1b,k", "1", "2"),
    "x87 argument": ("sub $@@,%rsp; fildq 16(%rsp); fistpq (%rdi); add $@@,%rsp; ret", "8", "24"),
    "jump through a slot": ("mov @@,-8(%rsp); jmp *-8(%rsp)", "%rdi", "%rsi"),
    "argument on a save": ("push %rbx; movq $@@,(%rsp); call g; add $8,%rsp; ret", "1", "2"),
    "count of vectors": ("mov $@@,%eax; jmp printf", "1", "0"),
    "upper half at a call": ("vmovq %xmm0,%rdi; @@; jmp g", "nop", "vzeroupper"),
    "alignment": ("@@ v(%rip),%xmm0; ret", "movups", "movaps"),
    "own alignment": ("@@ v(%rip),%xmm0; ret; .data; .p2align 4; .quad 0; v: .quad 1,2",
                      "movups", "movaps"),
    "first pointer": ("mov v(%rip),%rax; ret; .data; v: .quad @@", "g", "h"),
    "nameless variable": ("mov 1f(%rip),%rax; ret; .data; v: .quad 0; .size v,8; 1: .quad @@",
                          "1", "2"),
    "inside a no-op": (".byte 0xeb,3,0x0f,0x1f,0x80; mov $@@,%al; ret; nop; ret", "1", "2"),
    "table of functions": ("lea t(%rip),%rdx; movslq (%rdx),%rax; add %rdx,%rax; jmp *%rax"
                           + OWN + "mov $@@,%eax; ret; .section .rodata; t: .long k-t", "1", "2"),
}


@pytest.mark.parametrize("name", NOT_EQUAL)
def test_not_equal(plain_ordo, name):
    text, *parts = NOT_EQUAL[name]
    a, b = (NEEDLE + text.replace("@@", part) for part in parts)
    result = verify(plain_ordo, a, b, "--returns", "i64", "--timeout", "1s")
    assert result["verdict"] != "equal" and "crashed" not in result.get("reason", "")


def test_a_narrow_argument_must_be_extended(plain_ordo):
    ordo = plain_ordo
    a = "long k(signed char); long f(long x) { return k(x); }"
    assert verify(ordo, a, "movsbl %dil,%edi; jmp k", status=0)["verdict"] == "equal"
    assert verify(ordo, a, "jmp k", "--timeout", "2s")["verdict"] == "unknown"


@pytest.mark.parametrize("name", EQUAL)
def test_equal(ordo, name):
    a, b, *returns = EQUAL[name]
    options = ["--returns", *returns] if returns else []
    assert verify(ordo, a, b, *options, status=0)["verdict"] == "equal"


@pytest.mark.parametrize("name", DIFFERENT)
def test_different(ordo, name):
    a, b, subject = DIFFERENT[name]
    assert subject in verify(ordo, a, b)["counterexample"]["differs"]


@pytest.mark.parametrize("place", ["x", "p[1]"])
def test_the_solver_finds_the_one_input(ordo, place):
    product = (MAGIC * 77 + 5) % 2**64
    example = verify(ordo, "u64 f(u64 x, u64 *p) { return x; }",
                     f"u64 f(u64 x, u64 *p) {{ return x + ({place} * 77 + 5 == {product}UL); }}",
                     "-O0")["counterexample"]
    word = hex(int(example["arguments"]["rsi"], 16) + 8)
    assert (example["arguments"]["rdi"] if place == "x" else example["memory"][word]) == hex(MAGIC)


def test_levels_of_one_compiler(plain_ordo):
    ordo = plain_ordo
    text = "long f(long *p, int n) { long s = n; for (int i = 0; i < 5; i++) " \
           "if (p[i] > s) s = p[i]; *p = s; return g(s) + n; }"
    plain = compiled(ordo, text, "gcc", "-c", "-O0")
    assert verify(ordo, text, plain, status=0)["verdict"] == "equal"


def test_linked_files(ordo):
    a, b, c = (compiled(ordo, f"u64 f(u64 x) {{ return {factor} * x; }}", "gcc", "-shared", level)
               for factor, level in ((3, "-O0"), (3, "-O2"), (5, "-O1")))
    assert verify(ordo, a, b, "--returns", "i64", status=0)["verdict"] == "equal"
    assert verify(ordo, a, c, "--returns", "i64")["verdict"] == "different"


@pytest.mark.parametrize("b", ["1: jmp 1b", "mov (%rdi),%rax; mov %rax,(%rdi); ret",
                               "mov (%rdi),%rax; ret"])
def test_what_no_run_can_show_is_unknown(ordo, b):
    start = time.monotonic()
    result = verify(ordo, "ret", b, "--returns", "void", "--timeout", "1s")
    assert result["verdict"] == "unknown" and result["reason"]
    assert time.monotonic() - start < 10


def test_inputs_make_no_system_calls(ordo):
    made = ordo.folder / "made"
    mkdir = f'lea 1f(%rip),%rdi; mov $83,%eax; syscall; ret; .data; 1: .asciz "{made}"'
    assert verify(ordo, "ret", mkdir, "--timeout", "1s")["verdict"] == "unknown"
    assert not made.exists()


def test_text_names_the_files(ordo):
    files = write(ordo, "a", "mov $1,%eax; ret"), write(ordo, "b", "mov $2,%eax; ret")
    text = ordo("verify", *files, "--function", "f", status=1).stdout
    assert text.startswith("different: the result in rax") and "b.s: 0x2" in text
