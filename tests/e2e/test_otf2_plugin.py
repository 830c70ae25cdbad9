"""The otf2 plugin in the real daemon."""
import os
import shutil
import signal

import pytest
from pytest import approx

import harness
import snmp
import traces
from harness import BUILD, run, wait_for
from traces import MS, call


def alone(folder):
    return [traces.only_plugins(folder, "otf2"), "--collector.otf2"]


@pytest.fixture
def runs(folder):
    (folder / "runs").mkdir()
    return folder / "runs"


@pytest.fixture
def watcher(exporter, runs):
    return lambda *flags: exporter(*alone(runs.parent), f"--collector.otf2.directory={runs}",
                                   "--collector.otf2.interval=100ms", *flags)


def once(runs, *flags):
    return harness.once(*alone(runs.parent), f"--collector.otf2.directory={runs}", *flags)


def dated(anchor, seconds):
    os.utime(anchor, (seconds, seconds))
    return anchor


def lasting(folder, seconds, ended, **options):
    """Writes a run elsewhere and moves it in, so that it is never seen with another date."""
    hidden = folder.with_name("." + folder.name)
    dated(traces.write(hidden, [call("f", seconds * 10**9)], **options), ended)
    shutil.rmtree(folder, ignore_errors=True)
    hidden.rename(folder)


def archives(metrics):
    return {labels["state"]: value for labels, value in metrics.select("otf2_archives") if value}


def regions(metrics, family, application):
    return {(labels["kind"], labels["region"]): value
            for labels, value in metrics.select(family, application=application)}


def test_a_run_is_served(runs):
    dated(traces.arcane(runs / "case/output/listing"), 1_700_000_000)
    metrics = once(runs)
    harness.check_with_promtool(metrics)
    expected = {"otf2_run_seconds": 0.255, "otf2_ranks": 4, "otf2_mpi_ratio": 0.62 / 1.02,
                "otf2_imbalance_ratio": 1.2, "otf2_slowest_rank": 2, "otf2_run_repairs": 0}
    assert {name: metrics.value(name, application="Demo") for name in expected} == approx(expected)
    assert metrics.value("otf2_run_timestamp_seconds") == 1_700_000_000
    assert metrics.value("otf2_run_info", archive="case/output/listing/Demo.otf2") == 1
    for kind, region, seconds, exclusive, calls in [
            ("entry_point", "Hydro.Forces.ComputeLoop", 0.94, 0.36, 20),
            ("synchronize", "Synchronize", 0.58, 0.02, 20), ("mpi", "MPI_Isend", 0.04, 0.04, 40)]:
        assert [metrics.value(f"otf2_region_{name}", kind=kind, region=region)
                for name in ("seconds", "exclusive_seconds", "calls")] == approx(
                    [seconds, exclusive, calls])


def test_a_run_is_served_by_snmp(folder, started, watcher, runs):
    dated(traces.arcane(runs), 1_700_000_000)
    snmp.write_mib(folder)
    master = started(snmp.Snmpd(folder))
    watcher(*master.flags)
    master.manager.wait('otf2RunRanks."Demo"', "4")
    assert {name: value for (name, _), value in master.manager.walk("otf2RunTable").items()
            }.items() >= {"otf2RunDuration": "255", "otf2RunMpiRatio": "607843",
                          "otf2RunImbalance": "1200000", "otf2RunTimestamp": "1700000000"}.items()
    walked = master.manager.walk("otf2RegionTable")
    [index] = [index for (name, index), value in walked.items()
               if (name, value) == ("otf2RegionName", "Hydro.Forces.ComputeLoop")]
    assert [walked[f"otf2Region{name}", index] for name in ("Inclusive", "Exclusive", "Calls")] == [
        "940", "360", "20"]


def test_the_latest_run_wins_whatever_the_order_of_arrival(watcher, runs):
    lasting(runs / "tuesday", 2, ended=2000)
    daemon = watcher()
    daemon.wait_value("otf2_run_seconds", 2)
    lasting(runs / "monday", 1, ended=1000)
    assert daemon.wait_value("otf2_archives", 2, state="read").value("otf2_run_seconds") == 2
    lasting(runs / "wednesday", 3, ended=3000)
    daemon.wait_value("otf2_run_seconds", 3)


