"""Reads what the comments of a schema's .sql files say of its tables, views and columns.

The comment right above a CREATE says what a row is. A column's meaning is the first of:
1. the comment after it, with those on the lines that follow before the next column;
2. a line `--   NAME, NAME: meaning` above the CREATE, in which a name may have a `*`;
3. such a line in the comment that opens the file, or else the one that opens an earlier file;
4. in a view, that of the column of this name, or of the one renamed to it, in what it selects from.
A column that REFERENCES a table needs none.
"""

import re
import sqlite3
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

Glossary = list[tuple[str, str]]  # patterns of names, and their meanings


@dataclass
class Column:
    name: str
    type: str = ""
    meaning: str = ""
    refers_to: str = ""


@dataclass
class Relation:
    name: str
    is_view: bool
    meaning: str
    columns: list[Column]
    values: list[tuple[int, str]]  # of an enumeration


@dataclass
class Chapter:
    path: Path
    title: str
    paragraphs: list[str]
    relations: list[Relation] = field(default_factory=list)


STATEMENT = re.compile(
    r"((?:^--.*\n)*)^(CREATE (TABLE|VIEW) (?:IF NOT EXISTS )?(\w+)(?:--.*|[^;])*;)", re.MULTILINE
)


def read_comment(comment: str) -> tuple[list[str], Glossary]:
    """Its paragraphs, and its lines about columns."""
    text = re.sub(r"^-- ?", "", comment, flags=re.MULTILINE)
    text = re.sub(r"\n {3,}", " ", text)
    entry = re.compile(r"^  (\S.*?): (.*)\n", re.MULTILINE)
    glossary = [
        (name, meaning) for names, meaning in entry.findall(text) for name in names.split(", ")
    ]
    paragraphs = [" ".join(part.split()) for part in entry.sub("", text).split("\n\n")]
    return [paragraph for paragraph in paragraphs if paragraph], glossary


def look_up(glossary: Glossary, name: str) -> str:
    return next((meaning for pattern, meaning in glossary if fnmatchcase(name, pattern)), "")


def comments_after_columns(statement: str) -> dict[str, str]:
    comments: dict[str, str] = {}
    name = ""
    for line in statement.splitlines()[1:]:
        code, _, comment = line.partition("--")
        if code.strip():
            name = code.split()[0].strip('",')
        # One that starts where a column would is a heading, for the reader of the file.
        if comment and not line.startswith("    --"):
            comments[name] = f"{comments.get(name, '')} {comment.strip()}".strip()
    return comments


class Schema:
    """SQLite itself runs the files, and says which columns there are."""

    def __init__(self, paths: list[Path]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.glossary: Glossary = []
        self.known: dict[str, Relation] = {}
        self.chapters = [self.read_file(path) for path in paths]

    def read_file(self, path: Path) -> Chapter:
        text = path.read_text()
        self.db.executescript(text)
        paragraphs, glossary = read_comment(text[: text.index("\n\n") + 1])
        self.glossary = glossary + self.glossary
        title, _, rest = re.sub(r"^Format version \d+: ", "", paragraphs[0]).partition(".")
        chapter = Chapter(path, title, [part for part in [rest.strip(), *paragraphs[1:]] if part])
        for comment, statement, kind, name in STATEMENT.findall(text):
            self.known[name] = self.read_relation(name, kind == "VIEW", comment, statement)
            chapter.relations.append(self.known[name])
        return chapter

    def read_relation(self, name: str, is_view: bool, comment: str, statement: str) -> Relation:
        paragraphs, glossary = read_comment(comment)
        own = {} if is_view else comments_after_columns(statement)
        keys = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
        references = dict(self.db.execute(keys, [name]))
        columns = []
        for word, kind in self.db.execute("SELECT name, type FROM pragma_table_xinfo(?)", [name]):
            column = Column(word, "" if is_view else kind, refers_to=references.get(word, ""))
            column.meaning = own.get(word) or look_up(glossary, word)
            if not column.meaning and not column.refers_to:
                column.meaning = look_up(self.glossary, word)
            if not column.meaning and is_view:
                column = replace(self.origin_of(word, statement), name=word, type="")
            columns.append(column)
        is_enumeration = name.startswith("enum_")
        values = self.db.execute(f"SELECT * FROM {name}").fetchall() if is_enumeration else []
        return Relation(name, is_view, " ".join(paragraphs), columns, values)

    def origin_of(self, name: str, view: str) -> Column:
        """It has no meaning unless just one column can be meant."""
        renamed = re.search(rf"(?:SELECT|,)\s+(?:\w+\.)?(\w+) AS {name}\b", view)
        if not renamed and re.search(rf"\bAS {name}\b", view):
            return Column(name)
        wanted = renamed[1] if renamed else name
        outer = re.sub(r"\(SELECT [^()]*\)", "", view)
        sources = [self.known.get(word) for word in re.findall(r"(?:FROM|JOIN) (\w+)", outer)]
        found = {
            (column.meaning, column.refers_to): column
            for source in sources
            for column in (source.columns if source else [])
            if column.name == wanted
        }
        return found.popitem()[1] if len(found) == 1 else Column(name)
