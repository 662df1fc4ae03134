"""What holds for every command: inputs stay, writes are whole, and errors give the true cause."""
import os
import shutil
import signal

import pytest

from support import ROOT, run

KERNEL = """\t.globl compute
compute: movl $1,%eax
\tmovl $2,%edx
\tmovl $3,%ecx
\tret
"""
QUICK = ("--backend", "tsc", "--calls", 1, "--warmup", 0)
EXPLORE = (*QUICK, "--samples", 1, "--limit", 2)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_refused(ordo, *arguments):
    before = contents(ordo.folder)
    assert "is the input" in ordo.error(*arguments)
    assert contents(ordo.folder) == before


@pytest.mark.parametrize("arguments", [
    ("emit", "d/best.s", "--schedule", 1, "-o", "d/../d/best.s"),
    ("emit", "soft.s", "--schedule", 1, "-o", "d/best.s"),
    ("emit", "d/best.s", "--schedule", 1, "-o", "soft.s"),
    ("emit", "d/best.s", "--schedule", 1, "-o", "hard.s"),
    ("tune", "hard.s", "-o", "d"),
    ("tune", "k.s", "--args", "7,file:d/best.s@64", "-o", "d"),
    ("tune", "k.s", "--neighbour", "d/best.s", "-o", "d/"),
    ("explore", "soft.s", "-o", "d", "--force"),
    ("contest", "k.s", "--with", "gcc d/best.s", "--tune", "-o", "d"),
    ("noise", "k.s", "--perfetto", "./k.s"),
], ids=lambda arguments: " ".join(map(str, arguments)))
def test_an_input_is_refused_as_an_output(ordo, tmp_path, arguments):
    (tmp_path / "d").mkdir()
    ordo.write("k.s", KERNEL)
    os.link(ordo.write("d/best.s", KERNEL), tmp_path / "hard.s")
    (tmp_path / "soft.s").symlink_to("d/best.s")
    check_refused(ordo, *arguments)


def test_a_run_is_an_input_unless_it_is_resumed(ordo, tmp_path):
    ordo("explore", ordo.write("k.s", KERNEL), *EXPLORE, "-o", "run")
    for link in ("page.html", "schedules.csv"):
        (tmp_path / link).symlink_to("run/run.msgpack")
    check_refused(ordo, "report", "run", "-o", "page.html")
    check_refused(ordo, "export", "run", "-o", ".")
    check_refused(ordo, "tune", "run", "-o", "./run", "--force")
    assert ordo.json("explore", "run", "-o", "./run", "--resume")["measured"] == 2


def test_rewrite_refuses_before_its_first_output(ordo, tmp_path):
    run("gcc", "-nostdlib", "-Wl,-e,compute", ordo.write("k.s", KERNEL), "-o", tmp_path / "p3")
    check_refused(ordo, "rewrite", "p3", "compute", "./p")
    ordo("rewrite", "p3", "compute", "p", "--limit", 3)
    assert os.access(tmp_path / "p2", os.X_OK)


# Stands in for a file system without nameless files, and for a signal in the midst of a write.
MISHAPS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...)
{
    __builtin_va_list rest;

    if (*getenv("LIKE_NFS") && (flags & O_TMPFILE) == O_TMPFILE)
        return errno = EOPNOTSUPP, -1;
    __builtin_va_start(rest, flags);
    return syscall(SYS_openat, AT_FDCWD, path, flags, __builtin_va_arg(rest, int));
}

