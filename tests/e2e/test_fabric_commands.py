"""hcactl burn-in, cable, and the verdicts in topology path."""
import json

import pytest

import desk
import harness
import ibsim
from fabric_watch import HCACTL, Watch
from topology_fabrics import hcactl_on

UPLINK = "cable between spine0/U1 port 2 and leaf1/U1 port 3"


@pytest.fixture
def watch(exporter, folder, started):
    """No subnet manager stays, which would fail every burn-in were it not acknowledged."""
    def start(net, *flags, plan=None):
        fabric = started(ibsim.Simulator(folder, net))
        if plan:
            text = fabric.run("ibnetdiscover").stdout if plan is True else plan
            (folder / "plan").write_text(text)
            flags += (f"--collector.fabric.plan={folder}/plan",)
        seen = Watch(exporter, folder, fabric, *flags)
        acknowledge(seen, "no_subnet_manager")
        return seen
    return start


@pytest.fixture
def seen(watch):
    return watch(ibsim.fat_tree(spines=2))


def acknowledge(seen, pattern):
    assert seen.hcactl("ack", pattern, "--for=1h", "--why=known").returncode == 0


def xdr():
    """Two cables of four lanes. ibsim has no adapter with planes, so links join leaf1's chips."""
    net = ibsim.Net()
    net.host("h0")
    for name in "leaf1", "spine1":
        for chip in range(1, 5):
            net.switch(f"{name}u{chip}", 150, f"MF0;{name}:Q3400_RA/U{chip}",
                       system=f"{name}u1" if chip > 1 else None)
    net.link("leaf1u1", 1, "h0", 1)
    for chip in range(1, 5):
        for port in 33, 34:
            net.link(f"leaf1u{chip}", port, f"spine1u{chip}", port - 32, "1xEDR")
        if chip > 1:
            net.link("leaf1u1", 144 + chip, f"leaf1u{chip}", 150)
    return net


@pytest.fixture
def burn_in(folder, started):
    def run(daemon, meanwhile=lambda: None, *flags, length="3s"):
        """Returns the exit status, and the lines after the first."""
        process = started(harness.Process(
            folder, [HCACTL, "burn-in", f"--url={daemon.url}", f"--for={length}", *flags]))
        harness.wait_for(lambda: "watching" in process.log or process.popen.poll() is not None)
        meanwhile()
        return process.popen.wait(60), process.log.splitlines()[1:]
    return run


def test_burn_in_fails_just_the_links_that_err_or_drop_in_its_time(seen, burn_in):
    seen.fabric.set_counters("h1", 1, SymbolErrorCounter=5000)
    assert burn_in(seen.daemon, length="200ms") == (0, ["8 passed, 0 failed, 0 unknown."])

    def damage():
        seen.fabric.set_counters("leaf1", 3, PortRcvErrors=1, PortXmitDiscards=50)
        seen.fabric.unlink("h2")
    assert burn_in(seen.daemon, damage) == (1, [
        "FAILED  cable between leaf1/U1 port 1 and h2/mlx5_0 port 1: it dropped",
        f"FAILED  {UPLINK}: receive +1 at the second end",
        "6 passed, 2 failed, 0 unknown."])
    assert seen.daemon.scrape().value("ibfabric_port_errors_total", system="h1") == 5000


def test_burn_in_passes_no_link_that_is_unread_or_was_not_plugged_back(seen, burn_in):
    seen.fabric.set_counters("h1", 1, SymbolErrorCounter=65535)
    status, lines = burn_in(seen.daemon, length="200ms")
    assert (status, lines[-1]) == (2, "7 passed, 0 failed, 1 unknown.")
    seen.fabric.unlink("leaf1", 3)
    seen.cycles()
    status, lines = burn_in(seen.daemon, lambda: None, "--json", length="200ms")
    failed = [link for link in json.loads("\n".join(lines))["links"] if link["result"] == "failed"]
    assert (status, [link["subject"] for link in failed]) == (1, [UPLINK])
    assert burn_in(seen.daemon, seen.daemon.stop, length="2s")[0] == 2


def test_burn_in_fails_a_fabric_without_a_manager_and_links_left_in_init(seen, burn_in):
    seen.hcactl("ack", "--remove", "no_subnet_manager")
    status, lines = burn_in(seen.daemon, length="200ms")
    assert (status, lines[1:]) == (1, ["8 passed, 1 failed, 0 unknown."])
    assert "no_subnet_manager" in lines[0]
    acknowledge(seen, "no_subnet_manager")
    seen.fabric.console('Unlink "leaf1"', 'ReLink "leaf1"', 'Unlink "h1"', 'ReLink "h1"')
    seen.expect()
    status, lines = burn_in(seen.daemon, length="200ms")
    assert (status, lines[-1]) == (1, "3 passed, 5 failed, 0 unknown.")
    assert f"FAILED  {UPLINK}: it is in Init" in lines
    seen.fabric.sweep()
    assert burn_in(seen.daemon, length="200ms") == (0, ["8 passed, 0 failed, 0 unknown."])


