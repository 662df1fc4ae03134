"""A version for each CPU model. Each tells which it is, and QEMU plays the processors."""
import shutil

import pytest

from emit_support import PROGRAMS, code_of, explore_once, give_winner, output_of
from support import BUILD, Ordo, run

pytestmark = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")

UNIT = """
static long calls;
static void leave(void (**step)(void)) { calls += 10; }
long count(void) { return calls; }

__attribute__((noinline)) long f(void (*step)(void), void **self)
{
    void (*guard)(void) __attribute__((cleanup(leave))) = step;
    __asm__ volatile(USES);
    if (self)
        *self = f;
    if (step)
        step();
    return calls++, VERSION;
}

long (*const in_data)(void (*)(void), void **) = f;
void *in_code(void) { return f; }
long inside(void) { return f(0, 0) + 100; }
"""
MAIN = """
#include <pthread.h>
#include <stdio.h>
long f(void (*)(void), void **), inside(void), count(void);
extern void *const in_data;
void *in_code(void), *volatile own = f;
static long early;
__attribute__((constructor)) static void start(void) { early = f(0, 0); }
static void unwind(void) { pthread_exit(0); }
static void end(void **self) { printf("%ld", count()); }
int main(void)
{
    void *self __attribute__((cleanup(end)));
    long version = f(0, &self);
    printf("%ld %ld %ld ", early, version, inside() - 100);
    printf("%d ", self == f && own == f && in_data == f && in_code() == f);
    f(unwind, 0);
}
"""
# The number of its version, what that uses, and the host of its run.
MODELS = {
    "haswell": (1, "vpor %ymm0, %ymm0, %ymm0", "Intel(R) Core(TM) i7-4770", 6, 60),
    "epyc": (2, "rorx $0, %rbx, %rbx", "AMD EPYC 7601", 23, 1),
    "nehalem": (3, "nop", "Common KVM processor", 6, 26),
    "skylake": (4, "vporq %zmm0, %zmm0, %zmm0", "Intel(R) Xeon(R) Gold 6130", 6, 85),
}
CHOICES = {"Haswell": 1, "EPYC": 2, "Nehalem": 3, "Broadwell": 0}
NEAR_MISSES = ("Haswell,-avx2", "Haswell,-xsave", "Haswell,level=5", "Haswell,vendor=AuthenticAMD",
               "EPYC,-bmi2", "EPYC,family=24", "EPYC,model=17", "Skylake-Server,-avx512f", "qemu64")
FLAGS = ("-O2", "-fPIC", "-fexceptions", "-fcf-protection", "-ffunction-sections",
         "-fdata-sections")


def host_of(model):
    return dict(zip(("cpu", "family", "model"), MODELS[model][2:]))


def compile_version(ordo, output, version=0, uses="", *flags):
    run("gcc", *FLAGS, *flags, f"-DVERSION={version}", f'-DUSES="{uses}"', "-c", "unit.c",
        "-o", output, cwd=ordo.folder)
    return ordo.folder / output


def emulate(cpu, program):
    return run("qemu-x86_64", "-cpu", cpu, program, timeout=60).stdout


def check_choices(program, choices):
    for cpu, version in choices.items():
        assert emulate(cpu, program) == f"{version} {version} {version} 1 43", cpu


def link(ordo, unit, kind="pie"):
    if kind == "shared":
        assert run("gcc", "-shared", "-Wl,-z,text", unit, "-o", "unit.so",
                   cwd=ordo.folder).stderr == ""
        unit = ordo.folder / "unit.so"
    output_of(ordo.folder, "gcc", "-pie" if kind == "shared" else f"-{kind}", "main.o", unit)
    return ordo.folder / "program"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    ordo = Ordo(BUILD / "ordo", tmp_path_factory.mktemp("runs"))
    ordo.write("unit.c", UNIT)
    run("gcc", "-fexceptions", "-c", ordo.write("main.c", MAIN), cwd=ordo.folder)
    plain = explore_once(ordo, "plain", compile_version(ordo, "unit.o"), "--function", "count")
    give_winner(plain, plain, ordo.folder / "unit.o")  # which leaves the samples out
    for model, (version, uses, *_) in MODELS.items():
        give_winner(plain, ordo.folder / model, compile_version(ordo, "won.o", version, uses),
                    function="f", host=host_of(model))
    return ordo.folder


@pytest.fixture
def project(build, runs, tmp_path, monkeypatch):
    monkeypatch.setenv("ORDO_NOTES", "")
    return Ordo(build / "ordo", shutil.copytree(runs, tmp_path / "a café"))


@pytest.mark.parametrize("kind, unit", [("static", "all.o"), ("pie", "all.s"), ("shared", "all.o")])
def test_each_model_gets_its_version_at_one_address_and_can_unwind(project, kind, unit):
    assert project("emit", *MODELS, "--dispatch", "-o", unit).stderr == ""
    check_choices(link(project, unit, kind), CHOICES)


