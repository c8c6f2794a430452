"""Source code for users to compile, filled in from templates/."""

from pathlib import Path
from string import Template


def fill_template(name: str, **values: object) -> str:
    template = Path(__file__).with_name("templates") / name
    return Template(template.read_text(encoding="utf-8")).substitute(values)
