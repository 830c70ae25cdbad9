"""The tarball, a clone and the RPM each hold all that the main job needs."""
import shutil

import pytest

from harness import SOURCE
from shipping import QUICK, VERSION, check_main_job, checked, configure, make

pytestmark = pytest.mark.slow


def install_and_run(folder, started, source):
    tree = configure(folder / "work", source, f"--prefix={folder}/usr", QUICK)
    make(tree, "install")
    shutil.rmtree(folder / "work")
    check_main_job(folder, started, folder / "usr/bin/hca-exporter", folder / "usr/bin/hcactl")


def test_a_build_from_a_clone_runs_the_main_job(folder, started):
    clone = folder / "work/clone"
    checked("git", "clone", "--quiet", SOURCE, clone)
    checked("autoreconf", "--install", cwd=clone)
    install_and_run(folder, started, clone)


def test_the_tarball_has_every_file_and_a_build_from_it_runs_the_main_job(folder, started):
    tree = configure(folder / "work/dist")
    make(tree, "dist")
    checked("tar", "-xf", tree / f"hca-exporter-{VERSION}.tar.gz", cwd=folder / "work")
    source = folder / f"work/hca-exporter-{VERSION}"
    tracked = checked("git", "ls-files", cwd=SOURCE).splitlines()
    assert [name for name in tracked
            if not (source / name).exists() and name[0] != "." and "/" in name] == []
    assert list(source.glob("**/__pycache__")) == []
    install_and_run(folder, started, source)


def test_distcheck_passes(folder):
    assert "ready for distribution" in make(configure(folder), "distcheck",
                                            f"DISTCHECK_CONFIGURE_FLAGS={QUICK}")


def test_the_rpms_keep_optional_libraries_apart(folder):
    tree = configure(folder)
    make(tree, "rpm", "RPMFLAGS=--nodeps --define 'optflags -O0'")
    files, needs = ({path.name.split(f"-{VERSION}-")[0]: checked("rpm", "-qp", query, path)
                     for path in tree.glob("rpm/RPMS/*/*.rpm")} for query in ("-l", "--requires"))
    for name in ("hca.so", "openmp.so", "hcactl-check", "hca-exporter.service", "hcactl.1",
                 "60-hca-exporter.rules", "HCA-EXPORTER-MIB.txt", "/etc/default/hca-exporter"):
        assert name in files["hca-exporter"]
    for package, program in ("fabric", "hcactl-topology"), ("otf2", "hcactl-trace"):
        assert program in files[f"hca-exporter-{package}"] and program not in files["hca-exporter"]
    assert "trace-format2" in needs["hca-exporter-otf2"]
    assert "trace-format2" not in needs["hca-exporter"]
