"""Bit errors, modules and switches' health across a simulated fabric."""
import collections
import json
import signal

import pytest

import firmware
import harness
import ibsim
import snmp
from fabric_watch import HCACTL, Watch

PHY = ("--collector.fabric.phy", "--collector.fabric.phy-interval=300ms")
UPLINK = "spine0/U1/2"  # to port 3 of leaf1
PORTS = 12


def hdr_tree():
    net = ibsim.fat_tree()
    net.link("leaf1", 3, "spine0", 2, "4xHDR")
    return net


class PhyWatch(Watch):
    def rounds(self, count=1):
        """Waits until every port has been read so many times from now, and judged."""
        def stamps():
            return self.rows("status")[0]["values"]
        for _ in range(count):
            self.cycles(0)
            since = self.ask("status")["wall"] / 1e9
            harness.wait_for(lambda: stamps().get("phy_timestamp", 0) > since, what="a round")

    def expect(self, *paths, **options):
        self.rounds()
        return super().expect(*paths, **options)


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, hdr_tree()))


@pytest.fixture
def registers(started, fabric):
    return started(firmware.Firmware(fabric))


@pytest.fixture
def watch(exporter, folder, fabric, registers):
    def start(*flags, phy=PHY, **options):
        seen = PhyWatch(exporter, folder, fabric, *phy, *flags, **options)
        seen.rounds()
        return seen
    return start


def test_no_register_is_asked_for_without_the_flag(exporter, folder, fabric, registers):
    seen = Watch(exporter, folder, fabric)
    seen.cycles()
    assert not registers.requests()
    assert "phy" not in seen.daemon.scrape().text.replace('"physical"', "")


def test_a_healthy_port_costs_two_queries_and_six_series(watch, registers):
    registers.counters("h1", 1, symbol=10**6, effective=10**7)  # of long ago
    registers.module("leaf1", 3, received=(0, 0, 0, 0, 1500, 1500, 1500, 1500),
                     sent=(1600,) * 8, bias=(4000,) * 8)  # its twin port has no cable
    registers.put("leaf1", "5002.00", firmware.lane_map(range(4, 8)), 3)
    for node, port in ("h2", 1), ("leaf1", 1):
        registers.module(node, port, cable=firmware.COPPER, form=0, length=2, celsius=0)
    seen = watch()
    registers.counters("leaf1", 3, raw=10**13, effective=10**6)  # which retransmission repaired
    before = len(registers.requests())
    seen.expect()
    routine = [each for each in registers.requests()[before:] if each.register[0] == "5"]
    asked = collections.Counter((each.register, each.page) for each in routine)
    assert set(asked) == {("5008", "1600"), ("5031", "0003")}
    assert not [each for each in routine if each.lid == registers.lid("h2")
                and each.register == "5031"]

    metrics = seen.daemon.scrape()
    harness.check_with_promtool(metrics)
    added = collections.Counter(
        (labels["system"], labels["port"]) for family, series in metrics.families.items()
        if any(word in family for word in ("port_phy_", "port_module_", "bit_error"))
        for labels, _ in series)
    assert len(added) == PORTS and max(added.values()) == 6
    assert metrics.value("ibfabric_port_phy_errors_total", system="h1", stage="symbol") == 10**6
    assert metrics.value("ibfabric_port_module_info", system="h2", length="2 m",
                         type="QSFP28 passive copper") == 1
    assert metrics.value("ibfabric_port_module_temperature_celsius", system="h2") is None
    assert metrics.value("ibfabric_switch_temperature_celsius", system="leaf1") == 45
    assert metrics.value("ibfabric_switch_firmware_info", system="leaf1",
                         firmware="31.2012.0024") == 1
    assert [labels["fan"] for labels, _ in
            metrics.select("ibfabric_switch_fan_rpm", system="leaf1")] == ["1", "2"]


def test_lanes_are_served_on_request(watch):
    metrics = watch("--collector.fabric.phy-detail=^leaf1/U1/3$").daemon.scrape()
    assert [(labels["system"], labels["port"], labels["lane"], watts) for labels, watts in
            metrics.select("ibfabric_port_module_receive_power_watts")] == [
                ("leaf1", "3", str(lane), 0.0015) for lane in range(4)]


def test_bit_errors_name_the_lossy_fibre_until_the_cable_is_replaced(watch, registers):
    registers.module("leaf1", 3, serial="OLD", received=(1500, 1500, 160, 1500))
    seen = watch()
    registers.counters("leaf1", 3, symbol=7)  # 1e-14 of an hour at 200 Gb/s
    seen.expect()
    registers.counters("leaf1", 3, symbol=8)
    seen.fabric.set_counters("leaf1", 3, SymbolErrorCounter=500)
    paths = f"bit_errors/{UPLINK}", f"link_errors/{UPLINK}"
    raised = seen.expect(*paths)[paths[0]]
    assert raised["evidence"].startswith("8 unrepaired bit errors at the second end in ")
    assert raised["evidence"].endswith(
        "the limit is 7 in 1 h, or 9.7e-15; light is lost on the way: "
        "lane 2 leaves the first end at 2.0 dBm and arrives at -8.0 dBm")
    seen.rounds()
    metrics = seen.daemon.scrape()
    assert {labels["system"] for labels, _ in
            metrics.select("ibfabric_port_module_receive_power_watts")} == {"spine0", "leaf1"}
    ticket = seen.hcactl("cable", "leaf1/3").stdout
    assert "EXAMPLE, part OSFP-400G, serial OLD, OSFP optical module, 30 m, 50.0 C" in ticket
    assert "  Lane 2:    receives -8.0 dBm, sends 2.0 dBm, bias 8.0 mA, 3 raw errors\n" in ticket
    seen.restart()
    assert seen.expect(*paths)[paths[0]]["since"] == raised["since"]

    registers.module("leaf1", 3, serial="NEW")
    seen.expect()
    assert "peer_serial: NEW, was OLD" in [each.get("evidence") for each in seen.events()]


