"""Kernels that MIOpen compiles as it runs."""
