"""The plugin's own discovery sees what ibnetdiscover sees."""
import pytest

import harness
import ibsim


def awkward():
    """A long chain of switches, with what a tree lacks: parallel and looped cables, two-port
    adapters, and every width."""
    net = ibsim.Net()
    net.host("h0", ports=2)
    net.host("dual", ports=2)
    chain = [net.switch(f"s{number}", 8) for number in range(12)]
    for one, other in zip(chain, chain[1:]):
        net.link(one, 1, other, 2, "4xFDR")
    net.link("s0", 3, "s1", 3, "1xQDR")
    net.link("s2", 3, "s2", 4, "8xDDR")
    net.link("h0", 1, "s0", 8, "12xSDR")
    net.link("h0", 2, "s5", 8, "4xHDR")
    net.link("dual", 1, "s3", 8, "2xHDR")
    net.link("dual", 2, "s11", 8)
    return net


def compare_with_ibnetdiscover(fabric, folder, host=None):
    """With its output as the plan, any cable, width or speed seen otherwise is a finding."""
    dump = fabric.run("ibnetdiscover", host=host).stdout
    (folder / "plan").write_text(dump)
    metrics = harness.once(*ibsim.FABRIC_ONLY, "--collector.fabric.plan=plan", cwd=folder,
                           prefix=fabric.prefix_at(host))
    assert metrics.select("ibfabric_finding_info") == []
    assert metrics.value("ibfabric_chips") == metrics.value("ibfabric_plan_chips") > 1
    assert len(metrics.select("ibfabric_port_link_rate_bytes_per_second")) == dump.count("\n[")
    return metrics


@pytest.mark.parametrize("host", ["h0", "s6"])
def test_from_an_adapter_or_a_switch(host, folder, started):
    fabric = started(ibsim.Simulator(folder, awkward()))
    metrics = compare_with_ibnetdiscover(fabric, folder, host)
    assert metrics.value("ibfabric_sweep_ports") == 34
    assert metrics.value("ibfabric_sweep_unanswered_ports") == 0


def test_before_a_subnet_manager_has_run(folder, started):
    fabric = started(ibsim.Simulator(folder, awkward(), subnet_manager=False))
    metrics = compare_with_ibnetdiscover(fabric, folder)
    assert {state for _, state in metrics.select("ibfabric_port_state")} == {2}
    assert metrics.value("ibfabric_sweep_ports") == 0


def test_fdr10_is_told_from_qdr(folder, started):
    net = ibsim.fat_tree()
    net.link("leaf0", 3, "spine0", 1, "4xFDR10")
    net.link("leaf1", 3, "spine0", 2, "4xQDR")
    fabric = started(ibsim.Simulator(folder, str(net).replace("vendid=0x2c9",
                                                              "vendid=0x2c9\ndevid=0xc738")))
    metrics = compare_with_ibnetdiscover(fabric, folder)
    assert [metrics.value("ibfabric_port_link_rate_bytes_per_second", system="spine0", port=port)
            for port in (1, 2)] == [5e9, 4e9]


@pytest.mark.shared
@pytest.mark.parametrize("dump", ["sx6036", "looped-cables", "ndr", "voltaire-grouped"])
def test_on_real_fabrics(dump, folder, started):
    net = harness.SHARED / f"topology/{dump}.ibnd"
    compare_with_ibnetdiscover(started(ibsim.Simulator(folder, net, subnet_manager=False)), folder)
