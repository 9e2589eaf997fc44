"""tare record --heap: exact counts, true stacks, and a program that notices nothing."""

import ctypes.util
import os
import re
import signal
import sys
from collections import Counter

import pytest
from harness import BUILD, ROOT, need, rows, run, stat, value
from heap_sites import QUICK_VALGRIND
from recording import Recorder, notes, wait_until

ALL = ["--heap=all"]
UNIT = 64 * 1024


class HeapRecorder(Recorder):
    sampler = "perf"

    def __call__(self, *command, options=ALL, **more):
        return super().__call__(*command, options=["--sampler", self.sampler, *options], **more)


@pytest.fixture(params=["perf", "timer"])
def either(request, installed, work, perf_denial):
    if request.param == "perf" and perf_denial:
        pytest.skip(perf_denial)
    recorder = HeapRecorder(installed, work)
    recorder.sampler = request.param
    return recorder


@pytest.fixture
def record(installed, work, perf_denial):
    recorder = HeapRecorder(installed, work)
    recorder.sampler = "timer" if perf_denial else "perf"
    return recorder


@pytest.fixture
def calls(program):
    return program("heap/calls.c")


@pytest.fixture
def operators(program):
    return program("heap/operators.cpp", "-std=c++17")


def allocator_library(name):
    library = ctypes.util.find_library(name)
    if not library:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return library


def sites(profile, heap="malloc"):
    """For each stack, as names from the root: its blocks, bytes, and those that were freed."""
    frames = rows(
        profile,
        "SELECT c.id, parent_id, f.name FROM stack_profile_callsite c "
        "JOIN stack_profile_frame f ON f.id = frame_id",
    )
    parents = {callsite: (parent, name) for callsite, parent, name in frames}
    sql = """SELECT callsite_id, sum(allocated_count), sum(allocated_size), sum(freed_count),
             sum(freed_size) FROM heap_change JOIN heap h ON h.id = heap_id
             WHERE h.name = ? GROUP BY 1"""
    for callsite, *figures in rows(profile, sql, heap):
        stack = []
        while callsite is not None:
            callsite, name = parents[callsite]
            stack.append(name)
        yield tuple(reversed(stack)), figures


def under(profile, function=None, heap="malloc"):
    chosen = [
        figures for stack, figures in sites(profile, heap) if not function or function in stack
    ]
    return tuple(sum(figures[column] for figures in chosen) for column in range(4))


def assert_clean(profile):
    assert stat(profile, "skipped_records") == stat(profile, "unknown_frees") == 0
    assert "heap-lost" not in notes(profile)


@pytest.mark.parametrize("mode", ["everything", "trading", "destructors", "operators"])
def test_counts_and_bytes_are_valgrinds(record, calls, operators, mode):
    need("valgrind")
    command = [operators] if mode == "operators" else [calls, mode]
    as_it_runs = ["--run-libc-freeres=no", "--run-cxx-freeres=no"]
    text = run("valgrind", *as_it_runs, *QUICK_VALGRIND, *command).stderr.replace(",", "")
    usage = re.search(r"total heap usage: (\d+) allocs (\d+) frees (\d+) bytes", text)
    left = int(re.search(r"in use at exit: (\d+) bytes", text)[1])
    record(*command)
    assert_clean(record.profile)
    count, size, freed_count, freed_size = under(record.profile)
    assert (count, freed_count) == (int(usage[1]), int(usage[2]))
    # A thread's vector of thread-local storage has an entry for the agent's.
    extra = 16 * under(record.profile, "_dl_allocate_tls")[0]
    assert (size - extra, size - freed_size - extra) == (int(usage[3]), left)


