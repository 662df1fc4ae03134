"""Running the tool and other programs from tests."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "kernels"
BUILD = ROOT / os.environ.get("ORDO_BUILD", "build")
# `make check` sets ORDO_SANITIZED.
BUILDS = {"plain": BUILD}
if os.environ.get("ORDO_SANITIZED"):
    BUILDS["sanitized"] = BUILD / "sanitized"
# The tool compiles with the clang of the LLVM that it is linked to.
CORE = BUILD / "ordo-core"
LINKED = CORE.exists() and re.search(rb"libLLVM\D+(\d+)", CORE.read_bytes())
LLVM_MAJOR = int(LINKED[1]) if LINKED else 14
# Published counts are those of one compiler's instructions.
THESIS_FLAGS = ("-O1", "--march", "ivybridge", *(() if LLVM_MAJOR == 14 else ("--cc", "clang-14")))
# A sanitizer's report must not pass for an ordinary failure.
SANITIZER_ENVIRONMENT = {"ASAN_OPTIONS": "exitcode=99:malloc_context_size=5",
                         "UBSAN_OPTIONS": "exitcode=99"}


def run(*command, cwd=None, status=0, timeout=300, env=None):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        env={**os.environ, **SANITIZER_ENVIRONMENT, **(env or {})},
    )
    assert status is None or done.returncode == status, done.stdout[-2000:] + done.stderr[-6000:]
    return done


# It takes the build as it is, since other tests are running that.
MAKE = ("make", f"BUILD={BUILD}",
        *(f"--assume-old={BUILD / name}" for name in ("ordo", "ordo-core", "ordo.1", "ordo.bash")))


def make(*arguments):
    run(*MAKE, *arguments, cwd=ROOT, env={"MAKEFLAGS": ""})


def install(stage):
    """Returns the prefix."""
    make("install", "PREFIX=/opt/o", f"DESTDIR={stage}")
    return stage / "opt/o"


def cpu_has(*features):
    return set(features) <= set(Path("/proc/cpuinfo").read_text().split())


def needs(tool, *more):
    """A test's parameters, of which the first is a program that may not be installed."""
    return pytest.param(tool, *more,
                        marks=pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}"))


class Ordo:
    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = folder

    def __call__(self, *arguments, **options):
        return run(self.binary, *arguments, cwd=self.folder, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        """What a command that must fail says."""
        return self(*arguments, status=status, **options).stderr

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path
