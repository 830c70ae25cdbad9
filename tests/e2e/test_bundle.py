"""hcactl bundle: what it saves gives the same series, whatever the node is like."""
import ipaddress
import json
import os
import re
import shutil
import tarfile

import pytest

import harness
import ibsim
import sysfs
from accounts import needs_root

HCACTL = harness.BUILD / "hcactl"
NO_DAEMON = "http://127.0.0.1:1"
NODE_INFO = 0x11


class Bundle:
    def __init__(self, folder, *flags, run=harness.run, url=NO_DAEMON):
        self.file = folder / "node.tar.gz"
        self.result = run(HCACTL, "bundle", f"--url={url}", *flags, self.file)
        assert self.result.returncode == 0, self.result.stderr
        self.path = folder / "unpacked/hca-bundle"
        shutil.rmtree(self.path.parent, ignore_errors=True)
        self.path.parent.mkdir()
        assert harness.run("tar", "-xzf", self.file, "-C", self.path.parent).stderr == ""
        self.flag = f"--path.sysfs={self.path}/sys"
        self.report = self.json("report.json")
        self.problems = {item["what"]: item["why"] for item in self.report["problems"]
                         if "journal.json" not in item["what"]}

    def json(self, name):
        return json.loads((self.path / name).read_text())

    def every_byte(self):
        with tarfile.open(self.file) as archive:
            return self.result.stdout.encode() + archive.fileobj.read() + b"".join(
                item.tobuf() + (archive.extractfile(item).read() if item.isfile() else b"")
                for item in archive)


def series(*flags, **options):
    """All that describes the node, rather than the exporter or the moment."""
    metrics = harness.once("--no-collector.openmp", *flags, **options)
    return sorted(line for line in metrics.text.splitlines()
                  if re.match("hca_(?!exporter)|node_", line)
                  and not re.match(r"\w*(timestamp|since|duration)_seconds\b", line))


class Node(sysfs.Folder):
    """A tree with the kernel's own folders and links."""

    def link(self, name, target):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        way = os.path.relpath((self.path / target).parent, (self.path / name).parent)
        (self.path / name).symlink_to(f"{way}/{os.path.basename(target)}")

    def function(self, path, speed=32):
        self.update({f"{path}/{name}": value for name, value in {
            "current_link_speed": f"{speed}.0 GT/s PCIe", "current_link_width": 16,
            "max_link_speed": "32.0 GT/s PCIe", "max_link_width": 16, "class": "0x020700",
            "aer_dev_correctable": f"RxErr {speed}\nTOTAL_ERR_COR {speed}", "config": "harm",
        }.items()})
        if not (self.path / path / "driver").is_symlink():
            self.link(f"{path}/driver", "bus/pci/drivers/mlx5_core")
            self.link(f"bus/pci/devices/{path.split('/')[-1]}", path)

    def device(self, name, function, ports=1, layer="InfiniBand"):
        self.function(function)
        path = f"{function}/infiniband/{name}"
        self.link(f"{path}/device", function)
        self.link(f"class/infiniband/{name}", path)
        device = sysfs.Device(self.path / path, ports)
        device.set("node_guid", f"b83f:d203:00a0:{sum(name.encode()):04x}")
        for number, port in enumerate(device.ports):
            port.up()
            port.update({"link_layer": layer, "rate": "200 Gb/sec (4X HDR)"})
            port.update({f"counters/{counter}": number + len(counter) % 3
                         for counter in sysfs.PORT_COUNTERS})
        return device

    def interface(self, name, parent, **files):
        path = f"{parent}/net/{name}"
        self.update({f"{path}/{file}": value for file, value in {
            "carrier": 1, "operstate": "up", "speed": 200000, "mtu": 9000, **files}.items()})
        self.link(f"class/net/{name}", path)
        return path


