"""One AMDGPU ELF code object: its target and its kernels. No size in the file is trusted."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any, Literal

import msgpack
from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.elffile import ELFFile

from rocwidgets.common.units import MIB
from rocwidgets.hip.kernels import MAX_WORKGROUP_SIZE, Argument, Kernel
from rocwidgets.hip.occupancy import has_unified_registers
from rocwidgets.hip.targets import processor, processors

ELF_MAGIC = b"\x7fELF"
MAX_READ = 48 * MIB
ELF_ERRORS = (ELFError, ConstructError, ValueError, OverflowError, AssertionError)

_HEADER = struct.Struct("<4sBBBBB7xHH4x16xQI6xHH2x")
_AMDGPU_MACHINE = 224
_METADATA_NOTE = 32
_FEATURE_SIGNS = {2: "-", 3: "+"}

Damage = Literal["empty", "truncated", "foreign", "corrupt"]


class DamagedError(Exception):
    def __init__(self, kind: Damage, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


@dataclass(frozen=True)
class CodeObject:
    target: str
    size: int
    version: int | None = None
    """None where only the bundle's index was read."""
    kernels: list[Kernel] = field(default_factory=list)


class Window(io.RawIOBase):
    """Part of a file as a file, so that nothing inside it can reach outside or ask for a huge read."""

    def __init__(self, stream: IO[bytes] | "Window", start: int, size: int) -> None:
        self._stream, self._start, self.size, self._position = stream, start, size, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self.size)[whence])
        return self._position

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(0, self.size - self._position)
        wanted = left if size < 0 else min(size, left)
        if wanted > MAX_READ:
            raise DamagedError(
                "corrupt", f"a header asks for {wanted:,} bytes at once; the limit is {MAX_READ:,}"
            )
        if not wanted:
            return b""
        self._stream.seek(self._start + self._position)
        data = self._stream.read(wanted)
        self._position += len(data)
        return data

    def peek_at(self, offset: int, size: int) -> bytes:
        self.seek(offset)
        return self.read(size)


def window_on(data: bytes) -> Window:
    return Window(io.BytesIO(data), 0, len(data))


def is_gpu_elf(window: Window) -> bool:
    head = window.peek_at(0, 20)
    return head.startswith(ELF_MAGIC) and head[18:] == _AMDGPU_MACHINE.to_bytes(2, "little")


def check_elf(window: Window) -> None:
    """Raises DamagedError unless this is a whole ELF file. The linker puts the section table last."""
    head = window.peek_at(0, _HEADER.size)
    if not head:
        raise DamagedError("empty", "0 bytes")
    if not ELF_MAGIC.startswith(head[:4]):
        raise DamagedError("foreign", f"not ELF: it starts with {head[:4].hex(' ')}")
    if len(head) < _HEADER.size:
        raise DamagedError("truncated", f"{window.size} bytes, less than an ELF header")
    *_, sections_at, _, entry_size, entries = _HEADER.unpack(head)
    if head[4:6] != b"\x02\x01":
        raise DamagedError("foreign", "not a 64-bit little-endian ELF file")
    if window.size < (end := sections_at + entry_size * entries):
        raise DamagedError("truncated", f"{window.size:,} of {end:,} bytes")


def read_code_object(window: Window, kernel_limit: int) -> CodeObject:
    check_elf(window)
    if not is_gpu_elf(window):
        raise DamagedError("foreign", "an ELF file, but not for an AMD GPU")
    fields = _HEADER.unpack(window.peek_at(0, _HEADER.size))
    version = fields[5] + 2
    target = _target(fields[9], version)
    try:
        kernels = [_kernel(entry, target) for entry in islice(_metadata_kernels(window), kernel_limit)]
    except (*ELF_ERRORS, msgpack.UnpackException, KeyError, TypeError, AttributeError) as error:
        raise DamagedError("corrupt", f"its kernel metadata cannot be read ({error!s:.80})") from None
    return CodeObject(target, window.size, version, kernels)


def _target(flags: int, version: int) -> str:
    chip = flags & 0xFF
    name = next(
        (known.name for known in processors().values() if known.elf_flag == chip), f"unknown-{chip:#x}"
    )
    if version < 4:
        return name + ":sramecc+" * bool(flags & 0x200) + ":xnack+" * bool(flags & 0x100)
    settings = {"sramecc": flags >> 10 & 3, "xnack": flags >> 8 & 3}
    return name + "".join(f":{key}{_FEATURE_SIGNS[bits]}" for key, bits in settings.items() if bits > 1)


def _metadata_kernels(window: Window) -> Iterator[dict[str, Any]]:
    for section in ELFFile(window).iter_sections("SHT_NOTE"):  # type: ignore[arg-type]
        for note in section.iter_notes():  # type: ignore[attr-defined]
            if note["n_name"] == "AMDGPU" and note["n_type"] == _METADATA_NOTE:
                # One kernel at a time: a library's whole note is many times larger as Python objects.
                reader = msgpack.Unpacker(io.BytesIO(note["n_descdata"]), max_buffer_size=4 * MIB)
                for _ in range(reader.read_map_header()):
                    if reader.unpack() == "amdhsa.kernels":
                        yield from (reader.unpack() for _ in range(reader.read_array_header()))
                    else:
                        reader.skip()


def _kernel(entry: dict[str, Any], target: str) -> Kernel:
    def count(key: str, default: int = 0) -> int:
        return int(entry.get(key, default))

    agprs = count(".agpr_count")
    return Kernel(
        name=str(entry[".name"]),
        target=target,
        # With one register file, .vgpr_count already includes the AGPRs.
        vgprs=count(".vgpr_count") - (agprs if agprs and has_unified_registers(processor(target)) else 0),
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
                str(item.get(".name", "")), str(item[".value_kind"]), int(item[".offset"]), int(item[".size"])
            )
            for item in entry.get(".args", ())
            if not item[".value_kind"].startswith("hidden")
        ),
    )
