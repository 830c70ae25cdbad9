"""A simulated InfiniBand fabric: ibsim, with opensm to give it LIDs and routes.

    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=2, hosts_per_leaf=2)))
    fabric.set_counters("h0", 1, SymbolErrorCounter=77)
    fabric.run("perfquery")
    exporter("--collector.fabric", prefix=fabric.prefix)
"""
import functools
import itertools
import os
import re
import signal
import subprocess
import uuid
from pathlib import Path

import harness

CLIENT_SLOTS = 10
SUPPRESSIONS = {
    "ASAN_OPTIONS": ("verify_asan_link_order=0", ["interceptor_via_lib:libumad2sim.so"]),
    "TSAN_OPTIONS": ("", [f"{kind}:libumad2sim.so" for kind in ("race", "mutex", "deadlock")]),
}
# ibsim reports a dropped packet at once, so a long timeout is free, and spares a busy machine.
FABRIC_ONLY = ("--collector.fabric", "--collector.fabric.timeout=10s",
               *(f"--no-collector.{path.stem}" for path in harness.BUILD.glob("plugins/*.so")
                 if path.stem != "fabric"))


class Net:
    """A fabric to be simulated. A node's name is its id in console commands."""

    def __init__(self):
        self.nodes = {}
        self.guids = itertools.count(0x0002c90300000100, 0x100)

    def add(self, kind, name, ports, description, system=None):
        guid = next(self.guids)
        chassis = self.nodes[system]["system"] if system else guid
        self.nodes[name] = dict(kind=kind, ports=ports, description=description, guid=guid,
                                links={}, system=chassis)
        return name

    def host(self, name, description=None, ports=1):
        return self.add("Ca", name, ports, description or f"{name} mlx5_0")

    def switch(self, name, ports=36, description=None, system=None):
        """`system` names an earlier chip of the same chassis."""
        return self.add("Switch", name, ports, description or f"MF0;{name}:MQM8700/U1", system)

    def link(self, one, one_port, other, other_port, rate="4xEDR"):
        self.nodes[one]["links"][one_port] = (other, other_port, rate)
        self.nodes[other]["links"][other_port] = (one, one_port, rate)

    def __str__(self):
        lines = []
        for name, node in self.nodes.items():
            lines += ["vendid=0x2c9", f"sysimgguid={node['system']:#x}",
                      f"{node['kind'].lower()}guid={node['guid']:#x}",
                      f'{node["kind"]}\t{node["ports"]} "{name}"\t# "{node["description"]}"']
            lines += [f'[{port}]\t"{peer}"[{peer_port}]\t# lid 0 {rate}'
                      for port, (peer, peer_port, rate) in sorted(node["links"].items())]
            lines.append("")
        return "\n".join(lines)


def fat_tree(leaves=2, hosts_per_leaf=2, spines=1):
    """Hosts h0, h1, ... on the first ports of leaf0, leaf1, ...; each leaf's next ports go to
    spine0, spine1, ..., and arrive on the port after the leaf's number."""
    net = Net()
    for host in range(leaves * hosts_per_leaf):
        net.host(f"h{host}")
    for spine in range(spines):
        net.switch(f"spine{spine}", max(leaves, 8))
    for leaf in range(leaves):
        name = net.switch(f"leaf{leaf}", max(hosts_per_leaf + spines, 8))
        for port in range(hosts_per_leaf):
            net.link(name, port + 1, f"h{leaf * hosts_per_leaf + port}", 1)
        for spine in range(spines):
            net.link(name, hosts_per_leaf + spine + 1, f"spine{spine}", leaf + 1)
    return net


@functools.cache
def shim():
    return next(Path("/usr/lib").glob("**/umad2sim/libumad2sim.so"))


