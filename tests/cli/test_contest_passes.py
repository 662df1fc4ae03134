"""ordo contest --passes, checked with LLVM's own opt and llc."""
import re
import shutil
from pathlib import Path

import pytest

from support import run

LLVM = Path(shutil.which("llvm-config-14") or shutil.which("llvm-config")).resolve().parent
KERNEL = """
long x[256];
void prepare(void) { for (int i = 0; i < 256; i++) x[i] = 7 * i; }
static long square(long value) { return value * value; }
long compute(void) { long sum = 0; for (int i = 0; i < 256; i++) sum += square(x[i]); return sum; }
"""
# Only a pipeline that folds constants gets rid of the body of the `if`.
TRAP = "long compute(void) { int zero = 0; if (!__builtin_constant_p(zero)) { %s; } return 5; }"
ENDLESS_ASSEMBLY = r".rept 999\n" * 4 + r".set n, 1\n" + r".endr\n" * 4


def search(ordo, source, *options):
    ordo.write("kernel.c", source)
    result = ordo.json("contest", "kernel.c", "--passes", "--only", "none", *options)
    contenders = {one["name"]: one for one in result["contenders"]}
    assert contenders["searched passes"]["correct"] and contenders["clang -O3"]["correct"]
    return result["passes"]


def shorter_pipelines(pipeline):
    """The pipeline without each one of its passes."""
    for found in re.finditer(r"(?!function\()(?<![^,(])[\w<>;-]+(\([\w<>;-]+\))?", pipeline):
        rest = pipeline[:found.start()] + pipeline[found.end():]
        rest = rest.replace("function()", "").replace("(,", "(").replace(",)", ")")
        yield rest.replace(",,", ",").strip(",") or "no-op-module"


def generate(folder, pipeline):
    run(LLVM / "opt", f"-passes={pipeline}", "plain.ll", "-o", "kernel.bc", cwd=folder)
    return run(LLVM / "llc", "-O3", "-relocation-model=pic", "kernel.bc", "-o", "-",
               cwd=folder).stdout


@pytest.mark.parametrize("strategy", ["genetic", "random", "markov"])
def test_the_result_is_a_minimal_pipeline_that_opt_accepts(ordo, strategy):
    found = search(ordo, KERNEL, "--strategy", strategy, "--budget", "3s")
    assert found["strategy"] == strategy
    assert found["measured"] + found["rejected"] == found["objects"]
    assert 2 <= found["objects"] <= found["pipelines"] - found["lost"]
    run(LLVM / "clang", "-O3", "-march=native", "-fPIE", "-Xclang", "-disable-llvm-passes",
        "-S", "-emit-llvm", "kernel.c", "-o", "plain.ll", cwd=ordo.folder)
    assembly = generate(ordo.folder, found["pipeline"])
    ordo.write("kernel.s", assembly)
    ordo.write("main.c", """
    #include <stdio.h>
    long compute(void); void prepare(void);
    int main(void) { prepare(); printf("%ld", compute()); }
    """)
    run(LLVM / "clang", "main.c", "kernel.s", "-o", "program", cwd=ordo.folder)
    assert int(run(ordo.folder / "program").stdout) == sum((7 * i) ** 2 for i in range(256))
    shorter = list(shorter_pipelines(found["pipeline"]))
    assert shorter
    for pipeline in shorter:
        assert generate(ordo.folder, pipeline) != assembly, pipeline


def test_identical_objects_are_measured_once(ordo):
    found = search(ordo, "long compute(void) { return 5; }", "--budget", "2s")
    assert found["pipelines"] > found["objects"] == found["measured"] == 1
    assert found["pipeline"] == "no-op-module"


@pytest.mark.parametrize("body, fate", [
    ('__asm__("no such instruction")', "lost"),
    (f'__asm__("{ENDLESS_ASSEMBLY}")', "lost"),
    ("return 6", "rejected"),
    ("__builtin_trap()", "rejected"),
], ids=["LLVM fails", "LLVM hangs", "wrong code", "crashing code"])
def test_a_bad_pipeline_is_only_a_lost_candidate(ordo, body, fate):
    """With no time to search, the one other candidate is the empty pipeline."""
    found = search(ordo, TRAP % body, "--budget", "1ms")
    assert (found["pipelines"], found[fate], found["pipeline"]) == (2, 1, "default<O3>")
