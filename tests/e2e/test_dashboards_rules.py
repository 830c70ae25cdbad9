"""The alerting and recording rules, through promtool."""
import json
import re

import pytest
import yaml

import harness
import ibsim
from dashboards import BOARDS, FOLDER, RULES, catalogue, expand, metrics_in


def rules(kind, paths):
    return {rule[kind]: rule for path in paths
            for group in yaml.safe_load(path.read_text())["groups"]
            for rule in group["rules"] if kind in rule}


RECORDS, ALERTS = rules("record", [FOLDER / "prometheus/recording.yml"]), rules("alert", RULES)
HERE = 'job="hca",instance="n1"'
PORT = HERE + ',device="mlx5_0",port="1"'
PLACE = 'system="sw1",board="L01",chip="U1",port="5"'
FABRIC = 'job="fabric",instance="head"'
ON, OFF, BRIEF = "1x90", "0x90", "0x89 1"  # a sample a minute; the verdict is taken at the last

# Each condition's family, and the alerts that it raises.
CONDITIONS = {
    "hca_node_condition": {"ports_missing": "HcaPortsMissing", "adapter_lost": "HcaAdapterLost"},
    "hca_port_condition": {
        "down": "CableBad HcaPortDown", "flapping": "CableBad HcaPortFlapping",
        **dict.fromkeys(["link_errors", "fec_errors", "bit_errors"], "CableBad HcaLinkErrors"),
        "rate_degraded": "CableBad HcaLinkDegraded", "module_alarm": "CableBad",
        "pcie_degraded": "HcaPcieDegraded", "pause_storm": "HcaPauseStorm",
        "not_active": "CableNotActive", "bond_degraded": "HcaBondDegraded",
        "no_roce_address": "HcaNoRoceAddress", "pcie_errors": "HcaPcieErrors",
        "firmware_fault": "HcaFirmwareFault", "firmware_mismatch": "HcaFirmwareMismatch",
        "stale": "HcaAdapterSilent", "counter_overflow": "HcaCounterStuck",
        "retries_exceeded": "HcaRetriesExceeded"},
    "omp_condition": {
        **dict.fromkeys(["deadlocked", "stalled", "no_progress"], "OpenmpJobHung"), **dict.fromkeys(
            ["imbalanced", "lock_contended", "oversubscribed", "misbound", "underused",
             "throttled"], "OpenmpJobWasteful")},
    "ibfabric_finding_condition": {
        "switch_missing": "FabricSwitchLost", "unreachable": "FabricSwitchLost", "unplanned": "",
        **dict.fromkeys(["link_missing", "link_degraded"], "CableBad FabricLinkWrong"),
        "miscabled": "FabricLinkWrong"},
    "ibfabric_condition": {
        **dict.fromkeys(["discovery_failed", "plan_broken"], "FabricNotChecked"),
        **dict.fromkeys(["no_subnet_manager", "two_masters"], "FabricUnmanaged"), "no_standby": ""},
    "ibfabric_port_condition": {
        "host_lost": "", "counter_overflow": "", "not_active": "CableNotActive",
        **dict.fromkeys(["rate_degraded", "link_lost", "module_alarm"], "CableBad"),
        **dict.fromkeys(["link_errors", "fec_errors", "bit_errors", "flapping"],
                        "CableBad FabricPortErrors")},
    "ibfabric_switch_condition": {"switch_lost": "FabricSwitchDown", "counters_unread": ""},
    "hca_exporter_condition": {"collector_down": ""},  # hca_exporter_collector_up says the same
}


def job_on(*nodes):
    """Job 7, with each node's condition, or None for a node that runs no OpenMP."""
    series = {}
    for number, condition in enumerate(nodes):
        job = f'job="hca",instance="n{number}",job_id="7"'
        series[f"hca_job_info{{{job}}}"] = ON
        for name in ("deadlocked", "no_progress") if condition is not None else ():
            series[f'omp_condition{{{job},condition="{name}"}}'] = ON if name == condition else OFF
    return series


