"""hcactl events, ack and forget against the real daemon."""
import json
import os
import socket
import time

import pytest

import harness
import snmp
import sysfs
from remembering import HCACTL, QUICK, Watched
from scripted import Script, row


@pytest.fixture
def tree(folder):
    return sysfs.mlx5(folder / "sys", 3)


@pytest.fixture
def watch(folder, exporter, tree):
    return lambda *flags: Watched(folder, exporter, tree.flag, *QUICK, *flags)


def test_a_drop_that_raises_nothing_is_in_the_journal_after_a_reboot(folder, exporter, tree):
    node = Watched(folder, exporter, tree.flag, *QUICK[:2], "--collector.hca.hold=1m")
    port = tree.devices["mlx5_1"].port
    began = time.time()
    port.down()
    node.daemon.wait_value("hca_port_state", 1, device="mlx5_1")
    port.up()
    node.daemon.wait_value("hca_port_state", 4, device="mlx5_1")
    node.reboot(lambda: tree.devices["mlx5_2"].set("fw_ver", "28.43.2026"))
    events = harness.wait_for(lambda: len(found := node.events()) == 5 and found)
    assert [(each["event"], each["subject"], each["evidence"]) for each in events[1:3]] == [
        ("changed", "mlx5_1 port 1", "state: down, was active"),
        ("changed", "mlx5_1 port 1", "state: active, was down")]
    assert events[4]["evidence"] == "firmware: 28.43.2026, was 28.41.1000"
    assert [each["event"] for each in events[::3]] == ["started"] * 2
    assert began - 1 < events[1]["time"] <= events[2]["time"] < time.time()
    assert node.events("*/mlx5_1/1") == events[1:3] and node.events("--since=1ms") == []
    assert "changed               mlx5_1 port 1: state: down, was active" in node.ask(
        "events", "--since=1h").stdout


def test_a_port_that_is_renamed_has_its_whole_former_name_in_the_journal(tree, watch):
    node = watch()
    entry = tree.path / "class/infiniband/mlx5_1"
    node.reboot(lambda: entry.rename(entry.with_name("rail1")))
    harness.wait_for(lambda: "its name was mlx5_1/1" in [
        each["evidence"] for each in node.events("*/rail1", kind="changed")])


def test_the_journal_keeps_the_newest_events_and_is_read_whole_in_pages(folder, exporter):
    script = Script(folder, *(row(number, alarm=1) for number in range(1500)))
    node = Watched(folder, exporter, *script.flags, "--journal.max-events=2100")
    script.say()
    harness.wait_for(lambda: not node.raised())
    node.kill_daemon()
    node.settle()
    events = node.events()
    assert [each["event"] for each in events] == ["raised"] * 599 + ["cleared"] * 1500 + ["started"]
    assert json.loads(node.daemon.get("/api/v1/events?last=2")[2])["events"] == events[-2:]


def test_without_a_state_directory_the_journal_is_in_memory_and_text_stays_text(folder, exporter):
    daemon = exporter(*Script(folder, row("\x1b[2J\udcff", alarm=1)).flags)
    printed = harness.run(HCACTL, "events", f"--url={daemon.url}").stdout
    assert "raised       critical name \\x1b[2J\\xff port 1: alarm" in printed


def test_follow_prints_each_event_once_and_outlasts_the_server(folder, started, tree, watch):
    node = watch()
    follower = started(harness.Process(folder, [HCACTL, "events", "--follow", "--json", "down",
                                                f"--url={node.daemon.url}"]))
    tree.devices["mlx5_0"].port.down()
    harness.wait_for(lambda: "raised" in follower.log)
    node.kill_server()
    tree.devices["mlx5_0"].port.up()
    harness.wait_for(lambda: "cleared" in follower.log)
    assert [json.loads(line)["event"] for line in follower.log.splitlines()
            if line.startswith("{")] == ["raised", "cleared"]


def test_an_acknowledged_port_is_listed_fails_nothing_and_is_told_again_when_that_ends(
        folder, started, tree, watch):
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink)
    node = watch(*agent.flags, "--collector.hca.expect=count=3")
    done = node.control("ack", "*/mlx5_1", "--for=1h", "--why=cable on order")
    assert done.returncode == 0 and "matches no raised condition yet" in done.stdout
    tree.devices["mlx5_1"].port.down()
    harness.wait_for(lambda: len(node.raised()) == 2)
    report = node.check()
    assert (report["exit"], report["summary"]) == (0, "OK: 2 of 3 ports active, 2 acknowledged")
    assert all(each["acknowledged"] for each in report["conditions"])
    assert "acknowledged: cable on order" in node.ask("check").stdout
    metrics = node.daemon.scrape()
    assert metrics.value("hca_port_condition", device="mlx5_1", condition="down") == 1
    assert metrics.value("hca_port_condition_acknowledged") == 1
    assert metrics.value("hca_node_condition_acknowledged") == 1
    assert list(agent.manager.walk("hcaRaisedAcknowledged").values()) == ["1", "1"]
    assert agent.manager.get("hcaSummaryWorstSeverity.0") == "0"

    node.kill_daemon()
    [listed] = json.loads(node.control("ack", "--list", "--json").stdout)
    assert (listed["pattern"], listed["why"]) == ("*/mlx5_1", "cable on order")
    assert node.check()["status"] == "ok" and not traps.events()
    assert len(node.events(kind="acknowledged")) == 3
    assert node.control("ack", "*/mlx5_1", "--for=1s", "--why=soon").returncode == 0
    assert sorted(event[:2] for event in traps.wait(2)) == [("Raised", "down"),
                                                            ("Raised", "ports_missing")]
    assert node.check()["status"] == "critical" and not node.control("ack", "--list").stdout
    assert node.daemon.scrape().value("hca_port_condition_acknowledged") is None


