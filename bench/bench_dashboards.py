"""What the fleet dashboard's first panels, and the alerts, cost Prometheus at 2,000 nodes. The
nodes are one healthy exporter and one sick one, scraped under many names."""
import contextlib
import json
import signal
import time
from pathlib import Path
from typing import Any

import cost
import report

dashboards = report.rig("dashboards")
harness = report.rig("harness")
prometheus = report.rig("prometheus")
sysfs = report.rig("sysfs")
yaml = report.rig("yaml")

NODES, SICK_NODES, DEVICES, REPEATS = 2000, 20, 8, 5
FIRST_PANELS = 7  # the counts, and the list of conditions
READ = "condition|_info$|^hca_port_state$|^hca_exporter_collector"
# A generated tree has no cables, so two other series of each port stand for theirs.
CABLES = [
    {"source_labels": ["__name__"], "regex": f"hca_port_{spare}", "target_label": "__name__",
     "replacement": f"hca_port_{name}"}
    for spare, name in [("source_info", "cable_info"), ("info", "peer_info")]
] + [{"source_labels": ["__name__", "instance", "device"], "regex": "hca_port_cable_info;(.*)",
      "target_label": "cable"}]


def start_fleet(folder: Path, stack: contextlib.ExitStack) -> tuple[Any, float]:
    """A Prometheus that has stopped scraping, and a time at which it had all nodes."""
    trees = [sysfs.mlx5(folder / name, DEVICES) for name in ("well", "sick")]
    well, sick = (stack.enter_context(cost.ours(
        folder, tree.flag, "--no-collector.openmp", f"--web.metrics-include={READ}"))
        for tree in trees)
    trees[1].devices["mlx5_0"].port.down()
    trees[1].devices["mlx5_1"].port.add("counters/symbol_error", 500)
    server = prometheus.Prometheus(folder, [], "20s", job={
        "metric_relabel_configs": CABLES, "static_configs": [
            {"targets": [(sick if number < SICK_NODES else well).address],
             "labels": {"instance": f"node{number}"}} for number in range(NODES)]})
    stack.callback(server.stop)
    server.wait_query(f"sum(up) == {NODES} and count(hca_port_condition_info) == {2 * SICK_NODES}",
                      timeout=300)
    whole = time.time()
    server.config.write_text(json.dumps({}))
    server.popen.send_signal(signal.SIGHUP)
    harness.wait_for(lambda: not server.api("targets")["activeTargets"], timeout=120)
    return server, whole


def cpu_seconds(server: Any, when: float, queries: list[str]) -> float:
    before = report.cpu_seconds(server.pid)
    for query in queries * REPEATS:
        server.api("query", query=query, time=when)
    return (report.cpu_seconds(server.pid) - before) / REPEATS


def measure(folder: Path, stack: contextlib.ExitStack) -> None:
    server, when = start_fleet(folder, stack)
    report.heading(f"Prometheus's CPU at {NODES:,} nodes of {DEVICES} ports, {SICK_NODES} sick")
    for panel in dashboards.BOARDS["hca-fleet"]["panels"][:FIRST_PANELS]:
        queries = [dashboards.expand(target["expr"], job="hca") for target in panel["targets"]]
        report.figure(f"the panel {panel['title']}", cpu_seconds(server, when, queries), "s",
                      at_most=0.5)
    groups = yaml.safe_load((dashboards.FOLDER / "prometheus/alerts.yml").read_text())["groups"]
    report.figure("the queries of alerts.yml, once", cpu_seconds(
        server, when, [rule["expr"] for group in groups for rule in group["rules"]]), "s")


if __name__ == "__main__":
    with report.scratch() as scratch, contextlib.ExitStack() as running:
        measure(scratch, running)
