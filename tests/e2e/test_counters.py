"""Counters of real programs, beside getrusage(), and of real cgroups."""

import json
import os
import resource
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import rows, tare, value
from recording import Recorder, wait_until

MIB = 1 << 20
PAGE = resource.getpagesize()


@pytest.fixture
def usage(program):
    return program("usage.c")


@pytest.fixture
def any_recorder(installed, work):
    """Records with timers where perf events are denied."""
    return Recorder(installed, work)


def totals(profile, scope="process", pid=None):
    found = rows(
        profile,
        "SELECT usage.name, highest FROM usage LEFT JOIN process USING (upid)"
        " WHERE scope = ?1 AND (?2 IS NULL OR pid = ?2)",
        scope,
        pid,
    )
    return {name.removeprefix("program."): highest for name, highest in found}


def readings(profile, name):
    sql = "SELECT value FROM counter JOIN counter_track t ON t.id = track_id WHERE name = ?"
    return [reading for (reading,) in rows(profile, sql + " ORDER BY ts", name)]


def latest(profile, name):
    return ([0] + readings(profile, name))[-1]


def order(process, letter):
    process.stdin.write(letter)
    process.stdin.flush()
    assert process.stdout.readline() == "done\n"


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_short_command_gets_its_totals(recorder, usage, sampler):
    result = recorder(usage, "brief", options=["--sampler", sampler])
    own, found = json.loads(result.stdout), totals(recorder.profile)
    assert 32 * MIB // PAGE < own["faults.minor"] <= found["faults.minor"]
    assert found["faults.minor"] < own["faults.minor"] + 100
    assert 50 < own["switches.voluntary"] <= found["switches.voluntary"]
    assert found["switches.voluntary"] < own["switches.voluntary"] + 20
    assert found["mem.rss.watermark"] == pytest.approx(own["mem.rss.watermark"], abs=MIB)
    cpu = found.get("cpu.user", 0) + found.get("cpu.system", 0)
    assert own["cpu"] <= cpu < own["cpu"] + 50e6
    assert found["io.written"] == 400 * 4096 + len(result.stdout)
    assert found["io.write_calls"] == 401
    assert totals(recorder.profile, "program")["io.written"] == found["io.written"]
    assert "Peak memory" in result.stderr


def test_storage_and_major_faults(any_recorder, usage):
    own = json.loads(any_recorder(usage, "storage").stdout)
    if own["faults.major"] < 256:
        pytest.skip("the temporary folder is in memory")
    found = totals(any_recorder.profile)
    for name in ("faults.major", "io.storage.read", "io.storage.written"):
        assert found[name] == pytest.approx(own[name], rel=0.1)


def test_children_count_for_the_program_and_not_for_their_parent(any_recorder, usage):
    result = any_recorder(usage, "family")
    own = json.loads(result.stdout)
    parent = totals(any_recorder.profile, pid=own["pid"])
    assert parent["io.written"] == 100 * 4096 + len(result.stdout)
    assert parent["faults.minor"] == pytest.approx(own["faults.minor"], abs=100)
    assert parent.get("mem.rss.watermark", 0) < 20 * MIB
    whole = totals(any_recorder.profile, "program")
    assert whole["io.written"] == parent["io.written"] + 20 * 50 * 4096
    assert whole["faults.minor"] > 43 * MIB // PAGE
    assert whole["mem.rss.watermark"] > 23 * MIB


def test_values_over_time_and_only_when_they_change(any_recorder, usage):
    profile = any_recorder.profile
    with any_recorder.start_recording(usage, "obey") as process:
        order(process, "h")
        order(process, "t")
        wait_until(lambda: latest(profile, "mem.rss") > 47 * MIB)
        wait_until(lambda: latest(profile, "switches.voluntary") >= 150)
        assert latest(profile, "threads") == 2
        order(process, "r")
        order(process, "j")
        wait_until(lambda: latest(profile, "threads") == 1)
        assert 0 < latest(profile, "mem.rss") < 16 * MIB
        assert latest(profile, "switches.voluntary") >= 150
        process.communicate()
    assert latest(profile, "mem.rss") == 0
    repeats = """SELECT count(*) FROM (
        SELECT value, lag(value) OVER (PARTITION BY track_id ORDER BY ts) AS before FROM counter)
        WHERE value = before"""
    assert value(profile, repeats) == 0
    assert (
        value(profile, "SELECT unit FROM process_counter_track WHERE name = 'mem.rss'") == "bytes"
    )


