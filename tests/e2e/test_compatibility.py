"""The two promises: files of every release open whole, and what was offered stays on offer."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import interface
import pytest
from harness import BUILD, TARE, rows, run, stacks, tare, value
from releases import CALLS, RELEASES, ask, read_answers, unpack

LATER_TARE = BUILD / "tests" / "later_tare"
RELATIONS = """SELECT t.name, json_group_array(c.name)
               FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'cache_*' GROUP BY t.name"""
DEFINITIONS = "SELECT name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'cache_*'"
CHANGED_SCHEMA = (
    "a released step of the schema has changed; add a step instead."
    " If this version is not released yet, run scripts/compatibility fixtures"
)

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
now_and_later = pytest.mark.parametrize("program", [TARE, LATER_TARE], ids=["now", "later"])


@pytest.fixture
def files(release, tmp_path):
    return unpack(release, tmp_path)


@pytest.mark.timed  # its servers have time limits
@pytest.mark.repetitive
def test_the_interface_is_the_promised_one(tmp_path):
    offered, promised = interface.offered(unpack(RELEASES[-1], tmp_path)), interface.promised()
    gone, new = sorted(promised - offered), sorted(offered - promised)
    assert not gone, "a release promised these:\n" + "\n".join(gone)
    assert not new, "add these by running scripts/compatibility add:\n" + "\n".join(new)


def test_every_view_and_route_is_asked():
    promises = (BUILD / "reference" / "promises.txt").read_text()
    asked = {call.split()[1] for call in CALLS}
    assert set(re.findall(r"^choice report (\S+)$", promises, re.M)) <= asked
    paths = [request.split("?")[0] for some in interface.REQUESTS.values() for request in some]
    asked = {*paths, *(path.split("/")[0] + "/" for path in paths)}
    assert set(re.findall(r"^route /api/([\w/]+)$", promises, re.M)) <= asked


def content(database):
    """Each relation's columns, and its rows as Python's own SQLite reads them."""
    found = {}
    with closing(sqlite3.connect(database)) as db:
        for name, columns in db.execute(RELATIONS).fetchall():
            listed = ", ".join(f'"{column}"' for column in json.loads(columns))
            found[name] = listed, Counter(db.execute(f"SELECT {listed} FROM {name}"))
    return found


@each_release
def test_every_row_of_a_profile_outlasts_a_migration(files):
    for profile in files.glob("*.tare"):
        before, expected = profile.read_bytes(), content(profile)
        script = "".join(
            f"SELECT '{name}' AS of_table, {columns} FROM {name};"
            for name, (columns, its_rows) in expected.items()
            if its_rows
        )
        found = {name: Counter() for name in expected}
        for row in json.loads(run(LATER_TARE, "query", "--json", profile, input=script).stdout):
            found[row.pop("of_table")][tuple(row.values())] += 1
        for name, (_, its_rows) in expected.items():
            assert found[name] == its_rows, f"{name} of {profile.name}"
        assert profile.read_bytes() == before


def without_comments(definitions):
    return {name: re.sub(r"--.*|\s", "", sql) for name, sql in definitions}


@each_release
def test_an_old_file_comes_to_have_the_schema_of_a_new_one(files):
    tare("import", "-o", "new", "-", input="main 1\n", cwd=files)
    upgraded = [row.values() for row in ask(f'query recorded.tare "{DEFINITIONS}"', files)]
    new = rows(files / "new", DEFINITIONS)
    assert without_comments(upgraded) == without_comments(new), CHANGED_SCHEMA

    for database in "bench.db", "new.db":
        ask(f"bench --db {database} -w 0 -r 1 -N true", files)
    upgraded, new = rows(files / "bench.db", DEFINITIONS), rows(files / "new.db", DEFINITIONS)
    assert without_comments(upgraded) == without_comments(new), CHANGED_SCHEMA


def check_answers(release, files, program, chosen=lambda call: True):
    for call, (count, kept) in read_answers(release).items():
        if chosen(call):
            found = ask(call, files, program)
            advice = f"tare {call}: if the old answer was wrong, run scripts/compatibility answers"
            assert len(found) == count, advice
            for row, expected in zip(found, kept, strict=False):
                assert {key: row.get(key) for key in expected} == pytest.approx(expected), advice


@each_release
def test_reports_answer_as_the_release_did(release, files):
    check_answers(release, files, TARE)


@each_release
def test_and_so_they_do_after_a_migration(release, files):
    commands = ("report summary", "report what-if", "diff", "bench")
    check_answers(release, files, LATER_TARE, lambda call: call.startswith(commands))
    found = ask("query recorded.tare 'SELECT later FROM metric'", files, LATER_TARE)
    assert {"later": "cpu"} in found


@each_release
def test_the_figures_are_those_that_the_programs_were_built_to_have(files):
    def column(call, key, wanted):
        return {row[key]: row[wanted] for row in ask(call, files)}

    stages = column("query recorded.tare 'SELECT * FROM stage_summary'", "path", "calls")
    assert stages == {f"request{part}": 20 for part in ["", "/parse", "/remember", "/format"]}
    leaked = Counter()
    for stack, size in stacks(files / "recorded.tare", "--metric", "leaked").items():
        leaked.update(dict.fromkeys(stack, size))
    assert (leaked["lose"], leaked["remember"]) == (3 * 1000, 20 * 400)
    assert column("report calls recorded.tare", "name", "bytes")["write"] == 20 * 5
    overlap = column("query cuda.tare 'SELECT * FROM device_overlap'", "rank", "computing_ns")
    assert overlap == {0: 3 * 200_000, 1: 3 * 500_000}
    assert sum(stacks(files / "android.tare", "--metric", "alloc").values()) == 4096


@each_release
@now_and_later
def test_old_profiles_merge(files, program):
    profiles = sorted(files.glob("*.tare"))
    run(program, "merge", "-o", files / "merged", *profiles)
    tables = "source sample span reading heap_change graph_object device_work causal_experiment"
    for table in tables.split():
        sql = f"SELECT count(*) FROM {table}"
        assert value(files / "merged", sql) == sum(value(one, sql) for one in profiles), table


@each_release
def test_old_profiles_export(files):
    def exported(name, kind):
        tare("export", "--to", kind, "-o", f"{name}.{kind}", f"{name}.tare", cwd=files)
        return f"{name}.{kind}"

    def through(file, sql):
        return ask(f'query {file} "{sql}"', files)

    samples = stacks(files / "recorded.tare")
    for kind in "folded", "pprof":
        assert stacks(files / exported("recorded", kind)) == samples
    for kind in "svg", "speedscope":
        assert "parse" in (files / exported("recorded", kind)).read_text()
    parses = "SELECT count(*) AS count FROM slice WHERE name = 'parse'"
    for kind in "perfetto", "chrome":
        assert through(exported("recorded", kind), parses) == [{"count": 20}]
    overlap = "SELECT rank, computing_ns FROM device_overlap ORDER BY rank"
    assert through(exported("cuda", "ascend"), overlap) == through("cuda.tare", overlap)
    for kind in "coz", "coz-jsonl", "rocprofsys":
        found = through(exported("causal", kind), "SELECT selection FROM causal_experiment")
        assert any("parse" in str(row) or "app.c" in str(row) for row in found)


@each_release
def test_a_command_that_writes_migrates_a_profile_in_place(files):
    profile = files / "cuda.tare"
    tasks, version = (
        rows(profile, "SELECT * FROM device_task"),
        value(profile, "PRAGMA user_version"),
    )
    run(LATER_TARE, "report", "what-if", "--save", profile)
    assert value(profile, "PRAGMA user_version") > version
    assert value(profile, "SELECT count(*) FROM causal_prediction") > 0
    assert rows(profile, "SELECT * FROM device_task") == tasks


@each_release
@now_and_later
def test_runs_are_added_to_an_old_benchmark_database(files, program):
    database = files / "bench.db"
    before = content(database)
    ask("bench --db bench.db -w 0 -r 2 -N true", files, program)
    del before["benchmark_format"]
    for name, (columns, old_rows) in before.items():
        assert not old_rows - Counter(rows(database, f"SELECT {columns} FROM {name}")), name
    runs = "SELECT count(*) FROM benchmark_metrics"
    assert value(database, runs) == before["benchmark_metrics"][1].total() + 2
    if program == LATER_TARE:
        assert ("old",) in rows(database, "SELECT later FROM benchmark_sitting")


@pytest.mark.repetitive
def test_the_files_of_a_later_release_are_refused_and_left_alone(tmp_path):
    unpack(RELEASES[-1], tmp_path)
    run(LATER_TARE, "import", "-o", "later.tare", "-", input="main 1\n", cwd=tmp_path)
    ask("bench --db later.db -w 0 -r 1 -N true", tmp_path, LATER_TARE)
    before = {path: path.read_bytes() for path in tmp_path.glob("later.*")}
    calls = [
        "report later.tare",
        "query later.tare .tables",
        "export --to folded later.tare",
        "diff cuda.tare later.tare",
        "merge -o merged cuda.tare later.tare",
        "symbolize later.tare",
        "view -o page.html later.tare",
        "bench --db later.db true",
        "bench history --db later.db",
        "bench send --from later.db --db bench.db",
        "view -o page.html later.db",
    ]
    for call in calls:
        message = tare(*call.split(), cwd=tmp_path, status=1).stderr
        assert re.search(r"later\.(tare|db) .*newer tare", message), call
    assert {path: path.read_bytes() for path in tmp_path.glob("later.*")} == before
