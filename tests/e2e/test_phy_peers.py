"""Our decoders beside Debian's mstlink, mstreg and ethtool, on seeded random registers and EEPROMs.

The peers are wrong in four things, which the last test and the unit tests hold by hand: mstlink
ignores the bias multiplier and PMLP's lanes and has only whole dBm, and ethtool divides by CMIS's
multiplier."""
import json
import math
import os
import random
import re
import string
import struct

import pytest

import firmware
import harness
import ibsim
import sysfs
from firmware import pack, page
from test_phy_host import SICK, add_roce

pytestmark = pytest.mark.slow  # mstflint insists on root

FUNCTION = "0000:03:00.0"
SEEDS = range(4)
# What mstlink must find before it shows anything: an active 4X NDR link.
FOR_MSTLINK = {
    "5031.00": page({0: ("I4B", 1 << 20, 3, 0, 7, 0), 8: ("8H", *(4, 0x80) * 4), 0x1c: ("H", 7)}),
    "5008.20": page({}), "5008.12": page({}), "5008.00": page({}), "5031.02": page({}),
    "5004.00": pack({0: ("I", 1), **{offset: ("2H", 4, 0x80) for offset in (0x10, 0x1c, 0x28)}}),
    "5012.00": pack({0: ("I", 1)}), "5027.00": pack({0: ("I", 4 << 24)}),
    "5028.00": pack({0: ("I", 4 << 24)}),
    **{f"{register}.00": pack({}) for register in ("5006", "5023", "907f", "6002")}}


class Peers:
    def __init__(self, registers):
        self.registers = registers
        function = registers.folder / "pci" / FUNCTION
        sysfs.Folder(function).update({"vendor": "0x15b3", "device": "0x1021"})
        (function / "config").write_bytes(struct.pack("<2H", 0x15b3, 0x1021).ljust(256, b"\0"))
        for name, data in FOR_MSTLINK.items():
            (registers.folder / "any" / name).write_bytes(data)
        registers.put("h0", "hardware_id", struct.pack(">I", 0x218))  # ConnectX-7
        registers.put("leaf0", "hardware_id", struct.pack(">I", 0x257))  # Quantum-2
        self.library = firmware.build(registers.folder, "pci_adapter")

    def run(self, node, program, *words):
        result = harness.run(program, "-d", f"pciconf-{FUNCTION}", *words, env={
            **os.environ, "LD_PRELOAD": str(self.library), "FIRMWARE": str(self.registers.folder),
            "FIRMWARE_NODE": str(self.registers.lid(node))})
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def mstreg(self, node, register, indexes=""):
        text = self.run(node, "mstreg", "--get", "--reg_name", register,
                        *["--indexes", indexes] * bool(indexes))
        # It prints every member of a union, and later ones repeat some names.
        return {name: int(value, 16)
                for name, value in reversed(re.findall(r"(\S+) +\| (0x\w+)", text))}

    def group(self, number):
        fields = self.mstreg("h0", "PPCNT", "local_port=1,pnat=0,lp_msb=0,port_type=0,"
                             f"grp={number},grp_profile=0,prio_tc=0,swid=0")
        return {name[:-5]: value << 32 | fields[name[:-4] + "low"]
                for name, value in fields.items() if name.endswith("_high")}


@pytest.fixture
def fabric(folder, started):
    return started(ibsim.Simulator(folder, ibsim.fat_tree(leaves=1)))


@pytest.fixture
def peers(started, fabric):
    return Peers(started(firmware.Firmware(fabric)))


def name(draw):
    return "".join(draw.choices(string.ascii_uppercase + string.digits, k=draw.randint(1, 16)))


def lanes(draw, low, high):
    return tuple(draw.randint(low, high) for _ in range(4))


def ours(fabric):
    return harness.once("--no-collector.openmp", "--collector.hca.phy", *ibsim.FABRIC_ONLY[:2],
                        "--collector.fabric.phy", "--collector.fabric.phy-detail=.",
                        prefix=fabric.prefix, cwd=fabric.folder)


def values(metrics, family, **labels):
    """The host's collector and the fabric's must agree, too."""
    found = [value for _, value in metrics.select(f"hca_port_{family}", **labels)]
    assert found == [value for _, value in
                     metrics.select(f"ibfabric_port_{family}", system="h0", **labels)]
    return found


