"""hcactl topology path on a simulated fabric that opensm has routed, beside ibtracert."""
import json
import re

import pytest

import harness
import ibsim
from topology_fabrics import Files, hcactl_on, small, xdr

LINEAR_FORWARDING_TABLE = 0x19


def routes(simulator, *words, status=0):
    result = hcactl_on(simulator, "path", "--json", *words)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)["routes"]


def pairs(simulator, *words):
    return [" ".join(f"{route[end]['system']}/{route[end]['chip']}" for end in ("from", "to"))
            for route in routes(simulator, *words)]


def assert_as_ibtracert(simulator, found):
    lids = simulator.folder / "pairs"
    lids.write_text("".join(f"{route['from']['lid']} {route['to']['lid']}\n" for route in found))
    traces = simulator.run("ibtracert", "--ports-file", lids, timeout=600).stdout.split("From ")[1:]
    assert len(traces) == len(found)
    for route, trace in zip(found, traces):
        hops = re.findall(r"\[(\d+)\] -> .*?\[(\d+)\] lid (\d+)", trace)
        assert [(cable["from"]["port"], cable["to"]["port"], cable["to"]["lid"])
                for cable in route["cables"]] == [tuple(map(int, hop)) for hop in hops]


@pytest.fixture
def tree(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=2, hosts_per_leaf=2, spines=2)))


def test_every_route_is_the_one_that_ibtracert_finds(folder, started):
    fabric = small()
    wide = fabric.switch("wide", 72)
    fabric.link(wide, 72, fabric.find("edge")[0], 5)
    for number in range(70):  # so that the tables have a second block
        fabric.host(f"x{number}", on=wide)
    simulator = started(ibsim.Simulator(folder, fabric.dump()))
    found = [route for ends in [("[he]*", "[he]*"), ("h1", "x*"), ("core", "x69")]
             for route in routes(simulator, *ends)]
    assert len(found) == 8 * 7 + 2 * 70 + 2 * 10
    assert_as_ibtracert(simulator, found)


@pytest.mark.shared
def test_every_route_of_a_real_fabric_is_the_one_that_ibtracert_finds(folder, started):
    simulator = started(ibsim.Simulator(folder, harness.SHARED / "topology/sx6036.ibnd"))
    found = routes(simulator, "*", "*")
    assert len(found) >= 144 * 143
    # ibtracert takes over a minute for all. The hosts of one switch share their routes from there.
    ways = {(route["cables"][0]["to"]["guid"], route["to"]["lid"]): route for route in found}
    assert_as_ibtracert(simulator, list(ways.values()))


def test_the_cables_each_way_with_their_names(tree):
    result = hcactl_on(tree, "path", "h0", "h1")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == """\
From h0/mlx5_0 port 1 to h1/mlx5_0 port 1:
  0x0002c90300000700/1    h0/mlx5_0 port 1 -> leaf0/U1 port 1, 4x EDR
  0x0002c90300000700/2    leaf0/U1 port 2 -> h1/mlx5_0 port 1, 4x EDR

From h1/mlx5_0 port 1 to h0/mlx5_0 port 1:
  0x0002c90300000700/2    h1/mlx5_0 port 1 -> leaf0/U1 port 2, 4x EDR
  0x0002c90300000700/1    leaf0/U1 port 1 -> h0/mlx5_0 port 1, 4x EDR

These are the routes in the switches' tables; with adaptive routing, packets may take others.
"""
    uplink = routes(tree, "h0", "h2")[0]["cables"][1]
    assert uplink["cable"] == f"{uplink['to']['guid']}/1" and uplink["to"]["system"][:5] == "spine"


def test_a_plan_gives_racks_and_labels(folder, tree):
    plan = Files(folder).put("plan", "Rack,StartDevice,StartPort,EndDevice,EndPort,Label\n"
                                     "R1,leaf0,Port 1,h0 mlx5_0,Port 1,C-1\n")
    assert '-> leaf0 Port 1 (rack R1), 4x EDR, cable "C-1"\n' in hcactl_on(
        tree, "path", "--plan", plan, "h0", "h1").stdout
    end = routes(tree, "--plan", plan, "h0", "h1")[0]["cables"][0]["to"]
    assert (end["connector"], end["rack"], end["label"]) == ("Port 1", "R1", "C-1")


