"""What is shipped for other programs, tried in them: snmpd, snmp_exporter and Zabbix."""
import grp
import os
import re
import urllib.request

import pytest

import firmware
import ibsim
import snmp
import sysfs
from accounts import needs_root
from desk import PHY
from harness import BUILD, SOURCE, Metrics, Process, free_port, run, wait_for
from snmp_zabbix import Zabbix

TEMPLATE = SOURCE / "packaging/zabbix/hca-exporter.yaml"


@pytest.fixture
def node(folder, started, exporter):
    """Two adapters behind snmpd: gives snmpd, the second one's port and the daemon."""
    port = sysfs.mlx5(folder / "sys", 2).devices["mlx5_1"].port
    port.set("counters/symbol_error", 7)
    snmp.write_mib(folder)
    master = started(snmp.Snmpd(folder))
    daemon = exporter(f"--path.sysfs={folder}/sys", *snmp.hca_alone(folder), *master.flags,
                      f"--state.directory={folder}/state")
    master.manager.wait('hcaPortDown."mlx5_1".1', "0")
    return master, port, daemon


def test_the_drop_in_opens_the_socket_and_the_view(folder, started, exporter):
    group = grp.getgrnam("nogroup") if os.geteuid() == 0 else grp.getgrgid(os.getegid())
    drop_in = (SOURCE / "packaging/snmp/snmpd-hca-exporter.conf").read_text()
    socket = re.search(r"--snmp.agentx-socket=(\S+)\.\n", drop_in)[1]
    drop_in = re.sub(r"(?<=[ ,])/(var|run)/", rf"{folder}/\1/", drop_in).replace(
        "root hca-exporter", f"{os.geteuid()} {group.gr_name}")
    (folder / "var/agentx").mkdir(parents=True, mode=0o700)
    snmp.write_mib(folder)
    master = started(snmp.Snmpd(folder, drop_in, access=(
        f"view systemonly included .1.3.6.1.2.1.1\n{snmp.Snmpd.ACCESS} -V systemonly")))
    exporter(*snmp.hca_alone(folder), f"--snmp.agentx-socket={folder}{socket}")
    master.manager.wait("hcaExporterVersion.0")
    assert (folder / "var/agentx/master").stat().st_mode & 0o777 == 0o660


@needs_root
def test_the_former_socket_is_followed_to_where_the_drop_in_has_it(folder, started, exporter):
    former = "/run/hca-exporter-agentx/master"
    drop_in = (SOURCE / "packaging/snmp/snmpd-hca-exporter.conf").read_text()
    sockets = re.search(r"^agentXSocket (\S+)", drop_in, re.MULTILINE)[1].split(",")
    assert all(re.match("/var/(agentx|net-snmp)/", path) for path in sockets)  # snmpd_var_lib_t
    for name in "run", "var":
        (folder / name).mkdir()
    snmp.write_mib(folder)
    exporter(*snmp.hca_alone(folder), f"--snmp.agentx-socket={former}", prefix=[
        "unshare", "--mount", "sh", "-c",
        'mount --bind run /run && mount --bind var /var && exec "$@"', "sh"])
    for path in sockets[-1], former:
        master = started(snmp.Snmpd(folder, agentx=f"{folder}{path}"))
        master.manager.wait("hcaExporterVersion.0")
        master.stop()


def test_the_templates_numbers_are_the_objects_that_it_names(folder):
    snmp.write_mib(folder)
    text = TEMPLATE.read_text()
    assert f"value: {snmp.ROOT}\n" in text
    numbers, names = [], []
    for field, objects in re.findall(r"snmp_oid: '(.*)'\n(?:.*\n)+? +description: (.*)", text):
        numbers += [f".{snmp.ROOT}{arcs}" for arcs in re.findall(r"T\}((?:\.[1-9]\d*)+)", field)]
        names += objects.split()
    assert len(names) == text.count("{$HCA.ROOT}.") > 20
    result = run("snmptranslate", "-IR", "-On", *names, env=snmp.environment(folder))
    assert result.stdout.split() == numbers


