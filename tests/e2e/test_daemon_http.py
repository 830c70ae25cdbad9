"""/metrics, the health routes and the JSON routes, and a real Prometheus on them."""
import gzip
import http.client
import json

import harness
import sysfs
from prometheus import Prometheus
from scripted import Script, row


def api(daemon, path):
    status, headers, body = daemon.get(f"/api/v1/{path}")
    assert (status, headers["Content-Type"]) == (200, "application/json"), body
    return json.loads(body)


def test_gzip_is_one_stream_of_the_same_text_and_only_when_asked_for(folder, exporter):
    script = Script(folder, *(row(f"device{i}", count=i * 7919) for i in range(3000)))
    daemon = exporter(*script.flags, "--collector.scripted.interval=1h",
                      "--web.metrics-exclude=^process_")
    _, headers, plain = daemon.get("/metrics")
    assert headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    _, headers, packed = daemon.get("/metrics", **{"Accept-Encoding": "zstd, GZip;q=0.5"})
    assert headers["Content-Encoding"] == "gzip" and len(packed) < len(plain) / 4
    assert gzip.decompress(packed) == plain
    by_curl = harness.run("curl", "-sS", "--noproxy", "*", "--compressed", f"{daemon.url}/metrics")
    assert by_curl.stdout == plain.decode()
    for refusal in ("identity", "gzip;q=0", "br, gzip; q=0.0, deflate"):
        assert daemon.get("/metrics", **{"Accept-Encoding": refusal})[2] == plain


def test_one_connection_serves_many_requests(folder, exporter):
    daemon = exporter(*Script(folder).flags)
    connection = http.client.HTTPConnection(daemon.address)
    sockets = set()
    for method, path, status in [("GET", "/metrics", 200), ("HEAD", "/metrics", 200),
                                 ("GET", "/nothing", 404), ("GET", "/-/healthy", 200),
                                 ("GET", "/metrics?a=b", 200)]:
        connection.request(method, path)
        response = connection.getresponse()
        assert (response.status, bool(response.read())) == (status, method == "GET")
        sockets.add(connection.sock.getsockname())
    assert len(sockets) == 1
    connection.request("POST", "/metrics", "x")
    assert connection.getresponse().status == 405


def test_it_is_healthy_at_once_and_ready_after_the_first_sample(folder, started):
    script = Script(folder, "hang")
    daemon = started(harness.Exporter(folder, *script.flags))
    harness.wait_for(lambda: daemon.get("/-/healthy")[0] == 200)
    assert daemon.get("/-/ready")[0] == 503
    assert daemon.scrape().value("hca_exporter_collector_up") is None
    assert api(daemon, "status")["collectors"][1]["state"] == "starting"
    daemon.wait_ready()  # a collector that has failed holds nothing up
    assert daemon.scrape().value("hca_exporter_collector_up") == 0


def test_families_can_be_included_and_exclusion_wins(folder):
    script = Script(folder, row("a", count=1, level=2, text="x"))
    metrics = harness.once(*script.flags, "--web.metrics-include=^scripted_",
                           "--web.metrics-exclude", "level|condition")
    assert set(metrics.families) == {"scripted_events_total", "scripted_info"}


def test_rows_come_go_and_go_stale_without_a_new_sample(folder, exporter):
    script = Script(folder, row("a", count=1), row("b", count=2))
    daemon = exporter(*script.flags)
    script.say(row("b", count=2), row("c", count=3))
    metrics = daemon.wait_value("scripted_events_total", 3, name="c")
    assert metrics.value("scripted_events_total", name="a") is None
    script.say("keep")
    metrics = daemon.wait_value("scripted_condition", 1, name="c", condition="stale")
    assert metrics.value("scripted_events_total", name="c") is None


