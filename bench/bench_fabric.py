"""The fabric plugin under ibsim: its sweep beside ibqueryerrors and the release, and ten times the
fabric."""
import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import report

harness = report.rig("harness")
ibsim = report.rig("ibsim")
shipping = report.rig("shipping")

CPU = "hca_exporter_collector_cpu_seconds_total"
ROUNDS = 5  # of which the fastest counts, for us and for the peer


@dataclass
class Cost:
    ports: int
    series: int
    scrape_megabytes: float
    sweep_seconds: float
    discovery_seconds: float
    cycle_seconds: float
    cpu_seconds: float  # the collector's, for one cycle
    all_cpu_seconds: float  # with the server's
    server_megabytes: float
    collector_megabytes: float


@contextlib.contextmanager
def simulate(folder: Path, leaves: int, width: int) -> Iterator[Any]:
    """A fat tree of 4 * leaves * width ports."""
    fabric = ibsim.Simulator(folder, ibsim.fat_tree(leaves, hosts_per_leaf=width, spines=width))
    try:
        yield fabric
    finally:
        fabric.stop()


def cycles(daemon: Any) -> Iterator[tuple[Any, float]]:
    """After each cycle, a scrape and the CPU time so far of the server's thread that judges."""
    last = None
    server = daemon.children()["server"]
    while True:
        metrics = daemon.scrape()
        if (stamp := metrics.value(CPU, collector="fabric")) != last:
            last = stamp
            yield metrics, int(Path(f"/proc/{server}/schedstat").read_text().split()[0]) / 1e9
        time.sleep(0.1)


def least_step(totals: list[float]) -> float:
    return min(after - before for before, after in zip(totals, totals[1:]))


def measure(folder: Path, fabric: Any, build: Path = harness.BUILD) -> Cost:
    plan = folder / "plan.ibnd"
    plan.write_text(fabric.run("ibnetdiscover", timeout=300).stdout)
    # Any faster, and the collector's CPU time would be published for two cycles at once.
    flags = (*ibsim.FABRIC_ONLY, "--collector.fabric.interval=1s",
             f"--collector.fabric.plan={plan}")
    # Rendering every port would compete with the sweep for the processor.
    daemon = harness.Exporter(folder, *flags, "--web.metrics-exclude=ibfabric_port_.*",
                              prefix=fabric.prefix, program=build / "hca-exporter")
    try:
        rounds, judging = zip(*itertools.islice(cycles(daemon.wait_ready()), ROUNDS))
        children = daemon.children()
        memory = [report.pss_megabytes(children[role]) for role in ("server", "fabric")]
    finally:
        daemon.stop()
    assert all(metrics.value("ibfabric_sweep_unanswered_ports") == 0 for metrics in rounds)

    def least(family: str, **labels: str) -> float:
        return float(min(metrics.value(family, **labels) for metrics in rounds))

    cpu = [metrics.value(CPU, collector="fabric") for metrics in rounds]
    text = fabric.run(build / "hca-exporter", "--once", *flags, timeout=300).stdout
    return Cost(int(least("ibfabric_sweep_ports")), text.count("\nibfabric_"), len(text) / 1e6,
                least("ibfabric_sweep_duration_seconds"),
                least("ibfabric_discovery_duration_seconds"),
                least("hca_exporter_collector_duration_seconds", collector="fabric"),
                least_step(cpu), least_step(cpu) + (judging[-1] - judging[1]) / (ROUNDS - 2),
                *memory)


def ibqueryerrors_seconds(fabric: Any) -> float:
    def once() -> float:
        began = time.monotonic()
        assert "ports checked" in fabric.run("ibqueryerrors", "--skip-sl", "--data").stdout
        return time.monotonic() - began
    return min(once() for _ in range(ROUNDS))


def beside_ibqueryerrors(folder: Path) -> None:
    with simulate(folder, leaves=128, width=16) as fabric:
        ours = measure(folder, fabric)
        theirs = ibqueryerrors_seconds(fabric)
    report.heading(f"Fabric: {ours.ports:,} simulated ports")
    report.ratio("counter sweep / ibqueryerrors --skip-sl --data", ours.sweep_seconds, theirs, "s",
                 at_most=0.5)
    report.ratio("whole cycle, with discovery / the same", ours.cycle_seconds, theirs, "s",
                 at_most=0.6)


def build_release() -> Path:
    """The tests' own copy is not optimised."""
    source: Path = shipping.build_release(shipping.RELEASES[0], "optimised", lambda source: (
        shipping.make(shipping.configure(source, source), "all")))
    return source / "build"


def beside_release(ours: Cost, theirs: Cost) -> None:
    report.heading(f"Fabric: {ours.ports:,} ports, with all verdicts / the release")
    report.ratio("CPU time for a cycle, the collector's and the server's", ours.all_cpu_seconds,
                 theirs.all_cpu_seconds, "s", at_most=1.2)
    report.ratio("server's memory", ours.server_megabytes, theirs.server_megabytes, "MB")
    report.figure("series that a healthy port has gained",
                  (ours.series - theirs.series) // ours.ports, at_most=1)


def ten_times(folder: Path) -> None:
    # On two cores, the cost of a query doubles or not by where the simulator's threads fall.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with simulate(folder, leaves=25, width=20) as fabric:
        small = measure(folder, fabric)
    with simulate(folder, leaves=250, width=20) as fabric:
        large = measure(folder, fabric)
        beside_release(large, measure(folder, fabric, build_release()))
    report.heading(f"Fabric: {large.ports:,} ports / {small.ports:,} ports")
    for what, field, unit in (("counter sweep, with the simulator's time", "sweep_seconds", "s"),
                              ("discovery, likewise", "discovery_seconds", "s"),
                              ("whole cycle, likewise", "cycle_seconds", "s"),
                              ("collector's CPU time for a cycle", "cpu_seconds", "s"),
                              ("the same, with the server's", "all_cpu_seconds", "s"),
                              ("server's memory", "server_megabytes", "MB"),
                              ("collector's memory", "collector_megabytes", "MB")):
        report.ratio(what, getattr(large, field), getattr(small, field), unit, at_most=12)
    report.figure(f"series for {large.ports:,} healthy ports without FEC", large.series,
                  detail=f"({large.scrape_megabytes:.1f} MB of text)")


def main() -> None:
    with report.scratch() as folder:
        beside_ibqueryerrors(folder)
        ten_times(folder)


if __name__ == "__main__":
    main()
