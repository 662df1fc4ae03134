# SPDX-License-Identifier: GPL-2.0-or-later
"""Patches that change nothing must change nothing. `repatch` makes them without a search."""
import shlex

import pytest

from support import BUILD, needs, run

KEPT = "__attribute__((noinline)) "


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, **files):
        for name, text in files.items():
            (self.folder / name.replace("_", ".")).write_text(text)

    def shell(self, *commands):
        return run("sh", "-ec", "\n".join(commands), cwd=self.folder).stdout

    def compile(self, compiler, source="unit.c"):
        """As the build does, and as ordo does."""
        own = "-fno-ipa-ra" if compiler.startswith("g") else ""
        self.shell(f"{compiler} -O2 -c {source} -o unit.o",
                   f"{compiler} -O2 -ffunction-sections -fdata-sections {own} -c {source} -o new.o")

    def patch(self, file="app", objects=("unit.o", "new.o")):
        """Returns why `hot` is refused, or else checks that the program prints the same."""
        before, path = self.shell("./app"), self.folder / file
        reason = run(BUILD / "repatch", path, "patched", "hot", *objects, cwd=self.folder).stdout
        if not reason:
            assert self.shell(f"mv patched {shlex.quote(file)}", "./app") == before
        return reason


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def main_that_prints(declarations, *values):
    calls = "".join(f'printf("%ld\\n", (long)({value}));' for value in values)
    return f"#include <stdio.h>\n{declarations}\nint main(void) {{ {calls} }}\n"


@pytest.mark.parametrize("sections", ["", "-ffunction-sections -fdata-sections"])
def test_a_stripped_library_keeps_its_own_statics(project, sections):
    """A copy of `count` would miss the executable's `counter`, and others have other addresses."""
    project.write(unit_c=f"""
        long counter;
        static const long nothing[3] = {{ 1, 2, 3 }};
        static {KEPT} void count(long by) {{ counter += by; }}
        static void callback(void) {{ counter = 0; }}
        const void *constant(void) {{ return nothing; }}
        const void *function(void) {{ return callback; }}
        const void *hot(long by) {{ count(by); return by & 1 ? nothing : (void *)callback; }}
        """, main_c=main_that_prints(
        "extern long counter; void *hot(long), *constant(void), *function(void);",
        "hot(1) == constant()", "hot(2) == function()", "counter"))
    project.compile(f"gcc -fPIC {sections}")
    project.shell("gcc -shared -s -o lib.so unit.o", "gcc -o app main.c ./lib.so")
    assert not project.patch("lib.so")


@pytest.mark.parametrize("sections", ["", "-ffunction-sections"])
def test_no_caller_without_a_symbol_is_left_with_the_old_code(project, sections):
    """The new `hot` takes every register that it may."""
    project.write(unit_c=f"""
        {KEPT} long hot(long x) {{
        #ifdef NEW
            __asm__ volatile("mov $0, %%esi; mov $0, %%edx; mov $0, %%ecx; mov $0, %%r8d"
                             ::: "rsi", "rdx", "rcx", "r8");
        #endif
            return x * 1000 + 77777;
        }}
        static long caller(long a, long b, long c) {{ return hot(a) * b + c; }}
        long (*pointer)(long, long, long) = caller;
        """, main_c=main_that_prints("extern long (*pointer)(long, long, long);",
                                     "pointer(1, 2, 3)"))
    project.shell(f"gcc -O2 {sections} -c unit.c", "gcc -Wl,-x -o app main.c unit.o",
                  "strip -x app",
                  "gcc -O2 -ffunction-sections -fno-ipa-ra -DNEW -c unit.c -o new.o")
    assert ("'caller'" in project.patch()) == bool(sections)


def test_a_weak_caller_does_not_displace_the_one_that_the_linker_chose(project):
    project.write(unit_c=f"""
        {KEPT} long hot(long x) {{ return x * 1000 + 77777; }}
        __attribute__((weak)) long hook(long x) {{ return hot(x) + 1; }}
        """, main_c=main_that_prints("long hook(long x) { return x * x - 5; }", "hook(3)"))
    project.compile("gcc")
    project.shell("gcc -o app main.c unit.o")
    assert not project.patch()


def test_distances_between_labels_go_with_their_code(project):
    project.write(unit_c=f"""
        {KEPT} long hot(long x) {{ return x * 1000 + 77777; }}
        long machine(const char *code, long a, long b) {{
            static const int steps[] = {{ &&add - &&add, &&mix - &&add, &&end - &&add }};
            goto *(&&add + steps[(int)*code++]);
            add: a += hot(b); goto *(&&add + steps[(int)*code++]);
            mix: b ^= hot(a) * b; goto *(&&add + steps[(int)*code++]);
            end: return a + b;
        }}""", main_c=main_that_prints("long machine(const char *, long, long);",
                                       r'machine("\0\1\0\1\2", 3, 4)'))
    project.compile("gcc")
    project.shell("gcc -o app main.c unit.o")
    assert not project.patch()


