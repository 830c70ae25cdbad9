"""Who manages the fabric: real opensm on ibsim, against sminfo."""
import re

import pytest

import harness
import ibsim
from fabric_watch import Watch

STATES = {"SMINFO_MASTER": "master", "SMINFO_STANDBY": "standby"}


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree()))


def served(seen):
    return {labels["system"]: (int(labels["guid"], 16), labels["priority"], labels["state"])
            for labels, _ in seen.daemon.scrape().select("ibfabric_subnet_manager_info")}


def sminfo(fabric, route):
    guid, priority, state = re.search(r"sm guid (\w+),.* priority (\d+) state \d+ (\w+)",
                                      fabric.run("sminfo", "-D", route).stdout).groups()
    return int(guid, 16), priority, STATES[state]


def test_master_standby_handover_and_none(exporter, folder, started, fabric):
    master = started(fabric.manager("h0", 9))
    seen = Watch(exporter, folder, fabric)
    seen.expect("no_standby", managers=True)
    assert seen.check() == "ok"
    standby = started(fabric.manager("spine0", 3))
    seen.expect(managers=True)
    assert served(seen) == {"h0": sminfo(fabric, "0"), "spine0": sminfo(fabric, "0,1,3")}
    assert served(seen)["spine0"][1:] == ("3", "standby")

    master.stop()
    seen.expect("no_standby", managers=True)
    assert served(seen) == {"spine0": sminfo(fabric, "0,1,3")}
    assert any(re.fullmatch(r"master: spine0 \(0x\w+\), was h0 \(0x\w+\)", event["evidence"])
               for event in seen.events() if event["event"] == "changed")
    seen.restart()
    seen.expect("no_standby", managers=True)

    standby.stop()
    raised = seen.expect("no_standby", "no_subnet_manager", managers=True)["no_subnet_manager"]
    seen.restart()
    assert seen.conditions(managers=True)["no_subnet_manager"] == raised
    assert seen.check() == "critical"


def test_two_masters(exporter, folder, started, fabric):
    started(fabric.manager("h1", 9, "ignore_other_sm TRUE"))
    second = started(fabric.manager("h3", 3, "ignore_other_sm TRUE"))
    seen = Watch(exporter, folder, fabric)
    evidence = seen.expect("two_masters")["two_masters"]["evidence"]
    assert "h1 (" in evidence and "h3 (" in evidence
    assert served(seen) == {"h1": sminfo(fabric, "0,1,2"), "h3": sminfo(fabric, "0,1,3,2,2")}
    seen.restart()
    seen.expect("two_masters")
    second.stop()
    seen.expect()


def test_a_key_file_that_cannot_be_read_stops_the_start(folder):
    (folder / "key").write_text("sesame\n")
    result = harness.run(harness.BUILD / "hca-exporter", "--once", *ibsim.FABRIC_ONLY,
                         f"--collector.fabric.m-key-file={folder}/key")
    assert result.returncode == 2 and f"{folder}/key" in result.stderr
