"""`rocwidgets diagnose` beside ripgrep and lnav, as whole processes. Needs `rg`, `lnav` and 6 GB of disk."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.log_generator import KINDS, Kind, write_log
from benchmarks.processes import Cost, cost_of
from rocwidgets.common.files import bundled
from rocwidgets.hip.status import statuses

DIAGNOSE = [sys.executable, "-m", "rocwidgets", "diagnose", "--json"]
ROUNDS = 3
SHORT_RUNS = 15


def row(kind: Kind, megabytes: int, folder: Path, *, with_lnav: bool) -> str:
    log, names = folder / "generated.log", folder / "names.txt"
    write_log(kind, megabytes * 10**6, log)
    names.write_text("".join(f"{status.name}\n" for status in statuses() if status.family != "miopen"))
    # This run also warms the page cache.
    found = json.loads(subprocess.run([*DIAGNOSE, log], capture_output=True).stdout)["findings"][0]["cause"]
    if found != kind.cause:
        sys.exit(f"{kind.title}: found {found}, not {kind.cause}")
    commands = [[*DIAGNOSE, log], ["rg", "-c", "-F", "-f", names, log]]
    # In turns, so that a busy spell of the machine falls on both.
    rounds = [[cost_of(command, (0, 1)) for command in commands] for _ in range(ROUNDS)]
    ours, ripgrep = (min(costs, key=lambda cost: cost.cpu_seconds) for costs in zip(*rounds, strict=True))
    lnav = _spent(cost_of(["lnav", "-n", "-q", log])) if with_lnav else "not run"
    size = f"{log.stat().st_size / 1e6:,.0f} MB"
    ratio = f"{ours.cpu_seconds / ripgrep.cpu_seconds:.1f}×"
    return f"| {kind.title} | {size} | {_spent(ours)} | {ripgrep.cpu_seconds:.2f} s | {ratio} | {lnav} |"


def _spent(cost: Cost) -> str:
    return f"{cost.cpu_seconds:.2f} s, {cost.peak_mb:,.0f} MB"


def main() -> None:
    print("| Log | Size | `diagnose`: CPU, peak | `rg -c -F`: CPU | Ratio | lnav: CPU, peak |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch  # lnav writes its settings there
        for kind in KINDS.values():
            print(row(kind, 500, Path(scratch), with_lnav=True), flush=True)
        print(row(KINDS["finds"], 5000, Path(scratch), with_lnav=False))
    short = [*DIAGNOSE[:-1], bundled("data") / "im2col-overflow.log"]
    seconds = statistics.median(cost_of(short, (1,)).seconds for _ in range(SHORT_RUNS))
    print(f"\nA short log, start-up included: {seconds:.2f} s (the median of {SHORT_RUNS}).")


if __name__ == "__main__":
    main()
