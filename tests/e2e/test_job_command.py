"""`hcactl job`: the list of jobs, and the stacks of real programs."""
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import harness
import openmp_rig as rig
from openmp_rig import NOBODY, PASSIVE, Job, build, expect
from openmp_tree import SCOPE, Node

JOB = (harness.BUILD / "hcactl", "job")
SHAPES = rig.HERE / "openmp_shapes.c"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def states(pid):
    return [stat.read_text().rpartition(") ")[2][0]
            for stat in Path(f"/proc/{pid}/task").glob("*/stat")]


@pytest.fixture
def asleep(folder, started):
    """asleep(program, shape) starts it, and waits until all its threads stay asleep."""
    def start(program, shape, prefix=(), threads=2, **env):
        job = started(Job(folder, program, shape, prefix,
                          {**PASSIVE, "OMP_NUM_THREADS": str(threads), **env}))
        for _ in range(3):
            harness.wait_for(lambda: states(job.pid) == ["S"] * threads)
            time.sleep(0.05)
        return job
    return start


def stacks(*jobs, flags=(), status=0):
    result = harness.run(*JOB, "stacks", "--json", *flags, *(f"--pid={job.pid}" for job in jobs))
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def functions(stack):
    return [frame.get("function", "") for frame in stack["frames"]]


def source_lines(report):
    return {Path(frame["file"]).read_text().split("\n")[frame["line"] - 1].strip()
            for stack in report["stacks"] for frame in stack["frames"]
            if SHAPES.stem in frame.get("file", "")}


def debuggable(compiler="gcc"):
    return build(compiler, SHAPES.name, "-g", "-O0")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_deadlock_is_shown_with_its_line(compiler, folder, started):
    job = started(Job(folder, debuggable(compiler), "lock_order"))
    line = "omp_set_lock(&locks[1 - omp_get_thread_num()]);"
    harness.wait_for(lambda: len(states(job.pid)) == 2)
    harness.wait_for(lambda: all(line in source_lines({"stacks": [stack]})
                                 for stack in stacks(job)["stacks"]))
    text = harness.run(*JOB, "stacks", f"--pid={job.pid}").stdout
    assert "was paused" in text and f"1 thread, pid {job.pid}:" in text
    assert re.search(r"^    lock_order at \S*deadlocked.c:\d+$", text, re.M)


def test_equal_stacks_merge_and_the_rank_that_differs_comes_first(asleep):
    jobs = [asleep(debuggable(), "serial_input" if rank == 2 else "long_sleep", threads=3,
                   PMI_RANK=str(rank), SLURM_PROCID="0") for rank in range(4)]
    harness.wait_for(lambda: "await_input" in functions(stacks(*jobs)["stacks"][0]))
    assert [[thread["rank"] for thread in stack["threads"]] for stack in stacks(*jobs)["stacks"]
            ] == [[2], [2, 2], [0, 1, 3], [0, 0, 1, 1, 3, 3]]
    text = harness.run(*JOB, "stacks", *(f"--pid={job.pid}" for job in jobs)).stdout
    assert "\n6 threads, ranks 0-1,3, pids " in text


@pytest.mark.slow
def test_ranks_that_poll_in_mpi_are_shown_at_their_calls(folder, started):
    ranks = started(rig.MpiJob(folder, "mismatch", "gcc", "-g")).ranks

    def calls(*flags):
        return [(stack["threads"][0]["rank"], functions(stack)[0].removeprefix("P"))
                for stack in stacks(*ranks, flags=flags)["stacks"] if "main" in functions(stack)]
    harness.wait_for(lambda: sorted(calls()) == [(0, "MPI_Barrier"), (1, "MPI_Recv")])
    harness.wait_for(lambda: (1, "MPI_Recv") not in calls("--full"))


def test_stripped_programs_are_unwound_and_cxx_names_demangled(asleep):
    report = stacks(asleep(build("g++", "openmp_futures.cc"), "timed"))
    found = {"frames": [frame for stack in report["stacks"] for frame in stack["frames"]]}
    assert any(name.startswith("std::__atomic_futex_unsigned_base::") for name in functions(found))
    assert any(frame["module"].endswith("/futures") and "function" not in frame
               for frame in found["frames"])
    assert "__libc_start_main" in functions(found)


def test_a_program_that_was_replaced_keeps_its_lines_and_its_name_stays_text(asleep, folder):
    program = Path(shutil.copy(debuggable(), folder / "a\x1b[2Jb"))
    job = asleep(program, "long_sleep")
    program.unlink()
    shutil.copy(debuggable("clang"), program)
    assert "rest(1000000);" in source_lines(stacks(job))
    text = harness.run(*JOB, "stacks", f"--pid={job.pid}").stdout
    assert "\x1b" not in text and r"_start in a\x1b[2Jb" in text


@needs_root
def test_a_library_that_only_a_container_has_is_read(asleep, folder):
    (folder / "inside").mkdir()
    library = build("gcc", SHAPES.name, "-g", "-O0", "-shared", "-fPIC")
    setup = f'mount -t tmpfs none inside && cp {library} inside/lib.so && exec "$@"'
    job = asleep("import ctypes; ctypes.CDLL('inside/lib.so').run_once(b'long_sleep')", "",
                 ("unshare", "--mount", "sh", "-c", setup, "sh", sys.executable, "-c"))
    assert "rest(1000000);" in source_lines(stacks(job))


