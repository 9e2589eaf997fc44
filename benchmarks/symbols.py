"""Measures the symbolizer beside its peers: the CPU time and peak memory of naming addresses with
inlines and lines, in the C library (with its debug package) or in the binaries given.

Usage: symbols.py [BINARY...]. It needs a build with TARE_TESTS on, and GNU time."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("TARE_BUILD", Path(__file__).resolve().parents[1] / "build"))
COMMANDS = {
    "tare": [str(BUILD / "tests" / "symbols_driver"), "elf"],
    "addr2line": ["addr2line", "-Cfi", "-e"],
    "llvm-symbolizer": ["llvm-symbolizer", "--obj"],
    "eu-addr2line": ["eu-addr2line", "-C", "-f", "-i", "-e"],
}
TIME_LIMIT = 20


def code_addresses(binary: str, count: int) -> list[int]:
    listing = subprocess.check_output(["readelf", "-SW", binary], text=True)
    start, size = (int(n, 16) for n in re.findall(r" \.text +\S+ +(\w+) \w+ (\w+)", listing)[0])
    generator = random.Random(1)
    return [start + generator.randrange(size) for _ in range(count)]


def measure(command: list[str], addresses: list[int]) -> tuple[float, float] | None:
    """Milliseconds of CPU and MiB, or None if it takes too long."""
    with tempfile.NamedTemporaryFile("r") as peak:
        before = os.times()
        result = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, "timeout", str(TIME_LIMIT), *command],
            input="".join(f"{address:#x}\n" for address in addresses).encode(),
            stdout=subprocess.DEVNULL,
            env={**os.environ, "DEBUGINFOD_URLS": ""},
        )
        after = os.times()
        seconds = sum(after[2:4]) - sum(before[2:4])
        return (
            None
            if result.returncode == 124
            else (1000 * seconds, int(peak.read().split()[-1]) / 1024)
        )


def main() -> None:
    c_library = re.findall(r"/\S*/libc\.so\.6", Path("/proc/self/maps").read_text())[:1]
    for binary in sys.argv[1:] or c_library:
        for count in [100, 100_000]:
            print(f"{Path(binary).name}, {count} addresses")
            addresses = code_addresses(binary, count)
            for name, command in COMMANDS.items():
                if shutil.which(command[0]):
                    cost = measure([*command, binary], addresses)
                    shown = (
                        f"{cost[0]:8.0f} ms {cost[1]:7.1f} MiB" if cost else f"over {TIME_LIMIT} s"
                    )
                    print(f"  {name:16}{shown}", flush=True)


if __name__ == "__main__":
    main()
