"""`hcactl trace summary` on archives that are whole."""
import os
import random
import re
from pathlib import Path

import pytest
from pytest import approx

import traces
from harness import SHARED, run
from openmp_rig import MPIRUN
from traces import MS, TRACE, call, enter, leave, repeat, summary


def near(seconds):
    return approx(seconds, abs=1e-9)


def figures(found):
    return {name: [region["calls"], region["seconds"], region["exclusive_seconds"]]
            for name, region in found["by_name"].items()}


def assert_agrees_with_otf2_print(anchor):
    expected = traces.printed_regions(anchor)
    assert len(expected) > 2
    assert figures(summary(anchor)) == {name: near(sums) for name, sums in expected.items()}


@pytest.mark.parametrize("marks_mpi, calls", [
    (True, {"MPI_Send"}), (False, {"MPI_Send", "mpi_recv_", "PMPI_Wait"})])
def test_names_tell_mpi_calls_only_where_no_paradigm_does(folder, marks_mpi, calls):
    names = ("MPI_Send", "mpi_recv_", "PMPI_Wait", "mpi_setup", "compute")
    found = summary(traces.write(folder, [sum((call(name, MS) for name in names), [])],
                                 marks_mpi=marks_mpi))
    assert {region["name"] for region in found["regions"] if region["kind"] == "mpi"} == calls
    assert found["mpi_ratio"] == near(len(calls) / len(names))


@pytest.mark.slow
def test_an_archive_that_eztrace_writes_has_its_mpi_time(folder):
    assert run("mpicc", Path(__file__).with_name("trace_uneven.c"), "-o", folder / "uneven"
               ).returncode == 0
    result = run(*MPIRUN, "-np", 2, "eztrace", "-t", "openmpi", "./uneven", cwd=folder)
    assert result.returncode == 0, result.stderr
    anchor = folder / "uneven_trace/eztrace_log.otf2"
    found, printed = summary(anchor), traces.printed_time(anchor, "MPI_Barrier")
    assert found["mpi_seconds"] == near(printed) and printed > 0.2
    assert (found["slowest_rank"], found["hosts"]) == (1, [])


@pytest.mark.parametrize("tail", [b"\n", b"\r\n", bytes(100), b"\x02\x01", b"x" * traces.CHUNK],
                         ids=["newline", "crlf", "zeros", "mark", "chunk"])
def test_bytes_after_the_end_marks_change_nothing(folder, tail):
    anchor = traces.arcane(folder, work=(MS, 2 * MS), steps=3000, score_p=True, date=10**18)
    before = summary(anchor)
    for path in folder.rglob("*.*"):
        path.write_bytes(path.read_bytes() + tail)
    assert summary(anchor) == before
    assert_agrees_with_otf2_print(anchor)


def test_nested_time_is_counted_once(folder):
    found = summary(traces.arcane(folder))
    assert figures(found) == {
        "Hydro.Forces.ComputeLoop": near([20, 0.940, 0.360]),
        "Synchronize": near([20, 0.580, 0.020]),
        "MPI_Waitall": near([20, 0.520, 0.520]),
        "MPI_Isend": near([40, 0.040, 0.040]),
        "MPI_Irecv": near([20, 0, 0]),
        "Hydro.DeltaT.ComputeLoop": near([20, 0.080, 0.020]),
        "MPI_Allreduce": near([20, 0.060, 0.060]),
    }
    assert found["seconds"] == near(0.255)
    assert sum(region["exclusive_seconds"] for region in found["regions"]) == near(4 * 0.255)
    assert found["mpi_ratio"] == near(0.620 / 1.020)
    assert [region["kind"] for region in found["regions"][:3]] == [
        "entry_point", "synchronize", "mpi"]
    assert found["repairs"] == []


def test_imbalance_is_measured_outside_mpi(folder):
    """Every rank takes 51 ms a step, of which 12, 12, 44 and 12 are outside MPI."""
    found = summary(traces.arcane(folder))
    assert (found["imbalance_ratio"], found["slowest_rank"]) == (near(44 / 20 - 1), 2)
    forces = found["by_name"]["Hydro.Forces.ComputeLoop"]
    assert (forces["imbalance_ratio"], forces["slowest_rank"]) == (near(43 / 19 - 1), 2)
    even = found["by_name"]["Hydro.DeltaT.ComputeLoop"]
    assert even["imbalance_ratio"] == 0 and "slowest_rank" not in even
    assert "imbalance_ratio" not in found["by_name"]["MPI_Waitall"]


def test_arcane_s_one_host_is_not_blamed_for_the_slowest_rank(folder):
    found = summary(traces.arcane(folder))
    assert (found["hosts"], found["hosts_complete"]) == (["node1"], False)
    assert "slowest_host" not in found


