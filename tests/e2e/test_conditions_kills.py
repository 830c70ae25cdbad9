"""Every condition outlasts a kill of its collector, of the server and of the daemon, with one raise
in the journal and no clear. Those of jobs do so by openmp_rig.check_restart."""
import os

import pytest

import firmware
import harness
import ibsim
import sysfs
from remembering import QUICK, Watched
from scripted import Script, row

pytestmark = pytest.mark.slow  # some must last for a minute first

SICK = f"--plugin.directory={harness.BUILD}/tests/plugins/sick"


def wait_raised(node, names, timeout=30):
    def missing():
        return set(names) - {key[0] for key, each in node.raised().items()
                             if not each["unconfirmed"]}
    try:
        harness.wait_for(lambda: not missing(), timeout)
    except AssertionError as error:
        raise AssertionError(f"{missing()} not raised:\n{node.daemon.log}") from error


def add_roce(tree, name, netdev):
    return tree.add(name, files={
        "ports/1/link_layer": "Ethernet", "ports/1/gid_attrs/ndevs/0": netdev,
        "ports/1/gid_attrs/types/0": "RoCE v2"})


def test_every_condition_of_the_adapters(folder, exporter):
    tree = sysfs.Tree(folder / "sys")
    sick = tree.add("sick", files={"device/aer_dev_fatal": "TOTAL_ERR_FATAL 0",
                                   "ports/1/hw_counters/sq_num_tree": 0})
    down, hung, stuck = (tree.add(name).port for name in ("down", "hung", "stuck"))
    tree.add("crashed")
    tree.add("lost")
    add_roce(tree, "live", "lossy")
    modules = firmware.Modules(folder)
    modules.put("lossy", firmware.eeprom(True, celsius=90))
    add_roce(tree, "bond", "bond0")
    sysfs.Folder(tree.path / "class/net").update({
        "bond0/bonding/slaves": "eth0 eth1", "eth0/bonding_slave/mii_status": "up",
        "eth1/bonding_slave/mii_status": "down"})
    node = Watched(folder, exporter, SICK, tree.flag, *QUICK[1:], "--no-collector.hca.mad",
                   "--no-collector.hca.netlink", "--collector.hca.expect=count=9,firmware=1.2.3",
                   "--collector.hca.eeprom", "--collector.hca.phy-interval=200ms",
                   prefix=modules.prefix)
    node.reboot(lambda: tree.remove("lost"))
    sick.update({"ports/1/counters/link_downed": 3, "ports/1/counters/symbol_error": 65535,
                 "ports/1/counters/port_rcv_errors": 50, "ports/1/hw_counters/sq_num_tree": 1,
                 "ports/1/rate": "100 Gb/sec (1X NDR)", "device/current_link_width": 4,
                 "device/aer_dev_fatal": "TOTAL_ERR_FATAL 1"})
    down.down()
    stuck.set("state", "2: INIT")
    os.mkfifo(hung.path / "pipe")
    os.replace(hung.path / "pipe", hung.path / "state")
    wait_raised(node, node.declared("hca"), timeout=100)
    assert node.survive_kills("hca") == node.declared("hca")


def test_the_exporters_own_condition(folder, exporter):
    node = Watched(folder, exporter, *Script(folder, row("a"), "crash").flags)
    wait_raised(node, ["collector_down"])
    node.kill_server()
    node.kill_daemon()
    assert [each["event"] for each in node.events("collector_down")] == ["raised"]
    assert list(node.raised()) == [("collector_down", "scripted")]


def break_cables(fabric):
    fabric.console('Unlink "leaf0"[4]', 'Unlink "h5"', 'Unlink "spine2"')
    fabric.sweep()
    fabric.set_counters("leaf1", 3, SymbolErrorCounter=65535, LinkDownedCounter=26)
    fabric.console('Unlink "h3"', 'ReLink "h3"')


def stray_from_the_plan(fabric):
    fabric.console('Unlink "spine2"', 'Unlink "h5"', 'Unlink "h2"', 'Unlink "h3"')
    fabric.link("leaf1", 1, "h3", 1)
    fabric.link("leaf1", 2, "h2", 1)
    fabric.drop("spine1")


