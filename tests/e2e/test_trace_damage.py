"""`hcactl trace summary` on archives that are cut, mixed or damaged, and when its reader fails."""
import contextlib
import os
import pty
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import traces
from harness import SANITIZER, run, wait_for
from traces import CHUNK, MS, TRACE, call, enter, repeat

END_MARK = b"\x02\x01"
# TSan starts a program slowly, and this one has no threads.
STRIDE = 5 if SANITIZER == "thread" else 1


def refusal(anchor):
    """The one line with which the archive is refused. That may take a second of CPU time, which,
    unlike the time on the clock, does not depend on what else the machine is doing."""
    result = run("prlimit", f"--cpu={5 if SANITIZER else 1}", *TRACE, "summary", "--json", anchor)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "its reader" not in result.stderr
    return result.stderr


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.fixture
def anchor(folder):
    """Two ranks of four chunks each."""
    return traces.arcane(folder, work=(MS, 2 * MS), steps=7000, score_p=True)


def test_an_event_file_cut_anywhere_is_refused(folder, anchor):
    path = folder / "Demo/1.evt"
    size = path.stat().st_size
    assert size > 3 * CHUNK
    around = {edge + step for edge in range(0, size, CHUNK) for step in (-1, 0, 1, 18, 19, 27)}
    cuts = {*around, *range(size - 12, size), *random.Random(1).sample(range(size), 25)} - {-1}
    for cut in sorted(cuts, reverse=True)[::STRIDE]:
        os.truncate(path, cut)
        assert "Demo/1.evt (rank 1) is cut short" in refusal(anchor), cut


@pytest.mark.unsanitized  # it is about CPU time, and sanitizers slow the writing of it tenfold
def test_a_cut_in_the_last_of_many_ranks_is_refused_as_quickly(folder):
    """3000 ranks, which share one file of a megabyte, and one more."""
    anchor = traces.write(folder, [repeat(45000, call("f", 1))] + [[]] * 3000, chunk=4 * CHUNK)
    traces.share_events(anchor, 2999)
    os.truncate(folder / "Demo/3000.evt", 30)
    assert "(rank 3000) is cut short" in refusal(anchor)


def test_a_cut_that_looks_like_the_end_mark_is_refused(folder):
    anchor = traces.write(folder, [repeat(30000, call("f", 1, [("send", 0, 0x0102)]))])
    path = folder / "Demo/0.evt"
    os.truncate(path, path.read_bytes().index(END_MARK, 2 * CHUNK + 100) + len(END_MARK))
    assert "is cut short" in refusal(anchor)


