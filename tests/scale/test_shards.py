# SPDX-License-Identifier: GPL-2.0-or-later
"""--shard, --jobs and ordo merge."""
import os
import shutil
from pathlib import Path

import numpy
import pytest
from scipy.stats import trim_mean

from run_logs import (BASELINE, LARGE, SMALL, TINY, check_rounds, column, hashes, is_explored,
                      log_of, ranks, records, spans, table, write_log)
from support import BUILD, Ordo

pytestmark = pytest.mark.xdist_group("shards")

SHARDS = ("s1", "s2", "s3")


@pytest.fixture(scope="module")
def taken(tmp_path_factory):
    ordo = Ordo(BUILD / "ordo", tmp_path_factory.mktemp("shards"))
    ordo("explore", *SMALL, "--samples", 1, "-o", "whole")
    for k in (1, 2, 3):
        ordo("explore", "whole", "--shard", f"{k}/3", "--samples", 5, "-o", f"s{k}")
    return ordo.folder


@pytest.fixture
def shards(taken, tmp_path):
    shutil.copytree(taken, tmp_path, dirs_exist_ok=True)
    return [tmp_path / name for name in SHARDS]


def rewrite(shard, change):
    contents = records(shard)
    for record in contents:
        change(record)
    write_log(shard, contents)


@pytest.mark.parametrize("choice", [(), ("--sample", 20, "--seed", 5), ("--limit", 10)])
def test_a_shard_takes_every_nth_schedule(ordo, choice):
    lines = ordo("list", *SMALL, *choice).stdout.splitlines()
    for k in (1, 4):
        assert ordo("list", *SMALL, *choice, "--shard", f"{k}/4").stdout.split() == lines[k - 1::4]


def test_shards_of_a_run_share_its_object_and_calibration(shards, tmp_path):
    def shared(run):
        calibration = records(run, "calibration")[0]
        return (records(run, "object"), calibration["calls"], calibration["warmup"],
                records(run, "baseline")[0]["placement"])

    for k, shard in enumerate(shards):
        assert ranks(shard) == [str(rank) for rank in range(k, 90, 3)]
        assert shared(shard) == shared(tmp_path / "whole")


def test_a_merged_run_reads_like_a_single_one(ordo, shards, tmp_path):
    summary = ordo.json("merge", "s3", "s1", "s2", "-o", "run")
    assert summary["complete"] and summary["measured"] == 90 and summary["best"]["confirmed"]
    check_rounds(tmp_path / "run", 90, 5)
    assert hashes(ordo, "run") == hashes(ordo, "whole")
    merged = {row["rank"]: row["samples"] for row in table(ordo, "run")}
    for shard in SHARDS:
        assert all(merged[row["rank"]] == row["samples"] for row in table(ordo, shard)[1:])
    ordo("emit", "run", "--schedule", "best", "-o", "best.o")
    ordo("emit", "run", "--schedule", "89", "-o", "last.s")
    assert "merged from shards" in ordo.error("explore", "run", "-o", "run", "--resume")


def test_each_shard_is_scaled_by_its_own_baseline(ordo, shards):
    """Rank r costs 100 + r times the machine's slowness, which is 1, 2 and 3; the baseline 100."""
    for k, shard in enumerate(shards):
        def fabricate(record):
            if is_explored(record):
                subjects = column(record, "subject").astype(float)
                costs = (k + 1) * numpy.where(subjects == BASELINE, 100, 100 + 3 * subjects + k)
                record["cost"] = costs.astype("<f4").tobytes()
            if record["type"] == "verdict":
                # The second shard explored best; the third had the luckiest confirmation.
                record.update(explored_cost=(k + 1) * (90 if k == 1 else 95), gain=k / 10)

        rewrite(shard, fabricate)
    assert ordo.json("merge", *SHARDS, "-o", "run")["best"]["gain"] == 0.1
    costs = [float(row["cost"]) for row in table(ordo, "run")]
    assert costs == pytest.approx([200] + [2 * (100 + rank) for rank in range(90)])


