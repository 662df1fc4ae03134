"""ordo contest: who takes part, who is rejected, and what is stored."""
import shutil

import msgpack
import pytest

from support import KERNELS, cpu_has, run

SUM = """
long x[512], total;
void prepare(void) { for (int i = 0; i < 512; i++) x[i] = 3 * i + 1; }
long compute(void)
{
    long sum = 0;
    for (int i = 0; i < 512; i++) sum += x[i] * x[i];
    total = sum;
    return sum;
}
"""
SUM_OF_SQUARES = sum((3 * i + 1) ** 2 for i in range(512))
LOOP = "for (int i = 0; i < 512; i++) sum += x[i] * x[i];"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def contest(ordo, baseline, rivals, *options):
    """The contenders by name, when only the user's own take part."""
    ordo.write("kernel.c", baseline)
    for name, text in rivals.items():
        ordo.write(name, text)
    own = [word for name in rivals for word in ("--with", name)]
    return by_name(ordo.json("contest", "kernel.c", "--only", "none", *own, *options))


def by_name(result):
    return {contender["name"]: contender for contender in result["contenders"]}


@pytest.mark.skipif(not cpu_has("avx2", "fma"), reason="gemm-fma.c needs AVX2 and FMA")
def test_gemm_is_verified_under_every_toolchain(plain_ordo):
    shutil.copy(KERNELS / "gemm-fma.c", plain_ordo.folder)
    result = plain_ordo.json("contest", KERNELS / "gemm.c", "--with", "gemm-fma.c")
    ranked = result["contenders"]
    names = set(by_name(result))
    assert names >= {"clang -O1", "clang -O2", "clang -O3", "clang -O3 -mllvm -polly"}
    assert names >= {"gcc -O2", "gcc -O3", "gemm-fma.c", "clang -O3 -mllvm -misched=ilpmax"}
    assert any("-fsel-sched-pipelining" in name for name in names)
    assert all(one["correct"] and not one["unchecked"] for one in ranked)
    assert all(one["cost_low"] <= one["cost"] <= one["cost_high"] for one in ranked)
    assert [one["cost"] for one in ranked] == sorted(one["cost"] for one in ranked)
    assert result["winner"] == ranked[0]["name"]
    assert "same_as" not in by_name(result)["clang -O3 -mllvm -polly"]


def test_faster_but_wrong_contenders_never_win(ordo):
    known = changed(SUM, LOOP, f"sum = {SUM_OF_SQUARES};")
    rivals = {
        "half.c": changed(SUM, LOOP, changed(LOOP, "512", "16")),
        "no-store.c": changed(known, "total = sum;", ""),
        "scribbles.c": changed(known, "total = sum;", "total = sum; x[511] = 0;"),
        "drifts.c": changed(known, "total = sum;", "total += sum;"),
        "no-total.c": changed(changed(known, "total = sum;", ""), ", total", ""),
        "narrow.c": changed(known, "long compute", "int compute"),
    }
    found = contest(ordo, SUM, rivals)
    assert next(iter(found)) == "clang -O2"
    for name in rivals:
        assert (found[name]["correct"], found[name]["status"]) == (False, "wrong")
        assert found[name]["cost"] is None
    first_16 = sum((3 * i + 1) ** 2 for i in range(16))
    assert found["half.c"]["reason"] == f"the result is {first_16} instead of {SUM_OF_SQUARES}"
    assert "total differs" in found["no-store.c"]["reason"]
    assert f"x differs at byte {511 * 8}" in found["scribbles.c"]["reason"]
    assert "after 2 calls" in found["drifts.c"]["reason"]
    assert "lacks total" in found["no-total.c"]["reason"]
    assert "returns i32 instead of i64" in found["narrow.c"]["reason"]


