# SPDX-License-Identifier: GPL-2.0-or-later
"""`make module` and `make modules_install`, against a guest kernel's headers."""

import os
import subprocess

import pytest

from support import BUILD, ROOT

HEADERS = BUILD / "linux-6.1/headers"


def make(*arguments):
    return subprocess.run(["make", "-j2", "-C", ROOT, *arguments], capture_output=True, text=True,
                          env={**os.environ, "MAKEFLAGS": ""})


def test_modules_install(tmp_path):
    if not HEADERS.exists():
        pytest.skip("Linux 6.1 has not been fetched: make module-test-programs")
    done = make("modules_install", f"BUILD={tmp_path}/build", f"KDIR={HEADERS}",
                f"INSTALL_MOD_PATH={tmp_path}")
    assert done.returncode == 0, done.stderr
    [installed] = tmp_path.glob("lib/modules/6.1.*/*/ordo.ko*")
    assert b"vermagic=6.1." in installed.read_bytes()
    assert "ordo.ko" in (installed.parents[1] / "modules.dep").read_text()


def test_missing_headers_are_named(tmp_path):
    done = make("module", f"BUILD={tmp_path}", f"KDIR={tmp_path}/none")
    assert done.returncode != 0 and "install linux-headers-" in done.stderr
