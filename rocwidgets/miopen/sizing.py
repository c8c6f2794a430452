"""All that the workspace calculator says about one convolution."""

import contextlib
from dataclasses import asdict, dataclass
from typing import Any

from rocwidgets.common.errors import InputError
from rocwidgets.common.result import Result
from rocwidgets.hip.devices import Device, find_device
from rocwidgets.hip.releases import DEFAULT_RELEASE, Release, ReleaseLike
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.hazards import Hazard, hazards_of
from rocwidgets.miopen.workspace import SolverRow, solver_rows


@dataclass(frozen=True)
class Sizing(Result):
    convolution: Convolution
    release: Release
    device: Device | None
    solvers: list[SolverRow]
    hazards: list[Hazard]

    @property
    def has_errors(self) -> bool:
        return any(hazard.severity == "error" for hazard in self.hazards)

    def to_dict(self) -> dict[str, Any]:
        conv = self.convolution
        command = None
        with contextlib.suppress(InputError):
            command = conv.to_command()
        return {
            "schema": 1,
            "convolution": conv.to_dict(),
            "keys": [problem.to_key() for problem in conv.problems()],
            "command": command,
            "pytorch": conv.to_torch(),
            "rocm": str(self.release),
            "device": self.device.name if self.device else None,
            "tensor_bytes": conv.tensor_bytes,
            "solvers": list(map(asdict, self.solvers)),
            "hazards": list(map(asdict, self.hazards)),
        }


def size_up(
    conv: Convolution | str, rocm: ReleaseLike | None = None, device: Device | str | None = None
) -> Sizing:
    conv = Convolution.parse(conv)
    release = DEFAULT_RELEASE if rocm is None else Release.parse(rocm)
    card = find_device(device) if device else None
    rows = [row for problem in conv.problems() for row in solver_rows(problem, release, card)]
    return Sizing(conv, release, card, rows, hazards_of(conv, release, card))
