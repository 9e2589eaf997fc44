"""`tare record --heap-graph`, on programs whose blocks are known by their sizes."""

import os
import re
import signal
from collections import defaultdict
from pathlib import Path

import pytest
from harness import need, report, rows, run, stacks, value
from heap_sites import QUICK_VALGRIND
from recording import notes, wait_until, x86_only

GRAPH = ["-q", "--heap-graph"]
STRIPPED = ["-s", "-g0"]
LOST = [101, 102, 103, 104, 105, 106, 5016, 300000]


@pytest.fixture
def leaks(program):
    return program("memory/leaks.c", "-ldl")


def fates(profile, graph=0):
    """The sizes of the objects, by their fate."""
    result = defaultdict(list)
    sql = """SELECT name, self_size FROM graph_object JOIN enum_graph_fate f ON f.id = fate
             WHERE graph_id = ? ORDER BY self_size"""
    for fate, size in rows(profile, sql, graph):
        result[fate].append(size)
    return result


def roots(profile, graph=0):
    sql = """SELECT self_size, name, label FROM graph_root r JOIN graph_object o ON o.id = object_id
             JOIN enum_graph_root e ON e.id = r.type WHERE graph_id = ?"""
    return {size: (kind, label) for size, kind, label in rows(profile, sql, graph)}


def graphs(profile):
    return value(profile, "SELECT count(*) FROM graph")


@x86_only
@pytest.mark.parametrize(
    ("source", "flags", "status"), [("leaks.c", ["-ldl"], 3), ("objects.cpp", STRIPPED, 0)]
)
def test_leaks_are_those_of_valgrind(recorder, program, source, flags, status):
    need("valgrind")
    binary = program(f"memory/{source}", *flags)
    summary = run("valgrind", *QUICK_VALGRIND, binary, "exit", status=status).stderr
    recorder(binary, "exit", options=GRAPH, status=status)
    found = fates(recorder.profile)
    for fate in ("definitely lost", "indirectly lost"):
        figures = re.search(rf"{fate}: ([\d,]+) bytes in (\d+) blocks", summary).groups()
        expected = tuple(int(figure.replace(",", "")) for figure in figures)
        assert expected[1] > 0
        assert (sum(found[fate]), len(found[fate])) == expected


@x86_only
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_each_kind_of_root_is_found_and_named(recorder, leaks, sampler):
    recorder(leaks, "threads", options=[*GRAPH, "--sampler", sampler])
    found, held = fates(recorder.profile), roots(recorder.profile)
    assert found["definitely lost"] == sorted([*LOST, 107, 108])
    assert found["indirectly lost"] == [103, 201, 202]
    assert found["possibly lost"] == [1004]
    assert {0, 1001, 1007, 1008} <= set(found["reachable"])
    assert held[1002] == ("ROOT_GLOBAL", "in_global")
    assert held[1003] == ("ROOT_GLOBAL", "in_table+0x10")
    assert held[1006][0] == "ROOT_MAPPING"
    for size, kind, thread in [
        (1005, "ROOT_THREAD_LOCAL", "leaks"),
        (1009, "ROOT_STACK", "keeper"),
        (1010, "ROOT_THREAD_LOCAL", "keeper"),
    ]:
        assert (held[size][0], held[size][1].split()[0]) == (kind, thread)
    edge = """SELECT field_name FROM heap_graph_reference
              JOIN heap_graph_object o ON o.id = owned_id WHERE self_size = ?"""
    assert rows(recorder.profile, edge, 1001) == [("+16",)]
    assert rows(recorder.profile, edge, 1008) == [("+4000000",)]


@pytest.mark.parametrize("flags", [STRIPPED, ["-fno-rtti", "-g1"]])
def test_a_class_is_the_type_or_else_the_site(recorder, program, flags):
    recorder(program("memory/objects.cpp", *flags), options=GRAPH)
    sql = """SELECT name, count(*), sum(reachable) FROM heap_graph_object
             JOIN heap_graph_class c ON c.id = type_id GROUP BY 1"""
    classes = {name: counts for name, *counts in rows(recorder.profile, sql)}
    assert classes["shapes::Circle<double>"] == [10, 10]
    assert classes["shapes::Square"] == [4, 1]
    assert flags == STRIPPED or any(re.fullmatch(r"lose:\d+", name) for name in classes)
    # Pointers to a second base, and to an array behind its length, are no matter of chance.
    assert fates(recorder.profile)["possibly lost"] == []
    paths = report("why", "Friend", recorder.profile)
    assert {step["class"] for step in paths} == {"Friend (make_shared)"}


