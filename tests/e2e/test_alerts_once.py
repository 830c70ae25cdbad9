"""One fault is one message, and hides no other: with two fabric collectors, two clusters, old
nodes, missed scrapes and acknowledgements. Rules run in promtool, inhibitions in Alertmanager."""
import pytest

import harness
from alertmanager import Alertmanager, Webhook
from test_dashboards_rules import CABLE, FABRIC, HERE, PLACE, PORT, job_on, promtool

pytestmark = pytest.mark.unsanitized  # they run no program of ours

ON, MISSED = "1x20", "1x19 stale"  # a sample a minute; the verdict is taken at the last
SECOND = 'job="fabric",instance="second"'


def condition(family, where, name, acknowledged=False, values=ON):
    return {f'{family}_condition{suffix}{{{where},condition="{name}"}}': values
            for suffix in ["", *["_acknowledged"] * acknowledged]}


def down(**how):
    return condition("hca_port", PORT, "down", **how)


def host_missing(**how):
    return condition("ibfabric_finding", f'{FABRIC},system="n1"', "link_missing", **how)


def switch_lost(collector=FABRIC, **how):
    return condition("ibfabric_switch", f'{collector},system="sw1"', "switch_lost", **how)


def switch_missing(**how):
    return condition("ibfabric_finding", f'{FABRIC},system="sw1"', "switch_missing", **how)


def short_of(ports):
    return condition("hca_node", HERE, "ports_missing") | {
        f'hca_ports_expected{{{HERE},group="g"}}': "8x20",
        f'hca_ports_active{{{HERE},group="g"}}': f"{8 - ports}x20"}


def in_cluster(name, series):
    return {each.replace("{", f'{{cluster="{name}",').replace('instance="', f'instance="{name}-')
            .replace("0xa", f"0x{name}"): values for each, values in series.items()}


def firing(folder, *cases, by="alertname"):
    """Each case is its series, and for each alert that fires the values of the labels `by`."""
    def labels(alert):
        pairs = zip(by.split(", "), alert.split(" "))
        return "{" + ",".join(f'{name}="{value}"' for name, value in pairs if value) + "}"
    promtool(folder, "alerts", *((series, {"promql_expr_test": [{
        "expr": f'count by ({by}) (ALERTS{{alertstate="firing"}})', "eval_time": "20m",
        "exp_samples": [{"labels": labels(alert), "value": 1} for alert in alerts]}]})
        for series, alerts in cases), every="2m")


def test_an_acknowledgement_does_not_release_what_the_fault_had_inhibited(folder):
    hung = job_on("deadlocked", "deadlocked")
    hung |= condition("omp", 'job="hca",instance="n0",job_id="7"', "deadlocked", acknowledged=True)
    firing(folder,
           (CABLE | down() | short_of(1) | switch_lost(acknowledged=True), []),
           (CABLE | down(acknowledged=True) | host_missing(), []),
           (CABLE | down() | short_of(1) | host_missing(acknowledged=True), []),
           (CABLE | down(acknowledged=True)
            | condition("ibfabric_finding", f"{FABRIC},{PLACE}", "link_missing"), []),
           (switch_missing(acknowledged=True) | switch_lost(SECOND), []),
           (switch_missing() | switch_lost(SECOND, acknowledged=True), []),
           (hung, []))


def test_an_acknowledged_cable_does_not_hide_another_missing_port(folder):
    firing(folder,
           (CABLE | down() | short_of(2) | switch_lost(acknowledged=True), ["HcaPortsMissing"]),
           # The node has found that its acknowledged port is not the one that it lacks.
           (CABLE | down(acknowledged=True) | short_of(1), ["HcaPortsMissing"]))


