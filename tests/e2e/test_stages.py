"""The stage report of programs that know their own times and counts."""

import os
import re

import pytest
from harness import BUILD, run
from stage_report import SHARED, STATIC, Report, Truth, observe, reporting, within

pytestmark = pytest.mark.timed

BUCKET = 1 / 64 + 0.003


@pytest.fixture
def timing(program):
    return program("stages/timing.c", *STATIC)


@pytest.fixture
def workers(program):
    return program("stages/workers.c", *SHARED)


@pytest.fixture
def uses(program):
    return program("stages/uses.c", *SHARED)


def sizes(report):
    return {path: row.get("workers", 1) for path, row in report.stages.items()}


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_a_tree_has_the_times_that_the_program_read(timing, clock):
    report, truth = observe(timing, "tree", TARE_CLOCK=clock)
    expected = {
        "all": truth.total("all"),
        "all/read": truth.total("read"),
        "all/align": truth.total("align"),
        "all/align/seed": truth.total("seed"),
        "all/align/extend": truth.total("extend"),
        "all/align/other": truth.without("align", "seed", "extend"),
        "all/other": truth.without("all", "read", "align"),
    }
    stages = report.stages
    assert list(stages) == [*expected, "read"]
    for path, bounds in expected.items():
        assert within(stages[path]["time"], bounds), path
        parent = stages.get(path.rpartition("/")[0], {"time": report.elapsed})
        share = stages[path]["time"] / parent["time"]
        assert stages[path]["share"] == pytest.approx(share, abs=0.002)
    assert [row.get("calls") for row in stages.values()] == [1, 3, 3, 3, 3, None, None, 1]
    assert "workers" not in report.text and not report.notes
    assert not clock or "CLOCK_MONOTONIC" in report.footer


def test_statistics_are_over_the_whole_pool_and_derived_rows_per_worker(timing):
    report, truth = observe(timing, "pool")

    def check(row, average, per_worker):
        lows, highs = zip(*(per_worker(worker) for worker in range(4)), strict=True)
        most, least = row["(max, min)"]
        assert row["workers"] == 4 and least == 0
        assert within(row[average], (sum(lows) / 4, sum(highs) / 4))
        assert within(most, (max(lows), max(highs)))
        assert row["imbalance"] == pytest.approx(most / row[average], abs=0.01)

    def lookup(worker):
        return map(sum, zip(truth.total("smem", worker), truth.total("sa", worker), strict=True))

    check(report.stages["work"], "time", lambda worker: truth.total("work", worker))
    check(report.stages["work/sa"], "time", lambda worker: truth.total("sa", worker))
    check(report["derived"]["lookup"], "value", lookup)
    check(report["derived"]["rest"], "value", lambda w: truth.without("work", "smem", worker=w))
    assert "workers" not in report.stages["wait"]


def test_percentiles_of_calls(timing):
    report, truth = observe(timing, "percentiles")
    row = report.stages["call"]
    assert within(row["median"], truth.ranked("call", 100), BUCKET)
    assert within(row["p99"], truth.ranked("call", 198), BUCKET)
    assert within(row["longest"], truth.ranked("call", 200))


def test_latency_pairs_end_on_other_threads_and_in_any_order(timing):
    report, truth = observe(timing, "latency")
    row = report["latency"]["request"]
    assert (row["ended"], row["not ended"], report.notes) == (98, 2, [])
    assert within(row["mean"] * 98, truth.total("request"))
    assert within(row["median"], truth.ranked("request", 49), BUCKET)
    assert within(row["longest"], truth.ranked("request", 98))


def test_recursion_counts_every_call_and_the_time_once(timing):
    report, truth = observe(timing, "recursion")
    calls = {path: row["calls"] for path, row in report.stages.items() if "calls" in row}
    assert calls == {"odd": 1001, "odd/even": 1000, "odd/even/leaf": 1}
    assert within(report.stages["odd"]["time"], truth.total("odd"))
    assert not report.notes


