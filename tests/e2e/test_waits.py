"""Waits are checked against the times that the program read from its own clock and from /proc."""

import re
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from harness import report, rows, stacks, stat, tare, value
from pytest import approx
from recording import Recorder, need_namespaces, notes, wait_until, x86_only

OFF_CPU = ["--off-cpu"]
MS = 1e6
KINDS = {
    "in_sleep": "sleep",
    "in_lock": "lock",
    "in_condition": "condition",
    "in_read": "I/O",
    "in_poll": "poll",
    "in_raw_futex": "condition",
    "in_join": "join",
}
MAIN_THREAD = "(SELECT min(thread_id) FROM thread_life)"


@pytest.fixture
def waits(program):
    return program("waits.c")


def told(result):
    return {name: int(ns) for name, ns in re.findall(r"^(\w+) (\d+)$", result.stdout, re.M)}


def off_cpu(profile, *options):
    return stacks(profile, "--metric", "off-cpu", *options)


def under(weights, *names):
    return sum(ns for stack, ns in weights.items() if set(names) <= set(stack))


def check_sums(profile):
    """Spans tile each life, and every way of adding it up gives the same."""
    lives = rows(profile, "SELECT thread_id, ts, dur, running_ns, runnable_ns FROM thread_life")
    assert lives
    for thread, start, length, running, runnable in lives:
        spans = "SELECT ts, dur, state FROM thread_state WHERE utid = ? ORDER BY ts"
        end, by_state = start, Counter()
        for ts, dur, state in rows(profile, spans, thread):
            assert ts == end and dur > 0
            end += dur
            by_state[state] += dur
        assert (end - start, by_state["Running"], by_state["R"]) == (length, running, runnable)
    life = sum(row[2] for row in lives)
    assert sum(off_cpu(profile).values()) == life - sum(row[3] for row in lives)
    assert sum(stacks(profile, "--metric", "wall").values()) == life
    assert sum(row["ns"] for row in report("waits", profile) if row["stack"] is None) == life


def check_kinds(profile, truth, **margin):
    weights = off_cpu(profile)
    for place, kind in KINDS.items():
        assert under(weights, "main", place) == approx(truth[place], **margin), place
        blocked = under(weights, place) - under(weights, place, "[wait: run queue]")
        assert under(weights, place, f"[wait: {kind}]") >= 0.95 * blocked > 0, place


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
@pytest.mark.pitfall("blocked-time")
def test_each_wait_has_its_time_stack_and_kind(recorder, program, flags):
    truth = told(recorder(program("waits.c", *flags), "kinds", options=OFF_CPU))
    profile = recorder.profile
    check_kinds(profile, truth, rel=0.1)
    check_sums(profile)
    assert under(stacks(profile, "--metric", "wall"), "compute") == approx(truth["compute"], 0.3)
    assert value(profile, "SELECT count(*) FROM perf_sample") == value(
        profile, "SELECT count(*) FROM sample WHERE metric_id = 0"
    )
    text = tare("report", "waits", profile).stdout
    assert re.search(r"Threads +2 for .* = CPU .* \+ run queue .* \+ blocked ", text)
    assert "< in_lock < kinds < main\n" in text
    check_filters_colours_and_damage(profile)


@pytest.mark.pitfall("blocked-time")
def test_without_perf_events(installed, work, waits):
    recorder = Recorder(installed, work)
    truth = told(recorder(waits, "kinds", options=[*OFF_CPU, "--sampler", "timer"]))
    check_kinds(recorder.profile, truth, rel=0.4)
    check_sums(recorder.profile)
    assert "no switch records" in notes(recorder.profile)["polled waits"]


@pytest.mark.parametrize("where", ["plain", "static", "namespace"])
def test_without_perf_events_a_sleeper_is_not_taken_to_run(installed, work, program, where):
    command = [program("waits.c", *["-static"] * (where == "static")), "sleepers"]
    if where == "namespace":
        need_namespaces("-Urpf")
        command = ["unshare", "-Urpf", *command]
    recorder = Recorder(installed, work)
    recorder(*command, options=[*OFF_CPU, "--sampler", "timer"])
    lines = report("waits", recorder.profile)
    others = [row for row in lines if row["group"] == "waits: other threads" and not row["stack"]]
    by_state = Counter({row["state"]: row["ns"] for row in others})
    # Without the agent, the brief ones are not seen.
    assert by_state["sleep"] > (60 if where == "static" else 170) * MS


def test_the_run_queue_after_a_wake_up_is_not_blocked_time(recorder, waits):
    truth = told(recorder(waits, "crowded", options=OFF_CPU))
    sql = f"SELECT runnable_ns FROM thread_life WHERE thread_id = {MAIN_THREAD}"
    assert truth["delay"] > 50 * MS
    assert value(recorder.profile, sql) == approx(truth["delay"], rel=0.15, abs=40 * MS)
    hogs = {row["state"] for row in report("waits", recorder.profile, "--thread", "hog")}
    assert {"CPU", "run queue"} <= hogs


def test_a_storm_of_switches_is_summed(recorder, waits):
    truth = told(recorder(waits, "storm", options=OFF_CPU))
    profile = recorder.profile
    check_sums(profile)
    seconds = value(profile, "SELECT max(dur) / 1e9 FROM thread_life")
    assert value(profile, "SELECT count(*) FROM thread_state") < 30000 + 3000 * seconds
    assert value(profile, "SELECT count(*) FROM summed_stretch") > 0
    if stat(profile, "lost_events") == 0:
        assert value(profile, "SELECT sum(switches) FROM thread_life") >= 60000
        assert under(off_cpu(profile), "in_sleep") == approx(truth["in_sleep"], rel=0.1)
        run_alone = f"""SELECT sum(dur) FROM thread_state WHERE utid = {MAIN_THREAD}
                        AND kind = 'CPU' AND ts < ? AND ts + dur > ?"""
        assert value(profile, run_alone, truth["burn_ended"], truth["burn_began"]) > 2 * MS


