"""ordo optimize: which starts it admits, what it ships, and what its run is good for."""
import json
import signal
import subprocess
import time

import pytest

from support import cpu_has, run

# Unoptimised, each of these takes several times as long as in any other build.
MIX = """
#include <stdint.h>
uint64_t state[4] = { 1, 2, 3, 4 };
int bystander(int a, int b) { int sum = 0; while (a < b) sum += a++ * b; return sum; }
__attribute__((noinline)) uint64_t mix(uint64_t a)
{
    for (int i = 0; i < 48; i++) a = (a << 7 | a >> 57) + state[i & 3];
    return a;
}
__attribute__((noinline)) uint64_t stir(uint64_t a)
{
    for (int i = 0; i < 48; i++) a = (a ^ a >> 9) + state[i & 3];
    return a;
}
uint64_t compute(void) { return state[0] = mix(state[1]) ^ stir(state[2]); }
"""
MAIN = """
#include <stdint.h>
#include <stdio.h>
uint64_t compute(void), mix(uint64_t), stir(uint64_t);
int bystander(int, int);
int main(void)
{
    for (uint64_t i = 0; i < 50; i++)
        printf("%lx %lx %lx %d\\n", compute(), mix(i << i), stir(~i), bystander(i, 40));
}
"""


def output_with(ordo, unit):
    ordo.write("main.c", MAIN)
    run("gcc", "main.c", unit, "-o", "main", cwd=ordo.folder)
    return run(ordo.folder / "main").stdout


def instructions(ordo, unit, function):
    listing = run("objdump", "-d", "--no-show-raw-insn", "--no-addresses",
                  f"--disassemble={function}", unit, cwd=ordo.folder).stdout
    return listing.partition(f"<{function}>:")[2].partition("Disassembly")[0].split()


def reasons(result):
    return {start["name"]: start.get("reason") for start in result["starts"]}


def test_the_winner_is_a_drop_in_and_its_run_goes_on(ordo):
    ordo.write("mix.c", MIX)
    result = ordo.json("optimize", "mix.c", "-O0", "--cc", "gcc", "--function", "mix", "--entry",
                       "compute", "--budget", "3s", "-o", "run")
    assert result["reference"] == "gcc -O0" and result["proof"]["verdict"] == "equal"
    assert {"gcc -O0", "gcc -O2", "clang -O2"} <= set(reasons(result))
    assert [function["name"] for function in result["functions"]] == ["mix"]
    if result["start"] != "gcc -O0":
        assert result["proof"]["against"] == "the machine code of " + result["start"]
        assert result["start_gain"] in [start["gain"] for start in result["starts"]]
    expected = output_with(ordo, "mix.c")
    assert output_with(ordo, "run/best.o") == output_with(ordo, "run/best.s") == expected

    ordo("emit", "run", "--schedule", "baseline", "-o", "baseline.o")
    for function in "bystander", "stir":
        shipped = instructions(ordo, "run/best.o", function)
        assert shipped and shipped == instructions(ordo, "baseline.o", function)
    ordo("emit", "run", "--schedule", "best", "-o", "again.o")
    assert instructions(ordo, "again.o", "mix") == instructions(ordo, "run/best.o", "mix")
    assert ordo.json("analyze", "run")["start"] == result["start"]
    ordo("report", "run", "-o", "run.html")

    resumed = ordo.json("optimize", "run", "-o", "run", "--resume", "--budget", "1s")
    assert resumed["builds"] == result["builds"] and resumed["measured"] >= result["measured"]
    assert output_with(ordo, "run/best.o") == expected


def test_the_hot_functions_end_in_one_object(plain_ordo):
    ordo = plain_ordo
    ordo.write("mix.c", MIX)
    result = ordo.json("optimize", "mix.c", "-O0", "--budget", "4s", "-o", "run")
    names = [function["name"] for function in result["functions"]]
    assert names and set(names) <= {"mix", "stir"} and result["function"] == names[0]
    assert result["entry"] == "compute"
    assert 0 < sum(function["share"] for function in result["functions"]) <= 1.001
    assert output_with(ordo, "run/best.o") == output_with(ordo, "mix.c")
    ordo("emit", "run", "--schedule", "best", "-o", "again.o")


def optimize_briefly(ordo, source, *options, budget="2s"):
    ordo.write("kernel.c", source)
    return ordo.json("optimize", "kernel.c", *options, "--budget", budget, "-o", "run")


def assert_left_out(result, name, words):
    reason = reasons(result)[name]
    if "no time" in (reason or ""):
        pytest.skip(f"this machine is too busy to compile with {name} within the budget")
    assert words in reason and not result["start"].startswith(name.split()[0])


@pytest.mark.skipif(not cpu_has("fma"), reason="nothing is fused without FMA")
def test_other_fusions_are_left_out_even_where_the_data_hides_them(plain_ordo):
    source = """
    double a = 1, b = 2, c = 4, d = 8;
    double compute(void) { return a * b + c * d; }
    """
    assert_left_out(optimize_briefly(plain_ordo, source, budget="1s"), "gcc", "fuse")