def test_a_child_of_fork_starts_from_nothing_but_its_open_stages(timing):
    result = reporting(timing, "fork_inside_a_stage")
    child, parent = map(Report, re.split(r"^(?=Stages of)", result.stderr, flags=re.M)[1:])
    truth = Truth(result.stdout)
    assert list(child.tables) == ["stage"] and not child.notes
    assert list(child.stages) == ["outer", "outer/child's", "outer/other"]
    bounds = truth.total("child's")[0], truth.total("outer")[1]
    assert within(child.stages["outer"]["time"], bounds)
    assert list(parent.stages) == ["outer", "outer/before", "outer/other"]


def test_an_open_stage_counts_until_the_report(uses):
    result = run(uses, "report_midway")
    report = Report(result.stderr)
    assert within(report.stages["open"]["time"], Truth(result.stdout).total("open"))
    assert report.notes == ['"open" is still open, and counts until now.']


def test_the_stated_cost_is_what_the_program_measures(timing):
    report, truth = observe(timing, "empty")
    each = int(re.search(r"Timing a call costs (\d+) ns", report.footer)[1])
    assert truth.total("empty")[0] / 4 <= each <= truth.total("empty")[0] * 4
    assert list(report.stages) == ["empty"] and report.stages["empty"]["calls"] == 200_000


def test_500_batches_of_16_threads_are_16_workers(workers):
    report, _ = observe(workers, "batches")
    assert sizes(report) == {"work": 16, "work/rare": 16, "work/other": 16}
    assert report.stages["work"]["calls"] == 8000
    assert report["counter"]["items"]["(max, min)"] == (500, 500)


def test_threads_that_start_late_invent_no_imbalance(workers):
    items = observe(workers, "batches_that_start_late")[0]["counter"]["items"]
    assert (items["workers"], items["(max, min)"]) == (4, (4, 4))


def test_a_batch_is_one_even_if_its_threads_never_overlap(workers):
    if run(workers, "can_see_joins", status=None).returncode != 0:
        pytest.skip("this kernel or C library does not show joins")
    report, _ = observe(workers, "batches_that_never_overlap")
    assert sizes(report) == {"work": 16}
    assert report["counter"]["items"]["(max, min)"] == (20, 20)


@pytest.mark.parametrize("mode", ["numbered_batches", "numbered_inside_a_stage"])
def test_numbered_workers_keep_their_own_totals(workers, mode):
    report, _ = observe(workers, mode)
    assert sizes(report) == {"work": 16} and report.stages["work"]["calls"] == 1600
    assert report["counter"]["items"]["(max, min)"] == (1500, 0)
    assert not report.notes


def test_pools_are_told_apart_by_their_stages(workers):
    phases = sizes(observe(workers, "phases")[0])
    assert [phases[name] for name in ["phase", "work", "merge", "write"]] == [1, 8, 2, 1]
    assert set(sizes(observe(workers, "varied_starts")[0]).values()) == {4}
    helped = sizes(observe(workers, "main_thread_helps")[0])
    assert (helped["read"], helped["work"]) == (1, 4)


def test_a_main_thread_that_is_a_numbered_worker_counts_when_idle(workers):
    report, _ = observe(workers, "main_thread_idles")
    assert sizes(report) == {"all": 1, "all/tidy": 1, "all/other": 1, "work": 4, "tidy": 3}
    assert report.stages["work"]["(max, min)"][1] == 0
    assert report["counter"]["items"]["per worker"] == 0.75


def test_a_thread_that_ends_inside_a_stage(workers):
    report, _ = observe(workers, "early_exit")
    assert report.notes == ['"work" was open 5 times when its thread ended, and counts until then.']
    assert report.stages["work"]["calls"] == 10 and report.stages["work"]["workers"] == 2
    assert report.stages["clean up"]["calls"] == report.stages["work/clean up"]["calls"] == 5


def test_forking_while_another_thread_is_inside_the_runtime(workers):
    assert observe(workers, "forks_meanwhile")[0].stages["fork"]["calls"] == 50


