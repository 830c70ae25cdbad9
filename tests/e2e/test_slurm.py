"""The health check script, and a batch job, under a real Slurm."""
import os

import pytest

import harness
import openmp_rig as rig
import sysfs
from slurm import Slurm

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]

SCRIPT = harness.BUILD / "slurm-health-check"
DOWN = "hca-exporter: CRITICAL: down: mlx5_0 port 1"


class Node:
    """The daemon on Slurm's node, at the address where the script looks for it."""

    def __init__(self, folder, started, *settings):
        self.slurm = started(Slurm(folder, *settings))
        tree = sysfs.Tree(folder / "sys")
        self.port = tree.add("mlx5_0").port
        self.slurm.wait_ready()
        self.daemon = started(harness.Process(folder, [
            *self.slurm.inside, harness.BUILD / "hca-exporter", tree.flag,
            "--web.listen-address=127.0.0.1:19315", "--no-collector.openmp"]))
        self.set_link(True)

    def set_link(self, up):
        (self.port.up if up else self.port.down)()
        harness.wait_for(lambda: harness.run(*self.slurm.inside, harness.BUILD / "hcactl", "check"
                                             ).returncode == (0 if up else 2), timeout=40)

    def check(self, *flags, path=harness.BUILD):
        return harness.run(*self.slurm.inside, "env", "-i", f"PATH={path}", SCRIPT, *flags)

    def after_check(self, *flags):
        result = self.check(*flags)
        assert (result.returncode, result.stderr) == (0, "")
        return self.slurm.node()


def test_slurm_drains_a_node_whose_link_is_down(folder, started):
    wrapper = folder / "health-check"
    wrapper.write_text(f"#!/bin/sh\nPATH={harness.BUILD} exec {SCRIPT} --resume\n")
    wrapper.chmod(0o755)
    node = Node(folder, started, f"HealthCheckProgram={wrapper}", "HealthCheckInterval=1")
    node.set_link(False)
    harness.wait_for(lambda: node.slurm.node() == ("IDLE+DRAIN", DOWN), timeout=60)
    node.set_link(True)
    harness.wait_for(lambda: node.slurm.node() == ("IDLE", None), timeout=60)


def test_it_undoes_only_its_own_drain_and_only_if_asked(folder, started):
    node = Node(folder, started)
    assert node.after_check() == ("IDLE", None)
    node.set_link(False)
    assert node.after_check() == node.after_check("--resume") == ("IDLE+DRAIN", DOWN)
    node.set_link(True)
    assert node.after_check() == ("IDLE+DRAIN", DOWN)

    node.slurm.run("scontrol", "update", "NodeName=node1", "State=DRAIN", "Reason=new disk")
    assert node.after_check("--resume") == ("IDLE+DRAIN", "new disk")
    node.set_link(False)
    assert node.after_check() == ("IDLE+DRAIN", "new disk")

    node.slurm.run("scontrol", "update", "NodeName=node1", "State=RESUME")
    assert node.after_check()[1] == DOWN
    node.daemon.stop()
    unknown = node.check("--resume")
    assert unknown.returncode == 1 and "not checked: UNKNOWN" in unknown.stderr
    assert node.slurm.node()[1] == DOWN


def test_it_fails_aloud_if_hcactl_cannot_run(folder):
    harness.write(folder / "hcactl", "#!/nonexistent")
    (folder / "hcactl").chmod(0o755)
    result = harness.run(SCRIPT, env={"PATH": str(folder), "SLURMD_NODENAME": "node1"})
    assert result.returncode == 1 and "node1 is not checked" in result.stderr


def test_two_threads_on_the_one_cpu_that_slurm_gave_are_oversubscribed(exporter, folder, started):
    slurm = started(Slurm(folder)).wait_ready()
    daemon = exporter(*rig.FLAGS)
    program = f"OMP_NUM_THREADS=2 {rig.build('gcc')} long_region & echo $! > pid; wait"
    job_id = slurm.run("sbatch", "--parsable", "-c1", "--time=2", f"--wrap={program}").strip()
    try:
        pid = harness.wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text())
        job = rig.Rank(slurm, int(pid))
        metrics = rig.expect(daemon, {job: ["oversubscribed"]})
        assert metrics.value("omp_allowed_cpus", **job.labels) == 1
        assert daemon.log.count("without cgroups") == 1
    finally:
        slurm.run("scancel", job_id)
        harness.wait_for(lambda: not slurm.run("squeue", "--noheader"), timeout=60)
