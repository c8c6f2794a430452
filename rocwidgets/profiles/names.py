"""What a kernel's name says: a short form that people can read, and its family."""

import re
from functools import lru_cache

from rocwidgets.hip.mangling import name_parts
from rocwidgets.miopen.naive import is_naive
from rocwidgets.miopen.workspaces.gemm import UNFOLDING

NAIVE = "naive convolution"
IM2COL = "Im2Col"
WITHOUT_MIOPEN = "convolution without MIOpen"
CONVOLUTION = "convolution"
TRANSPOSE = "layout transpose"
TENSOR_OPERATION = "MIOpen tensor operation"
COMMUNICATION = "communication"
GEMM = "GEMM"
OTHER = "other"

_CK = r"(?:(?<![A-Za-z\d_])(?:ck::|ck_tile)|_ZN2ck|_ZN7ck_tile)"
# The first pattern that matches gives the family. A name may be mangled, so each may match anywhere in it.
_FAMILIES = [
    (NAIVE, r"naive_conv"),
    (IM2COL, r"Im[23]d2Col|Col2Im"),
    (WITHOUT_MIOPEN, r"im2col_kernel|col2im_kernel|vol2col|conv_depthwise"),
    (CONVOLUTION, r"igemm_|gridwise_convolution|miopenSp3AsmConv|miopenGcnAsmConv|MIOpenConv|MIOpenCvBwd"),
    ("attention", r"attn_fwd|bwd_kernel_|bwd_preprocess|[fF]mha"),
    (CONVOLUTION, rf"{_CK}.{{0,100}}(?:_conv|bwd_weight)"),
    ("Composable Kernel", _CK),
    (GEMM, r"Cijk_"),
    (TRANSPOSE, r"batched_transpose|transpose_NCHW2CNHW|transpose_CNHW2NCHW"),
    (TENSOR_OPERATION, r"SubTensorOp"),
    (COMMUNICATION, r"ncclDevKernel|ncclKernel|rccl|msccl"),
    ("Triton", r"triton_"),
    ("batch norm", r"MIOpenBatchNorm"),
    ("PyTorch", r"at::native::|_ZN2at6native"),
    ("copy or fill", r"__amd_rocclr_"),
]
_LONGEST_NAME = 72
_LONGEST_ARGUMENTS = 32
_READ_CHARACTERS = 2000
_SYMBOL_SUFFIX = re.compile(r"(?:\.kd| \[clone \.kd\]| \(\.kd\))$")
# PyTorch has a few generic kernels, and what one of them does stands among its template's arguments.
_OPERATION = re.compile(r"\w*Functor\w*|\w+_kernel_(?:cuda|impl)\w*|\w+Ops?\b|\w+_kernel\b")
_WRAPPER = re.compile(r"[AB]?(?:Unary|Binary)Functor|gpu_\w*kernel\w*|ReduceOp")


def without_symbol_suffix(name: str) -> str:
    return _SYMBOL_SUFFIX.sub("", name.strip())


@lru_cache(maxsize=4096)
def family_of(name: str) -> str:
    start = name[:_READ_CHARACTERS]
    return next((family for family, pattern in _FAMILIES if re.search(pattern, start)), OTHER)


def family_of_solver(solver: str) -> str:
    if is_naive(solver):
        return NAIVE
    # The other GEMM solvers are for 1×1 filters, which need no unfolding.
    return IM2COL if solver in UNFOLDING.values() else CONVOLUTION


@lru_cache(maxsize=4096)
def short_name(name: str) -> str:
    """Without its return type, namespaces and parameters. Two kernels can have the same short name."""
    text = name[:_READ_CHARACTERS].replace("(anonymous namespace)::", "")
    if tile := re.match(r"(\w*?Cijk_[A-Za-z]+_[A-Za-z]+_[A-Z\d]+)_(?:\w*?_)?(MT\d+x\d+x\d+)", text):
        return f"{tile[1]}…{tile[2]}"
    if text.startswith("_Z"):
        parts = name_parts(text)
        short = parts[-1] if parts else text
    elif function := re.match(r"(?:[\w:]+ )?((?:\w+::)*)(\w+)(?=[<(]|$)", text):
        short = function[2] + _short_template_arguments(text[function.end() :], function[1])
    else:
        short = text
    return short if len(short) <= _LONGEST_NAME else f"{short[: _LONGEST_NAME - 1]}…"


def _short_template_arguments(rest: str, namespace: str) -> str:
    if not rest.startswith("<"):
        return ""
    depth, arguments = 0, rest
    for bracket in re.finditer(r"[<>]", rest):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            arguments = rest[: bracket.end()]
            break
    if namespace.startswith("at::"):
        operations = (word for word in _OPERATION.findall(arguments) if not _WRAPPER.fullmatch(word))
        if operation := next(operations, None):
            return f"<{operation}>"
    plain = re.sub(r"\w+::", "", arguments)
    return plain if len(plain) <= _LONGEST_ARGUMENTS else "<…>"
