"""The viewer's files while they are still being written."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import path_name
from rocwidgets.diagnosis.catalogue import Catalogue
from rocwidgets.diagnosis.engine.diagnose import kinds_to_scan, reason
from rocwidgets.diagnosis.engine.incident import Incident
from rocwidgets.diagnosis.findings import Diagnosis
from rocwidgets.logs.opening.files import STANDARD_INPUT, Progress
from rocwidgets.logs.opening.growing import EXPECTED_BYTES, GrowingLogs, path_of
from rocwidgets.logs.opening.log import Log
from rocwidgets.logs.scanning.scanner import Scanner
from rocwidgets.widgets.shared.paths import locate
from rocwidgets.widgets.viewer.files import Source


class Followed:
    """The logs at `paths`, beside the `fixed` ones, such as a pasted text. Each byte is scanned once."""

    def __init__(self, paths: Sequence[str], fixed: Sequence[Log], catalogue: Catalogue) -> None:
        self._growing = GrowingLogs(paths)
        self.fixed = list(fixed)
        self._catalogue = catalogue
        self._scanner = Scanner(kinds_to_scan(catalogue), EXPECTED_BYTES)
        self._scanned: dict[Log, int] = {}
        self._placeholder = Log(paths[0], io.BytesIO())
        self.take_growth()

    @property
    def logs(self) -> list[Log]:
        """Never empty: an empty log stands in until a file is written."""
        return [*self.fixed, *self._growing.logs] or [self._placeholder]

    @property
    def notes(self) -> list[str]:
        return self._growing.notes

    @property
    def unscanned_bytes(self) -> int:
        return sum(log.size - self._scanned.get(log, 0) for log in self.logs)

    def take_growth(self) -> bool:
        return bool(self._growing.take_growth())

    def has_lost_lines(self) -> bool:
        """Whether a file was emptied or written anew, so that lines which were read are gone."""
        return any(log.on_disk and log.was_rewritten() for log in self._growing.logs)

    def successor_of(self, log: Log) -> Log:
        """The newest log at this log's path, which is another one if the file was rotated."""
        path = path_of(log)
        return next((each for each in reversed(self.logs) if path_of(each) == path), self.logs[0])

    def diagnose(self, progress: Progress) -> Diagnosis:
        """A last line with no newline yet is left out, since half a message can suggest a wrong cause."""
        logs = [log for log in self.logs if log.size]
        done, total = 0, self.unscanned_bytes

        def advance(size: int) -> None:
            nonlocal done
            done += size
            progress(done, total)

        for log in logs:
            if self._scanned.get(log) != (size := log.size):
                self._scanner.feed(log, advance, is_growing=log not in self.fixed)
                self._scanned[log] = size
        if not logs:
            return Diagnosis([], notes=self.notes)
        return reason(Incident(logs, self._scanner), self._catalogue, self.notes).diagnosis

    def close(self) -> None:
        self._growing.close()


def growing_path(source: Source) -> str | None:
    """The path to follow. None for text, standard input and pipes, which are read whole at the start."""
    if isinstance(source, Log) or source == STANDARD_INPUT:
        return None
    try:
        path = locate(source)
    except InputError:  # A job that is still queued has written nothing.
        path = path_name(source)
    is_to_come = path.isprintable() and not os.path.lexists(path)
    return path if path and (is_to_come or Path(path).is_file() or Path(path).is_dir()) else None