def test_burn_in_doubts_a_host_that_is_unplugged_until_that_is_acknowledged(seen, burn_in):
    seen.fabric.unlink("h2")
    seen.expect("host_lost/leaf1/U1/1")
    status, lines = burn_in(seen.daemon, length="200ms")
    assert (status, lines[1:]) == (2, ["7 passed, 0 failed, 1 unknown."])
    assert lines[0].startswith(
        "UNKNOWN cable between leaf1/U1 port 1 and h2/mlx5_0 port 1: host_lost")
    acknowledge(seen, "host_lost")
    assert burn_in(seen.daemon, length="200ms") == (0, ["7 passed, 0 failed, 0 unknown."])


def test_burn_in_joins_a_plans_findings_to_their_cables(watch, burn_in):
    net = ibsim.fat_tree(3, 2, 2)
    for node in net.nodes.values():  # ibsim's Link trains at SDR
        node["links"] = {port: (*link[:2], "4xSDR") for port, link in node["links"].items()}
    seen = watch(net, plan=True)
    assert burn_in(seen.daemon, length="200ms") == (0, ["12 passed, 0 failed, 0 unknown."])
    seen.fabric.console('Unlink "h2"', 'Unlink "h4"', 'Link "h2"[1] "leaf2"[1]',
                        'Link "h4"[1] "leaf1"[1]')
    seen.fabric.sweep()
    seen.cycles()
    status, lines = burn_in(seen.daemon, length="200ms")
    assert (status, lines[2:]) == (1, ["10 passed, 2 failed, 0 unknown."])
    assert all("miscabled: " in line and "but belongs in" in line for line in lines[:2])
    acknowledge(seen, "miscabled")

    def pull():
        seen.fabric.console('Unlink "leaf1"[3]', 'Unlink "h5"')
        seen.fabric.sweep()
    status, lines = burn_in(seen.daemon, pull)
    assert (status, lines[2:]) == (1, ["10 passed, 2 failed, 0 unknown."])
    assert all("it dropped; link_missing: " in line for line in lines[:2])


def test_burn_in_names_the_cable_of_its_own_host_once(watch, burn_in, monkeypatch):
    monkeypatch.setattr(ibsim, "FABRIC_ONLY", (*ibsim.FABRIC_ONLY[:2], "--no-collector.openmp"))
    seen = watch(ibsim.fat_tree(spines=2), "--collector.hca.interval=100ms")
    seen.daemon.wait_value("hca_port_cable_info", 1)
    assert burn_in(seen.daemon, length="200ms") == (0, ["8 passed, 0 failed, 0 unknown."])

    def damage():
        seen.fabric.set_counters("h0", 1, SymbolErrorCounter=5)
    assert burn_in(seen.daemon, damage) == (1, [
        "FAILED  cable between leaf0/U1 port 1 and h0/mlx5_0 port 1: symbol +5 at the second end",
        "7 passed, 1 failed, 0 unknown."])


def test_burn_in_names_an_xdr_cable_once(watch, burn_in):
    seen = watch(xdr())
    assert burn_in(seen.daemon, length="200ms") == (0, ["6 passed, 0 failed, 0 unknown."])

    def damage():
        for chip in range(1, 5):
            seen.fabric.set_counters(f"leaf1u{chip}", 33, SymbolErrorCounter=chip)
            seen.fabric.console(f'Unlink "leaf1u{chip}"[34]')
    status, lines = burn_in(seen.daemon, damage)
    assert (status, lines[2:]) == (1, ["4 passed, 2 failed, 0 unknown."])
    assert lines[0].endswith(": symbol +10 at the first end") and "it dropped" in lines[1]


