"""Sections that ordo has no use for are carried over, or refused by name."""
import re

import pytest

from emit_support import CLANG, Elf, check_assembly
from support import run
from units import KERNEL, MAIN, check_behaviour, compile_unit, link_and_run, need, reorder

ODD_SECTIONS = """
.section .odd.type,"a",@0x6fff1234
.long 1
.section .odd.flags,"0x10000003",@progbits
.long 2
.section .note.odd,"",@note
.long 0,0,3
.section .odd.member,"aG",@progbits,plain
.long 4
.section .odd.twin,"aG",@progbits,once,comdat
once: .long 5
.section .odd.tied,"ao?",@progbits,once
.long 6
.section .odd.kept,"aR",@progbits
.long 7
.section .note.GNU-stack,"",@progbits
.text
.globl kernel
kernel: mov %rdi,%rax
mov %rsi,%rdx
ret
"""


def odd_sections(path):
    elf = Elf(path)
    groups = re.findall(r"(COMDAT )?group section.*\[(\w+)\] contains (\d+)",
                        run("readelf", "-g", path).stdout)
    return sorted(groups), {
        name: (section.type, section.flags, elf.names[section.link], elf.bytes(section))
        for name, section in zip(elf.names, elf.sections) if "odd" in name
    }


@pytest.mark.parametrize("assembler", ["gcc", CLANG])
def test_types_flags_groups_and_ties_survive(ordo, assembler):
    compile_unit(ordo, ODD_SECTIONS, "gcc", name="unit.s")
    reorder(ordo)
    reorder(ordo, "result.s")
    run(assembler, "-c", "result.s", "-o", "assembled.o", cwd=ordo.folder)
    expected = odd_sections(ordo.folder / "unit.o")
    assert odd_sections(ordo.folder / "result.o") == expected
    assert odd_sections(ordo.folder / "assembled.o") == expected


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_retained_data_survives_garbage_collection(ordo, compiler):
    compile_unit(ordo, KERNEL + '__attribute__((used, retain)) static char s[] = "kept!";',
                 compiler)
    check_behaviour(ordo, "-Wl,--gc-sections")
    assert b"kept!" in (ordo.folder / "program").read_bytes()


def test_the_same_addresses_are_significant(ordo):
    """The table holds the numbers of symbols, which change."""
    need("llvm-readobj-14")
    compile_unit(ordo, KERNEL + "static int x; int y, z; void *p[] = { &x, &z, kernel };", CLANG)
    reorder(ordo)
    before, after = (
        re.findall(r"Sym: (\w+)", run("llvm-readobj-14", "--addrsig", ordo.folder / name).stdout)
        for name in ("unit.o", "result.o"))
    assert before == after and "z" in after


def test_an_object_built_from_a_profile_works(ordo):
    need("llvm-profdata-14", "llvm-readobj-14", "ld.lld")
    text = f"__attribute__((noinline)) {KERNEL} long hot(long *p) {{ return kernel(p, 4) + 1; }}"
    ordo.write("unit.c", text)
    main = MAIN.replace("pointer(p, 4)", "hot(p)").replace("long kernel", "long hot(), kernel")
    ordo.write("main.c", main)
    run(CLANG, "-O2", "-fprofile-generate=.", "unit.c", "main.c", "-o", "train", cwd=ordo.folder)
    run("./train", cwd=ordo.folder)
    run("llvm-profdata-14", "merge", *ordo.folder.glob("*.profraw"), "-o", ordo.folder / "profile")
    compile_unit(ordo, text, CLANG, "-fprofile-use=profile")
    check_behaviour(ordo, "-fuse-ld=lld", main=main)
    calls = run("llvm-readobj-14", "--cg-profile", ordo.folder / "result.o").stdout
    assert re.search(r"From: hot .*\s+To: kernel", calls)


@pytest.mark.parametrize("compiler, flags, words", [
    ("clang-22", "-Wa,--crel,--allow-experimental-crel", "without -Wa,--crel"),
    ("gcc", "-flto", "-fno-lto"),
])
def test_refusals_name_the_remedy(ordo, compiler, flags, words):
    compile_unit(ordo, KERNEL, compiler, flags)
    assert words in reorder(ordo, status=1).stderr


@pytest.mark.parametrize("compiler, linker", [("gcc", "bfd"), ("clang-22", "lld")])
def test_the_ir_of_a_fat_object_does_not_replace_the_code(ordo, compiler, linker):
    need("ld.lld-22" if linker == "lld" else "ld.bfd")
    flags = ("-flto", "-ffat-lto-objects", "-g")
    compile_unit(ordo, KERNEL, compiler, *flags)
    assert "LTO" in reorder(ordo).stderr
    ordo.write("main.c", MAIN)
    link_and_run(ordo, "-O2", *flags, f"-fuse-ld={linker}", "main.c", "result.o", compiler=compiler)
    code = Elf(ordo.folder / "result.o").meaning()[0][".text"][4]
    assert code in (ordo.folder / "program").read_bytes()


