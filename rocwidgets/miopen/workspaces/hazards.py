"""What can go wrong with a convolution's GEMM workspace in one release on one card, and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from rocwidgets.common.units import exact_bytes, format_bytes
from rocwidgets.hip.devices import Device
from rocwidgets.hip.releases import Release
from rocwidgets.miopen.convolution import Convolution
from rocwidgets.miopen.shape import DIRECTIONS
from rocwidgets.miopen.workspaces import gemm, index_limits
from rocwidgets.miopen.workspaces.resizing import (
    IsSafe,
    smaller_shapes,
)

Severity = Literal["error", "warning"]
Kind = Literal["index-overflow", "over-cap", "does-not-fit", "wrong-result"]


@dataclass(frozen=True)
class Hazard:
    kind: Kind
    severity: Severity
    direction: str
    text: str
    value: int
    limit: int
    remedies: list[str] = field(default_factory=list)


def hazards_of(conv: Convolution, release: Release, device: Device | None = None) -> list[Hazard]:
    """Every pass's hazards, with the errors first."""
    found = [hazard for each in _passes(conv, release, device) for hazard in each.hazards()]
    return sorted(found, key=lambda hazard: hazard.severity)


def hazard_kinds(conv: Convolution, release: Release, device: Device | None = None) -> dict[Kind, Severity]:
    """Only the kinds of `hazards_of`. Its search for remedies would be slow over a whole model."""
    return {kind: each.severity(kind) for each in _passes(conv, release, device) for kind in each.kinds()}


@dataclass(frozen=True)
class _Pass:
    conv: Convolution
    position: int
    """The index of `problem` among the problems of `conv`."""
    problem: Convolution
    release: Release
    device: Device | None

    @property
    def _memory(self) -> int | None:
        return self.device.memory_bytes if self.device else None

    def kinds(self) -> Iterator[Kind]:
        solver = gemm.solver_for(self.problem, self.release, self._memory)
        if solver in gemm.UNFOLDING.values() and index_limits.overflows(self.problem, self.release):
            yield "index-overflow"
        if solver is None and gemm.accepts_layout(self.problem, self.release) is not False:
            yield "over-cap"
        if self._memory and self._footprint(self.problem) > self._memory:
            yield "does-not-fit"

    def hazards(self) -> Iterator[Hazard]:
        for kind in self.kinds():
            if kind == "index-overflow":
                yield from map(self._overflow, index_limits.overflows(self.problem, self.release))
            elif kind == "over-cap":
                yield self._over_cap()
            else:
                yield self._does_not_fit()

    def severity(self, kind: Kind) -> Severity:
        # Tensors that fit without GEMM's workspace can still run on another solver.
        too_large = kind == "does-not-fit" and self.problem.tensor_bytes > (self._memory or 0)
        return "error" if too_large or kind == "index-overflow" else "warning"

    def _hazard(self, kind: Kind, text: str, value: int, limit: int, remedies: list[str]) -> Hazard:
        direction = self.conv.directions[self.position]
        text = f"{DIRECTIONS[direction].capitalize()}: {text}"
        return Hazard(kind, self.severity(kind), direction, text, value, limit, remedies)

    def _smaller_shapes(self, is_safe: IsSafe) -> list[str]:
        return smaller_shapes(self.conv, lambda conv: is_safe(conv.problems()[self.position]))

    def _footprint(self, problem: Convolution) -> int:
        solver = gemm.solver_for(problem, self.release, self._memory)
        return problem.tensor_bytes + (gemm.size_of(solver, problem, self.release).bytes if solver else 0)

    def _runs_safely(self, problem: Convolution, release: Release) -> bool:
        """Whether GEMM takes the problem, and runs it with no index overflowing."""
        solver = gemm.solver_for(problem, release, self._memory)
        unfolds = solver in gemm.UNFOLDING.values()
        return solver is not None and not (unfolds and index_limits.overflows(problem, release))

    def _overflow(self, use: index_limits.IndexUse) -> Hazard:
        limit = use.limit or 0
        text = f"the {use.quantity} in {use.kernel} is {use.value:,}, above its 32-bit limit of {limit:,}."
        if self.release > index_limits.LAST_READ:
            text += f" That was still so in {index_limits.LAST_READ}; later source was not read."
        remedies = [f"Use ROCm {use.fixed_in} or later, which widens this index."] if use.fixed_in else []
        remedies += self._smaller_shapes(lambda problem: not index_limits.overflows(problem, self.release))
        remedies.append("Set `MIOPEN_DEBUG_CONV_GEMM=0`, so that another solver runs.")
        return self._hazard("index-overflow", text, use.value, limit, remedies)

    def _over_cap(self) -> Hazard:
        solver = gemm.fitting_solvers(self.problem)[-1]
        size = gemm.size_of(solver, self.problem, self.release).bytes
        cap = gemm.cap_bytes(solver, self.problem, self.release, self._memory) or 0
        text = f"{solver} would need {exact_bytes(size)}, over the cap of {format_bytes(cap)}."
        later = [
            release
            for release in (gemm.CAP_DOUBLED, gemm.CAP_REMOVED)
            if self._runs_safely(self.problem, release)
        ]
        remedies = [f"Use ROCm {release} or later, where the cap admits it." for release in later[:1]]
        remedies += self._smaller_shapes(lambda problem: self._runs_safely(problem, self.release))
        return self._hazard(
            "over-cap", f"{text} MIOpen drops GEMM, and what is left may be slow.", size, cap, remedies
        )

    def _does_not_fit(self) -> Hazard:
        memory, needed, tensors = self._memory or 0, self._footprint(self.problem), self.problem.tensor_bytes
        workspace = f" and the GEMM workspace ({format_bytes(needed - tensors)})" if needed > tensors else ""
        text = f"the tensors ({format_bytes(tensors)}){workspace} exceed the card's {format_bytes(memory)}."
        solver = gemm.solver_for(self.problem, self.release, self._memory)

        def fits(problem: Convolution) -> bool:
            if gemm.accepts_layout(problem, self.release) is False:
                return problem.tensor_bytes <= memory
            size = gemm.size_of(solver or gemm.fitting_solvers(problem)[0], problem, self.release)
            return problem.tensor_bytes + size.bytes <= memory

        return self._hazard("does-not-fit", text, needed, memory, self._smaller_shapes(fits))


def _passes(conv: Convolution, release: Release, device: Device | None) -> list[_Pass]:
    return [_Pass(conv, at, problem, release, device) for at, problem in enumerate(conv.problems())]
