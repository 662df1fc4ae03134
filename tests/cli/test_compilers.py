"""The baseline is the user's compiler's own, and what ordo learns of it holds under their flags."""
import re
import shutil

import pytest

from support import LLVM_MAJOR, needs, run

OWN = f"clang-{LLVM_MAJOR}"
COMPILERS = [OWN, "gcc", needs("clang-22")]
PRODUCT = "long compute(long *p) { return p[0] * p[1] + p[2]; }\n"


def emit_baseline(ordo, source, *options):
    ordo("emit", source, *options, "--schedule", "baseline", "-o", "baseline.o")
    return ordo.folder / "baseline.o"


def as_given(ordo, form, text, *flags):
    """The C file, or the IR that ordo's clang makes of it."""
    source = ordo.write("k.c", text)
    if form == "ir":
        run(OWN, "-O2", *flags, "-S", "-emit-llvm", source, cwd=ordo.folder)
    return "k.ll" if form == "ir" else source


def relocations(path):
    found = re.findall(r"(R_X86_64_\w+) +\w+ (\w\S*)", run("readelf", "-Wr", path).stdout)
    return sorted(found)


@pytest.mark.skipif(not shutil.which("ld.lld"), reason="needs lld")
@pytest.mark.parametrize("form", ["c", "ir"])
def test_constructors_run_under_lld(ordo, form):
    source = as_given(ordo, form, "volatile long k; long compute(void) { return k; }\n"
                      "__attribute__((constructor)) static void start(void) { k = 42; }")
    ordo.write("main.c", "long compute(void); int main(void) { return compute(); }")
    run("gcc", "-fuse-ld=lld", "main.c", emit_baseline(ordo, source), cwd=ordo.folder)
    run(ordo.folder / "a.out", status=42)


@pytest.mark.parametrize("compiler, form, flags, wanted", [
    (OWN, "c", "-fPIC", "GOTPCRELX"),
    (OWN, "ir", "-fPIC", "GOTPCRELX"),
    (OWN, "c", "-fPIC -femulated-tls", "__emutls_get_address"),
    (OWN, "ir", "-fPIC -femulated-tls", "__emutls_get_address"),
    (OWN, "c", "-fPIE -mcmodel=large", "GOTPC64"),
    ("gcc", "c", "-fno-pie -mcmodel=large", "R_X86_64_64"),
    needs("clang-22", "c", "-fPIC -mtls-dialect=gnu2", "TLSDESC"),
])
def test_relocations_are_the_compilers(plain_ordo, compiler, form, flags, wanted):
    source = as_given(plain_ordo, form, "extern long far; extern __thread long mine;\n"
                      "long compute(void) { return far + mine; }", *flags.split())
    run(compiler, "-O2", *flags.split(), "-c", "k.c", cwd=plain_ordo.folder)
    found = relocations(emit_baseline(plain_ordo, source, "--cc", compiler, "--cflags", flags))
    assert found == relocations(plain_ordo.folder / "k.o") and wanted in str(found)


def test_ir_keeps_its_code_model(ordo):
    source = as_given(ordo, "ir", "extern long far; long compute(void) { return far; }",
                      "-mcmodel=large", "-fPIE")
    assert "GOTPC64" in str(relocations(emit_baseline(ordo, source)))


