"""Comparing a fabric with its plan: against the time to discover it, and at ten times the size."""
import resource
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import report

harness = report.rig("harness")
ibsim = report.rig("ibsim")
fabrics = report.rig("topology_fabrics")

PROGRAM = harness.BUILD / "hcactl-topology"
DIRECTORS = harness.SHARED / "topology/cs8500-directors.ibnd"


def generate(directors: int, managed: bool) -> Any:
    """A ring of directors of 60 chips, with 1,560 links each, 720 of them to hosts."""
    fabric = fabrics.Fabric(managed)
    ring = [fabric.director(f"core{number}", leaves=20, spines=20, leaf_chips=2, front=20)
            for number in range(directors)]
    for number, leaves in enumerate(ring):
        for index, leaf in enumerate(leaves):
            fabric.link(leaf, 19, ring[number - 1][index], 20)
            for port in range(1, 19):
                fabric.host(f"node{number}-{index}-{port}", on=(leaf, port))
    return fabric


def fastest(action: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def against_discovery(folder: Path) -> None:
    dump = DIRECTORS
    if not dump.exists():
        dump = folder / "generated.ibnd"
        dump.write_text(generate(6, managed=True).dump())
    links = int(harness.run(PROGRAM, "count", dump).stdout.split()[-1])
    simulator = ibsim.Simulator(folder, harness.run(PROGRAM, "save", dump).stdout,
                                subnet_manager=False)
    try:
        found = folder / "found.ibnd"
        peer = fastest(lambda: found.write_text(simulator.run("ibnetdiscover").stdout), 3)
        live = fastest(lambda: simulator.run(PROGRAM, "diff", dump).check_returncode(), 3)
    finally:
        simulator.stop()
    ours = fastest(lambda: harness.run(PROGRAM, "diff", dump, found).check_returncode(), 9)
    report.ratio(f"read and compare {links:,} links / ibnetdiscover", ours, peer, "s", at_most=0.2)
    report.ratio("discover, read and compare / ibnetdiscover", live, peer, "s")


def cost(folder: Path) -> tuple[float, float]:
    """Of one comparison: CPU seconds, and peak megabytes. A child of ours would inherit our peak,
    so time(1) stands between."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(["time", "--quiet", "--format=%M", PROGRAM, "diff", "--ibnl-path",
                             folder, folder / "plan", folder / "actual"],
                            capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.stdout.count("\n") == 1 and result.stdout.startswith("board"), result
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
            int(result.stderr) * 1024 / 1e6)


def write_case(folder: Path, directors: int, plan: str, managed: bool) -> Path:
    """With one spine board missing."""
    fabric = generate(directors, managed)
    folder = folder / f"{plan}-{directors}"
    folder.mkdir()
    (folder / "plan").write_text(getattr(fabric, plan)())
    (folder / "own.ibnl").write_text(fabric.definition)
    fabric.remove(fabric.find("core1", "S07"))
    (folder / "actual").write_text(fabric.dump())
    return folder


def at_ten_times(folder: Path, what: str, plan: str, managed: bool) -> None:
    small, large = (write_case(folder, directors, plan, managed) for directors in (6, 60))
    runs = [cost(small) + cost(large) for _ in range(7)]
    small_seconds, small_memory, large_seconds, large_memory = (
        min(run[column] for run in runs) for column in range(4))
    report.ratio(f"93,600 / 9,360 links, {what}: time", large_seconds, small_seconds, "s",
                 at_most=12)
    report.ratio(f"93,600 / 9,360 links, {what}: memory", large_memory, small_memory, "MB",
                 at_most=12)


def main() -> None:
    report.heading("Topology")
    with report.scratch() as folder:
        against_discovery(folder)
        at_ten_times(folder, "a dump as plan", "dump", managed=True)
        at_ten_times(folder, ".topo, nameless chips", "topo", managed=False)


if __name__ == "__main__":
    main()