def test_counters_gauges_histograms_and_ratios(uses):
    report, _ = observe(uses, "series")
    reads = report["counter"]["reads"]
    assert (reads["total"], reads["per worker"], reads["(max, min)"]) == (1200, 300, (600, 0))
    assert reads["rate"] == pytest.approx(1200e9 / report.elapsed, rel=0.002)
    assert report["counter"]["huge"]["total"] == 2**63 - 2
    assert report["progress"]["done"]["total"] == 600
    ratio = {"value": 0.125, "(max, min)": (0.25, 0.08333), "from": "hits/reads"}
    assert report["ratio"] == {"hit rate": ratio}
    assert report["derived"]["misses"]["total"] == 1050
    assert report["derived"]["misses"]["(max, min)"] == (550, 0)
    assert report["gauge"]["depth"] == {"values": 5, "last": 2.5, "mean": 12.5, "min": 0, "max": 30}

    length = report["histogram"]["length"]
    assert [length[key] for key in ["values", "mean", "min", "max"]] == [10000, 5001, 1, 10000]
    assert [length["median"], length["p99"]] == pytest.approx([5000, 9900], rel=BUCKET)
    assert [bar["values"] for bar in report["length"].values()][-3:] == [2048, 4096, 1809]
    assert "4,096 to 8,191" in report["length"]
    assert list(report["histogram"]["offset"].values()) == [7, 1, -2, 1, 4, 4]
    assert list(report["offset"]) == [str(value) for value in range(-2, 5)]
    assert report["histogram"]["extremes"]["min"] == pytest.approx(-(2**63), rel=0.001)

    typo, broken, lost = report.notes
    assert '"raeds" is 0' in typo and report["derived"]["typo"]["total"] == 1200
    assert "at column 1, this parenthesis is not closed" in broken
    assert lost.startswith("An event was lost once")


def test_functions_take_names_made_at_run_time(uses):
    report, _ = observe(uses, "functions")
    for table in ["stage", "derived", "counter", "progress", "latency", "gauge", "histogram"]:
        assert list(report[table]) == ["stage 0", "stage 1", "stage 2"]
    assert not report.notes


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_names_are_not_latched_and_stay_text(program, compiler):
    report, _ = observe(program("stages/uses.c", *SHARED, compiler=compiler), "names")
    names = ["first", "second", "?[2Jclear?line???", "größe", "(null)", "names"]
    assert {name: row["total"] for name, row in report["counter"].items()} == dict.fromkeys(
        names, 1
    )


def test_there_is_no_small_limit_on_names_depth_or_requests(uses):
    text = reporting(uses, "many_names").stderr
    assert len(re.findall(r"^ *\d+  ", text, re.MULTILINE)) == 20000
    report, _ = observe(uses, "many_in_flight")
    assert report["latency"]["request"]["ended"] == 200_000 and not report.notes


@pytest.mark.pitfall("stage-mistakes")
def test_each_mistake_is_named_and_spoils_nothing_else(uses):
    report, truth = observe(uses, "mistakes")
    expected = [
        '"never begun" was ended once on a thread where it was not open. That is ignored',
        '"never ended" was open 3 times when "outer", around it, .* Its own end is missing',
        '"second" was open once when "first", around it, .* out of order',
        '"request" was ended once with an id that had not begun',
        '"request" began once with an id that had not ended',
        '"moved" is still open',
        '"moved" was ended once .* cannot move between threads',
        '"looped" is still open, .* inside itself 4 times',
    ]
    for pattern, note in zip(expected, report.notes, strict=True):
        assert re.match(pattern, note)
    assert within(report.stages["sound"]["time"], truth.total("sound"))


def test_the_program_notices_nothing(uses):
    assert reporting(uses, "unused").stderr == ""
    assert reporting(uses, "functions", TARE_REPORT="0").stderr == ""
    environment = {name: text for name, text in os.environ.items() if name != "TARE_REPORT"}
    assert run(uses, "leaves_no_trace", env=environment).stderr == ""


def test_running_out_of_memory_loses_only_new_names(uses):
    result = reporting(uses, "out_of_memory")
    assert re.search(r"^early +2 ", result.stderr, re.MULTILINE)
    assert "An event was lost" in result.stderr


def test_the_example():
    result = reporting(BUILD / "examples" / "pipeline")
    report = Report(result.stderr)
    assert report["latency"]["sequence"]["ended"] == len(result.stdout.splitlines()) == 500
    assert [sizes(report)[stage] for stage in ["input", "compute", "output"]] == [1, 4, 1]
    assert not report.notes
