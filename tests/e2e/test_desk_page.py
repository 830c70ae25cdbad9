"""The status page, in Chromium."""
import contextlib
import os
import re
import shutil
import signal
import statistics

import pytest

import desk
import harness
import ibsim
import openmp_rig
from certificates import bcrypt
from desk import Node, Traffic
from scripted import Script, row

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    driver = desk.chromium()
    yield driver
    driver.quit()


@pytest.fixture
def page(browser):
    browser.get("about:blank")
    browser.get_log("browser")
    return browser


def texts(page, selector):
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)", selector)


def wait_text(page, selector, pattern):
    harness.wait_for(lambda: re.search(pattern, "\n".join(texts(page, selector))), 40, pattern)


def test_the_page_is_whole_and_allows_nothing_else(exporter):
    status, headers, body = exporter().get("/")
    assert (status, headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    for part in (harness.SOURCE / "src/http").glob("page*.*s"):
        assert part.read_bytes() in body
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.slow
def test_conditions_come_first_and_ports_have_sparklines(folder, exporter, started, page):
    node = Node(folder, exporter, 3, "--rate.window=5s")
    started(Traffic(node.ports[:1], lambda index, seconds: (200, 0)))
    page.get(node.daemon.url)
    wait_text(page, "header", r"OK[\s\S]*3 of 3 ports active")
    node.damage(1)
    node.take_down(2)
    wait_text(page, "#conditions",
              r"critical\s+mlx5_2 port 1\s+.*since .*\s+down.*cable.*\s+warning\s+mlx5_1")
    assert page.title.startswith("CRITICAL ")
    assert texts(page, "#ports td b") == ["mlx5_2/1", "mlx5_1/1", "mlx5_0/1"]
    wait_text(page, "#ports", r"500 symbol[\s\S]*\b(19|20)\d Gb/s\npeak")

    def usual_height():
        line = page.execute_script("return document.querySelector("
                                   "'tr:last-child .transmit .area + path').getAttribute('d')")
        return statistics.median(float(y) for y in re.findall(r",([\d.]+)", line))
    harness.wait_for(lambda: 45 < usual_height() < 57, 60)  # half of the link's rate
    assert page.get_log("browser") == []


@pytest.mark.slow
def test_a_port_names_its_cables_other_end(folder, exporter, started, page):
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), host="h1"))
    page.get(exporter("--no-collector.openmp", prefix=fabric.prefix).url)
    wait_text(page, "#ports td:last-child", r"^leaf0\nU1 port 2$")


@pytest.mark.slow
def test_the_names_of_devices_and_jobs_stay_text(folder, exporter, started, page):
    program = shutil.copy(openmp_rig.build("gcc"), folder / "<img src=x>")
    started(openmp_rig.Job(folder, program, "lock_order"))
    tree = desk.sysfs.Tree(folder / "sys")
    port = tree.add(MARKUP).port
    page.get(exporter(tree.flag, *desk.QUICK, *openmp_rig.FLAGS[1:]).url)
    port.down()
    wait_text(page, "#conditions", re.escape(MARKUP))
    wait_text(page, "#ports", re.escape(MARKUP))
    wait_text(page, "#jobs", r"deadlocked\s+<img src=x>")
    assert (texts(page, "img"), page.get_log("browser")) == ([], [])
    with pytest.raises(Exception, match="TrustedHTML"):
        page.execute_script("document.body.innerHTML = '<b>'")


@pytest.mark.slow
def test_a_dead_collector_or_daemon_is_unknown_until_it_returns(folder, exporter, started, page):
    script = Script(folder, row("a", alarm=0))
    daemon = exporter(*script.flags)
    page.get(daemon.url)
    wait_text(page, "#ports", "unknown: the hca collector is off")
    script.say("crash")
    wait_text(page, "body", r"^UNKNOWN[\s\S]*collector_down")
    script.say(row("a", alarm=0))
    daemon.stop()
    wait_text(page, "#failure:not([hidden])", "does not answer")
    assert texts(page, "#verdict") == ["UNKNOWN"]
    started(harness.Process(folder, daemon.popen.args))
    wait_text(page, "#verdict", "OK")
    assert texts(page, "#failure:not([hidden])") == []


@pytest.mark.slow
def test_a_selected_name_stays_selected_while_its_row_changes_and_moves(folder, exporter, page):
    node = Node(folder, exporter, 3)
    page.get(node.daemon.url)
    wait_text(page, "#ports", "mlx5_2/1")
    page.execute_script(
        "getSelection().selectAllChildren(document.querySelector('#ports tr:last-child td b'))")
    node.take_down(2)
    wait_text(page, "#ports tbody tr:first-child", r"mlx5_2/1[\s\S]*down")
    assert page.execute_script("return getSelection().toString()") == "mlx5_2/1"


@pytest.mark.slow
def test_a_port_shows_its_present_rate_and_the_errors_that_it_has_really_had(
        folder, exporter, started, page):
    node = Node(folder, exporter, 1, "--rate.window=10m")
    traffic = started(Traffic(node.ports, lambda index, seconds: (200, 0)))
    node.ports[0].add("counters/symbol_error", 100)
    page.get(node.daemon.url)
    wait_text(page, "#ports", r"\d Gb/s\npeak[\s\S]*100 symbol \+100 in 600 s")
    traffic.stop()
    node.take_down(0)
    wait_text(page, "#ports [data-key=Transmit]", r"^0 b/s\npeak [\d.]+ [GT]b/s")


def badge(page):
    return page.execute_script("const badge = document.getElementById('verdict');"
                               "return [badge.innerText, badge.className]")


