"""Fetches the distribution's libomp packages, and builds a libomp that has the debugger's table.

Everything comes through apt, from where the machine gets its packages, and is kept in the cache.
Run this file to fill the cache ahead of the tests."""
import contextlib
import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import harness

CACHE = harness.CACHE / "openmp"
PACKAGED = (13, 14, 15, 16, 19)
BUILT = 19


def call(*command, cwd):
    result = subprocess.run(["nice", *map(str, command)], cwd=cwd, text=True, timeout=1500,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def cached(name, make):
    """The folder that holds libomp.so.5; make(scratch) returns that library, the first time."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock, contextlib.ExitStack() as stack:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "libomp.so.5").exists():
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            scratch.chmod(0o777)  # apt downloads as a user of its own
            shutil.copy(make(scratch), folder / "partial")
            (folder / "partial").rename(folder / "libomp.so.5")
    return folder


def packaged(version):
    """The packages conflict with each other, so they are unpacked and not installed."""
    def unpack(scratch):
        call("apt-get", "download", f"libomp5-{version}", cwd=scratch)
        call("dpkg", "-x", *scratch.glob("*.deb"), "root", cwd=scratch)
        return scratch / f"root/usr/lib/llvm-{version}/lib/libomp.so.5"
    return cached(f"packaged-{version}", unpack)


def fetch_source(scratch):
    """Uses a private list with one deb-src line, for the archive that has the binary package."""
    offers = call("apt-cache", "madison", f"libomp5-{BUILT}", cwd=scratch)
    archive, place = offers.split("\n")[0].split("|")[2].split()[:2]
    (scratch / "sources.list").write_text(f"deb-src {archive} {' '.join(place.rsplit('/', 1))}\n")
    (scratch / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-o", f"Dir::Etc::SourceList={scratch}/sources.list",
           "-o", "Dir::Etc::SourceParts=/dev/null", "-o", f"Dir::State::Lists={scratch}/lists",
           "-o", f"Dir::Cache={scratch}/lists"]
    call(*apt, "update", cwd=scratch)
    call(*apt, "source", "--download-only", f"llvm-toolchain-{BUILT}", cwd=scratch)
    call("tar", "xf", *scratch.glob("*.orig.tar.xz"), "--strip-components=1", "--wildcards",
         "--no-wildcards-match-slash", "*/openmp", "*/cmake", cwd=scratch)


def with_debug_table():
    def build(scratch):
        fetch_source(scratch)
        call("cmake", "-S", "openmp", "-B", "build", "-DCMAKE_BUILD_TYPE=Release",
             "-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++",
             "-DLIBOMP_USE_DEBUGGER=ON", "-DLIBOMP_OMPD_SUPPORT=OFF",
             "-DOPENMP_ENABLE_LIBOMPTARGET=OFF", "-DOPENMP_ENABLE_OMPT_TOOLS=OFF", cwd=scratch)
        call("cmake", "--build", "build", "--target", "omp", "-j", os.cpu_count(), cwd=scratch)
        call("strip", "-o", "libomp.so.5", "build/runtime/src/libomp.so", cwd=scratch)
        return scratch / "libomp.so.5"
    return cached(f"debug-table-{BUILT}", build)


if __name__ == "__main__":
    print(*map(packaged, PACKAGED), with_debug_table(), sep="\n")