@pytest.mark.parametrize("name, complaint", [
    ("Demo.otf2", "the file is cut short"),
    ("Demo.def", "Demo.def is cut short"),
    ("Demo/1.def", "Demo/1.def (rank 1) is cut short"),
])
def test_any_other_file_cut_is_refused(folder, anchor, name, complaint):
    size = (folder / name).stat().st_size
    for cut in [*range(size - 1, size - 4, -1), *range(size - 4, 0, -(size // 12)), 0][::STRIDE]:
        os.truncate(folder / name, cut)
        assert complaint in refusal(anchor), cut


def test_definitions_cut_past_their_first_chunk_are_refused(folder):
    anchor = traces.write(folder, [sum((call(f"{n:0900}", 1) for n in range(700)), [])])
    assert len(traces.summary(anchor)["regions"]) == 700
    for cut in (2 * CHUNK + 5000, 2 * CHUNK, CHUNK + 5000):
        os.truncate(folder / "Demo.def", cut)
        assert "Demo.def is cut short" in refusal(anchor)


def test_a_copy_that_reserved_its_space_is_refused(folder, anchor):
    path = folder / "Demo/0.evt"
    overwrite(path, CHUNK + 999, bytes(path.stat().st_size - CHUNK - 999))
    assert "still being copied" in refusal(anchor)


@pytest.mark.parametrize("start, length", [(CHUNK, CHUNK), (CHUNK + 4096, 4096), (8192, 4096)])
def test_a_hole_is_refused(folder, anchor, start, length):
    overwrite(folder / "Demo/0.evt", start, bytes(length))
    assert "Demo/0.evt (rank 0) " in refusal(anchor)


@pytest.mark.parametrize("pattern, complaint", [
    ("Demo.def", "Demo.def is missing"),
    ("Demo/1.evt", "Demo/1.evt (rank 1) is missing"),
    ("Demo/1.def", "Demo/1.def (rank 1) is missing"),
    ("Demo/*.def", "Demo/0.def (rank 0) is missing"),
    ("Demo/*", "Demo/0.evt (rank 0) is missing"),
])
def test_a_missing_file_is_named(folder, anchor, pattern, complaint):
    for path in folder.glob(pattern):
        path.unlink()
    assert complaint in refusal(anchor)


def test_a_pipe_in_a_file_s_place_is_not_waited_for(folder, anchor):
    (folder / "Demo/1.evt").unlink()
    os.mkfifo(folder / "Demo/1.evt")
    assert "is not a regular file" in refusal(anchor)


def test_another_kind_of_file_is_refused(folder, anchor):
    assert "is not an OTF2 anchor file" in refusal(folder / "Demo.def")
    assert "ends in .otf2" in refusal(anchor.rename(folder / "Demo.bak"))


@pytest.mark.parametrize("other, name, complaint", [
    ({"steps": 4}, "Demo/1.evt", "holds 74 events of 92"),
    ({"start": 10**12}, "Demo/1.evt", "belongs to another run"),
    ({"hosts": ("a", "b")}, "Demo.def", "belongs to another run"),
])
def test_a_file_of_another_run_is_refused(folder, other, name, complaint):
    anchor = traces.arcane(folder / "one")
    traces.arcane(folder / "other", **other)
    shutil.copy(folder / "other" / name, folder / "one" / name)
    assert complaint in refusal(anchor)


def test_an_undefined_region_is_refused(folder):
    assert "not defined" in refusal(traces.write(folder, [call("f", 1) + call(12345, 1)]))


def test_time_that_runs_backwards_is_refused(folder):
    anchor = traces.write(folder, [call("f", 0x1122334455) + call("g", 1)])
    path = folder / "Demo/0.evt"
    overwrite(path, path.read_bytes().index(bytes.fromhex("5544332211")) + 6, b"\x01")
    assert "time runs backwards" in refusal(anchor)


def test_endless_nesting_is_refused(folder):
    assert "100000 deep" in refusal(traces.write(folder, [repeat(100001, enter("f", 1))]))


def test_a_file_that_yields_events_for_ever_is_refused(folder):
    """libotf2 writes a chunk whose events are all at time 0 so that it reads it without end."""
    assert "events where it lists" in refusal(traces.write(folder, [repeat(50000, call("f", 0))]))


def test_damaged_bytes_never_crash_or_hang_the_command(folder):
    anchor = traces.arcane(folder, score_p=True)
    chance = random.Random(2)
    outcomes = set()
    for path in sorted(folder.rglob("*.*")) * (5 // STRIDE):
        whole = path.read_bytes()
        overwrite(path, chance.randrange(len(whole)), chance.randbytes(1))
        # A sanitizer may well find fault with libotf2 here, in the child that exists for that.
        result = subprocess.run([*TRACE, "summary", anchor], capture_output=True, timeout=30)
        assert result.returncode == (2 if b"hcactl: error: " in result.stderr else 0)
        outcomes.add(result.returncode)
        path.write_bytes(whole)
    assert 2 in outcomes


@pytest.fixture
def stopped_read(folder):
    """stopped_read(*flags) starts a summary on a terminal, and stops its reader halfway."""
    with contextlib.ExitStack() as stack:
        def start(*flags):
            terminal, other_end = pty.openpty()
            stack.callback(os.close, terminal)
            tool = stack.enter_context(subprocess.Popen(
                [*TRACE, "summary", *flags, traces.long_read(folder)], stdout=subprocess.PIPE,
                stderr=other_end))
            stack.callback(tool.kill)
            os.close(other_end)
            return tool, traces.stop_reader(tool.pid), terminal
        yield start


def read_terminal(terminal, until):
    shown = b""
    while until not in shown:
        shown += os.read(terminal, 4096)
    return shown


def test_a_long_read_shows_progress_on_a_terminal_and_clears_it(stopped_read):
    tool, reader, terminal = stopped_read()
    assert b"\rReading events: " in read_terminal(terminal, b"%")
    os.kill(reader, signal.SIGCONT)
    read_terminal(terminal, b" " * 20 + b"\r")
    assert tool.stdout.read().startswith(b"Application") and tool.wait() == 0


def test_a_stuck_reader_is_given_up(stopped_read):
    tool, reader, terminal = stopped_read("--timeout=2s")
    read_terminal(terminal, b"no progress for 2 s")
    assert tool.wait() == 2 and not Path(f"/proc/{reader}").exists()


def test_a_reader_s_death_is_reported(stopped_read):
    tool, reader, terminal = stopped_read()
    os.kill(reader, signal.SIGKILL)
    read_terminal(terminal, b"its reader was ended (Killed)")
    assert (tool.wait(), tool.stdout.read()) == (2, b"")


def test_the_reader_ends_with_the_command(stopped_read):
    tool, reader, _ = stopped_read()
    tool.kill()
    wait_for(lambda: traces.has_ended(reader))


def test_a_file_rewritten_during_the_read_is_refused(folder, stopped_read):
    tool, reader, terminal = stopped_read()
    os.utime(folder / "Long.otf2", (1, 1))
    os.kill(reader, signal.SIGCONT)
    read_terminal(terminal, b"changed while it was read")
    assert tool.wait() == 2
