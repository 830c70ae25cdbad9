"""hcactl top in tmux."""
import os
import re
import signal

import pytest

import harness
import ibsim
import openmp_rig
from desk import HCACTL, Node, Terminal, Traffic


@pytest.fixture
def top(folder, started):
    return lambda daemon, *flags, **options: started(Terminal(
        folder, HCACTL, "top", f"--url={daemon.url}", "--interval=200ms", *flags, **options))


def ports(screen):
    return re.findall(r"^(mlx5_\d+)/1 ", screen, re.MULTILINE)


def test_the_worst_port_is_first_with_rates_sparklines_and_errors(folder, exporter, started, top):
    node = Node(folder, exporter, 12)
    started(Traffic(node.ports[1:2], lambda index, seconds: (200, 0)))
    terminal = top(node.daemon, size=(140, 30))
    terminal.wait(lambda screen: screen.startswith(" OK ") and re.search(
        r"mlx5_1/1 +active +400G +(19|20)\dG +[_▁-▇]*▄ +0 +_+ ", screen))
    node.damage(7)
    node.take_down(10)
    screen = terminal.wait(lambda screen: "1 critical  1 warning" in screen)
    assert ports(screen) == [f"mlx5_{n}" for n in (10, 7, 0, 1, 2, 3, 4, 5, 6, 8, 9, 11)]
    assert re.search(r"mlx5_7/1 +link_errors .* 500  \+500 symbol", screen)
    assert re.search(r"mlx5_10/1 +down \(polling\) +- ", screen)
    assert "Clean and reseat" not in screen
    terminal.press("a")
    terminal.wait(lambda screen: "Clean and reseat" in screen)
    terminal.press("q")
    terminal.wait(lambda screen: "exit 0" in screen)


def test_it_follows_a_resize_and_scrolls(folder, exporter, top):
    terminal = top(Node(folder, exporter, 12).daemon)
    terminal.wait(lambda screen: "PEAK" in screen and len(ports(screen)) == 12)
    terminal.resize(2, 1)
    terminal.wait(lambda screen: screen == " O\n" or screen == " …\n")
    terminal.resize(30, 8)
    terminal.wait(lambda screen: re.search(r"^PORT +STATE +ERRORS$", screen, re.MULTILINE)
                  and ports(screen) == ["mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3"])
    terminal.press("End")
    terminal.wait(lambda screen: ports(screen)[-1:] == ["mlx5_11"])
    terminal.resize(120, 30)
    terminal.wait(lambda screen: "PEAK" in screen and len(ports(screen)) == 12)


@pytest.mark.parametrize("locale, shown", [("C.UTF-8", "\\x1b[2J网%s"), ("C", "\\x1b[2J?%s")])
def test_a_name_stays_text_and_unknown_is_not_zero(folder, exporter, top, locale, shown):
    node = Node(folder, exporter, 0)
    node.tree.add("\x1b[2J网%s", driver="rxe")
    top(node.daemon, locale=locale).wait(
        lambda screen: re.search(re.escape(shown) + r"/1 +active +10G +- +- +- +-$", screen, re.M))


def test_it_outlives_the_daemon(folder, exporter, started, top):
    node = Node(folder, exporter, 1)
    terminal = top(node.daemon)
    terminal.wait(ports)
    node.daemon.stop()
    screen = terminal.wait(lambda screen: node.daemon.url in screen)
    assert screen.startswith(" UNKNOWN ") and "no answer since" in screen and ports(screen)
    started(harness.Process(folder, node.daemon.popen.args))
    terminal.wait(lambda screen: screen.startswith(" OK ") and node.daemon.url not in screen)


def test_keys_work_while_the_daemon_hangs(folder, exporter, top):
    daemon = Node(folder, exporter, 1).daemon
    terminal = top(daemon, "--timeout=1h")
    terminal.wait(ports)
    server = daemon.children()["server"]
    os.kill(server, signal.SIGSTOP)
    try:
        terminal.wait(lambda screen: screen.startswith(" UNKNOWN "))
        terminal.press("q")
        terminal.wait(lambda screen: "exit 0" in screen)
    finally:
        os.kill(server, signal.SIGCONT)


def test_a_job_shows_its_state(folder, exporter, started, top):
    job = started(openmp_rig.Job(folder, openmp_rig.build("gcc"), "lock_order"))
    top(exporter(*openmp_rig.FLAGS), size=(140, 100)).wait(
        lambda screen: "the hca collector is off" in screen
        and re.search(rf"pid {job.pid} +deadlocked +shapes .*% lock", screen))


def test_a_port_names_its_cables_other_end(folder, exporter, started, top):
    fabric = started(ibsim.Simulator(folder, ibsim.fat_tree(), host="h1"))
    top(exporter("--no-collector.openmp", prefix=fabric.prefix)).wait(
        lambda screen: re.search(r"^ibsim0/1 +active .* leaf0/U1 port 2$", screen, re.MULTILINE))


def test_without_a_terminal_it_says_so():
    result = harness.run(HCACTL, "top")
    assert result.returncode == 2 and "needs a terminal" in result.stderr