size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file)
{
    count = fwrite_unlocked(bytes, size, count, file);
    if (fileno(file) > 2 && !fflush(file))
        raise(atoi(getenv("SIGNAL")));
    return count;
}
"""


@pytest.mark.parametrize("like_nfs", ["", "yes"])
def test_a_killed_write_leaves_the_old_file_and_no_other(plain_ordo, tmp_path, like_nfs):
    run("gcc", "-shared", "-fPIC", plain_ordo.write("m.c", MISHAPS), "-o", tmp_path / "m.so")
    emit = ("emit", plain_ordo.write("k.s", KERNEL), "--schedule", 1, "-o")
    env = {"LD_PRELOAD": str(tmp_path / "m.so"), "LIKE_NFS": like_nfs}
    plain_ordo(*emit, "whole.s")
    old = plain_ordo.write("old.s", "old")
    before = contents(tmp_path)
    for number in (signal.SIGTERM, signal.SIGKILL):
        for name in ("old.s", "new.s"):
            plain_ordo(*emit, name, env={**env, "SIGNAL": str(int(number))}, status=-number)
            assert contents(tmp_path) == before
    plain_ordo(*emit, "old.s", env={**env, "SIGNAL": "0"})
    assert contents(tmp_path) == {**before, old: before[tmp_path / "whole.s"]}


def test_links_and_long_names_are_written(ordo, tmp_path):
    target = ordo.write("x" * 253 + ".s", "old")
    (tmp_path / "link.s").symlink_to(target)
    (tmp_path / "out.s").symlink_to("/dev/stdout")
    emit = ("emit", ordo.write("k.s", KERNEL), "--schedule", 1, "-o")
    ordo(*emit, "link.s")
    assert (tmp_path / "link.s").is_symlink()
    assert ordo(*emit, "out.s").stdout == target.read_text()


def test_a_folder_that_cannot_be_made_says_why(ordo, tmp_path):
    explore = ("explore", ordo.write("k.s", KERNEL), *EXPLORE, "-o")
    assert "k.s: a file has that name" in ordo.error(*explore, "k.s/a/run")
    (tmp_path / "locked").mkdir(0o555)
    unprivileged = () if os.geteuid() else ("setpriv", "--bounding-set=-dac_override")
    for command in ((*explore, "locked/run"), ("emit", "k.s", "--schedule", 0, "-o", "locked/k.s")):
        said = run(*unprivileged, ordo.binary, *command, cwd=tmp_path, status=1).stderr
        assert "Permission denied" in said


def test_a_compiler_that_cannot_start_says_why(ordo):
    source = ordo.write("k.c", "long compute(void) { return 1; }")
    assert "Permission denied" in ordo.error("show", source, "--cc", ordo.write("cc", ""))


@pytest.mark.parametrize("source", [
    "long compute(void) { char *volatile p = malloc(17 << 20); return *p = 1; }",
    "long compute(void) { char *volatile p = calloc(17, 1 << 20); return p ? *p : -1; }",
    "char *p; void prepare(void) { p = malloc(1 << 30); } long compute(void) { return *p; }",
])
def test_a_full_heap_is_named(ordo, source):
    ordo.write("k.c", "#include <stdlib.h>\n" + source)
    assert "ran out of heap" in ordo.error("explore", "k.c", *EXPLORE, "-o", "run")


def define(ordo, *symbols, binding="globl"):
    return ordo.write("k.s", "".join(
        f'.{binding} "{name}"\n.type "{name}",@function\n"{name}": ret\n.size "{name}",1\n'
        for name in symbols))


LEGACY = "_ZN4hash3mix17h0123456789abcdefE"


@pytest.mark.parametrize("symbol, names", [
    (LEGACY, ("mix", "hash::mix", "hash::mix::h0123456789abcdef")),
    (LEGACY + ".llvm.123", ("hash::mix",)),
    ("_ZN4hash5State4step17h0123456789abcdefE", ("State::step",)),
    ("_RNvCs1234_4hash3mix", ("mix", "hash::mix")),
    ("_RINvCs1234_4hash3mixyEB2_", ("hash::mix", "mix::<u64>")),
    ("_RNvMCs1234_4hashNtB2_5State4step", ("step", "hash::State::step")),
])
def test_rust_functions_answer_to_their_paths(ordo, symbol, names):
    source = define(ordo, "other", symbol)
    for name in names:
        assert ordo.json("show", source, "--function", name)["function"] == symbol
    assert "has no function" in ordo.error("show", source, "--function", "hash")


@pytest.mark.parametrize("binding", ["globl", "weak"])
def test_an_ambiguous_name_lists_its_candidates(ordo, binding):
    twins = (LEGACY, LEGACY.replace("0123", "3210"))
    said = ordo.error("show", define(ordo, *twins, binding=binding), "--function", "hash::mix")
    assert "more than once" in said and all(symbol in said for symbol in twins)


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
def test_what_rustc_compiles(ordo, tmp_path):
    ordo.write("hash.rs", "#[inline(never)] pub fn mix(a: u64) -> u64 { a.rotate_left(7) ^ a }")
    run("rustc", "-O", "--crate-type=lib", "--emit=obj", "hash.rs", cwd=tmp_path)
    assert "3mix" in ordo.json("show", "hash.o", "--function", "hash::mix")["function"]
    assert "inline(never)" in ordo.error("show", "hash.o", "--function", "small")


@pytest.mark.parametrize("source, cause", [
    ("other: jmp compute", "only refers to it"),
    ("other: ret\n.data\ncompute: .long 1", "is data"),
    ("compute.isra.0: ret", "variant 'compute.isra.0'"),
])
def test_a_missing_function_is_explained(ordo, source, cause):
    assert cause in ordo.error("show", ordo.write("k.s", source + "\n"))


def test_repeated_options_are_used_or_refused(ordo):
    ordo.write("k.c", "long compute(long n) { return n ? A / n : B; }")
    show = ("show", "k.c", "--cflags", "-DA=1000", "--cflags=-DB=2")
    shown = ordo.json(*show, "--block", 0, "--block", 1, "-O1", "--optimize", 1, "--json")
    assert [block["index"] for block in shown["blocks"] if block["selected"]] == [0, 1]
    said = ordo.error(*show, "--function", "first", "--function", "second", status=2)
    assert "'first'" in said and "'second'" in said
    assert "twice" in ordo.error(*show, "-O1", "-O2", status=2)
    assert ordo("list", *show[1:], "--limit", 16, "--limit", "0x10").stdout


def test_an_option_without_effect_gets_a_notice(ordo, tmp_path):
    run("gcc", "-c", ordo.write("k.c", "long compute(void) { return 1; }"), cwd=tmp_path)
    assert "--march has no effect" in ordo("show", "k.o", "--march", "haswell").stderr
    assert "no effect" not in ordo("show", "k.c", "--march", "haswell").stderr
    assert "--seed has no effect" in ordo("list", "k.o", "--seed", 2).stderr
    assert "no effect" not in ordo("list", "k.o", "--seed", 2, "--sample", 1).stderr


def submit(ordo, config, shards, *options, status):
    """Returns what the script said, and the command lines that reached a mock of sbatch."""
    ordo.write("scontrol", f"#!/bin/sh\necho '{config}'\n").chmod(0o755)
    ordo.write("sbatch", '#!/bin/sh\necho "$@" >>queued\necho 7\n').chmod(0o755)
    queued = ordo.write("queued", "")
    done = run(ROOT / "scripts/slurm/ordo-slurm", "-n", shards, "-o", "study",
               ordo.write("k.s", KERNEL), "--", *options, cwd=ordo.folder, status=status,
               env={"ORDO": str(ordo.binary), "PATH": f"{ordo.folder}:{os.environ['PATH']}"})
    return done.stderr, queued.read_text().splitlines()


@pytest.mark.parametrize("config, most", [
    ("MaxArraySize            = 1001", 1000),
    ("MaxArraySize            = 4001", 4000),
    ("MaxArraySize = 4001\nSchedulerParameters = bf_continue,max_array_tasks=50", 50),
    ("", 1000),
])
def test_slurm_gets_no_array_beyond_its_limit(plain_ordo, config, most):
    said, queued = submit(plain_ordo, config, most + 1, status=2)
    assert str(most) in said and not queued
    assert f"--array 1-{most} " in submit(plain_ordo, config, most, status=0)[1][1]


def test_the_slurm_plan_keeps_its_own_sample(plain_ordo, tmp_path):
    _, (plan, shards, _) = submit(plain_ordo, "", 2, "--sample", 5, "-j2", *QUICK, status=0)
    assert "--sample 5 -j2" in shards
    run(ROOT / "scripts/slurm/ordo-slurm", *plan[plan.index("--task"):].split(), cwd=tmp_path)
    assert plain_ordo.json("analyze", "study/plan")["measured"] == 1