class Simulator(harness.Process):
    """`net` is a Net, the text of a net file, or a Path. Clients attach at the node `host`, or else
    at the file's first. A client needs a working folder that it can write to."""

    def __init__(self, folder, net, host=None, subnet_manager=True):
        self.folder = Path(folder) / f"ibsim-{uuid.uuid4().hex[:12]}"
        self.folder.mkdir()
        self.host = host
        self.preload, self.environment = [], {}  # for our own programs
        self.barriers = itertools.count()
        text = net.read_text() if isinstance(net, Path) else str(net)
        (self.folder / "fabric.net").write_text(text)
        nodes = re.findall(r"^(Switch|Ca|Hca|Rt)\s+(\d+)", text, re.MULTILINE)
        sizes = ["-N", len(nodes) + 8, "-S", sum(kind == "Switch" for kind, _ in nodes) + 8,
                 "-P", sum(int(ports) + 1 for _, ports in nodes) + 64]
        super().__init__(self.folder, ["ibsim", *sizes, "-s", "fabric.net"], stdin=subprocess.PIPE,
                         env={**os.environ, "IBSIM_SOCKNAME": self.folder.name})
        try:
            self.console()
            if subnet_manager:
                self.sweep()
        except BaseException:
            self.stop()
            raise

    def settings(self, host=None, sanitized=True):
        """The variables that put a program on this fabric. `sanitized` is for our own programs."""
        settings = {"IBSIM_SOCKNAME": self.folder.name, "LD_PRELOAD": str(shim())}
        if host or self.host:
            settings["SIM_HOST"] = host or self.host
        if sanitized:
            settings |= self.environment
            settings["LD_PRELOAD"] = ":".join(map(str, [*self.preload, shim()]))
        if sanitized and harness.SANITIZER:
            for name, (options, rules) in SUPPRESSIONS.items():
                (self.folder / name).write_text("\n".join(rules) + "\n")
                settings[name] = (f"{os.environ.get(name, '')}:{options}"
                                  f":suppressions={self.folder / name}")
        return settings

    def prefix_at(self, host):
        """Goes before the command of one of our programs, to run it on that node."""
        return ["env", *(f"{name}={value}" for name, value in self.settings(host).items())]

    @property
    def prefix(self):
        return self.prefix_at(None)

    def run(self, *command, host=None, **options):
        """Runs a client to its end: one of our programs, or a tool such as perfquery."""
        settings = self.settings(host, sanitized=Path(command[0]).is_relative_to(harness.BUILD))
        environment = {**os.environ, **settings, **options.pop("env", {})}
        return harness.run(*command, cwd=self.folder, env=environment, **options)

    def console(self, *commands):
        """Returns the commands' output, once they have taken effect."""
        start = len(self.log)
        barrier = f"#barrier {next(self.barriers)}."
        for line in (*commands, barrier):
            self.popen.stdin.write(line.encode() + b"\n")
        self.popen.stdin.flush()

        def echoed():
            assert self.popen.poll() is None, f"ibsim ended:\n{self.log[-2000:]}"
            return barrier in self.log[start:]
        harness.wait_for(echoed, timeout=120, what="ibsim's console")
        return self.log[start:]

    def sweep(self):
        """Runs the subnet manager once. A link that was made stays in Init until then."""
        result = self.run("opensm", "--once", "--log_file", "opensm.log", timeout=300,
                          env={"OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."})
        assert result.returncode == 0, result.stdout + result.stderr

    def manager(self, host=None, priority=0, settings=""):
        """A subnet manager that goes on running, until the caller stops it. A standby takes over
        within a few seconds. `settings` are more lines for opensm.conf."""
        folder = self.folder / f"opensm-{uuid.uuid4().hex[:12]}"
        folder.mkdir()
        (folder / "opensm.conf").write_text(
            f"sminfo_polling_timeout 500\npolling_retry_number 4\n{settings}\n")
        return harness.Process(
            folder, ["opensm", "--config", "opensm.conf", "--log_file", "opensm.log", "--sweep",
                     "0", "--priority", priority],
            env={**os.environ, **self.settings(host, sanitized=False), "OSM_TMP_DIR": ".",
                 "OSM_CACHE_DIR": "."})

    def set_counters(self, node, port, attribute="PortCounters", **values):
        """Counters go by perfquery's names. A value is clamped to its field."""
        output = self.console(*(f'PerformanceSet "{node}"[{port}] {attribute}.{name}={value}'
                                for name, value in values.items()))
        assert output.count("has been set to") == len(values), output

    def unlink(self, node, port=None):
        """Pulls a cable, or all of a node's."""
        self.console(f'Unlink "{node}"' + (f"[{port}]" if port else ""))

    def relink(self, node, port=None):
        self.console(f'ReLink "{node}"' + (f"[{port}]" if port else ""))
        self.sweep()

    def link(self, one, one_port, other, other_port):
        self.console(f'Link "{one}"[{one_port}] "{other}"[{other_port}]')
        self.sweep()

    def drop(self, node, port=None, percent=100, attribute=None):
        """Loses packets at a port, or at all of a node's: all of them, or one attribute's."""
        self.console(f'Error "{node}"' + (f"[{port}]" if port else "") + f" {percent}"
                     + (f" {attribute}" if attribute else ""))

    def free_clients(self):
        """A client that was killed keeps its slot. This frees them all, the living ones' too."""
        self.console(*(f"X {slot}" for slot in range(CLIENT_SLOTS)))

    def pause(self):
        """True silence: ibsim reports a packet that it drops at once."""
        self.popen.send_signal(signal.SIGSTOP)

    def resume(self):
        self.popen.send_signal(signal.SIGCONT)

    def stop(self):
        status = super().stop()
        self.popen.stdin.close()
        return status
