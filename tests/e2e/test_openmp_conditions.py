"""Real programs from gcc and clang raise the condition that they have, and no other."""
import os
import shutil
import signal
import subprocess
import time

import pytest

import harness
import openmp_rig as rig
from openmp_rig import OMPT, PASSIVE, URGENT, WINDOW, Job, build, expect

LIGHT_AND_HEALTHY = (
    "balanced", "long_sleep", "many_light_threads", "serial_input", "input_in_region",
    "input_in_critical", "semaphore_in_region", "condition_in_region", "reader_holds_mutex",
    "brief_locks", "tasks", "nested", "changing_teams", "two_roots", "detached_task", "backlog",
    "timed_lock", "shared_lock")
BUSY_AND_HEALTHY = ("balanced_busy", "long_region", "serial_phases", "racing_barriers")
DEADLOCKS = ("lock_order", "lock_at_barrier", "skipped_barrier", "mutex_order", "lock_in_task")
TWO_CPUS = ("taskset", "-c", rig.CPU_LIST)


@pytest.fixture
def daemon(exporter, folder):
    return rig.Node(folder, exporter, rig.two_cpu_sysfs(folder))


@pytest.fixture
def job(folder, started):
    return lambda compiler, shape, prefix=(), **options: started(
        Job(folder, build(compiler), shape, prefix=(*TWO_CPUS, *prefix), **options))


def test_jobs_that_sleep_or_wait_for_input_raise_nothing(daemon, job):
    jobs = [job(compiler, shape, env={**OMPT, **PASSIVE})
            for compiler in ("gcc", "clang") for shape in LIGHT_AND_HEALTHY]
    jobs += [job("clang", "hidden_helpers", env={**OMPT, **PASSIVE}),
             job("clang", "input_in_region"), job("gcc", "input_in_region")]
    metrics = expect(daemon, dict.fromkeys(jobs, ()), lasting=WINDOW)
    for each in jobs:
        assert each.info(metrics)["source"] == "memory", each.name
        daemon.wait_value("omp_condition", 0, condition="deadlocked", **each.labels)


def test_busy_jobs_that_crowd_each_other_raise_nothing(daemon, job):
    jobs = [job(compiler, shape, env=OMPT)
            for compiler in ("gcc", "clang") for shape in BUSY_AND_HEALTHY]
    jobs += [job("gcc", "many_light_threads", env=PASSIVE),
             job("clang", "racing_barriers",
                 env={**OMPT, "KMP_PLAIN_BARRIER_PATTERN": "dist,dist"})]
    metrics = expect(daemon, dict.fromkeys(jobs, ()), lasting=WINDOW)
    assert all(metrics.value("omp_runqueue_wait_seconds_total", **each.labels) > 1
               for each in jobs[:2])


def test_hangs_are_named_and_clear_when_they_end(daemon, job):
    wanted = {job("gcc", shape): ["deadlocked"] for shape in DEADLOCKS}
    wanted |= {job("clang", shape, env=OMPT if shape == "lock_in_task" else {}): ["deadlocked"]
               for shape in DEADLOCKS}
    # Only libomp shows that the other thread holds none of the locks.
    wanted[job("clang", "lock_order_beside_thread")] = ["deadlocked"]
    wanted[job("gcc", "lock_order_beside_thread")] = ["stalled"]
    stragglers = [job(compiler, "sleeping_straggler") for compiler in ("gcc", "clang")]
    wanted |= dict.fromkeys(stragglers, ["stalled"])
    expect(daemon, wanted)
    rig.check_restart(daemon, wanted)

    cured = [each for each in wanted if each.name.startswith("lock_at_barrier")]
    for each in cured:
        os.kill(each.pid, signal.SIGUSR2)
    for each in stragglers:
        os.kill(each.pid, signal.SIGUSR1)
    expect(daemon, dict.fromkeys(cured + stragglers, ()))


