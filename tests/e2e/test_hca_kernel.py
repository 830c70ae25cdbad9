"""The hca plugin on Debian's kernel, with real traffic between two Soft-RoCE devices."""
import json
import re
import tempfile
from pathlib import Path

import pytest

import guest
import harness

pytestmark = pytest.mark.slow

QUICK = ["--collector.hca.interval=250ms", "--collector.hca.slow-interval=500ms"]
TRANSPORT = {
    "retry_exceeded_err": ("requester", "transport_retries_exceeded"),
    "retry_rnr_exceeded_err": ("requester", "rnr_retries_exceeded"),
    "rcvd_rnr_err": ("requester", "rnr_nak"),
    "send_rnr_err": ("responder", "rnr_nak"),
    "duplicate_request": ("responder", "duplicate_request"),
}


@pytest.fixture(scope="module")
def machine():
    with tempfile.TemporaryDirectory(prefix="hca-", dir="/tmp") as folder:
        program = Path(folder, "rc_traffic")
        guest.checked("cc", "-o", program, harness.SOURCE / "tests/e2e/rc_traffic.c", "-libverbs")
        driver = Path(folder, "dcb_driver.so")
        guest.checked("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", driver,
                      harness.SOURCE / "tests/e2e/dcb_driver.c", "-lmnl")
        tools = [program, driver, "/usr/sbin/dcb", "/usr/sbin/lldpd", "/usr/sbin/lldpcli",
                 "/usr/bin/setpriv"]
        library = next(Path("/usr/lib").glob("*/liblldpctl.so.4"))
        booted = guest.Guest(folder, [*guest.DAEMON, *tools, library])
        booted.run(f"ln -s {' '.join(map(str, tools))} /tools")
        yield booted
        booted.stop()


@pytest.fixture
def daemon(machine, started):
    return lambda *flags: started(guest.Exporter(machine, *QUICK, *flags)).wait_ready()


def served(metrics, device, name):
    if name in TRANSPORT:
        side, error = TRANSPORT[name]
        return metrics.value("hca_port_transport_errors_total", device=device, side=side,
                             error=error)
    return metrics.value("hca_port_driver_events_total", device=device, name=name)


def statistics(machine):
    """What `rdma statistic show` says, by device and counter."""
    return {(link["ifname"], name): count
            for link in json.loads(machine.run("rdma -j statistic show"))
            for name, count in link.items() if name not in ("ifname", "port")}


def wait_agreed(machine, exporter):
    """Waits until every counter equals the kernel's, and returns them."""
    def probe():
        counts, metrics = statistics(machine), exporter.scrape()
        return all(served(metrics, *key) == count for key, count in counts.items()) and counts
    counts = harness.wait_for(probe, timeout=60)
    assert len(counts) >= 30
    return counts


def moved(machine, exporter, command, ending):
    before = wait_agreed(machine, exporter)
    assert ending in machine.run(command)
    return {key for key, count in wait_agreed(machine, exporter).items() if count > before[key]}


def test_no_receive_posted_moves_rnr_naks_on_both_sides(machine, daemon):
    exporter = daemon()
    keys = moved(machine, exporter, "rc_traffic rxe0 rxe1 starve 1", "RNR retry counter exceeded")
    assert {key for key in keys if key[1] in TRANSPORT} == {
        ("rxe0", "rcvd_rnr_err"), ("rxe0", "retry_rnr_exceeded_err"), ("rxe1", "send_rnr_err")}
    metrics = exporter.scrape()
    assert metrics.value("hca_port_condition", device="rxe0", condition="retries_exceeded") == 1
    assert metrics.value("hca_port_condition", device="rxe1", condition="retries_exceeded") == 0
    assert metrics.value("hca_port_transport_errors_per_second", device="rxe1", error="rnr_nak") > 0
    harness.check_with_promtool(metrics)


def test_lost_acknowledgements_move_duplicate_requests(machine, daemon):
    try:
        machine.run("tc qdisc add dev v1 root netem loss 15%")
        keys = moved(machine, daemon(), "rc_traffic rxe0 rxe1 receive 80", "")
    finally:
        machine.run("tc qdisc del dev v1 root")
    assert ("rxe1", "duplicate_request") in keys


def test_a_link_that_goes_down_exhausts_retries_and_is_down_until_it_returns(machine, daemon):
    exporter = daemon("--collector.hca.hold=500ms")
    try:
        keys = moved(machine, exporter, "rc_traffic rxe0 rxe1 receive 1 'ip link set v1 down'",
                     "transport retry counter exceeded")
        assert {("rxe0", "retry_exceeded_err"), ("rxe1", "link_downed")} <= keys
        metrics = exporter.wait_value("hca_port_condition", 1, device="rxe1", condition="down")
        assert metrics.value("hca_port_state", device="rxe1") == 1
    finally:
        machine.run("ip link set v1 up")
    exporter.wait_value("hca_port_condition", 0, device="rxe1", condition="down")


@pytest.mark.parametrize("source, flags", [("netlink", []),
                                           ("sysfs", ["--no-collector.hca.netlink"])])
def test_both_sources_agree_with_the_rdma_tool(machine, daemon, source, flags):
    exporter = daemon(*flags)
    assert ("rxe1", "rcvd_pkts") in moved(machine, exporter, "rc_traffic rxe0 rxe1 receive 5",
                                          "success")
    metrics = exporter.scrape()
    assert metrics.value("hca_port_source_info", device="rxe0", source=source,
                         driver_source=source)
    assert metrics.value("hca_port_info", device="rxe0", link_layer="Ethernet", netdev="v0")
    assert metrics.value("hca_port_state", device="rxe0") == 4
    assert metrics.value("hca_port_physical_state", device="rxe0") == 5
    assert metrics.value("hca_port_read_failures_total", device="rxe0") == 0
    assert "rxe" not in exporter.log


