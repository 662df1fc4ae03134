# SPDX-License-Identifier: GPL-2.0-or-later
"""From the driver's rounds to gains with intervals, for each state of the core."""
import math
import statistics
from dataclasses import dataclass, field

# A core that never gets near four instructions a cycle was never quiet.
LEAST_QUIET_WIDTH = 3.4
QUIET_SHARE, SHARED_SHARE = 0.88, 0.78
LEAST_ROUNDS, LEAST_FREEDOM = 20, 5
INTERRUPTED = 1.3


@dataclass(frozen=True)
class Round:
    """One sample of every version, and the extremes of the probes between them."""

    least_width: float
    greatest_width: float
    ticks: list[float]


@dataclass(frozen=True)
class Gain:
    """A share of the reference's time, with a 99% interval."""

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
        if state == "quiet":
            return one.least_width >= max(QUIET_SHARE * self.full_width, LEAST_QUIET_WIDTH)
        if state == "shared":
            return one.greatest_width < max(SHARED_SHARE * self.full_width, LEAST_QUIET_WIDTH)
        return True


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
class Layout:
    """One process. Its kind is how it was linked, and how it called the kernel."""

    kind: str
    rounds: list[Round]
    known: dict[tuple[str, float], list[float] | None] = field(default_factory=dict)

    def totals(self, core: Core, state: str) -> list[float] | None:
        key = state, core.full_width
        if key not in self.known:
            self.known[key] = total_ticks([one for one in self.rounds if core.is_in(state, one)])
        return self.known[key]


@dataclass
class Timings:
    core: Core
    layouts: list[Layout] = field(default_factory=list)

    def add(self, kind: str, rounds: list[Round]) -> None:
        self.core.observe(rounds)
        self.layouts.append(Layout(kind, rounds))

    def log_ratios(self, state: str, versions: range, references: range) -> dict[str, list[float]]:
        """By kind and layout: the best of some versions over the best of others."""
        logs = [(layout.kind, [math.log(ticks) for ticks in totals])
                for layout in self.layouts if (totals := layout.totals(self.core, state))]
        version, reference = (min(numbers, key=lambda n: sum(row[n] for _, row in logs))
                              for numbers in (versions, references))
        ratios: dict[str, list[float]] = {layout.kind: [] for layout in self.layouts}
        for kind, row in logs:
            ratios[kind].append(row[version] - row[reference])
        return ratios

    def gain(self, state: str, versions: range, references: range) -> Gain | None:
        """
        The mean over the kinds, or None if the state was too rare. The kinds are fixed, so what
        differs between them is no uncertainty, and must not widen what a claim gets away with.
        """
        kinds = list(self.log_ratios(state, versions, references).values())
        freedom = sum(len(ratios) - 1 for ratios in kinds)
        if not all(kinds) or freedom < LEAST_FREEDOM:
            return None
        mean = statistics.fmean(map(statistics.fmean, kinds))
        variance = sum(len(ratios) * statistics.pvariance(ratios) for ratios in kinds) / freedom
        error = math.sqrt(variance * sum(1 / len(ratios) for ratios in kinds)) / len(kinds)
        margin = student_99(freedom) * error
        return Gain(*(1 - math.exp(ratio) for ratio in (mean, mean + margin, mean - margin)))
