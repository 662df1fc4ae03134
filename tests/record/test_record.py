"""`ordo record` and `ordo replay`, on a program that says whether it was disturbed."""
import ctypes
import json
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from support import SANITIZER_ENVIRONMENT, Ordo, run

PROGRAMS = Path(__file__).parent / "programs"
FILE_HEADER, PART_HEADER, PAGE = 32, 16, 4096
pytestmark = pytest.mark.xdist_group("record")


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sujet enregistré")
    library = folder / "lib series.so"
    run("g++", "-O3", "-shared", "-fPIC", "-o", library, PROGRAMS / "library.cc")
    for name, flags in {"subject": (), "fixed": ("-no-pie", "-fstack-protector-all")}.items():
        run("gcc", "-O2", *flags, "-o", folder / name, PROGRAMS / "subject.c", "-pthread", library)
    return folder / "subject"


@pytest.fixture(scope="module")
def mixed(build, subject, tmp_path_factory):
    """One recording, with what its command printed."""
    ordo = Ordo(build / "ordo", tmp_path_factory.mktemp("mixed"))
    done = subprocess.run([ordo.binary, "record", "-o", "app.rec", "--", subject, "mixed"],
                          input="a secret line\n", cwd=ordo.folder, capture_output=True, text=True,
                          env=SANITIZER_ENVIRONMENT, timeout=120)
    return ordo.folder / "app.rec", done


def by_name(profile):
    return {function["name"]: function for function in profile["functions"]}


def record(ordo, *command, options=(), status=0):
    done = ordo("record", "-o", "app.rec", "--json", *options, "--", *command, status=status)
    return json.loads(done.stdout), done.stderr


def test_the_program_keeps_its_input_output_memory_and_status(mixed):
    path, done = mixed
    assert (done.returncode, done.stdout) == (7, "intact a secret line\n"), done.stderr
    assert path.stat().st_mode & 0o777 == 0o600
    assert "only you can read it" in done.stderr and "secret line" not in done.stderr


def test_calls_with_heap_thread_local_and_shared_memory_replay(ordo, mixed, subject):
    profile = ordo.json("replay", mixed[0])
    functions = by_name(profile)
    clone, = (function for name, function in functions.items() if name.startswith("_ZN6series"))
    assert "series::sum" in clone["demangled"] and clone["file"].endswith("lib series.so")
    for function in clone, functions["walk"], functions["count_shared"], functions["recurse"]:
        assert function["captured"] and 1 <= function["calls"] <= 16, function
        assert sum(block["share"] for block in function["blocks"]) == pytest.approx(
            function["share"])
    walk = functions["walk"]
    assert f"{walk['address']:016x} {walk['size']:016x} t walk" in run("nm", "-S", subject).stdout
    assert profile["exit_status"] == 7


def test_what_cannot_replay_is_listed_with_its_reason(ordo, subject):
    functions = by_name(record(ordo, subject, "impure")[0])
    for name, reason in {"asks_linux": "system calls", "reads_ticks": "its result depends",
                         "stores_ticks": "its writes depend"}.items():
        assert not functions[name]["captured"] and reason in functions[name]["reason"]


def test_a_function_that_is_called_once(ordo, subject):
    main = by_name(record(ordo, subject, "once")[0])["main"]
    assert not main["captured"] and "not called again" in main["reason"]


def test_threads_with_a_stack_protector_at_fixed_addresses(ordo, subject):
    profile, _ = record(ordo, subject.with_name("fixed"), "threads")
    assert profile["threads"] == 4 and by_name(profile)["plain"]["captured"]
    assert ordo.json("explore", "app.rec", "--limit", 2, "--samples", 3, "-o", "run")["verified"]


def test_children_run_untraced_and_wake_nobody(ordo, subject):
    profile, errors = record(ordo, subject, "forks")
    assert errors.startswith("5 0\n") and "other processes, which were not recorded" in errors
    assert profile["has_children"] and by_name(profile)["plain"]["captured"]


def test_samples_cut_no_write_short(ordo, subject):
    assert record(ordo, subject, "writes")[0]["exit_status"] == 0


def test_show_selects_the_hottest_block(ordo, mixed, subject):
    walk = by_name(ordo.json("replay", mixed[0]))["walk"]
    direct = ordo.json("show", subject, "--function", "walk", "--block", walk["blocks"][0]["index"])
    assert ordo.json("show", mixed[0], "--function", "walk") == direct
    assert "did you mean walk" in ordo.error("show", mixed[0], "--function", "wakl")
    assert "is a recording" in ordo.error("noise", mixed[0], "--function", "walk")


def test_captured_calls_are_measured_and_stay_out_of_the_run(ordo, mixed):
    """The calls walk a list on the heap, and count in a thread-local variable."""
    found = ordo.json("explore", mixed[0], "--function", "walk", "--samples", 3, "-o", "run")
    assert found["verified"] == found["measured"] > 1
    assert found["best"]["confirmed_by"] == "captured calls" and not found["baseline"]["result"]
    assert (ordo.folder / "run/run.msgpack").stat().st_size < mixed[0].stat().st_size / 20
    again = ordo.json("tune", "run", "--budget", "0.5s", "-o", "again")
    assert again["function"] == "walk" and "captured calls" in again["best"]["data"]
    assert "cannot go with a program" in ordo.error("tune", mixed[0], "--args", "1", "-o", "x",
                                                    status=2)


