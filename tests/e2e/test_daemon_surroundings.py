"""Nothing around the daemon stops the watching: signals, a full log, a bad disk, a storm."""
import contextlib
import fcntl
import os
import re
import signal
import sqlite3
import time
from pathlib import Path

import pytest

import harness
import ibsim
import snmp
import sysfs
from remembering import HCACTL, QUICK, Watched
from scripted import Script, row


def test_sighup_has_the_files_read_again_and_ends_nothing(folder, started, exporter):
    script = Script(folder, row("a", count=1, alarm=1))
    snmp.write_mib(folder, script.flags[0])
    traps = started(snmp.Snmptrapd(folder))
    agent = snmp.OwnAgent(folder)
    daemon = exporter(*script.flags, *agent.flags, "--collector.scripted.interval=1h")
    processes = daemon.children()
    script.say(row("a", count=2, alarm=1))
    agent.path.write_text("rwcommunity x\n")
    os.killpg(daemon.pid, signal.SIGHUP)
    daemon.wait_value("scripted_events_total", 2)
    harness.wait_for(lambda: "the agent is read-only" in daemon.log)
    agent.manager.wait("hcaSummaryWorstSeverity.0", "3")

    for secret in "first-secret", "second-secret":
        agent.path.write_text(f"createUser nms SHA-256 {secret} AES {secret}\nrouser nms priv\n"
                              f"{traps.sink}\n")
        daemon.popen.send_signal(signal.SIGHUP)
        snmp.Manager(folder, agent.address, ("-v3", "-unms", "-lauthPriv", "-aSHA-256", "-xAES",
                                             f"-A{secret}", f"-X{secret}")
                     ).wait("hcaSummaryWorstSeverity.0")
        assert agent.manager.get("hcaSummaryWorstSeverity.0") is None
    script.say(row("a", alarm=0))
    daemon.popen.send_signal(signal.SIGHUP)
    assert [event[0] for event in traps.wait(1)] == ["Cleared"]
    assert daemon.children() == processes and daemon.stop() == 0


def test_a_full_stderr_stalls_neither_the_collectors_nor_the_exit(folder, started):
    os.mkfifo(folder / "log")
    reader = os.open(folder / "log", os.O_RDONLY | os.O_NONBLOCK)
    with open(folder / "log", "wb", buffering=0) as filler:
        filler.write(bytes(fcntl.fcntl(filler, fcntl.F_GETPIPE_SZ)))
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    port.remove("counters")  # of which the collector warns
    port.remove("hw_counters")
    daemon = started(harness.Exporter(folder, tree.flag, *QUICK,
                                      prefix=["sh", "-c", 'exec "$@" 2>log', "sh"])).wait_ready()
    port.down()
    daemon.wait_value("hca_port_condition", 1, condition="down")
    os.read(reader, 1 << 20)
    port.up()
    daemon.wait_value("hca_port_condition", 0, condition="down")
    assert b"lines dropped before this one: 2" in os.read(reader, 1 << 20)
    with open(folder / "log", "wb", buffering=0) as filler:
        filler.write(bytes(fcntl.fcntl(filler, fcntl.F_GETPIPE_SZ)))
    os.kill(daemon.children()["hca"], signal.SIGKILL)
    daemon.wait_value("hca_exporter_collector_restarts_total", 1, collector="hca")
    assert daemon.stop() == 0
    os.close(reader)


def test_a_flag_for_a_collector_that_is_off_is_warned_of():
    log = harness.once("--no-collector.openmp", "--collector.fabric.plan=any.topo").log
    assert log.count("\n") == 1
    assert "--collector.fabric.plan has no effect" in log and "add --collector.fabric" in log


def set_format(path, number):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {number}")


@pytest.mark.parametrize("spoil, cause", [
    (lambda path: path.write_bytes(b"rubbish" * 1000), "is damaged"),
    (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 12288), "is damaged"),
    (lambda path: os.truncate(path, 6000), "is damaged"),
    (lambda path: set_format(path, 2), "is from a later release")])
def test_an_unusable_database_is_set_aside_with_a_message(folder, exporter, spoil, cause):
    node = Watched(folder, exporter, *Script(folder, row("a", alarm=1)).flags)
    node.end()
    spoil(node.database)
    spoiled = node.database.read_bytes()
    assert f"journal/journal.db {cause}" in node.start().log
    assert node.database.with_suffix(".db.bad").read_bytes() == spoiled
    node.kill_daemon()
    assert [each["event"] for each in node.events()] == ["started", "raised", "started"]