def fleet_of(*nodes):
    """Each node is its firmware, its MTU and its priorities with flow control."""
    series = {}
    for number, (firmware, mtu, pfc) in enumerate(nodes):
        device = f'job="hca",instance="n{number}",device="mlx5_0"'
        series |= {f'hca_device_info{{{device},board_id="B",firmware="{firmware}"}}': ON,
                   f'hca_port_mtu_bytes{{{device},port="1"}}': f"{mtu}x90",
                   f'hca_port_roce_info{{{device},port="1",pfc="{pfc}"}}': ON}
    return series


def condition_cases():
    """All conditions at once, since promtool is slow to start a case. Each has its own place,
    so that none covers another, and its alerts are NAME@PLACE."""
    series, expected = [], []
    for family, conditions in CONDITIONS.items():
        for condition, alerts in conditions.items():
            place = f"place{len(series)}"
            where = f"{FABRIC},{PLACE}" if family.startswith("ibfabric") else PORT
            series.append(f'{family}{{{re.sub("n1|sw1", place, where)},condition="{condition}"}}')
            expected += [(name, place) for name in alerts.split()]
    yield dict.fromkeys(series, ON), " ".join(f"{name}@{place}" for name, place in expected)
    yield dict.fromkeys(series, OFF), ""
    acknowledged = [each.replace("{", "_acknowledged{") for each in series]
    yield dict.fromkeys(series + acknowledged, ON), ""
    yield dict.fromkeys(series, BRIEF), " ".join(
        f"{name}@{place}" for name, place in expected if "for" not in ALERTS[name])


def cases():
    """(series, the alerts that fire, once each)"""
    yield from condition_cases()
    collector = f'{{{HERE},collector="hca"}}'
    yield {f"up{{{HERE}}}": OFF}, "HcaExporterDown"
    yield {f"up{{{HERE}}}": "1x88 0 0", 'up{job="other"}': OFF}, ""
    yield {f"hca_exporter_collector_up{collector}": OFF,
           f'hca_port_condition{{{PORT},condition="stale"}}': ON}, "HcaCollectorDown"
    yield {f"hca_exporter_collector_up{collector}": OFF,
           f'hca_exporter_condition_acknowledged{collector[:-1]},condition="c"}}': ON}, ""
    yield {f"hca_exporter_collector_restarts_total{collector}": "0+1x90"}, "HcaCollectorDown"
    yield {f"hca_exporter_collector_restarts_total{collector}": "0x80 1x9",
           f"hca_exporter_collector_up{collector}": ON}, ""

    yield job_on("no_progress", "no_progress"), "JobHung"
    yield job_on("no_progress", "deadlocked"), "JobHung OpenmpJobHung"
    yield job_on("no_progress", ""), ""
    yield job_on("no_progress", None), ""
    yield job_on("deadlocked", ""), "OpenmpJobHung"

    usual = ("28.1", 9000, "3")
    yield fleet_of(usual, usual, usual), ""
    yield fleet_of(usual, usual, ("28.0", 9000, "3")), "HcaFirmwareDiffers"
    yield fleet_of(usual, usual, ("28.1", 1500, "3")), "HcaSettingsDiffer"
    yield fleet_of(usual, usual, ("28.1", 9000, "")), "HcaSettingsDiffer"
    yield fleet_of(usual, ("28.0", 1500, "3")), ""  # neither is the usual one
    yield fleet_of(usual, usual, usual) | {  # another cluster has its own
        name.replace('instance="n', 'cluster="b",instance="b'): values
        for name, values in fleet_of(("28.0", 1500, "3")).items()}, ""
    for versions, alerts in [("111", ""), ("112", "FabricFirmwareDiffers")]:
        yield {f'ibfabric_switch_firmware_info{{system="sw{number}",firmware="{version}"}}': ON
               for number, version in enumerate(versions)}, alerts

    for degrees, fault, alerts in [(104, OFF, ""), (105, OFF, "FabricSwitchCooling"),
                                   (50, ON, "FabricSwitchCooling")]:
        yield {'ibfabric_switch_temperature_celsius{system="sw1"}': f"{degrees}x90",
               'ibfabric_switch_temperature_limit_celsius{system="sw1"}': "105x90",
               'ibfabric_switch_fan_fault{system="sw1",fan="1"}': fault}, alerts


