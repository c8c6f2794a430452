"""Commands that gather what a log lacks, in bash and in PowerShell."""

from typing import NamedTuple

from rocwidgets.common.shell import set_variables

LIGHT_LOGGING = {"AMD_LOG_LEVEL": "1", "MIOPEN_LOG_LEVEL": "5", "MIOPEN_ENABLE_LOGGING_CMD": "1"}
FULL_LOGGING = LIGHT_LOGGING | {"AMD_LOG_LEVEL": "3", "MIOPEN_LOG_LEVEL": "6", "AMD_SERIALIZE_KERNEL": "3"}


class Probe(NamedTuple):
    purpose: str
    bash: str | None
    powershell: str | None = None

    def commands(self, os: str | None) -> list[str]:
        """For the log's own system, or for both where that is not known."""
        forms = {
            "bash": os != "windows" and self.bash,
            "PowerShell": os in (None, "windows") and self.powershell,
        }
        labelled = os is None and self.bash != self.powershell
        return list(
            dict.fromkeys(
                f"{command}  # {self.purpose}{f' ({shell})' * labelled}"
                for shell, command in forms.items()
                if command
            )
        )


def anywhere(purpose: str, command: str) -> Probe:
    return Probe(purpose, command, command)


def rerun(purpose: str, **variables: str) -> Probe:
    assignments = " ".join(f"{name}={value}" for name, value in variables.items())
    return Probe(
        purpose,
        f"{assignments} YOUR_COMMAND > rerun.log 2>&1",
        f"{set_variables(variables, 'powershell')}; YOUR_COMMAND *> rerun.log",
    )


CAPTURE = anywhere("all of this in one step", "rocwidgets capture -o rocm-capture --trace -- YOUR_COMMAND")
HIP_TRACE = rerun("each HIP call with its sizes", AMD_LOG_LEVEL="3")
SERIAL_TRACE = rerun("the kernel that fails", **FULL_LOGGING)
MIOPEN_TRACE = rerun("the shape and each solver's fate", MIOPEN_LOG_LEVEL="6", MIOPEN_ENABLE_LOGGING_CMD="1")
COMPILER_LOG = rerun(
    "the compiler's own message", AMD_COMGR_EMIT_VERBOSE_LOGS="1", AMD_COMGR_REDIRECT_LOGS="stderr"
)
DEVICES = Probe("the GPUs and their targets", "rocminfo", "hipInfo")
KERNEL_LOG = Probe("the driver's view", "sudo dmesg | grep -E 'amdgpu|kfd'")
ENVIRONMENT = Probe(
    "overrides and hidden devices",
    "env | grep -E '^(HSA|HIP|ROCR|MIOPEN|CUDA_VISIBLE)_'",
    "Get-ChildItem Env: | Where-Object Name -Match '^(HSA|HIP|ROCR|MIOPEN|CUDA_VISIBLE)_'",
)
ACCESS = Probe("who may open the GPU", "id; ls -l /dev/kfd /dev/dri")
MEMORY_USERS = Probe("who holds the card's memory", "amd-smi process")
LIBRARIES = Probe(
    "the installed releases",
    "ls -d /opt/rocm*; ldconfig -p | grep -E 'hip|roc|hsa'",
    "where.exe amdhip64*.dll",
)
FIRMWARE = Probe(
    "kernel and firmware versions", "uname -r; sudo sh -c 'cat /sys/kernel/debug/dri/*/amdgpu_firmware_info'"
)
TORCH_BUILD = anywhere(
    "the wheel's version and targets",
    'python -c "import torch; print(torch.__version__, torch.cuda.get_arch_list())"',
)
MIOPEN_FILES = anywhere("the state of MIOpen's cache and databases", "rocwidgets inspect")
HOST_CHECK = Probe("AMD's own check of this host's set-up", "rocm diagnose")
