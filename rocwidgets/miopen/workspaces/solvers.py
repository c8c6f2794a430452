"""Every solver whose workspace is known: its formula, its directions and its necessary conditions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

from rocwidgets.hip.releases import Release
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.shape import crossed
from rocwidgets.miopen.workspaces import formulas as f
from rocwidgets.miopen.workspaces import gemm
from rocwidgets.miopen.workspaces.formulas import Formula

_XDLOPS_GPUS = ("gfx908", "gfx90a", "gfx94")
_COMPOSABLE_KERNEL_GPUS = (*_XDLOPS_GPUS, "gfx950", "gfx1100", "gfx1101", "gfx1102", "gfx115", "gfx12")
_ALWAYS_ZERO = {
    "F": """ConvDirectNaiveConvFwd ConvAsm5x10u2v2f1 ConvAsm7x7c3h224w224k64u2v2p3q3f1 ConvOclDirectFwd11x11
        ConvOclDirectFwdGen ConvAsmImplicitGemmGTCDynamicFwdXdlops
        ConvAsmImplicitGemmV4R1DynamicFwd ConvAsmImplicitGemmV4R1DynamicFwd_1x1 ConvHipImplicitGemmV4Fwd
        ConvHipImplicitGemmV4R1Fwd ConvHipImplicitGemmV4R4Fwd ConvHipImplicitGemmFwdXdlops
        ConvHipImplicitGemmForwardV4R4Xdlops ConvHipImplicitGemmForwardV4R4Xdlops_Padded_Gemm
        ConvHipImplicitGemmForwardV4R5Xdlops ConvMlirIgemmFwd ConvMlirIgemmFwdXdlops""",
    "B": """ConvDirectNaiveConvBwd ConvAsm5x10u2v2b1 ConvAsmImplicitGemmGTCDynamicBwdXdlops
        ConvAsmImplicitGemmV4R1DynamicBwd ConvHipImplicitGemmBwdDataV4R1 ConvHipImplicitGemmBwdDataV4R1Xdlops
        ConvHipImplicitGemmBwdXdlops ConvMlirIgemmBwd ConvMlirIgemmBwdXdlops""",
    "W": """ConvDirectNaiveConvWrw ConvAsmBwdWrW3x3 ConvHipImplicitGemmV4WrW ConvHipImplicitGemmV4R1WrW
        ConvHipImplicitGemmV4R4WrW ConvMlirIgemmWrW""",
    "FBW": """ConvBinWinograd3x3U ConvBinWinogradRxS ConvBinWinogradRxSf2x3 ConvBinWinogradRxSf2x3g1
        ConvBinWinogradRxSf3x2 ConvAsm1x1UV2 ConvAsm3x3U ConvOclDirectFwd ConvOclDirectFwd1x1
        ConvOclDirectFwdFused ConvHipImplicitGemmV4_1x1""",
}
_MULTIPASS_TILES = "3-2 3-3 3-4 3-5 3-6 5-3 5-4 7-2 7-3 7-2-1-1 7-3-1-1 1-1-7-2 1-1-7-3"
# Upstream has removed these, in a release that is not known.
REMOVED = ("ConvHipImplicitGemmFwdXdlops", "ConvHipImplicitGemmBwdXdlops")
WITHOUT_FORMULA = (
    "ConvWinoRageRxS",
    "ConvDepthwiseFwd2D",
    "ConvDepthwiseFwd3D",
    "ConvHipDirectFwd",
    "ConvMPBidirectWinograd_xdlops",
    "ConvAsmImplicitGemmGTCDynamicFwdDlopsNCHWC",
    "the Transposed wrappers of the Winograd solvers",
)


class Need(NamedTuple):
    words: str
    holds: Callable[[Convolution], bool]


@dataclass(frozen=True)
class Solver:
    name: str
    directions: str
    formula: Formula
    needs: tuple[Need, ...] = ()
    gpus: tuple[str, ...] = ()
    """Prefixes of the targets it is limited to, where the source was read for that."""
    checked: bool = True
    """Whether MIOpen's shipped records confirm the formula."""
    unverified_gpus: tuple[str, ...] = ()
    """Prefixes of further targets that it may accept."""


