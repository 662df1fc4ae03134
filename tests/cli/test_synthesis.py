"""Synthesis in a search: its rules are shipped with a proof, printed, cached and resumed."""
import json
import re

from support import KERNELS, run
from test_tune import check_shipped, result_of

OPTIONS = ("--returns", "i64", "-o", "run", "--moves", "synthesis", "--backend", "tsc")
# Six steps that come to `rol $13`: an effect that no noise can hide. They need no Z3 arithmetic.
WASTEFUL = """.globl prepare, compute
prepare: ret
compute: mov $1,%eax; mov $500,%ecx
1: xor %rcx,%rax; not %rax; mov %rax,%rdx; shl $6,%rax; shl $7,%rax; shr $51,%rdx; or %rdx,%rax
   not %rax; dec %ecx; jnz 1b
   ret
"""


def test_a_rule_is_found_printed_cached_and_resumed(plain_ordo):
    ordo = plain_ordo
    source = ordo.write("wasteful.s", WASTEFUL)
    cache = {"ORDO_RULES": str(ordo.folder / "cache/rules")}
    said = ordo("tune", source, *OPTIONS, "--budget", "4s", env=cache).stdout
    assert re.search(r"Missed optimisation at \+0x\w+, on the critical path", said), said
    assert re.search(r"ror\.64 0 0 33 = 4", (ordo.folder / "cache/rules").read_text())

    resumed = ordo("tune", source, *OPTIONS, "--resume", "--budget", "1ms", "--json")
    assert "starts again" not in resumed.stderr
    summary = json.loads(resumed.stdout)
    check_shipped(ordo, source, summary)
    ordo("verify", source, "run/best.o", "--function", "compute", "--returns", "i64")
    (rule,) = summary["best"]["synthesis"]["rules"]
    assert (rule["instructions_before"], rule["instructions_after"]) == (6, 1)
    # Each side of the report is the body of a function, for anybody to assemble and run.
    (argument,) = rule["inputs"]
    for side in ("before", "after"):
        ordo.write("side.s", ".globl prepare, compute\nprepare: ret\n"
                   f"compute: mov $-0x5000,%{argument}\n" + "\n".join(rule[side]) + "\nret\n")
        assert int(result_of(ordo, "side.s")) == -0x5000 << 13 | 0x1fff


def test_the_kernels_version_by_hand_computes_the_same(plain_ordo):
    kernel = KERNELS / "synthesis/bit-tricks.c"
    run("gcc", "-O2", "-DBY_HAND", "-c", kernel, "-o", "by-hand.o", cwd=plain_ordo.folder)
    assert result_of(plain_ordo, "by-hand.o") == result_of(plain_ordo, kernel)
