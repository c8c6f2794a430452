from collections.abc import Iterator
from typing import Any

from rocwidgets.diagnosis import collect
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.application_advice import override_advice
from rocwidgets.diagnosis.cause import Cause, Match, github
from rocwidgets.diagnosis.causes.architecture.shared import (
    MISSING_CODE_KINDS,
    NO_KPACK,
    missing_code,
)
from rocwidgets.diagnosis.conditions import Conditions, only_for
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import Confidence
from rocwidgets.diagnosis.machine.context import Context
from rocwidgets.hip.support import FIRST_FROM_THEROCK
from rocwidgets.hip.targets import best_override, overridden_processor, processor, runs_on

_WHEELS = only_for("pytorch", "comfyui", "sd-webui")
_FOR_THE_APPLICATION = (
    Advice(
        "ZLUDA needs rocBLAS's files for this target: add them to the HIP SDK's `rocblas` folder.",
        when=Conditions(marks=["zluda"]),
    ),
    Advice(
        "Update ollama, whose builds gain targets. Or let it use Vulkan.",
        env={"OLLAMA_VULKAN": "1"},
        when=only_for("ollama"),
    ),
    Advice("Choose the Vulkan runtime (Ctrl+Shift+R).", when=only_for("lm-studio")),
    Advice(
        "Download the build for {{arch}}, or configure one in an empty folder. The Vulkan build needs no "
        "target.",
        bash="cmake -B build -DGGML_HIP=ON -DGPU_TARGETS={{arch}}",
        powershell="cmake -B build -G Ninja -DGGML_HIP=ON -DGPU_TARGETS={{arch}}",
        when=only_for("llama.cpp"),
    ),
    Advice(
        "Install a PyTorch that has {{arch}}. For INDEX, take AMD's multi-arch index from the link.",
        "therock-releases",
        bash='pip install --index-url INDEX "torch[device-{{arch}}]" "torchvision[device-{{arch}}]" '
        "torchaudio",
        powershell='pip install --index-url INDEX "torch[device-{{arch}}]" "torchvision[device-{{arch}}]" '
        "torchaudio",
        when=_WHEELS._replace(without=["zluda"]),
    ),
    Advice("Use an image that is built for this GPU.", when=only_for("vllm", "sglang")),
    Advice("Rebuild with the `Kokkos_ARCH_AMD_GFX…` option that names this GPU.", when=only_for("kokkos")),
    Advice("Rebuild with `--offload-arch={{arch}}`.", when=only_for("openmp")),
    Advice("Install ROCm libraries that are built for this GPU.", when=only_for("amdgpu.jl")),
    Advice("Use a build that has this GPU's target.", when=only_for("jax", "tensorflow", "onnxruntime")),
    Advice(
        "Use a build for {{arch}}. For your own code, pass `--offload-arch={{arch}}`, or to CMake "
        "`-DGPU_TARGETS={{arch}}`.",
        when=only_for("unknown"),
    ),
)
_ANY_TARGET = Advice(
    "Find the GPU's target, and use a build that lists it.",
    bash="rocminfo | grep gfx",
    powershell="hipInfo | findstr gcnArchName",
    matching={"arch": "^$"},
)
_DEVICE_PACKAGE = (
    Advice(
        "Install the GPU's device packages, from the index that the wheels came from: "
        "`torch[device-{{arch}}]`, or `rocm[libraries,device-{{arch}}]`.",
        "ROCm/TheRock#7839",
    ),
    Advice(
        "Install the device package for the GPU, from the index that the wheels came from: add the extra "
        "`device-gfxNNNN`, with its target, to `torch` or `rocm[libraries]`.",
        "ROCm/TheRock#7839",
        matching={"arch": "^$"},
    ),
    Advice(
        "If it is installed, move `torch_gfx90a:xnack+.kpack` and `torch_gfx90a:xnack-.kpack` aside. In "
        "torch 2.12 they are nearly empty, and hide the full archive.",
        "ROCm/TheRock#7081",
        when=Conditions(gpus=["gfx90a"]),
    ),
)


