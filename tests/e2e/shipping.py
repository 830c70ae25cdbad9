"""What the packaging tests share: the tarball, the releases, and the main job."""
import os
import re
import shutil

import harness
import snmp
import sysfs
from harness import SOURCE, run, wait_for
from prometheus import Prometheus

VERSION = re.search(r"AC_INIT\(.*\[([\d.]+)\]", (SOURCE / "configure.ac").read_text())[1]
QUICK = "CFLAGS=-O0"  # these tests are of what is built, not of how well
RELEASES = ["ebde3f2"]


def checked(*command, **options):
    result = run(*command, timeout=1500, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-5000:]
    return result.stdout


def make(tree, *words):
    return checked("make", f"-j{os.cpu_count()}", *words, cwd=tree)


def configure(folder, source=SOURCE, *options):
    """Returns a new build tree."""
    tree = folder / "build"
    tree.mkdir(parents=True)
    checked(source / "configure", "--quiet", *options, cwd=tree)
    return tree


def build_release(commit, purpose, build):
    """Returns its source tree, from git history. `build` is given that once for each purpose."""
    source = harness.CACHE / f"release-{commit}-{purpose}"
    with harness.lock(source):
        if not (source / "built").exists():
            shutil.rmtree(source, ignore_errors=True)
            source.mkdir(parents=True)
            checked("git", "archive", f"--output={source}/source.tar", commit, cwd=SOURCE)
            checked("tar", "-xf", "source.tar", cwd=source)
            checked("autoreconf", "--install", cwd=source)
            build(source)
            (source / "built").touch()
    return source


def check_main_job(folder, started, program, hcactl, prefix=()):
    """A cable goes bad, and Prometheus, SNMP and `hcactl check` all say so."""
    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    snmpd = started(snmp.Snmpd(folder))
    daemon = started(harness.Exporter(
        folder, tree.flag, *snmpd.flags, "--collector.hca.interval=100ms", program=program,
        prefix=prefix)).wait_ready()
    prometheus = started(Prometheus(folder, [daemon.address]))
    assert run(*prefix, hcactl, "check", f"--url={daemon.url}").returncode == 0
    port.set("counters/symbol_error", 7654)
    port.down()

    prometheus.wait_query('hca_port_errors_total{device="mlx5_0",error="symbol"} == 7654')
    prometheus.wait_query('hca_exporter_collector_up{collector="openmp"} == 1')
    wait_for(lambda: "Counter64: 7654\n" in snmpd.manager.ask("snmpbulkwalk", snmp.ROOT).stdout)
    daemon.wait_value("hca_port_condition", 1, condition="down")
    result = run(*prefix, hcactl, "check", f"--url={daemon.url}")
    assert result.returncode == 2 and "mlx5_0" in result.stdout
    for pid in [daemon.pid, *daemon.children().values()]:
        with open(f"/proc/{pid}/maps") as maps:
            assert str(SOURCE) not in maps.read()
    assert daemon.stop() == 0 and "error:" not in daemon.log
