"""Holds today's build to each release, which is built from git history."""
import json
import re
import shutil

import pytest

import harness
import ibsim
import openmp_rig
import snmp
import sysfs
from harness import BUILD, SOURCE
from scripted import Script, row
from shipping import QUICK, RELEASES, build_release, configure, make

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    """Its source tree, which has its build in build/."""
    return build_release(request.param, "tests", lambda source: make(
        configure(source, source, QUICK), "all", "tests/plugins/scripted.so"))


def help_of(build, words):
    return harness.run(build / words[0], *words[1:], "--help").stdout


def offers(build, *words):
    """Each command and flag, with whether it takes a value."""
    text = help_of(build, words)
    found = {(*words, flag, bool(value))
             for flag, value in re.findall(r"^  (--[^= \n]+)(=?)", text, re.MULTILINE)}
    listed = text.partition("Commands:")[2].split("\n\n")[0]
    commands = {*re.findall(r"^  ([a-z]+) ", listed, re.MULTILINE),
                *re.findall(rf"^(?:Usage:)? +{' '.join(words)} ([a-z]+) ", text, re.MULTILINE)}
    return found.union(*(offers(build, *words, command) for command in commands))


@pytest.mark.parametrize("program", ["hca-exporter", "hcactl"])
def test_every_flag_and_command_is_still_offered(release, program):
    released = offers(release / "build", program)
    assert len(released) > 40 and released - offers(BUILD, program) == set()


def objects(folder, hcactl):
    """Each object's name, identifier and syntax."""
    folder.mkdir()
    dump = harness.run("smidump", "-k", "-f", "identifiers", snmp.write_mib(folder, program=hcactl),
                       env={"SMIPATH": snmp.base_mibs()}).stdout
    text = (folder / f"mibs/{snmp.MODULE}.txt").read_text()
    return ({tuple(line.split()) for line in dump.splitlines() if line.startswith(snmp.MODULE)}
            | set(re.findall(r"(\w+) OBJECT-TYPE\s+SYNTAX\s+(\S+)", text)))


def test_every_snmp_object_keeps_its_identifier_and_syntax(release, folder):
    released = objects(folder / "old", release / "build/hcactl")
    assert len(released) > 500 and released - objects(folder / "new", BUILD / "hcactl") == set()


def test_every_alert_is_still_there(release):
    old, new = (set(re.findall(r"alert: (\w+)", (tree / "dashboards/prometheus/alerts.yml")
                               .read_text())) for tree in (release, SOURCE))
    assert len(old) > 10 and old - new == set()


def members(value, path=""):
    """Each member's path and type. An element that has a name goes by it."""
    if isinstance(value, dict):
        return set().union(*(members(each, f"{path}.{name}") for name, each in value.items()))
    if isinstance(value, list):
        return set().union(*(members(each, f"{path}[{name_of(each)}]") for each in value))
    return {(path, float if type(value) is int else type(value))}


def name_of(element):
    return element.get("name", "") if isinstance(element, dict) else ""


def served(daemon, hcactl):
    """The names in all that it serves."""
    def get(path):
        return json.loads(daemon.get(f"/api/v1/{path}")[2])
    status = get("status")
    found = members(status, "status")
    for collector in status["collectors"]:
        for table in collector["tables"]:
            query = f"collector={collector['name']}&table={table['name']}"
            rows = get(f"rows?{query}")
            found |= members(rows, query)
            for each in rows["rows"] if table["history"] and collector["name"] == "hca" else []:
                found |= members(get(f"history?{query}&row={each['id']}"), query)
            found |= {(column.get("metric"), column.get("labels")) for column in table["columns"]}
    check = harness.run(hcactl, "check", "--json", f"--url={daemon.url}")
    found |= members(json.loads(check.stdout), "check") | {("exit", check.returncode)}
    metrics = daemon.scrape()
    return found | set(re.findall(r"^# TYPE (\S+) (\S+)", metrics.text, re.MULTILINE)) | {
        (family, frozenset(labels), labels.get("condition"), labels.get("error"))
        for family, series in metrics.families.items() for labels, _ in series}


