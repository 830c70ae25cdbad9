"""A private snmpd and snmptrapd on loopback, and net-snmp's tools as the manager."""
import functools
import os
import re
import socket

from harness import BUILD, SOURCE, Process, free_port, run, wait_for
from scripted import Script

ROOT = "1.3.6.1.4.1.8072.9999.9999.19315"
MODULE = "HCA-EXPORTER-MIB"
V2C = ("-v2c", "-c", "private-test")
BINDING = re.compile(r"(\w+)(?:\.(.*?))? = (.*)")
# Names without their module, and values without types, units or enumerations' labels.
BARE = "-OsQUet"


@functools.cache
def base_mibs():
    result = run(SOURCE / "scripts/base-mibs", timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def write_mib(folder, *flags, program=BUILD / "hcactl"):
    """Puts `hcactl mib` where the tools and daemons started in this folder find it."""
    result = run(program, "mib", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    path = folder / "mibs" / f"{MODULE}.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_text(result.stdout)
    return path


def smilint(path, *options):
    """All that it prints: its status is 0 even for a broken MIB."""
    result = run("smilint", "-l", "6", "-m", *options, path,
                 env={**os.environ, "SMIPATH": base_mibs()})
    return result.stdout + result.stderr


def environment(folder):
    """Keeps net-snmp's programs away from the system's files."""
    (folder / "net-snmp/cert_indexes").mkdir(parents=True, exist_ok=True)
    has_mib = (folder / "mibs").is_dir()
    return {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin", "SNMPCONFPATH": "/dev/null",
            "SNMP_PERSISTENT_DIR": str(folder / "net-snmp"),
            "MIBDIRS": f"{base_mibs()}:{folder / 'mibs'}",
            "MIBS": "SNMPv2-MIB:SNMP-FRAMEWORK-MIB" + f":{MODULE}" * has_mib}


def mortal_master(folder):
    """The environment of a daemon whose master a test ends. net-snmp 5.9 leaks 110 bytes whenever
    its socket is reset."""
    (folder / "known-leaks").write_text("leak:libnetsnmp.so\n")
    return {**os.environ, "LSAN_OPTIONS": f"suppressions={folder}/known-leaks:print_suppressions=0"}


def hca_alone(folder):
    """Flags for the hca plugin, quick to judge, with no other shipped one beside it."""
    return [*Script(folder, beside=["hca"]).flags, "--collector.hca.interval=100ms",
            "--collector.hca.hold=0"]


def udp_address():
    return f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"


def parse(lines):
    """{(name, index): value}, in order. A value that looks like a number is still a text."""
    found = {}
    for line in lines:
        if re.fullmatch(r'([0-9A-F]{2} )+"', line):  # the rest of an engine ID
            continue
        name, index, value = BINDING.fullmatch(line).groups()
        if not value.startswith(("No Such ", "No more variables")):
            assert (name, index) not in found, f"repeated: {line}"
            found[name, index] = value
    return found


class Manager:
    def __init__(self, folder, address, credentials=V2C):
        self.folder, self.address, self.credentials = folder, address, credentials

    def ask(self, tool, *words, options=(), timeout=10):
        return run(tool, *self.credentials, "-r0", f"-t{timeout}", *options, self.address, *words,
                   env=environment(self.folder), timeout=120)

    def get(self, name, timeout=0.5):
        """The value of an instance, or None if it is absent or nobody answers."""
        result = self.ask("snmpget", name, options=[BARE, "-IR"], timeout=timeout)
        return next(iter(parse(result.stdout.splitlines()).values()), None)

    def wait(self, name, expected=None):
        return wait_for(lambda: (value := self.get(name)) is not None and
                        expected in (None, value) and [value], what=f"{name} = {expected}")[0]

    def walk(self, subtree="hcaExporterMIB", tool="snmpbulkwalk"):
        """The tool itself fails if the identifiers do not increase."""
        result = self.ask(tool, subtree, options=[BARE])
        assert (result.returncode, result.stderr) == (0, "")
        return parse(result.stdout.splitlines())


class Snmpd(Process):
    """`flags` make the daemon its subagent. Another one takes its place if given its `address`."""

    ACCESS = f"rocommunity {V2C[2]} 127.0.0.1"

    def __init__(self, folder, *lines, address=None, access=ACCESS, agentx=None):
        self.address = address or udp_address()
        self.manager = Manager(folder, self.address)
        agentx = agentx or folder / "agentx"
        self.flags = [f"--snmp.agentx-socket={agentx}"]
        config = folder / "snmpd.conf"
        config.write_text("\n".join([
            "[snmp] clientaddr 127.0.0.1", f"agentaddress udp:{self.address}", "master agentx",
            f"agentXSocket {agentx}", "agentXPerms 0666 0755", "agentXTimeout 10",
            "dontLogTCPWrappersConnects yes", access, *lines, ""]))
        super().__init__(folder, ["snmpd", "-f", "-Lo", "-C", "-c", config, "-I", "-smux", "-r"],
                         env=environment(folder))
        wait_for(lambda: "NET-SNMP version" in self.log, what="snmpd")


class Snmptrapd(Process):
    def __init__(self, folder, *lines):
        self.address = udp_address()
        self.sink = f"trap2sink {self.address} {V2C[2]}"
        config = folder / "snmptrapd.conf"
        config.write_text("\n".join([f"authCommunity log {V2C[2]}", *lines, ""]))
        super().__init__(folder, ["snmptrapd", "-f", "-Lo", "-n", "-X", "-C", "-c", config, BARE,
                                  "-F", r"TRAP\t%v\n", f"udp:{self.address}"],
                         env=environment(folder))
        wait_for(lambda: "NET-SNMP version" in self.log, what="snmptrapd")

    def notifications(self):
        """Ours, each as {name: value}."""
        lines = (line.split("\t")[1:] for line in self.log.split("\n")[:-1]
                 if line.startswith("TRAP\t") and "= hcaCondition" in line)
        return [{name: value for (name, _), value in parse(line).items()} for line in lines]

    def events(self):
        """Each as ("Raised" or "Cleared", condition, subject)."""
        return [(item["snmpTrapOID"].removeprefix("hcaCondition"), item["hcaRaisedCondition"],
                 item["hcaRaisedSubject"]) for item in self.notifications()]

    def wait(self, count):
        wait_for(lambda: len(self.events()) >= count, what=f"{count} notifications")
        return self.events()


class OwnAgent:
    """`flags` make the daemon an agent of its own, with these lines in a file that only we read."""

    def __init__(self, folder, *lines, address=None):
        self.address = address or udp_address()
        self.manager = Manager(folder, self.address)
        self.path = folder / "snmp.conf"
        self.path.write_text("".join(f"{line}\n" for line in lines or [Snmpd.ACCESS]))
        self.path.chmod(0o600)
        self.flags = [f"--snmp.listen-address={self.address}", f"--snmp.config.file={self.path}"]