def test_an_archive_s_own_date_counts_before_its_file_s(runs):
    lasting(runs / "copied-last", 1, ended=9000, date=1000 * 10**9)
    lasting(runs / "ran-last", 2, ended=8000, date=2000 * 10**9)
    metrics = once(runs)
    assert metrics.value("otf2_run_timestamp_seconds") == approx(2002)


def test_a_run_is_kept_until_the_next_replaces_it_whole(watcher, runs):
    """As Arcane does: it removes the last archive when it starts."""
    traces.arcane(runs / "listing")
    daemon = watcher()
    daemon.wait_value("otf2_ranks", 4)
    shutil.rmtree(runs / "listing")
    assert daemon.wait_value("otf2_archives", 0, state="read").value("otf2_ranks") == 4
    traces.write(runs / "listing", [call("new", MS)])
    metrics = daemon.wait_value("otf2_ranks", 1)
    assert regions(metrics, "otf2_region_calls", "Demo") == {("user", "new"): 1}
    assert metrics.value("otf2_slowest_rank") is None


def test_an_archive_is_read_once(watcher, runs):
    lasting(runs / "first", 1, ended=1000, name="First")
    daemon = watcher("--log.level=debug")
    for count in range(1, 4):
        daemon.wait_value("otf2_archives", count, state="read")
        lasting(runs / f"later{count}", 1, ended=1000)
    assert daemon.log.count("read a run of First") == 1


def test_a_copy_in_progress_is_read_when_it_ends(watcher, folder, runs):
    traces.arcane(folder / "source", work=(MS, MS), steps=7000, score_p=True)
    (runs / "Demo").mkdir()
    daemon = watcher()
    for name, following in [("Demo.otf2", "Demo.def is missing"),
                            ("Demo.def", "0.evt (rank 0) is missing"),
                            ("Demo/0.evt", "1.evt (rank 1) is missing")]:
        shutil.copy(folder / "source" / name, runs / name)
        wait_for(lambda: following in daemon.log)
    whole = (folder / "source/Demo/1.evt").read_bytes()
    (runs / "Demo/1.evt").write_bytes(whole[:600_000])
    wait_for(lambda: "1.evt (rank 1) is cut short" in daemon.log)
    assert daemon.wait_value("otf2_archives", 1, state="refused").value("otf2_ranks") is None
    shutil.copytree(folder / "source/Demo", runs / "Demo", dirs_exist_ok=True)
    metrics = daemon.wait_value("otf2_region_calls", 14000, region="Synchronize")
    assert archives(metrics) == {"read": 1}


def test_a_run_copied_over_its_like_ends_as_the_new_run(watcher, folder, runs):
    """Each night's files have the same ids and counts, so a mixture of two looks whole."""
    traces.write(runs, [call("f", 10**9)] * 2)
    daemon = watcher()
    daemon.wait_value("otf2_region_seconds", 2)
    traces.write(folder / "next", [call("f", 3 * 10**9)] * 2)
    for name in ["Demo.otf2", "Demo.def"]:
        shutil.copy(folder / "next" / name, runs / name)
    copied = (runs / "Demo.otf2").stat().st_mtime
    daemon.wait_value("otf2_run_timestamp_seconds", approx(copied, abs=1e-4))
    for name in ["Demo/1.evt", "Demo/0.evt"]:
        shutil.copy(folder / "next" / name, runs / name)
    daemon.wait_value("otf2_region_seconds", 6)


