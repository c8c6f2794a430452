import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocwidgets as rw
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.launching.launch import grid_for, longest_launch
from rocwidgets.hip.launching.launch_rules import apis
from rocwidgets.hip.launching.terms import ERRORS

CHEVRONS, MODULE, EXT = "<<<>>>", "hipModuleLaunchKernel", "hipExtModuleLaunchKernel"
COOPERATIVE, MODULE_COOPERATIVE = "hipLaunchCooperativeKernel", "hipModuleLaunchCooperativeKernel"
RELEASES = ("5.0", "5.5", "5.7", "6.0", "6.3", "6.4", "7.0", "dev")


def letter(check):
    """An error's letter, `.` for a sound launch, and `w` for a silent wrap."""
    return {name: short for short, name in ERRORS.items()}.get(check.error, "w" if check.wrapped else ".")


@pytest.mark.parametrize(
    ("api", "grid", "block", "options", "expected"),
    [
        (MODULE, 4_194_303, 1024, {}, "........"),
        (MODULE, 4_194_304, 1024, {}, "CCCCCCVV"),
        (CHEVRONS, 4_194_305, 1024, {}, "CCCCCCwC"),
        (MODULE, (1, 4_194_305, 1), (1, 1024, 1), {}, "CCwVVVVV"),
        (CHEVRONS, 0, 256, {}, "VVVCCVCC"),
        (CHEVRONS, 1, 1025, {}, "CVVVVVCC"),
        (CHEVRONS, (4_194_303, 2), 1024, {}, "........"),
        (CHEVRONS, 2**31 - 1, 2, {}, "........"),
        (CHEVRONS, 2**31 - 1, 3, {}, "CCCCCCwC"),
        (CHEVRONS, (1, 65_537), 64, {}, "........"),
        (CHEVRONS, (1, 65_537), 64, {"device": "9070 xt"}, ".....CCC"),
        (CHEVRONS, 1, (65_536, 65_536), {}, "......CC"),
        (CHEVRONS, 1, 512, {"launch_bounds": 256}, "FFFFFFFF"),
        (CHEVRONS, 1, 64, {"shared_bytes": 65_537}, ".VVVVVVV"),
        (CHEVRONS, 1, 64, {"shared_bytes": 65_537, "device": "gfx950"}, "........"),
        (CHEVRONS, 1, 64, {"shared_bytes": 65_536, "static_lds_bytes": 1}, ".MMM...."),
        (CHEVRONS, 1, 64, {"kernel": Kernel(target="gfx1100")}, "DDDDDDDD"),
        (MODULE, 2**31, 1, {}, "..VVVVV."),
        (MODULE, (1, 65_537), 1, {}, ".....VV."),
        (MODULE, (1, 1, 2_097_152), 1, {}, "...VVVV."),
        (MODULE, 1, 1025, {}, "CVVVVVVV"),
        (MODULE, 1, 64, {"arguments": "both"}, "VVVVVVVV"),
        (MODULE, 1, 64, {"arguments": "none"}, "...VVVVV"),
        (MODULE, 1, 64, {"arguments": "none", "kernel": Kernel(arguments=())}, "........"),
        (EXT, 2**32 + 256, 256, {}, "wwwwwwww"),
        (EXT, 2**33, 256, {}, "VVVCCVCV"),
        (EXT, 256, 0, {}, "VVVCCCCC"),
        (EXT, 1000, 256, {"uniform_groups": True}, "..VVVVVV"),
        (EXT, 100, 256, {"uniform_groups": True}, "........"),
        (COOPERATIVE, 1, 1025, {}, "CCCCCCCC"),
        (COOPERATIVE, 1, 64, {"shared_bytes": 65_537}, ".VVVTTTT"),
        (COOPERATIVE, 880, 256, {"device": "MI250X"}, "........"),
        (COOPERATIVE, 881, 256, {"device": "MI250X"}, "TTTTTTTT"),
        (COOPERATIVE, 385, 256, {"device": "7900 XTX"}, "TTTTTTTT"),
    ],
)
def test_outcome_by_release(api, grid, block, options, expected):
    assert (
        "".join(letter(rw.check_launch(grid, block, api, rocm, **options)) for rocm in RELEASES) == expected
    )


def test_the_module_cooperative_api_came_in_5_5():
    outcomes = [letter(rw.check_launch(4_194_305, 1024, MODULE_COOPERATIVE, rocm)) for rocm in RELEASES[1:]]
    assert "".join(outcomes) == "CCCCCwV"
    with pytest.raises(rw.InputError, match=r"before ROCm 5\.5"):
        rw.check_launch(1, 1, MODULE_COOPERATIVE, "5.4")


