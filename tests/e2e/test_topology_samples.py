"""Files from real fabrics, and IBDM's own examples, read as their sources count them."""
import re
from pathlib import Path

import pytest

import harness
import ibsim
from topology_fabrics import Files, hcactl, sentences

SAMPLES = harness.SHARED / "topology"


def count(path):
    result = hcactl("count", path)
    assert (result.returncode, result.stderr) == (0, "")
    return {name: int(value) for name, value in re.findall(r"(\w[\w ]*): (\d+)", result.stdout)}


def ibdm_folder():
    return next(Path("/usr/lib").glob("*/ibdm*/ibnl"))


@pytest.mark.shared
@pytest.mark.parametrize("name, expected", {
    "cs8500-directors.ibnd": (400, 2328, 8723), "ndr.ibnd": (40, 582, 1114),
    "sx6036.ibnd": (8, 144, 192), "voltaire-grouped.ibnd": (2, 4, 7),
    "looped-cables.ibnd": (2, 6, 10), "split-ports.ports": (5, 2, 3),
    "mixed-speeds.ports": (9, 125, 201), "square.topo": (4, 4, 8), "mySwitch.topo": (18, 12, 156),
    "mySwitch-whole.ibnd": (18, 12, 156), "mySwitch-without-spine2.ibnd": (15, 12, 84),
    "cs8500-switch-cables.csv": (320, 0, 3195), "cs8500-host-cables.csv": (154, 2223, 2223),
}.items())
def test_a_sample_has_its_counts_and_survives_saving(folder, name, expected):
    path = SAMPLES / name
    counts = count(path)
    assert (counts["switch chips"], counts["adapters"], counts["links"]) == expected
    assert sentences(hcactl("diff", path, path)) == []
    saved = Files(folder).put("saved", hcactl("save", path).stdout)
    assert sentences(hcactl("diff", path, saved)) == []


@pytest.mark.parametrize("name, expected", {
    "Buffalo8": (20, 6, 14, 30), "FullGnu": (17, 6, 16, 32), "PartialGazelle": (73, 51, 72, 198),
    "SingleGazelle": (97, 68, 96, 288), "SingleRhino": (145, 18, 144, 288),
    "RhinoBased512": (524, 216, 512, 2752),
}.items())
def test_ibdm_examples_have_the_counts_that_ibdm_gives(folder, name, expected):
    path = ibdm_folder() / f"{name}.topo"
    counts = count(path)
    del counts["boards"]
    assert tuple(counts.values()) == expected
    # With nothing to tell the chips apart but their cables.
    unmanaged = re.sub(r'(Switch.*# )".*"', r'\1""', hcactl("save", path).stdout)
    assert sentences(hcactl("diff", path, Files(folder).put("unmanaged", unmanaged))) == []


def test_every_ibdm_definition_builds(folder):
    definitions = sorted(ibdm_folder().glob("*.ibnl"))
    assert len(definitions) >= 25
    for path in definitions:
        top = path.read_text().split("TOPSYSTEM")[1]
        connector = re.search(r"-> *(\S+) *$", top, re.MULTILINE)[1]
        kind = re.match(r"\s*([^,\s]+)", top)[1]
        plan = Files(folder).put("plan", f"{kind} one\n {connector} -> {kind} two {connector}\n")
        assert count(plan)["systems"] == 2, path


@pytest.mark.shared
def test_the_directors_match_their_cable_list():
    assert sentences(hcactl("diff", SAMPLES / "cs8500-switch-cables.csv",
                            SAMPLES / "cs8500-directors.ibnd")) == []


@pytest.mark.shared
@pytest.mark.parametrize("name", ["ndr.ibnd", "sx6036.ibnd", "looped-cables.ibnd"])
def test_a_real_fabric_reads_alike_from_each_tool(folder, started, name):
    simulator = started(ibsim.Simulator(folder, SAMPLES / name, subnet_manager=False))
    simulator.run("opensm", "--once", "-D", "0x43", "--log_file", "opensm.log", timeout=300,
                  env={"OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."})
    files, dump = Files(folder), simulator.run("ibnetdiscover").stdout
    for command in "iblinkinfo", "iblinkinfo --line", "cat opensm-subnet.lst":
        theirs = simulator.run(*command.split()).stdout
        assert files.diff(theirs, dump) == files.diff(dump, theirs) == [], command


@pytest.mark.shared
def test_one_spine_out_of_the_directors_is_one_finding(folder):
    whole = (SAMPLES / "cs8500-directors.ibnd").read_text()
    spine = "sat11-0101-0903-01ib1-A:MCS8500/S07/U1"
    sections = [section for section in whole.split("\n\n")
                if not re.search(f"^Switch.*{spine}", section, re.MULTILINE)]
    lines = [line for line in "\n\n".join(sections).split("\n") if spine not in line]
    assert Files(folder).diff(whole, "\n".join(lines)) == [
        "board S07 of system sat11-0101-0903-01ib1-A is missing"]
