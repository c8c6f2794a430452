import pytest

from rocwidgets.hip.mangling import readable_name


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN2at6native4fillIfEEvT_", "at::native::fill"),
        ("_ZNK3c105Error4whatEv", "c10::Error::what"),
        ("_ZN12_GLOBAL__N_14fillEv", "fill"),
        ("_ZL4fill5Shape", "fill"),
        ("_Z9", "_Z9"),
        ("fill", "fill"),
    ],
)
def test_a_mangled_name_is_shown_without_its_arguments(symbol, name):
    assert readable_name(symbol) == name
