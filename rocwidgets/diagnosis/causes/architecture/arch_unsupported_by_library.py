import re
from collections.abc import Iterator
from typing import Any

from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.application_advice import override_advice
from rocwidgets.diagnosis.cause import Cause, Match, Root
from rocwidgets.diagnosis.collect import GPU_TARGET
from rocwidgets.diagnosis.conditions import only_for
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.hip.targets import PROCESSOR_PATTERN
from rocwidgets.logs.joined import Found
from rocwidgets.logs.scanning.events import EventKind

_ARCH = rf"(?P<arch>{PROCESSOR_PATTERN})"
_LIST = r"(?P<listed>gfx[\w:;+,'\" -]{1,400})"

IGNORED_BY_TENSORFLOW = EventKind(
    "ignored-by-tensorflow",
    ["with AMDGPU version"],
    pattern=rf"Ignoring visible gpu device .{{0,200}}AMDGPU version ?: {_ARCH}\S*"
    rf"(?: The supported AMDGPU versions are {_LIST})?",
)
_REFUSALS = {
    "AITER": [rf"Unknown GPU architecture: {_ARCH}(?:\. Supported architectures: \[[^\]]{{0,20}}?{_LIST})?"],
    "Triton": [rf"unsupported target: '{_ARCH}"],
    "flash-attn": [rf"One of GPU archs of \['{_ARCH}.{{0,200}} not supported by Flash"],
    "Composable Kernel": [r"undeclared identifier '?CK_BUFFER_RESOURCE_3RD_DWORD"],
    "AOTriton": [r"argument --target_gpus: expected at least one argument"],
    "vLLM": [rf"None of the detected ROCm architectures: {_ARCH}?"],
    "": [
        rf"Unsupported (?:GPU|AMDGPU|ROCm|HIP) (?:target|arch\w*):? '?{_ARCH}"
        rf"(?:.{{0,20}}Supported \w+(?: are)?: {_LIST})?",
        rf"One of GPU archs of \['{_ARCH}",
        rf"Invalid archs: \['{_ARCH}",
        r"no device code objects matched --gpu-targets",
    ],
}
_LACKING_INSTRUCTIONS = (
    r"'__builtin_amdgcn_\w+' needs target feature (?P<feature>[\w,|-]+)",
    r"instruction not supported on this GPU",
    r"directive requires gfx\w+\+",
    r"Cannot select: intrinsic %llvm\.amdgcn\.",
    r"error: .{0,200}not supported on the current architecture",
)
_WHO_HAS = {
    "mfma": "MFMA needs gfx908, gfx90a, gfx942 or gfx950.",
    "wmma": "WMMA needs gfx11 or gfx12, and the wavefront size that the builtin names.",
}
_COMPILING_FOR = rf"generated when compiling for {_ARCH}"
_LINES_OF_ERRORS = 60
_TAKEN_INTO_USE = r"Created (?:TensorFlow )?device .{0,80}GPU:\d"
_LINES_OF_A_START = 60


def detect(incident: Incident) -> Iterator[Match]:
    """TensorFlow goes on without that GPU, which is harmless if it is an integrated one beside a card."""
    for event in incident.events(IGNORED_BY_TENSORFLOW):
        arch, listed = event["arch"], re.findall(PROCESSOR_PATTERN, event["listed"])
        gpus = incident.context.gpus
        is_in_use = incident.near(
            event.line, _TAKEN_INTO_USE, before=_LINES_OF_A_START, after=_LINES_OF_A_START
        )
        has_another = is_in_use or any(gpu.target in listed and gpu.target != arch for gpu in gpus)
        if arch in listed or re.search(rf"\d{arch}|{arch}gfx", event["listed"]):
            detail = f"TensorFlow ignores {arch} because its list lacks a comma, which joins two targets."
            fixes = [Advice("Install another version of `tensorflow-rocm`. The typo is in 2.14.")]
        else:
            detail = f"TensorFlow ignores {arch}, which is not on its list."
            fixes = [*override_advice(arch, listed), Advice("Install a `tensorflow-rocm` that lists it.")]
        yield Match(
            event,
            detail,
            facts={"arch": arch, "library": "TensorFlow"},
            confidence="certain",
            severity="warning" if has_another else None,
            fixes=fixes,
            variant=_AT_RUN_TIME._replace(fixes=()),
        )


