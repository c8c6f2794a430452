"""Figures, one module each. Importing one loads matplotlib."""
