"""Rows, jobs and limits, on generated /proc and cgroup trees."""
import shutil
import time

import pytest

import harness
from harness import write
from openmp_tree import SCOPE, Node

POD = "0f3c9a52-7d1e-4b6a-9c55-2e8d41f07b13"


@pytest.fixture
def node(folder):
    return Node(folder)


def test_a_row_is_a_jobs_processes_with_one_command(node):
    for rank in range(2):
        node.add(100 + 10 * rank, cgroup=f"0::{SCOPE}/job_7/step_0/user/task_{rank}",
                 cpus=(f"{2 * rank}", f"{2 * rank + 1}"))
    node.add(200, "post", cgroup=f"0::{SCOPE}/job_7/step_1/user/task_0", uid=43210)
    node.add(300, library="/opt/intel/lib/libiomp5.so")
    node.add(400, library="/usr/lib/libompitrace.so.40")
    write(node.cgroup / SCOPE[1:] / "job_7/cpuset.cpus.effective", "0-5,32-33")
    write(node.cgroup / SCOPE[1:] / "job_7/step_0/cpuset.cpus.effective", "0-3")
    write(node.cgroup / SCOPE[1:] / "job_7/cpu.stat", "usage_usec 12500000\nuser_usec 1")
    metrics = harness.once(*node.flags)

    keys = ("job_id", "pid", "command", "user", "runtime")
    assert sorted(tuple(labels.get(key, "") for key in keys)
                  for labels, _ in metrics.select("omp_info", source="proc")) == [
        ("", "300", "solver", "root", "libiomp5"), ("7", "", "post", "43210", "libgomp"),
        ("7", "", "solver", "root", "libgomp")]
    assert [metrics.value(f"omp_{name}", job_id=7, command="solver") for name in (
        "processes", "threads", "allowed_cpus", "cpu_seconds_total", "runqueue_wait_seconds_total",
        "team_size", "parallel_regions_total", "throttled_seconds_total")] == [
        2, 4, 4, 4, 2, None, None, None]
    assert metrics.select("omp_job_allocated_cpus") == [({"job_id": "7"}, 8)]
    assert metrics.select("omp_job_cpu_seconds_total") == [({"job_id": "7"}, 12.5)]
    assert metrics.value("omp_fallback_info", pid=300, reason="namespace") == 1
    assert metrics.log.count("another PID namespace") == 1
    harness.check_with_promtool(metrics)


def test_each_scheduler_gives_its_job_id_and_allocation(node):
    slurm = "/slurm_n01/uid_1000/job_41"
    node.add(100, cgroup=f"5:cpu,cpuacct:{slurm}/step_0/task_0\n3:cpuset:{slurm}/step_0\n0::/")
    write(node.cgroup / f"cpuset{slurm}/cpuset.effective_cpus", "8-11")
    write(node.cgroup / f"cpuacct{slurm}/cpuacct.usage", 3_000_000_000)
    node.add(200, cgroup="0::/pbs_jobs.service/jobs/1234[5].head")
    pod = f"/kubepods.slice/kubepods-pod{POD.replace('-', '_')}.slice"
    node.add(300, cgroup=f"0::{pod}/cri-containerd-9a.scope")
    write(node.cgroup / pod[1:] / "cpuset.cpus.effective", "0-63")
    write(node.cgroup / pod[1:] / "cri-containerd-9a.scope/cpuset.cpus.effective", "2-3")
    metrics = harness.once(*node.flags)
    given = {labels["job_id"]: cpus for labels, cpus in metrics.select("omp_job_allocated_cpus")}
    assert given == {"41": 4, "1234[5].head": 64, POD: 2}
    assert metrics.select("omp_job_cpu_seconds_total") == [({"job_id": "41"}, 3)]


