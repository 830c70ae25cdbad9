"""The dashboards: their JSON, and every panel's queries against a real Prometheus."""
import json
import re
import sys
import time

import pytest
import yaml

import harness
from dashboards import (ANNOTATIONS, BOARDS, FOLDER, PANELS, RULES, Cluster, catalogue, expand,
                        metrics_in)

VARIABLES = dict(job="hca", device=".*", job_id=".*", application=".*", system=".*", __range="1m",
                 __range_s=60, __rate_interval="1m")
SCHEMA = "@grafana/schema/dist/esm/raw/composable/{0}/panelcfg/x/{1}PanelCfg_types.gen"


def test_the_json_is_what_the_generator_writes(folder):
    harness.run(sys.executable, "-B", FOLDER / "source/generate.py", folder)
    written = {path.stem: json.loads(path.read_text()) for path in folder.iterdir()}
    assert len(written) == 5 and written == BOARDS, "run dashboards/source/generate.py"


def test_every_panel_is_described_and_every_link_leads_somewhere():
    for name, panel in PANELS:
        assert panel["description"] and panel["datasource"]["uid"] == "${datasource}"
        assert panel["type"] == "table" or panel["fieldConfig"]["defaults"]["unit"]
        for uid, query in re.findall(r'"/d/([\w-]+)\?([^"]*)"', json.dumps(panel)):
            known = {variable["name"] for variable in BOARDS[uid]["templating"]["list"]}
            assert set(re.findall(r"var-(\w+)", query)) <= known
            for field in re.findall(r"fields\.(\w+)", query):
                assert field in panel["transformations"][1]["options"]["include"]["names"]


def test_the_provisioning_file_names_the_installed_folder():
    provider, = yaml.safe_load((FOLDER / "provisioning/dashboards.yml").read_text())["providers"]
    installed = re.search(r"grafanadir = \$\(pkgdatadir\)(.*)", (FOLDER / "local.am").read_text())
    assert provider["options"]["path"] == "/usr/share/hca-exporter" + installed[1]


def labels_shown(panel):
    if panel["type"] == "table":
        names = panel["transformations"][1]["options"]["include"]["names"]
        return {name for name in names if not name.startswith("Value")}
    return set(re.findall(r"\{\{(\w+)", json.dumps(panel["targets"])))


# These need a director switch, a batch system, and a plan that has racks.
NEVER_SEEN = {"board", "peer_board", "job_id", "connector", "rack", "label"}
MARKS = [(name, {"type": "annotation", "title": each["name"], "targets": [each]})
         for name, each in ANNOTATIONS]


class Viewer:
    """Asks what a panel would, with the head node's cable chosen."""

    def __init__(self, prometheus, modules):
        self.prometheus, self.modules = prometheus, modules
        [(labels, _)] = prometheus.wait_query("hca_port_cable_info")
        self.now = None  # the present
        self.variables = {**VARIABLES, "cable": labels["cable"]}

    def ask(self, target, now, **chosen):
        query = expand(target["expr"], **{**self.variables, "instance": ".*", **chosen})
        return (self.prometheus.api("query", query=query, time=now) if target.get("instant") else
                self.prometheus.api("query_range", query=query, start=now - 60, end=now, step=2)
                )["result"]

    def views(self, name, panel):
        """The results by refId, for each node that the dashboard can show."""
        now = self.now or time.time()
        return [{target.get("refId"): self.ask(target, now, instance=instance)
                 for target in panel["targets"]}
                for instance in (("compute", "head", "stand-in") if name == "hca-node" else [".*"])]

    def lacking(self, name, panel):
        """The panel's queries that give nothing, and the labels that it shows and none gives."""
        views = self.views(name, panel)
        labels = {label for view in views for result in view.values() for series in result
                  for label in series["metric"]}
        return [target["expr"] for target in panel["targets"] if not any(
            view[target.get("refId")] for view in views)] + sorted(
                labels_shown(panel) - labels - NEVER_SEEN)

    def transform(self, views):
        """The frames that Grafana makes of each (panel, results)."""
        made = harness.run("node", harness.SOURCE / "scripts/web/tables.cjs", self.modules,
                           input=json.dumps([{"transformations": panel["transformations"],
                                              "results": results} for panel, results in views]))
        assert made.returncode == 0, made.stderr
        return json.loads(made.stdout)

    def table(self, name, title, *columns, **chosen):
        """Those columns of each row."""
        [panel] = [each for board, each in PANELS if (board, each["title"]) == (name, title)]
        now = self.now or time.time()
        [[frame]] = self.transform([(panel, {target["refId"]: self.ask(target, now, **chosen)
                                             for target in panel["targets"]})])
        return sorted(tuple(row[frame["names"].index(column)] for column in columns)
                      for row in frame["rows"])


