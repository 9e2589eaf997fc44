"""OS calls: exact totals, true spans, locks with their holders, and a program that sees nothing."""

import os
import re
import shutil
import signal
import time
from collections import Counter

import pytest
from harness import PROGRAMS, need, report, rows, run, stacks, stat, tare, value
from recording import Recorder, need_namespaces, notes, root_only, wait_until

EVERY_CALL = ["--call-threshold", "0"]


class CallRecorder(Recorder):
    sampler = "perf"

    def options(self, more):
        return ["--os-calls", "--sampler", self.sampler, *more]

    def __call__(self, *command, options=(), **more):
        return super().__call__(*command, options=self.options(options), **more)


@pytest.fixture
def beside_perf(recorder):
    return CallRecorder(recorder.tare, recorder.work)


@pytest.fixture(params=["perf", "timer"])
def record(request, installed, work, perf_denial):
    if request.param == "perf" and perf_denial:
        pytest.skip(perf_denial)
    recorder = CallRecorder(installed, work)
    recorder.sampler = request.param
    return recorder


@pytest.fixture
def known(program):
    return program("calls/known.c")


@pytest.fixture
def harm(program):
    return program("calls/harm.c", "-fexceptions", "-ldl")


@pytest.fixture
def library(program):
    return program("calls/library.c", "-shared", "-fPIC", "-ldl")


def figures(text):
    return {name: int(number) for name, number in re.findall(r"^(\w+) (\d+)$", text, re.MULTILINE)}


def totals(profile, name, target="%"):
    """Calls, errors and bytes."""
    sql = """SELECT sum(calls), sum(errors), sum(bytes) FROM os_call_summary
             WHERE name = ? AND coalesce(target, '') LIKE ?"""
    return rows(profile, sql, name, target)[0]


def stack_of(profile, callsite):
    sql = """WITH RECURSIVE up (id) AS (
                 VALUES (?) UNION ALL SELECT parent_id FROM callsite JOIN up USING (id))
             SELECT string.value FROM up JOIN callsite USING (id) JOIN frame ON frame.id = frame_id
             LEFT JOIN string ON string.id = name_id ORDER BY depth"""
    return [name for (name,) in rows(profile, sql, callsite)]


def assert_whole(profile):
    assert stat(profile, "lost_events") == stat(profile, "skipped_records") == 0
    assert not [topic for topic in notes(profile) if topic.startswith("calls")]


def test_files_have_exact_totals(record, known, work):
    assert record(known, "files").stdout == "flushed at the exit\n"
    profile = record.profile
    assert totals(profile, "write", f"{work}/data") == (300, 0, 30000)
    assert totals(profile, "pread", f"{work}/data") == (70, 0, 3500)
    assert totals(profile, "writev", f"{work}/data") == (1, 0, 7)
    assert totals(profile, "fsync", f"{work}/data") == (1, 0, 0)
    assert totals(profile, "open") == (8, 5, 0)
    assert totals(profile, "write", f"{work}/second") == (1, 0, 11)
    assert totals(profile, "write", f"{work}/third") == (1, 0, 13)
    assert totals(profile, "write", f"{work}/printed")[2] == 100000
    assert totals(profile, "read", f"{work}/printed")[2] == 100000
    assert totals(profile, "read", "pipe:%") == (1, 0, 17)
    assert totals(profile, "write", "pipe:%") == (2, 0, 17 + len("flushed at the exit\n"))
    assert_whole(profile)

    by_name = {row["name"]: row for row in report("calls", profile)}
    assert (by_name["pread"]["calls"], by_name["pread"]["top_target"]) == (70, f"{work}/data")
    by_file = {(row["name"], row["target"]): row for row in report("calls", profile, "--by=file")}
    assert by_file["write", f"{work}/data"]["bytes"] == 30000
    assert re.search(r" 70 .* 3\.42 KiB +pread +file ", tare("report", "calls", profile).stdout)


