"""A daemon that watches a simulated fabric, and what an operator reads from it."""
import json

import harness
import ibsim

HCACTL = harness.BUILD / "hcactl"
OF_MANAGERS = {"no_subnet_manager", "no_standby"}


class Watch:
    """The daemon keeps its state in the test's folder."""

    def __init__(self, exporter, folder, fabric, *flags, interval="100ms"):
        self.exporter, self.folder, self.fabric = exporter, folder, fabric
        self.flags = (*ibsim.FABRIC_ONLY, f"--collector.fabric.interval={interval}",
                      f"--state.directory={folder}/state", *flags)
        self.start()

    def start(self, *flags):
        self.daemon = self.exporter(*self.flags, *flags, prefix=self.fabric.prefix)
        self.cycles(1)

    def restart(self, *flags):
        self.daemon.stop()
        self.start(*flags)

    def ask(self, route):
        return json.loads(self.daemon.get(f"/api/v1/{route}")[2])

    def rows(self, table):
        return self.ask(f"rows?collector=fabric&table={table}")["rows"]

    def cycles(self, count=3):
        """Waits until so many have begun and ended."""
        seen = set()

        def enough():
            seen.add(self.rows("status")[0]["values"].get("timestamp"))  # none while it is stale
            return len(seen - {None}) > count + 1
        harness.wait_for(enough, timeout=120, what="cycles")

    def conditions(self, managers=False):
        """By CONDITION/KEY/..., as patterns spell them."""
        return {"/".join(filter(None, [each["condition"], *each["keys"].values()])): each
                for each in self.ask("status")["conditions"]
                if managers or each["condition"] not in OF_MANAGERS}

    def expect(self, *paths, managers=False):
        """Waits for just these conditions, and sees them stay."""
        try:
            harness.wait_for(lambda: set(self.conditions(managers)) == set(paths), timeout=25)
        except AssertionError:
            pass  # the comparison below says more
        self.cycles()
        conditions = self.conditions(managers)
        assert set(conditions) == set(paths), set(conditions) ^ set(paths)
        return conditions

    def hcactl(self, *words):
        local = words[0] in ("ack", "forget")
        return harness.run(HCACTL, *words, f"--socket={self.folder}/state/control" if local
                           else f"--url={self.daemon.url}")

    def check(self):
        return self.ask("status?collectors=fabric")["verdict"]["status"]

    def events(self):
        return json.loads(self.hcactl("events", "--json").stdout)
