"""Series of profiles, the flight recorder, pauses, labels, and recording cgroups and the system."""

import os
import re
import signal
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from harness import need, rows, run, stacks, stat, tare, value
from recording import IS_ROOT, need_namespaces, notes, root_only, wait_until, x86_only
from stage_report import STATIC

SAMPLERS = [["--sampler", "perf"], ["--sampler", "timer"]]
both_samplers = pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda words: words[1])
PAUSE, RESUME = signal.SIGRTMIN + 1, signal.SIGRTMIN + 2
ON_REQUEST = ["--rotate", "1h"]


@pytest.fixture(scope="module")
def subject(program):
    return program("service.c", *STATIC)


def series(folder, stem="profile"):
    return sorted(folder.glob(f"{stem}.2*"))


def order(process, *lines):
    for line in lines:
        process.stdin.write(f"{line}\n")
        process.stdin.flush()
        answer = process.stdout.readline()
    return int(answer)


def turn(process, folder):
    """Has tare write the next file, and returns it."""
    before = series(folder)[-1:]
    process.send_signal(signal.SIGPROF)
    wait_until(lambda: series(folder)[-1:] != before)
    return series(folder)[-1]


def finish(process, status=0):
    _, messages = process.communicate(timeout=60)
    assert process.returncode == status, messages
    return messages


def functions(profile, *options):
    return {name for stack in stacks(profile, *options) for name in stack}


def weight(profile, name, *options):
    return sum(count for stack, count in stacks(profile, *options).items() if name in stack)


def calls(profile, path):
    return value(profile, "SELECT total(calls) FROM stage_summary WHERE path = ?", path)


def begun_after(files, ts):
    return [file for file in files if value(file, "SELECT start_ts FROM source") > ts]


def test_nothing_is_lost_or_doubled_between_files(recorder, subject, work):
    options = ["--rotate", "20ms", "-e", "page-faults/1", "--os-calls", "--heap=all", "--timeline"]
    with recorder.start_recording(subject, options=[*options, "--lossless"]) as process:
        # A program's start has more faults than a ring holds.
        warm_up, warm_at = order(process, "slow 1"), time.monotonic_ns()
        wait_until(lambda: begun_after(series(work), warm_at))
        for _ in range(5):
            requests = order(process, "serve 3", "slow 25")
            turn(process, work)
        finish(process)
    files = series(work)
    assert sorted(work.iterdir()) == files
    assert all(re.fullmatch(r"profile\.\d{8}T\d{6}\.\d{3}Z\.tare", file.name) for file in files)
    sources = [rows(file, "SELECT start_ts, end_ts, complete FROM source")[0] for file in files]
    assert all(one[1] == following[0] for one, following in pairwise(sources))
    assert all(complete for *_, complete in sources)
    assert [rows(file, "PRAGMA foreign_key_check") for file in files] == [[]] * len(files)

    whole = work / "whole.db"
    tare("merge", "-o", whole, *files)
    warm = work / "warm.db"
    tare("merge", "-o", warm, *begun_after(files, warm_at))
    assert weight(warm, "touch", "--metric", "page-faults") == requests - warm_up
    assert weight(whole, "allocate", "--metric", "alloc") == requests * 1000
    assert (calls(whole, "life"), calls(whole, "life/handle")) == (1, requests)
    assert value(whole, "SELECT count(*) FROM slice WHERE name = 'request'") == requests
    assert value(whole, "SELECT count(*) FROM slice WHERE name = 'life'") >= 6
    assert value(whole, "SELECT count(*) FROM slice WHERE dur < 0") == 0
    writes = """SELECT sum(calls) FROM call_total JOIN call_target t ON t.id = target_id
                WHERE t.name = '/dev/null' AND call_total.name = 'write'"""
    assert value(whole, writes) == requests


@both_samplers
def test_each_file_stands_alone(recorder, subject, work, sampler):
    options = [*ON_REQUEST, *sampler, "--off-cpu", "--smaps"]
    with recorder.start_recording(subject, options=options) as process:
        order(process, "sleeper", "early", "serve 2")
        first = turn(process, work)
        order(process, "late", "serve 5")
        second = turn(process, work)
        finish(process)
    assert functions(first) & {"early", "late"} == {"early"}
    assert functions(second) & {"early", "late"} == {"late"}
    assert "late" in functions(second, "--stage", "life")
    assert (calls(first, "life/handle"), calls(second, "life/handle")) == (2, 5)
    assert "sleep_for_ever" in functions(second, "--metric", "off-cpu")
    for view in ["summary", "stages", "waits", "counters"]:
        assert not re.search(r"\b(nan|inf)\b", tare("report", view, second).stdout)
    written = "SELECT max(value) FROM reading JOIN lane ON lane.id = lane_id WHERE name = ?"
    # An answer is counted a moment after it can be read.
    assert abs(value(second, written, "program.io.write_calls") - (5 + 2)) <= 1


