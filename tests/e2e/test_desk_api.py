"""What the routes offer the status page and the alerts, beyond whole tables."""
import gzip
import json
import urllib.parse

import harness
from desk import Node


def rows(daemon, **query):
    status, _, body = daemon.get(f"/api/v1/rows?collector=hca&{urllib.parse.urlencode(query)}")
    assert status == 200, body
    return json.loads(body)["rows"]


def test_rows_can_be_chosen_by_their_first_keys(folder, exporter):
    daemon = Node(folder, exporter, 12).daemon

    def chosen(only, offset=0):
        found = rows(daemon, table="port", only=only, offset=offset)
        return [row["keys"]["device"] for row in found]
    assert chosen("mlx5_1\nmlx5_3\t1\nmlx5_4\t2\nmlx5_5\t1\t1\nmlx5\n") == ["mlx5_1", "mlx5_3"]
    assert chosen("mlx5_1\nmlx5_3", offset=1) == ["mlx5_3"]
    assert daemon.get("/api/v1/rows?collector=hca&table=port&only=" + "a%0A" * 64)[0] == 400


def test_a_trend_goes_on_from_where_the_last_ended(folder, exporter):
    daemon = Node(folder, exporter, 1).daemon

    def ends(after):
        [row] = rows(daemon, table="traffic", trend=1, after=after)
        return [point["ended"] for point in row["trend"]]
    first = harness.wait_for(lambda: len(found := ends(0)) > 3 and found)
    assert ends(first[1])[:2] == first[2:4]
    assert "trend" not in rows(daemon, table="traffic")[0]


def test_a_brief_status_has_the_verdict_and_is_gzipped_on_request(folder, exporter):
    node = Node(folder, exporter, 1)
    node.take_down(0)
    _, headers, body = node.daemon.get("/api/v1/status?brief=1", **{"Accept-Encoding": "gzip"})
    status = json.loads(gzip.decompress(body))
    assert headers["Content-Encoding"] == "gzip" and status["verdict"]["status"] == "critical"
    assert "conditions" not in status and "columns" not in status["collectors"][0]["tables"][0]


def test_a_conditions_words_are_served_while_it_is_raised_and_do_not_follow_each_sample(
        folder, exporter):
    node = Node(folder, exporter, 1)
    assert node.daemon.scrape().select("hca_port_condition_info") == []
    node.damage(0)
    [(labels, _)] = node.daemon.scrape().select("hca_port_condition_info")
    assert (labels["severity"], labels["subject"]) == ("warning", "mlx5_0 port 1")
    assert labels["evidence"].startswith("500 symbol errors")
    node.ports[0].add("counters/symbol_error", 1)
    harness.wait_for(lambda: b"501 symbol errors" in node.daemon.get("/api/v1/status")[2])
    metrics = node.daemon.wait_value("hca_port_errors_total", 501, error="symbol")
    assert metrics.select("hca_port_condition_info") == [(labels, 1)]
    harness.check_with_promtool(metrics)
