"""Recording with perf events, as an ordinary user and from an installed copy."""

import os
import platform
import sqlite3
import subprocess
import time
from contextlib import contextmanager

import pytest
from harness import need, rows, run, value

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
root_only = pytest.mark.skipif(not IS_ROOT, reason="needs root")
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="holds x86-64 code")


class Recorder:
    def __init__(self, tare, work):
        self.tare = tare
        self.work = work
        self.profile = work / "profile.tare"
        self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}

    def run(self, *command, **options):
        return run(*command, **{"cwd": self.work, **self.user, **options})

    def __call__(self, *command, options=(), under=(), **more):
        return self.run(*under, self.tare, "record", *options, "--", *command, **more)

    @contextmanager
    def start(self, *command, **options):
        """Runs until the program has said that it is ready. Closing its input ends it."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        options = {"cwd": self.work, "text": True, **pipes, **self.user, **options}
        with subprocess.Popen([str(word) for word in command], **options) as process:
            try:
                assert process.stdout.readline() == "ready\n", process.stderr.read()
                yield process
            finally:
                process.kill()

    def start_recording(self, *command, options=(), under=(), **more):
        return self.start(*under, self.tare, "record", *options, "--", *command, **more)


def notes(profile):
    return dict(rows(profile, "SELECT topic, text FROM note"))


def is_complete(profile):
    """False too while the recorder has yet to make it."""
    try:
        return value(profile, "SELECT count(*) FROM source WHERE complete") > 0
    except sqlite3.OperationalError:
        return False


def samples(profile):
    return value(profile, "SELECT coalesce(sum(weight), 0) FROM sample WHERE metric_id = 0")


def of_user_code(weights):
    """Without system time, which has no stack for an ordinary user."""
    return {stack: weight for stack, weight in weights.items() if stack != ("[kernel]",)}


def need_namespaces(*flags):
    need("unshare")
    if run("unshare", *flags, "true", status=None).returncode != 0:
        pytest.skip("namespaces are not allowed here")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
