"""Odd files and drivers: each gives its right result, and hides nothing else."""
import os
import re

import pytest

import harness
import sysfs

QUICK = ["--no-collector.openmp", "--collector.hca.interval=50ms"]
# A real file that every read refuses with EINVAL, as a ConnectX-7's management port does.
REFUSING = "/sys/class/net/lo/speed"


@pytest.fixture
def tree(folder):
    return sysfs.Tree(folder / "sys")


def once(tree, *flags):
    return harness.once(*QUICK, tree.flag, *flags)


def series_of(metrics):
    return {(family, frozenset(labels.items())) for family, series in metrics.families.items()
            for labels, _ in series if family.startswith(("hca_port", "hca_device"))}


def lost_by(tree, change):
    """The series that a change to the tree takes away."""
    before = series_of(once(tree))
    change()
    return [(family, dict(labels)) for family, labels in before - series_of(once(tree))]


def refuse(port, name):
    (port.path / "draft").symlink_to(REFUSING)
    (port.path / "draft").rename(port.path / name)


@pytest.mark.parametrize("text", ["N/A (no PMA)", "", "-1", "12 apples", "0x10", "1.5", "9" * 20,
                                  "9" * 5000, "\udcff\udcfe"], ids=lambda text: ascii(text[:20]))
def test_a_counter_that_is_no_number_is_absent_alone(tree, text):
    port = tree.add("mlx5_0").port
    lost = lost_by(tree, lambda: port.update({"counters/link_downed": text,
                                              "hw_counters/out_of_buffer": text}))
    assert sorted(labels.get("error") or labels["name"] for _, labels in lost) == [
        "link_downed", "out_of_buffer"]


@pytest.mark.parametrize("text", ["7", "7\r\n", "  7 \n\n", "007"])
def test_space_around_a_number_does_not_matter(tree, text):
    (tree.add("mlx5_0").port.path / "counters/symbol_error").write_text(text)
    assert once(tree).value("hca_port_errors_total", error="symbol") == 7


def test_one_file_that_fails_is_absent_alone(tree):
    port = tree.add("mlx5_0").port
    lost = lost_by(tree, lambda: refuse(port, "counters/symbol_error"))
    assert [labels["error"] for _, labels in lost] == ["symbol"]


def test_a_group_that_fails_is_backed_off_counted_and_logged_once(tree, exporter):
    port = tree.add("mlx5_0", files={"ports/1/counters/port_rcv_data": 5}).port
    group = [*sysfs.ERRORS, "port_xmit_wait"]
    for name in group:
        refuse(port, f"counters/{name}")
    daemon = exporter(*QUICK, tree.flag)
    # All are tried once. After that one file is, at 1 s, 5 s, 21 s and so on.
    metrics = daemon.wait_value("hca_port_read_failures_total", len(group) + 1)
    assert not metrics.select("hca_port_errors_total")
    assert metrics.value("hca_port_receive_bytes_total") == 20
    assert metrics.value("hca_port_condition", condition="link_errors") is None
    assert daemon.log.count("Invalid argument") == 1


def test_an_adapter_that_fails_every_read_is_down_until_it_is_mended(tree, exporter):
    port = tree.add("mlx5_0").port
    names = ["state", "phys_state", "rate", *(f"counters/{name}" for name in sysfs.PORT_COUNTERS)]
    texts = {name: port.get(name) for name in names}
    daemon = exporter(*QUICK, tree.flag, "--collector.hca.hold=0")
    daemon.wait_value("hca_port_state", 4)
    for name in names:
        refuse(port, name)
    daemon.wait_value("hca_port_condition", 1, condition="down")
    for name, text in texts.items():
        port.remove(name)
        port.set(name, text)
    daemon.wait_until(lambda m: m.value("hca_port_condition", condition="down") == 0
                      and len(m.select("hca_port_errors_total")) == 12)


