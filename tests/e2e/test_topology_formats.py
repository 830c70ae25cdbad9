"""Plans as people save and type them read alike; wrong ones get their name, line and cause."""
import operator
import os
import re
import subprocess

import pytest

import harness
from topology_fabrics import HCACTL, UNMANAGED, Files, hcactl, sentences, small

FORMATS = ["topo", "dump", "port_list", "cable_list", "link_info", "subnet_list", "db_csv",
           "generated_list"]
WITHOUT_RATES = ["cable_list", "generated_list"]

ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: text.replace("\n", "\n \n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "a title": lambda text: "Cluster plan, second floor\nRevised today\n\n" + text,
    "a fence": lambda text: f"```text\n{text}```\n",
    "upper case": str.upper,
    "lower case": str.lower,
}

SPELLINGS = [(kind, name, change) for kind in FORMATS for name, change in ANY_TEXT.items()] + [
    ("topo", "comments", lambda text: text.replace("\n", " # -> checked\n")),
    ("topo", "no indent", lambda text: re.sub(r"(?m)^ +", "", text)),
    ("topo", "tight arrows", lambda text: re.sub(r" (-4x-25G->) ", r"\1", text)),
    ("topo", "named speeds", lambda text: text.replace("25G", "EDR")),
    ("topo", "twice", lambda text: text + text),
    ("dump", "from a terminal", lambda text: "=~=~= PuTTY log =~=~=\n[root@admin ~]# "
     "ibnetdiscover\n" + text.replace("\t", "") + "[root@admin ~]# exit"),
    ("cable_list", "semicolons", lambda text: "sep=;\n" + text.replace(",", ";")),
    ("cable_list", "tabs", lambda text: text.replace(",", "\t")),
    ("cable_list", "quotes", lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text)),
    ("cable_list", "empty rows", lambda text: text.replace("\n", "\n,,,,\n")),
    ("cable_list", "other columns", lambda text: re.sub(
        r"(?m)^#?(.*),(.*),(.*),(.*),.*", r'"a, note",\3,\4,\1,\2', text)),
    ("cable_list", "unpadded blades", lambda text: text.replace("Blade 0", "Blade ")),
    ("cable_list", "twice", lambda text: text + text),
    ("cable_list", "a note of two lines", lambda text: text.replace("Data", '"Data,\nchecked"')),
    ("cable_list", "a comment with a quote", lambda text: text.replace("\n", '\n# a,"b\n', 1)),
    ("subnet_list", "each link once", lambda text: "".join(
        line for line in text.splitlines(True)
        if operator.lt(*re.findall("NodeGUID:(.*?) ", line)))),
    ("link_info", "an old version", lambda text: text.replace("Switch:", "Switch")),
    ("link_info", "twice", lambda text: text + text),
    ("subnet_list", "braces in a name", lambda text: text.replace("h6 mlx5_0", "h6 {a} }")),
    ("db_csv", "from a spreadsheet", lambda text: text.replace("\n", ",,,\n").replace(",", ";")),
    ("db_csv", "long lines after the links", lambda text: text + "START_PHY\n" + "x," * 5000),
]


@pytest.fixture
def files(folder):
    return Files(folder)


def damaged():
    fabric = small()
    fabric.remove(fabric.find("core", "L03"))
    fabric.degrade(fabric.find("e1")[0], 1, "4xSDR")
    return fabric.dump()


@pytest.mark.parametrize("kind, name, change", SPELLINGS,
                         ids=[f"{kind}, {name}" for kind, name, _ in SPELLINGS])
def test_a_plan_reads_the_same_however_it_was_saved(files, kind, name, change):
    fabric = small()
    found = files.findings(change(getattr(fabric, kind)()), damaged(), ibnl=fabric.definition)
    assert [(finding["kind"], finding["board"].lower() if "board" in finding else finding["port"])
            for finding in found] == [("missing_board", "leaf3" if kind == "topo" else "l03"),
                                      ("wrong_speed", 1)][:1 if kind in WITHOUT_RATES else 2]


@pytest.mark.parametrize("name", ANY_TEXT)
def test_a_definition_and_a_name_map_read_the_same_however_they_were_saved(files, name):
    fabric, change = small(), ANY_TEXT[name]
    assert files.diff(fabric.topo(), damaged(), ibnl=change(fabric.definition))[0].lower() == (
        "board leaf3 of system core is missing")
    names = change(f'# Switches\n{fabric.find("edge")[0].guid:#x} "far"\n')
    assert "far port 1" in files.diff(fabric.dump(), damaged(), names=names)[1].lower()


