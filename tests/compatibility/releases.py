"""The files that each release made, and what it answered about them."""

import json
import lzma
import shlex
from pathlib import Path

from harness import TARE, run

FOLDER = Path(__file__).resolve().parent
RELEASES = sorted(
    (path.parent for path in FOLDER.glob("*/answers.jsonl")),
    key=lambda folder: [int(part) for part in folder.name.split(".")],
)
KEPT_ROWS = 3

# Each view at least once, on a profile that gives it rows.
CALLS = [
    "report summary recorded.tare",
    "report top --by line recorded.tare",
    "report top --metric page-faults recorded.tare",
    "report tree --metric wall recorded.tare",
    "report callers parse recorded.tare",
    "report source parse recorded.tare",
    "report asm parse recorded.tare",
    "report stages recorded.tare",
    "report waits recorded.tare",
    "report slow recorded.tare",
    "report calls recorded.tare",
    "report locks recorded.tare",
    "report counters recorded.tare",
    "report heap recorded.tare",
    "report memory recorded.tare",
    "report retained recorded.tare",
    "report retained --objects android.tare",
    "report dominators recorded.tare",
    "report why Leaf android.tare",
    "report top --metric alloc android.tare",
    "report vulkan android.tare",
    "report causal causal.tare",
    "report openmp openmp.tare",
    "report devices ascend.tare",
    "report operators ascend.tare",
    "report kernels ascend.tare",
    "report overlap ascend.tare",
    "report communication ascend.tare",
    "report matrix ascend.tare",
    "report device-memory ascend.tare",
    "report idle cuda.tare",
    "report idle --gaps cuda.tare",
    "report ranks cuda.tare",
    "report critical-path cuda.tare",
    "report critical-path --in-order cuda.tare",
    "report what-if cuda.tare",
    "diff --metric cpu recorded.tare causal.tare",
    "bench history --db bench.db",
    "bench compare --db bench.db --across tags --before old --after new",
]


def unpack(release, folder):
    for packed in release.glob("*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    return folder


def ask(call, folder, program=TARE):
    return json.loads(run(program, *shlex.split(call), "--json", cwd=folder).stdout)


def read_answers(release):
    """For each call the number of its rows, and the first of them."""
    answers = {}
    for line in (release / "answers.jsonl").read_text().splitlines():
        entry = json.loads(line)
        if isinstance(entry, list):
            call, count = entry
            answers[call] = count, []
        else:
            answers[call][1].append(entry)
    return answers


def write_answers(release, folder, calls):
    """A line with each call and the number of its rows, and a line for each row that is kept."""
    lines = []
    for call in calls:
        found = ask(call, folder)
        assert found, f"tare {call} gives no rows"
        lines += [[call, len(found)], *found[:KEPT_ROWS]]
    (release / "answers.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
