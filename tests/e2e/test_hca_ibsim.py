"""The hca plugin by MADs, on a simulated fabric."""
import re

import pytest

import harness
import ibsim
import sysfs

QUICK = ["--no-collector.openmp", "--collector.hca.interval=100ms"]
# perfquery's name, the `error` label, and a value that fits the field.
INJECTED = [
    ("SymbolErrorCounter", "symbol", 7701), ("LinkErrorRecoveryCounter", "link_recovery", 202),
    ("LinkDownedCounter", "link_downed", 3), ("PortRcvErrors", "receive", 404),
    ("PortRcvRemotePhysicalErrors", "receive_remote_physical", 505),
    ("PortRcvSwitchRelayErrors", "receive_switch_relay", 606),
    ("PortXmitDiscards", "transmit_discard", 707),
    ("PortXmitConstraintErrors", "transmit_constraint", 88),
    ("PortRcvConstraintErrors", "receive_constraint", 99),
    ("LocalLinkIntegrityErrors", "local_link_integrity", 10),
    ("ExcessiveBufferOverrunErrors", "excessive_buffer_overrun", 11),
    ("VL15Dropped", "vl15_dropped", 1212),
]
PORT_COUNTERS = 0x12


@pytest.fixture
def fabric(folder, started):
    net = ibsim.Net()
    net.host("h0")
    net.host("h1")
    net.switch("leaf", 8, "MF0;director:MCS8500/L07/U2")
    net.link("leaf", 5, "h0", 1)
    net.link("leaf", 6, "h1", 1, "2xHDR")
    return started(ibsim.Simulator(folder, net, host="h0"))


def perfquery(fabric, *options):
    return {name: int(count) for name, count in
            re.findall(r"^(\w+):\.+(\d+)$", fabric.run("perfquery", *options).stdout, re.MULTILINE)}


def add_sysfs_counters(folder, exporter, **values):
    """The shim's sysfs, which is in the collector's working folder, has no counters of its own."""
    port = sysfs.Port(folder / f"sys-{exporter.children()['hca']}"
                      / "sys/class/infiniband/ibsim0/ports/1")
    port.update({f"draft/{name}": values.get(name, 0)
                 for name in [*sysfs.PORT_COUNTERS, "port_rcv_discards"]})
    (port.path / "draft").rename(port.path / "counters")
    exporter.wait_value("hca_port_driver_events_total", 0, name="port_rcv_discards")
    return port


def test_injected_errors_read_as_perfquery_reads_them(fabric, folder):
    fabric.set_counters("h0", 1, PortXmitWait=31, **{name: n for name, _, n in INJECTED})
    fabric.set_counters("h0", 1, "PortCountersExtended", PortXmitData=10**12, PortRcvPkts=10**11)
    before = perfquery(fabric, "--extended")
    metrics = harness.once(*QUICK, prefix=fabric.prefix, cwd=folder)
    errors, after = perfquery(fabric), perfquery(fabric, "--extended")

    assert metrics.value("hca_port_source_info", source="mad")
    for name, label, count in INJECTED:
        assert metrics.value("hca_port_errors_total", error=label) == errors[name] == count
    assert metrics.value("hca_port_transmit_wait_ticks_total") == errors["PortXmitWait"] == 31
    # The queries themselves are traffic.
    assert (4 * 10**12 <= 4 * before["PortXmitData"]
            <= metrics.value("hca_port_transmit_bytes_total") <= 4 * after["PortXmitData"])
    assert (10**11 <= before["PortRcvPkts"]
            <= metrics.value("hca_port_receive_packets_total") <= after["PortRcvPkts"])
    harness.check_with_promtool(metrics)


def test_the_link_and_both_ends_of_its_cable_are_named(fabric, folder):
    metrics = harness.once(*QUICK, prefix=fabric.prefix_at("h1"), cwd=folder)
    assert metrics.value("hca_port_link_rate_bytes_per_second") == 100e9 / 8
    assert metrics.value("hca_port_info", width="2X", speed="HDR")
    assert metrics.value("hca_port_peer_info", peer_system="director", peer_board="L07",
                         peer_chip="U2", peer_port=6, peer_guid="0x0002c90300000300")
    assert "ibsim0" not in metrics.log


