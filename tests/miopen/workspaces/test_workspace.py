import re

import pytest
from hypothesis import given, settings

import rocwidgets as rw
from rocwidgets.hip.devices import find_device
from rocwidgets.hip.releases import Release
from rocwidgets.miopen.files.find_db import parse_record
from rocwidgets.miopen.files.names import target_in_file_name
from rocwidgets.miopen.workspaces.sizing import size_up
from rocwidgets.miopen.workspaces.solvers import solvers
from rocwidgets.miopen.workspaces.workspace import solver_row
from tests.support import needs
from tests.support.convolutions import REPORTED, convolutions, records

SMALL = "-n 2 -c 3 -H 9 -W 9 -k 5"  # 486 inputs, 135 weights, 490 outputs
NHWC_FORWARD = "ConvAsmImplicitGemmGTCDynamicFwdXdlopsNHWC"


def row(problem, solver, **where):
    return next(row for row in size_up(problem, **where).solvers if row.solver == solver)


def test_every_recorded_workspace_matches():
    releases = {"3.1": "6.1", "3.2": "6.2", "": None}
    wrong = [
        record
        for record in records()
        if rw.workspace_bytes(record["key"], record["solver"], releases[record["miopen_version"]])
        != int(record["workspace_bytes"])
    ]
    assert (len(records()), wrong) == (20_000, [])


def test_no_recorded_solver_is_called_not_applicable():
    cards = {source: find_device(target_in_file_name(source)) for source in {r["source"] for r in records()}}
    for record in records():
        problem, solver = rw.Convolution.parse(record["key"]), solvers()[record["solver"]]
        assert problem.directions in solver.directions, record
        found = solver_row(solver, problem, Release(6, 2), cards[record["source"]])
        assert found.status != "not applicable", (record, found.reason)


@pytest.mark.parametrize("name", ["gfx906_64.OpenCL", "gfx1030_36.HIP", "gfx90a68.HIP", "gfx942130.HIP"])
def test_the_excerpts_parse_whole_and_match(name):
    lines = needs.shared(f"data/find-db/{name}.fdb.txt").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 200
    for problem, timings in map(parse_record, lines):
        for timing in timings:
            sizes = {rw.workspace_bytes(problem, timing.solver, rocm) for rocm in ("6.1", "6.2")}
            assert timing.workspace_bytes in sizes or (sizes, timing.solver) == (
                {None},
                "ConvMlirIgemmWrWXdlops",
            )


@pytest.mark.parametrize(
    ("problem", "solver", "rocm", "expected"),
    [
        (REPORTED, "GemmFwdRest", "6.2", 7_120_659_456),
        (REPORTED, "GemmWrwUniversal", None, 7_120_659_456),
        (REPORTED, "gemm", "3.5", 7_120_659_456),
        (REPORTED, "ConvDirectNaiveConvFwd", None, 0),
        (REPORTED, "ConvFromTheFuture", None, None),
        (REPORTED, "ConvMlirIgemmWrWXdlops", None, None),
        (REPORTED, "ConvWinoFuryRxS<2-3>", None, 2048),
        (f"convint8 {SMALL}", "GemmFwdRest", None, 2 * 3 * 9 * 49),
        (f"convint8 {SMALL} -y 1 -x 1", "GemmFwd1x1_0_1_int8", None, 3 * 81),
        ("3-9-9-1x1-5-5-5-2-0x0-2x2-1x1-0-NCHW-INT8INT8INT32-F", "GemmFwd1x1_0_2", None, 50 * (6 + 20)),
        (f"conv {SMALL} -m trans -F 1", "GemmBwdRest", None, 4 * 5 * 9 * 81),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "4.3", None),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "4.5", 0),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "5.0", 2224 + 1960),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "5.1", 2560 + 2048),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "5.2", 2560 + 1960),
        (f"convfp16 {SMALL}", NHWC_FORWARD, 6.1, 2560 + 1960),
        (f"convfp16 {SMALL}", NHWC_FORWARD, "6.2", 2560 + 2048),
        (f"convfp16 {SMALL}", "ConvHipImplicitGemmGroupFwdXdlops", None, 2560),
        (f"convfp16 {SMALL}", "ConvHipImplicitGemmGroupWrwXdlops", None, 2560 + 2048),
        (f"convfp16 {SMALL} -I NHWC -f NHWC -O NHWC", "ConvHipImplicitGemmGroupWrwXdlops", None, 1944),
        (f"convfp16 {SMALL}", "ConvHipImplicitGemmBwdDataV1R1Xdlops", None, 1944),
        (f"convfp16 {SMALL} -u 3 -v 3", "ConvHipImplicitGemmBwdDataV1R1Xdlops", None, 0),
    ],
)
def test_formulas_worked_by_hand(problem, solver, rocm, expected):
    assert rw.workspace_bytes(problem, solver, rocm=rocm) == expected


