"""Convolutions and their solvers."""
