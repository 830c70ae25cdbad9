"""Real MPI and PyTorch ranks that wait for each other, and their nearest healthy twins."""
import itertools
import os
import signal
import sys
import time

import pytest

import harness
import openmp_rig as rig
from openmp_cgroups import Allocation, has_controllers
from openmp_rig import PASSIVE, WINDOW, Job, expect

pytestmark = [pytest.mark.slow, pytest.mark.alone]

TORCH_RANKS = """
import os, sys, threading, time
import torch, torch.distributed as distributed
shape, folder = sys.argv[1], os.getcwd()
for rank in range(2):
    if os.fork() == 0:
        break
else:
    sys.exit(os.wait())
torch.set_num_threads(2)
distributed.init_process_group("gloo", f"file://{folder}/{shape}", rank=rank, world_size=2)
tensor = torch.ones(1 << 20)
for _ in range(5):
    distributed.all_reduce(tensor.add_(1))
if os.fork() == 0:  # as a data loader does
    while True:
        time.sleep(1)
print(os.getpid(), flush=True)
if shape == "idle":
    threading.Event().wait()
distributed.recv(tensor, 0) if rank else distributed.all_reduce(tensor)
"""


@pytest.fixture
def daemon(exporter, folder):
    return rig.Node(folder, exporter, rig.two_cpu_sysfs(folder))


@pytest.fixture
def launch(folder, started):
    return lambda shape, compiler="gcc": started(rig.MpiJob(folder, shape, compiler)).ranks


def test_ranks_that_wait_for_each_other_make_no_progress(daemon, launch):
    began = time.time()
    ranks = launch("one_finalizes") + launch("mismatch_in_region") + launch("mismatch", "clang")
    metrics = expect(daemon, dict.fromkeys(ranks, ["no_progress"]))
    rig.check_restart(daemon, dict.fromkeys(ranks, ["no_progress"]))
    stamps = [stamp for rank in ranks
              for _, stamp in metrics.select("omp_last_progress_timestamp_seconds", **rank.labels)]
    assert stamps and all(began - 1 <= stamp <= time.time() - 2 * WINDOW for stamp in stamps)


def test_ranks_that_only_pass_no_regions_are_left_alone(daemon, launch):
    shapes = ("serial_phase", "one_rank_works", "long_region", "serial_exchanges", "both_finalize",
              "serial_in_common_block")
    ranks = [rank for shape in shapes for rank in launch(shape)]
    metrics = expect(daemon, dict.fromkeys(ranks, ()), lasting=2 * WINDOW)
    assert [rank.conditions(metrics)["no_progress"] for rank in ranks] == [0] * len(ranks)


@pytest.mark.parametrize("name", ["counters/port_rcv_data", "hw_counters/rx_rdma_ucast_bytes"])
def test_ranks_may_be_waiting_for_what_moves_on_the_ports(daemon, launch, folder, name):
    counter = folder / "sys/class/infiniband/rdma0/ports/1" / name
    harness.write(counter, 0)
    ranks = launch("mismatch")
    for words, metrics in zip(itertools.count(step=10**6), rig.scrapes(daemon, 3 + 2 * WINDOW)):
        harness.write(counter, words)
        assert not any(rank.raised(metrics) for rank in ranks)
    expect(daemon, dict.fromkeys(ranks, ["no_progress"]))


@pytest.mark.skipif(not has_controllers(), reason="needs writable CPU cgroups")
def test_pytorch_ranks_in_different_collectives_make_no_progress(daemon, folder, started):
    wanted = {}
    try:
        for index, (shape, conditions) in enumerate([("mismatch", ["no_progress"]), ("idle", [])]):
            allocation = started(Allocation(2 * os.getpid() + index))
            job = started(Job(folder, TORCH_RANKS, shape,
                              (*allocation.prefix, sys.executable, "-c"),
                              {**PASSIVE, "GLOO_SOCKET_IFNAME": "lo"}))
            job.labels = {"job_id": allocation.job_id}
            wanted[job] = conditions
            rig.Rank.printed_by(job)
        expect(daemon, wanted, lasting=WINDOW)
    finally:
        for job in wanted:
            os.killpg(job.pid, signal.SIGKILL)
