"""Time and peak memory to answer "was this 1 GB library built for my GPU?", beside LLVM's tools.

Run as `python -m benchmarks.inspect_library`. Needs Linux, clang-19, lld-19, llvm-19 and 3 GB of disk.
"""

import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import cost_of
from rocwidgets.common.files import bundled
from rocwidgets.common.integers import ceil_div, round_up

LIBRARY_BYTES = 10**9
REPEATS = 3
TARGETS = ("gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100")
# Stands for the bulk of a real source file's machine code.
BALLAST_BYTES = 200_000

Command = list[str]


def build_library(folder: Path, *, compress: bool) -> int:
    """Writes libbig.so, whose .hip_fatbin repeats one real bundle, and gives the number of bundles."""
    ballast = ",".join(str(byte & 3) for byte in random.Random(0).randbytes(BALLAST_BYTES))
    source = (bundled("data") / "fill.hip").read_text(encoding="utf-8")
    source += f"__attribute__((device, used)) char ballast[] = {{{ballast}}};"
    (folder / "one.hip").write_text(source, encoding="utf-8")
    flags = [f"--offload-arch={target}" for target in TARGETS] + ["--offload-compress"] * compress
    compile_bundle = ["clang-19", "-O2", "-nogpulib", "-nogpuinc", "--cuda-device-only", *flags]
    subprocess.run([*compile_bundle, "one.hip", "-o", "bundle"], cwd=folder, check=True)
    bundle = (folder / "bundle").read_bytes()
    bundle = bundle.ljust(round_up(len(bundle), 4096), b"\0")
    count = ceil_div(LIBRARY_BYTES, len(bundle))
    with (folder / "fatbin").open("wb") as section:
        section.writelines(bundle for _ in range(count))
    (folder / "empty.c").touch()
    link = ["clang-19", "-shared", "-nostdlib", "-fuse-ld=lld", "empty.c", "-o", "small.so"]
    add_section = ["llvm-objcopy-19", "--add-section=.hip_fatbin=fatbin", "small.so", "libbig.so"]
    for command in (link, add_section):
        subprocess.run(command, cwd=folder, check=True)
    return count


def measure(commands: list[Command], status: int, folder: Path) -> tuple[float, float]:
    """The seconds of all the commands together, and the peak megabytes of the largest."""
    costs = [cost_of(command, [status], folder) for command in commands]
    return sum(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs)


def main() -> None:
    inspect = [sys.executable, "-m", "rocwidgets", "inspect", "libbig.so", "--device"]
    extract = [
        "llvm-objcopy-19",
        "-O",
        "binary",
        "--dump-section=.hip_fatbin=fatbin",
        "libbig.so",
        os.devnull,
    ]
    listing = ["clang-offload-bundler-19", "--type=o", "--list", "--input=fatbin"]
    ways = {
        "`rocwidgets inspect`, a GPU it lacks (every bundle)": ([[*inspect, "gfx1103"]], 1),
        "`rocwidgets inspect`, a GPU it has (every bundle, and kernels)": ([[*inspect, "gfx1100"]], 0),
        "`llvm-objcopy`, then `clang-offload-bundler --list` (first bundle only)": ([extract, listing], 0),
    }
    print("| 1 GB library | Tool | Best seconds | Peak MB |\n|---|---|---:|---:|")
    for compress in (False, True):
        with TemporaryDirectory() as name:
            folder = Path(name)
            kind = "compressed" if compress else "plain"
            library = f"{build_library(folder, compress=compress):,} {kind} bundles"
            for label, (commands, status) in ways.items():
                try:
                    runs = [measure(commands, status, folder) for _ in range(REPEATS)]
                except subprocess.CalledProcessError as error:
                    print(f"| {library} | {label} | failed with status {error.returncode} | |")
                    continue
                seconds, peaks = zip(*runs, strict=True)
                print(f"| {library} | {label} | {min(seconds):.2f} | {max(peaks):,.0f} |")


if __name__ == "__main__":
    main()