@settings(max_examples=40)
@given(convolutions())
def test_the_working_shown_comes_to_the_size(conv):
    functions = {"align256": lambda n: -(-n // 256) * 256, "ceil": lambda n, by: -(-n // by), "max": max}
    for found in size_up(conv).solvers:
        if found.formula.count(" = ") == 2:
            filled = re.sub(r"(?<=\d),(?=\d)", "", found.formula.split(" = ")[1])
            filled = re.sub(r"⌈(\d+)/(\d+)⌉", r"ceil(\1, \2)", filled)
            python = filled.replace("·", "*").replace("²", "**2").replace("/", "//")
            assert eval(python, functions) == found.workspace_bytes, found


@pytest.mark.parametrize(
    ("problem", "solver", "where", "status", "reason"),
    [
        (REPORTED, "GemmFwdRest", {"device": "MI250X"}, "applicable", ""),
        (REPORTED, "GemmFwdRest", {}, "applicable", "if within 85% of the card's memory"),
        (REPORTED, "GemmFwdRest", {"device": "MI8"}, "not applicable", "over the cap of 3,650,722,201 bytes"),
        (f"{REPORTED} -H 1800 -W 1800", "GemmFwdRest", {}, "not applicable", "over the cap of 7,287,183,769 bytes"),
        ("conv -y 1 -x 1 -F 1", "GemmFwdRest", {}, "not applicable", "GemmFwd1x1_0_1 takes this shape"),
        (f"{REPORTED} -I NHWC -f NHWC -O NHWC", "GemmFwdRest", {"rocm": 6.2}, "not applicable", "needs the default layout"),
        (REPORTED, "fft", {}, "not applicable", "needs FP32"),
        (REPORTED, NHWC_FORWARD, {"device": "gfx1030"}, "not applicable", "not for gfx1030"),
        (REPORTED, NHWC_FORWARD, {}, "depends on the GPU", "known on gfx908, gfx90a, gfx94x, gfx95x"),
        (REPORTED, NHWC_FORWARD, {"device": "gfx90a"}, "depends on the GPU", ""),
        ("conv -y 7 -x 1 -F 4", "ConvWinograd3x3MultipassWrW<1-1-7-2>", {"device": "gfx906"}, "depends on the GPU", ""),
        ("conv -F 4", "ConvWinograd3x3MultipassWrW<1-1-7-2>", {}, "not applicable", "needs a 1×7 or 7×1 filter"),
    ],
)  # fmt: skip
def test_applicability_claims_no_more_than_is_known(problem, solver, where, status, reason):
    found = row(problem, solver, **where)
    assert (found.status, found.reason) == (status, reason)


@pytest.mark.parametrize(
    ("base", "direction", "solver", "applies"),
    [
        ("conv", 1, "GemmFwdRest", [False, True, True]),
        ("conv", 4, "GemmWrwUniversal", [False, False, True]),
        ("convfp16 -c 256", 1, "GemmFwdRest", [False, False, True]),
    ],
)
def test_the_cap_doubles_for_fp32_in_6_2_and_goes_in_7_11(base, direction, solver, applies):
    problem = f"{base.split()[0]} -n 1 -c 128 -H 1760 -W 1760 -F {direction} {base.partition(' ')[2]}"
    assert [
        row(problem, solver, rocm=rocm).status == "applicable" for rocm in ("6.1", "6.2", "7.11")
    ] == applies


def test_a_stride_2_solver_over_its_cap_passes_the_problem_on():
    problem = "conv -n 4096 -c 256 -k 256 -H 64 -W 64 -y 1 -x 1 -u 2 -v 2 -F 1"
    assert [row(problem, name).status for name in ("GemmFwd1x1_0_2", "GemmFwdRest")] == [
        "not applicable",
        "applicable",
    ]


@pytest.mark.parametrize(
    ("solver", "device", "expected"),
    [
        (NHWC_FORWARD, "MI355X", ("depends on the GPU", "")),
        (NHWC_FORWARD, "gfx950:xnack+", ("not applicable", "needs xnack off, and no BF16 on gfx908")),
        (NHWC_FORWARD.replace("Fwd", "Bwd"), "MI355X", ("depends on the GPU", "unverified on gfx950")),
        ("ConvHipImplicitGemmGroupFwdXdlops", "9070 XT", ("depends on the GPU", "")),
        ("ConvHipImplicitGemmGroupFwdXdlops", "780M", ("not applicable", "not for gfx1103")),
        ("ConvHipImplicitGemmFwdXdlops", "MI250X", ("depends on the GPU", "removed from recent MIOpen")),
    ],
)
def test_the_cards_that_the_xdlops_solvers_take(solver, device, expected, cli):
    rows = cli("workspace", "convfp16 -F 0", "--device", device, "--json").json["solvers"]
    assert [(row["status"], row["reason"]) for row in rows if row["solver"] == solver] == [expected]


@pytest.mark.parametrize("solver", [None, 91, ["GemmFwdRest"]])
def test_a_solver_that_is_no_name_is_refused(solver):
    with pytest.raises(rw.InputError, match="solver must be a name"):
        rw.workspace_bytes(REPORTED, solver)