@pytest.mark.parametrize("text", [None, "0 GB/sec", "", "Unknown", "-5 Gb/sec"])
def test_an_unknown_rate_is_absent_and_all_else_stands(tree, text):
    port = tree.add("mlx5_0").port
    lost = lost_by(tree, lambda: refuse(port, "rate") if text is None else port.set("rate", text))
    assert {labels.get("condition", family) for family, labels in lost} == {
        "hca_port_link_rate_bytes_per_second", "rate_degraded", "hca_port_info"}
    assert once(tree).value("hca_port_info", link_layer="InfiniBand", speed="")


@pytest.mark.parametrize("missing", ["board_id", "hca_type", "fw_ver", "node_guid", "device",
                                     "ports/1/link_layer", "ports/1/lid", "ports/1/state",
                                     "ports/1/gids", "ports/1/counters", "ports/1/hw_counters",
                                     "ports"])
def test_every_attribute_is_optional(tree, missing):
    tree.add("mlx5_0").remove(missing)
    tree.add("mlx5_1")
    metrics = once(tree)
    assert metrics.value("hca_device_info", device="mlx5_0")
    assert len(metrics.select("hca_port_errors_total", device="mlx5_1")) == 12
    kept = missing not in ("ports", "ports/1/counters")
    assert len(metrics.select("hca_port_errors_total", device="mlx5_0")) == 12 * kept
    assert metrics.log == ""


def test_an_empty_device_and_stray_entries_do_no_harm(tree):
    device = tree.add("mlx5_0")
    (device.path.parent / "empty").mkdir()
    (device.path.parent / "file").touch()
    (device.path.parent / "dangling").symlink_to("nowhere")
    device.update({"ports/readme": "", "ports/01/state": "1: DOWN", "ports/99999/state": "1: DOWN"})
    metrics = once(tree)
    assert [labels["device"] for labels, _ in metrics.select("hca_device_info")] == [
        "empty", "mlx5_0"]
    assert metrics.value("hca_port_state") == 4


def test_the_driver_is_never_guessed_from_the_name(tree):
    tree.add("ibp59s0", files={"ports/1/hw_counters/packet_seq_err": 4})
    tree.add("mlx5_9", "bnxt_en", files={"ports/1/hw_counters/seq_err_naks_rcvd": 5})
    tree.add("mlx5_8", pci=False)
    metrics = once(tree)
    assert {labels["device"]: labels.get("driver", "")
            for labels, _ in metrics.select("hca_device_info")} == {
        "ibp59s0": "mlx5_core", "mlx5_9": "bnxt_en", "mlx5_8": ""}
    assert [value for _, value in metrics.select(
        "hca_port_transport_errors_total", side="requester", error="out_of_sequence")] == [4, 0, 5]


@pytest.mark.parametrize("name, label", [("Rx Drop,32", "Rx Drop,32"), ('a"b\\c', 'a"b\\c'),
                                         ("new\nline", "new\\x0aline")])
def test_an_unknown_counter_goes_in_a_label_as_it_is(tree, name, label):
    tree.add("hfi1_0", files={f"ports/1/hw_counters/{name}": 6, f"hw_counters/{name}": 7})
    metrics = once(tree)
    assert metrics.value("hca_port_driver_events_total", name=label) == 6
    assert metrics.value("hca_device_driver_events_total", name=label) == 7
    harness.check_with_promtool(metrics)


def test_all_forty_transport_errors_are_served_at_both_levels_and_kept_apart(tree):
    both = "lle lqpoe leeoe lpe wrfe rire rae roe oos rsync rnr".split()
    requester = [*both, *"mwbe bre tree rree lrdve rabrte ieecne ieecse to".split()]
    responder = [*both, *"lae rirdre mce udsdprd ucsdprd dup".split()]
    sides = {**{f"sq_num_{name}": "requester" for name in requester},
             **{f"rq_num_{name}": "responder" for name in responder},
             **{f"num_{name}": "adapter" for name in ("cqovf", "eqovf", "baddb")}}
    device = tree.add("mlx4_0", "mlx4_core")
    for number, name in enumerate(sides):
        device.update({f"ports/1/hw_counters/{name}": number, f"hw_counters/{name}": 100 + number,
                       f"diag_counters/{name}": 100 + number})
    metrics = once(tree)
    for level, first in ("port", 0), ("device", 100):
        assert {value - first: labels["side"] for labels, value in metrics.select(
            f"hca_{level}_transport_errors_total")} == dict(enumerate(sides.values()))
        assert not metrics.select(f"hca_{level}_driver_events_total")
    assert len(sides) == 40


