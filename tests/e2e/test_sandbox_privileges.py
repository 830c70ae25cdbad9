"""Which user each process has, what it keeps, and that the main job needs no more."""
import os
import pwd

import sysfs
from accounts import ORDINARY, as_user, copy_build, needs_root, ordinary_user, status
from prometheus import Prometheus

CAPABILITIES = {"dac_read_search": 2, "kill": 5, "setgid": 6, "setuid": 7, "setpcap": 8,
                "net_bind_service": 10, "sys_ptrace": 19}
PTRACE = 1 << CAPABILITIES["sys_ptrace"]
PLUGINS = {"hca": "plugins/hca.so", "probe": "tests/plugins/probe-ptrace.so"}


def held(pid, *sets):
    return [int(status(pid)[f"Cap{name}"], 16) for name in sets or ("Prm", "Eff", "Bnd")]


def check_every_thread_is_filtered(daemon):
    for pid in daemon.children().values():
        for thread in os.listdir(f"/proc/{pid}/task"):
            assert (status(thread)["Seccomp"], status(thread)["NoNewPrivs"]) == ("2", "1")


@needs_root
def test_started_by_root_each_process_keeps_only_what_it_needs(folder, exporter):
    daemon = exporter(sysfs.Tree(folder / "sys").flag, program=copy_build(folder, **PLUGINS))
    children = daemon.children()
    nobody = pwd.getpwnam("nobody")
    assert set(status(children["server"])["Uid"].split()) == {str(nobody.pw_uid)}
    assert status(children["server"])["Groups"].split() == [str(nobody.pw_gid)]
    assert held(children["server"]) == held(children["hca"]) == [0, 0, 0]
    assert held(children["probe"]) == [PTRACE | 1 << CAPABILITIES["dac_read_search"]] * 3
    assert held(daemon.pid) == [sum(1 << bit for bit in CAPABILITIES.values())] * 3
    check_every_thread_is_filtered(daemon)


@needs_root
def test_the_supervisor_keeps_ptrace_only_for_a_collector_that_needs_it(folder, exporter):
    daemon = exporter("--no-collector.probe", program=copy_build(folder, **PLUGINS))
    assert not any(capabilities & PTRACE for capabilities in held(daemon.pid))


@needs_root
def test_an_ambient_ptrace_capability_reaches_one_collector_alone(folder, exporter):
    daemon = exporter(program=copy_build(folder, **PLUGINS),
                      prefix=as_user(ORDINARY, ["sys_ptrace", "net_admin"]))
    assert {role: held(pid, "Prm", "Eff") for role, pid in daemon.children().items()} == {
        "server": [0, 0], "hca": [0, 0], "probe": [PTRACE, PTRACE]}
    assert held(daemon.pid, "Prm") == [PTRACE]


def test_the_main_job_runs_as_an_ordinary_user(folder, exporter, started):
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    state = folder / "state"
    state.mkdir()
    os.chown(state, ordinary_user(), -1)
    daemon = exporter(tree.flag, f"--state.directory={state}", "--collector.hca.interval=100ms",
                      program=copy_build(folder, hca="plugins/hca.so"),
                      prefix=as_user(ordinary_user()))
    prometheus = started(Prometheus(folder, [daemon.address]))
    port.set("counters/symbol_error", 7)
    prometheus.wait_query('hca_port_errors_total{device="mlx5_0",error="symbol"} == 7')
    prometheus.wait_query('hca_port_errors_per_second{error="symbol"} > 0')
    assert {status(pid)["Uid"].split()[1] for pid in daemon.children().values()} == {
        str(ordinary_user())}
    check_every_thread_is_filtered(daemon)
    assert daemon.stop() == 0
    assert "error:" not in daemon.log