def test_a_region_after_a_fork_is_a_deadlock_whatever_other_threads_there_are(daemon, job):
    wanted = {job("gcc", "region_after_fork"): ["deadlocked"],
              job("gcc", "region_after_fork_and_thread"): ["deadlocked"],
              job("gcc", "input_after_fork_and_thread"): [],
              job("clang", "region_after_fork_and_thread", env=PASSIVE): []}
    for each in wanted:
        each.labels = {"pid": harness.wait_for(lambda: each.log.split()[1:])[0]}
    metrics = expect(daemon, wanted, lasting=1)
    for child in list(wanted)[:2]:
        assert metrics.value("omp_parallel_regions_total", **child.labels) is None
        assert rig.evidence(daemon, child)["deadlocked"].startswith(
            "it was forked after using OpenMP, and waits for 1 thread that only its parent has; "
            "spawn")


def test_the_time_of_the_last_progress_stops_with_the_job(daemon, job):
    name, moving = "omp_last_progress_timestamp_seconds", job("gcc", "balanced", env=PASSIVE)
    idle = job("gcc", "counted", stdin=subprocess.PIPE)
    first = daemon.wait_until(lambda m: m.value(name, **moving.labels)).value(name, **moving.labels)
    daemon.wait_until(lambda m: m.value(name, **moving.labels) > first)
    os.kill(moving.pid, signal.SIGSTOP)
    stopped = time.time()
    *_, metrics = rig.scrapes(daemon, WINDOW)
    assert first < metrics.value(name, **moving.labels) <= stopped + 1
    assert idle.info(metrics) and metrics.value(name, **idle.labels) is None


def test_a_stopped_job_is_not_judged(daemon, job):
    jobs = [job(compiler, "racing_barriers", env=OMPT) for compiler in ("gcc", "clang")]
    expect(daemon, dict.fromkeys(jobs, ()))
    for each in jobs:
        os.kill(each.pid, signal.SIGSTOP)
    rig.expect_unjudged(daemon, jobs)


def test_neither_a_stop_nor_a_new_collector_clears_a_deadlock(daemon, job):
    jobs = [job(compiler, "lock_order") for compiler in ("gcc", "clang")]
    expect(daemon, dict.fromkeys(jobs, ["deadlocked"]))
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for each in jobs:
            os.kill(each.pid, number)
        for metrics in rig.scrapes(daemon, WINDOW):
            assert all(each.raised(metrics) == {"deadlocked"} for each in jobs)
    rig.check_restart(daemon, dict.fromkeys(jobs, ["deadlocked"]))
    for each in jobs:
        each.popen.kill()
        daemon.wait_value("omp_processes", 0, **each.labels)
        daemon.wait_value("omp_condition", None, condition="deadlocked", timeout=2, **each.labels)


def test_under_a_slurm_without_cgroups_a_task_is_given_what_it_is_bound_to(daemon, folder, started):
    stepd = shutil.copy("/bin/dash", folder / "slurmstepd")
    task = f"taskset -c {rig.CPUS[0]} setpriv --pdeathsig=KILL $0 $1 & echo $!; wait"
    step = started(Job(folder, build("gcc"), "long_region", (stepd, "-c", task)))
    step.labels = {"pid": harness.wait_for(lambda: step.log.strip())}
    expect(daemon, {step: ["oversubscribed"]})
    assert daemon.log.count("without cgroups") == 1


@pytest.mark.slow
@pytest.mark.alone
def test_waiting_at_barriers_and_on_locks_is_told_apart_and_measured(daemon, job):
    wanted = {job(compiler, shape, URGENT, env={**OMPT, **PASSIVE}): [condition]
              for compiler in ("gcc", "clang")
              for shape, condition in (("imbalanced", "imbalanced"),
                                       ("contended", "lock_contended"))}
    before = expect(daemon, wanted)
    after = expect(daemon, wanted, lasting=WINDOW)
    rig.check_restart(daemon, wanted)
    for each, (condition,) in wanted.items():
        state, truth = ("barrier", 0.40) if condition == "imbalanced" else ("lock", 0.49)
        assert rig.shares(each, before, after)[state] == pytest.approx(truth, abs=0.10), each.name
        os.kill(each.pid, signal.SIGUSR1)
    expect(daemon, dict.fromkeys(wanted, ()))


