"""What an operator looks through: a terminal in tmux, and Chromium. And a node to look at."""
import os
import shlex
import shutil
import threading
import time

import harness
import sysfs

HCACTL = harness.BUILD / "hcactl"
QUICK = ("--collector.hca.interval=100ms", "--collector.hca.hold=0")
PHY = ("--collector.hca.phy", "--collector.hca.phy-interval=1s")
FABRIC_PHY = ("--collector.fabric.phy", "--collector.fabric.phy-interval=1s")


class Node:
    """Adapters in a generated tree, and a daemon that reads them and nothing of this machine."""

    def __init__(self, folder, exporter, count, *flags, quick=QUICK):
        self.tree = sysfs.mlx5(folder / "sys", count)
        self.ports = [device.port for device in self.tree.devices.values()]
        self.flags = (self.tree.flag, *quick, "--no-collector.openmp", *flags)
        self.daemon = exporter(*self.flags)

    def take_down(self, number):
        self.ports[number].down()
        self.daemon.wait_value("hca_port_condition", 1, device=f"mlx5_{number}", condition="down")

    def damage(self, number):
        self.ports[number].add("counters/symbol_error", 500)
        self.daemon.wait_value("hca_port_condition", 1, device=f"mlx5_{number}",
                               condition="link_errors")


class Traffic(threading.Thread):
    """Raises the ports' counters. `load(index, seconds)` gives Gb/s sent and received."""

    def __init__(self, ports, load):
        super().__init__()
        self.ports, self.load, self.ended = ports, load, threading.Event()
        self.start()

    def run(self):
        began = last = time.monotonic()
        while not self.ended.wait(0.02):
            now = time.monotonic()
            for index, port in enumerate(self.ports):
                for name, rate in zip(("xmit", "rcv"), self.load(index, now - began)):
                    words = int(rate * 1e9 / 32 * (now - last))
                    port.add(f"counters/port_{name}_data", words)
                    port.add(f"counters/port_{name}_packets", words // 1024)
            last = now

    def stop(self):
        self.ended.set()
        self.join()


class BitErrors(threading.Thread):
    """Raises a port's registers, so that 2 bits in 10^9 are wrong after correction."""

    def __init__(self, registers, node, port):
        super().__init__()
        self.registers, self.where, self.ended = registers, (node, port), threading.Event()
        self.start()

    def run(self):
        began = time.monotonic()
        while not self.ended.wait(0.05):
            passed = int(1000 * (time.monotonic() - began))
            self.registers.counters(
                *self.where, milliseconds=86_400_000 + passed, bits=10**16 + 10**8 * 5 * passed,
                raw=10**9 + 1000 * passed, effective=passed, symbol=passed)

    def stop(self):
        self.ended.set()
        self.join()


class Terminal:
    """A command in a tmux server of its own. When it ends, the screen says "exit STATUS"."""

    def __init__(self, folder, *command, size=(120, 30), locale="C.UTF-8"):
        self.socket = folder / f"tmux-{time.monotonic_ns()}"
        self.errors = self.socket.with_suffix(".log")
        line = shlex.join(["env", f"LC_ALL={locale}", *map(str, command)])
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1],
                  f'{line} 2>{self.errors}; echo "exit $?"; read line')

    def tmux(self, *words):
        result = harness.run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words,
                             env={**os.environ, "SHELL": "/bin/sh"})
        assert result.returncode == 0, result.stderr
        return result.stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def wait(self, holds):
        """The first screen of which `holds` is true."""
        def probe():
            self.screen = self.tmux("capture-pane", "-p")
            return holds(self.screen) and self.screen
        try:
            return harness.wait_for(probe)
        except AssertionError as error:
            raise AssertionError(f"{self.screen}{self.errors.read_text()}") from error

    def stop(self):
        self.tmux("kill-server")
        assert not harness.SANITIZER_REPORT.search(self.errors.read_text())


def chromium():
    """A headless browser that makes no request of its own."""
    from selenium import webdriver  # only the slow tests have it
    from selenium.webdriver.chrome.service import Service
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "window-size=1280,900",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