@pytest.mark.parametrize("line", ['{:#x} rack 7 # old', '{:016x},"rack 7"', "{:#018X}\t“rack 7”",
                                  '{0:#x} "rack 7"\n{0:#x} "second"'])
def test_name_map_spellings(files, line):
    fabric = small()
    names = line.format(fabric.find("edge")[0].guid)
    assert "between rack 7 port 1 and" in files.diff(fabric.dump(), damaged(), names=names)[1]


def test_a_plan_may_come_through_a_pipe():
    assert hcactl("count", "-", input=small().dump()).stdout == (
        "systems: 10, boards: 5, switch chips: 11, adapters: 8, links: 34\n")


def test_a_grouped_dump_has_the_slots_of_a_voltaire_director(files):
    def chip(guid, slot, *links):
        return (f"sysimgguid=0x99\t\t# Chassis 1\n"
                f"switchguid={guid:#x}({guid:x})\t# ISR9288 {slot}\n"
                f'Switch\t24 "S-{guid:016x}"\t\t# "ISR9288 Voltaire" base port 0 lid 1 lmc 0\n'
                + "".join(f"{link}\n" for link in links))
    line = "Chassis 1 (guid 0x99)\n" + chip(1, "Line 4 Chip 1")
    plan = line + '[13][ext 6]\t"h"[1]\n[1]\t"S-0000000000000002"[7]\n' + chip(2, "Spine 2 Chip 3")
    assert files.diff(plan + 'Non-Chassis Nodes\nCa 1 "h"\n', line) == [
        "system h is missing from 0x0000000000000099 Line4/P6",
        'board Spine2 of system 0x0000000000000099 ("ISR9288 Voltaire") is missing from '
        "0x0000000000000099/Line4/U1 port 1"]


NESTED = """
SYSTEM CARD, CARD:4x
NODE SW 4 Chip U1
  1 -> FRONT
  2 -> BACK
SYSTEM CARD:blind
NODE SW 8 Chip U9
  8 -> BACK
SYSTEM TRAY
SUBSYSTEM CARD a
  FRONT -> A
  BACK -> UP1
SUBSYSTEM CARD b
  FRONT -> B
  BACK -> UP2
TOPSYSTEM Nest,Alias
U1=isChaBma
NODE SW 4 Chip U1
  1 -> tray UP1
  2 -> tray UP2
  3 -> P1
SUBSYSTEM TRAY tray
  A -> T/A
  B -> T/B
"""


@pytest.mark.parametrize("configuration, expected", [
    ("tray=R", ["board tray of system n is missing"]),
    ("tray/b = Removed, tray/a=4X", ["board tray/b of system n is missing from n/U1 port 2"]),
    ("tray/a=x;tray/b=X", ["board tray of system n is missing"])])
def test_nested_boards_are_reported_at_the_outermost_that_is_gone(files, configuration, expected):
    cable = "\n P1 -> HCA_1 h P1\n"
    actual = f"HCA_1 h\n P1 -> Nest n P1\nAlias n CFG: {configuration}{cable}"
    assert files.diff(f"Nest n{cable}", actual, ibnl=NESTED) == expected


def test_cfg_selects_a_variant_of_a_board(files):
    saved = files.run("save", "Nest n CFG: tray/a=blind\n P1 -> HCA_1 h P1\n", ibnl=NESTED).stdout
    assert re.findall(r'Switch\t(\d) .*"n/tray/(.*)"', saved) == [("8", "a/U9"), ("4", "b/U1")]


def test_definitions_come_from_the_environment_after_the_flag(files):
    plan = files.put("plan", "Nest n\n P1 -> HCA_1 h P1\n")
    first = files.put("first/one.IBNL", "TOPSYSTEM Nest\nNODE SW 1 Chip U1\n 1 -> P1\n").parent
    second = files.put("second/two.ibnl", NESTED).parent
    files.put("second/broken.ibnl", b"TOPSYSTEM Other\n\0")
    os.mkfifo(second / "pipe.ibnl")
    environment = {**os.environ, "IBDM_IBNL_PATH": f"/no/such:{second}"}
    assert "switch chips: 3," in hcactl("count", plan, env=environment).stdout
    assert "switch chips: 1," in hcactl("count", "--ibnl-path", first, plan, env=environment).stdout
    assert "/no/such: cannot read" in hcactl("count", "--ibnl-path=/no/such", plan).stderr