@pytest.fixture
def node(folder):
    """An adapter behind a slow PCIe switch, one with planes, one in switchdev mode, and a bond."""
    node, path = Node(folder / "sys"), "devices/pci0000:50"
    for hop, speed in ("0000:50:01.0", 16), ("0000:51:00.0", 16), ("0000:52:00.0", 32):
        node.function(path := f"{path}/{hop}", speed)
    node.device("mlx5_0", path := f"{path}/0000:53:00.0")
    node.update({f"{path}/hwmon/hwmon3/temp1_input": 61000, f"{path}/net/ib0/dev_port": 0})

    node.device("mlx5_9", f"{path}/mlx5_core.sf.2")
    node.set(f"{path}/mlx5_core.sf.2/sfnum", 88)

    node.device("mlx5_1", path := "devices/pci0000:00/0000:01:00.0")
    node.device("smi0", path, ports=4)
    node.set(f"{path}/infiniband_verbs/uverbs1/ibdev", "mlx5_1")

    switch = node.device("mlx5_2", path := "devices/pci0000:00/0000:02:00.0", 3, "Ethernet")
    for index, name in enumerate(["pf0vf0", "p0", "pf0vf1"]):
        node.interface(f"rep{index}", "devices/virtual", phys_port_name=name)
        switch.ports[index].set("gid_attrs/ndevs/0", f"rep{index}")

    bond = node.device("mlx5_bond_0", "devices/pci0000:00/0000:03:00.0", layer="Ethernet")
    bond.port.update({"gid_attrs/ndevs/0": "bond0", "gid_attrs/types/0": "RoCE v2",
                      "gids/0": "0000:0000:0000:0000:0000:ffff:0a2a:0711"})
    node.interface("bond0", "devices/virtual", **{"bonding/slaves": "eth0 enxb83fd2a01122"})
    for index, name in enumerate(["eth0", "enxb83fd2a01122"]):
        node.interface(name, f"devices/pci0000:00/0000:03:00.{index}", address="b8:3f:d2:a0:11:22",
                       **{"bonding_slave/mii_status": "down" if index else "up"})
    return node


def test_a_tree_like_the_kernels_gives_the_same_series_from_anywhere(folder, node):
    flag = f"--path.sysfs={node.path}"
    expected, bundle = series(flag), Bundle(folder, flag)
    files = {path.relative_to(node.path): path.read_bytes() for path in node.path.rglob("*")
             if path.is_file() and path.name not in ("config", "address")}
    shutil.rmtree(node.path)
    assert series(bundle.flag) == expected and len(expected) > 150
    assert {path: (bundle.path / "sys" / path).read_bytes() for path in files} == files
    assert not list(bundle.path.rglob("config")) and not bundle.problems
    assert bundle.report["format"] == 1
    assert bundle.report["versions"]["kernel"] == os.uname().release
    assert bundle.file.stat().st_mode & 0o777 == 0o600
    for excuse in "it is a representor", "it is a plane", "the kernel does not have this device":
        assert f"not asked: {excuse}" in bundle.result.stdout


def test_every_driver_and_any_name_gives_the_same_series(folder):
    tree = sysfs.mlx5(folder / "sys", 2)
    for driver in sysfs.DRIVERS:
        tree.add(f"{driver}_0", driver, ports=2, files={"diag_counters/num_cqovf": 3})
    tree.add("vf", virtual=True)
    tree.add("odd\033[2J\udcff" + "x" * 120, files={"ports/1/hw_counters/Rx Drop,32": 5,
                                                    "ports/1/counters/link_downed": "N/A (no PMA)"})
    expected, bundle = series(tree.flag), Bundle(folder, tree.flag)
    shutil.rmtree(tree.path)
    assert series(bundle.flag) == expected and len(expected) > 500
    assert "odd\\x1b[2J\\xff" in bundle.result.stdout and not bundle.problems


