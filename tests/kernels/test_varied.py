# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernels of kernels/varied compute what they claim to, on whatever data rand() gives them."""

import ctypes
import functools
import heapq
import itertools
import re
import sys

import numpy as np
import pytest

from test_kernels import KERNELS, load  # noqa: F401

NAMES = sorted(path.stem for path in (KERNELS / "varied").glob("*.c"))
LIBC = ctypes.CDLL(None)
MERSENNE_PRIME = 2**61 - 1


@pytest.fixture(params=[1, 2, 2**31])
def draw(request, load):  # noqa: F811
    def prepared(name, offset=0):
        LIBC.srand(ctypes.c_uint(request.param + offset))
        return load(f"varied/{name}.c")

    return prepared


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_alone_decides_the_data(draw, name):
    first, other, again = (draw(name, offset).compute() for offset in (0, 100, 0))
    assert first == again != other


def test_utf8_decode(draw):
    kernel = draw("utf8-decode")
    text = kernel.bytes("text", kernel.array("text_size", np.uint64).item()).decode()
    assert {len(character.encode()) for character in text} == {1, 2, 3, 4}
    assert kernel.compute() == sum(map(ord, text))
    assert kernel.bytes("points", 4 * 384) == text.encode("utf-32-le")


def test_leb128_deltas(draw):
    kernel = draw("leb128-deltas")
    numbers = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", kernel.bytes("packed", 4 * 320))[:320]
    assert set(map(len, numbers)) == {1, 2, 3, 4}
    codes = [sum(byte % 128 * 128**i for i, byte in enumerate(number)) for number in numbers]
    series = list(itertools.accumulate(-(c + 1) // 2 if c % 2 else c // 2 for c in codes))
    assert kernel.compute() == series[-1] % 2**64
    assert kernel.array("series", np.int64, 320).tolist() == series


def test_sparse_dot(draw):
    kernel = draw("sparse-dot")
    indices = kernel.array("indices", np.uint32, 2, 256)
    dense = np.zeros((2, indices.max() + 1), np.int64)
    np.put_along_axis(dense, indices.astype(int), kernel.array("weights", np.int32, 2, 256), 1)
    assert kernel.compute() == int(dense[0] @ dense[1]) % 2**64 != 0


def test_token_scan(draw):
    def value(token):
        if token.isalpha():
            return functools.reduce(lambda h, c: (h ^ c) * 0x01000193 % 2**32, token, 0x811c9dc5)
        return int(token) if token.isdigit() else ord(token)

    kernel = draw("token-scan")
    source = kernel.bytes("source", 160 * 9 + 1).partition(b"\0")[0]
    expected = [value(token) for token in re.findall(rb"[a-z]+|\d+|\S", source)]
    assert kernel.compute() == sum(expected)
    assert kernel.array("tokens", np.uint32, 160).tolist() == expected


def test_insertion_sort(draw):
    kernel = draw("insertion-sort")
    keys = kernel.array("keys", np.int32, 8, 32)
    expected = np.sort(keys)
    assert (keys != expected).any()
    assert kernel.compute() == sum(expected[:, 16].tolist()) % 2**64
    assert (keys == expected).all()


def test_heapify(draw):
    kernel = draw("heapify")
    heap = kernel.array("heap", np.uint32, 511)
    expected = heap.tolist()
    heapq.heapify(expected)
    assert heap.tolist() != expected
    assert kernel.compute() == min(expected)
    assert heap.tolist() == expected


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="Python has another hash")
def test_siphash_word(draw):
    """Python hashes bytes with the same function, under a secret that it draws at its start."""
    kernel = draw("siphash-word")
    secret = (ctypes.c_uint64 * 2).in_dll(ctypes.pythonapi, "_Py_HashSecret")
    kernel.array("secret", np.uint64, 2)[:] = list(secret)
    assert kernel.compute() == hash(kernel.bytes("word", 8)) % 2**64


@pytest.mark.parametrize("parts", [None, (-1, -1, -1, -1), (1, 1, 1, -1), (-1, -1, -1, 0)])
def test_mersenne_mul(draw, parts):
    kernel = draw("mersenne-mul")
    a, b, product = (kernel.array(name, np.uint64, 2) for name in ("a", "b", "product"))
    if parts:
        a[0], a[1], b[0], b[1] = (part % MERSENNE_PRIME for part in parts)
    kernel.compute()
    (p, q), (r, s) = a.tolist(), b.tolist()
    assert product.tolist() == [(p * r - q * s) % MERSENNE_PRIME, (p * s + q * r) % MERSENNE_PRIME]
