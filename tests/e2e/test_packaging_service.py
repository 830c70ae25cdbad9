"""The unit, systemd's protocols, the manual pages and the completion, from the build tree."""
import os
import re
import signal
import socket

import pytest

import harness
from harness import BUILD, SOURCE, run, wait_for
from scripted import Script, row
from shipping import VERSION

PACKAGING = SOURCE / "packaging"


@pytest.mark.slow  # it needs systemd 250, which Ubuntu 22.04 lacks
@pytest.mark.parametrize("drop_in, exposure", [("", 2.5), ("eeprom.conf", 2.5),
                                               ("all-jobs.conf", 2.7)])
def test_the_unit_is_valid_and_little_exposed(folder, drop_in, exposure):
    unit = folder / "hca-exporter.service"
    text = (BUILD / "packaging/hca-exporter.service").read_text()
    text = re.sub(r"ExecStart=\S+", f"ExecStart={BUILD}/hca-exporter", text)
    unit.write_text(text + ((PACKAGING / "systemd" / drop_in).read_text() if drop_in else ""))
    result = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit,
                 PACKAGING / "systemd/hca-exporter.socket")
    assert (result.returncode, result.stderr) == (0, "")
    report = run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= exposure


@pytest.fixture
def manager(folder):
    """The socket on which systemd hears from a service."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(folder / "notify"))
        notices.settimeout(30)
        yield notices


def wait_notice(manager, wanted):
    wait_for(lambda: manager.recv(100) == wanted, what=wanted)


def test_readiness_and_the_watchdog_follow_the_server(folder, started, manager):
    script = Script(folder, row("a", count=7))
    daemon = started(harness.Exporter(folder, *script.flags, env={
        **os.environ, "NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}))
    wait_notice(manager, b"READY=1")
    assert "is serving" in daemon.log and daemon.get("/-/healthy")[0] == 200
    wait_notice(manager, b"WATCHDOG=1")

    server = daemon.children()["server"]
    os.kill(server, signal.SIGSTOP)
    manager.settimeout(1)
    with pytest.raises(TimeoutError):  # once those on their way have come
        wait_notice(manager, b"nothing")
    os.kill(server, signal.SIGCONT)
    manager.settimeout(30)
    wait_notice(manager, b"WATCHDOG=1")
    daemon.popen.terminate()
    wait_notice(manager, b"STOPPING=1")


def test_a_socket_from_systemd_takes_the_place_of_the_flag(folder, started):
    passed = f"127.0.0.1:{harness.free_port()}"
    daemon = started(harness.Exporter(folder, *Script(folder, row("a", count=7)).flags,
                                      prefix=["systemd-socket-activate", f"--listen={passed}"]))
    unused, daemon.url = daemon.url, f"http://{passed}"
    assert daemon.wait_ready().scrape().value("scripted_events_total") == 7
    daemon.url = unused
    assert daemon.get("/metrics")[0] is None


def test_the_packages_have_the_version_of_the_source():
    assert (PACKAGING / "debian/changelog").read_text().startswith(f"hca-exporter ({VERSION})")
    assert f"Version:        {VERSION}\n" in (PACKAGING / "hca-exporter.spec").read_text()
    assert f"image: hca-exporter:{VERSION} " in (PACKAGING / "container/daemonset.yaml").read_text()


@pytest.mark.parametrize("page, command", [
    ("hca-exporter.8", "hca-exporter"), ("hcactl.1", "hcactl check"),
    ("hcactl.1", "hcactl topology diff"), ("hcactl.1", "hcactl trace export")])
def test_a_manual_page_has_every_word_of_the_help(page, command):
    program, *words = command.split()
    manual = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                 BUILD / "packaging" / page)
    assert manual.stderr == ""
    said = run(BUILD / program, *words, "--help").stdout.split()
    assert " ".join(word for word in said if word not in ("Usage:", "Flags:")) in " ".join(
        manual.stdout.split())


@pytest.mark.parametrize("line, offered", [
    ("hca-exporter --web.con", "--web.config.file="),
    ("hca-exporter --no-collector.hca.m", "--no-collector.hca.mad"),
    ("hcactl t", "top topology trace"),
    ("hcactl check --tls.ca", "--tls.ca-file="),
    ("hcactl trace ", "summary export"),
    ("hcactl topology s", "save"),
    ("hcactl topology diff plan --js", "--json"),
    ("hcactl topology diff ", ""),
])
def test_bash_completes_commands_and_flags(line, offered):
    result = run("bash", "-c", 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                 '_hca_exporter "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"',
                 PACKAGING / "completion.bash", *line.split(" "),
                 env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert (result.stdout.strip(), result.stderr) == (offered, "")
