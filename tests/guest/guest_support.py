# SPDX-License-Identifier: GPL-2.0-or-later
"""Starts scripts/guest from the tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT

HERE = Path(__file__).resolve().parent
SOAK = bool(os.environ.get("ORDO_SOAK"))
# Keeps all guests on one worker, which also boots each machine only once.
ONE_AT_A_TIME = pytest.mark.xdist_group("guest")


def require_guest(linux):
    if not shutil.which("qemu-system-x86_64"):
        pytest.skip("QEMU is not installed")
    if not (BUILD / f"linux-{linux}/vmlinuz").exists():
        pytest.skip(f"Linux {linux} has not been fetched: make module-test-programs")


def guest(options, *command, linux="6.1", with_ordo=False):
    require_guest(linux)
    return subprocess.run(
        [ROOT / "scripts/guest", "--linux", linux, *options, "--", *command],
        env=os.environ if with_ordo else {**os.environ, "ORDO": ""},
        capture_output=True, text=True, errors="replace")