def promtool(folder, rules, *tests, every="15m"):
    """`rules` has spaces between the files' names. Each test is (series, checks)."""
    (folder / "tests.yml").write_text(json.dumps({
        "rule_files": [str(FOLDER / f"prometheus/{name}.yml") for name in rules.split()],
        "evaluation_interval": every, "tests": [
            {"name": str(series), "interval": "1m", **checks, "input_series": [
                {"series": name, "values": values} for name, values in series.items()]}
            for series, checks in tests]}))
    result = harness.run("promtool", "test", "rules", folder / "tests.yml", timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


def gives(query, samples):
    return {"promql_expr_test": [{"expr": query, "eval_time": "90m", "exp_samples": [
        {"labels": labels, "value": value} for labels, value in samples.items()]}]}


@pytest.mark.unsanitized  # it runs no program of ours
def test_each_alert_fires_once_and_otherwise_stays_quiet(folder):
    def named(alerts):
        return [each.partition("@")[::2] for each in alerts.split()]
    assert {name for _, alerts in cases() for name, _ in named(alerts)} == set(ALERTS)
    firing = ('count by (alertname, place) (label_replace(label_join(ALERTS{alertstate="firing"},'
              ' "all", " ", "instance", "system", "cable"),'
              ' "place", "$1", "all", ".*(place[0-9]+).*"))')
    promtool(folder, "alerts drift", *((series, gives(firing, {
        f'{{alertname="{name}",place="{place}"}}'.replace(',place=""', ""): 1
        for name, place in named(alerts)})) for series, alerts in cases()), every="30m")


def fires(alert, series, labels, **annotations):
    expected = {"exp_labels": dict(harness.LABEL.findall(labels)),
                "exp_annotations": {"runbook": f"runbook.md#{alert.lower()}", **annotations}}
    return series, {"alert_rule_test": [
        {"eval_time": "60m", "alertname": alert, "exp_alerts": [expected]}]}


def test_an_alert_names_the_other_end_or_the_finding(folder):
    down = f'{PORT},condition="down"'
    finding = f'kind="missing_board",{PLACE},condition="switch_missing"'
    promtool(folder, "alerts", fires(
        "HcaPortDown", {f"hca_port_condition{{{down}}}": ON, f"hca_port_peer_info{{{PORT},"
                        'peer_system="sw1",peer_board="L01",peer_chip="U1",peer_port="5"}': ON},
        f'{down},cable="n1/mlx5_0/1",severity="critical"', summary="n1 mlx5_0/1: the link is down",
        other_end="sw1 L01/U1 port 5", dashboard="/d/hca-node?var-instance=n1"), fires(
        "FabricSwitchLost", {f"ibfabric_finding_condition{{{finding}}}": ON,
                             f'ibfabric_finding_info{{{finding},message="L01 is gone"}}': ON},
        f'{finding},severity="critical"', summary="L01 is gone", dashboard="/d/hca-fabric"))


def raised(family, where, condition, subject, evidence, since):
    labels = f'{where},condition="{condition}"'
    return {f"{family}{{{labels}}}": ON, f"{family}_since_seconds{{{labels}}}": f"{since}x90",
            f'{family}_info{{{labels},subject="{subject}",evidence="{evidence}"}}': ON}


# The host calls the switch by its description, and the plan calls it sw1. All of this is gone
# after five minutes, as it is when the link dies.
CABLE = dict.fromkeys([
    f'hca_port_cable_info{{{PORT},cable="0xa/5"}}',
    f'hca_port_peer_info{{{PORT},peer_system="Quantum",peer_guid="0xa"}}',
    f'hca_port_module_info{{{PORT},vendor="V",part="P",serial="S1"}}',
    f'ibfabric_port_cable_info{{{FABRIC},{PLACE},cable="0xa/5"}}',
    f'ibfabric_port_cable_info{{{FABRIC},system="n1",chip="mlx5_0",port="1",cable="0xa/5"}}',
    f'ibfabric_port_module_info{{{FABRIC},{PLACE},vendor="V",part="P",serial="S1"}}',
    f'ibfabric_port_peer_info{{{FABRIC},system="n1",chip="mlx5_0",port="1",peer_guid="0xa",'
    'peer_system="sw1",peer_board="L01"}'], "1x5 stale")
JOBS = dict.fromkeys([
    *(f'hca_job_info{{{HERE},job_id="{job}"}}' for job in (7, 8, 9)),
    *(f'hca_device_queue_pairs{{{HERE},device="{device}",job_id="{job}"}}'
      for device, job in [("mlx5_0", 7), ("mlx5_0", 8), ("mlx5_1", 9)])], ON)
DOWN = raised("hca_port_condition", PORT, "down", "mlx5_0 port 1 (cabled to Quantum port 5)",
              "it is polling", 120)
LOST = raised("ibfabric_port_condition", f"{FABRIC},{PLACE}", "link_lost",
              "cable between sw1 and n1", "no <b>signal</b>", 60)


def test_a_cables_alert_is_the_same_whoever_reports_it_and_has_all_for_a_ticket(folder):
    labels = 'cable="0xa/5",system="sw1",board="L01",severity="%s"'
    same = dict(serial="S1 (V P)", jobs="7, 8", dashboard="/d/hca-cable?var-cable=0xa%2F5")
    host, fabric = "[n1] down: it is polling.", "[head] link_lost: no <b>signal</b>."
    early, late = "1970-01-01 00:01:00 +0000 UTC", "1970-01-01 00:02:00 +0000 UTC"
    promtool(folder, "alerts", fires(
        "CableBad", CABLE | JOBS | DOWN, labels % "critical", evidence=host, since=late, **same,
        summary="n1 mlx5_0 port 1 (cabled to Quantum port 5): down"), fires(
        "CableBad", CABLE | JOBS | LOST, labels % "warning", evidence=fabric, since=early, **same,
        summary="cable between sw1 and n1: link_lost"), fires(
        "CableBad", CABLE | JOBS | DOWN | LOST, labels % "critical", evidence=f"{fabric} {host}",
        since=early, summary="cable between sw1 and n1: down link_lost", **same), every="2m")


def test_the_alert_on_an_old_exporters_cable_names_the_node(folder):
    series = {f'hca_port_condition{{{PORT},condition="down"}}': ON,
              f'hca_port_peer_info{{{PORT},peer_system="sw1",peer_guid="0xa",peer_port="5"}}': ON}
    promtool(folder, "alerts", fires(
        "CableBad", series, 'cable="0xa/5",system="sw1",severity="critical"', evidence="", since="",
        serial="", jobs="", summary="n1 mlx5_0 port 1: down",
        dashboard="/d/hca-cable?var-cable=0xa%2F5"))


def test_an_acknowledgement_at_either_end_covers_that_fault_and_no_other(folder):
    def acknowledged(condition):
        labels = f'{{{FABRIC},{PLACE},condition="{condition}"}}'
        return {f"ibfabric_port_condition{suffix}{labels}": ON for suffix in ("", "_acknowledged")}
    firing = 'count(ALERTS{alertname="CableBad"})'
    promtool(folder, "alerts", (CABLE | DOWN | acknowledged("link_lost"), gives(firing, {})),
             (CABLE | DOWN | acknowledged("link_errors"), gives(firing, {"{}": 1})), every="3m")


def test_what_follows_from_a_dead_cable_has_its_name(folder):
    missing = {f'hca_node_condition{{{HERE},condition="ports_missing"}}': ON,
               f'ibfabric_finding_condition{{{FABRIC},system="n1",condition="link_missing"}}': ON}
    names = ("CableBad", "HcaPortDown", "HcaPortsMissing", "FabricLinkWrong")
    promtool(folder, "alerts", (CABLE | DOWN | missing, gives(
        "count by (alertname, cable) (ALERTS)",
        {f'{{alertname="{name}",cable="0xa/5"}}': 1 for name in names})), every="3m")


def test_the_links_begin_with_the_sites_addresses(folder):
    promtool(folder, "links alerts", fires(
        "HcaExporterDown", {f"up{{{HERE}}}": OFF}, f'{HERE},severity="warning"',
        summary="n1: the exporter does not answer",
        runbook="file:///usr/share/doc/hca-exporter/runbook.md#hcaexporterdown",
        dashboard="http://localhost:3000/d/hca-node?var-instance=n1"), every="3m")


def test_the_recorded_series_have_the_right_values(folder):
    errors = f'hca_port_errors_total{{{PORT},class="%s",error="%s"}}'
    series = {errors % ("physical", "symbol"): "0+60x90",
              errors % ("physical", "receive"): "0+120x90",
              errors % ("physical", "receive_remote_physical"): "0+600x90",
              errors % ("congestion", "transmit_discard"): "0+600x90",
              **{f"hca_port_{name}{{{PORT}}}": values for name, values in {
                  "fec_uncorrectable_blocks_total": "0+240x90", "condition": ON,
                  "transmit_wait_ticks_total": "0+300x90", "link_rate_bytes_per_second": "100x90",
                  "transmit_bytes_total": "0+4500x90", "receive_bytes_total": "0+1500x90"}.items()}}
    values = {"port:hca_physical_errors:rate5m": 3, "port:hca_fec_uncorrectable_blocks:rate5m": 4,
              "port:hca_transmit_wait_ticks:rate5m": 5, "port:hca_utilization:ratio5m": 0.75,
              "job:hca_transmit_bytes:rate5m": 75, "job:hca_receive_bytes:rate5m": 25,
              "job_condition:hca_port_condition:sum": 1}
    assert set(values) == set(RECORDS)
    promtool(folder, "recording", *(
        (series, gives(f"round(100 * sum({name}))", {"{}": 100 * value}))
        for name, value in values.items()))


def test_the_node_dashboard_lists_an_old_exporters_conditions_and_a_new_ones_once(folder):
    query = expand(BOARDS["hca-node"]["panels"][0]["targets"][0]["expr"], job="hca", instance="n1")
    labels = f'{PORT},condition="down"'
    old = {f"hca_port_condition{{{labels}}}": ON}
    new = old | {f'hca_port_condition_info{{{labels},severity="critical"}}': ON}
    promtool(folder, "links", (old, gives(f"sum({query})", {"{}": 4})),
             (new, gives(f"sum({query})", {"{}": 3})))


def test_no_condition_of_the_plugins_is_forgotten(folder, started, exporter):
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), subnet_manager=False))
    daemon = exporter("--collector.fabric", prefix=fabric.prefix)
    assert {(column["metric"], column["name"]) for _, column in catalogue(daemon)
            if column["type"] == "condition"} == {
        (family, name) for family, names in CONDITIONS.items() for name in names}


