"""Waves per SIMD, as LLVM estimates them."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from rocwidgets.common.errors import InputError
from rocwidgets.common.integers import ceil_div, parse_integer, round_up
from rocwidgets.common.result import Result
from rocwidgets.hip.devices import Device, find_device
from rocwidgets.hip.kernels import Kernel
from rocwidgets.hip.launching.terms import MAX_WORKGROUP_SIZE
from rocwidgets.hip.targets import Processor, processor

MAX_VGPRS = 256
# The most SGPRs that a kernel may use for each number of waves.
_SGPR_STEPS = ((80, 10), (88, 9), (100, 8))
_FEWEST_WAVES_BY_SGPRS = 7


class _Unit(NamedTuple):
    """What holds a whole workgroup: a compute unit, or on RDNA a pair of them."""

    simds: int
    lds_bytes: int
    barriers: int


@dataclass(frozen=True)
class Occupancy(Result):
    arch: str
    workgroup_size: int
    vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int
    wavefront: int
    cu_mode: bool

    @property
    def limits(self) -> dict[str, int]:
        """The waves per SIMD that each resource would allow alone."""
        return {
            "hardware": self._chip.max_waves,
            "vgprs": self._waves_by_vgprs,
            "sgprs": self._waves_by_sgprs,
            "workgroup_size": self._waves_of(self._groups_by_size),
            "lds_bytes": self._waves_of(self._groups),
        }

    @property
    def cannot_launch(self) -> str | None:
        """Why not even one workgroup fits, or None."""
        if self.lds_bytes > self._chip.max_lds_bytes:
            return f"{self.lds_bytes:,} bytes of LDS exceed the {self._chip.max_lds_bytes:,} of a workgroup"
        if (needed := self._waves_of(1)) > (allowed := self._waves_by_vgprs):
            return f"one workgroup needs {needed} waves on a SIMD, and its registers allow {allowed}"
        return None

    @property
    def waves_per_simd(self) -> int:
        return 0 if self.cannot_launch else min(self.limits.values())

    @property
    def whole_group_waves_per_simd(self) -> int:
        """Lower than LLVM's figure where the registers hold only part of one more workgroup."""
        limits = self.limits
        by_registers = self._unit.simds * min(limits["vgprs"], limits["sgprs"]) // self._waves_per_group
        return min(self.waves_per_simd, self._waves_of(min(self._groups, by_registers)))

    @property
    def limited_by(self) -> str:
        limits = self.limits
        return min(limits, key=limits.__getitem__)

    @property
    def to_gain_a_wave(self) -> dict[str, int]:
        """How much of each resource must go, all together, for one more wave. Empty if none can be gained."""
        goal, limits = self.waves_per_simd + 1, self.limits
        if self.cannot_launch or min(limits["hardware"], limits["workgroup_size"]) < goal:
            return {}
        savings = {name: self._saving(name, name, goal) for name in ("vgprs", "sgprs", "lds_bytes")}
        # AGPRs count against the same limit. They go only if fewer VGPRs are not enough.
        with_fewer_vgprs = replace(self, vgprs=self.vgprs - savings["vgprs"])
        savings["agprs"] = with_fewer_vgprs._saving("agprs", "vgprs", goal)
        if savings["agprs"]:
            with_fewer_agprs = replace(self, agprs=self.agprs - savings["agprs"])
            savings["vgprs"] = with_fewer_agprs._saving("vgprs", "vgprs", goal)
        return {name: amount for name, amount in savings.items() if amount}

    @property
    def cooperative_groups_per_unit(self) -> int:
        """What hipOccupancyMaxActiveBlocksPerMultiprocessor answers. It differs from LLVM's estimate."""
        waves = min(16 if self._chip.is_rdna else 8, self._waves_by_vgprs)
        if self.sgprs and not self._chip.is_rdna:
            waves = min(waves, 800 // round_up(self.sgprs, 16))
        groups = self._unit.simds * waves // self._waves_per_group
        return min(groups, self._chip.max_lds_bytes // self.lds_bytes) if self.lds_bytes else groups

    def to_dict(self) -> dict[str, Any]:
        derived = "waves_per_simd whole_group_waves_per_simd limited_by limits to_gain_a_wave cannot_launch"
        return asdict(self) | {name: getattr(self, name) for name in derived.split()}

    @cached_property
    def _chip(self) -> Processor:
        return processor(self.arch)

    @cached_property
    def _unit(self) -> _Unit:
        if not self._chip.is_rdna:
            return _Unit(4, self._chip.max_lds_bytes, 16)
        return _Unit(2, 65536, 16) if self.cu_mode else _Unit(4, 131072, 32)

    @property
    def _registers(self) -> int:
        if self.agprs and self._chip.has_unified_registers:
            return round_up(self.vgprs, 4) + self.agprs
        return max(self.vgprs, self.agprs)

    @property
    def _waves_by_vgprs(self) -> int:
        chip, scale = self._chip, 64 // self.wavefront
        return chip.wave64_vgprs * scale // round_up(max(self._registers, 1), chip.wave64_granule * scale)

    @property
    def _waves_by_sgprs(self) -> int:
        if self._chip.is_rdna:
            return self._chip.max_waves
        return next((waves for most, waves in _SGPR_STEPS if self.sgprs <= most), _FEWEST_WAVES_BY_SGPRS)

    @property
    def _waves_per_group(self) -> int:
        return ceil_div(self.workgroup_size, self.wavefront)

    @property
    def _groups_by_size(self) -> int:
        slots = self._unit.simds * self._chip.max_waves
        if self._waves_per_group == 1:  # A group of one wave needs no barrier.
            return slots
        return min(slots // self._waves_per_group, self._unit.barriers)

    @property
    def _groups(self) -> int:
        by_size = self._groups_by_size
        return min(by_size, self._unit.lds_bytes // self.lds_bytes) if self.lds_bytes else by_size

    def _waves_of(self, groups: int) -> int:
        return ceil_div(groups * self._waves_per_group, self._unit.simds)

    def _saving(self, resource: str, limit: str, goal: int) -> int:
        """The least of `resource` to free so that `limit` allows `goal` waves, or else all of it."""
        used: int = getattr(self, resource)
        low, high = 0, used
        while low < high:
            middle = (low + high) // 2
            smaller: dict[str, Any] = {resource: used - middle}
            if replace(self, **smaller).limits[limit] >= goal:
                high = middle
            else:
                low = middle + 1
        return low


def occupancy(
    device: Device | str,
    workgroup_size: int | str = 256,
    vgprs: int | str = 0,
    agprs: int | str = 0,
    sgprs: int | str = 0,
    lds_bytes: int | str = 0,
    wavefront: int | str | None = None,
    cu_mode: bool = False,
) -> Occupancy:
    """The compiler's estimate for a kernel on `device`. `lds_bytes` is static plus dynamic."""
    chip = find_device(device).processor
    if not chip.max_waves:
        raise InputError(
            f"device: the register file of {chip.name} is not known, so neither is occupancy", "device"
        )
    lanes = chip.wavefront if wavefront is None else parse_integer(wavefront, "wavefront")
    if lanes not in (64, chip.wavefront):
        sizes = "32 or 64" if chip.is_rdna else "64"
        raise InputError(f"wavefront must be {sizes} on {chip.name}, not {lanes}", "wavefront")
    accumulators = parse_integer(agprs, "agprs", maximum=MAX_VGPRS)
    if accumulators and chip.name != "gfx908" and not chip.has_unified_registers:
        raise InputError(f"agprs must be 0: {chip.name} has none", "agprs")
    return Occupancy(
        chip.name,
        parse_integer(workgroup_size, "workgroup_size", minimum=1, maximum=MAX_WORKGROUP_SIZE),
        parse_integer(vgprs, "vgprs", maximum=MAX_VGPRS),
        accumulators,
        parse_integer(sgprs, "sgprs", maximum=128),
        parse_integer(lds_bytes, "lds_bytes"),
        lanes,
        bool(cu_mode) and chip.is_rdna,
    )


def kernel_occupancy(device: Device, kernel: Kernel, workgroup_size: int, shared_bytes: int = 0) -> Occupancy:
    registers = kernel.vgprs, kernel.agprs, kernel.sgprs
    lds_bytes = kernel.lds_bytes + shared_bytes
    return occupancy(device, workgroup_size, *registers, lds_bytes, kernel.wavefront, kernel.cu_mode)
