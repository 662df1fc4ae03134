"""`ordo keep` and `ordo cc`. A run's winner is a random version here, so that no timing decides."""
import json
import os
import re
import shutil
import signal

import pytest

from emit_support import code_of, explore_once, give_winner
from support import BUILD, Ordo, needs, run

MIX = """
static const unsigned long keys[4] = { 3, 5, 7, 11 };
static const unsigned long unrelated[4] = { 9, 8, 7, 6 };
static unsigned long calls = 1;

unsigned long other(unsigned long x) { return unrelated[x & 3] + calls; }
__attribute__((noinline)) static unsigned long fold(unsigned long x) { return x ^ x >> 29; }

unsigned long mix(unsigned long *restrict p, unsigned long n)
{
    unsigned long a = calls++, b = n * 0.75;
    for (unsigned long i = 0; i < n; i++) {
        a = (a << 13 | a >> 51) + p[i] * keys[i & 3];
        b ^= a + (b >> 7);
    }
    return fold(a + b);
}
"""
MAIN = """
#include <stdio.h>
unsigned long mix(unsigned long *, unsigned long), other(unsigned long);
int main(void)
{
    unsigned long data[9] = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };
    for (int n = 0; n < 10; n++)
        printf("%lx ", mix(data, n));
    printf("%lx", other(2));
}
"""
MAKEFILE = "CFLAGS = -O2 -g -MMD\napp: main.o src/mix.o\n\t$(CC) -o $@ $^\n"
COMPILE = ("gcc", "-O2", "-c", "src/mix.c")


@pytest.fixture(autouse=True)
def own_notes(tmp_path, monkeypatch):
    monkeypatch.setenv("ORDO_NOTES", str(tmp_path / "notes"))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    ordo = Ordo(BUILD / "ordo", tmp_path_factory.mktemp("tuned"))
    (ordo.folder / "src").mkdir()
    for name, text in {"src/mix.c": MIX, "main.c": MAIN, "Makefile": MAKEFILE}.items():
        ordo.write(name, text)
    source = ("src/mix.c", "--function", "mix", "--cc", "gcc", "--march", "x86-64")
    folder = explore_once(ordo, "run", *source, "--args", "buf:64,8")
    ordo("emit", *source, "--schedule", "random", "--moves", "all", "-o", "winner.o")
    give_winner(folder, folder, ordo.folder / "winner.o")
    return ordo.folder


@pytest.fixture(scope="module")
def kept(build, tuned, tmp_path_factory):
    ordo = Ordo(build / "ordo", shutil.copytree(tuned, tmp_path_factory.mktemp("kept") / "a café"))
    return ordo.folder, ordo("keep", "run").stdout.strip()


@pytest.fixture
def project(build, kept, tmp_path):
    """With one entry in its store."""
    folder, entry = kept
    ordo = Ordo(build / "ordo", shutil.copytree(folder, tmp_path / folder.name))
    ordo.entry = ordo.folder / entry
    return ordo


def has_winner(ordo, path="mix.o"):
    return code_of(ordo.folder / path, "mix") == code_of(ordo.folder / "winner.o", "mix")


def check_like_compiler(ordo, *command):
    """Returns what ordo says."""
    run(*command, "-o", "expected.o", cwd=ordo.folder)
    said = ordo("cc", *command, "-o", "mix.o").stderr
    assert (ordo.folder / "mix.o").read_bytes() == (ordo.folder / "expected.o").read_bytes()
    return said


def check_program(ordo, unit):
    run("gcc", "main.c", "src/mix.c", "-o", "expected", cwd=ordo.folder)
    run("gcc", "main.c", unit, "-o", "found", cwd=ordo.folder)
    assert run(ordo.folder / "found").stdout == run(ordo.folder / "expected").stdout


def test_make_gets_the_winner_in_parallel_and_twice_alike(project):
    assert "# gain: 12.5% (12.0% to 13.0%)" in project.entry.read_text()
    built = []
    for _ in range(2):
        done = run("make", "-sBj2", f"CC={project.binary} cc gcc", cwd=project.folder,
                   env={"ORDO_STRICT": "1", "MAKEFLAGS": ""})
        assert done.stderr == "" and has_winner(project, "src/mix.o")
        built.append((project.folder / "app").read_bytes())
    assert built[0] == built[1]
    assert (project.folder / "src/mix.d").read_text().startswith("src/mix.o: src/mix.c")
    assert "unrelated" in run("readelf", "-wi", project.folder / "app").stdout
    check_program(project, "src/mix.o")


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_it_is_a_launcher_for_cmake(project):
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(app C)\n"
                  "add_executable(app main.c src/mix.c)\n")
    run("cmake", "-B", "out", "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_C_FLAGS=-O2",
        f"-DCMAKE_C_COMPILER_LAUNCHER={project.binary};cc", cwd=project.folder)
    run("cmake", "--build", "out", cwd=project.folder, env={"MAKEFLAGS": ""})
    assert has_winner(project, "out/CMakeFiles/app.dir/src/mix.c.o")


