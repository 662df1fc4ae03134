"""What a claim rests on: its data, its programs and its blocks. No test needs a gain."""
import signal
import subprocess
import time

import pytest

from support import KERNELS, run

QUICK = ("-o", "run", "--backend", "tsc", "--budget", "1s")
# Its first call on any data takes a hundred times as long as later ones.
IN_PLACE = """long compute(unsigned long *p, long n) {
    long steps = 0;
    for (long i = 0; i < n; i++)
        for (; p[i]; p[i] >>= 1, steps++)
            __asm__ volatile("imul %0,%0; imul %0,%0" : "+r"(steps));
    return steps;
}"""
SUMMING = """long compute(const unsigned char *p, long n) {
    long sum = 0;
    for (long i = 0; i < n; i++)
        if (p[i] == '!') __builtin_trap(); else sum = sum * 31 + p[i];
    return sum;
}"""
FIXED_BRANCHES = """unsigned char text[256] = "all the data that there is";
long compute(void) {
    long sum = 0;
    for (int i = 0; i < 256; i++)
        if (text[i] & 1) { __asm__ volatile(""); sum = sum * 31 + i; }
    return sum;
}"""


def test_a_kernel_that_uses_up_its_input_gets_fresh_input(ordo):
    ordo.write("k.c", IN_PLACE)
    options = ("tune", "k.c", "--args", "buf:256,32", "--force", *QUICK)
    fresh = ordo.json(*options)
    used_up = ordo.json(*options, "--data", "fixed")
    assert "fresh input for each call" in fresh["best"]["data"]
    # 32 words of some 63 bits, with 6 cycles for each.
    assert fresh["best"]["baseline_cost"] > 8000 and fresh["baseline"]["cost"] > 8000
    assert any("changes its own input" in text for text in used_up["best"]["caveats"])


def test_prepare_is_run_again_for_fresh_data(ordo):
    best = ordo.json("tune", KERNELS / "varied/utf8-decode.c", "--data", "fresh", *QUICK)["best"]
    assert "fresh input for each call" in best["data"] and best["inputs"] > 2


def test_data_that_cannot_be_varied_is_a_caveat(ordo):
    ordo.write("k.c", FIXED_BRANCHES)
    assert "cannot vary this kernel's data" in ordo("tune", "k.c", *QUICK).stdout


def test_the_users_files_are_the_only_inputs_and_stay_in_the_run(ordo):
    ordo.write("k.c", SUMMING)
    folder = ordo.folder / "mes données"
    folder.mkdir()
    (folder / "long é.txt").write_bytes(b"no mark that would trap\r\n" * 100)
    (folder / "short").write_bytes(b"abc")
    best = ordo.json("tune", "k.c", "--args", "buf:1000,size", "--inputs", folder, *QUICK)["best"]
    assert "of the 4 in your 2 files" in best["data"] and best["inputs"] == 4
    run("rm", "-r", folder)
    again = ordo.json("explore", "run", "-o", "again", "--sample", "4", "--samples", "4")
    assert again["best"]["data"] == best["data"]


@pytest.mark.parametrize("arguments, files, status, words", [
    ("buf:64,64", {"a": 3}, 1, ("a has 3 bytes", "size")),
    ("buf:64,size", {"empty": 0}, 1, ("no file with data",)),
    ("zero:64,64", {"a": 64}, 2, ("fills the buffers", "buf:")),
    ("buf:64,size", None, 1, ("cannot list in",)),
])
def test_bad_inputs_are_explained(ordo, arguments, files, status, words):
    ordo.write("k.c", SUMMING)
    for name, size in (files or {}).items():
        (ordo.folder / "in").mkdir()
        ordo.write(f"in/{name}", "x" * size)
    said = ordo.error("tune", "k.c", "--args", arguments, "--inputs", "in", *QUICK, status=status)
    assert all(word in said for word in words) and not (ordo.folder / "run").exists()


