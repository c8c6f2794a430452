"""gfx targets: which code runs on which GPU, and what posing as another target risks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

from rocwidgets.hip.tables import read_table

PROCESSOR_PATTERN = r"gfx(?:\d{1,2}(?:-\d)?-generic|1\d\d[\da-f]|[6-9]\d[\da-f])"
TARGET_PATTERN = PROCESSOR_PATTERN + r"(?::(?:sramecc|xnack)[+-]){0,2}"
SPIRV = "amdgcnspirv"
_USUAL_LDS_BYTES = 65536
_UNIFIED_REGISTER_FILE = 512

Risk = Literal["safe", "plausible", "risky", "dangerous"]
_RISKS: tuple[Risk, ...] = ("safe", "plausible", "risky", "dangerous")
# gfx906 shares a generic family with gfx900, but adds instructions.
_INTERCHANGEABLE_GFX9 = {"gfx900", "gfx902", "gfx909", "gfx90c"}


@dataclass(frozen=True)
class Processor:
    """A GPU target, such as gfx90a, with the figures that all its cards share."""

    name: str
    elf_flag: int = 0
    generic: str = ""
    integrated: bool = False
    known_lds_bytes: int = 0
    max_waves: int = 0
    """Per SIMD. This and the two figures below are 0 where the register file is not known."""
    wave64_vgprs: int = 0
    wave64_granule: int = 0

    @cached_property
    def generation(self) -> int:
        digits = self.name.removeprefix("gfx")
        return int(digits.split("-")[0] if "-" in digits else digits[:-2])

    @property
    def max_lds_bytes(self) -> int:
        """Of one workgroup. Where it is not known, the usual figure stands in."""
        return self.known_lds_bytes or _USUAL_LDS_BYTES

    @property
    def is_rdna(self) -> bool:
        return self.generation >= 10

    @property
    def has_unified_registers(self) -> bool:
        """Whether VGPRs and AGPRs share one register file, as from CDNA2 on."""
        if self.name == "gfx9-4-generic":
            return True
        return not self.is_rdna and self.wave64_vgprs == _UNIFIED_REGISTER_FILE

    @property
    def wavefront(self) -> int:
        return 32 if self.is_rdna else 64

    @property
    def override_version(self) -> str:
        """How HSA_OVERRIDE_GFX_VERSION names it: gfx90a is 9.0.10."""
        return f"{self.generation}.{int(self.name[-2], 16)}.{int(self.name[-1], 16)}"


class Override(NamedTuple):
    posing_as: str
    risk: Risk
    reason: str


@cache
def processors() -> dict[str, Processor]:
    return {
        row["gfx"]: Processor(
            row["gfx"],
            int(row["elf_flag"], 16),
            row["generic"],
            row["integrated"] == "1",
            known_lds_bytes=int(row["max_lds_bytes"] or 0),
            max_waves=int(row["max_waves"] or 0),
            wave64_vgprs=int(row["wave64_vgprs"] or 0),
            wave64_granule=int(row["wave64_granule"] or 0),
        )
        for row in read_table("processors")
    }


def processor(target: str) -> Processor:
    """The processor of a target such as `gfx90a:xnack-`. One newer than the table has only its name."""
    name = target.partition(":")[0]
    return processors().get(name) or Processor(name)


def runs_on(built_for: str, device: str) -> bool:
    """Whether code for one target runs on a GPU. A feature that either leaves out may be on or off."""
    if built_for == SPIRV:
        return True
    name, *features = built_for.split(":")
    flipped = {feature[:-1] + ("-" if feature.endswith("+") else "+") for feature in features}
    chip = processor(device)
    return name in (chip.name, chip.generic) and flipped.isdisjoint(device.split(":"))


def overridden_processor(version: str) -> str | None:
    """The processor that HSA_OVERRIDE_GFX_VERSION=`version` poses as; None if the value is invalid."""
    match = re.fullmatch(r"([6-9]|1\d)\.(\d)\.(\d|1[0-5])", version)
    return f"gfx{match[1]}{match[2]}{int(match[3]):x}" if match else None


def judge_override(real: str, posing_as: str) -> Override:
    actual, posed = processor(real), processor(posing_as)
    if actual == posed:
        return Override(posed.name, "safe", "it is the GPU's own target")
    related = bool(actual.generic) and actual.generic == posed.generic
    if not related or (actual.generation == 9 and not {actual.name, posed.name} <= _INTERCHANGEABLE_GFX9):
        reason = f"{actual.name} lacks or re-encodes instructions of {posed.name}"
        return Override(posed.name, "dangerous", f"{reason}, which gives faults, hangs or wrong numbers")
    if actual.generic == "gfx10-3-generic":
        return Override(posed.name, "safe", "the two have one instruction set and one register file")
    if not actual.wave64_vgprs:
        return Override(posed.name, "risky", f"the register file of {actual.name} is not known here")
    if actual.wave64_vgprs < posed.wave64_vgprs:
        reason = f"{actual.name} has {2 * actual.wave64_vgprs} vector registers a SIMD"
        return Override(
            posed.name, "risky", f"{reason}, not {2 * posed.wave64_vgprs}, so large kernels do not fit"
        )
    return Override(posed.name, "plausible", "one family, with enough registers, but this is unverified")


def best_override(real: str, built_for: Iterable[str]) -> Override | None:
    """The least harmful of the built targets to pose as, the nearest first among equals."""
    chip = processor(real)
    names = {processor(target).name for target in built_for if target != SPIRV and "generic" not in target}

    def harm(override: Override) -> tuple[int, int, str]:
        distance = abs(int(override.posing_as[3:], 16) - int(chip.name[3:], 16))
        return _RISKS.index(override.risk), distance, override.posing_as

    return min((judge_override(real, name) for name in names - {chip.name}), key=harm, default=None)
