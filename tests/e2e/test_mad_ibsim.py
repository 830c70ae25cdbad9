"""The MAD transport through the real libibumad, against ibsim and the standard tools."""
import os
import re

import pytest

import harness
import ibsim

PROBE = harness.BUILD / "tests/e2e/mad_probe"
ERRORS = ["SymbolErrorCounter", "LinkErrorRecoveryCounter", "LinkDownedCounter", "PortRcvErrors",
          "PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors", "PortXmitDiscards",
          "PortXmitConstraintErrors", "PortRcvConstraintErrors", "LocalLinkIntegrityErrors",
          "ExcessiveBufferOverrunErrors", "VL15Dropped", "PortXmitWait"]


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree()))


def lid_of(fabric, host):
    return int(re.search(r"Base lid: (\d+)", fabric.run("ibstat", host=host).stdout)[1])


def test_counters_and_identity_read_as_the_standard_tools_read_them(fabric):
    fabric.set_counters("h3", 1, **{name: index + 1 for index, name in enumerate(ERRORS)})
    lid = lid_of(fabric, "h3")
    output = fabric.run(PROBE, lid, 1).stdout
    theirs = dict(re.findall(r"(\w+):\.+(\d+)", fabric.run("perfquery", lid, 1).stdout))
    ours = dict(re.findall(r" (\d+)=(\d+)", output))
    assert [ours[str(index)] for index in range(13)] == [theirs[name] for name in ERRORS]
    assert ours["12"] == "13"
    assert 'node answered: 0x2c90300000400 port 1 "h3 mlx5_0"' in output
    assert 'peer answered: 0x2c90300000600 port 1 "MF0;leaf0:MQM8700/U1"' in output
    assert f"port answered: lid {lid} state 4/5 4xEDR" in output


def test_thousands_of_reads_through_several_local_ports_are_all_answered(fabric):
    output = fabric.run(PROBE, lid_of(fabric, "h3"), 1, 3, 1000).stdout
    assert output.count("counters answered") == 3000


def test_a_port_that_drops_everything_times_out_alone(fabric):
    lid = lid_of(fabric, "h3")
    fabric.drop("h3", 1)
    output = fabric.run(PROBE, lid, 1).stdout
    assert "counters timed out:\n" in output
    assert "peer answered" in output


def test_a_subnet_manager_reads_as_sminfo_reads_it(fabric, started):
    started(harness.Process(
        fabric.folder, ["opensm", "--priority", 11, "--log_file", "opensm.log"],
        env={**os.environ, **fabric.settings("h0", sanitized=False),
             "OSM_TMP_DIR": ".", "OSM_CACHE_DIR": "."}))
    lid = lid_of(fabric, "h0")
    guid = harness.wait_for(lambda: re.search(r"guid (\w+),.* priority 11 state 3",
                                              fabric.run("sminfo", host="h1").stdout))[1]
    output = fabric.run(PROBE, lid, 1, host="h1").stdout
    assert f"master {lid}, itself 1\n" in output
    assert f"manager answered: {guid} priority 11 master" in output
    assert f"master {lid}, itself 0\n" in fabric.run(PROBE, lid_of(fabric, "h3"), 1).stdout
