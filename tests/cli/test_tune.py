"""Tuning: what it ships computes the same, and what it claims follows from what it measured."""
import json
import signal
import subprocess
import time

import pytest

from support import KERNELS, THESIS_FLAGS, run

QUICK = ("--backend", "tsc", "--budget", "1s")
ALL_MOVES = ("--moves", "all")
MAIN = r"""#include <stdio.h>
void prepare(void); long compute(void);
int main(void) { prepare(); printf("%ld\n", compute()); return 0; }
"""
# Three of its four multiplications can become shifts: an effect that no noise can hide.
MULTIPLYING = """.globl prepare, compute
prepare: ret
compute: mov $1,%eax; mov $500,%ecx
1: imul $2,%rax,%rax; imul $4,%rax,%rax; add %rcx,%rax; imul $8,%rax,%rax; imul $77,%rax,%rax
   rol $7,%rax; dec %ecx; jnz 1b
   ret
"""


def result_of(ordo, path):
    run("gcc", "-O2", ordo.write("main.c", MAIN), path, "-o", "program", cwd=ordo.folder)
    return run(ordo.folder / "program").stdout


def check_shipped(ordo, source, summary):
    best = summary["best"]
    assert best["gain_low"] <= best["gain"] <= best["gain_high"]
    loses = any("not shipped" in caveat for caveat in best.get("caveats", []))
    assert summary["improved"] == (best["gain_low"] > 0.005 and not loses)
    assert best["proof"]["verdict"] == "equal"
    assert best["rank"].isdigit() and summary["worst"]["rank"].isdigit()
    ordo("emit", "run", "--schedule", best["rank"], "-o", "ranked.o")
    expected = result_of(ordo, source)
    assert result_of(ordo, "ranked.o") == expected
    assert result_of(ordo, "run/best.o") == result_of(ordo, "run/best.s") == expected


def test_a_small_space_is_raced_whole(ordo):
    source = KERNELS / "addmul-u2-2c.c"
    summary = ordo.json("tune", source, *THESIS_FLAGS, "-o", "run", "--backend", "tsc")
    assert summary["search"]["strategy"] == "race"
    assert summary["measured"] == int(summary["schedules"]) == 90
    check_shipped(ordo, source, summary)


@pytest.mark.parametrize(
    "strategy, kernel",
    [
        ("anneal", "montgomery-mul"),
        ("genetic", "poly1305"),
        ("mcts", "xxh64"),
        ("random", "chacha20"),
    ],
)
def test_each_strategy_ships_the_same_instructions(ordo, strategy, kernel):
    source = KERNELS / f"real/{kernel}.c"
    summary = ordo.json("tune", source, "-o", "run", "--strategy", strategy, *QUICK)
    check_shipped(ordo, source, summary)
    (block,) = (b for b in ordo.json("show", "run")["blocks"] if b["selected"])
    assert sorted(text.split()[0] for text in summary["best"]["instructions"][0]) == sorted(
        text.split()[0] for text in block["input"]
    )


def test_without_a_gain_the_baseline_is_shipped(ordo):
    ordo.write("one.s", ".globl compute\ncompute: mov $99,%eax\n1: dec %eax; jnz 1b\nret\n")
    assert not ordo.json("tune", "one.s", "-o", "run", *QUICK)["improved"]
    before, after = (ordo.json("show", name)["blocks"] for name in ("one.s", "run/best.o"))
    assert [b["instructions"][0]["bytes"] for b in before] == [
        b["instructions"][0]["bytes"] for b in after
    ]


@pytest.mark.parametrize("kernel", ["real/fe25519-mul.c", "real/blake2b.c", "3dot.c"])
def test_all_moves_keep_the_result(ordo, kernel):
    summary = ordo.json("tune", KERNELS / kernel, "-o", "run", *ALL_MOVES, "--pad", *QUICK)
    check_shipped(ordo, KERNELS / kernel, summary)
    kept = [rule for rule in summary["best"]["rules"] if rule["applied"]]
    assert all(rule["matched"] >= rule["applied"] for rule in kept)
    assert kept or not summary["best"]["contributions"]["peephole"]