@pytest.mark.alone
def test_contention_that_ended_while_no_collector_ran_is_cleared(daemon, folder, started):
    contended = started(Job(folder, build("gcc", "openmp_waits.c"), "contended_then_busy",
                            (*TWO_CPUS, *URGENT), PASSIVE))
    expect(daemon, {contended: ["lock_contended"]})
    daemon.settle()
    daemon.end()
    os.kill(contended.pid, signal.SIGUSR1)
    assert contended.raised(daemon.start().scrape()) == {"lock_contended"}
    daemon.wait_value("omp_condition", None, condition="lock_contended", **contended.labels)


@pytest.mark.slow
@pytest.mark.alone
def test_too_many_threads_are_oversubscribed_and_not_imbalanced(daemon, job):
    jobs = [job("gcc", "balanced_busy", env={"OMP_NUM_THREADS": "5", "OMP_WAIT_POLICY": "active"}),
            job("clang", "balanced_busy", env={**OMPT, "OMP_NUM_THREADS": "5"})]
    pinned = [job(compiler, "long_region", ("taskset", "-c", rig.CPUS[0]), env=OMPT)
              for compiler in ("gcc", "clang")]
    metrics = expect(daemon, dict.fromkeys(jobs, ["oversubscribed"])
                     | dict.fromkeys(pinned, ["misbound"]))
    rig.check_restart(daemon, dict.fromkeys(jobs, ["oversubscribed"])
                      | dict.fromkeys(pinned, ["misbound"]))
    for each in jobs:
        assert metrics.value("omp_team_size", **each.labels) == 5
        assert metrics.value("omp_allowed_cpus", **each.labels) == 2
        os.kill(each.pid, signal.SIGKILL)
    for each in pinned:
        assert metrics.value("omp_allowed_cpus", **each.labels) == 1
        assert rig.evidence(daemon, each)["misbound"].startswith("2 threads on 1 CPU")
        subprocess.run(["taskset", "-acp", rig.CPU_LIST, str(each.pid)], check=True)
    expect(daemon, dict.fromkeys(pinned, ()))
    daemon.wait_until(lambda m: not any(each.raised(m) for each in jobs))


def test_counts_tasks_and_blind_spots(daemon, job):
    counted = {compiler: job(compiler, "counted", env=PASSIVE, stdin=subprocess.PIPE)
               for compiler in ("gcc", "clang")}
    backlogs = [job(compiler, "backlog") for compiler in counted]
    waiters = [job(compiler, "taskwait", env=PASSIVE) for compiler in counted]
    large = [job(compiler, "long_sleep", env={"OMP_NUM_THREADS": "300"}) for compiler in counted]
    blind = job("clang", "imbalanced", env={"KMP_BLOCKTIME": "infinite"})
    debugged = job("clang", "balanced", env={"OMP_DEBUG": "enabled", **PASSIVE})
    daemon.wait_value("omp_fallback_info", 1, reason="not_started", **counted["gcc"].labels)
    for compiler, each in counted.items():
        rig.check_counts(daemon, each, barriers=compiler == "clang")
    for each in backlogs:
        daemon.wait_value("omp_tasks_pending", 48, **each.labels)
    metrics = expect(daemon, dict.fromkeys([blind, debugged, *large], ()))
    assert all(metrics.value("omp_team_size", **each.labels) == 300 for each in large)
    assert all(each.seconds(metrics)["taskwait"] > 1 for each in waiters)
    assert "imbalanced" not in blind.conditions(metrics)
    assert blind.seconds(metrics).get("work", 0) == 0 < blind.seconds(metrics)["unknown"]
    daemon.wait_until(lambda m: debugged.seconds(m).get("work", 0) > 1)
    harness.check_with_promtool(metrics)
