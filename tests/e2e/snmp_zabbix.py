"""A private Zabbix on loopback: PostgreSQL, the front end's API, and the server."""
import gzip
import json
import os
import shutil
import urllib.request
from pathlib import Path

from harness import Process, free_port, run, wait_for

# PostgreSQL and the Zabbix server refuse to run as root.
UNPRIVILEGED = {} if os.geteuid() else {"user": "nobody", "group": "nogroup", "extra_groups": []}


class Zabbix:
    def __init__(self, folder, started):
        self.folder, self.started = folder / "zabbix", started
        self.folder.mkdir()
        self.folder.chmod(0o777)
        self.token = None
        self.start_database()
        self.start_front_end()
        self.token = self.call("user.login", username="Admin", password="zabbix")
        assert self.call("host.get") == []

    def start_database(self):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        data = self.folder / "database"
        made = run(programs / "initdb", "--no-sync", "-E", "UTF8", "--locale=C", "-U", "zabbix",
                   data, cwd=self.folder, **UNPRIVILEGED)
        assert made.returncode == 0, made.stderr
        command = [programs / "postgres", "-F", "-D", data, "-h", "", "-k", self.folder]
        server = self.started(Process(self.folder, command, **UNPRIVILEGED))
        wait_for(lambda: "ready to accept" in server.log, what="PostgreSQL")
        script = "".join(gzip.open(f"/usr/share/zabbix-server-pgsql/{name}.sql.gz", "rt").read()
                         for name in ["schema", "images", "data"])
        # The rest is the stock templates, which take long, and a host whose port is not ours.
        script = script[:script.index("INSERT INTO hosts ")] + "COMMIT;"
        loaded = run(programs / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-p5432",
                     "postgres", "zabbix", input=script, timeout=300)
        assert loaded.returncode == 0, loaded.stderr

    def start_front_end(self):
        """A copy, because the path of its configuration is written into it."""
        root = self.folder / "web"
        shutil.copytree("/usr/share/zabbix", root,
                        ignore=shutil.ignore_patterns("locale", "assets", "js", "COPYING"))
        source = root / "include/classes/core/CConfigFile.php"
        source.write_text(source.read_text().replace("/etc/zabbix/", f"{root}/conf/"))
        (root / "conf/zabbix.conf.php").write_text(
            f"<?php $DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '{self.folder}', 'PORT' => '5432', "
            "'DATABASE' => 'postgres', 'USER' => 'zabbix', 'PASSWORD' => ''];\n")
        self.address = f"127.0.0.1:{free_port()}"
        server = self.started(Process(self.folder, ["php", "-S", self.address, "-t", root]))
        wait_for(lambda: "started" in server.log, what="PHP")

    def start_server(self):
        settings = {"DBHost": self.folder, "DBName": "postgres", "DBUser": "zabbix",
                    "LogType": "console", "PidFile": self.folder / "pid", "SocketDir": self.folder,
                    "TmpDir": self.folder, "SourceIP": "127.0.0.1", "ListenIP": "127.0.0.1",
                    "CacheUpdateFrequency": 1, "StartTrappers": 0, "StartPingers": 0,
                    "StartDiscoverers": 0, "StartHTTPPollers": 0, "StartProxyPollers": 0,
                    "StartPollers": 2, "StartHistoryPollers": 1, "StartDBSyncers": 1}
        config = self.folder / "server.conf"
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        return self.started(Process(self.folder, ["/usr/sbin/zabbix_server", "-f", "-c", config],
                                    **UNPRIVILEGED))

    def call(self, method, **parameters):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters,
                "auth": self.token}
        request = urllib.request.Request(f"http://{self.address}/api_jsonrpc.php",
                                         json.dumps(body).encode(),
                                         {"Content-Type": "application/json-rpc"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            answer = json.load(response)
        assert "error" not in answer, answer["error"]
        return answer["result"]