def test_types_without_a_definition_are_lone_switches_or_hosts(files):
    plan = ("MQM8700 edge\n P1 -> HCA_3 e1 U1/P1\n U1/P2 -> Unheard e2 P1\n"
            "SX6036 edge\n P3 -> HCA_3 e1 U2/P1\n")
    fabric = small()
    fabric.remove(fabric.find("core"))
    fabric.origin = fabric.find("e1")[0]
    fabric.host("e1", "ib1", on=fabric.find("edge")[0])
    assert sentences(files.run("diff", plan, fabric.dump())) == []


SWITCH = 'Switch 4 "S-0000000000000001" # "one"\n'
HOST = 'Ca 1 "H-0000000000000002" # "two HCA-1"\n'
HEADER = "#StartDevice,StartPort,EndDevice,EndPort,LinkType\n"
PORT = "SW 1 {} 0x1 4x EDR - CA 2 1 {} ( 'one' - 'two' )\n"
LINK = '1 {}[  ] ==( 4X 2.5 Gbps Active/ LinkUp)==> 0 1[  ] "{}" ( )\n'
TWIN = "CA: twin:\n 0x{} 0 1[  ] ==( Down/ Polling)==> [  ] \"\" ( )\n"
LIST, DATABASE = small().subnet_list(), small().db_csv()
LAST_LINK = DATABASE.split("\n").index("END_LINKS")
FACTORY = "MT4123 ConnectX6 Mellanox Technologies"

