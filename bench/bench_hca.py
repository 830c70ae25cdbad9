"""What one port's sample costs by each source, in requests to the driver and in system calls."""
import re
from collections import Counter
from pathlib import Path
from typing import Any

import report

guest, harness, ibsim, sysfs = map(report.rig, ["guest", "harness", "ibsim", "sysfs"])

SECONDS = 10
FLAGS = ["--collector.hca.interval=200ms", "--collector.hca.slow-interval=1h"]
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


def guest_collector(machine: Any, *flags: str) -> str:
    daemon = guest.Exporter(machine, *FLAGS, *flags).wait_ready()
    for status in machine.run(f"grep -l 'PPid:.{daemon.pid}$' /proc/[0-9]*/status",
                              check=False).split():
        if "hca.so" in machine.run(f"cat {Path(status).parent}/cmdline", check=False):
            return Path(status).parent.name
    raise AssertionError(daemon.log)


def guest_cpu(machine: Any, collector: str) -> float:
    lines = machine.run(f"cat /proc/{collector}/task/*/schedstat").splitlines()
    return sum(int(line.split()[0]) for line in lines) / 1e6


def in_the_guest(machine: Any) -> None:
    """Both run at once, so that the host's load slows them alike."""
    collectors = {"netlink": guest_collector(machine),
                  "sysfs": guest_collector(machine, "--no-collector.hca.netlink")}
    before = {source: guest_cpu(machine, pid) for source, pid in collectors.items()}
    machine.run(f"sleep {SECONDS}")
    used = {source: guest_cpu(machine, pid) - before[source] for source, pid in collectors.items()}
    for source, pid in collectors.items():
        machine.run(f"timeout 4 /usr/bin/strace -f -yy -s 0 -o /tmp/trace -p {pid}", check=False)
        show_calls(f"{source}, a Soft-RoCE port", machine.run("cat /tmp/trace"), 2)
    report.ratio("the emulated collector's CPU, netlink against sysfs", used["netlink"],
                 used["sysfs"], "ms")


def main() -> None:
    report.heading("One port's sample, by source")
    with report.scratch() as folder:
        on_this_kernel(folder)
        machine = guest.Guest(folder, [*guest.DAEMON, "/usr/bin/strace"])
        try:
            in_the_guest(machine)
        finally:
            machine.stop()


if __name__ == "__main__":
    main()
