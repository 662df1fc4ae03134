# SPDX-License-Identifier: GPL-2.0-or-later
"""Noise under load with the normal module, then counters with tests/kmod/fake_pmu. One boot."""
import json
import re
from typing import NamedTuple

import pytest

from guest_support import HERE, ONE_AT_A_TIME, SOAK, guest, require_guest
from support import BUILD

pytestmark = ONE_AT_A_TIME
FAKE = BUILD / "fake-pmu-6.1"
# With each of these, the fake unit's events advance by their config plus 1, times 2^24.
READINGS = 7
KERNEL = """
    .globl compute
    .type compute, @function
compute:
    mov $READINGS, %esi
1:  xor %ecx, %ecx
    WORK
    sub $1, %esi
    jnz 1b
    mov $3, %eax
    imul $5, %eax, %eax
    mov $0x12345, %edx
    lea 9(%rdx), %r8d
    add %r8d, %eax
    xor %edx, %edx
    jmp 2f
2:  ret
    .size compute, . - compute
""".replace("READINGS", str(READINGS))


class Step(NamedTuple):
    output: str
    status: str
    errors: str

    def good(self):
        assert self.status == "0", self.errors
        return self.output


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    require_guest("6.1")
    folder = tmp_path_factory.mktemp("counters")
    (folder / "plain.s").write_text(KERNEL.replace("WORK", "imul %rdi, %rdi"))
    (folder / "counted.s").write_text(KERNEL.replace("WORK", "rdpmc"))
    files = [*folder.iterdir(), HERE / "counters.sh", BUILD / "interrupter", *FAKE.glob("*.ko")]
    done = guest([word for file in files for word in ("--copy", file)], "env",
                 *["SOAK=1"] * SOAK, "./counters.sh", with_ordo=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return {name: Step(*rest) for name, *rest in
            re.findall(r"### (\w+)\n(.*?)\n--- (\d+)\n(.*?)(?=\n###|\Z)", done.stdout, re.S)}


def test_nothing_interrupts_the_module(steps):
    backends = {one["name"]: one for one in json.loads(steps["noise"].good())["backends"]}
    assert backends["kmod"]["samples"] == backends["tsc"]["samples"] > 0
    assert backends["kmod"]["interrupted"] == 0 and backends["kmod"]["causes"] == []
    assert backends["tsc"]["interrupted"] > 2 * backends["tsc"]["unexplained"]
    causes = {cause["source"] for cause in backends["tsc"]["causes"]}
    assert {"local timer", "function call IPI"} <= causes
    print({name: (one["interrupted"], one["samples"]) for name, one in backends.items()})


@pytest.mark.parametrize("source, row", [("local timer", "LOC"), ("function call IPI", "CAL")])
def test_traced_counts_agree_with_linux(steps, source, row):
    trace = json.loads(steps["noise"].good())["trace"]
    [found] = [one for one in trace["sources"] if one["source"] == source]
    before, after = (int(re.search(rf"{row}: +\d+ +(\d+)", steps[name].good())[1])
                     for name in ("before", "after"))
    assert trace["lost"] == 0 and 20 < found["traced"] <= after - before
    # Reading the file takes time, in which more arrive.
    assert found["traced"] == pytest.approx(found["counted"], rel=0.05, abs=20)
    print(found)


@pytest.mark.parametrize("step, events_of_unit", [("one_call", "moves"), ("losing", "losses")])
def test_counts_are_exact_through_wraps_moves_losses_and_passes(steps, step, events_of_unit):
    [backend] = json.loads(steps[step].good())["backends"]
    events = {event["name"]: event for event in backend["events"]}
    assert "taken in 3 passes" in steps[step].errors and backend["unit"] == "cycles"
    assert int(steps[events_of_unit].good()) > 3 and events["cycles"]["median"] > 0
    assert int(steps["wraps"].good()) > 3
    configs = {**{f"r{config:x}": config for config in range(0x11, 0x18)}, "instructions": 1}
    for name, config in configs.items():
        assert events[name]["least"] == events[name]["most"] == READINGS * (config + 1) << 24
    print(events_of_unit, steps[events_of_unit].output, "retaken", backend["retaken"])


@pytest.mark.parametrize("step, phrase", [
    ("no_pmu", "has no PMU"), ("software", "use --backend perf"), ("frozen", "stands still"),
    ("unsupported", "does not support it"), ("always_lost", "no counter is free"),
    ("not_emulated", "stands still"),
])
def test_an_event_that_does_not_count_is_an_error(steps, step, phrase):
    assert steps[step].status == "1" and phrase in steps[step].errors


def test_every_counter_is_given_back(steps):
    assert int(steps["held"].good()) == 0


def test_the_self_test_sees_through_a_fake_unit(steps):
    report = json.loads(steps["doctor"].output)
    found = {test["name"]: test["status"] for test in report["self_test"]}
    assert steps["doctor"].status == "1"
    assert found["kmod instructions"] == found["perf instructions"] == "failed"


def test_the_module_passes_the_tests_of_the_hardware(steps):
    report = json.loads(steps["hardware"].output)
    found = {test["name"]: test["status"] for test in report["hardware"]}
    for name in "bad pointer", "bad opcode", "division by 0", "AVX2", "endless loop":
        assert found[f"kmod {name}"] == found[f"tsc {name}"] == "ok"
    assert found["kmod long call"] == "ok"
    # These only warn, since they depend on time.
    assert "failed" not in (found["kmod indirect calls"], found["tsc long call"])


@pytest.mark.skipif(not SOAK, reason="counting each event takes long: make soak")
def test_the_report_sees_through_a_fake_unit(steps):
    report = json.loads(steps["doctor"].output)
    found = {test["name"]: test["status"] for test in report["hardware"]}
    assert found["kmod PAPI_BR_INS"] == found["perf PAPI_BR_INS"] == "failed"
    assert found["kmod l1d-misses"] == "warning"


def test_a_window_has_user_modes_ibrs_and_may_use_amx(steps):
    ibrs, ssbd, tile_data = 1, 4, 1 << 18
    found = {name: int(value) for name, value in
             re.findall(r"/(\w+):(\d+)", steps["registers"].good())}
    assert found == dict(window_spec_ctrl=ssbd, fake_spec_ctrl=ibrs | ssbd,
                         window_xfd=0, fake_xfd=tile_data)


def test_remedies_fit_debians_paranoia_and_a_lockdown(steps):
    report = json.loads(steps["restricted"].output)
    found = {check["name"]: check["finding"] for check in report["backends"] + report["checks"]}
    assert "paranoid is 3" in found["perf"] and "CAP_SYS_ADMIN" in found["perf"]
    assert "boot with lockdown=integrity" in found["tracing"]


def test_only_the_test_build_emulates():
    require_guest("6.1")
    assert b"emulate_rdpmc" in (FAKE / "ordo.ko").read_bytes()
    assert b"emulate_rdpmc" not in (BUILD / "module-6.1/ordo.ko").read_bytes()