def test_each_alert_has_a_runbook_entry_and_a_dashboard():
    runbook = (harness.SOURCE / "docs/runbook.md").read_text()
    assert sorted(re.findall(r"^### (\w+)$", runbook, re.MULTILINE)) == sorted(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"].endswith(f"#{name.lower()}")
        assert re.search(r"/d/([\w-]+)", rule["annotations"]["dashboard"])[1] in BOARDS
        assert not metrics_in(rule["expr"]) & set(RECORDS), "alerts.yml must work alone"


def test_the_example_configuration_loads():
    result = harness.run("promtool", "check", "config", FOLDER / "prometheus/prometheus.yml")
    assert result.returncode == 0 and f"{len(RULES)} rule files found" in result.stdout


@pytest.mark.unsanitized
def test_alertmanager_pages_on_what_is_critical_and_drops_what_is_context():
    def receiver(*labels):
        return harness.run("amtool", "config", "routes", "test", *labels,
                           f"--config.file={FOLDER}/alertmanager/alertmanager.yml").stdout.strip()
    for name, rule in ALERTS.items():
        severity = rule["labels"]["severity"]
        for each in ("warning", "critical") if "{{" in severity else (severity,):
            assert receiver(f"alertname={name}", f"severity={each}") == {
                "critical": "page", "warning": "ticket", "info": "nobody"}[each]