def test_the_burst_of_a_link_that_trains_is_no_fault(watch, registers):
    seen = watch(phy=(PHY[0], "--collector.fabric.phy-interval=50ms"), interval="500ms")
    seen.fabric.set_counters("leaf1", 3, LinkDownedCounter=1)
    registers.counters("leaf1", 3, symbol=10**6)
    seen.expect()


def test_nor_is_that_of_a_fabric_that_was_powered_up_while_the_daemon_was_stopped(watch, registers):
    seen = watch()
    seen.daemon.stop()
    registers.counters("h1", 1, milliseconds=5000, symbol=10**6)
    seen.start()
    seen.expect()


def test_nor_that_of_an_adapter_that_restarts_on_a_switch_of_another_shard(watch, registers):
    seen = watch("--collector.fabric.shard=1/2")
    assert not registers.requests("leaf0")
    registers.counters("h0", 1, milliseconds=5000, symbol=10**6)
    seen.expect()
    registers.counters("h0", 1, milliseconds=6000, symbol=10**6 + 100)
    seen.expect("bit_errors/leaf0/U1/1")


def test_what_was_read_at_a_lid_that_has_become_anothers_is_not_judged(
        exporter, folder, fabric, registers):
    registers.module("h1", 1, serial="OF-H1")
    registers.counters("h1", 1, symbol=10**6)
    daemon = exporter(*ibsim.FABRIC_ONLY, *PHY, "--collector.fabric.interval=1h",
                      prefix=fabric.prefix)

    def cycle_after(system, serial):
        before = daemon.wait_value("ibfabric_port_module_info", 1, system=system, serial=serial)
        daemon.popen.send_signal(signal.SIGHUP)
        stamp = "ibfabric_discovery_timestamp_seconds"
        daemon.wait_until(lambda metrics: metrics.value(stamp) > before.value(stamp))
    daemon.wait_value("ibfabric_port_module_info", 1, system="h0", serial="SN0001")
    cycle_after("h1", "OF-H1")
    h0, h1 = registers.lid("h0"), registers.lid("h1")
    (registers.folder / str(h1)).rename(registers.folder / str(h0))
    daemon.wait_value("ibfabric_port_module_info", 1, system="h1", serial="SN0001")
    fabric.console(f'Baselid "h0"[1] {h1}', f'Baselid "h1"[1] {h0}')
    (fabric.folder / "guid2lid").unlink()
    fabric.sweep()
    cycle_after("h0", "OF-H1")
    cycle_after("h1", "OF-H1")
    events = harness.run(HCACTL, "events", f"--url={daemon.url}", "--json").stdout
    assert "serial" not in events and "bit_errors" not in events


def test_it_needs_the_counters_to_see_a_link_retrain(fabric):
    result = fabric.run(harness.BUILD / "hca-exporter", "--once", *ibsim.FABRIC_ONLY, *PHY,
                        "--no-collector.fabric.counters")
    assert result.returncode == 2 and "--no-collector.fabric.counters" in result.stderr


def test_an_alarm_blames_a_weak_sender_and_outlasts_silence(watch, registers):
    registers.module("spine0", 2, sent=(1600, 200, 1600, 1600))  # at its limit
    seen = watch()
    seen.expect()
    registers.module("spine0", 2, sent=(1600, 120, 1600, 1600))
    registers.module("leaf1", 3, received=(1500, 99, 1500, 1500))
    path = f"module_alarm/{UPLINK}"
    raised = seen.expect(path)[path]
    assert raised["evidence"] == (
        "at the first end, lane 1 of module SN0001 sends -9.2 dBm; its lower limit is -7.0 dBm; "
        "the sender is weak: lane 1 leaves the first end at -9.2 dBm and arrives at -10.0 dBm")

    registers.put("spine0", "silent", b"")
    registers.module("leaf1", 3)
    seen.restart()
    assert seen.expect(path)[path]["unconfirmed"]
    assert not seen.daemon.scrape().select("ibfabric_port_phy_errors_total", system="spine0")
    registers.module("spine0", 2)
    registers.put("spine0", "silent", None)
    seen.expect()


