"""The reports, views and flame graphs of heap graphs."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import BUILD, report, rows, run, stacks, tare
from made_hprof import OBJECT, Dump

# A global holds a list that holds a buffer. Another points into a block. A pair that points at each
# other is lost, with a buffer of its own, and so is a block that points at the global's buffer.
NATIVE = """
graph 77 5 native
class List
class buffer:12
class Pair
object 0 0 16
object 1 1 100
object 2 1 200
object 3 1 400
object 4 2 32
object 5 2 32
object 6 0 16
edge 4 5 0 0
edge 5 4 0 0
edge 5 3 8 1
edge 0 1 8 0
edge 6 1 8 0
root 0 0 g_list
root 2 1 g_cursor
"""


def made(folder, text):
    run(BUILD / "tests" / "graph_driver", folder / "profile.tare", input=text)
    return folder / "profile.tare"


def flame(profile, columns, upid, ts, more=""):
    sql = f"""SELECT {columns} FROM experimental_flamegraph
              WHERE profile_type = 'graph' AND upid = {upid} AND ts = {ts} {more}"""
    return [tuple(row.values()) for row in json.loads(tare("query", "--json", profile, sql).stdout)]


@pytest.fixture
def native(tmp_path):
    return made(tmp_path, NATIVE)


def test_leaks_are_told_from_what_is_reachable(native):
    keys = ["state", "class", "objects", "self_size", "retained_size"]
    assert [tuple(row[key] for key in keys) for row in report("retained", native)] == [
        ("definitely lost", "Pair", 1, 32, 464),
        ("definitely lost", "List", 1, 16, 16),
        ("indirectly lost", "Pair", 1, 32, 432),
        ("indirectly lost", "buffer:12", 1, 400, 400),
        ("possibly lost", "buffer:12", 1, 200, 200),
        ("still reachable", "List", 1, 16, 116),
        ("still reachable", "buffer:12", 1, 100, 100),
    ]
    assert "Definitely lost  48 B in 2 blocks" in tare("report", native).stdout
    assert [row["object"] for row in report("retained", "--objects", native)] == [4, 6, 3, 2, 0, 1]
    lost = {("Pair",): 64, ("Pair", "buffer:12"): 400, ("List",): 16}
    assert stacks(native, "--metric", "lost") == lost
    assert stacks(native, "--metric", "retained-count", "--focus", "List").total() == 2


def test_why_shows_each_way_that_a_class_is_held(native):
    steps = report("why", "buffer", native)
    assert [(step["path"], step["object"], step["through"]) for step in steps] == [
        (1, 4, None),
        (1, 5, "+0"),
        (1, 3, "+8 (interior)"),
        (2, 2, "global: g_cursor (interior)"),
        (3, 0, "global: g_list"),
        (3, 1, "+8"),
    ]
    assert steps[0]["path_percent"] == pytest.approx(100 * 400 / 700)
    assert report("why", "0x2010", native) == report("why", 1, native)
    assert "Retained by  0, List" in tare("report", "why", 1, native).stdout
    assert tare("report", "why", 1, "--csv", native).stdout.count("\n") == 3


def test_each_level_of_dominators_adds_up(native):
    def level(*arguments):
        keys = ["object", "retained_size", "retained_objects", "through"]
        return [tuple(row[key] for key in keys) for row in report("dominators", *arguments, native)]

    assert level() == [
        (4, 464, 3, None),
        (2, 200, 1, "global: g_cursor (interior)"),
        (0, 116, 2, "global: g_list"),
        (6, 16, 1, None),
    ]
    assert level("-n", 1) == [(4, 464, 3, None), (None, 332, 4, None)]
    assert level(4) == [(5, 432, 2, "+0")]
    assert level(3) == []


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["why", "Lsit"], 1, "did you mean 'List'"),
        (["why", "99"], 1, "no object 99"),
        (["why", "0x2064"], 1, "no object at 0x2064"),
        (["dominators", "List"], 2, "no id of an object"),
        (["why"], 2, "why OBJECT|CLASS"),
        (["retained", "--process", "78"], 1, "'78' has no heap graph"),
        (["retained", "--thread", "1"], 2, "--thread does not apply"),
        (["top", "--by", "thread"], 2, "no thread"),
        (["asm", "List"], 2, "no instructions"),
    ],
)
def test_wrong_questions(native, arguments, status, complaint):
    assert complaint in tare("report", *arguments, native, status=status).stderr


def test_perfettos_columns(native):
    def columns(view):
        return " ".join(row[1] for row in rows(native, f"PRAGMA table_info({view})"))

    assert columns("heap_graph_class") == (
        "id type name deobfuscated_name location superclass_id classloader_id kind"
    )
    assert columns("heap_graph_object") == (
        "id type upid graph_sample_ts self_size native_size reference_set_id reachable type_id "
        "root_type root_distance"
    )
    assert columns("heap_graph_reference") == (
        "id type reference_set_id owner_id owned_id field_name field_type_name "
        "deobfuscated_field_name"
    )
    references = "SELECT id, reference_set_id, owner_id, owned_id FROM heap_graph_reference"
    expected = [(0, 0, 4, 5), (1, 1, 5, 4), (2, 1, 5, 3), (3, 3, 0, 1), (4, 4, 6, 1)]
    assert rows(native, references) == expected


def test_the_flame_graph_follows_shortest_paths_in_interleaved_dumps(tmp_path):
    """Both children of the root lead to the leaf, and the first by id gets it."""
    first = ["graph 1 10 java", "class Root", "class a Left", "class Right", "class Leaf"]
    first += [f"object {2 * i} {i} {10**i}" for i in range(4)]
    first += ["edge 0 2 0 0", "edge 0 1 1 0", "edge 2 3 0 0", "edge 1 2 0 0", "edge 1 3 1 0"]
    second = ["graph 2 10 java", "class Other", "object 1 0 7", "object 3 0 7", "edge 0 1 0 0"]
    profile = made(tmp_path, "\n".join([*first, "root 0 0", *second, "root 0 0"]))
    assert flame(profile, "name, map_name, size, cumulative_size, parent_id", 1, 10) == [
        ("Root [ROOT_GLOBAL]", "JAVA", 1, 1111, None),
        ("Left", "JAVA", 10, 1010, 0),
        ("Leaf", "JAVA", 1000, 1000, 1),
        ("Right", "JAVA", 100, 100, 0),
    ]
    assert flame(profile, "cumulative_size", 1, 10, "AND focus_str = 'right'") == [(101,), (100,)]
    assert flame(profile, "depth, cumulative_size", 2, 10) == [(0, 14), (1, 7)]
    assert flame(profile, "name", 2, 11) == []
    assert stacks(profile)["Root", "Leaf"] == 1000
    assert report("retained", "--process", 2, profile)[0]["class"] == "Other"


def test_a_deep_list_is_folded_everywhere(tmp_path):
    depth, dump = 10_000, Dump()
    classes = [dump.add_class(name, 16, next=OBJECT) for name in ["Odd", "Even"]]
    head = 0
    for i in range(depth):
        head = dump.add(classes[i % 2], next=head)
    dump.root(head)
    tare("import", dump.save(tmp_path / "list.hprof"), cwd=tmp_path)
    profile = tmp_path / "profile.tare"
    steps = report("why", 0, profile)
    assert len(steps) < 12
    assert (steps[0]["step"], steps[-1]["step"]) == (0, depth - 1)
    assert {step["path"] for step in report("why", "Odd", profile)} == {1}
    assert [row["retained_size"] for row in report("retained", profile)[:2]] == [
        16 * depth,
        16 * (depth - 1),
    ]
    assert max(map(len, stacks(profile))) == 3
    assert flame(profile, "max(depth), max(cumulative_count)", 1, 10**9) == [(depth - 1, depth)]


def test_a_path_in_a_circle_is_refused(native):
    with closing(sqlite3.connect(native)) as db, db:
        db.execute("UPDATE graph_object SET path_reference_id = 1 WHERE id = 4")
    assert "is damaged" in tare("report", "why", 3, native, status=1).stderr