def test_the_table_names_the_run_and_its_slowest_rank(folder):
    ranks = [call("main", work, call("MPI_Barrier", 40 * MS - work)) for work in (10 * MS, 30 * MS)]
    anchor = traces.write(folder, ranks, name="traces", program="/opt/bin/lulesh", score_p=True,
                          hosts=("n1", "n2"), date=1_700_000_000 * 10**9)
    assert run(*TRACE, "summary", anchor, env={**os.environ, "TZ": "UTC"}).stdout == """\
Application    lulesh
Ended          2023-11-14 22:13:20 UTC
Ranks          2, with 12 events
Hosts          n1, n2
Communicators  MPI_COMM_WORLD (2), MPI_COMM_SELF (1)
Duration       0.040000 s
In MPI         50.0% of the ranks' time
Imbalance      50.0%: the slowest is rank 1 on n2, with 0.030000 s outside MPI (mean 0.020000 s)

      CALLS     INCLUSIVE s     EXCLUSIVE s  IMBALANCE  SLOWEST  MPI CALL
          2        0.040000        0.040000          -        -  MPI_Barrier

      CALLS     INCLUSIVE s     EXCLUSIVE s  IMBALANCE  SLOWEST  REGION
          2        0.080000        0.040000      50.0%        1  main

Times are summed over ranks. Inclusive times overlap; exclusive times add up.
"""


def test_the_table_sums_what_it_leaves_out(folder):
    anchor = traces.write(folder, [sum((call(f"f{n}", n * MS) for n in range(1, 6)), [])])
    text = run(*TRACE, "summary", "--top=2", anchor).stdout
    assert re.findall(r"\bf\d$", text, re.M) == ["f5", "f4"]
    assert re.search(r" 3 +- +0.006000 .*\(3 more", text)
    assert len(re.findall(r"\bf\d$", run(*TRACE, "summary", "--top=0", anchor).stdout, re.M)) == 5


def random_calls(chance, depth):
    names = ["solve", "solve#again", "io", "A.B.ComputeLoop", "Synchronize", "MPI_Send", "MPI_Wait"]
    events = []
    for _ in range(chance.randrange(1, 5) if depth else 0):
        name = chance.choice(names)
        events += enter(name, chance.randrange(10**6)) + random_calls(chance, depth - 1)
        events += leave(name, chance.randrange(10**7))
    return events


@pytest.mark.parametrize("seed", range(6))
def test_random_archives_agree_with_otf2_print(folder, seed):
    """With recursion, namesakes, threads, and each rank's own ids and drifting clock."""
    chance = random.Random(seed)
    ranks = [random_calls(chance, 5) for _ in range(chance.randrange(2, 6))]
    assert_agrees_with_otf2_print(traces.write(
        folder, ranks, score_p=seed % 2, resolution=chance.randrange(10**6, 4 * 10**9),
        threads={1: random_calls(chance, 3)}, drift=10**6))


def test_an_archive_of_several_chunks_agrees_with_otf2_print(folder):
    anchor = traces.arcane(folder, work=(MS, 2 * MS), steps=2500)
    assert (folder / "Demo/0.evt").stat().st_size > traces.CHUNK
    assert_agrees_with_otf2_print(anchor)


def test_ranks_are_mpi_s_and_threads_are_not_ranks(folder):
    ranks = [call("work", 3 * MS), call("work", MS) + call("MPI_Wait", 2 * MS)]
    found = summary(traces.write(folder, ranks, locations=[2**40, 5], score_p=True,
                                 hosts=("a", "b"), threads={1: call("work", 3 * MS)}))
    assert (found["ranks"], found["slowest_rank"], found["slowest_host"]) == (2, 0, "a")
    assert found["mpi_ratio"] == near(2 / 6)
    assert found["by_name"]["work"]["seconds"] == near(0.007)
    assert found["by_name"]["work"]["max_rank_seconds"] == near(0.004)


def test_mpi_within_mpi_is_counted_once(folder):
    events = call("MPI_Sendrecv", MS, call("MPI_Wait", MS), call("callback", MS)) + call("f", MS)
    assert summary(traces.write(folder, [events]))["mpi_ratio"] == near(3 / 4)


def test_time_with_the_measurement_off_is_not_taken_for_work(folder):
    events = call("MPI_Init", MS) + [("measure", 0, 0), ("measure", 98 * MS, 1)] + call("f", MS)
    found = summary(traces.write(folder, [events]))
    assert (found["seconds"], found["mpi_ratio"]) == (near(0.1), near(0.5))


@pytest.mark.parametrize("events, kind, seconds", [
    (enter("outer") + enter("inner", MS) + leave("outer", 2 * MS) + call("next", 4 * MS),
     "closed_with_caller", {"outer": 0.003, "inner": 0.002, "next": 0.004}),
    (call("outer", MS, leave("inner", MS)), "leave_ignored", {"outer": 0.002}),
    (enter("inner", MS) + call("next", 4 * MS), "closed_at_end", {"inner": 0.004, "next": 0.004}),
])
def test_mis_nesting_is_repaired_and_the_repair_is_stated(folder, events, kind, seconds):
    anchor = traces.write(folder, [[], events])
    found = summary(anchor)
    assert {name: region["seconds"] for name, region in found["by_name"].items()} == near(seconds)
    [repair] = found["repairs"]
    assert (repair["kind"], repair["count"]) == (kind, 1)
    assert repair["message"].endswith("inner on rank 1)")
    assert repair["message"] in run(*TRACE, "summary", anchor).stdout


