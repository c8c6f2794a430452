"""Bundles in the forms that clang 19 does not write. A test checks that LLVM's own bundler accepts them."""

import hashlib
import struct
import zlib

import zstandard


def plain_bundle(objects):
    """`objects` maps a target to its bytes."""
    entries = {"host-x86_64-unknown-linux--": b""} | {
        f"hipv4-amdgcn-amd-amdhsa--{t}": c for t, c in objects.items()
    }
    offset = 32 + sum(24 + len(name) for name in entries)
    index = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    for name, content in entries.items():
        index += struct.pack("<QQQ", offset, len(content), len(name)) + name.encode()
        offset += len(content)
    return index + b"".join(entries.values())


def compressed_bundle(plain, version=2, method="zstd", claimed_size=None):
    payload = zstandard.compress(plain) if method == "zstd" else zlib.compress(plain)
    size = len(plain) if claimed_size is None else claimed_size
    layout = {1: "<I", 2: "<II", 3: "<QQ"}[version]
    total = [16 + struct.calcsize(layout) + len(payload)] * (version > 1)
    header = b"CCOB" + struct.pack("<HH", version, method == "zstd") + struct.pack(layout, *total, size)
    return header + hashlib.md5(plain).digest()[:8] + payload