@pytest.mark.slow
def test_the_badge_is_not_green_without_a_link_or_a_collector(folder, exporter, page):
    tree = desk.sysfs.mlx5(folder / "sys", 2)
    for device in tree.devices.values():
        device.port.down()
    page.get(exporter(tree.flag, *desk.QUICK, "--no-collector.openmp").url)
    wait_text(page, "header", "0 of 2 ports active")
    assert badge(page) == ["OK, but no active port", "badge notice"]
    page.get(exporter("--no-collector.hca", "--no-collector.openmp").url)
    wait_text(page, "#conditions", "collector_off")
    assert badge(page) == ["UNKNOWN", "badge unknown"]
    page.get(exporter(*Script(folder, row("a", alarm=0)).flags).url)
    wait_text(page, "#verdict", "^OK")
    assert badge(page) == ["OK, but no port is watched", "badge notice"]


@pytest.mark.slow
def test_a_deadlock_marks_the_badge_and_a_stopped_job_is_not_running(
        folder, exporter, started, page):
    hung, stopped = (started(openmp_rig.Job(folder, openmp_rig.build("gcc"), "lock_order"))
                     for _ in range(2))
    page.get(exporter(*openmp_rig.FLAGS).url)
    wait_text(page, "#jobs", f"pid {stopped.pid}\\b")
    stopped.popen.send_signal(signal.SIGSTOP)
    wait_text(page, f'#jobs tr[data-key*="\t{stopped.pid}\t"] [data-key=State]', "stopped$")
    wait_text(page, f'#jobs tr[data-key*="\t{hung.pid}\t"] [data-key=State]', "^deadlocked$")
    assert re.match("OK, but .*deadlocked", page.title) and badge(page)[1] == "badge notice"


@pytest.mark.slow
def test_a_hung_collector_is_not_blamed_on_its_adapters(folder, exporter, page):
    node = Node(folder, exporter, 2)
    page.get(node.daemon.url)
    wait_text(page, "#verdict", "^OK$")
    collector = node.daemon.children()["hca"]
    os.kill(collector, signal.SIGSTOP)
    seen = set()

    def is_restarted():
        seen.update(texts(page, "#conditions td b"))
        return node.daemon.scrape().value("hca_exporter_collector_restarts_total", collector="hca")
    harness.wait_for(is_restarted, 60)
    assert "collector_down" in seen and not any("mlx5" in text for text in seen)


@pytest.mark.slow
def test_a_daemon_that_wants_a_password_is_not_called_silent(folder, exporter, started, page):
    daemon = exporter("--no-collector.hca", "--no-collector.openmp")
    page.get(daemon.url)
    wait_text(page, "#conditions", "collector_off")
    daemon.stop()
    (folder / "web.yml").write_text(f"basic_auth_users:\n  alice: {bcrypt('secret')}\n")
    started(harness.Process(folder, [*daemon.popen.args, f"--web.config.file={folder}/web.yml"]))
    wait_text(page, "#failure", "wants a user and password")


def in_view(page, selector):
    """Whether it is on the screen from side to side, with nothing but a scroll bar over it."""
    return page.execute_script("""
        const each = document.querySelector(arguments[0]), box = each.getBoundingClientRect();
        return [box.left + 1, box.left + box.width / 2, box.right - 12].every(x =>
            each.contains(document.elementFromPoint(x, box.top + box.height / 2)))""", selector)


@contextlib.contextmanager
def on_a_phone(page):
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                         {"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": True})
    try:
        yield
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.slow
def test_a_node_of_128_adapters_with_126_down_can_be_read(folder, exporter, page):
    node = Node(folder, exporter, 128, "--collector.hca.hold=0", quick=())
    node.damage(127)
    for port in node.ports[:126]:
        port.down()
    page.get(node.daemon.url)
    wait_text(page, "#conditions", r"mlx5_0 [\s\S]*mlx5_3 .*\n.*\nand 122 more")
    assert "126 down, link_errors" in page.title and in_view(page, "#conditions tr.warning b")

    def refreshes():
        """The size on the wire of each answer, for each whole refresh."""
        answers = page.execute_script("return performance.getEntriesByType('resource')"
                                      ".map(each => [each.name, each.transferSize])")
        starts = [index for index, (name, _) in enumerate(answers) if "brief" in name]
        return [[size for _, size in answers[start:end]] for start, end in zip(starts, starts[1:])]
    sizes = harness.wait_for(lambda: refreshes()[1:], 60)[-1]
    assert len(sizes) == 5 and sum(sizes) < 30_000, sizes

    page.execute_script("const card = document.getElementById('ports'); card.focus();"
                        "card.scrollIntoView({block: 'center'}); card.scrollTop = 3000")
    assert page.execute_script("return document.activeElement.id") == "ports"
    assert in_view(page, "#ports th") and not in_view(page, "#ports td b")

    page.find_element("id", "filter").send_keys("MLX5_12 down")
    assert texts(page, "#ports td b") == [f"mlx5_{number}/1" for number in [12, *range(120, 126)]]
    assert "link_errors" not in texts(page, "#conditions")[0]

    with on_a_phone(page):
        page.execute_script("document.querySelector('#ports tbody tr')"
                            ".scrollIntoView({block: 'center'})")
        for cell in ("Port", "State", "Transmit", "Receive", "Errors"):
            assert in_view(page, f"#ports [data-key={cell}]"), cell

    node.daemon.stop()
    wait_text(page, "#failure", "does not answer")
    page.execute_script("scrollTo(0, document.body.scrollHeight)")
    assert page.execute_script("return scrollY") > 0 and in_view(page, "#failure")
