"""Measures what the macros of tare.h cost with no recorder, beside a hand-made pair of
cycle-counter reads in the same run. The target for a stage is 1.25 times that pair.

Usage: stages.py. It needs a build of -ltare."""

import subprocess
import tempfile
from pathlib import Path

from measure import BUILD
from workloads import ROOT

LIBRARIES = BUILD / "lib"
LINKS = {
    "static": [str(LIBRARIES / "libtare.a")],
    "shared": [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-ltare"],
}


def measure(binary: Path, threads: int) -> dict[str, str]:
    lines = subprocess.check_output([binary, str(threads)], text=True).splitlines()
    fields = (line.split("\t") for line in lines)
    return {way: f"{float(ns):5.1f} ns {float(ratio):5.2f}x" for way, ns, ratio in fields}


def main() -> None:
    columns: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for link, libraries in LINKS.items():
            binary = Path(folder) / link
            source = ROOT / "benchmarks" / "programs" / "stages.c"
            flags = ["-O2", "-pthread", f"-I{ROOT / 'include'}"]
            subprocess.run(["gcc", *flags, source, *libraries, "-o", binary], check=True)
            columns[f"{link}, 1 thread"] = measure(binary, 1)
            columns[f"{link}, 2 threads"] = measure(binary, 2)
    print(" " * 20 + "".join(f"{heading:>19}" for heading in columns))
    for way in next(iter(columns.values())):
        print(f"{way:20}" + "".join(f"{column[way]:>19}" for column in columns.values()))


if __name__ == "__main__":
    main()
