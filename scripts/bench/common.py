# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmarks share."""
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "kernels"
BUILD = ROOT / os.environ.get("ORDO_BUILD", "build")
LLVM = Path(os.environ.get("LLVM_BINDIR", "/usr/lib/llvm-14/bin"))
THESIS_FLAGS = ("-O1", "--march", "ivybridge")


@dataclass
class Finished:
    output: str
    seconds: float
    megabytes: float

    def json(self) -> Any:
        return json.loads(self.output)


def execute(*command: object) -> Finished:
    """Runs a program that must succeed, and takes its time and its peak memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.monotonic()
        child = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - started
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024)


def ordo(*arguments: object) -> Finished:
    return execute(BUILD / "ordo", *arguments)


def report(what: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"  ({'meets' if met else 'MISSES'} {target})" if target else ""
    print(f"  {what:<52} {figure}{verdict}", flush=True)
