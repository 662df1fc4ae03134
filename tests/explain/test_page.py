# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo report`, in headless Chromium."""
from xml.etree import ElementTree

import numpy as np
import pytest

from browser import CHROMIUM, Browser
from made_up import (COMPILER, GROUNDS, GROUNDS_IN_WORDS, HOSTILE, MadeUpRun, explanation, kernel,
                     limits, noisy, verdict, whole_program, with_hostile_names)

pytestmark = pytest.mark.xdist_group("browser")
VERDICT = {"type": "verdict", "gain": 0.08, "gain_low": 0.07, "gain_high": 0.09, "improved": True,
           "instructions": [["the winner"]]}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def show(ordo, browser):
    """Opens the page of some runs. In the end it must have made no complaint and no request."""
    page = ordo.folder / "page.html"

    def open_runs(runs):
        ordo("report", *(run.write(ordo.folder / name) for name, run in runs.items()), "-o", page)
        browser.open(page)

    yield open_runs
    assert browser.complaints() == []
    requests = {event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")}
    assert requests - {"data:,"} == {page.as_uri()}
    [markup] = browser.each("main", "node.innerHTML")
    assert not [word for word in ("NaN", "undefined", "Infinity", "[object") if word in markup]


def planted(seed=0, event="stalls"):
    source = kernel("addmul-u2-2c")
    costs = noisy(102 - 10 * source.before(0, 3), seed=seed)
    return MadeUpRun(source, costs, {event: np.round(costs * 20)})


def test_the_verdict_comes_first_and_a_click_shows_an_order(show, browser):
    made_up = planted()
    made_up.more = [VERDICT]
    show({"run": made_up})
    assert browser.each("main > :first-child h1") == [
        "The best order costs 8.0% less than the compiler's"]
    texts = [instruction["text"] for instruction in made_up.source.instructions]
    assert browser.each("#findings code") == [texts[0], texts[3]]
    assert browser.each("#order td:last-child")[0] == "the winner"
    by_cost = made_up.costs.mean(axis=1).argsort()
    for across, rank in ((0.99, by_cost[-1]), (0.09, by_cost[0])):
        browser.click("#sorted svg", across)
        assert browser.each("#order th")[1].startswith(f"Rank {rank}:")
        shown = browser.each("#order td:last-child")
        assert shown == [texts[i] for i in made_up.source.orders[rank]]
        assert browser.each("#order td:first-child") == made_up.space["blocks"][0]["input"]


def test_menus_redraw_and_figures_save(show, browser, tmp_path):
    made_up = planted()
    show({"run": made_up})
    assert len(browser.each("#graph rect")) == len(made_up.source.instructions)
    for menu, value in ((1, 1), (2, 2), (3, 3)):
        browser.choose(f"#tree label:nth-child({menu}) select", value)
    prefixes = {tuple(order[:depth]) for order in made_up.source.orders for depth in (2, 3)}
    assert len(browser.each("#tree rect > title")) == len(prefixes)
    assert "stalls (events per call)" in browser.each("#tree svg")[0]
    browser.choose("#counters label:first-child select", 2)
    browser.choose("#interference select", 1)
    assert "cost above the usual (%)" in browser.each("#interference text")

    browser.download("#counters .save", tmp_path)
    saved = ElementTree.parse(tmp_path / "counters.svg").getroot()
    assert saved.tag == "{http://www.w3.org/2000/svg}svg"
    assert {"deviation (cycles per call)", "stalls (events per call)"} <= set(saved.itertext())


def test_names_stay_text(show, browser):
    made_up = with_hostile_names(planted(event=HOSTILE))
    made_up.more = [{"type": "contest", "contenders": [{"name": HOSTILE, "correct": False}]}]
    show({HOSTILE: made_up})
    assert browser.each("b") == [] and len(browser.each("script")) == 2
    for part in ("verdict", "contest", "findings", "order", "graph", "quantities", "noise"):
        assert HOSTILE in browser.each(f"#{part}")[0]


def test_a_tune_run_shows_its_progress(show, browser):
    made_up = MadeUpRun(kernel("addmul-u2-2c"), np.zeros((0, 9)))
    progress = [{"seconds": i / 2, "measured": 10 * i, "gain": i / 50} for i in range(1, 6)]
    made_up.more = [{"type": "search", "strategy": "anneal", "measured": 50, "progress": progress},
                    VERDICT]
    show({"run": made_up})
    assert browser.each("section", "node.id") == [
        "changes", "next", "search", "orders", "dependencies", "noise"]
    assert browser.each("#progress [stroke-linecap]", "node.getAttribute('d')")[0].count("M") == 5
    assert "50 of 90" in browser.each("#verdict")[0]


def test_contenders_are_ranked_among_the_schedules(show, browser):
    made_up = planted()
    made_up.more = [{"type": "contest", "contenders": [
        {"name": name, "cost": cost, "cost_low": cost - 1, "cost_high": cost + 1,
         "correct": name != "wrong"} for name, cost in (("slow", 120), ("wrong", 50), ("fair", 97))
    ]}]
    show({"run": made_up})
    assert browser.each("#contest tr", "[...node.cells].map((cell) => cell.textContent)")[1:] == [
        ["1", "fair", "97", "96 to 98", "45 of 90"], ["2", "slow", "120", "119 to 121", "90 of 90"],
        ["wrong", "wrong", "50", "49 to 51", "0 of 90"]]


def test_several_runs_get_an_overview_and_a_comparison(show, browser):
    other = MadeUpRun(kernel("addmul-u2-1c", "--block", "all"), [[100]])
    show({"one": planted(1), "other": other, "two": planted(2)})
    assert browser.each("main > div td:first-child") == ["one", "other", "two"]
    assert browser.each("[id^=compared] h2") == ["Comparison of 90 schedules"]
    browser.choose("#each > .controls select", 1)
    assert "No gain is claimed" in browser.each("#verdict")[0]
    assert "other: 1 of" in browser.each("#verdict")[0]


def searched(gain, seed=0, **more):
    made_up = MadeUpRun(kernel("addmul-u2-2c"), noisy(np.full(32, 100), seed=seed))
    made_up.more = verdict(gain, made_up.source.object + bytes(seed), **more)
    return made_up


def test_a_claim_comes_with_its_grounds_and_its_winner_is_drawn(show, browser):
    made_up = searched(0.25, **GROUNDS)
    made_up.header["compiler"] = COMPILER
    show({"run": made_up})
    [said] = browser.each("#verdict")
    assert [words for words in GROUNDS_IN_WORDS if words not in said] == []
    assert browser.each("#orders h2") == ["32 schedules drawn at random"]
    assert "the other 468" in browser.each("#orders .note")[0]
    assert {"the best, measured afresh", "-25"} <= set(browser.each("#sorted text"))


def test_a_comparison_has_the_winners(show, browser):
    show({"one": searched(0.12, 1), "two": searched(0.15, 2)})
    rows = browser.each("[id^=compared] tr", "[...node.cells].map((cell) => cell.textContent)")
    name, version, *regrets = next(row for row in rows if row[0] == "pareto:0")
    assert version.startswith("the winner of") and version.endswith("two")
    assert regrets == ["–", "0.0%"]


def test_limits_and_changes_are_shown_as_text(show, browser):
    made_up = planted()
    line = {"file": f"/src/{HOSTILE[-5:]}", "line": 7, "text": HOSTILE, "baseline": 30.0,
            "winner": 20.0, "removed": ["10 imulq"], "added": [],
            "rules": ["multiply-to-lea", "unroll"]}
    rule = {"name": "multiply-to-lea", "matched": 2, "applied": 1, "gain": 0.15}
    synthesis = {"rules": [{"before": [HOSTILE], "after": ["nop"], "gain": None}]}
    made_up.more = [
        *verdict(0.2, made_up.source.object, rules=[rule, {**rule, "name": "unroll"}],
                 contributions={"order": 0.06}, synthesis=synthesis),
        explanation(limits(chain=95.0, memory=None, cited=HOSTILE), winner=limits(80.0, ports=60.0),
                    lines=[line])]
    show({"run": made_up})
    assert browser.each("#limits strong") == ["chain", "ports"]
    assert browser.each("#baseline-limits .cited code") == [HOSTILE]
    assert "cannot tell" in browser.each("#baseline-limits .bounds tr:last-child")[0]
    assert browser.each("#gains td:first-child") == ["6.0%", "15.0%", "15.0%", "untimed"]
    assert browser.each("#gains code")[-1] == HOSTILE
    assert browser.each("#lines td")[1:] == [
        HOSTILE, "30", "20",
        "fewer: 10 imulqby multiply-to-lea, 15.0% in allby unrolling a loop, 15.0% in all"]
    assert browser.each("#next pre")[0].startswith("ordo optimize ") and not browser.each("main b")


def test_a_program_lists_its_functions(ordo, browser):
    folder = whole_program(ordo.folder / "run", planted(), HOSTILE)
    ordo("report", folder, "-o", "page.html")
    browser.open(ordo.folder / "page.html")
    assert browser.complaints() == [] and not browser.each("main b")
    assert browser.each("#functions td:first-child") == [HOSTILE, "scan()", "stray"]
    assert browser.each("#functions td.number") == ["50.0%", "20.0%", "30.0%", "–", "10.0%", "–"]
    assert browser.each("#each > .controls option") == [HOSTILE]
    assert browser.each("#program-next pre") == [f"ordo explain {folder}"]
    assert "give it alone" in ordo.error("report", folder, folder, "-o", "page.html", status=2)
