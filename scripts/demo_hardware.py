"""Plays the hardware for scripts/run, which starts it in its scratch folder.

It prints commands for ibsim's console, and writes the registers of the tests' stand-in for NVIDIA's
firmware. node01 has steady traffic with a swell, and a symbol error every few seconds. On leaf1's
uplink, one lane of the fibre loses its light."""
import functools
import importlib
import itertools
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))
firmware: Any = importlib.import_module("firmware")
harness: Any = importlib.import_module("harness")

PORTS = [("leaf1", 8), ("spine1", 1), ("leaf2", 8), ("spine1", 2),
         *((leaf, port) for leaf in ("leaf1", "leaf2") for port in (1, 2)),
         *((f"node0{number}", 1) for number in range(1, 5))]
FADES_AT = 10  # seconds


def play_second(registers: Any, second: int) -> None:
    for number, port in enumerate(PORTS, 1):
        fading = max(second - FADES_AT, 0) if port == PORTS[0] else 0
        microwatts = max(round(1500 * 0.7 ** min(fading, 20)), 60)
        registers.module(*port, serial=f"DEMO{number:04}", part="SR4-100G", form=0, length=0,
                         received=(1500, 1500, microwatts, 1500))
        lanes = [250 * second + (lane == 2) * 10**6 * fading for lane in range(4)]
        registers.counters(*port, milliseconds=1000 * second, bits=10**11 * second, raw=sum(lanes),
                           lanes=lanes, effective=3 * max(fading - 6, 0))
        if microwatts < 100:
            registers.diagnosis(*port, 15, "Bad signal integrity")


def main() -> None:
    registers = firmware.Firmware(SimpleNamespace(
        folder=Path.cwd(), environment={}, run=functools.partial(harness.run, "ibsim-run")))
    requests = registers.folder / "requests"
    requests.unlink()
    requests.symlink_to("/dev/null")
    words = 0
    for second in itertools.count(1):
        play_second(registers, second)
        Path("playing").touch()
        words += 300_000_000 + second % 20 * 60_000_000
        for setting in (f"PortCounters.SymbolErrorCounter={second // 3}",
                        f"PortCountersExtended.PortXmitData={words}",
                        f"PortCountersExtended.PortRcvData={words // 2}"):
            print(f'PerformanceSet "node01"[1] {setting}', flush=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