@pytest.mark.parametrize("driver, name, side, error", [
    ("mlx5_core", "local_ack_timeout_err", "requester", "ack_timeout"),
    ("mlx4_core", "sq_num_to", "requester", "ack_timeout"),
    ("bnxt_en", "to_retransmits", "requester", "ack_timeout"),
    ("mlx5_core", "rnr_nak_retry_err", "requester", "rnr_nak"),
    ("bnxt_en", "rnr_naks_rcvd", "requester", "rnr_nak"),
    ("rxe", "send_rnr_err", "responder", "rnr_nak"),
    ("bnxt_en", "dup_req", "responder", "duplicate_request"),
    ("mlx5_core", "resp_cqe_error", "responder", "completion"),
])
def test_one_error_has_one_name_across_drivers(tree, driver, name, side, error):
    tree.add("any", driver).port.set(f"hw_counters/{name}", 9)
    assert [(labels["side"], labels["error"]) for labels, value
            in once(tree).select("hca_port_transport_errors_total") if value] == [(side, error)]


def test_two_spellings_of_one_error_are_both_served(tree):
    tree.add("bnxt_re0", "bnxt_en").port.update({"hw_counters/dup_req": 1,
                                                 "hw_counters/duplicate_request": 2})
    metrics = once(tree)
    assert metrics.value("hca_port_transport_errors_total", error="duplicate_request") == 1
    assert metrics.value("hca_port_driver_events_total", name="duplicate_request") == 2


def test_a_drivers_own_traffic_counters_are_bytes_and_its_gauges_may_fall(tree, exporter):
    port = tree.add("bnxt_re0", "bnxt_en").port
    port.update({"hw_counters/rx_bytes": 1000, "hw_counters/tx_pkts": 7,
                 "hw_counters/active_qps": 9})
    daemon = exporter(*QUICK, tree.flag)
    metrics = daemon.wait_value("hca_port_driver_value", 9, name="active_qps")
    assert metrics.value("hca_port_receive_bytes_total") == 1000
    assert metrics.value("hca_port_transmit_packets_total") == 7
    assert metrics.value("hca_port_driver_events_total", name="rx_bytes") is None
    port.set("hw_counters/active_qps", 2)
    daemon.wait_value("hca_port_driver_value", 2, name="active_qps")
    assert "bnxt_re0" not in daemon.log


@pytest.mark.parametrize("bytes_, packets", [
    ({"{x}_bytes": 9100}, {"{x}_packets": 91}),
    ({"{x}_bytes_cnt": 9100}, {"{x}_packets_cnt": 91}),
    ({"hw_{x}_bytes_cnt": 9100}, {"hw_{x}_packets_cnt": 91}),
    ({}, {"{x}_pkt": 91}),
    ({"{verb}_bytes": 9100}, {"{verb}_pkts": 91}),
    ({"{x}_rdma_ucast_bytes": 9000, "{x}_rdma_mcast_bytes": 100},
     {"{x}_rdma_ucast_pkts": 90, "{x}_rdma_mcast_pkts": 1}),
    ({"ip4{way}Octets": 9000, "ip6{way}Octets": 100}, {"ip4{way}Pkts": 90, "ip6{way}Pkts": 1}),
], ids="mana erdma erdma-vendor hns rxe ionic irdma".split())
def test_every_driver_has_its_traffic_under_the_common_names(tree, bytes_, packets):
    port = tree.add("any", "rxe").port
    port.remove("hw_counters")
    for times, words in enumerate([{"x": "tx", "verb": "sent", "way": "Out"},
                                   {"x": "rx", "verb": "rcvd", "way": "In"}], 1):
        port.update({f"hw_counters/{name.format(**words)}": times * count
                     for name, count in {**bytes_, **packets}.items()})
    metrics = once(tree)
    assert [metrics.value(f"hca_port_{way}_{unit}_total") for unit in ("bytes", "packets")
            for way in ("transmit", "receive")] == [*([9100, 18200] if bytes_ else [None] * 2),
                                                    91, 182]


