"""The MAD transport on the ib_umad of Debian's own kernel."""
import pytest

import guest
import harness

LOOPBACK = harness.BUILD / "tests/e2e/mad_loopback"


@pytest.mark.slow
def test_replies_timeouts_and_the_removal_of_a_device(folder, started):
    machine = started(guest.Guest(folder, [LOOPBACK]))
    # The kernel matches a reply on Soft-RoCE only between IPv6 GIDs.
    machine.run("rdma link delete rxe0 && rdma link delete rxe1 && ip address flush dev v0 && "
                "ip address add fd00::1/64 dev v0 nodad && rdma link add rxe0 type rxe netdev v0")
    harness.wait_for(lambda: machine.run("cat /sys/class/infiniband/rxe0/ports/1/gids/1")
                     .startswith("fd00:"), timeout=60)
    assert machine.run(str(LOOPBACK)).splitlines() == [
        "silent: 2 timed out", "live: 200 answered", "removed: 2 cannot be sent", "broken: 2"]
