# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs, flags and JSON keys of ordo 1.0 keep working.

That version took the runs in format-1. To keep them small, they have lost most of the batches
that only steer or confirm, and `unfinished` is cut off in its second round.
"""
import json
import shutil

import pytest

from released import (JSON_COMMANDS, READING_COMMANDS, RUNS, STORED, SUM, abridged, code_of,
                      flags_of, keys_of)
from run_logs import is_explored, ranks, records, table, write_log
from support import BUILD, Ordo, run

FLAGS, KEYS, CODE, ANSWERS = (json.loads((STORED / f"{topic}.json").read_text())
                              for topic in ("flags", "keys", "code", "answers"))
AS_UNFINISHED = ("--calls", 2000, "-o", "run", "--resume")
MAIN = r"""#include <stdio.h>
void prepare(void); long compute(void);
int main(void) { prepare(); printf("%ld\n", compute()); }
"""


def check_includes(found, released, path=""):
    """Objects may have gained keys. All else is equal."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in found, f"{path}.{key}"
            check_includes(found[key], value, f"{path}.{key}")
    elif isinstance(released, list):
        assert len(found) == len(released), path
        for ours, theirs in zip(found, released):
            check_includes(ours, theirs, f"{path}[]")
    else:
        assert found == (pytest.approx(released) if isinstance(released, float) else released), path


def empty_lists(value, path=""):
    if isinstance(value, dict):
        return [each for key, inner in value.items()
                for each in empty_lists(inner, f"{path}.{key}")]
    if isinstance(value, list):
        return [each for inner in value for each in empty_lists(inner, f"{path}[]")
                ] if value else [f"{path}[]"]
    return []


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_remains(plain_ordo, command):
    assert set(FLAGS[command]) - set(flags_of(plain_ordo, command)) == set()


@pytest.mark.parametrize("command", KEYS)
def test_every_json_key_remains(plain_ordo, command):
    found = plain_ordo.json(*JSON_COMMANDS[command])
    missing = set(KEYS[command]) - keys_of(found)
    assert {key for key in missing if not key.startswith(tuple(empty_lists(found)))} == set()


def test_a_listed_schedule_keeps_its_keys(plain_ordo):
    assert {"rank", "orders"} <= set(json.loads(plain_ordo("list", *SUM, "--limit", 1).stdout))


@pytest.mark.parametrize("name", READING_COMMANDS)
def test_stored_runs_read_as_before(ordo, name):
    check_includes(abridged(ordo.json(*READING_COMMANDS[name])), ANSWERS[name])


@pytest.mark.parametrize("name", RUNS)
def test_stored_runs_emit_the_same_code(ordo, name):
    assert {schedule: code_of(ordo, name, schedule) for schedule in CODE[name]} == CODE[name]


def test_stored_runs_make_one_page(ordo):
    assert not ordo("report", *(STORED / name for name in RUNS), "-o", "page.html").stderr


@pytest.fixture(scope="module")
def this_host(tmp_path_factory):
    ordo = Ordo(BUILD / "ordo", tmp_path_factory.mktemp("host"))
    return ordo.json("doctor", status=None)["host"]


@pytest.fixture
def take_over(this_host, tmp_path):
    """Copies a stored run as though this machine had taken it. Its code needs only x86-64."""
    def copy(name):
        header, *rest = records(STORED / name)
        write_log(tmp_path / "run", [{**header, "host": this_host}, *rest])
        return tmp_path / "run"

    return copy


def result_of(ordo, *sources):
    run("gcc", ordo.write("main.c", MAIN), *sources, "-o", "program", cwd=ordo.folder)
    return run(ordo.folder / "program").stdout


def test_an_unfinished_run_resumes_with_all_that_it_had(plain_ordo, take_over):
    folder = take_over("unfinished")
    before = list(filter(is_explored, records(folder)))
    summary = plain_ordo.json("explore", "run", "-o", "run", "--resume", "--samples", 3)
    assert summary["complete"] and summary["best"]["confirmed"]
    assert list(filter(is_explored, records(folder)))[:len(before)] == before
    assert ranks(folder) == ranks(STORED / "unfinished")
    assert min(int(row["samples"]) for row in table(plain_ordo, "run")) >= 3
    plain_ordo("emit", "run", "-o", "best.o")
    assert result_of(plain_ordo, "best.o") == result_of(plain_ordo, STORED / "sum.c")


def test_a_source_that_now_compiles_otherwise_points_to_the_stored_code(plain_ordo, take_over):
    take_over("unfinished")
    said = plain_ordo.error("explore", STORED / "sum.c", "-O1", "--cflags=-fno-pic",
                            *AS_UNFINISHED)
    assert "'ordo explore run -o run --resume'" in said


def test_a_run_resumes_from_its_source(plain_ordo, take_over):
    folder = take_over("unfinished")
    before = list(filter(is_explored, records(folder)))
    summary = plain_ordo.json("explore", *SUM, *AS_UNFINISHED, "--samples", 3)
    assert summary["complete"] and ranks(folder) == ranks(STORED / "unfinished")
    assert list(filter(is_explored, records(folder)))[:len(before)] == before


def test_a_contest_can_be_added_to_a_run(plain_ordo, take_over):
    folder = take_over("explore")
    plain_ordo("contest", *SUM, "--only", "none", "--add-to", "run")
    assert len(records(folder, "contest")) == 1


@pytest.mark.parametrize("old, new", [
    ("x[i] = i", "x[i] = -i"),
    ("int x[256]", "int x[256] = { 1 }"),
    ("int x[256]", "int x[260]"),
    ("long compute", "int more(void) { return 1; }\nlong compute"),
    ("123", "125"),
])
def test_a_changed_source_is_not_taken_for_the_run_s(plain_ordo, take_over, old, new):
    take_over("unfinished")
    plain_ordo.write("sum.c", (STORED / "sum.c").read_text().replace(old, new))
    assert "another kernel" in plain_ordo.error("explore", "sum.c", *SUM[1:], *AS_UNFINISHED)


def test_a_resumed_shard_still_merges(plain_ordo, take_over, tmp_path):
    shutil.move(take_over("shard-2"), tmp_path / "other")
    take_over("shard-1")
    plain_ordo("explore", "run", "-o", "run", "--resume", "--samples", 5)
    summary = plain_ordo.json("merge", "run", "other", "-o", "merged")
    assert summary["complete"] and summary["measured"] == 17


def test_a_tuning_with_all_moves_resumes_from_its_rewritten_code(plain_ordo, take_over):
    take_over("tune")
    summary = plain_ordo.json("tune", "run", "-o", "run", "--resume", "--budget", "1ms")
    assert sum(text.startswith("imul") for text in summary["best"]["instructions"][0]) == 1
    assert result_of(plain_ordo, "run/best.o") == result_of(plain_ordo, STORED / "multiply.s")


def test_a_contest_s_winner_can_be_explored(plain_ordo):
    summary = plain_ordo.json("explore", STORED / "contest", "--limit", 2, "--samples", 1,
                              "-o", "run")
    assert summary["baseline"]["hash"] == ANSWERS["contest"]["baseline"]["hash"]
