"""Runs tare in a copy of a folder, with one thing going wrong: see tests/programs/faults.c."""

import os
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, TARE, run

IS_SANITIZED = "TARE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
PAGE = 4096
SIGNALS = {name: signal.Signals[f"SIG{name}"] for name in ("KILL", "TERM", "INT", "HUP")}
# For "tmpfs" and "size-limit", the moment is a number of pages that there is room for.
DISK_FAULTS = ["full", "full-once", "tmpfs", "size-limit"]
FAULTS = [*SIGNALS, *DISK_FAULTS, "memory"]

ON_TMPFS = """folder=$1 pages=$2; shift 2
    mkdir "$folder.small" && mount -t tmpfs none "$folder.small" || exit 99
    cp -a "$folder/." "$folder.small"
    used=$(df --output=used -B4096 "$folder.small" | tail -1)
    mount -o remount,size=$(((used + pages) * 4096 + 1)) "$folder.small" || exit 99
    (cd "$folder.small" && TMPDIR=$PWD/tmp XDG_DATA_HOME=$PWD/data exec "$@"); status=$?
    find "$folder" -mindepth 1 -delete; cp -a "$folder.small/." "$folder"; exit $status"""


def contents(folder):
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else b""
        for path in files
    }


@dataclass
class Accident:
    fault: str
    folder: Path
    before: dict
    after: dict
    status: int
    stdout: str
    stderr: str
    call: str | None  # the one that was struck
    moments: int  # that a run which ends normally has met

    @property
    def was_killed(self):
        return self.fault == "KILL" and self.status == -signal.SIGKILL

    def is_unchanged(self, name):
        return self.after.get(name) == self.before[name]


def stage(library, template, folder, arguments, fault, moment, has_only_named_files=False):
    """At moment 0 nothing goes wrong."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(f"{folder}.small", ignore_errors=True)
    shutil.copytree(template, folder)
    (folder / "tmp").mkdir()
    log = folder.with_suffix(".log")
    log.write_text("")
    before = contents(folder)

    is_real = fault in ("tmpfs", "size-limit")
    order = (
        "full 0" if is_real else f"{int(SIGNALS[fault]) if fault in SIGNALS else fault} {moment}"
    )
    command = ["env", f"LD_PRELOAD={library}", f"FAULT={order} {log}"]
    command += ["FAULT_NAMED_FILES=1"] * has_only_named_files + [TARE, *arguments]
    if fault == "tmpfs" and moment:
        command = ["unshare", "-m", "sh", "-c", ON_TMPFS, "sh", folder, moment - 1, *command]
    if fault == "size-limit" and moment:
        command = ["prlimit", f"--fsize={moment * PAGE}", *command]
    environment = {**os.environ, "TMPDIR": str(folder / "tmp"), "DEBUGINFOD_URLS": ""}
    environment["XDG_DATA_HOME"] = str(folder / "data")
    result = run(*command, status=None, cwd=folder, env=environment)

    after = contents(folder)
    told = dict(line.split() for line in log.read_text().splitlines())
    written = sum(len(content) for name, content in after.items() if content != before.get(name))
    moments = written // PAGE + 2 if is_real else int(told.get("calls", 0))
    outcome = result.returncode, result.stdout, result.stderr
    return Accident(fault, folder, before, after, *outcome, told.get("struck"), moments)
