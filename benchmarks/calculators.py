"""Keys parsed and sized a second, and the kernel's time to answer an edit in each calculator."""

import csv
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import rocwidgets as rw
from rocwidgets.widgets.calculator.base import Calculator

RECORDS = Path(__file__).resolve().parents[2] / "shared/data/find-db/workspace.csv"
EDITS = 30


def recorded_keys() -> dict[str, str]:
    """Each distinct key of MIOpen's own records, with one of its solvers."""
    with RECORDS.open(encoding="utf-8", newline="") as table:
        return {row["key"]: row["solver"] for row in csv.DictReader(table)}


def generated_keys() -> dict[str, str]:
    shapes = itertools.product(
        (1, 8, 32, 128), range(16, 272, 16), (32, 64, 256), range(7, 119, 7), (1, 3, 5)
    )
    return {
        f"{c}-{side}-{side}-{f}x{f}-{k}-{side}-{side}-{n}-{f // 2}x{f // 2}-1x1-1x1-0-NCHW-{dtype}-F": solver
        for n, c, k, side, f in shapes
        for dtype, solver in [("FP32", "GemmFwdRest"), ("FP16", "ConvAsmImplicitGemmGTCDynamicFwdXdlopsNHWC")]
    }


def keys_per_second(keys: dict[str, str]) -> float:
    """One pass over distinct keys, so that none has been seen before."""
    size = rw.workspace_bytes
    size("MIOpenDriver conv -F 1", "GemmFwdRest")  # imports are not timed
    start = time.perf_counter()
    for key, solver in keys.items():
        size(key, solver, "6.2")
    return len(keys) / (time.perf_counter() - start)


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - start)


def edit_rows(
    name: str, calculator: Calculator, field: str, texts: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Through the messages that a browser sends. Drawing in the browser is not counted."""
    calculator._on_message(None, {"kind": "draw"}, [])  # loads matplotlib and its fonts
    answers, plots = [], []
    for text in texts:
        edit = {"kind": "edit", "id": text, "field": field, "text": text}
        answers.append(milliseconds(calculator._on_message, None, edit, []))
        plots.append(answers[-1] + milliseconds(calculator._on_message, None, {"kind": "draw"}, []))
    for what, times, target in [("answer to an edit", answers, 100), ("answer and plots", plots, 300)]:
        yield f"{name}: {what}", f"{statistics.median(times):.0f} ms (worst {max(times):.0f})", f"{target} ms"


def main() -> None:
    source, keys = ("recorded", recorded_keys()) if RECORDS.exists() else ("generated", generated_keys())
    rows = [
        (
            f"Parse and size {len(keys):,} distinct {source} keys",
            f"{keys_per_second(keys):,.0f} keys/s",
            "50,000",
        )
    ]
    # All three passes, across the overflow limit and the cap: the slowest kind of edit.
    workspace = rw.WorkspaceCalculator("convfp16 -n 2 -c 128 -k 16 -F 0", rocm="5.1", device="RX 6900 XT")
    rows += edit_rows(
        "WorkspaceCalculator", workspace, "input_size", [str(1200 + 30 * n) for n in range(EDITS)]
    )
    explorer = rw.LaunchExplorer(vgprs=100, lds_bytes=8192)
    rows += edit_rows("LaunchExplorer", explorer, "block", [str(32 * (n + 1)) for n in range(EDITS)])
    print("| Task | Measured | Target |\n|---|--:|--:|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
