# SPDX-License-Identifier: GPL-2.0-or-later
"""--events, --trace, --neighbour, `ordo noise` and `ordo doctor` on this machine."""
import csv
import functools
import json
import os
import shutil
import statistics

import pytest

from support import BUILD, KERNELS, THESIS_FLAGS, run

KERNEL = (KERNELS / "addmul-u2-1c.c", *THESIS_FLAGS)
CORES = sorted(os.sched_getaffinity(0))
INTERRUPT, CANARY, SWITCH, PAGE_FAULT = 1, 2, 128, 256
two_cores = pytest.mark.skipif(len(CORES) < 2, reason="needs two CPUs")

# Each call takes three page faults, on pages that it then gives back.
FAULTING = """
#include <sys/mman.h>
long compute(void)
{
    volatile char *pages = mmap(0, 3 << 12, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3; i++)
        pages[i << 12] = 1;
    return munmap((void *)pages, 3 << 12);
}
"""
# One call in 29 faults and one in 31 sleeps, and only those are slow. The count lives in the
# environment's memory, which no snapshot puts back.
DISTURBING = """
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
long compute(void)
{
    unsigned long *calls = (unsigned long *)getenv("CALLS"), now = ++*calls;
    if (now % 29 == 0) {
        volatile char *page = mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *page = 1;
        munmap((void *)page, 4096);
    }
    if (now % 31 == 0)
        usleep(300);
    return 0;
}
"""
# Takes 100,000 page faults in the first call that finds a tracer in its parent.
FLOODING = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
static int is_traced(void)
{
    char path[64], target[64] = "";
    snprintf(path, sizeof(path), "/proc/%d/fd/30", getppid());
    return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "bpf");
}
long compute(void)
{
    char *flood = getenv("FLOOD");
    if (*flood && is_traced()) {
        volatile char *pages = mmap(0, 100000L << 12, 1, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)pages, 100000L << 12, MADV_NOHUGEPAGE);
        for (long i = 0; i < 100000; i++)
            *flood = pages[i << 12];
    }
    return 0;
}
"""
CHAIN = """
    .globl compute
    .type compute, @function
compute:
    mov $1, %eax
    mov $2, %ecx
    .rept 500
    add %rax, %rax
    .endr
    ret
    .size compute, . - compute
