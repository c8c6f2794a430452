"""The known causes of slowness that a run's times show. docs/timings.md states each threshold."""

from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

from rocwidgets.common.units import counted
from rocwidgets.diagnosis.advice import Advice
from rocwidgets.diagnosis.findings import Finding
from rocwidgets.diagnosis.slow.finding_writer import FindingWriter, SlowMatch
from rocwidgets.miopen.naive import TINY_MS
from rocwidgets.profiles import names
from rocwidgets.profiles.sums.breakdown import (
    Breakdown,
    ConvolutionTime,
    GpuTime,
    Place,
    format_ms,
    format_share,
)

_LARGE_SHARE = 0.1
_NAIVE_SHARE = 0.05
_COMMUNICATION_SHARE = 0.3
_IDLE_BELOW = 0.5
# A shorter trace says little about a whole run.
_SHORTEST_SPAN_MS, _FEWEST_KERNELS = 10, 5
_LONG_SEARCH_MS = 30_000
_SAME_SEARCH_AGAIN = 3

_FUSED_ATTENTION = (
    Advice(
        "If PyTorch warns that its fast attention is still experimental on this GPU, turn it on.",
        env={"TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL": "1"},
    ),
    Advice(
        "Run it inside `torch.nn.attention.sdpa_kernel(SDPBackend.FLASH_ATTENTION)`. PyTorch then says why "
        "the fast kernel does not apply."
    ),
)


class _Part(NamedTuple):
    """The time of one family of kernels."""

    calls: int
    total_ms: float
    share: float
    """Its share of the time outside communication, since communication is mostly waiting."""
    words: str
    places: list[Place | None]
    convolution: ConvolutionTime | None
    """The convolution in which this family takes longest."""

    @property
    def facts(self) -> dict[str, Any]:
        return {"calls": self.calls, "total_ms": self.total_ms, "share": self.share}

    @property
    def where(self) -> str:
        return f" The most is in {self.convolution.convolution}." if self.convolution else ""


def slow_findings(breakdown: Breakdown, writer: FindingWriter) -> list[Finding]:
    """The findings that the times show, with the one that accounts for the most time first."""
    looks = (_naive, _im2col, _transposes, _bypass, _attention, _idle, _communication, _searches)
    signs = [sign for look in looks for sign in look(breakdown) if sign.cause in writer.catalogue.causes]
    signs.sort(key=lambda sign: -(sign.facts.get("total_ms") or 0))
    return list(map(writer.finding, signs))


def _part(breakdown: Breakdown, family: str, least_share: float) -> _Part | None:
    families = {each.name: each for each in breakdown.families}
    own, waiting = families.get(family), families.get(names.COMMUNICATION)
    if not own or not own.total_ms:
        return None
    work_ms = sum(each.total_ms or 0 for each in families.values() if each is not waiting)
    if (share := own.total_ms / work_ms) < least_share:
        return None
    whole = "the time outside communication" if waiting else "the time"
    about = "an estimated " if breakdown.estimated else ""
    users = [each for each in breakdown.convolutions if each.key and family in each.families]
    return _Part(
        own.calls,
        own.total_ms,
        share,
        f"{about}{format_ms(own.total_ms)} in {counted(own.calls, 'call')}, {format_share(share)} of {whole}",
        [kernel.place for kernel in breakdown.kernels if kernel.family == family],
        max(users, key=lambda each: each.families[family], default=None),
    )


def _naive(breakdown: Breakdown) -> Iterator[SlowMatch]:
    if not (part := _part(breakdown, names.NAIVE, _NAIVE_SHARE)):
        return
    if breakdown.naive_is_trial:
        detail = (
            f"Naive kernels take {part.words}. They run only a few times for each shape, as when Find tries "
            "them. If a warmed-up run still has them, the naive solver was chosen."
        )
        yield SlowMatch("repeated-find", detail, part.places, part.facts, "possible")
    elif part.total_ms >= TINY_MS:
        # Without its dispatches, nothing tells the real work from Find's trials of many shapes.
        is_sure = breakdown.gpus or breakdown.convolutions
        doubt = "" if is_sure else " If the profile includes the first step, these may be Find's trials."
        detail = f"It takes {part.words}.{part.where}{doubt}"
        yield SlowMatch(
            "naive-solver-selected", detail, part.places, part.facts, convolution=part.convolution
        )


def _im2col(breakdown: Breakdown) -> Iterator[SlowMatch]:
    if part := _part(breakdown, names.IM2COL, _LARGE_SHARE):
        what = "Such solvers take" if breakdown.measures == "solvers" else "The unfolding alone takes"
        detail = f"{what} {part.words}.{part.where}"
        # Find chose the solver as the fastest, so in its records this is no fault by itself.
        yield SlowMatch(
            "im2col-fallback",
            detail,
            part.places,
            part.facts,
            severity="info" if breakdown.measures == "solvers" else None,
            convolution=part.convolution,
        )


def _transposes(breakdown: Breakdown) -> Iterator[SlowMatch]:
    if part := _part(breakdown, names.TRANSPOSE, _LARGE_SHARE):
        detail = f"Transposes take {part.words}.{part.where}"
        yield SlowMatch("layout-transposes", detail, part.places, part.facts, convolution=part.convolution)


