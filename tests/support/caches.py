"""MIOpen's kernel caches, written as MIOpen writes them, around a real code object."""

import bz2
import hashlib
import sqlite3
from contextlib import closing

from tests.support.compiler import FILL_OBJECT

_TABLE = """CREATE TABLE IF NOT EXISTS kern_db (id INTEGER PRIMARY KEY ASC, kernel_name TEXT NOT NULL,
    kernel_args TEXT NOT NULL, kernel_blob BLOB NOT NULL, kernel_hash TEXT NOT NULL, uncompressed_size INT NOT NULL)"""


def add_kernel(database, name, content=FILL_OBJECT, *, compress=True, **columns):
    """`columns` replace the `blob`, `digest` or `size` that MIOpen would store."""
    packed = compress and bool(content)
    row = {
        "name": name,
        "blob": bz2.compress(content) if packed else content,
        "digest": hashlib.md5(content).hexdigest(),
        "size": len(content) if packed else 0,
    }
    database.execute(_TABLE)
    database.execute("CREATE UNIQUE INDEX IF NOT EXISTS idx_kern_db ON kern_db(kernel_name, kernel_args)")
    database.execute(
        "INSERT INTO kern_db VALUES (NULL, :name, '-mcpu=gfx90a', :blob, :digest, :size)", row | columns
    )
    database.commit()


def sqlite_cache(path, kernels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA synchronous = OFF")
        for name, content in kernels.items():
            add_kernel(database, name, content, **options)
    return path


def loose_cache(folder, kernels):
    for name, content in kernels.items():
        path = folder / "1.1.4" / hashlib.md5(name.encode()).hexdigest() / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    return folder


def state_of(folder):
    """Everything that a reader of the folder could have changed."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }
