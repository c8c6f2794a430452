"""A line as a result shows it."""

from dataclasses import dataclass

from rocwidgets.logs.lines import Line


@dataclass(frozen=True)
class Evidence:
    """A quoted line, with its place in the user's file."""

    file: str
    line: int | None
    """Counts from 1; None in a binary file."""
    text: str
    host: str | None = None
    rank: int | None = None
    time: str | None = None
    """As the log prints it."""


def evidence_of(line: Line) -> Evidence:
    origin, time = line.origin, line.time
    return Evidence(
        line.file,
        line.saved_number,
        line.text.rstrip(),
        origin.host,
        origin.rank,
        time.text if time else None,
    )
