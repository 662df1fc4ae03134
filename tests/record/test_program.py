# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo optimize` on whole programs: into the store, and into a patched file."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT, SANITIZER_ENVIRONMENT, Ordo, install, needs, run

PROGRAMS = Path(__file__).parent / "programs"
TEXT = "a secret line\n" * 1000
BUILDS = {"make": (["make", "-B", "CC=ordo cc gcc"], "./blur"),
          "cmake": (["sh", "-c", "cmake -B build '-DCMAKE_C_COMPILER_LAUNCHER=ordo;cc' && "
                     "cmake --build build --clean-first"], "build/blur")}


def by_name(result):
    return {function["name"]: function for function in result["functions"]}


@pytest.mark.parametrize("tool", [needs(tool) for tool in BUILDS])
def test_the_sample_project_goes_the_whole_way(tmp_path, tool):
    project = shutil.copytree(ROOT / "tests/project", tmp_path / "un projet accentué")
    prefix = install(tmp_path / "stage")
    ordo = Ordo(prefix / "bin/ordo", project)
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "ORDO_STRICT": "1", "MAKEFLAGS": ""}
    build, program = BUILDS[tool]

    def built():
        run(*build, cwd=project, env=env)
        return next(project.rglob("blur*.o")).read_bytes(), run(program, 7, cwd=project).stdout

    plain, printed = built()
    result = json.loads(ordo("optimize", "-o", "run", "--budget", "8s", "--top", 2, "--json", "--",
                             program, 150).stdout)
    functions = by_name(result)
    assert all(functions[name]["run"] and functions[name]["source"].endswith("blur.c")
               for name in ("blur_row", "checksum"))
    assert result["program"]["gain"] > 0 and result["program"]["same_output"]
    assert result == json.loads((project / "run/program.json").read_text())
    assert {str(path) for path in project.glob("ordo-tuned/*/*")} == {
        entry for function in functions.values() for entry in function["entries"]}

    tuned, printed_now = built()
    assert tuned != plain and printed_now == printed
    assert built()[0] == tuned
    assert "has a run already" in ordo.error("optimize", "-o", "run", "--", program, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The program finds its stripped library by its own place."""
    place = tmp_path_factory.mktemp("sans source")
    run("gcc", "-O2", "-fcf-protection", "-shared", "-fPIC", "-s", "-o", place / "libfolding.so",
        PROGRAMS / "folding.c")
    run("g++", "-O2", "-o", place / "folder", PROGRAMS / "folder.cc", "-L", place, "-lfolding",
        "-Wl,-rpath,$ORIGIN")
    return place / "folder"


def fed(*command, **options):
    return subprocess.run([str(word) for word in command], input=TEXT, capture_output=True,
                          text=True, env={**os.environ, **SANITIZER_ENVIRONMENT}, timeout=200,
                          **options)


def patch(ordo, *command):
    done = fed(ordo.binary, "optimize", "-o", "run", "--budget", "3s", "--patch", "libfolding.so",
               "--json", "--", *command, cwd=ordo.folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_library_without_source_is_patched(ordo, folder):
    """The program starts itself again. An exception passes the new code, which `strip` keeps."""
    expected = fed(folder, "tells").stdout + "patched\n"
    result = patch(ordo, "sh", "-c", 'exec "$0" again', folder)
    assert by_name(result)["fold"]["kept"] and result["program"]["gain"] > 0, result
    shutil.copy(folder, ordo.folder)
    assert fed(ordo.folder / "folder", "tells").stdout == expected
    assert not run("strip", ordo.folder / "libfolding.so").stderr
    assert fed(ordo.folder / "folder", "tells").stdout == expected
    assert "without its source" in ordo.error("keep", "run/function-1")
    assert not (ordo.folder / "ordo-tuned").exists()
    explained = ordo("explain", "run", "--json").stdout
    assert by_name(json.loads(explained))["fold"]["explanation"]["winner"]["instructions"] > 0
    ordo("report", "run", "-o", "run/page.html")
    for text in (explained, (ordo.folder / "run/page.html").read_text()):
        assert "secret line" not in text and 'exec \\"$0' not in text
    assert [path.name for path in (ordo.folder / "run").rglob("*")
            if path.is_file() and b"secret line" in path.read_bytes()] == ["program.rec"]


@pytest.mark.parametrize("mode, reason", [("tells", "changes the program's output"),
                                          ("sleeps", "% slower")])
def test_what_the_program_does_not_accept_is_not_kept(plain_ordo, folder, mode, reason):
    ordo = plain_ordo
    fold = by_name(patch(ordo, folder, mode))["fold"]
    assert reason in fold["reason"] and not fold["kept"] and not fold["gain"]
    assert (ordo.folder / "libfolding.so").read_bytes() == (
        folder.parent / "libfolding.so").read_bytes()


def test_a_program_that_one_command_compiles_and_links(tmp_path):
    project = shutil.copytree(ROOT / "tests/project", tmp_path / "project")
    ordo = Ordo(BUILD / "ordo", project)
    build = ("cc", "gcc", "-O2", "main.c", "blur.c", "-lm", "-o", "blur")
    ordo(*build)
    plain, printed = (project / "blur").read_bytes(), run(project / "blur", 9).stdout
    result = json.loads(ordo("optimize", "-o", "run", "--budget", "5s", "--function", "blur_row",
                             "--json", "--", "./blur", 150).stdout)
    assert by_name(result)["blur_row"]["entries"], result
    ordo(*build, env={"ORDO_STRICT": "1"})
    assert (project / "blur").read_bytes() != plain and run(project / "blur", 9).stdout == printed


def test_callers_that_count_on_the_old_code_are_tried_with_the_new(tmp_path):
    """Only a compile_commands.json names the source, and the executable is patched from it."""
    project = shutil.copytree(ROOT / "tests/project", tmp_path / "project")
    ordo = Ordo(BUILD / "ordo", project)
    run("make", "CC=gcc", "CFLAGS=-O2 -fno-pie", "LDFLAGS=-no-pie", cwd=project,
        env={"MAKEFLAGS": ""})
    ordo.write("compile_commands.json", "\ufeff" + json.dumps(
        [{"directory": str(project), "command": "gcc -O2 -fno-pie -c blur.c", "file": "blur.c"}]))
    ordo("record", "-o", "blur.rec", "--", "./blur", 150)
    result = ordo.json("optimize", "blur.rec", "-o", "run", "--budget", "6s", "--function",
                       "blur_row", "--patch", "new")
    assert by_name(result)["blur_row"]["entries"], result
    assert run(project / "new", 9).stdout == run(project / "blur", 9).stdout
    assert "input" in ordo.error("optimize", "blur.rec", "-o", "other", "--patch", "blur")
    os.utime(project / "blur.h", (2**31, 2**31))
    assert "blur.h is newer" in ordo.error("tune", "blur.rec", "-o", "stale")
    os.utime(project / "blur.c", (2**31, 2**31))
    assert "blur.c is newer" in ordo.error("tune", "blur.rec", "-o", "stale")


def test_a_patched_library_does_not_replace_the_program(ordo, folder):
    done = fed(ordo.binary, "optimize", "-o", "run", "--patch", folder, "--", folder, "quiet",
               cwd=ordo.folder)
    assert done.returncode and "would replace it" in done.stderr
    assert "cannot create" in ordo.error("optimize", "-o", "a", "--patch", "no/new", "--", "true")
    assert "is a folder" in ordo.error("optimize", "-o", "b", "--patch", ".", "--", "true")


def test_programs_that_cannot_be_optimised(ordo):
    assert "dies of signal 11" in ordo.error("optimize", "-o", "a", "--", "sh", "-c", "kill -11 $$")
    assert "record a longer run" in ordo.error("optimize", "-o", "b", "--", "true")
    assert "cannot run" in ordo.error("optimize", "-o", "c", "--", "./absent")
    assert "is for a program" in ordo.error("optimize", "x.c", "-o", "d", "--patch", "y", status=2)
    assert "cannot go with a program" in ordo.error("optimize", "-O3", "-o", "e", "--", "true",
                                                    status=2)


def test_without_random_addresses_the_cause_is_named(plain_ordo, folder):
    done = fed("setarch", "-R", plain_ordo.binary, "optimize", "-o", "run", "--budget", "1s", "--",
               folder, "quiet", cwd=plain_ordo.folder)
    assert done.stderr.count("holds the program's memory") == 2, "it starts again once"
    assert "kernel.randomize_va_space" in done.stderr and "its search failed" in done.stdout
