# SPDX-License-Identifier: GPL-2.0-or-later
"""That the guest is the machine that a test asked for, and scripts/quiet-host on a real sysfs."""

from pathlib import Path

from harness import CPUS, Sandbox, equal, job, shell


def check_machine():
    flags = Path("/proc/cpuinfo").read_text().split()
    return {"cpus": CPUS, "pti": "pti" in flags, "levels": 5 if "la57" in flags else 4}


def settings():
    irqs = Path("/proc/irq")
    paths = [Path("/sys/devices/system/cpu/online"), irqs / "default_smp_affinity",
             *irqs.glob("*/smp_affinity_list")]
    return {str(path): path.read_text().strip() for path in paths}


def check_quiet_host():
    """On two cores of two threads: CPUs 0 and 1, and 2 and 3."""
    Path("/proc/irq/3/smp_affinity_list").write_text("3")
    before = settings()
    assert "cpu3/online: 1 -> 0" in shell("./quiet-host show --core 2 2>&1")
    equal(settings(), before)

    said = shell("./quiet-host apply --core 2 2>&1")
    quiet = settings()
    equal(quiet.pop("/sys/devices/system/cpu/online"), "0-2")
    equal(quiet.pop("/proc/irq/default_smp_affinity"), "3")
    equal(quiet["/proc/irq/3/smp_affinity_list"], "0-1")
    for path, cpus in quiet.items():
        assert cpus in ("0", "1", "0-1") or f"IRQ {Path(path).parent.name} cannot" in said, path
    with Sandbox() as sandbox:
        equal(sandbox.numbers(job("core"), core=2), [2])

    shell("./quiet-host undo")
    equal(settings(), before)
