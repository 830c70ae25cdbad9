"""Devices that come, go and hang, and the conditions as the daemon serves them."""
import contextlib
import ctypes
import json
import os
import signal
import struct

import pytest

import harness
import sysfs

QUICK = ["--no-collector.openmp", "--collector.hca.interval=50ms", "--collector.hca.hold=100ms",
         "--collector.hca.slow-interval=100ms"]


@pytest.fixture
def tree(folder):
    return sysfs.Tree(folder / "sys")


def devices(metrics):
    return {labels["device"] for series in metrics.families.values() for labels, _ in series
            if "device" in labels}


def raised(metrics):
    return {(labels["device"], labels["condition"])
            for labels, value in metrics.select("hca_port_condition") if value}


def subjects(daemon):
    return [item["subject"] for item in json.loads(daemon.get("/api/v1/status")[2])["conditions"]]


def hang(port, name):
    """Opening a pipe blocks until it has a writer."""
    os.mkfifo(port.path / "pipe")
    os.replace(port.path / "pipe", port.path / name)


@contextlib.contextmanager
def opens(tree):
    """Yields a function that gives the devices in which a file or a folder has been opened."""
    libc, in_open, event = ctypes.CDLL(None), 0x20, struct.Struct("iIII")
    folders = [(name, path) for name, device in tree.devices.items()
               for path, _, _ in os.walk(device.path)]
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as events:
        watches = {libc.inotify_add_watch(events.fileno(), path.encode(), in_open): name
                   for name, path in folders}

        def opened():
            found = set()
            while header := events.read(event.size):
                watch, _, _, length = event.unpack(header)
                events.read(length)
                found.add(watches[watch])
            return found
        yield opened


def test_a_host_without_infiniband_is_quiet_and_devices_are_picked_up(tree, exporter):
    daemon = exporter(*QUICK, tree.flag)
    assert not [family for family in daemon.scrape().families
                if family.startswith(("hca_port", "hca_device", "hca_node"))]
    tree.add("mlx5_0")
    daemon.wait_value("hca_port_state", 4, device="mlx5_0")
    assert "warn" not in daemon.log and "infiniband" not in daemon.log


def test_a_renamed_device_leaves_nothing_under_its_old_name(tree, exporter):
    tree.add("mlx5_0")
    daemon = exporter(*QUICK, tree.flag)
    tree.rename("mlx5_0", "ibp59s0")
    assert not raised(daemon.wait_until(lambda m: devices(m) == {"ibp59s0"}))
    assert "vanished" not in daemon.log


def test_an_active_adapter_that_leaves_the_bus_is_down_until_it_is_back(tree, exporter):
    guid = tree.add("mlx5_0", files={"ports/1/counters/symbol_error": 5}).get("node_guid")
    tree.add("uncabled").port.down()
    tree.add("mlx5_vf", virtual=True)
    tree.add("rxe0", "rxe")
    daemon = exporter(*QUICK, tree.flag, "--collector.hca.virtual-functions")
    daemon.wait_until(lambda m: len(m.select("hca_port_state")) == 4)
    for name in list(tree.devices):
        tree.remove(name)
    metrics = daemon.wait_until(lambda m: raised(m) == {("mlx5_0", "down")}
                                and devices(m) == {"mlx5_0"})
    assert not metrics.select("hca_port_state") and not metrics.select("hca_port_errors_total")
    assert subjects(daemon) == ["mlx5_0 port 1 (its adapter at 0000:01:00.0 has vanished)"]
    assert daemon.log.count("has vanished") == 1

    tree.add("mlx5_0", files={"ports/1/counters/symbol_error": 1, "node_guid": guid})
    assert not raised(daemon.wait_value("hca_port_errors_total", 6, error="symbol"))


def test_an_adapter_that_is_taken_apart_slowly_is_down_too(tree, exporter):
    device = tree.add("mlx5_0")
    daemon = exporter(*QUICK, tree.flag)
    daemon.wait_value("hca_port_state", 4)
    device.remove("device")
    daemon.wait_value("hca_device_info", 1, pci_address="")
    device.remove("ports")
    daemon.wait_until(lambda m: raised(m) == {("mlx5_0", "down")})
    tree.remove("mlx5_0")
    assert raised(daemon.wait_value("hca_device_info", None)) == {("mlx5_0", "down")}


def test_a_vanished_adapter_is_forgotten_in_the_end(tree, exporter):
    tree.add("mlx5_0")
    daemon = exporter(*QUICK, tree.flag, "--collector.hca.vanished-for=300ms")
    daemon.wait_value("hca_port_state", 4)
    tree.remove("mlx5_0")
    daemon.wait_until(lambda m: not devices(m))


