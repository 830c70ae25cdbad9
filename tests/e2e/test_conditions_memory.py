"""A sick node stays sick through restarts and reboots, in every output, until it is seen well."""
import os
import signal

import pytest

import harness
import snmp
import sysfs
from remembering import QUICK, Watched


@pytest.fixture
def tree(folder):
    return sysfs.mlx5(folder / "sys", 4)


@pytest.fixture
def watch(folder, exporter, tree):
    return lambda *flags: Watched(folder, exporter, tree.flag, *QUICK, *flags)


def port(tree, number):
    return tree.devices[f"mlx5_{number}"].port


def make_four_faults(tree, node):
    port(tree, 0).add("counters/link_downed", 3)
    port(tree, 1).add("counters/symbol_error", 5000)
    port(tree, 2).set("rate", "100 Gb/sec (1X NDR)")
    tree.remove("mlx5_3")
    harness.wait_for(lambda: len(node.raised()) == 4)
    return node.raised()


def test_four_sick_adapters_stay_sick_across_a_reboot_with_their_evidence(tree, watch):
    node = watch()
    before = make_four_faults(tree, node)
    assert before["link_errors", "mlx5_1", "1"]["evidence"].startswith("5,000 symbol errors in ")
    assert before["rate_degraded", "mlx5_2", "1"]["value"] == 100

    def reset_counters():
        port(tree, 0).set("counters/link_downed", 0)
        port(tree, 1).set("counters/symbol_error", 0)
    metrics = node.reboot(reset_counters).wait_value("hca_node_condition", 1)
    for (condition, device, _), each in before.items():
        assert metrics.value("hca_port_condition_since_seconds", device=device,
                             condition=condition) == each["since"]
    assert node.check()["status"] == "critical" and not node.events(kind="cleared")
    harness.check_with_promtool(metrics)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_what_begins_or_ends_while_the_daemon_is_down_is_raised_or_cleared(tree, watch, how):
    node = watch()
    port(tree, 0).down()
    node.wait_check("critical")
    node.settle()
    node.end(how)
    port(tree, 0).up()
    port(tree, 1).add("counters/symbol_error", 5000)
    port(tree, 2).set("rate", "100 Gb/sec (1X NDR)")
    tree.remove("mlx5_3")
    node.start()
    assert set(node.raised()) == {("link_errors", "mlx5_1", "1"), ("rate_degraded", "mlx5_2", "1"),
                                  ("down", "mlx5_3", "1")}
    assert [each["event"] for each in node.events("down/mlx5_0")] == ["raised", "cleared"]
    assert "cleared down (critical): mlx5_0 port 1" in node.daemon.log


def test_a_node_that_reboots_without_an_adapter_warns_and_one_that_has_them_all_does_not(
        tree, watch):
    node = watch()
    node.reboot().wait_value("hca_node_condition", 0, condition="adapter_lost")
    assert node.check()["status"] == "ok"
    node.reboot(lambda: tree.remove("mlx5_1"))
    [lost] = node.wait_check("warning")["conditions"]
    assert lost["condition"] == "adapter_lost" and "mlx5_1" in lost["evidence"]
    assert node.control("forget", "*/mlx5_1").returncode == 0
    node.wait_check("ok")


def test_a_known_adapter_that_hangs_at_the_start_is_never_ok(tree, watch):
    node = watch()
    node.end()
    port(tree, 1).remove("state")
    os.mkfifo(port(tree, 1).path / "state")
    node.start()
    statuses = []
    harness.wait_for(lambda: statuses.append(node.check()["status"]) or statuses[-1] == "warning")
    assert "ok" not in statuses


def test_a_device_that_the_flags_now_leave_out_is_not_missed(tree, watch):
    node = watch()
    tree.remove("mlx5_3")
    node.wait_check("critical")
    node.end()
    node.flags.append("--collector.hca.device-exclude=_[23]$")
    node.start()
    assert node.check()["summary"] == "OK: 2 of 2 ports active"


def test_taking_the_expectation_away_clears_ports_missing(watch):
    node = watch("--collector.hca.expect=count=5")
    node.wait_check("critical")
    node.end()
    node.flags.remove("--collector.hca.expect=count=5")
    assert node.start().scrape().value("hca_node_condition") is None
    assert node.check()["status"] == "ok"


def test_all_outputs_agree_while_the_collector_is_frozen(folder, started, tree, watch):
    snmp.write_mib(folder)
    agent = snmp.OwnAgent(folder)
    node = watch(*agent.flags)
    port(tree, 1).down()
    node.wait_check("critical")
    os.kill(node.daemon.children()["hca"], signal.SIGSTOP)
    metrics = node.daemon.wait_value("hca_exporter_collector_up", 0, collector="hca")
    assert metrics.select("hca_port_condition") == [
        ({"device": "mlx5_1", "port": "1", "condition": "down"}, 1)]
    down, silence = node.check()["conditions"]
    assert (down["status"], down["unconfirmed"]) == ("critical", True)
    assert silence["condition"] == "collector_down"
    assert list(agent.manager.walk("hcaPortDown").values()) == ["1"]
    assert agent.manager.get("hcaSummaryWorstSeverity.0") == "3"
    assert "1" in agent.manager.walk("hcaRaisedUnconfirmed").values()
    os.kill(node.daemon.children()["hca"], signal.SIGCONT)


def test_a_manager_hears_of_no_clear_across_kills_but_of_what_ended_meanwhile(
        folder, started, tree, watch):
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    node = watch(*snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink).flags)
    make_four_faults(tree, node)
    traps.wait(4)
    node.kill_collector("hca")
    node.kill_server()
    traps.wait(8)
    node.end(signal.SIGKILL)
    port(tree, 2).set("rate", "400 Gb/sec (4X NDR)")
    node.start()
    assert [event[:2] for event in traps.wait(12) if event[0] == "Cleared"] == [
        ("Cleared", "rate_degraded")]
    assert [event[1] for event in traps.events()].count("rate_degraded") == 3


def test_a_condition_whose_sentence_changes_is_still_one(folder, started, tree, watch):
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    node = watch(*snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink).flags,
                 "--collector.hca.expect=count=5")
    traps.wait(1)
    port(tree, 0).down()
    traps.wait(2)
    port(tree, 1).down()
    assert [event[:2] for event in traps.wait(3)] == [
        ("Raised", "ports_missing"), ("Raised", "down"), ("Raised", "down")]
    assert "2 of 5" in node.raised()["ports_missing",]["evidence"]
