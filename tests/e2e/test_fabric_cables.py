"""Verdicts on cables and switches, live under ibsim and opensm."""
import sqlite3

import pytest

import harness
import ibsim
from fabric_watch import Watch

UPLINK = "spine0/U1/2"  # to port 3 of leaf1; a spine has the lower GUID
H2 = "leaf1/U1/1"


def tree():
    return ibsim.fat_tree(leaves=3, hosts_per_leaf=2, spines=2)


@pytest.fixture
def watch(exporter, folder, started):
    def start(*flags, net=None, plan=False, **options):
        fabric = started(ibsim.Simulator(folder, net or tree(), **options))
        if plan:
            (folder / "plan").write_text(fabric.run("ibnetdiscover").stdout)
        return Watch(exporter, folder, fabric, *flags,
                     *[f"--collector.fabric.plan={folder}/plan"] * plan)
    return start


def test_errors_at_both_ends_are_one_condition_that_names_both(watch):
    seen = watch()
    for node, port in (("leaf1", 3), ("spine0", 2)):
        seen.fabric.set_counters(node, port, SymbolErrorCounter=120, PortRcvErrors=10,
                                 PortXmitDiscards=5000, PortRcvRemotePhysicalErrors=5000)
    seen.expect()
    assert not seen.daemon.scrape().select("ibfabric_port_condition")
    seen.fabric.set_counters("spine0", 2, SymbolErrorCounter=300)
    seen.fabric.set_counters("leaf1", 3, SymbolErrorCounter=52000, LinkDownedCounter=26)
    raised = seen.expect(f"link_errors/{UPLINK}", f"flapping/{UPLINK}")
    errors = raised[f"link_errors/{UPLINK}"]
    assert errors["subject"] == "cable between spine0/U1 port 2 and leaf1/U1 port 3"
    assert errors["evidence"].startswith("52,000 symbol errors at the second end")
    seen.restart()
    assert seen.expect(*raised)[f"link_errors/{UPLINK}"]["since"] == errors["since"]
    metrics = seen.daemon.scrape()
    assert len(metrics.select("ibfabric_port_condition", system="spine0", port=2)) == 2
    ends = metrics.select("ibfabric_port_cable_info", cable="0x0002c90300000700/2")
    assert {(end["system"], end["port"]) for end, _ in ends} == {("spine0", "2"), ("leaf1", "3")}
    harness.check_with_promtool(metrics)


def test_a_link_that_dies_unwatched_is_lost_and_keeps_its_peer_until_it_is_forgotten(watch):
    seen = watch()
    seen.daemon.stop()
    seen.fabric.unlink("leaf1", 3)
    seen.fabric.unlink("h2")
    seen.start()
    raised = seen.expect(f"link_lost/{UPLINK}", f"host_lost/{H2}")
    assert [each["severity"] for _, each in sorted(raised.items())] == ["notice", "warning"]
    assert raised[f"host_lost/{H2}"]["subject"].endswith("and h2/mlx5_0 port 1")
    assert seen.daemon.scrape().value("ibfabric_port_peer_info", system="leaf1", port=1,
                                      peer_system="h2", peer_guid="0x0002c90300000300") == 1
    assert seen.hcactl("forget", f"link_lost/{UPLINK}").returncode == 0
    seen.restart()
    seen.expect(f"host_lost/{H2}")
    seen.fabric.relink("h2")
    seen.expect()


def test_a_host_that_has_another_link_is_not_off_and_a_moved_cable_is_not_lost(watch):
    net = tree()
    net.link("leaf2", 6, net.host("h2b", "h2 mlx5_1"), 1)
    seen = watch(net=net)
    seen.fabric.unlink("h2")
    seen.expect(f"link_lost/{H2}")
    seen.fabric.link("h2", 1, "leaf1", 7)  # which ibsim trains at SDR
    seen.expect("rate_degraded/leaf1/U1/7")


def test_a_dead_switch_is_named_once_and_clears_nothing_behind_it(watch):
    seen = watch()
    seen.fabric.set_counters("h2", 1, SymbolErrorCounter=500)
    seen.fabric.unlink("h3")
    before = seen.expect(f"link_errors/{H2}", "host_lost/leaf1/U1/2")
    seen.daemon.stop()
    seen.fabric.unlink("leaf1", 3)
    seen.fabric.unlink("leaf1", 4)
    for _ in range(2):
        seen.start()
        raised = seen.expect(*before, "switch_lost/leaf1")
        assert {path for path in raised if raised[path]["unconfirmed"]} == set(before)
        seen.daemon.stop()
    seen.start()
    seen.fabric.relink("leaf1", 3)
    seen.expect(*before, "link_lost/spine1/U1/2")


def test_a_switch_that_keeps_its_counters_to_itself_is_one_notice(watch, started):
    seen = watch("--collector.fabric.link-error-limit=65535")  # drops count as errors
    started(seen.fabric.manager())
    seen.expect("no_standby", managers=True)
    seen.cycles(6)
    seen.expect()
    seen.fabric.drop("leaf1", attribute=0x12)  # PortCounters
    unread = "counters_unread/leaf1"
    raised = seen.expect(unread)[unread]
    assert raised["severity"] == "notice"
    seen.restart()
    assert seen.expect(unread)[unread]["since"] == raised["since"]
    seen.fabric.drop("leaf1", percent=0)
    seen.expect()