@pytest.mark.parametrize(
    ("block", "blocks", "error", "short_of_limit"),
    [
        (1024, 4_194_304, "hipErrorInvalidConfiguration", 1024),
        (1023, 4_198_404, None, 4),
        (512, 8_388_607, None, 512),
        (256, 16_777_213, None, 256),
    ],
)
def test_the_group_sizes_of_the_amdgpu_ones_report(block, blocks, error, short_of_limit):
    def launch(elements):
        return rw.check_launch(grid_for(elements, (block, 1, 1), MODULE), block, MODULE, "6.2", "MI250X")

    assert (launch(2**32 - 1023).launch.grid[0], launch(2**32 - 1023).error) == (blocks, error)
    assert longest_launch(block) == 2**32 - short_of_limit
    assert launch(2**32).error == "hipErrorInvalidConfiguration"


@pytest.mark.parametrize(("rocm", "expected"), [("7.13", "w"), ("7.14", "C"), ("7.15", "C"), ("10.0", "C")])
def test_the_silent_wrap_ends_with_7_13(rocm, expected):
    assert letter(rw.check_launch(39_062_500, 128, rocm=rocm)) == expected


def test_gfx1250_has_five_times_the_lds():
    checks = [rw.check_launch(1, 64, device="MI455X", shared_bytes=size) for size in (327_680, 327_681)]
    assert list(map(letter, checks)) == [".", "V"]


def test_a_cooperative_launch_on_an_unknown_card_is_not_called_accepted():
    assert str(rw.check_launch(100_000, 256, COOPERATIVE, "6.2")).startswith("May be refused")
    assert str(rw.check_launch(100, 256, COOPERATIVE, "6.2", "MI250X")).startswith("Accepted")


def test_a_wrap_says_how_much_ran():
    check = rw.check_launch((4_194_305, 3), 1024, rocm=7.1)
    assert (check.error, check.wrapped, check.work_items_run, check.is_sound) == (None, True, 3072, False)
    assert check.broken_rule.numbers == "4,194,305 × 1,024 = 4,294,968,320"


@pytest.mark.parametrize(
    ("arguments", "options", "expected"),
    [
        ((4_194_305, 1024, MODULE, "6.2"), {}, []),
        ((4_194_305, 1024, MODULE, "7.1"), {}, ["hipErrorInvalidConfiguration", "hipErrorInvalidValue"]),
        ((4_194_304, 1024, MODULE, "7.1"), {}, ["hipErrorInvalidConfiguration"]),
        ((4_194_305, 1024, MODULE, "6.4"), {}, [None]),
        ((1, 64, MODULE, "7.1"), {}, []),
        ((2**31, 1, MODULE, "DEV"), {}, []),
        ((1, 64, MODULE, "6.3"), {"shared_bytes": 65_536, "static_lds_bytes": 1}, ["hipErrorOutOfMemory"]),
    ],
)
def test_unverified_behaviour_lists_each_other_outcome_once(arguments, options, expected):
    assert [other.error for other in rw.check_launch(*arguments, **options).alternatives] == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rocm": "4.1"}, "rules of 5.0 stand in"),
        ({"device": "gfx1310"}, "not in the device table"),
        ({"rocm": "7.14"}, "inferred from dates"),
        ({"grid": 2**32}, "32-bit argument"),
        ({"grid": (1, 65_537), "device": "gfx1201", "rocm": "6.3"}, "reported to be skipped"),
        ({"api": COOPERATIVE}, "Name a card"),
        ({"api": EXT, "grid": 100}, "last block is partial"),
        (
            {"api": COOPERATIVE, "device": "MI210", "kernel": Kernel(target="gfx1100", wavefront=32)},
            "would not load",
        ),
    ],
)
def test_what_the_rules_cannot_decide_is_noted(options, words):
    assert words in " ".join(rw.check_launch(**{"grid": 1, "block": 64} | options).notes)


@pytest.mark.parametrize(
    ("field", "value"),
    [("grid", -1), ("grid", (1, 2, 3, 4)), ("grid", 2**64 + 1), ("block", "wide"), ("block", None), ("api", "cudaLaunch"), ("rocm", "six"), ("device", "H100"), ("shared_bytes", 1.5), ("arguments", "some")],
)  # fmt: skip
def test_bad_input_names_its_field(field, value):
    with pytest.raises(rw.InputError, match=field) as caught:
        rw.check_launch(**{"grid": 1, "block": 64, field: value})
    assert caught.value.field == field


SIZES = st.sampled_from([0, 1, 1, 1, 3, 32, 1024, 65_537, 2**22, 2**31, 2**32, 2**64])


@given(
    st.tuples(SIZES, SIZES, SIZES),
    st.tuples(SIZES, SIZES),
    st.sampled_from(apis()),
    st.sampled_from(RELEASES[1:]),
)
def test_any_launch_gets_a_consistent_answer(grid, block, api, rocm):
    check = rw.check_launch(grid, block, api, rocm, "MI300X")
    assert check.is_sound == (check.work_items_run == check.work_items > 0)
    assert check.error or 0 < check.work_items_run <= check.work_items
    assert json.loads(json.dumps(check.to_dict()))["work_items"] == check.work_items
    assert (check.error or "") in str(check)
