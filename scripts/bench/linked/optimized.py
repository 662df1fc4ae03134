# SPDX-License-Identifier: GPL-2.0-or-later
"""
Runs `ordo optimize`, and times its result beside the compilers' code and any other objects. From a
script that has scripts/bench in its path:

    subject = Subject(Path("p256.c"), "p256_mul", "zero:32,buf:32,buf:32")
    judge_optimize(subject, scratch, "60s", peers={"by hand": Path("mul.o")}).show("p256")
"""
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import ordo, report

from . import costs_of
from .claim import Claim
from .judge import Judge
from .subject import Subject

COMPILERS = [f"{name} {level}" for name in ("clang-14", "clang-22", "gcc") if shutil.which(name)
             for level in ("-O2", "-O3")]
JUDGING_SECONDS = 6


@dataclass(frozen=True)
class Judgement:
    """Each ratio is the result's time over another object's, so less is better."""

    optimized: Any  # ordo's JSON
    over_baseline: float
    over_best_start: float  # or over a plain build that is faster, even one that ordo left out
    over_compilers: dict[str, float]
    over_peers: dict[str, float]

    @property
    def claimed(self) -> float:
        claim = Claim.read(self.optimized)
        return claim.gain.mean if claim.improved and claim.gain else 0

    @property
    def proof(self) -> str:
        return str(self.optimized["proof"]["verdict"])

    def show(self, name: str) -> None:
        report(f"{name} ({self.optimized['baseline']['cost']:.0f} cycles)",
               f"claimed {self.claimed:5.1%}  linked {1 - self.over_baseline:5.1%}  "
               f"over the best start {1 - self.over_best_start:5.1%}  proof {self.proof}")
        report("  from", self.optimized["start"])
        report("  the best start", best_start(self.optimized) or "the baseline")
        report("  over the compilers", "  ".join(
            f"{compiler} {1 - ratio:.1%}" for compiler, ratio in self.over_compilers.items()))
        for peer, ratio in self.over_peers.items():
            report(f"  its time over {peer}", f"{ratio:.2f}")


def best_start(optimized: Any) -> str | None:
    """The fastest command line that ordo found, unless that is the baseline's."""
    return str(optimized["flags"]["command"]) if optimized.get("flags") else None


def judge_result(subject: Subject, optimized: Any, best: Path, scratch: Path,
                 peers: Mapping[str, Path]) -> Judgement:
    """
    The baseline and the best start count at their best place in a cache line, and the plain
    compilers and the peers at any. A peer is an object that defines what the subject's file does.
    """
    commands = [subject.baseline_command()]
    commands += filter(None, [best_start(optimized)])
    rivals = [subject.as_kernel(subject.compile(one, scratch), scratch) for one in commands]
    others = [subject.compile(f"{one} -march=native {subject.cflags}", scratch)
              for one in COMPILERS]
    others = [subject.as_kernel(one, scratch) for one in [*others, *peers.values()]]
    judge = Judge(scratch, rivals, [subject.as_kernel(best, scratch)], others, shares_data=False)
    costs = costs_of(judge, JUDGING_SECONDS)
    own, rest = costs[len(rivals)], costs[len(rivals) + 1:]
    fastest_build = min(costs[:len(rivals)] + rest[:len(COMPILERS)])
    return Judgement(optimized, own, own / fastest_build,
                     {name: own / cost for name, cost in zip(COMPILERS, rest)},
                     {name: own / cost for name, cost in zip(peers, rest[len(COMPILERS):])})


def judge_optimize(subject: Subject, scratch: Path, budget: str,
                   peers: Mapping[str, Path] | None = None) -> Judgement:
    folder = Path(tempfile.mkdtemp(dir=scratch)) / "run"
    arguments = ["--args", subject.arguments] if subject.arguments else []
    optimized = ordo("optimize", *subject.options(), *arguments, "-o", folder, "--budget", budget,
                     "--json")
    return judge_result(subject, optimized.json(), folder / "best.o", scratch, peers or {})
