"""UFM's cable lists, in each form that its NDT plugin writes or accepts, and with racks added."""
import pytest

from topology_fabrics import UNMANAGED, Fabric, Files, ndr, small

HEADER = "StartDevice,StartPort,EndDevice,EndPort,State,Domain\n"
UPLINK = "cable between leaf1 cage 17/2 (port 34) and spine1 cage 1/2 (port 2) is missing"


@pytest.fixture
def files(folder):
    return Files(folder)


def without(fabric, system, port):
    fabric.pull(fabric.find(system)[0], port)
    return fabric.dump()


def cage(form):
    return lambda _, port: form.format((port + 1) // 2, 2 - port % 2)


@pytest.mark.parametrize("label", [lambda _, port: port, *map(cage, [
    "1/{}/{}", "IB1/{}/{}", "sw{}p{}", "{}/{}"])])
@pytest.mark.parametrize("short", [False, True])
def test_a_generated_list_names_hosts_and_switches_by_their_descriptions(files, label, short):
    plan = ndr().generated_list(label)
    if short:
        plan = plan.replace("MF0;", "").replace(":MQM9700/U1", "")
    assert files.diff(plan, ndr().dump()) == []
    assert files.diff(plan, without(ndr(), "leaf1", 34)) == [UPLINK]
    assert files.diff(plan, without(ndr(), "leaf1", 2)) == [
        "adapter mlx5_1 of system node1 is missing from leaf1 cage 1/2 (port 2)"]
    assert "systems: 4, boards: 0, switch chips: 2, adapters: 3," in files.run("count", plan).stdout


def test_a_cage_is_the_same_cage_on_a_switch_that_is_ready_to_split(files):
    for plan in ndr().generated_list(cage("1/{}/{}")), ndr().dump():
        assert files.diff(plan, ndr(129).dump()) == []
        assert files.diff(plan, without(ndr(129), "leaf1", 67)) == [
            "cable between leaf1 cage 17/2/1 (port 67) and spine1 cage 1/2/1 (port 3) is missing"]
    assert files.diff(ndr(129).dump(), without(ndr(), "leaf1", 34)) == [UPLINK]


@pytest.mark.parametrize("whole, half", [("1/1/1", "1/1/1/2"), ("sw1p1s1", "sw1p1s2")])
def test_split_ports_of_a_cage(files, whole, half):
    fabric = ndr(129)
    fabric.remove(fabric.find("node2") + fabric.find("node1", name="mlx5_1"))
    fabric.host("node3", on=(fabric.find("leaf1")[0], 2))
    plan = HEADER + f"leaf1,Port {whole},node1 mlx5_0,Port 1\nleaf1,Port {half},node3 mlx5_0,Port 1"
    assert files.diff(plan, fabric.dump()) == []
    assert files.diff(plan, without(fabric, "leaf1", 2)) == [
        "system node3 is missing from leaf1 cage 1/1/2 (port 2)"]


@pytest.mark.parametrize("ports", [("1", "3/2", "21"), ("1", "6", "41"), ("1", None, "21")])
def test_an_hdr_switch_that_is_ready_to_split_by_its_panel_or_its_chip(files, ports):
    fabric, plan = Fabric(), HEADER
    leaf = fabric.switch("leaf1", 81)
    for number, label in zip((1, 6, 41), ports):
        if label:
            fabric.host(f"h{number}", on=(leaf, number))
            plan += f"leaf1,Port {label},h{number} mlx5_0,Port 1\n"
    assert files.diff(plan, fabric.dump()) == []
    assert files.diff(plan, without(fabric, "leaf1", 41)) == [
        f"system h41 is missing from leaf1 Port {ports[2]}"]


def test_a_generated_list_has_a_director_s_spines(files):
    fabric = small()
    plan = fabric.generated_list()
    assert files.diff(plan, fabric.dump()) == []
    fabric.remove(fabric.find("core", "S02"))
    assert files.diff(plan, fabric.dump()) == ["board S02 of system core is missing"]


def test_nodes_with_a_factory_s_description_are_known_by_their_places(files):
    fabric = ndr()
    for chip in fabric.find("node1"):
        chip.description = "MT4129 ConnectX7   Mellanox Technologies"
    fabric.find("spine1")[0].description = UNMANAGED
    plan = fabric.generated_list()
    assert files.diff(plan, fabric.dump()) == []
    assert files.diff(plan, without(fabric, "leaf1", 2)) == [
        "system host on leaf1 Port 2 is missing from leaf1 cage 1/2 (port 2)"]


def test_a_bare_name_with_port_1_is_whatever_the_fabric_has_by_that_name(files):
    fabric = ndr()
    fabric.remove(fabric.find("node1", name="mlx5_1"))
    plan = HEADER + "leaf1,Port 1,node1,Port 1\nleaf1,Port 3,node2,Port 1\n"
    assert files.diff(plan, fabric.dump()) == []
    assert files.diff(plan, without(fabric, "leaf1", 3)) == [
        "system node2 is missing from leaf1 cage 2/1 (port 3)"]


def test_a_description_that_hides_its_kind_is_whatever_the_fabric_has_by_it(files):
    fabric = Fabric()
    leaf, spine = fabric.switch("leaf1"), fabric.switch("spine")
    spine.description = "rack3 ib1"
    for adapter in "rail0", "rail1":
        fabric.host("h", adapter, on=leaf)
    fabric.link(leaf, 9, spine, 1)
    plan = fabric.generated_list()
    assert files.diff(plan, fabric.dump()) == []
    fabric.swap(leaf, 1, leaf, 2)
    assert files.diff(plan, fabric.dump()) == [
        "cable from h/rail0 port 1 is in leaf1 Port 2 but belongs in leaf1 Port 1",
        "cable from h/rail1 port 1 is in leaf1 Port 1 but belongs in leaf1 Port 2"]


def test_an_adapter_s_port_counts_where_the_list_gives_it(files):
    fabric = Fabric()
    leaf = fabric.switch("leaf1")
    host = fabric.host("h", ports=2, on=leaf)
    fabric.link(host, 2, leaf, 5)
    plan = fabric.generated_list()
    fabric.swap(host, 1, host, 2)
    assert files.diff(plan, fabric.dump()) == [
        "cable from h mlx5_0 Port 1 is in leaf1 Port 5 but belongs in leaf1 Port 1",
        "cable from h mlx5_0 Port 2 is in leaf1 Port 1 but belongs in leaf1 Port 5"]


def test_any_label_will_do_for_an_adapter_s_port(files):
    plan = ndr().generated_list().replace("mlx5_0,Port 1", "mlx5_0,Port B27D0F0")
    assert files.diff(plan, ndr().dump()) == []


@pytest.mark.parametrize("row, extra", [
    (",,leaf1,Port 34,,,,,,,,,,,,,,,Disabled,Disconnected", True),
    ("leaf1,Port 34,,,,,,,,,,,,Disabled,Disconnected", True),
    ("leaf1,Port 34,,,,,,,,,,,,Disabled,Error", False),
    (",,leaf1,Port 34,,,,,,,,,,,,,,,Disabled,Boundary", False),
    (",,leaf1,Port 34,,later,Port 9,,,,,,,,,,,,No-discover,Boundary", False)])
def test_a_disconnected_port_is_to_be_empty_and_a_boundary_is_not_checked(files, row, extra):
    smaller = ndr()
    smaller.pull(smaller.find("leaf1")[0], 34)
    plan = smaller.generated_list() + row
    assert files.diff(plan, smaller.dump()) == []
    assert files.diff(plan, ndr().dump()) == [UPLINK.replace("missing", "not in the plan")] * extra


RACKED = """Rack,U height,StartDevice,StartPort,EndDevice,EndPort,{},{},Cable label
#7,40,leaf1,Port 1,node1 mlx5_0,Port 1,R2,U3,C-1
n/a,40.0,leaf1,Port 2,node1 mlx5_1,Port 1,,,C-2
#7,40,leaf1,Port 3,node2 mlx5_0,Port 1,Rack 3,12U,C-3
"""
RACKS = RACKED.format("Rack", "U height")


@pytest.mark.parametrize("headings", [("Rack", "U height"), ("rack #_1", "U height_1"),
                                      ("End Rack", "EndHeight")])
def test_racks_heights_and_labels_are_in_the_sentences(files, headings):
    assert files.findings(RACKED.format(*headings), without(ndr(), "leaf1", 3)) == [{
        "kind": "missing_system", "system": "node2", "rack": "Rack 3", "height": "12U",
        "label": "C-3", "message": "system node2 (Rack 3, 12U) is missing from "
        'leaf1 cage 2/1 (port 3, rack #7, U40), on cable "C-3"'}]


def test_a_misplaced_cable_keeps_its_own_label(files):
    fabric = ndr()
    fabric.swap(fabric.find("node1", name="mlx5_1")[0], 1, fabric.find("node2")[0], 1)
    assert files.diff(RACKS, fabric.dump())[0] == (
        'cable "C-2" from node1 mlx5_1 Port 1 (rack R2, U3) is in leaf1 cage 2/1 (port 3, rack #7, '
        "U40) but belongs in leaf1 cage 1/2 (port 2, rack #7, U40)")


def test_each_end_may_have_a_label_and_a_location(files):
    plan = ("StartDevice,StartPort,StartDeviceLocation,StartLabel,EndDevice,EndPort,EndLabel\n"
            "leaf1,Port 33,hall A,,spine1,Port 1,\nleaf1,Port 34,,a\x1b,spine1,Port 2,b\n")
    [finding] = files.findings(plan, without(ndr(), "leaf1", 34))
    assert finding["message"].startswith(
        r'cable "a\x1b" to "b" between leaf1 cage 17/2 (port 34, at hall A) and spine1 cage 1/2')
    assert (finding["cage"], finding["port"], finding["location"]) == ("17/2", 34, "hall A")


@pytest.mark.parametrize("plan, warning", [
    (RACKS.replace("#7,40,leaf1,Port 3", "#8,40,leaf1,Port 3"),
     "plan:4: the rack of leaf1 is '#8' here and '#7' on an earlier line, so it is left out"),
    (RACKED.format("Rack", "Note").replace("Rack,", "Note,", 1),
     "plan:1: the column 'Rack' could be either end's, and is left out")])
def test_a_rack_that_is_unclear_is_left_out_with_a_warning(files, plan, warning):
    result = files.run("diff", plan, without(ndr(), "leaf1", 3))
    assert warning in result.stderr
    assert "from leaf1 cage 2/1 (port 3, U40)" in result.stdout


COLUMNS = "StartDevice,StartPort,EndDevice,EndPort"
FIRST, SECOND = "leaf1,Port 33,spine1,Port 1", "leaf1,Port 34,spine1,Port 2"


@pytest.mark.parametrize("cell", ["#N/A", "#REF!", "#VALUE!", "#1-2", "#7"])
def test_a_first_cell_may_start_with_a_hash(files, cell):
    plan = f"Note,{COLUMNS}\n# by Ann, Bo, Cy\n#1 is first\nx,{FIRST}\n{cell},{SECOND}\n"
    assert files.diff(plan, ndr().dump()) == []
    assert files.diff(plan, without(ndr(), "leaf1", 34)) == [UPLINK]


def test_a_hash_before_a_device_comments_its_row_out(files):
    assert files.diff(f"{COLUMNS}\n{FIRST}\n#{SECOND}\n", without(ndr(), "leaf1", 34)) == []


@pytest.mark.parametrize("plan, message", [
    (f"Rack,{COLUMNS}\nA1,{FIRST}\n#A1,{SECOND}\n", "plan:3: '#A1' could be a cell or start a"),
    (f"{COLUMNS}\n{FIRST}\n#N/A,Port 34,spine1,Port 2\n",
     "plan:3: the row has no StartDevice, but"),
    (f"{COLUMNS}\n{FIRST}\nleaf1,Port 34,#REF!,Port 2\n", "plan:3: the row has no EndDevice, but"),
    (f'{COLUMNS},Note\n{FIRST},"\n{SECOND},"\n', "plan:2: a quote opens here and closes on line 3"),
    (f'Note,{COLUMNS}\n",{FIRST}\n",{SECOND}\n', "plan:2: a quote opens here and closes on line 3"),
    (f'{COLUMNS},Note\n{FIRST},"long\n{SECOND},19" rack\n', "plan:2: a quote opens here"),
    (f"{COLUMNS},,{COLUMNS}\n{FIRST},,{SECOND}\n",
     "plan:1: the header has the column StartDevice twice"),
    (f"{COLUMNS},EndPort_1\n{FIRST},Port 2\n", "plan:1: the header has the column EndPort twice")])
def test_a_list_that_could_lose_a_row_is_refused(files, plan, message):
    result = files.run("diff", plan, ndr().dump())
    assert result.returncode == 2 and message in result.stderr


def test_a_note_may_have_lines_commas_and_inches(files):
    plan = f'{COLUMNS},Note\n{FIRST},"bent, cleaned,\nreseated, on 2 May"\n{SECOND},19" rack\n'
    assert files.diff(plan, without(ndr(), "leaf1", 34)) == [UPLINK]


@pytest.mark.parametrize("racks", [("Rack", "Rack"), ("Rack", "Rack_1"), ("Rack", "StartRack"),
                                   ("EndRack", "Rack")])
def test_racks_follow_their_devices_when_the_end_comes_first(files, racks):
    plan = ("{},EndDevice,EndPort,{},StartDevice,StartPort\n".format(*racks)
            + "RS,spine1,Port 2,RL,leaf1,Port 34\nRS,spine1,Port 1,RL,leaf1,Port 33\n")
    [message] = files.diff(plan, without(ndr(), "leaf1", 34))
    assert "(port 34, rack RL)" in message and "(port 2, rack RS)" in message


@pytest.mark.parametrize("state", ["Active", "Disabled"])
def test_a_disconnected_row_with_both_ends_is_to_be_empty(files, state):
    plan = HEADER + f"{FIRST},Active,In-Scope\n{SECOND},{state},Disconnected\n"
    assert files.diff(plan, without(ndr(), "leaf1", 34)) == []
    assert files.diff(plan, ndr().dump()) == [UPLINK.replace("missing", "not in the plan")]


@pytest.mark.parametrize("far", ["spine1,Port 2", ","])
def test_a_disconnected_port_is_checked_in_a_list_of_hosts_alone(files, far):
    plan = RACKS.replace("Cable label", "Cable label,Domain")
    plan += f",,leaf1,Port 34,{far},,,,Disconnected"
    assert files.diff(plan, without(ndr(), "leaf1", 34)) == []
    assert files.diff(plan, ndr().dump()) == ["system spine1 is not in the plan"]


@pytest.mark.parametrize("ports", [65, 129])
def test_a_cage_that_the_switch_lacks_is_said_to_be_none(files, ports):
    plan = HEADER + ("leaf1,1/17/1,spine1,1/1/1\nleaf1,1/17/2,spine1,1/1/2\n"
                     "leaf1,1/{}/1,spine1,1/9/1")
    [message] = files.diff(plan.format(33), ndr(ports).dump())
    assert message.endswith("cannot be there: leaf1 has no cage 33, only 32 cages")
    [message] = files.diff(plan.format(32), ndr(ports).dump())
    assert message.endswith("is missing")
