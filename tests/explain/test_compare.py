# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo compare`, and emitting from its Pareto front."""
import csv

import numpy as np
import pytest
from scipy import stats

from made_up import MadeUpRun, kernel
from support import KERNELS, THESIS_FLAGS


def write(ordo, name, ranks, costs, hashes=None):
    made_up = MadeUpRun(kernel("addmul-u2-2c"), costs[ranks, None])
    made_up.chosen, made_up.hashes = ranks, hashes or made_up.hashes
    return made_up.write(ordo.folder / name)


@pytest.mark.parametrize("runs", [2, 3])
def test_runs_are_matched_by_hash(ordo, runs):
    random = np.random.default_rng(runs)
    costs = np.round(random.normal(100, 4, (runs, 90)) + random.normal(0, 2, 90))
    chosen = [random.permutation(90)[:80] for _ in range(runs)]
    shared = sorted(set(chosen[0]).intersection(*chosen))
    folders = [write(ordo, f"run{i}", chosen[i], costs[i]) for i in range(runs)]
    found = ordo.json("compare", *folders)

    assert found["matched"] == len(shared) and len(found["pairs"]) == runs * (runs - 1) // 2
    for pair in found["pairs"]:
        x, y = costs[pair["first"], shared], costs[pair["second"], shared]
        assert pair["kendall_tau"] == pytest.approx(stats.kendalltau(x, y)[0], rel=1e-6)
        assert pair["pearson_r"] == pytest.approx(stats.pearsonr(x, y)[0], rel=1e-6)
    regrets = costs / costs[:, shared].min(axis=1, keepdims=True) - 1
    for index, run in enumerate(found["runs"]):
        rank = int(run["best"]["runs"][index]["rank"])
        assert regrets[index, rank] == 0
        assert [there["regret"] for there in run["best"]["runs"]] == pytest.approx(regrets[:, rank])
    front = [a for a in shared if not any((costs[:, b] <= costs[:, a]).all()
                                          and (costs[:, b] < costs[:, a]).any() for b in shared)]
    assert sorted(int(one["runs"][0]["rank"]) for one in found["pareto"]) == front
    assert found["pareto"][0]["worst_regret"] == pytest.approx(regrets[:, shared].max(axis=0).min())
    assert f"The Pareto front has {len(front)}." in ordo("compare", *folders).stdout


def test_runs_with_nothing_in_common_are_refused(ordo):
    halves = [write(ordo, str(i), np.arange(i, 90, 2), np.full(90, 100)) for i in range(2)]
    assert "no schedule in common" in ordo.error("compare", *halves)


def test_emit_takes_a_schedule_from_the_front(plain_ordo):
    ordo = plain_ordo
    ordo("explore", KERNELS / "addmul-u2-2c.c", *THESIS_FLAGS, "--samples", 1, "-o", "real")
    ordo("export", "real", "-o", "tables")
    with (ordo.folder / "tables" / "schedules.csv").open() as file:
        hashes = [bytes.fromhex(row["hash"]) for row in csv.DictReader(file)][1:]
    costs = np.full((2, 90), 150)
    costs[:, [10, 20, 30]] = [[100, 105, 130], [140, 105, 100]]
    runs = [write(ordo, f"run{i}", np.arange(90), costs[i], hashes) for i in range(2)]

    def emitted(which, *operands):
        ordo("emit", *operands, "--schedule", which, "-o", "out.o")
        return (ordo.folder / "out.o").read_bytes()

    assert emitted("pareto", *runs) == emitted("20", runs[0]) != emitted("30", runs[0])
    assert emitted("pareto:1", *runs) == emitted("30", runs[0])
    assert "front's 3 schedules" in ordo.error("emit", *runs, "--schedule=pareto:3", "-o", "x.o")
    assert "two or more" in ordo.error("emit", runs[0], "--schedule=pareto", "-o", "x.o", status=2)
