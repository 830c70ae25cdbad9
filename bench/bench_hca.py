"""What one port's sample costs by each source, in requests to the driver and in system calls."""
import contextlib
import re
import threading
import time
from pathlib import Path
from typing import Any

import report

guest, harness, ibsim, sysfs = map(report.rig, ["guest", "harness", "ibsim", "sysfs"])

SECONDS = 10
FLAGS = ["--collector.hca.interval=200ms", "--collector.hca.slow-interval=1h",
         "--collector.hca.idle-interval=200ms"]
QUIET_SECONDS, SCRAPE_PERIOD = 120, 15
# In strace's output: a read of a sysfs file, a netlink request, and a MAD on its way to ibsim.
REQUESTS = {"files": r"pread64\(", "netlink": r"sendto\(\d+<NETLINK",
            "MADs": r"write\(\d+<UNIX.*, 288"}
PORT_FILE = r"pread64\(\d+<[^>]*/ports/"
TICK = r'openat\(.*/class/infiniband", '
RATE_READ = r"pread64\(\d+<[^>]*/rate>"


def show_calls(source: str, trace: str, mark: str, at_most: float | None = None) -> None:
    """`mark` occurs once in each port's sample. The calls include the collector's own."""
    marks = list(re.finditer(mark, trace))
    samples = len(marks) - 1
    assert samples > 0, trace[-2000:]
    whole = trace[marks[0].start():marks[-1].start()]
    requests = {kind: round(len(re.findall(pattern, whole)) / samples)
                for kind, pattern in REQUESTS.items()}
    calls = len(re.findall(r"^\d+ +\w+\(", whole, re.MULTILINE))
    report.figure(f"{source}: requests to the driver", sum(requests.values()), at_most=at_most,
                  detail=", ".join(f"{kind} {count}" for kind, count in requests.items() if count))
    report.figure(f"{source}: system calls", calls / samples)


def trace_collector(folder: Path, *flags: str, prefix: Any = ()) -> str:
    daemon = harness.Exporter(folder, "--no-collector.openmp", *FLAGS, *flags, prefix=prefix)
    try:
        collector = daemon.wait_ready().children()["hca"]
        tracer = harness.Process(folder, ["strace", "-f", "-yy", "-o", "trace", "-p", collector])
        trace = folder / "trace"
        harness.wait_for(lambda: trace.exists()
                         and len(re.findall(TICK, trace.read_text())) > 12)
        tracer.stop()
        return trace.rename(folder / "finished").read_text()
    finally:
        daemon.stop()


def on_this_kernel(folder: Path) -> None:
    show_calls("sysfs, 8 generated mlx5 ports",
               trace_collector(folder, sysfs.mlx5(folder / "sys", 8).flag), RATE_READ)
    fabric = ibsim.Simulator(folder, ibsim.fat_tree(), host="h0")
    try:
        show_calls("MADs, one port under ibsim", trace_collector(folder, prefix=fabric.prefix),
                   TICK, at_most=5)
    finally:
        fabric.stop()


def keep_busy(tree: Any, done: threading.Event) -> None:
    while not done.wait(0.25):
        for device in tree.devices.values():
            for name in sysfs.TRAFFIC:
                device.port.add(f"counters/{name}", 1000)


def quiet_ports(folder: Path) -> None:
    """At default settings, so the slow sources count too. All the daemons run at once."""
    report.heading("Requests to the driver a second, for a port without errors, scraped every 15 s")
    still, busy = (sysfs.mlx5(folder / name, 1) for name in ("still", "busy"))
    done = threading.Event()
    with contextlib.ExitStack() as stack:
        def started(process: Any) -> Any:
            stack.callback(process.stop)
            return process
        (folder / "quiet").mkdir()
        fabric = started(ibsim.Simulator(folder / "quiet", ibsim.fat_tree(), host="h0"))
        cases = {"sysfs, no traffic": (7, [still.flag], ()),
                 "sysfs, with traffic": (7, [busy.flag], ()),
                 "MADs with narrow error counters, under ibsim": (2.5, [], fabric.prefix)}
        daemons = [started(harness.Exporter(folder / "quiet", "--no-collector.openmp", *flags,
                                            prefix=prefix)).wait_ready()
                   for _, flags, prefix in cases.values()]
        threading.Thread(target=keep_busy, args=(busy, done)).start()
        stack.callback(done.set)

        def scrape_for(seconds: int) -> None:
            for _ in range(seconds // SCRAPE_PERIOD):
                for daemon in daemons:
                    daemon.scrape()
                time.sleep(SCRAPE_PERIOD - (time.monotonic() - began) % SCRAPE_PERIOD)
        began = time.monotonic()
        scrape_for(3 * SCRAPE_PERIOD)  # until the idle reads are in step with the scrapes
        tracers = [harness.Process(folder, ["strace", "-f", "-yy", "-o", f"quiet{number}", "-p",
                                            daemon.children()["hca"]])
                   for number, daemon in enumerate(daemons)]
        scrape_for(QUIET_SECONDS)
        for tracer in tracers:
            tracer.stop()
    for number, (name, (target, _, _)) in enumerate(cases.items()):
        trace = (folder / f"quiet{number}").read_text()
        count = len(re.findall("|".join([PORT_FILE, REQUESTS["netlink"], REQUESTS["MADs"]]), trace))
        report.figure(name, count / QUIET_SECONDS, at_most=target)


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
        machine.run(f"timeout 6 /usr/bin/strace -f -yy -s 0 -o /tmp/trace -p {pid}", check=False)
        show_calls(f"{source}, 2 Soft-RoCE ports", machine.run("cat /tmp/trace"), RATE_READ)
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
        quiet_ports(folder)


if __name__ == "__main__":
    main()
