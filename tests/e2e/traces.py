"""Generates OTF2 archives through libotf2, and measures them with otf2-print."""
import collections
import json
import os
import re
import signal
import time
from pathlib import Path

from harness import BUILD, SANITIZER, run

TRACE = (BUILD / "hcactl", "trace")
MS = 1_000_000
CHUNK = 256 * 1024
UNDEFINED = 2**64 - 1
PARADIGM_MPI, PARADIGM_NONE = 4, 22
COMM_LOCATIONS, COMM_GROUP, COMM_SELF = 4, 5, 6


def enter(region, after=0):
    return [("enter", after, region)]


def leave(region, after=0):
    return [("leave", after, region)]


def call(region, ticks, *inner):
    """A call that runs `ticks` by itself, after the calls within it."""
    return enter(region) + [event for events in inner for event in events] + leave(region, ticks)


def repeat(times, events):
    return [("repeat", times, events)]


def measure(events):
    """The count of events, and their time."""
    count = ticks = 0
    for word, number, *rest in events:
        if word == "repeat":
            inner = measure(rest[0])
            count, ticks = count + number * inner[0], ticks + number * inner[1]
        else:
            count, ticks = count + (4 if word == "request" else 1), ticks + number
    return count, ticks


class Script:
    """The input of trace_writer. A region's name decides its kind, as in Arcane: MPI_*,
    Synchronize, or *.ComputeLoop. What follows a # only sets namesakes apart."""

    def __init__(self, score_p, marks_mpi):
        self.score_p, self.marks_mpi = score_p, marks_mpi
        self.strings, self.regions, self.events, self.definitions = {}, {}, [], []

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def region(self, name):
        """Score-P's ids count up. Arcane's are sparse and out of order."""
        count = len(self.regions)
        return self.regions.setdefault(name, count if self.score_p else 40_000_000 - 7 * count)

    def add_events(self, events, local_ids):
        for word, number, *rest in events:
            if word == "repeat":
                self.events.append((word, number, len(rest[0])))
                self.add_events(rest[0], local_ids)
                continue
            if word in ("enter", "leave") and not isinstance(rest[0], int):
                rest = [self.region(rest[0])]
                if self.score_p:
                    rest = [local_ids.setdefault(rest[0], len(local_ids))]
            self.events.append((word, number, *rest))

    def add_thread(self, location, rank, events, declared, drift):
        local_ids = {}
        count, ticks = measure(events)
        self.events.append(("events", location))
        self.add_events(events, local_ids)
        if self.score_p:
            self.events += [("local", location), ("offset", 0, 0), ("offset", ticks + 1, drift)]
            self.events += [("map", *local_ids)] if local_ids else []
        self.definitions.append(
            ("location", location, self.string("Thread"), declared(count), rank))
        return ticks + drift

    def add_system(self, hosts, ranks):
        self.definitions.append(("node", 0, self.string("cluster"), UNDEFINED))
        for number, host in enumerate(hosts):
            node = 2 * number + 1
            self.definitions.append(("node", node, self.string(host), 0))
            if self.score_p:
                self.definitions += [("host", node),
                                     ("node", node + 1, self.string("socket"), node)]
        for rank in range(ranks):
            node = 2 * (rank % len(hosts)) + 1 + self.score_p
            self.definitions.append(("process", rank, self.string(f"MPI Rank {rank}"), node))

    def add_communicators(self, locations):
        empty = self.string("")
        self.definitions += [("group", 0, empty, COMM_LOCATIONS, *locations),
                             ("group", 1, empty, COMM_GROUP, *range(len(locations))),
                             ("group", 2, empty, COMM_SELF),
                             ("communicator", 0, self.string("MPI_COMM_WORLD"), 1),
                             ("communicator", 1, self.string("MPI_COMM_SELF"), 2)]

    def add_regions(self):
        for key, number in self.regions.items():
            name = key.split("#")[0]
            source = ("MPI" if name.startswith("MPI_") else name if name == "Synchronize"
                      else "Entry Point" if name.endswith(".ComputeLoop") else "main.c")
            paradigm = PARADIGM_MPI if source == "MPI" and self.marks_mpi else PARADIGM_NONE
            self.definitions.append(
                ("region", number, self.string(name), paradigm, self.string(source)))

    def text(self, clock):
        strings = [("string", number, "x" + text.encode(errors="surrogateescape").hex())
                   for text, number in self.strings.items()]
        lines = [*self.events, clock, *strings, *self.definitions]
        return "".join(" ".join(map(str, line)) + "\n" for line in lines)