_2D = Need("2-D", lambda p: len(p.input_size) == 2)
_3D = Need("3-D", lambda p: len(p.input_size) == 3)
_PLAIN_2D = (_2D, Need("the NCHW layout", lambda p: p.has_default_layout))
_ONE_GROUP = Need("one group", lambda p: p.groups == 1)
_ONE_TAP = Need("a 1×1 filter", lambda p: max(p.filter_size) == 1)
_UNDILATED = Need("dilation 1", lambda p: max(p.dilation) == 1)
_FLOATS = Need("FP32, FP16 or BF16", lambda p: p.dtype in ("FP32", "FP16", "BF16"))
_ONE_LAYOUT = Need(
    "all tensors channels-first or all channels-last", lambda p: p.has_default_layout or p.is_channels_last
)
_FFT_NEEDS = (
    *_PLAIN_2D,
    _ONE_GROUP,
    _UNDILATED,
    Need("FP32", lambda p: p.dtype == "FP32"),
    Need(
        "a 5×5 filter, pad 2 and stride 1",
        lambda p: (p.filter_size, p.padding, p.stride) == ((5, 5), (2, 2), (1, 1)),
    ),
    Need(
        "a square input of 7, 14, 27 or 28",
        lambda p: p.input_size in [(size, size) for size in (7, 14, 27, 28)],
    ),
    Need("N and K of at most 512", lambda p: max(p.batch, p.out_channels) <= 512),
    Need(
        "16 to divide N·C, K·C and N·K",
        lambda p: all(a * b % 16 == 0 for a, b in combinations((p.batch, p.in_channels, p.out_channels), 2)),
    ),
)


@cache
def solvers() -> dict[str, Solver]:
    listed = [*_gemm_solvers(), *_transposing_solvers(), *_closed_forms(), *_winograd_solvers()]
    listed += [
        Solver(name, passes, f.zero) for passes, names in _ALWAYS_ZERO.items() for name in names.split()
    ]
    return {solver.name: solver for solver in listed}


@lru_cache(maxsize=256)
def solver_named(name: str) -> Solver | None:
    """Logs give ConvWinoFuryRxS with its tile, which does not change its size."""
    return solvers().get("ConvWinoFuryRxS" if name.startswith("ConvWinoFuryRxS<") else name)


def _gemm_solvers() -> Iterator[Solver]:
    for direction, formulas in gemm.FORMULAS.items():
        for name, formula in formulas.items():
            yield Solver(name, direction, formula, checked="int8" not in name)
    yield Solver("gemm", "FBW", _old_gemm)


def _old_gemm(p: Convolution, release: Release) -> f.Size:
    """Before ROCm 4.3, one name stood for all the GEMM solvers."""
    return gemm.size_of(gemm.fitting_solvers(p)[0], p, release)


def _transposing_solvers() -> Iterator[Solver]:
    for direction, word in {"F": "Fwd", "B": "Bwd", "W": "Wrw"}.items():
        needs = (_2D, _ONE_GROUP, _FLOATS, _ONE_LAYOUT)
        yield Solver(
            f"ConvAsmImplicitGemmGTCDynamic{word}XdlopsNHWC",
            direction,
            f.nhwc_transposes,
            needs,
            (*_XDLOPS_GPUS, "gfx95") if direction == "F" else _XDLOPS_GPUS,
            unverified_gpus=() if direction == "F" else ("gfx95",),
        )
        for rank, infix in (_2D, ""), (_3D, "3D"):
            yield Solver(
                f"ConvHipImplicitGemm{infix}Group{word}Xdlops",
                direction,
                f.composable_kernel_transposes,
                (rank, _ONE_LAYOUT),
                _COMPOSABLE_KERNEL_GPUS,
                checked=rank is _3D and direction != "F",
                unverified_gpus=("gfx117",),
            )


