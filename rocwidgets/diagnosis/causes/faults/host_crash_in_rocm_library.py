import re

from rocwidgets.diagnosis.advice import Advice, fresh_folder
from rocwidgets.diagnosis.cause import Cause, Match, Root, github
from rocwidgets.diagnosis.collect import HIP_TRACE, LIBRARIES
from rocwidgets.diagnosis.conditions import ON_WINDOWS
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.logs.readers.native_stacks import crashed_in

_OF_ROCM = r"(?i)(?:lib)?(?:amdhip64|hsa-runtime|hsakmt|amd_comgr|amdocl|roc(?!ksdb)|hip|MIOpen|torch_hip)"
_LINES_BEFORE = 6
_LINES_AFTER = 40

_NO_COMMAND_BUFFERS = Advice(
    "Turn XLA's command buffers off.",
    "openxla/xla#46952",
    env={"XLA_FLAGS": "--xla_gpu_enable_command_buffer="},
)
_EMPTY_CACHES = fresh_folder(
    "Try empty kernel caches, since the compiler can crash on a damaged entry.",
    "AMD_COMGR_CACHE_DIR",
    "MIOPEN_CUSTOM_CACHE_DIR",
)
_ANOTHER_DRIVER = Advice(
    "This DLL belongs to the graphics driver, so install another version of that.", when=ON_WINDOWS
)


def recognise(incident: Incident, root: Root) -> Match | None:
    """A runtime also aborts on purpose after it has printed an error, and then that error is the root."""
    if not root.is_first or root.symptom not in ("crash", "process-exit"):
        return None
    line = root.event.line
    lines = [line, *incident.after(line, _LINES_AFTER)]
    frame = crashed_in(lines, list(incident.before(line, _LINES_BEFORE)))
    if frame is None or not re.match(_OF_ROCM, frame.library):
        return None
    fixes = []
    if any("RocmCommandBuffer" in each.message for each in lines):
        fixes.append(_NO_COMMAND_BUFFERS)
    if "system32" in frame.line.message.lower():
        fixes.append(_ANOTHER_DRIVER)
    detail = f"The innermost frame outside the system's own libraries is in `{frame.library}`."
    return Match(root.event, detail, [frame.line], {"library": frame.library}, "certain", fixes=fixes)


CAUSE = Cause(
    "host-crash-in-rocm-library",
    "error",
    "The process crashed inside a ROCm library",
    "That is a crash on the CPU, not a fault of the GPU. The stack says where it happened, but not why.",
    recognise=recognise,
    fixes=[
        _EMPTY_CACHES._replace(matching={"library": "comgr|MIOpen"}),
        Advice(
            "If it crashes at its first work on the GPU, hide any integrated GPU with `HIP_VISIBLE_DEVICES`, "
            "and check that the build has your card's target.",
            matching={"library": "^(?!.*comgr)"},
        ),
        Advice("Keep one ROCm release on the library path. Libraries of two releases crash when they meet."),
        Advice("Otherwise try another ROCm release, and report the stack."),
    ],
    special_fixes=[_NO_COMMAND_BUFFERS, _ANOTHER_DRIVER],
    collect=[HIP_TRACE, LIBRARIES],
    mistaken_for="A function's name with a large offset is only the nearest export, not the call that "
    "crashed.",
    reported_as=["STATUS_ACCESS_VIOLATION", "EH_EXCEPTION_NUMBER"],
    candidate_for=["crash"],
    sources=github("ROCm/ROCm/issues/5864"),
)
