"""Builds and starts real OpenMP programs, and follows their rows."""
import functools
import hashlib
import json
import os
import re
import time
from pathlib import Path

import harness
from remembering import Watched

HERE = Path(__file__).parent
WINDOW = 3
FLAGS = ("--no-collector.hca", f"--collector.openmp.window={WINDOW}s",
         "--collector.openmp.interval=250ms")
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
# For a program whose timing must be its own on a busy machine. Each job is a session of its own,
# and the scheduler may weigh sessions before processes.
URGENT = ("sh", "-c", 'echo -20 > /proc/self/autogroup; exec nice -n -20 "$@"', "sh")
# mpirun listens on every interface, so it gets a network that has only loopback.
MPIRUN = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
          "mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
          "--mca", "pml", "ob1", "--mca", "btl", "self,vader")
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
CPUS = sorted(os.sched_getaffinity(0))[:2]
CPU_LIST = ",".join(map(str, CPUS))


def files_of(source, pattern="*.c"):
    """A program's main file, and those in the folder of its name."""
    return [HERE / source, *sorted((HERE / source).with_suffix("").glob(pattern))]


@functools.cache
def build(compiler, source="openmp_shapes.c", *options):
    """A program that is stripped, unless `options` has -g."""
    text = b"".join(path.read_bytes() for path in files_of(source, "*.[ch]"))
    digest = hashlib.sha256(text + repr(options).encode()).hexdigest()[:16]
    name = Path(source).stem.removeprefix("openmp_")
    program = harness.CACHE / "openmp" / f"{compiler}-{digest}" / name
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(f".{os.getpid()}")
        # A RUNPATH, unlike an RPATH, lets LD_LIBRARY_PATH choose another libomp.
        result = harness.run(compiler, "-O1", *([] if "-g" in options else ["-s"]), "-fopenmp",
                             "-D_GNU_SOURCE", *files_of(source), "-Wl,--enable-new-dtags",
                             *options, "-o", partial)
        assert result.returncode == 0, result.stderr
        partial.rename(program)
    return program


# A library that was built for a sanitizer cannot be loaded into a plain program.
OMPT = {"OMP_TOOL_LIBRARIES": str(
    build("gcc", harness.SOURCE / "src/plugins/openmp/ompt.c", "-shared", "-fPIC")
    if harness.SANITIZER else harness.BUILD / "libhca-ompt.so")}


class Node(Watched):
    """Stands for the daemon that runs now, so that a test goes on after check_restart."""

    def __init__(self, folder, exporter, *flags):
        super().__init__(folder, exporter, *FLAGS, *flags, real_procfs=True)

    def __getattr__(self, name):
        return getattr(self.daemon, name)


class Row:
    """What is served of one row, which `labels` selects."""

    def conditions(self, metrics):
        return {labels["condition"]: value
                for labels, value in metrics.select("omp_condition", **self.labels)}

    def raised(self, metrics):
        return {name for name, value in self.conditions(metrics).items() if value}

    def seconds(self, metrics):
        return {labels["state"]: value
                for labels, value in metrics.select("omp_thread_seconds_total", **self.labels)}

    def info(self, metrics):
        found = metrics.select("omp_info", **self.labels)
        return found[0][0] if found else {}


class Job(harness.Process, Row):
    """One shape of a program."""

    def __init__(self, folder, program, shape, prefix=(), env=(), **options):
        clean = {name: value for name, value in os.environ.items()
                 if not name.startswith(("OMP_", "KMP_", "GOMP_"))}
        super().__init__(folder, [*prefix, program, shape],
                         env={**clean, "OMP_NUM_THREADS": "2", **dict(env)}, **options)
        self.name = f"{shape} of {program}"
        self.labels = {"pid": self.pid}


class Rank(Row):
    def __init__(self, job, pid):
        self.name, self.log = f"process {pid} of {job.log_path.name}", job.log
        self.pid, self.labels = pid, {"pid": pid}

    @classmethod
    def printed_by(cls, job):
        """Waits until each of two ranks has printed its process id."""
        pids = harness.wait_for(lambda: len(found := re.findall(r"^\d+$", job.log, re.M)) == 2
                                and found, timeout=60, what=job.name)
        return [cls(job, int(pid)) for pid in pids]