def test_a_builds_own_flags_write_no_files(ordo):
    flags = "-c -o k.o -MD -MF k.d -flto -save-temps -g -gsplit-dwarf -fstack-usage -Werror -Wall"
    for compiler in (OWN, "gcc"):
        ordo("show", ordo.write("k.c", PRODUCT), "--cc", compiler, "--cflags", flags)
    assert [path.name for path in ordo.folder.iterdir()] == ["k.c"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_compiler_and_the_cpu_are_shown_and_stored(plain_ordo, compiler):
    options = (plain_ordo.write("k.c", PRODUCT), "--cc", compiler, "--march", "nehalem")
    number = run(compiler, "-dumpfullversion" if compiler == "gcc" else "-dumpversion").stdout
    plain_ordo("explore", *options, "--args", "buf:24", "--samples", 1, "--backend", "tsc",
               "-o", "run")
    for operands in (options, ["run"]):
        shown = plain_ordo.json("show", *operands)["compiler"]
        assert (shown["command"], shown["cpu"]) == (compiler, "nehalem")
        assert f"version {number.strip()}" in shown["version"]
        assert f"Built by {shown['version']} for nehalem." in plain_ordo("show", *operands).stdout


def test_native_is_resolved_and_an_object_has_no_compiler(ordo):
    source = ordo.write("k.c", PRODUCT)
    target = run("gcc", "-march=native", "-Q", "--help=target").stdout
    assert (ordo.json("show", source, "--cc", "gcc")["compiler"]["cpu"]
            == re.search(r"-march=\s+(\S+)", target)[1])
    run("gcc", "-c", source, cwd=ordo.folder)
    assert ordo.json("show", "k.o")["compiler"] is None


def write_compiler(ordo, name, script):
    path = ordo.write(name, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_compiler_that_does_not_know_the_host(ordo):
    old = write_compiler(ordo, "old", f'exec {OWN} "$@" -march=x86-64')
    options = ("show", ordo.write("k.c", PRODUCT), "--cc", old)
    assert re.search(r"does not know this CPU.* tunes for x86-64.* --cc clang-\d+",
                     ordo(*options).stderr)
    assert not ordo(*options, "--march", "x86-64").stderr


def is_ordered(ordo, text, *options):
    return ordo.json("show", ordo.write("k.c", text), *options)["ordered_memory"]


def publishing(between, before=""):
    return (f"{before}\nlong data, flag;\n"
            f"void compute(long a) {{ data = a * a;\n{between}\nflag = 1; }}")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("between, flags", [
    ("#pragma omp atomic write", "-fopenmp"),
    ("#pragma omp flush", "-fopenmp"),
    ("#ifdef __FAST_MATH__\n__atomic_signal_fence(__ATOMIC_RELEASE);\n#endif", "-ffast-math"),
    ('#ifdef SHARED\n__asm__("pause");\n#endif', "@more"),
])
def test_ordering_is_found_under_the_real_flags(plain_ordo, compiler, between, flags):
    plain_ordo.write("more", "-DSHARED")
    assert not is_ordered(plain_ordo, publishing(between), "--cc", compiler)
    assert is_ordered(plain_ordo, publishing(between), "--cc", compiler, "--cflags", flags)


@pytest.mark.parametrize("between, flags, cause", [
    ('#ifndef __clang__\n__asm__("" ::: "memory");\n#endif', "", "other #if branches"),
    ("#ifndef __clang__\n#pragma omp atomic write\n#endif", "-fopenmp", "other #if branches"),
    ("long nested(void) { return a; }", "", "cannot compile it"),
    ("", "-fplan9-extensions", "rejects one of the flags"),
    ("", "-ftree-parallelize-loops=2", "threads or transactions"),
])
def test_memory_is_strict_where_clang_cannot_tell(plain_ordo, between, flags, cause):
    source = plain_ordo.write("k.c", publishing(between))
    done = plain_ordo("show", source, "--cc", "gcc", "--cflags", flags)
    assert "All memory accesses keep their order" in done.stdout and cause in done.stderr


def test_what_costs_no_freedom_and_no_notice(ordo):
    tuning = "-fno-schedule-insns2 -fno-tree-vectorize --param max-unroll-times=2 -Wlogical-op"
    source = publishing("", "#include <stdatomic.h>\n#include <pthread.h>")
    assert not is_ordered(ordo, source, "--cc", "gcc", "--cflags", tuning)
    ordo.write("k.c", "#include <stdatomic.h>\n"
               "long compute(atomic_long *p) { return atomic_load(p); }")
    assert not ordo("show", "k.c", "--cc", "gcc").stderr


def test_a_wrappers_flags_count(ordo):
    wrapper = write_compiler(ordo, "cc", 'exec gcc -fopenmp "$@"')
    assert is_ordered(ordo, publishing("#pragma omp atomic write"), "--cc", wrapper)


@pytest.mark.skipif(LLVM_MAJOR >= 22 or not shutil.which("clang-22"),
                    reason="needs a clang that is newer than ordo's LLVM")
def test_newer_ir_is_taken_with_its_own_clang(ordo):
    run("clang-22", "-O2", "-S", "-emit-llvm", ordo.write("k.c", PRODUCT), cwd=ordo.folder)
    assert "--cc" in ordo.error("show", "k.ll")
    assert ordo.json("show", "k.ll", "--cc", "clang-22")["ordered_memory"]


@pytest.mark.parametrize("function", ["compute", "inlined"])
def test_gcc_uses_the_profile_or_ordo_says_so(ordo, function):
    """A cold part shows that it was used. To keep a static function, ordo pipes the source in."""
    ordo.write("k.c", """long outside(long);
        static long inlined(long *p) { return p[0] * p[1]; }
        long compute(long *p) { return p[0] ? inlined(p) : outside(outside(p[1]) * p[2]) + 1; }""")
    ordo.write("main.c", """long compute(long *), p[3] = { 1 }; long outside(long x) { return x; }
        int main(void) { for (int i = 0; i < 9999; i++) compute(p); }""")
    options = ("k.c", "--cc", "gcc", "--cflags", "-fprofile-use -Werror", "--function", function)
    assert "k.gcda" in ordo("show", *options).stderr
    run("gcc", "-O2", "-fprofile-generate", "-c", "k.c", cwd=ordo.folder)
    run("gcc", "-fprofile-generate", "main.c", "k.o", cwd=ordo.folder)
    run(ordo.folder / "a.out")
    assert "k.gcda" not in ordo("show", *options).stderr
    assert "compute.cold" in run("nm", emit_baseline(ordo, *options)).stdout