def test_reads_that_hang_or_fail_hide_nothing_else(folder):
    tree = sysfs.mlx5(folder / "sys", 3)
    for device, name in [("mlx5_0", "ports/1/counters/link_downed"),
                         *(("mlx5_1", name) for name in ("board_id", "fw_ver", "hca_type"))]:
        tree.devices[device].remove(name)
        os.mkfifo(tree.devices[device].path / name)
    (folder / "secret").write_text("not of sysfs")
    last = tree.devices["mlx5_2"]
    (last.path / "outside").symlink_to(folder / "secret")
    (last.path / "above").symlink_to("../../../../secret")
    (last.path / "circle").symlink_to("circle")
    last.set("huge", "x" * 70000)
    bundle = Bundle(folder, tree.flag, "--read-timeout=1s")
    problems = {what.removeprefix("sys/class/infiniband/"): why
                for what, why in bundle.problems.items()}
    assert problems["mlx5_0/ports/1/counters/link_downed"] == "the read hangs"
    assert problems["the files of mlx5_1"] == "incomplete, as too many reads hang"
    assert {"mlx5_2/outside", "mlx5_2/above", "mlx5_2/circle", "mlx5_2/huge"} < problems.keys()
    assert b"not of sysfs" not in bundle.every_byte()
    metrics = harness.once("--no-collector.openmp", bundle.flag)
    for name in "mlx5_0", "mlx5_2":
        assert (metrics.value("hca_port_transmit_bytes_total", device=name)
                == 4 * int(tree.devices[name].port.get("counters/port_xmit_data")))
    assert metrics.value("hca_port_errors_total", device="mlx5_0", error="link_downed") is None


@needs_root
def test_a_group_of_counters_that_is_refused_is_tried_once(folder):
    tree = sysfs.mlx5(folder / "sys", 1)
    counters = "class/infiniband/mlx5_0/ports/1/counters"
    refuse = f"mount --bind /sys/class/net/lo/speed {tree.path}/{counters}/VL15_dropped"  # EINVAL
    bundle = Bundle(folder, tree.flag, run=lambda *command: harness.run(
        "unshare", "--mount", "sh", "-c", f'{refuse} && exec "$@"', "sh", *command))
    assert bundle.problems == {f"sys/{counters} (errors)": "Invalid argument"}
    assert {path.name for path in (bundle.path / "sys" / counters).iterdir()
            if not path.read_text()} == {*sysfs.ERRORS, "port_xmit_wait"}


def test_a_port_without_a_carrier_is_hardly_queried(folder, node):
    node.set("class/net/bond0/carrier", 0)
    for name in "mlx5_0", "mlx5_bond_0":
        node.set(f"class/infiniband/{name}/ports/1/sm_lid", "0x0")
    bundle = Bundle(folder, f"--path.sysfs={node.path}")
    assert [path.parts[-4] for path in bundle.path.rglob("sm_lid")] == ["mlx5_0"]
    assert "sysfs   not asked: it has no carrier" in bundle.result.stdout


def test_the_daemons_words_are_saved_and_can_be_made_anonymous(folder, node, exporter):
    device = sysfs.Device(node.path / "class/infiniband/mlx5_0", 1)
    device.update({"node_desc": "Kestrel-7.lab.example mlx5_0",
                   "ports/1/gids/0": "fe80:0000:0000:0000:" + device.get("node_guid")})
    node.set("class/infiniband/mlx5_1/node_desc", " mlx5_0")
    node.set("class/infiniband/mlx5_2/node_desc", "kestrel-7.1 HCA-1")
    flag, socket = f"--path.sysfs={node.path}", folder / "run/control"
    socket.parent.mkdir(mode=0o777)
    socket.parent.chmod(0o777)
    daemon = exporter(flag, "--no-collector.openmp", "--collector.hca.interval=100ms",
                      "--collector.hca.hold=0", f"--control.socket={socket}")
    device.port.down()
    daemon.wait_value("hca_port_condition", 1, device="mlx5_0", condition="down")
    guid = device.get("node_guid").replace(":", "")
    why = f"ask Grace of kestrel-7 at 10.42.7.17 about 0x{guid.upper()}"
    assert harness.run(HCACTL, "ack", "down/mlx5_0", "--for=1h", f"--why={why}",
                       f"--socket={socket}").returncode == 0
    harness.wait_for(lambda: b"Grace" in daemon.get("/api/v1/events")[2])

    plain = Bundle(folder, flag, url=daemon.url)
    assert plain.json("status.json")["host"] == os.uname().nodename
    assert why in json.dumps(plain.json("journal.json"))

    bundle = Bundle(folder, flag, "--anonymous", url=daemon.url)
    assert not re.findall(rb"kestrel|grace|example|b8:?3f|10\.42|0a2a", bundle.every_byte().lower())
    assert re.fullmatch(r"(name\d+\.?)+", bundle.json("status.json")["host"])
    copy = sysfs.Device(bundle.path / "sys/class/infiniband/mlx5_0", 1)
    name, alias = copy.get("node_desc").split(".")[0], copy.get("node_guid")
    assert copy.port.get("gids/0") == f"fe80:0000:0000:0000:{alias}"
    address = re.search(rf"of {name} at 198\.18\.0\.(\d+) about 0x{alias.replace(':', '')}",
                        json.dumps(bundle.json("journal.json")))
    assert (bundle.path / "sys/class/infiniband/mlx5_bond_0/ports/1/gids/0").read_text() == (
        f"0000:0000:0000:0000:0000:ffff:c612:{int(address[1]):04x}\n")
    assert {"device": "mlx5_0", "port": "1"} in [
        condition["keys"] for condition in bundle.json("status.json")["conditions"]]

    def unnamed(lines):
        return sorted(re.sub(r'(guid|description)="[^"]*"|enx\w+', "", line) for line in lines)
    assert unnamed(series(bundle.flag)) == unnamed(series(flag))