def winner_is_in(ordo, program):
    """By the instructions' names, which linking leaves alone."""
    def names(path):
        listing = run("objdump", "--disassemble=mix", "--no-show-raw-insn", ordo.folder / path)
        return re.findall(r":\t(\S+)", listing.stdout)
    run("gcc", "main.c", "winner.o", "-o", "winner", cwd=ordo.folder)
    return names(program) == names("winner") != []


@pytest.mark.parametrize("kind", [(), ("-static",), ("-MD", "-MF", "app.d", "-fstack-usage")])
def test_a_command_that_also_links_gets_the_winner(project, tmp_path, kind):
    command = ("gcc", "-O2", "-g", "-Wall", "-Werror", *kind, "main.c", "src/mix.c", "-lm",
               "-Wl,-z,now", "-o", "app")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    run(*command, cwd=project.folder)
    expected = run(project.folder / "app").stdout
    others = {path: path.read_bytes() for path in project.folder.glob("app?*")}
    assert not winner_is_in(project, "app")
    built = set()
    for _ in range(2):
        assert not project("cc", *command, env={"ORDO_STRICT": "1", "TMPDIR": str(scratch)}).stderr
        built.add((project.folder / "app").read_bytes())
    assert len(built) == 1 and winner_is_in(project, "app") and not list(scratch.iterdir())
    assert run(project.folder / "app").stdout == expected
    assert others == {path: path.read_bytes() for path in project.folder.glob("app?*")}


LIMITED = "\n#ifndef LIMIT\n#define LIMIT 1\n#endif\nint limit = LIMIT;\n"


@pytest.mark.parametrize("flags", [("-Wp,-MMD,x.d,-DLIMIT=7",), ("-Ttext", "0x500000", "-DLIMIT=7"),
                                   ("-DLIMIT=7", "-Tdata", "0x600000")])
@pytest.mark.parametrize("kind, output", [((), "a.out"), (("-c",), "mix.o")])
def test_options_that_are_misread_leave_the_compilers_output(project, flags, kind, output):
    project.write("src/mix.c", MIX + LIMITED)
    command = ("gcc", "-O2", "-no-pie", *kind, *flags, "main.c", "src/mix.c")
    run(*command, cwd=project.folder)
    expected = (project.folder / output).read_bytes()
    assert "alone, with -c" in project("cc", *command).stderr
    assert (project.folder / output).read_bytes() == expected


def test_inputs_may_come_first_and_the_output_may_have_its_long_option(project):
    project.write("a.out", "precious")
    run("gcc", "-c", "main.c", cwd=project.folder)
    command = ("cc", "gcc", "main.o", "src/mix.c", "-O2", "-e", "_start", "--output=app")
    assert not project(*command).stderr and winner_is_in(project, "app")
    assert "TMPDIR" in project.error(*command, env={"ORDO_STRICT": "1", "TMPDIR": "/absent"})
    assert not (project.folder / "app").exists()
    assert (project.folder / "a.out").read_text() == "precious"


def test_a_command_with_several_sources_gets_the_winner_or_leaves_nothing(project):
    assert project("cc", "gcc", "-O2", "-c", "main.c", "src/mix.c").stderr == ""
    assert has_winner(project)
    project.write("src/mix.c", MIX.replace("0.75", "0.76"))
    link = ("gcc", "-O2", "main.c", "src/mix.c")
    run(*link, "-o", "expected", cwd=project.folder)
    assert "changed" in project("cc", *link).stderr
    assert (project.folder / "a.out").read_bytes() == (project.folder / "expected").read_bytes()
    assert "ORDO_STRICT" in project.error("cc", *link, env={"ORDO_STRICT": "1"})
    assert not (project.folder / "a.out").exists()


def test_an_unrelated_edit_and_a_checkout_with_crlf_keep_the_winner(project):
    project.write("src/mix.c", "/* New. */ long first = 4; double by(double x) { return x * 1.5; }"
                  + MIX.replace("9, 8", "1, 8"))
    project.entry.write_bytes(b"\xef\xbb\xbf" + project.entry.read_bytes().replace(b"\n", b"\r\n"))
    project.write("flags", "-O2 '-c' src/mix.c")
    assert project("cc", "gcc", "@flags").stderr == ""
    assert has_winner(project)
    check_program(project, "mix.o")