@x86_only
@pytest.mark.pitfall("days-of-recording")
def test_a_file_holds_only_its_own_threads_and_code(recorder, subject, work):
    with recorder.start_recording(subject, options=ON_REQUEST) as process:
        while order(process, "churn 1") < 10:
            pass
        order(process, "rerun")
        first = turn(process, work)
        while order(process, "churn 1") < 20:
            pass
        order(process, "rerun")
        second = turn(process, work)
        finish(process)
    for file, numbers in [(first, range(1, 11)), (second, range(11, 21))]:
        compiled = {name for name in functions(file) if name.startswith("compiled_")}
        assert compiled and compiled <= {f"compiled_{number}" for number in numbers}
        assert 1 + 10 + 2 <= value(file, "SELECT count(*) FROM os_thread WHERE id > 0") < 20


def test_python_frames_go_on(recorder, work):
    need("python3")
    script = """import sys, time
def crunch():
    end = time.process_time() + 0.1
    while time.process_time() < end: sum(range(9999))
print("ready", flush=True)
for line in sys.stdin: crunch(); print(0, flush=True)"""
    with recorder.start_recording("/usr/bin/python3", "-c", script, options=ON_REQUEST) as process:
        for _ in range(2):
            order(process, "go")
            assert "crunch" in functions(turn(process, work))
        finish(process)


@pytest.mark.pitfall("days-of-recording")
def test_the_limit_deletes_only_the_oldest_of_the_series(recorder, subject, work):
    others = ["profile.tare", "api.20200101T000000.000Z.tare", "profile.20200101T000000.000Z.txt"]
    earlier = [f"profile.2020010{day}T000000.000Z.tare" for day in (1, 2, 3)]
    for name in others + earlier:
        (work / name).write_bytes(bytes(1 << 20))
    recorder(subject, options=[*ON_REQUEST, "--max-disk", "2M", "--compress"])
    newest = series(work)[-1]
    assert {file.name for file in work.iterdir()} == {*others, earlier[-1], newest.name}
    assert newest.suffix == ".zst" and "service" in tare("report", newest).stdout
    recorder(subject, options=[*ON_REQUEST, "--max-disk", "1"])
    assert len(list(work.iterdir())) == len(others) + 1


def test_the_next_start_publishes_what_a_killed_tare_left(recorder, subject, work):
    with recorder.start_recording(subject, options=ON_REQUEST):
        draft = next(work.glob(".profile.*.part"))
        wait_until(lambda: rows(draft, "SELECT * FROM source"))
    assert not series(work)
    recorder(subject, options=ON_REQUEST)
    assert [value(file, "SELECT complete FROM source") for file in series(work)] == [0, 1]
    assert sorted(work.iterdir()) == series(work)


def test_the_next_start_publishes_a_draft_that_was_compressed(recorder, subject, work):
    recorder(subject, options=[*ON_REQUEST, "--compress"])
    content = series(work)[0].read_bytes()
    no_such_pid = 2**31 - 1
    series(work)[0].rename(work / f".profile.{10**18}-{no_such_pid}.part")
    recorder(subject, options=ON_REQUEST)
    assert series(work)[0].name == "profile.20010909T014640.000Z.tare.zst"
    assert series(work)[0].read_bytes() == content


def test_a_draft_that_already_has_its_name_is_not_published_again(recorder, subject, work):
    recorder(subject, options=ON_REQUEST)
    os.link(series(work)[0], work / f".profile.{10**18}-{2**31 - 1}.part")
    recorder(subject, options=ON_REQUEST)
    assert len(series(work)) == 2 and not list(work.glob(".*"))


def test_the_next_start_saves_what_a_killed_flight_recorder_held(recorder, subject, work):
    options = ["--keep-last", "1h"]
    with recorder.start_recording(subject, options=options) as process:
        order(process, "early")
        turn(process, work).unlink()
    # A start that has no room to save it leaves it for the next.
    recorder(subject, options=options, under=["prlimit", "--fsize=65536"], status=1)
    recorder(subject, options=options)
    found, _ = series(work)
    assert "tare was killed" in saved_because(found) and "early" in functions(found)
    assert not list(work.glob(".*.slice*"))


