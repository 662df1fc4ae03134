"""What other code counts on: its pointers, its registers and its hooks."""
import re

import pytest

from emit_support import CLANG, Elf, check_emitted, unwind_rows
from support import run

# Enough independent work to make renaming want every register that it can get.
CROWD = "".join(f"p[{i}] = (p[{i} + 12] * 77 ^ p[{i} + 24]) - (p[{i} + 36] >> 2);"
                for i in range(12))
PLAIN = ("-O2", "-fno-tree-vectorize", "-fno-tree-slp-vectorize")
PRINT = "#include <stdio.h>\n#include <stdint.h>\n"


@pytest.mark.parametrize("compiler", [None, "gcc", CLANG])
@pytest.mark.parametrize("base, distance", [
    ("first", "gap"), ("first", "*(volatile long *)&gap"), ("first", "gap / 8 * 8"),
    ("first", "(signed char)gap"), ("own", "gap - (uintptr_t)own + (uintptr_t)first"),
])
def test_an_integer_added_to_an_address_may_lead_anywhere(plain_ordo, compiler, base, distance):
    plain_ordo.write("f.c", PRINT + "long first[2], second[2];\n"
                     "long f(long gap, long x) { long own[2];"
                     f"*(long *)((uintptr_t){base} + ({distance})) = x * x * x;"
                     "return second[0] + 5 * second[1]; }")
    plain_ordo.write("main.c", PRINT + "extern long first[], second[]; long f(long, long);\n"
                     'int main(void) { printf("%ld", f((long)second - (long)first, 3)); }')
    if compiler:
        flags = ("-O2", "-fPIE")
        check_emitted(plain_ordo, "f.c", compiler, flags)
    else:
        assert check_emitted(plain_ordo, "f.c") == "27"


@pytest.mark.parametrize("place, edges", [("first[i]", False),
                                          ("*(long *)((uintptr_t)first + 8 * i)", True)])
def test_a_counter_is_trusted_only_where_the_ir_bounds_it(ordo, place, edges):
    ordo.write("f.c", PRINT + "long first[64], second[64]; void compute(long n) {"
               f"for (long i = 0; i < n; i++) {{ {place} = i; second[i] *= 3; }} }}")
    blocks = ordo.json("show", "f.c", "-O1", "--march", "x86-64")["blocks"]
    assert edges == any(edge["kind"] == "memory" and block["selected"]
                        for block in blocks for edge in block["edges"])


@pytest.mark.parametrize("index, edges", [("movzbl %sil,%ecx", 0), ("mov %rsi,%rcx", 1)])
def test_a_small_index_stays_among_constants(ordo, index, edges):
    ordo.write("f.s", f".globl compute\ncompute: {index}\nlea table(%rip),%rdx\nmovl $1,b(%rip)\n"
               "mov (%rdx,%rcx,4),%eax\nret\n.comm b,4\n.section .rodata\ntable: .zero 1024\n")
    shown = ordo.json("show", "f.s")["blocks"][0]
    assert sum(edge["kind"] == "memory" for edge in shown["edges"]) == edges


@pytest.mark.parametrize("compiler", [None, CLANG])
@pytest.mark.parametrize("kind, count", [("double", 14), ("long", 11)])
def test_a_callee_may_take_arguments_in_any_register(plain_ordo, compiler, kind, count):
    head = f"__attribute__((regcall)) {kind} g({','.join(f'{kind} a{i}' for i in range(count))})"
    plain_ordo.write("f.c", f"{head}; {kind} f({kind} *p) {{ return 2 * g("
                     + ",".join(f"p[{i}] * p[{i + 15}] - p[{i + 30}]" for i in range(count))
                     + "); }")
    plain_ordo.write("main.c", PRINT + f"{kind} f({kind} *); {head} {{ return "
                     + "+".join(f"{i + 1} * a{i}" for i in range(count)) + "; }\n"
                     f"int main(void) {{ {kind} p[45]; for (int i = 0; i < 45; i++) p[i] = i;"
                     'printf("%f", (double)f(p)); }')
    check_emitted(plain_ordo, "f.c", compiler, ("-O2", "-fPIE"), linker=CLANG)


