"""Prints docs/schema.md. It fails if a table, a view or a column has no meaning."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sql_comments import Chapter, Column, Relation, Schema

ROOT = Path(__file__).resolve().parents[2]
FUNCTION_FILES = ["flamegraph_columns.sql", "extract_arg.sql"]

INTRODUCTION = """\
<!-- scripts/reference writes this file from the comments of the schema's .sql files. -->
# The schema

Every table, view and function that SQL can use on [a profile](profile.md), and the tables of
[the benchmark database](bench-database.md). Later releases [keep all of them](profile.md#promises).
An arrow leads to the table whose id a column holds, and a view's columns have no types.
"""


def profile_files() -> list[Path]:
    """In the order in which tare runs them."""
    steps = (ROOT / "src/store/format.c").read_text()
    names = re.findall(r"\bstore_(v\d+_\w+)_sql\b", steps)
    return [ROOT / "src/store/schema" / f"{name}.sql" for name in names]


def read_chapters() -> list[Chapter]:
    functions = [ROOT / "src/analysis/sql" / name for name in FUNCTION_FILES]
    benchmarks = sorted((ROOT / "src/bench/database/schema").glob("*.sql"))
    return Schema([*profile_files(), *functions]).chapters + Schema(benchmarks).chapters


def prose(text: str) -> str:
    """Comments are plain text but for `code`, and name pages as docs/NAME.md."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"([*<\[])", r"\\\1", part) for part in parts[::2]]
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", "`".join(parts)).replace("|", r"\|")


def link(name: str) -> str:
    return f"[`{name}`](#{name.lower()})"


def explain(column: Column) -> str:
    target = f"→ {link(column.refers_to)}" if column.refers_to else ""
    return f"{prose(column.meaning)} {target}".strip()


def relation_lines(relation: Relation) -> Iterator[str]:
    yield f"### {relation.name}\n"
    yield f"{'A view. ' if relation.is_view else ''}{prose(relation.meaning)}\n"
    if relation.values:
        pairs = ", ".join(f"{number} `{name}`" for number, name in relation.values)
        yield f"`id` and `name`: {pairs}.\n"
        return
    yield "| column | type | meaning |\n|---|---|---|"
    alike: dict[str, list[Column]] = {}
    for column in relation.columns:
        alike.setdefault(explain(column), []).append(column)
    for meaning, columns in alike.items():
        names = ", ".join(f"`{column.name}`" for column in columns)
        kinds = ", ".join(dict.fromkeys(column.type.lower() for column in columns if column.type))
        yield f"| {names} | {kinds} | {meaning} |"
    yield ""


def title_of(chapter: Chapter) -> str:
    return chapter.title[0].upper() + chapter.title[1:]


def anchor_of(chapter: Chapter) -> str:
    return re.sub(r"[^\w -]", "", chapter.title.lower()).replace(" ", "-")


def page_lines(chapters: list[Chapter]) -> Iterator[str]:
    yield INTRODUCTION
    yield "| part | has |\n|---|---|"
    for chapter in chapters:
        names = ", ".join(link(relation.name) for relation in chapter.relations)
        yield f"| [{title_of(chapter)}](#{anchor_of(chapter)}) | {names} |"
    yield ""
    for chapter in chapters:
        yield f"## {title_of(chapter)}\n"
        for paragraph in chapter.paragraphs:
            yield f"{prose(paragraph)}\n"
        yield f"Defined in [{chapter.path.name}](../{chapter.path.relative_to(ROOT)}).\n"
        for relation in chapter.relations:
            yield from relation_lines(relation)


def gaps(chapters: list[Chapter]) -> Iterator[str]:
    for chapter in chapters:
        for relation in chapter.relations:
            names = [] if relation.meaning else ["what a row is"]
            if not relation.values:
                names += [column.name for column in relation.columns if not explain(column)]
            if names:
                yield f"{chapter.path.name}: {relation.name}: {', '.join(names)}"


def main() -> None:
    chapters = read_chapters()
    missing = "\n".join(gaps(chapters))
    if missing:
        sys.exit(f"These need a comment, as docs/generate/sql_comments.py describes:\n{missing}")
    print("\n".join(page_lines(chapters)).rstrip())


if __name__ == "__main__":
    main()
