"""Any file that holds GPU code: a code object, a bundle, or a host library with a .hip_fatbin."""

import io
from collections import Counter
from dataclasses import dataclass, field
from typing import IO

from elftools.elf.elffile import ELFFile

from rocwidgets.hip.bundles import MAGICS, PLAIN_MAGIC, Bundle, bundles_in
from rocwidgets.hip.code_objects import (
    ELF_ERRORS,
    CodeObject,
    DamagedError,
    Window,
    check_elf,
    is_gpu_elf,
    read_code_object,
)
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.targets import SPIRV, runs_on

# Past this, only the bundles' indexes are read, which keeps the largest libraries quick and small in memory.
KERNEL_LIMIT = 2000
_FATBIN = ".hip_fatbin"


@dataclass
class Binary:
    kind: str = "code object"
    objects: list[CodeObject] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    bundles: int = 0
    bundles_without_device: int = 0
    damage: DamagedError | None = None
    """What stopped the reading. All that came before it is kept."""

    @property
    def targets(self) -> dict[str, int]:
        """The number of code objects for each target."""
        return dict(sorted(Counter(item.target for item in self.objects).items()))


def read_binary(stream: IO[bytes], device: str | None = None) -> Binary:
    """With a `device` target, a bundle's kernels are read only from the objects that run on it."""
    window = Window(stream, 0, stream.seek(0, io.SEEK_END))
    binary = Binary()
    try:
        if section := _bundled_part(window, binary):
            for bundle in bundles_in(section):
                _add_bundle(binary, bundle, device)
        elif binary.kind == "code object":
            _add(binary, read_code_object(window, KERNEL_LIMIT))
    except DamagedError as damage:
        binary.damage = damage
    return binary


def _bundled_part(window: Window, binary: Binary) -> Window | None:
    head = window.peek_at(0, len(PLAIN_MAGIC))
    if head.startswith(MAGICS):
        binary.kind = "bundle" if head == PLAIN_MAGIC else "compressed bundle"
        return window
    if head and PLAIN_MAGIC.startswith(head):
        raise DamagedError("truncated", "it ends inside a bundle's header")
    check_elf(window)
    if is_gpu_elf(window):
        return None
    binary.kind = "host binary"
    try:
        section = ELFFile(window).get_section_by_name(_FATBIN)  # type: ignore[arg-type]
    except ELF_ERRORS as error:
        raise DamagedError("corrupt", f"its sections cannot be read ({error!s:.80})") from None
    if section is None or section["sh_type"] == "SHT_NOBITS":
        return None
    if section["sh_offset"] + section["sh_size"] > window.size:
        raise DamagedError("truncated", f"its {_FATBIN} section runs past the end of the file")
    return Window(window, section["sh_offset"], section["sh_size"])


def _add_bundle(binary: Binary, bundle: Bundle, device: str | None) -> None:
    binary.bundles += 1
    fitting = [entry for entry in bundle.entries if device is None or runs_on(entry.target, device)]
    binary.bundles_without_device += bool(bundle.entries and not fitting)
    unread = list(bundle.entries)
    if fitting and len(binary.kernels) < KERNEL_LIMIT:
        with bundle.contents() as content_of:
            for entry in fitting:
                content = content_of(entry)
                # SPIR-V, and the bitcode of an unlinked object, have a target but no kernels yet.
                if entry.target != SPIRV and content.peek_at(0, 2) != b"BC":
                    _add(binary, read_code_object(content, KERNEL_LIMIT - len(binary.kernels)))
                    unread.remove(entry)
    binary.objects += [CodeObject(entry.target, entry.size) for entry in unread]


def _add(binary: Binary, item: CodeObject) -> None:
    binary.objects.append(item)
    binary.kernels += item.kernels