def test_contenders_that_do_not_run_are_listed(ordo):
    rivals = {
        "typo.c": SUM + "}",
        "crash.c": changed(SUM, "total = sum;", "*(volatile long *)8 = sum;"),
        "hang.c": changed(SUM, "total = sum;", 'for (;;) __asm__ volatile("");'),
        "exit.c": "void exit(int);" + changed(SUM, "total = sum;", "exit(3);"),
        "needy.c": "void helper(void);" + changed(SUM, "total = sum;", "helper();"),
        "bare.c": "long compute(void) { return 1; }",
    }
    found = contest(ordo, SUM, rivals, "--timeout", "1s")
    assert [found[name]["status"] for name in rivals] == [
        "unbuilt", "crashed", "hung", "crashed", "crashed", "unbuilt"]
    assert not any(found[name]["correct"] for name in rivals)
    assert "page fault on write at compute+" in found["crash.c"]["reason"]
    assert "status 3" in found["exit.c"]["reason"]
    assert "'helper'" in found["needy.c"]["reason"]
    assert "'prepare'" in found["bare.c"]["reason"]


def test_assembly_is_checked_on_several_inputs_and_for_its_registers(ordo):
    kernel = "long compute(long *out, const long *in) { return *out = *in + 1; }"
    body = ".globl compute\ncompute: mov (%rsi), %rax\ninc %rax\nmov %rax, (%rdi)\n{}\nret\n"
    arguments = ("--args", "zero:8,buf:8")
    rivals = {
        "right.s": body.format(""),
        "rbx.s": body.format("xor %ebx, %ebx"),
        "input.s": body.format("incb 7(%rsi)"),
        "zero.s": ".globl compute\ncompute: xor %eax, %eax\nret\n",
    }
    found = contest(ordo, kernel, rivals, *arguments)
    assert found["right.s"]["correct"]
    assert "must preserve" in found["rbx.s"]["reason"]
    assert "arg2 differs at byte 7" in found["input.s"]["reason"]
    answer = found["zero.s"]["reason"].split()[-1]
    memorised = changed(kernel, "*in + 1", f"{answer}L")
    found = contest(ordo, kernel, {"memorised.c": memorised}, *arguments)
    assert found["memorised.c"]["reason"].startswith("on another input, the result is " + answer)


POINTERS = """
#include <stdlib.h>
struct node { struct node *next; long value; };
char first[24] = "a", second[40] = "b";
struct __attribute__((packed)) { char tag; char *end; } odd;
struct node *list;
const char *text;
long (*callback)(void);
_Thread_local long calls;
static long kept[4];
long peek(int i) { return kept[i]; }
void prepare(void)
{
    for (int i = 0; i < 3; i++) {
        struct node *node = malloc(sizeof(*node));
        *node = (struct node){ list, i };
        list = node;
    }
}
char *compute(void)
{
    callback = (long (*)(void))peek;
    text = "some words";
    odd.end = first + sizeof(first);
    list->next->value += 5;
    kept[++calls & 3] += 2;
    return second + 3;
}
"""


def test_pointers_are_compared_by_what_they_point_at(ordo):
    moved = changed(POINTERS, "char first", 'char pad[100] = "p", *more = "more"; char first')
    moved = changed(moved, "    for (int i", "    more = malloc(1000);\n    for (int i")
    wrong = {
        "text": ("some words", "some wordz"),
        "odd": ("first + sizeof(first)", "first + 23"),
        "the result": ("second + 3", "first + 3"),
        "callback": ("(void))peek", "(void))prepare"),
        "heap": ("value += 5", "value += 6"),
        "kept": ("+= 2", "+= 3"),
        "calls": ("kept[++calls & 3]", "kept[(calls += 5) & 3]"),
    }
    rivals = {f"{name[-4:]}.c": changed(moved, *edit) for name, edit in wrong.items()}
    found = contest(ordo, POINTERS, {"moved.c": moved, **rivals}, "--with", "gcc -O2")
    assert found["moved.c"]["correct"] and found["gcc -O2"]["correct"]
    for name in wrong:
        assert found[f"{name[-4:]}.c"]["reason"].startswith(name + " ")


def test_statics_that_cannot_be_matched_are_named(ordo):
    kernel = """
    long compute(void) { static long seen[8], n; seen[n & 7] += 1; return seen[++n & 3]; }
    """
    found = contest(ordo, kernel, {"renamed.c": kernel.replace("seen", "tally")}, "--with", "gcc")
    assert found["renamed.c"]["correct"] and found["renamed.c"]["unchecked"] == ["seen"]
    assert found["gcc"]["correct"] and found["gcc"]["unchecked"] == []


