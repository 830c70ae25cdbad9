"""An XDR switch's four chips are one switch, and the four lanes of a cable one cable."""
import pytest

from topology_fabrics import Files, xdr

TOPO = """Q3400 leaf1
    P1 -4x-200G-> HCA_2 node1 mlx5_0/P1
    P2 -4x-200G-> HCA_2 node2 mlx5_0/P1
    P73 -4x-200G-> Q3400 spine1 P1
    sw37p2 -4x-200G-> Q3400 spine1 sw1p2
"""
RATED = {"topo": TOPO, "one plane": xdr([2]).dump(), **{kind: getattr(xdr(), kind)() for kind in (
    "dump", "link_info", "subnet_list", "db_csv")}}
PLANS = {**RATED, "lanes listed": xdr().generated_list(
    lambda _, port: f"sw{(port + 1) // 2}p{2 - port % 2}")}
UPLINK = "cable between leaf1 cage 37/2 (port 74) and spine1 cage 1/2 (port 2)"


@pytest.fixture
def files(folder):
    return Files(folder)


def chips(fabric, system):
    return [chip for chip in fabric.find(system) if chip.switch]


@pytest.mark.parametrize("planes", [(1, 2, 3, 4), (1,), (3,)])
@pytest.mark.parametrize("plan", PLANS)
def test_each_fault_is_told_once_whichever_planes_were_seen(files, plan, planes):
    def after(fault):
        fabric = xdr(planes)
        for plane in planes:
            fault(fabric, chips(fabric, "leaf1")[plane - 1])
        return files.diff(PLANS[plan], fabric.dump())
    assert after(lambda fabric, leaf: None) == []
    assert after(lambda fabric, leaf: fabric.pull(leaf, 74)) == [f"{UPLINK} is missing"]
    assert after(lambda fabric, leaf: fabric.pull(leaf, 2)) == [
        "system node2 is missing from leaf1 cage 1/2 (port 2)"]
    assert after(lambda fabric, leaf: fabric.swap(leaf, 73, leaf, 74)) == [
        f"cable from leaf1 cage 37/{own} (port {72 + own}) is in spine1 cage 1/{other} (port "
        f"{other}) but belongs in spine1 cage 1/{own} (port {own})"
        for own, other in ((1, 2), (2, 1))]


@pytest.mark.parametrize("plane", [0, 2])
@pytest.mark.parametrize("plan", RATED)
def test_a_dead_lane_makes_a_narrow_cable(files, plan, plane):
    fabric = xdr()
    fabric.pull(chips(fabric, "leaf1")[plane], 74)
    assert files.diff(PLANS[plan], fabric.dump()) == [f"{UPLINK} runs at 3x, not 4x"]


@pytest.mark.parametrize("plan", PLANS)
def test_a_dead_chip_explains_its_lanes(files, plan):
    fabric = xdr()
    fabric.remove(fabric.find("spine1", name="U1"))
    assert files.diff(PLANS[plan], fabric.dump()) == ["chip U1 of system spine1 is missing"]


def test_a_plane_that_is_cut_off_at_the_first_switch_is_that_switch_s_fault(files):
    fabric = xdr()
    fabric.remove(fabric.find("leaf1", name="U3"))
    assert files.diff(TOPO, fabric.dump()) == ["chip U3 of system leaf1 is missing"]


@pytest.mark.parametrize("plane", [0, 2])
def test_a_cable_is_as_slow_as_its_slowest_lane(files, plane):
    fabric = xdr()
    fabric.degrade(chips(fabric, "leaf1")[plane], 74, "1xHDR")
    assert files.diff(TOPO, fabric.dump()) == [f"{UPLINK} runs at HDR, not XDR"]


def test_a_lane_that_leads_elsewhere_is_no_part_of_its_cable(files):
    fabric = xdr()
    leaf = chips(fabric, "leaf1")[1]
    fabric.swap(leaf, 73, leaf, 74)
    assert files.diff(TOPO, fabric.dump())[1:] == [f"{UPLINK} runs at 3x, not 4x"]


def test_a_mute_chip_is_unreachable_and_not_missing(files):
    fabric = xdr()
    spine = fabric.find("spine1", name="U2")[0]
    lines = [line for line in fabric.db_csv().split("\n") if f"{spine.guid:016x}" not in line]
    assert files.diff(TOPO, "\n".join(lines)) == [
        "chip U2 of system spine1 is unreachable: no answer on 2 lanes to it"]


def test_a_plan_that_was_saved_with_a_name_map_still_matches(files):
    fabric = xdr()
    names = "".join(f'{chip.guid:#x} "top/{chip.name}"\n' for chip in chips(fabric, "spine1"))
    plan = files.run("save", fabric.dump(), names=names).stdout
    assert files.diff(plan, fabric.dump(), names=names) == []
    for leaf in chips(fabric, "leaf1"):
        fabric.pull(leaf, 74)
    assert files.diff(plan, fabric.dump(), names=names) == [
        UPLINK.replace("spine1", "top") + " is missing"]


def test_routers_belong_to_their_switches_and_cables_are_counted(files):
    assert files.run("count", xdr().dump()).stdout == (
        "systems: 4, boards: 0, switch chips: 8, adapters: 10, links: 24, cables: 4\n")
