# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the checks named as MODULE.NAME, and prints a line of JSON for each.

A check is a function check_NAME in MODULE_checks.py. It raises, or may return its figures.
"""

import importlib
import json
import sys
import time
import traceback

for check in sys.argv[1:]:
    module, name = check.split(".")
    outcome, start = {"check": check}, time.monotonic()
    try:
        outcome["figures"] = getattr(importlib.import_module(f"{module}_checks"), f"check_{name}")()
    except Exception:
        outcome["failure"] = traceback.format_exc()
    print(json.dumps({**outcome, "seconds": round(time.monotonic() - start, 1)}), flush=True)
