"""`rocwidgets batch --reports none` on 1,000 and 10,000 short logs, from the command's start to its exit.

There is no peer to run beside it. The comparison is with one `rocwidgets diagnose` a log, as a shell loop
would do it, scaled from a few runs.
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

from benchmarks.processes import cost_of
from rocwidgets.common.files import bundled

SIZES = (1_000, 10_000)


def write_logs(folder: Path, count: int) -> None:
    """The shipped logs in turn, each made unique."""
    folder.mkdir()
    examples = [path.read_bytes() for path in sorted(bundled("data").glob("*.log"))]
    for number, example in zip(range(count), cycle(examples)):
        (folder / f"slurm-{number}.out").write_bytes(b"job %d started\n%s" % (number, example))


def seconds(*arguments: str | Path, statuses: tuple[int, ...] = (0,)) -> float:
    return cost_of([sys.executable, "-m", "rocwidgets", *arguments], statuses).seconds


def main() -> None:
    examples = sorted(bundled("data").glob("*.log"))
    one_by_one = sum(seconds("diagnose", path, statuses=(0, 1)) for path in examples) / len(examples)
    print("| Logs | First run | Per log | Run again, nothing changed | A `diagnose` loop (scaled) |")
    print("|--:|--:|--:|--:|--:|")
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            logs, output = Path(scratch, "logs"), Path(scratch, "out")
            write_logs(logs, count)
            first, again = (seconds("batch", logs, "-o", output, "--reports", "none") for _ in range(2))
        each = f"{1000 * first / count:.1f} ms"
        print(f"| {count:,} | {first:.1f} s | {each} | {again:.1f} s | {one_by_one * count:,.0f} s |")


if __name__ == "__main__":
    main()
