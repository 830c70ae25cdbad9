"""hcactl topology against a simulated fabric, with a real subnet manager."""
import re

import pytest

import harness
import ibsim
from topology_fabrics import Files, hcactl, hcactl_on, ndr, sentences, small, switch288

SAMPLES = harness.SHARED / "topology"
SPINE2 = ["board spine2 of system mySwitch is missing"]
NODE_DESCRIPTION, PORT_INFO = 0x10, 0x15


def diff(simulator, plan, *flags):
    return sentences(hcactl_on(simulator, "diff", *flags, plan))


@pytest.mark.shared
@pytest.mark.parametrize("dump, expected", [("mySwitch-whole.ibnd", []),
                                            ("mySwitch-without-spine2.ibnd", SPINE2)])
def test_the_144_port_switch(folder, started, dump, expected):
    simulator = started(ibsim.Simulator(folder, SAMPLES / dump))
    assert diff(simulator, SAMPLES / "mySwitch.topo") == expected


def test_the_288_port_switch_by_the_installed_definition(folder, started):
    fabric = switch288()
    plan = Files(folder).put("mySwitch.topo", fabric.topo())
    simulator = started(ibsim.Simulator(folder, fabric.dump()))
    assert diff(simulator, plan) == []
    for chip in fabric.find("mySwitch", "S02"):
        simulator.unlink(chip.id)
    simulator.sweep()
    assert diff(simulator, plan) == SPINE2


class Live:
    def __init__(self, folder, started, fabric):
        self.fabric = fabric
        self.files = Files(folder)
        self.simulator = started(ibsim.Simulator(folder, fabric.dump()))
        self.plan = self.files.put("plan.topo", fabric.topo())
        self.files.put("own.ibnl", fabric.definition)

    def id(self, *names):
        return self.fabric.find(*names)[0].id

    def diff(self):
        return diff(self.simulator, self.plan, "--ibnl-path", self.files.folder)

    def run(self, *words):
        return hcactl_on(self.simulator, *words)


@pytest.fixture
def live(folder, started):
    return Live(folder, started, small())


def test_a_mute_switch_is_unreachable_and_nothing_behind_it_is_missing(live):
    live.simulator.drop(live.id("edge"))
    expected = ["system edge is unreachable: 2 links to it are up, but nothing answers"]
    assert live.diff() == expected
    saved = live.simulator.run("sh", "-c", "ibnetdiscover 2>&1").stdout
    assert live.files.diff(live.plan.read_text(), saved, ibnl=live.fabric.definition) == expected


def test_a_mute_chip_is_told_with_its_board(live):
    live.simulator.drop(live.id("core", "L03", "U2"))
    assert live.diff() == ["chip U2 of board leaf3 of system core is unreachable: "
                           "4 links to it are up, but nothing answers"]


def test_a_switch_that_withholds_its_ports_hides_what_is_behind_it(live):
    live.simulator.drop(live.id("edge"), attribute=PORT_INFO)
    assert live.diff() == ["edge/U1 did not answer for 6 of its 8 ports"]


def test_a_switch_that_withholds_its_description_is_known_by_its_place(live):
    live.simulator.drop(live.id("edge"), attribute=NODE_DESCRIPTION)
    assert live.diff() == []


def test_cables_swapped_in_a_running_fabric(live):
    for host in "h2", "e1":
        live.simulator.unlink(live.id(host), 1)
    live.simulator.link(live.id("h2"), 1, live.id("edge"), 1)
    live.simulator.link(live.id("e1"), 1, live.id("core", "L01", "U2"), 1)
    assert live.diff() == ["cable from e1 mlx5_0/P1 is in core L1/P5 but belongs in edge P1",
                           "cable from h2 mlx5_0/P1 is in edge P1 but belongs in core L1/P5"]


def test_every_width_and_speed_reads_as_ibnetdiscover_reads_it(folder, started):
    fabric = small()
    rates = ["1xSDR", "4xDDR", "8xQDR", "12xFDR", "2xHDR", "4xEDR"]
    for number, rate in enumerate(rates, 1):
        fabric.degrade(fabric.find(f"h{number}")[0], 1, rate)
    live = Live(folder, started, fabric)
    saved = live.run("save").stdout
    assert all(f" {rate}\n" in saved for rate in rates)
    for flags in (), ("-g",), ("-p",):
        theirs = live.simulator.run("ibnetdiscover", *flags).stdout
        assert live.files.diff(theirs, saved) == live.files.diff(saved, theirs) == []
        assert diff(live.simulator, live.files.put("theirs", theirs)) == []


