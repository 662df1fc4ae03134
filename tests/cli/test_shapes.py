"""`ordo tune --moves loop,branch`: a winner of another shape, from the search to a program."""
from support import ROOT, run

KERNEL = ROOT / "kernels/moves/branch-to-select.c"
MAIN = """#include <stdio.h>
    void prepare(void); long compute(void);
    int main(void) { prepare(); printf("%ld\\n", compute()); }"""


def printed(ordo, unit):
    run("gcc", "main.c", unit, "-o", "program", cwd=ordo.folder)
    return run(ordo.folder / "program").stdout


def test_a_mispredicted_branch_becomes_a_select(plain_ordo):
    """It takes a sixth of the time, which no noise hides."""
    ordo = plain_ordo
    tune = ("tune", KERNEL, "--returns", "i64", "--moves", "loop,branch", "-o", "run")
    best = ordo.json(*tune, "--budget", "4s")["best"]
    assert {rule["name"]: rule for rule in best["rules"]}["branch-to-select"]["applied"] == 1
    assert best["proof"]["verdict"] == "equal"
    ordo.write("main.c", MAIN)
    ordo("emit", "run", "-o", "again.s")
    for unit in ("run/best.o", "again.s"):
        assert printed(ordo, unit) == printed(ordo, KERNEL)
    assert b"ordo.waypoints" not in (ordo.folder / "program").read_bytes()
    assert ordo.json("verify", KERNEL, "again.s", "--function", "compute", "--returns",
                     "i64")["verdict"] == "equal"
    assert "cannot be followed" not in ordo(*tune, "--budget", "1s", "--resume").stderr


def test_selects_get_fresh_data_where_a_rival_may_branch(plain_ordo):
    """clang's code costs the same on any input, but the predictor would learn gcc's on one."""
    kernel = ROOT / "kernels/branchy/partition.c"
    best = plain_ordo.json("optimize", kernel, "--budget", "2s", "-o", "run")["best"]
    assert best["data"].startswith("fresh input")
