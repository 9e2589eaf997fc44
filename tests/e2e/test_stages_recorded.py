"""Programs with tare.h under tare record: their totals, their timeline, their samples' stages."""

import csv
import io
import json
import os
import shutil

import pytest
from harness import rows, run, share, stacks, stat, tare, value
from recording import NOBODY, is_complete, need_namespaces, notes, root_only, wait_until
from stage_report import HEADER, STATIC, Report, Truth, observe, with_runtime_source, within

SAMPLERS = [["--sampler", "perf"], ["--sampler", "timer"]]
both_samplers = pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda words: words[1])


@pytest.fixture(scope="module")
def subject(program):
    return program("stages/recorded.c", *STATIC)


@pytest.fixture(scope="module")
def shared(installed):
    """Flags for the installed library, which any user can load."""
    folder = next(installed.parents[1].rglob("libtare.so")).parent
    return HEADER, f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltare"


def summary(profile, columns="calls"):
    found = rows(profile, f"SELECT path, {columns} FROM stage_summary")
    return {path: rest[0] if len(rest) == 1 else tuple(rest) for path, *rest in found}


def spans(profile, name):
    return value(profile, "SELECT count(*) FROM slice WHERE name = ?", name)


@both_samplers
def test_totals_are_the_programs_own(recorder, program, shared, sampler):
    truth = Truth(recorder(program("stages/timing.c", *shared), "pool", options=sampler).stdout)
    found = summary(recorder.profile, "threads, calls, avg_ns, max_ns, min_ns, self_avg_ns")
    assert set(found) == {"wait", "work", "work/smem", "work/sa"}
    threads, calls, average, most, least, _ = found["work/smem"]
    assert (threads, calls, least) == (4, 3, 0)
    assert within(4 * average, truth.total("smem")) and within(most, truth.ranked("smem", 3))
    assert within(4 * found["work"][-1], truth.without("work", "smem", "sa"), margin=0.05)
    assert within(found["wait"][2], truth.total("wait"))
    lookup = value(recorder.profile, "SELECT value FROM stage_derived WHERE name = 'lookup'")
    assert lookup == pytest.approx(average + found["work/sa"][2], abs=2)
    assert value(recorder.profile, "SELECT count(*) FROM span") == 0


def test_the_report_is_the_one_that_the_program_prints(recorder, subject):
    own = Report(recorder("env", "TARE_REPORT=1", subject, "timeline").stderr.split("Command")[0])
    report = Report(tare("report", "stages", recorder.profile).stdout)
    assert list(report.tables) == list(own.tables) and not report.notes
    assert report["histogram"] == own["histogram"] and report["size"] == own["size"]
    assert report["gauge"] == own["gauge"] and report["counter"]["items"]["total"] == 50
    for table, row, column in [("stage", "outer/inner", "p99"), ("ratio", "per item", "value")]:
        assert report[table][row][column] == pytest.approx(own[table][row][column], rel=0.003)
    cost = value(recorder.profile, "SELECT cost_ns FROM stage_run")
    assert "Timing a call costs" in report.footer
    assert 0 < int(cost) <= stat(recorder.profile, "timers_ns")

    data = json.loads(tare("report", "stages", "--json", recorder.profile).stdout)
    by_path = {row["path"]: row for row in data}
    assert by_path["outer/inner"]["avg_ns"] == summary(recorder.profile, "avg_ns")["outer/inner"]
    assert by_path["outer/other"]["avg_ns"] == by_path["outer"]["self_avg_ns"]
    assert (by_path["items"]["total"], by_path["level"]["value"]) == (50, 2.5)
    text = tare("report", "stages", "--csv", recorder.profile).stdout
    assert [row["path"] for row in csv.DictReader(io.StringIO(text))] == list(by_path)
    for sql, expected in {
        "name, total FROM stage_counter": [("items", 50), ("step", 5)],
        "count, last, mean, min, max FROM stage_gauge": [(5, 2.5, 1.5, 0.5, 2.5)],
        "count, mean, min, median, max FROM stage_histogram": [(5, 3, 1, 3, 5)],
        "begun, ended FROM stage_latency": [(5, 5)],
        "low, high, count FROM stage_bucket": [(n, n, 1) for n in range(1, 6)],
    }.items():
        assert rows(recorder.profile, f"SELECT {sql}") == expected
    inner = Report(tare("report", "stages", "--stage", "inner", recorder.profile).stdout)
    assert list(inner.tables) == ["stage"] and list(inner.stages) == ["inner"]
    tare("report", "stages", "--thread", "recorded", recorder.profile, status=2)


