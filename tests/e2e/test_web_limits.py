"""What clients can hold is bounded, and the scrape answers meanwhile."""
import contextlib
import http.client
import os
import resource
import select
import socket
import ssl
import time
from pathlib import Path

import pytest

import harness
from accounts import as_user, needs_root, status
from certificates import issue, issue_server
from harness import run, wait_for
from scripted import Script, row

REQUEST = b"GET /metrics HTTP/1.1\r\nHost: node\r\n\r\n"
MOST_CONNECTIONS = 512


@pytest.fixture
def script(folder):
    return Script(folder, row("a", count=7))


@pytest.fixture
def dial():
    """dial(daemon, text) opens a connection that lasts until the test ends, and reads little."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    with contextlib.ExitStack() as stack:
        def connect(daemon, text=b""):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(20)
            client.connect(("127.0.0.1", int(daemon.address.split(":")[1])))
            client.sendall(text)
            return client
        yield connect
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def is_closed(client):
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def count_open(clients):
    return sum(not is_closed(client) for client in clients)


def get(connection):
    connection.request("GET", "/metrics")
    return connection.getresponse().read()


@pytest.mark.parametrize("text", [b"", REQUEST[:20], REQUEST.replace(b"metrics", b"-/healthy")],
                         ids=["silent", "trickling", "idle_after_a_request"])
def test_a_thousand_connections_do_not_keep_the_scraper_out(exporter, script, dial, text):
    daemon = exporter(*script.flags)
    scraper = http.client.HTTPConnection(daemon.address, timeout=20)
    clients = []
    for _ in range(10):
        assert b"scripted_events_total" in get(scraper)  # on the one connection throughout
        clients += [dial(daemon, text) for _ in range(100)]
        assert daemon.scrape().value("scripted_events_total") == 7
    wait_for(lambda: count_open(clients) < MOST_CONNECTIONS, timeout=5)
    assert not is_closed(clients[-1])
    assert daemon.stop() == 0


@pytest.mark.slow  # it waits out the ten seconds
def test_a_trickled_request_is_cut_off_but_a_scraper_may_idle(exporter, script, dial):
    daemon = exporter(*script.flags)
    scraper = http.client.HTTPConnection(daemon.address, timeout=20)
    get(scraper)
    began = time.monotonic()
    client = dial(daemon, REQUEST[:-2] + b"X-Slow: ")
    with contextlib.suppress(ConnectionError):
        wait_for(lambda: is_closed(client) or client.sendall(b"x"), timeout=30)
    assert time.monotonic() - began >= 10
    assert b"scripted_events_total" in get(scraper)


def test_oversized_requests_are_refused_unread(exporter, script, dial):
    daemon = exporter(*script.flags)
    for text, code in [
        (b"GET /" + b"a" * 40000, 414),
        (REQUEST[:-2] + b"Cookie: " + b"a" * 40000, 431),
        (REQUEST[:-2] + b"Content-Length: 1000000000000\r\n\r\n", 413),
        (REQUEST[:-2] + b"Transfer-Encoding: chunked\r\n\r\n", 413),
        (b"POST /metrics HTTP/1.1\r\nHost: node\r\nContent-Length: 1000000000\r\n\r\n", 405),
    ]:
        client = dial(daemon, text)
        assert client.recv(12) == b"HTTP/1.1 %d" % code
    assert daemon.get("/metrics", Cookie="a" * 8000)[0] == 200


def start_large(exporter, script):
    """A daemon whose /metrics is 13 MB, more than a socket buffers, and is new at each round."""
    script.say(*(row(f"{index:0250}", count=1, level=1, alarm=0, text="t")
                 for index in range(8000)))
    return exporter(*script.flags, "--collector.scripted.interval=100ms", "--history.duration=0")


def wait_for_a_round(daemon):
    """Until the collector has read its script twice more."""
    counts = Path(f"/proc/{daemon.children()['scripted']}/io")
    reads = int(counts.read_text().split()[1])
    wait_for(lambda: int(counts.read_text().split()[1]) > reads + 2 * (8000 * 250))


@pytest.mark.unsanitized  # too slow there, and their allocators hold on to what is freed
def test_slow_readers_pin_a_bounded_amount(exporter, script, dial):
    daemon = start_large(exporter, script)
    size = len(daemon.get("/metrics")[2])
    server = daemon.children()["server"]
    before = int(status(server)["VmRSS"].split()[0]) << 10
    readers = []
    for _ in range((256 << 20) // size):
        readers.append(dial(daemon, REQUEST))
        assert readers[-1].recv(12) == b"HTTP/1.1 200"
        wait_for_a_round(daemon)
    assert is_closed(readers[0]) and not is_closed(readers[-1])
    assert (int(status(server)["VmHWM"].split()[0]) << 10) - before < (64 << 20) + 6 * size
    assert len(daemon.get("/metrics")[2]) > size * 0.9


def limit_descriptors(pid, soft):
    uid = int(status(pid)["Uid"].split()[0])  # even root may lack CAP_SYS_RESOURCE
    result = run(*as_user(uid), "prlimit", f"--pid={pid}", f"--nofile={soft}:")
    assert result.returncode == 0, result.stderr


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))


def test_stalled_handshakes_take_no_cpu_and_do_not_keep_the_scraper_out(folder, started, script,
                                                                        dial):
    issue(folder, "ca")
    issue_server(folder, "node")
    (folder / "web.yml").write_text("tls_server_config: {cert_file: node.crt, key_file: node.key}")
    daemon = started(harness.Exporter(folder, *script.flags, "--web.config.file=web.yml"))
    wait_for(lambda: "is serving" in daemon.log)
    clients = [dial(daemon, b"\x16\x03\x01\x02\x00\x01") for _ in range(1000)]
    assert b"hca_exporter_build_info" in get(http.client.HTTPSConnection(
        daemon.address, timeout=20, context=ssl.create_default_context(cafile=folder / "ca.crt")))
    server = daemon.children()["server"]
    before = cpu_ticks(server)
    select.select([clients[-1]], [], [], 1)
    assert cpu_ticks(server) - before < 10
    assert count_open(clients) <= MOST_CONNECTIONS


def test_connections_leave_half_of_a_low_descriptor_limit_free(exporter, script, dial):
    daemon = exporter(*script.flags, prefix=["prlimit", "--nofile=80"])
    clients = [dial(daemon) for _ in range(300)]
    assert daemon.scrape().value("scripted_events_total") == 7
    assert count_open(clients) <= 40


@pytest.mark.unsanitized  # UBSan needs descriptors to check a pointer
def test_out_of_descriptors_it_closes_old_connections_and_never_spins(exporter, script, dial):
    daemon = exporter(*script.flags)
    server = daemon.children()["server"]
    clients = [dial(daemon) for _ in range(20)]
    daemon.scrape()
    limit_descriptors(server, len(os.listdir(f"/proc/{server}/fd")) - 5)
    assert daemon.scrape().value("scripted_events_total") == 7
    assert is_closed(clients[0])

    limit_descriptors(server, 8)  # fewer than it needs without any client
    waiting = dial(daemon, REQUEST)
    wait_for(lambda: count_open(clients) == 0)
    before = cpu_ticks(server)
    assert not select.select([waiting], [], [], 1)[0]
    assert cpu_ticks(server) - before < 20
    limit_descriptors(server, 1024)
    assert waiting.recv(12) == b"HTTP/1.1 200"
    assert daemon.log.count("cannot accept a connection") == 1


@needs_root
@pytest.mark.unsanitized  # the sanitizers make calls of their own
def test_a_cached_scrape_takes_four_system_calls(exporter, script, folder, started):
    """To wait, to read the request, to send the head, and to send the body's pieces."""
    daemon = exporter(*script.flags, "--collector.scripted.interval=1h")
    scraper = http.client.HTTPConnection(daemon.address, timeout=20)
    get(scraper)
    tracer = started(harness.Process(folder, ["strace", "-f", "-c", "-U", "calls", "-o", "calls",
                                              "-p", daemon.children()["server"]]))
    wait_for(lambda: "attached" in tracer.log)
    for _ in range(500):
        get(scraper)
    tracer.stop()
    assert int((folder / "calls").read_text().splitlines()[-1].split()[0]) / 500 < 4.5
