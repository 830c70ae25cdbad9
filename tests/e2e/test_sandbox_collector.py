"""What a collector can and cannot do, tried by tests/plugins/probe.c on things made for it."""
import ctypes
import errno
import json
import os
import socket
import sys

import pytest

import harness
from accounts import as_user, copy_build, needs_root, ordinary_user
from harness import BUILD, Metrics, run, wait_for

LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1)  # its version, or -1

ALWAYS = {"read_file", "netlink_socket", "unix_datagram", "signal_self", "thread"}
GRANTED = {
    "plain": set(),
    "umad": {"umad_ioctl"} | ({"open_for_both", "open_memory"} if LANDLOCK < 1 else set()),
    "ptrace": {"read_memory", "unix_stream"},
    "children": {"fork", "kill_child"} | (
        {"signal_other", "signal_other_thread"} if LANDLOCK < 6 else set()),
}

# It lets anyone of its user trace it, so that what refuses is the sandbox, not Yama.
BYSTANDER = """
import ctypes, signal
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1), 0, 0, 0)
byte = ctypes.c_char()
print(ctypes.addressof(byte), flush=True)
signal.pause()
"""
UNCONFINED = """
import ctypes, json, sys
found = {}
report = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)(
    lambda name, error: found.update({name.decode(): error}))
ctypes.CDLL(sys.argv[1]).probe_all(sys.argv[2].encode(), report)
print(json.dumps(found))
"""
USERS = [pytest.param(0, marks=needs_root, id="root"), pytest.param(ordinary_user(), id="user")]


@pytest.fixture
def playground(folder, started):
    """playground(uid) returns a folder and a process of that user, who may do anything to both."""
    def make(uid):
        place = folder / "playground"
        place.mkdir()
        for name in ("file", "to_rename", "to_remove", "no_program"):
            (place / name).write_text("untouched")
            (place / name).chmod(0o755)
        service.bind(str(place / "service"))
        service.listen()
        for path in (place, *place.iterdir()):
            os.chown(path, uid, -1)
        no_capabilities = ["--bounding-set=-all"] if os.geteuid() == 0 else []
        bystander = started(harness.Process(
            folder, [*as_user(uid), *no_capabilities, sys.executable, "-c", BYSTANDER]))
        return place, f"{bystander.pid} {int(wait_for(lambda: bystander.log))}"
    with socket.socket(socket.AF_UNIX) as service:
        yield make


@pytest.mark.unsanitized  # Python cannot load a sanitized library
def test_every_attempt_succeeds_outside_the_sandbox(playground):
    place, target = playground(os.geteuid())
    result = run(sys.executable, "-c", UNCONFINED, BUILD / "tests/plugins/probe-plain.so", target,
                 cwd=place)
    errors = json.loads(result.stdout)
    assert len(errors) == 38 and not any(errors.values()), errors


@pytest.mark.parametrize("uid", USERS)
@pytest.mark.parametrize("need", GRANTED)
def test_a_collector_can_do_only_what_it_asked_for(folder, playground, need, uid):
    place, target = playground(uid)
    before = {path: path.stat() for path in place.iterdir()}
    program = copy_build(folder, probe=f"tests/plugins/probe-{need}.so")
    result = run(*as_user(uid), program, "--once", f"--collector.probe.target={target}", cwd=place)
    errors = {labels["attempt"]: error
              for labels, error in Metrics(result.stdout).select("probe_errno")}
    assert len(errors) >= 37, result.stderr

    allowed = ALWAYS | GRANTED[need] | ({"unix_stream"} if uid else set())
    if harness.SANITIZER == "address" and (need == "ptrace" or LANDLOCK < 1):
        allowed |= {"ptrace"}  # for LeakSanitizer
    assert {attempt for attempt, error in errors.items() if not error} == allowed
    assert errors.pop("openat2") == errno.ENOSYS  # so that a C library falls back to openat
    assert set(errors.values()) <= {0, errno.EPERM, errno.EACCES}
    assert {path: (path.stat().st_mode, path.stat().st_mtime) for path in place.iterdir()} == {
        path: (stat.st_mode, stat.st_mtime) for path, stat in before.items()}
    assert (place / "file").read_text() == "untouched"


@needs_root
def test_a_root_collector_reaches_umad_devices_that_come_later_or_come_back(folder, exporter):
    program = copy_build(folder, probe="tests/plugins/probe-umad.so")
    devices = folder / "dev"
    devices.mkdir()
    daemon = exporter(program=program, prefix=[
        "unshare", "--mount", "sh", "-c", f'mount --bind {devices} /dev && exec "$@"', "sh"])
    for _ in range(2):
        daemon.wait_value("probe_errno", errno.ENODEV, attempt="open_umad")
        (devices / "infiniband").mkdir()
        (devices / "infiniband/umad0").touch()
        daemon.wait_value("probe_errno", 0, attempt="open_umad")
        (devices / "infiniband/umad0").unlink()
        (devices / "infiniband").rmdir()
