"""`rw.launches`: every kernel launch of a log, with the verdict of HIP's rules, as a DataFrame."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from rocwidgets.common.errors import InputError
from rocwidgets.common.files import StrPath
from rocwidgets.hip.devices import Device
from rocwidgets.hip.launching.launch import LaunchCheck, check_launch
from rocwidgets.hip.mangling import readable_name
from rocwidgets.hip.releases import ReleaseLike
from rocwidgets.logs.readers.hip_trace import TracedLaunch
from rocwidgets.logs.readers.launches import WORDS, LoggedLaunch, read_launches
from rocwidgets.logs.tables.frames import PLACE_COLUMNS, Columns, Row, to_frame
from rocwidgets.logs.tables.reading import LogLines, open_lines

if TYPE_CHECKING:
    import pandas as pd

COLUMNS: Columns = {
    "kernel": "string",
    "api": "string",
    **{f"{sizes}_{axis}": "Int64" for sizes in ("grid", "block") for axis in "xyz"},
    "shared_bytes": "Int64",
    "work_items": "Int64",
    "work_items_run": "Int64",
    "verdict": "string",
    "error": "string",
    "note": "string",
    "status": "string",
    "source": "string",
    "symbol": "string",
    **PLACE_COLUMNS,
    "thread": "string",
}

_readable = lru_cache(maxsize=4096)(readable_name)


def launches(
    *paths: StrPath,
    text: str | None = None,
    rocm: ReleaseLike | None = None,
    device: Device | str | None = None,
) -> "pd.DataFrame":
    """One row for each kernel launch in these logs. AMD_LOG_LEVEL=3 shows every one.

    `verdict` is what `check_launch` computes for `rocm` and `device`: ok, refused (with `error`), wrapped or
    unchecked. `status` is what the log says that HIP returned.
    """
    assumed = check_launch(1, 1, rocm=rocm, device=device)  # This refuses bad arguments before any reading.
    judge = lru_cache(maxsize=2**16)(partial(_judged, rocm=rocm, device=assumed.launch.device))
    with open_lines(paths, text) as (logs, notes):
        rows = [
            _row(launch, lines, judge)
            for lines in logs
            for launch in read_launches(lines.holding(*WORDS), lines.run_of)
        ]
    frame = to_frame(COLUMNS, rows, notes)
    frame.attrs |= {"rocm": assumed.rocm, "device": assumed.launch.device.name}
    return frame


def _row(launch: LoggedLaunch, lines: LogLines, judge: Callable[[TracedLaunch | None], Row]) -> Row:
    (run, origin, thread), call = launch.writer, launch.call
    function = call.function if call else None
    return (
        _readable(launch.kernel) if launch.kernel else None,
        launch.sizes.api if launch.sizes else function,
        *_sizes(launch),
        *judge(launch.sizes),
        call.returned.status if call and call.returned else None,
        launch.source,
        launch.kernel,
        *lines.place_at(launch.line, origin, run),
        thread,
    )


def _sizes(launch: LoggedLaunch) -> Row:
    if launch.sizes is None:
        return (None,) * 7
    return (
        *launch.sizes.grid,
        *launch.sizes.block,
        launch.sizes.shared_bytes if launch.source == "call" else None,
    )


def _judged(launch: TracedLaunch | None, rocm: ReleaseLike | None, device: Device) -> Row:
    """The columns from `work_items` to `note`."""
    if launch is None:
        return None, None, "unchecked", None, "the log does not show its sizes"
    try:
        check = check_launch(
            launch.grid, launch.block, launch.api, rocm, device, shared_bytes=launch.shared_bytes
        )
    except InputError as problem:  # The release has no such function.
        return None, None, "unchecked", None, str(problem)
    broken = None if check.is_sound else check.broken_rule
    note = f"{broken.requirement}: {broken.numbers}" if broken else ""
    return check.work_items, check.work_items_run, _verdict(check), check.error, note


def _verdict(check: LaunchCheck) -> str:
    if check.error:
        return "refused"
    return "wrapped" if check.wrapped else "ok"