@pytest.mark.parametrize("is_source", [False, True])
@pytest.mark.parametrize("register", ["rbx", "r12", "r15"])
@pytest.mark.parametrize("way", ["variable", "flag"])
def test_a_reserved_register_is_not_borrowed(plain_ordo, register, way, is_source):
    variable = f'register long steps asm("{register}");\n'
    flags = (*PLAIN, *([f"-ffixed-{register}"] if way == "flag" else []))
    plain_ordo.write("f.c", (variable if way == "variable" else "")
                     + f"void step(void); long f(long *restrict p) {{ {CROWD} step(); return 0; }}")
    plain_ordo.write("main.c", PRINT + variable + "long f(long *); void step(void) { steps++; }\n"
                     "int main(void) { long p[48] = { 0 }, kept = steps; steps = 41; f(p);"
                     'printf("%ld", steps); steps = kept; }')
    options = ("--cc", "gcc", "--march", "x86-64", "--cflags", " ".join(flags))
    assert check_emitted(plain_ordo, "f.c", None if is_source else "gcc", flags,
                         options=options if is_source else ()) == "42"


@pytest.mark.parametrize("register", ["r10", "r11"])
@pytest.mark.parametrize("change", ["steps += p[0];", "steps = p[0] + 41;"])
def test_an_object_shows_a_scratch_register_to_be_a_variable(plain_ordo, register, change):
    variable = f'register long steps asm("{register}");\n'
    plain_ordo.write("f.c", variable + f"void f(long *restrict p) {{ {change} {CROWD} }}")
    plain_ordo.write("main.c", PRINT + variable + "void f(long *);\n"
                     "int main(void) { long p[48] = { 1 }; steps = 41; f(p);"
                     'printf("%ld", steps); }')
    assert check_emitted(plain_ordo, "f.c", "gcc", (*PLAIN, "-w")) == "42"


@pytest.mark.parametrize("compiler, convention", [
    ("gcc", "ms_abi"), (CLANG, "ms_abi"), (CLANG, "preserve_most"), (CLANG, "preserve_all"),
    (CLANG, "regcall"),
])
@pytest.mark.parametrize("kind", ["long", "double"])
def test_an_object_may_keep_another_convention(plain_ordo, compiler, convention, kind):
    head = f"__attribute__(({convention})) void f({kind} *restrict p)"
    name = 'asm("f")' if convention != "regcall" else ""
    plain_ordo.write("f.c", f"{head} {name}; {head} {{"
                     + "".join(f"p[{i}] = p[{i + 12}] * 3 + 7;" for i in range(12)) + "}")
    hold = "".join(f'asm volatile("" : "+r"(n{i}), "+x"(x{i}));' for i in range(13))
    plain_ordo.write("main.c", PRINT + f"{head} {name}; {kind} p[24]; int main(void) {{"
                     + "".join(f"long n{i} = {i}; double x{i} = {i};" for i in range(13))
                     + f'{hold} f(p); {hold} printf("%g", 0'
                     + "".join(f"+ n{i} + x{i}" for i in range(13)) + "); }")
    flags = (*PLAIN, "-fno-asynchronous-unwind-tables")
    assert check_emitted(plain_ordo, "f.c", compiler, flags, linker=CLANG,
                         function="f" if name else "__regcall3__f") == "156"


@pytest.mark.parametrize("convention, is_free", [("sysv_abi", True), ("ms_abi", False)])
def test_vzeroupper_does_not_show_the_convention(ordo, convention, is_free):
    ordo.write("f.c", f"__attribute__(({convention})) void f(double *restrict p) {{"
               + "".join(f"p[{i}] = p[{i + 12}] * 3 + 7;" for i in range(12))
               + 'asm volatile("vzeroupper"); }')
    run("gcc", *PLAIN, "-mavx", "-c", "f.c", cwd=ordo.folder)
    shown = ordo("show", "f.o", "--function", "f").stdout
    assert bool(re.search(r"xmm([6-9]|1\d)", shown)) == ("xmm9" in shown) == is_free


def test_an_object_may_return_more_registers_than_c_does(plain_ordo):
    head = "struct four { long a, b, c, d; }; __attribute__((swiftcall)) struct four f(long *p)"
    plain_ordo.write("f.c", head + "{ return (struct four){"
                     + ",".join(f"p[{i}] * 77 ^ p[{i + 4}] * 79" for i in range(4)) + "}; }")
    plain_ordo.write("main.c", PRINT + head + "; int main(void) { long p[8] = { 1, 2, 3, 4 };"
                     'struct four r = f(p); printf("%ld %ld %ld %ld", r.a, r.b, r.c, r.d); }')
    assert check_emitted(plain_ordo, "f.c", CLANG, PLAIN, linker=CLANG) == "77 154 231 308"


