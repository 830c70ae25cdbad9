"""What one port's sample costs by each source, in requests to the driver and in system calls."""
import re
from collections import Counter
from pathlib import Path
from typing import Any

import report

guest, harness, ibsim, sysfs = map(report.rig, ["guest", "harness", "ibsim", "sysfs"])

SAMPLES, INTERVAL = 25, 0.2
FLAGS = [f"--collector.hca.interval={INTERVAL}s", "--collector.hca.slow-interval=1h"]
# In strace's output: a read of a sysfs file, a netlink request, and a MAD on its way to ibsim.
REQUESTS = {"files": r"pread64\(", "netlink": r"sendto\(\d+<NETLINK",
            "MADs": r"write\(\d+<UNIX.*, 288"}
SAMPLE_START = r'openat\(.*/class/infiniband", '


def show_calls(source: str, trace: str, ports: int, at_most: float | None = None) -> None:
    """Of the median sample."""
    samples = re.split(SAMPLE_START, trace)[2:-1]
    assert len(samples) > 5, trace[-2000:]
    counts = sorted((len(re.findall(r"^\d+ +\w+\(", sample, re.MULTILINE)), sample)
                    for sample in samples)
    calls, typical = counts[len(counts) // 2]
    requests = Counter({kind: len(re.findall(pattern, typical)) / ports
                        for kind, pattern in REQUESTS.items()})
    report.figure(f"{source}: requests to the driver", sum(requests.values()), at_most=at_most,
                  detail=", ".join(f"{count:g} {kind}" for kind, count in (+requests).items()))
    report.figure(f"{source}: system calls", calls / ports,
                  detail=f"with the collector's own, shared by {ports}")


def trace_collector(folder: Path, *flags: str, prefix: Any = ()) -> str:
    daemon = harness.Exporter(folder, "--no-collector.openmp", *FLAGS, *flags, prefix=prefix)
    try:
        collector = daemon.wait_ready().children()["hca"]
        tracer = harness.Process(folder, ["strace", "-f", "-yy", "-o", "trace", "-p", collector])
        trace = folder / "trace"
        harness.wait_for(lambda: trace.exists()
                         and len(re.findall(SAMPLE_START, trace.read_text())) > 12)
        tracer.stop()
        return trace.rename(folder / "finished").read_text()
    finally:
        daemon.stop()


def on_this_kernel(folder: Path) -> None:
    show_calls("sysfs, a generated mlx5 port",
               trace_collector(folder, sysfs.mlx5(folder / "sys", 8).flag), 8)
    fabric = ibsim.Simulator(folder, ibsim.fat_tree(), host="h0")
    try:
        show_calls("MADs, under ibsim", trace_collector(folder, prefix=fabric.prefix), 1, at_most=5)
    finally:
        fabric.stop()


def in_the_guest(machine: Any, source: str, *flags: str) -> float:
    """Returns the collector's CPU time for a sample, in microseconds."""
    daemon = guest.Exporter(machine, *FLAGS, *flags).wait_ready()
    collector = machine.run("grep -la 'hca[.]so' /proc/[0-9]*/cmdline").split("/")[2]
    times = f"cat /proc/{collector}/task/*/schedstat"
    lines = machine.run(f"sleep 1; {times}; sleep {SAMPLES * INTERVAL}; {times}").splitlines()
    nanoseconds = [int(line.split()[0]) for line in lines]
    half = len(nanoseconds) // 2
    machine.run(f"timeout 4 /usr/bin/strace -f -yy -s 0 -o /tmp/trace -p {collector}", check=False)
    show_calls(f"{source}, a Soft-RoCE port", machine.run("cat /tmp/trace"), 2)
    daemon.stop()
    return (sum(nanoseconds[half:]) - sum(nanoseconds[:half])) / SAMPLES / 1000


def main() -> None:
    report.heading("One port's sample, by source")
    with report.scratch() as folder:
        on_this_kernel(folder)
        machine = guest.Guest(folder, [*guest.DAEMON, "/usr/bin/strace"])
        try:
            by_netlink = in_the_guest(machine, "netlink")
            by_sysfs = in_the_guest(machine, "sysfs", "--no-collector.hca.netlink")
        finally:
            machine.stop()
    report.ratio("the emulated collector's CPU, netlink against sysfs", by_netlink, by_sysfs,
                 "µs a sample")


if __name__ == "__main__":
    main()
