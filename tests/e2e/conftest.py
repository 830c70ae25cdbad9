"""Fixtures that end what a test started, and the choice of which tests run."""
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import harness

# These files take longest. They start first, so that no worker runs one while the others are idle.
LONGEST = {"test_openmp_conditions", "test_job_report", "test_phy_fabric", "test_packaging_deb"}


def pytest_collection_modifyitems(config, items):
    unwanted = set() if harness.SHARED.is_dir() else {"shared"}
    if harness.SANITIZER:
        unwanted |= {"slow", "unsanitized"}
    left_out = [item for item in items if any(map(item.get_closest_marker, unwanted))]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    items.sort(key=lambda item: item.path.stem not in LONGEST)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nCI skips no test")
        session.exitstatus = 1


@pytest.fixture
def folder():
    """A scratch folder that the unprivileged server can enter, with a path fit for a socket."""
    path = Path(tempfile.mkdtemp(prefix="hca-", dir="/tmp"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def started(folder):
    """started(process) returns the process, and stops it when the test ends."""
    with contextlib.ExitStack() as stack:
        def adopt(process):
            stack.callback(process.stop)
            return process
        yield adopt


@pytest.fixture
def exporter(folder, started):
    """exporter(*flags) starts the daemon and waits until it is ready."""
    return lambda *flags, **options: started(
        harness.Exporter(folder, *flags, **options)).wait_ready()
