"""From a fault in ibsim to a webhook, through the daemons, Prometheus and Alertmanager."""
import re
import time

import pytest

import firmware
import harness
import ibsim
from alertmanager import Alertmanager, Webhook
from dashboards import RULES
from desk import FABRIC_PHY, HCACTL
from prometheus import Prometheus

pytestmark = pytest.mark.slow


class Site:
    """h0, on leaf0, watches the fabric. With a plan, h1 shares the sweep and makes no findings.
    h3, h4 and h5, on leaf1, watch their own ports."""

    def __init__(self, folder, started, exporter, plan=False, patience="3s"):
        self.folder = folder
        self.fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(hosts_per_leaf=3, spines=2)))
        started(firmware.Firmware(self.fabric))
        started(self.fabric.manager("h0"))
        (folder / "plan").write_text(self.fabric.run("ibnetdiscover").stdout)
        collectors = {"head": ("h0", [])} if not plan else {
            "head": ("h0", ["--collector.fabric.shard=1/2"]),
            "second": ("h1", ["--collector.fabric.shard=2/2", "--no-collector.fabric.findings"])}
        self.daemons = {name: exporter(
            *ibsim.FABRIC_ONLY, *FABRIC_PHY, "--collector.fabric.interval=500ms", *flags,
            f"--state.directory={folder}/{name}",
            *[f"--collector.fabric.plan={folder}/plan"] * plan,
            prefix=self.fabric.prefix_at(host)) for name, (host, flags) in collectors.items()}
        for host in ("h3", "h4", "h5"):
            self.daemons[host] = exporter(
                "--no-collector.openmp", "--collector.hca.hold=0", "--collector.hca.expect=count=1",
                f"--state.directory={folder}/{host}", prefix=self.fabric.prefix_at(host))

        # Nothing waits for minutes here, so each alert that would ever fire does.
        rules = [folder / path.name for path in RULES]
        for path, copy in zip(RULES, rules):
            copy.write_text(re.sub(r"\n +for: \w+", "", path.read_text()))
        self.webhook = started(Webhook())
        self.alertmanager = started(Alertmanager(folder, self.webhook, patience))
        self.prometheus = started(Prometheus(
            folder, [], interval="2s", rules=rules, alertmanager=self.alertmanager,
            flags=["--rules.alert.resend-delay=1s"],
            job={"static_configs": [
                {"targets": [daemon.address], "labels": {"instance": name}}
                for name, daemon in self.daemons.items()]}))
        self.prometheus.wait_query("count(hca_port_cable_info) == 3 and count(ibfabric_chips)")

    def wait_inhibited(self, *names):
        def inhibited():
            return sorted(each["alertname"] for each in self.alertmanager.alerts("inhibited"))
        try:
            harness.wait_for(lambda: inhibited() == sorted(names), 60)
        except AssertionError:
            assert inhibited() == sorted(names), self.alertmanager.alerts("active")

    def told(self):
        """Each alert that anyone was told of, at its latest. A busy machine may miss a scrape."""
        alerts = {alert["fingerprint"]: (receiver, alert)
                  for receiver, alert in self.webhook.firing()
                  if alert["labels"]["alertname"] not in ("HcaExporterDown", "HcaCollectorDown")}
        return list(alerts.values())

    def ack(self, daemon, pattern):
        result = harness.run(HCACTL, "ack", pattern, "--for=1h", "--why=known",
                             f"--socket={self.folder}/{daemon}/control")
        assert result.returncode == 0, result.stderr

    def wait_quiet(self, names):
        self.prometheus.wait_query(f'absent(ALERTS{{alertname=~"{names}"}})')


def test_a_bad_cable_that_two_daemons_report_is_one_ticket_until_one_acknowledges_it(
        folder, started, exporter):
    site = Site(folder, started, exporter)
    site.prometheus.wait_query('ibfabric_port_module_info{system="h3"}')
    began = time.time()
    site.fabric.set_counters("h3", 1, SymbolErrorCounter=500)
    site.wait_inhibited("FabricPortErrors", "HcaLinkErrors")
    [(receiver, alert)] = harness.wait_for(site.told)
    cable = site.daemons["h3"].scrape().select("hca_port_cable_info")[0][0]["cable"]
    assert (receiver, alert["labels"]) == ("ticket", {
        "alertname": "CableBad", "severity": "warning", "cable": cable, "system": "leaf1"})
    assert re.search(r"leaf1/U1 port 1\b.*: link_errors$", alert["annotations"]["summary"])

    def described_by_both():
        alerts = site.prometheus.api("alerts")["alerts"]
        [about] = [each["annotations"] for each in alerts if each["labels"] == alert["labels"]]
        return about["evidence"].count("500 symbol errors") == 2 and about
    about = harness.wait_for(described_by_both)
    assert about["summary"] == "cable between leaf1/U1 port 1 and h3/mlx5_0 port 1: link_errors"
    assert about["serial"] == "SN0001 (EXAMPLE OSFP-400G)"
    assert about["since"][:19] >= time.strftime("%F %T", time.gmtime(began - 1))
    assert about["runbook"] == "file:///usr/share/doc/hca-exporter/runbook.md#cablebad"

    site.ack("h3", "link_errors")
    site.wait_quiet("CableBad|FabricPortErrors|HcaLinkErrors")
    assert len(site.told()) == 1


@pytest.mark.parametrize("plan, name", [(False, "FabricSwitchDown"), (True, "FabricSwitchLost")])
def test_a_dead_switch_is_one_page(folder, started, exporter, plan, name):
    site = Site(folder, started, exporter, plan, patience="12s")
    site.fabric.unlink("leaf1")
    site.wait_inhibited(*["CableBad", "HcaPortDown", "HcaPortsMissing"] * 3,
                        *["FabricSwitchDown"] * plan)
    time.sleep(13)  # for a page that would come once the cables' route has waited
    assert [(receiver, alert["labels"]["alertname"], alert["labels"].get("system"))
            for receiver, alert in site.told()] == [("page", name, "leaf1")]

    site.ack("head", "switch_*")
    site.wait_quiet("Fabric.*|CableBad|HcaPort.*")