def test_a_cable_that_is_moved_is_down_and_then_names_its_new_peer(fabric, exporter):
    daemon = exporter(*QUICK, "--collector.hca.hold=0", prefix=fabric.prefix)
    daemon.wait_value("hca_port_peer_info", 1, peer_port=5)
    fabric.unlink("h0", 1)
    metrics = daemon.wait_value("hca_port_condition", 1, condition="down")
    assert metrics.value("hca_port_peer_info", peer_port=5)
    assert b"ibsim0 port 1 (cabled to director/L07/U2 port 5)" in daemon.get("/api/v1/status")[2]
    fabric.link("h0", 1, "leaf", 2)
    daemon.wait_value("hca_port_condition", 0, condition="down")
    daemon.wait_value("hca_port_peer_info", 1, peer_port=2)


def test_a_clear_by_perfquery_is_counted_and_loses_nothing(fabric, exporter):
    fabric.set_counters("h0", 1, SymbolErrorCounter=100)
    daemon = exporter(*QUICK, prefix=fabric.prefix)
    daemon.wait_value("hca_port_errors_total", 100, error="symbol")
    fabric.run("perfquery", "--Reset_only")
    fabric.set_counters("h0", 1, SymbolErrorCounter=3)
    metrics = daemon.wait_value("hca_port_errors_total", 103, error="symbol")
    assert metrics.value("hca_port_counters_cleared_total") == 1


@pytest.mark.parametrize("in_sysfs", [3, 5000])
def test_falling_back_to_sysfs_and_returning_shows_no_reset_or_jump(fabric, exporter, folder,
                                                                    in_sysfs):
    fabric.set_counters("h0", 1, SymbolErrorCounter=77)
    daemon = exporter(*QUICK, prefix=fabric.prefix)
    port = add_sysfs_counters(folder, daemon, symbol_error=in_sysfs, port_xmit_data=10**15)
    sent = daemon.wait_value("hca_port_errors_total", 77, error="symbol").value(
        "hca_port_transmit_bytes_total")

    fabric.drop("h0", 1, attribute=PORT_COUNTERS)
    metrics = daemon.wait_until(lambda m: m.value("hca_port_source_info", source="sysfs")
                                and m.value("hca_port_errors_total", error="symbol"))
    assert metrics.value("hca_port_errors_total", error="symbol") == 77
    assert sent <= metrics.value("hca_port_transmit_bytes_total") < 10**7
    assert metrics.value("hca_port_read_failures_total") > 0
    port.add("counters/symbol_error", 2)
    daemon.wait_value("hca_port_errors_total", 79, error="symbol")

    fabric.drop("h0", 1, percent=0)
    metrics = daemon.wait_value("hca_port_source_info", 1, timeout=60, source="mad")
    assert metrics.value("hca_port_errors_total", error="symbol") == 79
    assert metrics.value("hca_port_counters_cleared_total") == 0
    assert "cannot read counters by MAD" in daemon.log


def test_the_errors_that_take_a_link_down_are_counted_though_mads_stop(fabric, exporter, folder):
    fabric.set_counters("h0", 1, SymbolErrorCounter=77)
    daemon = exporter(*QUICK, prefix=fabric.prefix)
    port = add_sysfs_counters(folder, daemon, symbol_error=5000)
    port.update({"counters/symbol_error": 5020, "counters/link_downed": 1})
    fabric.unlink("h0", 1)
    metrics = daemon.wait_value("hca_port_errors_total", 1, error="link_downed")
    assert metrics.value("hca_port_errors_total", error="symbol") == 97


def test_fast_traffic_samples_come_by_mad(fabric, exporter):
    daemon = exporter("--no-collector.openmp", "--collector.hca.interval=1h",
                      "--collector.hca.traffic-interval=20ms", prefix=fabric.prefix)
    fabric.set_counters("h0", 1, "PortCountersExtended", PortRcvData=10**12)
    daemon.wait_until(lambda m: (m.value("hca_port_receive_bytes_total") or 0) >= 4 * 10**12)


def test_a_tree_of_another_device_by_the_same_name_gets_no_mads(fabric, folder):
    fabric.set_counters("h0", 1, SymbolErrorCounter=77)
    tree = sysfs.Tree(folder / "tree")
    tree.add("ibsim0").port.set("counters/symbol_error", 5)
    metrics = harness.once(*QUICK, tree.flag, prefix=fabric.prefix, cwd=folder)
    assert metrics.value("hca_port_errors_total", error="symbol") == 5
    assert not metrics.select("hca_port_peer_info")
