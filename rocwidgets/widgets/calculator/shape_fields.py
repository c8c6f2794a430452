"""A convolution as a row of fields, and back."""

from collections.abc import Mapping
from typing import Any

from rocwidgets.common.integers import parse_integer
from rocwidgets.common.sizes import parse_sizes
from rocwidgets.miopen.convolution import (
    CHANNELS_LAST,
    DEFAULT_LAYOUTS,
    ELEMENT_BYTES,
    Convolution,
    Sizes,
)
from rocwidgets.widgets.calculator.fields import Choices, Field, choices

FIELDS = [
    Field("batch", "Batch"),
    Field("in_channels", "Input channels"),
    Field("out_channels", "Output channels"),
    Field("input_size", "Input size", width="medium"),
    Field("filter_size", "Filter size"),
    Field("padding", "Padding"),
    Field("stride", "Stride"),
    Field("dilation", "Dilation"),
    Field("groups", "Groups"),
    Field("dtype", "Data type", "choice", starts_row=True),
    Field("layouts", "Layout", "choice"),
    Field("directions", "Passes", "choice", "medium"),
    Field("transposed", "Mode", "choice"),
]
NAMES = {field.name for field in FIELDS}

_COUNTS = ("batch", "in_channels", "out_channels", "groups")
# Each with the value that a new depth axis takes.
_PER_AXIS = {"filter_size": 1, "padding": 0, "stride": 1, "dilation": 1}
_PASSES = {
    "F": "forward",
    "B": "backward data",
    "W": "backward weights",
    "FB": "forward + data",
    "FW": "forward + weights",
    "BW": "both backward",
    "FBW": "all three",
}


def texts_of(conv: Convolution) -> dict[str, str]:
    texts = {name: str(getattr(conv, name)) for name in (*_COUNTS, "dtype", "directions")}
    texts |= {name: " x ".join(map(str, getattr(conv, name))) for name in ("input_size", *_PER_AXIS)}
    layouts = conv.layouts[0] if len(set(conv.layouts)) == 1 else "-".join(conv.layouts)
    return texts | {"layouts": layouts, "transposed": "transposed" if conv.transposed else "plain"}


def choices_for(conv: Convolution) -> dict[str, Choices]:
    rank = len(conv.input_size)
    return {
        "dtype": choices(list(ELEMENT_BYTES)),
        "layouts": choices([DEFAULT_LAYOUTS[rank], CHANNELS_LAST[rank]]),
        "directions": choices(_PASSES),
        "transposed": choices(["plain", "transposed"]),
    }


def edited(conv: Convolution, typed: Mapping[str, str]) -> Convolution:
    """One number stands for every axis. An input size of another rank brings the other fields with it."""
    changes: dict[str, Any] = {name: typed[name] for name in ("dtype", "directions") if name in typed}
    changes |= {name: parse_integer(typed[name], name, minimum=1) for name in _COUNTS if name in typed}
    rank = len(conv.input_size)
    if "input_size" in typed:
        changes["input_size"] = _sizes(typed, "input_size", rank)
    if len(changes.get("input_size", conv.input_size)) != rank:
        rank = len(changes["input_size"])
        changes |= {name: (filler, *getattr(conv, name))[-rank:] for name, filler in _PER_AXIS.items()}
        last = conv.is_channels_last and rank in CHANNELS_LAST
        changes |= {"layouts": (CHANNELS_LAST[rank],) * 3 if last else (), "output_padding": ()}
    changes |= {name: _sizes(typed, name, rank) for name in _PER_AXIS if name in typed}
    if "layouts" in typed:
        changes["layouts"] = tuple(typed["layouts"].split("-") * 3)[:3]
    if "dtype" in typed:
        changes["other_dtypes"] = ()
    if "transposed" in typed:
        changes["transposed"] = typed["transposed"] == "transposed"
    if typed.keys() & {"transposed", "stride"}:
        changes["output_padding"] = ()  # it has no field, and must stay below the stride
    return conv.resized(**changes)


def _sizes(typed: Mapping[str, str], name: str, rank: int) -> Sizes:
    sizes = parse_sizes(typed[name], name)
    return sizes * rank if len(sizes) == 1 else sizes
