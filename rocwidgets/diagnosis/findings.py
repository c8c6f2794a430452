"""What a diagnosis returns. These classes are the JSON: `to_dict()` is what `--json` prints."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rocwidgets.common.result import Result

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = 1
UNDETERMINED = "undetermined"

Severity = Literal["error", "warning", "info"]
Confidence = Literal["certain", "likely", "possible"]


@dataclass(frozen=True)
class Evidence:
    file: str
    line: int | None
    """Counts from 1; None in a binary file."""
    text: str


@dataclass(frozen=True)
class Fix:
    text: str
    command: str | None = None
    confirmed: bool = False
    """True where a maintainer, a merged change or a reporter confirmed it; otherwise it is advice."""


@dataclass(frozen=True)
class Finding(Result):
    cause: str
    severity: Severity
    confidence: Confidence
    title: str
    explanation: str
    count: int = 1
    evidence: list[Evidence] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    fixes: list[Fix] = field(default_factory=list)
    collect: list[str] = field(default_factory=list)
    """Commands that gather what the log lacks, each with a trailing comment that says what for."""
    candidates: list[str] = field(default_factory=list)
    """For `undetermined`: the causes that the log leaves open."""
    sources: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Finding":
        evidence = [Evidence(**item) for item in stored["evidence"]]
        return cls(**{**stored, "evidence": evidence, "fixes": [Fix(**fix) for fix in stored["fixes"]]})


@dataclass(frozen=True)
class Diagnosis(Result):
    findings: list[Finding]
    """Most important first."""
    context: dict[str, Any] = field(default_factory=dict)
    """`arch`, `gpu`, `rocm`, `miopen` and `os`, None where not known; `settings`, `packages` and `hosts`."""
    unexplained: list[Evidence] = field(default_factory=list)
    """Error-like lines that no finding accounts for."""
    notes: list[str] = field(default_factory=list)
    """Plain statements about the input: it is not ROCm output, it is cut short, the job was killed."""

    @property
    def has_errors(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        stored = asdict(self)
        return {"schema": SCHEMA, "context": stored.pop("context"), **stored}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Diagnosis":
        return cls(
            findings=[Finding.from_dict(finding) for finding in stored["findings"]],
            context=stored["context"],
            unexplained=[Evidence(**item) for item in stored["unexplained"]],
            notes=stored["notes"],
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row a finding, located by its first line of evidence."""
        import pandas as pd

        columns = ["cause", "severity", "confidence", "count", "title"]
        rows = [
            {name: getattr(finding, name) for name in columns}
            | (asdict(finding.evidence[0]) if finding.evidence else {})
            for finding in self.findings
        ]
        return pd.DataFrame(rows, columns=[*columns, "file", "line", "text"])