def check_that_every_name_exists(cluster):
    """One side of an `or` may be misspelt while the other gives a result."""
    known = {column.get("metric") or "" for daemon in (cluster.compute, cluster.head)
             for _, column in catalogue(daemon)}
    known |= {name + suffix for name in known if name.endswith("_condition")
              for suffix in ("_info", "_since_seconds", "_acknowledged")}
    rules = [rule for path in RULES for group in yaml.safe_load(path.read_text())["groups"]
             for rule in group["rules"]]
    known |= {"up", *(rule.get("record") for rule in rules),
              *cluster.prometheus.api("label/__name__/values")}
    queries = [target["expr"] for _, panel in PANELS + MARKS for target in panel["targets"]]
    queries += [rule["expr"] for rule in rules]
    assert set().union(*map(metrics_in, queries)) - known == set()


def check_that_every_table_is_one_table(viewer):
    """With its columns in order, and a row for each series: the queries' rows were merged."""
    views = [(panel, view) for name, panel in PANELS if panel["type"] == "table"
             for view in viewer.views(name, panel) if any(view.values())]
    for (panel, view), frames in zip(views, viewer.transform(views)):
        titles = panel["transformations"][2]["options"]["renameByName"]
        labels = {label for result in view.values() for each in result for label in each["metric"]}
        assert [frame["names"] for frame in frames] == [[
            title for field, title in titles.items()
            if field in labels or field.startswith("Value")]], panel["title"]
        assert len(frames[0]["rows"]) == max(map(len, view.values())), (panel["title"], frames)


def check_chosen_cells(viewer):
    table, cable = viewer.table, viewer.variables["cable"]
    assert table("hca-fleet", "Raised now", "Severity", "Node", "Condition", "Where", "Cable") == [
        (2, "compute", "link_errors", "mlx5_0 port 1", ""),
        (2, "head", "link_errors", "ibsim0 port 1 (cabled to leaf0/U1 port 1)", cable),
        (3, "compute", "down", "mlx5_1 port 1", "")]
    for since, evidence in table("hca-fleet", "Raised now", "Since", "Evidence"):
        assert 0 < time.time() - since / 1000 < 600 and re.search("symbol errors|polling", evidence)
    assert ("head", "leaf0", "1") in table("hca-fleet", "Worst cables: physical errors", "Node",
                                           "Other end", "Its port")
    assert table("hca-fleet", "Not watched", "Node", "Silent") == [("gone", "(the exporter)")]
    assert table("hca-node", "Raised now", "Severity", "Condition", instance="gone") == [
        (2, "exporter_down")]
    assert table("hca-node", "Ports and their cables", "Device", "State", "Interface",
                 instance="compute") == [("mlx5_0", 4, "ib0"), ("mlx5_1", 1, "ib1")]
    assert ("link_errors", "cable between leaf0/U1 port 1 and h0/mlx5_0 port 1", cable) in table(
        "hca-fabric", "Raised now", "Condition", "Where", "Cable")
    assert table("hca-fabric", "Differences from the plan", "Severity", "Finding") == [
        (2, "system h3 is missing from leaf1/U1 port 2")]
    assert table("hca-fabric", "Subnet managers", "Host or switch", "State") == [("h1", "master")]
    assert table("hca-cable", "Ends", "Device", "System", "Port", "State") == [
        ("", "h0", "1", 4), ("", "leaf0", "1", 4), ("ibsim0", "", "1", 4)]
    assert table("hca-cable", "Modules", "Device", "System", "Serial number", "Temperature") == [
        ("", "h0", "HOST-END", 61), ("", "leaf0", "SN0001", 50), ("ibsim0", "", "HOST-END", 61)]
    assert table("hca-fleet", "Hottest modules", "Node", "Temperature", "Serial number") == [
        ("head", 61, "HOST-END")]
    assert table("hca-fabric", "Bit errors", "System", "Error ratio", "Serial number") == [
        ("h0", pytest.approx(2e-9, rel=0.5), "HOST-END")]
    assert ("leaf0", 45, 105, 6500, 0) in table("hca-fabric", "Switches", "System", "Temperature",
                                                "Limit", "Slowest fan", "Fans")
    assert table("hca-cable", "Jobs at its host", "Job", "User") == [("7", "ada")]
    assert table("hca-jobs", "Its links", "Node", "Device", "State", "Cable", job_id="7") == [
        ("head", "ibsim0", 4, cable)]
    assert table("hca-jobs", "Its links", "Node", "Device", job_id="8") == [("compute", "mlx5_0")]
    assert (2, "deadlocked", "compute") in table("hca-jobs", "Sick jobs", "Verdict", "Condition",
                                                 "Node")


