"""MIOpen's kernel cache: loose .o files up to MIOpen 2.2, and an SQLite table since."""

import bz2
import hashlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from rocwidgets.common.units import MIB
from rocwidgets.hip.bundles import MAGICS
from rocwidgets.hip.code_objects import DamagedError, Window, check_elf, window_on

MAX_OBJECT_BYTES = 256 * MIB


class CacheEntry(NamedTuple):
    row: int
    name: str
    size: int
    object_problem: str = ""
    """What is wrong with the code object. MIOpen does not check this, and hands it to the loader."""
    storage_problem: str = ""
    """What is wrong with how it is stored, which MIOpen reports as database corruption."""


def object_problem(window: Window) -> str:
    if window.peek_at(0, 24).startswith(MAGICS):
        return ""
    try:
        check_elf(window)
    except DamagedError as damage:
        return str(damage) if damage.kind == "foreign" else f"{damage.kind}: {damage}"
    return ""


def has_kernel_table(database: sqlite3.Connection) -> bool:
    return bool(_columns(database))


def cache_entries(database: sqlite3.Connection) -> Iterator[CacheEntry]:
    # MIOpen 2.3 has neither the hash nor the size, and does not compress.
    checks = "kernel_hash, uncompressed_size" if "kernel_hash" in _columns(database) else "NULL, 0"
    query = f"SELECT rowid, kernel_name, CAST(kernel_blob AS BLOB), {checks} FROM kern_db"
    for row, name, blob, digest, size in database.execute(query):
        try:
            content = _unpacked(blob or b"", size)
        except (OSError, ValueError) as error:
            yield CacheEntry(row, str(name), len(blob or b""), storage_problem=f"bad compression: {error}")
            continue
        if (
            digest is not None
            and str(digest).lower() != hashlib.md5(content, usedforsecurity=False).hexdigest()
        ):
            yield CacheEntry(
                row, str(name), len(content), storage_problem="its bytes do not match their MD5 hash"
            )
        else:
            yield CacheEntry(row, str(name), len(content), object_problem(window_on(content)))


def _columns(database: sqlite3.Connection) -> set[str]:
    return {column[1] for column in database.execute("PRAGMA table_info(kern_db)")}


def _unpacked(blob: bytes, size: object) -> bytes:
    if not size:
        return blob  # 0 means stored raw, not empty
    if not isinstance(size, int) or not 0 < size <= MAX_OBJECT_BYTES:
        raise ValueError(f"it claims {size!s:.20} bytes")
    unpacker = bz2.BZ2Decompressor()
    content = unpacker.decompress(blob, size + 1)
    if len(content) != size or not unpacker.eof:
        raise ValueError(f"it does not unpack to the stated {size:,} bytes")
    return content
