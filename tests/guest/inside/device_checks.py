# SPDX-License-Identifier: GPL-2.0-or-later
"""The device, with clients that are careless, unlucky or many."""

import errno
import os
import signal
import subprocess
import threading

import msgpack

from bad_requests import REFUSED, VALID
from harness import (CORE, CPUS, Sandbox, equal, failing, fork, job, join, layout, number, refused,
                     ticks, times)
from payloads import CODE, DATA, OUTPUT
from protocol_client import MAX_MESSAGE, Device, encode, measure_two_orders


def check_python_client():
    for readings in measure_two_orders(samples=9):
        equal([result for _, result in readings], [42] * 9)
        assert all(elapsed > 0 for elapsed, _ in readings), readings


def check_refusals():
    with Sandbox() as sandbox:
        for code, requests in REFUSED.items():
            for request in requests:
                reply = sandbox.exchange(request)
                equal(reply.get("error"), code, f"for {request[:200]}: {reply}")
                assert reply["message"]
                sandbox.prove_usable()
        for request in VALID:
            assert "error" not in sandbox.exchange(request)


def check_order():
    with Device() as device:
        equal(os.read(device.fd, 100), b"")
        for request in VALID[2:]:
            equal(device.exchange(request)["error"], "order")
        os.write(device.fd, VALID[0])
        first = os.read(device.fd, 1)
        with failing(errno.EBUSY):
            os.write(device.fd, VALID[0])
        equal(msgpack.unpackb(first + os.read(device.fd, 1000)), device.call("hello"))
        with failing(errno.ESPIPE):
            os.lseek(device.fd, 0, os.SEEK_SET)


def check_short_reads_and_writes():
    with Sandbox() as sandbox:
        for byte in encode("run", core=CORE, jobs=[job("add", DATA, 9)]):
            equal(os.write(sandbox.fd, bytes([byte])), 1)
        reply = msgpack.unpackb(b"".join(iter(lambda: os.read(sandbox.fd, 1), b"")))
        equal(number(reply["results"][0]), 9)
        for _ in range(5):
            os.write(sandbox.fd, bytes(MAX_MESSAGE // 2))
        equal(sandbox.receive()["error"], "limit")
        sandbox.prove_usable()


def check_largest_messages():
    segments = layout()["segments"][:3] + [dict(address=OUTPUT, size=2 << 20, access="scratch")]
    with Sandbox(segments=segments, output_size=1 << 16) as sandbox:
        overhead = len(encode("write", address=OUTPUT, bytes=bytes(1 << 16))) - (1 << 16)
        sandbox.call("write", address=OUTPUT, bytes=bytes(MAX_MESSAGE - overhead))
        with refused("limit"):
            sandbox.call("write", address=OUTPUT, bytes=bytes(MAX_MESSAGE - overhead + 1))
        sandbox.results(*[job("add", DATA, 1, digest=True)] * 15)
        with refused("limit"):
            sandbox.run(*[{}] * 16)


def check_image_larger_than_memory():
    heap = {"address": 0x40000000, "size": 2000 << 20, "access": "data"}
    with Sandbox() as sandbox:
        with refused("memory"):
            sandbox.call("load", **layout(segments=layout()["segments"] + [heap]))
        with refused("order"):
            sandbox.call("write", address=CODE, bytes=b"x")
        sandbox.call("load", **layout())
        sandbox.prove_usable()


def check_signals():
    def interrupt(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    with Sandbox() as sandbox:
        wait = ticks(0.001)
        jobs = [job("slow add", wait, amount) for amount in range(1000)]
        os.write(sandbox.fd, encode("run", core=CORE, jobs=jobs))
        signal.setitimer(signal.ITIMER_REAL, 0.4)
        with failing(None):
            sandbox.receive()
        with failing(errno.EBUSY):
            os.write(sandbox.fd, VALID[0])
        equal([number(result) for result in sandbox.receive()["results"]], list(range(1000)))


def check_clients_at_once():
    """On different cores, each of which is the other's watchdog, and some of them hanging."""
    def client(identity):
        with Sandbox() as sandbox:
            core = identity % CPUS
            sandbox.call("write", address=DATA, bytes=bytes([identity]))
            for _ in range(times(5, 50)):
                sums = sandbox.numbers(*(job("add", DATA, n) for n in range(30)), core=core)
                equal(sums, [identity + n for n in range(30)])
                assert sandbox.run(job("spin"), core=core, timeout_us=2000)["fault"]

    for child in [fork(lambda: client(identity)) for identity in range(4)]:
        join(child)


def check_threads_sharing_a_file():
    def meddle():
        for request in VALID * 50:
            try:
                os.write(sandbox.fd, request)
            except OSError as error:
                errors.add(error.errno)
            os.read(sandbox.fd, 1000)

    errors = set()
    with Sandbox() as sandbox:
        threads = [threading.Thread(target=meddle) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert errors <= {errno.EBUSY}, errors
        sandbox.prove_usable()


def check_rmmod_while_open():
    with Sandbox() as sandbox:
        assert subprocess.run(["rmmod", "ordo"], capture_output=True).returncode != 0
        sandbox.prove_usable()


def check_root_only():
    def open_as_nobody(expected):
        os.setuid(65534)
        with failing(expected):
            Device()

    status = os.stat("/dev/ordo")
    equal((status.st_mode & 0o777, status.st_uid), (0o600, 0))
    join(fork(lambda: open_as_nobody(errno.EACCES)))
    os.chmod("/dev/ordo", 0o666)
    try:
        join(fork(lambda: open_as_nobody(errno.EPERM)))
    finally:
        os.chmod("/dev/ordo", 0o600)