def test_prometheus_scrapes_an_adapter_and_hostile_text(folder, exporter, started):
    tree = sysfs.Tree(folder / "sys")
    tree.add("mlx5_0").port.update({"counters/symbol_error": 7, "counters/port_rcv_data": 1000})
    script = Script(folder, row('a"\\\udcff\x1b', text="é\udcc3"), beside=["hca"])
    daemon = exporter(*script.flags, tree.flag)
    prometheus = started(Prometheus(folder, [daemon.address]))
    [(labels, value)] = prometheus.wait_query("hca_port_errors_total > 0")
    assert (labels["device"], labels["error"], value) == ("mlx5_0", "symbol", 7)
    assert prometheus.query("hca_port_receive_bytes_total")[0][1] == 4000
    [(labels, _)] = prometheus.query("scripted_info")
    assert (labels["name"], labels["text"]) == ('a"\\\\xff\\x1b', "é\\xc3")


def test_the_status_lists_raised_conditions_with_advice(folder, exporter):
    daemon = exporter(*Script(folder, row("a", 2, alarm=1), row("b", alarm=0)).flags)
    status = api(daemon, "status")
    since = daemon.scrape().value("scripted_condition_since_seconds")
    assert 0 <= status["wall"] / 1e9 - since < 60
    assert status["verdict"] == {"status": "critical", "omitted": 0,
                                 "conditions": [{"status": "critical", **status["conditions"][0]}]}
    assert status["conditions"] == [{
        "since": since, "evidence": "The script says so.", "unconfirmed": False,
        "acknowledged": False,
        "collector": "scripted", "table": "row", "condition": "alarm", "severity": "critical",
        "subject": "name a port 2", "meaning": "The script says so.",
        "advice": "Change the script.", "keys": {"name": "a", "port": "2"}}]


def test_rows_are_paged_whole_and_in_order(folder, exporter):
    names = [f"{i:05}" + "x" * 200 for i in range(5000)]
    script = Script(folder, *(row(name, count=2**63 + 2048) for name in reversed(names)))
    daemon = exporter(*script.flags, "--collector.scripted.interval=1h")
    pages = [api(daemon, "rows?collector=scripted&table=row")]
    pages.append(api(daemon, f"rows?collector=scripted&table=row&offset={len(pages[0]['rows'])}"))
    assert [page["more"] for page in pages] == [True, False]
    assert [found["keys"]["name"] for page in pages for found in page["rows"]] == names
    assert abs(pages[0]["rows"][0]["values"]["count"] / 2**63 - 1) < 1e-12


def test_history_holds_each_sample_and_can_be_thinned_or_resumed(folder, exporter):
    script = Script(folder, row("a", count=0, level=1))
    daemon = exporter(*script.flags, "--collector.scripted.interval=10ms")
    script.say(row("a", count=500, level=1))
    path = "history?collector=scripted&table=row&row=1&columns=count"
    harness.wait_for(lambda: len(api(daemon, path)["frames"]) > 60)
    frames = api(daemon, path)["frames"]
    [(before, jump)] = [pair for pair in zip(frames, frames[1:]) if pair[1]["rates"]["count"]]
    assert jump["values"] == {"count": 500}
    assert abs(jump["rates"]["count"] * (jump["ended"] - before["began"]) / 500e9 - 1) < 1e-9
    assert api(daemon, f"{path}&after={before['ended']}")["frames"][0] == jump
    thinned = [frame["ended"] for frame in api(daemon, f"{path}&step=100000000")["frames"]]
    assert min(later - earlier for earlier, later in zip(thinned, thinned[1:])) >= 90e6


def test_a_bad_query_gets_a_status_and_a_line(folder, exporter):
    daemon = exporter(*Script(folder, row("a")).flags)
    table = "collector=scripted&table=row"
    for query, status in [("rows", 404), (f"rows?{table}x", 404), (f"rows?{table}&offset=-1", 400),
                          (f"rows?{table}&columns=nope", 404), (f"history?{table}&row=9", 404),
                          (f"history?{table}&row=1&step=1e9", 400)]:
        answer = daemon.get(f"/api/v1/{query}")
        assert (answer[0], answer[2].count(b"\n")) == (status, 1), query
