"""The MIB generator, the committed MIB, and a plugin that is built outside the tree."""
import re

import pytest

import snmp
from harness import BUILD, SOURCE, run, write

COMMITTED = SOURCE / "mibs" / f"{snmp.MODULE}.txt"
EXAMPLE = (SOURCE / "examples/numa.c").read_text()


def build_plugin(folder, name, source, include=None):
    if not include:
        include = folder / "include"
        write(include / "hca-exporter/plugin.h", (SOURCE / "src/plugin.h").read_text())
    (folder / f"{name}.c").write_text(source)
    (folder / "plugins").mkdir(exist_ok=True)
    result = run("cc", "-shared", "-fPIC", "-I", include, "-o", f"plugins/{name}.so", f"{name}.c",
                 cwd=folder)
    assert result.returncode == 0, result.stderr
    return f"--plugin.directory={folder}/plugins"


def test_the_committed_mib_is_current(folder):
    is_current = snmp.write_mib(folder).read_text() == COMMITTED.read_text()
    assert is_current, "run `make update-mib` in the build tree"


def test_smilint_has_nothing_to_say(folder):
    assert snmp.smilint(snmp.write_mib(folder)) == ""


def test_smilint_does_speak_of_a_broken_mib(folder):
    path = snmp.write_mib(folder)
    path.write_text(path.read_text().replace("hcaStoreRows,", "hcaStoreRowz,"))
    assert "hcaStoreRowz" in snmp.smilint(path)


@pytest.mark.parametrize("root", ["1.3.6.1.4.1.32473", ".1.3.6.1.4.1.32473.7.8", "1.3.6.1.3.99",
                                  "1.3.6.1.4.1.32473" + ".7" * 13])
def test_the_root_can_be_moved(folder, root):
    (folder / "none").mkdir()
    path = snmp.write_mib(folder, f"--snmp.root-oid={root}", f"--plugin.directory={folder}/none")
    assert snmp.smilint(path) == ""
    result = run("snmptranslate", "-On", f"{snmp.MODULE}::hcaSummaryWorstSeverity",
                 env=snmp.environment(folder))
    assert (result.stdout, result.stderr) == (f".{root.lstrip('.')}.1.1.5.20\n", "")


def test_a_plugin_built_outside_the_tree_is_in_the_mib_and_in_a_walk(folder, started, exporter):
    installed = run("make", "-C", BUILD, "install-pkgincludeHEADERS", f"includedir={folder}/usr")
    assert installed.returncode == 0, installed.stderr
    plugins = build_plugin(folder, "numa", EXAMPLE, include=folder / "usr")
    write(folder / "sys/devices/system/node/node1/numastat", "numa_hit 1\nother_node 5000000000")
    assert snmp.smilint(snmp.write_mib(folder, plugins)) == ""
    master = started(snmp.Snmpd(folder))
    exporter(plugins, f"--path.sysfs={folder}/sys", "--collector.numa.interval=100ms",
             *master.flags)
    master.manager.wait("numaNodeRemotePageRate.1", "0")
    walked = master.manager.walk("hcaNumaObjects")
    del walked["numaNodeDiscontinuity", "1"]
    assert walked == {("numaNodeNumber", "1"): "1", ("numaNodeRemotePages", "1"): "5000000000",
                      ("numaNodeRemotePageRate", "1"): "0", ("numaNodeMisplaced", "1"): "0"}


def test_a_plugins_prose_cannot_break_the_mib(folder):
    source = EXAMPLE.replace("The NUMA nodes.", r'Nodes \"à la\" -- END').replace(
        '.snmp_units = "pages', '.snmp_signed = true, .snmp_units = "µ\\"')
    path = snmp.write_mib(folder, build_plugin(folder, "numa", source))
    assert snmp.smilint(path) == ""
    assert "\"Nodes '? la' -- END\"" in path.read_text()


def test_a_plugin_whose_names_clash_is_left_out_and_named(folder):
    build_plugin(folder, "numa", EXAMPLE)
    twin = EXAMPLE.replace('"numa"', '"twin"').replace('"numa_', '"twin_').replace("= 100", "= 101")
    result = run(BUILD / "hcactl", "mib", build_plugin(folder, "twin", twin))
    assert result.returncode == 2
    assert re.fullmatch(r".*twin is left out of the MIB: .* numaNodeTable .*\n", result.stderr)
    write(folder / f"{snmp.MODULE}.txt", result.stdout)
    assert "numaNodeRemotePages" in result.stdout and "Twin" not in result.stdout
    assert snmp.smilint(folder / f"{snmp.MODULE}.txt") == ""


@pytest.mark.parametrize("word", ["--snmp.root-oid=1.3.6.", "--plugin.directory=/dev/null", "x"])
def test_a_bad_word_gets_one_line_and_no_mib(word):
    result = run(BUILD / "hcactl", "mib", word)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
