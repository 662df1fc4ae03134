# SPDX-License-Identifier: GPL-2.0-or-later
"""The judge of `make bench BENCH=claims`, on made-up timings and on kernels that watch it."""

import random
import subprocess
import sys

import pytest
from scipy import stats

from support import ROOT

sys.path.append(str(ROOT / "scripts/bench"))
from linked.claim import Claim  # noqa: E402
from linked.estimates import Core, Gain, Round, Timings, student_99  # noqa: E402
from linked.judge import Judge  # noqa: E402
from linked.programs import CALLERS, LINKS, Linker, Version  # noqa: E402

QUIET, SHARED = (5.8, 5.9), (2.9, 3.1)
# Dies if it is called twice on one input.
WATCHFUL = """
#include <stdlib.h>
static long seen[1 << 16], count, is_fresh;
long input;
void prepare(void) { input = (long)rand() << 31 | rand(); is_fresh = 1; }
long compute(void)
{
    for (long i = 0; i < count; i++)
        if (seen[i] == input)
            abort();
    if (!is_fresh)
        abort();
    is_fresh = 0;
    return seen[count++] = input;
}
"""


def compiled(folder, name, text):
    path = folder / f"{name}.o"
    subprocess.run(["gcc", "-O2", "-fPIE", "-xc", "-c", "-", "-o", path], input=text, text=True,
                   check=True)
    return path


def timings_of(layouts):
    timings = Timings(Core())
    for kind, rounds in layouts:
        timings.add(kind, rounds)
    return timings


def last_over_others(timings, state):
    last = len(timings.layouts[0].rounds[0].ticks) - 1
    return timings.gain(state, range(last, last + 1), range(last))


@pytest.mark.parametrize("freedom", [5, 12, 60])
def test_student_quantile(freedom):
    assert student_99(freedom) == pytest.approx(stats.t.ppf(0.995, freedom), rel=0.01)


def test_states_are_kept_apart_and_interrupts_left_out():
    rounds = 30 * [Round(*QUIET, [105, 100, 80]), Round(*SHARED, [210, 200, 220])]
    rounds += [Round(*QUIET, [105, 9000, 80])]
    timings = timings_of(6 * [("one", rounds)])
    for state, expected in (("quiet", 0.2), ("shared", -0.1), ("all", 0)):
        assert last_over_others(timings, state).mean == pytest.approx(expected)


def test_a_core_that_was_always_shared_gives_no_quiet_gain():
    timings = timings_of(6 * [("one", 30 * [Round(*SHARED, [200, 180])])])
    assert last_over_others(timings, "quiet") is None
    assert last_over_others(timings, "shared").mean == pytest.approx(0.1)


def test_the_interval_covers_the_mean_over_kinds_and_stays_narrow():
    draw, costs = random.Random(1), {"near": 81, "far": 100}
    gains = [
        last_over_others(timings_of(
            (kind, 20 * [Round(*QUIET, [100, costs[kind] * draw.lognormvariate(0, 0.01)])])
            for kind in 12 * ["near"] + 6 * ["far"]
        ), "quiet")
        for _ in range(300)
    ]
    assert sum(gain.low <= 0.1 <= gain.high for gain in gains) >= 292
    assert max(gain.margin for gain in gains) < 0.012


@pytest.mark.parametrize("claimed, linked, outcome", [
    (0.10, Gain(0.095, 0.092, 0.098), "holds"),
    (0.10, Gain(0.20, 0.15, 0.25), "holds"),
    (0.10, Gain(0.085, 0.082, 0.088), "TOO HIGH"),
    (0.006, Gain(-0.002, -0.003, -0.001), "A LOSS"),
    (0.10, Gain(0.07, 0.03, 0.11), "unsettled"),
    (0.10, None, "unsettled"),
])
@pytest.mark.parametrize("key", ["best", "verdict"])
def test_outcome(key, claimed, linked, outcome):
    verdict = {"gain": claimed, "gain_low": claimed, "gain_high": claimed, "improved": True}
    assert Claim.read({key: verdict}).outcome(linked) == outcome


@pytest.mark.parametrize("state, judged", [("quiet", "quiet"), ("shared", "shared"),
                                           ("mixed", "all"), (None, "all")])
def test_a_claim_is_judged_in_its_own_state(state, judged):
    assert Claim.read({"verdict": {"improved": False, "state": state}}).state == judged


@pytest.mark.parametrize("link", LINKS)
def test_every_call_has_fresh_input(tmp_path, link):
    linker = Linker(tmp_path, 2 * [Version(compiled(tmp_path, "watchful", WATCHFUL))])
    program = linker.link(link, random.Random(1))
    for caller in CALLERS:
        for mode, survives in (("fresh", True), ("repeated", False)):
            done = subprocess.run([program, mode, caller, "4", "1", "0", "5"], cwd=tmp_path,
                                  capture_output=True)
            assert (done.returncode == 0) == survives


def test_an_object_that_computes_something_else_is_refused(tmp_path):
    text = "int rand(void), x; void prepare(void) { x = rand(); } long compute(void) { return %s; }"
    right, wrong = compiled(tmp_path, "right", text % "x"), compiled(tmp_path, "wrong", text % "-x")
    Judge(tmp_path, [right], [right])
    with pytest.raises(RuntimeError, match="wrong.o computes something else"):
        Judge(tmp_path, [right], [right, wrong])
