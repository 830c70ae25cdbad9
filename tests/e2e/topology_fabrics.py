"""Generates fabrics, and writes them in each plan format, for the topology tests."""
import itertools
import json
import re
from dataclasses import dataclass, field

import harness

UNMANAGED = "MT47396 Infiniscale-III Mellanox Technologies"
LANE_SPEEDS = {"SDR": "2.5G", "DDR": "5G", "QDR": "10G", "FDR": "14G", "EDR": "25G", "HDR": "50G",
               "XDR": "200G"}
SIGNALLING = {"SDR": "2.5", "DDR": "5.0", "QDR": "10.0", "FDR": "14.0625", "EDR": "25.78125",
              "HDR": "53.125", "XDR": "212.5"}
SPEED_BITS = {"SDR": 1, "DDR": 2, "QDR": 4, "FDR": 256, "EDR": 512, "HDR": 1024, "XDR": 1 << 24}
HCACTL = harness.BUILD / "hcactl"


def hcactl(*words, **options):
    return harness.run(HCACTL, "topology", *words, **options)


def hcactl_on(simulator, *words):
    """Leaves out the simulator's greeting."""
    no_daemon = ["--url="] * (words[0] == "path" and not any("--url" in str(w) for w in words))
    result = simulator.run(HCACTL, "topology", *words, *no_daemon)
    result.stderr = re.sub(r"ibwarn: .* sim_connect: attached .*\n", "", result.stderr)
    return result


def sentences(result):
    """The findings that a run of diff printed, after checking its exit status against them."""
    lines = result.stdout.splitlines()
    assert (result.returncode, result.stderr) == (1 if lines else 0, ""), result.stderr
    return lines


class Files:
    """Runs the commands on texts. The files' names say nothing of their formats."""

    def __init__(self, folder):
        self.folder = folder

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def run(self, command, plan, actual=None, *flags, ibnl=None, names=None, **options):
        if ibnl is not None:
            flags += ("--ibnl-path", self.put("library/own.ibnl", ibnl).parent)
        if names is not None:
            flags += ("--node-name-map", self.put("names", names))
        files = [self.put("plan", plan)] + ([] if actual is None else [self.put("actual", actual)])
        return hcactl(command, *flags, *files, **options)

    def diff(self, plan, actual, **options):
        return sentences(self.run("diff", plan, actual, **options))

    def findings(self, plan, actual, **options):
        result = self.run("diff", plan, actual, "--json", **options)
        assert result.returncode < 2, result.stderr
        return json.loads(result.stdout)

    def refusal(self, plan, **options):
        """The one line of complaint, without the program's name and the folder."""
        result = self.run("count", plan, **options)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        return result.stderr.removeprefix("hcactl: error: ").replace(f"{self.folder}/", "").strip()


@dataclass(eq=False)
class Chip:
    system: str
    type: str  # in a .topo
    ports: int
    description: str
    guid: int
    system_guid: int
    name: str = "U1"
    board: str = ""  # as the vendor has it: L01
    switch: bool = True
    panel: dict = field(default_factory=dict)  # a director's front-panel names, by port
    links: dict = field(default_factory=dict)  # (peer, its port, "4xEDR"), by port

    @property
    def id(self):
        return f"{'S' if self.switch else 'H'}-{self.guid:016x}"

    @property
    def slot(self):
        """The board as an .ibnl has it: leaf1."""
        return self.board and {"L": "leaf", "S": "spine"}[self.board[0]] + str(int(self.board[1:]))

    @property
    def lid(self):
        return self.guid >> 8 & 0x7fff

    def port_guid(self, port):
        return self.guid + (0 if self.switch else port)

    def is_external(self, port):
        return not self.board or port in self.panel

    def free_ports(self):
        return [port for port in range(1, self.ports + 1)
                if self.is_external(port) and port not in self.links]

    def connector(self, port):
        return self.panel.get(port) or (f"P{port}" if self.switch else f"{self.name}/P{port}")