def reading(text):
    """Of "1,2 [3..4]": the lanes' values, and the limits."""
    now, low, high = re.fullmatch(r"(\S+) \[(\S+?)\.\.(\S+)\]", text).groups()
    return [float(each) for each in now.split(",")], [float(high), float(low)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ports_registers(fabric, peers, seed):
    draw, registers = random.Random(seed), peers.registers
    registers.put("h0", "5008.16", draw.randbytes(256))
    registers.put("h0", "5008.22", draw.randbytes(256))
    registers.put("h0", "5008.23", page({0: ("16Q", *firmware.eight(
        [draw.getrandbits(40) + 1 for _ in range(draw.randint(1, 8))]), *[0] * 8)}))
    registers.diagnosis("h0", 1, draw.choice([15, 57, 1024, 1030]), name(draw))
    module = firmware.module(
        False, name(draw), name(draw), name(draw), 2, 8, draw.randrange(1, 64) | 0x40,
        draw.randint(-5, 90), draw.randint(3000, 3600) / 1e3, lanes(draw, 50, 6000),
        lanes(draw, 50, 6000), lanes(draw, 500, 9000),
        light_limits=(*lanes(draw, 3000, 9000)[:1], draw.randint(20, 400)) * 2)
    for selector in "5031.03", "5031.83":  # as old firmware does
        registers.put("h0", selector, module)
    metrics = ours(fabric)

    errors, resent = peers.group(0x16), peers.group(0x22)
    assert values(metrics, "phy_received_bits_total") == [errors["phy_received_bits"]]
    assert values(metrics, "phy_errors_total") == [
        errors[f"phy_{field}"] for field in ("corrected_bits", "effective_errors", "symbol_errors")]
    assert values(metrics, "phy_lane_errors_total") == [
        errors[f"phy_raw_errors_lane{lane}"] for lane in range(4)]
    for family, field in [("rejected_codewords", "rcv_code_err"),
                          ("retransmitted_codewords", "xmit_retry_codes"),
                          ("retransmissions", "xmit_retry_events")]:
        assert values(metrics, f"phy_{family}_total") == [resent[f"plr_{field}"]]

    shown = json.loads(peers.run("h0", "mstlink", "-m", "--rx_fec_histogram", "--show_histogram",
                                 "--json"))["result"]["output"]
    theirs = {key: ",".join(value["values"]) if isinstance(value, dict) else value
              for key, value in shown["Module Info"].items()}
    assert values(metrics, "module_info", vendor=theirs["Vendor Name"],
                  part=theirs["Vendor Part Number"], serial=theirs["Vendor Serial Number"],
                  length=f"{float(theirs['Transfer Distance [m]']):g} m") == [1]
    for family, unit, field, convert in [
            ("temperature", "celsius", "Temperature [C]", lambda value: value),
            ("voltage", "volts", "Voltage [mV]", lambda value: value * 1e3),
            ("bias", "amperes", "Bias Current [mA]", lambda value: value * 1e3),
            ("receive_power", "watts", "Rx Power Current [dBm]", dbm),
            ("transmit_power", "watts", "Tx Power Current [dBm]", dbm)]:
        for suffix, expected in zip((unit, f"limit_{unit}"), reading(theirs[field])):
            assert [*map(convert, values(metrics, f"module_{family}_{suffix}"))] == pytest.approx(
                expected, abs=1e-3), field
    trouble = shown["Troubleshooting Info"]
    assert values(metrics, "phy_diagnosis_code") == [int(trouble["Status Opcode"])]
    assert values(metrics, "phy_status_info",
                  diagnosis=trouble["Recommendation"].rstrip(".")) == [1]
    counted = [int(key.split()[1]) for key, bin in shown["Histogram of FEC Errors"].items()
               if key.startswith("Bin ") and int(bin["values"][1])]
    assert values(metrics, "phy_fec_highest_bin") == [max(counted)]


def dbm(watts):
    return 10 * math.log10(watts * 1e3)


def test_why_the_link_went_down(fabric, peers):
    peers.registers.link_down("h0", 1, side=2, own=201, far=77)
    fields = peers.mstreg("h0", "PDDR", "local_port=1,pnat=0,lp_msb=0,port_type=0,page_select=6,"
                          + ",".join(f"{unused}=0" for unused in (
                              "fsm_mask", "group_opcode", "pport", "pre_trigger_buff_mode",
                              "tracer_mode", "trigger_cond_fsm", "trigger_cond_state_event_val",
                              "trigger_cond_state_or_event")))
    assert fields["down_blame"] == 2  # Remote_phy
    assert values(ours(fabric), "phy_status_info", last_down=(
        f"the far end took it down: reason {fields['remote_reason_opcode']} "
        f"(at this end: reason {fields['local_reason_opcode']})")) == [1]


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_switchs_registers(fabric, peers, seed):
    draw, registers = random.Random(seed), peers.registers
    registers.put("leaf0", "900a.00", pack({4: ("3I", *lanes(draw, 1, 1000)[:3])}))
    registers.put("leaf0", "9020.00", pack({
        4: ("I", 5 << 11), 0x1c: ("I", draw.getrandbits(31)), 0x30: ("16s", b"MT_0000000002"),
        0x44: ("3I", *lanes(draw, 1000, 9999)[:3])}))
    local = draw.randint(1, 100)
    registers.put("leaf0", f"500a.00.{local}", pack({0: ("I", 2)}))
    registers.put("leaf0", f"5008.16.{local}", firmware.counters(symbol=77))
    metrics = ours(fabric)

    def served(family, **labels):
        return metrics.value(f"ibfabric_switch_{family}", system="leaf0", **labels)
    heat = peers.mstreg("leaf0", "MTMP", "sensor_index=0,slot_index=0")
    assert [8 * served(f"{family}_celsius") for family in (
        "temperature", "peak_temperature", "temperature_limit")] == [
            heat["temperature"], heat["max_temperature"], heat["temperature_threshold_hi"]]
    about = peers.mstreg("leaf0", "MGIR")
    assert served("uptime_seconds") == about["uptime"]
    assert served("firmware_info", firmware="{extended_major}.{extended_minor}."
                  "{extended_sub_minor}".format(**about)) == 1
    port = peers.mstreg("leaf0", "PLIB", f"local_port={local},lp_msb=0")["ib_port"]
    assert metrics.value("ibfabric_port_phy_errors_total", system="leaf0", port=port,
                         stage="symbol") == 77


def read_eeproms(folder, images):
    tree, modules = sysfs.Tree(folder / "sys"), firmware.Modules(folder)
    add_roce(tree, "live0", "lo")
    for image in images:
        modules.put("lo", image)
        yield (harness.once(SICK, tree.flag, "--collector.hca.eeprom", prefix=modules.prefix),
               harness.run(*modules.prefix, "ethtool", "-m", "lo").stdout)


@pytest.mark.parametrize("is_cmis", [False, True])
def test_a_modules_eeprom(folder, is_cmis):
    draw = random.Random(is_cmis)
    images = [firmware.eeprom(is_cmis, name(draw), name(draw), name(draw), draw.randint(1, 63),
                              draw.uniform(-20, 100), draw.uniform(3, 3.6), lanes(draw, 20, 65535),
                              lanes(draw, 20, 65535), lanes(draw, 1, 65535)) for _ in range(8)]
    for metrics, text in read_eeproms(folder, images):
        def theirs(title):
            return [*re.findall(rf"^\t{title}\s*: (.*?)\s*$", text, re.MULTILINE)]

        def numbers(title):
            return [float(re.match(r"[-\d.]+", each)[0]) for each in theirs(title)][:4]
        assert metrics.value(
            "hca_port_module_info", vendor=theirs("Vendor name")[0], part=theirs("Vendor PN")[0],
            serial=theirs("Vendor SN")[0], length="%g m" % numbers(
                r"(?:Cable assembly length|Length \(Copper or Active cable\))")[0]) == 1, text
        for family, unit, scale, now, limit in [
                ("temperature", "celsius", 1, "Module temperature", "Module temperature"),
                ("voltage", "volts", 1, "Module voltage", "Module voltage"),
                ("bias", "amperes", 1e3, r"Laser tx bias current \(Channel \d\)",
                 "Laser bias current"),
                ("transmit_power", "watts", 1e3, r"Transmit avg optical power \(Channel \d\)",
                 "Laser output power"),
                ("receive_power", "watts", 1e3, r"R\w+ signal [\w ]+\(Channel \d\)",
                 "Laser rx power")]:
            for suffix, title in (unit, now), (f"limit_{unit}", f"{limit} \\w+ alarm threshold"):
                assert [scale * value for _, value in metrics.select(
                    f"hca_port_module_{family}_{suffix}")] == pytest.approx(
                        numbers(title), abs=0.006 if unit == "celsius" else 1e-4), (title, text)


def test_cmis_multiplies_the_bias(folder):
    (metrics, _), = read_eeproms(folder, [firmware.eeprom(True, multiplier=1)])
    assert metrics.value("hca_port_module_bias_amperes", lane=0) == 0.016
    assert metrics.value("hca_port_module_bias_limit_amperes", limit="high") == 0.028
