"""--web.config.file: TLS, client certificates and passwords, by curl, Prometheus and hcactl."""
import base64
import http.client
import os
import signal
import ssl
from pathlib import Path

import pytest

import harness
from accounts import needs_root, status
from certificates import bcrypt, issue, issue_client, issue_server
from harness import BUILD, run, wait_for
from prometheus import Prometheus
from scripted import Script, row

PASSWORD = "cor:rect hörse"
TLS = "tls_server_config:\n  cert_file: node.crt\n  key_file: node.key\n"
MUTUAL = TLS + "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n"
USERS = f"basic_auth_users:\n  alice: {bcrypt(PASSWORD)}\n  bob: {bcrypt('other')}\n"
LOGIN = ("--user", f"alice:{PASSWORD}")
REFUSED = 0  # curl's status when no answer came


class Site:
    """A folder of certificates, and the daemon that is configured from it."""

    def __init__(self, folder, started):
        self.folder, self.started = folder / "web", started
        self.folder.mkdir()
        self.path = self.folder / "web.yml"
        self.flags = [*Script(folder, row("a", count=7)).flags, f"--web.config.file={self.path}"]
        issue(self.folder, "ca")
        issue_server(self.folder, "node")
        issue_client(self.folder, "client")

    def configure(self, text):
        draft = self.folder / "draft"
        draft.write_bytes(text if isinstance(text, bytes) else text.encode())
        draft.chmod(0o600)
        draft.rename(self.path)

    def start(self, text, scheme="https"):
        self.configure(text)
        self.daemon = self.started(harness.Exporter(self.folder.parent, *self.flags))
        self.url = f"{scheme}://{self.daemon.address}"
        self.wait_log("is serving")

    def wait_log(self, text):
        wait_for(lambda: text in self.daemon.log or self.daemon.popen.poll() is not None)
        assert text in self.daemon.log

    def curl(self, *options, showing=None, path="/metrics"):
        if showing:
            options += ("--cert", f"{showing}.crt", "--key", f"{showing}.key")
        return int(run("curl", "--silent", "--noproxy", "*", "--cacert", "ca.crt", "--output",
                       os.devnull, "--write-out", "%{http_code}", *options, self.url + path,
                       cwd=self.folder).stdout)

    def connect(self, showing=None):
        context = ssl.create_default_context(cafile=self.folder / "ca.crt")
        if showing:
            context.load_cert_chain(self.folder / f"{showing}.crt", self.folder / f"{showing}.key")
        connection = http.client.HTTPSConnection(self.daemon.address, context=context, timeout=20)
        connection.connect()
        return connection

    def server_name(self):
        connection = self.connect()
        with connection.sock:
            return connection.sock.getpeercert()["subject"][0][0][1]

    def negotiates(self, *options):
        return run("openssl", "s_client", "-connect", self.daemon.address, *options,
                   input="").returncode == 0


@pytest.fixture
def site(folder, started):
    return Site(folder, started)


def get(connection, login=None):
    headers = {"Authorization": b"Basic " + base64.b64encode(login.encode())} if login else {}
    connection.request("GET", "/metrics", headers=headers)
    response = connection.getresponse()
    response.read()
    return response.status


def test_only_tls_1_2_and_later_with_forward_secrecy_is_served(site):
    issue_server(site.folder, "node", kind="rsa")
    site.start(TLS)
    assert site.curl("--tls-max", "1.2") == site.curl("--tlsv1.3") == 200
    assert not site.negotiates("-tls1_1", "-cipher", "ALL:@SECLEVEL=0")
    assert site.negotiates("-tls1_2", "-cipher", "ECDHE-RSA-AES128-GCM-SHA256")
    assert not site.negotiates("-tls1_2", "-cipher", "AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA")
    site.url = site.url.replace("https", "http")
    assert site.curl() == REFUSED


