"""The alerting and recording rules, through promtool."""
import json
import re

import pytest
import yaml

import harness
import ibsim
from dashboards import BOARDS, FOLDER, RULES, catalogue, metrics_in

RECORDS, ALERTS = ({rule.get("alert") or rule["record"]: rule
                    for group in yaml.safe_load(path.read_text())["groups"]
                    for rule in group["rules"]} for path in RULES)
HERE = 'job="hca",instance="n1"'
PORT = HERE + ',device="mlx5_0",port="1"'
PLACE = 'system="sw1",board="L01",chip="U1",port="5"'
ON, OFF, BRIEF = "1x90", "0x90", "0x89 1"  # a sample a minute; the verdict is taken at the last

# Each condition's family, and the alert that it raises.
CONDITIONS = {
    "hca_node_condition": {"ports_missing": "HcaPortsMissing", "adapter_lost": "HcaAdapterLost"},
    "hca_port_condition": {
        "down": "HcaPortDown", "flapping": "HcaPortFlapping", "link_errors": "HcaLinkErrors",
        "fec_errors": "HcaLinkErrors", "rate_degraded": "HcaLinkDegraded",
        "pcie_degraded": "HcaPcieDegraded", "pause_storm": "HcaPauseStorm",
        "not_active": "HcaPortNotActive", "bond_degraded": "HcaBondDegraded",
        "no_roce_address": "HcaNoRoceAddress", "pcie_errors": "HcaPcieErrors",
        "firmware_fault": "HcaFirmwareFault", "firmware_mismatch": "HcaFirmwareMismatch",
        "stale": "HcaAdapterSilent", "counter_overflow": "HcaCounterStuck",
        "retries_exceeded": "HcaRetriesExceeded"},
    "omp_condition": {
        **dict.fromkeys(["deadlocked", "stalled", "no_progress"], "OpenmpJobHung"), **dict.fromkeys(
            ["imbalanced", "lock_contended", "oversubscribed", "misbound", "underused",
             "throttled"], "OpenmpJobWasteful")},
    "ibfabric_finding_condition": {
        "switch_missing": "FabricSwitchLost", "unreachable": "FabricSwitchLost", "unplanned": None,
        **dict.fromkeys(["link_missing", "miscabled", "link_degraded"], "FabricLinkWrong")},
    "ibfabric_condition": {
        **dict.fromkeys(["discovery_failed", "plan_broken"], "FabricNotChecked"),
        **dict.fromkeys(["no_subnet_manager", "two_masters"], "FabricUnmanaged"),
        "no_standby": None},
    "ibfabric_port_condition": {
        "host_lost": None, "counter_overflow": None, **dict.fromkeys(
            ["link_errors", "fec_errors", "flapping", "rate_degraded", "not_active", "link_lost"],
            "FabricCableBad")},
    "ibfabric_switch_condition": {"switch_lost": "FabricSwitchDown", "counters_unread": None},
    "hca_exporter_condition": {"collector_down": None},  # hca_exporter_collector_up says the same
}


def fabric_errors(error, values, watched=OFF, instance="n1"):
    port = f'job="hca",instance="{instance}",{PLACE}'
    return {f'ibfabric_port_errors_total{{{port},class="physical",error="{error}"}}': values,
            f"ibfabric_port_all_errors_total{{{port}}}": watched}


def cases():
    """(series, the one alert that fires or None)"""
    for family, conditions in CONDITIONS.items():
        for condition, alert in conditions.items():
            series = f'{family}{{{PORT},condition="{condition}"}}'
            yield {series: ON}, alert
            yield {series: OFF}, None
            yield {series: BRIEF}, alert if alert and "for" not in ALERTS[alert] else None
    collector = f'{{{HERE},collector="hca"}}'
    yield {f"up{{{HERE}}}": OFF}, "HcaExporterDown"
    yield {f"up{{{HERE}}}": "1x88 0 0", 'up{job="other"}': OFF}, None
    yield {f"hca_exporter_collector_up{collector}": OFF,
           f'hca_port_condition{{{PORT},condition="stale"}}': ON}, "HcaCollectorDown"
    yield {f"hca_exporter_collector_restarts_total{collector}": "0+1x90"}, "HcaCollectorDown"
    yield {f"hca_exporter_collector_restarts_total{collector}": "0x80 1x9",
           f"hca_exporter_collector_up{collector}": ON}, None
    yield {**fabric_errors("symbol", "0+3x90"),
           **fabric_errors("symbol", "0+3x90", instance="n2")}, "FabricPortErrors"
    yield fabric_errors("receive", "0+1x90"), "FabricPortErrors"
    yield fabric_errors("symbol", "_x80 500x10"), "FabricPortErrors"  # its first, in one burst
    yield {f"ibfabric_port_fec_uncorrectable_blocks_total{{{PLACE}}}": "0+1x90"}, "FabricPortErrors"
    yield fabric_errors("symbol", "0+1x90"), None
    yield fabric_errors("symbol", "5000x90"), None
    yield fabric_errors("symbol", "_x80 5000x10", watched="_x80 5000x10"), None  # from before
    yield fabric_errors("receive_remote_physical", "0+100x90"), None