def test_a_sum_of_traffic_that_lacks_a_term_is_absent(tree):
    tree.add("irdma0", "rxe").port.update({"hw_counters/ip4InOctets": 9,
                                           "hw_counters/ip6InOctets": ""})
    assert once(tree).value("hca_port_receive_bytes_total") is None


@pytest.mark.parametrize("name, error", [
    ("req_tx_retry_excd_err", "transport_retries_exceeded"), ("RNR received", "rnr_nak"),
    ("requester_oos_nak", "out_of_sequence"), ("RcTimeOut", "ack_timeout")])
def test_a_newer_drivers_error_has_the_common_name_and_keeps_its_own(tree, name, error):
    port = tree.add("any").port
    port.remove("hw_counters")
    port.set(f"hw_counters/{name}", 9)
    metrics = once(tree)
    assert metrics.value("hca_port_transport_errors_total", side="requester", error=error) == 9
    assert metrics.value("hca_port_driver_events_total", name=name) == 9


@pytest.mark.parametrize("link_layer, rate", [("InfiniBand", 4e9), ("Ethernet", 5e9)])
def test_a_links_rate_is_what_data_can_reach(tree, link_layer, rate):
    tree.add("mlx4_0").port.update({"rate": "40 Gb/sec (4X QDR)", "link_layer": link_layer})
    assert once(tree).value("hca_port_link_rate_bytes_per_second") == rate


def test_a_tree_of_an_unknown_kind_gives_what_can_be_read_and_no_alarm(tree):
    device = tree.add("uet0", pci=False)
    device.port.remove("counters")
    device.port.update({"link_layer": "UltraEthernet", "rate": "1.6 Tb/sec (8 lanes)",
                        "phys_state": "Up", "gid_attrs/types/0": "UET", "hw_counters/trims": 4})
    metrics = once(tree)
    assert metrics.value("hca_port_driver_events_total", name="trims") == 4
    assert {value for _, value in metrics.select("hca_port_condition")} == {0}
    assert metrics.log == ""


@pytest.mark.parametrize("rate, gigabits, width, speed", [
    ("100 Gb/sec (2X HDR)", 100, "2X", "HDR"), ("2.5 Gb/sec (1X)", 2, "1X", "SDR"),
    ("120 Gb/sec (12X FDR10)", 120, "12X", "FDR10"), ("800 Gb/sec (4X XDR)", 800, "4X", "XDR")])
def test_data_is_in_words_of_four_bytes_at_every_width(tree, rate, gigabits, width, speed):
    tree.add("mlx5_0").port.update({"rate": rate, "counters/port_rcv_data": 1000})
    metrics = once(tree)
    assert metrics.value("hca_port_receive_bytes_total") == 4000
    assert metrics.value("hca_port_link_rate_bytes_per_second") == gigabits * 1e9 / 8
    assert metrics.value("hca_port_info", width=width, speed=speed)


def test_old_ofeds_wide_copies_are_preferred_to_narrow_counters(tree):
    tree.add("mlx4_0", "mlx4_core").port.update({"counters/port_rcv_data": 2**32 - 1,
                                                 "counters_ext/port_rcv_data_64": 2**40})
    metrics = once(tree)
    assert metrics.value("hca_port_receive_bytes_total") == 2**42
    assert not metrics.select("hca_port_counters_overflowed")