def test_shards_that_calibrated_themselves_merge(plain_ordo, tmp_path):
    """The third is empty. Totals are brought to the calls and the clock of the leading shard."""
    for k, calls, ticks_per_cycle in ((1, 10, 1.5), (2, 20, 2.0), (3, 40, 2.5)):
        def fabricate(record):
            if record["type"] == "calibration":
                record.update(calls=calls, ticks_per_cycle=ticks_per_cycle)
            if record["type"] == "verdict":
                record.update(explored_cost=90 + k)
            if is_explored(record):
                count = len(column(record, "cost"))
                record["cost"] = numpy.full(count, 100, "<f4").tobytes()
                record["ticks"] = numpy.full(count, 100 * calls * ticks_per_cycle, "<u8").tobytes()

        plain_ordo("explore", *TINY, "--limit", 2, "--samples", 3, "--shard", f"{k}/3", "-o", k)
        rewrite(tmp_path / str(k), fabricate)
    summary = plain_ordo.json("merge", 1, 2, 3, "-o", "run")
    assert (summary["measured"], summary["calls"]) == (2, 10)
    assert {(row["rank"], row["ticks"]) for row in table(plain_ordo, "run", "samples")} == {
        (rank, "1500") for rank in ("baseline", "0", "1")}


def test_missing_repeated_and_unfinished_shards_are_named(ordo, shards, tmp_path):
    assert "shards 1/3, 3/3 are missing" in ordo.error("merge", "s2", "-o", "run")
    shutil.copytree(shards[1], tmp_path / "copy")
    for more in ((), ("--partial",)):
        said = ordo.error("merge", *SHARDS, "copy", "-o", "run", *more)
        assert "shard 2/3 is repeated, in copy and s2" in said
    end = next(end for _, end, record in spans(shards[2]) if is_explored(record))
    os.truncate(log_of(shards[2]), end)
    assert "shard 3/3 in s3 is unfinished" in ordo.error("merge", *SHARDS, "-o", "run")
    assert not (tmp_path / "run").exists()
    summary = ordo.json("merge", "s1", "s2", "-o", "run", "--partial")
    assert not summary["complete"] and summary["measured"] == 60


@pytest.mark.parametrize("kind, change, cause", [
    ("header", lambda record: record["host"].update(model=255), "its CPU model is"),
    ("header", lambda record: record["settings"].update(shard="2/4"), "one of 4 shards, not of 3"),
    ("header", lambda record: record["settings"].update(seed="9"), "with --seed 9, not 1"),
    ("object", lambda record: record.update(bytes=record["bytes"] + b"\0"), "another kernel"),
    ("calibration", lambda record: record.update(backend="other"), "its backend is 'other'"),
    ("space", lambda record: record["blocks"][0]["edges"].pop(), "another dependency model"),
])
def test_shards_that_differ_are_refused(ordo, shards, kind, change, cause):
    rewrite(shards[1], lambda record: record["type"] == kind and change(record))
    said = ordo.error("merge", *SHARDS, "-o", "run")
    assert "s2 does not belong with s1" in said and cause in said


def test_merge_replaces_nothing_unasked(ordo, shards):
    assert "is not a shard" in ordo.error("merge", "whole", "-o", "run")
    assert "already holds a run" in ordo.error("merge", *SHARDS, "-o", "whole")
    assert "one of the shards" in ordo.error("merge", *SHARDS, "-o", "./s2/", "--force")
    assert ordo.json("merge", *SHARDS, "-o", "whole", "--force")["measured"] == 90


def physical_cores():
    return len({Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
                for cpu in os.sched_getaffinity(0)})


def test_more_jobs_than_cores_are_refused(ordo):
    said = ordo.error("explore", *TINY, "--jobs", physical_cores() + 1, "-o", "run")
    assert "a physical core of its own" in said


@pytest.mark.skipif(physical_cores() < 2, reason="needs two physical cores")
def test_jobs_take_every_nth_rank_and_resume_as_one(ordo, tmp_path):
    command = ("explore", *LARGE, "--limit", 2000, "--samples", 3, "-o", "run")
    run = tmp_path / "run"
    assert ordo.json(*command, "--jobs", 2)["measured"] == 2000
    check_rounds(run, 2000, 3)
    baselines = [[], []]
    for record in filter(is_explored, records(run)):
        subjects, part = column(record, "subject"), record.get("part", 0)
        assert set(subjects[subjects != BASELINE] % 2) <= {part}
        baselines[part] += zip(column(record, "disturbed")[subjects == BASELINE],
                               column(record, "cost")[subjects == BASELINE])
    costs = [trim_mean([cost for disturbed, cost in own if not disturbed]
                       or [cost for _, cost in own], 0.1) for own in baselines]
    assert records(run, "scales")[0]["factors"] == pytest.approx(numpy.mean(costs) / costs, 1e-5)

    os.truncate(log_of(run), [end for _, end, record in spans(run) if is_explored(record)][2])
    assert ordo.json(*command, "--resume")["complete"]
    check_rounds(run, 2000, 3)
