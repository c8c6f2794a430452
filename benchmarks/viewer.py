"""The log viewer on 500 MB, timed in a real JupyterLab, beside the tools of a terminal.

Needs the test extra, `chromium`, `lnav` and `rg`.
"""

import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.log_generator import KINDS, write_log
from benchmarks.processes import cost_of
from tests.support.lab import CHROMIUM_FLAGS, Lab

JUMPS = 30
SEARCHES = {
    "a rare text": "memory access fault",
    "one line in 100": "Chosen Algorithm",
    "every line": "miopen",
}
# Runs `act`, and gives the milliseconds until `done` holds. The browser keeps the time.
_TIMED = """async argument => {{
    const start = performance.now();
    {act};
    while (!({done})) await new Promise(resume => setTimeout(resume, 2));
    return performance.now() - start;
}}"""


def milliseconds(page: Page, act: str, done: str, argument: object = None) -> float:
    return float(page.evaluate(_TIMED.format(act=act, done=done), argument))


def enter(label: str) -> str:
    return f"""const field = document.querySelector('[aria-label="{label}"]'); field.value = argument;
        field.dispatchEvent(new Event('input'));
        field.dispatchEvent(new KeyboardEvent('keydown', {{key: 'Enter'}}))"""


def peer(*command: str | Path) -> str:
    return f"`{command[0]}`: {cost_of(command).seconds:.2f} s"


def measure(page: Page, log: Path) -> list[tuple[str, str, str]]:
    """Each task, with the viewer's time and a peer's."""
    run_cell = """const panel = jupyterapp.shell.currentWidget; panel.content.activeCellIndex = 1;
        panel.content.activeCell.model.sharedModel.setSource("rw.LogViewer('big.log')");
        jupyterapp.commands.execute('notebook:run-cell')"""
    first = milliseconds(page, run_cell, "document.querySelector('.rw-row[data-line]')")
    read = first + milliseconds(page, "", "document.querySelector('.rw-tick')")
    summary = "document.querySelector('.rw-summary').textContent"
    lines = int(page.evaluate(summary).split(" · ")[1].split()[0].replace(",", ""))
    targets = random.Random(1).sample(range(1, lines), JUMPS)
    shown = 'document.querySelector(`.rw-row[data-line="${argument}"]`)'
    jumps = []
    for line in targets:
        page.wait_for_timeout(400)
        jumps.append(milliseconds(page, enter("Go to line"), shown, line))
    middle = statistics.median_low(targets)
    rows = [
        ("First screen", f"{first / 1000:.2f} s", peer("head", "-n", "50", log)),
        (
            f"All {lines:,} lines read and findings marked",
            f"{read / 1000:.1f} s",
            peer("lnav", "-n", "-q", log),
        ),
        (
            f"Jump: median, worst of {JUMPS}",
            f"{statistics.median(jumps):.0f} ms, {max(jumps):.0f} ms",
            peer("sed", "-n", f"{middle}{{p;q}}", log),
        ),
    ]
    for name, text in SEARCHES.items():
        page.wait_for_timeout(1000)
        typed = f"const before = {summary}; {enter('Search the log')}"
        # A search starts by emptying the list, which is no result yet.
        has_result = f"{summary} !== before && !{summary}.endsWith(' 0 shown so far')"
        first = milliseconds(page, typed, has_result, text)
        whole = first + milliseconds(page, "", f"!{summary}.endsWith('so far')")
        times = f"{first / 1000:.2f} s, {whole / 1000:.2f} s"
        rows.append((f"Search, {name}: first matches, all", times, peer("rg", "-c", "-i", "-F", text, log)))
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
        lab = Lab(Path(scratch), playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS))
        try:
            os.environ["HOME"] = scratch  # lnav writes its settings there.
            log = lab.root / "big.log"
            write_log(KINDS["finds"], 500 * 10**6, log)
            rows = measure(lab.run("import rocwidgets as rw\nrw.LogViewer", "None"), log)
        finally:
            lab.close_pages()
            lab.stop()
    print("| Viewer, 500 MB of MIOpen level 6 | Time | Peer |\n|---|--:|--:|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