class Fabric:
    """Discovery starts at the first host that was added."""

    def __init__(self, managed=True):
        self.managed = managed
        self.chips = []
        self.origin = None
        self.definition = ""
        self.guids = itertools.count(0x0002c90300000100, 0x100)

    def add(self, system, kind, ports, description, system_guid=None, **more):
        guid = next(self.guids)
        chip = Chip(system, kind, ports, description, guid, system_guid or guid, **more)
        self.chips.append(chip)
        return chip

    def host(self, name, adapter="mlx5_0", ports=1, on=None):
        """`on` is a switch, or a switch and its port."""
        chip = self.add(name, "HCA_1", ports, f"{name} {adapter}", name=adapter, switch=False)
        self.origin = self.origin or chip
        if on:
            self.link(chip, 1, *(on if isinstance(on, tuple) else (on, on.free_ports()[0])))
        return chip

    def switch(self, name, ports=36):
        return self.add(name, "MQM8700", ports,
                        f"MF0;{name}:MQM8700/U1" if self.managed else UNMANAGED)

    def director(self, name, leaves, spines, leaf_chips=1, spine_chips=1, front=4, kind="Big"):
        """Returns the leaf chips. Each has `front` ports, then a link to each spine chip."""
        chassis = next(self.guids)

        def board(letter, count, chips, ports):
            return [self.add(name, kind, ports, f"MF0;{name}:{kind}/{letter}{slot:02}/U{chip}"
                             if self.managed else UNMANAGED, chassis,
                             name=f"U{chip}", board=f"{letter}{slot:02}")
                    for slot in range(1, count + 1) for chip in range(1, chips + 1)]
        lower = board("L", leaves, leaf_chips, front + spines * spine_chips)
        upper = board("S", spines, spine_chips, len(lower))
        for index, leaf in enumerate(lower):
            leaf.panel = {port: f"L{int(leaf.board[1:])}/P{index % leaf_chips * front + port}"
                          for port in range(1, front + 1)}
            for offset, spine in enumerate(upper):
                self.link(leaf, front + offset + 1, spine, index + 1)
        self.definition = definition(kind, lower + upper)
        return lower

    def link(self, one, one_port, other, other_port, rate="4xEDR"):
        one.links[one_port] = (other, other_port, rate)
        other.links[other_port] = (one, one_port, rate)

    def pull(self, chip, port):
        """Returns the other end."""
        peer, peer_port, _ = chip.links.pop(port)
        del peer.links[peer_port]
        return peer, peer_port

    def degrade(self, chip, port, rate):
        self.link(chip, port, *chip.links[port][:2], rate)

    def swap(self, one, one_port, other, other_port):
        """Exchanges the far ends of these two ports' cables."""
        one_far, other_far = self.pull(one, one_port), self.pull(other, other_port)
        self.link(one, one_port, *other_far)
        self.link(other, other_port, *one_far)

    def find(self, system, board=None, name=None):
        return [chip for chip in self.chips if chip.system == system
                and board in (None, chip.board) and name in (None, chip.name)]

    def remove(self, chips):
        for chip in chips:
            while chip.links:
                self.pull(chip, next(iter(chip.links)))
            self.chips.remove(chip)

    def replace(self, chips):
        for chip in chips:
            chip.guid = next(self.guids)

    def cables(self):
        """Each link once, as (chip, port), from a host's end if it has one."""
        return [(chip, port) for chip in self.chips for port, (peer, peer_port, _) in
                chip.links.items() if (chip.switch, chip.guid, port) <
                (peer.switch, peer.guid, peer_port)]

    def visible(self):
        """What discovery would find, in its order."""
        found, seen = [self.origin], {self.origin}
        for chip in found:
            for peer, _, _ in chip.links.values() if chip.switch or chip is self.origin else ():
                if peer not in seen:
                    seen.add(peer)
                    found.append(peer)
        return found

    def dump(self):
        """As ibnetdiscover prints it."""
        def end(chip, port):
            return f"[{port}]" + ("" if chip.switch else f"({chip.guid + port:x}) ")
        visible = self.visible()
        seen = set(visible)
        lines = [f"# Initiated from node {self.origin.guid:016x} port {self.origin.guid + 1:016x}"]
        for chip in visible:
            word = "Switch" if chip.switch else "Rt" if chip.name == "RT" else "Ca"
            lines += ["", "vendid=0x2c9", "devid=0xd2f0", f"sysimgguid={chip.system_guid:#x}",
                      f"{word.lower()}guid={chip.guid:#x}",
                      f'{word}\t{chip.ports} "{chip.id}"\t\t# "{chip.description}"'
                      + (" base port 0 lid 0 lmc 0" if chip.switch else "")]
            lines += [f'{end(chip, port)}\t"{peer.id}"{end(peer, peer_port)}\t\t# '
                      f'{"" if chip.switch else "lid 0 lmc 0 "}"{peer.description}" lid 0 {rate}'
                      for port, (peer, peer_port, rate) in sorted(chip.links.items())
                      if peer in seen]
        return "\n".join(lines) + "\n"

    def port_list(self):
        """As ibnetdiscover -p prints it."""
        def end(chip, port):
            return (f"{'SW' if chip.switch else 'CA'} {chip.lid:5} {port:2} "
                    f"0x{chip.port_guid(port):016x}")
        return "".join(f"{end(chip, port)} {rate.replace('x', 'x ')} - {end(peer, peer_port)} "
                       f"( '{chip.description}' - '{peer.description}' )\n"
                       for chip in self.visible()
                       for port, (peer, peer_port, rate) in chip.links.items())

    def link_info(self):
        """As iblinkinfo prints it."""
        lines = []
        for chip in self.visible():
            lines.append(f"Switch: 0x{chip.guid:016x} {chip.description}:" if chip.switch
                         else f"CA: {chip.description}:")
            for port in range(1, chip.ports + 1) if chip.switch else chip.links:
                state, far = "               Down/ Polling", '           [  ] "" ( )'
                if port in chip.links:
                    peer, peer_port, rate = chip.links[port]
                    width, speed = rate.split("x")
                    state = f"{width:>2}X {SIGNALLING[speed]:>13} Gbps Active/  LinkUp"
                    far = f'{peer.lid:6} {peer_port:4}[  ] "{peer.description}" ( )'
                guid = "" if chip.switch else f"0x{chip.port_guid(port):016x} "
                lines.append(f"      {guid}{chip.lid:6} {port:4}[  ] ==({state})==>  {far}")
        return "\n".join(lines) + "\n"

    def visible_links(self):
        return [(chip, port, *link) for chip in self.visible() for port, link in chip.links.items()]

    def subnet_list(self):
        """As opensm writes it."""
        def end(chip, port):
            return (f"{{ {'SW' if chip.switch else 'CA'} Ports:{chip.ports:02X} "
                    f"SystemGUID:{chip.system_guid:016x} NodeGUID:{chip.guid:016x} "
                    f"PortGUID:{chip.port_guid(port):016x} VenID:0002C9 DevID:D2F0 Rev:000000A1 "
                    f"{{{chip.description}}} LID:{chip.lid:04X} PN:{port:02X} }}")
        return "".join(f"{end(chip, port)} {end(peer, peer_port)} PHY={rate[:-3]} LOG=ACT "
                       f"SPD={LANE_SPEEDS[rate[-3:]][:-1]}\n"
                       for chip, port, peer, peer_port, rate in self.visible_links())

    def db_csv(self):
        """The tables of ibdiagnet's that matter, each with some of its columns."""
        def table(name, header, rows):
            return f"START_{name}\n{header}\n" + "".join(
                f"{row}\n" for row in rows) + f"END_{name}\n\n"
        links = self.visible_links()
        width_bits = {"1x": 1, "4x": 2, "8x": 4, "12x": 8, "2x": 16}
        return "# This database file was automatically generated by IBDIAG\n\n" + table(
            "NODES", "NodeDesc,NumPorts,NodeType,ClassVersion,SystemImageGUID,NodeGUID,DeviceID",
            (f'"{chip.description}",{chip.ports},{1 + chip.switch},1,0x{chip.system_guid:016x},'
             f"0x{chip.guid:016x},54000" for chip in self.visible())
        ) + table(
            "PORTS", "NodeGuid,PortGuid,PortNum,MKey,LID,LinkWidthActv,LinkSpeedActv,PortPhyState",
            (f"0x{chip.guid:016x},0x{chip.port_guid(port):016x},{port},N/A,{chip.lid},"
             f"{width_bits[rate[:-3]]},{SPEED_BITS[rate[-3:]]},5"
             for chip, port, _, _, rate in links)
        ) + table("SWITCHES", "NodeGUID,LinearFDBCap", []) + table(
            "LINKS", "NodeGuid1,PortNum1,NodeGuid2,PortNum2",
            (f"0x{chip.guid:016x},{port},0x{peer.guid:016x},{peer_port}"
             for chip, port, peer, peer_port, _ in links if chip.guid <= peer.guid))

    def generated_list(self, label=lambda chip, port: port):
        """As the generator of UFM's NDT plugin writes it, under its long header."""
        return ("rack #,U height,#Fields:StartDevice,StartPort,StartDeviceLocation,EndDevice,"
                "EndPort,EndDeviceLocation,U height_1,LinkType,Speed,_2,Cable Length,_3,_4,_5,_6,"
                "_7,State,Domain\n") + "".join(
            f",,{chip.description},Port {label(chip, port)},,{peer.description},"
            f"Port {label(peer, peer_port) if peer.switch else peer_port}{',' * 12}"
            "Active,In-Scope\n"
            for chip, port, peer, peer_port, _ in self.visible_links() if chip.switch)

    def topo(self):
        sections = {}
        for chip, port in self.cables():
            peer, peer_port, rate = chip.links[port]
            width, speed = rate.split("x")
            if chip.is_external(port):
                sections.setdefault(f"{peer.type} {peer.system}", []).append(
                    f"   {peer.connector(peer_port)} -{width}x-{LANE_SPEEDS[speed]}-> "
                    f"{chip.type} {chip.system} {chip.connector(port)}\n")
        return "\n".join(f"{header}\n{''.join(lines)}" for header, lines in sections.items())

    def cable_list(self, hosts=True):
        """As UFM exports it."""
        def end(chip, port):
            system = chip.system.upper()
            if not chip.switch:
                return f"{system},{system} {chip.name}"
            blade = chip.board and f"Blade {chip.board[1:]}_"
            return f"{system},{blade}Port {chip.board and chip.name[1:] + '/'}{port}"
        return "#StartDevice,StartPort,EndDevice,EndPort,LinkType\n" + "".join(
            f"{end(chip, port)},{end(*chip.links[port][:2])},Data\n" for chip, port in self.cables()
            if chip.is_external(port) and (hosts or chip.switch))


