import re
from collections.abc import Iterator
from itertools import pairwise

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.conditions import Conditions
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.hip.mangling import readable_name
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.logs.scanning.triggers import Trigger

_OURS = r"(?i:rocm|torch|libamd|libhip|libroc(?!ks)|libhsa|rccl|miopen|_hip)"
_SAME_TRACE = 30


def _is_ours(match: re.Match[str]) -> bool:
    """By the library's own name or the symbol's, since an environment's folder can have any name."""
    library = match.string[: match.start()].rpartition(" ")[2].rpartition("-packages/")[2]
    return not re.search(r"\b(?:ld|lld)\S{0,6}: ", match.string) and bool(
        re.search(_OURS, library)
        or re.match(
            r"_?Py[A-Z]|(?:_Z\d+|_{0,2})(?:hip|hsa_|roc|amd|rsmi|nccl)|_ZNK?(?:3c10|2at|5torch)",
            match["symbol"],
        )
    )


UNDEFINED = EventKind(
    "undefined",
    ["undefined symbol: "],
    pattern=r"\.so[.\d]{0,20}: undefined symbol: (?P<symbol>\w{1,1000})",
    accept=_is_ours,
)
OLD_RUNTIME = EventKind(
    "old-runtime",
    ["not found (required by"],
    pattern=r"version [`'](?P<version>(?:GLIBC|GLIBCXX|CXXABI|ROCR|hip)_[\d.]{1,20}"
    rf"|[\w.]{{1,60}}(?=.{{0,400}}{_OURS}))' not found \(required by",
)
UNKNOWN_TO_HSA = EventKind(
    "unknown-to-hsa",
    ["can only support a single ISA", "cannot be queried!", "ROCM_KPACK_ENABLED=OFF"],
    pattern=r"can only support a single ISA|(?P<unsettled>HSA_AMD_AGENT_INFO_\w+ cannot be queried"
    r"|ROCM_KPACK_ENABLED=OFF)",
)
INSTALL_PATH = EventKind(
    "install-path",
    [Trigger("/opt/rocm", r"(?:-|/core-)[\d.]+/lib")],
    pattern=r"/opt/rocm(?:-|/core-)\d[\d.]{2,12}/lib(?:exec)?/\S{0,200}\.(?:so|py)",
    limit=1000,
)


def detect(incident: Incident) -> Iterator[Match]:
    versions = _mixed_installs(incident)
    mixed = f" One trace runs through ROCm {' and '.join(versions)}." if versions else ""
    paths = [event.line for event in versions.values()]
    facts = {"rocm_versions": list(versions)} if versions else {}
    failures = incident.events(UNDEFINED, OLD_RUNTIME)
    for event in failures:
        symbol, version = event["symbol"], event["version"]
        if symbol:
            detail = f"No loaded library has `{readable_name(symbol)[:80]}`."
        else:
            detail = f"`{version}` is needed, and the library that was loaded is older."
        variant = next(
            (form for start, form in _FORMS.items() if (symbol or version).startswith(start)), None
        )
        yield Match(event, detail + mixed, also=paths, facts=facts | event.facts, variant=variant)
    for event in (unknown := incident.events(UNKNOWN_TO_HSA)):
        detail = "HIP asks for something that the library beside it does not know, or the other way round."
        yield Match(event, detail + mixed, paths, facts, "possible" if event["unsettled"] else "likely")
    failures += unknown
    if versions and not failures:
        yield Match(next(iter(versions.values())), mixed.strip(), paths, facts, "possible", "warning")


def _mixed_installs(incident: Incident) -> dict[str, Event]:
    """Two releases in one stretch of a trace. Far apart, they are more likely two runs."""
    paths = [
        (version, event)
        for event in incident.events(INSTALL_PATH)
        for version in re.findall(r"/opt/rocm(?:-|/core-)([\d.]+)/", event.message)
    ]
    for (one, event), (other, following) in pairwise(paths):
        is_close = (
            event.shares_process_with(following) and following.line.number - event.line.number <= _SAME_TRACE
        )
        if is_close and not (one.startswith(other) or other.startswith(one)):
            return dict(sorted({one: event, other: following}.items()))
    return {}


CAUSE = Cause(
    "library-version-mismatch",
    "error",
    "Libraries from different releases are mixed",
    "One library was built against another version of its neighbour than the one that the loader found.",
    stage="start",
    detect=detect,
    reads=[UNDEFINED, OLD_RUNTIME, UNKNOWN_TO_HSA, INSTALL_PATH],
    fixes=[
        Advice(
            "Remove what older installs left, also from `LD_LIBRARY_PATH`, and use one release.",
            worked="ROCm/ROCm#6110",
        )
    ],
    collect=[collect.LIBRARIES],
    explains=["bad-image", "no-device", "load-error", "assertion", "crash"],
    echoes=r"new instance of Device|populateOCLDeviceConstants",
    yields_to=["extension-build-incomplete", "extension-torch-mismatch", "graphics-stack-conflict"],
    candidate_for=["bad-image", "rocm-call", "crash"],
    sources=github("ROCm/ROCm/issues/6110"),
    mistaken_for="A missing symbol of PyTorch's, in an extension, means that the extension was built for "
    "another PyTorch.",
)
# By how the missing symbol or version starts.
_FORMS = {
    ("GLIBC_",): CAUSE._replace(
        title="The program needs a newer C library than this system has",
        about="It was built on a newer distribution. glibc cannot be upgraded by itself.",
        fixes=[Advice("Use the build for this distribution, a newer distribution, or a container.")],
        collect=[collect.SYSTEM],
        sources=github("ROCm/ROCm/issues/1207"),
    ),
    ("GLIBCXX_", "CXXABI_"): CAUSE._replace(
        title="The C++ library that was loaded is too old",
        about="An environment's own `libstdc++` often hides the system's newer one.",
        fixes=[
            Advice(
                "Update conda's libstdc++.",
                "ROCm/ROCm#3563",
                bash="conda install -c conda-forge libstdcxx-ng",
                when=Conditions(marks=["conda"]),
            ),
            Advice(
                "Take the older `libstdc++.so.6` that the line names off `LD_LIBRARY_PATH`, or use a newer "
                "distribution."
            ),
        ],
        collect=[collect.SYSTEM],
        sources=(),
    ),
    ("Py", "_Py"): CAUSE._replace(
        title="The library was built for another version of Python",
        about="It calls a function that this Python does not have.",
        fixes=[Advice("Use the Python that the package was built for, or install the build for this one.")],
        collect=[collect.SYSTEM],
        sources=github("ROCm/ROCm/issues/5924"),
    ),
}
