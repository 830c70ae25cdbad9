"""The agent of its own: who may read, its engine, and bad flags and files."""
import os
import socket
from pathlib import Path

import pytest

import snmp
from harness import BUILD, free_port, run
from scripted import Script, row

USER = ["createUser monitor SHA-256 first-secret AES second-secret", "rouser monitor priv"]
EVENTS = 'scriptedRowEvents."a".1'


def v3(level="authPriv", authentication="first-secret", privacy="second-secret"):
    return ("-v3", "-u", "monitor", "-l", level, "-a", "SHA-256", "-A", authentication,
            "-x", "AES", "-X", privacy)


@pytest.fixture
def script(folder):
    script = Script(folder, row("a", count=5))
    snmp.write_mib(folder, script.flags[0])
    return script


def test_v2c_reads_and_cannot_write(folder, exporter, script):
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, "sysLocation Rack 12", "view all included .1",
                          "com2sec writer 127.0.0.1 writing", "group writers v2c writer",
                          'access writers "" any noauth exact all all none')
    exporter(*script.flags, *agent.flags)
    agent.manager.wait('scriptedRowEventPeak."a".1')
    walked = agent.manager.walk(".1")
    assert walked["scriptedRowEvents", '"a".1'] == "5"
    assert walked["sysObjectID", "0"] == "hcaExporterMIB"
    assert (walked["sysName", "0"], walked["sysLocation", "0"]) == (socket.gethostname(), "Rack 12")
    assert walked.keys() == agent.manager.walk(".1", tool="snmpwalk").keys()
    writer = snmp.Manager(folder, agent.address, ("-v2c", "-c", "writing"))
    for name in ["sysLocation.0", "hcaExporterVersion.0"]:
        assert "notWritable" in writer.ask("snmpset", name, "s", "x", options=["-Ir"]).stderr


def test_v3_needs_both_secrets_and_no_community_is_built_in(folder, exporter, script):
    agent = snmp.OwnAgent(folder, *USER)
    daemon = exporter(*script.flags, *agent.flags)
    manager = snmp.Manager(folder, agent.address, v3())
    manager.wait(EVENTS, "5")
    for credentials in [v3(authentication="another-secret"), v3(privacy="another-secret"),
                        v3("authNoPriv"), ("-v2c", "-c", "public"), ("-v1", "-c", "private")]:
        assert snmp.Manager(folder, agent.address, credentials).get(EVENTS, timeout=0.2) is None
    manager.wait(EVENTS, "5")
    assert "secret" not in daemon.log


def test_the_engine_keeps_its_id_and_counts_its_boots(folder, exporter, script):
    agent = snmp.OwnAgent(folder, *USER)
    manager = snmp.Manager(folder, agent.address, v3())

    def boot():
        daemon = exporter(*script.flags, *agent.flags, f"--state.directory={folder}/state")
        result = manager.ask("snmpget", "snmpEngineID.0", "snmpEngineBoots.0", options=["-Oqv"])
        daemon.popen.kill()
        daemon.stop()
        *engine, boots = result.stdout.split()
        return engine, int(boots), "damaged" in daemon.log

    engine, *rest = boot()
    assert len(engine) > 5 and rest == [1, False]
    assert boot() == (engine, 2, False)
    assert boot() == (engine, 3, False)
    [path] = (folder / "state").rglob("snmp-engine")
    path.write_text(path.read_text()[:-4])
    fresh, *rest = boot()
    assert fresh != engine and rest == [1, True]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_low_port_and_a_root_only_file_are_opened_before_privileges_go(folder, exporter, script):
    own_loopback = f"127.{os.getpid() // 250 % 250 + 1}.{os.getpid() % 250}.1"
    agent = snmp.OwnAgent(folder, f"rocommunity {snmp.V2C[2]} 127.0.0.0/8",
                          address=f"{own_loopback}:161")
    daemon = exporter(*script.flags, *agent.flags)
    agent.manager.wait(EVENTS, "5")
    for task in Path(f"/proc/{daemon.children()['server']}/task").iterdir():
        status = (task / "status").read_text()
        assert "Uid:\t0\t" not in status and "CapPrm:\t0000000000000000" in status


