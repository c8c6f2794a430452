"""What a row of the timing explorer puts into a calculator."""

from dataclasses import asdict

from rocwidgets.hip.launching.terms import WORK_ITEM_API
from rocwidgets.profiles.sums.breakdown import ConvolutionTime, KernelTime
from rocwidgets.widgets.calculator.tasks import Task

_RESOURCES = ("vgprs", "agprs", "sgprs", "lds_bytes", "wavefront")
_ONLY_ON_RDNA = {("wavefront", 32), ("sgprs", 128)}


def task_of_convolution(convolution: ConvolutionTime) -> Task | None:
    if convolution.command is None:
        return None
    caption = f"From the timings: {convolution.convolution}."
    return Task("Workspace calculator", {"problem": convolution.command}, caption)


def task_of_kernel(kernel: KernelTime) -> Task | None:
    if not (launch := kernel.launch):
        return None
    resources = {name: value for name, value in asdict(launch).items() if name in _RESOURCES and value}
    sentences = [
        f"From the longest dispatch of {kernel.short_name}. The API is the one that counts work-items."
    ]
    if launch.vgprs is None:
        sentences.append("The profile has no register counts, so occupancy is at most what is shown.")
    if launch.has_static_lds_only:
        sentences.append("The profile has only static LDS, so occupancy is at most what is shown.")
    if launch.target == "gfx950" and launch.vgprs:
        sentences.append("On gfx950, some versions of rocprof may report half of the registers.")
    if launch.target is None:
        # What only RDNA reports would be refused, or would mislead, for the GPU that is assumed.
        resources = {name: value for name, value in resources.items() if (name, value) not in _ONLY_ON_RDNA}
        sentences.append("The profile does not name its GPU: choose it below.")
    settings = {"grid": launch.grid, "block": launch.block, "api": WORK_ITEM_API, **resources}
    return Task("Launch explorer", settings, " ".join(sentences))
