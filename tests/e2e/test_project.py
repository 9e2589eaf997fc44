"""The project as a newcomer meets it, and the shape that its architecture page promises."""

import os
import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest
from harness import BUILD, ROOT, run


def test_folders_include_only_what_the_architecture_allows():
    page = (ROOT / "docs" / "architecture.md").read_text()
    table = re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    allowed = {folder: set(re.findall(r"\w+", uses)) for folder, uses in table}
    assert set(allowed) == {folder.name for folder in (ROOT / "src").iterdir()}
    above = set()
    for folder, uses in allowed.items():
        assert uses <= above, f"{folder} may use a folder that is listed after it"
        above.add(folder)
        for file in (ROOT / "src" / folder).rglob("*.[ch]"):
            used = set(re.findall(r'#include "(\w+)/', file.read_text())) - {folder}
            assert used <= uses, file


def test_the_folders_of_analysis_include_each_other_one_way():
    uses = defaultdict(set)
    for file in (ROOT / "src" / "analysis").rglob("*.[ch]"):
        folder = str(file.parent.relative_to(ROOT / "src"))
        uses[folder] |= set(re.findall(r'#include "(analysis[\w/]*)/', file.read_text())) - {folder}
    order = list(TopologicalSorter(uses).static_order())
    assert order[0] == "analysis"


@pytest.mark.repetitive
def test_quickstart_profiles_a_command(work):
    environment = {**os.environ, "TARE_BUILD": str(BUILD)}
    command = ["sh", "-c", "i=0; while [ $i -lt 99999 ]; do i=$((i + 1)); done; exit 5"]
    result = run(ROOT / "scripts" / "quickstart", *command, cwd=work, env=environment, status=5)
    assert "Samples" in result.stdout and (work / "profile.tare").exists()
