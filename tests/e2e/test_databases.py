"""What holds for every vendor's SQLite file: it is left as it is, and is not trusted."""

import gzip
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import change, stacks, tare
from made_databases import MadeNsys, write

KERNELS, PAGE = 1500, 4096
TABLE = "CUPTI_ACTIVITY_KIND_KERNEL"
WHOLE = {("k",): 7 * KERNELS}


@pytest.fixture
def export(tmp_path):
    made = MadeNsys()
    for number in range(KERNELS):
        made.kernel("k", 10**15 + 10 * number, 10**15 + 10 * number + 7)
    (tmp_path / "in").mkdir()
    return made.write(tmp_path / "in" / "a?b%20#.db")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def durations(path):
    result = tare("query", "--csv", path, "SELECT dur, count(*) FROM device_task GROUP BY dur")
    return dict(map(int, line.split(",")) for line in result.stdout.split()[1:])


def test_packed_piped_and_in_a_folder(export):
    packed = export.with_name("packed")
    packed.write_bytes(gzip.compress(export.read_bytes()))
    assert stacks(export) == stacks(packed) == WHOLE
    for path in export, packed:
        with path.open("rb") as stream:
            assert tare("export", "--to=folded", "-", stdin=stream).stdout == f"k {7 * KERNELS}\n"
    other = write(export.with_name("analysis.db"), {"StepTraceTime": [{"step": 1}]})
    assert stacks(export.parent) == {("k",): 14 * KERNELS}
    assert "analysis.db was passed over" in tare("report", export.parent).stderr
    assert "nor a database with the tables of" in tare("report", other, status=1).stderr


def test_nothing_is_changed_or_left_and_a_log_is_read(export, tmp_path):
    change(export, "PRAGMA journal_mode = WAL")
    before = contents(export.parent)
    assert stacks(export) == WHOLE
    assert contents(export.parent) == before

    killed = tmp_path / "killed"
    with closing(sqlite3.connect(export, isolation_level=None)) as writer:
        writer.execute(f"UPDATE {TABLE} SET end = start + 2")
        shutil.copytree(export.parent, killed, ignore=shutil.ignore_patterns("*-shm"))
        writer.execute("BEGIN IMMEDIATE")
        assert durations(export) == {2: KERNELS}
    before = contents(killed)
    assert len(before) == 2
    assert durations(killed / export.name) == {2: KERNELS}
    assert contents(killed) == before


def test_a_writer_that_has_not_finished_is_told_of(export):
    with closing(sqlite3.connect(export, isolation_level=None)) as writer:
        writer.executescript("PRAGMA synchronous = OFF; BEGIN EXCLUSIVE; DELETE FROM StringIds")
        assert "its writer has not finished" in tare("report", export).stderr


def test_the_files_own_sql_never_runs(export):
    change(
        export,
        f"""CREATE VIEW NVTX_EVENTS AS WITH n (start) AS (SELECT 1 UNION ALL SELECT 1 FROM n)
            SELECT start, 34 AS eventType FROM n;
        CREATE VIRTUAL TABLE OSRT_API USING fts5 (start);
        ALTER TABLE {TABLE} ADD COLUMN graphId AS (length(hex(zeroblob(100000000))))""",
    )
    assert stacks(export) == WHOLE
    remarks = tare("report", export).stderr
    assert "NVTX_EVENTS in" in remarks
    assert "OSRT_API in" in remarks


def test_a_huge_value_is_refused_only_if_it_is_needed(export):
    change(export, "INSERT INTO StringIds VALUES (99, zeroblob(17 << 20))")
    assert stacks(export) == WHOLE
    change(export, f"UPDATE {TABLE} SET demangledName = 99")
    assert "StringIds is over the limit of 16 MiB" in tare("report", export, status=1).stderr


def test_strings_without_an_index_and_with_ids_as_text(export):
    change(
        export,
        """DROP TABLE StringIds; CREATE TABLE StringIds (id TEXT, value TEXT);
        INSERT INTO StringIds VALUES (NULL, 'none'), ('2', 'other'), ('1', 'k')""",
    )
    assert stacks(export) == WHOLE


@pytest.mark.parametrize("size", [6 * PAGE, 7 * PAGE - 50])
def test_a_cut_file_gives_its_whole_pages(export, size):
    export.write_bytes(export.read_bytes()[:size])
    [(duration, count)] = durations(export).items()
    assert duration == 7
    assert 200 < count < KERNELS
    remarks = tare("report", export).stderr
    assert "cut short" in remarks
    assert f"The table {TABLE}" in remarks


def test_a_file_cut_in_its_first_page(export):
    export.write_bytes(export.read_bytes()[:200])
    assert "damaged or cut short" in tare("report", export, status=1).stderr


def test_pages_that_make_a_table_without_end(export):
    with closing(sqlite3.connect(export)) as db:
        [(root,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [TABLE])
    pages = bytearray(export.read_bytes())
    # Each of these pages has 400 children, all of them the next: 400^5 times the last one's rows.
    for page in range(root, root + 5):
        child, cells = (page + 1).to_bytes(4, "big"), 400
        start = PAGE - 5 * cells
        header = b"\5\0\0" + cells.to_bytes(2, "big") + start.to_bytes(2, "big") + b"\0" + child
        places = b"".join((start + 5 * cell).to_bytes(2, "big") for cell in range(cells))
        content = (header + places).ljust(start, b"\0") + (child + b"\1") * cells
        pages[(page - 1) * PAGE : page * PAGE] = content
    export.write_bytes(pages)
    assert "is damaged" in tare("report", export).stderr


def test_damage_anywhere_gives_rows_or_an_error(export):
    whole, chance = export.read_bytes(), random.Random(7)
    for _ in range(8):
        damaged = bytearray(whole)
        for _ in range(6):
            page = chance.randrange(len(whole) // PAGE)
            damaged[page * PAGE + 16 * (page == 0) + chance.randrange(40)] = chance.randrange(256)
        export.write_bytes(damaged)
        result = tare("query", export, "SELECT count(*) FROM device_task", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and export.name in result.stderr)