@pytest.mark.parametrize("declared", [lambda count: count - 3, lambda count: 0])
def test_a_low_declared_count_loses_no_event(folder, declared):
    found = summary(traces.arcane(folder, declared=declared))
    assert (found["events"], found["seconds"], found["repairs"]) == (4 * 92, near(0.255), [])


def test_a_count_that_is_far_too_low_is_stated(folder):
    [repair] = summary(traces.arcane(folder, declared=lambda count: 2))["repairs"]
    assert (repair["kind"], repair["count"]) == ("undeclared_events", 4 * 90)


def test_records_of_every_length_are_stepped_over(folder):
    events = [("request", 0, traces.UNDEFINED), ("request", 0, 7), ("begin", 0, 0, 1000)]
    name = "long" * 200
    assert summary(traces.write(folder, [events + call(name, MS)]))["by_name"][name]["calls"] == 1


def test_a_file_may_end_anywhere_around_a_chunk_s_end(folder):
    """A call takes 21 bytes, and the messages' lengths pad the files byte by byte."""
    def padding(size):
        return [("send", 0, 2 ** (8 * min(7, max(0, size - 7 * n))) - 1) for n in range(3)]
    ranks = [padding(size) + repeat(calls, call("a", 1))
             for size, calls in [(18, 12479), (19, 12479), (20, 12479), (1, 12480)]]
    anchor = traces.write(folder, [[("send", 1, 0)] + events for events in ranks], program=None)
    sizes = {path.stat().st_size - traces.CHUNK for path in folder.glob("Demo/*.evt")}
    assert sizes == {-2, -1, 0, 35}
    assert summary(anchor)["events"] == sum(traces.measure(events)[0] + 1 for events in ranks)


def test_what_the_archive_does_not_tell_is_absent(folder):
    found = summary(traces.write(folder, [[]], program=None))
    assert (found["application"], found["ranks"], found["regions"]) == ("Demo", 1, [])
    assert not {"seconds", "mpi_ratio", "imbalance_ratio", "slowest_rank"} & set(found)


def test_a_nameless_score_p_run_is_named_after_its_folder(folder):
    traces.write(folder / "cg", [call("f", 1)], name="traces", program=None, score_p=True)
    assert summary(folder / "cg")["application"] == "cg"
    assert "cg\n" in run(*TRACE, "summary", "traces.otf2", cwd=folder / "cg").stdout


def test_names_stay_text(folder):
    anchor = traces.write(folder, [call('a\x1b[2J\n"\udcffé', MS)], program="p\x07", hosts=["h\r"])
    found = summary(anchor)
    assert (found["application"], found["hosts"]) == (r"p\x07", [r"h\x0d"])
    assert list(found["by_name"]) == [r'a\x1b[2J\x0a"\xffé']
    assert run(*TRACE, "summary", anchor).stdout.replace("\n", "").isprintable()


@pytest.mark.parametrize("words, complaint", [
    (["summary"], "needs ANCHOR.otf2"),
    (["summary", "a", "b"], "unexpected argument 'b'"),
    (["summary", "--jsno", "a"], "unknown flag --jsno"),
    (["summary", "absent.otf2"], "absent.otf2: the file is missing"),
    (["summary", "."], "holds 0 .otf2 files"),
    (["summarize"], "unknown command"),
])
def test_a_bad_command_line_gets_one_line(folder, words, complaint):
    result = run(*TRACE, *words, cwd=folder)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert complaint in result.stderr


@pytest.mark.shared
@pytest.mark.parametrize("archive, application, ranks, region, calls, seconds, longest", [
    ("ping-pong", "ping-pong.otf2", 2, "MPI_Send", 16, 0.001770268 + 0.001721803, 0.001770268),
    ("stencil-32", "stencil-32", 32, "MPI_Send", 512, 0.085840835, None),
    ("gpu-metrics", "kernel", 1, "hipEventSynchronize", 2, 6.363778175, 6.363778175),
    ("arcane-shape-synthetic", "Demo", 2, "Hydro.Forces.ComputeLoop", 6, 0.192, 0.096),
    ("arcane-shape-synthetic", "Demo", 2, "Synchronize", 6, 0.072, 0.066),
])
def test_public_archives_give_their_known_figures(archive, application, ranks, region, calls,
                                                  seconds, longest):
    found = summary(SHARED / "otf2" / archive)
    sums = found["by_name"][region]
    assert (found["application"], found["ranks"], sums["calls"]) == (application, ranks, calls)
    assert sums["seconds"] == near(seconds)
    assert longest is None or sums["max_rank_seconds"] == near(longest)
    assert bool(found["repairs"]) == (archive == "stencil-32")


@pytest.mark.shared
@pytest.mark.parametrize("archive", ["ping-pong", "gpu-metrics"])
def test_public_archives_agree_with_otf2_print(archive):
    assert_agrees_with_otf2_print(SHARED / "otf2" / archive / "traces.otf2")
