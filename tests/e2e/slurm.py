"""A real Slurm of one node, with a network, a host name and /etc/slurm of its own."""
import os
import re
import signal

import harness

CONFIGURATION = """
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node1 CPUs={cpus}
PartitionName=all Nodes=node1 Default=YES State=UP
"""

START = """
set -e
hostname node1
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount --bind etc /etc/slurm
mount --bind hosts /etc/hosts
munged -F -f --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \\
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" &
until [ -S munge.socket ]; do sleep 0.1; done
slurmctld -D &
slurmd -D -N node1 &
echo started
wait
"""


def configuration(home, cpus, *settings):
    return CONFIGURATION.format(home=home, cpus=cpus) + "\n".join(settings)


def parse_node(record):
    """Its state and its reason."""
    state, reason = re.search(r" State=(\S+)", record), re.search(r"Reason=(.*) \[", record)
    return state and state[1], reason and reason[1]


class Slurm(harness.Process):
    """`inside` starts a command on its node."""

    def __init__(self, folder, *settings):
        home = folder / "slurm"
        harness.write(home / "etc/slurm.conf", configuration(
            home, os.cpu_count(), "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/affinity",
            *settings))
        harness.write(home / "hosts", "127.0.0.1 localhost\n127.0.0.2 node1")
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        super().__init__(home, ["unshare", "--net", "--mount", "--uts", "sh", "-c", START])
        self.inside = ("nsenter", f"--target={self.pid}", "--net", "--mount", "--uts",
                       f"--wd={folder}")

    def wait_ready(self):
        harness.wait_for(lambda: "started" in self.log, what="Slurm's daemons")
        harness.wait_for(lambda: self.node()[0] == "IDLE", timeout=60, what="an idle node")
        return self

    def run(self, *command):
        result = harness.run(*self.inside, *command)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def node(self):
        return parse_node(harness.run(*self.inside, "scontrol", "show", "node", "node1").stdout)

    def stop(self):
        os.killpg(self.pid, signal.SIGKILL)
        return super().stop()
