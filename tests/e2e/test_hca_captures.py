"""The hca plugin on captured trees, against the files and against node_exporter."""
import urllib.request

import pytest

import harness
import sysfs

CAPTURES = ["connectx3-diag", "h100-mlx5", "hfi1-mlx4-mlx5", "mlx4-i40iw", "rxe"]
FAMILIES = {
    "port_xmit_data": ("transmit_bytes", 4), "port_rcv_data": ("receive_bytes", 4),
    "port_xmit_packets": ("transmit_packets", 1), "port_rcv_packets": ("receive_packets", 1),
    "port_xmit_wait": ("transmit_wait_ticks", 1),
    "unicast_xmit_packets": ("transmit_unicast_packets", 1),
    "unicast_rcv_packets": ("receive_unicast_packets", 1),
    "multicast_xmit_packets": ("transmit_multicast_packets", 1),
    "multicast_rcv_packets": ("receive_multicast_packets", 1),
}


def once(tree, *flags):
    return harness.once("--no-collector.openmp", f"--path.sysfs={tree}", *flags)


def capture(name):
    return harness.SHARED / "sysfs" / name


def count(path):
    text = path.read_text().strip()
    return int(text) if text.isdigit() else None


def check_port_counter(metrics, path, keys):
    expected = count(path)
    if path.name in sysfs.ERRORS:
        found = metrics.value("hca_port_errors_total", error=sysfs.ERRORS[path.name], **keys)
    elif path.name in FAMILIES:
        family, multiplier = FAMILIES[path.name]
        found = metrics.value(f"hca_port_{family}_total", **keys)
        expected = expected and expected * multiplier
    else:
        found = metrics.value("hca_port_driver_events_total", name=path.name, **keys)
    assert found == expected, path


def check_driver_counters(metrics, level, paths, keys):
    """Each file is served once: under its own name, or else as a transport error."""
    errors = []
    for path in paths:
        event = metrics.value(f"hca_{level}_driver_events_total", name=path.name, **keys)
        if path.name in ("lifespan", "clear_diag"):
            assert event is None
        elif event is None:
            errors.append(count(path))
        else:
            assert event == count(path)
    served = metrics.select(f"hca_{level}_transport_errors_total", **keys)
    assert sorted(value for _, value in served) == sorted(errors)


@pytest.mark.shared
@pytest.mark.parametrize("name", CAPTURES)
def test_values_equal_the_files(name):
    metrics = once(capture(name))
    ports = list(capture(name).glob("class/infiniband/*/ports/*"))
    assert len(metrics.select("hca_port_state")) == len(ports) > 0
    for port in ports:
        keys = {"device": port.parents[1].name, "port": port.name}
        state, physical, rate = (float((port / file).read_text().split()[0].rstrip(":"))
                                 for file in ("state", "phys_state", "rate"))
        assert metrics.value("hca_port_state", **keys) == state
        assert metrics.value("hca_port_physical_state", **keys) == physical
        coding = {"(4X)": 8 / 10, "QDR)": 8 / 10, "FDR)": 14.0625 / 14 * 64 / 66}.get(
            (port / "rate").read_text().split()[-1], 1)
        if metrics.value("hca_port_info", link_layer="Ethernet", **keys):
            coding = 1
        assert metrics.value("hca_port_link_rate_bytes_per_second", **keys) == pytest.approx(
            rate * coding * 1e9 / 8)
        for path in port.glob("counters/*"):
            check_port_counter(metrics, path, keys)
        check_driver_counters(metrics, "port", port.glob("hw_counters/*"), keys)
    for device in capture(name).glob("class/infiniband/*"):
        keys, firmware = {"device": device.name}, (device / "fw_ver").read_text().strip()
        check_driver_counters(metrics, "device", device.glob("*_counters/*"), keys)
        assert metrics.value("hca_device_info", firmware=firmware, **keys)
    assert {labels["condition"] for labels, raised in metrics.select("hca_port_condition")
            if raised} <= {"counter_overflow"}
    assert metrics.log == ""
    harness.check_with_promtool(metrics)


@pytest.mark.shared
def test_a_connectx3_has_its_diagnostic_counters_under_the_common_names():
    served = once(capture("connectx3-diag")).select("hca_device_transport_errors_total")
    assert {(labels["side"], labels["error"]): value for labels, value in served if value} == {
        ("responder", "completion"): 18, ("responder", "out_of_sequence"): 1,
        ("requester", "rnr_nak"): 148}


def infiniband_series(metrics):
    return {(family, frozenset(item for item in labels.items() if item[1])): float(value)
            for family, series in metrics.families.items() if family.startswith("node_infiniband_")
            for labels, value in series}


def node_exporter_series(tree, folder, started):
    address = f"127.0.0.1:{harness.free_port()}"
    peer = started(harness.Process(folder, [
        "prometheus-node-exporter", f"--web.listen-address={address}", f"--path.sysfs={tree}",
        "--collector.disable-defaults", "--collector.infiniband"]))
    harness.wait_for(lambda: "Listening on" in peer.log)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        try:
            return opener.open(f"http://{address}/metrics", timeout=20).read().decode()
        except OSError:
            return None
    return infiniband_series(harness.Metrics(harness.wait_for(scrape)))


def check_against_node_exporter(tree, folder, started):
    theirs = node_exporter_series(tree, folder, started)
    metrics = once(tree, "--compat.node-exporter")
    ours = infiniband_series(metrics)
    assert len(theirs) > 15
    assert {key: ours.get(key) for key in theirs} == theirs
    harness.check_with_promtool(metrics)


# node_exporter gives nothing for rxe, which has no counters folder.
@pytest.mark.shared
@pytest.mark.parametrize("name", [name for name in CAPTURES if name != "rxe"])
def test_captures_give_every_series_that_node_exporter_gives(name, folder, started):
    check_against_node_exporter(capture(name), folder, started)


def test_a_generated_tree_gives_every_series_that_node_exporter_gives(folder, started):
    tree = sysfs.mlx5(folder / "sys", 2)
    tree.add("mlx4_0", "mlx4_core", ports=2, files={"ports/2/rate": "2.5 Gb/sec (1X SDR)"})
    tree.devices["mlx5_0"].port.update(
        {f"counters/{name}": number + 1 for number, name in enumerate(sysfs.ERRORS)})
    check_against_node_exporter(tree.path, folder, started)


@pytest.mark.shared
def test_all_64_families_of_a_later_node_exporter_come_from_their_files(folder):
    table = (harness.SHARED / "node_exporter-1.12.1-families.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in table[1:]]
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    counters = [(number + 1, row) for number, row in enumerate(rows) if row[1] == "counter"]
    port.update({row[3]: number for number, row in counters})
    metrics = once(tree.path, "--compat.node-exporter")
    assert len(rows) == 64
    for family, kind, *_ in rows:
        assert f"# TYPE {family} {kind}\n" in metrics.text
    for number, (family, _, _, _, conversion) in counters:
        assert metrics.value(family) == number * (4 if conversion == "x4" else 1)
    assert metrics.value("node_infiniband_lifespan_seconds") == 0


def test_node_exporters_families_are_raw_and_only_on_request(folder, exporter):
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0", files={"ports/1/counters/symbol_error": 100}).port
    assert "node_infiniband" not in once(tree.path).text
    daemon = exporter(tree.flag, "--collector.hca.interval=50ms", "--compat.node-exporter")
    daemon.wait_value("node_infiniband_symbol_error_total", 100)
    port.set("counters/symbol_error", 3)
    daemon.wait_value("node_infiniband_symbol_error_total", 3)
    daemon.wait_value("hca_port_errors_total", 103, error="symbol")
