"""zlib's own objects, with random schedules of all blocks of their hot functions."""
import os
from pathlib import Path

import pytest

from emit_support import PROGRAMS, output_of
from support import run

ARCHIVE = Path(run("gcc", "-print-file-name=libz.a").stdout.strip())
HOT = {
    "crc32.o": ["crc32_z"],
    "adler32.o": ["adler32_z"],
    "deflate.o": ["longest_match", "fill_window", "deflate_fast", "deflate_slow", "deflate"],
}
# ORDO_TEST_SCALE=100 makes it a hundred.
SCHEDULES = int(os.environ.get("ORDO_TEST_SCALE", "1"))


@pytest.mark.skipif(not ARCHIVE.is_file(), reason="libz.a is not installed")
def test_zlib_gives_the_same_output(plain_ordo):
    ordo = plain_ordo
    run("gcc", "-O1", "-c", PROGRAMS / "compress.c", cwd=ordo.folder)
    expected = output_of(ordo.folder, "gcc", "compress.o", ARCHIVE)
    for seed in range(SCHEDULES):
        run("ar", "x", ARCHIVE, *HOT, cwd=ordo.folder)
        for unit, functions in HOT.items():
            present = run("nm", ordo.folder / unit).stdout.split()
            assert functions[-1] in present
            for function in (name for name in functions if name in present):
                ordo("emit", unit, "--function", function, "--block", "all", "--schedule",
                     "random", "--seed", seed, *["--commute"] * (seed % 2), "-o", "next.o")
                (ordo.folder / "next.o").replace(ordo.folder / unit)
        assert output_of(ordo.folder, "gcc", "compress.o", *HOT, ARCHIVE) == expected, seed