def test_every_batch_job_is_listed_under_its_owner(node, exporter):
    libc = "/usr/lib/libc.so.6"
    node.add(100, "slurmstepd", f"0::{SCOPE}/job_7/step_0/slurm", library=libc)
    node.add(110, "mpi", f"0::{SCOPE}/job_7/step_0/user/task_0", uid=43210, library=libc)
    node.add(120, "sleep", f"0::{SCOPE}/job_7/step_extern/user/task_special", library=libc)
    node.add(200, cgroup=f"0::{SCOPE}/job_8/step_0")
    node.add(300, "sshd", library=libc)
    node.add(400, cgroup="0::/user.slice/slurmstepd.scope/job_9")
    daemon = exporter(*node.flags)
    metrics = daemon.wait_value("hca_job_info", 1, job_id=7)
    assert {labels["job_id"]: labels["user"]
            for labels, _ in metrics.select("hca_job_info")} == {"7": "43210", "8": "root"}
    assert not metrics.select("omp_info", job_id=7)
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    assert abs(metrics.value("hca_job_start_timestamp_seconds", job_id=7) - booted) < 2
    harness.check_with_promtool(metrics)
    for pid in (100, 110, 120):
        shutil.rmtree(node.proc / str(pid))
    assert daemon.wait_value("hca_job_info", None, job_id=7).value("hca_job_info", job_id=8) == 1


@pytest.mark.parametrize("cpuset, given", [(None, 3), ("", 3), ("0-63", 64)])
def test_without_a_cpuset_a_job_is_given_what_its_processes_are_bound_to(node, cpuset, given):
    libc = "/usr/lib/libc.so.6"
    node.add(100, "slurmstepd", f"0::{SCOPE}/job_7/step_batch/slurm", library=libc)
    node.add(110, "sleep", f"0::{SCOPE}/job_7/step_extern/user", library=libc)
    node.add(120, "bash", f"0::{SCOPE}/job_7/step_batch/user", cpus=["4-6"], library=libc)
    node.add(130, cgroup=f"0::{SCOPE}/job_7/step_batch/user", cpus=["4", "4"])
    if cpuset is not None:
        write(node.cgroup / SCOPE[1:] / "job_7/cpuset.cpus", cpuset)
        write(node.cgroup / SCOPE[1:] / "job_7/cpuset.cpus.effective", "0-63")
    assert harness.once(*node.flags).value("omp_job_allocated_cpus") == given


def test_jobs_only_and_anonymous(node):
    node.add(100, "secret", cgroup=f"0::{SCOPE}/job_7/step_0")
    node.add(200, "hidden", cgroup=f"0::{SCOPE}/job_7/step_1")
    node.add(300, "private")
    metrics = harness.once(*node.flags, "--collector.openmp.jobs-only",
                           "--collector.openmp.anonymous")
    assert [(labels["job_id"], count) for labels, count in metrics.select("omp_processes")] == [
        ("7", 2)]
    assert metrics.value("omp_refused_processes") == 0
    assert metrics.value("hca_job_info", job_id=7, user="") == 1
    assert not any(word in metrics.text + metrics.log for word in ("secret", '"hidden"', '"root"'))


def test_one_user_cannot_take_every_row(node):
    for pid in range(1000, 1260):
        node.add(pid, uid=1001)
    node.add(2000, uid=1002)
    metrics = harness.once(*node.flags)
    assert len(metrics.select("omp_processes")) == 257
    assert metrics.value("omp_processes", pid=2000) == 1
    assert metrics.value("omp_refused_processes") == 4
    assert metrics.log.count("leaving out 4 processes") == 1


def test_totals_keep_what_departed_ranks_used(node, exporter):
    job = f"0::{SCOPE}/job_7/step_0"
    node.add(100, cgroup=job)
    node.add(200, cgroup=job, ticks=950)
    write(node.cgroup / SCOPE[1:] / "job_7/cpu.stat", "usage_usec 15000000")
    daemon = exporter(*node.flags, "--collector.openmp.window=3s")
    daemon.wait_value("omp_cpu_seconds_total", 12, job_id=7)
    shutil.rmtree(node.proc / "200")
    assert daemon.wait_value("omp_processes", 1, job_id=7).value("omp_cpu_seconds_total") == 12
    node.add(300, cgroup=job, ticks=50)
    daemon.wait_value("omp_cpu_seconds_total", 13, job_id=7)
    for path in (node.proc / "100", node.proc / "300", node.cgroup):
        shutil.rmtree(path)
    metrics = daemon.wait_value("omp_processes", 0, job_id=7)
    assert metrics.value("omp_cpu_seconds_total") == 13
    assert metrics.value("omp_job_cpu_seconds_total") == 15


def test_a_node_without_jobs_is_quiet(node):
    metrics = harness.once(*node.flags)
    assert not metrics.select("omp_info") and metrics.value("omp_refused_processes") == 0
    assert "openmp" not in metrics.log
