"""Runs real test suites alone and under every way of recording, and compares each result.

    python3 benchmarks/no_harm.py [--suites NAME...] [--modes NAME[+NAME...]...]

It needs Debian's libpython3.11-testsuite (or --python), redis-server and make. Root becomes nobody.
A result that differs is tried again on both sides, and then under each mode of its run alone.
"""

import argparse
import hashlib
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from measure import BUILD
from workloads import ROOT

NOBODY = 65534
TIME_LIMIT = 1200
RETRIES = 2
PROGRAMS = ROOT / "benchmarks" / "programs"

MODES: dict[str, list[str]] = {
    "perf": ["--sampler", "perf", "--no-python"],
    "timer": ["--sampler", "timer"],
    "off-cpu": ["--off-cpu"],
    "os-calls": ["--os-calls"],
    "heap": ["--heap"],
    "heap-all": ["--heap=all"],
    "heap-graph": ["--heap-graph"],
    "timeline": ["--timeline"],
    "devices": ["--devices"],
    "series": ["--rotate", "5"],
    "attach": [],
    "causal": [],
}
# Together these load each of the agent's five libraries, and none.
RUNS = [
    "perf+timeline+series",
    "timer+devices",
    "off-cpu+os-calls",
    "heap+os-calls+series",
    "heap-all+timer",
    "heap-graph",
    "attach",
    "causal",
]

Results = dict[str, str]


@dataclass
class Suite:
    command: Callable[[list[str]], list[str]]  # for these tests, or for all if there are none
    read: Callable[[Path], Results]
    progress: str  # a function that marks the units of work for tare causal


def read_junit(folder: Path) -> Results:
    results = {}
    with suppress(OSError, ElementTree.ParseError):
        for case in ElementTree.parse(folder / "results.xml").iter("testcase"):
            verdicts = {child.tag for child in case} & {"skipped", "failure", "error"}
            results[case.attrib["name"]] = " ".join(sorted(verdicts)) or "passed"
    return results


def read_files(folder: Path) -> Results:
    return {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        for path in folder.glob("results/*")
    }


def python_suite(python: str, module: str) -> Suite:
    def command(tests: list[str]) -> list[str]:
        choice = [f"--match={test}" for test in tests if "." in test]
        return [python, "-m", "test", "-W", "--junit-xml=results.xml", *choice, module]

    return Suite(command, read_junit, "PyEval_EvalCode")


def all_suites(python: str, stage: Path) -> dict[str, Suite]:
    modules = ["test_threading", "test_subprocess", "test_signal", "test_os"]
    redis = ["sh", str(stage / "checked_redis.sh")]
    build = ["make", "-s", "-j4", "-f", str(stage / "checked_build.mk"), f"SOURCES={stage}/src"]
    return {
        **{module: python_suite(python, module) for module in modules},
        "redis": Suite(lambda _: redis, read_files, "beforeSleep"),
        "build": Suite(lambda _: build, read_files, "xcalloc"),
    }


def set_stage(stage: Path) -> None:
    """Copies all that a run reads to where any user can."""
    stage.chmod(0o755)
    install = ["cmake", "--install", str(BUILD), "--prefix", str(stage)]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    for script in PROGRAMS.glob("checked_*"):
        shutil.copy(script, stage)
    for sources in ["unwind", "wire"]:
        shutil.copytree(ROOT / "src" / sources, stage / "src" / sources)


def start(command: list[str], folder: Path) -> "subprocess.Popen[bytes]":
    user = NOBODY if os.geteuid() == 0 else None
    with (folder / "log").open("ab") as log:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={"PATH": "/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            user=user,
            group=user,
            extra_groups=[] if user else None,
            start_new_session=True,
        )


