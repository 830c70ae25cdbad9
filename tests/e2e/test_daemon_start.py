"""Command lines, plugins that cannot be used, --once, and a plugin from outside the tree."""
import os
import socket

import pytest

import harness
from harness import BUILD, SOURCE, once, run
from scripted import Script, row


def refusal(*flags):
    """The one line with which the daemon refuses to start."""
    if not any(flag.startswith("--web.listen-address") for flag in flags):
        flags = ("--web.listen-address=127.0.0.1:0", *flags)
    result = run(BUILD / "hca-exporter", *flags)
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    return line


def compile_plugin(folder, name, edit=lambda text: text):
    """The example plugin, against the header as `make install` lays it out."""
    installed = run("make", "-C", BUILD, "install-pkgincludeHEADERS", f"DESTDIR={folder}/root",
                    "includedir=/include", env={"PATH": os.environ["PATH"]})
    assert installed.returncode == 0, installed.stderr
    source = folder / f"{name}.c"
    source.write_text(edit((SOURCE / "examples/numa.c").read_text()))
    built = run("cc", "-shared", "-fPIC", f"-I{folder}/root/include", source, "-o",
                folder / f"plugins/{name}.so")
    assert built.returncode == 0, built.stderr


@pytest.mark.parametrize("flags, named", [
    (["--no-such-flag"], "--no-such-flag"),
    (["--rate"], "--rate"),
    (["-x"], "-x"),
    (["stray"], "stray"),
    (["--rate.window"], "--rate.window needs a value"),
    (["--rate.window", "--once"], "--rate.window needs a value"),
    (["--rate.window=60"], "--rate.window=60"),
    (["--rate.window=0"], "--rate.window=0"),
    (["--rate.window=5s", "--rate.window=6s"], "twice"),
    (["--rate.window=\x1b[2J\n"], "\\x1b[2J\\x0a"),
    (["--collector.scripted.interval=1ms"], "the least is 0.01s"),
    (["--history.max-megabytes=-1"], "--history.max-megabytes"),
    (["--web.metrics-include=("], "--web.metrics-include"),
    (["--web.listen-address=19315"], "[HOST]:PORT"),
    (["--web.listen-address=127.0.0.1:70000"], "[HOST]:PORT"),
    (["--log.level=loud"], "--log.level=loud"),
    (["--user=no-such-user"], "--user=no-such-user"),
    (["--path.sysfs=/no/such"], "--path.sysfs=/no/such: No such file"),
    (["--path.procfs=/dev/null"], "Not a directory"),
    (["--state.directory=/dev/null/x"], "--state.directory"),
])
def test_a_bad_flag_gets_one_line_that_names_it(folder, flags, named):
    assert named in refusal(*Script(folder).flags, *flags)


def test_a_plugin_refuses_its_own_flag_in_one_line(folder):
    script = Script(folder)
    script.path.unlink()
    assert f"--collector.scripted.file={script.path}" in refusal(*script.flags)
    assert "--plugin.directory=/no/such" in refusal("--plugin.directory", "/no/such")


def test_a_port_in_use_gets_one_line(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flag = f"--web.listen-address=127.0.0.1:{taken.getsockname()[1]}"
        assert refusal(flag, *Script(folder).flags).endswith(f"{flag}: Address already in use")


def test_help_lists_the_plugins_flags_with_their_defaults(folder):
    result = run(BUILD / "hca-exporter", Script(folder).flags[0], "--help")
    assert result.returncode == 0
    assert "--[no-]collector.scripted\n" in result.stdout
    assert "--collector.scripted.file=TEXT" in result.stdout
    assert "Default: 100ms" in result.stdout


def test_once_prints_one_sample_without_rates_or_state(folder):
    script = Script(folder, row("a", count=5, level=-2.5))
    metrics = once(*script.flags, f"--state.directory={folder}/state")
    assert metrics.value("scripted_events_total", name="a") == 5
    assert metrics.value("scripted_level", name="a") == -2.5
    assert metrics.value("hca_exporter_collector_up") == 1
    assert "scripted_events_per_second" not in metrics.families
    assert metrics.log == "" and not (folder / "state").exists()
    harness.check_with_promtool(metrics)


@pytest.mark.parametrize("fault", ["hang", "crash"])
def test_once_gives_up_on_a_collector_and_prints_the_others(folder, fault):
    script = Script(folder, fault, beside=["hca"])
    metrics = once(*script.flags, f"--path.sysfs={folder}")
    assert metrics.value("hca_exporter_collector_up", collector="scripted") == 0
    assert metrics.value("hca_exporter_collector_up", collector="hca") == 1


def test_a_plugin_built_outside_the_tree_is_served(folder, exporter):
    script = Script(folder)
    compile_plugin(folder, "numa")
    numastat = folder / "sys/devices/system/node/node1/numastat"
    harness.write(numastat, "numa_hit 9\nother_node 40")
    daemon = exporter(*script.flags, f"--path.sysfs={folder}/sys", "--collector.numa.interval=50ms")
    assert daemon.scrape().value("numa_remote_pages_total", node=1) == 40
    harness.write(numastat, "numa_hit 9\nother_node 90")
    metrics = daemon.wait_value("numa_remote_pages_total", 90)
    assert metrics.value("numa_remote_pages_per_second", node=1) > 0
    assert metrics.value("numa_condition", condition="misplaced") == 0
    harness.check_with_promtool(metrics)
    harness.write(numastat, "numa_hit 9\nother_node 2000000")
    daemon.wait_value("numa_condition", 1, condition="misplaced")


def test_the_guide_quotes_the_example_as_it_is():
    example = (SOURCE / "examples/numa.c").read_text()
    guide = (SOURCE / "docs/plugins.md").read_text()
    quotes = [block.split("```")[0] for block in guide.split("```c\n")[1:]]
    assert quotes and all(quote in example for quote in quotes)


@pytest.mark.parametrize("old, new, cause", [
    ("PLUGIN_ABI,", ".abi_major = 2,", "plugin ABI 2.0"),
    ("PLUGIN_ABI,", ".abi_major = 1, .abi_minor = 99,", "plugin ABI 1.99"),
    ("hca_exporter_plugin", "something_else", "does not define hca_exporter_plugin"),
    ("numa_remote_pages_total", "process_open_fds", "process_open_fds belongs to exporter"),
    ("numa_remote_pages_total", "bad name", "column remote_pages"),
    ('"numa",', '"other",', "must be called other.so"),
    ("enum { MAX", "__attribute__((constructor)) void f(void) { abort(); } enum { MAX", "crashed"),
])
def test_an_unusable_plugin_gets_one_line_and_is_fatal_only_if_asked_for(folder, old, new, cause):
    script = Script(folder, row("a", count=1))
    compile_plugin(folder, "numa", lambda text: text.replace(old, new))
    metrics = once(*script.flags)
    assert metrics.value("scripted_events_total") == 1
    [line] = metrics.log.splitlines()
    assert "numa.so" in line and cause in line
    assert refusal(*script.flags, "--collector.numa") == line
