# SPDX-License-Identifier: GPL-2.0-or-later
"""A search's winner in summaries, in comparisons and in what `ordo emit` writes."""
import re

import numpy as np
import pytest

from made_up import COMPILER, GROUNDS, GROUNDS_IN_WORDS, MadeUpRun, kernel, verdict
from support import run


def marked_object(folder, mark):
    """An object that can be told from all others."""
    (folder / "marked.s").write_text(f".globl compute\ncompute: mov ${mark}, %eax\nret\n")
    run("gcc", "-c", "marked.s", cwd=folder)
    return (folder / "marked.o").read_bytes()


def search(ordo, gain, mark, ranks=range(32), **more):
    """Beside a baseline of 100, the schedules that it surveyed cost 99 + their rank."""
    made_up = MadeUpRun(kernel("addmul-u2-2c"), 99 + np.reshape(ranks, (-1, 1)))
    made_up.chosen = np.array(ranks)
    made_up.more = verdict(gain, marked_object(ordo.folder, mark), **more)
    return made_up


def write(ordo, **runs):
    for name, made_up in runs.items():
        made_up.write(ordo.folder / name)
    return list(runs)


def emitted_mark(ordo, *arguments):
    said = ordo("emit", *arguments, "-o", "out.o").stderr
    listing = run("objdump", "-d", ordo.folder / "out.o").stdout
    return int(re.search(r"mov +\$(\w+),%eax", listing)[1], 16), said


def test_winners_lead_the_front_and_are_emitted_from_their_own_runs(ordo):
    runs = write(ordo, less=search(ordo, 0.124, 1), more=search(ordo, 0.147, 2))
    found = ordo.json("compare", *runs)
    assert (found["matched"], found["winners"]) == (32, 2)
    assert [each["best"]["runs"][i]["gain"] for i, each in enumerate(found["runs"])
            ] == pytest.approx([0.124, 0.147])
    assert [(each.get("winner_of"), each["measured_in_all"]) for each in found["pareto"]] == [
        (1, False), (0, False), (None, True)]
    assert found["pareto"][0]["runs"][0] == dict.fromkeys(("rank", "cost", "gain", "regret"))
    assert found["pareto"][2]["worst_regret"] == pytest.approx(99 / 85.3 - 1)

    mark, said = emitted_mark(ordo, *runs, "--schedule", "pareto")
    assert mark == 2 and "the winner of more; less never measured it" in said
    assert emitted_mark(ordo, *runs, "--schedule", "pareto:1")[0] == 1
    assert "never measured this winner" in ordo("compare", *runs).stdout


def test_one_winner_of_two_runs_has_both_gains(ordo):
    runs = write(ordo, a=search(ordo, 0.1, 7), b=search(ordo, 0.2, 7))
    [only] = ordo.json("compare", *runs)["pareto"]
    assert [there["gain"] for there in only["runs"]] == pytest.approx([0.1, 0.2])
    mark, said = emitted_mark(ordo, *runs, "--schedule", "pareto")
    assert mark == 7 and "never measured" not in said


def test_a_winner_with_a_rank_costs_what_another_run_found_for_that_rank(ordo):
    explored = MadeUpRun(kernel("addmul-u2-2c"), 99 + np.arange(90).reshape(-1, 1))
    for rank in (5, 60):
        tuned = search(ordo, 0.1, 1, rank=str(rank), enumerable=True)
        front = ordo.json("compare", *write(ordo, tuned=tuned, explored=explored))["pareto"]
        assert {each["runs"][1]["rank"]: [there["cost"] for there in each["runs"]]
                for each in front} == {"0": [99, 99], str(rank): [90, 99 + rank]}
        assert len(front) == 2


def test_a_search_that_confirmed_nothing_has_no_winner(ordo):
    runs = write(ordo, a=search(ordo, -0.05, 1), b=search(ordo, -0.01, 2))
    found = ordo.json("compare", *runs)
    assert found["winners"] == 0 and [each["runs"][0]["rank"] for each in found["pareto"]] == ["0"]


def test_searches_of_one_baseline_need_no_schedule_in_common(ordo):
    a, b = search(ordo, 0.1, 1, range(9)), search(ordo, -0.1, 2, range(9, 18))
    runs = write(ordo, a=a, b=b)
    assert emitted_mark(ordo, *runs, "--schedule", "pareto")[0] == 1
    assert "the winner of 1" in ordo("compare", *runs).stdout
    b.more.append({"type": "baseline", "hash": "another kernel's"})
    assert "no schedule in common" in ordo.error("compare", *write(ordo, a=a, b=b))


def test_a_winner_without_its_verdict_is_not_emitted(ordo):
    made_up = search(ordo, 0.1, 1)
    later = verdict(0.2, marked_object(ordo.folder, 2))
    made_up.more += later[:-1]
    assert emitted_mark(ordo, *write(ordo, run=made_up))[0] == 1
    made_up.more = later[:-1]
    assert "before its best schedule was confirmed" in ordo.error(
        "emit", *write(ordo, run=made_up), "-o", "out.o")


def test_a_verdict_whose_winner_is_damaged_emits_no_earlier_one(ordo):
    made_up = search(ordo, 0.1, 1)
    made_up.more += verdict(0.2, marked_object(ordo.folder, 2))
    log = made_up.write(ordo.folder / "run") / "run.msgpack"
    log.write_bytes(b"ELF?".join(log.read_bytes().rsplit(b"\x7fELF", 1)))
    assert "took its best schedule" in ordo.error("emit", "run", "-o", "out.o")


def test_the_histogram_reaches_the_winner_and_says_what_it_covers(ordo):
    said = ordo("analyze", *write(ordo, run=search(ordo, 0.3, 1))).stdout
    assert said.startswith("compute: 500 versions measured"), "more than the space's 90"
    assert "32 schedules drawn at random, without the other 468 that the search tried" in said
    assert re.search(r"^ +70.00  0  <- best$", said, re.M)
    assert sum(map(int, re.findall(r"^ +[\d.]+  #+ (\d+)", said, re.M))) == 32
    assert re.search(r"^  best +70.00 +30.0% less$", said, re.M), "it has no rank"


@pytest.mark.parametrize("count, settings, coverage, words", [
    (90, {}, "all", "all 90 schedules"),
    (20, {"sample": "20"}, "random", "20 schedules drawn at random"),
    (20, {"limit": "20"}, "part", "the 20 schedules measured"),
])
def test_an_exploration_says_what_it_covers(ordo, count, settings, coverage, words):
    made_up = MadeUpRun(kernel("addmul-u2-2c"), 90 + np.arange(count).reshape(-1, 1))
    made_up.header["settings"] = settings
    write(ordo, run=made_up)
    assert ordo.json("analyze", "run")["coverage"] == coverage
    assert f"The costs of {words}." in ordo("analyze", "run").stdout


def test_a_claim_comes_with_its_grounds(ordo):
    made_up = search(ordo, 0.25, 1, **GROUNDS)
    made_up.header["compiler"] = COMPILER
    write(ordo, run=made_up)
    claim = next(part for part in ordo("analyze", "run").stdout.split("\n\n") if "a gain" in part)
    assert [words for words in GROUNDS_IN_WORDS if words not in claim] == []
    found = ordo.json("analyze", "run")
    assert (found["compiler"], found["cpu"]) == (COMPILER, "Made-up CPU")
    assert {key: found["best"][key] for key in GROUNDS} == {**GROUNDS, "cost": 75}
    assert found["best"]["confirmed_cost"] == 80
