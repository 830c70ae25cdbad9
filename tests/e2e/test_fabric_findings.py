"""The fabric plugin's findings, live under ibsim and opensm."""
import os
import signal

import pytest

import harness
import ibsim
import snmp
import topology_fabrics

FAST = (*ibsim.FABRIC_ONLY, "--collector.fabric.interval=200ms")


def director():
    """Two hosts on each of two leaf boards, and two spine boards of two chips each."""
    net = ibsim.Net()
    hosts = [net.host(f"h{number}") for number in range(4)]
    chassis = None
    for chip in ("L01/U1", "L02/U1", "S01/U1", "S01/U2", "S02/U1", "S02/U2"):
        chassis = net.switch(chip, 8, f"MF0;core:MCS8500/{chip}", system=chassis)
    for leaf, name in enumerate(("L01/U1", "L02/U1")):
        for port in (1, 2):
            net.link(name, port, hosts[2 * leaf + port - 1], 1)
        for port, spine in enumerate(("S01/U1", "S01/U2", "S02/U1", "S02/U2"), start=5):
            net.link(name, port, spine, leaf + 1)
    return net


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, director()))


@pytest.fixture
def plan(fabric, folder):
    path = folder / "plan.ibnd"
    save(fabric, path)
    return path


def replace(path, text):
    path.with_suffix(".new").write_text(text)
    os.replace(path.with_suffix(".new"), path)


def save(fabric, path):
    replace(path, fabric.run("ibnetdiscover").stdout)


@pytest.fixture
def watch(exporter, fabric, plan):
    return lambda *flags: exporter(*FAST, f"--collector.fabric.plan={plan}", *flags,
                                   prefix=fabric.prefix)


def messages(metrics):
    return [labels["message"] for labels, _ in metrics.select("ibfabric_finding_info")]


def raised(metrics):
    return [labels["condition"] for labels, value in metrics.select("ibfabric_finding_condition")
            if value]


def pull_second_spine(fabric):
    fabric.console('Unlink "S02/U1"', 'Unlink "S02/U2"')


def wait_cycles(daemon, count):
    """Returns a scrape after that many further discoveries."""
    seen = set()

    def enough(metrics):
        seen.add(metrics.value("ibfabric_discovery_timestamp_seconds"))
        return len(seen) > count
    return daemon.wait_until(enough, timeout=60)


def test_a_pulled_board_is_one_finding_that_clears_when_it_is_back(fabric, watch):
    daemon = watch()
    healthy = daemon.scrape()
    assert [value for _, value in healthy.select("ibfabric_findings")] == [0] * 12
    assert healthy.value("ibfabric_chips") == healthy.value("ibfabric_plan_chips") == 10
    assert healthy.value("ibfabric_cables") == healthy.value("ibfabric_plan_cables") == 12

    pull_second_spine(fabric)
    metrics = daemon.wait_until(lambda m: raised(m) == ["switch_missing"] and len(messages(m)) == 1)
    assert messages(metrics) == ["board S02 of system core is missing"]
    assert metrics.value("ibfabric_finding", kind="missing_board", system="core", board="S02",
                         chip="", port="") == 1
    assert metrics.value("ibfabric_findings", kind="missing_board") == 1
    harness.check_with_promtool(metrics)
    check = harness.run(harness.BUILD / "hcactl", "check", f"--url={daemon.url}",
                        "--collector=fabric")
    assert check.returncode == 2, check.stdout
    assert "board S02 of system core is missing" in check.stdout

    fabric.console('ReLink "S02/U1"', 'ReLink "S02/U2"')
    daemon.wait_until(lambda m: not m.select("ibfabric_finding") and not raised(m))


def test_a_manager_is_told_the_sentence_and_can_walk_the_tables(fabric, watch, folder, started):
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    agent = started(snmp.Snmpd(folder, traps.sink))
    fabric.set_counters("h1", 1, SymbolErrorCounter=77)
    watch(*agent.flags)
    agent.manager.wait("ibfStatusChips.0", "10")
    assert list(agent.manager.walk("ibfErrorTable").values()).count("77") == 1

    pull_second_spine(fabric)
    sentence = "board S02 of system core is missing"
    harness.wait_for(lambda: ("Raised", "switch_missing", sentence) in traps.events())
    harness.wait_for(lambda: list(agent.manager.walk("ibfFindingMessage").values()) == [sentence])
    fabric.console('ReLink "S02/U1"', 'ReLink "S02/U2"')
    harness.wait_for(lambda: ("Cleared", "switch_missing", sentence) in traps.events())


def test_a_finding_is_served_at_once_but_raises_nothing_until_it_persists(fabric, watch):
    daemon = watch("--collector.fabric.persistence=1000")
    fabric.unlink("h3")
    daemon.wait_value("ibfabric_findings", 1, kind="missing_system")
    metrics = wait_cycles(daemon, 2)
    assert metrics.value("ibfabric_finding_condition", system="h3", condition="link_missing") == 0


def test_a_mute_switch_is_unreachable_and_hides_no_other_counters(fabric, watch):
    fabric.drop("L02/U1")
    metrics = watch().wait_until(raised)
    assert set(raised(metrics)) == {"unreachable"}
    assert {labels["kind"] for labels, _ in metrics.select("ibfabric_finding")} == {"unreachable"}
    assert metrics.value("ibfabric_port_receive_bytes_total", system="h1") is not None