@pytest.mark.parametrize("setting, accepted, refused", [
    ("min_version: TLS13", "-tls1_3", "-tls1_2"),
    ("max_version: TLS12", "-tls1_2", "-tls1_3"),
    ("curve_preferences: [CurveP384]", "-groups P-384", "-tls1_3 -groups X25519"),
    ("cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, "
     "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]", "-tls1_2 -cipher ECDHE-ECDSA-AES256-GCM-SHA384",
     "-tls1_2 -cipher ECDHE-ECDSA-AES128-GCM-SHA256"),
])
def test_versions_curves_and_suites_can_be_narrowed(site, setting, accepted, refused):
    site.start(f"{TLS}  {setting}\n")
    assert site.negotiates(*accepted.split())
    assert not site.negotiates(*refused.split())


def test_a_client_needs_a_valid_client_certificate_from_the_ca(site):
    issue(site.folder, "elsewhere")
    issue_client(site.folder, "stranger", "elsewhere")
    issue_client(site.folder, "expired", prefix=["faketime", "-f", "-60d"])
    issue_client(site.folder, "from_a_leaf", "client")
    issue(site.folder, "middle", "ca")
    issue_client(site.folder, "chained", "middle")
    for name, issuer in (("chained", "middle"), ("from_a_leaf", "client")):
        with open(site.folder / f"{name}.crt", "a") as chain:
            chain.write((site.folder / f"{issuer}.crt").read_text())
    site.start(MUTUAL)
    expected = {"client": 200, "chained": 200, None: REFUSED, "stranger": REFUSED,
                "expired": REFUSED, "from_a_leaf": REFUSED, "node": REFUSED}
    for version in ("1.2", "1.3"):
        assert {name: site.curl("--tls-max", version, showing=name)
                for name in expected} == expected


def test_allowed_names_narrow_the_clients(site):
    names = {"by_address": "DNS:x.test,IP:192.0.2.1", "by_uri": "URI:spiffe://test/a",
             "by_mail": "email:a@x.test", "other": "DNS:monitor.test.x.test"}
    for name, alternatives in names.items():
        issue_client(site.folder, name, names=alternatives)
    site.start(MUTUAL + "  client_allowed_sans: [monitor.test, 192.0.2.1, 'spiffe://test/a', "
                        "a@x.test]\n")
    assert [site.curl(showing=name) for name in ("client", *names)] == [200] * 4 + [REFUSED]


@pytest.mark.parametrize("kind, without, untrusted", [
    ("RequestClientCert", 200, 200), ("RequireAnyClientCert", REFUSED, 200),
    ("VerifyClientCertIfGiven\n  client_ca_file: ca.crt", 200, REFUSED)])
def test_the_weaker_client_policies_work_and_are_warned_of(site, kind, without, untrusted):
    issue(site.folder, "elsewhere")
    issue_client(site.folder, "stranger", "elsewhere")
    site.start(f"{TLS}  client_auth_type: {kind}\n")
    assert (site.curl(), site.curl(showing="stranger")) == (without, untrusted)
    assert "keeps nobody out" in site.daemon.log


def test_every_path_needs_the_password(site):
    site.start(USERS, "http")
    for path in ("/metrics", "/", "/-/healthy", "/api/v1/status", "/nothing"):
        assert site.curl(path=path) == 401
    assert site.curl(*LOGIN) == site.curl("--anyauth", "--user", "bob:other") == 200
    for login in ("alice:other", "alice:", f"bob:{PASSWORD}", f"carol:{PASSWORD}", f":{PASSWORD}"):
        assert site.curl("--user", login) == 401
    assert site.curl("--header", "Authorization: Basic !!") == 401


def test_guessing_is_throttled_and_a_known_password_needs_no_hash(site):
    site.start(f"basic_auth_users: {{alice: {bcrypt(PASSWORD, cost=10)}}}\n", "http")
    connection = http.client.HTTPConnection(site.daemon.address, timeout=20)
    assert get(connection, f"alice:{PASSWORD}") == 200
    assert 429 in (get(connection, f"alice:guess{count}") for count in range(200))
    assert {get(connection, f"alice:{PASSWORD}") for _ in range(50)} == {200}