def definition(kind, chips):
    """The .ibnl of a director."""
    lines = []
    for letter, board in ("L", "LEAF"), ("S", "SPINE"):
        lines.append(f"SYSTEM {board}")
        for chip in (chip for chip in chips if chip.board == f"{letter}01"):
            lines.append(f"NODE SW {chip.ports} Chip {chip.name}")
            lines += [f"  {port} -> {chip.name}_{port}" for port in range(1, chip.ports + 1)]
    lines.append(f"TOPSYSTEM {kind}")
    for chip in chips:
        if chip.name == "U1":
            lines.append(f"SUBSYSTEM {'LEAF' if chip.panel else 'SPINE'} {chip.slot}")
        lines += [f"  {chip.name}_{port} -> {name}" for port, name in chip.panel.items()]
        lines += [f"  {chip.name}_{port} -4x-25G-> {peer.slot} {peer.name}_{peer_port}"
                  for port, (peer, peer_port, _) in chip.links.items() if chip.panel]
    return "\n".join(lines) + "\n"


def small(managed=True):
    """The director `core`, of 3 leaf boards of 2 chips and 2 spine boards of 2. The hosts h1 to h6
    are on port 1 of its leaf chips. The switch `edge` hangs on L1/P2 and L2/P2 by its ports 7 and
    8, and has the hosts e1 and e2."""
    fabric = Fabric(managed)
    leaves = fabric.director("core", leaves=3, spines=2, leaf_chips=2, spine_chips=2)
    for number, leaf in enumerate(leaves, 1):
        fabric.host(f"h{number}", on=leaf)
    edge = fabric.switch("edge", 8)
    fabric.link(edge, 7, leaves[0], 2)
    fabric.link(edge, 8, leaves[2], 2)
    fabric.host("e1", on=edge)
    fabric.host("e2", on=edge)
    return fabric


