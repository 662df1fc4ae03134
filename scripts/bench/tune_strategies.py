# SPDX-License-Identifier: GPL-2.0-or-later
"""each strategy's gain against time (BUDGET, default 5s), and llvm-mca as the static peer"""
import json
import os
import re
from pathlib import Path
from typing import Any

from common import LLVM, execute, ordo, report
from linked import REAL_KERNELS, compilers_object, mean_gain, relative_costs

STRATEGIES = ("anneal", "genetic", "mcts", "random")
SHARES = (0.2, 0.4, 0.6)
RATED = 200


def gain_at(tuned: Any, share: float) -> float:
    """What the search itself last saw by then. Only the final figure is confirmed."""
    until = share * tuned["seconds"]
    seen = [point["gain"] for point in tuned["search"]["progress"] if point["seconds"] <= until]
    return float(seen[-1]) if seen else 0


def strategy(scratch: Path, name: str) -> None:
    budget = os.environ.get("BUDGET", "5s")
    runs = [
        ordo(
            "tune", source, "-o", scratch / "run", "--force", "--strategy", name,
            "--budget", budget, "--json",
        ).json()
        for source in REAL_KERNELS
    ]
    along = [mean_gain([1 - gain_at(one, share) for one in runs]) for share in SHARES]
    final = mean_gain([1 - one["best"]["gain"] for one in runs])
    steps = ", ".join(f"{gain:.1%} at {share:.0%}" for gain, share in zip(along, SHARES))
    report(name, f"{steps}, {final:.1%} confirmed at {budget}")


def model_for(text: str) -> str:
    """LLVM 14's newest model of this vendor's cores that knows the instructions."""
    needs_avx512 = re.search(r"%zmm|%[xy]mm(1[6-9]|[23]\d)|%k\d|\{1to|vpternlog|vpro[lr]", text)
    is_amd = "AuthenticAMD" in Path("/proc/cpuinfo").read_text()
    return "znver3" if is_amd and not needs_avx512 else "icelake-server"


def best_rated(source: Path, scratch: Path) -> str:
    (block,) = (b for b in ordo("show", source, "--json").json()["blocks"] if b["selected"])
    listed = ordo("list", source, "--limit", 1).output
    listed += ordo("list", source, "--sample", RATED).output
    schedules = [json.loads(line) for line in listed.splitlines()]
    text = ""
    for schedule in schedules:
        lines = [block["instructions"][index]["text"] for index in schedule["orders"][0]]
        text += "\n".join(["# LLVM-MCA-BEGIN", *lines, "# LLVM-MCA-END\n"])
    (scratch / "orders.s").write_text(text)
    rated = execute(
        LLVM / "llvm-mca", f"-mcpu={model_for(text)}", "-iterations=20", "-all-views=false",
        "-summary-view", scratch / "orders.s",
    )
    cycles = [int(count) for count in re.findall(r"Total Cycles: +(\d+)", rated.output)]
    return str(schedules[cycles.index(min(cycles))]["rank"])


def static_peer(scratch: Path) -> None:
    ratios = []
    for source in REAL_KERNELS:
        ordo("emit", source, "--schedule", best_rated(source, scratch), "-o", scratch / "rated.o")
        rival = compilers_object(source, scratch)
        _, ratio = relative_costs(scratch, [rival], [scratch / "rated.o"])
        ratios.append(ratio)
    report(f"llvm-mca's choice of rank 0 and {RATED} random orders", f"{mean_gain(ratios):.1%}")


def run(scratch: Path) -> None:
    for name in STRATEGIES:
        strategy(scratch, name)
    static_peer(scratch)
