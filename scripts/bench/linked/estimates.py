# SPDX-License-Identifier: GPL-2.0-or-later
"""From the driver's rounds to gains with intervals, for each state of the core."""
import math
import statistics
from dataclasses import dataclass, field

# No x86-64 core of the last decade is narrower than four, and half of the widest is four.
LEAST_QUIET_WIDTH = 3.4
QUIET_SHARE, SHARED_SHARE = 0.88, 0.78
LEAST_ROUNDS, LEAST_LAYOUTS = 20, 6
INTERRUPTED = 1.3


@dataclass(frozen=True)
class Round:
    """One sample of every version, and the extremes of the probes between them."""

    least_width: float
    greatest_width: float
    ticks: list[float]


@dataclass(frozen=True)
class Gain:
    """A share of the reference's time, with a 99% interval over the layouts."""

    mean: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def __str__(self) -> str:
        return f"{self.mean:6.1%} ({100 * self.low:5.1f} to {100 * self.high:5.1f})"


@dataclass
class Core:
    """Tells the states apart by the greatest width that the core was seen to keep up."""

    full_width: float = 0

    def observe(self, rounds: list[Round]) -> None:
        widths = sorted(one.least_width for one in rounds)
        if len(widths) >= LEAST_ROUNDS:
            self.full_width = max(self.full_width, widths[-LEAST_ROUNDS])

    def is_in(self, state: str, one: Round) -> bool:
        full_width = max(self.full_width, LEAST_QUIET_WIDTH / QUIET_SHARE)
        if state == "quiet":
            return one.least_width >= QUIET_SHARE * full_width
        return state != "shared" or one.greatest_width <= SHARED_SHARE * full_width


def total_ticks(rounds: list[Round]) -> list[float] | None:
    """Sums, since a program pays the mean, without the rounds in which something interrupted."""
    if len(rounds) < LEAST_ROUNDS:
        return None
    usual = [statistics.median(column) for column in zip(*(one.ticks for one in rounds))]
    kept = []
    for one in rounds:
        # A slow spell or a hard input slows all versions of a round, and an interrupt only one.
        slowdowns = [ticks / median for ticks, median in zip(one.ticks, usual)]
        if max(slowdowns) <= INTERRUPTED * min(slowdowns):
            kept.append(one.ticks)
    if len(kept) < len(rounds) / 2:
        # So many are no interrupts: a version has several speeds, and the slow ones count.
        kept = [one.ticks for one in rounds
                if all(ticks <= 3 * median for ticks, median in zip(one.ticks, usual))]
    return [sum(column) for column in zip(*kept)] or None


def student_99(freedom: int) -> float:
    """The Cornish-Fisher series, which is within 1% from five degrees of freedom."""
    z = statistics.NormalDist().inv_cdf(0.995)
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96,
             (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    return sum(term / float(freedom**power) for power, term in enumerate(terms))


@dataclass
class Timings:
    core: Core
    layouts: list[list[Round]] = field(default_factory=list)

    def add(self, rounds: list[Round]) -> None:
        self.core.observe(rounds)
        self.layouts.append(rounds)

    def gain(self, state: str, versions: range, references: range) -> Gain | None:
        """The best of some versions over the best of others. None if the state was too rare."""
        totals = (total_ticks([one for one in rounds if self.core.is_in(state, one)])
                  for rounds in self.layouts)
        logs = [[math.log(ticks) for ticks in layout] for layout in totals if layout]
        if len(logs) < LEAST_LAYOUTS:
            return None
        version, reference = (min(numbers, key=lambda n: sum(layout[n] for layout in logs))
                              for numbers in (versions, references))
        ratios = [layout[version] - layout[reference] for layout in logs]
        mean = statistics.fmean(ratios)
        margin = student_99(len(ratios) - 1) * statistics.stdev(ratios) / math.sqrt(len(ratios))
        return Gain(*(1 - math.exp(ratio) for ratio in (mean, mean + margin, mean - margin)))
