"""The metric reference derives from the catalogue."""
from harness import BUILD, SOURCE, run


def test_the_committed_reference_is_current():
    result = run(BUILD / "metric-reference")
    assert result.returncode == 0, result.stderr
    assert result.stdout == (SOURCE / "docs/metrics.md").read_text(), "run: make update-reference"