def _closed_forms() -> Iterator[Solver]:
    pointwise = (*_PLAIN_2D, _ONE_TAP)
    yield from [
        Solver(
            "ConvAsmImplicitGemmGTCDynamicWrwXdlops",
            "W",
            f.weights_in_fp32,
            (*_PLAIN_2D, _ONE_GROUP),
            ("gfx908",),
        ),
        Solver("ConvHipImplicitGemmWrwV4R4Xdlops", "W", f.ungrouped_weights_in_fp32, _PLAIN_2D),
        Solver("ConvHipImplicitGemmWrwV4R4Xdlops_Padded_Gemm", "W", f.ungrouped_weights_in_fp32, _PLAIN_2D),
        Solver("ConvHipImplicitGemmBwdDataV1R1", "B", f.input_in_fp32, checked=False),
        Solver(
            "ConvHipImplicitGemmBwdDataV1R1Xdlops", "B", f.overlapping_input_in_fp32, _PLAIN_2D, checked=False
        ),
        Solver("ConvAsm1x1U", "FB", f.subsampled_input, pointwise),
        Solver("ConvAsmBwdWrW1x1", "W", f.subsampled_input, pointwise),
        Solver("ConvOclBwdWrW1x1", "W", f.ocl_subsampled_input, pointwise),
        Solver("ConvOclBwdWrW2NonTunable", "W", _images_per_loop(1), _PLAIN_2D),
        *(
            Solver(f"ConvOclBwdWrW2<{count}>", "W", _images_per_loop(count), _PLAIN_2D)
            for count in (1, 2, 4, 8, 16)
        ),
        Solver("ConvOclBwdWrW53", "W", f.ocl_wrw53, _PLAIN_2D),
        Solver("ConvAsmImplicitGemmV4R1DynamicWrw", "W", f.split_weights, _PLAIN_2D),
        Solver("fft", "FB", f.fft, _FFT_NEEDS),
        Solver("ConvCkIgemmFwdV6r1DlopsNchw", "F", lambda p, release: f.Size(4096, "a constant"), _PLAIN_2D),
        Solver("ConvWinoFuryRxS", "FBW", _fury, _PLAIN_2D, checked=False),
        Solver("ConvMlirIgemmWrWXdlops", "W", f.mlir_weights, (_2D,)),
    ]


def _fury(p: Convolution, release: Release) -> f.Size:
    return f.Size(2048, "a constant (0 on a device without cooperative launch)")


def _images_per_loop(count: int) -> Formula:
    return lambda p, release: f.batched_weights(p, count)


def _winograd_solvers() -> Iterator[Solver]:
    yield from map(_multipass, _MULTIPASS_TILES.split())
    yield from map(_bidirectional, range(2, 7))


def _bidirectional(tile: int) -> Solver:
    name = f"ConvMPBidirectWinograd<{tile}-3>"
    return Solver(name, "FB", lambda p, release: f.bidirectional_winograd(p, tile), _PLAIN_2D)


def _multipass(tiles: str) -> Solver:
    numbers = [int(number) for number in tiles.split("-")]
    # A name with two numbers has the same tiles on both axes.
    height, rows, width, columns = numbers * 2 if len(numbers) == 2 else numbers
    filters = sorted({(height, width), (width, height)})
    if tiles in ("3-2", "3-3"):
        strides = {2}
    elif (height, width) == (3, 3):
        strides = {1, 2}
    else:
        strides = {1}
    needs = (
        *_PLAIN_2D,
        # MIOpen's records hold the 1×7 and 7×1 solvers under keys of both orientations.
        Need(f"a {' or '.join(map(crossed, filters))} filter", lambda p: p.filter_size in filters),
        Need(f"stride {' or '.join(map(str, sorted(strides)))}", lambda p: strides.issuperset(p.stride)),
        _ONE_GROUP,
        _UNDILATED,
    )
    return Solver(
        f"ConvWinograd3x3MultipassWrW<{tiles}>",
        "W",
        lambda p, release: f.multipass_winograd(p, (height, width), (rows, columns)),
        needs,
        ("gfx8", "gfx90", "gfx95"),
    )
