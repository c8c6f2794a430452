"""The naive solvers, which MIOpen runs when no fast one applies."""

NAIVE_PREFIX = "ConvDirectNaiveConv"
# Below this the naive solver's slowness does not matter.
TINY_MS = 1.0


def is_naive(solver: str) -> bool:
    return solver.startswith(NAIVE_PREFIX)
