"""The .deb: what lintian says, what it does in a fresh root, and an upgrade under systemd."""
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import guest
import sysfs
from accounts import needs_root
from harness import BUILD, SOURCE, run
from shipping import RELEASES, VERSION, build_release, check_main_job, checked, configure

FRESH_ROOT = SOURCE / "scripts/fresh-root"
INSTALL = ["apt-get", "-qq", "install", "--yes", "--no-install-recommends"]

# The first process of the guest, and the unit that reports on the service and powers off.
INIT = """#!/bin/sh
for module in /modules/*; do insmod $module; done
exec /lib/systemd/systemd --unit=report.service
"""
UNIT = """[Unit]
Wants=hca-exporter.service
After=hca-exporter.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=/bin/bash /report
StandardOutput=file:/dev/ttyS0
"""
REPORT = """
scrape() { { printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&0; cat; } <>/dev/tcp/127.0.0.1/19315; }
await() { for _ in {1..60}; do scrape | grep -E "$1" && return; sleep 1; done; }
capabilities() { grep -h CapEff $(sed 's|.*|/proc/&/status|' \
    /sys/fs/cgroup/system.slice/hca-exporter.service/cgroup.procs) | sort | uniq -c | xargs; }
systemctl show -p ActiveState hca-exporter
systemctl -q is-active hca-exporter || exec journalctl -u hca-exporter -o cat

symbols='^hca_port_errors_total.*mlx5_0.*"symbol".*'
await "$symbols 100$"
echo '3  ' 1<>/opt/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error
echo "before: $(await "$symbols 103$") $(await ^hca_exporter_build_info)"
dpkg --install /opt/*.deb </dev/null
echo "dpkg: $?"
echo "after: $(await "$symbols") $(await ^hca_exporter_build_info)"
hcactl ack down --for=1h --why=upgraded && hcactl events

echo 'ARGS=""' >/etc/default/hca-exporter
cp /opt/probe.so /usr/lib/*/hca-exporter/plugins
systemctl restart hca-exporter
ip link add v0 type veth peer name v1 && rdma link add rxe0 type rxe netdev v0
await '^hca_port_state.*rxe0'
await '^probe_errno.* 0$'
stat -c 'device %G %a' /dev/infiniband/umad0
echo "plain: $(capabilities)"
mkdir /etc/systemd/system/hca-exporter.service.d
ln -s /usr/share/hca-exporter/systemd/all-jobs.conf /etc/systemd/system/hca-exporter.service.d/
systemctl daemon-reload && systemctl restart hca-exporter
for name in hca openmp probe; do await "^hca_exporter_collector_up.*$name.* 1$"; done
echo "all jobs: $(capabilities)"
systemctl stop hca-exporter
systemctl show -p Result -p NRestarts hca-exporter
ls /var/lib/hca-exporter/totals/hca
journalctl -u hca-exporter -o cat
"""


def check_contents(packages):
    main = checked("dpkg-deb", "--contents", packages["hca-exporter"])
    for name in ("HCA-EXPORTER-MIB.txt", "man8/hca-exporter.8.gz", "man1/hcactl.1.gz",
                 "completions/hcactl", "./etc/default/hca-exporter", "hca-exporter.socket",
                 "libhca-ompt.so", "docs/security.md", "hca-exporter/snmp/",
                 "grafana/hca-node.json", "prometheus/alerts.yml", "hca-exporter/slurm-epilog",
                 "hca-exporter/slurm-health-check"):
        assert name in main
    result = run("lintian", "--fail-on=error,warning", *packages.values(), timeout=600)
    assert (result.returncode, result.stdout) == (0, "")


