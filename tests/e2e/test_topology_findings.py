"""What hcactl topology diff says of each kind of fault, and what it leaves unsaid."""
import json
import xml.etree.ElementTree as ElementTree

import pytest

import harness
from topology_fabrics import Fabric, Files, hcactl, small


class Scene:
    """A fabric to break, and its plans from before that."""

    def __init__(self, folder, fabric):
        self.files = Files(folder)
        self.fabric = fabric
        self.plans = {kind: getattr(fabric, kind)()
                      for kind in ("topo", "dump", "port_list", "cable_list")}

    def chip(self, *names):
        return self.fabric.find(*names)[0]

    def diff(self, plan="topo", preamble="", **options):
        return self.files.diff(self.plans.get(plan, plan), preamble + self.fabric.dump(),
                               ibnl=self.fabric.definition, **options)

    def run(self, flag, plan="topo"):
        result = self.files.run("diff", self.plans[plan], self.fabric.dump(), flag,
                                ibnl=self.fabric.definition)
        assert result.stderr == ""
        return result


@pytest.fixture(params=[True, False], ids=["managed", "unmanaged"])
def scene(folder, request):
    return Scene(folder, small(managed=request.param))


@pytest.fixture
def managed(folder):
    return Scene(folder, small())


def lost_query(*hops):
    return (f"src/query_smp.c:195; umad (DR path slid 0; dlid 0; 0,{','.join(map(str, hops))} "
            "Attr 0x11:0) bad status 110; Connection timed out\n")


@pytest.mark.parametrize("plan", ["topo", "dump", "port_list", "cable_list"])
def test_a_fabric_as_planned_has_no_findings(scene, plan):
    assert scene.diff(plan) == []


def test_a_missing_spine_board_is_one_finding(scene):
    scene.fabric.remove(scene.fabric.find("core", "S02"))
    assert scene.diff() == ["board spine2 of system core is missing"]
    assert json.loads(scene.run("--json").stdout) == [
        {"kind": "missing_board", "message": "board spine2 of system core is missing",
         "system": "core", "board": "spine2"}]


def test_a_missing_leaf_board_explains_its_hosts_and_cables(scene):
    scene.fabric.remove(scene.fabric.find("core", "L02"))
    assert scene.diff() == ["board leaf2 of system core is missing"]


def test_one_chip_of_a_board_is_a_chip(scene):
    scene.fabric.remove(scene.fabric.find("core", "S01", "U2"))
    assert scene.diff() == ["chip U2 of board spine1 of system core is missing"]


def test_a_missing_switch_explains_its_hosts(scene):
    scene.fabric.remove(scene.fabric.find("edge"))
    assert scene.diff() == ["system edge is missing"]


def test_without_spines_the_leaves_behind_them_are_not_blamed(scene):
    scene.fabric.remove([chip for chip in scene.fabric.chips if chip.board.startswith("S")])
    assert scene.diff() == [f"board spine{n} of system core is missing" for n in (1, 2)]


def test_a_missing_host_is_told_with_its_port(scene):
    scene.fabric.remove(scene.fabric.find("h4"))
    assert scene.diff() == ["system h4 is missing from core L2/P5"]


def test_leaf1_is_not_leaf10(folder):
    fabric = Fabric()
    for number, leaf in enumerate(fabric.director("core", leaves=11, spines=2)[::-1]):
        fabric.host(f"h{number}", on=leaf)
    scene = Scene(folder, fabric)
    fabric.remove(fabric.find("core", "L01"))
    assert scene.diff() == ["board leaf1 of system core is missing"]
    assert scene.diff(scene.plans["topo"].replace("Big core", "Big core CFG: leaf1=R", 1)
                      .replace("   L1/P1 ", "#")) == []


def test_missing_cables_and_backplane_links(scene):
    scene.fabric.pull(scene.chip("edge"), 8)
    scene.fabric.pull(scene.chip("core", "L03"), 5)
    assert scene.diff() == [
        "cable between core L2/P2 and edge P8 is missing",
        "internal link between core/leaf3/U1 port 5 and core/spine1/U1 port 5 is missing"]


