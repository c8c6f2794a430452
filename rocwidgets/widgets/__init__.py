"""Live views for JupyterLab."""
