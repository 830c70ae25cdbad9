"""Reads the dashboards as Grafana would, and builds a small sick cluster for them to show."""
import http.server
import json
import re
import threading
import time

import firmware
import harness
import ibsim
import openmp_rig
import sysfs
import traces
from desk import FABRIC_PHY, PHY, QUICK, BitErrors, Traffic
from prometheus import Prometheus

FOLDER = harness.SOURCE / "dashboards"
RULES = [FOLDER / f"prometheus/{name}.yml" for name in ("links", "recording", "alerts", "drift")]
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("grafana/*.json"))}
PANELS = [(name, panel) for name, board in BOARDS.items() for panel in board["panels"]
          if panel["type"] != "row"]
ANNOTATIONS = [(name, each) for name, board in BOARDS.items()
               for each in board["annotations"]["list"]]


def expand(query, **variables):
    return re.sub(r"\$(\w+)", lambda match: str(variables[match[1]]), query)


def metrics_in(query):
    """Every word with a _ or a : that is no string, label, variable or function."""
    query = re.sub(r'"[^"]*"|\$\w+', "", query)
    query = re.sub(r"\{.*?\}|\b(?:(?:count_values )?by|on|without|ignoring|group_\w+) \(.*?\)", "",
                   query, flags=re.DOTALL)
    return set(re.findall(r"\b[a-z]\w*[_:][\w:]+(?![\w:(])", query))


def catalogue(daemon):
    """(table, column) for all that the daemon's plugins declare."""
    status = json.loads(daemon.get("/api/v1/status")[2])
    return [(table, column) for collector in status["collectors"]
            for table in collector["tables"] for column in table["columns"]]


class StandIn(http.server.HTTPServer):
    """Neither ibsim nor a generated tree has FEC or pause counters. This serves them, rising, under
    the names and keys that the daemon declares. It also puts two batch jobs on the cluster."""
    JOBS = """hca_job_info{instance="head",job_id="7",user="ada"} 1
hca_job_start_timestamp_seconds{instance="head",job_id="7"} 1700000000
hca_job_info{instance="compute",job_id="8",user="bob"} 1
hca_device_queue_pairs{instance="compute",job_id="8",device="mlx5_0",command="hydro"} 4
"""
    WANTED = re.compile("fec_uncorrectable|pause_seconds")

    def __init__(self, daemon):
        series = [column["metric"] + "{" + ",".join(f'{key}="1"' for key in table["keys"]) + "}"
                  for table, column in catalogue(daemon)
                  if self.WANTED.search(column.get("metric", ""))]
        series.append('hca_port_fec_uncorrectable_blocks_total{instance="head",device="ibsim0",'
                      'port="1"}')
        peers = "".join(
            column["metric"] + "{" + "".join(f'{key}="1",' for key in table["keys"])
            + 'peer_system="1",peer_chip="1",peer_port="1"} 1\n'
            for table, column in catalogue(daemon)
            if column["name"] == "peer_port" and column.get("metric", "").endswith("_peer_info"))

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                rising = "".join(f"{name} {time.monotonic() / 10}\n" for name in series)
                self.wfile.write((rising + peers + StandIn.JOBS).encode())

            def log_message(self, *words):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class Cluster:
    """compute: generated adapters, OpenMP jobs and traces. head: on ibsim, watching the fabric.
    gone: a node whose exporter has stopped."""

    def __init__(self, folder, started, exporter, load=lambda index, seconds: (100, 50), ports=2):
        self.tree = sysfs.mlx5(folder / "sys", ports)
        self.tree.devices["mlx5_0"].set("device/hwmon/hwmon0/temp1_input", 61000)
        self.ports = [device.port for device in self.tree.devices.values()]
        started(Traffic(self.ports[:-1], load))
        started(openmp_rig.Job(folder, openmp_rig.build("gcc"), "lock_order"))
        traces.arcane(folder / "runs/hydro")
        self.compute = exporter(self.tree.flag, *QUICK, *openmp_rig.FLAGS[1:], "--collector.otf2",
                                f"--collector.otf2.directory={folder}/runs",
                                "--collector.otf2.interval=200ms")
        self.fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(spines=2), host="h0"))
        registers = started(firmware.Firmware(self.fabric))
        registers.module("h0", 1, serial="HOST-END", celsius=61)
        started(BitErrors(registers, "h0", 1))
        started(self.fabric.manager("h1"))
        (folder / "plan").write_text(self.fabric.run("ibnetdiscover").stdout)
        self.head = exporter("--no-collector.openmp", "--collector.fabric", *PHY, *FABRIC_PHY,
                             "--collector.hca.bit-error-limit=1",
                             "--collector.fabric.bit-error-limit=1",
                             "--collector.fabric.timeout=10s", "--collector.fabric.interval=500ms",
                             f"--collector.fabric.plan={folder}/plan", prefix=self.fabric.prefix)
        gone = exporter("--no-collector.hca", "--no-collector.openmp")
        targets = {"compute": self.compute, "head": self.head, "gone": gone,
                   "stand-in": started(StandIn(self.head))}
        self.prometheus = started(Prometheus(folder, [], interval="1s", rules=RULES, job={
            "honor_labels": True,
            "static_configs": [{"targets": [target.address], "labels": {"instance": name}}
                               for name, target in targets.items()]}))
        self.prometheus.wait_query("count(up == 1) == 4")
        gone.stop()
        self.rounds = 0

    def fall_ill(self):
        """Each call adds more errors."""
        self.rounds += 1
        self.ports[-1].down()
        self.ports[-1].set("counters/link_downed", min(self.rounds, 2))
        self.ports[0].add("counters/symbol_error", 150)
        self.ports[0].add("counters/port_xmit_wait", 10**6)
        self.ports[0].add("hw_counters/local_ack_timeout_err", 3)
        self.fabric.unlink("h3")
        for node, port in (("h0", 1), ("leaf0", 3)):
            self.fabric.set_counters(node, port, SymbolErrorCounter=150 * self.rounds,
                                     PortXmitWait=10**6 * self.rounds)
