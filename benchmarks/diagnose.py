"""`rocwidgets diagnose` beside ripgrep and lnav, as whole processes. Needs `rg`, `lnav` and 6 GB of disk."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.log_generator import KINDS, Kind, write_log, write_rank_logs
from benchmarks.processes import Cost, cost_of
from benchmarks.rule_generator import write_rules
from rocwidgets.common.files import bundled
from rocwidgets.hip.status import statuses

Command = Sequence[str | Path]

DIAGNOSE = [sys.executable, "-m", "rocwidgets", "diagnose"]
ROUNDS = 5
SHORT_RUNS = 101
ADDED_RULES = 100
RANKS = 200
RANK_BYTES = 109_000


def large_log_row(kind: Kind, megabytes: int, folder: Path, *, with_lnav: bool) -> str:
    log, names = folder / "generated.log", folder / "names.txt"
    write_log(kind, megabytes * 10**6, log)
    names.write_text("".join(f"{status.name}\n" for status in statuses() if status.family != "miopen"))
    _check(log, kind)
    ripgrep, *ours = _best_costs([["rg", "-c", "-F", "-f", names, log], *_with_both_catalogues(log, folder)])
    cells = [
        kind.title,
        f"{log.stat().st_size / 1e6:,.0f} MB",
        f"{ripgrep.cpu_seconds:.2f} s",
        *(f"{_spent(cost)}, {cost.cpu_seconds / ripgrep.cpu_seconds:.2f}×" for cost in ours),
        _spent(cost_of(["lnav", "-n", "-q", log])) if with_lnav else "not run",
    ]
    return _row(*cells)


def rank_files_row(folder: Path) -> str:
    kind, ranks, joined = KINDS["finds"], folder / "ranks", folder / "joined.log"
    write_rank_logs(kind, RANKS, RANK_BYTES, ranks)
    with joined.open("wb") as file:  # A child's peak is never below this process's, so it must stay small.
        file.writelines(path.read_bytes() for path in sorted(ranks.iterdir()))
    _check(ranks, kind)
    _check(joined, kind)
    costs = _best_costs([*_with_both_catalogues(ranks, folder), *_with_both_catalogues(joined, folder)])
    seconds = [cost.cpu_seconds for cost in costs]
    cells = [
        f"{apart:.2f} s to {whole:.2f} s, {apart / whole:.2f}×"
        for apart, whole in zip(seconds[:2], seconds[2:], strict=True)
    ]
    return _row(f"{RANKS} failed ranks' files of {RANK_BYTES // 1000} kB, to the same joined: CPU", *cells)


def short_log_table(folder: Path) -> str:
    log = bundled("data") / "im2col-overflow.log"
    commands = [*_with_both_catalogues(log, folder), ["lnav", "-n", "-q", log], [sys.executable, "-c", ""]]
    titles = ["`diagnose`", f"With {ADDED_RULES} more rules", "lnav", "Python, doing nothing"]
    rounds = [[cost_of(command, (0, 1)).seconds for command in commands] for _ in range(SHORT_RUNS)]
    rows = [
        _row(title, *(f"{each:.2f} s" for each in (statistics.median(times), min(times), max(times))))
        for title, times in zip(titles, zip(*rounds, strict=True), strict=True)
    ]
    head = _row(f"A short log, {SHORT_RUNS} times in turns", "Median", "Quickest", "Slowest")
    return "\n".join([head, "|---|--:|--:|--:|", *rows])


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _with_both_catalogues(path: Path, folder: Path) -> list[Command]:
    return [[*DIAGNOSE, path], [*DIAGNOSE, path, "--rules", folder / "rules"]]


def _check(path: Path, kind: Kind) -> None:
    """A quick wrong answer must not count. This run also warms the page cache."""
    printed = subprocess.run([*DIAGNOSE, "--json", path], capture_output=True).stdout
    if (found := json.loads(printed)["findings"][0]["cause"]) != kind.cause:
        sys.exit(f"{kind.title}: found {found}, not {kind.cause}")


def _best_costs(commands: list[Command]) -> list[Cost]:
    # In turns, so that a busy spell of the machine falls on all.
    rounds = [[cost_of(command, (0, 1)) for command in commands] for _ in range(ROUNDS)]
    return [min(costs, key=lambda cost: cost.cpu_seconds) for costs in zip(*rounds, strict=True)]


def _spent(cost: Cost) -> str:
    return f"{cost.cpu_seconds:.2f} s, {cost.peak_mb:,.0f} MB"


def main() -> None:
    grown = f"With {ADDED_RULES} more rules"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch  # lnav writes its settings there.
        folder = Path(scratch)
        write_rules(ADDED_RULES, folder / "rules")
        print(short_log_table(folder), end="\n\n")
        print(f"| Input | `diagnose` | {grown} |\n|---|--:|--:|")
        print(rank_files_row(folder), "", sep="\n", flush=True)
        print(f"| Log | Size | `rg -c -F`: CPU | `diagnose`: CPU, peak, ratio | {grown} | lnav: CPU, peak |")
        print("|---|--:|--:|--:|--:|--:|")
        for kind in KINDS.values():
            print(large_log_row(kind, 500, folder, with_lnav=True), flush=True)
        print(large_log_row(KINDS["finds"], 5000, folder, with_lnav=False))


if __name__ == "__main__":
    main()