def switch288():
    """A full Generic288 named mySwitch, whose chips all say the same of themselves."""
    fabric = Fabric(managed=False)
    leaves = fabric.director("mySwitch", leaves=12, spines=4, leaf_chips=2, spine_chips=3, front=12,
                             kind="Generic288")
    for number in range(288):
        fabric.host(f"H-{number + 1}", on=leaves[number // 12])
    return fabric


def ndr(ports=65, model="MQM9700"):
    """leaf1 has node1's two adapters in cage 1 and node2 in cage 2. Its cage 17 goes to cage 1 of
    spine1. With 129 ports the switches are ready to split each port in two."""
    fabric = Fabric()
    step = ports // 64

    def switch(name):
        return fabric.add(name, model, ports, f"MF0;{name}:{model}/U1")
    leaf, spine = switch("leaf1"), switch("spine1")
    for index, host in enumerate([("node1", "mlx5_0"), ("node1", "mlx5_1"), ("node2", "mlx5_0")]):
        fabric.host(*host, on=(leaf, index * step + 1))
    for index in 0, 1:
        fabric.link(leaf, (32 + index) * step + 1, spine, index * step + 1)
    return fabric


def xdr(planes=(1, 2, 3, 4)):
    """leaf1 has node1 and node2 on its ports 1 and 2, and its 73 and 74 go to spine1's 1 and 2.
    Each switch has a chip for each plane, and each chip a router inside."""
    fabric = Fabric()
    hosts = [fabric.host(name, ports=4) for name in ("node1", "node2")]
    chassis = {name: next(fabric.guids) for name in ("leaf1", "spine1")}
    for plane in 1, 2, 3, 4:
        leaf, spine = (fabric.add(name, "Q3400", 149, f"MF0;{name}:Q3400_RA/U{plane}", guid,
                                  name=f"U{plane}") for name, guid in chassis.items())
        for chip in leaf, spine:
            router = fabric.add(chip.system, "", 8, f"{chip.description}/RT", name="RT",
                                switch=False)
            fabric.link(chip, 149, router, 2, "1xXDR")
        for number, host in enumerate(hosts if plane in planes else [], 1):
            fabric.link(leaf, number, host, plane, "1xXDR")
            fabric.link(leaf, 72 + number, spine, number, "1xXDR")
    return fabric
