"""The share of time at barriers, against programs that time themselves on a full machine."""
import os
import struct

import pytest

import openmp_rig as rig
from openmp_rig import OMPT, WINDOW, Job, build

pytestmark = [pytest.mark.slow, pytest.mark.alone]

KNOWN = ("work", "barrier", "serial", "idle", "lock", "taskwait")


@pytest.mark.parametrize("compiler, microseconds, worker_share", [
    ("gcc", 50, 1), ("gcc", 500, 1), ("clang", 100, 1), ("gcc", 100, 0.2), ("clang", 100_000, 0.2)])
def test_the_share_is_right_or_absent(compiler, microseconds, worker_share, exporter, folder,
                                      started):
    """The daemon may use only the job's CPUs, however many the machine has."""
    two_cpus = ("taskset", "-c", rig.CPU_LIST)
    daemon = exporter(*rig.FLAGS, rig.two_cpu_sysfs(folder), prefix=two_cpus)
    truth = folder / "truth"
    truth.write_bytes(bytes(16))
    job = started(Job(folder, build(compiler), "self_timed", two_cpus, {
        **OMPT, "REGION_MICROSECONDS": str(microseconds), "WORKER_SHARE": str(worker_share),
        "TRUTH": os.fspath(truth), "OMP_WAIT_POLICY": "active"}))
    before = daemon.wait_until(lambda m: job.seconds(m))
    began = struct.unpack("dd", truth.read_bytes())
    for after in rig.scrapes(daemon, 2 * WINDOW):
        assert job.conditions(after).get("imbalanced") != int(worker_share == 1)
    ended = struct.unpack("dd", truth.read_bytes())
    waited = 1 - (ended[1] - began[1]) / (ended[0] - began[0])

    if "barrier" in job.seconds(after):
        spent = {state: job.seconds(after)[state] - job.seconds(before).get(state, 0)
                 for state in KNOWN}
        # Beyond 5 points, there is room for the chance in 200 samples.
        assert 1 - spent["work"] / sum(spent.values()) == pytest.approx(waited, abs=0.1)