def test_a_shard_vouches_only_for_the_ends_that_it_reads(seen, burn_in):
    seen.restart("--collector.fabric.shard=1/2")
    read = {(labels["system"], labels["port"])
            for labels, _ in seen.daemon.scrape().select("ibfabric_port_all_errors_total")}
    ends = {row["values"]["cable"]: len(read & {
        (row["keys"]["system"], row["keys"]["port"]),
        (row["values"]["peer_system"], f"{row['values']['peer_port']:.0f}")})
        for row in seen.rows("cables")}
    assert {0, 1} <= set(ends.values())
    assert burn_in(seen.daemon, length="200ms") == (
        0, [f"{sum(map(bool, ends.values()))} passed, 0 failed, 0 unknown."])
    found = hcactl_on(seen.fabric, "path", "h*", "h*", f"--url={seen.daemon.url}", "--json")
    for route in json.loads(found.stdout)["routes"]:
        for cable in route["cables"]:
            assert cable["verdict"] == ("ok" if ends[cable["cable"]] == 2 else "unknown")


def test_burn_in_and_cable_on_a_hosts_ports(exporter, folder, burn_in):
    node = desk.Node(folder, exporter, 3)

    def damage():
        node.ports[0].add("counters/symbol_error", 1)
        harness.write(node.ports[1].path / "rate", "25 Gb/sec (1X EDR)")
    status, lines = burn_in(node.daemon, damage)
    assert (status, lines[0], lines[2]) == (
        1, "FAILED  mlx5_0 port 1: symbol_errors +1", "1 passed, 2 failed, 0 unknown.")
    assert lines[1].startswith("FAILED  mlx5_1 port 1: it slowed from 400 to 25 Gb/s")
    node.damage(2)
    ticket = harness.run(HCACTL, "cable", "mlx5_2/1", f"--url={node.daemon.url}").stdout
    assert "/mlx5_2 port 1\n  Errors:    symbol_errors 500\nSecond end:  unknown\n" in ticket
    assert "link_errors: the link is damaging data (500 symbol errors" in ticket
    assert "mlx5_1" not in ticket


def test_a_ticket_is_the_same_from_either_end_and_outlasts_the_link(seen):
    seen.fabric.set_counters("leaf1", 3, SymbolErrorCounter=52000)
    seen.cycles()
    seen.daemon.stop()
    seen.fabric.unlink("leaf1", 3)
    seen.fabric.sweep()
    seen.start()
    seen.expect("link_errors/spine0/U1/2", "link_lost/spine0/U1/2")
    ticket = seen.hcactl("cable", "leaf1/3").stdout
    for name in ("spine0/U1/2", "0x0002c90300000500/2"):
        assert seen.hcactl("cable", name).stdout == ticket
    assert ticket.startswith("Cable:       0x0002c90300000500/2\n"
                             "State:       down\n"
                             "First end:   spine0/U1 port 2\n"
                             "Second end:  leaf1/U1 port 3\n"
                             "  Errors:    symbol 52,000")
    facts = json.loads(seen.hcactl("cable", "leaf1/3", "--json").stdout)
    assert [each["condition"] for each in facts["conditions"]] == ["link_errors", "link_lost"]
    assert "state: down, was active" in [each["evidence"] for each in facts["history"]]
    unknown = seen.hcactl("cable", "leaf1/8")
    assert (unknown.returncode, unknown.stdout) == (2, "") and "leaf1/8" in unknown.stderr


def test_a_ticket_has_every_lane_of_an_xdr_cable(watch):
    seen = watch(xdr())

    def ticket(name):
        return json.loads(seen.hcactl("cable", name, "--json").stdout)
    seen.fabric.set_counters("leaf1u3", 33, SymbolErrorCounter=5000)
    seen.fabric.set_counters("leaf1u4", 33, SymbolErrorCounter=7)
    seen.cycles()
    bad, good = ticket("leaf1/17/1"), ticket("leaf1/17/2")
    assert [each["condition"] for each in bad["conditions"]] == ["link_errors"]
    assert bad["ends"][0]["errors"] == {"symbol": 5007} and ticket("leaf1/U2/33") == bad
    assert (good["conditions"], good["state"], good["rate"]) == ([], "active", "4x EDR")
    seen.fabric.unlink("leaf1u2", 34)
    seen.cycles()
    lame = ticket("leaf1/17/2")
    assert (lame["state"], lame["rate"], len(lame["conditions"])) == ("down", "3x EDR", 1)


@pytest.mark.parametrize("ports, form, names", [
    (65, "1/{}/{}", ["leaf1/17/2", "leaf1/1/17/2", "leaf1/sw17p2", "spine1/1/1/2", "C-2"]),
    (65, None, ["leaf1/Port 34", "leaf1/IB1/17/2"]),
    (129, "Port sw{}p{}", ["leaf1/Port sw17p2", "leaf1/17/2/1", "leaf1/1/17/2", "leaf1/sw17p2s1"])])