@root_only
def test_the_limit_makes_room_for_a_start(recorder, subject, work):
    need_namespaces("--mount")
    script = """mount -t tmpfs -o size=16M none disk
        head -c 15M /dev/zero > disk/profile.20200101T000000.000Z.tare
        head -c 1M /dev/zero > disk/profile.20200102T000000.000Z.tare
        "$@" && ls disk"""
    (work / "disk").mkdir()
    record = [recorder.tare, "record", *ON_REQUEST, "--max-disk", "4M", "-o", "disk", "true"]
    names = run("unshare", "--mount", "sh", "-ec", script, "sh", *record, cwd=work).stdout.split()
    assert len(names) == 2 and names[0] == "profile.20200102T000000.000Z.tare"


@root_only
def test_a_full_disk_ends_nothing(recorder, subject, work):
    need_namespaces("--mount")
    script = 'mount -t tmpfs -o size=16M none disk && exec "$@" 2>messages'
    as_root = {"under": ["unshare", "--mount", "sh", "-c", script, "sh"], "user": 0, "group": 0}
    options = ["--rotate", "20ms", "--max-disk", "2M", "-o", "disk"]
    (work / "disk").mkdir()
    with recorder.start_recording(subject, options=options, **as_root) as process:
        filler = Path(f"/proc/{process.pid}/root{work}/disk/filler")

        def fill():
            run("sh", "-c", f"cat /dev/zero >> {filler}", status=1)
            return "the recording goes on" in (work / "messages").read_text()

        wait_until(fill)
        assert order(process, "serve 1") == 1
        filler.unlink()
        before = series(filler.parent)
        wait_until(lambda: set(series(filler.parent)) - set(before))
        wait_until(lambda: "writing works again" in (work / "messages").read_text())
        finish(process)


def test_labels_choose_among_merged_recordings(recorder, subject, work):
    for name in ["early", "late"]:
        labels = ["--label", f"phase={name}", "--label", "query=a=b"]
        recorder(subject, options=["-o", f"{name}.tare", *labels], input=f"{name}\n")
    both = work / "both.tare"
    tare("merge", "-o", both, work / "early.tare", work / "late.tare")
    assert "phase=early, phase=late, query=a=b" in tare("report", both).stdout
    chosen = functions(both, "--label", "phase=late", "--label", "query=a=b")
    assert chosen & {"early", "late"} == {"late"}
    assert value(both, "SELECT count(*) FROM source_label") == 4


def saved_because(profile):
    return value(profile, "SELECT value FROM metadata WHERE name = 'saved_because'")


def test_the_flight_recorder_saves_and_goes_on(recorder, subject, work):
    options = ["--keep-last", "1h", "--save-if-slower", "request=20ms"]
    with recorder.start_recording(subject, options=options) as process:
        order(process, "early")
        assert not series(work)
        assert "early" in functions(turn(process, work))
        order(process, "slow 30")
        wait_until(lambda: len(series(work)) == 2)
        order(process, "save")
        wait_until(lambda: len(series(work)) == 3)
        process.stdin.write(f"late\nsignal {signal.SIGABRT:d}\n")
        messages = finish(process, 128 + signal.SIGABRT)
    files = series(work)
    assert sorted(work.glob("*profile*")) == files
    expected = ["SIGPROF", "the request 'request' took", "tare_save", "signal 6"]
    for file, reason in zip(files, expected, strict=True):
        assert reason in saved_because(file) and f"saved {file.name}" in messages
    assert {"early", "late"} <= functions(files[-1])
    overlap = "in more than one file"
    assert overlap in tare("report", *files).stderr
    assert overlap not in tare("report", files[-1]).stderr


@pytest.mark.pitfall("days-of-recording")
def test_the_flight_recorder_forgets(recorder, subject, work):
    options = ["--keep-last", "0.2", "--save-if-slower", "handle=0.5"]
    with recorder.start_recording(subject, options=options) as process:
        oldest_slice = min(work.glob(".profile.*.slice"))
        wait_until(lambda: not oldest_slice.exists())
        order(process, "slow 600")
        wait_until(lambda: series(work))
        finish(process)
    saved = series(work)[0]
    assert "the stage 'handle' took" in saved_because(saved)
    slices = rows(saved, "SELECT end_ts FROM source ORDER BY id")
    assert slices[-1][0] - slices[0][0] < 0.2e9
    assert value(saved, "SELECT min(value) FROM metadata WHERE name = 'series_number'") > 0