def test_a_cpu_that_differs_or_lacks_a_feature_gets_the_compilers_code(project):
    project("emit", *MODELS, "--dispatch", "-o", "all.o")
    check_choices(link(project, "all.o", "static-pie"), dict.fromkeys(NEAR_MISSES, 0))
    assert code_of(project.folder / "all.o", "f.default") == code_of(project.folder / "unit.o", "f")


def make_run(project, baseline, winner=None, model="epyc", **changes):
    give_winner(project.folder / "plain", project.folder / model, winner or baseline,
                **{"function": "f", "host": host_of(model), "baseline": baseline, **changes})
    return model


def dispatch(project, *arguments, status=1):
    """Returns what ordo says."""
    said = project.error("emit", *arguments, "--dispatch", "-o", "all.o", status=status)
    assert (project.folder / "all.o").exists() == (status == 0)
    return said


def test_runs_that_do_not_belong_together_are_refused(project):
    unit, edited = project.folder / "unit.o", project.folder / "won.o"
    assert "both for family6-model60" in dispatch(project, "haswell", "haswell")
    assert "leave out --march" in dispatch(project, "haswell", "--march", "x86-64", status=2)
    assert "one function" in dispatch(project, "haswell", make_run(project, unit, function="count"))
    assert "different code for 'f'" in dispatch(project, "haswell", make_run(project, edited))
    assert "nothing to choose" in dispatch(project, make_run(project, unit, edited, improved=False))
    assert "epyc has no confirmed gain" in dispatch(project, "epyc", "haswell", status=0)
    check_choices(link(project, "all.o"), {"EPYC": 0, "Haswell": 1})


def test_runs_for_each_machines_own_cpu_get_a_remedy(project):
    for model, march in (("haswell", "haswell"), ("epyc", "znver1")):
        project.write("made", f"gcc\0gcc 12\0{march}\0-O2\0")
        run("objcopy", "--add-section", ".ordo.provenance=made", "unit.o", "native.o",
            cwd=project.folder)
        make_run(project, project.folder / "native.o", model=model)
    assert "--march x86-64" in dispatch(project, "haswell", "epyc")
    assert "compiled for znver1" in dispatch(project, "epyc", status=0)


def test_what_could_not_be_chosen_safely_is_refused(project):
    odd = compile_version(project, "odd.o", 1, "clzero")
    assert "no test" in dispatch(project, make_run(project, project.folder / "unit.o", odd))
    project.write("unit.c", "static void *f(void) { return f; } void *g(void) { return f; }")
    static = compile_version(project, "f.o")
    assert "its own address" in dispatch(project, make_run(project, static))


def test_the_store_dispatches_between_models_and_shares_a_single_entry(project):
    def build(choices, **environment):
        said = project("cc", "gcc", *FLAGS, "-DVERSION=0", '-DUSES=""', "-c", "unit.c",
                       env=environment).stderr
        check_choices(link(project, "unit.o"), choices)
        return said

    project("keep", "nehalem")
    assert build({"EPYC": 3}) == ""
    assert build({"EPYC": 0, "Nehalem": 3}, ORDO_DISPATCH="1") == ""
    project("keep", "haswell", "epyc")
    assert build(CHOICES, ORDO_STRICT="1") == ""
    assert build({"EPYC": 3}, ORDO_CPU="family6-model26") == ""

    project("keep", make_run(project, project.folder / "won.o"))
    said = build({"EPYC": 0, "Haswell": 1})
    assert said.count("\n") == 1 and "the compiler's code on family23-model1" in said


def test_versions_share_the_units_state_and_bring_their_tables(project):
    functions = "constants strings helper state threaded calls own_state choice escapes".split()
    command = ("gcc", "-O2", "-g", "-ffunction-sections", "-fdata-sections", "-c",
               PROGRAMS / "graft_unit.c")
    folder = project.folder
    run(*command, "-DBUILD=0", "-o", "host.o", cwd=folder)
    run(*command, "-DBUILD=1000", "-o", "won.o", cwd=folder)
    run("gcc", "-c", PROGRAMS / "graft_main.c", "-o", "main.o", cwd=folder)
    for name in functions:
        give_winner(folder / "plain", folder / name, folder / "won.o", function=name,
                    host=host_of("epyc"), baseline=folder / "host.o")
    project("keep", *functions)
    project("cc", *command, "-DBUILD=0", "-o", "all.o",
            env={"ORDO_DISPATCH": "1", "ORDO_STRICT": "1"})
    before = run(link(project, "host.o")).stdout
    program = link(project, "all.o")
    assert emulate("Haswell", program) == before
    assert emulate("EPYC", program).splitlines() == [
        " ".join([name, *(str(int(n) + 1000 * (name in functions)) for n in numbers)])
        for name, *numbers in map(str.split, before.splitlines())]
