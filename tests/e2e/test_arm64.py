"""The project cross-built for aarch64, on Debian's arm64 kernel under qemu.

qemu keeps the host's order of memory accesses, so this does not test the ring's on Arm.
"""
import errno
import re
import tempfile
from pathlib import Path

import pytest

import arm64
import guest
import harness
import openmp_rig
import snmp
from guest import checked
from test_hca_kernel import moved

# One guest serves them all, and the emulated jobs' timing must be their own.
pytestmark = [pytest.mark.slow, pytest.mark.alone]

HERE = Path(__file__).parent
QUICK = ["--no-collector.openmp", "--collector.hca.interval=250ms", "--collector.hca.hold=500ms"]
PROGRAMS = ["hca-exporter", "hca-exporter-collector", "hca-exporter-snmp.so", "plugins/hca.so",
            "plugins/openmp.so", "tests/plugins/probe-plain.so"]


def compile_programs(folder):
    """Returns their paths."""
    gcc = [f"{arm64.TRIPLET}-gcc", *arm64.compiler_options(), "-D_GNU_SOURCE", "-O1"]
    shapes = openmp_rig.files_of("openmp_shapes.c")
    objects = [folder / f"{source.stem}.o" for source in shapes]
    libomp = arm64.root() / f"usr/lib/{arm64.TRIPLET}/libomp.so.5"
    checked(*gcc, HERE / "rc_traffic.c", "-libverbs", "-o", folder / "rc_traffic")
    checked(*gcc, "-fopenmp", *shapes, "-s", "-o", folder / "libgomp")
    checked(*gcc, "-fopenmp", *shapes, "-static", "-o", folder / "libgomp-static")
    for source, output in zip(shapes, objects):
        checked("clang", f"--target={arm64.TRIPLET}", f"--sysroot={arm64.root()}", "-D_GNU_SOURCE",
                "-O1", "-fopenmp", "-c", source, "-o", output)
    checked(*gcc, *objects, libomp, "-s", "-o", folder / "libomp")
    return [folder / name for name in ["rc_traffic", "libgomp", "libgomp-static", "libomp"]]


@pytest.fixture(scope="module")
def machine():
    with tempfile.TemporaryDirectory(prefix="hca-", dir="/tmp") as name:
        folder, root = Path(name), arm64.root()
        files = [*arm64.build(), *(arm64.BUILD / program for program in PROGRAMS)]
        tools = compile_programs(folder)
        # glibc loads libgcc_s by itself, to end a thread.
        files += [*tools, root / "usr/bin/snmpbulkwalk",
                  root / f"lib/{arm64.TRIPLET}/libgcc_s.so.1"]
        booted = guest.Guest(folder, files, cpus=2, machine=arm64.Machine())
        booted.run(f"ln -s {' '.join(map(str, tools))} /usr/bin/snmpbulkwalk /tools")
        assert booted.run("uname -m") == "aarch64\n"
        yield booted
        booted.stop()


@pytest.fixture
def daemon(machine, started):
    return lambda *flags: started(guest.Exporter(machine, *flags)).wait_ready()


def test_the_unit_tests_pass(machine):
    tests = sorted(arm64.build(), key=lambda path: path.name != "test_model")  # the longest first
    output = machine.run(f"echo {' '.join(map(str, tests))} | xargs -n 1 -P 2 sh -c "
                         "'$0 >$0.log 2>&1 && echo passed $0 || { echo $0; tail -30 $0.log; }'")
    assert len(re.findall("^passed ", output, re.M)) == len(tests) > 30, output


def test_soft_roce_errors_agree_with_the_kernel_and_a_lost_link_is_down(machine, daemon):
    exporter = daemon(*QUICK)
    keys = moved(machine, exporter, "rc_traffic rxe0 rxe1 starve 1", "RNR retry counter exceeded")
    assert {("rxe0", "rcvd_rnr_err"), ("rxe1", "send_rnr_err")} <= keys
    metrics = exporter.scrape()
    assert metrics.value("hca_port_source_info", device="rxe0", driver_source="netlink")
    assert metrics.value("hca_port_condition", device="rxe0", condition="retries_exceeded") == 1
    try:
        machine.run("ip link set v1 down")
        exporter.wait_value("hca_port_condition", 1, device="rxe1", condition="down")
    finally:
        machine.run("ip link set v1 up")
    exporter.wait_value("hca_port_condition", 0, device="rxe1", condition="down")


def test_the_sandbox_refuses_what_it_does_on_x86(machine):
    machine.run(f"mkdir -p /tmp/probe/plugins && cd /tmp/probe && cp {arm64.BUILD}/hca-exporter "
                f"{arm64.BUILD}/hca-exporter-collector . && "
                f"cp {arm64.BUILD}/tests/plugins/probe-plain.so plugins/probe.so && "
                "touch file to_rename to_remove no_program")
    metrics = harness.Metrics(machine.run("./hca-exporter --once 2>/dev/null; cd /"))
    errors = {labels["attempt"]: error for labels, error in metrics.select("probe_errno")}
    assert {attempt for attempt, error in errors.items() if not error} == {
        "read_file", "netlink_socket", "unix_datagram", "signal_self", "thread"}
    assert errors.pop("openat2") == errno.ENOSYS
    assert len(errors) > 20 and set(errors.values()) <= {0, errno.EPERM, errno.EACCES}


def test_snmp_serves_each_ports_state(machine, daemon):
    machine.run(f"(umask 77; echo '{snmp.Snmpd.ACCESS}' >/tmp/snmp.conf)")
    daemon(*QUICK, "--snmp.listen-address=127.0.0.1:1161", "--snmp.config.file=/tmp/snmp.conf")
    walk = machine.run(f"snmpbulkwalk -m '' {' '.join(snmp.V2C)} -t 10 -On 127.0.0.1:1161 "
                       f"{snmp.ROOT} 2>/dev/null")
    for name in ["rxe0", "rxe1"]:
        index = ".".join(map(str, [len(name), *name.encode(), 1]))
        assert re.search(rf"\.2\.2\.1\.20\.{index} = Gauge32: 4$", walk, re.M), walk


def test_a_deadlock_is_found_in_each_runtimes_memory_and_a_wait_for_input_is_none(machine, daemon):
    exporter = daemon(*openmp_rig.FLAGS)
    machine.run("mkdir -p /dev/shm")  # where libomp registers itself
    shapes = {"lock_order": 1, "mutex_order": 1, "condition_in_region": 0}
    wanted = {int(machine.run(f"OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive {runtime} {shape} "
                              ">/dev/null 2>&1 & echo $!")): deadlocked
              for runtime in ["libgomp", "libgomp-static", "libomp"]
              for shape, deadlocked in shapes.items()}
    try:
        for pid, deadlocked in wanted.items():
            exporter.wait_value("omp_condition", deadlocked, pid=pid, condition="deadlocked",
                                timeout=60)
        metrics = exporter.scrape()
        for pid, deadlocked in wanted.items():
            assert metrics.value("omp_info", pid=pid, source="memory") == 1
            assert metrics.value("omp_condition", pid=pid, condition="deadlocked") == deadlocked
    finally:
        machine.run(f"kill -KILL {' '.join(map(str, wanted))}", check=False)
