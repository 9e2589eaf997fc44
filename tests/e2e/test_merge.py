"""Several profiles as one: tare merge, and reports on them or their folder."""

import gzip
import shutil
from collections import Counter

import made_ascend
import pytest
from harness import change, rows, stacks, tare, value
from made_cuda import Process
from made_hprof import OBJECT, Dump
from made_profile import MadeProfile, frame, random_profile

DENSE = ["sample", "span", "lane", "callsite", "frame", "string", "os_thread", "perf_sample"]


def made(folder, *seeds):
    return [random_profile(seed).write(folder / f"{seed}.tare") for seed in seeds]


def merge(folder, *profiles):
    tare("merge", "-o", folder / "merged.tare", *profiles)
    return folder / "merged.tare"


def assert_whole(profile):
    assert rows(profile, "PRAGMA foreign_key_check") == []
    for table in DENSE:
        assert value(profile, f"SELECT count(*) = coalesce(max(id) + 1, 0) FROM {table}"), table


def test_the_schema_names_the_table_of_every_id(tmp_path):
    """A merge moves only the ids that it knows of."""
    unexplained = """
        SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name GLOB '*_id'
          AND replace(c.name, '_id', '') IN (
              SELECT replace(name, 'os_', '') FROM sqlite_master WHERE type = 'table'
              UNION VALUES ('name'), ('parent'))
          AND c.name NOT IN (SELECT "from" FROM pragma_foreign_key_list(t.name))"""
    assert rows(*made(tmp_path, 1), unexplained) == [("callsite_total.callsite_id",)]


@pytest.mark.parametrize("seed", [1, 10, 20])
def test_stacks_add_up(tmp_path, seed):
    profiles = made(tmp_path, seed, seed + 1, seed + 2)
    expected = sum((stacks(profile) for profile in profiles), Counter())
    assert stacks(tmp_path) == expected
    assert stacks(merge(tmp_path, *profiles)) == expected


def test_a_recording_twice_has_every_row_twice_and_every_stack_once(recorder, program):
    options = ["--heap=all", "--os-calls", "--off-cpu", "--timeline"]
    recorder("sh", "-c", "ls /usr/bin | sort | wc", options=options)
    one, packed = recorder.profile, recorder.work / "packed.gz"
    packed.write_bytes(gzip.compress(one.read_bytes(), 1))
    both = merge(recorder.work, one, packed)
    assert_whole(both)
    for table in ("callsite", "frame", "mapping", "symbol", "string", "metric"):
        count = f"SELECT count(*) FROM {table}"
        assert 0 < value(both, count) <= value(one, count), table
    for query in (
        "SELECT pid, name FROM process WHERE pid",
        "SELECT tid, os_call.name, target, bytes, ts FROM os_call JOIN thread USING (utid)",
        "SELECT tid, state, ts, dur FROM thread_state JOIN thread USING (utid)",
        "SELECT pid, size FROM heap_profile_allocation JOIN process USING (upid)",
        "SELECT name, value FROM stats",
    ):
        assert Counter(rows(both, query)) == Counter(2 * rows(one, query)), query
    for metric in ("alloc", "off-cpu"):
        alone = stacks(one, "--metric", metric)
        assert alone and stacks(both, "--metric", metric) == alone + alone
    assert value(both, "SELECT count(*) = max(id) + 1 FROM heap_profile_allocation")


def test_labels_are_kept_and_a_build_is_one_binary_wherever_it_lay(tmp_path):
    for service, build in ("api", "ab"), ("db", "ab"), ("web", "cd"):
        profile = MadeProfile().add([frame("main", library=f"/{service}/app")])
        profile.build_ids[f"/{service}/app"] = build
        profile.write(
            tmp_path / f"{service}.tare",
            "INSERT INTO string VALUES (1, 'service')",
            f"INSERT INTO label VALUES (0, 1, '{service}', NULL)",
            "UPDATE source SET label_set_id = 0",
        )
    labelled = """
        SELECT string.value, label.value, callsite_id FROM sample
        JOIN os_thread ON os_thread.id = thread_id JOIN os_process ON os_process.id = process_id
        JOIN source ON source.id = source_id JOIN label ON set_id = source.label_set_id
        JOIN string ON string.id = key_id ORDER BY 2"""
    found = rows(merge(tmp_path, *sorted(tmp_path.iterdir())), labelled)
    assert found == [("service", "api", 0), ("service", "db", 0), ("service", "web", 1)]


