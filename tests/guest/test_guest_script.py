# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/guest itself: every other test in this folder believes its verdict."""

import pytest

from guest_support import ONE_AT_A_TIME, guest

pytestmark = ONE_AT_A_TIME
BROKEN = 125


def test_it_passes_on_files_arguments_output_and_status(tmp_path):
    (tmp_path / "a file").write_text("copied\n")
    script = 'cat "a file"; printf "[%s]" "$@"; ls /dev/ordo >&2; exit 3'
    done = guest(["--copy", tmp_path / "a file"], "sh", "-c", script, "sh", "it's $x", "")
    assert (done.stdout, done.stderr, done.returncode) == ("copied\n[it's $x][]", "/dev/ordo\n", 3)


@pytest.mark.parametrize("command, verdict", [
    ("echo '<4>WARNING: CPU: 0 PID: 1 at nowhere' >/dev/kmsg", "an oops, a warning or a stall"),
    ("reboot -f", "no exit status"),
])
def test_an_unwell_guest_fails(command, verdict):
    done = guest(["--cpus", "1"], "sh", "-c", command)
    assert done.returncode == BROKEN and verdict in done.stderr


@pytest.mark.parametrize("options", [["--cpus", "0"], ["--copy", "/no/such/file"], ["--fast"]])
def test_wrong_usage(options):
    assert guest(options, "true").returncode == 2
