"""`hcactl trace export` against the real daemon, read back by otf2-print."""
import collections
import contextlib
import csv
import datetime
import http.server
import json
import os
import re
import signal
import threading
import time
import types
import urllib.parse

import pytest
from pytest import approx

import scripted
import sysfs
import traces
from harness import SOURCE, free_port, run, wait_for
from scripted import row
from traces import TRACE


def export(daemon, target, *flags):
    return run(*TRACE, "export", f"--url={daemon.url}", *flags, target)


def exported(daemon, target, *flags):
    """{(location, metric): [(seconds since 1970, value)]} of an export that otf2-print passes."""
    result = export(daemon, target, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    printed = run("otf2-print", "-Werror", "-A", result.stdout.split("\n")[0])
    assert (printed.returncode, printed.stderr) == (0, "")
    offset, date = re.search(r"Global Offset: (\d+).*Date: (.*)", printed.stdout).groups()
    start = datetime.datetime.strptime(re.sub(r"\d{3} ", " ", date[10:]) + date[:10],
                                       " %H:%M:%S.%f %z%Y-%m-%d").timestamp()
    names = dict(re.findall(r'^LOCATION +(\d+) +Name: "(.*)" <\d+>, Type', printed.stdout, re.M))
    series = collections.defaultdict(list)
    for location, tick, metric, kind, value in re.findall(
            r'^METRIC +(\d+) +(\d+) .*?\("(.*)" <\d+>; (\w+); (\S+)\)$', printed.stdout, re.M):
        series[names[location], metric].append(
            (start + (int(tick) - int(offset)) / 1e9, (int if kind == "UINT64" else float)(value)))
    return dict(series)


def values(samples):
    return [value for _, value in samples]


def frames(daemon, collector="scripted", table="row"):
    """The first row's ring."""
    query = f"collector={collector}&table={table}"
    rows = json.loads(daemon.get(f"/api/v1/rows?{query}")[2])["rows"]
    return json.loads(daemon.get(f"/api/v1/history?{query}&row={rows[0]['id']}")[2])["frames"]


def wait_for_frames(daemon, count, holds=lambda values: True, **table):
    wait_for(lambda: count <= sum(bool(holds(each["values"])) for each in frames(daemon, **table)))


@pytest.fixture
def script(folder):
    return scripted.Script(folder, row("a", count=1000, level=2.5, alarm=0, text="t"))


@pytest.fixture
def daemon(exporter, script):
    daemon = exporter(*script.flags, "--collector.scripted.interval=10ms")
    wait_for_frames(daemon, 3)
    return daemon


def test_every_sample_is_exported_with_its_date(folder, script, daemon):
    before = time.time()
    script.say(row("a", count=1500, level=-1, alarm=1))
    wait_for_frames(daemon, 2, lambda values: values["count"] == 1500)
    after = time.time()
    ring = frames(daemon)
    series = exported(daemon, folder / "out")
    assert {location for location, _ in series} == {"row name=a port=1"}
    series = {metric: samples[:len(ring)] for (_, metric), samples in series.items()}
    totals = series["scripted_events_total"]
    assert values(totals) == [frame["values"]["count"] for frame in ring]
    assert [when - totals[0][0] for when, _ in totals] == approx(
        [(frame["ended"] - ring[0]["ended"]) / 1e9 for frame in ring], abs=1e-6)
    assert values(series["scripted_level"]) == [frame["values"]["level"] for frame in ring]
    assert set(values(series['scripted_condition{condition="alarm"}'])) == {0, 1}
    step = values(totals).index(1500)
    assert before < totals[step][0] < after
    assert [sample for sample in series["scripted_events_per_second"] if sample[1]] == [
        (totals[step - 1][0], approx(ring[step]["rates"]["count"], rel=1e-5))]


def test_a_burst_of_100_ms_between_two_scrapes_is_in_the_export(folder, exporter):
    """5 GB in ten parts, with a symbol error. The scrapes see only that the totals rose."""
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    daemon = exporter(traces.only_plugins(folder, "hca"), tree.flag,
                      "--collector.hca.interval=100ms", "--collector.hca.traffic-interval=10ms")
    traffic = {"collector": "hca", "table": "traffic"}
    wait_for_frames(daemon, 20, **traffic)
    assert daemon.scrape().value("hca_port_transmit_bytes_total") == 0
    began = time.time()
    port.add("counters/symbol_error", 3)
    for part in range(10):
        port.add("counters/port_xmit_data", 500_000_000 // 4)
        time.sleep(0.01)
        if part == 5:  # on a busy machine, the collector might not get a turn at all
            wait_for_frames(daemon, 1, lambda values: values["transmit_bytes"], **traffic)
    wait_for_frames(daemon, 1, lambda values: values["transmit_bytes"] == 5e9, **traffic)
    ended = time.time()
    wait_for_frames(daemon, 30, lambda values: values["transmit_bytes"] == 5e9, **traffic)
    daemon.wait_value("hca_port_errors_total", 3, error="symbol")

    series = exported(daemon, folder / "out")
    totals = series["traffic device=mlx5_0 port=1", "hca_port_transmit_bytes_total"]
    rates = series["traffic device=mlx5_0 port=1", "hca_port_transmit_bytes_per_second"]
    rises = [index for index in range(len(totals) - 1) if totals[index + 1][1] > totals[index][1]]
    assert (totals[0][1], totals[-1][1]) == (0, 5e9) and len(rises) > 1
    assert all(began < totals[index + 1][0] < ended for index in rises)
    assert [when for when, rate in rates if rate] == [totals[index][0] for index in rises]
    assert max(values(rates)) > 0.5 * 5e9 / (ended - totals[rises[0]][0])
    errors = series["port device=mlx5_0 port=1",
                    'hca_port_errors_total{error="symbol",class="physical"}']
    assert set(values(errors)) == {0, 3}


def test_an_openmp_job_s_states_are_in_the_export(folder, exporter):
    """The daemon and a job of two threads are alone in a PID namespace."""
    built = run("gcc", "-O2", "-fopenmp", SOURCE / "examples/openmp-job.c", "-o", folder / "solver")
    assert built.returncode == 0, built.stderr
    alone = ("unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c",
             'OMP_WAIT_POLICY=passive ./solver & exec "$@"', "sh")
    daemon = exporter(traces.only_plugins(folder, "openmp"), "--collector.openmp.window=5s",
                      "--collector.openmp.interval=100ms", prefix=alone)
    try:
        daemon.wait_until(lambda metrics: metrics.value("omp_thread_seconds_total", state="work"))
        wait_for_frames(daemon, 5, lambda values: "work_seconds" in values, collector="openmp",
                        table="job")
        series = exported(daemon, folder / "out")
    finally:
        os.killpg(daemon.pid, signal.SIGTERM)  # unshare does not pass it on
    [job] = {location for location, _ in series}
    assert re.fullmatch(r"job pid=\d+ command=solver", job)
    assert values(series[job, 'omp_thread_seconds_total{state="work"}'])[-1] > 0
    assert max(values(series[job, 'omp_thread_seconds_per_second{state="work"}'])) > 0
    assert (job, 'omp_thread_seconds_total{state="barrier"}') in series


def test_what_is_unknown_is_left_out(folder, script, daemon):
    script.say(row("a", level=7), row("b", count=5))
    wait_for_frames(daemon, 3, lambda values: "count" not in values)
    series = exported(daemon, folder / "out")
    assert set(values(series["row name=a port=1", "scripted_events_total"])) == {1000}
    assert ("row name=b port=1", "scripted_level") not in series
    export(daemon, folder / "out", "--csv")
    lines = read_csv(folder / "out/scripted-row.csv")
    assert {(line["name"], line["scripted_events_total"], line["scripted_level"]) for line in lines
            } == {("a", "1000", "2.5"), ("a", "", "7"), ("b", "5", "")}


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def test_csv_holds_the_same_as_the_archive(folder, daemon):
    totals = exported(daemon, folder / "out")["row name=a port=1", "scripted_events_total"]
    result = export(daemon, folder / "out", "--csv")
    assert result.stdout.startswith(f"{folder}/out/scripted-row.csv\n")
    lines = read_csv(folder / "out/scripted-row.csv")[:len(totals)]
    assert list(lines[0])[:6] == ["time", "elapsed_seconds", "name", "port",
                                  "scripted_events_total", "scripted_events_per_second"]
    dates = [datetime.datetime.strptime(line["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
             for line in lines]
    assert [date - when for date, (when, _) in zip(dates, totals)] == approx(
        [dates[0] - totals[0][0]] * len(totals), abs=3e-6)
    assert dates[0] == approx(totals[0][0], abs=0.1)
    assert [float(line["elapsed_seconds"]) for line in lines] == approx(
        [date - dates[0] for date in dates], abs=3e-6)
    assert [line["scripted_events_per_second"] for line in lines[:2]] == ["", "0"]


def test_a_key_stays_text_in_a_spreadsheet(folder, script, daemon):
    names = ['=HYPERLINK("x")', "@a", " +1", 'a,"b";é', "\x1b\udcff"]
    script.say(*(row(name, count=1) for name in names))
    daemon.wait_until(lambda metrics: len(metrics.select("scripted_events_total")) == len(names))
    export(daemon, folder / "out", "--csv")
    assert {line["name"] for line in read_csv(folder / "out/scripted-row.csv")} == {
        '\'=HYPERLINK("x")', "'@a", "' +1", 'a,"b";é', r"\x1b\xff"}
    assert len({location for location, _ in exported(daemon, folder / "out")}) == len(names)


def test_flags_narrow_the_export(folder, script, daemon):
    script.say(row("a", count=1000, level=1), row("b", count=1, level=1))
    wait_for_frames(daemon, 100)
    series = exported(daemon, folder / "out", "--include=level|per_second", "--rows=^a$",
                      "--last=800ms")
    assert set(series) == {("row name=a port=1", "scripted_level"),
                           ("row name=a port=1", "scripted_events_per_second")}
    times = [when for when, _ in series["row name=a port=1", "scripted_level"]]
    assert 0 < times[-1] - times[0] <= 0.8


def test_history_duration_bounds_the_export(folder, exporter, script):
    daemon = exporter(*script.flags, "--collector.scripted.interval=100ms",
                      "--history.duration=2s", "--rate.window=1s")
    first = frames(daemon)[0]["ended"]
    wait_for(lambda: frames(daemon)[0]["ended"] > first)
    assert 0 < len(exported(daemon, folder / "out")["row name=a port=1", "scripted_level"]) <= 22


@contextlib.contextmanager
def stand_in(columns, frames_after):
    """A daemon with one table of two rows, the second of which has just gone."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            query = dict(urllib.parse.parse_qsl(query))
            table = {"name": "t", "history": True, "keys": ["k"], "columns": columns}
            answer = {"host": "n1", "now": 5500, "wall": 10**18,
                      "collectors": [{"name": "p", "tables": [table]}]}
            if path.endswith("rows"):
                answer = {"rows": [{"id": n, "keys": {"k": str(n)}} for n in (1, 2)]}
            elif path.endswith("history"):
                answer = {"more": True, "frames": frames_after(int(query["after"]))}
            self.send_response(404 if query.get("row") == "2" else 200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield types.SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


def test_endless_pages_are_followed_up_to_the_export_s_start(folder):
    def two_frames(after):
        return [{"ended": 1000 * n, "values": {"busy_seconds": 10 ** min(4 * n - 2, 18) + 1}}
                for n in (after // 1000 + 1, after // 1000 + 2)]
    with stand_in([{"name": "busy_seconds", "type": "counter", "decimals": 9}],
                  two_frames) as daemon:
        series = exported(daemon, folder / "out")
        export(daemon, folder / "out", "--csv")
    assert {name: values(samples) for name, samples in series.items()} == {
        ("t k=1", "p_t_busy_seconds"): [10**power + 1 for power in (2, 6, 10, 14, 18)]}
    assert 'Exponent: -9, Unit: "s"' in run("otf2-print", "-G", folder / "out/traces.otf2").stdout
    assert [line["p_t_busy_seconds"] for line in read_csv(folder / "out/p-t.csv")] == [
        "0.000000101", "0.001000001", "10.000000001", "100000.000000001", "1000000000.000000001"]


def assert_refused(result, complaint):
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert complaint in result.stderr


@pytest.mark.parametrize("flags", [[], ["--csv"]])
def test_no_file_is_replaced(folder, daemon, flags):
    def contents():
        return {path: path.read_bytes() for path in (folder / "out").rglob("*.*")}
    assert export(daemon, folder / "out", *flags).returncode == 0
    before = contents()
    assert_refused(export(daemon, folder / "out", *flags), "name another folder")
    assert contents() == before


@pytest.mark.parametrize("flags, samples", [([], 2), ([], 5000), (["--csv"], 5000)])
def test_a_full_disk_leaves_nothing_that_passes_for_whole(folder, flags, samples):
    """5000 samples are more than the 4 MiB that libotf2 keeps back until it closes a file."""
    def ring(after):
        return [{"ended": n, "values": {"g": 0.1}} for n in range(after + 1, samples + 1)]
    with stand_in([{"name": "g", "type": "gauge"}] * 80, ring) as daemon:
        result = run("env", "--ignore-signal=XFSZ", "prlimit", "--fsize=1500", *TRACE, "export",
                     f"--url={daemon.url}", *flags, folder)
    assert_refused(result, "cannot write")
    assert not [*folder.glob("*.otf2"), *folder.glob("*.csv")]


def test_nothing_is_written_without_samples(folder, script, daemon):
    assert_refused(export(daemon, folder / "out", "--include=nothing"), "--include")
    assert_refused(export(daemon, folder / "no/parent"), "cannot create")
    script.say()
    daemon.wait_value("scripted_level", None)
    assert_refused(export(daemon, folder / "out"), "has no history")
    url = f"http://127.0.0.1:{free_port()}"
    assert_refused(run(*TRACE, "export", f"--url={url}", folder / "out"), url)
    assert not (folder / "out").exists()


def test_an_export_is_an_archive_that_the_summary_accepts(folder, daemon):
    export(daemon, folder / "out")
    found = traces.summary(folder / "out")
    assert (found["ranks"], found["regions"]) == (0, []) and found["events"] > 0
