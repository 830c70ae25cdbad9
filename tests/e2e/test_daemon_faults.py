"""Collectors and servers that die, hang or babble, and a clock that jumps."""
import os
import resource
import signal
import time
from pathlib import Path

import pytest

import harness
import sysfs
from scripted import Script, row


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def node(folder, exporter):
    """A daemon whose scripted total is 103 after a reset, beside one adapter."""
    tree = sysfs.Tree(folder / "sys")
    script = Script(folder, row("a", count=100), beside=["hca"])
    port = tree.add("mlx5_0").port
    daemon = exporter(*script.flags, tree.flag, "--collector.hca.interval=100ms")
    script.say(row("a", count=3))
    daemon.wait_value("scripted_events_total", 103)

    def assert_others_are_served():
        port.add("counters/symbol_error", 1)
        daemon.wait_value("hca_port_errors_total", int(port.get("counters/symbol_error")),
                          error="symbol")
        assert daemon.scrape().value("hca_exporter_collector_restarts_total", collector="hca") == 0

    def assert_total_is_exact():
        script.say(row("a", count=10))
        daemon.wait_value("scripted_events_total", 110)
        daemon.wait_value("hca_exporter_collector_up", 1, collector="scripted")

    daemon.script = script
    daemon.assert_others_are_served = assert_others_are_served
    daemon.assert_total_is_exact = assert_total_is_exact
    return daemon


def restarts(metrics):
    return metrics.value("hca_exporter_collector_restarts_total", collector="scripted")


def test_a_killed_collector_is_restarted(node):
    os.kill(node.children()["scripted"], signal.SIGKILL)
    node.wait_until(lambda metrics: restarts(metrics) == 1)
    node.assert_others_are_served()
    node.assert_total_is_exact()
    assert "collector scripted ended on signal 9" in node.log


def test_a_stopped_collector_is_replaced(node):
    stopped = node.children()["scripted"]
    os.kill(stopped, signal.SIGSTOP)
    node.assert_others_are_served()
    node.wait_until(lambda metrics: restarts(metrics) == 1)
    node.assert_total_is_exact()
    assert not is_running(stopped) and "scripted stopped reporting" in node.log


def test_a_silent_collector_is_down_before_it_is_given_up_and_no_adapter_is_blamed(node):
    stopped = node.children()["hca"]
    os.kill(stopped, signal.SIGSTOP)
    metrics = node.wait_value("hca_exporter_collector_up", 0, collector="hca")
    assert not metrics.select("hca_port_state") and not metrics.select("hca_port_condition")
    assert is_running(stopped)
    os.kill(stopped, signal.SIGCONT)
    node.assert_others_are_served()


def test_a_crash_loop_backs_off_is_logged_once_and_raises_a_condition(node):
    began = time.monotonic()
    node.script.say("crash")
    node.wait_value("hca_exporter_condition", 1, collector="scripted")
    metrics = node.wait_value("scripted_events_total", None)
    assert metrics.value("hca_exporter_collector_up", collector="scripted") == 0
    assert 0.25 * (2 ** restarts(metrics) - 1) <= time.monotonic() - began
    assert node.log.count("ended on signal") == 1
    node.assert_others_are_served()
    node.assert_total_is_exact()
    node.wait_value("hca_exporter_condition", 0, collector="scripted")


def test_garbage_and_bad_keys_are_counted_and_dropped(node):
    node.script.say("garbage", row("b", port="x", count=1), row("a", count=3))
    metrics = node.wait_until(lambda metrics: metrics.value(
        "hca_exporter_collector_bad_records_total", collector="scripted") >= 10)
    assert metrics.select("scripted_events_total") == [({"name": "a", "port": "1"}, 103)]
    assert node.log.count("dropping records") == 1
    node.assert_others_are_served()
    node.assert_total_is_exact()


def test_a_plugin_replaced_under_the_daemon_is_not_misread(node):
    plugin = node.script.plugins / "scripted.so"
    changed = plugin.read_bytes().replace(b"scripted_level", b"scripted_other")
    plugin.unlink()
    plugin.write_bytes(changed)
    os.kill(node.children()["scripted"], signal.SIGKILL)
    harness.wait_for(lambda: "its plugin has changed" in node.log)
    node.wait_value("hca_exporter_collector_up", 0, collector="scripted")
    node.assert_others_are_served()


def test_a_collector_out_of_descriptors_loses_nothing(node):
    pid = node.children()["scripted"]
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, limits[1]))
    node.wait_value("scripted_events_total", None)
    node.assert_others_are_served()
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    node.assert_total_is_exact()


