import pytest

from rocwidgets.common.units import counted, exact_bytes, format_bytes


@pytest.mark.parametrize(
    ("size", "words"),
    [(0, "0 bytes"), (1, "1 byte"), (1023, "1,023 bytes"), (1024, "1.00 KiB"), (-(2**32), "-4.00 GiB"), (2**64, "16.00 EiB")],
)  # fmt: skip
def test_sizes_in_words(size, words):
    assert format_bytes(size) == words


def test_exact_sizes_and_counts():
    assert [exact_bytes(512), exact_bytes(7_120_659_456)] == ["512 bytes", "7,120,659,456 bytes (6.63 GiB)"]
    assert [counted(n, "launch", "launches") for n in (1, 2048)] == ["1 launch", "2,048 launches"]