REALS = """
float in[64], out[64];
int count = 1000000000;
void prepare(void) { for (int i = 0; i < 64; i++) in[i] = i + 1; }
double compute(float *extra)
{
    for (int i = 0; i < 64; i++) out[i] = in[i] / 3;
    *extra = in[4] / 3;
    return in[9] / 3.0;
}
"""


def test_floats_need_identical_bits_unless_a_tolerance_is_given(ordo):
    rivals = {
        "array.c": changed(REALS, "in[i] / 3", "in[i] * (1.0f / 3)"),
        "result.c": changed(REALS, "in[9] / 3.0", "in[9] * (1 / 3.0)"),
        "buffer.c": changed(REALS, "in[4] / 3", "in[4] * (1.0f / 3)"),
        "far.c": changed(REALS, "*extra =", "out[40] *= 1.001f; *extra ="),
        "nan.c": changed(REALS, "*extra =", 'out[2] = __builtin_nanf(""); *extra ='),
        "integer.c": changed(REALS, "*extra =", "count = 1000000001; *extra ="),
    }

    def accepted(*options):
        found = contest(ordo, REALS, rivals, *options)
        return {name for name in rivals if found[name]["correct"]}

    near = {"array.c", "result.c"}
    assert accepted("--args", "f32:1") == set()
    assert accepted("--args", "zero:4", "--tolerance", "1e-6") == near
    assert accepted("--args", "zero:4", "--tolerance", "1e-6", "--floats", "arg1:f32") == (
        near | {"buffer.c"})


@pytest.mark.skipif(not cpu_has("fma"), reason="needs FMA")
def test_gcc_gets_a_second_chance_without_contraction(ordo):
    ordo.write("kernel.c", """
    void compute(double *restrict out, const double *a, const double *b)
    {
        for (int i = 0; i < 64; i++) { double product = a[i] * b[i]; out[i] = product + a[i]; }
    }
    """)
    options = ("--args", "f64:64,f64:64,f64:64", "--only", "gcc -O2")
    found = by_name(ordo.json("contest", "kernel.c", *options))
    assert "--tolerance" in found["gcc -O2"]["reason"]
    assert found["gcc -O2 -ffp-contract=off"]["correct"]


def test_own_flags_reach_the_compiler_and_twins_share_a_figure(ordo):
    ordo.write("data.c", "long x = 4;")
    ordo.write("my kernel.c", "extern long x; long compute(void) { return x + sizeof(WORD); }")
    builds = ["-UWORD '-DWORD=\"a b\"'", "-UWORD -DWORD=long", "gcc -O1 'my kernel.c'"]
    arguments = ["contest", "data.c", "my kernel.c", "--cflags", "-DWORD=int", "--only", "none"]
    arguments += [word for build in builds for word in ("--with", build)]
    found = by_name(ordo.json(*arguments))
    assert found[builds[0]]["same_as"] == "clang -O2"
    assert found[builds[0]]["cost"] == found["clang -O2"]["cost"]
    assert found[builds[1]]["reason"] == "the result is 12 instead of 8"
    assert found[builds[2]]["correct"]
    table = ordo(*arguments).stdout
    assert "clang -O2  (baseline)" in table and "the result is 12 instead of 8" in table


def test_tuning_goes_on_from_the_winner(ordo):
    delay = "for (volatile int i = 0; i < 20000; i++) continue; total = sum;"
    ordo.write("slow.c", changed(SUM, "total = sum;", delay))
    ordo.write("fast.c", SUM + "long only_in_fast = 7;")
    result = ordo.json("contest", "slow.c", "--only", "none", "--with", "gcc -O1 fast.c",
                       "--tune", "--budget", "1s", "-o", "run")
    assert result["winner"] == "gcc -O1 fast.c"
    assert result["measured"] > 0 and "improved" in result and "gain_low" in result["best"]
    assert result["contenders"][0]["cost"] == pytest.approx(result["baseline"]["cost"])
    ordo.write("main.c", """
    #include <stdio.h>
    extern long only_in_fast, compute(void); void prepare(void);
    int main(void) { prepare(); printf("%ld %ld", compute(), only_in_fast); }
    """)
    run("gcc", "main.c", "run/best.s", "-o", "program", cwd=ordo.folder)
    assert run(ordo.folder / "program").stdout == f"{SUM_OF_SQUARES} 7"


