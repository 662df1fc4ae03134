# SPDX-License-Identifier: GPL-2.0-or-later
"""docs/run-format.md is true, and runs of format 1 stay readable."""
import json
import re
import shutil
import sys

import numpy
import pytest

from run_logs import BASELINE, column, is_explored, records, table, write_log
from support import ROOT, run

# By ordo 1.0, with --jobs 2 and two events. Most batches that only confirm have been taken out.
FORMAT_1 = ROOT / "tests/scale/format-1/jobs"
PAGE = (ROOT / "docs/run-format.md").read_text()


def test_a_run_of_format_1_opens_whole(ordo, tmp_path):
    assert not ordo("export", FORMAT_1, "--format", "csv", "-o", "tables").stderr
    batches = list(filter(is_explored, records(FORMAT_1)))
    rows = table(ordo, FORMAT_1, "samples")
    assert len(rows) == 242
    subjects = numpy.concatenate([column(batch, "subject") for batch in batches])
    assert [row["rank"] for row in rows] == [
        "baseline" if subject == BASELINE else str(subject) for subject in subjects]
    counts = numpy.concatenate([column(batch, "counts") for batch in batches])
    assert [13 * float(row["task-clock"]) for row in rows] == pytest.approx(counts[1::2])
    ordo("emit", FORMAT_1, "--schedule", "best", "-o", "best.o")
    assert "<compute>:" in run("objdump", "-d", tmp_path / "best.o").stdout
    assert ordo.json("show", FORMAT_1)["schedules"] == "17"


def test_the_python_example_agrees_with_export(ordo):
    example = ordo.write("example.py", re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    printed = dict(map(str.split, run(sys.executable, example, FORMAT_1).stdout.splitlines()))
    assert len(printed) == 18
    assert {rank: float(cost) for rank, cost in printed.items()} == pytest.approx(
        {row["rank"]: float(row["cost"]) for row in table(ordo, FORMAT_1)}, rel=1e-6)


def test_the_page_names_every_record_that_the_tool_writes():
    typed = re.findall(r'\[RECORD_\w+\] = \{ "(\w+)"', (ROOT / "user/run/records.c").read_text())
    written = {*typed, *(record["type"] for record in records(FORMAT_1))}
    assert "checkpoint" in written and not {kind for kind in written if f"`{kind}`" not in PAGE}


def test_a_newer_format_is_refused_and_unknown_records_are_skipped(ordo, tmp_path):
    header, *rest = records(FORMAT_1)
    write_log(tmp_path / "run", [header, {"type": "later", "blob": b"1"}, *rest])
    assert table(ordo, "run") == table(ordo, FORMAT_1)
    write_log(tmp_path / "run", [{**header, "format": 2}, *rest])
    assert "use a newer ordo" in ordo.error("export", "run", "-o", "tables")


@pytest.mark.parametrize("change", [{"first": 2**31}, {"ranks": ["<b>"] * 17},
                                    {"orders": b"\xff" * 306}])
def test_senseless_schedules_count_as_damage(ordo, tmp_path, change):
    write_log(tmp_path / "run", [{**record, **change} if record["type"] == "schedules" else record
                                 for record in records(FORMAT_1)])
    assert "is damaged from byte" in ordo("export", "run", "--format", "csv", "-o", "t").stderr
    assert [row["rank"] for row in table(ordo, "run")] == ["baseline"]


def write_long_run(folder, batches):
    """Schedule n costs n + 1 in each of 17 * 1,000 * `batches` samples."""
    subjects = numpy.tile(numpy.arange(17, dtype="<u4"), 1000)
    batch = {"type": "samples", "phase": "explore", "subject": subjects.tobytes(),
             "cost": (subjects + 1).astype("<f4").tobytes(), "disturbed": bytes(4 * 17000),
             "time": bytes(4 * 17000), "ticks": bytes(8 * 17000)}
    opening = [each for each in records(FORMAT_1) if each["type"] not in ("samples", "scales")]
    opening[0]["settings"]["shard"] = "1/1"
    opening[3].pop("events")
    write_log(folder, opening[:-1] + [batch] * batches + opening[-1:])


def test_memory_does_not_grow_with_the_samples(plain_ordo, tmp_path):
    peaks = []
    for batches in (40, 200):
        write_long_run(tmp_path / "long", batches)
        measured = run("/usr/bin/time", "-f", "%M", plain_ordo.binary, "merge", "long", "-o", "run",
                       "--force", "--json", cwd=tmp_path)
        summary = json.loads(measured.stdout)
        assert (summary["samples"], summary["worst"]["cost"]) == (17000 * batches, 17)
        peaks.append(int(measured.stderr.split()[-1]) / 1024)
        shutil.rmtree(tmp_path / "run")
    assert peaks[1] - peaks[0] < 15, "2.7 million more samples are 65 MB"
