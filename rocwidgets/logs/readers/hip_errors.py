"""A HIP error in the words of PyTorch, TensorFlow and XLA, llama.cpp, Triton, RCCL, Julia or plain C."""

import re
from itertools import islice

from rocwidgets.hip.status import Status, hip_status_in, status_named, statuses_numbered
from rocwidgets.logs.readers.hip_trace import FAILING_ENDING, is_probe
from rocwidgets.logs.scanning.events import EventKind
from rocwidgets.logs.scanning.triggers import Trigger

# Sentences that only HIP and CUDA print, so they need no label before them.
_SENTENCES = (
    "invalid device function",
    "invalid configuration argument",
    "no kernel image is available",
    "an illegal memory access was encountered",
    "no ROCm-capable device is detected",
    "device kernel image is invalid",
    "unspecified launch failure",
    "shared object initialization failed",
    "the operation cannot be performed in the present state",
    "device-side assert triggered",
    "too many resources requested for launch",
    "invalid device ordinal",
    "named symbol not found",
)
_LABELS = (
    "HIP error",
    "HIP Error",
    "Hip error",
    "hip error",
    "HIP failure",
    "ROCm error",
    "CUDA error",
    "Cuda failure",
)
_NAME = r"\b(?:hipError(?!_t)[A-Z]\w+|HIP_ERROR_\w+)"
_NUMBER = r"(?:hipError_t\(|\[HIP\]:? Code: |(?:HIP|hip|CUDA) (?:error|failure):? \(?)(\d{1,4})\b"
_LABEL = rf"(?:{'|'.join(_LABELS)})[^a-z]{{1,8}}?(?=[A-Z]?[a-z])"
_MOST_LABELS = 8
# Source code, a table of names, and what a test expects.
_ONLY_NAMED = (
    r"[=!]= ?hipError|\b(?:case|return|define \w+|enum) hipError|hipError\w{1,60} ?(?:[=!]=|= \d)"
    r"|hipError\w{1,60}`? \|.{0,40}cudaError|cudaError\w{1,60}\W{0,2} (?:\||->).{0,80}hipError"
    r"|^Expected(?: \w{1,10})?: hipError|\bPASSED\b|^\[ (?:RUN|OK) \]"
)


def status_in(message: str) -> Status | None:
    if re.search(_ONLY_NAMED, message):
        return None
    if (returned := re.search(r"\b(\w{1,60}): Returned hip", message)) and is_probe(returned[1]):
        return None
    named = (status_named(name) for name in re.findall(_NAME, message))
    numbered = (
        status for code in re.findall(_NUMBER, message) for status in statuses_numbered(int(code), "hip")
    )
    labels = islice(re.finditer(_LABEL, message), _MOST_LABELS)
    labelled = (hip_status_in(message[label.end() :]) for label in labels)
    worded = (hip_status_in(message[at:]) for words in _SENTENCES if (at := message.find(words)) >= 0)
    for statuses in (named, labelled, worded, numbered):
        if status := next((status for status in statuses if status and status.is_failure), None):
            return status
    return None


HIP_ERROR = EventKind(
    "hip-error",
    [Trigger("hipError", FAILING_ENDING), "hipError_t(", "HIP_ERROR_", "Error [HIP]", *_LABELS, *_SENTENCES],
    accept=lambda match: status_in(match.string) is not None,
    numbers_decide=True,
)