def test_attaching_counts_from_then_on(recorder, usage):
    profile = recorder.profile
    with recorder.start(usage, "veteran") as process:
        command = [recorder.tare, "record", "-q", "-p", str(process.pid)]
        with subprocess.Popen(command, cwd=recorder.work, **recorder.user) as attached:
            wait_until(lambda: profile.exists() and latest(profile, "threads") == 1)
            order(process, "h")
            order(process, "w")
            wait_until(lambda: latest(profile, "io.write_calls") >= 258)
            attached.terminate()
    for scope in ("process", "program"):
        found = totals(profile, scope)
        assert found["io.written"] == MIB + 2 * len("done\n")
        assert 47 * MIB < found["mem.rss.watermark"] < 64 * MIB
        assert found["faults.minor"] == pytest.approx(48 * MIB // PAGE, abs=100)


def test_a_delay_leaves_out_what_came_before(any_recorder, usage):
    profile = any_recorder.profile
    with any_recorder.start_recording(usage, "veteran", options=["--delay", "1"]) as process:
        ready = time.monotonic_ns()
        wait_until(lambda: latest(profile, "threads") == 1)
        order(process, "w")
        process.communicate()
    if ready > value(profile, "SELECT began FROM usage_window"):
        pytest.skip("the program was slow to start")
    found = totals(profile, "program")
    assert found["mem.rss.watermark"] < 32 * MIB and found.get("faults.minor", 0) < 1000
    assert found["io.written"] == MIB + len("done\n")


def test_a_program_that_mostly_waits_is_pointed_to_off_cpu(any_recorder):
    assert "--off-cpu" in any_recorder("sleep", "0.4").stderr


def own_cgroup(controller):
    """The folder of this process's cgroup; in version 2 if `controller` is empty."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, names, path = line.split(":", 2)
        if controller in names.split(","):
            for mount in (names or "unified", ""):
                folder = Path("/sys/fs/cgroup", mount, path.lstrip("/"))
                if (folder / "cgroup.procs").exists():
                    return folder
    return own_cgroup("") if controller else pytest.skip("no cgroup file system is mounted")


def remove(folder):
    try:
        folder.rmdir()
    except OSError:
        return False
    return True


@contextmanager
def new_cgroup(parent, name=None):
    folder = parent / (name or f"tare-test-{os.getpid()}-{time.monotonic_ns()}")
    try:
        folder.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    try:
        yield folder
    finally:
        wait_until(lambda: remove(folder))


def set_limit(folder, *choices):
    for name, text in choices:
        if (folder / name).exists():
            (folder / name).write_text(text)
            return
    pytest.skip("the controller is not delegated")


def record_in(folder, profile, *command, options=(), **more):
    """Only the command moves there, and does so itself after it has started."""
    script = 'echo $$ > "$0/cgroup.procs" && exec "$@"'
    moved = ["sh", "-c", script, folder, *command]
    return tare("record", *options, "-o", profile, "--", *moved, **more)


def cgroup_totals(profile, folder):
    sql = "SELECT name, highest FROM usage WHERE cgroup LIKE ?"
    return dict(rows(profile, sql, f"%/{folder.name}"))


def test_throttling_by_an_ancestor(usage, work, perf_denial):
    profile = work / "profile.tare"
    with new_cgroup(own_cgroup("cpu")) as limited, new_cgroup(limited, "leaf") as leaf:
        set_limit(limited, ("cpu.max", "15000 100000"), ("cpu.cfs_quota_us", "15000"))
        result = record_in(
            leaf, profile, usage, "busy", options=[] if perf_denial else ["--off-cpu"]
        )
        kernel = dict(line.split() for line in (limited / "cpu.stat").read_text().splitlines())
    found = cgroup_totals(profile, limited)
    assert (found["cgroup.cpu.quota"], found["cgroup.cpu.period"]) == (15e6, 100e6)
    periods = int(kernel["nr_throttled"])
    assert periods / 2 <= found["cgroup.cpu.throttled_periods"] <= periods
    held = int(kernel.get("throttled_time") or int(kernel["throttled_usec"]) * 1000)
    assert held / 2 <= found["cgroup.cpu.throttled"] <= held
    assert f"{limited.name} allows 0.15 CPUs" in result.stderr
    if not perf_denial:
        assert "report waits" in result.stderr and "mostly off" not in result.stderr
        assert "allows 0.15 CPUs" in tare("report", "waits", profile).stderr


def test_a_kill_for_want_of_memory(usage, work):
    if len(Path("/proc/swaps").read_text().splitlines()) > 1:
        pytest.skip("the program would be swapped out")
    profile = work / "profile.tare"
    with new_cgroup(own_cgroup("memory")) as limited:
        set_limit(limited, ("memory.max", "32M"), ("memory.limit_in_bytes", "32M"))
        result = record_in(limited, profile, usage, "glutton", status=137)
    assert "killed 1 process in the cgroup" in result.stderr
    assert f"{limited.name}; its limit is 32.0 MiB" in result.stderr


def test_a_cgroup_has_its_own_pressure(usage, work):
    profile = work / "profile.tare"
    with new_cgroup(own_cgroup("")) as folder:
        if not (folder / "cpu.pressure").exists():
            pytest.skip("the kernel keeps no pressure")
        cpu = min(os.sched_getaffinity(0))
        rivals = ["taskset", "-c", cpu, "sh", "-c", '"$0" busy & "$0" busy; wait', usage]
        record_in(folder, profile, *rivals)
        kernel = int((folder / "cpu.pressure").read_text().split("total=")[1].split()[0]) * 1000
    assert kernel / 3 < cgroup_totals(profile, folder)["psi.cpu.some"] <= kernel
