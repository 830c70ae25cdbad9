"""A real Alertmanager on loopback with the shipped routes, and the webhook that it calls."""
import http.server
import json
import threading
import urllib.request

import yaml

from harness import SOURCE, Process, free_port, run, wait_for

SHIPPED = SOURCE / "dashboards/alertmanager/alertmanager.yml"


class Webhook(http.server.ThreadingHTTPServer):
    def __init__(self):
        messages = self.messages = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *words):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.serve_forever).start()

    def firing(self):
        """(receiver, alert) for each alert in each message so far."""
        return [(message["receiver"], alert) for message in self.messages
                for alert in message["alerts"] if alert["status"] == "firing"]

    def stop(self):
        self.shutdown()
        self.server_close()


class Alertmanager(Process):
    """Only the receivers' addresses and the waits differ from what is shipped. `patience` stands
    for the wait of the critical cables' route."""

    def __init__(self, folder, webhook, patience):
        config = yaml.safe_load(SHIPPED.read_text())
        for receiver in config["receivers"]:
            if receiver["name"] != "nobody":
                receiver["webhook_configs"] = [{"url": f"http://127.0.0.1:{webhook.server_port}"}]
        config["route"].update(group_wait="3s", group_interval="1s")
        for route in config["route"]["routes"]:
            if "group_wait" in route:
                route["group_wait"] = patience if "CableBad" in str(route["matchers"]) else "6s"
        (folder / "alertmanager.yml").write_text(json.dumps(config))
        self.address = f"127.0.0.1:{free_port()}"
        super().__init__(folder, ["prometheus-alertmanager", "--config.file=alertmanager.yml",
                                  "--storage.path=alertmanager", "--cluster.listen-address=",
                                  f"--web.listen-address={self.address}"])
        wait_for(lambda: "Listening" in self.log, what="Alertmanager")

    def add(self, alerts):
        """Each alert is its labels."""
        request = urllib.request.Request(
            f"http://{self.address}/api/v2/alerts", headers={"Content-Type": "application/json"},
            data=json.dumps([{"labels": labels} for labels in alerts]).encode())
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def alerts(self, state):
        """The labels of those that are "active" or "inhibited"."""
        result = run("amtool", f"--alertmanager.url=http://{self.address}", "alert", "query",
                     f"--{state}", "--output=json", env={"PATH": "/usr/bin:/bin"})
        assert result.returncode == 0, result.stderr
        return [alert["labels"] for alert in json.loads(result.stdout)]