def test_swapped_cables_say_where_each_is_and_belongs(scene):
    scene.fabric.swap(scene.chip("h2"), 1, scene.chip("h5"), 1)
    assert scene.diff() == ["cable from h2 mlx5_0/P1 is in core L3/P1 but belongs in core L1/P5",
                            "cable from h5 mlx5_0/P1 is in core L1/P5 but belongs in core L3/P1"]


def test_the_cable_of_the_discovering_host_may_be_swapped_too(scene):
    scene.fabric.swap(scene.chip("h1"), 1, scene.chip("h6"), 1)
    assert scene.diff() == ["cable from h1 mlx5_0/P1 is in core L3/P5 but belongs in core L1/P1",
                            "cable from h6 mlx5_0/P1 is in core L1/P1 but belongs in core L3/P5"]


def test_a_host_swapped_with_an_uplink_does_not_make_a_nameless_spine_a_leaf(folder):
    fabric = Fabric(managed=False)
    leaves, spines = ([fabric.switch(f"{level}{n}", 8) for n in (1, 2)] for level in "LS")
    for number, leaf in enumerate(leaves, 1):
        fabric.host(f"h{number}", on=leaf)
        for port, spine in enumerate(spines, 4):
            fabric.link(leaf, port, spine, number)
    scene = Scene(folder, fabric)
    fabric.swap(scene.chip("h2"), 1, leaves[0], 4)
    assert scene.diff() == ["cable from L1 P4 is in L2 P1 but belongs in S1 P1",
                            "cable from h2 mlx5_0/P1 is in S1 P1 but belongs in L2 P1"]


def test_a_plug_in_the_next_port_is_one_wrong_cable(scene):
    edge = scene.chip("edge")
    scene.fabric.link(edge, 6, *scene.fabric.pull(edge, 7))
    assert json.loads(scene.run("--json").stdout) == [
        {"kind": "wrong_cable", "system": "core", "board": "leaf1", "chip": "U1", "port": 2,
         "connector": "L1/P2", "peer_system": "edge",
         "message": "cable from core L1/P2 is in edge P6 but belongs in edge P7"}]


def test_width_and_speed_are_checked_where_the_plan_gives_them(scene):
    scene.fabric.degrade(scene.chip("h3"), 1, "1xFDR")
    cable = "cable between core L2/P1 and h3 mlx5_0/P1 runs at"
    assert scene.diff() == [f"{cable} 1x, not 4x", f"{cable} FDR, not EDR"]
    assert scene.diff(scene.plans["topo"].replace("-4x-25G->", "-25G->")) == [
        f"{cable} FDR, not EDR"]
    assert scene.diff(scene.plans["topo"].replace("-4x-25G->", "->")) == []


def test_10g_is_qdr_or_fdr10_but_a_dump_tells_them_apart(folder):
    fabric = Fabric()
    fabric.link(fabric.host("h"), 1, fabric.switch("s"), 3, "4xQDR")
    scene = Scene(folder, fabric)
    fabric.degrade(fabric.origin, 1, "4xFDR10")
    assert scene.diff() == []
    assert scene.diff("dump") == [
        "cable between s/U1 port 3 and h/mlx5_0 port 1 runs at FDR10, not QDR"]


def test_extra_systems_chips_and_cables(scene):
    fabric, edge = scene.fabric, scene.chip("edge")
    fabric.host("e1", "mlx5_1", on=(edge, 3))
    fabric.link(edge, 4, scene.chip("core", "L03"), 4)
    fabric.managed = True
    stray = fabric.switch("stray")
    fabric.link(stray, 1, edge, 5)
    fabric.host("behind", on=stray)
    assert scene.diff() == ["system stray is on edge P5, but not in the plan",
                            "adapter mlx5_1 of system e1 is on edge P3, but not in the plan",
                            "cable between core L3/P4 and edge P4 is not in the plan"]
    assert [finding["kind"] for finding in json.loads(scene.run("--json").stdout)] == [
        "extra_system", "extra_chip", "extra_cable"]


def test_a_board_in_a_slot_that_should_be_empty_is_named(scene):
    plan = scene.plans["topo"].replace("Big core\n", "Big core CFG: spine2=R\n")
    assert scene.diff(plan) == ["board spine2 of system core is not in the plan"]
    assert scene.files.diff(plan, plan, ibnl=scene.fabric.definition) == []
    scene.fabric.remove(scene.fabric.find("core", "S02"))
    assert scene.diff(plan) == []


