"""The status page's view of the fabric, in Chromium."""
import itertools

import pytest

import firmware
import ibsim
from desk import FABRIC_PHY, PHY, BitErrors
from fabric_watch import Watch
from test_desk_page import MARKUP, browser, on_a_phone, page, texts, wait_text  # noqa: F401

pytestmark = pytest.mark.slow


def boxes(page):  # noqa: F811
    return page.execute_script("""
        return [...document.querySelectorAll("#fabric-picture g")].map(each => {
            const rect = each.querySelector("rect"), box = rect.getBoundingClientRect();
            return {name: each.firstChild.textContent.split(",")[0], x: box.x, y: box.y,
                    width: box.width, height: box.height, fill: getComputedStyle(rect).fill};
        })""")


def test_the_view_has_the_facts_what_waits_and_names_as_text(
        exporter, folder, started, page):  # noqa: F811
    net = ibsim.fat_tree(spines=2)
    net.nodes["leaf1"]["description"] = MARKUP
    fabric = started(ibsim.Simulator(folder, net))
    started(fabric.manager("h1"))
    (folder / "plan").write_text(fabric.run("ibnetdiscover").stdout)
    seen = Watch(exporter, folder, fabric, f"--collector.fabric.plan={folder}/plan",
                 "--collector.fabric.persistence=1000")
    page.get(seen.daemon.url)
    wait_text(page, "#fabric-facts", r"8 chips\s+8 cables\s+h1 master\s+\S+/plan[\s\S]+16 ports in")
    fabric.unlink("h3")
    fabric.set_counters("leaf1", 3, SymbolErrorCounter=500)
    wait_text(page, "#fabric-pending", r"wait to be confirmed \(1\)\s+system h3 is missing")
    wait_text(page, "#fabric-worst", "<img src=x.*link_errors.*500 symbol errors")
    with on_a_phone(page):
        widths = page.execute_script("""
            const card = document.querySelector("#fabric .card");
            return [card.clientWidth, card.scrollWidth,
                    card.querySelector("#fabric-worst td").offsetWidth]""")
        assert max(widths) == min(widths)  # nothing is cut off, and a cable's name has a whole line
    assert (texts(page, "img"), page.get_log("browser")) == ([], [])


def test_a_fault_of_the_hosts_own_cable_is_listed_once_and_marks_both_views(
        exporter, folder, started, page):  # noqa: F811
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), host="h0"))
    daemon = exporter("--no-collector.openmp", "--collector.fabric",
                      "--collector.fabric.interval=200ms", "--collector.fabric.timeout=10s",
                      prefix=fabric.prefix)
    page.get(daemon.url)
    wait_text(page, "#fabric-facts", "ports in")
    fabric.set_counters("h0", 1, SymbolErrorCounter=500)
    wait_text(page, "#ports [data-key=State]", "link_errors")
    wait_text(page, "#fabric-worst", "cable between leaf0/U1 port 1 and h0")
    assert texts(page, "#conditions")[0].count("500 symbol errors") == 1


def test_a_port_and_both_ends_of_a_bad_cable_show_their_modules(
        exporter, folder, started, page):  # noqa: F811
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), host="h0"))
    registers = started(firmware.Firmware(fabric))
    registers.module("h0", 1, serial="<img src=x>", celsius=61.5, received=(1000, 2000, 500, 1000))
    registers.module("leaf1", 3, serial="LEAF-END", received=(1500, 1500, 0, 1500))
    registers.module("spine0", 2, serial="SPINE-END")
    started(BitErrors(registers, "h0", 1))
    page.get(exporter("--no-collector.openmp", "--collector.fabric", *PHY, *FABRIC_PHY,
                      "--collector.fabric.interval=500ms", "--collector.fabric.timeout=10s",
                      prefix=fabric.prefix).url)
    wait_text(page, "#modules", r"ibsim0/1\s+EXAMPLE OSFP-400G\s+.*30 m\s+<img src=x>\s+61.5 °C\s+"
              r"0.0, 3.0, -3.0, 0.0 dBm\s+2.0, 2.0, 2.0, 2.0 dBm\s+2.0e-6 raw\s+2.0e-9 effective")
    wait_text(page, "#fabric-worst", "spine0/U1 port 2 and leaf1/U1 port 3.*module_alarm")
    wait_text(page, "#fabric-modules", r"spine0/U1/2[\s\S]*SPINE-END[\s\S]*leaf1/U1/3[\s\S]*"
              r"LEAF-END\s+50 °C\s+1.8, 1.8, (dark|-40.0), 1.8 dBm")
    wait_text(page, "#fabric-modules", r"h0/mlx5_0/1[\s\S]*2.0e-9 effective")
    assert "h1/" not in texts(page, "#fabric-modules")[0]
    assert (texts(page, "img"), page.get_log("browser")) == ([], [])


def test_four_hundred_switches_stay_apart_by_tier_with_the_bad_cable_in_colour(
        exporter, folder, started, page):  # noqa: F811
    net = ibsim.Net()
    hosts = [net.host(f"h{number}") for number in range(200)]
    for core in range(40):
        net.switch(f"core{core}", 20)
    for pod in range(20):
        for spine in range(8):
            name = net.switch(f"spine{8 * pod + spine}", 15)
            for up in range(5):
                net.link(name, 11 + up, f"core{5 * spine + up}", pod + 1)
        for leaf in range(10):
            name = net.switch(f"leaf{10 * pod + leaf}", 9)
            net.link(name, 9, hosts[10 * pod + leaf], 1)
            for spine in range(8):
                net.link(name, spine + 1, f"spine{8 * pod + spine}", leaf + 1)
    seen = Watch(exporter, folder, started(ibsim.Simulator(folder, net)), interval="500ms")
    seen.fabric.set_counters("leaf77", 3, SymbolErrorCounter=52000)
    page.get(seen.daemon.url)
    wait_text(page, "#fabric-worst", "spine58/U1 port 8 and leaf77/U1 port 3")
    drawn = boxes(page)
    assert len(drawn) == 400 and all(min(box["width"], box["height"]) >= 10 for box in drawn)
    assert not any(abs(one["x"] - other["x"]) < one["width"]
                   and abs(one["y"] - other["y"]) < one["height"]
                   for one, other in itertools.combinations(drawn, 2))
    downwards = [box["name"].rstrip("0123456789") for box in sorted(drawn, key=lambda b: b["y"])]
    assert [tier for tier, _ in itertools.groupby(downwards)] == ["core", "spine", "leaf"]
    assert {box["name"] for box in drawn if box["fill"] != drawn[0]["fill"]} == {
        "spine58", "leaf77"}
    assert len(texts(page, "#fabric-picture line")) == 1
    assert page.get_log("browser") == []
