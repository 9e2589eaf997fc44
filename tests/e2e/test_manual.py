"""What the manual's pages point at exists: pages, headings, commands, options and functions."""

import re
from functools import cache

import pytest
from harness import ROOT, tare
from manual import FENCED, PAGES


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


@cache
def anchors(page):
    """As GitHub makes them."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        choices = (f"{anchor}-{number}" if number else anchor for number in range(len(found) + 1))
        found.add(next(choice for choice in choices if choice not in found))
    return found


def broken_links(pages):
    broken = []
    for page in pages:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    return broken


def test_every_link_leads_somewhere():
    assert broken_links(PAGES) == []


def test_and_so_it_does_in_an_installation(installed):
    pages = list((installed.parents[1] / "share" / "doc" / "tare").rglob("*.md"))
    assert len(pages) == len(PAGES) and broken_links(pages) == []


def test_the_index_has_every_page():
    index = ROOT / "docs" / "README.md"
    listed = {(index.parent / link.partition("#")[0]).resolve() for link in links(index)}
    assert set(PAGES) - listed == {ROOT / "README.md", index}


def test_the_files_that_contributors_are_sent_to_exist():
    table = prose(ROOT / "CONTRIBUTING.md").split("## Other additions")[1]
    paths = [path for path in re.findall(r"`((?:src|web)/[^`]*)`", table) if "NAME" not in path]
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def calls(page):
    """The words of each `tare ...` in its code, up to where another program's begin."""
    blocks = [
        block for kind, block in FENCED.findall(page.read_text()) if kind in ("sh", "console")
    ]
    lines = [line for block in blocks for line in block.splitlines()]
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    for code in lines + spans:
        code = re.sub(r"'[^']*'|\"[^\"]*\"|#.*", "TEXT", code)
        for call in re.findall(r"(?:^|[ (])tare ([a-z].*?)(?= -- | \||\)|$)", code):
            yield call.split()


@cache
def help_of(*command):
    return tare(*command, "--help").stdout


def unknown_words(words):
    command, *rest = words
    if not re.search(rf"^  {re.escape(command)} ", help_of(), re.MULTILINE):
        return [command]
    operand = rest[0] if rest and re.fullmatch(r"[a-z][a-z-]*", rest[0]) else None
    is_subcommand = f"\n  {command} {operand} " in help_of(command)
    text = help_of(command, operand) if is_subcommand else help_of(command)
    options = [word.split("=")[0] for word in rest if re.match(r"--?[A-Za-z]", word)]
    unknown = [option for option in options if not re.search(rf" {option}(?![\w-])", text)]
    if command == "report" and operand and not re.search(rf"^  {operand}\s", text, re.MULTILINE):
        unknown.append(operand)
    return unknown


def test_every_command_view_and_option_exists():
    found = [(page.name, words) for page in PAGES for words in calls(page)]
    assert len(found) > 300
    assert [(name, words) for name, words in found if unknown_words(words)] == []


@pytest.mark.parametrize("call", ["recrod", "report tpo", "record --hep", "bench compare --heap"])
def test_a_wrong_call_would_be_noticed(call):
    assert unknown_words(call.split()) == call.split()[-1:]


def test_the_reference_has_all_of_the_header():
    header = (ROOT / "include" / "tare.h").read_text()
    page = (ROOT / "docs" / "api.md").read_text()
    functions = re.findall(r"^TARE_API_ (.*);", header, re.MULTILINE)
    macros = re.findall(r"^#define (TARE_\w*[A-Z]\(.*?\))", header, re.MULTILINE)
    assert functions and macros
    assert [each for each in functions + macros if each not in page] == []
    assert [name for name in re.findall(r"\b(tare_\w+)\(", page, re.I) if name not in header] == []
