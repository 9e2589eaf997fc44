"""Runs tare and reads its profiles, as a user would."""

import json
import os
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TARE_BUILD", ROOT / "build")).resolve()
TARE = BUILD / "bin" / "tare"
CORPUS = Path(os.environ.get("TARE_SHARED", ROOT.parent / "shared")) / "corpus"
PROGRAMS = ROOT / "tests" / "programs"


def run(*command, status=0, timeout=120, **options):
    """Runs a command and checks its exit status, unless that is None."""
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    if status is not None:
        assert result.returncode == status, f"{command}\n{result.stdout[-2000:]}\n{result.stderr}"
    return result


def without_leak_checks():
    """LeakSanitizer works neither under a tracer, nor with another namespace's /proc."""
    return {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}


def tare(*arguments, **options):
    return run(TARE, *arguments, **options)


def report(*arguments, **options):
    """The rows of a report, from its JSON."""
    return json.loads(tare("report", "--json", *arguments, **options).stdout)


def imported(*inputs, to=None, **options):
    """The profile of the inputs, which is put beside the first unless `to` names it."""
    profile = to or inputs[0].with_name(inputs[0].name + ".tare")
    tare("import", "-o", profile, *inputs, **options)
    return profile


def change(database, script):
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)


def line_of(path, text):
    """The number of the first line that holds the text."""
    lines = path.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def need(*tools):
    """Skips the test if a program is missing. CI installs them all, so there it fails."""
    for tool in tools:
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


def in_corpus(*parts):
    """A path in the corpus. Without one the test is skipped."""
    if not CORPUS.exists():
        pytest.skip(f"there is no corpus at {CORPUS}")
    return CORPUS.joinpath(*parts)


def rows(profile, sql, *parameters):
    """Queries a profile with Python's own SQLite."""
    path = Path(profile).resolve()
    # Even to read a database in WAL mode, SQLite would leave files beside it.
    mode = "immutable=1" if path.is_relative_to(CORPUS.resolve()) else "mode=ro"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as db:
        return db.execute(sql, parameters).fetchall()


def value(profile, sql, *parameters):
    return rows(profile, sql, *parameters)[0][0]


def stat(profile, name):
    return value(profile, "SELECT sum(value) FROM stats WHERE name = ?", name)


def stacks(profile, *options):
    """The weight of each stack, as a tuple of names from the root."""
    result = Counter()
    for line in tare("export", "--to", "folded", *options, profile).stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        result[tuple(stack.split(";"))] += int(weight)
    return result


def share(weights, test):
    """The part of the weight in stacks that hold the name `test`, or that pass the function."""
    passes = test if callable(test) else lambda stack: test in stack
    total = sum(weights.values())
    assert total > 0, "there are no samples"
    return sum(weight for stack, weight in weights.items() if passes(stack)) / total