@pytest.mark.parametrize("clock", ["cycles", "monotonic"])
@both_samplers
def test_the_timeline_is_on_the_monotonic_clock(recorder, subject, sampler, clock):
    command = ["env", f"TARE_CLOCK={clock}", subject, "timeline"]
    output = recorder(*command, options=["--timeline", *sampler]).stdout
    readings = [tuple(map(int, line.split())) for line in output.splitlines()]
    profile, slack = recorder.profile, 2000
    main = value(profile, "SELECT utid FROM thread WHERE is_main_thread AND utid > 0")
    select = """SELECT s.id, ts, dur, depth, s.parent_id, utid, arg_set_id
                FROM slice s JOIN thread_track t ON t.id = track_id
                WHERE category = ? AND s.name = ? ORDER BY ts"""
    [outer] = rows(profile, select, "stage", "outer")
    calls, marks = rows(profile, select, "stage", "inner"), rows(profile, select, "mark", "step")
    requests = rows(profile, select, "request", "request")
    assert outer[3:6] == (0, None, main)
    together = zip(readings, calls, marks, requests, strict=True)
    for number, ((before, first, last, after), call, mark, request) in enumerate(together, 1):
        assert before - slack <= call[1] <= first + slack
        assert last - slack <= call[1] + call[2] <= after + slack
        assert call[3:6] == (1, outer[0], main) and mark[2:6] == (0, 2, call[0], main)
        assert first - slack < request[1] < request[1] + request[2] < mark[1] < last + slack
        sql = "SELECT key, int_value FROM args WHERE arg_set_id = ?"
        labels = dict(rows(profile, sql, request[6]))
        assert labels["id"] == number and request[5] == main and labels["end_thread"] > main
    series = "SELECT value FROM counter JOIN counter_track t ON t.id = track_id WHERE name = ?"
    assert rows(profile, series, "level") == [(0.5,), (1,), (1.5,), (2,), (2.5,)]
    counts = [count for (count,) in rows(profile, series, "items")]
    assert counts == sorted(set(counts)) and counts[-1] == 50
    assert stat(profile, "lost_events") == stat(profile, "skipped_records") == 0


@both_samplers
def test_samples_have_the_stage_of_their_function(recorder, subject, sampler):
    recorder(subject, "stamps", options=sampler)
    work = {"in_seed", "in_extend", "in_align", "in_none"}
    everything = stacks(recorder.profile)
    for stage, functions in {
        "seed": {"in_seed"},
        "align/extend": {"in_extend"},
        "align/other": {"in_align"},
        "align": work - {"in_none"},
        "other": {"in_none"},
    }.items():
        chosen = stacks(recorder.profile, "--stage", stage)
        at_work = {stack: weight for stack, weight in chosen.items() if work & set(stack)}
        assert share(at_work, lambda stack, wanted=functions: wanted & set(stack)) > 0.9, stage
        expected = sum(weight for stack, weight in everything.items() if functions & set(stack))
        assert sum(at_work.values()) > 0.6 * expected
    wrong = tare("report", "top", "--stage", "sead", recorder.profile, status=1)
    assert "no stage 'sead'" in wrong.stderr and "seed" in wrong.stderr


