import pytest

import rocwidgets as rw
from tests.support.needs import DATA, shared

COMMAND = "MIOpen(HIP): Command [{}] ./bin/MIOpenDriver convfp16 -n 1 -c 128 -H {size} -W {size} -k 16 -y 3 -x 3 -F 1\n"


def test_each_distinct_convolution_once_with_its_count_workspace_hazard_and_choice():
    small, large = (COMMAND.format("LogCmdConvolution", size=size) for size in (64, 1760))
    find = (
        COMMAND.format("LogCmdFindConvolution", size=64)
        + "MIOpen(HIP): Info [F] FW Chosen Algorithm: ConvBinWinogradRxSf2x3g1 , 0, 0.25\n"
    )
    frame = rw.convolutions(text=find + small * 3 + large * 2, rocm="5.1")
    assert frame[["count", "workspace_bytes", "hazard"]].values.tolist() == [
        [2, 7120659456, "index-overflow"],
        [3, 0, ""],
    ]
    assert frame.loc[1, ["solver", "time_ms"]].tolist() == ["ConvBinWinogradRxSf2x3g1", 0.25]


def test_a_choice_goes_to_its_own_ranks_convolution():
    lines = [
        f"{rank}: " + COMMAND.format("LogCmdFindConvolution", size=size) for rank, size in enumerate((64, 32))
    ]
    frame = rw.convolutions(
        text="".join(lines) + "0: MIOpen(HIP): Info [F] FW Chosen Algorithm: GemmFwdRest , 9, 1.5\n"
    )
    assert frame["solver"].tolist() == ["GemmFwdRest", None]


def test_a_driver_run_gives_its_solver_and_time():
    (row,) = rw.convolutions(DATA / "im2col-overflow-fixed.log", rocm="6.2").to_dict("records")
    assert (row["solver"], row["time_ms"], row["hazard"]) == ("GemmFwdRest", 23.399267, "")


def test_tensors_that_do_not_fit_the_card_are_an_error(cli, tmp_path):
    (tmp_path / "log").write_text(COMMAND.format("LogCmdConvolution", size=8000))
    assert [
        cli("workspace", tmp_path / "log", "--device", card).status for card in ("RX 7600", "MI300X")
    ] == [1, 0]


@pytest.mark.parametrize("name", ["gfx906_64.OpenCL", "gfx1030_36.HIP", "gfx90a68.HIP", "gfx942130.HIP"])
def test_a_find_db_gives_a_row_for_each_record(name):
    frame = rw.convolutions(shared(f"data/find-db/{name}.fdb.txt"))
    assert (len(frame), frame["solver"].notna().all(), frame["time_ms"].notna().all()) == (200, True, True)