def test_a_name_is_replaced_in_any_file_but_the_kernels_own_words_stay(folder):
    tree = sysfs.Tree(folder / "sys")
    tree.add("mlx5_0", files={"node_desc": "kestrel.ndr.infiniband mlx5_0",
                              "hca_type": "Kestrel MT4129", "vendor_note": "on kestrel.ndr"})
    tree.add("mlx5_1", files={"node_desc": "ndr mlx5_1"})
    bundle = Bundle(folder, tree.flag, "--anonymous")
    assert b"kestrel" not in bundle.every_byte().lower()
    copy = sysfs.Device(bundle.path / "sys/class/infiniband/mlx5_0", 1)
    assert copy.get("hca_type") == copy.get("node_desc").split(".")[0] + " MT4129"
    assert copy.port.get("rate") == "400 Gb/sec (4X NDR)"
    assert copy.port.get("link_layer") == "InfiniBand"


def test_an_ipv6_address_gets_the_stand_in_of_its_gid(folder, exporter):
    tree, socket = sysfs.Tree(folder / "sys"), folder / "run/control"
    tree.add("mlx5_0", files={"ports/1/gids/1": "2001:0db8:4242:0000:0000:0000:0000:0007"})
    socket.parent.mkdir()
    socket.parent.chmod(0o777)
    daemon = exporter(tree.flag, "--no-collector.openmp", f"--control.socket={socket}")
    why = "at 2001:db8:4242::7. [2001:0db8:4242:0001::9]:22 ::ffff:10.42.7.17 at 02:10:03"
    assert harness.run(HCACTL, "ack", "down", "--for=1h", f"--why={why}",
                       f"--socket={socket}").returncode == 0
    harness.wait_for(lambda: b"4242" in daemon.get("/api/v1/events")[2])
    bundle = Bundle(folder, tree.flag, "--anonymous", url=daemon.url)
    assert not re.findall(rb"2001:|db8:|:4242|10\.42\.", bundle.every_byte())
    gid = (bundle.path / "sys/class/infiniband/mlx5_0/ports/1/gids/1").read_text().strip()
    journal = json.dumps(bundle.json("journal.json"))
    assert f"at {ipaddress.ip_address(gid)}. [" in journal and "at 02:10:03" in journal


@pytest.fixture
def fabric(folder, started):
    net = ibsim.Net()
    net.link(net.switch("leaf", 8, "MF0;osprey:MQM8700/U1"), 5, net.host("h0", "kestrel mlx5_0"), 1)
    return started(ibsim.Simulator(folder, net, host="h0"))


