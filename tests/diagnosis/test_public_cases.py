"""Real reports with model-labelled causes. The founding ones ship in data/; the others stay outside."""

import json
import textwrap

import pytest

import rocwidgets as rw
from tests.support.needs import DATA, shared
from tests.support.samples import causes_of

REPORT = """### Problem Description

I tried to train my model and it stopped. I do not see `ROCk module is NOT loaded`, and at first I thought it
was `Memory access fault by GPU node-1 (Agent handle: 0x1) on address (nil). Reason: Unknown.`

```
{}
```

Unlike the `hipErrorNoBinaryForGpu: Unable to find code object for all current devices!` issue, my GPU is found.
"""


def load(folder):
    root = DATA if folder == "founding" else shared(f"cases/{folder}")
    return [(root, case) for case in json.loads((root / "cases.json").read_text())]


def passes(case, diagnosis):
    found, expected = causes_of(diagnosis), case["expect"]
    errors = [finding.cause for finding in diagnosis.findings if finding.severity == "error"]
    if not set(expected) <= set(found) or set(case["forbid"]) & set(found):
        return False
    if expected in ([], ["undetermined"]):
        return errors == expected
    return found[0] in expected


def is_close(value, expected):
    return value == (pytest.approx(expected, rel=0.01) if isinstance(expected, int | float) else expected)


@pytest.mark.parametrize("folder", ["founding", "miopen", "runtime"])
def test_every_case_passes_alone_and_with_its_other_files(folder):
    misses = []
    for root, case in load(folder):
        for others in [], case.get("with", []):
            diagnosis = rw.diagnose(root / case["file"], *(root / name for name in others))
            facts = [
                (name, f.facts[name], value)
                for f in diagnosis.findings
                for name, value in case["facts"].items()
                if name in f.facts
            ]
            if not passes(case, diagnosis) or not all(is_close(got, value) for _, got, value in facts):
                misses.append((case["file"], causes_of(diagnosis), facts))
    assert misses == []


def test_the_founding_facts_are_all_reported():
    for root, case in load("founding"):
        findings = rw.diagnose(root / case["file"]).findings
        assert (findings[0].facts if findings else {}).items() >= case["facts"].items()


def wrapped_at_words(text):
    return "\n".join(
        part
        for line in text.splitlines()
        for part in textwrap.wrap(line, 100, break_long_words=False, break_on_hyphens=False)
    )


def cut_at_columns(text):
    return "\n".join(line[at : at + 120] for line in text.splitlines() for at in range(0, len(line), 120))


def resaved(saved):
    cases = [pair for folder in ("founding", "miopen", "runtime") for pair in load(folder)]
    return [(case, rw.diagnose(text=saved((root / case["file"]).read_text()))) for root, case in cases]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: textwrap.indent(text, "> ").replace("\n", "\n>\n"),
        lambda text: textwrap.indent(text, "2026-01-02T03:04:05.678Z [rank3]: "),
    ],
    ids=["quoted", "prefixed"],
)
def test_pasting_changes_no_result(saved):
    assert [case["file"] for case, diagnosis in resaved(saved) if not passes(case, diagnosis)] == []


def test_prose_neither_hides_a_cause_nor_raises_one():
    # The report's own words name ROCm, so it is no frame for another vendor's failure.
    results = [
        (case, diagnosis) for case, diagnosis in resaved(REPORT.format) if "NVIDIA" not in case["true_cause"]
    ]
    assert [case["file"] for case, diagnosis in results if not passes(case, diagnosis)] == []


@pytest.mark.parametrize("saved", [wrapped_at_words, cut_at_columns])
def test_wrapping_loses_few_causes_and_gives_no_wrong_one(saved):
    results = resaved(saved)
    misses = [(case, diagnosis) for case, diagnosis in results if not passes(case, diagnosis)]
    assert len(misses) <= 0.03 * len(results)
    assert [case["file"] for case, diagnosis in misses if set(causes_of(diagnosis)) - {"undetermined"}] == []


def test_a_healthy_rocminfo_raises_nothing_and_hides_nothing():
    for path in shared("data/rocminfo").glob("*.txt"):
        alone = rw.diagnose(path)
        assert (alone.findings, alone.unexplained, alone.context["arch"][:3]) == ([], [], "gfx")
        for root, case in load("founding"):
            assert passes(case, rw.diagnose(root / case["file"], path)), (path.name, case["file"])
