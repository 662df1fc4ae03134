"""The lint step's check of includes finds each kind of fault, and nothing else."""
import pytest

from support import ROOT, run

SOUND = {
    "base/text.h": [], "base/text.c": ["base/text.h"],
    "target/target.h": ["base/text.h"],
    "target/x86/decode.h": ["target/target.h", "Zydis/Zydis.h"],
    "sched/a.h": [], "sched/b.h": [], "sched/c.h": [],
    "sched/a.c": ["sched/a.h", "sched/b.h"], "sched/b.c": ["sched/b.h", "sched/c.h"],
    "cli/main.c": ["sched/a.h", "target/target.h", "stdio.h"],
}


def check(folder, files, status):
    for name, headers in files.items():
        path = folder / "user" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f'#include "{header}"\n' for header in headers))
    return run(ROOT / "scripts/check-layers", "user", cwd=folder, status=status).stderr.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND, 0) == []
    (tmp_path / "user/sched/c.h").write_text("#include <a.h>\n")
    assert check(tmp_path, {}, 0) == []


@pytest.mark.parametrize("name, header, complaint", [
    ("base/up.c", "sched/c.h", "user/base/up.c:1: includes sched/c.h, but sched/ comes after"),
    ("base/up.c", "../sched/c.h", "sched/ comes after base/"),
    ("sched/c.c", "sched/a.h", "closes a circle"),
    ("sched/b.h", "a.h", "closes a circle"),
    ("sched/c.c", "target/x86/decode.h", "one instruction set"),
    ("cli/list.c", "Zydis/Zydis.h", "one instruction set"),
    ("target/common.c", "x86/decode.h", "one instruction set"),
    ("extra/thing.c", "base/text.h", "user/extra: is no layer"),
])
def test_each_fault_is_named(tmp_path, name, header, complaint):
    complaints = check(tmp_path, {**SOUND, name: [header]}, 1)
    assert len(complaints) == 1 and complaint in complaints[0]
