# SPDX-License-Identifier: GPL-2.0-or-later
"""The input kernels compute what they claim to, as judged by independent implementations."""

import ctypes
import ctypes.util
import functools
import hashlib
import itertools
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.poly1305 import Poly1305

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
COMPILER = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-Wall", "-Wextra", "-Werror"]
BN254_PRIME = 21888242871839275222246405745257275088696311157297823662689037894645226208583
P256_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551
BLS12_381_SEED = -0xd201000000010000
BLS12_381_PRIME = (
    (BLS12_381_SEED - 1)**2 * (BLS12_381_SEED**4 - BLS12_381_SEED**2 + 1) // 3 + BLS12_381_SEED
)
ETREORDER_SUM = 3 * sum(range(4096))

needs_fma = pytest.mark.skipif(
    not {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split()),
    reason="the CPU lacks AVX2 or FMA",
)


class Kernel:
    """A kernel in a shared object, freshly prepared."""

    def __init__(self, path):
        self.library = ctypes.CDLL(str(path))
        self.library.compute.restype = ctypes.c_ulong
        self.library.prepare()

    def array(self, name, dtype, *shape):
        """A writable view of a global."""
        size = np.dtype(dtype).itemsize * int(np.prod(shape))
        memory = (ctypes.c_char * size).in_dll(self.library, name)
        return np.frombuffer(memory, dtype).reshape(shape)

    def bytes(self, name, size):
        return self.array(name, np.uint8, size).tobytes()

    def compute(self):
        """Calls twice, so that every check of the output also shows that calls can be repeated."""
        result = self.library.compute()
        assert self.library.compute() == result
        return result


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")

    @functools.cache
    def build(name):
        path = folder / f"{Path(name).stem}.so"
        subprocess.run([*COMPILER, "-shared", "-fPIC", "-o", path, KERNELS / name], check=True)
        return path

    return lambda name: Kernel(build(name))


def integers(rows, limb_bits):
    return [sum(int(limb) << limb_bits * i for i, limb in enumerate(row)) for row in rows]


def assert_close(actual, expected, tolerance):
    assert np.abs(expected).max() > 1, "the input is trivial"
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


@pytest.mark.parametrize("unrolling", [1, 2, 4])
def test_etreorder(load, unrolling):
    kernel = load(f"etreorder-u{unrolling}.s")
    assert kernel.compute() == ETREORDER_SUM
    x = kernel.array("x", np.int32, 4096)
    x[:] = np.random.default_rng(1).integers(-2**31, 2**31, x.size)
    assert kernel.compute() == 3 * sum(x.tolist()) % 2**64


def test_etreorder_executable(tmp_path):
    program = tmp_path / "program"
    sources = [KERNELS / "etreorder-main.c", KERNELS / "etreorder-u2.s"]
    subprocess.run([*COMPILER, "-o", program, *sources], check=True)
    assert subprocess.check_output([program], text=True) == f"{ETREORDER_SUM}\n"


@pytest.mark.parametrize("name", ["gemm.c", pytest.param("gemm-fma.c", marks=needs_fma)])
def test_gemm(load, name):
    kernel = load(name)
    kernel.compute()
    a, b, c = (kernel.array(symbol, np.float64, 96, 96) for symbol in "abc")
    assert_close(c, a @ b, 0)


@needs_fma
def test_gemm_versions_agree_bit_for_bit(load):
    plain, by_hand = load("gemm.c"), load("gemm-fma.c")
    assert plain.compute() == by_hand.compute() != 0
    for symbol in "abc":
        assert plain.bytes(symbol, 96 * 96 * 8) == by_hand.bytes(symbol, 96 * 96 * 8)


@needs_fma
@pytest.mark.parametrize("name, dtype, rows, columns, depth, tolerance", [
    ("gemm-micro.c", np.float64, 4, 12, 192, 0),
    ("real/sgemm-6x16.c", np.float32, 6, 16, 256, 1e-4),
])
def test_gemm_micro_kernel(load, name, dtype, rows, columns, depth, tolerance):
    kernel = load(name)
    kernel.compute()
    a = kernel.array("a", dtype, depth, rows).astype(float)
    b = kernel.array("b", dtype, depth, columns).astype(float)
    assert_close(kernel.array("c", dtype, rows, columns), a.T @ b, tolerance)


def test_chacha20(load):
    kernel = load("real/chacha20.c")
    kernel.compute()
    start = kernel.bytes("counter", 4) + kernel.bytes("nonce", 12)
    cipher = Cipher(algorithms.ChaCha20(kernel.bytes("key", 32), start), mode=None)
    expected = cipher.encryptor().update(kernel.bytes("plaintext", 8 * 64))
    assert kernel.bytes("ciphertext", 8 * 64) == expected


@pytest.mark.parametrize("case", ["prepared", "all ones", "sum just above the prime"])
def test_poly1305(load, case):
    kernel = load("real/poly1305.c")
    key, message = kernel.array("key", np.uint64, 4), kernel.array("message", np.uint64, 192, 2)
    if case == "all ones":
        key[:] = message[:] = 2**64 - 1
    elif case == "sum just above the prime":
        # With r = 1 the blocks add up: their pad bits to 48 * 2^130, which is 240, and the last
        # four messages to 2^130 - 242. Only the final reduction takes 2^130 - 2 to 3.
        key[:2] = 1, 0
        message[:-4] = 0
        message[-4:] = 2**64 - 1
        message[-1, 0] = 2**64 - 239
    kernel.compute()
    assert kernel.bytes("tag", 16) == Poly1305.generate_tag(key.tobytes(), message.tobytes())


