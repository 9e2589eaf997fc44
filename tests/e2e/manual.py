"""Reads the manual's pages, and runs the commands that they show."""

import os
import re
import shutil
from collections import namedtuple

from harness import BUILD, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

Step = namedtuple("Step", "command status")


def steps(page):
    """The commands of its `console` blocks. An `echo $?` gives the status of the one before."""
    found = []
    for kind, block in FENCED.findall(page.read_text()):
        if kind != "console":
            continue
        for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = part.split("\n", 1)
            if command == "echo $?":
                found[-1] = found[-1]._replace(status=int(shown))
            else:
                found.append(Step(command, 0))
    return found


class Transcript(list):
    """Each command with what it really printed."""

    def outputs(self, start):
        found = [output for command, output in self if command.startswith(start)]
        assert found, f"no command starts with '{start}'"
        return found

    def output(self, start):
        (only,) = self.outputs(start)
        return only


def follow(page, recorder):
    """Runs them as an ordinary user, in a folder that looks like a built checkout."""
    for source, copy in (ROOT, "examples"), (BUILD, "build/examples"):
        shutil.copytree(source / "examples", recorder.work / copy)
    environment = {**os.environ, "PATH": f"{recorder.tare.parent}:{os.environ['PATH']}"}
    transcript = Transcript()
    for step in steps(ROOT / page):
        result = recorder.run("sh", "-c", step.command, status=step.status, env=environment)
        transcript.append((step.command, result.stdout + result.stderr))
    return transcript
