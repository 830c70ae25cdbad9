"""Real programs in real cgroups, laid out as Slurm lays them out."""
import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

import harness
import openmp_rig as rig
from openmp_cgroups import VERSION_1, Allocation, has_controllers
from openmp_rig import OMPT, Job, build, expect

pytestmark = [pytest.mark.slow, pytest.mark.alone,
              pytest.mark.skipif(not has_controllers(), reason="needs writable CPU cgroups")]


@pytest.fixture
def daemon(exporter, folder):
    return rig.Node(folder, exporter)


@pytest.fixture
def allocation(started):
    return started(Allocation(os.getpid()))


@pytest.fixture
def rank(folder, started, allocation):
    def start(compiler, shape, *prefix, **env):
        job = started(Job(folder, build(compiler), shape, (*allocation.prefix, *prefix),
                          {**OMPT, **env}))
        job.labels = {"job_id": allocation.job_id, "command": "shapes"}
        return job
    return start


def pin(job, cpus):
    assert harness.run("taskset", "-acp", cpus, job.pid).returncode == 0


def test_ranks_that_each_look_fine_are_judged_together(daemon, allocation, rank):
    first, second = (rank(compiler, "long_region", "taskset", "-c", rig.CPUS[0],
                          OMP_NUM_THREADS="1")
                     for compiler in ("gcc", "clang"))
    metrics = expect(daemon, {first: ["misbound"]})
    assert metrics.value("omp_processes", **first.labels) == 2
    assert metrics.value("omp_job_allocated_cpus", job_id=allocation.job_id) == 2
    assert metrics.value("omp_job_cpu_seconds_total", job_id=allocation.job_id) == pytest.approx(
        metrics.value("omp_cpu_seconds_total", **first.labels), abs=0.3)
    pin(second, rig.CPUS[1])
    expect(daemon, {first: []})
    rank("gcc", "long_region")
    expect(daemon, {first: ["oversubscribed"]})


POOL = """
import ctypes, subprocess
ctypes.CDLL("libgomp.so.1")
for child in [subprocess.Popen(["setpriv", "--pdeathsig=KILL", "sh", "-c", "while :; do :; done"])
              for _ in range(2)]:
    child.wait()
"""


@pytest.mark.parametrize("bind, conditions", [("true", ["misbound"]), ("false", [])])
def test_children_that_inherit_one_core_from_a_runtime_are_misbound(
        bind, conditions, daemon, allocation, folder, started):
    job = started(Job(folder, "-c", POOL, (*allocation.prefix, sys.executable),
                      {"OMP_PROC_BIND": bind}))
    job.labels = {"job_id": allocation.job_id}
    try:
        expect(daemon, {job: conditions}, lasting=1)
        if conditions:
            rig.check_restart(daemon, {job: conditions})
    finally:
        os.killpg(job.pid, signal.SIGKILL)


def test_a_job_that_is_only_bound_to_its_one_cpu_is_oversubscribed(daemon, folder, started):
    """As under Slurm's task/affinity."""
    allocation = started(Allocation(os.getpid(), ["freezer"]))
    job = started(Job(folder, build("gcc"), "long_region",
                      ("taskset", "-c", rig.CPUS[0], *allocation.prefix)))
    job.labels = {"job_id": allocation.job_id}
    metrics = expect(daemon, {job: ["oversubscribed"]})
    assert metrics.value("omp_job_allocated_cpus", **job.labels) == 1


def test_the_deadlocked_rank_of_a_job_is_named(daemon, allocation, rank):
    _, sick, _ = (rank("gcc", shape, OMP_WAIT_POLICY="passive")
                  for shape in ("balanced", "lock_order", "balanced"))
    expect(daemon, {sick: ["deadlocked"]})
    report = harness.run(harness.BUILD / "hcactl", "check", "--url", daemon.url,
                         "--collector", "openmp")
    assert f"(shapes, user root), process {sick.pid}" in report.stdout
    assert "in 1 of 3 processes, 2 waiting threads: 2 on a lock" in report.stdout
    listed = harness.run(harness.BUILD / "hcactl", "job", "list", "--url", daemon.url).stdout
    assert re.search(rf"^{allocation.job_id} +root .* 3 +shapes +deadlocked$", listed, re.M)


def test_a_jobs_stacks_are_those_of_its_ranks(allocation, rank, folder, started):
    shell = started(harness.Process(folder, [*allocation.prefix, "sleep", "1000"]))
    ranks = [rank(compiler, "long_sleep") for compiler in ("gcc", "clang")]
    started(Job(folder, build("gcc"), "long_sleep"))

    def shown(*flags):
        result = harness.run(harness.BUILD / "hcactl", "job", "stacks", "--json", *flags,
                             allocation.job_id)
        return result.returncode == 0 and {
            thread["pid"] for stack in json.loads(result.stdout)["stacks"]
            for thread in stack["threads"]}
    harness.wait_for(lambda: shown() == {each.pid for each in ranks})
    harness.wait_for(lambda: shown("--all") == {each.pid for each in (shell, *ranks)})


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_long_serial_phase_is_underuse_until_other_work_fills_the_cpus(
        compiler, daemon, allocation, rank, folder, started):
    cores = {Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
             for cpu in rig.CPUS}
    if len(cores) < 2:
        pytest.skip("needs two cores")
    job = rank(compiler, "long_serial_phase")
    expect(daemon, {job: ["underused"]})
    rig.check_restart(daemon, {job: ["underused"]})
    started(harness.Process(folder, [*allocation.prefix, "sh", "-c", "while :; do :; done"]))
    expect(daemon, {job: []})


def test_a_quota_is_named_as_the_cause_and_counted_once(daemon, allocation, rank):
    allocation.limit(20000)
    job, _ = (rank(compiler, "long_region", *rig.URGENT, OMP_NUM_THREADS="1")
              for compiler in ("gcc", "clang"))
    metrics = expect(daemon, {job: ["throttled"]})
    stat = dict(map(str.split, (allocation.homes["cpu"] / "cpu.stat").read_text().splitlines()))
    truth = int(stat["throttled_time"]) / 1e9 if VERSION_1 else int(stat["throttled_usec"]) / 1e6
    assert truth / 4 < metrics.value("omp_throttled_seconds_total", **job.labels) <= truth
    rig.check_restart(daemon, {job: ["throttled"]})
    allocation.limit(None)
    expect(daemon, {job: []})


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_frozen_job_is_not_hung(compiler, daemon, allocation, rank):
    job = rank(compiler, "racing_barriers")
    daemon.wait_value("omp_info", 1, source="memory", **job.labels)
    allocation.freeze(True)
    try:
        rig.expect_unjudged(daemon, [job])
    finally:
        allocation.freeze(False)
        os.kill(job.pid, signal.SIGKILL)
