"""What watching OpenMP jobs costs, at default settings: the collector's CPU and the job's speed."""
import contextlib
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import report

harness = report.rig("harness")
rig = report.rig("openmp_rig")

JOBS, THREADS, OTHERS = 16, 8, 500
WATCH_SECONDS, RACE_SECONDS = 18, 16

# One in five wakes up twice a second. All end with their parent.
BYSTANDERS = f"""
import os, select
ended, alive = os.pipe()
for index in range({OTHERS} - 1):
    if os.fork() == 0:
        os.close(alive)
        while not select.select([ended], [], [], None if index % 5 else 0.5)[0]:
            pass
        os._exit(0)
print("ready", flush=True)
select.select([], [], [])
"""


def start(stack: contextlib.ExitStack, process: Any) -> Any:
    stack.callback(process.stop)
    return process


def percent_of_a_core(pid: int, seconds: float) -> float:
    before, began = report.cpu_seconds(pid), time.monotonic()
    time.sleep(seconds)
    return 100 * (report.cpu_seconds(pid) - before) / (time.monotonic() - began)


def collector_cost(folder: Path) -> None:
    with contextlib.ExitStack() as stack:
        others = start(stack, harness.Process(folder, [sys.executable, "-c", BYSTANDERS]))
        harness.wait_for(lambda: "ready" in others.log)
        daemon = start(stack, harness.Exporter(folder)).wait_ready()
        collector = daemon.children()["openmp"]
        report.figure(f"collector, no job among {OTHERS} processes",
                      percent_of_a_core(collector, 6), "% core")
        settings = {**rig.PASSIVE, "OMP_NUM_THREADS": str(THREADS)}
        jobs = [start(stack, rig.Job(folder, rig.build(compiler), "balanced", env=settings))
                for compiler in ("gcc", "clang") * (JOBS // 2)]
        for job in jobs:
            daemon.wait_value("omp_team_size", THREADS, **job.labels)
        report.figure(f"collector, {JOBS} processes of {THREADS} threads among {OTHERS}",
                      percent_of_a_core(collector, WATCH_SECONDS), "% core", at_most=0.5)
        report.figure("collector's memory", report.pss_megabytes(collector), "MB")


def lap(job: Any) -> float:
    done = job.log.count("\n")
    job.popen.stdin.write(b"\n")
    job.popen.stdin.flush()
    harness.wait_for(lambda: job.log.count("\n") > done, timeout=60)
    return float(job.log.split()[-1])


def signal_all(pids: list[int], number: int) -> None:
    for pid in pids:
        os.kill(pid, number)


def slowdown(folder: Path, compiler: str) -> None:
    """One job runs laps, with the exporter stopped for every other one, so that drift cancels."""
    with contextlib.ExitStack() as stack:
        daemon = start(stack, harness.Exporter(folder)).wait_ready()
        pids = list(daemon.children().values())  # each collector has a process group of its own
        stack.callback(signal_all, pids, signal.SIGCONT)
        job = start(stack, rig.Job(folder, rig.build(compiler), "timed", stdin=subprocess.PIPE))
        lap(job)
        daemon.wait_value("omp_info", 1, source="memory", **job.labels)
        ratios: list[float] = []
        deadline = time.monotonic() + RACE_SECONDS
        while time.monotonic() < deadline or len(ratios) < 3:
            watched = lap(job)
            signal_all(pids, signal.SIGSTOP)
            ratios.append(100 * (watched / lap(job) - 1))
            signal_all(pids, signal.SIGCONT)
        low, median, high = statistics.quantiles(ratios)
        report.figure(f"a watched job from {compiler} slows by", median, "%", at_most=1,
                      detail=f"(median of {len(ratios)} pairs; quartiles {low:.2f}, {high:.2f})")


def main() -> None:
    report.heading("OpenMP")
    with report.scratch() as folder:
        collector_cost(folder)
        for compiler in ("gcc", "clang"):
            slowdown(folder, compiler)


if __name__ == "__main__":
    main()
