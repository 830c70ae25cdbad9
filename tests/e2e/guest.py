"""Boots Debian's own kernel under qemu, with two Soft-RoCE devices, and runs commands in it.

    machine = started(guest.Guest(folder, programs=guest.DAEMON))
    machine.run("rdma link")

The guest has no network card. Programs keep their paths, and its shell is on a serial line.
"""
import functools
import lzma
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import harness

# rxe asks the crypto API for crc32, which its list of dependencies does not show.
MODULES = ["crc32_generic", "crc32c_generic", "veth", "sch_netem", "ib_uverbs", "ib_umad",
           "rdma_rxe"]
TOOLS = ["dash", "ip", "tc", "rdma"]

INIT = """#!/tools/dash
export PATH=/tools:/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
for module in /modules/*; do insmod $module; done
ulimit -l unlimited
ip link set lo up
ip link add v0 type veth peer name v1
for n in 0 1; do
    echo 1 >/proc/sys/net/ipv4/conf/v$n/accept_local
    ip address add 192.0.2.$((n + 1))/24 dev v$n
    ip link set v$n up
done
for n in 0 1; do rdma link add rxe$n type rxe netdev v$n; done
exec </dev/ttyS1 >/dev/ttyS1
stty raw -echo
echo "--- 0"
while read -r command; do
    eval "$command" </dev/null >/tmp/output 2>&1
    status=$?
    cat /tmp/output
    rm /tmp/output
    echo "--- $status"
done
"""


def checked(*command, **options):
    result = harness.run(*command, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@functools.cache
def kernel():
    """The folder into which the kernel's package is unpacked. It is never installed."""
    needs = checked("apt-cache", "depends", "linux-image-amd64")
    package = re.search(r"linux-image-\d\S+", needs)[0]
    folder = harness.CACHE / package
    with harness.lock(harness.CACHE / "kernel"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=harness.CACHE) as draft:
                checked("apt-get", "download", package, cwd=draft)
                checked("dpkg", "-x", next(Path(draft).glob("*.deb")), f"{draft}/all")
                keep_needed(Path(draft, "all"), Path(draft, "needed"))
                Path(draft, "needed").rename(folder)
    return folder


def keep_needed(unpacked, folder):
    """The image, and the modules numbered in an order in which they load."""
    available = {path.name.split(".")[0].replace("-", "_"): path
                 for path in unpacked.glob("**/*.ko*")}
    (folder / "modules").mkdir(parents=True)
    shutil.copy(next(unpacked.glob("**/vmlinuz*")), folder / "vmlinuz")
    kept = []

    def keep(name):
        if name in kept or name not in available:  # built in
            return
        path = available[name]
        code = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        for dependency in re.search(rb"\0depends=([^\0]*)", code)[1].decode().split(","):
            keep(dependency.replace("-", "_"))
        (folder / f"modules/{len(kept):02}-{name}.ko").write_bytes(code)
        kept.append(name)

    for name in MODULES:
        keep(name)


def copy_in(root, path, to=None):
    """A file, and the libraries that it needs."""
    libraries = re.findall(r"(/\S+) \(0x", harness.run("ldd", path).stdout)
    for source, target in [(path, to or path), *zip(libraries, libraries)]:
        copy = root / str(target).lstrip("/")
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)


def build_initramfs(folder, programs):
    root = folder / "guest-root"
    for name in ["proc", "sys", "dev", "tmp", "etc", "busybox"]:
        (root / name).mkdir(parents=True)
    shutil.copytree(kernel() / "modules", root / "modules")
    copy_in(root, shutil.which("busybox"), "busybox/busybox")
    for applet in set(checked("busybox", "--list").split()) - {"busybox"}:
        (root / "busybox" / applet).symlink_to("busybox")
    (root / "bin").mkdir(exist_ok=True)
    (root / "bin/sh").symlink_to("/tools/dash")
    for tool in TOOLS:
        copy_in(root, shutil.which(tool, path=f"{os.defpath}:/usr/sbin:/sbin"), f"tools/{tool}")
    provider = next(Path("/usr/lib").glob("*/libibverbs/librxe-rdmav*.so"))
    for path in [provider, "/etc/libibverbs.d/rxe.driver", *programs]:
        copy_in(root, path)
    (root / "etc/passwd").write_text("root:x:0:0::/:\nnobody:x:65534:65534::/:\n")
    (root / "etc/group").write_text("root:x:0:\nnogroup:x:65534:\n")
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.glob("**/*")))
    with open(folder / "guest.cpio", "wb") as archive:
        subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"], input=names.encode(),
                       stdout=archive, cwd=root, check=True)
    shutil.rmtree(root)
    return folder / "guest.cpio"


class Guest(harness.Process):
    """rxe0 is on v0 and rxe1 on v1, the two ends of a veth pair. `log` is the kernel's console."""

    def __init__(self, folder, programs=(), cpus=1):
        self.line, far_end = socket.socketpair()
        with far_end:
            super().__init__(folder, [
                "qemu-system-x86_64", "-accel", "tcg", "-m", 512, "-nodefaults", "-nic", "none",
                "-display", "none", "-no-reboot", "-serial", "stdio",
                "-chardev", f"socket,id=shell,fd={far_end.fileno()}", "-serial", "chardev:shell",
                "-smp", cpus,
                "-kernel", kernel() / "vmlinuz", "-initrd", build_initramfs(Path(folder), programs),
                "-append", "console=ttyS0 quiet panic=-1 mitigations=off",
            ], pass_fds=[far_end.fileno()])
        self.line.settimeout(300)
        try:
            self.answer()
        except BaseException:
            self.stop()
            raise

    def answer(self):
        text = b""
        while not (end := re.search(rb"--- (\d+)\n\Z", text[-20:])):
            more = self.line.recv(65536)
            assert more, f"the guest ended:\n{self.log}"
            text += more
        return int(end[1]), text[:-len(end[0])].decode(errors="replace")

    def run(self, command, check=True):
        """Returns the output of one line of shell."""
        self.line.sendall(command.encode() + b"\n")
        status, output = self.answer()
        assert status == 0 or not check, f"{command}: status {status}\n{output}"
        return output

    def stop(self):
        self.line.close()
        return super().stop()


DAEMON = [harness.BUILD / name
          for name in ["hca-exporter", "hca-exporter-collector", "plugins/hca.so"]]


class Exporter(harness.Exporter):
    """The daemon in a guest that was given DAEMON. It is scraped and waited on like any other."""

    def __init__(self, machine, *flags, prefix=""):
        self.machine = machine
        self.port = 20000 + int(machine.run("ports=$((ports + 1)); echo $ports"))
        self.pid = int(machine.run(
            f"{prefix} {DAEMON[0]} --web.listen-address=127.0.0.1:{self.port} {' '.join(flags)} "
            f">/tmp/{self.port}.log 2>&1 & echo $!"))

    @property
    def log(self):
        return self.machine.run(f"cat /tmp/{self.port}.log")

    def get(self, path):
        body = self.machine.run(f"wget -q -O - http://127.0.0.1:{self.port}{path} && echo 200",
                                check=False)
        if body.endswith("200\n"):
            return 200, {}, body[:-4].encode()
        self.machine.run(f"kill -0 {self.pid} || ! cat /tmp/{self.port}.log")
        return None, {}, b""

    def stop(self):
        self.machine.run(f"kill {self.pid}; wait {self.pid}")