WRONG_PLANS = [
    ("", "plan: the file is empty"),
    ("\nDear all,\nsee below\n", "plan:2: not a plan"),
    ("A b\n P1 -> C d P1\n".encode("utf-16"), "plan:1: a zero byte"),
    (NESTED, "plan:3: this is an .ibnl"),
    ("A b\n P1 -> C d P1\n" + "x" * 5000, "plan:3: the line is longer than the limit of 4096"),
    (" P1 -> C d P1\n", "plan:1: expected a system"),
    ("A b c\n P1 -> C d P1\n", "plan:1: expected a system"),
    ("A b\n P1 C d P1\n P2 -> C e P1\n", "plan:2: expected a system, TYPE NAME, or a cable"),
    ("A b\n P1 -3x-> C d P1\n", "plan:2: expected one port, then an arrow: an arrow is"),
    ("A b\n P1 -> C d\n", "plan:2: expected TYPE NAME PORT"),
    ("A b\n P1 -> C d P1\n P1 -> C e P1\n", "plan:3: b P1 has two peers: d P1 and e P1"),
    ("A b\n P1 -> A b P1\n", "plan:2: b P1 is joined to itself"),
    ("A b\n P1 -4x-> C d P1\nC d\n P1 -1x-> A b P1\n", "plan:4: an earlier line gives this cable"),
    ("Giant b\n L1/P1 -> C d P1\n", "plan:2: the port L1/P1 needs a definition of the type Giant"),
    ("Giant b CFG: leaf1=R\n P1 -> C d P1\n", "plan:1: CFG needs a definition of the type Giant"),
    ("Generic288 b\n L13/P1 -> C d P1\n", "plan:2: b, of type Generic288, has no port L13/P1"),
    ("Generic288 b\n L1/P1 -> C d P1\nA b\n", "plan:3: b is of type A here, and of type Generic"),
    ("Generic288 b CFG: leaf13=R\n L1/P1 -> C d P1\n", "plan:1: CFG names the board leaf13"),
    ("Generic288 b CFG: leaf2=12x\n L1/P1 -> C d P1\n", "plan:1: CFG: leaf2=12x, but"),
    ("Generic288 b CFG: leaf2\n L1/P1 -> C d P1\n", "plan:1: expected BOARD=VALUE"),
    ("Generic288 b CFG: leaf1=R\n L1/P1 -> C d P1\n", "plan:2: b L1/P1 is on the board leaf1"),
    (SWITCH + '[1] "H-0000000000000002"[1]\n', "plan:2: H-0000000000000002 has no section"),
    (SWITCH + '[5] "H-0000000000000002"[1]\n' + HOST, "plan:2: S-0000000000000001 has no port 5"),
    (SWITCH + '[1] "H-0000000000000002"[2]\n' + HOST, "plan:3: H-0000000000000002 has 1 ports"),
    (SWITCH + '[1] "H-00000', "plan:2: expected a link"),
    (SWITCH + '[five] "H-0000000000000002"[1]\n' + HOST, "plan:2: expected a link,"),
    (SWITCH[:-3], "plan:1: the description has no closing quote"),
    (HOST + SWITCH + '[1] "H-0000000000000002"[1]\n[2] "H-0000000000000002"[1]\n',
     'plan:4: port 1 of "two HCA-1" (0x0000000000000002) has two peers'),
    (PORT.format(1, "0x10") + PORT.format(1, "0x20"), 'plan:2: port 1 of "one" (0x00000000'),
    (PORT.format(1, "0x10") + PORT.format(2, "0x20")[:30], "plan:2: expected a type, LID"),
    (PORT.format(255, "0x10"), "plan:1: a port's number is 1 to 254"),
    (HEADER, "plan:1: the plan lists no cables"),
    (HEADER.replace("EndPort,", ""), "plan:1: the header has no column EndPort"),
    (HEADER + "A,Port 1,B\n", "plan:2: the row has no EndPort"),
    (HEADER + "A,Prot 1,B,Port 2\n", "plan:2: 'Prot 1' is not a port"),
    (HEADER + "A,20-Feb,B,Port 2\n", "plan:2: '20-Feb' is not a port"),
    (HEADER + "A,Port 1,B,Port 2\nA,Port 1,C,Port 2\n", "plan:3: A Port 1 has two peers"),
    (HEADER + "A,Port 1,B,Port 2\nA,Blade 1_Port 1/1,C,Port 2\n", "plan:3: A has another kind"),
    (HEADER + "A,Port 1,,\n", "plan:2: the row has no EndDevice"),
    (HEADER + 'A,Port 1,B,Port 2,"open\nA,Port 2,B,Port 3\n', "plan:2: a cell has no closing"),
    (HEADER + "A,Port 1/17/3,B,Port 9\n", "plan:2: 'Port 1/17/3' is not a port"),
    (HEADER + "A,1/17/2001,B,Port 9\n", "plan:2: '1/17/2001' is not a port"),
    (HEADER + "A,Port swB1p1,B,Port 9\n", "plan:2: 'Port swB1p1' is not a port"),
    (HEADER + "A,Port 17,B,Port 8\nA,Port 1/3/1,B,Port 9\n", "plan:2: A has cages on another line"),
    (HEADER + f"{UNMANAGED},Port 1,B,Port 8\n{UNMANAGED},Port 1,B,Port 9\n",
     "plan:3: several switches are called"),
    (HEADER + f"A,Port 8,{FACTORY},Port 1\nA,Port 9,{FACTORY},Port 2\n", "plan:2: adapters called"),
    (LINK.format(1, "a"), "plan:1: a port with no Switch line above it"),
    ("Switch: 0x1 s:\n" + LINK.format(1, "a") + LINK.format(2, "b")[:30], "plan:3: expected LID"),
    ("Switch: 0x1 s:\n" + LINK.format(1, "MF0;t:X/U1"), 'plan:2: "MF0;t:X/U1" has no lines of its'),
    ("Switch: 0x1 s:\n" + LINK.format(1, "twin") + TWIN.format(10) + TWIN.format(20),
     'plan:2: several nodes are "twin" with LID 0'),
    ("".join(LIST.splitlines(True)[:20]), "plan:20: port "),
    (LIST[:500], "plan:2: expected two ends"),
    (LIST.replace("PN:01", "PN:02", 1), "plan:1: PN:02 is no port of a node with Ports:01"),
    (DATABASE.split("END_LINKS")[0], f"plan:{LAST_LINK}: there is no END_LINKS"),
    (DATABASE.split("START_LINKS")[0], f"plan:{LAST_LINK - 36}: there is no table LINKS"),
    (DATABASE.replace("NumPorts", "Ports"), "plan:4: the table NODES has no column NumPorts"),
    (DATABASE.replace("0x0002c90300000c00,54000", "7.8E+14,54000"),
     "plan:5: NodeGUID is '7.8E+14'"),
    (DATABASE.replace("END_LINKS", "0x1,1,0x2,1"), f"plan:{LAST_LINK + 1}: NodeGuid1 is '0x1'"),
]


@pytest.mark.parametrize("plan, complaint", WRONG_PLANS, ids=[text for _, text in WRONG_PLANS])
def test_a_wrong_plan_gets_its_name_line_and_cause(files, plan, complaint):
    assert files.refusal(plan).startswith(complaint)


def nest(depth, width):
    """Boards on boards, with nothing on the innermost."""
    return "SYSTEM B0\n" + "".join(
        f"{'TOPSYSTEM T' if level == depth else f'SYSTEM B{level}'}\n"
        + "".join(f"SUBSYSTEM B{level - 1} b{n}\n" for n in range(width))
        for level in range(1, depth + 1))


