"""Notebook runs, HTML export, batches and sweeps."""

import sys

# nbformat imports jsonschema, which loads this optional checker of IRIs wherever JupyterLab is installed.
# That compiles a grammar for seconds in every worker, and no notebook needs it. None marks it as absent.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
