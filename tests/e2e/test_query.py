"""`tare query`: formats, safety, the shell, and the flame graph table."""

import csv
import io
import json
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest
from harness import TARE, tare
from made_profile import START, Call, MadeProfile, query, random_profile
from terminal import Terminal

COUNT_TO = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "


@pytest.fixture
def profile(work):
    return MadeProfile().add("main work").add("main").write(work / "p.tare")


def raw_csv(profile, sql):
    return subprocess.run([TARE, "query", "--csv", profile, sql], capture_output=True).stdout


def test_json_values_are_exact(profile):
    sql = """SELECT 9223372036854775807 a, -9007199254740993 b, 0.1 + 0.2 c, 2.0 d, NULL e, 9e999 f,
        x'00ff' g, '"\\' || char(10, 0, 27, 128512) h, CAST(x'61ffeda080c0af' AS TEXT) i, 1 a"""
    [row] = json.loads(subprocess.check_output([TARE, "query", "--json", profile, sql]).decode())
    assert list(row) == [*"abcdefghi", "a:1"]
    assert list(row.values())[:6] == [2**63 - 1, -(2**53) - 1, 0.1 + 0.2, 2.0, None, float("inf")]
    assert list(row.values())[6:] == ["00ff", '"\\\n\0\x1b😀', "a" + "\ufffd" * 6, 1]
    assert isinstance(row["d"], float)


def test_csv_is_rfc_4180(profile):
    sql = """SELECT NULL "a,b", '' c, 'x"y' d, 'p' || char(10) || 'q' e, -9223372036854775807 f"""
    assert raw_csv(profile, sql) == b'"a,b",c,d,e,f\r\n,"","x""y","p\nq",-9223372036854775807\r\n'
    assert raw_csv(profile, "SELECT 1 a WHERE 0") == b"a\r\n"


def test_csv_defuses_formulas_and_nothing_else(profile):
    formulas = ["=1+1", "=A1", "@SUM(A1)", "+cmd|' /C x'!A0", "-2+3*f(1)", "\t=x()", " =x()"]
    ordinary = ["-5", "-1.5e+3", "-", "--sampler timer -F 99", "-bash", "a=b(c)", "@plt", "="]
    values = ",".join("('{}')".format(text.replace("'", "''")) for text in formulas + ordinary)
    rows = list(csv.reader(io.StringIO(raw_csv(profile, f"VALUES {values}").decode())))
    assert [row[0] for row in rows[1:]] == ["'" + text for text in formulas] + ordinary


def test_long_results_come_whole(profile):
    sql = COUNT_TO.format(2500) + "SELECT i FROM n"
    assert query(profile, sql) == [{"i": i} for i in range(1, 2501)]
    for options in [], ["--csv"]:
        assert tare("query", *options, profile, sql).stdout.split() == [
            "i",
            *map(str, range(1, 2501)),
        ]


def test_scripts(profile):
    script = "-- note\r\nCREATE TEMP VIEW v AS SELECT 1 a;\r\nSELECT * FROM v; SELECT 2 b; -- end"
    assert query(profile, script) == [{"a": 1}, {"b": 2}]
    piped = tare("query", "--json", profile, input="\ufeff" + script)
    assert json.loads(piped.stdout) == [{"a": 1}, {"b": 2}]
    assert query(profile, "SELECT 1 WHERE 0") == []


def test_an_error_names_its_place_and_stops_the_script(profile):
    result = tare("query", "--json", profile, "\nSELECT nothing_here; SELECT 2", status=1)
    assert "line 2" in result.stderr
    assert "no such column: nothing_here" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM sample",
        "CREATE TABLE t (a)",
        "PRAGMA query_only = 0; PRAGMA user_version = 5",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "SELECT load_extension('absent')",
    ],
)
def test_queries_write_nothing(profile, sql):
    before = profile.read_bytes()
    tare("query", profile, sql, cwd=profile.parent, status=1)
    assert profile.read_bytes() == before
    assert list(profile.parent.iterdir()) == [profile]


def enter(shell, line):
    """What the shell prints up to its next prompt."""
    shell.type(line + "\n")
    return shell.expect("tare> ")


