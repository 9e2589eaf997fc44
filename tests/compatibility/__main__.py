"""What scripts/compatibility runs."""

import sys
import tempfile
from pathlib import Path

import fixtures
import interface
from releases import RELEASES, read_answers, unpack, write_answers


def main(action):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        if action == "fixtures":
            fixtures.make(folder)
        elif action == "add":
            interface.add(unpack(RELEASES[-1], folder))
        else:
            for release in RELEASES:
                write_answers(release, unpack(release, folder), list(read_answers(release)))


main(sys.argv[1])
