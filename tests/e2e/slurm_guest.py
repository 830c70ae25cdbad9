"""A real Slurm of one node in the guest, where it has cgroup v2 and two CPUs to itself."""
import shutil
from pathlib import Path

import guest
import harness
import slurm

PLUGINS = ("*_none", "*_munge", "cgroup_v2", "hash_k12", "launch_slurm", "prep_script",
           "priority_basic", "proctrack_cgroup", "route_default", "sched_backfill",
           "select_*", "task_affinity", "task_cgroup", "gres_gpu", "gpu_generic")
TOOLS = ("munged", "slurmctld", "slurmd", "slurmstepd", "sbatch", "srun", "squeue", "scancel",
         "scontrol", "setpriv", "timeout")
PRODUCT = ("plugins/openmp.so", "hcactl", "hcactl-check", "hcactl-job", "slurm-epilog",
           "slurm-health-check")

# An emulated machine on a busy host is slow to answer, and to end a job.
SETTINGS = ("ProctrackType=proctrack/cgroup", "TaskPlugin=task/cgroup,task/affinity",
            "MessageTimeout=60", "BatchStartTimeout=120", "SchedulerParameters=batch_sched_delay=0")

START = """
hostname node1
ip address add 127.0.0.2/8 dev lo
printf '127.0.0.1 localhost\\n127.0.0.2 node1\\n' >/etc/hosts
printf 'CgroupPlugin=cgroup/v2\\nIgnoreSystemd=yes\\nConstrainCores=yes\\n' >/etc/slurm/cgroup.conf
mkdir -p /sys/fs/cgroup/system.slice/slurmd.service /slurm/state /slurm/spool /usr/local /var/log
echo +cpuset +cpu +memory >/sys/fs/cgroup/cgroup.subtree_control
echo +cpuset +cpu +memory >/sys/fs/cgroup/system.slice/cgroup.subtree_control
ln -s /busybox /usr/local/bin; ln -s /busybox/true /bin/true
chmod 1777 /tmp; cd /tmp
syslogd -O /var/log/messages
head -c 128 /dev/urandom >/slurm/munge.key; chmod 600 /slurm/munge.key
munged -F -f --key-file=/slurm/munge.key --socket=/slurm/munge.socket \
    --pid-file=/slurm/munge.pid --seed-file=/slurm/munge.seed >/var/log/munged 2>&1 &
until [ -S /slurm/munge.socket ]; do sleep 0.1; done
slurmctld -D >/var/log/slurmctld 2>&1 &
(echo 0 >/sys/fs/cgroup/system.slice/slurmd.service/cgroup.procs; \
    exec slurmd -D -N node1) >/var/log/slurmd 2>&1 &
"""


class Cluster(guest.Guest):
    """`programs` and the product's own are on the PATH. `settings` go into slurm.conf."""

    def __init__(self, folder, programs, *settings):
        library = next(Path("/usr/lib").glob("*/slurm-wlm"))
        tools = [*(shutil.which(name, path="/usr/bin:/usr/sbin") for name in TOOLS), *programs,
                 *(harness.BUILD / name for name in PRODUCT)]
        plugins = {path for pattern in PLUGINS for path in library.glob(f"{pattern}.so")}
        super().__init__(folder, [*guest.DAEMON, *tools, *plugins], cpus=2)
        self.run(f"ln -s {' '.join(map(str, tools))} /tools")
        self.write("/etc/slurm/slurm.conf", slurm.configuration("/slurm", 2, *SETTINGS, *settings))

    def write(self, path, text):
        self.run(f"mkdir -p {Path(path).parent}")
        for line in text.strip().splitlines():
            self.run(f"echo '{line}' >>{path}")
        self.run(f"chmod 755 {path}")

    def start_slurm(self):
        for line in START.strip().splitlines():
            self.run(line)
        self.wait(lambda: self.node()[0] == "IDLE", "an idle node")

    def wait(self, probe, what):
        try:
            return harness.wait_for(probe, timeout=180, what=what)
        except AssertionError as error:
            raise AssertionError(self.run("tail -n 30 /var/log/* /tmp/*.out", False)) from error

    def node(self):
        return slurm.parse_node(self.run("scontrol show node node1", check=False))