def test_the_rate_limit_allows_its_burst(site):
    site.start("rate_limit: {interval: 1h, burst: 3}\n", "http")
    assert [site.curl() for _ in range(5)] == [200, 200, 200, 429, 429]
    assert "sets neither TLS nor users" in site.daemon.log


def test_a_renewed_certificate_is_served_though_only_root_may_read_it(site):
    site.folder.chmod(0o700)
    site.start(TLS)
    earlier = site.connect()
    assert site.server_name() == "node" and get(earlier) == 200
    issue_server(site.folder, "renewed")
    (site.folder / "renewed.crt").rename(site.folder / "node.crt")
    wait_for(lambda: site.server_name() == "node" and "keeping the earlier" in site.daemon.log)
    (site.folder / "renewed.key").rename(site.folder / "node.key")
    wait_for(lambda: site.server_name() == "renewed")
    assert get(earlier) == 200
    assert site.daemon.log.count("keeping the earlier") == 1


@needs_root
def test_the_keyholder_opens_no_new_path_and_ends_with_the_server(site):
    site.start(TLS)
    server = site.daemon.children()["server"]
    holder = int(run("pgrep", "-P", server).stdout)
    assert int(status(holder)["CapPrm"], 16) == 1 << 2  # CAP_DAC_READ_SEARCH
    issue_server(site.folder, "secret")
    site.configure(TLS.replace("node", "secret"))
    wait_for(lambda: site.server_name() == "node" and "secret.key: Permission" in site.daemon.log)
    os.kill(server, signal.SIGKILL)
    wait_for(lambda: not Path(f"/proc/{holder}/fd/3").exists())


def test_a_changed_password_or_ca_reaches_open_connections(site):
    site.start(MUTUAL + USERS)
    connection = site.connect("client")
    assert get(connection, f"alice:{PASSWORD}") == 200
    changed = f"basic_auth_users:\n  alice: {bcrypt('new')}\n"
    site.configure(MUTUAL + changed)
    wait_for(lambda: get(connection, f"alice:{PASSWORD}") == 401)
    assert get(connection, "alice:new") == 200
    issue(site.folder, "next")
    site.configure(MUTUAL.replace("ca.crt", "next.crt") + changed)
    with pytest.raises(OSError):
        wait_for(lambda: get(connection, "alice:new") != 200)


@pytest.mark.parametrize("cut", ["", MUTUAL, TLS + USERS])
def test_a_half_written_file_opens_nothing(site, cut):
    site.start(MUTUAL + USERS)
    site.configure(cut)
    wait_for(lambda: site.curl(showing="client") == 401 and "takes a restart" in site.daemon.log)
    assert (site.curl(*LOGIN), site.curl(*LOGIN, showing="client")) == (REFUSED, 200)


@pytest.mark.parametrize("save", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.encode("utf-16"),
    lambda text: f"# Node\n---\n{text}http_server_config:\n  http2: False\n  headers: {{}}\n...\n",
    lambda text: text.replace("RequireAndVerify", "requireandverify").replace("tls_", "TLS_"),
])
def test_the_file_may_be_saved_in_other_ways(site, save):
    site.start(save(MUTUAL + USERS))
    assert [site.curl(*LOGIN), site.curl(showing="client"),
            site.curl(*LOGIN, showing="client")] == [REFUSED, 401, 200]


def test_certificates_may_stand_in_the_file(site):
    def block(name):
        return "|\n    " + (site.folder / name).read_text().replace("\n", "\n    ") + "\n"
    site.start(f"tls_server_config:\n  cert: {block('node.crt')}  key: {block('node.key')}"
               f"  client_ca: {block('ca.crt')}  client_auth_type: RequireAndVerifyClientCert\n")
    assert (site.curl(), site.curl(showing="client")) == (REFUSED, 200)