def test_a_changed_plan_is_taken_and_a_broken_one_keeps_the_last_good(fabric, plan, watch):
    whole = plan.read_text()
    pull_second_spine(fabric)
    daemon = watch()
    assert messages(daemon.scrape()) == ["board S02 of system core is missing"]

    replace(plan, whole.replace("[5]", "[500]", 1))
    daemon.wait_value("ibfabric_condition", 1, condition="plan_broken")
    metrics = wait_cycles(daemon, 2)
    assert messages(metrics) == ["board S02 of system core is missing"]
    line = whole[:whole.index("[5]")].count("\n") + 1
    assert f"{plan}:{line}:" in metrics.select("ibfabric_plan_info")[0][0]["message"]
    assert daemon.log.count("keeping the last good plan") == 1

    plan.unlink()
    harness.wait_for(lambda: "No such file" in daemon.log)
    save(fabric, plan)
    daemon.wait_value("ibfabric_findings", 0, kind="missing_board")
    daemon.wait_value("ibfabric_condition", 0, condition="plan_broken")
    assert "the plan can be read again" in daemon.log


def test_a_collector_that_restarts_on_a_broken_plan_still_sweeps(fabric, plan, watch):
    daemon = watch()
    replace(plan, "nonsense")
    os.kill(daemon.children()["fabric"], signal.SIGTERM)
    harness.wait_for(lambda: "going on without a plan" in daemon.log)
    daemon.wait_value("ibfabric_findings", None, kind="missing_board")
    metrics = daemon.wait_value("ibfabric_condition", 1, condition="plan_broken")
    assert metrics.select("ibfabric_port_transmit_bytes_total")


def test_losing_its_own_link_calls_nothing_missing(fabric, watch):
    daemon = watch()
    fabric.unlink("h0")
    metrics = daemon.wait_value("ibfabric_condition", 1, condition="discovery_failed")
    assert not raised(metrics)
    daemon.wait_value("ibfabric_findings", None, kind="missing_system")
    fabric.relink("h0")
    daemon.wait_value("ibfabric_condition", 0, condition="discovery_failed")


def test_it_runs_for_many_cycles_and_without_a_plan_counts_only_unreachable(exporter, fabric):
    daemon = exporter(*ibsim.FABRIC_ONLY, "--collector.fabric.interval=50ms", prefix=fabric.prefix)
    metrics = wait_cycles(daemon, 40)
    assert metrics.value("hca_exporter_collector_restarts_total", collector="fabric") == 0
    assert [labels["kind"] for labels, _ in metrics.select("ibfabric_findings")] == ["unreachable"]


def test_a_name_map_renames_and_breaking_it_later_stops_nothing(exporter, fabric, folder):
    names = folder / "names"
    replace(names, '0x0002c90300000400 "gpu07 mlx5_0"\n')
    daemon = exporter(*FAST, f"--collector.fabric.node-name-map={names}", prefix=fabric.prefix)
    assert daemon.scrape().value("ibfabric_port_state", system="gpu07") == 4
    replace(names, "gpu07 is over there\n")
    daemon.wait_value("ibfabric_condition", 1, condition="plan_broken")
    assert wait_cycles(daemon, 2).value("ibfabric_port_state", system="gpu07") == 4


def test_the_288_port_switch_by_its_installed_definition(folder, started):
    planned = topology_fabrics.switch288()
    (folder / "plan.topo").write_text(planned.topo())
    fabric = started(ibsim.Simulator(folder, planned.dump()))

    def look():
        return harness.once(*FAST, "--collector.fabric.plan=plan.topo", prefix=fabric.prefix,
                            cwd=folder)
    assert messages(look()) == []
    for chip in planned.find("mySwitch", "S02"):
        fabric.unlink(chip.id)
    fabric.sweep()
    metrics = look()
    assert messages(metrics) == ["board spine2 of system mySwitch is missing"]
    assert metrics.value("ibfabric_port_peer_info", system="mySwitch", connector="L1/P1") == 1


def test_another_fabrics_plan_is_called_that(fabric, folder):
    (folder / "other.topo").write_text("MQM8700 elsewhere\n    P1 -> HCA_1 nobody P1\n")
    metrics = harness.once(*FAST, "--collector.fabric.plan=other.topo", prefix=fabric.prefix,
                           cwd=folder)
    assert "no node has a GUID or a name that is in other.topo" in metrics.log


@pytest.mark.parametrize("flag, cause", [
    ("--collector.fabric.plan=nowhere.topo", "nowhere.topo"),
    ("--collector.fabric.node-name-map=nowhere.map", "nowhere.map"),
    ("--collector.fabric.shard=3/2", "--collector.fabric.shard"),
    ("--collector.fabric.persistence=0", "--collector.fabric.persistence"),
])
def test_a_bad_flag_or_file_gets_one_line(flag, cause, folder):
    result = harness.run(harness.BUILD / "hca-exporter", "--once", *FAST, flag, cwd=folder)
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1 and cause in result.stderr


def test_a_missing_adapter_is_said_once_and_nothing_is_counted(exporter):
    daemon = exporter(*FAST, "--collector.fabric.device=absent0")
    metrics = daemon.wait_value("ibfabric_condition", 1, condition="discovery_failed")
    assert daemon.log.count("trying again") == 1
    assert not metrics.select("ibfabric_findings")


@pytest.mark.shared
@pytest.mark.parametrize("dump, expected", [
    ("mySwitch-whole.ibnd", []),
    ("mySwitch-without-spine2.ibnd", ["board spine2 of system mySwitch is missing"]),
])
def test_a_topo_plan_names_the_board(dump, expected, folder, started):
    fabric = started(ibsim.Simulator(folder, harness.SHARED / "topology" / dump))
    plan = harness.SHARED / "topology/mySwitch.topo"
    metrics = harness.once(*FAST, f"--collector.fabric.plan={plan}", prefix=fabric.prefix,
                           cwd=folder)
    assert messages(metrics) == expected
    assert metrics.select("ibfabric_port_receive_bytes_total", system="mySwitch", board="spine1")
