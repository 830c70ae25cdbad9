"""The status page, in Chromium."""
import re
import shutil
import statistics

import pytest

import desk
import harness
import ibsim
import openmp_rig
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
    for part in ("page.js", "page_fabric.js", "page.css"):
        assert (harness.SOURCE / "src/http" / part).read_bytes() in body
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
