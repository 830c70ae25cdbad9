"""Runs the daemon as somebody else, from a copy that they can reach."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD

ORDINARY = 54321  # no account has it, so it owns nothing

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it changes user, or traces a process")


def as_user(uid, capabilities=()):
    """Goes before a command. The capabilities are ambient, as systemd gives them."""
    if uid == os.geteuid() != 0:
        return []
    granted = "".join(f",+{name}" for name in capabilities)
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups",
            f"--inh-caps=-all{granted}", f"--ambient-caps=-all{granted}"]


def ordinary_user():
    return os.geteuid() or ORDINARY


def copy_build(folder, **plugins):
    """Returns the copy's hca-exporter. `plugins` maps names to paths in the build tree."""
    (folder / "bin/plugins").mkdir(parents=True)
    for name in ("hca-exporter", "hca-exporter-collector"):
        shutil.copy(BUILD / name, folder / "bin")
    for name, path in plugins.items():
        shutil.copy(BUILD / path, folder / f"bin/plugins/{name}.so")
    return folder / "bin/hca-exporter"


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(map(str.strip, line.split(":", 1)) for line in lines)
