"""The causes that a diagnosis knows: the built-in ones, found by their files, and a site's own."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import StrPath
from rocwidgets.diagnosis.cause import Cause
from rocwidgets.diagnosis.engine import undetermined
from rocwidgets.diagnosis.rules.files import parse_rule, read_rule_file
from rocwidgets.logs.scanning.events import EventKind

RULES_VARIABLE = "ROCWIDGETS_RULES"

Rules = StrPath | Sequence[StrPath] | None
"""A site's rule files or folders. None stands for those that the variable names."""

_PACKAGE = Path(__file__).resolve().parent.parent
_CAUSES = _PACKAGE / "diagnosis" / "causes"


class Catalogue(NamedTuple):
    causes: Mapping[str, Cause]
    site_rules: tuple[str, ...] = ()
    """The text of each of the site's files."""

    @property
    def event_kinds(self) -> list[EventKind]:
        declared = (kind for cause in self.causes.values() for kind in (*cause.signs, *cause.reads))
        return list(dict.fromkeys(declared))

    def digest(self) -> str:
        """Changes with any cause, and with the readers and the reasoning on which the causes rest."""
        import hashlib

        return hashlib.sha256("\0".join([_built_in_digest(), *sorted(self.site_rules)]).encode()).hexdigest()


def load_catalogue(rules: Rules = None) -> Catalogue:
    causes = dict(built_in().causes)
    texts = {path: read_rule_file(path) for path in rule_files(rules)}
    added = {path: parse_rule(text, str(path), is_sites=True) for path, text in texts.items()}
    homes: dict[str, Path] = {}
    for path, cause in added.items():
        if cause.id in causes:
            raise InputError(
                f"{path}: id: {cause.id!r} is taken by {homes.get(cause.id, 'a built-in cause')}", "rules"
            )
        causes[cause.id], homes[cause.id] = cause, path
    for path, cause in added.items():
        check_references(cause, causes, str(path))
    return Catalogue(causes, tuple(texts.values()))


@cache
def built_in() -> Catalogue:
    causes = [cause for family in families().values() for cause in family]
    return Catalogue({cause.id: cause for cause in [*causes, undetermined.CAUSE]})


@cache
def families() -> dict[str, list[Cause]]:
    """The built-in causes by family.

    Each folder of `causes/` is a family, and each of its files but `shared.py` is a cause.
    """
    found: dict[str, list[Cause]] = {}
    for path in sorted(_CAUSES.glob("*/[a-z]*.*"), key=lambda path: (path.parent.name, path.stem)):
        if path.suffix == ".toml":
            cause = parse_rule(path.read_text(encoding="utf-8"), str(path), is_sites=False)
        elif path.suffix == ".py" and path.stem != "shared":
            cause = import_module(f"rocwidgets.diagnosis.causes.{path.parent.name}.{path.stem}").CAUSE
        else:
            continue
        found.setdefault(path.parent.name, []).append(cause)
    return found


def rule_files(rules: Rules) -> list[Path]:
    """The rule files, each once and by its absolute path, so that another process can load them too."""
    if rules is None:
        rules = [name for name in os.environ.get(RULES_VARIABLE, "").split(os.pathsep) if name]
    given = rules if isinstance(rules, list | tuple) else [rules]
    return list(dict.fromkeys(file.resolve() for each in given for file in _files_at(each)))


def check_references(cause: Cause, causes: Mapping[str, Cause], file: str) -> None:
    known = {*causes, *(each.group for each in causes.values())}
    for key in "follows", "outranks", "yields_to":
        if unknown := [name for name in getattr(cause, key) if name not in known]:
            raise InputError(f"{file}: {key}: {unknown[0]!r} is no cause or group", "rules")


def _files_at(given: object) -> Iterator[Path]:
    if not isinstance(given, str | os.PathLike) or not os.fspath(given) or "\0" in os.fspath(given):
        raise InputError(f"rules must name a file or a folder, not {given!r:.60}", "rules")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for a file called ~name)
    if not os.path.isdir(path):  # noqa: PTH112 (Path's raises for a name that is too long)
        yield path
        return
    below = (file for file in sorted(path.rglob("*")) if file.suffix.lower() == ".toml")
    files = [file for file in below if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not files:
        raise InputError(f"{path} holds no .toml file of rules", "rules")
    yield from files


@cache
def _built_in_digest() -> str:
    import hashlib

    files = (path for room in ("diagnosis", "logs") for path in sorted((_PACKAGE / room).rglob("*")))
    sources = [path.read_bytes() for path in files if path.suffix in (".py", ".toml", ".csv")]
    return hashlib.sha256(b"\0".join(sources)).hexdigest()
