"""What the benchmarks share: the end-to-end rigs, a scratch folder, and the printing of figures."""
import contextlib
import importlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/e2e"))


def rig(name: str) -> Any:
    """A module of tests/e2e, which has no types."""
    return importlib.import_module(name)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hca-bench-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def figure(what: str, value: float, unit: str = "", *, at_most: float | None = None,
           at_least: float | None = None, detail: str = "") -> None:
    """One line. A missed target is shown, and fails nothing: timings are not tests."""
    verdict = ""
    if at_most is not None:
        verdict = f"{'meets' if value <= at_most else 'MISSES'} <= {at_most:g}"
    elif at_least is not None:
        verdict = f"{'meets' if value >= at_least else 'MISSES'} >= {at_least:g}"
    shown = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    print(f"  {what:<58} {shown:>9} {unit:<6} {verdict:<17} {detail}".rstrip(), flush=True)


def ratio(what: str, ours: float, peer: float, unit: str, *, at_most: float | None = None) -> None:
    figure(what, ours / peer, "x", at_most=at_most, detail=f"({ours:.4g} / {peer:.4g} {unit})")


def cpu_seconds(*pids: int) -> float:
    """Of the processes' live threads, to the nanosecond."""
    return sum(int(path.read_text().split()[0]) for pid in pids
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def pss_megabytes(*pids: int) -> float:
    lines = (line for pid in pids
             for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6