def test_blake2b(load):
    kernel = load("real/blake2b.c")
    kernel.compute()
    assert kernel.bytes("digest", 64) == hashlib.blake2b(kernel.bytes("message", 8 * 128)).digest()


def test_sha256(load):
    kernel = load("real/sha256.c")
    kernel.compute()
    digest = kernel.array("digest", np.uint32, 8).byteswap().tobytes()
    assert digest == hashlib.sha256(kernel.bytes("message", 6 * 64 - 9)).digest()


def test_keccak(load):
    kernel = load("real/keccak.c")
    kernel.compute()
    expected = hashlib.sha3_256(kernel.bytes("message", 4 * 136 - 1)).digest()
    assert kernel.bytes("digest", 32) == expected


def test_xxh64(load):
    reference = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH64
    reference.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    reference.restype = ctypes.c_uint64
    kernel = load("real/xxh64.c")
    message, seed = kernel.bytes("message", 256 * 32), kernel.array("seed", np.uint64).item()
    expected = reference(message, len(message), seed)
    assert kernel.compute() == kernel.array("digest", np.uint64).item() == expected


def test_fe25519_mul(load):
    kernel = load("real/fe25519-mul.c")
    a, b, product = (kernel.array(name, np.uint64, 96, 5) for name in ("a", "b", "product"))
    a[0] = b[0] = 2**52 - 1
    kernel.compute()
    assert product.max() < 2**52
    for x, y, z in zip(integers(a, 51), integers(b, 51), integers(product, 51)):
        assert (x * y - z) % (2**255 - 19) == 0


def test_montgomery_mul(load):
    kernel = load("real/montgomery-mul.c")
    a, b, product = (kernel.array(name, np.uint64, 64, 4) for name in ("a", "b", "product"))
    a[0] = b[0] = np.frombuffer((BN254_PRIME - 1).to_bytes(32, "little"), np.uint64)
    kernel.compute()
    for x, y, z in zip(integers(a, 64), integers(b, 64), integers(product, 64)):
        assert z == x * y * pow(2, -256, BN254_PRIME) % BN254_PRIME


def field_products(kernel, count, limbs, bound):
    """Yields x, y and their product: the prepared numbers, then edge values below the bound."""
    a, b, product = (kernel.array(name, np.uint64, count, limbs) for name in ("a", "b", "product"))
    edges = [0, 1, 2, 2**64 - 1, 2**128, 2**192 - 1, bound // 2, bound - 39, bound - 2, bound - 1]
    pairs = list(itertools.product(edges, edges))
    for batch in [[], *(pairs[first:first + count] for first in range(0, len(pairs), count))]:
        for n, pair in enumerate(batch):
            a[n], b[n] = (np.frombuffer(x.to_bytes(8 * limbs, "little"), np.uint64) for x in pair)
        kernel.compute()
        yield from zip(integers(a, 64), integers(b, 64), integers(product, 64))


@pytest.mark.parametrize("name, count, limbs, prime", [
    pytest.param("p256-order-helpers.c", 64, 4, P256_ORDER, id="p256-order"),
    pytest.param("bls12-381-intrinsics.c", 32, 6, BLS12_381_PRIME, id="bls12-381"),
])
def test_field_montgomery(load, name, count, limbs, prime):
    for x, y, z in field_products(load(f"field/{name}"), count, limbs, prime):
        assert z == x * y * pow(2, -64 * limbs, prime) % prime


def test_field_saturated(load):
    for x, y, z in field_products(load("field/fe25519-overflow.c"), 96, 4, 2**256):
        assert (x * y - z) % (2**255 - 19) == 0


@needs_fma
def test_fft(load):
    kernel = load("real/fft.c")
    kernel.compute()

    def points(name):
        parts = kernel.array(name, np.float32, 3, 64, 2, 8)
        return parts[:, :, 0] + 1j * parts[:, :, 1]

    assert_close(points("spectrum"), np.fft.fft(points("samples"), axis=1), 1e-5)


@needs_fma
def test_stencil(load):
    kernel = load("real/stencil.c")
    kernel.compute()
    current = kernel.array("current", np.float32, 16, 208).astype(float)
    previous, courant_squared, result = (
        kernel.array(name, np.float32, 8, 192) for name in ("previous", "courant_squared", "next")
    )
    # The weights that give the second derivative of every polynomial up to degree 8.
    offsets = np.arange(-4, 5)
    weights = np.linalg.solve(np.vander(offsets, increasing=True).T, 2 * np.eye(9)[2])
    laplacian = sum(
        weight * np.roll(current, offset, axis)
        for offset, weight in zip(offsets, weights)
        for axis in (0, 1)
    )
    field = np.s_[4:-4, 8:-8]
    assert_close(result, 2 * current[field] - previous + courant_squared * laplacian[field], 1e-5)


@needs_fma
def test_polynomial(load):
    kernel = load("real/polynomial.c")
    kernel.compute()
    arguments, values = (kernel.array(name, np.float64, 1024) for name in ("arguments", "values"))
    coefficients = kernel.array("coefficients", np.float64, 16)
    assert_close(values, np.polynomial.polynomial.polyval(arguments, coefficients), 1e-14)
    assert_close(values, np.exp(arguments), 1e-13)