@pytest.mark.parametrize("assembler", ["gcc", CLANG, "clang-19", "clang-22"])
def test_merged_constants_and_long_forms_assemble(ordo, assembler):
    """The linker reorders constants, so none may be named by its distance from another."""
    need(assembler)
    compile_unit(ordo, """.globl kernel
        kernel: movabs $.Lsecond@GOTOFF,%rax
        lea _GLOBAL_OFFSET_TABLE_(%rip),%rdx
        mov (%rax,%rdx),%rax
        cmp $kernel,%rdx
        jne 1f
        .fill 200,1,0xf8
        1: ret
        .section .rodata.cst8,"aM",@progbits,8
        .quad 1,1,1
        .Lsecond: .quad 42
        """, CLANG, name="unit.s")
    reorder(ordo, "result.s")
    run(assembler, "-c", "result.s", "-o", "assembled.o", cwd=ordo.folder)
    ordo.write("main.c", MAIN)
    assert link_and_run(ordo, "-no-pie", "main.c", "assembled.o") == "42\n"


def test_tied_sections_of_inline_functions_assemble(ordo):
    compile_unit(ordo, f'extern "C" inline {KERNEL} auto keep = kernel;', "clang++-14",
                 "-fpatchable-function-entry=2,2", name="unit.cc")
    check_behaviour(ordo)
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


@pytest.mark.parametrize("section", [".eh_frame", ".llvmbc"])
@pytest.mark.parametrize("use", [".data\n.quad place", ".globl place"])
def test_a_place_in_a_section_that_is_not_kept_is_refused(ordo, section, use):
    compile_unit(ordo, f'{ODD_SECTIONS}.section {section},"a"\nplace: .long 0\n{use}\n', "gcc",
                 name="unit.s")
    assert f"a place in {section}" in reorder(ordo, status=1).stderr


def test_symbols_where_no_label_can_stand_keep_their_values(ordo):
    compile_unit(ordo, ODD_SECTIONS + """.data
        table: .quad kernel
        .globl below, inside, beyond
        .set below,table-128
        .set inside,table+4
        .set beyond,table+4096
        .type inside,@object
        .size inside,4
        """, "gcc", name="unit.s")
    reorder(ordo)
    reorder(ordo, "result.s")
    assert Elf(ordo.folder / "result.o").meaning()[1]["inside"][3:] == (4, 4)
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_symbol_versions_survive(ordo, compiler):
    compile_unit(ordo, KERNEL + """asm(".symver kernel,mix@@NEW");
        asm(".symver memcpy,memcpy@GLIBC_2.2.5");
        void *memcpy(void *, const void *, unsigned long), *(*in_data)() = memcpy;
        void *in_code(void) { return memcpy; }
        long copy(long *p, long n) { memcpy(p, p + n, n); return kernel(p, n); }
        """, compiler, "-fPIC")
    reorder(ordo)
    reorder(ordo, "result.s")
    symbols = Elf(ordo.folder / "result.o").meaning()[1]
    assert symbols["mix@@NEW"] == symbols["kernel"] and "memcpy@GLIBC_2.2.5" in symbols
    check_assembly(ordo.folder / "result.s", ordo.folder / "result.o")


@pytest.mark.parametrize("assembler", ["gcc", CLANG, "clang-19", "clang-22"])
@pytest.mark.parametrize("calls", ["-fplt", "-fno-plt"])
def test_the_relocations_of_a_tls_call_stay_neighbours(ordo, assembler, calls):
    """lld skips whichever relocation comes next, taking it for that of __tls_get_addr."""
    need(assembler, "ld.lld")
    compile_unit(ordo, """static __thread long first = 2, second = 3; __thread long shared = 5;
        long kernel(long *p, long n) { first += n; second *= p[2]; return first + second; }
        long other(void) { return shared; }""", "gcc", "-fPIC", calls)
    reorder(ordo, "result.s")
    run(assembler, "-c", "result.s", "-o", "assembled.o", cwd=ordo.folder)
    table = run("readelf", "-Wr", ordo.folder / "assembled.o").stdout
    assert len(re.findall(r"_TLS[GL]D .*\n.*__tls_get_addr", table)) == 2
    ordo.write("main.c", MAIN)
    assert link_and_run(ordo, "-fuse-ld=lld", "main.c", "assembled.o") == "15\n"