def test_queue_pairs_are_counted_by_job_and_command(machine, daemon):
    exporter, capped = daemon(), daemon("--collector.hca.queue-pair-limit=1")
    job = "/sys/fs/cgroup/system.slice/slurmstepd.scope/job_4711/step_0"
    hold = "'while [ ! -e /tmp/release ]; do sleep 1; done'"
    holder = machine.run(f"mkdir -p {job}; (echo 0 >{job}/cgroup.procs; "
                         f"exec rc_traffic rxe0 rxe0 receive 1 {hold}) >/dev/null & echo $!")
    try:
        metrics = exporter.wait_value("hca_device_queue_pairs", 2, device="rxe0", job_id=4711,
                                      command="rc_traffic")
        assert metrics.value("hca_device_queue_pairs", device="rxe1", command="[ib_core]") == 1
        capped.wait_value("hca_device_queue_pairs", 2, device="rxe0", command="(other)")
    finally:
        machine.run(f"touch /tmp/release; wait {holder.strip()}")
    exporter.wait_value("hca_device_queue_pairs", None, job_id=4711)


def test_an_interface_gives_its_mtu_address_and_losses_of_the_link(machine, daemon):
    exporter = daemon()
    metrics = exporter.wait_value("hca_port_mtu_bytes", 1500, device="rxe1")
    (labels, _), = metrics.select("hca_port_roce_info", device="rxe1", roce_version=2)
    assert "ffff:c000:0202" in machine.run(
        f"cat /sys/class/infiniband/rxe1/ports/1/gids/{labels['gid_index']}")
    losses = metrics.value("hca_port_ethernet_errors_total", device="rxe0", error="link_downed")
    machine.run("ip link set v1 down; ip link set v1 up")
    exporter.wait_value("hca_port_ethernet_errors_total", losses + 1, device="rxe0",
                        error="link_downed")


def test_a_port_without_an_ip_address_has_no_roce_address(machine):
    try:
        machine.run("ip address flush dev v1 scope global")
        lines = harness.wait_for(lambda: re.findall(
            r'hca_port_condition{device="(\w+)".*"no_roce_address"} 1\n',
            machine.run(f"{guest.DAEMON[0]} --once")), timeout=60)
        assert lines == ["rxe1"]
    finally:
        machine.run("ip address add 192.0.2.2/24 dev v1")


def test_what_dcb_sets_is_served(machine, daemon):
    try:
        machine.run("export LD_PRELOAD=/tools/dcb_driver.so ASAN_OPTIONS=verify_asan_link_order=0")
        machine.run("dcb pfc set dev v0 prio-pfc 3:on 5:on")
        exporter = daemon()
        exporter.wait_value("hca_port_roce_info", 1, device="rxe0", pfc="3,5", trust="pcp")
        machine.run("dcb app add dev v0 dscp-prio 26:3")
        exporter.wait_value("hca_port_roce_info", 1, device="rxe0", pfc="3,5", trust="dscp")
    finally:
        machine.run("unset LD_PRELOAD ASAN_OPTIONS")


def test_lldpd_names_the_peer_and_without_it_its_library_is_not_loaded(machine, daemon):
    loaded = "cat /proc/[0-9]*/maps | grep -q liblldpctl"
    as_root = daemon()
    machine.run("echo _lldpd:x:65534:65534::/: >>/etc/passwd; echo _lldpd:x:65534: >>/etc/group")
    machine.run(f"mkdir -p /run/lldpd && hostname leaf7 && ! {loaded}")
    lldpd = machine.run("lldpd -d -I v0 -C v0 >/tmp/lldpd.log 2>&1 & echo $!").strip()
    try:
        harness.wait_for(lambda: "may not use stream sockets" in as_root.log, timeout=60)
        far = machine.run(
            "unshare -u sh -c 'hostname leaf8; exec lldpd -d -I v1 -C v1 -u /tmp/far.socket' "
            ">/tmp/far.log 2>&1 & echo $!").strip()
        exporter = guest.Exporter(machine, *QUICK, prefix="setpriv --reuid=65534 --regid=65534 "
                                  "--clear-groups")
        try:
            exporter.wait_ready().wait_until(lambda m: m.value(
                "hca_port_peer_info", device="rxe0", peer_system="leaf8", peer_port="v1"),
                timeout=90)
        finally:
            exporter.stop()
            machine.run(f"kill {far}")
    finally:
        machine.run(f"kill {lldpd}")


@pytest.mark.parametrize("flags", [[], ["--no-collector.hca.netlink"]])
def test_a_device_that_is_renamed_deleted_and_added_is_followed(machine, daemon, flags):
    exporter = daemon(*flags)
    machine.run("rdma dev set rxe1 name renamed")
    exporter.wait_until(lambda m: m.value("hca_port_state", device="renamed") == 4
                        and 'device="rxe1"' not in m.text)
    machine.run("rdma link delete renamed")
    exporter.wait_until(lambda m: 'device="renamed"' not in m.text)
    machine.run("rdma link add rxe1 type rxe netdev v1")
    exporter.wait_value("hca_port_state", 4, device="rxe1")

    machine.run("rdma link delete rxe1 && rdma link add rxe1 type rxe netdev v1")
    assert "success" in machine.run("rc_traffic rxe0 rxe1 receive 3")
    received = statistics(machine)["rxe1", "rcvd_pkts"]
    exporter.wait_until(lambda m: served(m, "rxe1", "rcvd_pkts") == received > 0)
