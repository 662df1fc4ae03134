# SPDX-License-Identifier: GPL-2.0-or-later
"""The code that the checks run in the sandbox. The host assembles it, since the guest cannot."""

import subprocess
import tempfile
from pathlib import Path

CODE, CONSTANT, DATA, OUTPUT = 0x10000000, 0x10010000, 0x10020000, 0x10030000
STACK_TOP = OUTPUT + 0x8000
# A job's patch puts its arguments here.
ARGUMENT = OUTPUT + 0x2000
KERNEL = 0xFFFFFFFF81000000

READ, WRITE, EXECUTE = (f"page fault on {access}" for access in ("read", "write", "execute"))
GP, UD, INT = "general protection fault", "invalid opcode", "software interrupt"

# name: (source, the kinds that processors give, the address touched). The faulting instruction is
# at the label "at", or, without one, at the address.
FAULTS = {
    "null read": ("at: mov 0, %eax", [READ], 0),
    "null write": ("at: mov %eax, 8", [WRITE], 8),
    "wild write": ("movabs $0x123456789000, %rax; at: mov %eax, (%rax)", [WRITE], 0x123456789000),
    "call into libc": ("movabs $0x7f0012345678, %rax; call *%rax", [EXECUTE], 0x7F0012345678),
    "kernel read": (f"at: mov {KERNEL}, %rax", [READ], KERNEL),
    "kernel write": (f"at: mov %rax, {KERNEL}", [WRITE], KERNEL),
    "kernel jump": (f"mov ${KERNEL}, %rax; jmp *%rax", [EXECUTE], KERNEL),
    "vsyscall read": ("at: mov 0xffffffffff600000, %al", [READ], 0xFFFFFFFFFF600000),
    "non-canonical": ("movabs $1 << 62, %rax; at: mov (%rax), %eax", [GP], None),
    "non-canonical stack": (
        "movabs $1 << 62, %rsp; at: push %rax", ["stack segment fault", GP], None),
    "write to code": ("at: movb $0, CODE", [WRITE], CODE),
    "write to constants": ("at: movb $0, CONSTANT", [WRITE], CONSTANT),
    "execute constants": ("mov $CONSTANT, %eax; jmp *%rax", [EXECUTE], CONSTANT),
    "execute data": ("mov $DATA, %eax; jmp *%rax", [EXECUTE], DATA),
    "execute the stack": ("jmp *%rsp", [EXECUTE], STACK_TOP - 8),
    "stack overflow": ("at: call at", [WRITE], OUTPUT - 8),
    "null stack": ("xor %esp, %esp; at: push %rax", [WRITE], 2**64 - 8),
    "smashed return": ("movq $0x4141, (%rsp)", [EXECUTE], 0x4141),
    "divide by zero": ("xor %ecx, %ecx; at: div %ecx", ["divide error"], None),
    "divide overflow": (
        "mov $1 << 31, %eax; cdq; mov $-1, %ecx; at: idiv %ecx", ["divide error"], None),
    "misaligned vector": ("at: movaps DATA + 1, %xmm0", [GP], None),
    "x87 exception": (
        "push $0x37b; fldcw (%rsp); fldz; fld1; fdiv %st(1); at: fwait",
        ["x87 floating-point exception"], None),
    "single step": ("pushf; orl $0x100, (%rsp); popf; nop; at: nop", ["debug trap"], None),
    "syscall": ("mov $39, %eax; at: syscall", [UD], None),
    "sysenter": ("at: sysenter", [GP, UD], None),
    "rdpmc": ("at: rdpmc", [GP, UD], None),
    "ud2": ("at: ud2", [UD], None),
    "32-bit mode": (
        "ljmp *1f(%rip); 1: .long CODE + at - start; .word 0x23; at: ud2", [UD], None),
    "nested task": ("pushf; orl $0x4000, (%rsp); popf; at: iretq", [GP], None),
    "kernel selector": ("mov $0x18, %eax; at: mov %eax, %ss", [GP], None),
    "another's LDT": ("mov $7, %eax; at: mov %eax, %ds", [GP], None),
    "another's port": ("at: in $0x80, %al", [GP], None),
    "locked out": (
        "mov $-1, %eax; xor %ecx, %ecx; xor %edx, %edx; wrpkru; at: push %rax",
        [WRITE], STACK_TOP - 16),
    "vandal": (
        """
        mov $0x2b, %eax
        .irp segment, ds, es, fs, gs; mov %eax, %\\segment; .endr
        wrfsbase %rax; wrgsbase %rax
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; vpcmpeqd %ymm0, %ymm0, %ymm\\n; .endr
        push $0x6000; ldmxcsr (%rsp); fldcw (%rsp); fldpi
        mov $-4, %eax; xor %ecx, %ecx; xor %edx, %edx; wrpkru
        pushf; orl $0x40400, (%rsp); popf
        .irp r, ax, bx, cx, dx, si, di, bp, sp, 8,9,10,11,12,13,14,15; mov $-1, %r\\r; .endr
        at: ud2
        """, [UD], None),
    **{text: (f"at: {text}", [INT], None) for text in ("int3", "int $2", "int $0x80", "int $0xec")},
    **{
        text: (f"at: {text}", [GP], None)
        for text in ("cli", "sti", "hlt", "rdmsr", "wrmsr", "swapgs", "wbinvd", "lidt DATA",
                     "mov %rax, %cr3", "mov %rax, %dr7", "out %al, $0x64")
    },
}