def entry_of(path):
    elf = Elf(path)
    _, _, _, section, start, size = next(symbol for symbol in elf.symbols if symbol[0] == "f")
    called = [(offset - start, name) for offset, _, name, _ in elf.relocations(section)
              if 0 <= offset - start < size]
    return elf.bytes(elf.sections[section])[start:][:size], called


@pytest.mark.parametrize("compiler, flags, length", [
    ("gcc", "-pg -mfentry -fno-pie", 5),
    ("gcc", "-pg -mfentry -fPIC", 6),
    ("gcc", "-pg -mfentry -mcmodel=large -fno-pie", 13),
    ("gcc", "-pg -mfentry -mnop-mcount -fno-pie", 5),
    ("gcc", "-pg -mfentry -mrecord-mcount -fcf-protection -fno-pie", 9),
    ("gcc", "-pg -fno-pie", 9),
    ("gcc", "-fpatchable-function-entry=7", 7),
    ("gcc", "-fpatchable-function-entry=5 -fcf-protection", 9),
    ("gcc", "-fcf-protection", 4),
    (CLANG, "-pg -mfentry", 5),
    (CLANG, "-fpatchable-function-entry=5", 5),
    (CLANG, "-fxray-instrument -fxray-instruction-threshold=1", 11),
])
def test_entry_hooks_stay_first(plain_ordo, compiler, flags, length):
    ordo = plain_ordo
    ordo.write("f.c", f"void f(long *restrict p) {{ {CROWD} }}")
    run(compiler, *PLAIN, *flags.split(), "-c", "f.c", cwd=ordo.folder)
    code, called = entry_of(ordo.folder / "f.o")
    versions = set()
    for seed in range(4):
        ordo("emit", "f.o", "--function", "f", "--block", "all", "--schedule", "random",
             "--seed", seed, "-o", "out.o")
        new_code, new_called = entry_of(ordo.folder / "out.o")
        assert new_code[:length] == code[:length] and new_called == called
        versions.add(new_code)
    assert len(versions) > 1


@pytest.mark.parametrize("placement", ["-fno-pie", "-fPIC"])
def test_nothing_is_saved_before_a_hook_that_is_called_through_a_register(plain_ordo, placement):
    plain_ordo.write("f.c", f"void f(long *restrict p) {{ {CROWD} }}")
    show = ("show", "f.c", "--function", "f", "--cc", "gcc", "--block", "all", "--cflags")
    flags = f"-fno-tree-vectorize -fno-tree-slp-vectorize -mcmodel=large {placement}"
    assert plain_ordo.json(*show, flags)["saved"]
    assert not plain_ordo.json(*show, f"{flags} -pg -mfentry")["saved"]


EXITS = ("long f(long *restrict p, long n, long (*g)(long)) { if (n == 2) return g(p[1] * 3);"
         "if (n == 4) return g(p[2] * 3 + p[7]) + p[5] + n;"
         f"if (n == 6) {{ {CROWD} return g(n) * p[3]; }} {CROWD} return 0; }}")


def listings(ordo, *flags):
    """Of gcc's f, and then of random schedules: the file and its instructions."""
    ordo.write("f.c", EXITS)
    run("gcc", *PLAIN, *flags, "-c", "f.c", "-o", "0.o", cwd=ordo.folder)
    for seed in range(5):
        if seed:
            ordo("emit", "0.o", "--function", "f", "--block", "all", "--schedule", "random",
                 "--seed", seed, "-o", f"{seed}.o")
        path = ordo.folder / f"{seed}.o"
        text = run("objdump", "-d", "--no-show-raw-insn", "--no-addresses", path)
        yield path, " ".join(re.findall(r"^\t(\w+)", text.stdout, re.MULTILINE))


@pytest.mark.parametrize("flags, sequence", [
    ("-mharden-sls=all", "(ret|jmp) int3"),
    ("-pg -mfentry -minstrument-return=nop5", "nopl (ret|jmp)"),
])
def test_guards_stay_beside_what_they_guard(plain_ordo, flags, sequence):
    counts = {len(re.findall(sequence, text)) for _, text in listings(plain_ordo, *flags.split())}
    assert len(counts) == 1 and counts != {0}


def test_an_unwind_rule_after_a_guard_is_kept(plain_ordo):
    frames = [[dict(rules)["CFA"] for _, rules in unwind_rows(path)[-1][2]]
              for path, _ in listings(plain_ordo, "-mharden-sls=all")]
    assert len(frames[0]) > 3 and all(frame == frames[0] for frame in frames)
