# SPDX-License-Identifier: GPL-2.0-or-later
"""each gain that tune claims (BUDGET, default 10s; KERNEL) against the gain in ordinary programs"""
import os
import time
from dataclasses import dataclass
from pathlib import Path

from common import ordo, report
from linked import chosen_kernels, compilers_object
from linked.claim import WIDEST_MARGIN, Claim
from linked.estimates import Gain
from linked.judge import CORE, Judge

JUDGING_SECONDS, SECOND_LOOK_SECONDS, ALL_SECOND_LOOKS_SECONDS = 7, 15, 50
NOTABLE_SPREAD = 0.02
ROW = "  {:<15} {:<8} {:<24} {:<7} {:<24} {:>6} {:>6} {:>7} {:>7}  {:<8} {}"


@dataclass(frozen=True)
class Case:
    name: str
    claim: Claim
    judge: Judge

    def linked(self) -> Gain | None:
        return self.judge.gain(self.claim.state)

    def outcome(self) -> str:
        return self.claim.outcome(self.linked())

    def is_open(self) -> bool:
        linked = self.linked()
        is_blurred = self.claim.improved and linked is not None and linked.margin > WIDEST_MARGIN
        return is_blurred or self.outcome() == "unsettled"

    def show(self) -> None:
        claim, linked = self.claim, self.linked()
        by_state = (self.judge.gain(state) for state in ("quiet", "shared"))
        excess = "-"
        if claim.improved and claim.gain and linked:
            excess = f"{100 * (claim.gain.mean - linked.mean):+.1f}"
        print(ROW.format(
            self.name, "yes" if claim.improved else "noisy" if claim.too_noisy else "no",
            str(claim.gain or "-"), claim.state, str(linked or "state not seen"),
            f"{100 * linked.margin:.1f}" if linked else "-", excess,
            *(f"{gain.mean:.1%}" if gain else "-" for gain in by_state),
            self.judge.input, claim.outcome(linked),
        ).rstrip(), flush=True)
        kinds = self.judge.gains_by_kind(claim.state)
        if claim.improved and linked and max(kinds.values()) - min(kinds.values()) > NOTABLE_SPREAD:
            print("    " + "; ".join(f"{kind} {gain:.1%}" for kind, gain in kinds.items()))


def try_kernel(source: Path, scratch: Path) -> Case:
    folder, budget = scratch / source.stem, os.environ.get("BUDGET", "10s")
    claim = Claim.read(ordo("tune", source, "-o", folder, "--budget", budget, "--json").json())
    judge = Judge(scratch, [compilers_object(source, scratch)], [folder / "best.o"])
    judge.measure(claim.state, JUDGING_SECONDS if claim.improved else 0)
    case = Case(source.stem, claim, judge)
    case.show()
    return case


def look_again(cases: list[Case]) -> None:
    """The state that a claim is for may have come back. The earlier samples still count."""
    deadline = time.monotonic() + ALL_SECOND_LOOKS_SECONDS
    if cases:
        print("  with more layouts:")
    for number, case in enumerate(cases):
        share = (deadline - time.monotonic()) / (len(cases) - number)
        case.judge.measure(case.claim.state, min(share, SECOND_LOOK_SECONDS))
        case.show()


def summarise(cases: list[Case]) -> bool:
    claims = [case for case in cases if case.claim.improved]
    outcomes = [case.outcome() for case in claims]
    margins = [linked.margin for case in claims if (linked := case.linked())]
    report("the core's width when quiet", f"{CORE.full_width:.1f} instructions a cycle")
    report("kernels that ordo says it improved", f"{len(claims)} of {len(cases)}")
    if margins:
        report("the judge's widest margin on those, at 99%", f"{100 * max(margins):.1f} points",
               "1", max(margins) <= WIDEST_MARGIN)
    for what, count in (
        ("claims that the judge could not settle", outcomes.count("unsettled")),
        ("claims over 1 point too high, or without a figure",
         outcomes.count("TOO HIGH") + outcomes.count("NO FIGURE")),
        ("claims that are a loss", outcomes.count("A LOSS")),
    ):
        report(what, str(count), "0", count == 0)
    return set(outcomes) <= {"holds", "unsettled"}


def run(scratch: Path) -> None:
    sources = chosen_kernels("real") + chosen_kernels("varied")
    if not sources:
        raise SystemExit("KERNEL matches nothing in kernels/real or kernels/varied")
    print(ROW.format("kernel", "improved", "claimed", "for", "linked", "margin", "excess", "quiet",
                     "shared", "input", "").rstrip())
    cases = [try_kernel(source, scratch) for source in sources]
    look_again([case for case in cases if case.is_open()])
    print("  Excess: claimed minus linked, in points. Unless improved, best.o is the baseline.")
    if not summarise(cases):
        raise SystemExit(1)
