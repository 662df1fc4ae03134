"""The walk-through, as it is written."""
import os
import re

from support import ROOT, run


def test_the_walkthrough_works(plain_ordo):
    page = (ROOT / "docs/walkthrough.md").read_text()
    for name, source in re.findall(r"as `(\S+)`:\s+```c\n(.*?)```", page, re.S):
        plain_ordo.write(name, source)
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).replace("10s", "1s")
    path = {"PATH": f"{plain_ordo.binary.parent}:{os.environ['PATH']}"}
    printed = run("sh", "-ec", script, cwd=plain_ordo.folder, env=path).stdout
    run("clang-14", "main.c", "mix.c", "-o", "untuned", cwd=plain_ordo.folder)
    assert "\n" + run(plain_ordo.folder / "untuned").stdout in printed
    assert (plain_ordo.folder / "mix.html").stat().st_size > 0
