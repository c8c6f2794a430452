"""What a compiled kernel asks of the GPU."""

from dataclasses import dataclass
from typing import NamedTuple

from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE


class Argument(NamedTuple):
    name: str
    kind: str
    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    name: str = ""
    target: str = ""
    vgprs: int = 0
    """Without the AGPRs, as the compiler's remark gives it."""
    agprs: int = 0
    sgprs: int = 0
    lds_bytes: int = 0
    scratch_bytes: int = 0
    vgpr_spills: int = 0
    sgpr_spills: int = 0
    launch_bounds: int = MAX_WORKGROUP_SIZE
    wavefront: int | None = None
    cu_mode: bool = False
    uniform_groups: bool = False
    arguments: tuple[Argument, ...] | None = None
    """Without the hidden ones that the runtime fills in; None where they are not known."""