def test_lost_records_are_shown_as_lost(recorder, waits):
    with recorder.start_recording("env", "TURNS=150000", waits, "storm", options=OFF_CPU) as tool:
        tool.send_signal(signal.SIGSTOP)
        assert tool.stdout.readline().startswith("burn_began")
        tool.send_signal(signal.SIGCONT)
        tool.communicate(timeout=60)
    assert stat(recorder.profile, "lost_events") > 0
    assert under(off_cpu(recorder.profile), "[wait: lost]") > 100 * MS
    check_sums(recorder.profile)


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["hooks", "proc"])
def test_short_waits_get_the_stacks_of_samples(recorder, program, flags):
    truth = told(recorder(program("waits.c", *flags), "naps", options=OFF_CPU))
    weights = off_cpu(recorder.profile)
    assert under(weights, "naps") > 0.6 * sum(truth.values())
    for place, ns in truth.items():
        assert ns / 4 < under(weights, place) < ns * 4


@x86_only
@pytest.mark.parametrize("flags", [("-O0",), ("-fno-omit-frame-pointer",), ()], ids=str)
def test_stacks_from_proc_find_the_frame_pointer(recorder, program, flags):
    recorder(program("waits.c", *flags), "frames", options=OFF_CPU)
    long_ones = [stack for stack, ns in off_cpu(recorder.profile).items() if ns > 100 * MS]
    found = {stack[stack.index("main") + 1 : stack.index("syscall")] for stack in long_ones}
    assert found == {
        ("frames", "with_unused_bytes"),
        ("frames", "with_alloca"),
        ("frames", *["deep_down"] * 101),
    }
    assert {stack[-2] for stack in long_ones} == {"[syscall nanosleep]"}


def check_stuck(profile):
    """The one thread that never gets its lock is named before the twenty that have no work."""
    check_sums(profile)
    sums = [row for row in report("waits", profile) if row["percent"] > 50 and row["stack"]]
    by_group = {row["group"]: row for row in sums}
    stuck = by_group["waits: stuck"]
    assert stuck["state"] == "lock" and "wait_for_ever;in_lock" in stuck["stack"]
    assert sums[-1]["group"] == "waits: pool, idle" and sums[-1]["threads"] >= 10
    return stuck["life_ns"]


def test_attaching_to_threads_that_never_wake(recorder, waits):
    with recorder.start(waits, "stuck") as process:
        recorder.run(recorder.tare, "record", *OFF_CPU, "--duration", "0.5", "-p", process.pid)
    if "wait stacks" in notes(recorder.profile):
        pytest.skip("Yama forbids reading another process")
    assert check_stuck(recorder.profile) >= 450 * MS


def test_only_the_window_is_recorded(recorder, waits):
    window = [*OFF_CPU, "--delay", "1", "--duration", "0.4"]
    complete = "SELECT complete FROM source"
    with recorder.start_recording(waits, "stuck", options=window):
        wait_until(lambda: value(recorder.profile, complete))
    profile = recorder.profile
    life = check_stuck(profile)
    start = value(profile, "SELECT min(ts) - (SELECT start_ts FROM source) FROM thread_life")
    assert start >= 1000 * MS and life >= 400 * MS

    since = (start + 100 * MS) / 1e9
    cut = ["--thread", "stuck", "--since", f"{since:.6f}", "--until", f"{since + 0.2:.6f}"]
    for metric in ["wall", "off-cpu"]:
        assert under(stacks(profile, "--metric", metric, *cut), "in_lock") == approx(200 * MS, 1e-3)


def test_a_wait_that_goes_on_survives_a_killed_recorder(recorder, waits):
    with recorder.start_recording(waits, "stuck", options=OFF_CPU):
        saved = "SELECT count(*) FROM thread_life WHERE blocked_ns > 5e8"
        wait_until(lambda: value(recorder.profile, saved) >= 22)
        time.sleep(0.05)
    check_stuck(recorder.profile)


def check_filters_colours_and_damage(profile):
    assert {row["state"] for row in report("waits", profile, "--focus", "[wait: lock]")} == {"lock"}
    assert {row["group"] for row in report("waits", profile, "--thread", "helper")} == {
        "waits: helper"
    }
    lives = {
        tid: dur
        for tid, dur in rows(
            profile, "SELECT tid, dur FROM thread_life, os_thread WHERE id = thread_id"
        )
    }
    top = report("top", profile, "--metric", "wall", "--by", "thread")
    assert {row["tid"]: row["self"] for row in top} == lives

    svg = tare("export", "--to", "svg", "--metric", "wall", profile).stdout
    fills = dict(re.findall(r'<title>([^<]*) \([^<]*</title><rect [^>]*fill="#(\w+)"', svg))
    red, green = bytes.fromhex(fills["in_sleep"])[:2]
    assert green > red
    red, green = bytes.fromhex(fills["compute"])[:2]
    assert red > green
    assert fills["[wait: lock]"] != fills["[wait: I/O]"]

    with closing(sqlite3.connect(profile)) as db, db:
        db.execute("UPDATE thread_life SET dur = 9e18")
    assert "is damaged" in tare("report", "waits", profile, status=1).stderr


def test_a_profile_without_waits_says_how_to_get_them(recorder):
    recorder("true")
    for command in [("report", "waits"), ("report", "slow"), ("report", "top", "--metric", "wall")]:
        assert "tare record --off-cpu" in tare(*command, recorder.profile, status=1).stderr
