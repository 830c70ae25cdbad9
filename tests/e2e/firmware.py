"""Registers for the nodes of a simulated fabric, and EEPROMs for network interfaces.

    registers = started(firmware.Firmware(fabric))      # every port now has a healthy module
    registers.module("leaf1", 3, received=(1500, 1500, 50, 1500))
    exporter("--collector.fabric", "--collector.fabric.phy", prefix=fabric.prefix)

When it is stopped, it fails the test if a request could have done harm."""
import collections
import math
import os
import re
import struct
from pathlib import Path

import harness

Request = collections.namedtuple("Request", "time lid register page index")
LOCAL_PORTS = 130
UNPLUGGED, COPPER = 4, 3


def build(folder, name, *libraries):
    library = Path(folder) / f"{name}.so"
    result = harness.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{harness.SOURCE}/tests",
                         "-o", library, harness.SOURCE / f"tests/e2e/{name}.c", *libraries)
    assert result.returncode == 0, result.stderr
    return library


def pack(fields, size=256, start=0):
    """`fields` is {offset: (format, value, ...)}."""
    data = bytearray(size)
    for offset, (layout, *values) in fields.items():
        struct.pack_into(">" + layout, data, start + offset, *values)
    return bytes(data)


def page(fields):
    return pack(fields, start=8)


def padded(text):
    return text.encode("latin-1").ljust(16)


def eight(lanes):
    return (*lanes, *[0] * (8 - len(lanes)))


def counters(milliseconds=86_400_000, bits=10**16, raw=10**9, effective=0, symbol=0,
             lanes=(1, 2, 3, 4)):
    return page({0: ("4Q", milliseconds, bits, symbol, raw), 0x20: ("8Q", *eight(lanes)),
                 0x60: ("3I", 7 << 8 | 1, 255 << 8 | 15, 255 << 8 | 15), 0x7c: ("Q", effective)})


def module(in_microwatts, serial="SN0001", vendor="EXAMPLE", part="OSFP-400G", cable=2, form=8,
           length=0x40 | 30, celsius=50, volts=3.3, received=(1500,) * 4, sent=(1600,) * 4,
           bias=(4000,) * 4, multiplier=0, light_limits=(5000, 100, 5000, 200), monitors=0x1f):
    """Light is in microwatts, and bias in its register's steps."""
    def power(values):
        return [value if in_microwatts else round(10 * math.log10(max(value, 0.1) / 1000))
                for value in values]
    return page({
        4: ("3B", cable << 4, length, form), 0x14: ("16s", padded(vendor)),
        0x24: ("16s", padded(part)), 0x3c: ("16s", padded(serial)),
        0x4c: ("hH", round(celsius * 256), round(volts * 1e4)),
        0x50: ("8h", *power(eight(received))), 0x60: ("8h", *power(eight(sent))),
        0x70: ("8H", *eight(bias)),
        0x80: ("2h2H4h2H", 80 * 256, -10 * 256, 36300, 29700, *power(light_limits), 7000, 1000),
        0x98: ("2I", multiplier << 10, monitors << 8)})


def lane_map(lanes):
    return pack({0: (f"{len(lanes) + 1}I", len(lanes), *(lane << 16 for lane in lanes))})


HEALTHY = {
    "5008.16": counters(),
    "5008.22": page({0: ("7Q", 10**12, 11, 0, 10**12, 13, 5, 0)}),
    "5008.23": page({0: ("4Q", 10**12, 10**6, 100, 1)}),
    "503e.00": pack({0: ("2I", 1 << 28, 16 << 16),
                     0x10: ("16I", *(n << 16 | n for n in range(16)))}),
    "5031.01": page({0x0c: ("32s", b"No issue was observed")}),
    "5031.03": module(False),
    "5031.83": module(True),
    "5031.06": page({}),
    "5002.00": lane_map(range(4)),
    "500a.00": b"\x1c",
    **{f"500a.00.{LOCAL_PORTS + 1 - port}": pack({0: ("I", port)})
       for port in range(1, LOCAL_PORTS + 1)},
    "900a.00": pack({4: ("3I", 45 * 8, 61 * 8, 105 * 8)}),
    "9001.00": pack({4: ("H", 0b0110)}),
    "9003.00": pack({4: ("I", 6500)}),
    "9007.00": pack({}),
    "9020.00": pack({0x1c: ("I", 86400), 0x30: ("16s", b"MT_0000000001"),
                     0x44: ("3I", 31, 2012, 24)}),
}