@pytest.mark.parametrize(
    ("source", "mode"),
    [
        ("workers.c", "numbered_batches"),
        ("workers.c", "numbered_inside_a_stage"),
        ("workers.c", "early_exit"),
        ("uses.c", "mistakes"),
        ("timing.c", "recursion"),
    ],
)
def test_special_cases_are_as_without_a_recorder(recorder, program, source, mode):
    binary = program(f"stages/{source}", *STATIC)
    alone, _ = observe(binary, mode)
    recorder(binary, mode, options=["--timeline", "--lossless"])
    recorded = Report(tare("report", "stages", recorder.profile).stdout)

    def counts(report):
        return {path: (row.get("calls"), row.get("workers")) for path, row in report.stages.items()}

    assert counts(recorded) == counts(alone) and sorted(recorded.notes) == sorted(alone.notes)
    totals = rows(recorder.profile, "SELECT name, sum(total_ns) FROM stage_summary GROUP BY 1")
    sums = dict(rows(recorder.profile, "SELECT name, sum(dur) FROM slice GROUP BY 1"))
    for name, total in totals:
        assert sums[name] == pytest.approx(total, rel=0.01, abs=1000), name
    assert stat(recorder.profile, "skipped_records") == 0


@both_samplers
def test_kill_9_loses_nothing(recorder, subject, sampler):
    recorder(subject, "killed", options=["--timeline", *sampler], status=137)
    found = summary(recorder.profile, "calls, avg_ns")
    assert found["done"][0] == spans(recorder.profile, "done") == 1000
    assert found["open"][0] == 1 and found["open"][1] >= 20e6
    assert value(recorder.profile, "SELECT dur FROM slice WHERE name = 'open'") >= 20e6
    assert value(recorder.profile, "SELECT total FROM stage_counter") == 7


def test_forked_children_are_workers(recorder, subject):
    truth = Truth(recorder(subject, "forks").stdout)
    found = summary(recorder.profile, "threads, calls, max_ns, min_ns")
    assert found["before"][:2] == (1, 3) and found["work"][:2] == (4, 4)
    assert within(found["work"][2], truth.ranked("work", 4))
    assert within(found["work"][3], truth.ranked("work", 1))


def test_an_idle_child_counts_if_it_is_numbered(recorder, subject):
    recorder(subject, "numbered_forks")
    assert summary(recorder.profile, "threads, calls, min_ns") == {"work": (4, 2, 0)}


@both_samplers
def test_a_process_goes_on_without_its_main_thread(recorder, subject, sampler):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    output = recorder(*one_cpu, subject, "main_thread_leaves", options=sampler).stdout
    assert (
        value(recorder.profile, "SELECT elapsed_ns FROM stage_run") > Truth(output).total("late")[0]
    )
    assert stacks(recorder.profile, "--stage", "late")
    assert value(recorder.profile, "SELECT count(*) FROM os_process WHERE id > 0") == 1


def test_totals_are_whole_with_more_threads_than_shared_memory(recorder, subject):
    little = ["prlimit", f"--as={400 << 20}"]
    if run(*little, recorder.tare, "--version", status=None).returncode != 0:
        pytest.skip("a sanitized tare needs more addresses")
    recorder(subject, "crowd", under=little)
    assert summary(recorder.profile, "threads, calls") == {"wait": (300, 300)}
    assert "stage totals" not in notes(recorder.profile)
    assert "no room" in notes(recorder.profile)["stage logs"]


def test_a_program_can_limit_its_own_memory(recorder, subject):
    recorder(subject, "limits_its_memory", options=["--timeline"])
    assert (
        summary(recorder.profile) == {"call": 50_000} and spans(recorder.profile, "call") == 50_000
    )


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_valgrind_finds_no_fault_and_spoils_nothing(recorder, program):
    # Valgrind 3.19 cannot read the DWARF of a library that clang built.
    binary = program("stages/workers.c", *STATIC, "-Wl,--strip-debug")
    checked = ["valgrind", "-q", "--error-exitcode=1", binary]
    recorder(*checked, "phases", options=["--timeline"])
    assert summary(recorder.profile)["work"] == spans(recorder.profile, "work") == 24