def test_every_series_and_json_member_is_still_served(release, folder, started, exporter):
    tree = sysfs.mlx5(folder / "sys", 2)
    for driver in "mlx4_core", "bnxt_en", "rxe":
        tree.add(driver, driver)
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree()))
    (folder / "plan").write_text(fabric.run("ibnetdiscover").stdout)
    fabric.set_counters("h1", 1, SymbolErrorCounter=7)
    fabric.unlink("h3")
    job = started(openmp_rig.Job(folder, openmp_rig.build("gcc"), "lock_order"))
    flags = [tree.flag, "--compat.node-exporter", "--collector.hca.expect=count=5",
             "--collector.hca.interval=100ms", "--collector.fabric", "--collector.fabric.plan=plan",
             "--collector.fabric.interval=200ms", *openmp_rig.FLAGS[1:]]
    old, new = (exporter(*flags, program=build / "hca-exporter", prefix=fabric.prefix)
                for build in (release / "build", BUILD))
    tree.devices["mlx5_0"].port.add("counters/symbol_error", 500)
    tree.devices["mlx5_1"].port.down()
    for daemon in old, new:
        daemon.wait_value("omp_condition", 1, timeout=60, condition="deadlocked", **job.labels)
        daemon.wait_value("hca_port_condition", 1, device="mlx5_1", condition="down")
    job_verdicts = {("omp_condition", name) for name in job.conditions(old.scrape())}

    def missing():
        """Which of a job's verdicts can be given is the collector's to say."""
        return {each
                for each in served(old, release / "build/hcactl") - served(new, BUILD / "hcactl")
                if (each[0], *each[2:3]) not in job_verdicts
                and ("omp_condition", each[0].rpartition(".")[2]) not in job_verdicts}
    assert len(served(old, release / "build/hcactl")) > 2000
    assert missing() == set()
    assert harness.run(release / "build/hcactl", "check", f"--url={new.url}").returncode == 2


def test_a_plugin_built_against_its_header_loads_and_raises(release, folder, exporter):
    script = Script(folder, row("a", count=7, alarm=1))
    (script.plugins / "scripted.so").unlink()
    shutil.copy(release / "build/tests/plugins/scripted.so", script.plugins)
    daemon = exporter(*script.flags)
    metrics = daemon.scrape()
    assert metrics.value("scripted_events_total") == 7
    assert metrics.value("scripted_condition", condition="alarm") == 1
    script.say("keep")
    daemon.wait_value("scripted_condition", 1, condition="stale")


def test_what_it_saved_opens_whole(release, folder, started, exporter):
    tree = sysfs.mlx5(folder / "sys", 2)
    port = tree.devices["mlx5_0"].port
    port.set("counters/symbol_error", 100)
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree()))
    fabric.set_counters("h1", 1, SymbolErrorCounter=100)
    saved = fabric.run(release / "build/hcactl", "topology", "save")
    (folder / "plan").write_text(saved.stdout)
    agent = snmp.OwnAgent(folder)
    flags = [tree.flag, "--no-collector.openmp", "--collector.hca.interval=50ms", *agent.flags,
             "--collector.fabric", "--collector.fabric.interval=200ms",
             "--collector.fabric.plan=plan", f"--state.directory={folder}/state"]
    old = exporter(*flags, program=release / "build/hca-exporter", prefix=fabric.prefix)
    port.set("counters/symbol_error", 3)
    fabric.set_counters("h1", 1, SymbolErrorCounter=3)
    old.wait_value("hca_port_errors_total", 103, device="mlx5_0", error="symbol")
    before = old.wait_value("ibfabric_port_errors_total", 103, system="h1")
    assert old.stop() == 0
    tree.devices["mlx5_1"].port.down()

    new = exporter(*flags, prefix=fabric.prefix)
    after = new.scrape()
    for family in ("hca_port_errors_total", "hca_port_receive_bytes_total",
                   "hca_port_counters_cleared_total", "ibfabric_port_errors_total",
                   "ibfabric_port_all_errors_total", "ibfabric_findings"):
        assert after.select(family) == before.select(family) != []
    assert after.value("hca_port_condition", device="mlx5_1", condition="down") == 1
    engines = [re.search(r"engine id (\w+)", daemon.log)[1] for daemon in (old, new)]
    assert engines[0] == engines[1]
