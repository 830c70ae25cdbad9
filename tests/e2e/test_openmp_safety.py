"""Jobs are found wherever they are, and one that is hard to read costs its own row at most."""
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness
import openmp_rig as rig
from openmp_rig import NOBODY, PASSIVE, Job, build, expect

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def library_of(program, name):
    return next(word for word in harness.run("ldd", program).stdout.split() if f"/{name}." in word)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_source(daemon, source, *jobs):
    for job in jobs:
        metrics = daemon.wait_value("omp_info", 1, source=source, **job.labels)
    return metrics


def test_a_runtime_that_is_loaded_late_is_found_within_five_seconds(exporter, folder, started):
    script = "import ctypes; input(); ctypes.CDLL('libgomp.so.1'); print('loaded'); input()"
    late = started(harness.Process(folder, [sys.executable, "-uc", script], stdin=subprocess.PIPE))
    daemon = exporter("--no-collector.hca")
    assert daemon.scrape().value("omp_threads", pid=late.pid) is None
    late.popen.stdin.write(b"\n")
    late.popen.stdin.flush()
    harness.wait_for(lambda: "loaded" in late.log)
    metrics = daemon.wait_value("omp_threads", 1, timeout=5, pid=late.pid)
    assert metrics.value("omp_info", runtime="libgomp", source="proc", pid=late.pid) == 1
    assert metrics.value("omp_fallback_info", reason="not_started", pid=late.pid) == 1
    assert not metrics.select("omp_thread_seconds_total", pid=late.pid)


