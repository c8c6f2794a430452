"""The kernel that a launch runs: picked from a binary, typed in, or both."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from rocwidgets.common.errors import InputError, unreadable
from rocwidgets.common.files import StrPath
from rocwidgets.common.integers import parse_integer
from rocwidgets.hip.devices import Device, find_device
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.hip.targets import processors, runs_on

if TYPE_CHECKING:
    from rocwidgets.hip.code.binaries import Binary

RESOURCES = ("vgprs", "agprs", "sgprs", "lds_bytes", "launch_bounds", "wavefront", "cu_mode")
_NAMES_LISTED = 5


def kernels_in_file(path: StrPath) -> list[Kernel]:
    file = os.path.expanduser(path)  # noqa: PTH111 - Path's raises on an unknown user
    if not os.path.isfile(file):  # noqa: PTH113 - opening a pipe would block for ever
        raise InputError(f"code_object: {path} is not a file", "code_object")
    try:
        with Path(file).open("rb") as stream:
            return kernels_in(stream, str(path))
    except OSError as error:
        raise InputError(str(unreadable(path, error)), "code_object") from None


def kernels_in(stream: IO[bytes], name: str) -> list[Kernel]:
    from rocwidgets.hip.code.binaries import read_binary  # Its libraries are slow to import.

    binary = read_binary(stream)
    if not binary.kernels:
        raise InputError(f"code_object: {name} holds no kernel: {_why_no_kernel(binary)}", "code_object")
    return binary.kernels


def _why_no_kernel(binary: "Binary") -> str:
    if binary.damage:
        return str(binary.damage)
    if binary.is_packed:
        return "its GPU code is in .kpack archives"
    if binary.has_unlisted_kernels:
        return "its GPU code is too large to unpack"
    if binary.objects:
        return "its GPU code has only functions or data"
    return "its GPU code is still bitcode or SPIR-V" if binary.targets else "it has no GPU code"


def kernel_label(kernel: Kernel) -> str:
    return f"{kernel.name} ({kernel.target})"


def pick_kernel(kernels: Sequence[Kernel], name: str | None, device: Device | None) -> Kernel:
    """By name or label, or else the first. One that runs on `device` is preferred."""
    named = [kernel for kernel in kernels if not name or name in (kernel.name, kernel_label(kernel))]
    if not named:
        names = list(dict.fromkeys(kernel.name for kernel in kernels))
        listed = ", ".join(names[:_NAMES_LISTED]) + (", ..." if len(names) > _NAMES_LISTED else "")
        hint = f"the code object has {listed}" if names else "give a code object to pick it from"
        raise InputError(f"kernel: {str(name)[:60]!r} was not found; {hint}", "kernel")
    return next((kernel for kernel in named if device and runs_on(kernel.target, device.target)), named[0])


def device_for(kernel: Kernel, device: Device | None = None) -> Device | None:
    """`device` if the kernel runs on it, or else a bare target that it does run on."""
    if not kernel.target or (device and runs_on(kernel.target, device.target)):
        return device
    fitting = [name for name in processors() if "generic" not in name and runs_on(kernel.target, name)]
    return find_device(fitting[0]) if fitting else device


def with_resources(kernel: Kernel, resources: Mapping[str, object]) -> Kernel:
    """A copy with the typed figures in place of its own. None leaves a figure as it is."""
    parsed: dict[str, Any] = {}
    for name in RESOURCES:
        if (value := resources.get(name)) is None:
            continue
        if name == "cu_mode":
            parsed[name] = bool(value)
        elif name == "launch_bounds":
            parsed[name] = parse_integer(value, name, minimum=1, maximum=MAX_WORKGROUP_SIZE)
        else:
            parsed[name] = parse_integer(value, name)
    return replace(kernel, **parsed)
