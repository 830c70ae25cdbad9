"""hcactl check against the real daemon."""
import json
import os
import re
import signal
import subprocess

import pytest

import harness
import openmp_rig
import sysfs
from desk import HCACTL, Node
from scripted import Script, row

SCRIPTED = ("--no-hardware", "--collector=scripted")


def check(daemon, *flags):
    result = harness.run(HCACTL, "check", f"--url={daemon.url}", *flags)
    return result.returncode, result.stdout.splitlines()


def wait_status(daemon, status, *flags):
    def probe():
        found, lines = check(daemon, *flags)
        return found == status and lines
    return harness.wait_for(probe)


def test_a_port_that_was_never_cabled_is_no_fault(folder, exporter):
    node = Node(folder, exporter, 2)
    node.tree.add("mlx5_9", files={"ports/1/state": "1: DOWN"})
    node.daemon.wait_value("hca_port_state", 1, device="mlx5_9")
    assert check(node.daemon) == (0, ["OK: 2 of 3 ports active"])


def test_a_node_without_adapters_is_ok_unless_some_are_expected(folder, exporter):
    status, lines = check(Node(folder, exporter, 0).daemon)
    assert (status, lines[0][:17]) == (0, "OK: no RDMA ports")
    short = Node(folder, exporter, 0, "--collector.hca.expect=count=8").daemon
    assert wait_status(short, 2)[0].startswith("CRITICAL: ports_missing: this node (0 of 8 ")


def test_a_node_whose_adapter_hangs_at_boot_is_never_ok(folder, exporter):
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    port.remove("state")
    os.mkfifo(port.path / "state")
    daemon = exporter(tree.flag, "--collector.hca.expect=count=1", "--collector.hca.interval=100ms")
    statuses = []
    harness.wait_for(lambda: statuses.append(check(daemon)[0]) or statuses[-1] == 2)
    assert set(statuses) <= {3, 2}


def test_the_worst_comes_first_with_what_to_try_and_can_be_ignored(folder, exporter):
    node = Node(folder, exporter, 3)
    node.damage(0)
    assert check(node.daemon)[0] == 1
    node.take_down(2)
    status, (summary, down, errors) = check(node.daemon)
    assert (status, summary) == (2, "CRITICAL: down: mlx5_2 port 1; link_errors: mlx5_0 port 1")
    assert down.startswith("CRITICAL mlx5_2 port 1: down: the port was") and "cable" in down
    assert errors.startswith("WARNING  mlx5_0 port 1: link_errors: ")
    report = json.loads("".join(check(node.daemon, "--json")[1]))
    assert (report["status"], report["exit"], report["summary"]) == ("critical", 2, summary)
    assert [each["keys"]["device"] for each in report["conditions"]] == ["mlx5_2", "mlx5_0"]
    for pattern, status in {"down": 1, "down/mlx5_2/1": 1, "*/mlx5_2": 1, "down/mlx5_1": 2,
                            "dow": 2, "down/mlx5_": 2, "down,link_errors": 0}.items():
        assert check(node.daemon, "--ignore", pattern)[0] == status, pattern


def test_the_summary_stays_one_short_line_whatever_the_names(folder, exporter):
    script = Script(folder, *(row(f"\x1b[2J\udcff{n}" + "é" * 110, alarm=1) for n in range(30)))
    status, lines = check(exporter(*script.flags), *SCRIPTED)
    assert (status, len(lines)) == (2, 31)
    assert lines[0].endswith("; and 29 more") and len(lines[0].encode()) < 256
    assert "\\x1b[2J\\xff0" in lines[0]


def test_no_name_becomes_performance_data(folder, exporter):
    node = Node(folder, exporter, 0)
    port = node.tree.add("a|b").port
    node.daemon.wait_value("hca_port_state", 4)
    port.down()
    assert wait_status(node.daemon, 2)[0] == "CRITICAL: down: a\\x7cb port 1"


def test_a_stale_row_warns_and_keeps_its_last_conditions(folder, exporter):
    script = Script(folder, row("a", alarm=1))
    daemon = exporter(*script.flags)
    script.say("keep")
    daemon.wait_value("scripted_condition", 1, condition="stale")
    assert check(daemon, *SCRIPTED)[0] == 2
    assert check(daemon, *SCRIPTED, "--ignore=alarm")[0] == 1