def test_many_notes_on_one_topic_are_counted(tmp_path):
    for i in range(8):
        note = f"INSERT INTO note VALUES (0, 'rate', 'It ran at {i} Hz.')"
        MadeProfile().add("main").write(tmp_path / f"{i}.tare", note)
    said = tare("report", "top", tmp_path).stderr
    assert said.count("It ran at") == 5 and "4 Hz. The table note has 3 more like this." in said


def heap_graph(path, size):
    dump = Dump()
    node, last = dump.add_class("Node", next=OBJECT), 0
    for _ in range(size):
        last = dump.add(node, next=last)
    dump.root(last)
    return dump.save(path)


def test_merging_imports_equals_importing_together(tmp_path):
    files = [heap_graph(tmp_path / f"{size}.hprof", size) for size in (3, 5)]
    files += [made_ascend.job(rank == 6, rank).write(tmp_path / f"{rank}.db") for rank in (6, 14)]
    for file in files:
        tare("import", "-o", f"{file}.tare", file)
    together = tmp_path / "together.tare"
    tare("import", "-o", together, *files)
    merged = merge(tmp_path, *(f"{file}.tare" for file in files))
    assert_whole(merged)
    for table in (
        "graph",
        "graph_object",
        "heap_graph_reference",
        "device_task",
        "device_overlap",
        "collective_meeting",
        "slice",
        "flow",
        "(SELECT correlation, launch_id FROM device_work)",
        "(SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = opType)",
    ):
        query = f"SELECT * FROM {table}"
        assert Counter(rows(merged, query)) == Counter(rows(together, query)) != {}, table


def test_a_marker_keeps_what_is_known_of_it(tmp_path):
    profiles = [tmp_path / "first.tare", tmp_path / "second.tare"]
    for number, profile in enumerate(profiles):
        process = Process()
        with process.inside(profile.stem):
            process.launch("kernel", 10)
        tare("import", "-o", profile, process.write(tmp_path / "trace.json"))
        named = f"SELECT id, {number} FROM slice WHERE name = '{profile.stem}'"
        change(profile, f"INSERT INTO marker (span_id, range_id) {named}")
    ranges = "SELECT name, range_id FROM marker JOIN slice ON id = span_id ORDER BY range_id"
    assert rows(merge(tmp_path, *profiles), ranges) == [("first", 0), ("second", 1)]


def test_another_rate_is_weighed_at_the_first(tmp_path):
    (first,) = made(tmp_path, 3)
    slower = shutil.copy(first, tmp_path / "slower.tare")
    change(slower, "UPDATE metric SET period_ns = 3 * period_ns")
    alone = stacks(first)
    assert stacks(merge(tmp_path, first, slower)) == {key: 4 * alone[key] for key in alone}
    assert "different rates" in tare("report", "top", first, slower).stderr


def test_a_folder_gives_each_recording_once(tmp_path):
    profiles = made(tmp_path, 4, 5)
    shutil.copy(profiles[0], tmp_path / "4.tare.old")
    expected = stacks(merge(tmp_path, *profiles))
    assert stacks(tmp_path) == expected
    assert "merged.tare was passed over" in tare("report", "top", tmp_path).stderr
    for profile in profiles:
        profile.unlink()
    assert stacks(tmp_path) == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE sample SET callsite_id = 99999", "sample.callsite_id is 99999"),
        ("DROP TABLE reading; CREATE VIEW reading AS SELECT 1", "no table 'reading'"),
        ("PRAGMA user_version = 99", "newer tare"),
    ],
)
def test_a_damaged_profile_is_named_and_the_output_is_kept(tmp_path, damage, message):
    good, bad = made(tmp_path, 6, 7)
    change(bad, damage)
    before = merge(tmp_path, good).read_bytes()
    error = tare("merge", "-o", tmp_path / "merged.tare", good, bad, status=1).stderr
    assert str(bad) in error and message in error
    assert (tmp_path / "merged.tare").read_bytes() == before
