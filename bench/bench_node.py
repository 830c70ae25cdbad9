"""What the daemon costs a node, beside node_exporter with only its InfiniBand collector."""
import time
from pathlib import Path

import cost
import report

sysfs = report.rig("sysfs")

QUIET = "--no-collector.openmp"
# CPU at a scrape every 15 s, CPU for one scrape, and PSS.
TARGETS = {8: (1.0, 1 / 40, 0.45), 128: (0.75, 1 / 200, 0.6)}


def beside_node_exporter(folder: Path, devices: int) -> None:
    report.heading(f"{devices} mlx5 devices, ours / node_exporter's")
    idle_target, scrape_target, memory_target = TARGETS[devices]
    tree = sysfs.mlx5(folder / f"sys{devices}", devices)
    flags = (tree.flag, QUIET, f"--state.directory={folder}/state{devices}")
    with cost.ours(folder, *flags) as ours, cost.node_exporter(folder, tree.flag) as peer:
        def memory(what: str) -> None:
            report.ratio(what, report.pss_megabytes(*ours.pids), report.pss_megabytes(*peer.pids),
                         "MB", at_most=memory_target)
        cost.cpu_a_second([ours, peer], 15, 2)  # until both have settled
        mine, theirs = cost.cpu_a_second([ours, peer], 15, 4)
        report.ratio("CPU a second, scraped every 15 s", mine * 1e3, theirs * 1e3, "ms",
                     at_most=idle_target)
        memory("PSS, scraped every 15 s")
        mine, theirs = cost.cpu_a_second([ours, peer], 1, 60)
        report.ratio("CPU a second, scraped at 1 Hz with gzip", mine * 1e3, theirs * 1e3, "ms",
                     at_most=0.4)
        memory("PSS, scraped at 1 Hz, with the rings full")
        report.ratio("CPU for one scrape, under wrk", cost.cpu_for_a_scrape(ours, 4) * 1e3,
                     cost.cpu_for_a_scrape(peer, 4) * 1e3, "ms", at_most=scrape_target)
        before = ours.switches()
        time.sleep(5)
        report.figure("our wake-ups a second, unscraped", (ours.switches() - before) / 5)


def ten_times_the_devices(folder: Path) -> None:
    report.heading("250 devices / 25 devices")
    small, large = (sysfs.mlx5(folder / f"scale{count}", count) for count in (25, 250))
    # A window of 10 s fills sooner, and its rings scale as the default's do.
    flags = (QUIET, "--rate.window=10s", "--history.duration=10s")
    with cost.ours(folder, small.flag, *flags) as few, cost.ours(folder, large.flag, *flags) as lot:
        more, less = cost.cpu_a_second([lot, few], 1, 15)
        report.ratio("CPU a second, scraped at 1 Hz", more * 1e3, less * 1e3, "ms", at_most=12)
        report.ratio("PSS", report.pss_megabytes(*lot.pids), report.pss_megabytes(*few.pids), "MB",
                     at_most=12)


if __name__ == "__main__":
    with report.scratch() as scratch:
        for count in TARGETS:
            beside_node_exporter(scratch, count)
        ten_times_the_devices(scratch)
