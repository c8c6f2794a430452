"""Capture a run and inspect files on this machine."""
