"""A daemon with a state directory, which a test ends in each way, reboots and asks hcactl about."""
import json
import os
import signal
import uuid
from pathlib import Path

import harness

HCACTL = harness.BUILD / "hcactl"
QUICK = ("--no-collector.openmp", "--collector.hca.interval=50ms", "--collector.hca.hold=0",
         "--collector.hca.slow-interval=100ms")


class Watched:
    """`daemon` is the one that runs now. Without `real_procfs`, reboot() works."""

    def __init__(self, folder, exporter, *flags, real_procfs=False, **options):
        self.state = folder / "state"
        self.database = self.state / "journal/journal.db"
        self.boot_id = folder / "proc/sys/kernel/random/boot_id"
        harness.write(self.boot_id, uuid.uuid4())
        self.flags = [*flags, f"--state.directory={self.state}",
                      *[f"--path.procfs={folder}/proc"] * (not real_procfs)]
        self.launch = lambda: exporter(*self.flags, **options)
        self.start()

    def start(self):
        self.daemon = self.launch()
        return self.daemon

    def end(self, how=signal.SIGTERM):
        children = self.daemon.children().values()
        self.daemon.popen.send_signal(how)
        self.daemon.popen.wait(10)
        harness.wait_for(lambda: not any(any(Path(f"/proc/{pid}/task").glob("*/fd/*"))
                                         for pid in children))

    def reboot(self, meanwhile=lambda: None):
        self.end()
        harness.write(self.boot_id, uuid.uuid4())
        meanwhile()
        return self.start()

    def kill_collector(self, name):
        restarts = "hca_exporter_collector_restarts_total"
        before = self.daemon.scrape().value(restarts, collector=name)
        os.kill(self.daemon.children()[name], signal.SIGKILL)
        self.daemon.wait_until(lambda m: m.value(restarts, collector=name) > before
                               and m.value("hca_exporter_collector_up", collector=name))

    def kill_server(self):
        self.settle()
        before = self.daemon.log.count("is serving")
        os.kill(self.daemon.children()["server"], signal.SIGKILL)
        harness.wait_for(lambda: self.daemon.log.count("is serving") > before)
        self.daemon.wait_ready()

    def kill_daemon(self):
        self.settle()
        self.end(signal.SIGKILL)
        self.start()

    def settle(self):
        """A command is answered once all before it has been written."""
        assert self.control("ack", "--list").returncode == 0

    def control(self, *words, **options):
        return harness.run(HCACTL, *words, f"--socket={self.state}/control", **options)

    def ask(self, *words):
        return harness.run(HCACTL, *words, f"--url={self.daemon.url}")

    def check(self, *flags):
        return json.loads(self.ask("check", "--json", *flags).stdout)

    def wait_check(self, status, *flags):
        return harness.wait_for(lambda: (report := self.check(*flags))["status"] == status
                                and report, what=f"the check to be {status}")

    def events(self, *words, kind=None):
        result = self.ask("events", "--json", *words)
        assert (result.returncode, result.stderr) == (0, "")
        return [each for each in json.loads(result.stdout) if kind in (None, each["event"])]

    def raised(self):
        """{(condition, *keys): the condition as /api/v1/status has it}"""
        listed = json.loads(self.daemon.get("/api/v1/status")[2])["conditions"]
        return {identity(each): each for each in listed}

    def survive_kills(self, collector, names=None, timeout=30):
        """What is raised now stays so, since the same time, with one raise and no clear each.
        Returns the conditions' names."""
        def confirmed():
            return {key: each["since"] for key, each in self.raised().items()
                    if each["collector"] == collector and not each["unconfirmed"]
                    and (names is None or key[0] in names)}
        expected = confirmed()
        assert expected
        for kill in (lambda: self.kill_collector(collector), self.kill_server, self.kill_daemon):
            kill()
            assert set(expected) <= set(self.raised())
            harness.wait_for(lambda: confirmed().items() >= expected.items(), timeout,
                             what=f"{set(expected)} to be confirmed")
        journal = [(each["event"], identity(each)) for each in self.events()
                   if each["event"] in ("raised", "cleared") and identity(each) in expected
                   and each["time"] >= expected[identity(each)]]
        assert sorted(journal) == sorted(("raised", key) for key in expected)
        return {key[0] for key in expected}

    def declared(self, collector):
        """The names of all the collector's conditions."""
        status = json.loads(self.daemon.get("/api/v1/status")[2])
        return {column["name"] for each in status["collectors"] if each["name"] == collector
                for table in each["tables"] for column in table["columns"]
                if column["type"] == "condition"}


def identity(condition):
    return (condition["condition"], *condition["keys"].values())