def test_a_child_leaves_its_parents_stages_alone(recorder, subject):
    truth = Truth(recorder(subject, "forks_inside", options=["--timeline"]).stdout)
    found = summary(recorder.profile, "threads, calls, avg_ns")
    assert found["outer"][:2] == (1, 1) and within(found["outer"][2], truth.total("outer"))
    assert found["shared"][:2] == found["shared/child's"][:2] == (2, 2)
    assert spans(recorder.profile, "shared") == spans(recorder.profile, "child's") == 2
    assert stat(recorder.profile, "skipped_records") == 0


@both_samplers
def test_exec_and_a_cleared_environment(recorder, program, shared, sampler):
    subject = program("stages/recorded.c", *shared)
    script = f"env -i sh -c '{subject} execs; true'; {subject} execs_another; true"
    recorder("sh", "-c", script, options=["--timeline", *sampler])
    assert summary(recorder.profile) == {"first": 2, "cut": 2, "leaf": 5}
    assert spans(recorder.profile, "leaf") == 5
    ends = """SELECT max(p.end_ts - s.ts - s.dur) FROM slice s JOIN lane l ON l.id = track_id
              JOIN os_process p ON p.id = l.process_id WHERE s.name = 'cut' AND dur >= 0"""
    assert value(recorder.profile, ends) > 250e6


def test_static_musl(recorder, work):
    with_runtime_source("musl-gcc", "recorded.c", work / "musl", "-static")
    for sampler in SAMPLERS:
        recorder("sh", "-c", "./musl forks; true", options=["--timeline", *sampler])
        assert summary(recorder.profile, "threads")["work"] == spans(recorder.profile, "work") == 4
    alone, _ = observe(work / "musl", "timeline")
    assert len(alone.tables) == 9 and alone.stages["outer/inner"]["calls"] == 5 and not alone.notes


def test_a_runtime_that_is_loaded_late(recorder, program):
    plugin = program("stages/plugin.c", "-shared", "-fPIC", *STATIC)
    recorder(program("stages/host.c", HEADER, "-DTARE_DISABLE"), plugin, plugin)
    assert summary(recorder.profile) == {"plugin": 2}


def test_only_descendants_are_recorded(recorder, subject):
    with recorder.start_recording(subject, "outlives") as recording:
        recorder.run(subject, "leaf")
        recorder(subject, "forks", options=["-o", "other.tare"])
        recording.communicate()
    assert set(summary(recorder.profile)) == {"before", "after"}
    assert set(summary(recorder.work / "other.tare")) == {"before", "work"}


def test_a_pid_namespace(recorder, subject):
    flags = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    need_namespaces(*flags)
    recorder("unshare", *flags, subject, "stamps")
    assert summary(recorder.profile)["align/seed"] > 1000
    assert share(stacks(recorder.profile, "--stage", "seed"), "in_seed") > 0.5
    with recorder.start_recording(subject, "outlives") as recording:
        recorder.run("unshare", *flags, subject, "leaf")
        recording.communicate()
    assert "leaf" not in summary(recorder.profile)


def test_an_ipc_namespace_gets_totals_and_a_note(recorder, subject):
    flags = ["--user", "--map-root-user", "--ipc"]
    need_namespaces(*flags)
    recorder("unshare", *flags, subject, "lingers")
    assert summary(recorder.profile) == {"leaf": 5}
    assert "IPC namespace" in notes(recorder.profile)["stage sharing"]


@root_only
def test_another_user_gets_totals_and_a_note(recorder, subject):
    recorder.user = {}
    recorder("setpriv", f"--reuid={NOBODY}", subject, "lingers")
    assert summary(recorder.profile) == {"leaf": 5}
    assert "another user" in notes(recorder.profile)["stage sharing"]