def test_a_cable_is_found_by_what_its_ticket_prints(watch, ports, form, names):
    net, step = ibsim.Net(), ports // 64
    net.host("h0")
    for name in "spine1", "leaf1":
        net.switch(name, ports, f"MF0;{name}:MQM9700/U1")
    net.link("leaf1", 1, "h0", 1)
    plan = "StartDevice,StartPort,EndDevice,EndPort,Label\n"
    for port in 1, 2:
        net.link("leaf1", (31 + port) * step + 1, "spine1", (port - 1) * step + 1)
        ends = (form.format(17, port), form.format(1, port)) if form else (32 + port, port)
        plan += f"leaf1,{ends[0]},spine1,{ends[1]},C-{port}\n"
    seen = watch(net, plan=plan)
    for name in names:
        assert "Label:     C-2\n" in seen.hcactl("cable", name).stdout, name
    for name in "leaf1/17", "leaf1/1/18/2", "leaf1/sw17p2s2", "C-3", "":
        assert seen.hcactl("cable", name).returncode == 2, name


def test_a_plain_check_mentions_a_fabric_that_it_does_not_judge(watch, monkeypatch):
    monkeypatch.setattr(ibsim, "FABRIC_ONLY", (*ibsim.FABRIC_ONLY[:2], "--no-collector.openmp"))
    seen = watch(ibsim.fat_tree())
    seen.cycles()
    healthy = seen.hcactl("check", "--wait-ready")
    assert (healthy.returncode, healthy.stdout.count("\n")) == (0, 1)
    seen.hcactl("ack", "--remove", "no_subnet_manager")
    plain = seen.hcactl("check")
    assert (plain.returncode, plain.stdout) == (
        0, healthy.stdout + "The fabric is CRITICAL: see hcactl check --collector=fabric\n")
    assert json.loads(seen.hcactl("check", "--json").stdout)["fabric"] == "critical"
    for flag in "--collector=hca,fabric", "--ignore=no_subnet_manager":
        assert "The fabric is" not in seen.hcactl("check", flag).stdout


def test_a_check_names_the_cable_of_its_own_host_once(watch, monkeypatch):
    monkeypatch.setattr(ibsim, "FABRIC_ONLY", (*ibsim.FABRIC_ONLY[:2], "--no-collector.openmp"))
    seen = watch(ibsim.fat_tree(), "--collector.hca.interval=100ms")
    seen.daemon.wait_value("hca_port_cable_info", 1)
    for host in "h0", "h1":
        seen.fabric.set_counters(host, 1, SymbolErrorCounter=5000)
    harness.wait_for(lambda: sum("link_errors" in path for path in seen.conditions()) == 3)

    def listed(*flags):
        report = json.loads(seen.hcactl("check", "--json", "--collector=fabric", *flags).stdout)
        return report["status"], sorted(each["status"] for each in report["conditions"]
                                        if each["condition"] == "link_errors")
    assert listed() == ("warning", ["warning", "warning"])
    for twin in "link_errors/ibsim0", "link_errors/leaf0/U1/1":
        assert listed(f"--ignore={twin},link_errors/leaf0/U1/2") == (
            "warning", ["ignored", "warning"])


def test_burn_in_passes_nothing_that_it_cannot_see(seen, burn_in):
    status, lines = burn_in(seen.daemon, lambda: seen.fabric.unlink("h0"), "--patience=3s")
    assert status == 2 and "the fabric has had no fresh reading" in lines[0]


def test_burn_in_fails_a_fabric_with_two_masters(seen, started, burn_in):
    for host in "h1", "h3":
        started(seen.fabric.manager(host, 9, "ignore_other_sm TRUE"))
    seen.expect("two_masters")
    status, lines = burn_in(seen.daemon, length="200ms")
    assert status == 1 and any("two_masters" in line for line in lines)


def test_a_path_has_each_cables_verdict(seen):
    seen.fabric.set_counters("h2", 1, SymbolErrorCounter=500)
    seen.cycles()
    url = f"--url={seen.daemon.url}"
    routes = json.loads(hcactl_on(seen.fabric, "path", "h1", "h2", url, "--json").stdout)["routes"]
    assert [cable["verdict"] for cable in routes[0]["cables"]] == ["ok", "ok", "ok", "warning"]
    assert "4x EDR: warning\n      link_errors: 500 symbol errors at the second end" in hcactl_on(
        seen.fabric, "path", "h1", "h2", url).stdout
    seen.restart("--no-collector.fabric.counters")
    unjudged = hcactl_on(seen.fabric, "path", "h0", "h1", f"--url={seen.daemon.url}").stdout
    assert unjudged.count(": unknown\n") == 4