def test_renamed_runtimes_and_several_at_once_are_read(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    gomp = shutil.copy(library_of(build("gcc"), "libgomp"), folder / "libgomp-a34b3233.so.1")
    omp = shutil.copy(library_of(build("clang"), "libomp"), folder / "libomp-0c4f1e2d.so")
    intel = shutil.copy(omp, folder / "libiomp5.so")
    jobs = {runtime: started(Job(folder, build(compiler), "lock_at_barrier",
                                 env={"LD_PRELOAD": preload}))
            for runtime, compiler, preload in [("libgomp", "gcc", f"{gomp} {omp}"),
                                               ("libomp", "clang", f"{omp} {gomp}"),
                                               ("libiomp5", "clang", str(intel))]}
    metrics = expect(daemon, dict.fromkeys(jobs.values(), ["deadlocked"]))
    assert [job.info(metrics)["runtime"] for job in jobs.values()] == list(jobs)


TWO_RUNTIMES = """
import ctypes, sys
first, second = map(ctypes.CDLL, sys.argv[1:3])
first.run_once(b"balanced")
input()
while True:
    second.run_once(sys.argv[3].encode())
"""


def test_a_runtime_that_is_used_second_is_read_too(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    gcc, clang = (build(compiler, "openmp_shapes.c", "-shared", "-fPIC")
                  for compiler in ("gcc", "clang"))
    wanted = {started(Job(folder, second, shape, (sys.executable, "-c", TWO_RUNTIMES, first),
                          PASSIVE, stdin=subprocess.PIPE)): conditions
              for first, second in ((gcc, clang), (clang, gcc))
              for shape, conditions in (("lock_order", ["deadlocked"]), ("balanced", []))}
    wait_source(daemon, "memory", *wanted)
    for job in wanted:
        job.popen.stdin.write(b"\n")
        job.popen.stdin.flush()
    expect(daemon, wanted, lasting=rig.WINDOW)
    daemon.wait_until(lambda m: all(m.value("omp_parallel_regions_total", **job.labels) > 10
                                    for job, conditions in wanted.items() if not conditions))


def test_a_runtime_that_is_linked_into_the_program_is_found(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    archive = harness.run("gcc", "-print-file-name=libgomp.a").stdout.strip()
    wanted = {started(Job(folder, build("gcc", "openmp_shapes.c", *options), shape, env=PASSIVE)):
              conditions for options in (["-static"], [archive, "-Wl,--as-needed"])
              for shape, conditions in (("lock_order", ["deadlocked"]), ("balanced", []))}
    plain = started(harness.Process(folder, [sys.executable, "-c", (
        "import threading, time; threading.Thread(target=time.sleep, args=[99]).start()")]))
    metrics = expect(daemon, wanted)
    for job in wanted:
        assert "libgomp" not in Path(f"/proc/{job.pid}/maps").read_text()
        assert (job.info(metrics)["runtime"], job.info(metrics)["source"]) == ("libgomp", "memory")
    assert not metrics.select("omp_info", pid=plain.pid)


@needs_root
def test_another_users_job_in_a_container_is_read(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    jobs = []
    for compiler in ("gcc", "clang"):
        program = shutil.copy(build(compiler), folder / f"{compiler}{daemon.pid}")
        jobs.append(started(Job(folder, program, "skipped_barrier", prefix=(
            "unshare", "--pid", "--mount-proc", "--kill-child", *NOBODY))))
        jobs[-1].labels = {"command": program.name}
    try:
        metrics = expect(daemon, dict.fromkeys(jobs, ["deadlocked"]))
        assert [job.info(metrics)["user"] for job in jobs] == ["nobody", "nobody"]
    finally:
        for job in jobs:  # a namespace's first process ignores SIGTERM
            os.killpg(job.pid, signal.SIGKILL)


@needs_root
def test_a_wait_on_a_future_is_no_hang_whoever_owns_the_job(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    program = shutil.copy(build("g++", "openmp_futures.cc"), folder)
    wanted = {started(Job(folder, program, shape, owner, PASSIVE)): conditions
              for owner in ((), NOBODY)
              for shape, conditions in (("timed", []), ("polled", []), ("promised", []),
                                        ("locked", ["deadlocked"]))}
    expect(daemon, wanted, lasting=rig.WINDOW)


@needs_root
def test_another_users_wait_is_a_deadlock_only_if_it_is_known_to_have_no_end(
        exporter, folder, started):
    full = exporter(*rig.FLAGS)
    limited = exporter(*rig.FLAGS, prefix=("setpriv", "--bounding-set=-dac_read_search"))

    def start(compiler, shape):
        source = "openmp_waits.c" if shape == "timed_futex" else "openmp_shapes.c"
        program = shutil.copy(build(compiler, source), folder / f"{compiler}-{shape}")
        return started(Job(folder, program, shape, NOBODY, PASSIVE))

    waiting = [start(compiler, shape) for compiler in ("gcc", "clang")
               for shape in ("timed_lock", "timed_futex", "shared_lock")]
    hidden = [start("gcc", "lock_order"), start("clang", "mutex_order")]
    shown = [start("clang", "lock_order"), start("gcc", "skipped_barrier")]
    metrics = expect(full, dict.fromkeys(waiting, ())
                     | dict.fromkeys(hidden + shown, ["deadlocked"]), lasting=1)
    assert all(job.conditions(metrics)["deadlocked"] == 0 for job in waiting)
    expect(limited, dict.fromkeys(shown, ["deadlocked"]))
    for metrics in rig.scrapes(limited, rig.WINDOW):
        for job in waiting + hidden:
            assert job.info(metrics)
            assert not {"deadlocked", "stalled"} & set(job.conditions(metrics))
    assert [daemon.log.count("CAP_DAC_READ_SEARCH") for daemon in (full, limited)] == [0, 1]


@needs_root
def test_without_the_capability_it_reports_its_own_users_jobs_and_says_so_once(
        exporter, folder, started):
    program = shutil.copy(build("gcc"), folder)
    bare = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
    own = started(Job(folder, program, "balanced", bare, PASSIVE))
    foreign = started(Job(folder, program, "balanced", NOBODY, PASSIVE))
    daemon = exporter(*rig.FLAGS, prefix=("setpriv", "--bounding-set=-sys_ptrace"))
    metrics = expect(daemon, {own: []})
    assert metrics.value("omp_threads", **own.labels) == 2
    assert metrics.value("omp_threads", **foreign.labels) is None
    assert metrics.value("omp_hidden_processes") >= 1
    assert daemon.log.count("may not look into") == 1


@needs_root
def test_spoiled_and_stalled_runtimes_cost_only_their_own_rows(exporter, folder, started):
    daemon = exporter(*rig.FLAGS)
    hostile = build("clang", "openmp_hostile.c")
    reasons = {"cyclic": "unrecognized", "corrupt": "unrecognized", "stalling": "blocked"}
    spoiled = {started(Job(folder, hostile, shape, env=PASSIVE)): reason
               for shape, reason in reasons.items()}
    wait_source(daemon, "memory", *spoiled)
    for job in spoiled:
        os.kill(job.pid, signal.SIGUSR1)
    harness.wait_for(lambda: all("spoiled" in job.log for job in spoiled))
    if any("no userfaultfd" in job.log for job in spoiled):
        pytest.skip("this kernel has no userfaultfd")
    churning = [started(Job(folder, build(compiler, "openmp_hostile.c"), "churning", env=PASSIVE))
                for compiler in ("gcc", "clang")]
    witness = started(Job(folder, build("gcc"), "lock_order"))

    for job, reason in spoiled.items():
        daemon.wait_value("omp_fallback_info", 1, reason=reason, **job.labels)
    metrics = expect(daemon, {witness: ["deadlocked"]} | dict.fromkeys([*spoiled, *churning], ()))
    for job in spoiled:
        assert job.info(metrics)["source"] == "proc"
        assert metrics.value("omp_threads", **job.labels) == 2
        assert "deadlocked" not in job.conditions(metrics)
    assert metrics.value("hca_exporter_collector_restarts_total", collector="openmp") == 0
    asked = time.monotonic()
    assert daemon.stop() == 0 and time.monotonic() - asked < 9  # with the read still stuck


def test_a_hostile_name_stays_text(exporter, folder, started):
    name = b'a) Z "\\\n\x1b[2J\xff{'
    job = started(Job(folder, build("gcc", "openmp_hostile.c"), "corrupt",
                      env={**PASSIVE, "NAME": os.fsdecode(name)}))
    harness.wait_for(lambda: Path(f"/proc/{job.pid}/comm").read_bytes().startswith(b"a)"))
    metrics = wait_source(exporter(*rig.FLAGS), "memory", job)
    assert job.info(metrics)["command"] == r'a) Z "\\x0a\x1b[2J\xff{'
    assert metrics.value("omp_threads", **job.labels) == 2
    harness.check_with_promtool(metrics)


def test_totals_are_counted_once_across_restarts_and_exec_and_outlast_the_job(
        exporter, folder, started):
    counted = started(Job(folder, build("clang"), "counted", env=PASSIVE, stdin=subprocess.PIPE))
    daemon = exporter(*rig.FLAGS)
    rig.check_counts(daemon, counted)
    again = started(Job(folder, build("clang", "openmp_hostile.c"), "executing", env=PASSIVE))
    wait_source(daemon, "memory", again)
    spent = cpu_seconds(again.pid)
    os.kill(again.pid, signal.SIGUSR1)
    metrics = daemon.wait_value("omp_info", 1, source="memory", command="exe", pid=again.pid)
    assert metrics.value("omp_cpu_seconds_total", command="exe", pid=again.pid) < spent / 2

    os.kill(daemon.children()["openmp"], signal.SIGKILL)
    daemon.wait_value("hca_exporter_collector_restarts_total", 1, collector="openmp")
    counted.popen.stdin.write(b"\n")
    counted.popen.stdin.flush()
    metrics = daemon.wait_value("omp_parallel_regions_total", 3000, **counted.labels)
    daemon.wait_value("omp_cpu_seconds_total", pytest.approx(cpu_seconds(counted.pid), abs=0.011),
                      **counted.labels)

    counted.stop()
    metrics = daemon.wait_value("omp_processes", 0, **counted.labels)
    assert metrics.value("omp_barriers_total", **counted.labels) == 9000
    daemon.wait_until(lambda m: counted.conditions(m) == {})


def test_once_gives_what_one_sample_can(folder, started):
    job = started(Job(folder, build("gcc"), "input_in_region"))
    harness.wait_for(lambda: len(os.listdir(f"/proc/{job.pid}/task")) == 2)
    metrics = harness.wait_for(lambda: (m := harness.once("--no-collector.hca")).value(
        "omp_team_size", **job.labels) == 2 and m)
    assert metrics.value("omp_allowed_cpus", **job.labels) == len(os.sched_getaffinity(0))
    assert job.conditions(metrics) == job.seconds(metrics) == {}
