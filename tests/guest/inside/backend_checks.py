# SPDX-License-Identifier: GPL-2.0-or-later
"""The tool's backend, through backend-check, and its advice when the module cannot be used."""

import os
import subprocess
import tty
from pathlib import Path

import msgpack

from harness import equal, fork, join, shell, unloaded


def check_backend_contract():
    shell("./backend-check")


def advice(*arguments, **how):
    done = subprocess.run(["./backend-check", *arguments], stderr=subprocess.PIPE, text=True, **how)
    equal(done.returncode, 1)
    return done.stderr


def expect_advice(*phrases, **how):
    said = advice(**how)
    assert all(phrase in said for phrase in phrases), said


def check_advice_when_loaded():
    expect_advice("root", "sudo", user=65534)
    said = advice("64")
    assert "core 64 is not online" in said and "--core" in said, said
    os.rename("/dev/ordo", "/dev/away")
    try:
        expect_advice("loaded but /dev/ordo is missing")
    finally:
        os.rename("/dev/away", "/dev/ordo")


def check_advice_when_not_loaded():
    built, installed = Path("/guest/module/ordo.ko"), Path("/lib/modules", os.uname().release)
    with unloaded():
        expect_advice("not built", "make module")
        built.parent.mkdir()
        built.write_bytes(Path("/ordo.ko").read_bytes().replace(b"vermagic=", b"vermagic=0"))
        expect_advice("another kernel", "make module")
        built.write_bytes(Path("/ordo.ko").read_bytes())
        expect_advice(f"not loaded: sudo insmod {built}")
        installed.mkdir(parents=True)
        (installed / "modules.dep").write_text("updates/dkms/ordo.ko.xz:\n")
        expect_advice("sudo modprobe ordo")
        assert "Secure Boot" not in advice()
        assert "ordo" not in Path("/proc/modules").read_text()
        shell("rm -r /guest/module /lib/modules")


def check_advice_for_another_version():
    """A terminal stands in for the device of a later module."""
    def answer():
        os.read(module, 4096)
        os.write(module, msgpack.packb({"error": "version", "message": "speaks 2", "version": 2}))

    module, device = os.openpty()
    tty.setraw(device)
    with unloaded():
        os.symlink(os.ttyname(device), "/dev/ordo")
        child = fork(answer)
        expect_advice("speaks 2", "rmmod ordo", "make module")
        join(child)
        os.remove("/dev/ordo")