@pytest.mark.parametrize("function", ["sum", "recurse"])
def test_floating_arguments_and_deep_stacks_are_measured(ordo, mixed, function):
    name = next(name for name in by_name(ordo.json("replay", mixed[0])) if function in name)
    assert ordo.json("explore", mixed[0], "--function", name, "--limit", 2, "--samples", 3,
                     "-o", "run")["verified"]


def test_a_crash_keeps_what_came_before_and_exec_is_followed(ordo, subject):
    profile, errors = record(ordo, "sh", "-c", 'ulimit -c 0; exec "$0" crashes', subject,
                             status=128 + signal.SIGSEGV)
    assert "died of signal 11" in errors and by_name(profile)["plain"]["captured"]


def test_a_program_that_never_ends_is_ended(ordo, subject):
    profile, errors = record(ordo, subject, "endless", options=("--limit", "200ms"))
    assert profile["was_ended"] and "--limit" in errors


def test_a_program_that_ends_at_once(ordo):
    profile, errors = record(ordo, "false", status=1)
    assert profile["exit_status"] == 1 and "too briefly" in errors
    assert ordo.json("replay", "app.rec") == profile


def test_stripped_programs(ordo, subject):
    address = next(line.split()[0] for line in run("nm", subject).stdout.splitlines()
                   if line.endswith(" plain"))
    run("strip", "-o", ordo.folder / "stripped", subject)
    assert by_name(record(ordo, "./stripped", "plain")[0])[f"sub_{int(address, 16):x}"]["captured"]
    assert "imul" in ordo("show", "app.rec").stdout
    (ordo.folder / "stripped").write_bytes(subject.read_bytes())
    assert "has changed or gone" in ordo.error("show", "app.rec")
    run("strip", "-R", ".eh_frame", "-R", ".eh_frame_hdr", "-o", ordo.folder / "bare", subject)
    assert "do not strip" in by_name(record(ordo, "./bare", "plain")[0])["[bare]"]["reason"]


def test_failures_to_start_lose_nothing(ordo):
    old = ordo.write("app.rec", "old")
    assert "cannot run ./none: No such file" in ordo.error("record", "-o", old, "--", "./none")
    assert "cannot create" in ordo.error("record", "-o", "no/app.rec", "--", "touch", "ran")
    assert "needs -o" in ordo.error("record", "--", "touch", "ran", status=2)
    ordo.error("record", "-o", old, "--", "cat", old)
    assert old.read_text() == "old" and not (ordo.folder / "ran").exists()


def test_tracing_that_is_forbidden(plain_ordo):
    source = plain_ordo.write("forbid.c", """#include <errno.h>
        long ptrace(void) { errno = EPERM; return -1; }""")
    run("gcc", "-shared", "-fPIC", "-o", source.with_suffix(".so"), source)
    errors = plain_ordo.error("record", "-o", "app.rec", "--", "touch", "ran",
                              env={"LD_PRELOAD": str(source.with_suffix(".so"))})
    assert "forbids tracing touch" in errors and "ptrace_scope" in errors
    assert not list(plain_ordo.folder.glob("ran")) + list(plain_ordo.folder.glob("*.rec"))


@pytest.mark.parametrize("spoil, message", [
    (lambda data: data[:-1], "damaged or cut short"),
    (lambda data: data[:20], "damaged or cut short"),
    (lambda data: data + b"x", "damaged or cut short"),
    (lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], "damaged or cut short"),
    (lambda data: data[:16] + b"\2" + data[17:], "has format 2"),
    (lambda data: b"", "is no recording"),
])
def test_bad_recordings(ordo, mixed, spoil, message):
    (ordo.folder / "bad.rec").write_bytes(spoil(mixed[0].read_bytes()))
    assert message in ordo.error("replay", "bad.rec")


@pytest.mark.parametrize("key, distance, message", [
    (b"\xa6result", 2, "gives another result"),
    (b"\xa7changed", PAGE // 2, "writes something else")])
def test_replay_really_compares(ordo, mixed, key, distance, message):
    """Changes what a call is said to leave, and mends the checksum."""
    xxh64 = ctypes.CDLL("libxxhash.so.0").XXH64
    xxh64.restype, xxh64.argtypes = ctypes.c_uint64, (ctypes.c_char_p, *[ctypes.c_uint64] * 2)
    data, start = bytearray(mixed[0].read_bytes()), FILE_HEADER
    while True:
        body = start + PART_HEADER
        end = body + struct.unpack_from("<Q", data, start)[0]
        place = data.rfind(key, body, end)
        if place >= 0 and place + len(key) + distance < end:
            break
        start = end
    data[place + len(key) + distance] ^= 1
    struct.pack_into("<Q", data, start + 8, xxh64(bytes(data[body:end]), end - body, 0))
    (ordo.folder / "bad.rec").write_bytes(data)
    assert message in ordo.error("replay", "bad.rec")
