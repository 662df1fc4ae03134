# SPDX-License-Identifier: GPL-2.0-or-later
"""make install, the packages, the man page, the completion and the help."""
import os
import pty
import re
import shutil
import subprocess

import pytest

from run_logs import TINY
from support import BUILD, MAKE, ROOT, Ordo, install, make, run


@pytest.fixture(scope="module")
def helps():
    ordo = Ordo(BUILD / "ordo", ROOT)
    names = re.findall(r"^  ([a-z-]+)  ", ordo("--help").stdout, re.M)
    assert {"explore", "merge", "tune"} <= set(names)
    return {name: ordo(name, "--help").stdout for name in names}


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M))


def complete(*words):
    script = ('source "$0"; COMP_WORDS=(ordo "$@"); COMP_CWORD=$#; _ordo; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    return set(run("bash", "-c", script, BUILD / "ordo.bash", *words).stdout.split())


def test_install_and_uninstall(tmp_path):
    stage = tmp_path / "a stage"
    prefix = install(stage)
    assert Ordo(prefix / "bin/ordo", tmp_path).json("show", *TINY)["schedules"] == "17"
    assert re.fullmatch(r"ordo \d+\.\d+\n", run(prefix / "bin/ordo", "--version").stdout)
    assert "usage: ordo-slurm" in run(prefix / "bin/ordo-slurm", "--help").stdout
    assert "in /opt/o/share/doc/ordo." in (prefix / "share/man/man1/ordo.1").read_text()
    assert (prefix / "share/bash-completion/completions/ordo").exists()
    make("uninstall", "PREFIX=/opt/o", f"DESTDIR={stage}")
    assert not [path for path in stage.rglob("*") if path.is_file()]


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_packages(tmp_path):
    version = run(BUILD / "ordo", "--version").stdout.split()[1]
    run("scripts/packaging/make-debs", version, 14, tmp_path, cwd=ROOT,
        env={"MAKE": " ".join(MAKE), "MAKEFLAGS": ""})
    tool, module = tmp_path / f"ordo_{version}_amd64.deb", tmp_path / f"ordo-dkms_{version}_all.deb"
    depends = run("dpkg-deb", "--field", tool, "Depends").stdout
    assert "libllvm" in depends and "clang-14" in depends
    for package in (tool, module):
        run("dpkg-deb", "--extract", package, tmp_path / "root")
    run(tmp_path / "root/usr/bin/ordo", "show", *TINY)
    sources = tmp_path / f"root/usr/src/ordo-{version}"
    assert f'PACKAGE_VERSION="{version}"' in (sources / "dkms.conf").read_text()
    assert {path.name for path in (ROOT / "kmod").iterdir()} - {"module.mk"} == {
        path.name for path in sources.iterdir()}


def test_every_command_has_examples_with_options_that_exist(helps):
    for name, text in helps.items():
        examples = [line for line in text.split("\nExamples:\n")[1].splitlines()
                    if f"ordo {name}" in line]
        assert examples
        for line in examples:
            own = re.split(r"\||&&", line.split(f"ordo {name}")[1])[0]
            assert set(re.findall(r" (--[\w-]+)", own)) <= options_in(text), line


def test_the_man_page_has_every_command_and_option(helps):
    done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "ordo.1")
    assert not done.stderr and not re.search(r"@[A-Z_]+@|%VERSION", done.stdout)
    for name, text in helps.items():
        assert f"\n   ordo {name}" in done.stdout
        assert options_in(text) <= set(re.findall(r"--[\w-]+", done.stdout))


def test_completion(helps):
    assert complete("") == set(helps) | {"--help", "--version"}
    assert complete("mer") == complete("help", "mer") == {"merge"}
    for name, text in helps.items():
        assert complete(name, "--") == options_in(text) | {"--help"}
    assert complete("explore", "k.c", "--flags", "") == {"live", "strict"}
    assert complete("explore", "--mode", "=", "l") == {"latency"}
    assert complete("explore", "-o", "") == complete("explore", "ker") == set()


def test_a_terminal_gets_no_colour(plain_ordo, tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen([plain_ordo.binary, "explore", *TINY, "--samples", "2", "-o", "run"],
                          cwd=tmp_path, stdout=theirs, stderr=theirs,
                          env={**os.environ, "NO_COLOR": "1", "TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError), open(ours, "rb", 0) as terminal:
            while True:
                shown += terminal.read(4096)
    assert b"17 of 17" in shown and not re.search(rb"\x1b\[[\d;]*m", shown)


@pytest.mark.parametrize("words, cause", [
    (("-n", 0, "-o", "out", TINY[0]), "number of shards"),
    (("-n", 2, TINY[0]), "-o must name a folder"),
    (("-n", 2, "-o", "out", "absent.c"), "no file absent.c"),
    (("-n", 2, "-o", "out", TINY[0], "-O1"), "go after --"),
    (("-n", 2, "-o", "out", TINY[0], "--", "--sampels", 3), "did you mean --samples?"),
])
def test_ordo_slurm_submits_nothing_that_is_mistyped(plain_ordo, tmp_path, words, cause):
    plain_ordo.write("sbatch", "#!/bin/sh\ntouch submitted\n").chmod(0o755)
    said = run(ROOT / "scripts/slurm/ordo-slurm", *words, cwd=tmp_path, status=2,
               env={"ORDO": str(plain_ordo.binary), "PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert cause in said.stderr and not (tmp_path / "submitted").exists()
