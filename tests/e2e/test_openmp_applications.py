"""Real applications from Debian, sound and sick, with a thread on every core."""
import os
import random
import signal
import sys

import pytest

import harness
import openmp_rig as rig
from openmp_rig import WINDOW, Job, expect

pytestmark = [pytest.mark.slow, pytest.mark.alone]

TWO_CPUS = ("taskset", "-c", rig.CPU_LIST)

WATER = """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]"""

TORCH_FORK = """
import os, torch
torch.set_num_threads(2)
torch.ones(1 << 20).add_(1)
if os.fork():
    os.wait()
print(os.getpid(), flush=True)
torch.ones(1 << 20).add_(1)
"""


@pytest.fixture
def daemon(exporter, folder):
    return exporter(*rig.FLAGS, rig.two_cpu_sysfs(folder), prefix=TWO_CPUS)


def write_alignment(path, count, length):
    """Each sequence is an earlier one with a twentieth of its sites drawn anew."""
    chance = random.Random(1)
    family = [chance.choices("ACGT", k=length)]
    for _ in range(count - 1):
        child = list(chance.choice(family))
        for site in chance.sample(range(length), length // 20):
            child[site] = chance.choice("ACGT")
        family.append(child)
    path.write_text("".join(f">s{at}\n{''.join(bases)}\n" for at, bases in enumerate(family)))


def expect_sound(daemon, job):
    daemon.wait_value("omp_info", 1, source="memory", timeout=60, **job.labels)
    expect(daemon, {job: []}, lasting=WINDOW)
    assert job.popen.poll() is None, job.log
    job.popen.kill()


@pytest.mark.parametrize("command, count, length", [
    ("iqtree2 -m GTR+G -T 2 -s", 150, 3000), ("fasttreeMP -nt", 3000, 1000)])
def test_building_a_tree_raises_nothing(command, count, length, daemon, folder, started):
    write_alignment(folder / "dna.fa", count, length)
    *words, last = command.split()
    expect_sound(daemon, started(Job(folder, last, "dna.fa", (*TWO_CPUS, *words))))


def test_gromacs_is_sound_on_two_cores_and_misbound_on_one(daemon, folder, started):
    harness.write(folder / "topol.top", WATER)
    harness.write(folder / "md.mdp", "nsteps = 10000000\ncoulombtype = PME\ntcoupl = v-rescale\n"
                  "tc-grps = System\ntau-t = 0.1\nref-t = 300")
    for step in ("solvate -cs spc216.gro -box 3.72412 3.72412 3.72412 -o water.gro -p topol.top",
                 "grompp -f md.mdp -c water.gro -maxwarn 5"):
        result = harness.run("gmx", *step.split(), cwd=folder)
        assert result.returncode == 0, result.stderr

    def run_on(cpus, *prefix):
        return started(Job(folder, "-pin", "off", (
            *prefix, "taskset", "-c", cpus, "gmx", "mdrun", "-ntmpi", 1, "-ntomp", 2)))
    expect_sound(daemon, run_on(rig.CPU_LIST))
    pinned = run_on(rig.CPUS[0], *rig.URGENT)
    expect(daemon, {pinned: ["misbound"]})
    pinned.popen.kill()


def test_pytorch_is_deadlocked_in_a_forked_child(daemon, folder, started):
    parent = started(Job(folder, "-c", TORCH_FORK, (sys.executable,)))
    try:
        child = rig.Rank(parent, int(harness.wait_for(parent.log_path.read_text, timeout=60)))
        expect(daemon, {parent: [], child: ["deadlocked"]})
    finally:
        os.killpg(parent.pid, signal.SIGKILL)