@pytest.mark.parametrize("command", ["iblinkinfo", "iblinkinfo --line", "iblinkinfo --additional",
                                     "iblinkinfo --switches-only", "iblinkinfo -l --switches-only",
                                     "cat opensm-subnet.lst"])
@pytest.mark.parametrize("managed", [True, False])
def test_what_the_field_s_tools_print_is_a_plan(folder, started, command, managed):
    fabric = small(managed)
    for number, rate in enumerate(["1xSDR", "4xDDR", "8xQDR", "12xFDR", "2xHDR"], 2):
        fabric.degrade(fabric.find(f"h{number}")[0], 1, rate)
    edge = fabric.find("edge")[0]
    fabric.link(fabric.host("dual", ports=2, on=edge), 2, edge, 5)
    live = Live(folder, started, fabric)
    live.simulator.run("opensm", "--once", "-D", "0x43", "--log_file", "opensm.log",
                       env={"OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."})
    text = live.simulator.run(*command.split()).stdout
    plan = live.files.put("theirs", text)
    assert diff(live.simulator, plan) == []
    assert sorted(re.findall(r"\d+x[A-Z]+$", hcactl("save", plan).stdout, re.MULTILINE)) == sorted(
        re.findall(r"\d+x[A-Z]+$", live.run("save").stdout, re.MULTILINE))
    live.simulator.unlink(live.id("dual"), 2)
    [finding] = diff(live.simulator, plan)
    assert finding.endswith("port 5 and dual/mlx5_0 port 2 is missing")


def test_iblinkinfo_shows_a_mute_host(live):
    live.simulator.drop(live.id("e2"))
    saved = live.simulator.run("iblinkinfo").stdout
    assert live.files.diff(live.fabric.dump(), saved) == [
        "system e2 is unreachable: the link on edge/U1 port 2 is up, but nothing answers"]


def test_an_unmanaged_ndr_switch_is_known_by_its_device_id(folder, started):
    fabric = ndr()
    fabric.find("leaf1")[0].description = "leaf1"
    plan = Files(folder).put("plan", fabric.dump().replace("0xd2f0", "0xd2f2"))
    simulator = started(ibsim.Simulator(folder, plan))
    saved = Files(folder).put("saved", hcactl_on(simulator, "save").stdout)
    simulator.unlink(fabric.find("node2")[0].id)
    expected = ["system node2 is missing from leaf1 cage 2/1 (port 3)"]
    assert diff(simulator, plan) == expected
    Files(folder).put("after", hcactl_on(simulator, "save").stdout)
    assert sentences(hcactl("diff", saved, folder / "after")) == expected


def test_a_saved_fabric_is_a_plan_and_a_net_file(folder, started, live):
    saved = live.run("save")
    assert (saved.returncode, saved.stderr) == (0, "")
    plan = live.files.put("saved", saved.stdout)
    assert diff(started(ibsim.Simulator(folder, plan, host=live.id("h1"))), plan) == []
    for chip in live.fabric.find("core", "S01"):
        live.simulator.unlink(chip.id)
    assert diff(live.simulator, plan) == ["board S01 of system core is missing"]


def test_a_topo_can_be_saved_as_a_net_file(folder, started, live):
    net = hcactl("save", "--ibnl-path", folder, live.plan).stdout
    live.simulator = started(ibsim.Simulator(folder, net))
    assert live.diff() == []


def test_saving_a_fabric_with_a_mute_part_says_so(live):
    live.simulator.drop(live.id("e2"))
    saved = live.run("save")
    assert saved.returncode == 1 and "e1 mlx5_0" in saved.stdout
    assert saved.stderr == ("hcactl: warn: the plan is incomplete: "
                            "the link on edge/U1 port 2 is up, but nothing answers\n")


def test_a_dead_local_port_is_trouble_and_not_a_missing_fabric(live):
    live.simulator.unlink(live.id("h1"), 1)
    result = live.run("count")
    assert (result.returncode, result.stdout) == (2, "")
    assert "ibsim0 port 1 is down" in result.stderr