@pytest.mark.parametrize("flags, expected", [
    ([], {"mlx5_0", "mlx5_1", "rxe0"}),
    (["--collector.hca.virtual-functions"], {"mlx5_0", "mlx5_1", "mlx5_2", "rxe0"}),
    (["--collector.hca.device-include=^mlx5"], {"mlx5_0", "mlx5_1"}),
    (["--collector.hca.device-include=^mlx5", "--collector.hca.device-exclude=_1$"], {"mlx5_0"}),
    (["--collector.hca.device-exclude="], {"mlx5_0", "mlx5_1", "rxe0"}),
])
def test_filters_choose_devices_and_nothing_under_the_others_is_opened(tree, flags, expected):
    for name in "mlx5_0", "mlx5_1", "mlx5_2", "rxe0":
        tree.add(name, virtual=name == "mlx5_2")
    with opens(tree) as opened:
        assert devices(harness.once(*QUICK, tree.flag, *flags)) == expected
        assert opened() == expected


@pytest.mark.parametrize("limit", [64, 1024])
def test_256_devices_are_read_within_a_low_limit_on_descriptors(tree, exporter, limit):
    first = tree.add("mlx5_0", files={"ports/1/counters/symbol_error": 3})
    for index in range(1, 256):
        first.path.with_name(f"mlx5_{index}").symlink_to(first.name)
    daemon = exporter("--no-collector.openmp", tree.flag, prefix=["prlimit", f"--nofile={limit}"])
    metrics = daemon.wait_until(lambda m: len(m.select("hca_port_state")) == 256, timeout=60)
    symbol_errors = metrics.select("hca_port_errors_total", error="symbol")
    assert [value for _, value in symbol_errors] == [3] * 256
    assert len(metrics.select("hca_port_driver_events_total")) == 256 * 18
    assert {value for _, value in metrics.select("hca_port_read_failures_total")} == {0}


@pytest.mark.parametrize("flags", [[], ["--collector.hca.traffic-interval=10ms"]])
def test_a_read_that_hangs_makes_only_its_own_device_stale(tree, exporter, flags):
    ports = [tree.add(f"mlx5_{index}").port for index in range(4)]
    hang(ports[0], "state")
    daemon = exporter(*QUICK, tree.flag, *flags)
    daemon.wait_value("hca_port_state", 4, device="mlx5_1")
    hang(ports[1], "counters/port_rcv_data")
    metrics = daemon.wait_until(
        lambda m: raised(m) == {("mlx5_0", "stale"), ("mlx5_1", "stale")}
        and not m.select("hca_port_transmit_bytes_total", device="mlx5_1"))
    assert not metrics.select("hca_port_errors_total", device="mlx5_1")
    assert not metrics.select("hca_port_driver_events_total", device="mlx5_1")
    assert metrics.value("hca_port_sample_timestamp_seconds", device="mlx5_1")

    ports[3].set("counters/port_rcv_data", 2)
    daemon.wait_value("hca_port_receive_bytes_total", 8, device="mlx5_3")
    ports[1].set("draft", 1)
    os.replace(ports[1].path / "draft", ports[1].path / "counters/port_rcv_data")
    daemon.wait_value("hca_port_receive_bytes_total", 4, device="mlx5_1")
    metrics = daemon.wait_until(lambda m: raised(m) == {("mlx5_0", "stale")})
    assert daemon.log.count("mlx5_0 does not answer") == 1
    assert metrics.value("hca_exporter_collector_restarts_total", collector="hca") == 0


def test_a_late_answer_does_not_wait_for_the_next_tick(tree, exporter):
    port = tree.add("mlx5_0").port
    hang(port, "gids/0")
    daemon = exporter("--no-collector.openmp", tree.flag, "--collector.hca.interval=1h")
    harness.wait_for(lambda: "mlx5_0 does not answer" in daemon.log)
    with open(port.path / "gids/0", "w"):
        daemon.wait_until(lambda m: m.value("hca_port_state") == 4 and m.value("hca_device_info"))
    assert "mlx5_0 answers again" in daemon.log


def test_sigterm_ends_a_collector_whose_read_hangs(tree, exporter):
    hang(tree.add("mlx5_0").port, "state")
    daemon = exporter(*QUICK, tree.flag)
    os.kill(daemon.children()["hca"], signal.SIGTERM)
    daemon.wait_value("hca_exporter_collector_restarts_total", 1, collector="hca")
    assert "killed" not in daemon.log


def test_once_prints_the_others_and_names_the_device_that_hangs(tree):
    hang(tree.add("mlx5_0").port, "counters/symbol_error")
    tree.add("mlx5_1")
    metrics = harness.once(*QUICK, tree.flag)
    assert metrics.value("hca_port_state") == metrics.value("hca_port_state", device="mlx5_1") == 4
    assert "mlx5_0 does not answer" in metrics.log


def test_traffic_is_sampled_faster_than_the_rest(tree, exporter):
    port = tree.add("mlx5_0").port
    daemon = exporter("--no-collector.openmp", tree.flag, "--collector.hca.interval=1h",
                      "--collector.hca.traffic-interval=10ms")
    daemon.wait_value("hca_port_transmit_bytes_total", 0)
    port.set("counters/port_xmit_data", 10**9)
    metrics = daemon.wait_value("hca_port_transmit_bytes_total", 4 * 10**9)
    assert metrics.value("hca_port_transmit_peak_bytes_per_second") > 0
    row = json.loads(daemon.get("/api/v1/rows?collector=hca&table=traffic")[2])["rows"][0]["id"]
    history = f"/api/v1/history?collector=hca&table=traffic&row={row}"
    harness.wait_for(lambda: len(json.loads(daemon.get(history)[2])["frames"]) > 50)


