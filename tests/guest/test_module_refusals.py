# SPDX-License-Identifier: GPL-2.0-or-later
"""Machines where the module cannot be loaded."""

from guest_support import ONE_AT_A_TIME, guest
from support import BUILD

pytestmark = ONE_AT_A_TIME


def test_the_module_names_what_keeps_it_from_loading():
    done = guest(["--no-load", "--append", "noxsave"], "sh", "-c", "! insmod /ordo.ko && dmesg")
    assert done.returncode == 0 and "ordo: cannot run here: XSAVE" in done.stdout


def test_the_tool_explains_a_kernel_locked_down_as_by_secure_boot():
    script = "mount -t securityfs none /sys/kernel/security; ! insmod /ordo.ko && ./backend-check"
    done = guest(["--no-load", "--append", "lockdown=integrity", "--copy", BUILD / "backend-check"],
                 "sh", "-c", script)
    assert done.returncode == 1 and "only signed modules (Secure Boot)" in done.stderr