def test_a_bad_file_is_refused_in_one_line(site):
    for text, complaint in [
        (TLS + "  client_ca_flie: ca.crt\n", "line 4: tls_server_config has no key 'client_ca_fl"),
        (TLS + "  min_version: TLS11\n", "line 4: min_version: expected one of TLS12, TLS13"),
        (TLS + "  key_file: node.key\n", "line 4: key_file is given twice"),
        (TLS + "  client_ca_file: ca.crt\n", "no client would be checked"),
        (TLS + "  client_auth_type: RequireAndVerifyClientCert\n", "needs one of client_ca_file"),
        (TLS + "  client_allowed_sans: [a]\n", "client_allowed_sans needs"),
        (MUTUAL + "  client_allowed_sans: []\n", "line 6: client_allowed_sans: the list is empty"),
        (TLS + "  cipher_suites: [TLS_RSA_WITH_AES_128_CBC_SHA]\n", "none is offered"),
        (TLS.replace("node.key", "client.key"), "are not a PEM certificate and its"),
        (TLS.replace("node.key", "missing.key"), "missing.key: No such file"),
        (TLS.replace("node.key", "/dev/zero"), "larger than 1 MiB"),
        (TLS.replace("  key", "\tkey"), "line 3: not YAML"),
        (TLS + "---\n" + USERS, "line 5: a second document"),
        (MUTUAL.replace("ca.crt", "node.key"), "node.key holds no PEM certificate"),
        ("tls_server_config:\n  min_version: TLS13\n", "needs one of cert_file"),
        ("basic_auth_users:\n  alice: plaintext\n", "line 2: basic_auth_users: alice: expected a"),
        ("basic_auth_users:\n  alice:plaintext\n", "line 2: basic_auth_users: expected lines"),
        ("http_server_config:\n  headers:\n    X-Frame-Options: deny\n", "not implemented"),
        ("[" * 500000, "line 1: the file: expected lines"),
    ]:
        site.configure(text)
        result = run(BUILD / "hca-exporter", "--web.listen-address=127.0.0.1:0", *site.flags)
        [line] = result.stderr.splitlines()
        assert result.returncode == 2 and complaint in line and str(site.path) in line
        assert "plaintext" not in line


def test_prometheus_scrapes_with_a_certificate_and_a_password(site, folder, started):
    site.start(MUTUAL + USERS)
    prometheus = started(Prometheus(folder, [site.daemon.address], job={
        "scheme": "https", "basic_auth": {"username": "alice", "password": PASSWORD},
        "tls_config": {"ca_file": "web/ca.crt", "cert_file": "web/client.crt",
                       "key_file": "web/client.key"}}))
    prometheus.wait_query("scripted_events_total == 7")


def test_hcactl_talks_to_such_a_daemon(site):
    site.start(MUTUAL + USERS)
    (site.folder / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    flags = {"url": site.url, "tls.ca-file": "ca.crt", "tls.cert-file": "client.crt",
             "tls.key-file": "client.key", "auth.user": "alice", "auth.password-file": "password"}

    def check(changes):
        result = run(BUILD / "hcactl", "check", cwd=site.folder, *(
            f"--{name}={value}" for name, value in {**flags, **changes}.items() if value))
        return result.returncode, result.stdout + result.stderr

    assert "collector hca: collector_off" in check({})[1]  # which only the daemon can say
    for changes, complaint in [
        ({"tls.ca-file": None}, "certificate"),
        ({"tls.cert-file": None, "tls.key-file": None}, site.url),
        ({"auth.user": "bob"}, "HTTP 401"),
        ({"auth.password-file": None}, "go together"),
        ({"tls.key-file": "missing"}, "--tls.key-file=missing: No such file"),
        ({"url": site.url.replace("//", "//alice:hunter2@")}, "use --auth.user"),
    ]:
        code, output = check(changes)
        assert code == 3 and complaint in output and "hunter2" not in output
