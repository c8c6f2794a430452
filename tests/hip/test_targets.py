import pytest

from rocwidgets.hip.targets import best_override, judge_override, overridden_processor, processor, runs_on


@pytest.mark.parametrize(
    ("built_for", "device", "runs"),
    [
        ("gfx90a", "gfx90a:sramecc+:xnack-", True),
        ("gfx90a:xnack-", "gfx90a", True),
        ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", False),
        ("gfx1030", "gfx1031", False),
        ("gfx11-generic", "gfx1151", True),
        ("gfx9-generic", "gfx90a", False),
        ("amdgcnspirv", "gfx1201", True),
    ],
)
def test_which_code_runs_where(built_for, device, runs):
    assert runs_on(built_for, device) is runs


@pytest.mark.parametrize(
    ("real", "posing_as", "risk"),
    [
        ("gfx1032", "gfx1030", "safe"),
        ("gfx1101", "gfx1100", "plausible"),
        ("gfx1103", "gfx1102", "plausible"),
        ("gfx90c", "gfx900", "plausible"),
        ("gfx1103", "gfx1100", "risky"),
        ("gfx1010", "gfx1030", "dangerous"),
        ("gfx900", "gfx906", "dangerous"),
        ("gfx908", "gfx90a", "dangerous"),
    ],
)
def test_the_risk_of_posing_as_another_target(real, posing_as, risk):
    assert judge_override(real, posing_as).risk == risk


def test_the_least_harmful_override_is_chosen():
    assert best_override("gfx1103", ["gfx1030", "gfx1100", "gfx1102", "gfx11-generic"]).posing_as == "gfx1102"
    assert best_override("gfx1103", []) is None


def test_override_versions():
    assert processor("gfx90a:xnack-").override_version == "9.0.10"
    assert list(map(overridden_processor, ["9.0.10", "10.3", "gfx1030"])) == ["gfx90a", None, None]
