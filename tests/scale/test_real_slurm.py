# SPDX-License-Identifier: GPL-2.0-or-later
"""ordo-slurm on a one-node cluster that the test starts on loopback: `make check-slurm`."""
import getpass
import os
import socket
import subprocess
import time

import pytest

from run_logs import LARGE, check_rounds, hashes, log_of, records
from support import ROOT, run

pytestmark = pytest.mark.skipif(not os.environ.get("ORDO_SLURM"),
                                reason="starts Slurm's daemons: make check-slurm")

CONFIGURATION = """
ClusterName=ordo
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, run("squeue", status=None).stdout
        time.sleep(0.05)


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Daemons with a key, a socket and ports of their own, apart from any that the host runs."""
    folder = tmp_path / "slurm"
    (folder / "spool").mkdir(parents=True)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "slurm.conf").write_text(CONFIGURATION.format(
        host=socket.gethostname().split(".")[0], ports=free_ports(), user=getpass.getuser(),
        folder=folder))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    daemons = []

    def start(name, *options):
        with (folder / f"{name}.log").open("w") as log:
            daemons.append(subprocess.Popen([f"/usr/sbin/{name}", *options], stdout=log,
                                            stderr=log))

    try:
        # --force, since only this user can reach the socket's folder.
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket",
              *(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")))
        wait_for((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D", "-i")
        start("slurmd", "-D")
        wait_for(lambda: run("sinfo", "-ho", "%t", status=None).stdout == "idle\n", 60)
        yield
    finally:
        if len(daemons) == 3:
            run("scancel", "--partition=all", status=None)
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_an_array_with_requeued_tasks_covers_a_single_run(slurm, plain_ordo, tmp_path):
    submitted = run(ROOT / "scripts/slurm/ordo-slurm", "-n", 4, "-o", "my study", LARGE[0], "--",
                    *LARGE[1:], "--samples", 40, cwd=tmp_path,
                    env={"ORDO": str(plain_ordo.binary)})
    array = dict(line.split() for line in submitted.stdout.splitlines())["shards"]
    study = tmp_path / "my study"

    def wait_for_samples(shard):
        log = log_of(study / f"shard-{shard}")
        wait_for(lambda: log.exists() and log.stat().st_size > 600_000)

    wait_for_samples(1)
    run("scontrol", "requeue", f"{array}_1")
    wait_for_samples(2)
    # As before the time limit. scancel would repeat the signal, since the job changes under it.
    run("timeout", 2, "scancel", "--batch", "--signal=USR1", f"{array}_2", status=None)
    wait_for(lambda: not run("squeue", "--noheader").stdout)

    assert "9216 of 9,216 schedules" in (study / "logs/merge.txt").read_text()
    assert [k for k in (1, 2, 3, 4) if records(study / f"shard-{k}", "resume")] == [1, 2]
    assert records(study / "run")[-1]["complete"]
    check_rounds(study / "run", 9216, 40)
    plain_ordo("explore", *LARGE, "--samples", 1, "-o", "single")
    assert hashes(plain_ordo, study / "run") == hashes(plain_ordo, "single")
