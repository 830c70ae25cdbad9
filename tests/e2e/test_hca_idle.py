"""A quiet port is read when somebody asks, and a fault is found when nobody does.

The idle interval is an hour where only a reader can explain a fresh value.
"""
import concurrent.futures
import json
import os
import signal
import time

import pytest

import harness
import snmp
import sysfs

INTERVAL = 0.2
QUICK = ["--no-collector.openmp", f"--collector.hca.interval={INTERVAL}s", "--collector.hca.hold=0"]
ON_DEMAND = [*QUICK, "--collector.hca.idle-interval=1h"]


def get_json(daemon, route):
    return json.loads(daemon.get(f"/api/v1/{route}")[2])


def samples(daemon, table, row=1):
    """When each began, in seconds. Asking for the history causes none."""
    frames = get_json(daemon, f"history?collector=hca&table={table}&row={row}&columns=")["frames"]
    return [frame["began"] / 1e9 for frame in frames]


def wait_idle(daemon):
    """Until some ticks have passed that read the traffic alone."""
    harness.wait_for(lambda: samples(daemon, "traffic")[-1]
                     > samples(daemon, "port")[-1] + 3 * INTERVAL)


def hang(port, name):
    """Opening a pipe blocks until it has a writer."""
    os.mkfifo(port.path / "pipe")
    os.replace(port.path / "pipe", port.path / name)


def timed(action):
    began = time.monotonic()
    return action(), time.monotonic() - began


@pytest.fixture
def tree(folder):
    return sysfs.mlx5(folder / "sys", 2)


@pytest.mark.alone
@pytest.mark.parametrize("reader", ["scrape", "page", "check", "walk", "summary"])
def test_one_reader_out_of_the_blue_gets_fresh_values(folder, tree, exporter, reader):
    snmp.write_mib(folder)
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS)
    daemon = exporter(tree.flag, *ON_DEMAND, *agent.flags)
    wait_idle(daemon)
    tree.devices["mlx5_0"].port.set("counters/port_rcv_errors", 500)
    wait_idle(daemon)
    if reader == "scrape":
        assert daemon.scrape().value("hca_port_errors_total", device="mlx5_0",
                                     error="receive") == 500
    elif reader == "page":
        rows = get_json(daemon, "rows?collector=hca&table=port")["rows"]
        assert rows[0]["values"]["receive_errors"] == 500
    elif reader == "check":
        result = harness.run(harness.BUILD / "hcactl", "check", f"--url={daemon.url}")
        assert (result.returncode, "link_errors" in result.stdout) == (1, True), result.stdout
    elif reader == "walk":
        assert list(agent.manager.walk("hcaPortReceiveErrors").values()) == ["500", "0"]
    else:
        assert agent.manager.get("hcaSummaryWorstSeverity.0", timeout=5) == "2"


def test_no_number_of_clients_has_a_port_read_more_than_once_an_interval(tree, exporter):
    daemon = exporter(tree.flag, *ON_DEMAND)
    wait_idle(daemon)
    began = time.monotonic()

    def ask(route):
        while time.monotonic() < began + 10 * INTERVAL:
            assert daemon.get(route)[0] == 200
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, ["/metrics", "/api/v1/status"] * 4))
    ended = time.monotonic()
    for table in ["port", "traffic"]:
        count = sum(began < moment < ended for moment in samples(daemon, table))
        assert 2 <= count <= (ended - began) / INTERVAL + 2, table


def test_a_fault_is_notified_with_nobody_looking(folder, tree, started, exporter):
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink)
    daemon = exporter(tree.flag, *QUICK, "--collector.hca.idle-interval=2s", *agent.flags)
    wait_idle(daemon)
    tree.devices["mlx5_1"].port.set("counters/link_downed", 3)
    harness.wait_for(lambda: any(item.get("hcaRaisedCondition") == "flapping"
                                 for item in traps.notifications()))


@pytest.mark.alone
def test_a_hung_adapter_delays_one_scrape_a_little_and_is_stale_in_seconds(tree, exporter):
    daemon = exporter(tree.flag, *ON_DEMAND)
    hung, sound = (device.port for device in tree.devices.values())
    wait_idle(daemon)
    hang(hung, "counters/port_rcv_errors")
    sound.set("counters/port_xmit_wait", 2**31 + 1)
    (_, _, body), seconds = timed(lambda: daemon.get("/metrics"))
    assert seconds < 0.25
    assert harness.Metrics(body.decode()).value("hca_port_transmit_wait_ticks_total",
                                                device="mlx5_1") == 2**31 + 1
    harness.wait_for(lambda: "stale" in daemon.get("/api/v1/events")[2].decode())
    metrics, seconds = timed(daemon.scrape)
    assert seconds < 0.15
    assert metrics.value("hca_port_condition", device="mlx5_0", condition="stale") == 1
    assert not metrics.select("hca_port_driver_events_total", device="mlx5_0")
    assert metrics.value("hca_port_condition", device="mlx5_1", condition="stale") == 0


@pytest.mark.alone
def test_adapters_that_hang_together_leave_the_one_read_after_them_fresh(folder, exporter):
    tree = sysfs.mlx5(folder / "sys", 5)
    daemon = exporter(tree.flag, *ON_DEMAND)
    wait_idle(daemon)
    *hung, last = os.listdir(folder / "sys/class/infiniband")
    for name in hung:
        hang(tree.devices[name].port, "counters/port_rcv_errors")
    tree.devices[last].port.set("counters/port_rcv_errors", 500)
    assert daemon.scrape().value("hca_port_errors_total", device=last, error="receive") == 500


@pytest.mark.alone
def test_a_frozen_collector_delays_one_scrape_and_its_values_go_and_return(tree, exporter):
    daemon = exporter(tree.flag, *ON_DEMAND)
    wait_idle(daemon)
    collector = daemon.children()["hca"]
    os.kill(collector, signal.SIGSTOP)
    try:
        first, second = (timed(lambda: daemon.get("/metrics"))[1] for _ in range(2))
        assert 0.19 < first < 0.25 and second < 0.15
        daemon.wait_value("hca_port_state", None, device="mlx5_0", timeout=6)
    finally:
        frozen = samples(daemon, "port")[-1]
        os.kill(collector, signal.SIGCONT)
    harness.wait_for(lambda: samples(daemon, "port")[-1] > frozen)
    assert daemon.scrape().value("hca_port_state", device="mlx5_0") == 4
    assert "stale" not in daemon.get("/api/v1/events")[2].decode()


def test_a_burn_in_sees_an_error_on_a_quiet_port(tree, started, folder, exporter):
    daemon = exporter(tree.flag, *ON_DEMAND)
    wait_idle(daemon)
    idle = samples(daemon, "port")[-1]
    burn_in = started(harness.Process(folder, [harness.BUILD / "hcactl", "burn-in", "--for=3s",
                                               f"--url={daemon.url}"]))
    harness.wait_for(lambda: sum(moment > idle for moment in samples(daemon, "port")) >= 2)
    tree.devices["mlx5_1"].port.set("counters/port_rcv_errors", 1)
    assert burn_in.popen.wait(60) == 1, burn_in.log
    assert "mlx5_1" in burn_in.log and "mlx5_0" not in burn_in.log