@both_samplers
@pytest.mark.pitfall("days-of-recording")
def test_the_program_pauses_and_resumes(recorder, subject, sampler):
    orders = "unwanted\nresume\nearly\npause\nunwanted\nresume\nlate\npause\nunwanted\n"
    recorder(subject, options=["--paused", "--off-cpu", *sampler], input=orders)
    assert functions(recorder.profile) & {"early", "late", "unwanted"} == {"early", "late"}
    assert "paused" in notes(recorder.profile)
    assert stat(recorder.profile, "user_ns") < 0.2e9
    assert run(subject, input=orders).stdout == "ready\n" + "0\n" * 9


def test_signals_pause_and_resume_and_the_programs_own_arrive(recorder, subject, work):
    with recorder.start_recording(subject, options=ON_REQUEST) as process:
        # A file that was asked for after a pause was written after it.
        process.send_signal(PAUSE)
        turn(process, work)
        order(process, "unwanted")
        process.send_signal(RESUME)
        paused = turn(process, work)
        order(process, "late")
        process.send_signal(signal.SIGUSR1)
        process.send_signal(signal.SIGUSR2)
        wait_until(lambda: order(process, "signals") == 2)
        finish(process)
    assert "unwanted" not in functions(paused) and "late" in functions(series(work)[-1])


@contextmanager
def own_cgroup(name):
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    old = [words[1] for words in mounts if words[2] == "cgroup" and "perf_event" in words[3]]
    roots = old + [words[1] for words in mounts if words[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("no cgroup can be made here")
    folder = Path(roots[0]) / name
    folder.mkdir()
    try:
        yield folder
    finally:
        folder.rmdir()


def pids(profile):
    return {pid for (pid,) in rows(profile, "SELECT pid FROM os_process WHERE id > 0")}


@root_only
@pytest.mark.parametrize("scope", ["cgroup", "all"])
def test_a_cgroup_and_the_whole_system(recorder, subject, work, scope):
    with (
        own_cgroup(work.name) as cgroup,
        recorder.start(subject) as inside,
        recorder.start(subject) as outside,
    ):
        (cgroup / "cgroup.procs").write_text(str(inside.pid))
        expected = {inside.pid: "early"}
        options = ["--cgroup", cgroup]
        if scope == "all":
            expected[outside.pid] = "late"
            options = ["--all", "--no-python"]
        options += ["-F", "99", *ON_REQUEST]

        # The rest of a busy machine can overrun the rings, so one round may not do.
        def shows_the_work():
            order(inside, "early")
            order(outside, "late")
            file = turn(process, work)
            return all(
                pid in pids(file) and name in functions(file, "--process", pid)
                for pid, name in expected.items()
            )

        with recorder.start_recording(subject, options=options, user=0, group=0) as process:
            wait_until(shows_the_work)
            finish(process)
    if scope == "cgroup":
        assert set().union(*map(pids, series(work))) == {inside.pid}


def test_without_the_right_it_says_how_to_get_it(recorder):
    if not IS_ROOT or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        pytest.skip("this user may have the right")
    refusal = recorder("true", options=["--all"], status=1).stderr
    assert "cannot record the whole system" in refusal and "CAP_PERFMON" in refusal
    missing = recorder("true", options=["--cgroup", "no-such"], status=1).stderr
    assert "no such cgroup" in missing
    assert not list(recorder.work.iterdir())


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--rotate 0", "from 10ms"),
        ("--rotate 1 --keep-last 1", "exclude each other"),
        ("--rotate 1 --devices", "--devices cannot go with --rotate"),
        ("--keep-last 1 --heap-graph", "--heap-graph cannot go with --keep-last"),
        ("--max-disk 1G", "needs --rotate"),
        ("--rotate 1 --max-disk lots", "takes a size"),
        ("--save-if-slower 1s", "needs --keep-last"),
        ("--keep-last 1 --save-if-slower request", "NAME=TIME"),
        ("--label api", "KEY=VALUE"),
        ("--label a=1 --label a=2", "twice"),
        ("--all --off-cpu", "cannot go with --all"),
    ],
)
def test_wrong_calls(options, reason, tmp_path):
    assert reason in tare("record", *options.split(), "true", status=2, cwd=tmp_path).stderr
