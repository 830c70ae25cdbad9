"""`hcactl trace summary` on 10 million events, against `otf2-print --silent`, which only reads."""
import subprocess
import time
from pathlib import Path

import report

traces = report.rig("traces")

EVENTS_IN_A_STEP = 18
ROUNDS = 5


def write(folder: Path, events: int, ranks: int, score_p: bool = False) -> Path:
    work = [(10 + rank) * traces.MS for rank in range(ranks)]
    steps = -(-events // (ranks * EVENTS_IN_A_STEP))
    anchor: Path = traces.arcane(folder, work, steps, score_p=score_p, chunk=1 << 20)
    assert traces.summary(anchor)["events"] >= events
    return anchor


def measure(*command: str | Path) -> tuple[float, float]:
    """Seconds on the clock, and the largest process's peak resident megabytes."""
    began = time.monotonic()
    result = subprocess.run(["/usr/bin/time", "--format=%M", *command], check=True, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return time.monotonic() - began, int(result.stderr.split()[-1]) * 1024 / 1e6


def compare(what: str, anchor: Path) -> None:
    """The best of several rounds, taken in turn."""
    rounds = [(measure(*traces.TRACE, "summary", anchor)[0],
               measure("otf2-print", "--silent", anchor)[0]) for _ in range(ROUNDS)]
    report.ratio(f"{what}: time / otf2-print --silent", min(ours for ours, _ in rounds),
                 min(peer for _, peer in rounds), "s", at_most=1.5)


def main() -> None:
    report.heading("Summarising an OTF2 archive of 10 million events")
    with report.scratch() as folder:
        single = write(folder / "single", 10_000_000, ranks=1)
        compare("1 rank", single)
        compare("16 ranks, Arcane's ids", write(folder / "arcane", 10_000_000, ranks=16))
        compare("16 ranks, Score-P's ids",
                write(folder / "score-p", 10_000_000, ranks=16, score_p=True))
        small = write(folder / "small", 1_000_000, ranks=1)
        report.ratio("peak memory at 10 million events / at 1 million",
                     measure(*traces.TRACE, "summary", single)[1],
                     measure(*traces.TRACE, "summary", small)[1], "MB", at_most=1.1)


if __name__ == "__main__":
    main()