def test_a_dump_as_plan_takes_boards_from_the_descriptions(managed):
    managed.fabric.remove(managed.fabric.find("core", "S02"))
    assert managed.diff("dump") == ["board S02 of system core is missing"]
    assert managed.files.diff(managed.fabric.dump(), managed.plans["dump"]) == [
        "board S02 of system core is not in the plan"]


@pytest.mark.parametrize("plan", ["topo", "dump", "port_list"])
def test_a_replaced_board_or_adapter_is_no_finding(scene, plan):
    scene.fabric.replace(scene.fabric.find("core", "L02") + scene.fabric.find("h3"))
    scene.chip("h3").description = "MT4123 ConnectX6   Mellanox Technologies"
    assert scene.diff(plan) == []


def test_parts_that_changed_places_are_no_finding(managed):
    for pair in [("core", "L02"), ("core", "L03")], [("h2",), ("e1",)]:
        one, other = (managed.chip(*names) for names in pair)
        one.guid, other.guid = other.guid, one.guid
    assert managed.diff("dump") == []


def test_another_host_in_the_place_of_one_is_reported(scene):
    scene.chip("e2").description = "intruder mlx5_0"
    assert scene.diff() == ["system e2 is missing from edge P2",
                            "system intruder is on edge P2, but not in the plan"]


def test_a_host_may_add_its_domain_and_call_its_adapter_otherwise(scene):
    scene.chip("e2").description = "E2.cluster.example HCA-1"
    scene.fabric.swap(scene.chip("e1"), 1, scene.chip("e2"), 1)
    assert scene.diff()[1] == "cable from e2 mlx5_0/P1 is in edge P1 but belongs in edge P2"


def test_adapters_that_were_renumbered_after_a_loss_keep_their_identity(folder):
    fabric = small()
    for adapter in "mlx5_1", "mlx5_2":
        fabric.host("e1", adapter, on=fabric.find("edge")[0])
    scene = Scene(folder, fabric)
    fabric.remove(fabric.find("e1", name="mlx5_1"))
    scene.chip("e1", None, "mlx5_2").description = "e1 mlx5_1"
    assert scene.diff("dump") == ["adapter mlx5_1 of system e1 is missing from edge/U1 port 3"]


def test_hosts_and_switches_that_share_a_name_are_kept_apart(folder):
    fabric = small()
    for name in "e1", "e2":
        fabric.find(name)[0].description = "ubuntu mlx5_0"
    scene = Scene(folder, fabric)
    gone = scene.chip("e2")
    fabric.remove([gone])
    assert scene.diff("dump") == [
        f"system ubuntu (0x{gone.guid:016x}) is missing from edge/U1 port 2"]


def test_a_mute_switch_in_a_dump_is_unreachable_and_hides_its_hosts(scene):
    scene.fabric.remove(scene.fabric.find("edge"))
    assert scene.diff(preamble=lost_query(1, 2) + lost_query(1, 5, 3, 2)) == [
        "system edge is unreachable: 2 links to it are up, but nothing answers"]
    assert scene.diff(preamble=lost_query(1, 2)) == [
        "cable between core L2/P2 and edge P8 is missing",
        "system edge is unreachable: the link on core L1/P2 is up, but nothing answers"]


def test_a_mute_switch_does_not_hide_a_missing_board(scene):
    scene.fabric.remove(scene.fabric.find("core", "L03") + scene.fabric.find("core", "S02"))
    lost = [lost_query(1, uplink, leaf) for uplink in (5, 6) for leaf in (5, 6)]
    assert scene.diff(preamble="".join(lost)) == [
        "board spine2 of system core is missing",
        "board leaf3 of system core is unreachable: 4 links to it are up, but nothing answers"]


def test_what_a_cable_list_does_not_cover_is_not_extra(managed):
    switches_only = managed.fabric.cable_list(hosts=False)
    assert managed.diff(switches_only) == []
    managed.fabric.host("newcomer", on=managed.chip("edge"))
    managed.fabric.link(managed.chip("edge"), 6, managed.chip("core", "L03"), 4)
    assert managed.diff(switches_only) == [
        "cable between core/L03/U1 port 4 and edge/U1 port 6 is not in the plan"]


