"""The inputs written for each cause, in tests/diagnosis/causes/ID.txt.

A sample starts at `=== fires`, which may be followed by the facts that it must give, or at `=== near miss`.
"""

import json
import re
from typing import NamedTuple

from tests.support.needs import ROOT


class Sample(NamedTuple):
    cause: str
    number: int
    fires: bool
    facts: dict
    text: str

    def __str__(self):
        return f"{self.cause}-{self.number}"


SAMPLES = [
    Sample(path.stem, number, kind == "fires", json.loads(facts or "{}"), text)
    for path in sorted((ROOT / "tests/diagnosis/causes").glob("*.txt"))
    for number, (kind, facts, text) in enumerate(
        re.findall(
            r"^=== (fires|near miss) ?(.*)\n((?:(?!=== ).*\n)*)", path.read_text("utf-8"), re.MULTILINE
        )
    )
]
FIRING = [sample for sample in SAMPLES if sample.fires]


def causes_of(diagnosis):
    return [finding.cause for finding in diagnosis.findings]
