# SPDX-License-Identifier: GPL-2.0-or-later
"""A program linked with a libc, libm and libcrypto whose functions all have random schedules."""
import os
import re
from pathlib import Path

from common import BUILD, ROOT, execute, report

# Hiding extensions from OpenSSL makes it take its other routines: all, no AVX2 or SHA, no SSSE3.
CAPABILITIES = ("~0:~0", "~0:0", "0:0")


def outputs_of(program: Path) -> list[str]:
    return [execute("env", f"OPENSSL_ia32cap={mask}", program).output for mask in CAPABILITIES]


def run(scratch: Path) -> None:
    link = ("gcc", "-static", "-O1", ROOT / "tests/emit/programs/libraries.c", "-o")
    trace = execute(*link, scratch / "original", "-lcrypto", "-lm", "-Wl,-t,-t").output
    objects = []
    for archive, member in re.findall(r"^\((.*/lib(?:c|m|m-.*|crypto)\.a)\)(.*)$", trace, re.M):
        folder = scratch / os.path.basename(archive)
        folder.mkdir(exist_ok=True)
        execute("ar", "x", "--output", folder, archive, member)
        objects.append(folder / member)
    execute(BUILD / "bench-shuffle", *objects)
    execute(*link, scratch / "shuffled", *objects, "-lcrypto", "-lm")
    same = outputs_of(scratch / "shuffled") == outputs_of(scratch / "original")
    report(f"{len(objects)} objects", "same output" if same else "other output", "same output",
           same and bool(objects))
