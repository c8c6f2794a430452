"""What a diagnosis says of a job of several ranks. `to_dict()` is the JSON's `job`."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rocwidgets.diagnosis.evidence import Evidence

Role = Literal["culprit", "failed", "victim", "healthy", "unseen"]
"""A `failed` rank has an error of its own, but is no culprit. An `unseen` one's log is missing or cut."""
MomentKind = Literal["started", "last line", "error", "waited", "awaited", "ended"]
"""A culprit with no line of its own is `awaited`, in the line of a rank that waits for it."""


@dataclass(frozen=True)
class Culprit:
    """A rank or node that stopped the job."""

    rank: int | None
    """None where only the node is known."""
    host: str | None
    how: str
    """What happened, as the rest of a sentence that starts with the rank."""
    gpu: str | None = None
    """Its PCI address."""
    pid: int | None = None


@dataclass(frozen=True)
class Moment:
    """One point on a rank's timeline."""

    kind: MomentKind
    evidence: Evidence
    seconds: float | None = None
    """Seconds since the job's earliest moment. None where the line has no comparable time."""


@dataclass(frozen=True)
class Member:
    """One rank, with its part in the failure."""

    rank: int
    role: Role
    host: str | None = None
    gpu: str | None = None
    pid: int | None = None
    moments: list[Moment] = field(default_factory=list)
    """In the order in which they happen to a process. A culprit has at least one."""


@dataclass(frozen=True)
class Job:
    """Which ranks stopped the job, and which nodes to take out of service."""

    ranks: int
    """How many ranks the job has, at least."""
    verdict: str
    culprits: list[Culprit] = field(default_factory=list)
    victims: list[int] = field(default_factory=list)
    drain: list[str] = field(default_factory=list)
    check: list[str] = field(default_factory=list)
    """Hosts to drain if it happens there again."""
    blamed: list[int] = field(default_factory=list)
    """The ranks that a launcher named as the first to fail."""
    unseen: list[int] = field(default_factory=list)
    """The ranks whose logs are missing or cut short."""
    remarks: list[str] = field(default_factory=list)
    """Sentences that follow the verdict."""
    members: list[Member] = field(default_factory=list, compare=False, repr=False)
    """Every rank, for drawing. It is no part of the JSON."""

    def to_dict(self) -> dict[str, Any]:
        stored = {
            name: list(value) if isinstance(value, list) else value for name, value in vars(self).items()
        }
        del stored["members"]
        return stored | {"culprits": list(map(asdict, self.culprits))}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Job":
        parts: dict[str, Any] = {"culprits": [Culprit(**each) for each in stored["culprits"]]}
        return cls(**(stored | parts))
