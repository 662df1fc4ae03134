# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo ab`, on commands that keep their own record."""
import json

import pytest


def compare(ordo, old, new, *options):
    return json.loads(ordo("ab", old, new, "--json", *(options or ("--runs", 3))).stdout)


def test_runs_are_interleaved_and_balanced(ordo, tmp_path):
    result = compare(ordo, "echo a >>log", "echo b >>log", "--runs", 12)
    log = (tmp_path / "log").read_text().split()
    pairs = ["".join(log[i:i + 2]) for i in range(2, len(log), 2)]
    assert sorted(pairs) == ["ab"] * 6 + ["ba"] * 6
    assert result["runs"] == 12
    assert result["gain_low"] <= result["gain"] <= result["gain_high"] < 1


def test_a_short_budget_still_gives_an_interval(ordo):
    result = compare(ordo, "sleep 0.05", "true", "--budget", "0.001s")
    assert result["runs"] == 3 and result["old"]["seconds"] >= 0.05
    assert result["old"]["command"] == "sleep 0.05"


@pytest.mark.parametrize("old, new, same, varies", [
    ("echo 'é  x'", "printf '%s\\n' 'é  x'", True, False),
    ("cat", "true", True, False),
    ("X=1 printenv X", "echo 1", True, False),
    ("echo 1", "echo 2", False, False),
    ("echo 1", "test -e seen || echo 1; touch seen", False, False),
    ("echo >>a; cat a", "echo >>b; cat b", False, True),
])
def test_outputs(ordo, old, new, same, varies):
    result = compare(ordo, old, new)
    assert (result["same_output"], result["output_varies"]) == (same, varies)


def test_text(ordo):
    assert "THE OUTPUTS DIFFER" in ordo("ab", "echo 1", "echo 2", "--runs", 3).stdout


@pytest.mark.parametrize("new, status, message", [
    ("./absent", 1, "'./absent' is not found"),
    ("echo why >&2; exit 3", 1, "why\nordo: 'echo why >&2; exit 3' exits with status 3"),
    ("kill -SEGV $$", 1, "is killed: Segmentation fault"),
    (" ", 2, "the new command is empty"),
])
def test_failures(ordo, new, status, message):
    assert message in ordo("ab", "true", new, status=status).stderr


def test_timeout(ordo):
    done = ordo("ab", "sleep 100", "true", "--timeout", "0.1s", status=1)
    assert "'sleep 100' does not end within 0.1 s" in done.stderr
