"""What the launch rules and the readers of logs both speak of: sizes, their limits and HIP's refusals."""

MAX_WORKGROUP_SIZE = 1024
GLOBAL_SIZE_LIMIT = 2**32
WORK_ITEM_API = "hipExtModuleLaunchKernel"
ERRORS = {
    "V": "hipErrorInvalidValue",
    "C": "hipErrorInvalidConfiguration",
    "F": "hipErrorLaunchFailure",
    "T": "hipErrorCooperativeLaunchTooLarge",
    "M": "hipErrorOutOfMemory",
    "D": "hipErrorInvalidDeviceFunction",
}
Triple = tuple[int, int, int]


def format_triple(triple: tuple[int, ...]) -> str:
    """`4,194,304` for a 1-D size, `64 × 4` for a 2-D one."""
    used = max((axis + 1 for axis, size in enumerate(triple) if size != 1), default=1)
    return " × ".join(f"{size:,}" for size in triple[:used])