@pytest.mark.parametrize("old, new, reason", [
    ("7, 11", "7, 12", "changed"),
    ("0.75", "0.76", "changed"),
    (">> 29", ">> 28", "changed"),
    ("*restrict", "*", "it was i64(ri)"),
    ("long mix", "long renamed", "gone"),
])
def test_an_edit_that_reaches_the_function_drops_the_entry(project, old, new, reason):
    project.write("src/mix.c", MIX.replace(old, new))
    said = check_like_compiler(project, *COMPILE)
    assert said.count("\n") == 1 and reason in said and project.entry.name in said


@pytest.mark.parametrize("change, reason", [
    (lambda text: text.replace("$13", "$14"), "damaged or was edited"),
    (lambda text: text[:50], "damaged or was edited"),
    (lambda text: text.replace("format 1", "format 2"), "install a newer ordo"),
], ids=["edited", "cut", "newer"])
def test_a_bad_entry_is_not_used_and_fails_a_strict_build(project, change, reason):
    project.entry.write_text(change(project.entry.read_text()))
    assert reason in check_like_compiler(project, *COMPILE)
    assert "ORDO_STRICT" in project.error("cc", *COMPILE, env={"ORDO_STRICT": "1"})
    assert not (project.folder / "mix.o").exists()


def test_what_cannot_take_an_entry_says_so(project):
    assert "-fno-lto" in project("cc", *COMPILE, "-flto").stderr
    assert "with -c" in project("cc", "gcc", "-x", "c", "main.c", "src/mix.c").stderr
    project.write("mix.c", "int mix(void) { return 0; }")
    assert check_like_compiler(project, "gcc", "-c", "mix.c") == ""


@pytest.mark.parametrize("compiler", [needs("clang-14")])
def test_an_extension_that_the_build_does_not_allow_stays_out(project, compiler):
    folder = project.folder
    for flags in (("-o", "plain.o"), ("-mbmi2", "-o", "winner.o")):
        run(compiler, *COMPILE[1:], "-ffunction-sections", "-fdata-sections", *flags, cwd=folder)
    give_winner(folder / "run", folder / "run", folder / "winner.o", baseline=folder / "plain.o")
    project("keep", "run")
    assert "needs __BMI2__" in check_like_compiler(project, compiler, *COMPILE[1:])


def test_a_run_without_a_gain_is_not_kept(ordo, tuned):
    give_winner(tuned / "run", ordo.folder / "run", tuned / "winner.o", improved=False)
    assert "no confirmed gain" in ordo.error("keep", "run")
    assert not (ordo.folder / "ordo-tuned").exists()


def test_all_else_is_the_compilers(project, tmp_path):
    project.write("bad.c", "int f(void) { return missing; }")
    project.write("src/mix.c", MIX + "#warning once\n")
    for command in (("-c", "bad.c"), ("--version",), ("-E", "src/mix.c"), ("-M", "src/mix.c"),
                    ("-c", "src/mix.c", "-Werror"), COMPILE[1:]):
        found = project("cc", "gcc", *command, status=None)
        wanted = run("gcc", *command, cwd=project.folder, status=found.returncode)
        assert (found.stdout, found.stderr) == (wanted.stdout, wanted.stderr)
    assert check_like_compiler(project, "gcc", "-g", "-c", "main.c") == ""
    project("cc", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "cannot run no-such-cc" in project.error("cc", "no-such-cc", status=127)

    notes = [json.loads(path.read_text()) for path in (tmp_path / "notes").iterdir()]
    assert {"directory": str(project.folder), "file": "main.c", "output": "mix.o",
            "arguments": ["gcc", "-g", "-c", "main.c", "-o", "mix.o"]} in notes


def test_a_unit_without_an_entry_never_loads_the_core(project, tmp_path):
    alone = shutil.copy(project.binary, tmp_path)
    run(alone, "cc", "gcc", "-c", "main.c", cwd=project.folder)
    assert "ordo-core" in run(alone, "cc", *COMPILE, cwd=project.folder, status=127).stderr
    os.rename(project.folder / "ordo-tuned", tmp_path / "elsewhere")
    project("cc", *COMPILE, env={"ORDO_STORE": str(tmp_path / "elsewhere")})
    assert has_winner(project)