def boot(folder, root, upgrades):
    """Returns the console of a machine that runs from a copy of `root`."""
    shutil.copytree(guest.kernel() / "modules", root / "modules")
    shutil.copy(BUILD / "tests/plugins/probe-umad.so", root / "opt/probe.so")
    for package in upgrades:
        shutil.copy(package, root / "opt")
    sysfs.mlx5(root / "opt/sys", 1).devices["mlx5_0"].port.set("counters/symbol_error", 100)
    (root / "etc/default/hca-exporter").write_text('ARGS="--path.sysfs=/opt/sys"\n')
    (root / "usr/sbin/policy-rc.d").unlink()
    for name, text in {"init": INIT, "report": REPORT,
                       "etc/systemd/system/report.service": UNIT}.items():
        (root / name).write_text(text)
    (root / "init").chmod(0o755)
    checked("sh", "-c", r"find . \( -path ./var/lib/apt -o -path ./var/cache -o -name locale -o "
            r"-name doc -o -type d -name perl \) -prune -o -print | cpio -o -H newc >$0",
            folder / "root.cpio", cwd=root)
    # Its clock counts instructions, so that a busy host trips none of its time limits.
    return checked("timeout", 900, "qemu-system-x86_64", "-accel", "tcg", "-m", 1024, "-nodefaults",
                   "-icount", "shift=2,sleep=off", "-rtc", "clock=vm",
                   "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio", "-kernel",
                   guest.kernel() / "vmlinuz", "-initrd", folder / "root.cpio", "-append",
                   "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests "
                   "systemd.mask=systemd-udev-trigger.service", input="", errors="replace")


def check_upgrade(console):
    assert "dpkg: 0" in console and "upgraded" in console, console
    for moment, version in ("before", "0.1.0"), ("after", VERSION):
        assert re.search(rf'{moment}: hca_port_errors_total\S+ 103 \S+version="{version}"',
                         console), console


def check_service(console):
    nothing, ptrace = "CapEff: " + "0" * 16, f"CapEff: {1 << 19 | 1 << 2:016x}"
    for line in ("ActiveState=active", 'hca_port_state{device="rxe0"', "device hca-exporter 660",
                 'probe_errno{attempt="open_umad"} 0', f"plain: 5 {nothing}\n",
                 f"all jobs: 3 {nothing} 2 {ptrace}\n", 'collector_up{collector="openmp"} 1',
                 "Result=success", "NRestarts=0", "/totals/hca\n"):
        assert line in console, console
    assert "hca-exporter: error" not in console, console


def make_packages(tree, *options):
    checked("make", "deb", cwd=tree, env={
        **os.environ, "DEB_BUILD_OPTIONS": " ".join(["nocheck", "noautodbgsym", *options])})


def packages_of(tree, folder):
    return {path.name.split("_")[0]: shutil.copy(path, folder) for path in tree.glob("deb/*.deb")}


@pytest.mark.slow
@needs_root
def test_the_deb_from_install_to_purge_and_as_an_upgrade(folder, started):
    """One test, because each step takes the costly result of the one before."""
    tree = configure(folder)
    make_packages(tree)
    packages = packages_of(tree, folder)
    shutil.rmtree(tree)
    check_contents(packages)
    released = packages_of(build_release(RELEASES[0], "deb", lambda source: make_packages(
        configure(source, source), "noopt")) / "build", folder)

    with tempfile.TemporaryDirectory() as elsewhere:
        root = Path(elsewhere, "root")
        inside = [FRESH_ROOT, "run", root, folder]
        checked(FRESH_ROOT, "make", root)
        checked(*inside, "apt-get", "-qq", "update")
        checked(*inside, *INSTALL, packages["hca-exporter"])
        installed = checked(*inside, "dpkg-query", "--show")
        assert "trace-format" not in installed
        assert "install the package" in run(*inside, "hcactl", "trace").stderr
        user = ["setpriv", "--reuid=hca-exporter", "--regid=hca-exporter", "--init-groups"]
        check_main_job(folder, started, "hca-exporter", "hcactl", prefix=[*inside, *user])

        checked(*inside, *INSTALL, *packages.values(), "systemd", "udev", "kmod", "iproute2")
        assert "--collector.fabric.plan" in checked(*inside, "hca-exporter", "--help")
        checked(*inside, "sh", "-c", "hcactl trace --help && hcactl topology --help")
        (root / "var/lib/hca-exporter/totals").mkdir(parents=True)
        checked(*inside, "dpkg", "--purge", *packages)
        assert checked("find", root, "-name", "*hca-exporter*", "-not", "-name", "*.deb") == ""

        checked(*inside, *INSTALL, *released.values())
        console = boot(folder, root, packages.values())
        check_upgrade(console)
        check_service(console)