@needs_root
def test_the_owner_and_root_may_look_and_a_stranger_may_not(asleep, folder):
    tool = shutil.copy(harness.BUILD / "hcactl-job", folder)
    program = shutil.copy(debuggable(), folder)
    own, foreign = asleep(program, "long_sleep", NOBODY), asleep(program, "long_sleep")
    assert "rest(1000000);" in source_lines(stacks(own))
    result = harness.run(*NOBODY, tool, "stacks", f"--pid={foreign.pid}", f"--pid={own.pid}")
    assert f"process {foreign.pid}: permission denied" in result.stderr
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if yama.exists() and yama.read_text() != "0\n":
        assert result.returncode == 2 and "ptrace_scope" in result.stdout
    else:
        assert result.returncode == 1 and "long_sleep" in result.stdout


def test_a_job_runs_on_whenever_the_command_is_killed(asleep):
    job = asleep(debuggable(), "long_sleep", threads=300)
    caught = 0
    deadline = time.monotonic() + 60
    while caught < 5:
        assert time.monotonic() < deadline, "no thread was seen paused"
        with subprocess.Popen([*JOB, "stacks", f"--pid={job.pid}"],
                              stdout=subprocess.DEVNULL) as tool:
            while tool.poll() is None and "t" not in states(job.pid):
                continue
            caught += tool.poll() is None
            for reader in harness.run("pgrep", "-P", tool.pid).stdout.split():
                harness.run("kill", "-KILL", reader)
            tool.kill()
        harness.wait_for(lambda: states(job.pid) == ["S"] * 300)


def test_a_thread_in_state_d_is_named_and_hides_no_other(asleep, folder, started):
    """posix_spawn waits uninterruptibly until its child has opened the pipe."""
    os.mkfifo(folder / "pipe")
    script = ("import os; os.posix_spawn('/bin/true', ['true'], {}, "
              "file_actions=[(os.POSIX_SPAWN_OPEN, 0, 'pipe', os.O_RDONLY, 0)])")
    stuck = started(harness.Process(folder, [sys.executable, "-c", script]))
    try:
        harness.wait_for(lambda: states(stuck.pid) == ["D"]
                         and harness.run("pgrep", "-P", stuck.pid).stdout)
        report = stacks(stuck, asleep(debuggable(), "long_sleep"), status=1)
    finally:
        os.killpg(stuck.pid, signal.SIGKILL)
    assert "sleeps uninterruptibly" in report["stacks"][0]["problem"]
    assert "rest(1000000);" in source_lines(report)


def test_a_stopped_job_stays_stopped(asleep):
    job = asleep(debuggable(), "long_sleep")
    os.kill(job.pid, signal.SIGSTOP)
    harness.wait_for(lambda: states(job.pid) == ["T", "T"])
    assert "rest(1000000);" in source_lines(stacks(job))
    harness.wait_for(lambda: states(job.pid) == ["T", "T"])


def test_looking_at_a_job_clears_no_verdict(exporter, folder, started):
    node = rig.Node(folder, exporter)
    wanted = {started(Job(folder, build(compiler), shape, env=PASSIVE)): [condition]
              for compiler, shape, condition in (
                  ("gcc", "lock_order", "deadlocked"), ("clang", "lock_order", "deadlocked"),
                  ("clang", "mutex_order", "deadlocked"),
                  ("gcc", "lock_order_beside_thread", "stalled"),
                  ("gcc", "sleeping_straggler", "stalled"),
                  ("clang", "sleeping_straggler", "stalled"))}
    expect(node, wanted)
    for meanwhile in (lambda: None, lambda: node.kill_collector("openmp")):
        meanwhile()
        for _ in rig.scrapes(node, 2 * rig.WINDOW):
            stacks(*wanted)
    expect(node, wanted)
    pids = {str(job.pid) for job in wanted}
    assert not [each for each in node.events(kind="cleared") if each["keys"].get("pid") in pids]


@pytest.mark.parametrize("words, complaint", [
    ([], "either a job's ID or --pid"), (["7", "--pid=1"], "either a job's ID or --pid"),
    (["--pid=1x"], "not a process id"), (["--pid=0"], "not a process id"), ([""], "needs"),
    (["--pid=2147483647"], "no such process"), (["no-such-job"], "has no process on this node")])
def test_a_bad_request_is_refused(words, complaint):
    result = harness.run(*JOB, "stacks", *words)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr


def test_the_list_has_every_job(exporter, folder):
    node = Node(folder)
    node.add(100, "solver", f"0::{SCOPE}/job_7/step_0", uid=43210)
    node.add(110, "bash", f"0::{SCOPE}/job_7/step_batch", uid=43210, library="/libc.so.6")
    node.add(200, "mpi", f"0::{SCOPE}/job_8/step_0", library="/libc.so.6")
    node.add(300, "outside")
    url = f"--url={exporter(*node.flags).url}"
    found = json.loads(harness.run(*JOB, "list", "--json", url).stdout)
    assert [[job[key] for key in ("job_id", "user", "processes", "openmp_commands", "conditions")]
            for job in found] == [["7", "43210", 2, ["solver"], []], ["8", "root", 1, [], []]]
    lines = [line.split() for line in harness.run(*JOB, "list", url).stdout.splitlines()]
    assert [line[:2] + line[-3:] for line in lines[1:]] == [
        ["7", "43210", "2", "solver", "-"], ["8", "root", "1", "-", "-"]]


def test_a_daemon_that_cannot_know_the_jobs_is_not_said_to_have_none(exporter):
    result = harness.run(*JOB, "list", f"--url={exporter('--no-collector.openmp').url}")
    assert (result.returncode, result.stdout) == (2, "") and "is off" in result.stderr
