"""Whether sampling keeps time, and what a job on the same core loses to it."""
import json
import os
import statistics
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

import bench_openmp
import cost
import report

harness = report.rig("harness")
sysfs = report.rig("sysfs")

SECONDS = 20
TICK = 10_000_000  # nanoseconds
STREAM = 4e9  # bytes a second, from bench/stream.c


def ask(subject: cost.Subject, route: str, query: str = "") -> Any:
    url = f"http://{subject.address}/api/v1/{route}?collector=hca&table=traffic{query}"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return json.load(response)


def ticks(subject: cost.Subject, began: int, ended: int) -> tuple[float, float]:
    """The percentage of all ports' ticks that were taken, and the 99th percentile of the time in
    microseconds by which two samples' spacing was off."""
    times = [[frame["began"] for frame in
              ask(subject, "history", f"&row={row['id']}&columns=&after={began}")["frames"]
              if frame["began"] < ended] for row in ask(subject, "rows")["rows"]]
    due = sum(round((port[-1] - port[0]) / TICK) + 1 for port in times)
    errors = [abs(later - sooner - TICK) for port in times for sooner, later in zip(port, port[1:])]
    return 100 * sum(map(len, times)) / due, statistics.quantiles(errors, n=100)[-1] / 1e3


def fast_traffic(folder: Path) -> None:
    report.heading("Traffic counters of 8 ports at 100 Hz")
    tree = sysfs.mlx5(folder / "fast", 8)
    for device in tree.devices.values():
        device.port.update({f"counters/{name}": "stream" for name in sysfs.TRAFFIC})
    with cost.ours(folder, tree.flag, "--no-collector.openmp",
                   "--collector.hca.traffic-interval=10ms",
                   prefix=("env", f"LD_PRELOAD={harness.BUILD}/bench/stream.so")) as ours:
        time.sleep(2)
        began, before = time.monotonic_ns(), ours.cpu()
        time.sleep(SECONDS)
        quiet_end, used = time.monotonic_ns(), ours.cpu() - before
        cost.wrk(ours, SECONDS // 2)
        busy_end = time.monotonic_ns()
        peaks = [row["peaks"]["receive_bytes"] for row in ask(ours, "rows")["rows"]]
        quiet, busy = ticks(ours, began, quiet_end), ticks(ours, quiet_end, busy_end)
    report.figure("ticks taken", quiet[0], "%", at_least=99.9)
    report.figure("CPU", 100 * used / SECONDS, "%", at_most=2)
    report.figure("the worst port's peak, off the truth by",
                  100 * max(abs(peak / STREAM - 1) for peak in peaks), "%", at_most=2)
    report.figure("ticks taken while scraped flat out", busy[0], "%", at_least=99.9)
    report.ratio("jitter (p99), scraped flat out / unscraped", busy[1], quiet[1], "us")


def time_lost(folder: Path, pin: tuple[str, ...]) -> float:
    """A fixed loop's run-queue wait, as a percentage of its time on the CPU."""
    loop = "for _ in range(600_000_000): pass\nprint(open('/proc/self/schedstat').read())"
    result = harness.run(*pin, "/usr/bin/python3", "-c", loop, cwd=folder, timeout=300)
    running, waiting = map(int, result.stdout.split()[:2])
    return 100 * waiting / running


def disturbance(folder: Path, beside: str) -> None:
    report.heading(f"A compute loop on the daemon's core: default settings, 8 devices, {beside}")
    pin = ("taskset", "--cpu-list", str(max(os.sched_getaffinity(0))))
    folder.mkdir()
    tree = sysfs.mlx5(folder / "sys", 8)
    alone = time_lost(folder, pin)
    with cost.ours(folder, tree.flag, f"--state.directory={folder}/state", prefix=pin) as ours:
        time.sleep(7)  # every port gets a full read at first, for the length of a hold
        began, before = time.monotonic(), ours.cpu()
        lost = time_lost(folder, pin)
        used = (ours.cpu() - before) / (time.monotonic() - began)
    report.figure("time lost in the run queue", lost, "%", at_most=0.1,
                  detail=f"({alone:.3f} % without the daemon)")
    report.figure("the daemon's share of the core", 100 * used, "%", at_most=0.1,
                  detail="(holds even if other work shares that core)")


def disturbance_in_a_crowd(folder: Path) -> None:
    """The openmp collector's cost follows the number of processes."""
    others = harness.Process(folder, ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))),
                                      sys.executable, "-c", bench_openmp.BYSTANDERS])
    try:
        harness.wait_for(lambda: "ready" in others.log)
        disturbance(folder / "crowd", f"{bench_openmp.OTHERS} more processes")
    finally:
        others.stop()


if __name__ == "__main__":
    with report.scratch() as scratch:
        fast_traffic(scratch)
        disturbance(scratch / "quiet", "nothing else")
        disturbance_in_a_crowd(scratch)