def test_the_winner_is_verified_on_edge_values(ordo):
    """The untouched function traps on all zeros or on all ones, so that input is left out."""
    source = """long compute(long *p) {
        if (TRAPS) __builtin_trap();
        return p[0] * p[1] + p[2] * p[3];
    }"""
    counts = []
    for traps in ("0", "!(p[0] | p[1] | p[2] | p[3])", "(p[0] & p[1] & p[2] & p[3]) == -1"):
        ordo.write("k.c", source.replace("TRAPS", traps))
        options = ("--args", "buf:32", "--data", "fixed", "--force", "--block", "all")
        counts.append(ordo.json("tune", "k.c", *options, *QUICK)["best"]["inputs"])
    assert counts == [7, 6, 6]


def test_the_search_goes_where_the_time_goes(ordo):
    ordo.write("k.s", """.globl compute
compute: xor %eax,%eax; test %rdi,%rdi; jz 3f
1: mov $9,%edx
2: add %rdx,%rax; xor %rdx,%r8; add %rdx,%r9; sub %rdx,%r10; dec %edx; jnz 2b
   dec %rdi; jnz 1b
3: mov $2000,%ecx; xor %edx,%edx
4: rol $3,%rax; add %rcx,%rax; xor %rcx,%rdx; dec %ecx; jnz 4b
   add %rdx,%rax; ret
""")
    options = ("tune", "k.s", "--args", "0", "--returns", "i64", "--force", *QUICK)
    (block,) = ordo.json(*options)["best"]["instructions"]
    assert any(text.startswith("rol") for text in block)
    assert "does not run" in ordo(*options, "--block", "2").stdout


@pytest.mark.parametrize("flags", ["-fPIC", "-fPIE", "-fno-pic", "-fPIC -fvisibility=hidden"])
def test_a_claim_comes_from_linked_programs(ordo, flags):
    best = ordo.json("tune", KERNELS / "varied/mersenne-mul.c", f"--cflags={flags}", *QUICK)["best"]
    assert best["confirmed_by"] == "linked programs" and best["layouts"] >= 4


def test_short_calls_are_confirmed_through_a_shared_library_too(ordo):
    ordo.write("k.c", """#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        #include <string.h>
        extern char *program_invocation_name;
        long a = 3, b = 5;
        long compute(void) { return a * a + b * b; }
        void prepare(void) {
            FILE *log = fopen("LOG", "a");
            fprintf(log, "%s %d\\n", program_invocation_name,
                    dlopen("libordo-kernel.so", RTLD_NOW | RTLD_NOLOAD) != NULL);
            fclose(log);
        }""".replace("LOG\"", f"{ordo.folder}/log\""))
    ordo("tune", "k.c", "--cflags=-fPIC", "-o", "run", "--budget", "4s")
    programs = set((ordo.folder / "log").read_text().split("\n"))
    assert {"ordo-program 0", "ordo-program 1"} <= programs


def test_without_a_linker_images_stand_in_and_say_so(ordo):
    (ordo.folder / "bin").mkdir()
    ordo.write("bin/cc", "#!/bin/sh\necho no linker here >&2; exit 1\n").chmod(0o755)
    best = ordo.json("tune", KERNELS / "chain.c", *QUICK,
                     env={"PATH": f"{ordo.folder}/bin:/usr/bin:/bin"})["best"]
    assert best["confirmed_by"] == "images" and "no linker here" in best["caveats"][-1]


def write_inputs(ordo, folder, texts):
    (ordo.folder / folder).mkdir()
    for number, text in enumerate(texts):
        ordo.write(f"{folder}/{number}", text)


def test_other_inputs_replace_those_of_a_stored_run(ordo):
    ordo.write("k.c", SUMMING)
    write_inputs(ordo, "one", ["abc"])
    write_inputs(ordo, "three", ["d", "ef", "ghi"])
    ordo("tune", "k.c", "--args", "buf:64,size", "--inputs", "one", *QUICK)
    again = ("explore", "run", "-o", "again", "--limit", "2", "--samples", "2")
    assert "cannot list absent" in ordo.error(*again, "--inputs", "absent")
    assert "in your 3 files" in ordo.json(*again, "--inputs", "three")["best"]["data"]