def test_counts_agree_with_strace(beside_perf, program, work):
    need("strace")
    fortified = program("calls/known.c", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")
    paths = [f"{work}/{name}" for name in ["data", "second", "third", "printed"]]
    traced = beside_perf.run("strace", "-y", fortified, "files").stderr
    expected = Counter(re.findall(r"^(\w+?)(?:64)?\(\d+<(.*?)>", traced, re.MULTILINE))
    beside_perf(fortified, "files")
    for name in ["read", "write", "pread", "writev", "fsync", "close"]:
        for path in paths:
            assert (totals(beside_perf.profile, name, path)[0] or 0) == expected[name, path]
    assert expected["read", paths[3]] > 1


def test_more_paths_than_a_ledger_holds(beside_perf, known, work):
    beside_perf(known, "many_files")
    sql = "SELECT target, calls, bytes FROM os_call_summary WHERE name = 'write'"
    expected = {(f"{work}/f{i}", 4, 4 * (i + 1)) for i in range(500)}
    assert set(rows(beside_perf.profile, sql)) == expected


def test_sockets_are_named_by_their_peers(record, known):
    port = figures(record(known, "sockets", options=EVERY_CALL).stdout)["port"]
    server = f"tcp 127.0.0.1:{port}"
    calls = rows(record.profile, "SELECT name, target, bytes FROM os_call WHERE kind = 'socket'")
    assert set(calls) == {
        ("accept", f"{server} (own)", None),
        ("connect", server, None),
        ("write", server, 5),
        ("read", f"{server} from 127.0.0.1", 5),
        ("send", f"{server} from 127.0.0.1", 7),
        ("recv", server, 7),
    }


def test_waits_are_spans_with_their_stacks(record, known):
    began = time.time_ns()
    truth = figures(record(known, "waits", options=EVERY_CALL).stdout)
    profile = record.profile
    kinds, spent = Counter(), 0
    for name, outer_ns in truth.items():
        sql = "SELECT dur, kind, callsite_id FROM os_call WHERE name = ?"
        [(ns, kind, callsite)] = rows(profile, sql, name)
        assert ns <= outer_ns
        assert ns == value(profile, "SELECT total_ns FROM os_call_summary WHERE name = ?", name)
        stack = stack_of(profile, callsite)
        assert (stack[0], stack[-3:-1]) == ("_start", ["main", "waits"])
        kinds[kind] += 1
        spent += ns
    assert kinds == {"sleep": 3, "poll": 3, "condition": 3, "lock": 1, "join": 2}
    assert spent > 0.8 * sum(truth.values())
    sql = "SELECT target, errno FROM os_call WHERE name = 'pthread_cond_timedwait'"
    assert rows(profile, sql) == [("never", 110)]

    sql = """SELECT globalTid, startNs, endNs - startNs FROM OSRT_API
             JOIN STRING_IDS ON id = name WHERE value = 'poll'"""
    [(task, start, ns)] = rows(profile, sql)
    pid = value(profile, "SELECT pid FROM process WHERE upid = 1")
    assert task == pid << 32 | pid and began < start < time.time_ns()
    assert rows(profile, "SELECT dur, category FROM slice WHERE name = 'poll'") == [(ns, "poll")]
    assert_whole(profile)


def test_short_calls_are_only_summed(beside_perf, known):
    beside_perf(known, "waits", options=["--call-threshold", "100"])
    assert not rows(beside_perf.profile, "SELECT * FROM os_call")
    assert totals(beside_perf.profile, "sem_timedwait") == (1, 1, 0)


def test_locks_say_who_waited_and_who_held(record, known):
    truth = figures(record(known, "locks").stdout)
    lines = report("locks", record.profile)
    assert {line["lock"] for line in lines} == {"table_lock", "cache+0x40"}

    def of_table(role, level):
        wanted = ("table_lock", role, level)
        return [line for line in lines if (line["lock"], line["role"], line["level"]) == wanted]

    [waits] = of_table("waiter", "lock")
    assert waits["count"] == 2 and 0.8 * truth["waited"] < waits["ns"] <= truth["waited"]
    assert [line["label"].split()[1] for line in of_table("waiter", "thread")] == ["waiter"] * 2
    assert "wait_for_table (known.c:" in of_table("waiter", "stack")[0]["label"]
    # The second waiter gets the lock from the first, but was kept waiting by the main thread.
    holder = of_table("holder", "thread")[0]
    assert holder["tid"] == truth["holder"] and 400e6 <= holder["ns"] <= waits["ns"]
    assert "main;locks;hold_table;" in of_table("holder", "stack")[0]["stack"]
    sql = "SELECT holder_tid FROM os_call WHERE target = 'table_lock'"
    assert rows(record.profile, sql) == [(truth["holder"],)] * 2
    assert totals(record.profile, "pthread_mutex_lock")[0] == 1003
    result = tare("report", "locks", record.profile)
    assert "table_lock in known" in result.stdout and "of the samples" not in result.stderr


def test_a_rust_mutex_is_a_lock(beside_perf, work):
    need("rustc")
    run("rustc", "-O", "-g", PROGRAMS / "calls" / "contended.rs", "-o", work / "contended")
    beside_perf(work / "contended")
    lines = report("locks", beside_perf.profile)
    assert {line["lock"] for line in lines} == {"contended::LEDGER"}
    places = {line["role"]: line["label"] for line in lines if line["level"] == "stack"}
    assert "at contended::wait_for_ledger" in places["waiter"]
    assert "at contended::main" in places["holder"]
    assert "< std::" not in places["waiter"]


def test_short_waits_get_unbiased_stacks(recorder, known):
    options = ["--off-cpu", "--call-threshold", "1"]
    truth = figures(recorder(known, "short_waits", options=options).stdout)
    weights = stacks(recorder.profile, "--metric", "off-cpu")
    found = {name: sum(ns for stack, ns in weights.items() if name in stack) for name in truth}
    assert sum(found.values()) > 0.8 * sum(weights.values())
    share = found["often"] / sum(found.values())
    assert share == pytest.approx(truth["often"] / sum(truth.values()), abs=0.15)
    assert not rows(recorder.profile, "SELECT 1 FROM os_call UNION SELECT 1 FROM call_total")
    assert "--os-calls" in tare("report", "calls", recorder.profile, status=1).stderr


def test_a_killed_program_loses_nothing(record, known):
    record(known, "killed", status=128 + signal.SIGKILL)
    assert totals(record.profile, "write", "/dev/null") == (1234, 0, 12340)
    sql = """SELECT name, dur FROM slice JOIN args USING (arg_set_id) WHERE key = 'unfinished'"""
    [(name, ns)] = rows(record.profile, sql)
    assert name == "read" and ns >= 20e6
    assert totals(record.profile, "read", "pipe:%") == (1, 0, 0)


def test_a_wait_that_never_ends_names_the_holder(beside_perf, known):
    holder = figures(beside_perf(known, "deadlock").stdout)["holder"]
    sql = "SELECT target, holder_tid, result FROM os_call WHERE kind = 'lock'"
    assert rows(beside_perf.profile, sql) == [("table_lock", holder, None)]
    by_role = {line["role"]: line for line in report("locks", beside_perf.profile) if line["tid"]}
    assert (by_role["holder"]["tid"], by_role["holder"]["ns"]) == (holder, by_role["waiter"]["ns"])


def test_ledgers_are_reused(record, known):
    record(known, "brief_threads")
    assert totals(record.profile, "write") == (2500, 0, 2500)
    assert stat(record.profile, "skipped_records") == 0


@pytest.mark.parametrize(
    "mode", ["errors", "seven_arguments", "odd_locks", "small_stacks", "old_conditions"]
)
def test_the_program_is_unharmed(record, harm, mode):
    record.run(harm, mode)
    record(harm, mode, options=EVERY_CALL)
    assert value(record.profile, "SELECT count(callsite_id) FROM os_call") > 0
    assert_whole(record.profile)


def test_locks_work_where_libc_cannot_try_them(installed, work, harm):
    """As before glibc 2.34, in a program without libpthread."""
    tare_copy = work / "bin" / "tare"
    agent = work / "lib" / "tare" / "libtare-calls.so"
    for copy in [tare_copy, agent]:
        copy.parent.mkdir(parents=True)
        shutil.copy(installed.parents[1] / copy.relative_to(work), copy)
    code = agent.read_bytes()
    assert b"pthread_mutex_trylock\0" in code
    agent.write_bytes(code.replace(b"pthread_mutex_trylock\0", b"pthread_mutex_nothing\0"))
    recorder = Recorder(tare_copy, work)
    recorder(harm, "odd_locks", options=["--os-calls"])
    assert totals(recorder.profile, "pthread_mutex_lock")[0] > 0


@pytest.mark.parametrize(("mode", "status"), [("urgent", 0), ("state", 42)])
def test_signals_and_state_stay_the_programs(record, program, mode, status):
    binary = program("timer/harm.c", "-ldl")
    alone = record.run(binary, mode, status=status).stdout
    assert record(binary, mode, status=status, options=EVERY_CALL).stdout == alone


def test_the_agent_leaves_before_a_filter_that_would_kill_for_its_calls(record, harm):
    record(harm, "sandboxes", options=EVERY_CALL)
    assert totals(record.profile, "pwrite") == (1, 0, 4)
    assert any("from harm" in text and "seccomp" in text for text in notes(record.profile).values())


def test_the_plain_agent_leaves_too(installed, work, harm):
    recorder = Recorder(installed, work)
    recorder(harm, "sandboxes", options=["--sampler", "timer"])
    assert "seccomp" in notes(recorder.profile)["timer-sandbox"]


def test_cancellation_unwinds_through_hooks(record, harm):
    record(harm, "cancellation", options=EVERY_CALL)
    sql = "SELECT name FROM slice JOIN args USING (arg_set_id) WHERE key = 'unfinished' ORDER BY ts"
    assert rows(record.profile, sql) == [("read",), ("read",), ("pthread_cond_wait",)]


def test_a_call_left_by_longjmp_does_not_go_on(record, harm):
    record(harm, "jumps", options=EVERY_CALL)
    assert rows(record.profile, "SELECT name FROM os_call ORDER BY ts") == [("open",), ("write",)]


def test_calls_in_signal_handlers_are_counted(record, harm):
    result = record(harm, "handlers", options=[*EVERY_CALL, "--lossless"])
    writes = figures(result.stderr)["writes"]
    assert totals(record.profile, "write")[0] == writes + 1
    assert value(record.profile, "SELECT count(*) FROM os_call WHERE target = '/dev/null'") > writes


def test_children_do_not_confuse_their_parent(record, harm, work):
    record(harm, "children")
    assert (work / "of-children").read_text() == "vffs"
    assert totals(record.profile, "write", "/dev/null") == (7, 0, 7)
    # A child of a bare clone is not followed until it execs.
    assert totals(record.profile, "write", f"{work}/of-children") == (3, 0, 3)


def test_closed_descriptors_lose_their_names(beside_perf, harm):
    beside_perf(harm, "descriptors")
    assert totals(beside_perf.profile, "write", "/dev/null")[0] == 1
    assert totals(beside_perf.profile, "write", "pipe:%")[0] == 1


@pytest.mark.pitfall("awkward-moments")
def test_calls_under_the_loaders_lock(record, harm, library):
    record(harm, "loading", env={**os.environ, "LIBRARY": str(library)})
    callsites = rows(record.profile, "SELECT callsite_id FROM os_call WHERE name = 'nanosleep'")
    assert [stack_of(record.profile, *each)[-2] for each in callsites] == ["nap_while_loading"] * 3


def test_another_interposer_gets_every_call(beside_perf, known, library):
    result = beside_perf("env", f"LD_PRELOAD={library}", known, "locks")
    assert figures(result.stdout)["interposed"] == 1003
    assert report("locks", beside_perf.profile)[0]["lock"] == "table_lock"


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_programs_run(record, program, sanitizer):
    binary = program("calls/known.c", f"-fsanitize={sanitizer}")
    if record.run(binary, "locks", status=None).returncode != 0:
        pytest.skip("the sanitizer does not run here")
    record(binary, "locks")
    assert report("locks", record.profile)[0]["lock"] == "table_lock"


def test_only_what_is_asked_for_is_loaded(beside_perf, recorder, harm):
    beside_perf(harm, "signals")
    assert "libtare" not in recorder("cat", "/proc/self/maps").stdout
    maps = recorder("cat", "/proc/self/maps", options=["--sampler", "timer"]).stdout
    assert "libtare-agent" in maps and "libtare-calls" not in maps
    assert beside_perf("env").stdout == recorder.run("env").stdout


def test_samples_have_no_frames_of_a_hook_that_passes_a_call_on(beside_perf):
    beside_perf("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=400000")
    sql = """SELECT own.path LIKE '%/libc.so%', count(*) FROM callsite
             JOIN frame ON frame.id = callsite.frame_id
             JOIN mapping own ON own.id = frame.mapping_id
             JOIN callsite caller ON caller.id = callsite.parent_id
             JOIN frame calling ON calling.id = caller.frame_id
             JOIN mapping ON mapping.id = calling.mapping_id
             JOIN sample ON sample.callsite_id = callsite.id
             WHERE mapping.path LIKE ? GROUP BY 1"""
    from_program = dict(rows(beside_perf.profile, sql, "%/dd")).get(True, 0)
    assert (
        dict(rows(beside_perf.profile, sql, "%/libtare-calls.so")).get(True, 0) == 0 < from_program
    )


def test_calls_count_only_after_the_delay(record, known):
    record(known, "files", options=["--delay", "100"])
    assert not rows(record.profile, "SELECT * FROM os_call_summary")
    record("sh", "-c", "sleep 0.4; sleep 0.01", options=["--delay", "0.01"])
    assert totals(record.profile, "nanosleep")[0] > 0


@pytest.mark.parametrize(
    ("flags", "compiler", "topic"),
    [(["-static"], "gcc", "calls-static"), ([], "musl-gcc", "calls-libc")],
)
def test_programs_without_the_agent_keep_their_samples(
    beside_perf, program, flags, compiler, topic
):
    binary = program("stacks.c" if flags else "hot_line.c", *flags, compiler=compiler)
    beside_perf("sh", "-c", f"{binary} deep; true")
    assert f"no OS calls of {binary.name}" in notes(beside_perf.profile)[topic]
    assert value(beside_perf.profile, "SELECT count(*) FROM perf_sample") > 0


def test_attaching_says_what_is_missing(recorder, known):
    with recorder.start(known, "flood") as process:
        recorder.run(recorder.tare, "record", "--os-calls", "--duration", "0.1", "-p", process.pid)
    assert "already running" in notes(recorder.profile)["calls-attached"]


@root_only
def test_another_pid_namespace_without_dev_shm(record, known):
    need_namespaces("-pfm", "--mount-proc")
    record.user = {}
    script = f"mount -t tmpfs -o ro,size=4k none /dev/shm && {known} locks"
    record("unshare", "-pfm", "--mount-proc", "sh", "-c", script)
    assert totals(record.profile, "pthread_mutex_lock")[0] >= 1003
    lines = report("locks", record.profile)
    assert lines[0]["lock"] == "table_lock" and "hold_table" in str(lines)


@root_only
def test_a_change_of_user_is_followed(record, known, work):
    need("setpriv")
    record.user = {}
    record("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", known, "files")
    assert totals(record.profile, "write", f"{work}/data") == (300, 0, 30000)


def flood(record, known, *options):
    return record.start_recording(known, "flood", options=record.options([*EVERY_CALL, *options]))


def release(process):
    process.stdin.write("\n")
    process.stdin.flush()


def test_full_buffers_drop_spans_but_no_totals(record, known):
    with flood(record, known) as process:
        process.send_signal(signal.SIGSTOP)
        release(process)
        assert process.stdout.readline() == "done\n"
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0
    assert totals(record.profile, "write", "/dev/null") == (50000, 0, 50000)
    spans = value(record.profile, "SELECT count(*) FROM os_call WHERE target = '/dev/null'")
    assert 0 < 50000 - spans <= stat(record.profile, "lost_events")
    assert "--lossless" in notes(record.profile)["calls-lost"]


def test_stacks_take_a_limited_share_of_the_time(recorder, known):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    options = ["--os-calls", "--call-threshold", "0.000000001"]
    recorder.run(*one_cpu, recorder.tare, "record", *options, "--", known, "deep_writes")
    assert 0 < value(recorder.profile, "SELECT count(callsite_id) FROM os_call") < 30000
    assert totals(recorder.profile, "write", "/dev/null") == (30000, 0, 30000)
    assert "calls of known lack their stack" in notes(recorder.profile)["calls-stacks"]


def test_lossless_waits_for_room(beside_perf, known):
    with flood(beside_perf, known, "--lossless") as process:
        process.send_signal(signal.SIGSTOP)
        release(process)
        time.sleep(0.3)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 0
    sql = "SELECT count(*) FROM os_call WHERE name = 'write' AND target = '/dev/null'"
    assert value(beside_perf.profile, sql) == 50000


def test_a_dead_recorder_never_blocks(record, known):
    with flood(record, known, "--lossless") as process:
        process.kill()
        wait_until(lambda: process.poll() is not None)
        release(process)
        assert process.stdout.readline() == "done\n"


def test_scribbling_harms_neither_side(beside_perf, program):
    record = beside_perf
    assert record(program("timer/scribble.c"), options=["--off-cpu"]).stdout == "unharmed\n"
    assert stat(record.profile, "skipped_records") > 0
    for view in ["calls", "locks", "summary"]:
        tare("report", view, record.profile)
