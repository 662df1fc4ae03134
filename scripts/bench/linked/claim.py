# SPDX-License-Identifier: GPL-2.0-or-later
"""What `ordo tune --json` claims, and whether a linked gain bears it out."""
from dataclasses import dataclass
from typing import Any

from .estimates import Gain

TOLERANCE = 0.01
# A claim that passes only within a wider margin than this has not been judged.
WIDEST_MARGIN = 0.01


@dataclass(frozen=True)
class Claim:
    improved: bool
    too_noisy: bool
    # None where ordo gave no figure.
    gain: Gain | None
    state: str

    @staticmethod
    def read(tuned: Any) -> "Claim":
        verdict = {"improved": tuned.get("improved"), **(tuned.get("best") or {}),
                   **(tuned.get("verdict") or {})}
        figures: list[Any] = [verdict.get(key) for key in ("gain", "gain_low", "gain_high")]
        state = verdict.get("state")
        return Claim(
            bool(verdict["improved"]), bool(verdict.get("too_noisy")),
            None if None in figures else Gain(*figures),
            state if state in ("quiet", "shared") else "all",
        )

    def outcome(self, linked: Gain | None) -> str:
        """Without `improved`, best.o is the baseline, and nothing was promised for it."""
        if not self.improved:
            return ""
        if not self.gain:
            return "NO FIGURE"
        if not linked:
            return "unsettled"
        if linked.high < 0:
            return "A LOSS"
        if self.gain.mean > linked.high + TOLERANCE:
            return "TOO HIGH"
        is_clear = self.gain.mean <= linked.low + TOLERANCE and linked.low > 0
        is_sharp = linked.margin <= WIDEST_MARGIN and linked.mean > 0
        return "holds" if is_clear or is_sharp else "unsettled"
