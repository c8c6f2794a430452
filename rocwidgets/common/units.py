"""Sizes and counts in words."""

KIB, MIB, GIB, TIB = 2**10, 2**20, 2**30, 2**40

UNITS = {"EiB": 2**60, "PiB": 2**50, "TiB": TIB, "GiB": GIB, "MiB": MIB, "KiB": KIB}


def format_bytes(size: int) -> str:
    """`6.63 GiB`, or `512 bytes` below one KiB."""
    for unit, scale in UNITS.items():
        if abs(size) >= scale:
            return f"{size / scale:,.2f} {unit}"
    return counted(size, "byte")


def exact_bytes(size: int) -> str:
    """`7,120,659,456 bytes (6.63 GiB)`."""
    return counted(size, "byte") + (f" ({format_bytes(size)})" if abs(size) >= KIB else "")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 line`, `2,048 lines`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