def test_shell(profile, work):
    with Terminal("query", profile, XDG_STATE_HOME=str(work / "state")) as shell:
        shell.expect("tare> ")
        assert "perf_sample" in enter(shell, ".tables")
        assert "CREATE VIEW thread" in enter(shell, ".schema thread")
        assert ".quit" in enter(shell, ".help")
        assert "unknown command" in enter(shell, ".nonsense")
        assert "no such table" in enter(shell, "SELECT * FROM absent;")

        shell.type("SELECT 'half\n")
        shell.expect("... ")
        shell.wait_until_idle()
        shell.type("\x03")
        shell.expect("tare> ")

        shell.type("SELECT 'star' || 'ted'; " + COUNT_TO.format("9e99") + "SELECT max(i) FROM n;\n")
        shell.expect("started")
        shell.type("\x03")
        assert "cancelled" in shell.expect("tare> ")

        shell.type("SELECT 1111 *\n")
        shell.expect("... ")
        assert "7777" in enter(shell, "7;")
        shell.type(".quit\n")
        shell.finish()
    with Terminal("query", profile, XDG_STATE_HOME=str(work / "state")) as shell:
        shell.expect("tare> ")
        shell.wait_until_idle()
        shell.type("\x10\x10\n")  # Ctrl-P goes back through the history.
        shell.expect("7777")
        shell.expect("tare> ")
        shell.wait_until_idle()
        shell.type("\x04")
        shell.finish()


FLAME = "FROM experimental_flamegraph WHERE profile_type = 'perf'"


def test_the_shell_follows_a_profile_that_grows(profile, work):
    sql = f"SELECT 'got' || group_concat(name) {FLAME} AND upid = 1 AND ts > 0;"
    with Terminal("query", profile, XDG_STATE_HOME=str(work)) as shell:
        shell.expect("tare> ")
        shell.type(sql + "\n")
        shell.expect("gotmain,work")
        with closing(sqlite3.connect(profile)) as db, db:
            db.execute("INSERT INTO callsite VALUES (2, 1, 0, 2)")
        shell.type(sql + "\n")
        shell.expect("gotmain,work,main")


def perfetto_paths(sample):
    """The (name, map_name) of each node from the root, by Perfetto's rules."""
    return tuple(
        (call.name, item.library)
        for item in sample.stack
        for call in item.calls or [Call(item.symbol or "")]
    )


@pytest.mark.parametrize(
    ("where", "passes", "focus"),
    [
        ("upid = 1 AND ts >= 0", lambda s: s.thread[0] == 10, ""),
        ("upid_group = '1, 2' AND ts < 9e99", lambda s: True, ""),
        (
            f"upid = (SELECT upid FROM process WHERE pid = 20) AND ts > {START + 20_000_000}"
            f" AND ts <= {START + 2_000_000_000} AND ts < {START * 2}.5",
            lambda s: s.thread[0] == 20 and 2e7 < s.ts - START <= 2e9,
            "",
        ),
        ("upid = 1 AND ts >= 0 AND focus_str = 'AW'", lambda s: s.thread[0] == 10, "aw"),
    ],
)
def test_flamegraph_follows_perfetto(work, where, passes, focus):
    made = random_profile(3)
    own = Counter(perfetto_paths(sample) for sample in made.samples if passes(sample))
    whole_paths = map(perfetto_paths, made.samples)
    nodes = {path[:end] for path in whole_paths for end in range(1, len(path) + 1)}
    focused = {path for path in nodes if any(focus in name for name, _ in path)}
    kept = {path[:end] for path in focused for end in range(1, len(path) + 1)}
    assert len(kept) > 10
    total = Counter()
    for path in kept:
        total.update({path[:end]: own[path] for end in range(1, len(path) + 1)})

    paths, found = {None: ()}, {}
    for index, row in enumerate(
        query(made.write(work / "p.tare"), f"SELECT * {FLAME} AND {where}")
    ):
        path = paths[index] = (*paths[row["parent_id"]], (row["name"], row["map_name"]))
        assert (row["id"], row["depth"]) == (index, len(path) - 1)
        assert (row["size"], row["cumulative_size"]) == (row["count"], row["cumulative_count"])
        found[path] = row["count"], row["cumulative_count"]
    assert len(found) == len(paths) - 1
    assert found == {path: (own[path], total[path]) for path in kept}


