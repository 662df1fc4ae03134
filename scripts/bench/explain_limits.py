# SPDX-License-Identifier: GPL-2.0-or-later
"""whether `ordo explain` names the limit of five kernels that were built to have one each"""
from pathlib import Path

from common import KERNELS, ordo, report

REPEATS = 3


def run(scratch: Path) -> None:
    for source in sorted((KERNELS / "limits").glob("*.c")):
        folder = scratch / source.stem
        ordo("explore", source, "--sample", 1, "--samples", 3, "-o", folder)
        runs = [ordo("explain", folder, "--again", "--json") for _ in range(REPEATS)]
        found = [one.json()["baseline"] for one in runs]
        right = sum(one["limit"] == source.stem for one in found)
        report(source.stem, f"named {right} of {REPEATS} times, in "
               f"{min(one.seconds for one in runs):.1f} s", "every time", right == REPEATS)
        for one in found:
            shares = "  ".join(
                f"{bound['name']} " + ("?" if bound["cycles"] is None
                                       else f"{bound['cycles'] / one['cost']:.0%}")
                for bound in one["bounds"])
            report(f"  {one['limit'] or 'cannot tell'}", shares or one["text"])
