"""Status codes of HIP, HSA, OpenCL, rocBLAS, hipBLAS and MIOpen."""

import re
from functools import cache
from typing import NamedTuple

from rocwidgets.hip.tables import read_table

_ALIASES = {
    "hipErrorMemoryAllocation": "hipErrorOutOfMemory",
    "hipErrorInitializationError": "hipErrorNotInitialized",
    "hipErrorMapBufferObjectFailed": "hipErrorMapFailed",
    "hipErrorInvalidResourceHandle": "hipErrorInvalidHandle",
}
_CODES_OF_2017 = {
    1002: "hipErrorOutOfMemory",
    1004: "hipErrorLaunchFailure",
    1008: "hipErrorInvalidDeviceFunction",
    1009: "hipErrorInvalidConfiguration",
    1011: "hipErrorInvalidValue",
    1038: "hipErrorNoDevice",
}
_NOT_FAILURES = re.compile(
    r"success|NotReady|INFO_BREAK|CU_MASK_REDUCED|perf_degraded|size_increased|size_unchanged|_continue"
    r"|Skipped",
    re.IGNORECASE,
)
_FAMILY_NAMES = {
    "opencl": "OpenCL",
    "rocblas": "rocBLAS",
    "hipblas": "hipBLAS",
    "miopen": "MIOpen",
    "windows": "Windows",
}

NAME_PATTERN = (
    r"hipError[A-Z]\w+|HIP_ERROR_[A-Z]\w+|HSA_(?:EXT_)?STATUS_\w+|CL_[A-Z_]+|rocblas_status_\w+"
    r"|HIPBLAS_STATUS_\w+|miopenStatus[A-Z]\w+"
)


class Status(NamedTuple):
    family: str
    code: int
    name: str
    message: str

    @property
    def library(self) -> str:
        return _FAMILY_NAMES.get(self.family, self.family.upper())

    @property
    def is_failure(self) -> bool:
        return not _NOT_FAILURES.search(self.name)


@cache
def statuses() -> tuple[Status, ...]:
    rows = read_table("status-codes")
    return tuple(Status(row["family"], int(row["code"]), row["name"], row["message"]) for row in rows)


def status_named(name: str) -> Status | None:
    """Whatever its case, and in TensorFlow's spelling (`HIP_ERROR_OutOfMemory`) too."""
    return _by_name().get(_folded(name))


def statuses_numbered(code: int, family: str | None = None) -> list[Status]:
    found = [
        status for status in statuses() if status.code == code or status.name == _CODES_OF_2017.get(code)
    ]
    return [status for status in found if family in (None, status.family)]


def hip_status_in(text: str) -> Status | None:
    """The HIP failure whose message `text` starts with. Where two codes share one, the lower wins."""
    # A person who types the message again may start it with a capital.
    forms = (text, text[:1].lower() + text[1:])
    found = (status for form in forms for sentence, status in _hip_sentences() if form.startswith(sentence))
    return next(found, None)


@cache
def _hip_sentences() -> list[tuple[str, Status]]:
    """Longest first, since one sentence can start with another."""
    failures = (each for each in statuses() if each.family == "hip" and each.code and each.message)
    return [(each.message, each) for each in sorted(failures, key=lambda each: -len(each.message))]


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


@cache
def _by_name() -> dict[str, Status]:
    named = {_folded(status.name): status for status in statuses()}
    return named | {_folded(alias): named[_folded(name)] for alias, name in _ALIASES.items()}
