"""hcactl bundle on the sysfs and netlink of Debian's own kernel."""
import json
import re

import pytest

import guest
import harness

BUNDLE = harness.BUILD / "hcactl-bundle"


@pytest.mark.slow
def test_a_real_sysfs_gives_the_same_series_and_agrees_with_netlink(folder, started):
    machine = started(guest.Guest(folder, [*guest.DAEMON, BUNDLE]))

    def bundle(*flags):
        machine.run(f"{BUNDLE} --read-timeout=60s {' '.join(flags)} /tmp/node.tar.gz && "
                    "rm -rf /tmp/hca-bundle && tar -xzf /tmp/node.tar.gz -C /tmp")
        return json.loads(machine.run("cat /tmp/hca-bundle/report.json"))

    def series(root):
        text = machine.run(f"{guest.DAEMON[0]} --once --path.sysfs={root}")
        return sorted(re.findall(r"^(?:hca_port|hca_device|node)_(?!\w*_seconds\b).*", text, re.M))

    report = bundle()
    assert [problem["what"] for problem in report["problems"]] == ["status.json and journal.json"]
    assert [(port["device"], port["disagreements"]) for port in report["ports"]] == [
        ("rxe0", []), ("rxe1", [])]
    assert report["ports"][0]["sources"]["netlink"]["compared"] >= 17
    expected = series("/sys")
    assert series("/tmp/hca-bundle/sys") == expected and len(expected) > 30

    def netlink_has(root):
        guid = machine.run(f"cat {root}/class/infiniband/rxe0/node_guid").strip().replace(":", "")
        reply = machine.run("od -An -v -tx1 /tmp/hca-bundle/netlink/rxe0/1/GET")
        return bytes.fromhex(guid)[::-1] in bytes.fromhex(reply)

    assert netlink_has("/sys")
    bundle("--anonymous")
    assert netlink_has("/tmp/hca-bundle/sys") and not netlink_has("/sys")