def test_other_rounding_shows_even_if_the_kernels_data_is_exact(plain_ordo):
    source = """
    double a[16] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 }, sums[14];
    void compute(void)
    {
        for (int i = 0; i < 14; i++)
    #ifdef __clang__
            sums[i] = (a[i] + a[i + 1]) + a[i + 2];
    #else
            sums[i] = a[i] + (a[i + 1] + a[i + 2]);
    #endif
    }
    """
    assert_left_out(optimize_briefly(plain_ordo, source), "gcc -O2", "on another input, sums")


def test_a_start_that_branches_on_a_secret_is_left_out(plain_ordo):
    source = """
    long compute(const long *secret)
    {
    #ifdef __clang__
        volatile long slow = 0;
        for (int i = 0; i < 300; i++) slow = slow * 3;
        return secret[1] & -(secret[0] & 1);
    #else
        if (secret[0] & 1) { __asm__ volatile("nop"); return secret[1]; }
        return 0;
    #endif
    }
    """
    result = optimize_briefly(plain_ordo, source, "--args", "buf:16", "--data", "fixed")
    assert_left_out(result, "gcc -O2", "a branch")


@pytest.mark.skipif(not cpu_has("bmi2"), reason="the start would not run")
def test_a_start_beyond_the_users_processor_is_left_out(plain_ordo):
    source = """
    unsigned long x = 77;
    unsigned long compute(void)
    {
        unsigned long y = x << 61 | x >> 3;
    #ifndef __clang__
        __asm__("rorx $3, %1, %0" : "=r"(y) : "r"(x));
    #endif
        return y;
    }
    """
    result = optimize_briefly(plain_ordo, source, "--march", "x86-64")
    assert_left_out(result, "gcc -O2", "BMI2")
    assert not any("x86-64-v" in name for name in reasons(result))


def test_fast_math_and_objects_have_one_start(ordo):
    ordo.write("sum.c", "float x[64]; float compute(void) "
                        "{ float s = 0; for (int i = 0; i < 64; i++) s += x[i]; return s; }")
    loose = ordo.json("optimize", "sum.c", "--cflags=-ffast-math", "--budget", "0.5s", "-o", "a")
    assert loose["builds"] == 1 and loose["proof"]["against"] == "the input's machine code"
    built = ordo.json("optimize", "a/best.o", "--returns", "f32", "--budget", "0.5s", "-o", "b")
    assert list(reasons(built)) == [built["start"]] == ["a/best.o"] and built["start_gain"] == 0


def test_ctrl_c_writes_the_best_so_far(ordo):
    ordo.write("mix.c", MIX)
    command = [ordo.binary, "optimize", "mix.c", "--function", "mix", "--entry", "compute",
               "--budget", "10m", "-o", "run", "--json"]
    with subprocess.Popen(command, cwd=ordo.folder, stdout=subprocess.PIPE, text=True) as process:
        log = ordo.folder / "run" / "run.msgpack"
        while process.poll() is None and not (log.exists() and b"placements" in log.read_bytes()):
            time.sleep(0.02)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 0 and result["proof"]["verdict"] == "equal"
    assert output_with(ordo, "run/best.o") == output_with(ordo, "mix.c")


WIDE_PRODUCT = """
#include <stdint.h>
uint64_t words[4] = { 3, 5, 7, 11 };
uint64_t compute(void)
{
    unsigned __int128 sum = 0;
    uint64_t mixed = 0;
    for (int i = 0; i < 4; i++) {
        sum = (unsigned __int128)words[i] * words[0] + words[3 - i] + (uint64_t)(sum >> 64);
        mixed ^= sum;
    }
    return mixed + (uint64_t)(sum >> 64);
}
"""


def test_plain_integer_code_gets_a_start_from_ir(plain_ordo):
    plain_ordo.write("product.c", WIDE_PRODUCT)
    result = plain_ordo.json("optimize", "product.c", "--function", "compute", "--budget", "2s",
                             "-o", "run")
    assert reasons(result)["selected from IR"] is None


@pytest.mark.parametrize("storage, is_pruned", [("", True), ("static", False)])
def test_other_builds_leave_out_the_rest_of_a_large_unit(plain_ordo, storage, is_pruned):
    """Without the function that sets it, a static variable would pass for a constant."""
    source = f"""
    {storage} long factor;
    void prepare(void) {{ factor = 3; }}
    void other(void)
    {{
    #ifndef __clang__
        this is no C;
    #endif
    }}
    void filler(void) {{ __asm__(".fill 5000, 1, 0x90"); }}
    long compute(const long *numbers) {{ return numbers[0] * factor + numbers[1] % 7; }}
    """
    result = optimize_briefly(plain_ordo, source, "--args", "buf:16", "--data", "fixed",
                              budget="6s")
    if is_pruned:
        assert reasons(result).get("gcc -O2") != "the compiler fails" and result["builds"] > 2
    else:
        assert_left_out(result, "gcc -O2", "the compiler fails")