CARD = "SYSTEM C\nNODE SW 2 X U1\n 1 -> P\nTOPSYSTEM T\nSUBSYSTEM C a\n"
WRONG_DEFINITIONS = [
    ("TOPSYSTEM T\nSUBSYSTEM T again\n", "library/own.ibnl:2: T includes itself"),
    ("SYSTEM A\nSUBSYSTEM B b\nSYSTEM B\nSUBSYSTEM A a\nTOPSYSTEM T\nSUBSYSTEM A a\n",
     "library/own.ibnl:4: A includes itself"),
    (nest(9, 1), "library/own.ibnl:3: boards nest deeper than the limit of 8"),
    (nest(8, 50), "plan:1: system t takes the plan past the limit of 1000000 ports"),
    ("TOPSYSTEM T\nSUBSYSTEM GONE g\n", "library/own.ibnl:2: no SYSTEM in this file is named GONE"),
    ("TOPSYSTEM T\nNODE SW 300 X U1\n", "library/own.ibnl:2: expected NODE SW|CA"),
    ("TOPSYSTEM T\nNODE SW 2 X U1\n 3 -> P1\n", "library/own.ibnl:3: U1 has no port 3"),
    ("TOPSYSTEM T\nNODE SW 2 X U1\n 1 -> U2 1\n", "library/own.ibnl:3: T has no part named U2"),
    ("TOPSYSTEM T\nNODE SW 2 X U1\n 1 -> P1\n 2 -> P1\n", "library/own.ibnl:4: two ports lead to"),
    ("TOPSYSTEM T\nNODE SW 2 X U1\nNODE SW 2 X U1\n", "library/own.ibnl:3: T has two parts named"),
    ("TOPSYSTEM T\nNODE SW 2 X U1\n 1 P1\n", "library/own.ibnl:3: expected SYSTEM, TOPSYSTEM"),
    (CARD + " Q -> P1\n", "library/own.ibnl:6: a has no port Q"),
    (CARD + " P -> b Q\nSUBSYSTEM C b\n", "library/own.ibnl:6: b has no port Q"),
]


@pytest.mark.parametrize("text, complaint", WRONG_DEFINITIONS,
                         ids=[text for _, text in WRONG_DEFINITIONS])
def test_a_wrong_definition_gets_its_name_line_and_cause(files, text, complaint):
    assert files.refusal("T t\n P1 -> HCA_1 h P1\n", ibnl=text).startswith(complaint)


@pytest.mark.parametrize("text, complaint", [
    ("", "names: the file is empty"), ("just words\n", "names:1: not a node-name-map"),
    ('0x1 "a"\n0x2\n', "names:2: expected one name"), ('0x1 "a\n', "names:1: expected one name"),
    ('8.05E+14 "a"\n', "names:1: expected a GUID"), ('"a" 0x1\n', "names:1: expected a GUID")])
def test_a_wrong_name_map_gets_its_name_line_and_cause(files, text, complaint):
    assert files.refusal(SWITCH, names=text).startswith(complaint)


def test_plans_past_the_stated_sizes_are_refused(files):
    assert files.refusal("".join(f'Switch 250 "{n}"\n' for n in range(5000))) == (
        "plan:4001: more than the limit of 1000000 ports")
    assert files.refusal("".join(f'Ca 1 "{n}"\n' for n in range(100002))) == (
        "plan:100001: more than the limit of 100000 chips")
    os.truncate(files.put("huge", SWITCH), 129 << 20)
    assert "larger than the limit of 128 MiB" in hcactl("count", files.folder / "huge").stderr


def test_running_out_of_memory_is_trouble(files):
    plan = files.put("plan", "".join(f'Ca 9 "{n}"\n' for n in range(99000)))
    # A sanitizer cannot start under a limit on memory, but has one of its own. It warns when that
    # is reached, which harness.run() would take for a report.
    options = "allocator_may_return_null=1:max_allocation_size_mb=1"
    limit = (["env", f"ASAN_OPTIONS={options}", f"TSAN_OPTIONS={options}"] if harness.SANITIZER
             else ["prlimit", f"--data={16 << 20}"])
    result = subprocess.run([*limit, HCACTL, "topology", "count", plan], capture_output=True,
                            text=True, timeout=60)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.endswith("out of memory\n")


def test_a_switch_with_two_cables_is_known_by_its_type(files):
    first = "HCA_1 a\n P1 -> SX6036 near P1\n"
    plan = first + "SX6036 far\n P1 -> SX6036 near P2\n P2 -> HCA_1 b P1\n"
    assert files.diff(plan, first + "SX6036 near\n P3 -> HCA_1 a U2/P1\n") == [
        "system far is missing from near P2",
        "adapter U2 of system a is on near P3, but not in the plan"]