def test_a_site_is_one_class_and_a_line_of_the_programs_own(recorder, program):
    recorder(program("memory/sites.cpp"), options=GRAPH)
    keys = ["state", "class", "objects", "retained_size"]
    table = [row for row in report("retained", recorder.profile) if "sites" in row["allocated_at"]]
    link = 104
    assert [tuple(row[key] for key in keys) for row in table] == [
        ("definitely lost", "prepend:25", 1, 6 * link),
        ("indirectly lost", "prepend:25", 5, 5 * link),
        ("still reachable", "count:42", 1, 4000),
        ("still reachable", "prepend:25", 30, 30 * link),
    ]
    assert table[0]["allocated_at"].startswith("prepend (sites.cpp:25) < make_list")
    assert stacks(recorder.profile, "--metric", "lost") == {("prepend:25",): 6 * link}
    assert report("why", "count", recorder.profile)[0]["through"] == "global: numbers"


def test_a_forked_child_has_a_graph_of_its_own_blocks(recorder, leaks):
    recorder(leaks, "fork", options=GRAPH)
    assert fates(recorder.profile, 0) == {"definitely lost": [109], "reachable": [1011]}
    assert fates(recorder.profile, 1)["definitely lost"] == LOST


def test_requests_find_no_false_leaks_in_busy_threads(recorder, leaks):
    with recorder.start_recording(leaks, "serve", options=GRAPH) as process:
        for count in range(1, 4):
            process.send_signal(signal.SIGPROF)
            wait_until(lambda count=count: graphs(recorder.profile) == count)
        process.stdin.close()
        assert process.wait(60) == 0
    assert graphs(recorder.profile) == 4
    for graph in range(4):
        found = fates(recorder.profile, graph)
        assert set(found["definitely lost"]) <= set(LOST)
        assert len(found["definitely lost"]) >= len(LOST) - 2
        assert 98 <= found["reachable"].count(77) <= 100


def test_the_end_of_the_duration_has_a_graph(recorder, program):
    options = [*GRAPH, "--duration", "1"]
    with recorder.start_recording(program("memory/resident.c"), options=options) as process:
        assert "recording has ended" in process.stderr.readline()
        process.stdin.close()
        assert process.wait(60) == 0
    assert graphs(recorder.profile) == 1


def test_a_long_list_is_followed_to_its_end(recorder, leaks):
    recorder(leaks, "list", 50000, options=GRAPH)
    sql = "SELECT count(*), max(root_distance), max(retained_size) FROM graph_object"
    assert rows(recorder.profile, sql) == [(50000, 49999, 400000)]


def test_a_sanitizers_shadow_is_not_searched(recorder, leaks):
    if recorder(leaks, "shadow", options=GRAPH, status=None).returncode == 4:
        pytest.skip("a TiB of addresses cannot be had here")
    assert fates(recorder.profile)["definitely lost"] == sorted([*LOST, 107])


@pytest.mark.parametrize("name", ["jemalloc.so.2", "tcmalloc_minimal.so.4", "mimalloc.so.2"])
def test_another_allocator_gives_the_same_leaks(recorder, leaks, name):
    library = next(Path("/usr/lib").glob(f"*/lib{name}"), None)
    if not library:
        pytest.skip(f"lib{name} is not installed")
    recorder("env", f"LD_PRELOAD={library}", leaks, options=GRAPH)
    assert fates(recorder.profile)["definitely lost"] == LOST


def test_without_ptrace_a_waiting_program_is_still_scanned(recorder, leaks, program):
    # A sanitized tare needs ptrace to look for its own leaks.
    under = ["env", "LSAN_OPTIONS=detect_leaks=0", program("deny.c"), "ptrace"]
    recorder(leaks, "threads", options=GRAPH, under=under)
    found = fates(recorder.profile)
    assert {1001, 1005, 1009, 1010} <= set(found["reachable"])
    assert len(found["definitely lost"]) >= len(LOST) // 2


def test_a_killed_program_is_said_to_have_no_graph(recorder, leaks):
    recorder(leaks, "killed", options=GRAPH, status=137)
    assert graphs(recorder.profile) == 0
    assert "was killed" in notes(recorder.profile)["heap graph at exit"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_program_ends_though_the_recorder_does_not_answer(recorder, program, blow):
    with recorder.start_recording(program("memory/resident.c"), options=GRAPH) as process:
        child = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        process.send_signal(blow)
        process.stdin.close()

        def has_ended():
            try:
                return Path(f"/proc/{child}/stat").read_text().split()[2] == "Z"
            except (FileNotFoundError, ProcessLookupError):
                return True

        try:
            wait_until(has_ended)
        finally:
            if not has_ended():
                os.kill(child, signal.SIGKILL)


def test_a_graph_needs_every_block(recorder):
    assert "every block" in recorder("true", options=["--heap-graph", "--heap=4k"], status=2).stderr
