import pytest

from rocwidgets.miopen.files.names import target_in_file_name, version_in_file_name


@pytest.mark.parametrize(
    ("name", "target", "version"),
    [
        ("gfx1030_36.HIP.2_18_0_abc.ufdb.txt", "gfx1030", "2.18.0"),
        ("gfx90878.OpenCL.2_12_0.ufdb.txt", "gfx908", "2.12.0"),
        ("/opt/rocm/share/miopen/db/gfx942130.HIP.fdb.txt", "gfx942", None),
        ("gfx90a6e_xnack.ukdb", "gfx90a", None),
        ("gfx110060.ukdb", "gfx1100", None),
        ("miopen.udb", None, None),
    ],
)
def test_file_names(name, target, version):
    assert (target_in_file_name(name), version_in_file_name(name)) == (target, version)
