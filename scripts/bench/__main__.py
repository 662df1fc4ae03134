# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the named benchmarks, or all. Each is a module here with a function `run`."""
import importlib
import os
import sys
import tempfile
from pathlib import Path


def main(wanted: list[str]) -> int:
    known = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    known.remove("common")
    if unknown := set(wanted) - set(known):
        print(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}", file=sys.stderr)
        return 2
    for name in wanted or known:
        benchmark = importlib.import_module(name)
        print(f"\n== {name}: {benchmark.__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            # Each starts without synthesised rules, and leaves the user's alone.
            os.environ["ORDO_RULES"] = f"{scratch}/rules"
            benchmark.run(Path(scratch))
    return 0


sys.exit(main(sys.argv[1:]))
