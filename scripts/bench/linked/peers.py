# SPDX-License-Identifier: GPL-2.0-or-later
"""The installed OpenSSL's and GMP's assembly for the kernels' jobs, as objects for the judge."""
import ctypes
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import KERNELS, execute

SOURCE = Path(__file__).parent / "peers.c"
# As Linux and <cpuid.h> name them.
EXTENSION_BITS = {"bmi1": "bit_BMI", "bmi2": "bit_BMI2", "adx": "bit_ADX", "avx2": "bit_AVX2"}
MULX = ("bmi2", "adx")
AVX2 = ("bmi1", "bmi2", "avx2")


@dataclass(frozen=True)
class Peer:
    name: str
    macro: str
    # All that it may use beyond x86-64.
    extensions: tuple[str, ...] = ()

    def runs_here(self) -> bool:
        return set(self.extensions) <= set(Path("/proc/cpuinfo").read_text().split())


MONTGOMERY = (Peer("OpenSSL bn_mul_mont", "BN_MONTGOMERY", MULX),
              Peer("GMP mul_basecase, redc_1", "GMP_MONTGOMERY"))
# For each kernel: the variable with its result, and its peers.
JOBS = {
    "real/sha256.c": ("digest", (Peer("OpenSSL SHA-256, scalar", "SHA256"),
                                 Peer("OpenSSL SHA-256, AVX2", "SHA256", AVX2))),
    "real/keccak.c": ("digest", (Peer("OpenSSL SHA3_absorb", "KECCAK"),)),
    "real/chacha20.c": ("ciphertext", (Peer("OpenSSL ChaCha20, scalar", "CHACHA20"),)),
    "real/poly1305.c": ("tag", (Peer("OpenSSL Poly1305, scalar", "POLY1305"),)),
    "real/fe25519-mul.c": ("product", (Peer("OpenSSL fe51_mul", "PRODUCT=x25519_fe51_mul"),)),
    "real/montgomery-mul.c": ("product", MONTGOMERY),
    "field/bls12-381-intrinsics.c": ("product", MONTGOMERY),
    "field/fe25519-overflow.c": (
        "product", (Peer("OpenSSL fe64_mul", "PRODUCT=x25519_fe64_mul", MULX),)),
    "field/p256-order-helpers.c": (
        "product",
        (Peer("OpenSSL ord_mul_mont", "PRODUCT=ecp_nistz256_ord_mul_mont", MULX), *MONTGOMERY)),
}


def build(kernel: Path, peer: Peer, folder: Path) -> Path:
    """The object has the library's members that it needs inside it."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    bits = "|".join(EXTENSION_BITS[name] for name in peer.extensions) or "0"
    execute("gcc", "-O2", "-fPIE", f'-DKERNEL="{kernel}"', f"-D{peer.macro}",
            f"-DEXTENSIONS={bits}", "-c", SOURCE, "-o", folder / "caller.o")
    execute("gcc", "-r", "-nostdlib", folder / "caller.o", "-l:libcrypto.a", "-l:libgmp.a",
            "-o", folder / "peer.o")
    return folder / "peer.o"


def result_of(path: Path, entry: str, variable: str) -> bytes:
    """Each entry gets a library of its own, so that it cannot inherit the other's result."""
    library = path.with_name(f"{entry}.so")
    execute("gcc", "-shared", "-Wl,-Bsymbolic", path, "-o", library)
    symbols = (line.split() for line in execute("nm", "--portability", path).output.splitlines())
    size = next(int(words[3], 16) for words in symbols if words[0] == variable)
    loaded = ctypes.CDLL(str(library))
    loaded.prepare()
    loaded[entry]()
    return bytes((ctypes.c_char * size).in_dll(loaded, variable))


def meaning(kernel: Path, result: bytes) -> object:
    """Limbs of 51 bits have several ways to spell a number."""
    if kernel.name != "fe25519-mul.c":
        return result
    limbs = memoryview(result).cast("Q")
    return [sum(limb << 51 * i for i, limb in enumerate(limbs[first:first + 5])) % (2**255 - 19)
            for first in range(0, len(limbs), 5)]


def peer_objects(kernel: Path, scratch: Path) -> dict[str, Path]:
    """Those that this processor runs, each checked against the kernel's whole result."""
    variable, peers = JOBS.get(str(kernel.relative_to(KERNELS)), ("", ()))
    objects = {peer.name: build(kernel, peer, scratch) for peer in peers if peer.runs_here()}
    for name, path in objects.items():
        ours, theirs = (meaning(kernel, result_of(path, entry, variable))
                        for entry in ("compute_kernel", "compute"))
        if ours != theirs:
            raise RuntimeError(f"{name} computes something else than {kernel.name}")
    return objects