def write(folder, ranks, *, name="Demo", program="", score_p=False, hosts=("node1",), start=0,
          resolution=10**9, date=UNDEFINED, declared=lambda count: count, threads=None,
          locations=None, drift=0, chunk=CHUNK, marks_mpi=True):
    """Writes an archive with a list of events for each rank, and returns its anchor.

    `program` is what ProgramBegin names: "" for the archive's name, None for no such event.
    `threads` gives a rank's second thread, and `locations` each rank's location id."""
    script = Script(score_p, marks_mpi)
    script.add_system(hosts, len(ranks))
    locations = locations or range(len(ranks))
    end = start
    for rank, events in enumerate(ranks):
        if program is not None:
            events = [("begin", start, script.string(program or name), 0), *events, ("end", 0)]
        end = max(end, script.add_thread(locations[rank], rank, events, declared, drift))
    for rank, events in (threads or {}).items():
        script.add_thread(2**32 + rank, rank, events, declared, drift)
    script.add_regions()
    script.add_communicators(locations)
    result = run(BUILD / "tests/e2e/trace_writer", folder, name, chunk, "Score-P 8" * score_p,
                 input=script.text(("clock", resolution, start, end - start + 1, date)))
    assert result.returncode == 0, result.stderr
    return Path(folder) / f"{name}.otf2"


def arcane_step(work, slowest):
    """A time step of 18 events: work, a ghost exchange that waits for the slowest, a reduction."""
    return (call("Hydro.Forces.ComputeLoop", work,
                 call("Synchronize", 1 * MS,
                      call("MPI_Isend", 1 * MS, [("send", 0, 4096)]),
                      call("MPI_Isend", 1 * MS, [("send", 0, 4096)]),
                      call("MPI_Irecv", 0),
                      call("MPI_Waitall", slowest - work + 2 * MS)))
            + call("Hydro.DeltaT.ComputeLoop", 1 * MS, call("MPI_Allreduce", 3 * MS)))


def arcane(folder, work=(10 * MS, 10 * MS, 42 * MS, 10 * MS), steps=5, **options):
    """An archive in the shape that Arcane writes, with each rank's work in a step."""
    return write(folder, [repeat(steps, arcane_step(own, max(work))) for own in work], **options)


def share_events(anchor, last):
    """Gives ranks 1 to `last` the events of rank 0, in no more room."""
    for rank in range(1, last + 1):
        path = anchor.with_suffix("") / f"{rank}.evt"
        path.unlink()
        path.symlink_to("0.evt")


def long_read(folder):
    """An archive that takes most of a second to read."""
    ranks = 6 if SANITIZER else 20
    anchor = write(folder, [repeat(500_000, call("f", 0))] + [[]] * ranks, name="Long", start=1)
    share_events(anchor, ranks)
    return anchor


def stop_reader(parent):
    """Stops the process's child once that has an event file open, and returns its id."""
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        for child in run("pgrep", "-P", parent).stdout.split():
            files = Path(f"/proc/{child}/fd")
            if any(os.path.realpath(files / str(n)).endswith("Long/0.evt") for n in range(4, 8)):
                os.kill(int(child), signal.SIGSTOP)
                return int(child)
    raise AssertionError("no reader was seen")


def has_ended(pid):
    return run("ps", "-o", "state=", "-p", pid).stdout.strip() in ("", "Z")


def only_plugins(folder, *names):
    """The flag that gives the daemon these plugins and no other."""
    (folder / "plugins").mkdir(exist_ok=True)
    for name in names:
        (folder / f"plugins/{name}.so").symlink_to(BUILD / f"plugins/{name}.so")
    return f"--plugin.directory={folder / 'plugins'}"


def summary(anchor):
    """The JSON summary, with `by_name` added."""
    result = run(*TRACE, "summary", "--json", anchor)
    assert (result.returncode, result.stderr) == (0, "")
    found = json.loads(result.stdout)
    found["by_name"] = {region["name"]: region for region in found["regions"]}
    assert len(found["by_name"]) == len(found["regions"])
    return found


def printed_time(anchor, region):
    """Seconds in a region that never calls itself, by otf2-print, where a tick is a nanosecond."""
    found = re.findall(rf'^(ENTER|LEAVE) +\d+ +(\d+) +Region: "{region}"',
                       run("otf2-print", anchor).stdout, re.M)
    return sum(int(tick) * (1 if word == "LEAVE" else -1) for word, tick in found) / 1e9


def printed_regions(anchor):
    """{name: [calls, inclusive, exclusive]} from otf2-print's listing of a well-nested archive."""
    listing = run("otf2-print", "-A", anchor).stdout
    resolution = int(re.search(r"Ticks per Seconds: (\d+)", listing)[1])
    stacks = collections.defaultdict(list)
    sums = collections.defaultdict(lambda: [0, 0, 0])
    for word, location, tick, name in re.findall(
            r'^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)" <\d+>$', listing, re.M):
        stack = stacks[location]
        if word == "ENTER":
            stack.append((name, int(tick)))
            continue
        opened, entered = stack.pop()
        assert opened == name
        ticks = int(tick) - entered
        sums[name][0] += 1
        sums[name][1] += 0 if any(outer == name for outer, _ in stack) else ticks
        sums[name][2] += ticks
        if stack:
            sums[stack[-1][0]][2] -= ticks
    return {name: [calls, inclusive / resolution, exclusive / resolution]
            for name, (calls, inclusive, exclusive) in sums.items()}
