"""Runs each of the C unit tests."""
import pytest

from support import BUILD, run

SKIPPED = 77


@pytest.mark.parametrize("name", run(BUILD / "unit").stdout.split())
def test_unit(build, name, tmp_path):
    done = run(build / "unit", name, cwd=tmp_path, status=None)
    if done.returncode == SKIPPED:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stdout + done.stderr