@pytest.mark.slow
def test_every_panel_shows_a_sick_cluster(folder, started, exporter, modules):
    cluster = Cluster(folder, started, exporter)
    viewer = Viewer(cluster.prometheus, modules)
    waiting, deadline = PANELS + MARKS, time.monotonic() + 90
    while waiting:
        cluster.fall_ill()
        gaps = [(name, panel, viewer.lacking(name, panel)) for name, panel in waiting]
        waiting = [(name, panel) for name, panel, gap in gaps if gap]
        assert time.monotonic() < deadline, [(panel["title"], gap) for _, panel, gap in gaps if gap]
        time.sleep(1)  # for the next scrape

    for board in BOARDS.values():
        for variable in board["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            found = cluster.prometheus.query(expand(series, instance="compute", **viewer.variables))
            assert any(label in labels for labels, _ in found), variable["query"]
    check_that_every_name_exists(cluster)

    # From here on all is asked of one instant, at which no scrape was missed.
    viewer.now = cluster.prometheus.wait_query(
        'vector(time()) and on () count(up == 1) == 3 and on () count(hca_port_condition_info) == 3'
        ' and on () count(hca_port_state) == 3 and on () count(ibfabric_finding_condition_info)'
        ' and on () omp_condition_info{condition="deadlocked"}')[0][1]
    check_that_every_table_is_one_table(viewer)
    check_chosen_cells(viewer)


def typed(dashboards):
    """TypeScript that compiles only if the JSON, and each panel's options, fit Grafana's types."""
    kinds = {"stat": "Stat", "table": "Table", "timeseries": "TimeSeries"}
    lines = ['import * as schema from "@grafana/schema";',
             *(f'import * as {kind} from "{SCHEMA.format(kind, name)}";'
               for kind, name in kinds.items()),
             # JSON has an enum's strings and numbers, where TypeScript wants its members.
             "type Plain<T> = T extends string ? `${T}` : T extends object ?"
             " {[K in keyof T]: Plain<T[K]>} : T;"]
    custom = {"stat": "{}", "table": "schema.TableFieldOptions",
              "timeseries": "schema.GraphFieldConfig"}
    for board in dashboards:
        # An annotation's other members are the data source's own.
        board = {**board, "annotations": {"list": [
            {key: each[key] for key in ("name", "datasource", "enable", "iconColor")}
            for each in board["annotations"]["list"]]}}
        lines.append(f"({json.dumps(board, indent=1)}) satisfies Plain<schema.Dashboard>;")
        for panel in (panel for panel in board["panels"] if panel["type"] != "row"):
            kind, config = panel["type"], panel["fieldConfig"]
            lines.append(f"({json.dumps(panel['options'])})"
                         f" satisfies Partial<Plain<{kind}.Options>>;")
            for settings in [config["defaults"].get("custom", {}), *(
                    {each["id"][len("custom."):]: each["value"]} for override in config["overrides"]
                    for each in override["properties"] if each["id"].startswith("custom."))]:
                lines.append(f"({json.dumps(settings)}) satisfies Partial<Plain<{custom[kind]}>>;")
    return "\n".join(lines)


@pytest.fixture
def modules(folder):
    result = harness.run(harness.SOURCE / "scripts/web/install", timeout=600)
    assert result.returncode == 0, result.stderr
    (folder / "node_modules").symlink_to(result.stdout.strip() + "/node_modules")
    return folder / "node_modules"


@pytest.mark.slow
def test_the_json_fits_grafanas_schema(folder, modules):
    (folder / "good.ts").write_text(typed(BOARDS.values()))
    (folder / "bad.ts").write_text(typed([{**BOARDS["hca-fleet"], "graphTooltip": "yes"}]))
    result = harness.run(modules / ".bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--target",
                         "es2022", "--module", "preserve", "--types", "@grafana/schema",
                         "good.ts", "bad.ts", cwd=folder, timeout=300)
    assert re.findall(r"^\S+?(?=\(\d)|^error", result.stdout, re.MULTILINE) == ["bad.ts"], (
        result.stdout)


@pytest.mark.slow
def test_grafana_knows_every_unit(folder, modules):
    used = set(re.findall(r'"unit"(?:, "value")?: "(\w+)"', json.dumps(BOARDS)))
    result = harness.run("node", "--print", """
        globalThis.navigator ??= {languages: ["en"]};
        require("./node_modules/@grafana/data/dist/cjs/valueFormats/valueFormats.cjs")
            .getValueFormats().flatMap((kind) => kind.submenu.map((unit) => unit.value)).join(" ")
        """, cwd=folder)
    assert "bps" in used and used - set(result.stdout.split()) == set(), result.stderr
