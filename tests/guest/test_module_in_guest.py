# SPDX-License-Identifier: GPL-2.0-or-later
"""Boots each machine once, runs its share of inside/*_checks.py, and reports each check."""

import ast
import json
from typing import NamedTuple

import pytest

from guest_support import HERE, SOAK, guest
from inside import payloads
from support import BUILD, ROOT, run


def checks(*modules):
    """In the order written. They are read, not imported, since they belong in the guest."""
    return [f"{module}.{node.name.removeprefix('check_')}" for module in modules
            for node in ast.parse((HERE / f"inside/{module}_checks.py").read_text()).body
            if isinstance(node, ast.FunctionDef) and node.name.startswith("check_")]


NEED_TWO_CPUS = {"sandbox.window_bound", "sandbox.watchdog_races", "sandbox.hotplug",
                 "sandbox.masked_windows_are_silent", "sandbox.foreign_nmi_reaches_linux",
                 "explore.faults_when_masked"}

# Recording takes minutes under emulation.
SLOW = {"explore.captured_calls"}


class Machine(NamedTuple):
    linux: str
    cpus: int = 2
    pti: bool = False
    levels: int = 5
    intel_smt: bool = False

    def __str__(self):
        return (f"{self.linux}-{self.cpus}cpu-{self.levels}level" + "-pti" * self.pti
                + "-intel" * self.intel_smt)

    def options(self):
        arguments = f"slub_debug=FZPU pti={'on' if self.pti else 'off'}"
        return ["--cpus", str(self.cpus), *["--intel-smt"] * self.intel_smt,
                "--append", arguments + " no5lvl" * (self.levels == 4)]

    def checks(self):
        if self.intel_smt:
            # Only Intel's processors have "sysenter" in 64-bit mode.
            return ["host.machine", "sandbox.faults", "sandbox.cores", "host.quiet_host"]
        names = ["host.machine", *checks("sandbox")]
        # The rest hardly depends on the machine.
        if SOAK or self == SHORT[0]:
            names += checks("device", "leak", "backend", "explore", "bench")
        return [name for name in names if self.cpus > 1 or name not in NEED_TWO_CPUS]


VARIANTS = [{}, {"cpus": 1}, {"pti": True}, {"levels": 4}]
SHORT = [Machine("6.1"), Machine("6.12", pti=True, levels=4), Machine("6.12", cpus=1)]
MACHINES = [
    *([Machine(linux, **v) for linux in ("6.1", "6.12") for v in VARIANTS] if SOAK else SHORT),
    Machine("6.1", cpus=4, intel_smt=True),
]


class Boot(NamedTuple):
    status: int
    log: str
    outcomes: dict


@pytest.fixture(scope="module")
def boot(tmp_path_factory):
    assembled = tmp_path_factory.mktemp("guest") / "payloads.json"
    assembled.write_text(json.dumps(payloads.assemble()))
    blur = assembled.with_name("blur")
    run("gcc", "-O2", "-o", blur, *(ROOT / "tests/project").glob("*.c"))
    # A compiler is slow under emulation, so only one kernel is left to the guest's.
    for name in ("misbehave", "interrupt_flag"):
        run("clang-14", "-O1", "-fPIE", "-c", HERE / f"inside/kernels/{name}.c", cwd=blur.parent)
    files = [HERE / "inside", *blur.parent.iterdir(), BUILD / "bystander", BUILD / "backend-check",
             ROOT / "scripts/quiet-host"]
    options = ["--python", "--timeout", "3600" if SOAK else "600",
               *(word for file in files for word in ("--copy", file))]
    boots = {}

    def once(machine):
        if machine not in boots:
            done = guest(machine.options() + options, "env", *["SOAK=1"] * SOAK, "python3",
                         "inside/run_checks.py",
                         *(name for name in machine.checks() if SOAK or name not in SLOW),
                         linux=machine.linux,
                         with_ordo=any("explore" in name for name in machine.checks()))
            outcomes = {line["check"]: line for line in map(json.loads, done.stdout.splitlines())}
            boots[machine] = Boot(done.returncode, done.stderr, outcomes)
        return boots[machine]

    return once


def on_one_worker(machine, *more):
    """Or each worker would boot the machine."""
    return pytest.param(machine, *more, marks=pytest.mark.xdist_group(str(machine)))


@pytest.mark.parametrize("machine, check",
                         [on_one_worker(m, c) for m in MACHINES for c in m.checks()], ids=str)
def test_check(boot, machine, check):
    if check in SLOW and not SOAK:
        pytest.skip("it takes minutes under emulation: make soak")
    outcome = boot(machine).outcomes.get(check, {"failure": "the guest never got this far"})
    if "failure" in outcome:
        pytest.fail(outcome["failure"], pytrace=False)
    if check == "host.machine":
        assert outcome["figures"] == dict(cpus=machine.cpus, pti=machine.pti, levels=machine.levels)
    elif outcome["figures"]:
        print(f"{outcome['figures']} ({outcome['seconds']} s)")


@pytest.mark.parametrize("machine", map(on_one_worker, MACHINES), ids=str)
def test_the_kernel_stays_well(boot, machine):
    assert boot(machine).status == 0, boot(machine).log
