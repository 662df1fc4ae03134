# SPDX-License-Identifier: GPL-2.0-or-later
"""A seeded run of codec_fuzz.c, which starts from every request that the guest's checks send."""

import os
import re
import subprocess

import msgpack
import pytest

from support import BUILD, ROOT

FUZZER = BUILD / "codec-fuzz"
RUNS = 5_000_000 if os.environ.get("ORDO_SOAK") else 60_000


def values_at_every_width():
    edges = [2**bits + step for bits in (4, 5, 7, 8, 15, 16, 31, 32, 63) for step in (-1, 0)]
    for edge in edges:
        yield from (edge, -edge)
        if edge <= 2**16:
            yield from ("x" * edge, b"x" * edge, [None] * edge, dict.fromkeys(range(edge), True))


def fuzz(*arguments, folder):
    if not FUZZER.exists():
        pytest.skip("needs libFuzzer (libclang-rt-14-dev), and then make module-test-programs")
    done = subprocess.run([FUZZER, *arguments], cwd=folder, capture_output=True, text=True,
                          errors="replace")
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stderr


def write_inputs(folder, inputs):
    for number, data in enumerate(inputs):
        (folder / str(number)).write_bytes(data)
    return list(folder.iterdir())


def test_every_width_agrees_with_msgpack_c(tmp_path):
    files = write_inputs(tmp_path, map(msgpack.packb, values_at_every_width()))
    assert fuzz(*files, folder=tmp_path).count("Executed") == len(files)


def test_seeded_run(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests/guest/inside")
    from bad_requests import REFUSED, VALID

    write_inputs(tmp_path, VALID + sum(REFUSED.values(), []))
    log = fuzz("-seed=1", f"-runs={RUNS}", "-max_len=512", ".", folder=tmp_path)
    print(re.search(rf"#{RUNS}\s+DONE.*", log)[0])