def finish(process: "subprocess.Popen[bytes]") -> str:
    try:
        process.communicate(timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return "hung"
    return str(process.returncode)


def run_attached(record: list[str], command: list[str], folder: Path) -> str:
    held = start(["sh", "-c", 'read -r _; exec "$@"', "held", *command], folder)
    recorder = start([*record, "-p", str(held.pid)], folder)
    while recorder.poll() is None and not any(folder.glob("profile*.tare")):
        time.sleep(0.1)
    status = finish(held)
    return status if finish(recorder) == "0" else "tare failed"


def differing(tests: list[str], alone: Results, recorded: Results) -> list[str]:
    return [test for test in tests if alone.get(test) != recorded.get(test)]


def has_recorded(folder: Path, modes: list[str]) -> bool:
    table = "causal_experiment" if "causal" in modes else "sample"
    for profile in folder.glob("profile*.tare"):
        with closing(sqlite3.connect(profile)) as db:
            if db.execute(f"SELECT 1 FROM {table}").fetchone():
                return True
    return False


@dataclass
class Trial:
    stage: Path
    name: str
    suite: Suite
    logs: Path

    def run(self, modes: list[str], tests: list[str]) -> Results:
        """With no modes the suite runs alone."""
        folder = Path(tempfile.mkdtemp(dir=self.stage))
        folder.chmod(0o777)
        command = self.suite.command(tests)
        tare = [str(self.stage / "bin" / "tare"), "causal" if "causal" in modes else "record"]
        tare += [option for mode in modes for option in MODES[mode]]
        if "causal" in modes:
            tare += ["--progress", self.suite.progress]
        if "attach" in modes:
            status = run_attached(tare, command, folder)
        else:
            status = finish(start([*tare, "--", *command] if modes else command, folder))
        with (self.logs / f"{self.name}.{'+'.join(modes) or 'alone'}.log").open("ab") as log:
            log.write((folder / "log").read_bytes())
        results = {**self.suite.read(folder), "exit status": status}
        if modes and not tests and not has_recorded(folder, modes):
            sys.exit(f"{self.name}, {'+'.join(modes)}: nothing was recorded")
        shutil.rmtree(folder)
        return results

    def confirm(self, modes: list[str], tests: list[str]) -> dict[str, str]:
        """Those of the tests that differ each time, and how."""
        changes: dict[str, str] = {}
        for _ in range(RETRIES):
            alone, recorded = self.run([], tests), self.run(modes, tests)
            tests = differing(tests, alone, recorded)
            changes = {test: f"{alone.get(test)}, then {recorded.get(test)}" for test in tests}
            if not tests:
                break
        return changes

    def compare(self, modes: list[str], alone: Results) -> bool:
        recorded = self.run(modes, [])
        suspects = differing(sorted({*alone, *recorded}), alone, recorded)
        changes = self.confirm(modes, suspects) if suspects else {}
        print(f"{self.name}, {'+'.join(modes)}: {len(changes)} of {len(alone)} results differ")
        for test in suspects:
            once = f"only once ({alone.get(test)}, then {recorded.get(test)})"
            print(f"    {test}: {changes.get(test, once)}")
        if changes and len(modes) > 1:
            guilty = [mode for mode in modes if self.confirm([mode], list(changes))]
            print(f"    by itself under: {', '.join(guilty) or 'no mode'}")
        sys.stdout.flush()
        return not changes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suites", nargs="+", choices=all_suites("", Path()))
    parser.add_argument("--modes", nargs="+", default=RUNS, help=f"of {', '.join(MODES)}")
    parser.add_argument("--python", default="/usr/bin/python3")
    parser.add_argument("--logs", type=Path, default=BUILD / "no-harm")
    arguments = parser.parse_args()
    runs = [run.split("+") for run in arguments.modes]
    if unknown := {mode for modes in runs for mode in modes} - MODES.keys():
        parser.error(f"no such mode: {', '.join(unknown)}")
    arguments.logs.mkdir(parents=True, exist_ok=True)
    # A job in the background ignores these, and the suites would inherit that.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)

    verdicts = []
    with tempfile.TemporaryDirectory(prefix="tare-no-harm-") as folder:
        stage = Path(folder)
        set_stage(stage)
        suites = all_suites(arguments.python, stage)
        for name in arguments.suites or suites:
            trial = Trial(stage, name, suites[name], arguments.logs)
            alone = trial.run([], [])
            if len(alone) == 1:
                sys.exit(f"{name} gives no results; see {arguments.logs}")
            verdicts += [trial.compare(modes, alone) for modes in runs]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
