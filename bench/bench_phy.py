"""The reads of the physical layer across a simulated fabric of 20,000 ports with optics."""
import collections
import itertools
import time
from pathlib import Path
from typing import Any

import bench_fabric
import report

firmware = report.rig("firmware")
harness = report.rig("harness")
ibsim = report.rig("ibsim")

LEAVES, WIDTH = 125, 40
CYCLE, ROUND = 10, 60  # seconds; the defaults' ratio is ten, which leaves the reads more room
FLAGS = (*ibsim.FABRIC_ONLY, f"--collector.fabric.interval={CYCLE}s")
PHY = ("--collector.fabric.phy", f"--collector.fabric.phy-interval={ROUND}s")


def watch_cycles(folder: Path, fabric: Any, count: int, *flags: str) -> list[float]:
    """How long after its tick each cycle had swept the counters, from the second on."""
    daemon = harness.Exporter(folder, *FLAGS, *flags, "--web.metrics-exclude=ibfabric_port_.*",
                              prefix=fabric.prefix).wait_ready()
    done: dict[float, float] = {}
    try:
        while len(done) <= count:
            metrics = daemon.scrape()
            discovered = metrics.value("ibfabric_discovery_timestamp_seconds")
            done[discovered] = discovered % CYCLE + metrics.value("ibfabric_sweep_duration_seconds")
            time.sleep(CYCLE / 4)
    finally:
        daemon.stop()
    return sorted(itertools.islice(done.values(), 1, None))


def count_series(fabric: Any, *flags: str) -> int:
    text = fabric.run(harness.BUILD / "hca-exporter", "--once", *FLAGS, *flags, timeout=300).stdout
    return int(text.count("\nibfabric_port_"))


def main() -> None:
    with report.scratch() as folder, bench_fabric.simulate(folder, LEAVES, WIDTH) as fabric:
        ports = 4 * LEAVES * WIDTH
        registers = firmware.Firmware(fabric)
        without = watch_cycles(folder, fabric, 5)
        with_phy = watch_cycles(folder, fabric, 3 * ROUND // CYCLE, *PHY)
        requests = registers.requests()
        series = count_series(fabric, *PHY) - count_series(fabric)
    # The last whole cycles, as the wall clock's ticks divide them. A port is read again once an
    # interval has passed, so a cycle may come between.
    to_wall = time.time() - time.monotonic()
    last = (requests[-1].time + to_wall) // CYCLE
    aged = [(last - (each.time + to_wall) // CYCLE, each) for each in requests]
    routine = [(age, each) for age, each in aged if 1 <= age <= ROUND // CYCLE + 1]
    reads = [(age, (each.lid, each.index)) for age, each in routine if each.page == "1600"]
    by_cycle = collections.Counter(age for age, _ in reads)
    report.heading(f"The physical layer: {ports:,} ports, a round in {ROUND} s")
    report.figure("ports read in an interval and a cycle", len({port for _, port in reads}),
                  at_least=ports)
    report.figure("MADs for a port, with the switches' own", len(routine) / len(reads), at_most=4)
    report.ratio("ports read in the busiest cycle / an even share", max(by_cycle.values()),
                 ports * CYCLE / ROUND, "ports", at_most=1.25)
    report.ratio("median time from a tick to the end of its sweep / without",
                 with_phy[len(with_phy) // 2], without[len(without) // 2], "s", at_most=1.2)
    report.figure("series that a healthy port has gained", series / ports, at_most=6)


if __name__ == "__main__":
    main()
