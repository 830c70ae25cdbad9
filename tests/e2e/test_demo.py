"""scripts/run, and the lines that it prints for the user to try."""
import os
import re
import socket
from pathlib import Path

import pytest

import harness


@pytest.mark.unsanitized  # the script preloads the ibsim shim without the sanitizers' settings
def test_the_demo_serves_what_it_says_and_leaves_nothing_behind(folder, started):
    command = [harness.SOURCE / "scripts/run", "--state.directory", "kept"]
    demo = started(harness.Process(folder, command, env={
        **os.environ, "HCA_BUILD": str(harness.BUILD), "HTTP_PORT": str(harness.free_port()),
        "SNMP_PORT": str(harness.free_port(socket.SOCK_DGRAM))}))
    harness.wait_for(lambda: "hcactl top" in demo.log or demo.popen.poll() is not None, 120)
    curl, walk = re.findall(r"^  ((?:curl|snmpwalk) .*)", demo.log, re.MULTILINE)

    def prints(command, pattern):
        return lambda: re.search(pattern, harness.run("bash", "-c", command).stdout)
    if not any(Path("/sys/class/infiniband").glob("*")):
        assert "no HCA" in demo.log and "SIMULATED" in demo.log
        harness.wait_for(prints(curl, r'hca_port_errors_total\{.*"symbol".*\} [1-9]'))
        harness.wait_for(prints(curl, r'omp_threads\{.*"demo-solver"\} 2'))
        harness.wait_for(prints(walk, r'hcaPortSymbol\w*\."ibsim0"\.1 = Counter64: [1-9]'))
    assert "error:" not in demo.log
    children = harness.run("pgrep", "-P", demo.pid).stdout.split()
    demo.stop()
    assert (folder / "kept/totals/hca").exists()
    assert len(children) >= 2 and not any(Path(f"/proc/{pid}").exists() for pid in children)
