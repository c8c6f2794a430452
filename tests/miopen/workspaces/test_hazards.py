import pytest

import rocwidgets as rw
from rocwidgets.miopen.workspaces.resizing import smaller_shapes
from rocwidgets.miopen.workspaces.sizing import size_up
from tests.support.convolutions import REPORTED

MANY_IMAGES = "convfp16 -c 64 -k 4 -H 1024 -W 1024"  # 2^26 elements an image
VOLUMES = "convfp16 -_ 3 -c 4 -k 1 -! 256 -H 256 -W 256"  # likewise


def kinds(problem, rocm, device=None):
    return [hazard.kind for hazard in size_up(problem, rocm, device).hazards]


def test_the_reported_overflow_and_its_remedies():
    (hazard,) = size_up(REPORTED, "5.1").hazards
    assert (hazard.severity, hazard.value, hazard.limit) == ("error", 3_560_329_727, 2**31 - 1)
    assert hazard.remedies[:3] == [
        "Use ROCm 5.3 or later, which widens this index.",
        "Keep the input at 1367×1367 or below.",
        "Split the height into 2 tiles of 881 that overlap by 2, and join the outputs.",
    ]


@pytest.mark.parametrize(
    ("problem", "last_affected", "first_fixed"),
    [
        (REPORTED, "5.2", "5.3"),
        (f"{REPORTED} -F 4", "5.2", "5.3"),
        (f"{REPORTED} -F 2", "6.1", "6.2"),
        (f"{REPORTED} -H 1368 -W 1368", "5.2", "5.3"),
        (f"{MANY_IMAGES} -n 33 -F 1", "6.1", "6.2"),
        (f"{MANY_IMAGES} -n 64 -F 2", "6.1", "6.2"),
        (f"{VOLUMES} -n 33 -F 2", "5.4", "5.5"),
    ],
)
def test_each_limit_ends_with_its_release(problem, last_affected, first_fixed):
    assert (kinds(problem, last_affected), kinds(problem, first_fixed)) == (["index-overflow"], [])


@pytest.mark.parametrize(
    "problem",
    [
        f"{MANY_IMAGES} -n 65 -F 2",
        f"{VOLUMES} -n 65 -F 1",
        "convfp16 -n 1 -c 128 -H 4096 -W 4096 -u 8 -v 8 -F 1",
    ],
)
def test_limits_that_no_release_is_known_to_lift(problem):
    (hazard,) = size_up(problem, "7.2").hazards
    assert "later source was not read" in hazard.text
    assert not any("Use ROCm" in remedy for remedy in hazard.remedies)


@pytest.mark.parametrize(
    "problem",
    [
        f"{REPORTED} -H 1367 -W 1367",
        "conv -n 1 -c 128 -H 1200 -W 1200 -F 1",  # over 4 GiB, but only 1.65 billion elements
        f"{MANY_IMAGES} -n 32 -F 1",
        f"{MANY_IMAGES} -n 99 -y 1 -x 1",  # nothing is unfolded
        f"{REPORTED} -I NHWC -f NHWC -O NHWC",
    ],
)
def test_near_misses_are_safe(problem):
    assert kinds(problem, "5.1") == []


def test_the_cap_hides_an_overflow_and_names_the_release_that_lifts_it():
    (hazard,) = size_up(REPORTED.replace("convfp16", "conv"), "5.1").hazards
    assert (hazard.kind, hazard.severity) == ("over-cap", "warning")
    assert hazard.remedies[0] == "Use ROCm 6.2 or later, where the cap admits it."


def test_a_release_that_lifts_the_cap_only_to_overflow_is_not_advised():
    (hazard,) = size_up(f"{VOLUMES} -n 1 -c 16 -F 1", "6.2").hazards
    assert hazard.kind == "over-cap"
    assert not any("Use ROCm" in remedy for remedy in hazard.remedies)


@pytest.mark.parametrize(("batch", "severity"), [(12, "warning"), (20, "error")])
def test_not_fitting_is_an_error_only_if_the_tensors_alone_are_too_big(batch, severity):
    (hazard,) = size_up(f"{REPORTED} -n {batch}", "6.2", "RX 6900 XT").hazards
    assert (hazard.kind, hazard.severity) == ("does-not-fit", severity)
    assert hazard.remedies[0] == "Keep the batch at 11 or below."


def test_a_layout_that_gemm_refuses_needs_room_only_for_its_tensors():
    (hazard,) = size_up(f"{REPORTED} -n 20 -I NHWC -f NHWC -O NHWC", "6.2", "RX 6900 XT").hazards
    assert hazard.remedies[0] == "Keep the batch at 19 or below."


def test_a_filter_wider_than_its_input_is_an_error(cli):
    run = cli("workspace", "conv -H 56 -W 56 -y 99 -x 99")
    assert (run.status, "the filter spans 99, more than the padded input's 56" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("width", "taps", "stride", "most", "tiles"),
    [
        (100, 2, 5, 50, "2 tiles of 47 that start 50 apart"),
        (100, 1, 1, 50, "2 tiles of 50 that start 50 apart"),
        (100, 3, 2, 99, "2 tiles of 51 that overlap by 1"),
        (4, 3, 2, 3, None),
    ],
)
def test_the_advice_on_tiles_says_where_each_starts(width, taps, stride, most, tiles):
    conv = rw.Convolution.from_torch((1, 1, width), (1, 1, taps), stride)
    _, *advice = smaller_shapes(conv, lambda tile: tile.input_size[-1] <= most)
    assert advice == ([f"Split the width into {tiles}, and join the outputs."] if tiles else [])