def test_a_lane_has_its_cable_s_name_and_the_plan_s_words(folder, started):
    fabric = xdr()
    fabric.remove([chip for chip in fabric.chips if chip.name == "RT"])
    simulator = started(ibsim.Simulator(folder, fabric.dump().replace("XDR", "HDR")))
    plan = Files(folder).put("plan", "Rack,StartDevice,StartPort,EndDevice,EndPort,Label\n"
                                     "R1,top,Port sw1p1,node1 mlx5_0,Port 1,C-1\n"
                                     "R1,top,Port sw1p2,node2 mlx5_0,Port 1,C-2\n")
    cable = routes(simulator, "--plan", plan, "node1", "node2")[0]["cables"][1]
    assert cable["cable"] == f"0x{fabric.find('leaf1')[0].system_guid:016x}/2"
    assert [cable["from"][key] for key in ("system", "chip", "cage", "rack", "label")] == [
        "top", "U1", "1/2", "R1", "C-2"]


def test_each_way_to_name_an_end(tree):
    [route, _] = routes(tree, "h0", "h3")
    for word in ("H3", "h3.cluster.example", "h3/mlx5_0", "h3/mlx5_0/1", "h3 mlx5_0", "h[3-9]",
                 route["to"]["guid"], hex(int(route["to"]["guid"], 16) + 1), route["to"]["lid"]):
        assert routes(tree, "h0", str(word))[0] == route, word
    for words, complaint in [(("h0", "h9"), "the name, GUID or LID 'h9'"), (("h0",), "needs FROM"),
                             (("", "h0"), "LID ''"), (("h0", "h0"), "the same port")]:
        result = hcactl_on(tree, "path", *words)
        assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr


def test_hosts_with_several_adapters_are_paired_by_rail(folder, started):
    net = ibsim.Net()
    names = ["a mlx5_0", "a mlx5_1", "b.example mlx5_0", "b.example mlx5_1"]
    hosts = [net.host(f"n{number}", name) for number, name in enumerate(names)]
    net.switch("leaf")
    for port, host in enumerate(hosts, 1):
        net.link("leaf", port, host, 1)
    simulator = started(ibsim.Simulator(folder, net))
    assert pairs(simulator, "a", "b")[::2] == ["a/mlx5_0 b.example/mlx5_0",
                                               "a/mlx5_1 b.example/mlx5_1"]
    assert pairs(simulator, "a/mlx5_1", "b")[::2] == ["a/mlx5_1 b.example/mlx5_0",
                                                      "a/mlx5_1 b.example/mlx5_1"]
    assert pairs(simulator, "a", "a") == ["a/mlx5_0 a/mlx5_1", "a/mlx5_1 a/mlx5_0"]


def test_a_route_over_a_pulled_cable_is_broken_until_the_manager_sweeps(tree):
    uplink = routes(tree, "h0", "h2")[0]["cables"][1]["from"]["port"]
    tree.unlink("leaf0", uplink)
    route = routes(tree, "h0", "h2", status=1)[0]
    assert route["problem"] == f"the route leads to leaf0/U1 port {uplink}, which is down"
    assert len(route["cables"]) == 1
    tree.console(f'ReLink "leaf0"[{uplink}]')
    route = routes(tree, "h0", "h2", status=1)[0]
    assert route["problem"].endswith("is up, but no subnet manager has made it active")
    tree.sweep()
    assert len(routes(tree, "h0", "h2")[0]["cables"]) == 4


def test_a_switch_that_withholds_its_table_hides_no_other_route(tree):
    tree.drop("leaf1", attribute=LINEAR_FORWARDING_TABLE)
    found = {route["to"]["system"]: route.get("problem")
             for route in routes(tree, "h0", "h[12]", status=1)[::2]}
    assert found["h1"] is None and found["h2"].startswith("leaf1/U1 did not tell its route to LID")


def test_a_fabric_without_a_subnet_manager_has_no_routes(folder, started):
    simulator = started(ibsim.Simulator(folder, ibsim.fat_tree(), subnet_manager=False))
    result = hcactl_on(simulator, "path", "h0", "h1")
    assert result.returncode == 1
    assert "  broken: h1/mlx5_0 port 1 has no LID; is a subnet manager running?\n" in result.stdout


def test_the_key_file_is_read_once_and_a_bad_one_stops_every_query(tree):
    result = tree.run(harness.BUILD / "hcactl", "topology", "path", "--m-key-file=/dev/stdin",
                      "h0", "h3", input="m_key 0x1234\r\n")
    assert result.returncode == 0 and "leaf1" in result.stdout, result.stderr
    (tree.folder / "key").write_text("\nm_key 12ab\n")
    result = hcactl_on(tree, "count", "--m-key-file=key")
    assert (result.returncode, result.stdout) == (2, "")
    assert "key:2: the key is not" in result.stderr