def test_mads_are_saved_whole_and_without_keys(folder, fabric):
    fabric.set_counters("h0", 1, SymbolErrorCounter=0x1234)
    (folder / "key").write_text("0x1122334455667788\n")
    bundle = Bundle(folder, f"--m-key-file={folder}/key", run=fabric.run)
    mads = bundle.path / "mad/ibsim0/1"
    assert (mads / "counters/PortCounters").read_bytes()[68:70] == b"\x12\x34"
    assert (mads / "peer/NodeDescription").read_bytes()[64:].startswith(b"MF0;osprey:")
    assert bytes.fromhex("0002c903") in (mads / "peer/NodeInfo").read_bytes()
    assert bytes.fromhex("1122334455667788") not in bundle.every_byte()

    def still(*flags):  # queries are traffic
        return [line for line in series(*flags, prefix=fabric.prefix, cwd=folder)
                if not re.match(r"\w*(bytes|packets)\w*_total", line)]
    assert still(bundle.flag) == still() and any("osprey" in line for line in still())

    bundle = Bundle(folder, "--anonymous", run=fabric.run)
    assert not re.findall(rb"kestrel|osprey|\x00\x02\xc9\x03|0002:?c903", bundle.every_byte())
    assert re.match(rb"MF0;name\d:MQM8700/U1\0", (mads / "peer/NodeDescription").read_bytes()[64:])
    guid = (bundle.path / "sys/class/infiniband/ibsim0/node_guid").read_text()
    assert (mads / "local/NodeInfo").read_bytes()[76:84].hex(":", 2) == guid.strip()


def simulated_tree(folder):
    tree = sysfs.Tree(folder / "sys")
    return tree, tree.add("ibsim0", files={"node_guid": "0002:c903:0000:0200", "ports/1/lid": "0x1",
                                           "ports/1/rate": "100 Gb/sec (4X EDR)"})


def test_it_says_where_the_sources_disagree(folder, fabric):
    tree, device = simulated_tree(folder)
    device.port.remove("counters")
    device.port.update({"counters/symbol_error": 7, "counters/link_downed": 2,
                        "rate": "25 Gb/sec (1X EDR)"})
    fabric.set_counters("h0", 1, SymbolErrorCounter=9, LinkDownedCounter=2)
    bundle = Bundle(folder, tree.flag, run=fabric.run)
    assert re.findall("DISAGREE (.*)", bundle.result.stdout) == [
        "rate: mad has 4X EDR, sysfs 1X EDR", "counters/symbol_error: mad has 9, sysfs 7"]
    assert re.search(r"mad +\d+ values in [\d.]+ ms, 6 compared", bundle.result.stdout)
    assert json.loads(Bundle(folder, tree.flag, "--json", run=fabric.run).result.stdout)[
        "ports"][0]["disagreements"][1]["value"] == "9"


def test_it_sends_no_mad_that_could_count_as_a_violation(folder, fabric):
    tree, device = simulated_tree(folder)
    fabric.drop("leaf", attribute=NODE_INFO)
    device.port.set("pkeys/0", "0x7fff")
    bundle = Bundle(folder, tree.flag, run=fabric.run)
    assert [path.name for path in bundle.path.glob("mad/ibsim0/1/*")] == ["local"]
    assert "--m-key-file" in bundle.problems["mad/ibsim0/1/peer"]
    assert "P_Key" in bundle.result.stdout
    device.remove("device/driver")
    (device.path / "device/driver").symlink_to("../../../../bus/pci/drivers/hfi1")
    assert not (Bundle(folder, tree.flag, run=fabric.run).path / "mad").exists()


@pytest.mark.parametrize("words, complaint", [
    ([], "ending in .tar.gz"), (["node.zip"], "ending in .tar.gz"),
    (["no/node.tar.gz"], "cannot write no/node.tar.gz: No such file"),
    (["--path.sysfs=nowhere", "node.tgz"], "--path.sysfs=nowhere: No such file"),
    (["--m-key-file=/dev/null", "node.tgz"], "it has no key"),
])
def test_a_bad_command_line_writes_nothing(folder, words, complaint):
    result = harness.run(HCACTL, "bundle", *words, cwd=folder)
    assert result.returncode == 2 and complaint in result.stderr and not list(folder.iterdir())


@needs_root
def test_a_full_disk_leaves_no_file(folder, node):
    (folder / "full").mkdir()
    result = harness.run(
        "unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4k none full && "$@"; '
        "echo $?; ls full", "sh", HCACTL, "bundle", f"--url={NO_DAEMON}",
        f"--path.sysfs={node.path}", "full/node.tar.gz", cwd=folder)
    assert result.stdout == "2\n" and "No space left" in result.stderr
