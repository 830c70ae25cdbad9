"""The share of time that a job waits, beside what the job measures itself, on a full machine."""
import contextlib
import itertools
import struct
import time
from pathlib import Path

import report

harness = report.rig("harness")
rig = report.rig("openmp_rig")

SECONDS = 20  # for some 600 samples, with the short window of the tests
KNOWN = ("work", "barrier", "serial", "idle", "lock", "taskwait")
TWO_CPUS = ("taskset", "-c", rig.CPU_LIST)


def compare(folder: Path, compiler: str, microseconds: int, worker_share: float) -> None:
    truth = folder / "truth"
    truth.write_bytes(bytes(16))
    with contextlib.ExitStack() as stack:
        daemon = harness.Exporter(folder, *rig.FLAGS, prefix=TWO_CPUS)
        stack.callback(daemon.stop)
        job = rig.Job(folder, rig.build(compiler), "self_timed", TWO_CPUS, {
            **rig.OMPT, "REGION_MICROSECONDS": str(microseconds), "TRUTH": str(truth),
            "WORKER_SHARE": str(worker_share), "OMP_WAIT_POLICY": "active"})
        stack.callback(job.stop)
        before = job.seconds(daemon.wait_ready().wait_until(job.seconds))
        began = struct.unpack("dd", truth.read_bytes())
        time.sleep(SECONDS)
        after = job.seconds(daemon.scrape())
        ended = struct.unpack("dd", truth.read_bytes())
    waited = 100 - 100 * (ended[1] - began[1]) / (ended[0] - began[0])
    what = f"{compiler}, regions of {microseconds:,} us, waiting {waited:.0f}%"
    if "barrier" not in after:
        print(f"  {what}: absent", flush=True)
        return
    spent = {state: after[state] - before.get(state, 0) for state in KNOWN}
    report.figure(f"{what}: off by", abs(100 - 100 * spent["work"] / sum(spent.values()) - waited),
                  "points", at_most=5)


def main() -> None:
    report.heading("OpenMP: a job's waiting, with a thread on each core")
    with report.scratch() as folder:
        for compiler, (microseconds, worker_share) in zip(itertools.cycle(("gcc", "clang")), (
                (50, 1), (1000, 0.2), (20_000, 1), (20_000, 0.2), (100_000, 0.2), (1_000_000, 0.2),
                (1_000_000, 1))):
            compare(folder, compiler, microseconds, worker_share)


if __name__ == "__main__":
    main()