@pytest.mark.slow
def test_snmp_exporter_reads_a_node_through_the_generator_file(folder, started, node):
    master, port, _ = node
    shipped = (SOURCE / "packaging/snmp/generator.yml").read_text()
    (folder / "generator.yml").write_text(shipped.replace(
        "    walk:", f"    auth: {{community: {snmp.V2C[2]}}}\n    walk:"))
    generated = run("prometheus-snmp-generator", "generate", "--fail-on-parse-errors", cwd=folder,
                    env=snmp.environment(folder))
    assert generated.returncode == 0 and "level=warn" not in generated.stderr, generated.stderr
    address = f"127.0.0.1:{free_port()}"
    proxy = started(Process(folder, ["prometheus-snmp-exporter", "--config.file=snmp.yml",
                                     f"--web.listen-address={address}"]))
    wait_for(lambda: "Listening on" in proxy.log)

    def scrape(module):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{address}/snmp?module={module}&target={master.address}") as page:
            return Metrics(page.read().decode())

    metrics = scrape("hca_node")
    assert metrics.value("hcaPortSymbolErrors", hcaPortDeviceIndex="mlx5_1",
                         hcaPortPortIndex=1) == 7
    assert metrics.value("hcaPortLinkLayer", hcaPortDeviceIndex="mlx5_0",
                         hcaPortLinkLayer="InfiniBand") == 1
    assert "# TYPE hcaTrafficTxBytes counter" in metrics.text
    port.down()
    master.manager.wait("hcaSummaryWorstSeverity.0", "3")
    assert scrape("hca_node").value("hcaRaisedSeverity", hcaRaisedConditionIndex="down",
                                    hcaRaisedSubject="mlx5_1 port 1") == 3
    for module in ["hca_openmp", "hca_fabric"]:
        assert scrape(module).select("snmp_scrape_pdus_returned")


@pytest.mark.slow
def test_zabbix_imports_the_template_polls_and_raises_a_problem(folder, started, exporter, node):
    master, port, daemon = node
    zabbix = Zabbix(folder, started)
    parts = ["groups", "templates", "items", "triggers", "discoveryRules", "graphs", "valueMaps"]
    zabbix.call("configuration.import", format="yaml", source=TEMPLATE.read_text(),
                rules={part: {"createMissing": True} for part in parts})
    [template] = zabbix.call("template.get", filter={"host": "hca-exporter by SNMP"})
    [group] = zabbix.call("hostgroup.create", name="Nodes")["groupids"]

    def add_host(name, address):
        return zabbix.call(
            "host.create", host=name, templates=[{"templateid": template["templateid"]}],
            groups=[{"groupid": group}],
            macros=[{"macro": f"{{$HCA.{name}}}", "value": value} for name, value in
                    [("INTERVAL", "2s"), ("PORT_DISCOVERY", "2s"), ("SILENCE", "30s")]],
            interfaces=[{"type": 2, "main": 1, "useip": 1, "ip": "127.0.0.1", "dns": "",
                         "port": address.split(":")[1],
                         "details": {"version": 2, "community": snmp.V2C[2]}}])["hostids"][0]

    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=1)))
    started(firmware.Firmware(fabric))
    other_master = started(snmp.Snmpd(fabric.folder, agentx=folder / "optical"))
    exporter("--no-collector.openmp", *PHY, *other_master.flags, prefix=fabric.prefix)
    host, optical = add_host("node", master.address), add_host("optical", other_master.address)
    zabbix.start_server()

    def values():
        items = zabbix.call("item.get", hostids=host)
        assert [item["error"] for item in items if item["error"]] == []
        complete = len(items) > 40 and all(item["lastclock"] != "0" for item in items)
        return complete and {item["name"]: item["lastvalue"] for item in items}

    polled = wait_for(values, timeout=90)
    assert polled["mlx5_1 port 1: state"] == "4"
    assert int(polled["mlx5_1 port 1: link rate"]) == 10**9 * int(port.get("rate").split()[0])
    assert len(zabbix.call("graph.get", hostids=host)) == 4

    def of_the_module():
        return {item["name"].partition(": ")[2]: item["lastvalue"]
                for item in zabbix.call("item.get", hostids=optical) if item["lastclock"] != "0"}

    wait_for(lambda: of_the_module().items() >= {
        "serial number of the module": "SN0001", "temperature of the module": "50",
        "light received on lane 3": "1.5", "new bit errors after correction": "0"}.items(), 90)

    port.add("counters/symbol_error", 5)
    [item] = zabbix.call("item.get", filter={"key_": "hca.port.errors.symbol[mlx5_1,1]"})
    wait_for(lambda: "5" in [point["value"] for point in
                             zabbix.call("history.get", itemids=item["itemid"])], timeout=60)

    def down_problems():
        return [(problem["name"], problem["severity"]) for problem in
                zabbix.call("problem.get", hostids=host) if problem["name"].endswith(": down")]

    port.down()
    assert wait_for(down_problems, timeout=60) == [("mlx5_1 port 1: down", "4")]
    for words, is_a_problem in [(["--for=1h", "--why=known"], False), (["--remove"], True)]:
        assert run(BUILD / "hcactl", "ack", *words, "down",
                   f"--socket={folder}/state/control").returncode == 0
        wait_for(lambda: bool(down_problems()) == is_a_problem, timeout=60)
    port.up()
    wait_for(lambda: not down_problems(), timeout=60)

    def is_called_silent():
        return zabbix.call("problem.get", hostids=host,
                           filter={"name": "hca-exporter does not answer"})

    wait_for(lambda: not is_called_silent(), timeout=60)
    daemon.stop()
    wait_for(is_called_silent, timeout=120)
