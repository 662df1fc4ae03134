# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/quiet-host on a copy of the files that it uses from /sys and /proc."""

import subprocess

import pytest

from support import ROOT

SCRIPT = ROOT / "scripts/quiet-host"
CPU = "sys/devices/system/cpu"
POLICY = f"{CPU}/cpu3/cpufreq"

# Twenty cores of two threads, so that masks take more than one word.
COMMON = {
    f"{CPU}/online": "0-39",
    f"{CPU}/cpu3/topology/thread_siblings_list": "3,23",
    f"{CPU}/cpu20/topology/thread_siblings_list": "0,20",
    f"{CPU}/cpu23/online": "1",
    f"{POLICY}/scaling_governor": "powersave",
    f"{POLICY}/scaling_min_freq": "800000",
    f"{POLICY}/scaling_max_freq": "4700000",
    f"{POLICY}/cpuinfo_min_freq": "800000",
    f"{POLICY}/cpuinfo_max_freq": "4700000",
    "proc/irq/default_smp_affinity": "ff,ffffffff",
    "proc/irq/1/smp_affinity_list": "0-39",
    "proc/irq/9/smp_affinity_list": "23",
    "proc/irq/10/smp_affinity_list": "2-4",
    "proc/irq/11/smp_affinity_list": "5",
}
INTEL = {f"{CPU}/intel_pstate/no_turbo": "0", f"{POLICY}/base_frequency": "2600000"}
ACPI = {f"{CPU}/cpufreq/boost": "1", f"{POLICY}/scaling_available_frequencies": "2600000 800000 "}
AMD = {f"{CPU}/cpufreq/boost": "1", f"{CPU}/cpu3/acpi_cppc/nominal_freq": "2600"}

QUIET = {
    f"{CPU}/cpu23/online": "0",
    f"{POLICY}/scaling_governor": "performance",
    f"{POLICY}/scaling_min_freq": "2600000",
    f"{POLICY}/scaling_max_freq": "2600000",
    "proc/irq/default_smp_affinity": "ff,ff7ffff7",
    "proc/irq/1/smp_affinity_list": "0-2,4-22,24-39",
    "proc/irq/9/smp_affinity_list": "0-2,4-22,24-39",
    "proc/irq/10/smp_affinity_list": "2,4",
}


class Tree:
    def __init__(self, root, files):
        self.root = root
        for path, value in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(value + "\n")

    def files(self):
        return {str(path.relative_to(self.root)): path.read_text()[:-1]
                for path in self.root.rglob("*") if path.is_file()}

    def settings(self):
        return {path: value for path, value in self.files().items() if not path.startswith("run/")}

    def refuse_writes(self, path):
        """Permissions would not stop root, but this file takes no writes from anyone."""
        (self.root / path).unlink()
        (self.root / path).symlink_to("/proc/sys/kernel/cap_last_cap")

    def run(self, *arguments, status=0):
        done = subprocess.run([SCRIPT, "--root", self.root, *arguments], capture_output=True,
                              text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path, {**COMMON, **INTEL})


@pytest.mark.parametrize("driver, no_turbo", [
    (INTEL, {f"{CPU}/intel_pstate/no_turbo": "1"}),
    (ACPI, {f"{CPU}/cpufreq/boost": "0"}),
    (AMD, {f"{CPU}/cpufreq/boost": "0"}),
], ids=["intel_pstate", "acpi-cpufreq", "amd-pstate"])
def test_apply_does_what_show_says_and_undo_reverses_it(tmp_path, driver, no_turbo):
    before = {**COMMON, **driver}
    tree = Tree(tmp_path, before)
    shown = tree.run("show", "--core", "3").stdout
    assert tree.files() == before
    assert len(shown.splitlines()) == len(QUIET) + 1
    assert tree.run("apply", "--core", "3").stdout == shown
    assert tree.settings() == {**before, **QUIET, **no_turbo}
    tree.run("undo")
    assert tree.files() == before


def test_a_second_apply_cannot_lose_the_old_values(tree):
    before = tree.files()
    tree.run("apply", "--core", "3", "--khz", "1200000")
    assert tree.files()[f"{POLICY}/scaling_min_freq"] == "1200000"
    assert "undo them first" in tree.run("apply", "--core", "3", status=1).stderr
    tree.run("undo")
    assert "nothing to undo" in tree.run("undo", status=1).stderr
    assert tree.files() == before


@pytest.mark.parametrize("arguments, message", [
    (["--core", "40"], "not online"),
    (["--core", "20"], "cannot go offline"),
    (["--core", "3", "--khz", "2600"], "800000 to 4700000 kHz"),
])
def test_an_impossible_request_changes_nothing(tree, arguments, message):
    before = tree.files()
    assert message in tree.run("apply", *arguments, status=1).stderr
    assert tree.files() == before


def test_a_refused_setting_rolls_the_others_back(tree):
    tree.refuse_writes(f"{CPU}/cpu23/online")
    before = tree.files()
    assert "all is undone" in tree.run("apply", "--core", "3", status=1).stderr
    assert tree.files() == before


def test_undo_passes_over_a_freed_irq_and_retries_what_failed(tree):
    before, governor = tree.files(), f"{POLICY}/scaling_governor"
    tree.run("apply", "--core", "3")
    (tree.root / "proc/irq/9/smp_affinity_list").unlink()
    del before["proc/irq/9/smp_affinity_list"]
    tree.refuse_writes(governor)
    assert governor in tree.run("undo", status=1).stderr
    (tree.root / governor).unlink()
    (tree.root / governor).write_text("performance\n")
    tree.run("undo")
    assert tree.files() == before


def test_it_names_what_it_cannot_do(tmp_path):
    files = {path: value for path, value in COMMON.items() if "cpufreq" not in path}
    said = Tree(tmp_path, {**files, "proc/77/comm": "irqbalance"}).run("show", "--core", "3").stderr
    assert "no turbo switch" in said and "no frequency driver" in said and "irqbalance" in said
