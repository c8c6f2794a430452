"""What the files say about the machine: GPUs, releases, operating system, application and settings."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rocwidgets.diagnosis.machine.releases import EventsOf, ExactRelease, failed_release
from rocwidgets.diagnosis.machine.support import support_sentences
from rocwidgets.hip.devices import Device, device_named
from rocwidgets.hip.releases import Release
from rocwidgets.hip.targets import PROCESSOR_PATTERN, processor
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.readers import machine, software, systems
from rocwidgets.logs.readers.forms import FORM_FIELD, answer_to
from rocwidgets.logs.readers.gpus import (
    AGENT,
    CARD_ON_THE_BUS,
    GPU_IN_USE,
    NAMED_GPU,
    NUMBERED_GPU,
    REPORTED_GPU,
    Gpu,
    listed_gpus,
)
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.miopen.files.names import target_in_file_name, version_in_file_name
from rocwidgets.miopen.versions import first_release_with

CONTEXT_KINDS = (
    *(*machine.KINDS, *software.KINDS, systems.DISTRIBUTION, systems.KERNEL, FORM_FIELD),
    *(AGENT, NUMBERED_GPU, GPU_IN_USE, REPORTED_GPU, CARD_ON_THE_BUS, NAMED_GPU),
)

_WITHOUT_CODE = rf"amdhsa--({PROCESSOR_PATTERN})\S{{0,20}} - \[Not Found"
_NOT_THE_GPU = r"gfx908_metadata|Library\w{0,200}_gfx|_gfx\d+_"
_ASSIGNMENT = r"(?:export |set |ENV )?[A-Z][A-Z\d_]{1,80}=\S*$"
_MOST_HOSTS = 100
_CARD_NUMBER = r"(?i)\b(?:MI ?\d{2,3}[AX]?|(?:RX ?)?\d{3,4}(?: ?(?:XTX|XT|GRE))?|[WRV]\d{3,4})\b"


class Context(NamedTuple):
    gpus: list[Gpu]
    in_use: str | None
    """The target that the failing program itself named."""
    arch: str | None
    gpu: str | None
    release: ExactRelease | None
    miopen: str | None
    os: str | None
    distribution: systems.Distribution | None
    kernel: str | None
    application: str | None
    marks: frozenset[str]
    settings: dict[str, str]
    exported: dict[str, str]
    """The settings that a command or a listing of the environment shows, and so are surely in force."""
    packages: dict[str, str]
    hosts: list[str]
    contents: frozenset[str]
    """The probes whose output the files hold already."""
    has_nvidia_marks: bool

    @property
    def rocm(self) -> Release | None:
        return self.release.minor if self.release else None

    @property
    def has_amd_marks(self) -> bool:
        return "amd" in self.marks

    @property
    def is_nvidia(self) -> bool:
        return self.has_nvidia_marks and not self.has_amd_marks

    @property
    def is_apu(self) -> bool:
        if self.in_use or not self.gpus:
            return self.arch is not None and processor(self.arch).integrated
        return all(gpu.integrated and gpu.target != "gfx942" for gpu in self.gpus)

    def to_dict(self) -> dict[str, Any]:
        names = ("arch", "gpu", "rocm", "miopen", "os", "application", "settings", "packages", "hosts")
        real = device_named(self.gpu) if self.gpu else None
        return {name: getattr(self, name) for name in names} | {
            "rocm": str(self.rocm) if self.rocm else None,
            "distribution": str(self.distribution) if self.distribution else None,
            "kernel": self.kernel,
            # An override changes the target that a GPU reports, but not its name.
            "support": support_sentences(
                self.release, real.target if real else self.arch, self.os, self.distribution, self.kernel
            ),
        }


def read_context(events_of: EventsOf, logs: Mapping[str, Log], prefixed_hosts: set[str]) -> Context:
    def first_shown(kinds: Sequence[EventKind]) -> str | None:
        return next((kind.name for kind in kinds if events_of(kind)), None)

    gpus = list(listed_gpus(events_of(AGENT), events_of(NUMBERED_GPU), logs))
    in_use = next((processor(event["target"]).name for event in events_of(GPU_IN_USE)), None)
    database_files = _text_of(events_of(machine.DATABASE_FILE))
    fields = events_of(FORM_FIELD)
    stated_system = " ".join([*answer_to("Operating System", fields, logs), *answer_to("OS", fields, logs)])
    stated_gpu = " ".join(answer_to("GPU", fields, logs))
    arch, name = _main_gpu(gpus, in_use, events_of, database_files, stated_gpu)
    marks = {kind.name for kind in (machine.AMD, *software.MARKS) if events_of(kind)}
    if re.search(r"(?i)\bAMD\b", stated_gpu):
        marks.add("amd")
    stated_miopen = (event.match[1] for event in events_of(machine.MIOPEN_VERSION))
    miopen = next(stated_miopen, None) or version_in_file_name(database_files)
    settings = events_of(machine.SETTING)
    is_cuda_build = bool(events_of(machine.CUDA_BUILD)) and not events_of(machine.NO_NVIDIA_GPU)
    by_miopen = first_release_with(miopen) if miopen else None
    distributions = [stated_system, *(event.message for event in events_of(systems.DISTRIBUTION))]
    packages = (event.match for kind in software.PACKAGES for event in events_of(kind))
    return Context(
        gpus=gpus,
        in_use=in_use,
        arch=arch,
        gpu=name,
        release=failed_release(events_of, logs) or (ExactRelease(by_miopen) if by_miopen else None),
        miopen=miopen,
        os=_system(first_shown(machine.SYSTEMS), stated_system),
        distribution=next(filter(None, map(systems.distribution_in, distributions)), None),
        kernel=next((event["kernel"] for event in events_of(systems.KERNEL)), None),
        application=first_shown(software.APPLICATIONS),
        marks=frozenset(marks),
        settings=_variables_in(settings),
        exported=_variables_in([event for event in settings if re.match(_ASSIGNMENT, event.message)]),
        packages=dict(sorted((match[1].replace("Torch", "torch"), match[2]) for match in packages)),
        hosts=sorted({*prefixed_hosts, *(event.match[1] for event in events_of(machine.HOST))})[:_MOST_HOSTS],
        contents=frozenset(kind.name for kind in machine.CONTENTS if events_of(kind)),
        has_nvidia_marks=bool(events_of(machine.NVIDIA)) or is_cuda_build,
    )


def _text_of(events: list[Event]) -> str:
    return "\n".join(event.message for event in events)


def _variables_in(events: list[Event]) -> dict[str, str]:
    return dict(sorted(dict(re.findall(machine.SETTING.pattern or "", _text_of(events))).items()))


def _main_gpu(
    gpus: list[Gpu], in_use: str | None, events_of: EventsOf, database_files: str, stated: str
) -> tuple[str | None, str | None]:
    """The target and the name of the GPU that the work most likely ran on."""
    listed = [gpu for gpu in gpus if in_use is None or processor(gpu.target or in_use).name == in_use]
    if gpu := min(listed, key=lambda gpu: gpu.integrated, default=None):
        target = gpu.target or in_use or gpu.real_target
        return target and processor(target).name, gpu.name or None
    names = [match["name"] for event in events_of(NAMED_GPU) for match in NAMED_GPU.matches(event.message)]
    known = next(filter(None, map(device_named, names)), None)
    # What the machine lists counts before a form's answer, which may be the nearest choice in a menu.
    on_the_bus = [_card_in(event["names"]) for event in events_of(CARD_ON_THE_BUS)]
    if card := next(filter(None, on_the_bus), None) or _card_in(stated):
        known, names = card, [*names, card.name]
    reported = [processor(event["target"]) for event in events_of(REPORTED_GPU)]
    in_use = in_use or next((each.name for each in sorted(reported, key=lambda each: each.integrated)), None)
    text = _text_of(events_of(machine.TARGET))
    about_the_gpu = re.sub(_NOT_THE_GPU, "", f"{database_files}\n{text}")
    # The runtime names the device for which it found no code.
    mentioned = set(re.findall(_WITHOUT_CODE, text) or re.findall(rf"{PROCESSOR_PATTERN}\b", about_the_gpu))
    only = mentioned.pop() if len(mentioned) == 1 else None
    arch = in_use or target_in_file_name(about_the_gpu) or (known.target if known else only)
    return arch, next((name for name in names if known is None or device_named(name) == known), None)


def _card_in(text: str) -> Device | None:
    """The first known card, whose brand the text may leave out."""
    cards = (prefix + card for card in re.findall(_CARD_NUMBER, text) for prefix in ("", "RX "))
    return next(filter(None, map(device_named, cards)), None)


def _system(shown: str | None, stated: str) -> str | None:
    """The operating system that the output shows, or else the one in an issue form.

    Only the form may be able to tell WSL from Linux, so its word on that wins.
    """
    if "wsl" in stated.lower() and shown != "windows":
        return "wsl"
    if shown:
        return shown
    if re.search(r"(?i)\bwin", stated):
        return "windows"
    return "linux" if "linux" in stated.lower() else None
