"""What remembering costs: memory, writes while nothing happens, and samples during a storm."""
import json
import time
from pathlib import Path
from typing import Any

import cost
import report

harness = report.rig("harness")
scripted = report.rig("scripted")
sysfs = report.rig("sysfs")

STORM = 10_000
INTERVAL = 0.1


def bytes_written(pid: int) -> int:
    """By the journal's thread, to any file."""
    return sum(int((task / "io").read_text().split("wchar:")[1].split()[0])
               for task in Path(f"/proc/{pid}/task").iterdir()
               if (task / "comm").read_text().strip() == "journal")


def a_quiet_minute(folder: Path) -> None:
    report.heading("8 mlx5 devices with a journal, one of them sick from the start")
    tree = sysfs.mlx5(folder / "sys", 8)
    with cost.ours(folder, tree.flag, "--no-collector.openmp",
                   f"--state.directory={folder}/quiet") as ours, \
            cost.node_exporter(folder, tree.flag) as peer:
        tree.devices["mlx5_0"].port.set("rate", "100 Gb/sec (1X NDR)")
        time.sleep(6)
        before = sum(map(bytes_written, ours.pids))
        assert before, "the journal's thread was not found"
        cost.cpu_a_second([ours, peer], 15, 4)
        report.figure("bytes written to the journal in a quiet minute",
                      sum(map(bytes_written, ours.pids)) - before, "B", at_most=0)
        mine = report.pss_megabytes(*ours.pids)
        report.figure("PSS", mine, "MB", at_most=9)
        report.ratio("PSS, ours / node_exporter's", mine, report.pss_megabytes(*peer.pids), "MB")


def longest_gap(daemon: Any, began: float, ended: float) -> float:
    """Between two samples of the port, in seconds."""
    query = "collector=hca&table=traffic"
    row = json.loads(daemon.get(f"/api/v1/rows?{query}")[2])["rows"][0]["id"]
    frames = json.loads(daemon.get(f"/api/v1/history?{query}&row={row}")[2])["frames"]
    times = [frame["began"] / 1e9 for frame in frames if began <= frame["began"] / 1e9 <= ended]
    return float(max(later - earlier for earlier, later in zip(times, times[1:])))


def a_storm(folder: Path) -> None:
    report.heading(f"{STORM:,} conditions raised at once and cleared at once")
    tree = sysfs.mlx5(folder / "storm", 8)
    rows = {alarm: [scripted.row(number, alarm=alarm) for number in range(STORM)]
            for alarm in (0, 1)}
    script = scripted.Script(folder, *rows[0], beside=["hca"])
    daemon = harness.Exporter(folder, tree.flag, *script.flags, "--collector.scripted.interval=1s",
                              f"--collector.hca.interval={INTERVAL}s",
                              "--history.max-megabytes=512", f"--state.directory={folder}/stormy")
    try:
        daemon.wait_ready()
        began = time.monotonic()
        time.sleep(8)
        calm = time.monotonic()
        for alarm in (1, 0):
            script.say(*rows[alarm])
            time.sleep(4)
        report.ratio("longest gap between two samples, storm / calm",
                     longest_gap(daemon, calm, time.monotonic()) * 1e3,
                     longest_gap(daemon, began, calm) * 1e3, "ms", at_most=1.2)
        printed = harness.run(harness.BUILD / "hcactl", "events", f"--url={daemon.url}", "alarm")
        report.figure("events in the journal", printed.stdout.count("\n"), at_least=2 * STORM)
    finally:
        daemon.stop()


if __name__ == "__main__":
    with report.scratch() as scratch:
        a_quiet_minute(scratch)
        a_storm(scratch)