def promtool(folder, rules, *tests):
    """Each test is (series, checks)."""
    (folder / "tests.yml").write_text(json.dumps({
        "rule_files": [str(FOLDER / "prometheus" / rules)], "evaluation_interval": "15m", "tests": [
            {"name": str(series), "interval": "1m", **checks, "input_series": [
                {"series": name, "values": values} for name, values in series.items()]}
            for series, checks in tests]}))
    result = harness.run("promtool", "test", "rules", folder / "tests.yml", timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


def gives(query, samples):
    return {"promql_expr_test": [{"expr": query, "eval_time": "90m", "exp_samples": [
        {"labels": labels, "value": value} for labels, value in samples.items()]}]}


@pytest.mark.unsanitized  # it runs no program of ours
def test_each_alert_fires_alone_and_otherwise_stays_quiet(folder):
    assert {alert for _, alert in cases()} == {None, *ALERTS}
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    promtool(folder, "alerts.yml", *(
        (series, gives(firing, {f'{{alertname="{alert}"}}': 1} if alert else {}))
        for series, alert in cases()))


def test_an_alert_names_the_other_end_or_the_finding(folder):
    def fires(alert, series, labels, **annotations):
        expected = {"exp_labels": {**dict(harness.LABEL.findall(labels)), "severity": "critical"},
                    "exp_annotations": {"runbook": f"runbook.md#{alert.lower()}", **annotations}}
        return dict.fromkeys(series, ON), {"alert_rule_test": [
            {"eval_time": "30m", "alertname": alert, "exp_alerts": [expected]}]}

    down = f'{PORT},condition="down"'
    finding = f'kind="missing_board",{PLACE},condition="switch_missing"'
    promtool(folder, "alerts.yml", fires(
        "HcaPortDown", [f"hca_port_condition{{{down}}}", f"hca_port_peer_info{{{PORT},"
                        'peer_system="sw1",peer_board="L01",peer_chip="U1",peer_port="5"}'], down,
        summary="n1 mlx5_0/1: the link is down", other_end="sw1 L01/U1 port 5",
        dashboard="/d/hca-node?var-instance=n1"), fires(
        "FabricSwitchLost", [f"ibfabric_finding_condition{{{finding}}}",
                             f'ibfabric_finding_info{{{finding},message="L01 is gone"}}'], finding,
        summary="L01 is gone", dashboard="/d/hca-fabric"))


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
    promtool(folder, "recording.yml", *(
        (series, gives(f"round(100 * sum({name}))", {"{}": 100 * value}))
        for name, value in values.items()))


def test_no_condition_of_the_plugins_is_forgotten(folder, started, exporter):
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), subnet_manager=False))
    daemon = exporter("--collector.fabric", prefix=fabric.prefix)
    assert {(column["metric"], column["name"]) for _, column in catalogue(daemon)
            if column["type"] == "condition"} == {
        (family, name) for family, names in CONDITIONS.items() for name in names}


def test_each_alert_has_a_runbook_entry_and_a_dashboard():
    runbook = (harness.SOURCE / "docs/runbook.md").read_text()
    assert re.findall(r"^### (\w+)$", runbook, re.MULTILINE) == list(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"runbook.md#{name.lower()}"
        assert re.match(r"/d/([\w-]+)", rule["annotations"]["dashboard"])[1] in BOARDS
        assert not metrics_in(rule["expr"]) & set(RECORDS), "alerts.yml must work alone"


def test_the_example_configuration_loads():
    result = harness.run("promtool", "check", "config", FOLDER / "prometheus/prometheus.yml")
    assert result.returncode == 0 and "2 rule files found" in result.stdout
