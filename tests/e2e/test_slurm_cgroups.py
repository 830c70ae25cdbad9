"""Jobs, the epilog and the health check under a real Slurm with cpusets, cgroup v2 and ports."""
import json
import tempfile
from pathlib import Path

import pytest

import guest
import harness
import openmp_rig as rig
from slurm_guest import Cluster

pytestmark = pytest.mark.slow

OWNER = "/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups"
HOLD = "until [ -e /tmp/release-$SLURM_JOB_ID ]; do sleep 1; done"


class Node(Cluster):
    def __init__(self, folder):
        traffic = Path(folder, "rc_traffic")
        guest.checked("cc", "-o", traffic, harness.SOURCE / "tests/e2e/rc_traffic.c", "-libverbs")
        super().__init__(folder, [traffic, rig.build("gcc")], "Epilog=/etc/slurm/epilog",
                         "HealthCheckProgram=/etc/slurm/health", "HealthCheckInterval=5")

    def start(self):
        # The build's own folders are not open to the jobs' owner.
        self.run("for tool in rc_traffic shapes; do cp /tools/$tool /bin; rm /tools/$tool; done; "
                 "PATH=$PATH:/bin")
        self.daemon = guest.Exporter(self, "--collector.hca.slow-interval=2s",
                                     "--collector.hca.hold=0", "--collector.openmp.window=6s")
        self.url = f"--url=http://127.0.0.1:{self.daemon.port}"
        script = f"#!/bin/sh\nPATH=/tools exec {harness.BUILD}/slurm-"
        self.write("/etc/slurm/epilog", f"{script}epilog --job-output {self.url}")
        self.write("/etc/slurm/health", f"{script}health-check --resume {self.url}")
        self.start_slurm()
        self.daemon.wait_ready()

    def submit(self, script, *flags):
        job = self.run(f"{OWNER} sbatch --parsable --time=10 {' '.join(flags)} "
                       f"--wrap='{script}'").strip()
        self.wait(lambda: self.daemon.scrape().value("hca_job_info", job_id=job, user="nobody"),
                  f"job {job} to be listed")
        return job

    def finish(self, *jobs):
        """Returns once their epilogs have run."""
        self.run("touch " + " ".join(f"/tmp/release-{job}" for job in jobs))
        self.wait(lambda: not self.run("sleep 1; squeue --noheader"), "the jobs to end")

    def report(self, job):
        return json.loads(self.run(f"hcactl job report --json {self.url} {job}"))


@pytest.fixture(scope="module")
def node():
    with tempfile.TemporaryDirectory(prefix="hca-", dir="/tmp") as folder:
        booted = Node(folder)
        try:
            booted.start()
            yield booted
        finally:
            booted.stop()


def sent_packets(node):
    return json.loads(node.run("rdma -j statistic show link rxe0/1"))[0]["sent_pkts"]


def test_the_epilog_appends_a_jobs_own_traffic_to_its_output(node):
    node.run("rc_traffic rxe0 rxe1 receive 7")
    before = sent_packets(node)
    node.daemon.wait_value("hca_port_transmit_packets_total", before, device="rxe0", timeout=60)
    node.daemon.wait_until(lambda m: all(labels["command"] == "[ib_core]" for labels, _ in
                                         m.select("hca_device_queue_pairs")), timeout=60)
    job = node.submit(f"srun rc_traffic rxe0 rxe1 receive 50; {HOLD}", "-c2")
    node.wait(lambda: node.run(f"cat /tmp/slurm-{job}.out"), "the job's traffic")
    node.finish(job)
    node.wait(lambda: "Ask again later" not in str(node.report(job)["caveats"]), "a slow sample")
    report = node.report(job)
    assert report["ports"][0]["transmit_packets"] == sent_packets(node) - before >= 50
    assert (report["exclusive"], report["user"], report["caveats"]) == (True, "nobody", [])
    output = node.run(f"cat /tmp/slurm-{job}.out")
    logged = node.run("cat /var/log/messages")
    assert f"Job {job} of nobody on node1" in output and f"job {job}: rxe0/1" in logged, logged
    assert "It had the ports to itself" in output


def test_two_threads_in_a_cpuset_of_one_are_oversubscribed_and_share_the_ports(node):
    outsider = node.run("rc_traffic rxe0 rxe1 receive 1 'until [ -e /tmp/release ]; do sleep 1; "
                        "done' >/dev/null & echo $!").strip()
    node.daemon.wait_value("hca_device_queue_pairs", 1, timeout=60, device="rxe0",
                           command="rc_traffic")
    busy = node.submit(f"OMP_NUM_THREADS=2 shapes long_region & {HOLD}", "-c1")
    # A job's owner can make its output a link to a file that only root may write.
    other = node.submit(f"ln -sf /etc/group slurm-$SLURM_JOB_ID.out; {HOLD}", "-c1")
    metrics = node.daemon.wait_value("omp_condition", 1, timeout=180, job_id=busy,
                                     condition="oversubscribed")
    assert metrics.value("omp_job_allocated_cpus", job_id=busy) == 1
    assert metrics.value("omp_job_cpu_seconds_total", job_id=busy) > 1
    assert not metrics.value("omp_condition", job_id=busy, condition="misbound")
    assert node.run(f"cat /sys/fs/cgroup/*/*slurmstepd.scope/job_{busy}/cpuset.cpus") in (
        "0\n", "1\n")
    assert "libgomp" in node.run(f"hcactl job stacks {busy}")
    assert "without cgroups" not in node.daemon.log
    node.finish(busy, other)
    node.run(f"touch /tmp/release; wait {outsider}")

    report = node.report(busy)
    assert (report["exclusive"], report["other_jobs"], report["other_programs"]) == (
        False, [other], ["rc_traffic"])
    output = node.run(f"cat /tmp/slurm-{busy}.out")
    assert "not the job's" in output and "oversubscribed: 2 threads on 1 CPU" in output
    assert "Job" not in node.run("cat /etc/group") and node.node() == ("IDLE", None)
    assert f"cannot append to the output of job {other}" in node.run("cat /var/log/messages")


def test_slurm_drains_the_node_while_a_real_link_is_down(node):
    node.run("ip link set v1 down")
    node.wait(lambda: node.node()[0] == "IDLE+DRAIN", "the node to be drained")
    assert node.node()[1].startswith("hca-exporter: CRITICAL: down: rxe")
    node.run("ip link set v1 up")
    node.wait(lambda: node.node() == ("IDLE", None), "the node to be resumed")