"""


@functools.cache
def doctor():
    report = json.loads(run(BUILD / "ordo", "doctor", "--json", status=None).stdout)
    return {finding["name"]: finding for finding in report["backends"] + report["checks"]}


@functools.cache
def perf_counts(event):
    if not shutil.which("perf"):
        return False
    done = run("perf", "stat", "-x,", "-e", event, "true", status=None)
    return done.returncode == 0 and done.stderr.strip().splitlines()[-1][0] in "123456789"


@pytest.fixture
def perf():
    if not perf_counts("page-faults"):
        pytest.skip("perf stat -e page-faults true does not count")


@pytest.fixture
def pmu():
    if not perf_counts("instructions"):
        pytest.skip("no PMU: perf stat -e instructions true does not count")


@pytest.fixture
def bpf():
    if "is available" not in run("sh", "-c", "PATH=$PATH:/usr/sbin bpftool feature probe kernel"
                                 " | grep 'program_type tracing\\|program_type raw_tracepoint '",
                                 status=None).stdout or os.geteuid():
        pytest.skip("loading BPF programs is not allowed")


def samples(ordo, *arguments, **options):
    """What explore says, and the rows of samples.csv in the order of time."""
    done = ordo("explore", *arguments, "-o", "run", "--json", **options)
    ordo("export", "run", "--format", "csv", "-o", "csv")
    with open(ordo.folder / "csv/samples.csv") as file:
        return done, sorted(csv.DictReader(file), key=lambda row: float(row["time"]))


def median(rows, column):
    return statistics.median(float(row[column]) for row in rows)


def test_software_events_count_only_the_timed_calls(ordo, perf):
    done, rows = samples(ordo, ordo.write("k.c", FAULTING), "--limit", 1, "--samples", 20,
                         "--calls", 5, "--events", "page-faults,task-clock,major-faults")
    assert json.loads(done.stdout)["backend"] == "perf"
    assert median(rows, "page-faults") == 3
    assert median(rows, "task-clock") > 0
    assert "major-faults was 0 in every sample" in done.stderr


def test_more_events_than_fit_take_passes(ordo, perf):
    """Every pass checks every result, so a pass that ran mixed-up code would end the run."""
    spellings = ["task-clock"[:i].upper() + "task-clock"[i:] for i in (0, 1, 2, 3, 4, 6, 7, 8, 9)]
    names = spellings + [name.replace("task", "cpu").replace("TASK", "CPU")
                         for name in spellings if name[:4] in ("task", "TASK")]
    names += ["PERF_COUNT_SW_TASK_CLOCK", "perf_count_sw_task_clock", "PERF_COUNT_SW_CPU_CLOCK"]
    done, rows = samples(ordo, *KERNEL, "--samples", 5, "--events", ",".join(names))
    assert "taken in 2 passes" in done.stderr
    assert json.loads(done.stdout)["verified"] == 17
    assert all(median(rows, name) > 0 for name in names)


@pytest.mark.parametrize("arguments, phrase", [
    (["--events", "cycels"], "did you mean cycles"),
    (["--events", "task-clock", "--backend", "tsc"], "use --backend perf"),
    (["--neighbour-core", "0"], "--neighbour"),
    (["--neighbour", "k.c", "--core", CORES[0], "--neighbour-core", CORES[0]], "different CPUs"),
])
def test_refusals_name_a_remedy_and_leave_no_run(ordo, arguments, phrase):
    done = ordo("explore", *KERNEL, "-o", "run", *arguments, status=None)
    assert done.returncode in (1, 2) and phrase in done.stderr
    assert not (ordo.folder / "run").exists()


def test_hardware_events_without_a_pmu_are_an_error(ordo, perf):
    if perf_counts("instructions"):
        pytest.skip("this machine has a PMU")
    message = ordo.error("explore", *KERNEL, "-o", "run", "--events", "task-clock,instructions")
    assert "cannot count instructions" in message


def test_a_resumed_run_keeps_its_events(plain_ordo, perf):
    explore = ("explore", *KERNEL, "-o", "run", "--limit", 2, "--samples", 2, "--backend", "perf")
    plain_ordo(*explore, "--events", "task-clock")
    assert "--events task-clock" in plain_ordo.error(*explore, "--resume", "--events", "cpu-clock")
    plain_ordo(*explore, "--resume", "--events", "task-clock")


def test_one_call_has_exactly_its_instructions(ordo, pmu):
    done, rows = samples(ordo, ordo.write("k.s", CHAIN), "--returns", "i64", "--limit", 1,
                         "--backend", "perf", "--calls", 1, "--events", "instructions,cycles")
    assert json.loads(done.stdout)["unit"] == "cycles"
    assert median(rows, "instructions") == 503 + 3


def test_the_self_test_counts_instructions(ordo, pmu):
    found = {test["name"]: test for test in ordo.json("doctor", status=None)["self_test"]}
    assert found["perf instructions"]["status"] == "ok"


def test_a_disturbance_marks_its_own_sample_and_no_other(plain_ordo, bpf):
    _, rows = samples(plain_ordo, plain_ordo.write("k.c", DISTURBING), "--limit", 1,
                      "--samples", 300, "--calls", 1, "--warmup", 0, "--backend", "tsc", "--trace",
                      env={"CALLS": "12345678"})
    for cause, period, strays in (PAGE_FAULT, 29, 1), (SWITCH, 31, len(rows) // 40):
        marked = {i for i, row in enumerate(rows) if int(row["causes"]) & cause}
        injected = max((set(range(first, len(rows), period)) for first in range(period)),
                       key=lambda indices: len(indices & marked))
        assert injected <= marked and len(marked - injected) <= strays
        assert all(int(rows[i]["causes"]) & INTERRUPT for i in marked)


def test_tracing_without_privileges_says_how_to_get_them(ordo):
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    command = (*drop, ordo.binary, "noise", *KERNEL, "--samples", 2, "--json")
    assert "CAP_BPF" in run(*command, "--trace", status=1).stderr
    trace = json.loads(run(*command).stdout)["trace"]
    assert not trace["available"] and "CAP_BPF" in trace["why"]


def test_noise_gives_every_backend_the_same_work(ordo):
    survey = ordo.json("noise", *KERNEL, "--samples", 10, "--no-trace")
    assert [backend["name"] for backend in survey["backends"]] == ["kmod", "perf", "tsc"]
    working = [backend for backend in survey["backends"] if backend["available"]]
    for backend in survey["backends"]:
        assert backend["available"] == doctor()[backend["name"]]["available"]
        assert backend["samples"] == 170 * backend["available"] >= backend["interrupted"]
        assert backend["available"] or backend["why"]
    for backend in working:
        assert backend["calls"] == working[0]["calls"]
        assert 0 <= backend["tail"] <= backend["worst"] and backend["resolution"] > 0
        assert all(-1 <= backend["agreement"][other["name"]] <= 1 for other in working)
    assert "resolution" in ordo("noise", *KERNEL, "--samples", 2, "--sample", 1).stdout


def test_the_perfetto_trace_shows_why_samples_are_marked(ordo, bpf):
    survey = ordo.json("noise", ordo.write("k.c", FAULTING), "--backend", "tsc", "--samples", 4,
                       "--sample", 1, "--calls", 1, "--perfetto", "trace.json")
    events = json.loads((ordo.folder / "trace.json").read_text())["traceEvents"]
    faults = [event["ts"] for event in events if event["name"] == "page fault"]
    slices = [event for event in events if event["name"].startswith("schedule ")]
    [backend] = survey["backends"]
    assert len(slices) == backend["samples"] == backend["interrupted"] == 64
    assert backend["causes"][0]["source"] == "page fault" and survey["trace"]["lost"] == 0
    assert statistics.median(sum(0 <= time - event["ts"] <= event["dur"] for time in faults)
                             for event in slices) == 3


def test_lost_events_are_counted(plain_ordo, bpf):
    """The buffer holds fewer than 90,000 events, and is emptied between runs of samples."""
    kernel = plain_ordo.write("k.c", FLOODING)
    survey = plain_ordo.json("noise", kernel, "--backend", "tsc", "--samples", 2, "--sample", 1,
                             "--calls", 1, "--warmup", 0, "--timeout", "60s", "--trace",
                             env={"FLOOD": "1"})
    traced = {source["source"]: source["traced"] for source in survey["trace"]["sources"]}
    assert survey["trace"]["lost"] > 0
    assert traced["page fault"] + survey["trace"]["lost"] >= 100_000


@two_cores
def test_a_neighbour_runs_and_silences_the_canary(ordo):
    """The neighbour names a folder after its CPU."""
    neighbour = ordo.write("n.c", """
        #define _GNU_SOURCE
        #include <sched.h>
        #include <stdio.h>
        #include <sys/stat.h>
        long compute(void)
        {
            char name[32];
            sprintf(name, "cpu%d", sched_getcpu());
            mkdir(name, 0777);
            return 0;
        }""")
    _, rows = samples(ordo, *KERNEL, "--samples", 20, "--core", CORES[0],
                      "--neighbour", neighbour, "--neighbour-core", CORES[1])
    assert [path.name for path in ordo.folder.glob("cpu*")] == [f"cpu{CORES[1]}"]
    assert len(rows) >= 340 and not any(int(row["causes"]) & CANARY for row in rows)


@two_cores
def test_a_neighbour_that_ends_stops_the_run(ordo):
    neighbour = ordo.write("n.c", """
        long calls;
        long compute(void) { if (++calls > 50000) __builtin_trap(); return 0; }
        """)
    assert "the neighbour has ended" in ordo.error(
        "explore", *KERNEL, "-o", "run", "--core", CORES[0],
        "--neighbour", neighbour, "--neighbour-core", CORES[1])


@pytest.mark.parametrize("quiet", [False, True])
def test_doctor_reads_the_settings(ordo, quiet):
    core = CORES[0]
    cpu = "sys/devices/system/cpu"
    for path, values in {
        f"{cpu}/cpu{core}/cpufreq/scaling_governor": ("powersave", "performance"),
        f"{cpu}/intel_pstate/no_turbo": (0, 1),
        f"{cpu}/cpu{core}/topology/thread_siblings_list": (f"{core},{core + 8}", core),
        f"{cpu}/isolated": (f"{core + 1}-{core + 3}", f"{core}-{core + 1}"),
        f"{cpu}/nohz_full": ("(null)", f"{core},{core + 5}"),
        "proc/sys/kernel/perf_event_paranoid": (3, -1),
        "proc/sys/kernel/nmi_watchdog": (1, 0),
    }.items():
        (ordo.folder / path).parent.mkdir(parents=True, exist_ok=True)
        ordo.write(path, f"{values[quiet]}\n")
    report = ordo.json("doctor", "--root", ordo.folder, "--core", core, status=None)
    checks = {check["name"]: check for check in report["checks"]}
    for name in "governor", "turbo", "smt", "isolation", "perf_event_paranoid", "nmi_watchdog":
        assert checks[name]["status"] == ("ok" if quiet else "warning")
        assert bool(checks[name]["remedy"]) != quiet
    assert report["backends"][-1]["available"] and report["self_test"]