def test_a_replaced_switch_ends_what_was_held_against_the_old_one(watch):
    net = tree()
    net.switch("spare", 8)
    seen = watch(net=net)
    seen.fabric.unlink("h3")
    seen.expect("host_lost/leaf1/U1/2")
    seen.fabric.unlink("leaf1")
    seen.expect("host_lost/leaf1/U1/2", "switch_lost/leaf1")
    seen.fabric.link("spare", 3, "spine0", 2)
    seen.fabric.link("spare", 4, "spine1", 2)
    seen.expect()


def test_conditions_follow_a_switch_that_is_renamed(watch, folder):
    seen = watch()
    seen.fabric.set_counters("spine0", 2, SymbolErrorCounter=500)
    seen.expect(f"link_errors/{UPLINK}")
    (folder / "names").write_text('0x0002c90300000700 "core"\n')
    seen.restart(f"--collector.fabric.node-name-map={folder}/names")
    seen.expect("link_errors/core/2")
    assert "cleared" not in [event["event"] for event in seen.events()]


def test_a_link_left_in_init_is_named_but_not_all_links_of_an_unmanaged_fabric(watch):
    seen = watch(subnet_manager=False)
    seen.expect("no_subnet_manager", managers=True)
    seen.fabric.sweep()
    seen.fabric.console('Unlink "leaf1"[3]', 'ReLink "leaf1"[3]')
    seen.expect(f"not_active/{UPLINK}")
    seen.restart()
    seen.expect(f"not_active/{UPLINK}")
    seen.fabric.sweep()
    seen.expect()


def test_a_link_slower_than_its_like_is_named_until_it_is_said_to_be_meant(watch):
    net = tree()
    net.link("leaf1", 3, "spine0", 2, "4xQDR")
    seen = watch(net=net)
    slow = f"rate_degraded/{UPLINK}"
    assert seen.expect(slow)[slow]["evidence"] == "it runs at 32 Gb/s; its like run at 100 Gb/s"
    seen.fabric.unlink("spine1")  # and too few of its like are left
    seen.restart()
    seen.expect(slow, "switch_lost/spine1")
    seen.fabric.relink("spine1")
    seen.hcactl("forget", slow)
    seen.restart()
    seen.expect()


def test_a_plan_names_a_fault_once_and_its_findings_outlast_the_switch_they_are_behind(watch):
    seen = watch("--collector.fabric.link-error-limit=65535", plan=True)  # drops count as errors
    seen.fabric.unlink("h2")
    seen.fabric.unlink("leaf1", 3)
    before = seen.expect("link_missing/missing_system/h2", "link_missing/missing_cable/leaf1/U1/3")
    seen.daemon.stop()
    seen.fabric.unlink("leaf1", 4)
    seen.start()
    raised = seen.expect(*before, "switch_missing/missing_system/leaf1")
    assert all(raised[path]["unconfirmed"] for path in before)
    seen.fabric.relink("leaf1", 4)
    seen.expect(*before)
    seen.fabric.drop("leaf1")
    seen.expect(*before, "unreachable/unreachable/leaf1")
    assert not [event for event in seen.events()
                if event["event"] == "cleared" and event["condition"] == "link_missing"]
    seen.fabric.drop("leaf1", percent=0)
    seen.fabric.relink("leaf1")
    seen.fabric.relink("h2")
    seen.expect()


def test_what_a_cable_list_leaves_out_is_judged_and_its_labels_are_served(watch, folder):
    (folder / "plan.csv").write_text(
        "Rack,StartDevice,StartPort,EndDevice,EndPort,Cable label\n" + "".join(
            f"R{leaf},leaf{leaf},Port {3 + spine},spine{spine},Port {leaf + 1},C{leaf}{spine}\n"
            for leaf in range(3) for spine in range(2)))
    seen = watch(f"--collector.fabric.plan={folder}/plan.csv")
    assert seen.daemon.scrape().value("ibfabric_port_cable_info", system="leaf1", port=3,
                                      connector="Port 3", rack="R1", label="C10") == 1
    seen.fabric.unlink("h2")
    seen.fabric.unlink("leaf1", 3)
    seen.expect(f"host_lost/{H2}", "link_missing/missing_cable/leaf1/U1/3")


def test_a_large_fabric_is_recalled_whole_and_a_healthy_cable_is_stored_small(watch, folder):
    seen = watch(net=ibsim.fat_tree(leaves=20, hosts_per_leaf=20, spines=4))
    seen.daemon.stop()
    with sqlite3.connect(next((folder / "state").rglob("journal.db"))) as database:
        sizes = [size for size, in database.execute(
            "SELECT length(state) FROM memory WHERE table_name = 'cables'")]
    assert len(sizes) == 480 and max(sizes) < 1500
    seen.fabric.console(*(f'Unlink "h{host}"' for host in range(1, 400)))
    seen.start()
    seen.expect(*(f"host_lost/leaf{host // 20}/U1/{host % 20 + 1}" for host in range(1, 400)))
