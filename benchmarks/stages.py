"""Measures what the macros of tare.h cost with no recorder, beside a hand-made pair of
cycle-counter reads in the same run. The target for a stage is 1.25 times that pair.

Usage: stages.py. It needs a build of -ltare."""

import subprocess
import tempfile
from pathlib import Path

from measure import BUILD
from workloads import ROOT

LIBRARIES = BUILD / "lib"
ARCHIVE = LIBRARIES / "libtare.a"
SOURCE = ROOT / "benchmarks" / "programs" / "stages.c"


def build(binary: Path, *inputs: str | Path) -> Path:
    flags = ["-O2", "-pthread", f"-I{ROOT / 'include'}"]
    subprocess.run(["gcc", *flags, *inputs, "-o", binary], check=True)
    return binary


def measure(binary: Path, threads: int) -> dict[str, str]:
    lines = subprocess.check_output([binary, str(threads)], text=True).splitlines()
    fields = (line.split("\t") for line in lines)
    return {way: f"{float(ns):5.1f} ns {float(ratio):5.2f}x" for way, ns, ratio in fields}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        static = build(folder / "static", SOURCE, ARCHIVE)
        shared = build(
            folder / "shared", SOURCE, LIBRARIES / "libtare.so", f"-Wl,-rpath,{LIBRARIES}"
        )
        own_copy: list[str | Path] = ["-shared", "-fPIC", ARCHIVE, "-Wl,--exclude-libs,ALL"]
        plugin = build(folder / "plugin.so", SOURCE, *own_copy)
        host = build(folder / "host", "-utare_report", ARCHIVE, plugin)
        columns = {
            "static": measure(static, 1),
            "static, 2 threads": measure(static, 2),
            "shared": measure(shared, 1),
            "shared, 2 threads": measure(shared, 2),
            "a second copy": measure(host, 1),
        }
    print(" " * 20 + "".join(f"{heading:>19}" for heading in columns))
    for way in next(iter(columns.values())):
        print(f"{way:20}" + "".join(f"{column[way]:>19}" for column in columns.values()))


if __name__ == "__main__":
    main()
