"""One AMDGPU ELF code object: its target and its kernels. No size in the file is trusted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import msgpack

from rocwidgets.hip.code.elf import check_elf, is_gpu_elf, read_header, read_notes, read_sections
from rocwidgets.hip.code.file_parts import MAX_READ, DamagedError, Window, section_content
from rocwidgets.hip.kernels import Argument, Kernel
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.hip.targets import TARGET_PATTERN, processor, processors

UNKNOWN_TARGET = "unknown"

_MAX_NOTES = 4096
_METADATA_NOTE = (32, b"AMDGPU\0")
_FEATURE_SIGNS = {2: "-", 3: "+"}
_METADATA_LIMITS = {"max_buffer_size": MAX_READ, "max_array_len": 4096, "max_map_len": 256}


@dataclass(frozen=True)
class CodeObject:
    target: str
    size: int
    version: int
    kernels: list[Kernel] = field(default_factory=list)


def read_code_object(window: Window, kernel_limit: int) -> CodeObject:
    check_elf(window)
    if not is_gpu_elf(window):
        raise DamagedError("foreign", "an ELF file, but not for an AMD GPU")
    header = read_header(window)
    version = header.abi_version + 2
    try:
        target = _target(header.flags, version) or _stated_target(window)
        kernels = [_kernel(entry, target) for entry in islice(_metadata_kernels(window), kernel_limit)]
    except (msgpack.UnpackException, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedError("corrupt", f"its kernel metadata cannot be read ({error!s:.80})") from None
    return CodeObject(target, window.size, version, kernels)


def _target(flags: int, version: int) -> str | None:
    """The target that the header's flags name. None for a GPU that the table of processors lacks."""
    name = next((known.name for known in processors().values() if known.elf_flag == flags & 0xFF), None)
    if name is None:
        return None
    if version < 4:  # Each feature has one bit, which says that it is on.
        features = [f"{key}+" for key, bit in (("sramecc", 0x200), ("xnack", 0x100)) if flags & bit]
    else:
        settings = {"sramecc": flags >> 10 & 3, "xnack": flags >> 8 & 3}
        features = [key + _FEATURE_SIGNS[bits] for key, bits in settings.items() if bits in _FEATURE_SIGNS]
    return ":".join([name, *features])


def _stated_target(window: Window) -> str:
    """The target that the metadata names, for a GPU newer than the table of processors."""
    for reader in _metadata_values(window, "amdhsa.target"):
        if stated := re.search(f"{TARGET_PATTERN}$", reader.unpack()):
            return stated[0]
    return UNKNOWN_TARGET


def _metadata_kernels(window: Window) -> Iterator[dict[str, Any]]:
    # One kernel at a time: a library's whole note is many times larger as Python objects.
    for reader in _metadata_values(window, "amdhsa.kernels"):
        for _ in range(reader.read_array_header()):
            yield reader.unpack()


def _metadata_values(window: Window, key: str) -> Iterator[Any]:
    """For each metadata note that has `key`, a reader whose next item is that key's value."""
    for note in _metadata_notes(window):
        reader = msgpack.Unpacker(note, read_size=2**16, **_METADATA_LIMITS)
        for _ in range(reader.read_map_header()):
            if reader.unpack() == key:
                yield reader
                break
            reader.skip()


def _metadata_notes(window: Window) -> Iterator[Window]:
    sections = [section for section in read_sections(window) if section.kind == "SHT_NOTE"]
    notes = (note for section in sections for note in read_notes(section_content(window, section)))
    return (content for label, content in islice(notes, _MAX_NOTES) if label == _METADATA_NOTE)


def _kernel(entry: dict[str, Any], target: str) -> Kernel:
    def count(key: str, default: int = 0) -> int:
        return _count(entry.get(key, default))

    agprs = count(".agpr_count")
    # With one register file, .vgpr_count already includes the AGPRs.
    included = agprs if target != UNKNOWN_TARGET and processor(target).has_unified_registers else 0
    return Kernel(
        name=str(entry[".name"]),
        target=target,
        vgprs=_count(count(".vgpr_count") - included),
        agprs=agprs,
        sgprs=count(".sgpr_count"),
        lds_bytes=count(".group_segment_fixed_size"),
        scratch_bytes=count(".private_segment_fixed_size"),
        vgpr_spills=count(".vgpr_spill_count"),
        sgpr_spills=count(".sgpr_spill_count"),
        launch_bounds=count(".max_flat_workgroup_size", MAX_WORKGROUP_SIZE),
        wavefront=count(".wavefront_size", 64),
        cu_mode=not count(".workgroup_processor_mode", 1),
        uniform_groups=bool(count(".uniform_work_group_size")),
        arguments=tuple(
            Argument(
                str(item.get(".name", "")),
                str(item[".value_kind"]),
                _count(item[".offset"]),
                _count(item[".size"]),
            )
            for item in entry.get(".args", ())
            if not item[".value_kind"].startswith("hidden")
        ),
    )


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(f"{value!r:.20} is not a count")
    return int(value)