def test_a_peer_that_is_off_is_no_alarm_and_the_switch_says_why_the_link_went(watch, registers):
    seen = watch()
    registers.module("leaf1", 1, received=(0,) * 4)
    registers.link_down("leaf1", 1, side=2, own=4, far=22)
    registers.link_down("spine0", 2, side=1, own=2)
    registers.diagnosis("leaf1", 1, 57, "Signal not detected")
    seen.fabric.unlink("h2")
    seen.fabric.set_counters("spine0", 2, LinkDownedCounter=5)
    raised = seen.expect("host_lost/leaf1/U1/1", f"flapping/{UPLINK}")
    assert raised["host_lost/leaf1/U1/1"]["evidence"] == (
        "leaf1/U1 port 1 is down; the far end took it down: a management command (at this end: "
        "lane alignment was lost); the firmware says: Signal not detected")
    assert raised[f"flapping/{UPLINK}"]["evidence"].endswith(
        "; the last time, the first end took it down: too many bit errors")
    assert "serial SN0001" in seen.hcactl("cable", "leaf1/1").stdout.partition("Second end")[2]


def test_only_those_that_say_they_can_are_asked_and_a_refusal_is_remembered(
        exporter, folder, started):
    text = str(hdr_tree()).replace("vendid=0x2c9\nsysimgguid=0x2c90300000200",
                                   "vendid=0x1175\nsysimgguid=0x2c90300000200")
    fabric = started(ibsim.Simulator(folder, text))
    registers = started(firmware.Firmware(fabric))
    registers.put("h2", "unable", b"")
    registers.put("leaf0", "5008.16", b"\x14")
    registers.put("leaf1", "5008.16", b"\x1c", 1)
    registers.put("spine0", "5031.83", b"\x14")
    seen = PhyWatch(exporter, folder, fabric, *PHY, "--collector.fabric.phy-detail=spine0")
    seen.rounds(3)
    seen.expect()

    def count(node, register, page, index=None):
        return sum((each.register, each.page) == (register, page) and index in (None, each.index)
                   for each in registers.requests(node))
    assert (len(registers.requests("h1")), len(registers.requests("h2"))) == (0, 1)
    assert count("leaf0", "5008", "1600") == 1
    assert count("leaf1", "5008", "1600", registers.local_port("leaf1", 1)) == 1
    metrics = seen.daemon.scrape()
    assert len(metrics.select("ibfabric_port_phy_received_bits_total", system="leaf1")) == 2
    assert len(metrics.select("ibfabric_port_module_info", system="leaf0")) == 3
    assert metrics.value("ibfabric_port_module_receive_power_watts", system="spine0", port=1,
                         lane=0) == pytest.approx(10 ** 0.2 / 1000)  # in whole dBm
    assert metrics.value("ibfabric_phy_unanswered_ports") == 4


def test_a_clear_loses_no_count(watch, registers):
    registers.counters("h1", 1, symbol=2)
    seen = watch()
    registers.counters("h1", 1, milliseconds=5, bits=10**9, symbol=3)
    seen.daemon.wait_value("ibfabric_port_phy_errors_total", 5, system="h1", stage="symbol")


def test_once_reads_every_port(fabric, registers):
    registers.module("h1", 1, celsius=85)
    metrics = harness.once(*ibsim.FABRIC_ONLY, *PHY, prefix=fabric.prefix, cwd=fabric.folder)
    assert len(metrics.select("ibfabric_port_module_info")) == PORTS
    assert metrics.value("ibfabric_port_condition", condition="module_alarm") == 1


def test_burn_in_fails_a_link_for_one_bit_error_and_doubts_one_that_falls_silent(
        folder, started, watch, registers):
    seen = watch()
    seen.hcactl("ack", "no_subnet_manager", "--for=1h", "--why=known")
    process = started(harness.Process(
        folder, [HCACTL, "burn-in", f"--url={seen.daemon.url}", "--for=2s", "--json"]))
    harness.wait_for(lambda: "watching" in process.log)
    registers.counters("leaf1", 3, symbol=1)
    registers.counters("h0", 1, raw=10**12)
    registers.put("h1", "silent", b"")
    assert process.popen.wait(60) == 1
    report = json.loads(process.log.partition("\n")[2])
    assert sorted((link["result"], *link["reasons"]) for link in report["links"]) == [
        ("failed", "bit_error_count +1 at the second end"),
        ("unknown", "its bit errors could no longer be read")]


def test_snmp_has_the_modules_and_the_lanes(folder, watch, registers):
    registers.module("h1", 1, serial="HOT", celsius=85)
    snmp.write_mib(folder)
    agent = snmp.OwnAgent(folder)
    watch(*agent.flags).expect("module_alarm/leaf0/U1/2")
    walked = {name: value for table in ("ibfPhyTable", "ibfLaneTable", "ibfHealthTable")
              for (name, index), value in agent.manager.walk(table).items()
              if '"h1"' in index or name.startswith("ibfHealth")}
    assert (walked["ibfPhySerial"], walked["ibfHealthFirmware"]) == ("HOT", "31.2012.0024")
    assert [walked[name].split()[0] for name in ("ibfPhyTemperature", "ibfLaneRxPower")] == [
        "85000", "1500000"]
