"""Failures of ROCm's libraries and of the amdgpu driver that carry no HIP or HSA status."""

from itertools import islice

from rocwidgets.logs.lines import Line
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.readers.failures.common import one_line
from rocwidgets.logs.scanning.events import EventKind

# rocminfo takes about 60 lines for each NUMA node.
_LINES_OF_ALL_CPUS = 600

NO_DEVICE = EventKind(
    "no-device",
    [
        "No HIP GPUs are available",
        "Unable to open /dev/kfd",
        "no ROCm-capable device",
        "hsa api call failure",
        "hsa_init Failed",
        "No AMD GPUs",
        "No compatible GPUs found for Cycles",
        "hipInit: Invalid device",
        "ROCm device not found",
        "rsmi_init() failed",
        "Incompatible kernel and userspace",
        "clGetPlatformIDs(-",
        "clGetDeviceIDs(-",
    ],
)
NO_OPENCL_PLATFORM = one_line(
    "no-device", ["Number of platforms"], pattern=r"^Number of platforms:? 0$", numbers_decide=True
)
# Other platforms often have no device, so `is_of_amds_platform` decides.
NO_OPENCL_DEVICE = one_line(
    "no-device", ["Number of devices"], pattern=r"^Number of devices:? 0$", numbers_decide=True
)
# It counts only where the whole listing holds no GPU, which `lists_no_gpu` checks.
CPU_AGENT = one_line("only-the-cpu", ["Device Type: "], pattern=r"^Device Type: CPU$", limit=1)
SMI_FAILURE = one_line(
    "smi-failure",
    ["SMI_STATUS_"],
    pattern=r"\b(?:AMD|R)SMI_STATUS_(?!SUCCESS|NOT_SUPPORTED)[A-Z_]{1,40}(?![\w;])",
)
# A program's own check prints the call's name and HIP's sentence, with no word such as "error".
REFUSED_ALLOCATION = one_line(
    "memory",
    ["out of memory"],
    pattern=r"\bhip\w{0,20}(?:Malloc|Alloc)\w{0,20}(?:\(.{0,200}\))?[\]: =>-]{1,8}"
    r"(?:(?:failed|returned)(?: with)?:? )?['\"]?out of memory['\".]{0,2}$",
    sees_prefixes=True,
)
LIBRARY_STATUS = EventKind(
    "rocm-call",
    [
        "BLAS_STATUS_",
        "rocblas_status_",
        "rocBLAS error",
        "rocblaslt error",
        "HIPFFT_",
        "HW Exception by GPU",
        "HIPSPARSE_STATUS_",
        "HIPSOLVER_STATUS_",
    ],
    pattern=r"(?<!== )(?<!case )(?:(?:HIP|CU)(?:BLAS|SPARSE|SOLVER)_STATUS_(?!SUCCESS)[A-Z_]+(?![\w;])"
    r"|rocBLAS error|rocblaslt error"
    r"|HW Exception by GPU|rocblas_status_(?:in(?:valid|ternal)|memory|not_|arch)\w{1,40}(?![\w;])"
    r"|HIPFFT_(?:INTERNAL_ERROR|\w{1,30}_FAILED))",
)
# HIP prints at level 0 only as it aborts.
RUNTIME_ABORT = one_line("rocm-call", [":0:"], pattern=r"^:0:\S{1,300}\.[ch](?:pp)? ?: ?\d")
DRIVER_FAILURE = one_line(
    "driver-failure",
    [
        "during GPU init",
        "of IP block",
        "failed with error",
        "ncorrectable",
        "severity=Uncorrected",
        "poison is consumed",
        "BUG: ",
        "kernel BUG at",
        "Kernel panic",
        "blocked for more than",
        "IO_PAGE_FAULT",
        "over temperature",
        "lost from bus",
        "config space inaccessible",
    ],
    pattern=r"Fatal error during GPU init|of IP block <\w+> failed"
    r"|probe (?:of \S+|with driver amdgpu) failed with error"
    r"|(?<!\b0 )(?<!\b0 new )uncorrectable hardware error|severity=Uncorrect|poison is consumed"
    r"|^(?:watchdog: )?BUG: "
    r"|kernel BUG at|Kernel panic|task \S+ blocked for more than|IO_PAGE_FAULT|over temperature|lost from bus"
    r"|config space inaccessible",
    accept=lambda match: not match[0].startswith(("probe of", "IO_PAGE")) or "amdgpu" in match.string,
    numbers_decide=True,
)
DRIVER_COMPLAINT = one_line(
    "driver-complaint",
    ["*ERROR*", "amdgpu: ", "kfd: "],
    pattern=r"^.{0,100}?(?:amdgpu|amd_?sched|kfd).{0,300}?"
    r"(?:\*ERROR\*|ERROR:|\b[Ff]ailed\b(?! to assign)|\b[Tt]imeout\b)",
    accept=lambda match: match.string.startswith(("amdgpu ", "amdgpu:", "kfd", "[drm")),
)

KINDS = (
    NO_DEVICE,
    NO_OPENCL_PLATFORM,
    NO_OPENCL_DEVICE,
    CPU_AGENT,
    SMI_FAILURE,
    REFUSED_ALLOCATION,
    LIBRARY_STATUS,
    RUNTIME_ABORT,
    DRIVER_FAILURE,
    DRIVER_COMPLAINT,
)


def lists_no_gpu(log: Log, cpu: Line) -> bool:
    """Whether rocminfo's listing goes on from this CPU to its end with no GPU, and with nothing cut out."""
    following = (line.message for line in islice(log.after(cpu), _LINES_OF_ALL_CPUS))
    previous = ""
    for message in following:
        if message.startswith(("Device Type: GPU", "...")):
            return False
        if message == "*** Done ***":
            return previous == "ISA Info:"
        previous = message or previous
    return False


def is_of_amds_platform(log: Log, count: Line) -> bool:
    """Whether clinfo names AMD's OpenCL platform just above this count of devices."""
    return any("AMD Accelerated Parallel" in line.message for line in islice(log.before(count), 2))