def test_a_database_that_is_locked_or_removed_for_a_while_loses_no_condition(folder, exporter):
    script = Script(folder, row("a", alarm=1))
    node = Watched(folder, exporter, *script.flags)
    node.settle()
    with contextlib.closing(sqlite3.connect(node.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        script.say(row("a", alarm=1), row("b", alarm=1))
        harness.wait_for(lambda: "database is locked" in node.daemon.log)
        assert len(node.events(kind="raised")) == 2
    harness.wait_for(lambda: "is being written again" in node.daemon.log)
    node.database.unlink()
    script.say(row("a", alarm=1), row("b", alarm=1), row("c", alarm=1))
    harness.wait_for(lambda: len(node.raised()) == 3)
    script.say(*(row(name) for name in "abc"))
    node.kill_daemon()
    assert len(node.raised()) == 3


class Disk:
    """A tmpfs in a mount namespace of its own, in which `prefix` runs a program."""

    def __init__(self, folder, started, options):
        self.path = folder / "state"
        self.path.mkdir()
        holder = started(harness.Process(folder, [
            "unshare", "--mount", "sh", "-c",
            f"mount -t tmpfs -o mode=755,{options} none state && echo mounted && exec sleep 600"]))
        harness.wait_for(lambda: "mounted" in holder.log)
        self.prefix = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]

    def remount(self, options):
        result = harness.run(*self.prefix, "mount", "-o", f"remount,{options}", self.path)
        assert result.returncode == 0, result.stderr


@pytest.mark.slow  # it mounts, so it needs root
@pytest.mark.parametrize("options", ["ro", "nr_inodes=1", "nr_inodes=2", "nr_inodes=4", "size=4k"])
def test_a_state_folder_that_takes_nothing_stops_nothing(folder, started, exporter, options):
    disk = Disk(folder, started, options)
    daemon = exporter(*Script(folder, row("a", count=7, alarm=1)).flags,
                      f"--state.directory={disk.path}", prefix=disk.prefix)
    assert daemon.scrape().value("scripted_events_total") == 7
    assert "raised" in harness.run(HCACTL, "events", f"--url={daemon.url}").stdout
    assert "error: " in daemon.log and daemon.stop() == 0


@pytest.mark.slow  # it mounts, so it needs root
@pytest.mark.parametrize("mended, total", [("before the kill", 210), ("after", 60), ("never", 60)])
def test_a_file_that_a_read_only_spell_outdated_is_not_trusted(
        folder, started, exporter, mended, total):
    disk = Disk(folder, started, "size=1m")
    script = Script(folder, row("a", count=100, alarm=1))
    node = Watched(folder, exporter, *script.flags, prefix=disk.prefix)
    script.say(row("a", count=10, alarm=1))
    node.daemon.wait_value("scripted_events_total", 110)
    node.end()
    disk.remount("ro")
    node.start()
    for count, served in (50, 150), (0, 150), (60, 210):
        script.say(row("a", count=count, level=count))
        assert node.daemon.wait_value("scripted_level", count).value(
            "scripted_events_total") == served
    assert list(node.raised()) == [("alarm", "a", "1")]
    if mended == "before the kill":
        disk.remount("rw")
        harness.wait_for(lambda: node.daemon.log.count("is being written again") == 2)
    node.end(signal.SIGKILL)
    if mended == "after":
        disk.remount("rw")
    assert node.start().scrape().value("scripted_events_total") == total
    assert ("is outdated" in node.daemon.log) == (total == 60)
    node.end()
    disk.remount("rw")
    node.start()
    assert not list(Path("/dev/shm").glob(f"hca-exporter-outdated-{disk_number(node):x}-*"))


def disk_number(node):
    return os.stat(f"/proc/{node.daemon.pid}/root{node.state}").st_dev


def test_in_a_storm_the_critical_are_notified_first(folder, started, exporter):
    net = ibsim.fat_tree(leaves=10, hosts_per_leaf=30, spines=11)
    fabric = started(ibsim.Simulator(folder, net, subnet_manager=False))
    (folder / "plan.ibnd").write_text(fabric.run("ibnetdiscover").stdout)
    fabric.console(*(f'Unlink "h{number}"' for number in range(1, 300)),
                   *(f'Unlink "spine{number}"' for number in range(1, 11)))
    snmp.write_mib(folder)
    traps = started(snmp.Snmptrapd(folder))
    exporter(*ibsim.FABRIC_ONLY, "--collector.fabric.interval=300ms",
             f"--collector.fabric.plan={folder}/plan.ibnd",
             *snmp.OwnAgent(folder, snmp.Snmpd.ACCESS, traps.sink).flags, prefix=fabric.prefix)
    told = [condition for _, condition, _ in traps.wait(60) if condition != "no_subnet_manager"]
    assert told[:11] == ["switch_missing"] * 10 + ["link_missing"]


def answer_a_few(fabric):
    """Lets a paused simulator read some 20 queries, however long it waits for a CPU."""
    def reads():
        return int(re.search(r"syscr: (\d+)", Path(f"/proc/{fabric.pid}/io").read_text())[1])
    enough, deadline = reads() + 20, time.monotonic() + 5
    fabric.resume()
    while reads() < enough and time.monotonic() < deadline:
        os.sched_yield()
    fabric.pause()


@pytest.mark.slow  # it waits out the collector's 30 s
def test_a_fabric_collector_is_killed_if_it_hangs_but_not_while_it_gets_on(folder, started):
    def watch(name, net):
        (folder / name).mkdir()
        fabric = started(ibsim.Simulator(folder / name, net, subnet_manager=False))
        if name == "slow":
            fabric.pause()
        return fabric, started(harness.Exporter(
            folder / name, *ibsim.FABRIC_ONLY, "--collector.fabric.interval=1s",
            prefix=fabric.prefix))
    hung = watch("hung", ibsim.fat_tree())[1].wait_ready()
    fabric, slow = watch("slow", ibsim.fat_tree(leaves=32, hosts_per_leaf=30, spines=4))
    os.kill(hung.children()["fabric"], signal.SIGSTOP)
    for _ in range(17):  # the fabric answers a few queries every two seconds
        answer_a_few(fabric)
        time.sleep(2)
    assert "fabric stopped reporting" in hung.log
    assert slow.get("/-/ready")[0] == 503, "its first round should still be going on"
    fabric.resume()
    assert slow.wait_ready().scrape().value("ibfabric_chips") == 996
