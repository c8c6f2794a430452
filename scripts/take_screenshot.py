"""Take the README's picture of the workbench in a real JupyterLab: `python -m scripts.take_screenshot`."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.lab import CHROMIUM_FLAGS, Lab
from tests.support.needs import DATA, ROOT

LOG = "im2col-overflow.log"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
        lab = Lab(Path(scratch), playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS))
        try:
            shutil.copy(DATA / LOG, lab.root)
            page = lab.run(f"import rocwidgets as rw\nrw.Workbench({LOG!r})", width=1400, height=1700)
            page.locator(".rw-findings .rw-line", has_text="Memory access fault").click()
            expect(page.locator(".rw-details")).to_contain_text("Memory access fault")
            page.locator(".rw-workbench").screenshot(path=ROOT / "docs" / "workbench.png")
        finally:
            lab.close_pages()
            lab.stop()


if __name__ == "__main__":
    main()
