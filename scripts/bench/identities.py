# SPDX-License-Identifier: GPL-2.0-or-later
"""25 bit-twiddling identities that no rule knows, each tuned alone (BUDGET, default 10s)"""
import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from common import ordo, report

# An unrolled loop has the body several times, which would spoil the count of its instructions.
MOVES = "order,pipeline,peephole,synthesis"
WANTED = 20
OVERHEAD = r"(mov[lq]|vmov\w+) [^$]|j|nop"


class Identity(NamedTuple):
    """Assembly, since compilers fold some. x is %rax or %ymm0, and gets the result."""
    name: str
    shortest: int
    body: str


IDENTITIES = [Identity(*row) for row in (
    ("(x|y)-(x&y) = x^y", 1, "mov %rax,%r8; or %rcx,%rax; and %rcx,%r8; sub %r8,%rax"),
    ("(x^y)+2(x&y) = x+y", 1, "mov %rax,%r8; xor %rcx,%rax; and %rcx,%r8; lea (%rax,%r8,2),%rax"),
    ("(x|y)+(x&y) = x+y", 1, "mov %eax,%r8d; or %ecx,%eax; and %ecx,%r8d; add %r8d,%eax"),
    ("~(~x+y) = x-y", 1, "not %rax; add %rcx,%rax; not %rax"),
    ("~(~x&~y) = x|y", 1, "not %rax; not %rcx; and %rcx,%rax; not %rax"),
    ("-~x = x+1", 1, "not %rax; neg %rax"),
    ("x-(x&-x) = blsr x", 1, "mov %rax,%r8; neg %r8; and %rax,%r8; sub %r8,%rax"),
    ("x&~(x-1) = blsi x", 1, "lea -1(%rax),%r8; not %r8; and %r8,%rax"),
    ("~(x^-x) = blsmsk x", 1, "mov %rax,%r8; neg %r8; xor %r8,%rax; not %rax"),
    ("(x|y)^y = andn y,x", 1, "or %rcx,%rax; xor %rcx,%rax"),
    ("(x<<13)+(x>>51) = rol x,13", 1, "mov %rax,%r8; shl $13,%rax; shr $51,%r8; add %r8,%rax"),
    ("((x&255)^128)-128 = movsx x", 1, "and $255,%eax; xor $128,%rax; sub $128,%rax"),
    ("((x^a)|b)^c = (x|b)^d", 2, "xor $0x1234,%rax; or $0xff00,%rax; xor $0x4321,%rax"),
    ("(x&m)|(x&n) = x&k", 1, "mov %rax,%r8; and $0xf0f0,%rax; and $0x30003,%r8; or %r8,%rax"),
    ("(x&y)|(x&z) = x&(y|z)", 2, "and %rax,%rcx; and %rdx,%rax; or %rcx,%rax"),
    ("(x|y)&(x|z) = x|(y&z)", 2, "or %rax,%rcx; or %rdx,%rax; and %rcx,%rax"),
    ("(x>>5)^(y>>5) = (x^y)>>5", 2, "shr $5,%rax; shr $5,%rcx; xor %rcx,%rax"),
    ("y^((x^y)&-(x<y)) = min", 2,
     "cmp %rcx,%rax; sbb %r8,%r8; xor %rcx,%rax; and %r8,%rax; xor %rcx,%rax"),
    ("(x^s)-s = abs x", 2, "mov %rax,%r8; sar $63,%r8; xor %r8,%rax; sub %r8,%rax"),
    ("x^(x&(1<<y)) = btr x,y", 1, "mov $1,%r8d; shlx %rcx,%r8,%r8; and %rax,%r8; xor %r8,%rax"),
    ("((x>>3)&(y>>3))^(z>>3) = ((x&y)^z)>>3", 3,
     "shr $3,%rax; shr $3,%rcx; shr $3,%rdx; and %rcx,%rax; xor %rdx,%rax"),
    ("(x&~y)|(~x&y) = x^y, vectors", 1,
     "vpandn %ymm0,%ymm1,%ymm3; vpandn %ymm1,%ymm0,%ymm0; vpor %ymm3,%ymm0,%ymm0"),
    ("2(x|y)-(x^y) = x+y, lanes", 1,
     "vpor %ymm0,%ymm1,%ymm3; vpxor %ymm0,%ymm1,%ymm0; vpslld $1,%ymm3,%ymm3; "
     "vpsubd %ymm0,%ymm3,%ymm0"),
    ("(x<<32)|(x>>32) = pshufd x", 1,
     "vpsllq $32,%ymm0,%ymm3; vpsrlq $32,%ymm0,%ymm0; vpor %ymm3,%ymm0,%ymm0"),
    ("(x<<96)|(y>>32) = palignr x,y", 1,
     "vpslldq $12,%ymm0,%ymm0; vpsrldq $4,%ymm1,%ymm1; vpor %ymm1,%ymm0,%ymm0"),
)]

# x is carried from one pass to the next, so the identity is the loop's critical path.
LOOP = """
.globl compute
.type compute,@function
compute: lea data(%rip),%rsi; mov $500,%edi; {first}
1: {loads}
{body}
{store}; dec %edi; jnz 1b
{last}; ret
.size compute,.-compute
.data
data: .fill 32,4,0x9e3779b9
"""
SCALAR = {"first": "mov (%rsi),%rax", "loads": "mov 32(%rsi),%rcx; mov 64(%rsi),%rdx",
          "store": "mov %rax,96(%rsi)", "last": "nop"}
VECTOR = {"first": "vmovdqu (%rsi),%ymm0", "loads": "vmovdqu 32(%rsi),%ymm1",
          "store": "vmovdqu %ymm0,96(%rsi)", "last": "vmovq %xmm0,%rax; vzeroupper"}


def is_found(identity: Identity, scratch: Path) -> bool:
    """It counts if the proved winner has a synthesised rule, and is as short as the known form."""
    source = scratch / "identity.s"
    source.write_text(LOOP.format(body=identity.body,
                                  **(VECTOR if "ymm" in identity.body else SCALAR)))
    best = ordo("tune", source, "--returns", "i64", "--march", "native", "--moves",
                MOVES, "--budget", os.environ.get("BUDGET", "10s"),
                "-o", scratch / "run", "--force", "--json").json()["best"]
    rules = best["synthesis"]["rules"]
    # One instruction counts the passes.
    work = sum(not re.match(OVERHEAD, text) for text in best["instructions"][0]) - 1
    found = bool(rules) and work <= identity.shortest
    answer = " | ".join("; ".join(rule["after"]) for rule in rules)
    report(identity.name, f"{'found' if found else 'NOT FOUND'} in "
           f"{best['synthesis']['seconds']:.2f} s, gains {best['gain']:6.1%}: "
           + (answer or f"{best['synthesis']['proved']} proved, none kept"))
    return found


def run(scratch: Path) -> None:
    os.environ["ORDO_RULES"] = ""
    chosen = [one for one in IDENTITIES if fnmatch(one.name, os.environ.get("IDENTITY", "*"))]
    found = sum(is_found(identity, scratch) for identity in chosen)
    report("found, proved and kept", f"{found} of {len(chosen)}", str(WANTED), found >= WANTED)
