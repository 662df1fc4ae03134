# SPDX-License-Identifier: GPL-2.0-or-later
"""What `make bench BENCH=optimize` sets beside a result really does the same job."""
import subprocess
import sys

import pytest

from support import ROOT

sys.path.append(str(ROOT / "scripts/bench"))
from linked import peers  # noqa: E402
from linked.judge import Judge  # noqa: E402
from linked.subject import Subject  # noqa: E402


def test_a_peer_must_compute_the_kernels_result(tmp_path, monkeypatch):
    kernel = ROOT / "kernels/field/fe25519-overflow.c"
    wrong = peers.Peer("wrong", "PRODUCT=ecp_nistz256_ord_mul_mont")
    assert len(peers.peer_objects(ROOT / "kernels/real/montgomery-mul.c", tmp_path)) >= 1
    monkeypatch.setitem(peers.JOBS, "field/fe25519-overflow.c", ("product", (wrong,)))
    with pytest.raises(RuntimeError, match="wrong computes something else"):
        peers.peer_objects(kernel, tmp_path)


def test_a_static_function_is_called_with_its_arguments(tmp_path):
    source = tmp_path / "k.c"
    source.write_text("static void f(char *to, const char *from, int n, double x)"
                      "{ while (n--) to[n] = from[n] * x + EXTRA; }")
    subject = Subject(source, "f", "zero:16,buf:16,16,0.5")
    right, wrong = (subject.as_kernel(subject.compile(f"gcc -O2 -DEXTRA={n}", tmp_path), tmp_path)
                    for n in (0, 1))
    assert "compute" in subprocess.check_output(["nm", right], text=True)
    Judge(tmp_path, [right], [right], others=[wrong], shares_data=False)
    with pytest.raises(RuntimeError, match="computes something else"):
        Judge(tmp_path, [right], [wrong], shares_data=False)