@pytest.mark.parametrize("compiler", [needs("clang")])
def test_constants_that_the_linker_merged_are_not_found_by_their_neighbours(project, compiler):
    project.write(unit_c="""
        static const int table[4] = { 11, 22, 33, 44 };
        typedef int four __attribute__((vector_size(16)));
        long hot(long i, four x) { x += (four){ 5, 6, 7, 8 }; return table[i] + x[i]; }
        """, main_c=main_that_prints("""
        typedef int four __attribute__((vector_size(16)));
        long hot(long, four);
        four other(four x) { return x + (four){ 5, 6, 7, 8 } ^ (four){ 100, 200, 300, 400 }; }
        """, "hot(1, (four){ 0 })"))
    project.compile(compiler)
    project.shell("clang -O2 -o app main.c unit.o")
    assert not project.patch()


@pytest.mark.parametrize("compiler", [needs("clang")])
def test_a_function_keeps_its_address_in_a_table_that_moves(project, compiler):
    project.write(unit_c="""
        void *one(long), *two(long), *three(long);
        void *hot(long i) {
            switch (i) { case 0: return one; case 1: return hot; case 2: return two;
                         case 3: return three; default: return 0; }
        }""", main_c=main_that_prints("void *hot(long); void one(){} void two(){} void three(){}",
                                      "hot(1) == hot"))
    project.compile(f"{compiler} -fno-pie")
    project.shell("gcc -no-pie -fno-pie -o app main.c unit.o")
    assert not project.patch()


@pytest.mark.parametrize("body", ["return i * FACTOR;",
                                  "static const double t[] = { 1, FACTOR, 3 }; return t[i];",
                                  "return scale(i) + 1;"])
def test_an_object_with_the_same_code_and_other_constants_is_not_the_source(project, body):
    project.write(unit_c=f"""
        static {KEPT} long scale(long i) {{ return i + (long)(FACTOR * 1000); }}
        double hot(long i) {{ {body} }}
        """, main_c=main_that_prints("double hot(long);", "10 * hot(1)"))
    project.shell("gcc -O2 -DFACTOR=1.5 -o app main.c unit.c")
    project.compile("gcc -DFACTOR=2.5")
    assert "not of that object" in project.patch()


@pytest.mark.parametrize("linker", [needs("ld.lld")])
def test_code_that_the_linker_folded_has_callers_in_other_units(project, linker):
    project.write(unit_c="long hot(long x) { return x * 1000 + 77777; }", main_c=main_that_prints(
        f"long hot(long), x; static {KEPT} long twin(long x) {{ return x * 1000 + 77777; }}",
        "twin(x)", "hot(x)"))
    project.compile("gcc -ffunction-sections")
    project.shell("gcc -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o app main.c unit.o")
    assert "not of that object" in project.patch()


@pytest.mark.parametrize("linker", [needs("ld.lld")])
def test_a_missing_weak_function_stays_missing(project, linker):
    project.write(unit_c="""
        __attribute__((weak)) long missing(void);
        long hot(void) { return missing ? missing() + 1 : 5; }
        """, main_c=main_that_prints("long hot(void);", "hot()"))
    project.compile("gcc -fno-pie")
    project.shell("gcc -no-pie -fuse-ld=lld -o app main.c unit.o")
    project.patch()


@pytest.mark.parametrize("flag, link", [("-fno-pie", "-no-pie"), ("-fPIC", "-Wl,-x")])
def test_a_patched_function_catches_exceptions(project, flag, link):
    project.write(unit_cc="""
        extern "C" long hot(void (*f)()) { try { f(); } catch (...) { return 7; } return 1; }
        """, main_cc=main_that_prints('extern "C" long hot(void (*)()); void f() { throw 1; }',
                                      "hot(f)"))
    project.compile(f"g++ {flag}", "unit.cc")
    project.shell(f"g++ {flag} {link} -o app main.cc unit.o",
                  "strip -N DW.ref.__gxx_personality_v0 app")
    assert not project.patch()


def assemble(project, code, *values):
    project.write(unit_s=f"""
        .globl hot; .type hot, @function; .type other, @function
        {code}
        .section .note.GNU-stack, "", @progbits
        """, main_c=main_that_prints("long hot(long);", *values))
    project.shell("gcc -o app main.c unit.s")


def test_a_cold_part_may_lead_back_to_a_loop_under_the_jump(project):
    assemble(project, """
        other: add $100, %rax; {disp32} jmp 2f; .size other, . - other
        hot: xor %eax, %eax
        1: add %rdi, %rax; test $3, %dil; {disp32} jz other
        2: dec %rdi; jnz 1b; ret; .size hot, . - hot""", "hot(9)")
    assert "just after its entry" in project.patch(objects=())


@pytest.mark.parametrize("code, reason", [
    ("other: adc %rdi, %rax; ret; .size other, . - other\n"
     "hot: mov %rdi, %rax; stc; call other; ret", "flags"),
    ("other: lea 1(%rdi), %rax; ret; .size other, . - other\n"
     "hot: cmp $5, %rdi; call other; adc $0, %rax; ret", "flags"),
    ("other: add %rdi, %rax; adc $0, %rax; ret; .size other, . - other\n"
     "hot: mov %rdi, %rax; call other; ret", "")])
def test_assembly_may_pass_flags_through_a_call(project, code, reason):
    """An object cannot say so of a function that it only names."""
    assemble(project, code + "; .size hot, . - hot", "hot(3)")
    refusal = project.patch(objects=())
    assert reason in refusal and bool(reason) == bool(refusal)