def _bypass(breakdown: Breakdown) -> Iterator[SlowMatch]:
    if part := _part(breakdown, names.WITHOUT_MIOPEN, _LARGE_SHARE):
        detail = f"Kernels that are named like PyTorch's own convolutions take {part.words}.{part.where}"
        yield SlowMatch(
            "miopen-bypassed", detail, part.places, part.facts, "possible", convolution=part.convolution
        )


def _attention(breakdown: Breakdown) -> Iterator[SlowMatch]:
    if not (plain := breakdown.plain_attention):
        return
    time_ms, share = plain.total_ms or 0, plain.share or 0
    trace = next(file for file, kind in breakdown.files.items() if kind == "PyTorch trace")
    yield SlowMatch(
        "attention-slow-path",
        f"Its forward passes take {format_ms(time_ms)} in {counted(plain.calls, 'call')}, "
        f"{format_share(share)} of the time.",
        [Place(trace, None, plain.name)],
        {"calls": plain.calls, "total_ms": time_ms, "share": share},
        "certain",
        severity=None if share >= _NAIVE_SHARE else "info",
        fixes=_FUSED_ATTENTION,
    )


def _idle(breakdown: Breakdown) -> Iterator[SlowMatch]:
    judged = [
        gpu
        for gpu in breakdown.gpus
        if gpu.span_ms >= _SHORTEST_SPAN_MS and gpu.calls >= _FEWEST_KERNELS and not gpu.has_counters
    ]
    idle = [gpu for gpu in judged if gpu.busy_ms + gpu.copies_ms < _IDLE_BELOW * gpu.span_ms]
    if not idle:
        return
    worst = min(idle, key=lambda gpu: (_is_one_pause(gpu), gpu.busy_ms / gpu.span_ms))
    idle_ms, share = round(worst.span_ms - worst.busy_ms, 6), worst.busy_ms / worst.span_ms
    which = (
        f" That is on {worst.label}, and {len(idle):,} of {len(judged):,} GPUs are mostly idle."
        if judged[1:]
        else ""
    )
    detail = (
        f"Kernels run for {format_ms(worst.busy_ms)} of a span of {format_ms(worst.span_ms)}, "
        f"{format_share(share)}.{which} The longest gap is {format_ms(worst.longest_gap_ms)}, "
        "before the kernel below."
    )
    if _is_one_pause(worst):
        detail += " Without that one pause the GPU is mostly busy."
    facts = {"total_ms": idle_ms, "busy_ms": worst.busy_ms, "span_ms": worst.span_ms}
    places = [worst.after_longest_gap]
    yield SlowMatch("gpu-idle", detail, places, facts, severity="info" if _is_one_pause(worst) else None)


def _is_one_pause(gpu: GpuTime) -> bool:
    return gpu.busy_ms >= _IDLE_BELOW * (gpu.span_ms - gpu.longest_gap_ms)


def _communication(breakdown: Breakdown) -> Iterator[SlowMatch]:
    own = next((each for each in breakdown.families if each.name == names.COMMUNICATION), None)
    if not own or not own.total_ms or not own.share or own.share < _COMMUNICATION_SHARE:
        return
    detail = f"It takes {format_ms(own.total_ms)}, {format_share(own.share)} of the time."
    facts: dict[str, Any] = {"calls": own.calls, "total_ms": own.total_ms, "share": own.share}
    places = [kernel.place for kernel in breakdown.kernels if kernel.family == names.COMMUNICATION]
    ranks = sorted(
        (gpu for gpu in breakdown.gpus if gpu.communication_ms), key=lambda gpu: gpu.communication_ms
    )
    usual_ms = median(gpu.communication_ms for gpu in ranks[1:]) if ranks[1:] else 0
    if ranks and ranks[0].communication_ms < usual_ms / 2:
        detail += (
            f" On {ranks[0].label} it takes only {format_ms(ranks[0].communication_ms)}, against a median of "
            f"{format_ms(usual_ms)} on the others."
        )
        facts |= {"slow_rank": ranks[0].rank, "slow_file": ranks[0].file}
        look = Advice("Look at that rank's profile alone, for slower kernels or an idle GPU.")
        yield SlowMatch("waiting-for-ranks", detail, places, facts, "possible", "warning", [look])
    else:
        ask = Advice("Give the profiles of all ranks together, to see whether one is slower than the rest.")
        yield SlowMatch("waiting-for-ranks", detail, places, facts, fixes=[] if ranks[1:] else [ask])


def _searches(breakdown: Breakdown) -> Iterator[SlowMatch]:
    total_ms, again = breakdown.search_ms or 0, breakdown.most_searches_of_one
    sentences = []
    if total_ms >= _LONG_SEARCH_MS:
        about = "an estimated " if breakdown.searches[0].estimated else ""
        sentences.append(f"Finding, tuning and compiling take {about}{total_ms / 1000:,.0f} s in all.")
    if again >= _SAME_SEARCH_AGAIN:
        sentences.append(f"One process searched for the same convolution {again:,} times.")
    if sentences:
        places = [cost.place for cost in breakdown.searches]
        yield SlowMatch("repeated-find", " ".join(sentences), places, {"total_ms": breakdown.search_ms})