def test_bad_archives_hide_no_other_and_are_logged_once(watcher, runs):
    lasting(runs / "good", 1, ended=1000)
    traces.arcane(runs / "cut")
    os.truncate(runs / "cut/Demo/3.evt", 100)
    (runs / "junk.otf2").write_text("not an archive")
    os.mkfifo(runs / "pipe.otf2")
    (runs / "loop").symlink_to(".")
    (runs / "dangling.otf2").symlink_to("nowhere")
    daemon = watcher()
    for count in range(1, 4):
        metrics = daemon.wait_until(lambda m: archives(m) == {"read": count, "refused": 2})
        lasting(runs / f"later{count}", 1, ended=1000, name="Later")
    assert metrics.value("otf2_run_seconds", application="Demo") == 1
    assert daemon.log.count("cut/Demo.otf2: Demo/3.evt (rank 3) is cut short") == 1
    assert daemon.log.count("junk.otf2: the file is not an OTF2 anchor file") == 1


def test_repairs_are_counted_and_logged(runs):
    traces.write(runs, [traces.enter("f") + call("g", MS)] * 2)
    metrics = once(runs)
    assert metrics.value("otf2_run_repairs") == 2
    assert "regions never left were closed" in metrics.log


def test_regions_past_the_cap_are_summed(runs):
    names = ["MPI_Send", "MPI_Recv", "a", "b", "c", "d"]
    traces.write(runs, [sum((call(name, 10**9 << n) for n, name in enumerate(names)), [])])
    assert regions(once(runs, "--collector.otf2.max-regions=2"), "otf2_region_seconds", "Demo") == {
        ("user", "d"): 32, ("user", "c"): 16, ("user", "(other)"): 12, ("mpi", "(other)"): 3}


def test_applications_past_the_cap_are_summed(runs):
    for number in range(5):
        lasting(runs / str(number), 2**number, ended=1000 + number, name=f"app{number}")
    metrics = once(runs, "--collector.otf2.max-applications=2")
    assert {labels["application"]: value for labels, value in metrics.select("otf2_run_seconds")
            } == {"app4": 16, "app3": 8, "(other)": 7}
    assert regions(metrics, "otf2_region_calls", "(other)") == {("user", "(other)"): 3}
    assert metrics.value("otf2_imbalance_ratio", application="(other)") is None


def test_awkward_names_stay_apart(runs):
    names = ["é" * 200 + "<int>", "é" * 200 + "<long>", 'a"\\\n\udcff', "(other)"]
    traces.write(runs, [sum((call(name, 2 * MS) for name in names), []) + call("short", MS)])
    metrics = once(runs, "--collector.otf2.max-regions=4")
    harness.check_with_promtool(metrics)
    assert list(regions(metrics, "otf2_region_calls", "Demo").values()) == [1] * 5


def test_a_folder_that_appears_late_is_watched(watcher, runs):
    runs.rmdir()
    daemon = watcher()
    assert daemon.wait_value("otf2_directory_readable", 0).select("otf2_archives") == []
    traces.arcane(runs)
    assert daemon.wait_value("otf2_ranks", 4).value("otf2_directory_readable") == 1
    assert daemon.log.count("No such file or directory") == 1


@pytest.mark.parametrize("flags", [[], [f"--collector.otf2.directory={__file__}"]])
def test_the_folder_must_be_named(folder, flags):
    result = run(BUILD / "hca-exporter", "--once", *alone(folder), *flags)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "--collector.otf2.directory" in result.stderr


def stick_a_reader(daemon, runs):
    traces.long_read(runs / ".long")
    (runs / ".long").rename(runs / "long")
    return traces.stop_reader(daemon.children()["otf2"])


def test_a_stuck_read_holds_up_nothing_and_ends_with_its_collector(watcher, runs):
    daemon = watcher()
    reader = stick_a_reader(daemon, runs)
    traces.arcane(runs / "short")
    metrics = daemon.wait_value("otf2_ranks", 4)
    assert archives(metrics) == {"read": 1, "waiting": 1}
    assert metrics.value("hca_exporter_collector_restarts_total", collector="otf2") == 0
    os.kill(daemon.children()["otf2"], signal.SIGKILL)
    wait_for(lambda: traces.has_ended(reader))


def test_a_stuck_read_is_given_up(watcher, runs):
    daemon = watcher("--collector.otf2.timeout=3s")
    reader = stick_a_reader(daemon, runs)
    daemon.wait_value("otf2_archives", 1, state="refused")
    assert "no progress for 3 s" in daemon.log and traces.has_ended(reader)
