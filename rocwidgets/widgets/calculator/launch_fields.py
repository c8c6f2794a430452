"""A launch as rows of fields."""

import contextlib

from rocwidgets.common.errors import InputError
from rocwidgets.hip.launching.launch import parse_dimensions
from rocwidgets.hip.launching.terms import Triple, format_triple
from rocwidgets.widgets.calculator import fields
from rocwidgets.widgets.calculator.fields import Field

LAUNCH = [
    Field("elements", "Elements", width="medium", hint="or give a grid"),
    Field("grid", "Grid", width="medium", hint="follows the elements"),
    Field("block", "Block", width="medium"),
    Field("shared_bytes", "Dynamic LDS bytes", width="medium"),
    Field("api", "API", "choice", "wide", starts_row=True),
    fields.CARD,
    fields.RELEASE,
]
KERNEL = [
    Field("code_object", "Code object path", width="wide", hint=".hsaco, .co or a library"),
    Field("upload", "Or upload one", "file", "medium"),
    Field("kernel", "Kernel", "choice", "wide"),
]
RESOURCES = [
    Field("vgprs", "VGPRs", starts_row=True),
    Field("agprs", "AGPRs"),
    Field("sgprs", "SGPRs"),
    Field("lds_bytes", "Static LDS bytes"),
    Field("launch_bounds", "Launch bounds"),
    Field("wavefront", "Wavefront", "choice"),
    Field("cu_mode", "RDNA mode", "choice"),
]


def sizes_text(sizes: Triple) -> str:
    """Digits are grouped only where that reads back the same: `100,100` could be two sizes."""
    text = format_triple(sizes)
    with contextlib.suppress(InputError):
        if parse_dimensions(text, "grid") == sizes:
            return text
    return text.replace(",", "")
