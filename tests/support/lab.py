"""A real JupyterLab on loopback, driven through Chromium."""

import contextlib
import itertools
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request

import nbformat

TIMEOUT_MS = 120_000
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}
_KERNEL_IDLE = """() => {
    const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
    return session?.session?.kernel?.connectionStatus === 'connected' && session.kernelDisplayStatus === 'idle';
}"""
_ALL_CELLS_RAN = """() => window.jupyterapp.shell.currentWidget.content.widgets
    .every(cell => cell.model.type !== 'code' || cell.model.executionCount !== null)"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def jupyter_environment(home):
    """Keeps Jupyter's configuration, data and runtime files under `home`."""
    for name, values in _SETTINGS.items():
        path = home / "settings" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    return os.environ | {name: str(home / folder) for name, folder in folders.items()} | {"PATH": path}


def wait_for(url, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.2)
    raise RuntimeError(f"no server at {url}")


class Lab:
    """Served under a URL prefix, as on JupyterHub."""

    def __init__(self, home, browser):
        self.root = home / "root"
        self.root.mkdir()
        self._browser = browser
        self._token = secrets.token_hex(16)
        self._numbers = itertools.count()
        self._pages = []
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/user/test/"
        flags = [
            f"--port={port}",
            "--ip=127.0.0.1",
            "--no-browser",
            "--allow-root",
            "--ServerApp.base_url=/user/test/",
            f"--IdentityProvider.token={self._token}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
        ]
        with (home / "server.log").open("wb") as log:
            self._server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *flags],
                cwd=self.root,
                env=jupyter_environment(home),
                stdout=log,
                stderr=log,
            )
        wait_for(f"{self.url}api", self._server)

    def run(self, *cells, **view):
        """A page on which a new notebook of these code cells has run."""
        return self.run_notebook(
            nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), **view
        )

    def run_notebook(self, notebook, *, dark=False, width=1280, height=1400):
        name = f"notebook-{next(self._numbers)}"
        notebook.metadata["kernelspec"] = {
            "name": "python3",
            "display_name": "Python 3",
            "language": "python",
        }
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
        nbformat.write(notebook, self.root / f"{name}.ipynb")
        page = self._browser.new_page(
            viewport={"width": width, "height": height}, permissions=["clipboard-read", "clipboard-write"]
        )
        self._pages.append(page)
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(f"{self.url}doc/workspaces/{name}/tree/{name}.ipynb?token={self._token}")
        page.wait_for_function(_KERNEL_IDLE)
        theme = "JupyterLab Dark" if dark else "JupyterLab Light"
        page.evaluate("theme => window.jupyterapp.commands.execute('apputils:change-theme', {theme})", theme)
        page.wait_for_selector(f'body[data-jp-theme-name="{theme}"]', state="attached")
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        page.evaluate("window.jupyterapp.shell.collapseLeft()")
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        errors = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]:has-text("Traceback")')
        if not errors.count():
            page.wait_for_function(_ALL_CELLS_RAN)
        page.wait_for_function(_KERNEL_IDLE)
        return page

    def close_pages(self):
        while self._pages:
            page = self._pages.pop()
            page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
            page.close()

    def stop(self):
        self._server.terminate()
        try:
            self._server.wait(10)
        except subprocess.TimeoutExpired:  # Jupyter can hang if it is stopped while a page loads
            self._server.kill()
            self._server.wait()
