"""What to do about a cause, worded for the log's own release and operating system."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rocwidgets.common.shell import set_variables
from rocwidgets.diagnosis.findings import Fix
from rocwidgets.hip.releases import Release


@dataclass(frozen=True)
class Advice:
    text: str
    confirmed: bool = False
    env: Mapping[str, str | None] = field(default_factory=dict)
    """Variables to set, or with None to unset."""
    bash: str | None = None
    powershell: str | None = None
    systems: tuple[str, ...] = ()
    """Those of linux, wsl and windows that it applies to; empty for all."""
    fixed_in: str | None = None
    """The ROCm release that has the fix."""

    def for_system(self, os: str | None, release: Release | None) -> Fix | None:
        if self.systems and os and os not in self.systems:
            return None
        text = self.text
        if self.fixed_in and release:
            has_it = release >= Release.parse(self.fixed_in)
            text += f" This log is from ROCm {release}{', which should have that fix already' * has_it}."
        if os == "windows":
            return Fix(text, self.powershell or set_variables(self.env, "powershell") or None, self.confirmed)
        return Fix(text, self.bash or set_variables(self.env, "bash") or None, self.confirmed)


UNIX = ("linux", "wsl")

BYPASS_MIOPEN = Advice(
    "In PyTorch, bypass MIOpen with `torch.backends.cudnn.enabled = False`, at some cost in speed."
)
FAST_FIND = Advice(
    "Let MIOpen choose without timing each solver.", confirmed=True, env={"MIOPEN_FIND_MODE": "FAST"}
)
NO_GEMM = Advice("Turn the GEMM solvers off, so that another runs.", env={"MIOPEN_DEBUG_CONV_GEMM": "0"})
USE_LESS_MEMORY = Advice("Use a smaller batch, image or context, quantise the model, or offload part of it.")


def fresh_folder(text: str, *variables: str, confirmed: bool = False) -> Advice:
    """Points each variable at a new, empty folder, which leaves the old files as they are."""
    return Advice(
        text,
        confirmed,
        bash="export " + " ".join(f'{name}="$(mktemp -d)"' for name in variables),
        powershell="; ".join(
            f'$env:{name} = (New-Item -Type Directory "$env:TEMP\\$(New-Guid)").FullName'
            for name in variables
        ),
    )
