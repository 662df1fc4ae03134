"""Real functions go through `ordo explore`, which compares what each schedule computes."""
import pytest

from emit_support import PROGRAMS
from support import run

FEATURES, DRIVER = PROGRAMS / "features.c", PROGRAMS / "driver.c"
QUICK = ("--samples", "1", "--calls", "1", "--warmup", "0", "--backend", "tsc", "-o", "run")
TWO = "buf:512,77"


def explore(ordo, *arguments, count=8):
    result = ordo.json("explore", *arguments, "--block", "all", "--sample", count, *QUICK)
    assert result["verified"] == result["measured"] == min(count, int(result["schedules"]))


@pytest.mark.parametrize("function, options", [
    ("crowded", ("--args", TWO, "--cc", "gcc", "--mode", "latency")),
    ("jump_table", ("--args", TWO)),
    ("cold_part", ("--args", TWO, "--cc", "gcc")),
    ("red_zone", ("--args", TWO, "--cflags", "-fstack-protector-all -fcf-protection")),
    ("variable_frame", ("--args", TWO)),
    ("thread_local_data", ("--args", TWO, "--cflags", "-fPIC")),
    ("variables", ("--args", TWO, "--cflags", "-fPIC")),
    ("passes_stack_arguments", ("--args", "buf:512,1,2,3,4,5,6,7", "--cc", "gcc")),
    ("floating", ("--args", "f64:8,0.5")),
    ("tail_call", ("--entry", "exercise", "--args", TWO)),
])
def test_sources(plain_ordo, function, options):
    explore(plain_ordo, FEATURES, DRIVER, "--function", function, *options)


@pytest.mark.parametrize("function, options", [
    ("two_results", ("--returns", "i128")),
    ("neighbour", ("--entry", "calls_neighbour", "--returns", "i64")),
])
def test_objects(ordo, function, options):
    run("gcc", "-O2", "-c", FEATURES, DRIVER, cwd=ordo.folder)
    explore(ordo, "features.o", "driver.o", "--function", function, "--args", TWO, *options)


def test_the_images_own_copying_routines(plain_ordo):
    explore(plain_ordo, PROGRAMS / "copies.c", "-O1", "--cflags", "-fno-builtin", count=1)


def test_timed_code_may_call_libm(plain_ordo):
    plain_ordo.write("waves.c", "#include <math.h>\n"
                     "double compute(double *x) { return sin(x[0]) * x[1] + cbrt(x[2]) * x[3]; }")
    explore(plain_ordo, "waves.c", "--args", "f64:4", count=2)
