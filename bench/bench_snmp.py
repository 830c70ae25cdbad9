"""A walk of our tables, against a bare handler that serves the same names as constants."""
import contextlib
import statistics
import time
from pathlib import Path
from typing import Any

import report

harness, snmp, sysfs = report.rig("harness"), report.rig("snmp"), report.rig("sysfs")

ADAPTERS = f"{snmp.ROOT}.1.2"
ROLES = {"agentx": "through snmpd", "own": "from an agent of its own"}
DEVICES = (6, 60)
WINDOW_SECONDS = 60  # a rate costs most once its window is full
ROUNDS = 5


def walk(manager: Any) -> tuple[float, list[str]]:
    began = time.perf_counter()
    result = manager.ask("snmpbulkwalk", ADAPTERS, options=["-Onq", "-m", "", "-Cr25"])
    seconds = time.perf_counter() - began
    return seconds, [line.split()[0] for line in result.stdout.splitlines() if "No " not in line]


class Node:
    """The exporter, and beside it a place for the bare handler."""

    def __init__(self, stack: contextlib.ExitStack, role: str, devices: int) -> None:
        self.stack, self.role = stack, role
        self.folder = stack.enter_context(report.scratch())
        self.ours = self.endpoint(self.folder / "ours")
        self.bare = self.endpoint(self.folder / "bare")
        tree = sysfs.mlx5(self.folder / "sys", devices)
        self.adopt(harness.Exporter(self.folder, tree.flag, "--no-collector.openmp",
                                    *self.ours.flags)).wait_ready()

    def adopt(self, process: Any) -> Any:
        self.stack.callback(process.stop)
        return process

    def endpoint(self, folder: Path) -> Any:
        folder.mkdir()
        return snmp.OwnAgent(folder) if self.role == "own" else self.adopt(snmp.Snmpd(folder))

    def measure(self) -> tuple[float, float, int]:
        """The seconds of our walk and of the bare one, and the values in each."""
        names = walk(self.ours.manager)[1]
        (self.folder / "names").write_text("".join(f"{name}\n" for name in names))
        address = self.bare.address if self.role == "own" else self.folder / "bare/agentx"
        command = [harness.BUILD / "bench/snmp_bare", self.role, address, snmp.V2C[2]]
        with open(self.folder / "names") as lines:
            self.adopt(harness.Process(self.folder, command, stdin=lines,
                                       env=snmp.environment(self.folder)))
        harness.wait_for(lambda: names[0] in self.bare.manager.ask(
            "snmpgetnext", ADAPTERS, options=["-On"], timeout=0.2).stdout)
        assert walk(self.bare.manager)[1] == names
        rounds = [(walk(self.ours.manager)[0], walk(self.bare.manager)[0]) for _ in range(ROUNDS)]
        return (statistics.median(pair[0] for pair in rounds),
                statistics.median(pair[1] for pair in rounds), len(names))


def main() -> None:
    with contextlib.ExitStack() as stack:
        nodes = {role: [Node(stack, role, devices) for devices in DEVICES] for role in ROLES}
        time.sleep(WINDOW_SECONDS)
        for role, title in ROLES.items():
            report.heading(f"snmpbulkwalk of the adapters' tables, {title}")
            few, many = (node.measure() for node in nodes[role])
            for ours, bare, values in [few, many]:
                report.ratio(f"{values:,} values, against a bare handler", ours, bare, "s",
                             at_most=1.25)
            report.ratio("ten times the rows", many[0], few[0], "s", at_most=12)


if __name__ == "__main__":
    main()
