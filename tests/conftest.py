"""Fixtures for all tests, and the closing line that CI reads."""
import os

import pytest

from support import BUILD, Ordo

BUILDS = {"plain": BUILD, "sanitized": BUILD / "sanitized"}


def wanted_builds():
    """`make check` sets ORDO_SANITIZED, and then tests run against both builds."""
    return list(BUILDS) if os.environ.get("ORDO_SANITIZED") else ["plain"]


@pytest.fixture(scope="session", params=wanted_builds())
def build(request):
    return BUILDS[request.param]


@pytest.fixture
def ordo(build, tmp_path):
    """The tool, working in the test's own folder."""
    return Ordo(build / "ordo", tmp_path)


@pytest.fixture
def plain_ordo(tmp_path):
    """The same without sanitizers only, for tests that take long."""
    return Ordo(BUILD / "ordo", tmp_path)


def pytest_collection_modifyitems(items):
    """The guests take longest, so they start first and no worker ends up waiting for one."""
    items.sort(key=lambda item: item.path.parent.name != "guest")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
        )
        print(f"{skipped} skipped")
        print(f"{passed} passed, {failed + errors} failed")
