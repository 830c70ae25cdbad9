"""scripts/run, and the lines that it prints for the user to try."""
import os
import re
import socket
from pathlib import Path

import pytest

import harness


def check_the_bad_cable(demo):
    harness.wait_for(lambda: "hcactl ack" in demo.log, 60)
    assert re.search(r"^WARNING .*leaf1/U1 port 8.*module_alarm.*DEMO0001", demo.log, re.MULTILINE)
    assert re.search(r" raised +warning .*module_alarm", demo.log)
    cable, ack = re.findall(r"^  (\S+ (?:cable|ack) .*)", demo.log, re.MULTILINE)
    ticket = harness.run("bash", "-c", cable).stdout
    assert "serial DEMO0001" in ticket and "light is lost on the way" in ticket
    check = cable.replace("cable leaf1/8", "check --collector=fabric")
    assert [harness.run("bash", "-c", each).returncode for each in (check, ack, check)] == [1, 0, 0]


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
        check_the_bad_cable(demo)
    assert "error:" not in demo.log
    children = harness.run("pgrep", "-P", demo.pid).stdout.split()
    demo.stop()
    assert (folder / "kept/totals/hca").exists()
    assert len(children) >= 2 and not any(Path(f"/proc/{pid}").exists() for pid in children)