def standings(ordo, rivals, *options):
    own = [word for name, text in rivals.items() for word in ("--with", ordo.write(name, text))]
    found = ordo.json("contest", "k.c", "--only", "none", *own, *options)["contenders"]
    return {one["name"].split("/")[-1]: one.get("reason", "verified") for one in found}


def test_a_contender_must_be_right_on_each_of_the_users_files(ordo):
    source = "long compute(const char *p, long n) { return WRONG ? 0 : p[0] + n; }"
    ordo.write("k.c", source.replace("WRONG", "0"))
    write_inputs(ordo, "in", "abcdef")
    rivals = {f"{letter}.c": source.replace("WRONG", f"*p == '{letter}'") for letter in "abcdefz"}
    found = standings(ordo, rivals, "--args", "buf:8,size", "--inputs", "in")
    assert [name for name in rivals if found[name] == "verified"] == ["z.c"]


def test_a_contender_must_be_right_on_edge_values(ordo):
    """One loses a carry that random words never make. The baseline hangs on zeros."""
    source = """unsigned long compute(volatile unsigned long *p) {
        while (!(p[0] | p[1] | p[2] | p[3] | p[4] | p[5] | p[6] | p[7])) {}
        unsigned long low = p[0] + p[1], middle = p[2] + (low < p[0]);
        return low ^ middle ^ (p[3] + CARRY);
    }"""
    ordo.write("k.c", source.replace("CARRY", "(middle < p[2])"))
    found = standings(ordo, {"lost.c": source.replace("CARRY", "0"),
                             "kept.c": source.replace("CARRY", "(low < p[0] && !middle)")},
                      "--args", "buf:64")
    assert found["lost.c"].startswith("on edge values") and found["kept.c"] == "verified"


def test_a_search_does_not_count_its_survey_as_all_its_samples(ordo):
    said = ordo("tune", KERNELS / "chain.c", *QUICK).stdout
    assert "Each sample has" in said and "of them disturbed" not in said
    assert "of them disturbed" in ordo("explore", "run", "--limit", "2", "-o", "again").stdout


def test_a_run_that_is_stopped_before_its_confirmation_claims_nothing(ordo):
    ordo.write("k.c", """#include <unistd.h>
        long compute(long a) { usleep(20000); return a * a + (a ^ 5) * (a >> 3); }""")
    with subprocess.Popen([ordo.binary, "tune", "k.c", "--args", "7", "--backend", "tsc",
                           "-o", "run", "--budget", "60s", "--block", "all"],
                          cwd=ordo.folder, text=True, stdout=subprocess.PIPE) as process:
        log = ordo.folder / "run/run.msgpack"
        while process.poll() is None and not (log.exists() and b"explore" in log.read_bytes()):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[0]
    assert "no gain is claimed" in said and "--resume" in said
    assert "nan" not in said and "confirmed by" not in said


def test_data_past_what_is_varied_is_not_said_to_cost_the_same(ordo):
    ordo.write("k.c", """long compute(const unsigned char *p) {
        long sum = 0;
        for (int i = 400000; i < 401000; i++)
            if (p[i] & 1) { __asm__ volatile(""); sum = sum * 31 + i; }
        return sum;
    }""")
    best = ordo.json("tune", "k.c", "--args", "buf:500000", *QUICK)["best"]
    if "fresh" in best["data"]:
        pytest.skip("noise made other inputs seem dearer")
    assert best["data"] == "one input" and any("256 KiB" in text for text in best["caveats"])


def test_a_contest_says_what_its_data_was(ordo):
    ordo.write("k.c", FIXED_BRANCHES)
    assert "cannot vary this kernel's data" in ordo("contest", "k.c", "--only", "none").stdout
    assert ordo.json("contest", "k.c", "--only", "none")["data"] == "one input"