def test_a_dead_collector_is_unknown_only_if_it_was_asked_about(folder, exporter):
    script = Script(folder, row("a", alarm=1), beside=["hca"])
    daemon = exporter(*script.flags, f"--path.sysfs={folder}")
    assert (check(daemon)[0], check(daemon, "--collector=scripted")[0]) == (0, 2)
    script.say("crash")
    daemon.wait_value("hca_exporter_condition", 1, collector="scripted")
    status, lines = check(daemon, "--collector=scripted")
    assert (status, [line.split()[0] for line in lines[1:]]) == (2, ["CRITICAL", "UNKNOWN"])
    assert "unconfirmed" in lines[1]
    assert check(daemon, "--collector=scripted", "--ignore=alarm,collector_down")[0] == 3
    assert check(daemon)[0] == 0


def test_a_collector_that_is_off_is_unknown(exporter):
    status, lines = check(exporter("--no-collector.hca"))
    assert (status, lines[0]) == (3, "UNKNOWN: collector_off: collector hca")


def test_a_warming_collector_is_unknown_until_waited_for(folder, started):
    script = Script(folder, "hang")
    daemon = started(harness.Exporter(folder, *script.flags))
    harness.wait_for(lambda: daemon.get("/-/healthy")[0] == 200)
    assert check(daemon, *SCRIPTED, "--wait-ready=200ms")[0] == 3
    script.say(row("a", alarm=0))
    assert check(daemon, "--wait-ready", *SCRIPTED) == (0, ["OK: nothing is wrong"])


def test_a_frozen_or_absent_daemon_is_unknown(folder, exporter):
    daemon = Node(folder, exporter, 1).daemon
    server = daemon.children()["server"]
    os.kill(server, signal.SIGSTOP)
    frozen = check(daemon, "--timeout=200ms")
    os.kill(server, signal.SIGCONT)
    daemon.stop()
    for status, lines in (frozen, check(daemon, "--ignore=*")):
        assert (status, lines[0]) == (3, "UNKNOWN: no_answer: hca-exporter")
        assert daemon.url in lines[1]


def test_a_deadlocked_job_never_fails_the_check(folder, exporter, started):
    job = started(openmp_rig.Job(folder, openmp_rig.build("gcc"), "lock_order"))
    daemon = exporter(f"--path.sysfs={folder}", *openmp_rig.FLAGS[1:])
    daemon.wait_value("omp_condition", 1, timeout=60, condition="deadlocked", **job.labels)
    assert len(check(daemon)[1]) == 1
    status, lines = check(daemon, "--collector=openmp")
    assert status == 0 and any("deadlocked" in line and str(job.pid) in line for line in lines)


def test_the_manuals_script_for_nhc_drains_a_node_only_if_it_is_critical(folder, exporter):
    node = Node(folder, exporter, 2)
    [nhc] = re.findall(r"```sh\n(.*?)```", (harness.SOURCE / "docs/node.md").read_text(), re.S)
    stand_ins = f'hcactl() {{ {HCACTL} "$@" --url={node.daemon.url}; }}; die() {{ echo "$@"; }}\n'

    def drains():
        return harness.run("bash", "-c", stand_ins + nhc + "check_hca").stdout
    node.damage(0)
    assert drains() == ""
    node.take_down(1)
    assert drains() == "1 CRITICAL: down: mlx5_1 port 1; link_errors: mlx5_0 port 1\n"


@pytest.mark.parametrize("word", ["--bogus", "--timeout=soon", "operand", "--no-hardware"])
def test_a_bad_command_line_is_unknown(word):
    result = harness.run(HCACTL, "check", word, "--json")
    assert (result.returncode, json.loads(result.stdout)["status"]) == (3, "unknown")
    assert word.split("=")[0] in result.stderr


def test_a_verdict_that_cannot_be_written_is_unknown(folder, exporter):
    url = Node(folder, exporter, 1).daemon.url
    with open("/dev/full", "w") as full:
        assert subprocess.run([HCACTL, "check", "--url", url], stdout=full).returncode == 3
