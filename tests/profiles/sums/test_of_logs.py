import json

import pytest

import rocwidgets as rw
from tests.support.needs import DATA, shared
from tests.support.profiles import MS, stats, write

COMMAND = "MIOpenDriver conv -n 2 -c 8 -H 32 -W 32 -k 16 -y 3 -x 3 -F 1"
KEY = rw.Convolution.parse(COMMAND).to_key()


def search(elapsed=lambda _: "", naive_ms=20):
    steps = [
        (0.1, f"Command [LogCmdFindConvolution] ./bin/{COMMAND}"),
        (0.1, "Info [FindConvFwdAlgorithm] requestAlgoCount = 1, workspace = 0"),
        (1, "Info [TryLoad] Find-db regenerating."),
        (2, "Warning [GenericSearch] ConvOclDirectFwd: Searching the best solution among 100..."),
        (700, "Warning [GenericSearch] Done: 100/10/100, best #3 0.5 1,2,3"),
        (200, f"Info [EvaluateInvokers] ConvDirectNaiveConvFwd: naive_conv_fwd: {naive_ms} < 3.40282e+38"),
        (90, "Info [EvaluateInvokers] ConvOclDirectFwd: MIOpenConvUni: 0.5 < 20"),
        (7, "Info [FindConvFwdAlgorithm] FW Chosen Algorithm: ConvOclDirectFwd , 0, 0.5"),
        *[(5000, f"Command [LogCmdConvolution] ./bin/{COMMAND}")] * 4,
    ]
    return "".join(f"MIOpen(HIP){elapsed(ms)}: {text}\n" for ms, text in steps)


def costs(result):
    return [(each.name, each.count, each.total_ms, each.estimated) for each in result.searches]


def test_a_text_log_gives_estimates_and_says_so():
    result = rw.timings(text=search())
    (conv,) = result.convolutions
    assert (conv.key, conv.calls, conv.total_ms, conv.runs_as) == (KEY, 4, 2, "ConvOclDirectFwd")
    assert costs(result) == [("Find", 1, 8 * 20.5, True), ("Tuning", 1, 90 * 0.5, True)]
    assert (result.total_ms, result.search_ms, result.estimated, result.findings) == (2, 209, True, [])
    assert str(result).startswith("About 2.000 ms")


def test_the_elapsed_field_gives_wall_time_without_the_applications_gaps():
    result = rw.timings(text=search(lambda ms: f"{ms:8.3f}"))
    assert costs(result) == [("Find", 1, pytest.approx(1000, abs=0.2), False), ("Tuning", 1, 700, False)]
    assert result.search_ms == result.searches[0].total_ms


@pytest.mark.parametrize(
    ("rocm", "naive_ms", "trials_ms"), [("6.1", 20, 20.5), ("6.2", 20, 123), ("7.0", 3000, 6004)]
)
def test_the_runs_of_a_trial_depend_on_the_release(rocm, naive_ms, trials_ms):
    result = rw.timings(text=f"ROCm version: {rocm}.0\n{search(naive_ms=naive_ms)}")
    assert result.searches[0].total_ms == trials_ms


def test_searching_again_for_one_convolution_is_a_finding():
    assert rw.timings(text=search() * 2).findings == []
    (finding,) = rw.timings(text=search() * 3).findings
    assert (finding.cause, "same convolution 3 times" in finding.explanation) == ("repeated-find", True)


def solution(name, phase, times, kernels=None, copies=1):
    listed = kernels and [{"kernel_name": each, "time_executions_ms": own} for each, own in kernels.items()]
    config = {"config_name": name, "time_executions_ms": times, "kernels": listed}
    return json.dumps(
        {"solution": name, "phase": phase, "performance_configs": [config] * copies}, separators=(",", ":")
    )


JSON_LOG = [
    solution("ConvOclDirectFwd", "solver_tuning", [1, 1], copies=500),
    solution("ConvDirectNaiveConvFwd", "unknown", [50, 50]),
    '{"find_time_conv_ms":2500.5,"direction":"forward","environment_variables":{}}',
    solution("GemmFwdRest", "execution", [4, 4], {"Im2d2Col_v2": [1.5, 1.5]}),
    solution("GemmFwdRest", "validation", [90]),
    solution("ConvNotMeasured", "execution", []),
    json.dumps(
        {"performance": {"solution": "91/GemmFwdRest", "db_key": KEY, "results": {"average_time_ms": 4}}}
    ),
]


def test_a_json_log_alone_is_known_as_miopens():
    assert rw.diagnose(text="\n".join(JSON_LOG[1:])).notes == []


def test_a_json_log_with_a_line_longer_than_other_readers_see():
    assert len(JSON_LOG[0]) > 30_000
    result = rw.timings(text="\n".join(JSON_LOG))
    assert [(each.name, each.calls, each.total_ms) for each in result.kernels] == [
        ("GemmFwdRest, outside its listed kernels", 2, 5),
        ("Im2d2Col_v2", 2, 3),
    ]
    assert costs(result) == [("Find", 1, 2500.5, False), ("Tuning", 501, 1100, False)]
    assert [(each.key, each.total_ms, each.runs_as) for each in result.convolutions] == [
        (KEY, 4, "GemmFwdRest")
    ]
    assert ([each.cause for each in result.findings], result.estimated) == (["im2col-fallback"], False)
    assert list(rw.kernels(text="\n".join(JSON_LOG))["duration_ns"]) == [1_500_000] * 2


def test_a_cut_json_line_is_named():
    result = rw.timings(text="\n".join([JSON_LOG[3], JSON_LOG[3][:-30]]))
    assert result.total_ms == 8
    assert "1 line with MIOpen's timings could not be read. The first is <text>:2." in result.notes


def test_a_log_beside_a_profile_adds_its_searches_and_nothing_to_the_total(tmp_path):
    result = rw.timings(write(tmp_path / "stats.csv", stats(("MIOpenConvUni", 4, MS))), text=search())
    assert (result.total_ms, result.estimated, result.search_ms) == (4, False, 209)
    assert (result.convolutions[0].estimated, result.convolutions[0].share) == (True, None)


def test_the_real_find_compile_and_driver_lines():
    result = rw.timings(DATA / "silent-fallback.log")
    assert result.total_ms == 0.093592
    assert costs(result) == [("Find", 1, 639.813, True), ("Compiling", 2, 902.368, False)]


def test_the_real_durations_of_hip_are_host_time():
    result = rw.timings(shared("cases/runtime/r024.log"))
    assert (result.measures, result.kernels) == ("api_calls", [])
    assert (result.api_calls[0].name, result.api_calls[0].total_ms) == ("hipMemcpy", 437.859 + 4.439)


def test_a_json_line_with_a_space_after_its_brace():
    result = rw.timings(text=JSON_LOG[3].replace("{", "{ ", 1))
    assert [(each.calls, each.total_ms) for each in result.kernels] == [(2, 5), (2, 3)]
    assert not any("could not be read" in note for note in result.notes)


def test_a_convolution_of_a_type_that_the_driver_lacks():
    key = KEY.replace("FP32", "FP64")
    (conv,) = rw.timings(text=JSON_LOG[-1].replace(KEY, key)).convolutions
    assert (conv.key, conv.command, conv.total_ms) == (key, None, 4)