def test_an_acknowledged_pcie_slot_fails_the_check_again_when_it_loses_more_lanes(tree, watch):
    device = tree.devices["mlx5_1"]
    device.set("device/current_link_width", 8)
    node = watch()
    node.wait_check("warning")
    assert node.control("ack", "*/mlx5_1", "--for=1h", "--why=riser on order").returncode == 0
    node.kill_daemon()
    harness.wait_for(lambda: not any(each["unconfirmed"] for each in node.raised().values()))
    assert node.check()["status"] == "ok"
    device.set("device/current_link_width", 1)
    node.wait_check("warning")


def test_an_acknowledgement_can_be_taken_back(tree, watch):
    node = watch()
    tree.devices["mlx5_1"].port.down()
    node.wait_check("critical")
    node.control("ack", "down", "--for=1h", "--why=known")
    assert node.check()["status"] == "ok"
    assert node.control("ack", "--remove", "dow").returncode == 1
    assert node.control("ack", "--remove", "down").returncode == 0
    assert node.check()["status"] == "critical"


def test_ignoring_a_port_covers_its_share_of_ports_missing(tree, watch):
    tree.devices["mlx5_1"].port.down()
    node = watch("--collector.hca.expect=count=3")
    assert node.check("--ignore=*/mlx5_1")["status"] == "ok"
    assert node.check("--ignore=*/mlx5_2")["status"] == "critical"


def test_a_repaired_link_is_well_as_soon_as_it_is_forgotten(tree, watch):
    node = watch()
    tree.devices["mlx5_1"].port.add("counters/symbol_error", 5000)
    node.wait_check("warning")
    assert node.control("forget", "link_errors/mlx5_9").returncode == 1
    assert node.control("forget", "link_errors/mlx5_1").returncode == 0
    node.end(9)
    node.start().wait_value("hca_port_condition", 0, device="mlx5_1", condition="link_errors")
    assert [each["event"] for each in node.events("link_errors")] == [
        "raised", "forgotten", "cleared"]


@pytest.mark.parametrize("words, cause", [
    (["ack", "down"], "--for"), (["ack", "down", "--for=1h"], "--why"),
    (["ack", "down", "--for=1h", "--why="], "a reason"), (["ack", "--list", "down"], "--list"),
    (["ack", "down", "--for=1h", "--why=" + "x" * 300], "255 bytes"), (["forget"], "pattern")])
def test_a_command_that_is_incomplete_gets_one_line(watch, words, cause):
    result = watch().control(*words)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1) and cause in result.stderr


def test_silent_and_garbled_clients_hold_up_nobody(watch):
    node = watch()
    clients = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(10)]
    for client in clients:
        client.connect(str(node.state / "control"))
    clients[0].send(b'{"command": [')
    assert "error" in json.loads(clients[0].recv(1000))
    assert node.check()["status"] == "ok"
    node.settle()
    for client in clients:
        client.close()


@pytest.mark.slow  # it takes other users' ids, so it needs root
def test_only_root_the_daemons_user_and_its_group_may_give_commands(folder, watch):
    node = watch()
    owner = os.stat(node.state / "control")
    program = folder / "hcactl-ack"
    program.write_bytes((harness.BUILD / "hcactl-ack").read_bytes())
    program.chmod(0o755)

    def listing(user, group):
        return harness.run(program, "--list", f"--socket={node.state}/control", user=user,
                           group=group, extra_groups=[])
    assert owner.st_uid != 0
    assert listing(owner.st_uid, 4242).returncode == listing(4242, owner.st_gid).returncode == 0
    stranger = listing(4242, 4242)
    assert stranger.returncode == 2 and "Permission denied" in stranger.stderr


def test_a_socket_that_is_in_use_is_not_taken_over(folder, exporter):
    flag = f"--control.socket={folder}/control"
    exporter(flag, "--no-collector.hca", "--no-collector.openmp")
    second = harness.run(harness.BUILD / "hca-exporter", "--web.listen-address=127.0.0.1:0", flag)
    assert second.returncode == 2 and "Address already in use" in second.stderr
    assert harness.run(HCACTL, "ack", "--list", f"--socket={folder}/control").returncode == 0