def test_a_killed_server_comes_back_on_the_same_port_with_new_collectors(node):
    before = node.children()
    os.kill(before["server"], signal.SIGKILL)
    harness.wait_for(lambda: not any(map(is_running, before.values())))
    node.wait_value("scripted_events_total", 3)
    node.assert_others_are_served()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_the_supervisor_even_hung_or_stopped(node, stop):
    node.script.say("hang")
    children = node.children()
    harness.wait_for(lambda: "pause" in Path(f"/proc/{children['scripted']}/wchan").read_text()
                     or node.scrape().value("scripted_events_total") is None)
    children = node.children()
    os.kill(children["hca"], signal.SIGSTOP)
    node.popen.send_signal(stop)
    assert node.popen.wait(2) == (-stop if stop == signal.SIGKILL else 0)
    harness.wait_for(lambda: not any(map(is_running, children.values())), timeout=2)


@pytest.mark.unsanitized  # libfaketime must be the first library loaded
def test_a_stepped_wall_clock_changes_no_rate_and_stops_no_sampling(folder, exporter):
    offset = folder / "offset"
    harness.write(offset, "+0")
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    daemon = exporter(tree.flag, "--no-collector.openmp", "--collector.hca.interval=100ms", prefix=[
        "env", f"LD_PRELOAD={next(Path('/usr/lib').glob('*/faketime/libfaketimeMT.so.1'))}",
        f"FAKETIME_TIMESTAMP_FILE={offset}", "FAKETIME_NO_CACHE=1", "DONT_FAKE_MONOTONIC=1",
        "FAKETIME_DISABLE_SHM=1", "NO_FAKE_STAT=1"])
    began = time.monotonic()
    for count, step in enumerate([-86400, 86400, 0], 1):
        harness.write(offset, f"{step:+}")
        daemon.wait_until(lambda metrics: abs(
            metrics.value("hca_port_sample_timestamp_seconds") - time.time() - step) < 60)
        port.set("counters/port_rcv_data", 1000 * count)
        metrics = daemon.wait_value("hca_port_receive_bytes_total", 4000 * count)
        seconds = 4000 * count / metrics.value("hca_port_receive_bytes_per_second")
        assert 0.05 < seconds < time.monotonic() - began + 5
        assert not any(value for _, value in metrics.select("hca_port_condition"))
    assert metrics.value("hca_exporter_collector_restarts_total") == 0


def footprint(daemon):
    """Each process's anonymous memory in KiB, and its descriptors."""
    found = {}
    for role, pid in {"supervisor": daemon.pid, **daemon.children()}.items():
        status = Path(f"/proc/{pid}/status").read_text()
        found[role] = (int(status.split("RssAnon:")[1].split()[0]),
                       len(os.listdir(f"/proc/{pid}/fd")))
    return found


@pytest.mark.slow
def test_memory_and_descriptors_stay_flat_as_devices_and_jobs_churn(folder, exporter, started):
    built = harness.run("gcc", "-fopenmp", harness.SOURCE / "examples/openmp-job.c", "-o",
                        folder / "soak")
    assert built.returncode == 0, built.stderr
    tree = sysfs.mlx5(folder / "sys", 2)
    script = Script(folder, beside=["hca", "openmp"])
    daemon = exporter(*script.flags, tree.flag, "--collector.hca.interval=20ms",
                      "--collector.openmp.window=3s", "--history.duration=1s", "--rate.window=1s",
                      "--collector.hca.vanished-for=100ms", f"--state.directory={folder}/state")

    def churn(rounds):
        for number in rounds:
            names = [f"guest{number}_{i}" for i in range(8)]
            for name in names:
                tree.add(name)
            script.say(*(row(f"{number}-{i}", count=i, text=number) for i in range(500)))
            job = started(harness.Process(folder, [folder / "soak"]))
            daemon.wait_value("hca_port_state", 4, device=names[-1])
            daemon.wait_value("omp_processes", 1, pid=job.pid)
            assert daemon.get("/api/v1/status")[0] == 200
            job.stop()
            for name in names:
                tree.remove(name)
            daemon.wait_value("hca_port_state", None, device=names[-1])
            daemon.wait_until(lambda metrics: not metrics.value("omp_processes", pid=job.pid))
        return footprint(daemon)

    before, after = churn(range(4)), churn(range(4, 16))
    for role, (memory, descriptors) in before.items():
        # A round's rows take over 1 MiB in the server, and its devices 400 descriptors.
        assert after[role][0] <= memory + 1024, (before, after)
        assert after[role][1] <= descriptors + 8, (before, after)
