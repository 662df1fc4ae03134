"""Fixtures for all tests, and the closing line that CI reads."""
import collections
import os
import zlib

import pytest

from support import BUILD, BUILDS, Ordo


@pytest.fixture(scope="session", params=list(BUILDS))
def build(request):
    return BUILDS[request.param]


@pytest.fixture(scope="session", autouse=True)
def own_notes(tmp_path_factory):
    """So that no test reads or writes the notes of the user's own builds."""
    os.environ["ORDO_NOTES"] = str(tmp_path_factory.mktemp("notes"))
    # Nor the user's synthesised rules, or another test's.
    os.environ["ORDO_RULES"] = ""


@pytest.fixture
def ordo(build, tmp_path):
    """The tool, working in the test's own folder."""
    return Ordo(build / "ordo", tmp_path)


@pytest.fixture
def plain_ordo(tmp_path):
    """The same without sanitizers only, for tests that take long."""
    return Ordo(BUILD / "ordo", tmp_path)


def repeated_cases(items):
    """The builds take turns at a test's several cases, and at the tests that have only one."""
    runs = collections.defaultdict(lambda: collections.defaultdict(list))
    for item in items:
        if "build" in item.fixturenames:
            runs[item.path, item.originalname][item.callspec.params["build"]].append(item)
    for (_, name), by_build in runs.items():
        for turn, cases in enumerate(by_build.values()):
            if len(cases) > 1:
                cases.sort(key=lambda item: item.nodeid)
                yield from set(cases) - set(cases[turn::len(by_build)])
            elif turn != zlib.crc32(name.encode()) % len(by_build):
                yield from cases


def pytest_collection_modifyitems(items):
    """The guests take longest, so they start first and no worker ends up waiting for one."""
    repeated = set(repeated_cases(items))
    items[:] = [item for item in items if item not in repeated]
    items.sort(key=lambda item: item.path.parent.name != "guest")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped")
        )
        print(f"{skipped} skipped")
        print(f"{passed} passed, {failed + errors} failed")
