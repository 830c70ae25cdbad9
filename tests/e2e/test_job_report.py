"""`hcactl job report` and the epilog, with generated jobs and ports."""
import json
import math
import os
import shutil
import signal
import time

import pytest

import harness
import openmp_tree
import sysfs
from remembering import Watched

BYTES = "hca_port_transmit_bytes_total"


class Node(Watched):
    def __init__(self, folder, exporter, *flags):
        self.processes = openmp_tree.Node(folder)
        self.tree = sysfs.Tree(folder / "sys")
        self.port = self.tree.add("mlx5_2").port
        self.tree.add("mlx5_10")
        super().__init__(folder, exporter, self.tree.flag, "--collector.hca.interval=100ms",
                         "--collector.hca.hold=0", *flags)

    def begin(self, job_id):
        now = time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK")
        self.processes.add(job_id, cgroup=f"0::{openmp_tree.SCOPE}/job_{job_id}/step_0", uid=43210,
                           library="/libc.so.6", started=math.ceil(now))
        time.sleep(0.02)  # until that tick

    def finish(self, job_id):
        shutil.rmtree(self.processes.proc / str(job_id))

    def wait_listed(self, job_id, value=1):
        self.daemon.wait_value("hca_job_info", value, job_id=job_id)

    def send(self, count, errors=0):
        """Returns once the daemon has read it."""
        self.port.add("counters/symbol_error", errors)
        self.port.add("counters/port_xmit_data", count // 4)
        self.daemon.wait_value(BYTES, 4 * int(self.port.get("counters/port_xmit_data")),
                               device="mlx5_2")
        self.daemon.wait_value("hca_port_errors_total", int(self.port.get("counters/symbol_error")),
                               device="mlx5_2", error="symbol")

    def text(self, job_id, *flags):
        result = self.ask("job", "report", job_id, *flags)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def report(self, job_id, *flags):
        return json.loads(self.text(job_id, "--json", *flags))


@pytest.fixture
def node(folder, exporter):
    return Node(folder, exporter)


def sent(report):
    return report["ports"][0]["transmit_bytes"]


def events(report):
    return [(each["event"], each.get("condition")) for each in report["events"]
            if each["event"] != "changed"]


def test_it_has_what_happened_from_the_start_to_the_end_and_nothing_else(node):
    other = node.tree.devices["mlx5_10"].port
    other.down()
    node.send(4 * 10**12, errors=3)
    node.daemon.wait_value("hca_port_condition", 1, device="mlx5_10", condition="down")
    began = time.time()
    node.begin(7)
    node.send(4 * 10**9, errors=2)  # most often before the job has been found
    node.wait_listed(7)
    node.port.add("hw_counters/local_ack_timeout_err", 5)
    node.port.down()
    node.daemon.wait_value("hca_port_condition", 1, device="mlx5_2", condition="down")
    node.port.add("counters/port_xmit_data", 100)
    running = node.report(7)
    assert sent(running) == 4 * 10**9 + 400 and "ended" not in running
    assert "last seen running" in node.text(7)

    node.port.add("counters/port_rcv_data", 25)
    node.finish(7)
    finished = time.time()
    report = node.report(7, "--wait=20s")
    assert began - 0.02 <= report["started"] <= began + 1 and finished <= report["ended"]
    busy, idle = report["ports"]
    assert (busy["device"], busy["port"], idle["device"]) == ("mlx5_2", "1", "mlx5_10")
    assert (sent(report), busy["receive_bytes"]) == (4 * 10**9 + 400, 100)
    assert (idle["transmit_bytes"], idle["errors"]) == (0, {})
    assert 4e8 < busy["peak_transmit_bytes_per_second"] < 4e11
    assert not {"partial", "blurred"} & set(busy)
    assert busy["errors"] == {"symbol_errors": 2, "requester_ack_timeout": 5}
    assert ("raised", "down") in events(report) and report["user"] == "43210"
    assert {each["keys"]["device"] for each in report["events"]} == {"mlx5_2"}
    assert [each["keys"]["device"] for each in report["older_conditions"]
            if each["condition"] == "down"] == ["mlx5_10"]
    # No queue pair is listed here, so a program outside any job cannot be ruled out.
    assert report["other_jobs"] == [] and "exclusive" not in report

    node.port.up()
    node.send(4 * 10**13, errors=1)
    node.daemon.wait_value("hca_port_condition", 0, device="mlx5_2", condition="down")
    later = node.report(7)
    assert (later["ports"], later["events"]) == (report["ports"], report["events"])
    text = node.text(7)
    assert all(part in text for part in ("4.0 GB", "2 symbol_errors", "is not known", "down"))

    # A repair after the job does not hide the fault that it ran with.
    other.up()
    node.daemon.wait_value("hca_port_condition", 0, device="mlx5_10", condition="down")
    node.settle()
    assert [each["keys"]["device"] for each in node.report(7)["cleared_later"]
            if each["condition"] == "down"] == ["mlx5_10"]
    assert "cleared only after it" in node.text(7)


def test_jobs_that_overlap_have_the_nodes_figures_and_say_so(node):
    node.begin(7)
    node.send(400)
    node.begin(8)
    node.send(4000)
    node.wait_listed(8)
    node.finish(8)
    brief, long = node.report(8, "--wait=20s"), node.report(7)
    assert (sent(brief), brief["other_jobs"], brief["exclusive"]) == (4000, ["7"], False)
    assert (sent(long), long["other_jobs"], long["exclusive"]) == (4400, ["8"], False)
    assert "The figures are the node's, not the job's" in node.text(7)


def test_a_job_that_follows_at_once_takes_nothing_and_gives_nothing(node):
    node.begin(7)
    node.wait_listed(7)
    node.send(400)
    collector = node.daemon.children()["openmp"]
    os.kill(collector, signal.SIGSTOP)  # so that no search falls between the two
    node.finish(7)
    node.begin(8)
    node.send(4000)
    os.kill(collector, signal.SIGCONT)
    first, second = node.report(7, "--wait=20s"), node.report(8)
    assert (sent(first), first["other_jobs"], first["adjacent_jobs"]) == (400, [], ["8"])
    assert (sent(second), second["other_jobs"], second["adjacent_jobs"]) == (4000, [], ["7"])


def test_a_job_with_no_process_between_its_steps_has_the_sum_of_them(node):
    for _ in range(2):
        node.send(40000)
        node.begin(7)
        node.send(400)
        node.wait_listed(7)
        node.finish(7)
        report = node.report(7, "--wait=20s")
    assert sent(report) == 800 and "in 2 periods" in node.text(7)


def test_a_restart_is_owned_up_to_and_keeps_the_events(node):
    node.begin(7)
    node.wait_listed(7)
    node.port.down()
    node.send(400)
    node.daemon.wait_value("hca_port_condition", 1, device="mlx5_2", condition="down")
    assert "counted_from" not in node.report(7)
    stopped = time.time()
    node.kill_daemon()
    node.send(4000)
    report = node.report(7)
    assert report["started"] < stopped < report["counted_from"] and sent(report) == 4000
    assert events(report) == [("raised", "down"), ("started", None)]
    assert "restarted" in node.text(7) and "exclusive" not in report


def test_a_new_collector_loses_nothing_and_a_lost_port_keeps_its_figures(node):
    node.begin(7)
    node.wait_listed(7)
    node.send(400)
    node.kill_collector("hca")
    node.kill_collector("openmp")
    node.send(4000)
    node.tree.remove("mlx5_2")
    node.daemon.wait_value(BYTES, None, device="mlx5_2")
    harness.wait_for(lambda: node.report(7)["ports"][0].get("partial"))
    assert sent(node.report(7)) == 4400 and "partial" not in node.report(7)["ports"][1]
    assert "mlx5_2/1*" in node.text(7) and "collector was down" in node.text(7)


def test_a_job_outlasts_the_history_with_its_first_burst(folder, exporter):
    node = Node(folder, exporter, "--history.duration=10s", "--rate.window=1s")
    node.begin(7)
    node.send(4 * 10**10)
    peak = harness.wait_for(lambda: node.daemon.scrape().value(
        "hca_port_transmit_peak_bytes_per_second", device="mlx5_2"))
    time.sleep(12)  # for the ring to forget it
    port = node.report(7)["ports"][0]
    assert port["transmit_bytes"] == 4 * 10**10 and "partial" not in port
    assert port["peak_transmit_bytes_per_second"] == pytest.approx(peak, rel=0.001)


def test_a_full_counter_is_a_lower_bound_and_a_cleared_one_is_followed(node):
    node.send(400, errors=9)
    node.begin(7)
    node.wait_listed(7)
    node.port.set("counters/symbol_error", 2)
    node.tree.devices["mlx5_10"].port.set("counters/symbol_error", 65535)
    cleared, full = node.report(7)["ports"]
    assert (cleared["errors"], cleared.get("partial")) == ({"symbol_errors": 2}, None)
    assert (full["errors"], full["partial"]) == ({"symbol_errors": 65535}, True)


def test_errors_that_may_be_older_than_the_job_are_marked(folder, exporter):
    node = Node(folder, exporter, "--collector.hca.idle-interval=1h")
    time.sleep(4)  # in which nobody asks, so no error is read
    node.begin(7)
    node.port.add("counters/port_rcv_errors", 2)
    node.wait_listed(7)
    erring, sound = node.report(7)["ports"]
    assert (erring["errors"], erring["blurred"]) == ({"receive_errors": 2}, True)
    assert "blurred" not in sound and "mlx5_2/1~" in node.text(7)


def test_the_ports_are_read_at_a_jobs_end_though_nobody_asks(folder, exporter):
    node = Node(folder, exporter, "--collector.hca.idle-interval=1h")
    node.begin(7)
    node.wait_listed(7)
    node.report(7)
    node.port.add("counters/port_rcv_errors", 2)
    node.finish(7)
    time.sleep(9)  # any request would have the ports read
    node.port.add("counters/port_rcv_errors", 5)
    assert node.report(7)["ports"][0]["errors"] == {"receive_errors": 2}


def test_what_is_not_known_is_not_zero(folder, exporter):
    node = Node(folder, exporter, "--no-collector.hca")
    node.begin(7)
    node.wait_listed(7)
    assert node.report(7)["ports"] == [] and "hca collector is off" in node.text(7)
    for words, complaint in ((["8"], "no record of job 8"), ([], "needs a job's ID"),
                             (["\x1b[2J&id=7"], r"no record of job \x1b[2J&id=7")):
        result = node.ask("job", "report", *words)
        assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr
    blind = exporter("--no-collector.openmp", node.tree.flag)
    result = harness.run(harness.BUILD / "hcactl", "job", "report", 7, f"--url={blind.url}")
    assert result.returncode == 2 and "is off" in result.stderr


def test_the_epilog_prints_the_report_and_never_drains_the_node(node, folder):
    harness.write(folder / "bin/logger", f'#!/bin/sh\n{{ echo "$@"; cat; }} >>{folder}/syslog')
    (folder / "bin/logger").chmod(0o755)

    def epilog(job_id):
        return harness.run(harness.BUILD / "slurm-epilog", f"--url={node.daemon.url}", input="",
                           env={"PATH": f"{folder}/bin:{harness.BUILD}", "SLURM_JOB_ID": job_id})

    node.begin(7)
    node.wait_listed(7)
    node.send(4000)
    node.finish(7)
    known, unknown = epilog("7"), epilog("8")
    assert (known.returncode, known.stderr) == (0, "") and "4.0 kB" in known.stdout
    assert (unknown.returncode, unknown.stdout) == (0, "") and "no report" in unknown.stderr
    logged = (folder / "syslog").read_text()
    assert "job 7: mlx5_2/1" in logged and "no report of job 8" in logged


def test_the_epilog_appends_to_the_output_of_its_own_task_of_an_array(folder):
    """One task has the array's id, for which scontrol shows them all."""
    records = "".join(f"JobId={job} ArrayJobId=7 JobName=a\n   BatchHost={host}\n"
                      f"   StdOut={folder}/{job}.out\n\n"
                      for job, host in ((70, "node1"), (7, "node1"), (8, "node2")))
    for name, script in (("scontrol", f"printf '{records}'"), ("hcactl", "echo report"),
                         ("logger", "cat >/dev/null"), ("setpriv", 'shift 3; exec "$@"')):
        harness.write(folder / "bin" / name, f"#!/bin/sh\n{script}")
        (folder / "bin" / name).chmod(0o755)

    def epilog():
        return harness.run(harness.BUILD / "slurm-epilog", "--job-output", input="", env={
            "PATH": f"{folder}/bin", "SLURM_JOB_ID": "7", "SLURMD_NODENAME": "node1"})

    (folder / "70.out").touch()
    missing = epilog()
    assert missing.returncode == 0 and "7.out does not exist" in missing.stderr
    (folder / "7.out").touch()
    assert epilog().stderr == ""
    assert [(folder / name).read_text() for name in ("7.out", "70.out")] == ["\nreport\n", ""]