HANGS = {
    "spin": "1: jmp 1b",
    "pause": "1: pause; jmp 1b",
    "store": "1: incq DATA; jmp 1b",
    "no stack or GS": "xor %esp, %esp; wrgsbase %rsp; std; 1: jmp 1b",
    "popf": "1: push $2; popf; jmp 1b",
}

# Returns at once unless interrupts are off, so a dry run in user space would pass.
WHEN_MASKED = "pushf; testl $0x200, (%rsp); lea 8(%rsp), %rsp; jz 9f; ret; 9:"

PROGRAMS = {
    "registers": """
        slot = OUTPUT
        .irp r, ax, bx, cx, dx, si, di, bp, 8,9,10,11,12,13,14,15, sp
        mov %r\\r, slot; slot = slot + 8
        .endr
        pushf; pop slot
        rdfsbase %rax; mov %rax, slot + 8
        rdgsbase %rax; mov %rax, slot + 16
        mov %ds, slot + 24; mov %es, slot + 26; mov %fs, slot + 28; mov %gs, slot + 30
        rdpkru; mov %rax, slot + 32
        mov $7, %eax; xsave64 OUTPUT + 256
        """,
    "clock": "rdtsc; mov %eax, OUTPUT; mov %edx, OUTPUT + 4",
    "core": "rdtscp; and $0xfff, %ecx; mov %rcx, OUTPUT",
    # Spins for ARGUMENT ticks. Any return from an interrupt would have cleared %es.
    "wait": """
        mov $1, %eax; mov %eax, %es
        rdtsc; mov %eax, %ecx
        1: rdtsc; sub %ecx, %eax; cmp ARGUMENT, %eax; jb 1b
        mov %es, %eax; mov %rax, OUTPUT
        """,
    # Adds the second argument to the word that the first points at, and gives the sum.
    "add": """
        mov ARGUMENT, %rdi; mov ARGUMENT + 8, %rax
        add %rax, (%rdi); mov (%rdi), %rax; mov %rax, OUTPUT
        """,
    # The same, slowly enough to be interrupted after it has spoiled its data and its argument.
    "slow add": """
        mov ARGUMENT + 8, %rax; add %rax, DATA; incq ARGUMENT + 8
        rdtsc; mov %eax, %ecx
        1: rdtsc; sub %ecx, %eax; cmp ARGUMENT, %eax; jb 1b
        mov DATA, %rax; mov %rax, OUTPUT
        """,
}


def sources():
    found = {**PROGRAMS, **HANGS, **{name: fault[0] for name, fault in FAULTS.items()}}
    for name in [*HANGS, *FAULTS]:
        found[f"{name} when masked"] = WHEN_MASKED + found[name]
    return found


def assemble():
    """Returns {name: [code in hex, the offset of its label "at" or None]}."""
    text = "".join(f"{name} = {globals()[name]}\n"
                   for name in ("CODE", "CONSTANT", "DATA", "OUTPUT", "ARGUMENT"))
    assembled = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, source in sources().items():
            at = "at - start" if "at:" in source else "-1"
            program = f"{text}.long {at}\nstart: {source}\nret\n"
            subprocess.run(["as", "-o", "o"], input=program, text=True, cwd=folder, check=True)
            subprocess.run(["objcopy", "-Obinary", "-j.text", "o"], cwd=folder, check=True)
            binary = Path(folder, "o").read_bytes()
            offset = int.from_bytes(binary[:4], "little", signed=True)
            assembled[name] = [binary[4:].hex(), None if offset < 0 else offset]
    return assembled
