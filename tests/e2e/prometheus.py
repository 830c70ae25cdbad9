"""A real Prometheus on loopback."""
import json
import urllib.error
import urllib.parse
import urllib.request

from harness import Process, free_port, wait_for


class Prometheus(Process):
    """Scrapes `targets` (HOST:PORT) as the job hca. `job` adds to or overrides the job's keys."""

    def __init__(self, folder, targets, interval="500ms", rules=(), job=None, flags=(),
                 alertmanager=None):
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        config = self.config = folder / f"prometheus-{self.address}.yml"
        config.write_text(json.dumps({  # JSON is YAML
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": [str(path) for path in rules],
            "alerting": {"alertmanagers": [{"static_configs": [
                {"targets": [alertmanager.address] if alertmanager else []}]}]},
            "scrape_configs": [{"job_name": "hca", "static_configs": [{"targets": list(targets)}],
                                **(job or {})}],
        }))
        super().__init__(folder, ["prometheus", f"--config.file={config}",
                                  f"--storage.tsdb.path={config.with_suffix('.data')}",
                                  f"--web.listen-address={self.address}", *flags])

    def api(self, path, **parameters):
        """The `data` of /api/v1/PATH, or None while Prometheus is starting."""
        url = f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(url, timeout=30) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            assert error.code == 503, f"{parameters}: {error.read().decode()}"
        except OSError:
            assert self.popen.poll() is None, f"Prometheus ended:\n{self.log}"
        return None

    def query(self, expression):
        """(labels, value) pairs."""
        data = self.api("query", query=expression) or {"result": []}
        return [(found["metric"], float(found["value"][1])) for found in data["result"]]

    def wait_query(self, expression, timeout=60):
        """The first result that is not empty. Prometheus takes 5 s to find its targets."""
        return wait_for(lambda: self.query(expression), timeout, what=expression)
