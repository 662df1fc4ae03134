# SPDX-License-Identifier: GPL-2.0-or-later
"""a million random candidates and 10,000 corruptions against the CPU; the cost of a candidate"""
import json
import re
from pathlib import Path

from common import BUILD, KERNELS, execute, ordo, report

FEW_SAMPLES, MANY_SAMPLES = 2_000, 42_000


def run_test(name: str, scale: int, scratch: Path) -> str:
    return execute("env", "-C", scratch, f"ORDO_TEST_SCALE={scale}", BUILD / "unit", name).output


def sample_seconds(source: Path, scratch: Path) -> float:
    runs = [ordo("explore", source, "--sample", 1, "--samples", count, "-o", scratch / "run",
                 "--force", "--json") for count in (FEW_SAMPLES, MANY_SAMPLES)]
    few, many = (one.json()["samples"] for one in runs)
    return float((runs[1].seconds - runs[0].seconds) / (many - few))


def run(scratch: Path) -> None:
    for source in (KERNELS / "real/montgomery-mul.c", KERNELS / "real/sha256.c"):
        ordo("emit", source, "--schedule", "baseline", "-o", scratch / "kernel.o")
        made = json.loads(execute(BUILD / "bench-candidates", scratch / "kernel.o").output)
        sample = sample_seconds(source, scratch)
        report(f"making a candidate of {made['instructions']} instructions",
               f"{1e6 * made['seconds']:.0f} us, and a sample takes {1e6 * sample:.0f} us",
               "less", made["seconds"] < sample)
    said = run_test("random_candidates_behave_as_their_source_and_are_proved", 100, scratch)
    report("random candidates of random functions", said.strip())
    for name in ("each_move_behaves_as_its_source_and_is_proved",
                 "no_damaged_shape_that_behaves_otherwise_is_proved"):
        report(name.replace("_", " "), ", ".join(run_test(name, 10, scratch).splitlines()))
    said = run_test("no_corruption_that_changes_behaviour_is_proved", 42, scratch)
    kinds = re.findall(r"(.*): (\d+) rejected", said)
    for kind, count in kinds:
        report(f"  {kind}", count)
    total = sum(int(count) for _, count in kinds)
    report("corruptions that change behaviour, all rejected", f"{total:,}", "10,000", total >= 1e4)