def detect(incident: Incident) -> Iterator[Match]:
    code, context = missing_code(incident), incident.context
    if code.integrated:
        return
    named = sorted(code.missing, key=lambda target: processor(target).integrated)
    target = named[0] if named else context.arch
    # A list that has the target belongs to a part of the program that is not the one at fault.
    wanted = target if named else target and _as_posed(target, context)
    is_listed = bool(wanted and any(runs_on(built, wanted) for built in code.built))
    built = [] if is_listed else code.built
    failures = code.failures or (code.vague if named or (target and built) else [])
    confidence: Confidence = "possible" if is_listed else "likely"
    if named:
        confidence = "certain"
    facts: dict[str, Any] = {"built_for": sorted({processor(each).name for each in built})} if built else {}
    facts |= {"arch": processor(target).name} if target else {}
    detail = _detail(context, target, built, is_listed=is_listed)
    if incident.events(NO_KPACK):
        yield from (Match(event, facts=facts, variant=_NO_DEVICE_PACKAGE) for event in failures)
        return
    # Where the main program has the code, an extension is the likeliest part to lack it.
    if wanted and is_listed:
        fixes = [_rebuild_extension(processor(wanted).name), *_fixes(target, built)]
    else:
        fixes = [*_fixes(target, built), _rebuild_extension("{{arch}}")]
    for event in failures:
        yield Match(event, detail, also=code.proof, facts=facts, confidence=confidence, fixes=fixes)
    for event in [] if failures else code.skipped:
        working = " No failure follows, and working runs print this too, for libraries that they never call."
        yield Match(
            event, detail + working, facts=facts, confidence="possible", severity="warning", fixes=fixes
        )


def _as_posed(target: str, context: Context) -> str:
    """The target for which the runtime looks, which an override changes."""
    version = context.settings.get("HSA_OVERRIDE_GFX_VERSION", "") if context.os != "windows" else ""
    return overridden_processor(version) or target


def _detail(context: Context, target: str | None, built: list[str], *, is_listed: bool) -> str:
    if target is None:
        return "The log does not name the GPU's target."
    name = processor(target).name
    if is_listed:
        posed = processor(_as_posed(target, context)).name
        which = name if posed == name else f"{name}, posing as {posed}"
        return (
            f"The GPU is {which}. One part of the program was built for it, so the code is missing from "
            "another, such as a library or an extension."
        )
    sentences = [
        f"The GPU is {name}" + (f", and the code was built for {', '.join(built)}." if built else ".")
    ]
    if name == "gfx906" and context.rocm and (6, 4) <= context.rocm < FIRST_FROM_THEROCK:
        sentences.append("rocBLAS dropped gfx906 in ROCm 6.4.0; AMD's current wheels have it again.")
    if context.os == "windows":
        sentences.append("`HSA_OVERRIDE_GFX_VERSION` does nothing on Windows.")
    elif (override := best_override(name, built)) and override.risk == "dangerous":
        sentences.append(
            f"Do not use `HSA_OVERRIDE_GFX_VERSION`, which is dangerous here: {override.reason}."
        )
    return " ".join(sentences)


def _fixes(target: str | None, built: list[str]) -> list[Advice]:
    """The fixes in order.

    An override that worked for others goes first, since it is quicker than a new build, and an untried one
    goes last.
    """
    overrides = list(override_advice(processor(target).name, built)) if target else []
    return [
        *(each for each in overrides if each.worked),
        _ANY_TARGET,
        *_FOR_THE_APPLICATION,
        *(each for each in overrides if not each.worked),
    ]


def _rebuild_extension(target: str) -> Advice:
    return Advice(
        f"If the failing kernel is in an extension, build that again for {target}, in an empty folder.",
        env={"PYTORCH_ROCM_ARCH": target},
        when=only_for("pytorch", "vllm"),
    )


CAUSE = Cause(
    "arch-not-in-binary",
    "error",
    "The program has no code for this GPU",
    "GPU code is compiled for each gfx target separately. No file is damaged, so reinstalling the same "
    "build cannot help.",
    detect=detect,
    reads=MISSING_CODE_KINDS,
    special_fixes=[*_FOR_THE_APPLICATION, *_DEVICE_PACKAGE],
    yields_to=["attention-backend-unsupported"],
    collect=[collect.GPU_TARGET, collect.TORCH_BUILD],
    explains=["bad-image", "launch", "rocm-call", "miopen", "crash", "assertion"],
    echoes=r"ROCm error$|ggml_cuda_compute_forward",
    reported_as=[
        "hipErrorNoBinaryForGpu",
        "hipErrorInvalidDeviceFunction",
        "hipErrorInvalidImage",
        "hipErrorInvalidKernelFile",
        "hipErrorSharedObjectInitFailed",
    ],
    candidate_for=["bad-image", "rocm-call", "crash"],
    sources=github("ROCm/ROCm/issues/1587"),
    mistaken_for="rocBLAS's message reads like a missing file, but reinstalling the same build brings the "
    "same targets.",
)
_NO_DEVICE_PACKAGE = CAUSE._replace(
    title="The package with this GPU's code is not installed",
    about="AMD's current wheels keep GPU code in `.kpack` archives, which come in one package for each "
    "target.",
    fixes=_DEVICE_PACKAGE,
    collect=[collect.GPU_TARGET, collect.PACKAGES],
    sources=(),
)