def test_a_file_as_people_save_it_means_the_same(folder, exporter, script):
    agent = snmp.OwnAgent(folder)
    agent.path.write_bytes(f"\ufeffROCommunity\t{snmp.V2C[2]} \r\n\r\n  # a comment\r\n"
                           "  syslocation  Zürich \r\nCREATEUSER monitor sha-256 first-secret aes "
                           "second-secret\r\nrouser monitor priv".encode())
    exporter(*script.flags, *agent.flags)
    assert agent.manager.wait("sysLocation.0") == "Zürich"
    snmp.Manager(folder, agent.address, v3()).wait(EVENTS, "5")


def refusal(folder, *flags):
    (folder / "empty").mkdir(exist_ok=True)
    result = run(BUILD / "hca-exporter", f"--plugin.directory={folder}/empty",
                 f"--web.listen-address=127.0.0.1:{free_port()}", *flags, timeout=20)
    assert result.returncode == 2 and result.stderr.count("\n") == 1, result.stderr
    return result.stderr


@pytest.mark.parametrize("line, message", [
    ("rwcommunity secret", "read-only"),
    ("rocomunity secret", "not a directive"),
    ("secret", "not a directive"),
    ("rocommunity", "no value"),
    ("agentaddress 127.0.0.1:1161", "not a directive"),
    ("createUser monitor SHA-256", "write createUser NAME"),
    ("trapsess -v9 -c secret unix:/dev/null", "write trapsess"),
    ("trapsess -v2c unix:/dev/null", "write trapsess"),
    ("trapsess -Ci -v3 -u monitor unix:/dev/null", "receiver's engine ID"),
    ("createUser monitor SHA-256 secret", "passphrase chosen is below"),
    ("createUser monitor SHA-257 long-secret", "authProtocol"),
    ("rouser monitor secretly", "security level"),
    ("rocommunity secret 127.0.0.1/99", "mask"),
    ("sysName " + "x" * 300, "255 bytes"),
    ("rocommunity " + "x" * 1000, "1000 bytes"),
], ids=lambda text: text[:30])
def test_a_bad_line_is_refused_by_its_number(folder, line, message):
    agent = snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, "", line)
    log = refusal(folder, *agent.flags)
    assert f"{agent.path}:3: " in log and message in log and "secret" not in log


def test_bad_flags_get_one_line(folder):
    agent = snmp.OwnAgent(folder)
    address, config = agent.flags
    master = f"--snmp.agentx-socket={folder}/agentx"
    (folder / "wide").write_text("rocommunity a\n", encoding="utf-16")
    for flags, message in [
        ([address], "no default community"),
        ([config], "needs --snmp.listen-address"),
        ([address, config, master], "not both"),
        ([address, f"--snmp.config.file={folder}/none"], "No such file"),
        ([address, f"--snmp.config.file={folder}"], "Is a directory"),
        ([address, f"--snmp.config.file={folder}/wide"], "save it as UTF-8"),
        ([config, "--snmp.listen-address=127.0.0.1:65536"], "[HOST]:PORT"),
        ([config, "--snmp.listen-address=127.0.0.1"], "[HOST]:PORT"),
        (["--snmp.agentx-socket=agentx"], "absolute path"),
        (["--snmp.agentx-socket=tcp:127.0.0.1:65536"], "tcp:HOST:PORT"),
        ([master + "x" * 100], "108 bytes"),
        ([master, "--snmp.root-oid=enterprises.1"], "numbers and dots"),
        ([master, "--snmp.notify-severity=loud"], "notice, warning, critical or none"),
    ]:
        assert message in refusal(folder, *flags)
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", int(agent.address.split(":")[1])))
        assert "Address already in use" in refusal(folder, *agent.flags)
