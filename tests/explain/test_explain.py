# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo explain`. Which limit real code has depends on timing, so that is a benchmark."""
import json
import re
import shlex
import shutil

import pytest

from made_up import MadeUpRun, explanation, kernel, limits, noisy, verdict, whole_program
from support import ROOT

SOURCE = """\
#include <emmintrin.h>
__m128i total;
unsigned long compute(unsigned long state, long rounds)
{
#pragma nounroll
    for (long i = 0; i < rounds; i++) {
        state = state * state / (state | 1); // ABOUT
        total = _mm_mul_epu32(total, total);
    }
    return state;
}
"""


def made_up(*more, command="optimize"):
    source = kernel("addmul-u2-2c")
    run = MadeUpRun(source, noisy([100.0] * source.count, 1))
    run.header["command"] = command
    run.more = list(more)
    return run


@pytest.mark.parametrize("cycles, limit, also, headroom, words", [
    ({"chain": 96.0, "ports": 40.0}, "chain", None, 0.04, "shorten the chain"),
    ({"chain": 30.0, "ports": 70.0}, "ports", None, 0.3, "more budget can help"),
    ({"ports": 95.0, "front_end": 90.0}, "front_end", "ports", 0.05, "can hardly help"),
    ({"ports": 20.0, "mispredictions": 40.0}, "mispredictions", None, None, "predictable"),
    ({"memory": 120.0}, "memory", None, 0, "touch less memory"),
    ({"chain": 45.0, "ports": 30.0}, None, None, 0.55, "Cannot tell: no one limit"),
    ({"chain": 70.0, "memory": None}, None, None, 0.3, "on memory gave no answer"),
    ({"chain": 97.0, "memory": None}, "chain", None, 0.03, "cannot tell"),
])
def test_a_limit_is_named_only_if_the_figures_show_it(ordo, cycles, limit, also, headroom, words):
    folder = made_up(explanation(limits(**cycles))).write(ordo.folder / "run")
    judged = ordo.json("explain", folder)["baseline"]
    assert (judged["limit"], judged["also"]) == (limit, also)
    assert judged["headroom"] == pytest.approx(headroom)
    assert words in ordo("explain", folder).stdout


def test_the_next_command_survives_a_shell(ordo):
    name = "it's $a `run`"
    made_up(explanation(limits(ports=60.0))).write(ordo.folder / name)
    assert shlex.split(ordo.json("explain", name)["next"]["command"]) == [
        "ordo", "optimize", name, "-o", name, "--resume", "--budget", "60s"]


def test_a_later_verdict_outdates_the_experiments(ordo):
    winner = verdict(0.2, kernel("addmul-u2-2c").object)
    for records, is_current in (([*winner, explanation(limits())], True),
                                ([explanation(limits()), *winner], False)):
        ordo("report", made_up(*records).write(ordo.folder / "run"), "-o", "page.html")
        assert ("evidence on chain" in (ordo.folder / "page.html").read_text()) == is_current


def test_shapes_and_rewrites_are_put_in_words(ordo):
    names = re.findall(r'\] = { "([a-z-]+)"', (ROOT / "user/opt/reshape.c").read_text())
    rules = [{"name": name, "matched": 1, "applied": 1, "gain": 0.1} for name in names]
    rewrite = {"before": ["notq %rdi", "incq %rdi"], "after": ["negq %rdi"], "offsets": [4]}
    synthesis = {"rules": [{**rewrite, "gain": 0.25}, {**rewrite, "gain": None}]}
    line = {"file": "kernel.c", "line": 3, "baseline": 2.0, "rules": ["unroll", "rewrite 2"]}
    made_up(*verdict(0.5, kernel("addmul-u2-2c").object, rules=rules, synthesis=synthesis),
            explanation(limits(), lines=[line])).write(ordo.folder / "run")
    kinds = [change["kind"] for change in ordo.json("explain", "run")["changes"]]
    assert kinds == ["order", *["shape"] * len(names), "synthesis", "synthesis"]
    printed = ordo("explain", "run").stdout
    assert ("25.0%  synthesised rewrite 1, in 1 place: `negq %rdi` instead of "
            "`notq %rdi; incq %rdi`") in printed
    assert "untimed  synthesised rewrite 2" in printed and "by rewrite 2\n" in printed
    assert "by unrolling a loop, which gave 10.0%" in printed and "the rule" not in printed


def test_a_program_is_listed_by_share_and_gain(ordo):
    folder = whole_program(ordo.folder / "run", made_up(explanation(limits(ports=60.0))))
    printed = ordo("explain", "run").stdout
    assert " 50.0%   20.0%  fold (run/function-1)" in printed and "elsewhere" not in printed
    assert "Next: ordo explain run/function-1\n`fold` has the most room, up to 20%" in printed
    (folder / "program.json").write_text("{")
    assert "program.json is damaged" in ordo.error("explain", "run")


def test_a_missing_recording_is_named(ordo):
    run = made_up()
    run.header["settings"] = {"recording": "gone.rec"}
    error = ordo.error("explain", run.write(ordo.folder / "run"))
    assert "gone.rec" in error and "--recording" in error


def test_calls_are_followed_and_traced_to_their_lines(ordo):
    ordo.write("kernel.c", SOURCE.replace("ABOUT", "d" + "é" * 80))
    ordo("explore", "kernel.c", "--args", "7,300", "--sample", 1, "--samples", 3, "-o", "run")
    found = ordo.json("explain", "run")
    lines = {line["line"]: line for line in found["lines"]}
    assert lines[8]["baseline"] // 100 == 3 and lines[8]["text"].startswith("total = _mm_mul_epu32")
    assert lines[7]["baseline"] >= 3 * 300
    assert lines[7]["text"].endswith("éé") and "éé..." in ordo("explain", "run").stdout
    assert not found["baseline"].get("reason", "").startswith("an experiment"), "a replica crashed"
    assert ordo.json("explain", "run") == found
    short = ordo.json("explain", "run", "--again", "--follow", 100)["baseline"]
    assert short["limit"] is None and "raise --follow" in short["text"]


def test_the_first_release_s_winner_is_explained(plain_ordo):
    folder = shutil.copytree(ROOT / "tests/scale/format-1/tune", plain_ordo.folder / "run")
    before = plain_ordo.json("analyze", folder)
    found = json.loads(plain_ordo("explain", folder, "--json").stdout)
    assert found["baseline"]["instructions"] == found["winner"]["instructions"] == 3 + 8 * 500
    assert [change["kind"] for change in found["changes"]] == ["order", "rule"]
    assert plain_ordo.json("analyze", folder) == before
