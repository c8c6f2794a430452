import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocwidgets import InputError
from rocwidgets.common.integers import ceil_div, parse_integer, round_up


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("2**32", 2**32),
        ("4*1024^3", 2**32),
        ("2^64 − 1", 2**64 - 1),
        ("(1 << 32) // 4", 2**30),
        (" 4,194,304 ", 4_194_304),
        ("4\u202f194\u202f304", 4_194_304),
        ("4_194_304", 4_194_304),
        ("4 × 1,024", 4096),
        ("0x400", 1024),
        ("007", 7),
        ("1e23", 10**23),
        ("0.0", 0),
        (1024.0, 1024),
        (np.uint64(2**64 - 1), 2**64 - 1),
    ],
)
def test_numbers_as_people_type_them(typed, number):
    assert parse_integer(typed, "n") == number


@pytest.mark.parametrize(
    "typed",
    ["", "1.5", "1,5", "12,34", "7/2", "1/0", "9**9**9", "1<<999", "1e999", "2**-1", "nan", "len('a')", "1\0", "(" * 150, "9" * 5000, True, None, [1]],
    ids=lambda typed: repr(typed)[:12],
)  # fmt: skip
def test_anything_else_is_refused_in_one_line(typed):
    with pytest.raises(InputError, match=r"^n: .* is not a whole number") as caught:
        parse_integer(typed, "n")
    assert caught.value.field == "n"


def test_bounds_are_inclusive():
    assert [parse_integer(n, "n", minimum=1, maximum=9) for n in (1, 9)] == [1, 9]
    for number, words in [(0, "at least 1"), (10, "at most 9")]:
        with pytest.raises(InputError, match=words):
            parse_integer(number, "n", minimum=1, maximum=9)


@given(st.integers(0, 2**64), st.sampled_from(["{}", "{:,}", "{:_}", "{:#x}"]))
def test_every_64_bit_number_stays_exact(number, form):
    assert parse_integer(form.format(number), "n") == number


@given(st.text("0129ex.,_ *^/()<-+j", max_size=12))
def test_no_text_crashes(text):
    with contextlib.suppress(InputError):
        assert type(parse_integer(text, "n")) is int


def test_rounding():
    assert [(ceil_div(n, 256), round_up(n, 256)) for n in (0, 1, 256, 257)] == [
        (0, 0),
        (1, 256),
        (1, 256),
        (2, 512),
    ]
