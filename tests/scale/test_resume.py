# SPDX-License-Identifier: GPL-2.0-or-later
"""Kills, full disks, torn and damaged logs, and what --resume makes of them."""
import fcntl
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from released import STORED
from run_logs import (LARGE, TINY, check_rounds, is_explored, log_of, ranks, records, spans, table,
                      write_log)
from support import BUILD, Ordo

pytestmark = pytest.mark.xdist_group("resume")

# Short samples, so that the tests spend their time on logs.
QUICK = ("--calls", 1, "--warmup", 0, "--samples", 3)
SOME = (*LARGE, "--limit", 3000, *QUICK)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    Ordo(BUILD / "ordo", folder)("explore", *SOME, "-o", "run")
    return folder / "run"


@pytest.fixture
def stored(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def start(ordo, *arguments, **options):
    return subprocess.Popen([ordo.binary, *map(str, arguments)], cwd=ordo.folder, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)


def wait_for_size(process, log, size):
    while process.poll() is None and (not log.exists() or log.stat().st_size < size):
        time.sleep(0.0005)


def test_fifty_kills_end_in_a_complete_run_with_every_schedule_once(plain_ordo, tmp_path):
    chance, log, kept = random.Random(1), log_of(tmp_path / "run"), b""
    command = ("explore", *LARGE, "--calls", 2, "-o", "run", "--resume")
    for kill in range(50):
        with start(plain_ordo, *command, "--samples", 10_000_000) as process:
            # Some die as they start, and the others at a random place in the log.
            if kill % 5:
                wait_for_size(process, log, len(kept) + chance.randrange(1, 200_000))
            else:
                time.sleep(chance.uniform(0, 0.05))
            process.kill()
            assert process.wait() == -signal.SIGKILL, process.stderr.read()
        now = log.read_bytes() if log.exists() else b""
        if b"\xa4plan" in kept:
            assert now.startswith(kept[:kept.rfind(b"\x93\xa4ordo\xcf")])
        kept = now
    rounds = 1 + max(int(row["samples"]) for row in table(plain_ordo, "run")[1:])
    summary = plain_ordo.json(*command, "--samples", rounds)
    assert summary["complete"] and summary["measured"] == 9216
    assert len(records(tmp_path / "run", "resume")) >= 30
    check_rounds(tmp_path / "run", 9216, rounds)


def test_ctrl_c_keeps_the_run_and_says_how_to_go_on(plain_ordo, tmp_path):
    with start(plain_ordo, "explore", *LARGE, "--samples", 9999, "-o", "run") as process:
        wait_for_size(process, log_of(tmp_path / "run"), 2_000_000)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read() and process.wait() == 1
    assert records(tmp_path / "run")[-1]["complete"] is False


def test_a_full_disk_loses_nothing(ordo, tmp_path, finished):
    room = next(end for _, end, record in spans(finished) if is_explored(record)) + 150_000
    with start(ordo, "explore", *SOME[:-1], 9, "-o", "run",
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as full:
        assert "what it holds so far is safe" in full.stderr.read() and full.wait() == 1
    assert ordo.json("explore", "run", "-o", "run", "--resume", "--samples", 9)["complete"]
    check_rounds(tmp_path / "run", 3000, 9)


@pytest.mark.parametrize("kind", ["header", "calibration", "plan", "schedules", "verdict"])
def test_a_log_torn_in_any_record_resumes(plain_ordo, stored, kind):
    at = next(start + 9 for start, _, record in spans(stored) if record["type"] == kind)
    log_of(stored).write_bytes(log_of(stored).read_bytes()[:at])
    assert plain_ordo.json("explore", *SOME, "-o", "run", "--resume")["best"]["confirmed"]
    check_rounds(stored, 3000, 3)


def test_all_before_a_torn_record_is_read(ordo, tmp_path):
    stored = shutil.copytree(STORED / "jobs", tmp_path / "run")
    batches = [span for span in spans(stored) if is_explored(span[2])]
    log_of(stored).write_bytes(log_of(stored).read_bytes()[:batches[3][1] - 1])
    said = ordo("export", "run", "--format", "csv", "-o", "tables").stderr
    assert f"torn record at byte {batches[3][0]}" in said
    assert len(table(ordo, "run", "samples")) == sum(len(b[2]["cost"]) // 4 for b in batches[:3])


@pytest.mark.parametrize("first, lost", [(0, 1024), (2048, 952)])
def test_damage_is_placed_and_the_rest_recovered(ordo, stored, first, lost):
    whole = table(ordo, "run")
    begin, end = next(span[:2] for span in spans(stored) if span[2].get("first") == first)
    damaged = bytearray(log_of(stored).read_bytes())
    damaged[begin + 5000] ^= 1
    log_of(stored).write_bytes(damaged)
    said = ordo("export", "run", "--format", "csv", "-o", "tables").stderr
    assert f"damaged from byte {begin} to {end}" in said
    assert table(ordo, "run") == whole[:1 + first] + whole[1 + first + lost:]
    ordo("explore", *SOME, "-o", "run", "--resume")
    assert table(ordo, "run") == whole


def test_resuming_a_finished_run_measures_nothing(ordo, stored):
    before = records(stored, "samples")
    assert ordo.json("explore", "run", "-o", "run", "--resume")["complete"]
    assert records(stored, "samples") == before


def test_more_samples_extend_a_run(plain_ordo, tmp_path):
    plain_ordo("explore", *TINY, "--samples", 2, "-o", "run")
    plain_ordo("explore", *TINY, "--samples", 20, "-o", "run", "--resume")
    assert len(ranks(tmp_path / "run")) == 17
    assert min(int(row["samples"]) for row in table(plain_ordo, "run")) >= 20


@pytest.mark.parametrize("arguments, cause", [
    ((*TINY, *SOME[4:]), "another kernel"),
    ((*SOME, "--no-rename"), "without --no-rename"),
    ((*SOME, "--flags", "strict"), "with --flags live, not strict"),
    ((*LARGE, "--limit", 2999, *QUICK), "with --limit 3000, not 2999"),
    ((*SOME, "--shard", "1/2"), "with --shard 1/1, not 1/2"),
    ((*SOME, "--function", "prepare"), "its function is 'compute', not 'prepare'"),
    ((*SOME, "--backend", "kmod"), "its backend is"),
])
def test_resuming_something_else_is_refused(ordo, stored, arguments, cause):
    before = log_of(stored).read_bytes()
    if "kmod" in arguments and records(stored, "calibration")[0]["backend"] == "kmod":
        pytest.skip("the module is loaded, and took the stored run")
    assert cause in ordo.error("explore", *arguments, "-o", "run", "--resume")
    assert log_of(stored).read_bytes() == before


def test_resuming_on_another_cpu_is_refused(ordo, stored):
    contents = records(stored)
    contents[0]["host"]["cpu"] = "Another Lake"
    write_log(stored, contents)
    assert "CPU model is 'Another Lake" in ordo.error("explore", *SOME, "-o", "run", "--resume")


def test_a_run_is_not_replaced_unasked(ordo, stored):
    whole = log_of(stored).read_bytes()
    assert "already holds a run" in ordo.error("explore", *SOME, "-o", "run")
    assert "either" in ordo.error("explore", *SOME, "-o", "run", "--resume", "--force", status=2)
    assert log_of(stored).read_bytes() == whole
    for contents in (bytes(100) + whole[100:], b"my notes"):
        log_of(stored).write_bytes(contents)
        assert "damaged" in ordo.error("explore", *SOME, "-o", "run", "--resume")
        assert log_of(stored).read_bytes() == contents


@pytest.mark.parametrize("option", ["--resume", "--force"])
def test_two_processes_cannot_write_one_run(plain_ordo, tmp_path, option):
    command = ("explore", *TINY, "--samples", 10_000_000, "-o", "run")
    with start(plain_ordo, *command) as writer:
        try:
            wait_for_size(writer, log_of(tmp_path / "run"), 1)
            assert "another process is writing" in plain_ordo.error(*command, option)
            with log_of(tmp_path / "run").open() as log, pytest.raises(BlockingIOError):
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            writer.kill()