def test_counters_at_their_ceilings_are_flagged_and_have_no_rate(tree, exporter):
    port = tree.add("mlx4_0", "mlx4_core").port
    port.update({f"counters/{name}": value for name, value in {
        "local_link_integrity_errors": 15, "link_downed": 255, "symbol_error": 65535,
        "port_xmit_wait": 2**32 - 1, "port_xmit_data": 2**32 - 1,
        "port_rcv_errors": 255, "port_rcv_data": 2**32}.items()})
    daemon = exporter(*QUICK, tree.flag)
    metrics = daemon.wait_value("hca_port_errors_per_second", 0, error="receive")
    assert {labels["name"] for labels, _ in metrics.select("hca_port_counters_overflowed")} == {
        "local_link_integrity", "link_downed", "symbol", "transmit_wait", "transmit_bytes"}
    assert len(metrics.select("hca_port_errors_per_second")) == 1
    assert metrics.value("hca_port_transmit_bytes_per_second") is None
    assert [labels["condition"] for labels, raised in metrics.select("hca_port_condition")
            if raised] == ["counter_overflow"]
    port.update({f"counters/{name}": 0 for name in sysfs.NARROW_COUNTERS})
    daemon.wait_until(lambda m: m.value("hca_port_condition", condition="counter_overflow") == 0
                      and not m.select("hca_port_counters_overflowed"))


def test_a_wide_counter_passes_the_narrow_ceiling_unflagged(tree):
    tree.add("mlx5_0").port.set("counters/port_xmit_data", 2**32 - 1)
    assert not once(tree).select("hca_port_counters_overflowed")


def test_a_clear_is_counted_once_and_a_wrap_is_none(tree, exporter):
    port = tree.add("mlx5_0").port
    port.update({"counters/symbol_error": 100, "hw_counters/rx_write_requests": 2**32 - 5})
    daemon = exporter(*QUICK, tree.flag)
    daemon.wait_value("hca_port_errors_total", 100, error="symbol")
    port.set("hw_counters/rx_write_requests", 5)
    daemon.wait_value("hca_port_driver_events_total", 2**32 + 5, name="rx_write_requests")
    port.set("counters/symbol_error", 0)
    daemon.wait_value("hca_port_counters_cleared_total", 1)
    port.set("counters/symbol_error", 3)
    metrics = daemon.wait_value("hca_port_errors_total", 103, error="symbol")
    assert metrics.value("hca_port_counters_cleared_total") == 1
    assert metrics.value("hca_port_errored_seconds_total") == 1


def test_ports_without_counter_folders_get_one_message_that_names_the_cause(tree):
    for name in "mlx5_0", "mlx5_1":
        port = tree.add(name).port
        port.remove("counters")
        port.remove("hw_counters")
    metrics = once(tree)
    assert len(metrics.select("hca_port_state")) == 2
    assert len(metrics.log.splitlines()) == 1 and "network namespace" in metrics.log


def test_zeros_are_exported_and_raise_nothing(tree):
    tree.add("mlx5_0")
    metrics = once(tree)
    assert [value for _, value in metrics.select("hca_port_errors_total")] == [0] * 12
    assert metrics.value("hca_port_transmit_bytes_total") == 0
    assert {value for _, value in metrics.select("hca_port_condition")} == {0}


def test_temperatures_go_by_label_or_else_by_file(tree):
    tree.add("mlx5_0").update({f"device/hwmon/hwmon3/{name}": value for name, value in {
        "temp1_input": 61500, "temp1_label": "asic", "temp1_crit": 105000, "temp2_input": -2000,
        "temp3_input": "", "temp3_label": "Module0"}.items()})
    assert {labels["sensor"]: value for labels, value
            in once(tree).select("hca_device_temperature_celsius")} == {"asic": 61.5, "temp2": -2}


def test_a_file_that_is_replaced_is_opened_again(tree, exporter):
    port = tree.add("mlx5_0").port
    daemon = exporter(*QUICK, tree.flag)
    port.update({"draft": 8, "hw_counters/brand_new": 2})
    os.replace(port.path / "draft", port.path / "counters/symbol_error")
    daemon.wait_value("hca_port_errors_total", 8, error="symbol")
    daemon.wait_value("hca_port_driver_events_total", 2, name="brand_new")


def test_the_manual_has_advice_on_every_error():
    errors = re.findall(r'"(?:requester|responder|adapter)", "(\w+)"',
                        (harness.SOURCE / "src/plugins/hca/transport.h").read_text())
    manual = (harness.SOURCE / "docs/errors.md").read_text()
    advised = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", manual, re.MULTILINE)))
    assert len(errors) == 40
    assert {*errors, *sysfs.ERRORS.values()} <= set(advised)