def test_down_needs_a_port_that_was_active_and_outlives_the_collector(tree, exporter):
    port = tree.add("cabled").port
    tree.add("uncabled").port.down()
    daemon = exporter(*QUICK, tree.flag)
    assert not raised(daemon.wait_value("hca_port_state", 4, device="cabled"))
    port.down()
    daemon.wait_until(lambda m: raised(m) == {("cabled", "down")})
    os.kill(daemon.children()["hca"], signal.SIGKILL)
    port.set("counters/symbol_error", 1)
    daemon.wait_until(lambda m: m.value("hca_exporter_collector_restarts_total", collector="hca")
                      and m.value("hca_exporter_collector_up", collector="hca")
                      and raised(m) == {("cabled", "down")})
    port.up()
    daemon.wait_value("hca_port_condition", 0, device="cabled", condition="down")


@pytest.mark.parametrize("condition, name, bad", [
    ("rate_degraded", "ports/1/rate", "200 Gb/sec (2X NDR)"),
    ("pcie_degraded", "device/current_link_width", 8),
    ("pcie_degraded", "device/current_link_speed", "8.0 GT/s PCIe"),
])
def test_a_degraded_link_is_raised_and_cleared(tree, exporter, condition, name, bad):
    device = tree.add("mlx5_0")
    good = device.get(name)
    daemon = exporter(*QUICK, tree.flag)
    daemon.wait_value("hca_port_condition", 0, condition=condition)
    device.set(name, bad)
    daemon.wait_until(lambda m: raised(m) == {("mlx5_0", condition)})
    device.set(name, good)
    daemon.wait_value("hca_port_condition", 0, condition=condition)


def test_a_fast_card_in_a_slower_slot_is_not_degraded(tree):
    tree.add("mlx5_0").update({"device/current_link_speed": "16.0 GT/s PCIe",
                               "device/../max_link_speed": "16.0 GT/s PCIe"})
    assert harness.once(*QUICK, tree.flag).value("hca_port_condition",
                                                 condition="pcie_degraded") == 0


def test_thresholds_follow_their_flags(tree, exporter):
    port = tree.add("mlx5_0").port
    daemon = exporter(*QUICK, tree.flag, "--collector.hca.flap-count=1",
                      "--collector.hca.symbol-error-limit=1")
    daemon.wait_value("hca_port_state", 4)
    port.update({"counters/link_downed": 1, "counters/symbol_error": 2})
    daemon.wait_until(lambda m: raised(m) == {("mlx5_0", "flapping"), ("mlx5_0", "link_errors")})


def test_a_node_that_boots_one_adapter_short_is_critical(tree, exporter):
    for index in range(7):
        tree.add(f"mlx5_{index}")
    tree.add("storage", "bnxt_en")
    group = "count=8,link_layer=InfiniBand,rate=400"
    daemon = exporter(*QUICK, tree.flag, f"--collector.hca.expect={group}",
                      "--collector.hca.expect=count=1,device=^[a-z]{1,7}$,name=storage")
    metrics = daemon.wait_value("hca_ports_active", 7, group=group)
    assert metrics.value("hca_ports_expected", group=group) == 8
    assert metrics.value("hca_ports_active", group="storage") == 1
    daemon.wait_value("hca_node_condition", 1, condition="ports_missing")
    condition, = json.loads(daemon.get("/api/v1/status")[2])["conditions"]
    assert condition["severity"] == "critical" and "7 of 8" in condition["subject"]

    late = tree.add("mlx5_7", files={"ports/1/state": "2: INIT",
                                     "ports/1/rate": "200 Gb/sec (4X HDR)"}).port
    assert daemon.wait_value("hca_port_state", 2, device="mlx5_7").value("hca_node_condition") == 1
    late.up()
    daemon.wait_until(lambda m: m.value("hca_node_condition") == 0
                      and raised(m) == {("mlx5_7", "rate_degraded")})


def test_a_node_with_no_adapter_at_all_misses_its_ports(tree):
    assert harness.once(*QUICK, tree.flag,
                        "--collector.hca.expect=count=1").value("hca_node_condition") == 1


@pytest.mark.parametrize("flag, cause", [
    ("expect=rate=400", "count=N"), ("expect=count=8,speed=NDR", "link_layer="),
    ("expect=count=2,device=(", "regular expression"), ("device-include=(", "device-include"),
    ("expect=count=1,firmware=", "one version"), ("m-key-file=/nowhere", "/nowhere"),
    ("traffic-interval=5s", "longer than"), ("traffic-interval=1ms", "traffic-interval"),
])
def test_a_bad_flag_gets_one_line(tree, flag, cause):
    result = harness.run(harness.BUILD / "hca-exporter", "--once", tree.flag,
                         f"--collector.hca.{flag}")
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1 and cause in result.stderr