class Firmware:
    """`fabric` is an ibsim.Simulator, whose `prefix` then has it. A switch's local ports run the
    other way from its InfiniBand ports."""

    def __init__(self, fabric):
        self.folder = fabric.folder / "firmware"
        (self.folder / "any").mkdir(parents=True)
        (self.folder / "requests").touch()
        for name, data in HEALTHY.items():
            (self.folder / "any" / name).write_bytes(data)
        self.nodes = {}
        for kind, lid, description in re.findall(
                r"^(SW|CA) +(\d+) .*?\( '([^']*)'",
                fabric.run("ibnetdiscover", "-p", timeout=300).stdout, re.MULTILINE):
            self.nodes[re.match(r"(?:MF0;)?(\w+)", description)[1]] = int(lid), kind == "SW"
        fabric.preload = [build(self.folder, "vendor_mads", "-libumad")]
        fabric.environment["FIRMWARE"] = str(self.folder)

    def lid(self, node):
        return self.nodes[node][0]

    def local_port(self, node, port):
        return LOCAL_PORTS + 1 - port if self.nodes[node][1] else port

    def put(self, node, name, data, port=None):
        """`name` is a register and its page, as in HEALTHY; or "silent" or "unable"."""
        path = self.folder / str(self.lid(node)) / (
            name + (f".{self.local_port(node, port)}" if port else ""))
        path.parent.mkdir(exist_ok=True)
        if data is None:
            path.unlink()
            return
        (self.folder / "draft").write_bytes(data)
        os.replace(self.folder / "draft", path)

    def counters(self, node, port, **values):
        self.put(node, "5008.16", counters(**values), port)

    def module(self, node, port, **values):
        self.put(node, "5031.03", module(False, **values), port)
        self.put(node, "5031.83", module(True, **values), port)

    def link_down(self, node, port, side, own, far=0):
        self.put(node, "5031.06", page({0: ("3I", side, own, far)}), port)

    def diagnosis(self, node, port, code, text):
        self.put(node, "5031.01", page({4: ("I", code), 0x0c: ("200s", text.encode())}), port)

    def requests(self, node=None):
        lines = (self.folder / "requests").read_text().split("\n")[:-1]
        assert not [line for line in lines if "FAULT" in line]
        found = [Request(float(time), int(lid), register, selector, int(index))
                 for time, lid, register, selector, index in map(str.split, lines)]
        return [each for each in found if node is None or each.lid == self.lid(node)]

    def stop(self):
        self.requests()


def eeprom(is_cmis, serial="SN0001", vendor="EXAMPLE", part="PART-1", length=30, celsius=50,
           volts=3.3, received=(15000,) * 4, sent=(16000,) * 4, bias=(4000,) * 4, multiplier=0,
           technology=0, flat=False):
    """Light is in tenths of a microwatt. Page P's upper half begins at 128 P + 128."""
    monitors = ("hH", round(celsius * 256), round(volts * 1e4))
    heat, supply = ("4h", 80 * 256, -2560, 70 * 256, 0), ("4H", 36300, 29700, 34650, 31350)
    of_received, of_sent = (50000, 1000, 40000, 2000), (50000, 2000, 40000, 3000)
    of_bias = 7000, 1000, 6500, 1500
    if is_cmis:
        fields = {
            0: ("4B", 0x19, 0x40, flat << 7, 3 << 1), 14: monitors, 85: ("B", 2),
            128: ("B16s", 0x19, padded(vendor)), 148: ("16s", padded(part)),
            166: ("16s", padded(serial)), 202: ("2B", 0x40 | length, 0x23), 212: ("B", technology),
            128 + 159: ("2B", 3, multiplier << 3 | 7), 256 + 128: heat, 256 + 136: supply,
            256 + 176: ("12H", *of_sent, *of_bias, *of_received),
            128 * 0x11 + 154: ("24H", *eight(sent), *eight(bias), *eight(received))}
    else:
        fields = {
            0: ("3B", 0x11, 0, flat << 2), 22: ("h", monitors[1]), 26: ("H", monitors[2]),
            34: ("12H", *received, *bias, *sent), 128: ("3B", 0x11, 0, 0x23),
            146: ("2B16s", length, technology << 4, padded(vendor)), 168: ("16s", padded(part)),
            196: ("16s", padded(serial)), 220: ("B", 0x3c), 384 + 128: heat, 384 + 144: supply,
            384 + 176: ("12H", *of_received, *of_bias, *of_sent)}
    return pack(fields, size=128 * 0x13)


class Modules:
    """Every interface must have its module before a program starts under `prefix`."""

    def __init__(self, folder):
        self.folder = Path(folder) / "modules"
        self.folder.mkdir()
        (self.folder / "requests").touch()
        sanitizer = os.environ.get("ASAN_OPTIONS", "")
        self.prefix = ["env", f"LD_PRELOAD={build(folder, 'module_pages', '-lmnl')}",
                       f"MODULES={self.folder}",
                       f"ASAN_OPTIONS={sanitizer}:verify_asan_link_order=0"]

    def put(self, interface, data):
        descriptor = os.open(self.folder / interface, os.O_WRONLY | os.O_CREAT, 0o644)
        os.write(descriptor, data)
        os.close(descriptor)

    def requests(self):
        """(interface, page, offset, length) for each."""
        return [(name, *map(int, rest)) for name, *rest in
                map(str.split, (self.folder / "requests").read_text().split("\n")[:-1])]
