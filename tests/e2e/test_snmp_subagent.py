"""The subagent behind a real snmpd: what it serves, and how it bears its master's troubles."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

import snmp
import sysfs
from harness import LABEL, SANITIZER, Process, free_port, wait_for
from scripted import Script, row

OBJECT = re.compile(r'^(\w+) OBJECT-TYPE\n.*?DESCRIPTION\s+"(.*?)"\s+(?:INDEX.*?)?::= \{ (\w+) ',
                    re.S | re.M)
SERIES = re.compile(r"On /metrics: (?:the label (\w+) of )?(\w+)(?:\{(.*)\})?(?: times (\S+))?\.$")


@pytest.fixture
def serve(folder, started, exporter):
    """serve(*rows) gives the script, snmpd and the daemon, once the first answers."""
    def start(*rows, flags=(), mib_flags=(), **options):
        script = Script(folder, *rows)
        snmp.write_mib(folder, script.flags[0], *mib_flags)
        master = started(snmp.Snmpd(folder, **options))
        daemon = exporter(*script.flags, *master.flags, *flags, *mib_flags,
                          env=snmp.mortal_master(folder))
        master.manager.wait("hcaExporterVersion.0")
        return script, master, daemon
    return start


def as_series(mib, walked):
    """(family, labels, value, scale) for each instance that the MIB says is on /metrics."""
    objects = {name: (" ".join(text.split()), parent) for name, text, parent in OBJECT.findall(mib)}
    keys = {}
    for (name, index), value in walked.items():
        text, parent = objects[name]
        if key := re.search(r"The key (\w+), in full", text):
            keys.setdefault((parent, index), {})[key[1]] = value
        elif series := SERIES.search(text):
            label, family, constant, scale = series.groups()
            labels = {**keys.get((parent, index), {}),
                      **dict(LABEL.findall((constant or "").replace("'", '"')))}
            if label:
                yield family, {**labels, label: value}, 1, 1
            else:
                yield family, labels, int(value), float(scale) if scale else 1


def test_a_walk_by_name_equals_the_metrics(folder, started, exporter):
    tree = sysfs.mlx5(folder / "sys", 2)
    port = tree.devices["mlx5_1"].port
    port.set("counters/symbol_error", 7)
    port.set("counters/port_xmit_data", 2**61 + 1)
    mib = snmp.write_mib(folder).read_text()
    master = started(snmp.Snmpd(folder))
    daemon = exporter(tree.flag, *snmp.hca_alone(folder), *master.flags)
    daemon.wait_value("hca_port_transmit_bytes_per_second", 0, device="mlx5_1")
    master.manager.wait('hcaPortSymbolRate."mlx5_1".1')

    walked = master.manager.walk()
    metrics = daemon.scrape()
    assert walked["hcaPortSymbolErrors", '"mlx5_1".1'] == "7"
    assert walked["hcaTrafficTxBytes", '"mlx5_1".1'] == str(2**63 + 4)
    assert walked["hcaPortSymbolRate", '"mlx5_0".1'] == "0", "/metrics hides this rate"
    moving = re.compile(r"^process_|^hca_exporter_collector_(cpu|duration)|_timestamp_")
    matched = set()
    for family, labels, value, scale in as_series(mib, walked):
        found = metrics.select(family, **labels)
        if moving.search(family) or (not found and value == 0):
            continue
        scaled = [number if scale == 1 else round(number * scale) for _, number in found]
        assert scaled == [value], (family, labels)
        matched.add((family, *found[0][0].items()))
    assert len(matched) > 100
    assert matched == {(family, *labels.items()) for family, series in metrics.families.items()
                       for labels, _ in series if not moving.search(family)}


def test_each_type_is_served_and_absent_stays_absent(serve):
    _, master, _ = serve(row("a", 1, 2**32 - 1, -2.57, 1, "né \x1b"), row("b", 2**32 - 1))
    master.manager.wait('scriptedRowName."b".4294967295')
    result = master.manager.ask("snmpbulkwalk", "scriptedRowTable", options=["-Os"])
    assert [line for line in result.stdout.splitlines() if "Discontinuity" not in line] == [
        'scriptedRowName."a".1 = STRING: a',
        'scriptedRowName."b".4294967295 = STRING: b',
        'scriptedRowPort."a".1 = Gauge32: 1',
        'scriptedRowPort."b".4294967295 = Gauge32: 4294967295',
        'scriptedRowEvents."a".1 = Counter64: 4294967295',
        'scriptedRowOverflowed."a".1 = INTEGER: raised(1)',
        'scriptedRowLevel."a".1 = INTEGER: -26',
        'scriptedRowAlarm."a".1 = INTEGER: raised(1)',
        'scriptedRowText."a".1 = STRING: né \\x1b',
        'scriptedRowStale."a".1 = INTEGER: clear(0)',
        'scriptedRowStale."b".4294967295 = INTEGER: clear(0)',
    ]
    result = master.manager.ask("snmpget", 'scriptedRowEvents."b".4294967295', f"{snmp.ROOT}.1.7.0")
    assert re.findall(r"No Such \w+", result.stdout) == ["No Such Instance", "No Such Object"]


def test_rates_and_peaks_equal_the_metrics(serve):
    script, master, daemon = serve(row("a", count=0))
    daemon.wait_value("scripted_events_per_second", 0)
    script.say(row("a", count=1000))
    daemon.wait_value("scripted_events_total", 1000)
    assert 0 < int(master.manager.wait('scriptedRowEventRate."a".1')) <= 1000 * 1000 * 1000

    def agree():
        """A row that is kept gets no new sample, so its rates stand still until it is stale."""
        script.say(row("a", count=1000))
        daemon.wait_value("scripted_events_total", 1000)
        script.say("keep")
        walked, metrics = master.manager.walk("scriptedRowTable"), daemon.scrape()
        pairs = [(walked.get((f"scriptedRowEvent{name}", '"a".1')), metrics.value(family))
                 for name, family in [("Rate", "scripted_events_per_second"),
                                      ("Peak", "scripted_peak_events_per_second")]]
        return all(ours and theirs and abs(int(ours) - 1000 * theirs) < 1 for ours, theirs in pairs)
    wait_for(agree)


def test_long_keys_fit_under_the_longest_root_and_are_whole_in_their_column(serve):
    root = "1.3.6.1.4.1.32473" + ".2000000000" * 13
    names = ["x" * 230 + end for end in "12"] + ["y" * 100]
    _, master, _ = serve(*(row(name, count=1, alarm=1) for name in names),
                         mib_flags=[f"--snmp.root-oid={root}"])
    master.manager.wait("hcaSummaryRaisedConditions.0", "3")
    assert sorted(master.manager.walk("scriptedRowName").values()) == names
    assert len(master.manager.walk("hcaRaisedSeverity")) == 3
    lines = master.manager.ask("snmpbulkwalk", root, options=["-On"]).stdout.splitlines()
    longest = max((line.split()[0] for line in lines), key=lambda name: name.count("."))
    assert longest.count(".") == 128
    assert master.manager.ask("snmpget", longest, options=["-On"]).stdout.strip() in lines
    assert not master.manager.walk(snmp.ROOT)


def test_a_discontinuity_time_follows_the_masters_uptime(serve, folder, started):
    script, master, _ = serve(row("old", count=1))
    manager = master.manager
    before = int(manager.wait("sysUpTime.0"))
    script.say(row("old", count=1), row("new", count=1))
    stamp = manager.wait('scriptedRowDiscontinuity."new".1')
    assert 0 < int(manager.wait('scriptedRowDiscontinuity."old".1')) <= int(stamp)
    assert before - 100 <= int(stamp) <= int(manager.wait("sysUpTime.0")) + 2
    assert {manager.wait('scriptedRowDiscontinuity."new".1') for _ in range(5)} == {stamp}

    master.stop()
    started(snmp.Snmpd(folder, address=master.address))
    assert manager.wait('scriptedRowDiscontinuity."new".1') == "0"


@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_it_starts_without_its_master_and_comes_back(folder, started, exporter, transport):
    script = Script(folder, row("a", count=5))
    snmp.write_mib(folder, script.flags[0])
    agentx = f"tcp:127.0.0.1:{free_port()}" if transport == "tcp" else f"unix:{folder}/agentx"
    daemon = exporter(*script.flags, f"--snmp.agentx-socket={agentx}",
                      env=snmp.mortal_master(folder))
    wait_for(lambda: "cannot reach" in daemon.log)
    for _ in range(2):
        master = started(snmp.Snmpd(folder, agentx=agentx))
        master.manager.wait('scriptedRowEvents."a".1', "5")
        master.stop()
    wait_for(lambda: daemon.log.count("lost") == 2)
    assert re.findall(r"snmp: (\w+)", daemon.log) == ["cannot"] + ["serving", "lost"] * 2


def test_a_second_exporter_is_told_that_the_subtree_is_taken(serve, exporter):
    script, master, _ = serve(row("a", count=5))
    second = exporter(*script.flags, *master.flags)
    wait_for(lambda: "does another hca-exporter serve it?" in second.log)
    assert "serving through" not in second.log
    master.manager.wait('scriptedRowEvents."a".1', "5")


def start_long_walk(folder, started, master):
    walker = started(Process(folder, ["snmpbulkwalk", *snmp.V2C, master.address, snmp.ROOT],
                             env=snmp.environment(folder)))
    wait_for(lambda: "scriptedRowName" in walker.log)
    return walker


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_master_killed_or_frozen_in_mid_walk_does_no_harm(serve, folder, started, fault):
    rows = [row(f"row{i}", count=1, level=1) for i in range(2000)]
    script, master, daemon = serve(*rows, flags=["--collector.scripted.interval=500ms"])
    server = daemon.children()["server"]
    walker = start_long_walk(folder, started, master)
    master.popen.send_signal(fault)
    assert "scriptedRowStale" not in walker.log

    script.say(row("row0", count=9, alarm=1))
    daemon.wait_value("scripted_events_total", 9, name="row0")
    if fault == signal.SIGKILL:
        master.stop()
        master = started(snmp.Snmpd(folder))
    master.popen.send_signal(signal.SIGCONT)
    master.manager.wait('scriptedRowEvents."row0".1', "9")
    assert daemon.children()["server"] == server


@pytest.mark.alone
@pytest.mark.parametrize("frozen", ["before the session", "during it"])
def test_sigterm_does_not_wait_for_a_frozen_master(folder, started, exporter, frozen):
    script = Script(folder, row("a", alarm=1))
    master = started(snmp.Snmpd(folder))
    if frozen == "before the session":
        master.popen.send_signal(signal.SIGSTOP)
    daemon = exporter(*script.flags, *master.flags)
    if frozen == "during it":
        wait_for(lambda: "serving through" in daemon.log)
        master.popen.send_signal(signal.SIGSTOP)
    began = time.monotonic()
    assert daemon.stop() == 0
    # TSan sleeps a second at exit. Otherwise the supervisor would kill the server after 1.5 s.
    assert time.monotonic() - began < (5 if SANITIZER else 1)


def snmp_thread(daemon):
    tasks = Path(f"/proc/{daemon.children()['server']}/task").iterdir()
    return next((task for task in tasks if (task / "comm").read_text() == "snmp\n"), None)


def test_the_idle_thread_sleeps_even_after_a_master_hung(folder, started, exporter):
    hung = started(snmp.Snmpd(folder))
    hung.popen.send_signal(signal.SIGSTOP)
    daemon = exporter(*Script(folder, row("a", count=1)).flags, *hung.flags,
                      env=snmp.mortal_master(folder))
    hung.popen.kill()
    hung.stop()
    started(snmp.Snmpd(folder))
    wait_for(lambda: "serving through" in daemon.log)
    status = snmp_thread(daemon) / "status"

    def slept_through_two_refreshes():
        before = re.findall(r"ctxt_switches:\s+(\d+)", status.read_text())
        for _ in range(2):
            used = daemon.scrape().value("process_cpu_seconds_total")
            daemon.wait_until(lambda metrics: metrics.value("process_cpu_seconds_total") > used)
        return re.findall(r"ctxt_switches:\s+(\d+)", status.read_text()) == before
    wait_for(slept_through_two_refreshes, timeout=10)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's daemon runs as another user")
def test_a_socket_that_is_closed_to_the_server_is_named_with_the_cure(folder, started, exporter):
    master = started(snmp.Snmpd(folder, "agentXPerms 0600 0755"))
    daemon = exporter(*Script(folder).flags, *master.flags)
    wait_for(lambda: "Permission denied (set agentXPerms in snmpd.conf)" in daemon.log)


def test_net_snmp_is_not_loaded_unless_asked_for(folder, exporter):
    daemon = exporter(*Script(folder).flags)
    maps = Path(f"/proc/{daemon.pid}/maps").read_text()
    assert "libc.so" in maps and "netsnmp" not in maps
    assert snmp_thread(daemon) is None
