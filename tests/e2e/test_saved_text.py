"""Text as people save it: packed, from PowerShell, or shaped by another tool."""

import bz2
import gzip
import json
import lzma
import shutil

import pytest
from harness import TARE, run, tare
from made_chrome import span, write

FOLDED = "main;hot_[j] 3\nmain;read 1\nmain;read_[k] 2\n"


@pytest.fixture
def folded(tmp_path):
    (tmp_path / "in.folded").write_text(FOLDED)
    return tmp_path / "in.folded"


def test_the_endings_of_folded_names_come_back_on_request(folded):
    assert tare("export", "--to", "folded-annotated", folded).stdout == FOLDED
    assert tare("export", "--to", "folded", folded).stdout == "main;hot 3\nmain;read 3\n"


def test_xz_whole_joined_cut_and_corrupt(tmp_path):
    def read(content, status=0):
        return tare("export", "--to", "folded", write(tmp_path / "in", content), status=status)

    lines = [f"main;f{number:04} {number * number + 1}\n" for number in range(3000)]
    packed = lzma.compress("".join(lines).encode("utf-16"), preset=1)
    assert read(packed).stdout == "".join(lines)
    joined = read(lzma.compress(b"a;b 1\n") + bytes(4) + lzma.compress(b"a;b 2\n"))
    assert (joined.stdout, joined.stderr) == ("a;b 3\n", "")
    cut = read(packed[: len(packed) // 2])
    assert "cut short" in cut.stderr and cut.stdout and "".join(lines).startswith(cut.stdout)
    assert "its xz data is corrupt" in read(packed[:-40] + bytes(40), status=1).stderr


def test_an_archive_is_named_for_what_it_is(folded, tmp_path_factory):
    out = tmp_path_factory.mktemp("packed")
    (out / "in.bz2").write_bytes(bz2.compress(FOLDED.encode()))
    assert "packed with bzip2" in tare("report", out / "in.bz2", status=1).stderr
    for kind, name in ("zip", "zip"), ("gztar", "tar"):
        archive = shutil.make_archive(out / "in", kind, folded.parent)
        assert f"it is a {name} archive; unpack it" in tare("report", archive, status=1).stderr


EVENTS = [span("work", f"step {number}", 10 * number, 5) for number in range(3)]
LINES = [json.dumps(event) for event in EVENTS]


@pytest.mark.parametrize(
    ("text", "steps", "warning"),
    [
        ("\n".join(LINES), "012", None),
        (",\r\n".join(LINES) + ",\r\n", "012", None),
        ("\n".join(json.dumps(event, indent=2) for event in EVENTS), "012", None),
        ("\n".join([LINES[0], LINES[1].replace("step", '"'), LINES[2]]), "02", "line 2"),
        ("\n".join(LINES)[:-9], "01", "cut short"),
    ],
    ids=["lines", "commas", "jq", "damaged", "cut"],
)
def test_trace_events_without_an_array(tmp_path, text, steps, warning):
    query = "SELECT group_concat(substr(name, 6), '') FROM (SELECT name FROM slice ORDER BY ts)"
    result = tare("query", "--csv", write(tmp_path / "trace", text), query)
    assert result.stdout.split()[-1] == steps
    assert warning in result.stderr if warning else not result.stderr


SQL = "-- a comment\nSELECT 'é' AS letter,\n  sum(weight) FROM sample;\n"


@pytest.mark.parametrize(
    "content",
    [
        SQL.replace("\n", "\r\n").encode("utf-16"),
        SQL.replace("\n", "\r").encode("utf-8-sig"),
        gzip.compress(SQL.encode()),
    ],
    ids=["powershell", "cr", "gzip"],
)
def test_sql_on_standard_input(folded, tmp_path, content):
    (tmp_path / "query.sql").write_bytes(content)
    with open(tmp_path / "query.sql") as script:
        result = run(TARE, "query", "--csv", folded, stdin=script, encoding="utf-8")
    assert result.stdout.splitlines()[1] == "é,6"