def test_every_condition_of_the_fabric(folder, started, exporter):
    survived, nodes = set(), []

    def watch(name, *flags, only=ibsim.FABRIC_ONLY, before=lambda fabric: None):
        for earlier in nodes[-1:]:
            earlier.end()
        net = ibsim.fat_tree(leaves=3, hosts_per_leaf=2, spines=3)
        net.link("leaf1", 4, "spine1", 2, "4xQDR")
        net.link("h4", 1, "leaf2", 1, "1xEDR")
        (folder / name).mkdir()
        fabric = started(ibsim.Simulator(folder / name, net))
        before(fabric)
        nodes.append(Watched(folder / name, exporter, *only, "--collector.fabric.interval=200ms",
                             *flags, prefix=fabric.prefix))
        return fabric, nodes[-1]

    def survive(node, *names):
        wait_raised(node, names, timeout=100)
        survived.update(node.survive_kills("fabric", lambda each: each["condition"] in names))

    fabric, node = watch("cables")
    declared = node.declared("fabric")
    break_cables(fabric)
    survive(node, "link_errors", "flapping", "counter_overflow", "link_lost", "host_lost",
            "switch_lost", "not_active", "rate_degraded", "no_subnet_manager")

    fabric, node = watch("unread", before=lambda fabric: started(fabric.manager("h1", 9)))
    wait_raised(node, ["no_standby"])
    fabric.drop("leaf1", attribute=0x12)  # PortCounters
    survive(node, "counters_unread")

    plan = folder / "plan"

    def write_plan(fabric):
        fabric.unlink("h1")
        plan.write_text(fabric.run("ibnetdiscover").stdout.replace("1xEDR", "4xEDR"))
        fabric.relink("h1")
    fabric, node = watch("planned", f"--collector.fabric.plan={plan}", before=write_plan)
    stray_from_the_plan(fabric)
    survive(node, "switch_missing", "link_missing", "miscabled", "link_degraded", "unplanned",
            "unreachable")

    names = folder / "names"
    harness.write(names, "# none")
    fabric, node = watch("blind", f"--collector.fabric.node-name-map={names}")
    fabric.unlink("h0")
    survive(node, "discovery_failed")
    harness.write(names, "no map at all")
    wait_raised(node, ["plan_broken"])
    node.kill_collector("fabric")
    node.kill_server()
    node.settle()
    node.end(9)
    harness.write(names, "# a daemon does not start on a broken file")
    node.start().wait_value("ibfabric_condition", 0, condition="plan_broken")
    assert [each["event"] for each in node.events("plan_broken")] == ["raised", "cleared"]
    survived.add("plan_broken")

    def start_two_masters(fabric):
        fabric.console(*(f'Unlink "leaf1"[{port}]' for port in (3, 4, 5)))
        for host in ("h1", "h3"):
            started(fabric.manager(host, 9, "sweep_on_trap FALSE"))
            harness.wait_for(lambda: "MASTER" in fabric.run("sminfo", "-D", "0", host=host).stdout)
        fabric.console('ReLink "leaf1"[3]')
    survive(watch("split", "--no-collector.fabric.counters", before=start_two_masters)[1],
            "two_masters")

    survive(watch("lossy", only=(SICK, "--collector.fabric", "--no-collector.hca"),
                  before=lambda fabric: started(fabric.manager("h1", 9)))[1],
            "fec_errors", "no_standby")

    def add_firmware(fabric):
        registers.append(started(firmware.Firmware(fabric)))
        registers[0].module("h1", 1, celsius=90)
    registers = []
    node = watch("physical", "--collector.fabric.phy", "--collector.fabric.phy-interval=400ms",
                 before=add_firmware)[1]
    node.daemon.wait_until(lambda metrics: metrics.value("ibfabric_phy_timestamp_seconds"))
    registers[0].counters("h2", 1, symbol=5000)
    survive(node, "bit_errors", "module_alarm")
    assert survived == declared
