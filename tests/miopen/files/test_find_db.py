import pytest

from rocwidgets import InputError
from rocwidgets.miopen.files.find_db import Timing, parse_record

KEY = "64-56-56-3x3-64-56-56-16-1x1-1x1-1x1-0-NCHW-FP16-F"
ITEM = "GemmFwdRest:0.5,3612672,miopenConvolutionFwdAlgoGEMM"


@pytest.mark.parametrize(
    "item", [ITEM, ITEM + ";\r\n", "miopenConvolutionFwdAlgoGEMM:GemmFwdRest,0.5,3612672,rocBlas,not used"]
)
def test_old_and_new_items_read_alike(item):
    record = parse_record(f"{KEY}={item}")
    assert record.timings == [Timing("GemmFwdRest", 0.5, 3612672, "miopenConvolutionFwdAlgoGEMM")]
    assert record.problem.to_key() == KEY


def test_the_fastest_that_ran_is_chosen_whatever_the_order():
    slow, unrun = ITEM.replace("GemmFwdRest:0.5", "Slow:9"), ITEM.replace("GemmFwdRest:0.5", "Unrun:-1")
    assert parse_record(f"{KEY}={slow};{unrun};{ITEM}").chosen.solver == "GemmFwdRest"


@pytest.mark.parametrize(
    "line",
    [
        *(KEY, f"={ITEM}", f"{KEY}=", f"{KEY[9:]}={ITEM}", f"{KEY}={ITEM[:20]}"),
        *(f"{KEY}={ITEM.replace('0.5', 'nan')}", f"{KEY}={ITEM.replace('3612672', '-1')}"),
        f"{KEY}=Gemm{KEY}={ITEM}",
    ],
)
def test_malformed_records_are_refused(line):
    with pytest.raises(InputError):
        parse_record(line)