def test_extract_arg(work):
    keys = "INSERT INTO string VALUES (9000, 'size'), (9001, 'path'), (9002, 'share')"
    labels = """INSERT INTO label (set_id, key_id, value)
                VALUES (1, 9000, 1 << 60), (1, 9001, 'a'), (2, 9000, 7), (2, 9002, 0.5)"""
    profile = MadeProfile().add("main").write(work / "labels.tare", keys, labels)
    sql = """SELECT extract_arg(column1, 'size') AS size, extract_arg(column1, column2) AS other
             FROM (VALUES (1, 'path'), (2, 'share'), (2, 'path'), (3, 'size'), (NULL, 'size'))"""
    found = [(row["size"], row["other"]) for row in query(profile, sql)]
    assert found == [(1 << 60, "a"), (7, 0.5), (7, None), (None, None), (None, None)]
    wrong = tare("query", profile, "SELECT extract_arg('size', 1)", status=1)
    assert "takes an arg_set_id" in wrong.stderr


def test_flamegraph_columns(profile):
    sql = f"SELECT * {FLAME} AND upid = 1 AND ts > 0".replace("graph ", "graph_nodes ")
    row = query(profile, sql)[0]
    assert " ".join(row) == (
        "id type depth name map_name count cumulative_count size cumulative_size alloc_count"
        " cumulative_alloc_count alloc_size cumulative_alloc_size parent_id source_file line_number"
        " upid_group"
    )
    assert row["type"] == "experimental_flamegraph_nodes"
    hidden = query(profile, f"SELECT ts, upid, profile_type {FLAME} AND upid = 1 AND ts > 0")
    assert hidden[0] == {"ts": START, "upid": 1, "profile_type": "perf"}
    assert query(profile, f"SELECT * {FLAME} AND upid = 7 AND ts > 0") == []
    assert query(profile, f"SELECT * {FLAME} AND upid = NULL AND ts > 0") == []


def test_flamegraph_takes_values_from_other_tables(work):
    made = random_profile(4)
    profile = made.write(work / "p.tare")
    counts = Counter(sample.thread[0] for sample in made.samples if sample.stack)
    expected = [{"pid": pid, "n": counts[pid]} for pid in (10, 20)]
    correlated = f"""SELECT pid, (SELECT sum(count) {FLAME} AND upid = p.upid AND ts >= p.pid) n
        FROM process p WHERE pid > 0"""
    joined = """SELECT pid, sum(cumulative_count) n FROM experimental_flamegraph f JOIN process p
        ON f.upid = p.upid WHERE profile_type = 'perf' AND f.ts > 0 AND (depth = 0 OR f.id < 0)
        GROUP BY pid"""
    assert query(profile, correlated) == query(profile, joined) == expected
    with_parents = f"""WITH f AS NOT MATERIALIZED (SELECT * {FLAME} AND upid = 1 AND ts > 0)
        SELECT count(*) - (SELECT count(parent_id) FROM f) missing, max(c.depth - p.depth) step
        FROM f c JOIN f p ON p.id = c.parent_id"""
    assert query(profile, with_parents) == [{"missing": 0, "step": 1}]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("1", "needs profile_type, upid and ts"),
        ("profile_type = 'perf' AND upid = 1", "needs profile_type, upid and ts"),
        ("profile_type = 'perf' AND upid = 1 AND ts = 5", "not with ="),
        ("profile_type = 'perf' AND upid_group = 'x' AND ts > 5", "not a list"),
        ("profile_type = 'graph' AND upid = 1 AND ts >= 5", "ts = graph_sample_ts"),
        ("profile_type = 'other' AND upid = 1 AND ts = 5", "unknown profile_type"),
    ],
)
def test_flamegraph_errors(profile, where, message):
    sql = f"SELECT * FROM experimental_flamegraph WHERE {where}"
    assert message in tare("query", profile, sql, status=1).stderr
