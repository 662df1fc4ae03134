"""Runs each of the C unit tests."""
import pytest

from support import BUILD, BUILDS, run

SKIPPED = 77
# Nearly all of its time is the solver's, which ASan slows fourfold and does not check.
PLAIN_ONLY = {"z3_proves_every_rule_at_both_widths",
              "known_identities_are_found_run_right_and_are_proved",
              "no_corruption_that_changes_behaviour_is_proved",
              "each_move_behaves_as_its_source_and_is_proved"}
# Whole simulated searches, whose code the searches for a planted optimum and the commands cover.
PLAIN_ONLY |= {"resuming_on_a_busy_core_keeps_the_winner",
               "a_winner_must_be_fast_under_every_caller",
               "a_winner_that_loses_on_a_shared_core_is_not_shipped",
               "a_shared_cores_gain_is_not_passed_off_as_a_quiet_ones"}


@pytest.mark.parametrize("kind, name", [
    (kind, name) for kind in BUILDS for name in run(BUILD / "unit").stdout.split()
    if kind == ("sanitized" if "sanitized" in BUILDS and name not in PLAIN_ONLY else "plain")
])
def test_unit(kind, name, tmp_path):
    done = run(BUILDS[kind] / "unit", name, cwd=tmp_path, status=None)
    if done.returncode == SKIPPED:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
