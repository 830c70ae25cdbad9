"""The same findings on every libomp that Debian ships, and through the debugger's table."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

import openmp_rig as rig
import openmp_runtimes
from openmp_rig import OMPT, PASSIVE, URGENT, WINDOW, Job, build, expect

pytestmark = [pytest.mark.slow, pytest.mark.alone]

HEALTHY = ("balanced", "long_sleep", "serial_input", "input_in_region", "semaphore_in_region",
           "brief_locks", "tasks", "nested", "changing_teams", "two_roots", "hidden_helpers")


@pytest.fixture
def daemon(exporter, folder):
    return exporter(*rig.FLAGS, rig.two_cpu_sysfs(folder))


def launcher(folder, started, library):
    def job(shape, prefix=(), env=(), **options):
        return started(Job(folder, build("clang"), shape, ("taskset", "-c", rig.CPU_LIST, *prefix),
                           {"LD_LIBRARY_PATH": str(library), **dict(env)}, **options))
    return job


@pytest.mark.parametrize("version", [*openmp_runtimes.PACKAGED, "table"])
def test_runtime(version, daemon, folder, started):
    table = version == "table"
    library = openmp_runtimes.with_debug_table() if table else openmp_runtimes.packaged(version)
    job = launcher(folder, started, library)

    counted = job("counted", env=PASSIVE, stdin=subprocess.PIPE)
    backlog = job("backlog")
    imbalanced = job("imbalanced", URGENT, {**OMPT, **PASSIVE})
    contended = job("contended", URGENT, PASSIVE)
    wanted = {job(shape, env={**OMPT, **PASSIVE}): [] for shape in HEALTHY}
    wanted |= {imbalanced: ["imbalanced"], contended: ["lock_contended"],
               job("sleeping_straggler"): ["stalled"]}
    rig.check_counts(daemon, counted)
    daemon.wait_value("omp_tasks_pending", 48, **backlog.labels)
    before = expect(daemon, wanted)
    after = expect(daemon, wanted, lasting=WINDOW)
    assert rig.shares(imbalanced, before, after)["barrier"] == pytest.approx(0.40, abs=0.10)
    for each in wanted:
        assert str(library) in Path(f"/proc/{each.pid}/maps").read_text()
        assert each.info(after)["source"] == ("debug_table" if table else "memory"), each.name

    for each in (imbalanced, contended):
        os.kill(each.pid, signal.SIGUSR1)
    wanted = {job(shape): ["deadlocked"]
              for shape in ("lock_order", "lock_at_barrier", "skipped_barrier", "mutex_order")}
    wanted |= {job("lock_in_task", env=OMPT): ["deadlocked"], imbalanced: [], contended: [],
               job("long_region", env={"OMP_NUM_THREADS": "3"}): ["oversubscribed"],
               job("long_region", ("taskset", "-c", rig.CPUS[0])): ["misbound"]}
    expect(daemon, wanted)


def check_imbalance(daemon, job):
    """Its threads use CPUs, so its times are withheld whenever the collector gets in their way."""
    def served(lasting):
        expect(daemon, {job: ["imbalanced"]}, lasting=lasting)
        return daemon.wait_until(lambda m: "barrier" in job.seconds(m), timeout=60)
    assert rig.shares(job, served(0), served(WINDOW))["barrier"] == pytest.approx(0.40, abs=0.10)


def test_the_table_shows_spinning_at_a_barrier_without_ompt(daemon, folder, started):
    job = launcher(folder, started, openmp_runtimes.with_debug_table())
    spinning = job("imbalanced", URGENT, {"KMP_BLOCKTIME": "infinite"})
    check_imbalance(daemon, spinning)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_job_that_computes_unevenly_is_imbalanced(compiler, daemon, folder, started):
    job = started(Job(folder, build(compiler), "imbalanced_busy", URGENT,
                      {**OMPT, "OMP_PLACES": ",".join(f"{{{cpu}}}" for cpu in rig.CPUS),
                       "OMP_PROC_BIND": "close"}))
    check_imbalance(daemon, job)