def recognise(incident: Incident, root: Root) -> Match | None:
    if found := root.message.search(_LACKING_INSTRUCTIONS):
        about = next((text for word, text in _WHO_HAS.items() if word in found.match.string), CAUSE.about)
        return _match(incident, root, found, "", _LACKS_AN_INSTRUCTION._replace(about=about))
    for library, patterns in _REFUSALS.items():
        if found := root.message.search(patterns):
            is_running = library in ("AITER", "Triton")
            return _match(incident, root, found, library, _AT_RUN_TIME if is_running else CAUSE)
    return None


def _match(incident: Incident, root: Root, found: Found, library: str, variant: Cause) -> Match:
    facts: dict[str, Any] = dict(found.facts)
    listed = dict.fromkeys(re.findall(PROCESSOR_PATTERN, str(facts.pop("listed", ""))))
    lines = list(found.lines)
    if "arch" not in facts and (
        summary := incident.around(root.event.line, 0, _LINES_OF_ERRORS).search(_COMPILING_FOR)
    ):
        facts, lines = facts | summary.facts, [*lines, *summary.lines]
    sentences = []
    if "feature" in facts:
        sentences.append(
            f"The code needs `{facts['feature']}`, which {facts.get('arch', 'the target')} lacks."
        )
    elif "arch" in facts:
        sentences.append(f"{library or 'The code'} does not support {facts['arch']}.")
    if listed and facts.get("arch") not in listed:
        sentences.append(f"It accepts {', '.join(listed)}.")
    named = {"library": library} if library else {}
    return Match(root.event, " ".join(sentences), lines, facts | named, "certain", variant=variant)


_NEWER = Advice("Take a newer revision of the library, which may have added the target.", "ROCm/pytorch#3480")
_ONLY_YOUR_GPU = Advice(
    "If that target is not the GPU that you want, name only yours in the build's list of targets. The build "
    "may have detected an integrated GPU, or fallen back on a default."
)
_WITHOUT_A_BUILD = [
    Advice("Upgrade AITER, and vLLM with it.", "vllm-project/vllm#30952", matching={"library": "AITER"}),
    Advice(
        "Run without AITER. If importing it is what fails, uninstall `amd-aiter`.",
        env={"VLLM_ROCM_USE_AITER": "0"},
        matching={"library": "AITER"},
        when=only_for("vllm"),
    ),
    Advice(
        "Turn off `torch.compile` and any Triton attention, or install another version of Triton.",
        matching={"library": "Triton"},
    ),
]

CAUSE = Cause(
    "arch-unsupported-by-library",
    "error",
    "A library does not support this GPU target",
    "ROCm knows the GPU, but the library's own source or list leaves it out. Building the same version "
    "again cannot help.",
    stage="build",
    detect=detect,
    recognise=recognise,
    reads=[IGNORED_BY_TENSORFLOW],
    fixes=[
        Advice(
            "Build flash-attn with its Triton back end, which has more targets, and run it with the same "
            "setting.",
            "flash-attention",
            env={"FLASH_ATTENTION_TRITON_AMD_ENABLE": "TRUE"},
            matching={"library": "flash-attn"},
        ),
        Advice(
            "Build PyTorch without AOTriton's attention kernels.",
            env={"USE_FLASH_ATTENTION": "OFF", "USE_MEM_EFF_ATTENTION": "OFF"},
            matching={"library": "AOTriton"},
        ),
        _ONLY_YOUR_GPU,
        _NEWER,
        Advice("Otherwise, switch that component off for this target."),
    ],
    special_fixes=_WITHOUT_A_BUILD,
    collect=[GPU_TARGET],
    mistaken_for="A binary that merely was not built for the GPU can be rebuilt. A target that the compiler "
    "does not know needs a newer ROCm.",
)
_LACKS_AN_INSTRUCTION = CAUSE._replace(
    title="The code uses an instruction that this GPU target lacks",
    fixes=[_ONLY_YOUR_GPU, Advice("Otherwise, guard that code by target, or take a revision that does.")],
)
_AT_RUN_TIME = CAUSE._replace(
    stage="start",
    about="ROCm knows the GPU, but this version of the library leaves it out.",
    fixes=_WITHOUT_A_BUILD,
)
