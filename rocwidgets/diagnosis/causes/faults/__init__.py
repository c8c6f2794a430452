"""Faults and hangs."""