class MpiJob(Job):
    def __init__(self, folder, shape, compiler="gcc", *options):
        program = build(compiler, "openmp_ranks.c", "-lmpi", *options)
        super().__init__(folder, program, shape, (*MPIRUN, "-np", 2), PASSIVE)
        self.ranks = Rank.printed_by(self)


def two_cpu_sysfs(folder):
    """The flag for a node on which CPUS are all that is online, whatever this machine has."""
    harness.write(folder / "sys/devices/system/cpu/online", CPU_LIST)
    return f"--path.sysfs={folder}/sys"


def expect(daemon, wanted, timeout=40, lasting=0):
    """Waits until each job is judged and has exactly the conditions that `wanted` gives it, and
    until that has been so for `lasting` seconds. Any other condition fails the test at once."""
    deadline, since = time.monotonic() + timeout, None
    allowed = {job: job.raised(daemon.scrape()) | set(names) for job, names in wanted.items()}

    def probe():
        nonlocal since
        metrics = daemon.scrape()
        false_alarms = {job.name: job.raised(metrics) for job in wanted
                        if job.raised(metrics) - allowed[job]}
        assert not false_alarms, f"false alarms: {false_alarms}"
        missing = {job.name: (job.conditions(metrics), job.info(metrics), job.seconds(metrics),
                              job.log)
                   for job, names in wanted.items()
                   if job.raised(metrics) != set(names)
                   or not {"stalled", "misbound"} <= set(job.conditions(metrics))}
        assert not missing or time.monotonic() < deadline, missing
        since = None if missing else since or time.monotonic()
        time.sleep(0.1)  # scrapes would otherwise take CPU time from the jobs
        return since and time.monotonic() - since >= lasting and metrics

    return harness.wait_for(probe, timeout + lasting + 10)


def scrapes(daemon, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield daemon.scrape()
        time.sleep(0.1)


def evidence(daemon, job):
    """The sentence of each of the job's conditions."""
    raised = json.loads(daemon.get("/api/v1/status")[2])["conditions"]
    return {each["condition"]: each["evidence"] for each in raised
            if each["keys"].get("pid") == str(job.labels["pid"])}


def check_restart(node, wanted):
    """Kills the collector, the server and the daemon. No condition that is wanted may clear."""
    def is_wanted(condition):
        return any(condition["condition"] in names and all(
            condition["keys"].get(key) == str(value) for key, value in job.labels.items())
            for job, names in wanted.items())

    survived = node.survive_kills("openmp", is_wanted, timeout=60)
    assert survived == {name for names in wanted.values() for name in names}
    for metrics in scrapes(node, WINDOW):
        for job, names in wanted.items():
            assert job.raised(metrics) >= set(names), job.name
    expect(node, wanted)


def expect_unjudged(daemon, jobs):
    """Waits until the jobs have no verdict at all, which must then last for over a window."""
    daemon.wait_until(lambda m: not any(job.conditions(m) for job in jobs))
    for metrics in scrapes(daemon, WINDOW + 1):
        assert not any(job.conditions(metrics) for job in jobs)


def shares(job, before, after):
    """Each state's share of the job's thread time between two scrapes."""
    spent = {state: seconds - job.seconds(before)[state]
             for state, seconds in job.seconds(after).items()}
    return {state: seconds / sum(spent.values()) for state, seconds in spent.items()}


def check_counts(daemon, job, barriers=True):
    """Drives the shape "counted", twice, and waits for the exact counts each time."""
    for rounds in (1, 2):
        job.popen.stdin.write(b"\n")
        job.popen.stdin.flush()
        harness.wait_for(lambda: job.log.count("counted") == rounds, timeout=60)
        daemon.wait_value("omp_parallel_regions_total", 1000 * rounds, **job.labels)
        daemon.wait_value("omp_barriers_total", 3000 * rounds if barriers else None, **job.labels)
    daemon.wait_value("omp_team_size", 3, **job.labels)
