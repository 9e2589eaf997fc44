"""Text as people save it: packed, from PowerShell, or shaped by another tool."""

import gzip

import pytest
from harness import TARE, run, tare

FOLDED = "main;hot_[j] 3\nmain;read 1\nmain;read_[k] 2\n"


@pytest.fixture
def folded(tmp_path):
    (tmp_path / "in.folded").write_text(FOLDED)
    return tmp_path / "in.folded"


def test_the_endings_of_folded_names_come_back_on_request(folded):
    assert tare("export", "--to", "folded-annotated", folded).stdout == FOLDED
    assert tare("export", "--to", "folded", folded).stdout == "main;hot 3\nmain;read 3\n"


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
