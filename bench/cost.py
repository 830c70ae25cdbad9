"""Runs us and node_exporter on the same tree, and measures what each costs."""
import contextlib
import http.client
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import report

harness = report.rig("harness")


@dataclass
class Subject:
    address: str
    pids: list[int]

    def cpu(self) -> float:
        return report.cpu_seconds(*self.pids)

    def switches(self) -> int:
        """Times that a thread went to sleep, which is how often one woke."""
        return sum(int(line.split()[1]) for pid in self.pids
                   for path in Path(f"/proc/{pid}/task").glob("*/status")
                   for line in path.read_text().splitlines() if line.startswith("voluntary_ctxt"))


@contextlib.contextmanager
def ours(folder: Path, *flags: str, prefix: tuple[str, ...] = ()) -> Iterator[Subject]:
    daemon = harness.Exporter(folder, *flags, prefix=prefix)
    try:
        daemon.wait_ready()
        yield Subject(daemon.address, [daemon.pid, *daemon.children().values()])
    finally:
        daemon.stop()


@contextlib.contextmanager
def node_exporter(folder: Path, sysfs_flag: str) -> Iterator[Subject]:
    address = f"127.0.0.1:{harness.free_port()}"
    peer = harness.Process(folder, [
        "prometheus-node-exporter", f"--web.listen-address={address}", sysfs_flag,
        "--collector.disable-defaults", "--collector.infiniband"])
    try:
        harness.wait_for(lambda: "Listening on" in peer.log)
        yield Subject(address, [peer.pid])
    finally:
        peer.stop()


def wrk(subject: Subject, seconds: int) -> int:
    """Scrapes flat out, and returns how many times."""
    output = harness.run("wrk", "-t1", "-c2", f"-d{seconds}s", "--timeout", "30s",
                         f"http://{subject.address}/metrics", timeout=seconds + 60).stdout
    count = re.search(r"(\d+) requests in", output)
    assert count and "Non-2xx" not in output, output
    return int(count[1])


def cpu_for_a_scrape(subject: Subject, seconds: int) -> float:
    before = subject.cpu()
    scrapes = wrk(subject, seconds)
    return (subject.cpu() - before) / scrapes


def cpu_a_second(subjects: list[Subject], period: int, scrapes: int) -> list[float]:
    """Scrapes them in turn with gzip, once a period, each over a kept connection."""
    connections = [http.client.HTTPConnection(subject.address) for subject in subjects]
    before = [subject.cpu() for subject in subjects]
    began = time.monotonic()
    for turn in range(scrapes * len(subjects)):
        connection = connections[turn % len(subjects)]
        connection.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
        assert connection.getresponse().read().startswith(b"\x1f\x8b")
        time.sleep(max(0, began + (turn + 1) * period / len(subjects) - time.monotonic()))
    for connection in connections:
        connection.close()
    seconds = period * scrapes
    return [(subject.cpu() - start) / seconds for subject, start in zip(subjects, before)]
