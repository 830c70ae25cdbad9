"""Generates /proc and cgroup trees with jobs in them."""
from harness import write

SCOPE = "/system.slice/slurmstepd.scope"


class Node:
    def __init__(self, folder):
        self.proc, self.cgroup = folder / "proc", folder / "sys/fs/cgroup"
        self.flags = ("--no-collector.hca", f"--path.procfs={self.proc}",
                      f"--path.sysfs={folder}/sys")
        self.proc.mkdir()
        write(folder / "sys/devices/system/cpu/online", "0-63")

    def add(self, pid, command="solver", cgroup="0::/", uid=0, cpus=("0-63",), ticks=150,
            library="/usr/lib/libgomp.so.1.0.0", started=1):
        """One thread for each list in `cpus`; each has waited half a second. `started` is in ticks
        after boot."""
        home = self.proc.parent / "staged"
        fields = dict.fromkeys(range(4, 53), 0) | {14: ticks, 15: 50, 20: len(cpus), 22: started,
                                                   28: 1}
        write(home / "stat", f"{pid} ({command}) S " + " ".join(map(str, fields.values())))
        write(home / "status", f"Name:\t{command}\nUid:\t{uid}\t{uid}\t{uid}\t{uid}")
        write(home / "cgroup", cgroup)
        write(home / "maps", f"7f0000000000-7f0000001000 r-xp 00000000 fe:00 12    {library}")
        for tid, allowed in enumerate(cpus, pid):
            write(home / f"task/{tid}/schedstat", "1000000000 500000000 10")
            write(home / f"task/{tid}/status", f"Cpus_allowed_list:\t{allowed}")
        home.rename(self.proc / str(pid))
