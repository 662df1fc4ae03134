"""The main job, from each kind of input to the exported tables."""
import csv
import hashlib
import json
import signal
import subprocess
import time
from collections import Counter

import pytest
from scipy import stats

from support import KERNELS, LLVM_MAJOR, THESIS_FLAGS, cpu_has, run

QUICK = ("--backend", "tsc", "--samples", 3)
SMALL = (KERNELS / "addmul-u2-1c.c", *THESIS_FLAGS)
SMALL_RESULT = str(123 * sum(range(4096)))
IMPOSSIBLE = 1024
PUBLISHED = {
    "error-u2-2c": 448,
    "errorfloat-u2-2c": 1680,
    "errorfloat-u2-1c": 840,
    "add-u4-c4": 9216,
    "addmul-u2-1c": 17,
    "addmul-u2-2c": 90,
    "addmul-u4-1c": 65178,
}


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def listed(ordo, *arguments):
    return [json.loads(line) for line in ordo("list", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_counts(ordo, name):
    shown = ordo.json("show", KERNELS / f"{name}.c", *THESIS_FLAGS)
    assert (shown["schedules"], shown["exact"]) == (str(PUBLISHED[name]), True)


def test_list_gives_each_valid_order_once(ordo):
    kernel = (KERNELS / "error-u2-2c.c", *THESIS_FLAGS)
    (block,) = (b for b in ordo.json("show", *kernel)["blocks"] if b["selected"])
    schedules = listed(ordo, *kernel)
    orders = [schedule["orders"][0] for schedule in schedules]
    assert [schedule["rank"] for schedule in schedules] == [str(rank) for rank in range(448)]
    assert orders[0] == list(range(len(block["instructions"])))
    assert all(earlier < later for earlier, later in zip(orders, orders[1:]))
    assert all(o.index(e["from"]) < o.index(e["to"]) for o in orders for e in block["edges"])


def test_several_blocks_rank_with_the_last_fastest(ordo):
    options = (KERNELS / "etreorder-u2.s", "--block", "all", "--no-rename", "--flags", "strict")
    first_blocks = [tuple(schedule["orders"][0]) for schedule in listed(ordo, *options)]
    assert first_blocks == sorted(first_blocks)
    assert list(Counter(first_blocks).values()) == [10, 10, 10]


def test_samples_are_distinct_and_uniform(ordo):
    kernel = (KERNELS / "addmul-u4-1c.c", *THESIS_FLAGS)
    ranks = [int(s["rank"]) for s in listed(ordo, *kernel, "--sample", 3000, "--seed", 5)]
    assert len(set(ranks)) == 3000
    assert stats.kstest(ranks, stats.uniform(0, 65178).cdf).pvalue > 0.001


def test_dot_is_accepted_by_graphviz(ordo):
    source = ordo.write(
        "edges.s",
        "compute: mov %rax,(%rsi); mov (%rdi),%rcx; add %rcx,%rdx; adc %r8,%r9;"
        "mov $1,%ecx; mov $2,%r10d; mov $3,%r10d; ret\n",
    )
    graph = ordo.write("edges.dot", ordo("show", source, "--no-rename", "--dot").stdout)
    drawn = json.loads(run("dot", "-Tjson", graph).stdout)
    assert {"flow", "anti", "output", "flag", "memory"} <= {e["label"] for e in drawn["edges"]}


def test_tables_agree_with_the_summary_and_with_scipy(ordo):
    summary = ordo.json("explore", *SMALL, "-o", "run", "--backend", "tsc", "--samples", 12)
    assert (summary["schedules"], summary["measured"], summary["verified"]) == ("17", 17, 17)
    assert summary["baseline"]["result"] == SMALL_RESULT
    assert 0 < summary["seconds_in_kernel"] < summary["seconds"]
    best, baseline = summary["best"], summary["baseline"]["cost"]
    assert best["gain"] == pytest.approx(1 - best["cost"] / baseline, abs=1e-9)
    assert best["gain_low"] <= best["gain"] <= best["gain_high"]
    assert not summary["improved"] or best["gain_low"] > 0.005

    ordo("export", "run", "--format", "csv", "-o", "tables")
    samples = table(ordo.folder / "tables/samples.csv")
    schedules = {row["rank"]: row for row in table(ordo.folder / "tables/schedules.csv")}
    assert set(schedules) == {"baseline", *map(str, range(17))}
    assert float(schedules["baseline"]["cost"]) == pytest.approx(baseline)
    for rank, row in schedules.items():
        own = [sample for sample in samples if sample["rank"] == rank]
        possible = [sample for sample in own if not int(sample["causes"]) & IMPOSSIBLE]
        quiet = [sample for sample in own if sample["disturbed"] == "0"] or possible
        assert int(row["samples"]) == len(own) >= 12
        expected = stats.trim_mean([float(sample["cost"]) for sample in quiet], 0.1)
        assert float(row["cost"]) == pytest.approx(expected)

    (block,) = (b for b in ordo.json("show", "run")["blocks"] if b["selected"])
    for schedule in listed(ordo, "run"):
        code = "".join(block["instructions"][index]["bytes"] for index in schedule["orders"][0])
        expected = hashlib.sha256(bytes.fromhex(code)).hexdigest()
        assert schedules[schedule["rank"]]["hash"] == expected


@pytest.mark.parametrize(
    "suffix, flags",
    [
        (".ll", ["-S", "-emit-llvm"]),
        (".bc", ["-c", "-emit-llvm"]),
        (".s", ["-S"]),
        (".S", ["-S", "-masm=intel"]),
        (".o", ["-c"]),
    ],
)
def test_every_kind_of_input(ordo, suffix, flags):
    path = ordo.folder / f"kernel{suffix}"
    run("clang-14", "-O1", "-march=ivybridge", *flags, SMALL[0], "-o", path)
    summary = ordo.json("explore", path, "-O1", "--limit", 17, "-o", "run", *QUICK)
    assert (summary["verified"], summary["baseline"]["result"]) == (17, SMALL_RESULT)
    # For IR, the instructions are those of ordo's LLVM.
    assert summary["schedules"] == "17" or ("-emit-llvm" in flags and LLVM_MAJOR != 14)


def test_files_link_and_prepare_uses_the_c_library(ordo):
    ordo.write(
        "data.c",
        """#include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        long *squares; int count = 100;
        void prepare(void) {
            squares = malloc(count * sizeof(long));
            for (int i = 0; i < count; i++) squares[i] = lround(exp(2 * log(i + 1)));
            puts("prepared");
        }""",
    )
    ordo.write(
        "sum.c",
        """extern long *squares; extern int count;
        long compute(void) {
            long sum = 0;
            for (int i = 0; i < count; i++) sum += squares[i];
            return sum;
        }""",
    )
    summary = ordo.json("explore", "sum.c", "data.c", "-O1", "-o", "run", *QUICK)
    assert summary["baseline"]["result"] == str(sum(i * i for i in range(101)))


def test_each_sample_starts_from_the_snapshot(ordo):
    ordo.write(
        "counting.c",
        """long calls, cells[1024];
        long compute(void) {
            if (++calls > 7) __builtin_trap();
            for (int i = 0; i < 1024; i++) cells[i] += calls * i;
            return cells[5];
        }""",
    )
    options = ("counting.c", "-O1", "-o", "run", *QUICK, "--warmup", 2)
    assert "crashed" in ordo.error("explore", *options, "--calls", 6)
    assert ordo.json("explore", *options, "--calls", 5)["baseline"]["result"] == "5"


@pytest.mark.parametrize(
    "ending, complaint",
    [("mov %rcx,%rax", "returns"), ("mov %rcx,seen(%rip); xor %eax,%eax", "memory")],
)
def test_a_mismatch_stops_the_run_and_shows_both_orders(ordo, ending, complaint):
    ordo.write(
        "liar.s",
        f""".globl compute, store_then_load
        compute: lea cell(%rip),%rdi; mov %rdi,%rsi; movq $0,(%rdi); jmp store_then_load
        store_then_load: movq $7,(%rdi); mov (%rsi),%rcx; {ending}; ret
        .data; cell: .quad 0; seen: .quad 0\n""",
    )
    options = ("liar.s", "--entry", "compute", "--function", "store_then_load", *QUICK)
    ordo("explore", *options, "-o", "honest")
    said = ordo.error("explore", *options, "--no-alias", "-o", "run")
    assert complaint in said and said.count("movq $7, (%rdi)") == 2


@pytest.mark.parametrize(
    "body, words",
    [
        ("return *(volatile long *)8;", ["crashed", "page fault", "0x8", "compute+"]),
        ("for (volatile int i = 0;; i++);", ["did not return", "--timeout"]),
        ("extern long absent(void); return absent() + 1;", ["absent", "no input defines"]),
        ("extern long absent; return absent;", ["absent", "no input defines"]),
        ("return 1 +;", ["bad.c:2:", "error"]),
    ],
)
def test_a_bad_kernel_gets_a_clear_error(ordo, body, words):
    ordo.write("bad.c", f"long compute(void)\n{{ {body} }}\n")
    said = ordo.error("explore", "bad.c", "-o", "run", *QUICK, "--timeout", "500ms")
    assert all(word in said for word in words), said
    assert not (ordo.folder / "run").exists()


def test_assembly_errors_name_file_and_line(ordo):
    ordo.write("bad.s", "compute:\n\tmovq %rax, %rbx\n\tfrobnicate %rax\n\tret\n")
    assert "bad.s:3:" in ordo.error("show", "bad.s")


def test_a_space_too_large_points_to_sample_and_tune(ordo):
    said = ordo.error("explore", KERNELS / "real/chacha20.c", "-o", "run")
    assert "schedules" in said and "--sample" in said and "tune" in said


@pytest.mark.skipif(not cpu_has("avx2", "fma"), reason="the CPU lacks AVX2 or FMA")
def test_the_gemm_micro_kernel(ordo):
    kernel = (KERNELS / "gemm-micro.c", "--march", "haswell")
    assert ordo.json("explore", *kernel, "--sample", 50, "-o", "run", *QUICK)["verified"] == 50


def test_ctrl_c_leaves_a_usable_run(ordo):
    command = [ordo.binary, "explore", *SMALL, "-o", "run", "--samples", "1000000", "--json"]
    log = ordo.folder / "run/run.msgpack"
    with subprocess.Popen(command, cwd=ordo.folder, stdout=subprocess.PIPE) as child:
        while child.poll() is None and not (log.exists() and log.stat().st_size > 500_000):
            time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        summary = json.load(child.stdout)
    assert (summary["measured"], summary["complete"]) == (17, False)
    ordo("export", "run", "--format", "csv", "-o", "tables")
    assert len(table(ordo.folder / "tables/samples.csv")) == summary["samples"]
