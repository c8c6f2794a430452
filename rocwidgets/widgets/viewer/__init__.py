"""The parts of the log viewer and the workbench."""

from pathlib import Path


def assets(*names: str) -> str:
    """Files of this folder joined into one, since a widget takes one script and one style sheet."""
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)
