# SPDX-License-Identifier: GPL-2.0-or-later
"""What objects gain over a compiler's own, in programs that share no code with ordo."""
import math
import random
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from common import execute

from .estimates import Core, Gain, Round, Timings
from .programs import CALLERS, LINKS, Linker, Version

PLACEMENTS = (0, 16, 32, 48)
SAMPLE_TICKS = 40_000
# Below this, a call drowns in the clock's own cost, and has too few branches to matter.
SHORT_TICKS = 150
FRESH_CALLS = 4
LAYOUT_MILLISECONDS = 70
LEAST_LAYOUTS = 18
WANTED_MARGIN = 0.004
CORE = Core()


class Judge:
    """
    Times `entrants` as they are, and each of `rivals` at every place in a cache line, of which the
    best counts. The first rival is the reference: the compilation that the entrants came from.
    `others` are numbered after the entrants, and are neither checked nor waited for. Entrants that
    may hold another compiler's code must not share data, since it counts on its own alignments.
    """

    def __init__(self, scratch: Path, rivals: list[Path], entrants: list[Path],
                 others: Sequence[Path] = (), shares_data: bool = True) -> None:
        versions = [Version(rival, placement, shares_data and number == 0)
                    for number, rival in enumerate(rivals) for placement in PLACEMENTS]
        self.first_entrant = len(versions)
        versions += [Version(entrant, shares_data=shares_data) for entrant in entrants]
        versions += [Version(other, shares_data=False) for other in others]
        self.linker = Linker(Path(tempfile.mkdtemp(dir=scratch)), versions)
        self.timings, self.draw = Timings(CORE), random.Random()
        self.rivals, self.entrants, self.others = rivals, entrants, others
        self.input, self.calls = self.survey()

    def survey(self) -> tuple[str, int]:
        """Checks the entrants' results, and chooses between fresh input and repeated calls."""
        program = self.linker.link("pie", self.draw)
        ticks, *results = execute(program, "survey", 0).output.split()
        for number, entrant in enumerate(self.entrants, self.first_entrant):
            if execute(program, "survey", number).output.split()[1:] != results:
                raise RuntimeError(f"{entrant} computes something else than the compiler's object")
        if len(set(results)) > 1 and int(ticks) >= SHORT_TICKS:
            return "fresh", FRESH_CALLS
        return "repeated", 1 + SAMPLE_TICKS // int(ticks)

    def time_layouts(self) -> None:
        """Adds a layout for each kind of link with each kind of call."""
        for link in LINKS:
            for caller in CALLERS:
                lines = execute(
                    self.linker.link(link, self.draw), self.input, caller, self.calls,
                    self.draw.randrange(2**31), self.draw.randrange(4096),
                    LAYOUT_MILLISECONDS * max(1, len(self.linker.versions) // 5),
                ).output.splitlines()
                rows = ([float(word) for word in line.split()] for line in lines)
                rounds = [Round(row[0], row[1], row[2:]) for row in rows]
                self.timings.add(f"{link}, {caller}", rounds)

    def measure(self, state: str, seconds: float) -> None:
        """Goes on until every entrant's gain in that state is sharp, or the time is up."""
        deadline = time.monotonic() + seconds
        while len(self.timings.layouts) < LEAST_LAYOUTS:
            self.time_layouts()
        while time.monotonic() < deadline and not self.is_sharp(state):
            self.time_layouts()

    def is_sharp(self, state: str) -> bool:
        gains = (self.gain(state, entrant) for entrant in range(len(self.entrants)))
        return all(gain and gain.margin <= WANTED_MARGIN for gain in gains)

    def gain(self, state: str, entrant: int = 0) -> Gain | None:
        """`state` is "quiet" or "shared"; anything else takes all samples."""
        number = self.first_entrant + entrant
        return self.timings.gain(state, range(number, number + 1), range(len(PLACEMENTS)))

    def gains_by_kind(self, state: str) -> dict[str, float]:
        """The first entrant's, for each kind of link and call that was seen in that state."""
        entrant = range(self.first_entrant, self.first_entrant + 1)
        kinds = self.timings.log_ratios(state, entrant, range(len(PLACEMENTS)))
        return {kind: 1 - math.exp(statistics.fmean(logs)) for kind, logs in kinds.items() if logs}

    def rival_gain(self, state: str, rival: int) -> Gain | None:
        step = len(PLACEMENTS)
        return self.timings.gain(state, range(rival * step, (rival + 1) * step), range(step))