def test_a_missed_scrape_ends_no_alert_and_no_acknowledgement(folder):
    host, head = ({f"up{{{where}}}": "1x19 0"} for where in (HERE, FABRIC))
    lost = condition("ibfabric_port", f"{FABRIC},{PLACE}", "link_lost", True, MISSED)
    firing(folder,
           (CABLE | host | down(values=MISSED), ["CableBad", "HcaPortDown"]),
           (head | switch_lost(values=MISSED)
            | condition("ibfabric", FABRIC, "no_subnet_manager", values=MISSED),
            ["FabricSwitchDown", "FabricUnmanaged"]),
           (host | condition("hca_node", HERE, "ports_missing", values=MISSED),
            ["HcaPortsMissing"]),
           (CABLE | head | down() | lost, []),
           ({f"up{{{FABRIC}}}": ON} | switch_lost(values=MISSED), []),
           # A node that is switched off may have seen its link go.
           (CABLE | down(values="1x9 stale") | {f"up{{{HERE}}}": "1x9 0x10"}, ["HcaExporterDown"]))


def test_every_reporter_gives_a_cable_one_name(folder):
    old_node = {f'hca_port_peer_info{{{PORT},peer_guid="0xa",peer_port="5"}}': ON,
                f'ibfabric_port_cable_info{{{FABRIC},{PLACE},cable="0xa/5"}}': ON}
    other_shard = condition("ibfabric_finding", f"{SECOND},{PLACE}", "link_missing")
    alerts = ["CableBad 0xa/5", "HcaPortDown 0xa/5"]
    firing(folder,
           (old_node | down() | condition("ibfabric_port", f"{FABRIC},{PLACE}", "link_lost"),
            alerts),
           (CABLE | down() | other_shard, [*alerts, "FabricLinkWrong 0xa/5"]),
           # A cable in the wrong port is a fault of its own, which CableBad must not inhibit.
           (CABLE | down() | condition("ibfabric_finding", f"{FABRIC},{PLACE}", "miscabled"),
            [*alerts, "FabricLinkWrong"]), by="alertname, cable")


def test_two_clusters_may_have_the_same_switch_names_and_job_ids(folder):
    firing(folder,
           (in_cluster("a", switch_lost(acknowledged=True))
            | in_cluster("b", CABLE | down()), ["CableBad b", "HcaPortDown b"]),
           (in_cluster("a", job_on("no_progress")) | in_cluster("b", job_on("")), ["JobHung a"]),
           by="alertname, cluster")


def test_a_job_that_advances_is_not_hung_for_one_stalled_command(folder):
    job = f'{HERE},job_id="7"'
    firing(folder, (condition("omp", f'{job},command="plot"', "stalled") | {
        f'omp_last_progress_timestamp_seconds{{{job},command="solve"}}': "0+60x20"},
        ["OpenmpJobHung"]))


def test_an_alert_inhibits_what_follows_from_its_fault_and_nothing_else(folder, started):
    told = ["FabricSwitchLost cluster=a condition=switch_missing system=sw1",
            "CableBad cluster=b system=sw1 cable=0xb/1",
            "FabricSwitchDown cluster=a condition=switch_lost system=sw2",
            "FabricUnmanaged cluster=a condition=no_subnet_manager",
            "CableNotActive cluster=b cable=0xb/2",
            "JobHung cluster=a job=hca job_id=7",
            "OpenmpJobHung cluster=b job=hca job_id=7",
            "OpenmpJobHung cluster=a job=other job_id=7",
            "HcaPortsMissing instance=n1",
            "HcaAdapterLost instance=n2"]
    inhibited = ["CableBad cluster=a system=sw1 cable=0xa/1",
                 "FabricSwitchDown cluster=a condition=switch_lost system=sw1",
                 "CableNotActive cluster=a cable=0xa/2",
                 "OpenmpJobHung cluster=a job=hca job_id=7",
                 "HcaAdapterLost instance=n1",
                 "HcaPortsMissing instance=n2 cable=0xb/1"]

    def labels(alerts):
        return [dict(pair.split("=") for pair in f"alertname={each}".split()) for each in alerts]

    def as_set(alerts):
        return {frozenset(each.items()) for each in alerts}
    alertmanager = started(Alertmanager(folder, started(Webhook()), "1m"))
    alertmanager.add(labels(told + inhibited))
    harness.wait_for(lambda: len(alertmanager.alerts("inhibited")) >= len(inhibited), 10)
    assert as_set(alertmanager.alerts("inhibited")) == as_set(labels(inhibited))
