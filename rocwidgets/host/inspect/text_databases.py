"""MIOpen's text databases: the find-db of each problem's solver, and the perf-db of tuning values."""

import re
from pathlib import Path

from rocwidgets.common.errors import InputError
from rocwidgets.common.units import counted
from rocwidgets.diagnosis.findings import Evidence, Finding, Fix
from rocwidgets.diagnosis.inspected import InspectedFile, finding_of
from rocwidgets.host.inspect.moving_aside import is_system_database, replace_database
from rocwidgets.host.inspect.snapshots import CORRUPT, examine_copy
from rocwidgets.host.inspect.text_files import numbered_lines
from rocwidgets.miopen.files.find_db import Record, parse_record
from rocwidgets.miopen.naive import TINY_MS, is_naive

FIND_DB_SUFFIXES = (".ufdb.txt", ".fdb.txt")
PERF_DB_SUFFIXES = (".udb.txt", ".updb.txt", ".pdb.txt", ".db.txt")
FIND_RECORD = re.compile(r"^\d[\w-]{20,200}=\S{0,200}miopenConvolution", re.MULTILINE)

_PERF_RECORD = re.compile(r"[^=\0]+=[^:;=\0]+:[^=\0]*")


def examine_find_db(path: Path) -> InspectedFile:
    return examine_copy(path, lambda copy: _examine_find_db(path, copy))


def examine_perf_db(path: Path) -> InspectedFile:
    return examine_copy(path, lambda copy: _examine_perf_db(path, copy))


def _examine_find_db(path: Path, copy: Path) -> InspectedFile:
    entries, malformed, naive, slowest_ms = 0, [], [], 0.0
    for number, line in numbered_lines(copy):
        entries += 1
        try:
            record = parse_record(line)
        except InputError as error:
            malformed.append(Evidence(str(path), number, str(error)))
            continue
        if is_naive(record.chosen.solver):
            naive.append(Evidence(str(path), number, _naive_choice(line, record)))
            slowest_ms = max(slowest_ms, record.chosen.time_ms)
    return InspectedFile(
        str(path),
        "find-db",
        entries,
        _malformed(path, malformed) + _naive_solver_stored(path, naive, slowest_ms),
    )


def _examine_perf_db(path: Path, copy: Path) -> InspectedFile:
    entries, malformed = 0, []
    for number, line in numbered_lines(copy):
        entries += 1
        if not _PERF_RECORD.fullmatch(line):
            malformed.append(Evidence(str(path), number, f"{line[:60]!r} is not a key with tuning values"))
    return InspectedFile(str(path), "perf-db (text)", entries, _malformed(path, malformed))


def _naive_choice(line: str, record: Record) -> str:
    rivals = sum(not is_naive(timing.solver) and timing.time_ms >= 0 for timing in record.timings)
    comparison = f"faster than {counted(rivals, 'other solver')}" if rivals else "no other solver was timed"
    return f"{line.partition('=')[0]}: {record.chosen.solver}, {record.chosen.time_ms:g} ms, {comparison}"


def _malformed(path: Path, evidence: list[Evidence]) -> list[Finding]:
    if not evidence:
        return []
    finding = finding_of(
        CORRUPT,
        "warning",
        evidence,
        title=f"{path.name} has {counted(len(evidence), 'malformed record')}",
        explanation="MIOpen cannot use these records, and may log an error for each as it reads the file. "
        "Jobs that write one file at the same time can leave them.",
        fixes=[replace_database(path, "MIOpen makes a new one, without the results that this one held.")],
    )
    return [finding]


def _naive_solver_stored(path: Path, evidence: list[Evidence], slowest_ms: float) -> list[Finding]:
    if not evidence:
        return []
    shipped = is_system_database(path)
    again = replace_database(path, "Find runs again, and its log then shows any solver that fails.")
    other = Fix("If the naive solver wins again, try another layout or data type, or a newer ROCm.")
    finding = finding_of(
        "naive-solver-selected",
        "info" if shipped or slowest_ms < TINY_MS else "warning",
        evidence,
        title=f"{path.name} pins a naive solver for {counted(len(evidence), 'problem')}",
        explanation="The naive solvers are correct but slow on all but tiny problems. MIOpen reuses a "
        "stored choice without trying the others, so a solver that failed once during Find stays out, even "
        "after its bug is fixed.",
        fixes=[other] if shipped else [Fix(again.text, again.command), other],
    )
    return [finding]
