"""The fabric plugin's counter sweep, live under ibsim and opensm."""
import re
import time
from collections import Counter

import pytest

import harness
import ibsim
import prometheus

FAST = (*ibsim.FABRIC_ONLY, "--collector.fabric.interval=200ms")
PORT_COUNTERS = 0x12
ERRORS = {
    "SymbolErrorCounter": "symbol", "LinkErrorRecoveryCounter": "link_recovery",
    "LinkDownedCounter": "link_downed", "PortRcvErrors": "receive",
    "PortRcvRemotePhysicalErrors": "receive_remote_physical",
    "PortRcvSwitchRelayErrors": "receive_switch_relay", "PortXmitDiscards": "transmit_discard",
    "PortXmitConstraintErrors": "transmit_constraint",
    "PortRcvConstraintErrors": "receive_constraint",
    "LocalLinkIntegrityErrors": "local_link_integrity",
    "ExcessiveBufferOverrunErrors": "excessive_buffer_overrun", "VL15Dropped": "vl15_dropped",
}
PORTS = 12


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree()))


@pytest.fixture
def once(fabric, folder):
    return lambda *flags, host=None: harness.once(*FAST, *flags, prefix=fabric.prefix_at(host),
                                                  cwd=folder)


def places(metrics, family):
    return [(labels["system"], labels["port"]) for labels, _ in metrics.select(family)]


def test_errors_and_traffic_are_what_was_put_in_the_switch(fabric, once):
    fabric.set_counters("leaf1", 2, **{name: index + 1 for index, name in enumerate(ERRORS)})
    fabric.set_counters("leaf1", 2, "PortCountersExtended", PortXmitData=10**15)
    metrics = once()
    port = dict(system="leaf1", board="", chip="U1", port=2)
    assert [metrics.value("ibfabric_port_errors_total", error=error, **port)
            for error in ERRORS.values()] == list(range(1, 13))
    assert metrics.value("ibfabric_port_all_errors_total", **port) == sum(range(1, 13))
    assert 0 <= metrics.value("ibfabric_port_transmit_bytes_total", **port) - 4 * 10**15 < 10**4
    assert metrics.value("ibfabric_port_link_rate_bytes_per_second", **port) == 12.5e9
    assert metrics.value("ibfabric_port_peer_info", peer_system="h3", peer_chip="mlx5_0",
                         peer_port=1, peer_guid="0x0002c90300000400", **port) == 1
    harness.check_with_promtool(metrics)


def test_a_healthy_port_has_the_documented_number_of_series(once):
    def series_per_port(metrics):
        return set(Counter(place for family in metrics.families
                           if family.startswith("ibfabric_port_")
                           for place in places(metrics, family)).values())
    metrics = once()
    assert metrics.value("ibfabric_sweep_ports") == PORTS
    assert series_per_port(metrics) == {10}
    assert series_per_port(once("--collector.fabric.zero-errors")) == {22}


def test_a_counter_at_its_ceiling_is_flagged_and_a_cleared_one_keeps_its_total(exporter, fabric):
    fabric.set_counters("h2", 1, SymbolErrorCounter=65535, PortRcvErrors=100)
    daemon = exporter(*FAST, prefix=fabric.prefix)
    assert daemon.scrape().value("ibfabric_port_counters_overflowed", system="h2", name="symbol")
    fabric.set_counters("h2", 1, SymbolErrorCounter=3)
    metrics = daemon.wait_value("ibfabric_port_errors_total", 65538, system="h2", error="symbol")
    assert metrics.value("ibfabric_port_all_errors_total", system="h2") == 65638
    assert not metrics.select("ibfabric_port_counters_overflowed")


def test_a_port_whose_agent_is_dead_is_absent_and_counted(fabric, once):
    fabric.drop("h3", 1, attribute=PORT_COUNTERS)
    metrics = once()
    assert metrics.value("ibfabric_sweep_unanswered_ports") == 1
    assert places(metrics, "ibfabric_port_read_failures_total") == [("h3", "1")]
    assert len(places(metrics, "ibfabric_port_all_errors_total")) == PORTS - 1


def test_hosts_that_share_a_sweep_read_each_port_once(once):
    shares = [places(once(f"--collector.fabric.shard={number}/2", host=host),
                     "ibfabric_port_receive_bytes_total")
              for number, host in ((1, "h0"), (2, "h3"))]
    assert all(shares)
    assert sorted(shares[0] + shares[1]) == sorted(places(once(), "ibfabric_port_state"))


def test_findings_and_counters_can_each_be_turned_off(once):
    findings = once("--no-collector.fabric.counters")
    counters = once("--no-collector.fabric.findings")
    assert findings.select("ibfabric_findings") and not findings.select("ibfabric_port_state")
    assert counters.select("ibfabric_port_state") and not counters.select("ibfabric_findings")


def test_a_large_sweep_survives_a_fabric_that_stalls(exporter, folder, started):
    """Each stall lets the transport put as much in flight as it ever does."""
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=20, hosts_per_leaf=20)))
    daemon = exporter(*ibsim.FABRIC_ONLY, "--collector.fabric.interval=10ms",
                      "--web.metrics-exclude=ibfabric_port_", prefix=fabric.prefix)
    for _ in range(20):
        fabric.pause()
        time.sleep(0.06)
        fabric.resume()
        time.sleep(0.01)
    fabric.drop("h399", 1, attribute=PORT_COUNTERS)
    metrics = daemon.wait_value("ibfabric_sweep_unanswered_ports", 1)
    assert metrics.value("ibfabric_sweep_ports") == 840
    assert metrics.value("hca_exporter_collector_restarts_total", collector="fabric") == 0


def test_a_hostile_description_stays_a_label(folder, started):
    net = ibsim.fat_tree()
    net.nodes["h3"]["description"] = "a\\b{c}=\x1b[2J mlx5_0"
    fabric = started(ibsim.Simulator(folder, net))
    metrics = harness.once(*FAST, prefix=fabric.prefix, cwd=folder)
    assert "\x1b" not in metrics.text
    assert len(metrics.select("ibfabric_port_state")) == PORTS
    harness.check_with_promtool(metrics)


@pytest.mark.slow
def test_prometheus_sees_a_ports_first_error(exporter, fabric, folder, started):
    fabric.set_counters("h1", 1, SymbolErrorCounter=50)  # from before; not news
    daemon = exporter(*FAST, prefix=fabric.prefix)
    server = started(prometheus.Prometheus(folder, [daemon.address]))

    def query(expression):
        return [labels for labels, _ in server.query(expression)]

    by_port, by_kind = re.findall(r"```promql\n(.*?)```",
                                  (harness.SOURCE / "docs/fabric.md").read_text(), re.DOTALL)[:2]
    server.wait_query("count_over_time(ibfabric_chips[10m]) >= 2")
    assert query(by_port) == query(by_kind) == []

    fabric.set_counters("leaf1", 2, PortRcvErrors=1)
    found = harness.wait_for(lambda: query(by_port))
    assert [(row["system"], row["port"], row["peer_system"]) for row in found] == [
        ("leaf1", "2", "h3")]
    assert [(row["system"], row["error"]) for row in query(by_kind)] == [("leaf1", "receive")]
    new_series = 'ibfabric_port_errors_total{error="receive"}'
    server.wait_query(f"count_over_time({new_series}[10m]) > 1")
    assert query("increase(ibfabric_port_errors_total[10m]) > 0") == []  # why the sum is there
