"""The physical layer of this host's ports: by MADs under ibsim, and from EEPROMs."""
import collections
import os
import re
import signal
from pathlib import Path

import pytest

import firmware
import harness
import ibsim
import sysfs
from desk import HCACTL, Terminal
from remembering import QUICK, Watched

SICK = f"--plugin.directory={harness.BUILD}/tests/plugins/sick"
OFTEN = "--collector.hca.phy-interval=100ms"


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=1)))


@pytest.fixture
def registers(started, fabric):
    return started(firmware.Firmware(fabric))


@pytest.fixture
def watch(folder, exporter, fabric, registers):
    def start(interval=OFTEN):
        node = Watched(folder, exporter, *QUICK, "--collector.hca.phy", interval,
                       prefix=fabric.prefix)
        node.daemon.wait_value("hca_port_condition", 0, condition="bit_errors")
        return node
    return start


def evidence(node, condition, ending=""):
    def find():
        return next((each["evidence"] for key, each in node.raised().items()
                     if key[0] == condition and each["evidence"].endswith(ending)), None)
    return harness.wait_for(find, what=f"{condition} {ending}")


def wait_reads(registers, count=3):
    def reads():
        return sum(each.page == "1600" for each in registers.requests())
    before = reads()
    harness.wait_for(lambda: reads() >= before + count)


def test_no_register_is_asked_for_without_the_flag(exporter, fabric, registers):
    daemon = exporter(*QUICK, OFTEN, prefix=fabric.prefix)
    metrics = daemon.wait_value("hca_port_cable_info", 1)
    assert metrics.value("hca_port_condition", condition="bit_errors") is None
    assert not registers.requests()


def test_a_port_has_all_its_series_for_four_queries(watch, registers, folder, started):
    node = watch()
    wait_reads(registers)
    before = len(registers.requests())
    wait_reads(registers, 8)
    asked = collections.Counter((each.register, each.page)
                                for each in registers.requests()[before:])
    assert asked.total() <= 4 * (asked["5008", "1600"] + 1)
    assert {register for register, _ in asked} == {"5008", "5031"}
    metrics = node.daemon.scrape()
    harness.check_with_promtool(metrics)
    for family, labels, expected in [
            ("phy_received_bits_total", {}, 10**16), ("phy_errors_total", {"stage": "raw"}, 10**9),
            ("phy_lane_errors_total", {"lane": 3}, 4), ("phy_fec_highest_bin", {}, 3),
            ("phy_retransmissions_total", {}, 5), ("phy_diagnosis_code", {}, 0),
            ("module_info", {"serial": "SN0001", "length": "30 m"}, 1),
            ("module_voltage_volts", {}, 3.3), ("module_bias_amperes", {"lane": 0}, 0.008),
            ("module_receive_power_limit_watts", {"limit": "low"}, 0.0001),
            ("condition", {"condition": "module_alarm"}, 0)]:
        assert metrics.value(f"hca_port_{family}", **labels) == expected, family
    assert len(metrics.select("hca_port_module_transmit_power_watts")) == 4
    terminal = started(Terminal(folder, HCACTL, "top", f"--url={node.daemon.url}"))
    terminal.wait(lambda screen: re.search(r"ibsim0/1 +SN0001 +EXAMPLE OSFP-400G +50 +1.8 +2.0",
                                           screen))


def test_the_ratio_is_of_our_own_window(watch, registers):
    registers.counters("h0", 1, effective=10**9)
    node = watch("--collector.hca.phy-interval=1s")
    registers.counters("h0", 1, bits=10**16 + 10**12, raw=10**9 + 10**5, effective=10**9 + 2)
    metrics = node.daemon.wait_value("hca_port_bit_error_ratio", 1e-7, stage="raw")
    assert metrics.value("hca_port_bit_error_ratio", stage="effective") == 2e-12
    assert not node.raised()


def test_errors_and_alarms_outlast_a_restart_but_not_the_cable(watch, registers):
    node = watch()
    registers.counters("h0", 1, effective=400)  # EDR does not retransmit
    registers.module("h0", 1, celsius=81)
    evidence(node, "bit_errors")
    node.end()
    node.start()
    assert evidence(node, "bit_errors").startswith("400 unrepaired bit errors in ")
    assert evidence(node, "module_alarm") == "module SN0001 is at 81.0 C; its upper limit is 80.0 C"
    registers.module("h0", 1, serial="SN0002", celsius=80)
    node.wait_check("ok")
    assert "serial: SN0002, was SN0001" in [each["evidence"] for each in node.events()]


def test_flapping_and_down_say_why(watch, fabric, registers):
    node = watch()
    registers.link_down("h0", 1, side=1, own=23)
    registers.counters("h0", 1, symbol=10**6)
    fabric.set_counters("h0", 1, LinkDownedCounter=3)
    evidence(node, "flapping", "; the last time, this end took it down: the cable was unplugged")
    fabric.unlink("h0")
    evidence(node, "down", "; an earlier time, this end took it down: the cable was unplugged")
    metrics = node.daemon.wait_value("hca_port_module_temperature_celsius", None)
    assert metrics.value("hca_port_module_info", serial="SN0001") == 1
    assert "serial SN0001" in node.ask("cable", "ibsim0/1").stdout


def add_roce(tree, name, netdev, rate="100 Gb/sec (4X EDR)", driver="mlx5_core"):
    device = tree.add(name, pci=False, files={
        "ports/1/link_layer": "Ethernet", "ports/1/gid_attrs/ndevs/0": netdev,
        "ports/1/rate": rate, "device/vendor": ""})
    (device.path / "device/driver").symlink_to(driver)
    return device


@pytest.fixture
def modules(folder):
    return firmware.Modules(folder)


