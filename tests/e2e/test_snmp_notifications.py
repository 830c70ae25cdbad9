"""Notifications, as a real snmptrapd gets them."""
import re
import signal
import socket

import pytest

import snmp
import sysfs
from harness import wait_for
from scripted import Script, row


@pytest.fixture
def receiver(folder, started):
    """receiver(*mib_flags) starts an snmptrapd that knows the MIB."""
    def start(*flags):
        snmp.write_mib(folder, *flags)
        return started(snmp.Snmptrapd(folder))
    return start


def event(kind, name):
    return kind, "alarm", f"name {name} port 1"


@pytest.mark.parametrize("role", ["subagent", "own agent"])
def test_a_link_that_goes_down_is_raised_and_cleared(folder, started, exporter, receiver, role):
    tree = sysfs.mlx5(folder / "sys", 2)
    traps = receiver()
    agent = (started(snmp.Snmpd(folder, traps.sink)) if role == "subagent"
             else snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink))
    exporter(tree.flag, *snmp.hca_alone(folder), *agent.flags)
    agent.manager.wait("hcaSummaryWorstSeverity.0", "0")

    def down_events():
        return [item for item in traps.notifications() if item["hcaRaisedCondition"] == "down"]

    port = tree.devices["mlx5_1"].port
    port.down()
    [raised] = wait_for(down_events)
    assert (raised["snmpTrapOID"], raised["hcaRaisedCollector"], raised["hcaRaisedSeverity"]) == \
        ("hcaConditionRaised", "hca", "3")
    assert "mlx5_1" in raised["hcaRaisedSubject"] and "cable" in raised["hcaRaisedAdvice"]
    assert agent.manager.wait("hcaSummaryWorstSeverity.0") == "3"
    assert raised["hcaRaisedSubject"] in agent.manager.walk("hcaRaisedSubject").values()

    port.up()
    [cleared] = wait_for(lambda: down_events()[1:])
    assert cleared == {**raised, "snmpTrapOID": "hcaConditionCleared",
                       "sysUpTime": cleared["sysUpTime"]}


def test_what_was_missed_is_sent_after_a_reconnection_and_nothing_twice(
        folder, started, exporter, receiver):
    script = Script(folder, row("stays", alarm=1), row("ends", alarm=1))
    traps = receiver(script.flags[0])
    master = started(snmp.Snmpd(folder, traps.sink))
    daemon = exporter(*script.flags, *master.flags, env=snmp.mortal_master(folder))
    assert sorted(traps.wait(2)) == [event("Raised", "ends"), event("Raised", "stays")]

    def say(*names):
        script.say(*(row(name, alarm=1) for name in names))
        table = "/api/v1/rows?collector=exporter&table=raised"
        wait_for(lambda: set(names) == set(re.findall(r"name (\w+) port", str(daemon.get(table)))))

    # The first of these is written to a master that never reads it.
    master.popen.send_signal(signal.SIGSTOP)
    say("stays", "ends", "lost")
    say("stays", "brief", "lost")
    master.popen.kill()
    say("stays", "lost", "new")
    started(snmp.Snmpd(folder, traps.sink))
    assert traps.wait(7)[2:] == [event("Raised", "lost"), event("Cleared", "ends"),
                                 event("Raised", "brief"), event("Raised", "new"),
                                 event("Cleared", "brief")]


def test_a_storm_is_limited_in_rate_while_the_table_has_it_all(folder, exporter, receiver):
    script = Script(folder, *(row(i, alarm=1) for i in range(200)))
    traps = receiver(script.flags[0])
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink)
    exporter(*script.flags, *agent.flags)
    traps.wait(62)
    ticks = [int(item["sysUpTime"]) for item in traps.notifications()]
    assert ticks[61] - ticks[0] >= 198, "60 at once, and then one a second"
    assert len(agent.manager.walk("hcaRaisedSubject")) == 200


@pytest.mark.parametrize("flags, conditions", [
    ([], ["down"]), (["--snmp.notify-severity=notice"], ["counter_overflow", "down"])])
def test_notices_are_sent_only_if_asked_for(folder, exporter, receiver, flags, conditions):
    tree = sysfs.mlx5(folder / "sys", 2)
    tree.devices["mlx5_0"].port.set("counters/port_rcv_errors", 2**16 - 1)
    traps = receiver()
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink)
    exporter(tree.flag, *snmp.hca_alone(folder), *agent.flags, *flags)
    agent.manager.wait("hcaSummaryWorstSeverity.0", "1")
    tree.devices["mlx5_1"].port.down()
    wait_for(lambda: "down" in [condition for _, condition, _ in traps.events()])
    assert [name for _, name, _ in traps.events() if name != "ports_missing"] == conditions


def test_v3_informs_go_out_though_other_sinks_are_bad_or_down(folder, started, exporter):
    script = Script(folder, row("a", alarm=1))
    snmp.write_mib(folder, script.flags[0])
    traps = started(snmp.Snmptrapd(folder, "engineID nms", "authUser log sender priv",
                                   'createUser sender SHA-256 "first secret" AES second-secret'))
    inform = (f"trapsess -Ci -e 0x80001f8804{b'nms'.hex()} -v3 -u sender -l authPriv -a SHA-256 "
              '-A "first secret" -x AES -X second-secret')
    with socket.socket(type=socket.SOCK_DGRAM) as deaf:
        deaf.bind(("127.0.0.1", 0))
        agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, f"trap2sink unix:{folder}/none x",
                              f"informsink 127.0.0.1:{deaf.getsockname()[1]} x",
                              f"{inform} {traps.address}")
        daemon = exporter(*script.flags, *agent.flags)
        assert traps.wait(1)[0] == event("Raised", "a")
        agent.manager.wait("hcaSummaryWorstSeverity.0", "3")
        deaf.settimeout(20)
        assert [b"name a port 1" in deaf.recv(4096) for _ in range(4)].count(True) >= 1
    assert re.findall(r"conf:(\d): this sink gets no", daemon.log) == ["2"]
