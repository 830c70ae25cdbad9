"""The dashboards: their JSON, and every panel's queries against a real Prometheus."""
import json
import re
import sys
import time

import pytest
import yaml

import harness
from dashboards import BOARDS, FOLDER, PANELS, RULES, Cluster, catalogue, expand, metrics_in

VARIABLES = dict(job="hca", device=".*", job_id=".*", application=".*", system=".*", __range="1m",
                 __range_s=60, __rate_interval="1m")
SCHEMA = "@grafana/schema/dist/esm/raw/composable/{0}/panelcfg/x/{1}PanelCfg_types.gen"


def test_the_json_is_what_the_generator_writes(folder):
    harness.run(sys.executable, "-B", FOLDER / "source/generate.py", folder)
    written = {path.stem: json.loads(path.read_text()) for path in folder.iterdir()}
    assert len(written) == 4 and written == BOARDS, "run dashboards/source/generate.py"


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


def lacking(prometheus, name, panel):
    """The panel's queries that give nothing, and the labels that it shows and none gives."""
    now, missing, labels = time.time(), [], set()
    for target in panel["targets"]:
        found = []
        for instance in ("compute", "head", "stand-in") if name == "hca-node" else (".*",):
            query = expand(target["expr"], instance=instance, **VARIABLES)
            found += (prometheus.api("query", query=query) if target.get("instant") else
                      prometheus.api("query_range", query=query, start=now - 60, end=now,
                                     step=2))["result"]
        missing += [] if found else [target["expr"]]
        labels.update(*(series["metric"] for series in found))
    # These need a director switch, and a batch system.
    return missing + sorted(labels_shown(panel) - labels - {"board", "peer_board", "job_id"})


@pytest.mark.slow
def test_every_panel_shows_a_sick_cluster(folder, started, exporter):
    cluster = Cluster(folder, started, exporter)
    prometheus, waiting, deadline = cluster.prometheus, PANELS, time.monotonic() + 90
    while waiting:
        cluster.fall_ill()
        gaps = [(name, panel, lacking(prometheus, name, panel)) for name, panel in waiting]
        waiting = [(name, panel) for name, panel, gap in gaps if gap]
        assert time.monotonic() < deadline, [(panel["title"], gap) for _, panel, gap in gaps if gap]
        time.sleep(1)  # for the next scrape

    # One side of an `or` may be misspelt while the other gives a result.
    known = set(prometheus.api("label/__name__/values")) | {
        column.get("metric") for daemon in (cluster.compute, cluster.head)
        for _, column in catalogue(daemon)}
    queries = [target["expr"] for _, panel in PANELS for target in panel["targets"]]
    queries += [rule["expr"] for path in RULES
                for group in yaml.safe_load(path.read_text())["groups"] for rule in group["rules"]]
    assert set().union(*map(metrics_in, queries)) - known == set()

    for board in BOARDS.values():
        for variable in board["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            found = prometheus.query(expand(series, instance="compute", **VARIABLES))
            assert found and (label == "job_id" or label in found[0][0]), variable["query"]

    # From the fleet's ranking to the cable's other end.
    worst = next(panel for _, panel in PANELS if panel["title"] == "Worst cables: physical errors")
    ranking = expand(worst["targets"][0]["expr"], **VARIABLES)
    (labels, _), = prometheus.wait_query(f'({ranking}) and on (instance) up{{instance="head"}}')
    assert (labels["peer_system"], labels["peer_port"]) == ("leaf0", "1")
    prometheus.wait_query('ALERTS{alertname="HcaPortDown", instance="compute", device="mlx5_1"}')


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
