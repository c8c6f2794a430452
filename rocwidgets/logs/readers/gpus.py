"""The GPUs that a log lists: from rocminfo and hipInfo, llama.cpp and ollama, MIOpen, PyTorch and ComfyUI."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from rocwidgets.hip.devices import device_named
from rocwidgets.hip.rocminfo import parse_agents
from rocwidgets.hip.targets import TARGET_PATTERN, processor
from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.scanning.events import Event, EventKind
from rocwidgets.logs.scanning.triggers import Trigger

_TARGET = rf"(?P<target>{TARGET_PATTERN})"
_NAME = (
    r"(?P<name>(?:AMD )?(?:Radeon|Instinct)(?:™|\(TM\))?(?: (?:RX|PRO|Pro|AI|VII|Vega|Graphics|Series|XTX"
    r"|XT|GRE|MI\d\d\d?[AX]?|[WVR]?\d{2,4}[MS]?)\b){1,5}"
    r"|\b(?i:rx ?\d{3,4}(?: ?(?:xtx|xt|gre))?)\b)"
)
_INTEGRATED_NAME = r"Radeon(?:™|\(TM\))? (?:Graphics|Vega \d\d? Graphics|\d{3}M|80\d0S)"

AGENT = EventKind(
    "agent", [Trigger("Name:", r" +gfx"), "gcnArchName:"], pattern=rf"Name: {_TARGET}$", limit=64
)
NUMBERED_GPU = EventKind(
    "numbered-gpu",
    [Trigger("Device ", r"\d+: (?:AMD|Radeon)"), "library=rocm", "library=ROCm"],
    pattern=rf"Device (?P<index>\d{{1,3}}): (?P<name>[^,]{{1,80}}), (?:{_TARGET}|compute cap)"
    rf"|library=(?i:rocm).{{0,40}}? compute=(?P<compute>{TARGET_PATTERN})",
    limit=64,
)
GPU_IN_USE = EventKind(
    "gpu-in-use",
    [
        "Raw device name: ",
        "AMD arch: ",
        "gcnArchName=",
        "for GPU arch",
        "when compiling for gfx",
        "not found for device gfx",
        "AMDGPU ISA version: ",
        "run on architecture gfx",
    ],
    pattern=r"(?:Raw device name: |AMD arch: |gcnArchName='|for GPU arch ?: |when compiling for "
    rf"|for device |AMDGPU ISA version: |run on architecture ){_TARGET}",
    limit=1,
)
REPORTED_GPU = EventKind(
    "reported-gpu",
    ["TARGET_GRAPHICS_VERSION", "GPU models and configuration", "compute=gfx", "GFX Version"],
    pattern=rf"(?:TARGET_GRAPHICS_VERSION: |GFX Version: |GPU models and configuration ?: .{{0,80}}?\("
    rf"|compute=){_TARGET}",
    limit=16,
)
"""As amd-smi, rocm-smi, collect_env or ollama report it."""
CARD_ON_THE_BUS = EventKind(
    "card-on-the-bus",
    [" [Radeon ", " [Instinct "],
    pattern=r"(?:controller|accelerators|product)\b.{0,120}? \[(?P<names>(?:Radeon|Instinct) [^\]]{1,120})\]",
    limit=16,
    may_wrap=False,
)
"""As lspci or lshw list it, with the names of all the cards that have its chip."""
NAMED_GPU = EventKind(
    "named-gpu",
    ["Radeon", "Instinct", *(Trigger(name, r" ?\d{3}") for name in ("RX", "rx"))],
    pattern=_NAME,
    limit=20,
)


@dataclass(frozen=True)
class Gpu:
    """A GPU as the log describes it."""

    target: str | None
    name: str
    line: Line
    index: int | None = None
    name_line: Line | None = None
    apu: bool = False

    @property
    def real_target(self) -> str | None:
        """The target that the GPU's name implies.

        An override changes the reported target, but not the name.
        """
        known = device_named(self.name) if self.name else None
        return known.target if known else None

    @property
    def integrated(self) -> bool:
        target = self.real_target or self.target
        # Some discrete cards also call themselves "Radeon Graphics", so a known target decides.
        return self.apu or (
            processor(target).integrated if target else bool(re.search(_INTEGRATED_NAME, self.name))
        )

    @property
    def label(self) -> str:
        return f"{self.name} ({self.target})" if self.name and self.target else self.name or self.target or ""


def listed_gpus(agents: list[Event], numbered: list[Event], logs: Mapping[str, Log]) -> Iterator[Gpu]:
    """The GPUs in a list of the machine's devices, with HIP's index where it can be told."""
    count, previous = 0, None
    for event in agents:
        log = logs[event.line.file]
        earlier = list(islice(log.before(event.line), 60 if "gcnArchName" in event.message else 0))
        lines = [*reversed(earlier), event.line, *islice(log.after(event.line), 90)]
        for agent in parse_agents(line.message for line in lines):
            if agent.line == len(earlier):
                name_line = None if agent.name_line is None else lines[agent.name_line]
                count = (
                    0 if previous is not None and agent.node is not None and agent.node <= previous else count
                )
                yield Gpu(agent.target, agent.name, event.line, count, name_line, agent.apu)
                count, previous = count + 1, agent.node
    for event in numbered:
        index = int(event["index"]) if event["index"] else None
        yield Gpu(event["target"] or event["compute"] or None, event["name"], event.line, index)
