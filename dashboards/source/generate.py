"""Writes the dashboards' JSON: generate.py [FOLDER], by default into ../grafana."""
import json
import sys
from pathlib import Path

import cable
import fabric
import fleet
import jobs
import node


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1] / "grafana"
    for dashboard in (each.DASHBOARD for each in (fleet, node, jobs, fabric, cable)):
        (folder / f"{dashboard['uid']}.json").write_text(json.dumps(dashboard, indent=2) + "\n")


if __name__ == "__main__":
    main()
