import pytest

from rocwidgets import InputError
from rocwidgets.common.sizes import parse_sizes


@pytest.mark.parametrize(
    ("typed", "sizes"),
    [
        (64, (64,)),
        ([64, "2**2"], (64, 4)),
        ("4,194,304", (4_194_304,)),
        ("65,536", (65_536,)),
        ("4*1,024", (4096,)),
        ("0x400", (1024,)),
        ("(2**32 - 256) // 256", (2**24 - 1,)),
        ("10X4", (10, 4)),
        ("0 x 0", (0, 0)),
        ("4,194,303 × 2", (4_194_303, 2)),
        ("4,194,303, 2", (4_194_303, 2)),
        ("64,4,1", (64, 4, 1)),
        ("64,128,1", (64, 128, 1)),
        ("1024,256", (1024, 256)),
        ("dim3(256,256)", (256, 256)),
        ("{4194304,1,1}", (4_194_304, 1, 1)),
        ("(64,)", (64,)),
    ],
)
def test_sizes_as_people_type_them(typed, sizes):
    assert parse_sizes(typed, "grid") == sizes


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("256,256", "write 256 x 256 or 256256"),
        ("128 128 128", "write 128 x 128 x 128 or 128128128"),
        ("1,024,1", "commas .* are unclear"),
        ("64 x", "not a whole number"),
        (b"64", "not a whole number"),
    ],
)
def test_what_could_be_misread_is_refused(typed, words):
    with pytest.raises(InputError, match=words):
        parse_sizes(typed, "grid")
