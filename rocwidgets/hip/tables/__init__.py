"""The tables that this room reads. data/README.md credits their sources."""

import csv
from pathlib import Path


def read_table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(f"{name}.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))
