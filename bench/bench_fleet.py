"""A hundred exporters on loopback, scraped by one real Prometheus that evaluates our rules."""
import contextlib
import time
from pathlib import Path

import cost
import report

harness = report.rig("harness")
prometheus = report.rig("prometheus")
sysfs = report.rig("sysfs")

NODES, DEVICES, INTERVAL, SECONDS, ESTIMATED_NODES = 100, 8, 15, 75, 10_000
RULES = harness.SOURCE / "dashboards/prometheus"


def own_metric(url: str, name: str) -> float:
    text = harness.run("curl", "-sS", "--noproxy", "*", f"{url}/metrics").stdout
    return float(sum(value for _, value in harness.Metrics(text).select(name)))


def body_bytes(subject: cost.Subject, encoding: str) -> int:
    return int(harness.run("curl", "-sS", "--noproxy", "*", "-H", f"Accept-Encoding: {encoding}",
                           "-o", "/dev/null", "-w", "%{size_download}",
                           f"http://{subject.address}/metrics").stdout)


def measure(folder: Path, stack: contextlib.ExitStack) -> None:
    tree = sysfs.mlx5(folder / "sys", DEVICES)
    nodes = [stack.enter_context(cost.ours(folder, tree.flag, "--no-collector.openmp"))
             for _ in range(NODES)]
    rules = [RULES / "alerts.yml", RULES / "recording.yml"]
    server = prometheus.Prometheus(folder, [node.address for node in nodes], f"{INTERVAL}s", rules)
    stack.callback(server.stop)
    harness.wait_for(lambda: server.api("status/buildinfo"))
    idle = report.pss_megabytes(server.pid)
    server.wait_query(f"sum(up) == {NODES}", timeout=120)
    before = report.cpu_seconds(server.pid)
    time.sleep(SECONDS)
    cores = (report.cpu_seconds(server.pid) - before) / SECONDS
    megabytes = report.pss_megabytes(server.pid) - idle
    series = own_metric(server.url, "prometheus_tsdb_head_series") / NODES
    gzipped = body_bytes(nodes[0], "gzip")

    report.heading(f"{NODES} nodes of {DEVICES} devices, scraped every {INTERVAL} s")
    report.figure("scrapes that succeeded", 100 * server.query("avg(avg_over_time(up[5m]))")[0][1],
                  "%", at_least=100)
    report.figure("rule evaluations that failed",
                  own_metric(server.url, "prometheus_rule_evaluation_failures_total"), at_most=0)
    report.figure("series a node, scraped", server.query("avg(scrape_samples_scraped)")[0][1])
    report.figure("series a node, with the rules' and Prometheus's own", series)
    report.figure("bytes a scrape", body_bytes(nodes[0], "identity"))
    report.figure("bytes a scrape, gzipped", gzipped)
    report.figure("Prometheus's CPU", cores, "cores")
    report.figure("Prometheus's memory above idle", megabytes, "MB")

    report.heading(f"An estimate for {ESTIMATED_NODES:,} such nodes: the above, scaled")
    scale = ESTIMATED_NODES / NODES
    report.figure("series", series * ESTIMATED_NODES)
    report.figure("samples a second", series * ESTIMATED_NODES / INTERVAL)
    report.figure("network", gzipped * ESTIMATED_NODES / INTERVAL / 1e6, "MB/s")
    report.figure("CPU", cores * scale, "cores")
    report.figure("memory", megabytes * scale / 1e3, "GB")


if __name__ == "__main__":
    with report.scratch() as scratch, contextlib.ExitStack() as running:
        measure(scratch, running)
