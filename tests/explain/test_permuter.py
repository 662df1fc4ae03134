# SPDX-License-Identifier: GPL-2.0-or-later
"""SchedulePermuter's command line and files, and the second baseline that they hold."""
import html
from collections import Counter, defaultdict

import pytest

from parquet_reader import read_parquet
from support import KERNELS, run

QUICK = ("-exp-iters", 4, "-prep-iters=1")
# The first Atom runs in order, so LLVM's post-RA scheduler has much to do there.
REORDERED = """
long a[8] = {1, 2, 3, 4, 5, 6, 7, 8}, b[8];
long compute(void) { for (int i = 0; i < 8; i++) b[i] = a[i] * a[7 - i] + i; return b[3]; }
"""


def make_ir(ordo, source):
    run("clang-14", "-O1", "-march=ivybridge", "-S", "-emit-llvm", source, "-o",
        ordo.folder / "kernel.ll")
    return "kernel.ll"


def test_the_published_command_line(ordo):
    said = ordo("-IR-file", make_ir(ordo, KERNELS / "addmul-u2-1c.c"), "--output-dir=out",
                "-target-function-symbol=compute", "--prep-function-symbol", "prepare",
                "-target-basic-block", 1, "-num-exp", 3, "-randomDF", "-view-mbb", "-v", *QUICK)
    assert "block 1 (" in said.stdout and "ordo explore --function compute" in said.stderr
    run("dot", "-Tsvg", ordo.folder / "out" / "dag-1.dot")

    table = read_parquet(ordo.folder / "out" / "permutations")
    assert table.types == [("schedulerName", "string"), ("permutation", "uint64"),
                           ("hash", "string"), ("funcOut", "uint64"), ("PAPI_TIME", "uint64")]
    assert Counter((row["schedulerName"], row["permutation"]) for row in table.rows()) == {
        ("Default", 0): 3, ("No Post RA", 0): 3, **{("extern", i + 1): 3 for i in range(17)}}
    assert set(table.columns["funcOut"]) == {123 * sum(range(4096))}
    times = defaultdict(list)
    for row in table.rows()[6:]:
        times[row["hash"]].append(row["PAPI_TIME"])
    # Four calls of 2,048 iterations cannot take less than a microsecond.
    assert len(times) == 17 and min(table.columns["PAPI_TIME"]) > 1000

    tree = read_parquet(ordo.folder / "out" / "tree")
    assert tree.types == [("NodeID", "uint64"), ("Depth", "uint32"), ("Parent", "uint64"),
                          ("EdgeIn", "string"), ("PAPI_TIME", "uint64")]
    leaves = [row for row in tree.rows() if row["Depth"] == max(tree.columns["Depth"])]
    assert [row["PAPI_TIME"] for row in leaves] == [round(sum(own) / 3) for own in times.values()]
    assert [(row["NodeID"], row["Parent"]) for row in tree.rows() if not row["Depth"]] == [(0, 0)]


def test_events_become_columns_and_names_stay_text(plain_ordo):
    ordo, name = plain_ordo, "</script><b>=1+1&lt;"
    source = ordo.write("kernel.c", f'long x __asm__("{name}") = 3, y = 4;\n'
                                    "long compute(void) { return x * y - 13; }\n")
    done = ordo("permuter", "-IR-file", make_ir(ordo, source), "-output-dir", "out", *QUICK,
                "-target-function-symbol", "compute", "-papi-event-list", "task-clock,page-faults",
                status=None)
    if done.returncode and "perf" in done.stderr:
        pytest.skip(f"this machine counts no events: {done.stderr}")
    table = read_parquet(ordo.folder / "out" / "permutations")
    assert list(table.columns)[4:] == ["task-clock", "page-faults", "PAPI_TIME"]
    assert set(table.columns["funcOut"]) == {2 ** 64 - 1}
    assert table.columns["schedulerName"].count("Default") == 10
    assert name in html.unescape(run("dot", "-Tsvg", ordo.folder / "out" / "dag-0.dot").stdout)


def test_usage(ordo):
    assert "-papi-event-list" in ordo("-help").stdout
    assert "output-dir" in ordo.error("-IR-file", "kernel.ll", status=2)
    assert "num-exp" in ordo.error("-v", "-num-exps", 3, status=2)
    assert "usage: ordo COMMAND" in ordo("--help").stdout


@pytest.mark.parametrize("options, same_code", [
    (("--march", "bonnell"), [False]), (("--march", "nehalem"), [True]), (("--cc", "gcc"), [])])
def test_the_second_baseline_is_llvms_alone(plain_ordo, options, same_code):
    plain_ordo("explore", plain_ordo.write("kernel.c", REORDERED), *options, "--limit", 2,
               "--samples", 2, "-o", "run")
    _, *second = plain_ordo.json("analyze", "run")["baselines"]
    assert [one["same_code"] for one in second] == same_code
    assert all(one["cost"] > 0 for one in second)