@pytest.mark.parametrize("allocator", [None, "jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_each_allocator_counts_once(record, calls, operators, allocator):
    preload = ["env", f"LD_PRELOAD={allocator_library(allocator)}"] if allocator else []
    failing = "" if allocator == "mimalloc" else "fail"  # its operator new aborts
    script = f"{calls} everything && {calls} mappings && {operators} {failing}"
    alone = run(*preload, "sh", "-c", script).stdout
    assert record(*preload, "sh", "-c", script).stdout == alone
    assert under(record.profile, "family") == (900, 152400, 700, 122300)
    assert under(record.profile, "texts") == (300, 2300, 300, 2300)
    assert under(record.profile, "forms") == (13, 1080, 12, 80)
    _, mapped, _, unmapped = under(record.profile, heap="mmap")
    assert (mapped, mapped - unmapped) == (23 * UNIT, 12 * UNIT)


def test_a_linked_allocator_is_the_one_that_runs(record, program):
    linked = program("heap/operators.cpp", "-std=c++17", f"-l:{allocator_library('jemalloc')}")
    result = record("env", "MALLOC_CONF=stats_print:true,stats_print_opts:mdablxe", linked)
    assert "jemalloc statistics" in result.stderr
    assert under(record.profile, "forms") == (13, 1080, 12, 80)


def test_operators_of_the_programs_own_still_run(record, program):
    replacing = program("heap/operators.cpp", "-std=c++17", "-DREPLACES")
    assert record(replacing).stdout == run(replacing).stdout == "replaced 7\n"
    assert under(record.profile, "forms")[::2] == (13, 12)


def test_a_library_loaded_by_a_c_program_keeps_its_operators(record, program):
    library = program("heap/operators.cpp", "-std=c++17", "-DREPLACES", "-shared", "-fPIC")
    script = f"import ctypes; ctypes.CDLL('{library}').main(1, None)"
    assert record(sys.executable, "-S", "-c", script).stdout == "replaced 7\n"
    assert under(record.profile, "forms")[::2] == (13, 12)


@pytest.mark.pitfall("unknown-frees")
def test_failures_and_unknown_blocks(record, calls):
    record("sh", "-c", f"{calls} failures && {calls} unknown && {calls} small_stack")
    assert under(record.profile, "failures") == (1, 40, 0, 0)
    assert under(record.profile, "on_small_stack") == (1, 55, 0, 0)
    assert stat(record.profile, "unknown_frees") == 1


def test_an_address_that_goes_from_thread_to_thread(either, calls):
    either(calls, "trading", options=[*ALL, "--os-calls", "--off-cpu"])
    assert_clean(either.profile)
    count, size, freed_count, freed_size = under(either.profile, "trade")
    assert (count, freed_count, size) == (120000, 120000, freed_size)
    assert value(either.profile, "SELECT sum(calls) FROM os_call_summary WHERE kind = 'join'") == 4


@pytest.mark.pitfall("awkward-moments")
def test_a_signal_handler_that_interrupts_a_hook(record, calls):
    pairs, signals = map(int, record(calls, "interrupted").stdout.split())
    assert_clean(record.profile)
    blocks = [figures for stack, figures in sites(record.profile) if stack[-1] == "interrupted"]
    assert blocks == [[pairs, 10 * pairs] * 2]
    assert under(record.profile, "interrupted", "mmap") == (signals, signals * UNIT) * 2


def test_forks_execs_and_a_killed_process(either, calls):
    either(calls, "children")
    assert_clean(either.profile)
    sql = "SELECT sum(size) FROM heap_profile_allocation GROUP BY upid ORDER BY upid"
    assert rows(either.profile, sql) == [(9005,), (2000,), (15000,)]


def test_each_stack_is_the_true_one(record, calls):
    record(calls, "wandering")
    found = list(sites(record.profile))
    for stack, (count, size, *_) in found:
        turns = "".join(name[-1] for name in stack if name.startswith("turn_"))
        assert size == count * int("1" + turns, 4), stack
        assert stack[-1] == "wander" and "[cut]" not in stack
    on_own_stack = Counter(stack[0] == "_start" for stack, _ in found)
    assert min(on_own_stack[True], on_own_stack[False]) > 1000


def test_deep_stacks_are_whole_up_to_the_limit(record, calls):
    record(calls, "deep")
    by_size = {figures[1]: stack for stack, figures in sites(record.profile)}
    assert [by_size[size].count("descend") for size in (1000, 4000)] == [1000, 4000]
    assert (by_size[4000][0], by_size[5000][0], by_size[5000][-1]) == ("_start", "[cut]", "leak")


def test_samples_are_unbiased_and_their_frees_are_seen(record, calls):
    record(calls, "sizes", options=["--heap=8K"])
    assert stat(record.profile, "overhead_ns") > 0
    # Over 5,000 samples each, so 10% is seven standard deviations.
    for function, count, size in [("small_blocks", 2_000_000, 24), ("large_blocks", 20_000, 5000)]:
        figures = under(record.profile, function)
        assert figures[:2] == pytest.approx((count, count * size), rel=0.1)
        assert figures[2:] == pytest.approx(figures[:2], rel=0.001)


def test_allocations_carry_their_stage(either, program, installed):
    folder = next(installed.parents[1].rglob("libtare.so")).parent
    flags = [f"-I{ROOT / 'include'}", f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltare"]
    either(program("heap/staged.c", *flags))
    sql = """SELECT parent_id IS NOT NULL, sum(allocated_size) FROM heap_change
             JOIN stage s ON s.id = stage_id GROUP BY s.id"""
    assert sorted(rows(either.profile, sql)) == [(False, 1000), (True, 10000)]
    assert under(either.profile, "allocate")[1] == 111000


def test_dumps_on_request_and_at_intervals(record, calls):
    def dumps():
        sql = "SELECT count(*) FROM heap_dump WHERE reason = 'request'"
        return value(record.profile, sql)

    with record.start_recording(calls, "patient", options=ALL) as tare:
        tare.send_signal(signal.SIGPROF)
        wait_until(lambda: record.profile.exists() and dumps() == 1)
        assert tare.communicate("\n")[0] == "done\n"
    record(calls, "sizes", options=["--heap", "--heap-dumps", "2ms"])
    assert dumps() >= 3


def test_a_stopped_recorder_loses_nothing(record, calls):
    with record.start_recording(calls, "patient", options=ALL) as tare:
        (child,) = run("pgrep", "-P", tare.pid).stdout.split()
        tare.send_signal(signal.SIGSTOP)
        tare.stdin.write("\n")
        tare.stdin.flush()
        wait_until(lambda: "nanosleep" in run("cat", f"/proc/{child}/wchan").stdout)
        tare.send_signal(signal.SIGCONT)
        assert tare.communicate()[0] == "done\n"
    assert_clean(record.profile)
    assert under(record.profile, "leak") == (2, 3000, 0, 0)
    assert under(record.profile)[2] == 400000


def test_a_dead_recorder_holds_nothing_up(record, calls):
    with record.start_recording(calls, "patient", options=ALL) as tare:
        tare.kill()
        assert tare.communicate("\n", timeout=60)[0] == "done\n"


@pytest.mark.parametrize("option", ["--heap=0", "--heap=2G", "--heap=4x", "--heap-dumps=1"])
def test_bad_options(record, option):
    result = record("true", options=[option], status=None)
    assert result.returncode != 0 and "--heap" in result.stderr and not record.profile.exists()


def test_the_memory_of_stage_timers_is_not_the_programs(record):
    record(BUILD / "examples" / "pipeline")
    sql = "SELECT DISTINCT heap_name FROM heap_profile_allocation"
    assert rows(record.profile, sql) == [("malloc",)]