def test_a_cable_list_does_not_say_which_port_of_an_adapter(folder):
    fabric = small()
    fabric.link(fabric.host("second", ports=2), 2, fabric.find("edge")[0], 3)
    both = fabric.host("both", ports=2)
    fabric.link(both, 2, fabric.find("edge")[0], 4)
    fabric.link(both, 1, fabric.find("edge")[0], 5)
    assert Scene(folder, fabric).diff("cable_list") == []


def test_aggregation_nodes_belong_to_their_switch(folder):
    fabric = small()
    scene = Scene(folder, fabric)
    edge = scene.chip("edge")
    edge.ports = 9
    fabric.host("inside", on=(edge, 9)).description = "Mellanox Technologies Aggregation Node"
    assert scene.diff("topo") == scene.diff("cable_list") == []
    plan = fabric.dump()
    fabric.remove([edge])
    assert scene.diff(plan) == ["system edge is missing"]


def test_a_node_name_map_gives_boards_to_unmanaged_chips(folder):
    scene = Scene(folder, small(managed=False))
    names = "".join(f'{chip.guid:#x} "core/{chip.slot}/{chip.name}"\n'
                    for chip in scene.fabric.find("core"))
    scene.fabric.remove(scene.fabric.find("core", "S01"))
    assert scene.diff("dump", names=names) == ["board spine1 of system core is missing"]


def test_the_wrong_plan_is_not_taken_for_a_good_one(folder):
    result = Files(folder).run("diff", "SX6036 other\n P5 -> HCA_1 far P1\n", small().dump())
    assert result.returncode == 1 and "--node-name-map" in result.stderr
    assert result.stdout.splitlines() == ["system other is missing",
                                          "system core is not in the plan",
                                          "system edge is not in the plan"]


def draw(scene, plan="topo"):
    """The picture's boxes and lines, as Graphviz read them: their texts, and their colours."""
    picture = harness.run("dot", "-Tsvg", input=scene.run("--dot", plan).stdout)
    assert (picture.returncode, picture.stderr) == (0, "")
    return {tuple(text.text for text in group.findall(".//{*}text")):
            next(shape.get("stroke") for shape in group.iter() if shape.get("stroke"))
            for group in ElementTree.fromstring(picture.stdout).findall(".//{*}g[@class]")
            if group.get("class") != "graph"}


def test_the_picture_has_systems_and_boards_with_the_findings_marked(scene):
    scene.fabric.remove(scene.fabric.find("core", "S02"))
    scene.fabric.degrade(scene.chip("e1"), 1, "1xEDR")
    shapes = draw(scene)
    assert set(shapes) == {(), ("core",), ("spine1",), ("spine2", "missing"), ("wrong width",),
                           ("edge", "1 host cable"), ("e1",),
                           *((f"leaf{n}", "2 host cables") for n in (1, 2, 3))}
    assert len({shapes["spine1", ], shapes["spine2", "missing"], shapes["wrong width", ]}) == 3


def test_a_description_stays_text_in_every_output(managed):
    managed.fabric.host("odd", on=managed.chip("edge")).description = '\x1b[2J"]\\N&lt;<b> mlx5_0'
    name = '\\x1b[2J"]\\N&lt;<b>'
    assert managed.diff() == [f"system {name} is on edge P3, but not in the plan"]
    assert json.loads(managed.run("--json").stdout)[0]["system"] == name
    assert (name, "extra") in draw(managed)


@pytest.mark.parametrize("words, complaint", [
    ((), "needs diff, save, count or path"), (("dif",), "not 'dif'"), (("diff",), "needs a PLAN"),
    (("diff", "a", "b", "c"), "'c'"), (("diff", "--json", "--dot", "a"), "either"),
    (("save", "--json"), "--json"), (("diff", "/no/such", "x"), "/no/such: No such file"),
    (("save", "--device=none_such"), "no InfiniBand port on none_such")])
def test_trouble_is_one_line_and_status_2(words, complaint):
    result = hcactl(*words)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert complaint in result.stderr