@pytest.mark.parametrize("as_assembly", [False, True])
def test_gccs_code_is_rebuilt_and_the_log_alone_goes_on(plain_ordo, as_assembly):
    ordo, kernel = plain_ordo, KERNELS / "real/montgomery-mul.c"
    source = ordo.write("k.c", kernel.read_text())
    if as_assembly:
        source = ordo.folder / "k.s"
        run("gcc", "-O2", "-S", "-fno-asynchronous-unwind-tables", kernel, "-o", source)
    first = ordo.json("tune", source, "--cc", "gcc", "-o", "run", *ALL_MOVES, *QUICK)
    assert not any("only orders" in caveat for caveat in first["best"].get("caveats", []))
    for path in (source, ordo.folder / "run/best.o", ordo.folder / "run/best.s"):
        path.unlink()
    ordo("emit", "run", "--schedule", "best", "-o", "emitted.o")
    assert result_of(ordo, "emitted.o") == result_of(ordo, kernel)
    resumed = ordo("tune", "run", "-o", "run", "--resume", *ALL_MOVES, *QUICK, "--json")
    assert "starts again" not in resumed.stderr
    check_shipped(ordo, kernel, json.loads(resumed.stdout))


def test_a_function_that_cannot_be_rebuilt_gets_orders_and_a_reason(ordo):
    source = ordo.write("carried.s", MULTIPLYING.replace("compute: ", "compute: setc %dl; "))
    summary = ordo.json("tune", source, "--returns", "i64", "-o", "run", *ALL_MOVES, *QUICK)
    assert any("caller's flags" in caveat for caveat in summary["best"]["caveats"])
    check_shipped(ordo, source, summary)


def test_a_peephole_rule_is_found_reported_and_resumed(ordo):
    source = ordo.write("multiplying.s", MULTIPLYING)
    options = (source, "--returns", "i64", "-o", "run", "--moves", "peephole", "--backend", "tsc")
    for more in (("--budget", "5s"), ("--resume", "--budget", "1ms")):
        summary = ordo.json("tune", *options, *more)
        (rule,) = (r for r in summary["best"]["rules"] if r["name"] == "multiply-to-lea")
        assert rule["applied"] > 0
        assert any(text.startswith(("shl", "lea")) for text in summary["best"]["instructions"][0])
        check_shipped(ordo, source, summary)


def test_hot_blocks_share_the_time(ordo):
    loop = "mov ${},%ecx\n1: add %rcx,%rax; xor %rcx,%rdx; add %rcx,%r8; dec %ecx; jnz 1b\n"
    loops = loop.format(20) + loop.format(400)
    ordo.write("two.s", f".globl compute\ncompute: xor %eax,%eax\n{loops}ret\n")
    options = ("--returns", "i64", "--block", "all", "--strategy", "anneal")
    summary = ordo.json("tune", "two.s", "-o", "run", *options, *QUICK)
    shares = [block["share"] for block in summary["best"]["blocks"]]
    assert sum(shares) == pytest.approx(1) and shares[3] >= max(shares)


def test_ctrl_c_gives_the_best_so_far_and_resume_goes_on(ordo):
    source = KERNELS / "real/poly1305.c"
    command = [ordo.binary, "tune", source, "-o", "run", "--budget", "10m", "--json"]
    log = ordo.folder / "run/run.msgpack"
    with subprocess.Popen(command, cwd=ordo.folder, stdout=subprocess.PIPE) as child:
        while child.poll() is None and not (log.exists() and b"checkpoint" in log.read_bytes()):
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        stopped = json.load(child.stdout)
    assert child.returncode == 0
    check_shipped(ordo, source, stopped)
    resumed = ordo.json("tune", source, "-o", "run", "--resume", "--budget", "1s")
    history = stopped["search"]["progress"]
    assert resumed["search"]["progress"][: len(history)] == history
    assert resumed["measured"] >= stopped["measured"]
    check_shipped(ordo, source, resumed)


def test_an_unknown_move_is_wrong_usage(ordo):
    said = ordo.error("tune", KERNELS / "chain.c", "-o", "run", "--moves", "order,magic", status=2)
    assert "magic" in said and "peephole" in said


def test_a_kernel_that_is_always_interrupted_is_still_searched(plain_ordo):
    faulting = plain_ordo.write("faulting.c", """#include <sys/mman.h>
unsigned long compute(void);
unsigned long timed(void)
{
    volatile char *page = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return compute() + *page + munmap((void *)page, 4096);
}""")
    summary = plain_ordo.json("tune", KERNELS / "real/poly1305.c", faulting, "--entry", "timed",
                              "--function", "compute", "-o", "run", "--backend", "tsc",
                              "--budget", "3s")
    surveyed = 32
    assert summary["measured"] > surveyed