def check_stored(folder, result):
    """The last contest record, read by another implementation of MessagePack."""
    log = (folder / "run.msgpack").read_bytes()
    unpacker = msgpack.Unpacker()
    unpacker.feed(log[log.rindex(b"\xaacontenders") + 11:])
    for stored, printed in zip(unpacker.unpack(), result["contenders"], strict=True):
        for key in ("name", "cost", "cost_low", "cost_high", "correct"):
            assert stored[key] == pytest.approx(printed[key])


def test_a_run_holds_the_ranking(ordo):
    ordo.write("kernel.c", SUM)
    arguments = ("contest", "kernel.c", "--only", "gcc -O2", "-o", "run")
    result = ordo.json(*arguments)
    check_stored(ordo.folder / "run", result)
    ordo("emit", "run", "--schedule", "baseline", "-o", "winner.o")
    assert "--force" in ordo.error(*arguments)


def test_contenders_are_placed_among_explored_schedules(ordo):
    kernel = KERNELS / "addmul-u2-2c.c"
    explored = ordo.json("explore", kernel, "-O1", "--samples", "3", "-o", "run")
    result = ordo.json("contest", kernel, "--only", "gcc -O2", "--add-to", "run")
    assert by_name(result)["clang -O1"]["cost"] == pytest.approx(explored["baseline"]["cost"])
    check_stored(ordo.folder / "run", result)
    ordo("export", "run", "--format", "csv", "-o", "csv")
    rows = [line.split(",") for line in (ordo.folder / "csv/schedules.csv").read_text().split()]
    costs = [float(row[3]) for row in rows[1:] if row[0] != "baseline"]
    for one in result["contenders"]:
        surely, perhaps = (sum(cost > one["cost"] * k for cost in costs) for k in (1.001, 0.999))
        assert surely <= round(one["beats"] * len(costs)) <= perhaps
    assert "another kernel" in ordo.error("contest", kernel, "-O2", "--add-to", "run")
    assert "--mode" in ordo.error("contest", kernel, "--mode", "latency", "--add-to", "run")
    assert "--add-to run" in ordo.error("contest", "run", status=2)


@pytest.mark.parametrize("options, status, words", [
    (["--tune"], 2, "needs -o"),
    (["--with", ""], 2, "--with takes"),
    (["--with", "kernel.c kernel.c"], 2, "at most one file"),
    (["--with", "absent.c"], 1, "no file absent.c"),
    (["--with", "O3"], 1, "no installed compiler"),
    (["--only", "tcc"], 2, "'tcc'"),
    (["--tolerance", "nan"], 2, "--tolerance takes"),
    (["--floats", "x"], 2, "--floats takes"),
    (["--floats", "totl:f64"], 1, "did you mean total"),
    (["--trace"], 2, "with -o"),
    (["--neighbour", "kernel.c"], 2, "explore"),
    (["--budget", "5s"], 2, "--tune or --passes"),
    (["--passes", "--strategy", "mcts"], 2, "only orders"),
    (["--tune", "-o", "run", "--strategy", "markov"], 2, "only passes"),
])
def test_bad_options_name_the_remedy(ordo, options, status, words):
    ordo.write("kernel.c", SUM)
    assert words in ordo.error("contest", "kernel.c", *options, status=status)


def test_untyped_code_needs_its_return_type(ordo):
    ordo.write("kernel.s", ".globl compute\ncompute: mov $1, %eax\nret\n")
    assert "--returns" in ordo.error("contest", "kernel.s")
    assert list(by_name(ordo.json("contest", "kernel.s", "--returns", "i32"))) == ["kernel.s"]
    assert "C or LLVM IR" in ordo.error("contest", "kernel.s", "--returns", "i32", "--passes")
