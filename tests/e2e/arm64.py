"""Debian's arm64 packages, unpacked into the cache, and the project cross-built against them.

apt works here with lists and a status file of its own, so the host's packages stay as they are.
"""
import functools
import hashlib
import os
import re
import tempfile
from pathlib import Path

import guest
import harness
from guest import checked

TRIPLET = "aarch64-linux-gnu"
HOME = harness.CACHE / "arm64"
BUILD = harness.SOURCE / "build/arm64"


@functools.cache
def apt_options():
    """Makes apt-get and apt-cache see an arm64 system with nothing installed."""
    options = ["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64",
               f"-oDir::State={HOME}/state", f"-oDir::State::status={os.devnull}",
               f"-oDir::Cache={HOME}/cache", "-oDebug::NoLocking=true"]
    with harness.lock(HOME / "lists"):
        for name in ["state/lists/partial", "cache/archives/partial"]:
            (HOME / name).mkdir(parents=True, exist_ok=True)
        # A third party's source may have nothing for arm64. What is missing shows later.
        harness.run("apt-get", *options, "-oAcquire::Languages=none", "update", timeout=600)
    return options


def wanted_packages():
    """The libraries of the build tier, and the arm64 tier."""
    names = set()
    for path in (harness.SOURCE / "scripts/packages").glob("*.txt"):
        for tier, *packages in filter(None, map(str.split, path.read_text().splitlines())):
            choices = {package.split("|")[0] for package in packages}
            if tier == "arm64":
                names |= choices
            elif tier == "build":
                names |= {name for name in choices if name.endswith("-dev")}
    return sorted(names)


def keep_links_inside(folder):
    """An absolute link would lead the linker out to the host's files."""
    for parent, _, names in os.walk(folder):
        for link in (Path(parent, name) for name in names):
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(folder / target.relative_to("/"), parent))


@functools.cache
def root():
    """The folder into which those packages, and all that they need, are unpacked."""
    packages = wanted_packages()
    folder = HOME / f"root-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    with harness.lock(HOME / "root"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=HOME) as draft:
                Path(draft, "partial").mkdir()
                checked("apt-get", *apt_options(), f"-oDir::Cache::archives={draft}", "install",
                        "--yes", "--download-only", "--no-install-recommends", *packages)
                for package in Path(draft).glob("*.deb"):
                    checked("dpkg", "-x", package, f"{draft}/all")
                keep_links_inside(Path(draft, "all"))
                Path(draft, "all").rename(folder)
    return folder


def compiler_options():
    return [f"--sysroot={root()}", f"-L{root()}/usr/lib/gcc/{TRIPLET}/12"]


@functools.cache
def build():
    """Cross-builds the programs and the unit tests, and returns the tests' paths."""
    environment = {**os.environ, "PKG_CONFIG_SYSROOT_DIR": str(root()), "PKG_CONFIG_LIBDIR":
                   f"{root()}/usr/lib/{TRIPLET}/pkgconfig:{root()}/usr/share/pkgconfig",
                   "CC": " ".join([f"{TRIPLET}-gcc", *compiler_options()])}
    script = harness.SOURCE / "scripts/build"
    with harness.lock(HOME / "build"):
        checked(script, "arm64", "check", "TESTS=", env=environment)
        tests = checked(script, "arm64", "--eval=list-tests: ; @echo $(TESTS)", "list-tests")
    return [BUILD / name for name in tests.split()]


@functools.cache
def needed(path):
    """The libraries that a file names, and the loader, of those that the root has."""
    text = harness.run("readelf", "--dynamic", "--program-headers", path).stdout
    names = re.findall(r"Shared library: \[(.*)\]|interpreter: /lib/(.*)\]", text)
    folders = [root() / name for name in [f"lib/{TRIPLET}", f"usr/lib/{TRIPLET}", "lib"]]
    return {folder / "".join(name) for name in names for folder in folders
            if (folder / "".join(name)).exists()}


class Machine(guest.Machine):
    """A Neoverse core, as Grace has, though an older one. It has one serial port of its own."""
    kernel_package = "linux-image-arm64"
    qemu = ["qemu-system-aarch64", "-machine", "virt", "-cpu", "neoverse-n1", "-m", 1024,
            "-device", "pci-serial,chardev=shell"]
    # With page-table isolation, which KASLR turns on, qemu is very slow at each system call.
    boot_options = "console=ttyAMA0 shell_line=ttyS0 nokaslr kpti=0"
    build = BUILD

    def __init__(self):
        self.root = root()

    def apt_options(self):
        return apt_options()

    def libraries(self, path):
        found, fresh = set(), needed(path)
        while fresh:
            found |= fresh
            fresh = set().union(*map(needed, fresh)) - found
        return sorted(found)
