"""--state.directory: totals across restarts."""
import os
import signal
from pathlib import Path

import pytest

import harness
import sysfs
from prometheus import Prometheus
from scripted import Script, row


@pytest.fixture
def script(folder):
    script = Script(folder, row("a", count=100))
    script.flags.append(f"--state.directory={folder}/state")
    script.file = folder / "state/totals/scripted"
    return script


def absorb_a_reset(exporter, script, **options):
    daemon = exporter(*script.flags, **options)
    script.say(row("a", count=3))
    daemon.wait_value("scripted_events_total", 103)
    return daemon


def end(daemon, stop):
    server = daemon.children()["server"]
    daemon.popen.send_signal(stop)
    daemon.popen.wait(10)
    harness.wait_for(lambda: not any(Path(f"/proc/{server}/task").glob("*/fd/*")))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_total_carries_on_with_what_happened_meanwhile(exporter, script, stop):
    end(absorb_a_reset(exporter, script), stop)
    script.say(row("a", count=150))  # above 100, so only the file can tell of the reset
    assert exporter(*script.flags).scrape().value("scripted_events_total") == 250


def test_a_total_outlives_the_server_alone(exporter, script):
    daemon = absorb_a_reset(exporter, script)
    os.kill(daemon.children()["server"], signal.SIGKILL)
    script.say(row("a", count=150))
    harness.wait_for(lambda: daemon.log.count("is serving") == 2)
    daemon.wait_value("scripted_events_total", 250)


def test_a_file_from_another_boot_is_ignored_quietly(exporter, script):
    absorb_a_reset(exporter, script).stop()
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()
    script.file.write_bytes(script.file.read_bytes().replace(boot_id, b"0" * len(boot_id)))
    daemon = exporter(*script.flags)
    assert daemon.scrape().value("scripted_events_total") == 3
    assert "state" not in daemon.log


@pytest.mark.parametrize("spoil, cause", [
    (lambda data: data[:-9], "is damaged"),
    (lambda data: b"", "is damaged"),
    (lambda data: data.replace(b"totals\0\1", b"totals\0\2"), "is from a later release"),
])
def test_an_unusable_file_is_set_aside_with_a_message(exporter, script, spoil, cause):
    absorb_a_reset(exporter, script).stop()
    spoiled = spoil(script.file.read_bytes())
    script.file.write_bytes(spoiled)
    daemon = exporter(*script.flags)
    assert daemon.scrape().value("scripted_events_total") == 3
    assert f"totals/scripted {cause}" in daemon.log
    assert script.file.with_suffix(".bad").read_bytes() == spoiled


def test_two_daemons_cannot_share_a_folder(exporter, script):
    exporter(*script.flags)
    second = harness.run(harness.BUILD / "hca-exporter", "--web.listen-address=127.0.0.1:0",
                         *script.flags)
    assert second.returncode == 2 and "another hca-exporter is using it" in second.stderr


@pytest.mark.slow  # it mounts, so it needs root
def test_a_full_disk_is_survived_and_leaves_no_outdated_file(folder, exporter, script):
    (folder / "state").mkdir()
    daemon = exporter(*script.flags, prefix=[
        "unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=64k none state && exec "$@"',
        "sh"])
    disk = Path(f"/proc/{daemon.pid}/root{folder}/state")
    with pytest.raises(OSError):
        (disk / "filler").write_bytes(bytes(1 << 20))
    script.say(row("a", count=3))
    daemon.wait_value("scripted_events_total", 103)
    assert "No space left on device" in daemon.log and not list((disk / "totals").iterdir())
    (disk / "filler").unlink()
    script.say(row("a", count=1))
    daemon.wait_value("scripted_events_total", 104)
    assert "is being written again" in daemon.log and (disk / "totals/scripted").exists()


def test_prometheus_sees_no_reset_and_no_false_errors_across_kill_9(folder, exporter, started):
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0", files={"ports/1/counters/symbol_error": 100}).port
    flags = [tree.flag, "--no-collector.openmp", "--collector.hca.interval=50ms",
             f"--state.directory={folder}/state"]
    daemon = exporter(*flags)
    prometheus = started(Prometheus(folder, [daemon.address], interval="100ms"))
    series = 'hca_port_errors_total{error="symbol"}'
    prometheus.wait_query(f"{series} == 100")
    port.set("counters/symbol_error", 3)
    prometheus.wait_query(f"{series} == 103")
    end(daemon, signal.SIGKILL)
    port.set("counters/symbol_error", 5)
    started(harness.Process(folder, [harness.BUILD / "hca-exporter", *flags,
                                     f"--web.listen-address={daemon.address}"]))
    prometheus.wait_query(f"{series} == 105")
    assert prometheus.query("hca_port_counters_cleared_total")[0][1] == 1
    for family in ("errors", "errored_seconds", "counters_cleared"):
        assert prometheus.query(f"max(resets(hca_port_{family}_total[5m]))")[0][1] == 0
