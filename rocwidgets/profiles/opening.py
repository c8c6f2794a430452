"""Opening the files of one run, of which any may be a profile and the others are logs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import StrPath, path_names
from rocwidgets.logs.opening.files import Progress, open_incident
from rocwidgets.logs.opening.folders import list_files
from rocwidgets.logs.opening.log import Log
from rocwidgets.profiles.sources import Format, Source, source_of_file, source_of_log

if TYPE_CHECKING:
    from rocwidgets.profiles.profile import Profile

_READERS: dict[Format, str] = {"csv": "rocprof_csv", "rocpd": "rocpd", "trace": "torch_trace"}


class Run(NamedTuple):
    profiles: Sequence["Profile"]
    """No measurement is in two of these profiles."""
    logs: Sequence[Log]
    notes: Sequence[str]
    problems: Sequence[InputError] = ()
    """Why some profiles could not be read. The notes say so too."""


@contextmanager
def open_run(
    paths: Iterable[StrPath], text: str | None = None, progress: Progress | None = None
) -> Iterator[Run]:
    """The one place where folders are expanded and profiles are opened."""
    named = path_names(paths)
    listing = list_files(named)
    files = {name: source_of_file(name) for name in listing.files}
    sources = [source for source in files.values() if source]
    with ExitStack() as stack:

        def open_logs(names: Iterable[str], notes: list[str]) -> Iterator[Log]:
            """A profiler writes other files beside its profiles, so one that is no log is only noted."""
            for name in names:
                try:
                    opened, remarks = stack.enter_context(open_incident([name], progress=progress))
                    notes += remarks
                    yield from opened
                except InputError as problem:
                    if name in named and not os.path.lexists(name):
                        raise
                    notes.append(f"Left out: {problem}.")

        if sources:
            logs, notes = ([], []) if text is None else stack.enter_context(open_incident([], text))
            logs += open_logs((name for name, source in files.items() if not source), notes)
            notes += [f"Left out: {problem}." for problem in listing.left_out]
        else:
            logs, notes = stack.enter_context(open_incident(named, text, progress))
        run, also_logs = _read(logs, notes, sources, progress)
        run = run._replace(logs=[*run.logs, *open_logs((name for name in also_logs if files.get(name)), [])])
        if run.problems and not run.profiles and not run.logs:
            raise run.problems[0]
        yield run


def run_of(logs: Sequence[Log], notes: Sequence[str] = ()) -> Run:
    """Pasted text and uploads are opened as logs, and may turn out to be profiles."""
    return _read(logs, notes, [], None)[0]


def _read(
    logs: Sequence[Log], notes: Sequence[str], sources: Sequence[Source], progress: Progress | None
) -> tuple[Run, list[str]]:
    """Reads the profiles, also those among `logs`.

    It also names the profiles to scan as logs, because their lines that are not rows may be errors.
    """
    opened = {log: source for log in logs if (source := source_of_log(log))}
    if not sources and not opened:
        return Run([], logs, notes), []
    from rocwidgets.profiles.overlap import each_once  # It loads pandas.

    profiles: list[Profile] = []
    problems, also_logs = list[InputError](), list[str]()
    for source in sorted([*sources, *opened.values()], key=lambda source: source.name):
        reader = import_module(f"rocwidgets.profiles.readers.{_READERS[source.format]}")
        try:
            profiles.append(reader.read(source, progress))
            if profiles[-1].has_other_text:
                also_logs.append(source.name)
        except InputError as problem:
            problems.append(problem)
            if source.format == "csv":
                also_logs.append(source.name)
    rest = [log for log in logs if log not in opened or log.name in also_logs]
    remarks = [
        *notes,
        *(note for log in opened if log not in rest for note in log.notes),
        *(f"Left out: {problem}." for problem in problems),
        *(note for profile in profiles for note in profile.notes),
    ]
    return Run(each_once(profiles, remarks), rest, remarks, problems), also_logs
