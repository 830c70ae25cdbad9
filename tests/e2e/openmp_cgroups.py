"""Makes real cgroups, laid out as Slurm lays them out."""
import os
from pathlib import Path

import harness
import openmp_rig as rig

ROOT = Path("/sys/fs/cgroup")
VERSION_1 = (ROOT / "cpuset/cpuset.cpus").exists()


def has_controllers():
    if VERSION_1:
        return os.access(ROOT / "cpuset", os.W_OK)
    control = ROOT / "cgroup.subtree_control"
    return os.access(control, os.W_OK) and {"cpu", "cpuset"} <= set(control.read_text().split())


class Allocation:
    """A job with two CPUs. `prefix` starts a program in it."""

    def __init__(self, job_id, controllers=("cpu", "cpuacct", "cpuset", "freezer")):
        self.job_id, self.made = job_id, []
        self.homes = {name: self.make(name) for name in controllers}
        joins = "".join(f"echo $$ > {home}/cgroup.procs && " for home in self.homes.values())
        self.prefix = ("sh", "-c", joins + 'exec "$@"', "sh")

    def make(self, controller):
        top = f"test{os.getpid()}x{self.job_id}"
        path = (ROOT / controller).resolve() if VERSION_1 else ROOT
        for part in ([f"slurm_{top}", "uid_0"] if VERSION_1 else [f"{top}_slurmstepd.scope"]) + [
                f"job_{self.job_id}"]:
            if not VERSION_1 and path != ROOT:
                (path / "cgroup.subtree_control").write_text("+cpu +cpuset")
            path /= part
            if not path.exists():
                path.mkdir()
                self.made.append(path)
            if controller == "cpuset":
                (path / "cpuset.cpus").write_text(rig.CPU_LIST)
                (path / "cpuset.mems").write_text("0")
        return path

    def limit(self, microseconds):
        name, none = ("cpu.cfs_quota_us", -1) if VERSION_1 else ("cpu.max", "max")
        (self.homes["cpu"] / name).write_text(str(microseconds or none))

    def freeze(self, frozen):
        name, words = (("freezer.state", ("THAWED", "FROZEN")) if VERSION_1
                       else ("cgroup.freeze", "01"))
        (self.homes["freezer"] / name).write_text(words[frozen])

    def stop(self):
        for home in self.homes.values():
            harness.wait_for(lambda: not (home / "cgroup.procs").read_text())
        for path in reversed(self.made):
            path.rmdir()