def watch_modules(folder, exporter, tree, modules):
    return Watched(folder, exporter, SICK, tree.flag, *QUICK[1:], "--no-collector.hca.netlink",
                   "--collector.hca.eeprom", OFTEN, prefix=modules.prefix)


@pytest.mark.parametrize("is_cmis", [False, True])
def test_a_modules_light_is_judged_on_the_lanes_in_use(folder, exporter, modules, is_cmis):
    tree = sysfs.Tree(folder / "sys")
    port = add_roce(tree, "live0", "cage0", "50 Gb/sec (2X EDR)").port
    add_roce(tree, "live1", "empty")
    modules.put("cage0", firmware.eeprom(is_cmis, received=(15000, 1000, 0, 0)))
    node = watch_modules(folder, exporter, tree, modules)
    metrics = node.daemon.wait_value("hca_port_condition", 0, condition="module_alarm",
                                     device="live0")
    assert [watts for _, watts in metrics.select("hca_port_module_receive_power_watts")] == [
        0.0015, 0.0001]
    assert metrics.value("hca_port_condition", condition="module_alarm", device="live1") is None
    modules.put("cage0", firmware.eeprom(is_cmis, received=(15000, 500, 0, 0)))
    assert evidence(node, "module_alarm") == (
        "lane 1 of module SN0001 receives -13.0 dBm; its lower limit is -10.0 dBm")
    asked = [tuple(each[1:]) for each in modules.requests() if each[0] == "cage0"]
    assert asked.count((0, 128, 128)) == 1  # its identity
    latched = {(0, byte) for byte in (range(8, 12) if is_cmis else range(3, 22))} | {
        (0x11, byte) for byte in range(134, 154)}
    assert not latched & {(page, byte) for page, offset, length in asked
                          for byte in range(offset, offset + length)}

    port.down()
    modules.put("cage0", firmware.eeprom(is_cmis, received=(0,) * 4))
    harness.wait_for(lambda: node.raised()["module_alarm", "live0", "1"]["unconfirmed"])
    modules.put("cage0", firmware.eeprom(is_cmis))
    port.up()
    node.wait_check("ok")


def test_a_width_that_the_kernel_has_made_up_is_not_believed(folder, exporter, modules):
    tree = sysfs.Tree(folder / "sys")
    add_roce(tree, "live0", "cage0", driver="bnxt_en")  # 100 Gb/s on two lanes
    modules.put("cage0", firmware.eeprom(False, received=(15000, 15000, 0, 0)))
    node = watch_modules(folder, exporter, tree, modules)
    node.daemon.wait_value("hca_port_condition", 0, condition="module_alarm")
    modules.put("cage0", firmware.eeprom(False, received=(15000, 500, 0, 0)))
    assert evidence(node, "module_alarm").startswith("lane 1 ")


def test_a_bonds_modules_are_judged_by_member(folder, exporter, modules):
    tree = sysfs.Tree(folder / "sys")
    add_roce(tree, "live0", "bond7")
    sysfs.Folder(tree.path / "class/net").update({
        "bond7/bonding/slaves": "cage0 cage1", "cage0/bonding_slave/mii_status": "up",
        "cage1/bonding_slave/mii_status": "up"})
    modules.put("cage0", firmware.eeprom(False, received=(15000, 15000, 0, 0)))
    modules.put("cage1", firmware.eeprom(False, technology=0xa, flat=True))
    node = watch_modules(folder, exporter, tree, modules)
    node.daemon.wait_value("hca_port_condition", 0, condition="module_alarm")
    modules.put("cage1", firmware.eeprom(True, serial="B", volts=2.5))
    assert evidence(node, "module_alarm").startswith("cage1: module B is supplied with 2.500 V")

    def told(serials):
        harness.wait_for(lambda: any(each.get("evidence", "").startswith(f"serial: {serials}, was")
                                     for each in node.events()), what=serials)
        return len(node.events(kind="cleared"))
    cleared = told("SN0001, B")
    for members, serials in ("cage1 cage0", "B, SN0001"), ("cage1", "B"):  # as while it is set up
        harness.write(tree.path / "class/net/bond7/bonding/slaves", members)
        assert told(serials) == cleared


def capabilities(pid):
    return int(re.search(r"CapPrm:\s+(\w+)", Path(f"/proc/{pid}/status").read_text())[1], 16)


@pytest.mark.slow  # which runs as root
def test_only_the_eeproms_reader_can_use_the_capability(folder, exporter):
    net_admin = 1 << 12
    assert capabilities("self") & net_admin
    tree = sysfs.Tree(folder / "sys")
    add_roce(tree, "live0", "lo")
    flags = SICK, tree.flag, "--collector.hca.interval=50ms", OFTEN
    without = exporter(*flags)
    assert not capabilities(without.pid) & net_admin
    assert not harness.run("pgrep", "-P", without.children()["hca"]).stdout

    daemon = exporter(*flags, "--collector.hca.eeprom")
    children = daemon.children()
    reader = int(harness.run("pgrep", "-P", children["hca"]).stdout)
    harness.wait_for(lambda: "Seccomp:\t2" in Path(f"/proc/{reader}/status").read_text())
    assert capabilities(reader) == net_admin
    assert not any(capabilities(pid) & net_admin for pid in children.values())
    os.kill(reader, signal.SIGKILL)
    daemon.wait_value("hca_exporter_collector_restarts_total", 1, collector="hca")
    assert "CAP_NET_ADMIN" not in daemon.log

    refused = exporter(*flags, "--collector.hca.eeprom",
                       prefix=["setpriv", "--bounding-set=-net_admin"])
    harness.wait_for(lambda: "without CAP_NET_ADMIN" in refused.log)
