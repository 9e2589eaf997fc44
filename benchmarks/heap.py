#!/usr/bin/env python3
"""Measures what --heap and --heap=all cost, beside heaptrack and gperftools, as Markdown tables.

Each figure is the best of the rounds, which take turns among the profilers."""

import argparse
import ctypes.util
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import workloads
from measure import TARE, TIMED, compile_c

SOURCES = workloads.PROGRAMS / "heap"
RECORD = [TARE, "record", "-q", "-o", "out/profile.tare"]
# heaptrack's interpreter can take all memory. Where it runs out, heaptrack is run without it.
PEER_MEMORY = 2 << 30
GPERFTOOLS = ctypes.util.find_library("tcmalloc")
TIME_LIMIT = 120


@dataclass
class Cost:
    seconds: float  # of the program
    cpu_seconds: float  # of the program and the profiler
    profile_bytes: int


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (PEER_MEMORY, PEER_MEMORY))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(profiler: list[str], command: list[str], folder: Path) -> Cost | None:
    """None if it fails. The peers follow no exec, so their start-up counts as the program's."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    is_tare = profiler[:1] == [TARE]
    whole = [*profiler, *TIMED, *command] if is_tare else [*TIMED, *profiler, *command]
    before = children_cpu()
    result = subprocess.run(
        ["timeout", str(TIME_LIMIT), *whole],
        cwd=folder,
        env={**os.environ, "PYTHONMALLOC": "malloc", "DEBUGINFOD_URLS": "", "LC_ALL": "C"},
        capture_output=True,
        preexec_fn=None if is_tare else limit_memory,
    )
    cpu_seconds = children_cpu() - before
    if result.returncode != 0 or b"bad_alloc" in result.stderr:
        return None
    start, end = map(float, (folder / "times").read_text().split())
    size = sum(file.stat().st_size for file in (folder / "out").iterdir())
    return Cost(end - start, cpu_seconds, size)


def compare(
    command: list[str], folder: Path, rounds: int, with_gperftools: bool
) -> dict[str, Cost]:
    profilers: dict[str, list[str]] = {
        "alone": [],
        "CPU samples only": [*RECORD, "--"],
        "`--heap`": [*RECORD, "--heap", "--"],
        "`--heap=all`": [*RECORD, "--heap=all", "--"],
    }
    if "python" in command[0]:  # heaptrack has no Python frames
        profilers["`--heap=all --no-python`"] = [*RECORD, "--heap=all", "--no-python", "--"]
    if shutil.which("heaptrack"):
        heaptrack = ["heaptrack", "-o", "out/heaptrack"]
        if measure(heaptrack, command, folder):
            profilers["heaptrack"] = heaptrack
        else:
            profilers["heaptrack --raw"] = [*heaptrack, "--raw"]
    best: dict[str, Cost] = {}
    for turn in range(rounds):
        if with_gperftools and GPERFTOOLS and turn == rounds - 1:
            profilers["gperftools"] = ["env", f"LD_PRELOAD={GPERFTOOLS}", "HEAPPROFILE=out/heap"]
        for name, profiler in profilers.items():
            if cost := measure(profiler, command, folder):
                old = best.get(name, cost)
                cost.seconds = min(cost.seconds, old.seconds)
                cost.cpu_seconds = min(cost.cpu_seconds, old.cpu_seconds)
                best[name] = cost
    return best


def print_comparison(title: str, best: dict[str, Cost]) -> None:
    alone = best["alone"]
    peer = best.get("heaptrack") or best.get("heaptrack --raw")
    print(f"\n| {title} | time | all CPU | profile | of the time heaptrack adds | of its CPU |")
    print("|---|---:|---:|---:|---:|---:|")
    for name, cost in best.items():
        shares = " |"
        if peer and cost is not alone:
            time = (cost.seconds - alone.seconds) / (peer.seconds - alone.seconds)
            cpu = (cost.cpu_seconds - alone.cpu_seconds) / (peer.cpu_seconds - alone.cpu_seconds)
            shares = f"{time:.0%} | {cpu:.0%}"
        print(
            f"| {name} | {cost.seconds:.3f} s | {cost.cpu_seconds:.2f} s "
            f"| {cost.profile_bytes / 1e6:.2f} MB | {shares} |",
            flush=True,
        )


def print_sampled(title: str, command: list[str], folder: Path, rounds: int) -> None:
    """A few percent are lost in the noise of single runs, so it takes ratios of neighbours."""
    ratios = []
    for turn in range(rounds):
        seconds = {}
        for with_heap in (True, False) if turn % 2 else (False, True):
            options = ["--heap"] if with_heap else []
            cost = measure([*RECORD, *options, "--"], command, folder)
            assert cost, f"{title} failed"
            seconds[with_heap] = cost.seconds
        ratios.append(seconds[True] / seconds[False] - 1)
    low, median, high = statistics.quantiles(ratios)
    print(f"{title}: --heap adds {median:+.1%} to CPU sampling ({low:+.1%} to {high:+.1%})")


def print_pairs(folder: Path, rounds: int) -> None:
    program = compile_c("benchmarks/programs/heap/pairs.c", folder)
    shim = folder / "shim.so"
    flags = ["-O2", "-shared", "-fPIC", "-fno-plt"]
    subprocess.run(["gcc", *flags, SOURCES / "shim.c", "-o", shim], check=True)
    (folder / "out").mkdir(exist_ok=True)
    profilers: dict[str, list[str]] = {
        "alone": [],
        "an empty shim": ["env", f"LD_PRELOAD={shim}"],
        "`--heap`": [*RECORD, "--heap", "--"],
        "`--heap=all`": [*RECORD, "--heap=all", "--"],
    }
    times: dict[str, list[float]] = {name: [] for name in profilers}
    for _ in range(rounds):
        for name, profiler in profilers.items():
            times[name].append(float(subprocess.check_output([*profiler, program], cwd=folder)))
    print("\n| ns for |", " | ".join(times), "|\n|---|" + "---:|" * len(times))
    print("| malloc and free |", " | ".join(f"{min(ns):.1f}" for ns in times.values()), "|")


def churn(threads: int) -> Callable[[Path, float], list[str]]:
    def prepare(folder: Path, scale: float) -> list[str]:
        program = compile_c("benchmarks/programs/heap/churn.c", folder)
        return [program, str(threads), str(int(2_000_000 * scale))]

    return prepare


def compile_cpp(folder: Path, _scale: float) -> list[str]:
    """The compiler proper, as heaptrack follows no child."""
    subprocess.run(["g++", "-E", SOURCES / "compiled.cpp", "-o", folder / "work.ii"], check=True)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return [compiler, "-quiet", "-O2", "-fpreprocessed", "work.ii", "-o", "work.s"]


WORKLOADS = {
    "churn": churn(1),
    "churn2": churn(2),
    "python3": workloads.python3,
    "c++": compile_cpp,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["pairs", *WORKLOADS], metavar="WORKLOAD")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--no-gperftools", action="store_true", help="it takes minutes")
    parser.add_argument("--sampled", action="store_true", help="only --heap, in paired runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for workload in options.names:
            if workload == "pairs":
                print_pairs(folder, options.rounds)
                continue
            command = WORKLOADS[workload](folder, options.scale)
            if options.sampled:
                print_sampled(workload, command, folder, options.rounds)
                continue
            best = compare(command, folder, options.rounds, not options.no_gperftools)
            print_comparison(workload, best)


if __name__ == "__main__":
    main()
