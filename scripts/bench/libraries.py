# SPDX-License-Identifier: GPL-2.0-or-later
"""Every function of the installed libc, libm, libz and libcrypto, and its share of barriers."""
import re
from pathlib import Path

from common import BUILD, execute, report


def archives(library: str) -> list[Path]:
    """libm.a is a linker script that names others."""
    path = Path(execute("gcc", "-print-file-name=" + library).output.strip())
    if not path.is_file():
        return []
    if path.read_bytes().startswith(b"!<arch>"):
        return [path]
    return [Path(name) for name in re.findall(r"/\S+\.a", path.read_text())]


def run(scratch: Path) -> None:
    for library in ("libc.a", "libm.a", "libz.a", "libcrypto.a"):
        if not archives(library):
            report(library, "not installed")
        for archive in archives(library):
            totals = execute(BUILD / "bench-libraries", archive).json()
            report(f"{archive.name}: {totals['functions']} functions",
                   f"{totals['failed']} failed, {totals['pinned']} pinned, "
                   f"{totals['frozen']} frozen, slowest {totals['slowest']:.1f} s",
                   "no failure", not totals["failed"])
            report("  can be reordered", f"{1 - totals['frozen'] / totals['functions']:.1%}")
            for reason, names in totals["frozen_names"].items():
                report(f"  {reason}", f"{len(names)}, such as {names[0]}")
            reasons = sorted(totals["reasons"].items(), key=lambda pair: -int(pair[1]))
            for what, count in [("barriers", totals["barriers"]), *reasons[:4]]:
                report(f"  {what}", f"{count / totals['instructions']:.1%}")
