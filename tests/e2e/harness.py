"""Starts the real programs for a test, and reads what they serve."""
import contextlib
import fcntl
import os
import random
import re
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HCA_BUILD", SOURCE / "build/default")).resolve()
SHARED = SOURCE.parent / "shared/data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hca-exporter"
SANITIZER = os.environ.get("HCA_SANITIZER", "")  # "", "address" or "thread"

SERIES = re.compile(r"([a-zA-Z_:][\w:]*)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
SANITIZER_REPORT = re.compile(r"\w+Sanitizer|runtime error:")


def wait_for(probe, timeout=20, what=None):
    """Returns the probe's first true result."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what or probe}"
        time.sleep(0.05)
    return result


def free_port(kind=socket.SOCK_STREAM):
    """Below the ephemeral range, where a client could take it before the server does."""
    while True:
        port = random.SystemRandom().randrange(20000, 32768)
        with socket.socket(type=kind) as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def run(*command, timeout=60, **options):
    """Runs a command to its end. A sanitizer's report fails the test."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            timeout=timeout, **options)
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


@contextlib.contextmanager
def lock(path):
    """For what several workers may want to build at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def write(path, text):
    """Rewrites a file in place, as sysfs appears to: a reader that holds it open never sees it
    empty. Spaces pad a shorter text."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    data = str(text).encode(errors="surrogateescape")
    os.write(descriptor, data.ljust(os.fstat(descriptor).st_size - 1) + b"\n")
    os.ftruncate(descriptor, len(data) + 1)
    os.close(descriptor)


class Metrics:
    """A parsed exposition. A repeated series fails the test, since Prometheus would not say."""

    def __init__(self, text):
        self.text = text
        self.families = {}
        seen = set()
        for line in text.split("\n"):
            if not line or line.startswith("#"):
                continue
            name, labels, value = SERIES.fullmatch(line).groups()
            labels = {key: re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], escaped)
                      for key, escaped in LABEL.findall(labels or "")}
            identity = (name, frozenset(item for item in labels.items() if item[1]))
            assert identity not in seen, f"repeated series: {line}"
            seen.add(identity)
            number = int(value) if value.isdigit() else float(value)
            self.families.setdefault(name, []).append((labels, number))

    def select(self, family, /, **wanted):
        """The (labels, value) pairs whose labels include those wanted."""
        return [(labels, value) for labels, value in self.families.get(family, [])
                if all(labels.get(key, "") == str(text) for key, text in wanted.items())]

    def value(self, family, /, **wanted):
        """The one matching series' value, or None if it is absent."""
        found = self.select(family, **wanted)
        assert len(found) <= 1, f"{family}{wanted} is ambiguous: {found}"
        return found[0][1] if found else None


class Process:
    """A program in the background, in a process group of its own, with its output in a file."""

    def __init__(self, folder, command, **options):
        self.log_path = Path(folder) / f"{Path(str(command[0])).name}-{time.monotonic_ns()}.log"
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("cwd", folder)
        with open(self.log_path, "wb") as log:
            self.popen = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log,
                                          start_new_session=True, **options)
        self.pid = self.popen.pid

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def stop(self):
        if self.popen.poll() is None:
            self.popen.send_signal(signal.SIGCONT)
            self.popen.terminate()
            try:
                self.popen.wait(10)
            except subprocess.TimeoutExpired:
                os.killpg(self.pid, signal.SIGKILL)
                self.popen.wait()
        assert not SANITIZER_REPORT.search(self.log), self.log
        return self.popen.returncode


class Exporter(Process):
    """The daemon, on a free loopback port."""

    def __init__(self, folder, *flags, program=BUILD / "hca-exporter", prefix=(), **options):
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        super().__init__(folder, [*prefix, program, f"--web.listen-address={self.address}", *flags],
                         **options)

    def get(self, path, **headers):
        """Returns (status, headers, body); the status is None if nothing listens."""
        request = urllib.request.Request(self.url + path, headers=headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=20) as response:
                return response.status, response.headers, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.headers, error.read()
        except OSError:
            assert self.popen.poll() is None, f"the daemon ended:\n{self.log}"
            return None, {}, b""

    def wait_ready(self):
        wait_for(lambda: self.get("/-/ready")[0] == 200, timeout=60, what="/-/ready")
        return self

    def scrape(self):
        status, _, body = self.get("/metrics")
        assert status == 200, self.log
        return Metrics(body.decode())

    def wait_until(self, holds, timeout=20):
        """Returns the first scrape of which `holds` is true."""
        def probe():
            metrics = self.scrape()
            return holds(metrics) and metrics
        return wait_for(probe, timeout, what=holds)

    def wait_value(self, family, expected, /, timeout=20, **labels):
        """Waits for a series' value, or with None for its absence."""
        try:
            return self.wait_until(lambda m: m.value(family, **labels) == expected, timeout)
        except AssertionError as error:
            found = self.scrape().select(family, **labels)
            message = f"{family}{labels}: {found}, not {expected}\n{self.log}"
            raise AssertionError(message) from error

    def children(self):
        """The supervisor's children by role: "server", and each collector's name."""
        roles = {}
        for pid in run("pgrep", "-P", self.pid).stdout.split():
            try:
                command = Path(f"/proc/{pid}/cmdline").read_text()
            except OSError:
                continue
            if plugin := re.search(r"\0run\0[^\0]*/(\w+)\.so\0", command):
                roles[plugin[1]] = int(pid)
            elif command:
                roles["server"] = int(pid)
        return roles


def once(*flags, prefix=(), **options):
    """The metrics that --once prints; `.log` holds its stderr."""
    result = run(*prefix, BUILD / "hca-exporter", "--once", *flags, **options)
    assert result.returncode == 0, result.stderr
    metrics = Metrics(result.stdout)
    metrics.log = result.stderr
    return metrics


def check_with_promtool(metrics):
    """It would have bits counted in bytes, but an error ratio is of bits."""
    text = metrics.text.replace("_phy_received_bits_total", "_phy_received_total")
    result = run("promtool", "check", "metrics", input=text)
    assert (result.returncode, result.stdout + result.stderr) == (0, ""), result.stderr