def check_window(profile):
    found = summary(profile, "calls, avg_ns")
    elapsed = value(profile, "SELECT elapsed_ns FROM stage_run")
    window_end = value(profile, "SELECT end_ts - start_ts FROM source")
    assert set(found) == {"all", "all/tick"}
    assert found["all"][1] == pytest.approx(elapsed, rel=0.01)
    assert 0 < found["all/tick"][0] <= elapsed / 1e6 + 2 and found["all/tick"][1] <= elapsed * 1.01
    assert value(profile, "SELECT total FROM stage_counter") <= found["all/tick"][0] + 1
    assert "leave out what came before" in tare("report", "stages", profile).stdout
    return window_end - elapsed


def test_delay_and_duration_limit_the_totals(recorder, subject):
    options = ["--timeline", "--delay", "1", "--duration", "0.3"]
    with recorder.start_recording(subject, "steady", options=options):
        wait_until(lambda: is_complete(recorder.profile))
        pid = value(recorder.profile, "SELECT max(pid) FROM process")
        os.kill(pid, 9)
    assert check_window(recorder.profile) > 0.8e9
    assert spans(recorder.profile, "early") == 0
    assert rows(recorder.profile, "SELECT dur FROM slice WHERE name = 'all'") == [(-1,)]


def test_attaching_gets_the_totals(recorder, program, shared):
    with recorder.start(program("stages/recorded.c", *shared), "steady") as process:
        recorder.run(recorder.tare, "record", "-p", process.pid, "--duration", "0.3")
    check_window(recorder.profile)
    assert "did not start" in notes(recorder.profile)["stage sharing"]


def test_lossless_has_every_span(recorder, subject):
    recorder(subject, "burst", options=["--timeline", "--lossless"])
    sql = "SELECT count(*), min(dur) >= 0, count(DISTINCT parent_id) FROM span WHERE depth = 1"
    assert rows(recorder.profile, sql) == [(200_000, 1, 1)]
    assert value(recorder.profile, "SELECT max(id) + 1 - count(*) FROM span") == 0


@pytest.mark.pitfall("lost-events")
def test_a_full_log_drops_and_counts(recorder, subject):
    recorder(subject, "overflow", options=["--timeline"])
    profile, lost = recorder.profile, stat(recorder.profile, "lost_spans")
    assert stat(profile, "lost_events") >= lost
    calls = summary(profile)
    assert calls["whole/all/call"] == 1_700_000
    assert lost > 0 and value(profile, "SELECT count(*) FROM span") + lost == sum(calls.values())
    assert "--lossless" in notes(profile)["stage events"] and stat(profile, "skipped_records") == 0
    assert value(profile, "SELECT dur FROM span WHERE depth = 0") > 0.9e9


def test_a_killed_recorder_leaves_totals_and_blocks_nobody(recorder, subject):
    options = ["--timeline", "--lossless"]
    with recorder.start_recording(subject, "outlives", options=options) as recording:
        wait_until(lambda: "before" in recorder.run(recorder.tare, "report", "stages").stdout)
        recording.kill()
        recording.wait()
        recording.stdin.close()
        assert recording.stdout.read() == "done\n"
    assert summary(recorder.profile) == {"before": 10}


def test_off_cpu_keeps_the_slowest(recorder, subject):
    recorder(subject, "slow_calls", options=["--off-cpu"])
    sql = "SELECT count(*), sum(dur >= 10e6) >= 10 FROM slice WHERE category = ?"
    assert rows(recorder.profile, sql, "stage") == rows(recorder.profile, sql, "request")
    assert rows(recorder.profile, sql, "stage") == [(100, 1)]
    ids = {number for (number,) in rows(recorder.profile, "SELECT int_value FROM args")}
    assert set(range(7, 1000, 100)) <= ids
    waits = stacks(recorder.profile, "--metric", "off-cpu", "--stage", "call")
    assert sum(waits.values()) > 90e6


@pytest.mark.parametrize("options", [[], ["--timeline"]], ids=" ".join)
def test_scribbling_cannot_crash_the_recorder(recorder, subject, options):
    recorder(subject, "scribbles", options=options)
    tare("report", "stages", recorder.profile)
