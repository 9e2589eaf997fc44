"""`source` and `asm`: against the files themselves, and against objdump."""

import os
import re
import shutil

import pytest
from harness import PROGRAMS, need, report, run, tare
from made_profile import MadeProfile, frame

LINES = [f"line {number}\tä" for number in range(1, 41)]


def profile_of(work, path, *changes):
    made = MadeProfile().add([frame(("f", str(path), 1))], 3)
    made.add([frame(("f", str(path), 30), ("inner", "other.h", 2))])
    return made.write(work / "p.tare", *changes)


@pytest.mark.parametrize(
    "text", ["\n".join(LINES), "\ufeff" + "\r\n".join(LINES) + "\r\n", "\r".join(LINES)]
)
def test_source_shows_lines_with_context(work, text):
    (work / "f.c").write_bytes(text.encode())
    rows = report("source", "f", "--context=2", profile_of(work, work / "f.c"))
    weights = {1: (3, 3), 30: (0, 1)}
    assert [(row["line"], row["text"], (row["self"], row["total"])) for row in rows] == [
        (line, LINES[line - 1], weights.get(line, (0, 0))) for line in (1, 2, 3, 28, 29, 30, 31, 32)
    ]


def test_source_map_moves_whole_folders(work):
    (work / "f.c").write_text("\n".join(LINES))
    profile = profile_of(work, "/build/src/f.c")
    maps = ["--source-map=/build/s=/wrong", f"--source-map=/build/src/={work}"]
    assert report("source", "f", *maps, profile)[0]["text"] == LINES[0]


def test_a_relative_path_is_looked_for_where_the_program_ran(work):
    (work / "f.c").write_text("\n".join(LINES))
    profile = profile_of(work, "f.c", f"INSERT INTO metadata VALUES (0, 'cwd', '{work}')")
    assert report("source", "f", profile)[0]["text"] == LINES[0]


@pytest.mark.parametrize(
    ("make", "warning"),
    [
        (lambda path: None, "No such file"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: path.write_text("x\n" * 40, encoding="utf-16"), "UTF-16"),
        (lambda path: path.write_text(""), "has no line 30"),
    ],
)
def test_source_works_with_line_numbers_alone(work, make, warning):
    make(work / "f.c")
    profile = profile_of(work, work / "f.c")
    assert warning in tare("report", "source", "f", profile).stderr
    rows = report("source", "f", profile)
    assert [(row["line"], row["total"], row["text"]) for row in rows] == [
        (1, 3, None),
        (30, 1, None),
    ]


def test_source_warns_of_a_file_edited_since_the_build(work):
    (work / "f.c").write_text("\n".join(LINES))
    profile = profile_of(work, work / "f.c", "UPDATE mapping SET file_mtime_ns = 1")
    assert "newer than the program" in tare("report", "source", "f", profile).stderr


def objdump(binary, function, prefix=""):
    """The text of each of a function's instructions, by address."""
    need(f"{prefix}objdump")
    text = run(f"{prefix}objdump", f"--disassemble={function}", "--no-show-raw-insn", binary).stdout
    return {int(at, 16): rest for at, rest in re.findall(r"^ +([0-9a-f]+):\t(.*)", text, re.M)}


@pytest.mark.parametrize("prefix", ["", "aarch64-linux-gnu-"])
def test_asm_agrees_with_objdump(work, program, prefix):
    binary = program("hot_line.c", "-Wl,--build-id=0x12345678", compiler=f"{prefix}gcc")
    expected = objdump(binary, "main", prefix)
    symbol = re.search(r"(\w+) (\w+) T main$", run("nm", "-S", binary).stdout, re.M)
    where = {"library": "/gone/hot_line", "start": int(symbol[1], 16), "size": int(symbol[2], 16)}
    call = next(at for at, text in expected.items() if "<churn>" in text)
    leaf = list(expected)[1]
    made = MadeProfile().add([frame("main", pc=leaf, **where)], 2)
    made.add([frame("main", pc=call + 3, **where)] * 2 + ["churn"], 5)
    made.build_ids["/gone/hot_line"] = "12345678"
    profile = made.write(work / "p.tare")

    result = tare("report", "asm", "main", profile)
    assert "only addresses are shown" in result.stderr
    assert hex(leaf) in result.stdout

    rows = report("asm", "main", "--search", binary.parent, profile)
    rows = {int(row["address"], 16): row for row in rows}
    assert list(rows) == list(expected)
    weighed = {at: (row["self"], row["total"]) for at, row in rows.items() if row["total"]}
    assert weighed == {leaf: (2, 2), call: (0, 5)}
    assert rows[call]["instruction"].endswith("<churn>")
    source = (PROGRAMS / "hot_line.c").read_text().splitlines()
    assert "churn(" in source[rows[call]["line"] - 1]
    # The two spell size suffixes and some aliases differently.
    agreeing = [at for at, text in expected.items() if rows[at]["instruction"][:2] == text[:2]]
    assert len(agreeing) > 0.8 * len(expected)


@pytest.mark.parametrize("flags", [(), ("-no-pie",)])
def test_a_recording_points_at_the_hot_line(work, program, flags):
    binary, profile = program("hot_line.c", *flags), work / "p.tare"
    summary = tare("record", "-o", profile, "--", binary).stderr
    assert tare("report", profile).stdout in summary
    source = (PROGRAMS / "hot_line.c").read_text().splitlines()
    hot = next(number for number, text in enumerate(source, 1) if "/* HOT */" in text)
    assert re.search(rf"churn +hot_line +hot_line\.c:{hot}\n", summary)

    line = max(report("source", "churn", profile), key=lambda row: row["self"])
    assert (line["line"], line["text"]) == (hot, source[hot - 1])
    assert line["self_percent"] > 50

    expected = objdump(binary, "churn")
    rows = report("asm", "churn", profile)
    assert [int(row["address"], 16) for row in rows] == list(expected)
    assert sum(row["self"] for row in rows if row["line"] == hot) == line["self"]
    lines = run("addr2line", "-e", binary, *map(hex, expected)).stdout
    assert [row["line"] for row in rows] == [int(n) for n in re.findall(r"\.c:(\d+)", lines)]

    call = max(report("asm", "main", profile), key=lambda row: row["total"])
    assert "<churn>" in objdump(binary, "main")[int(call["address"], 16)]
    assert report("callers", "churn", profile)[0]["function"] == "main"


def test_asm_of_an_inlined_function_and_of_a_rebuilt_binary(work, program):
    binary, profile = work / "program", work / "p.tare"
    shutil.copy(program("hot_line.c"), binary)
    tare("record", "-o", profile, "--", binary, "inlined")
    rows = report("asm", "spin", profile)
    assert all(row["code"].startswith("inlined into") for row in rows)
    assert {os.path.basename(row["file"]) for row in rows} == {"work.h"}
    spin = next(row for row in report(profile) if row["function"] == "spin")
    assert sum(row["self"] for row in rows) == spin["self"] > 0

    shutil.copy(program("hot_line.c", "-no-pie"), binary)
    assert "only addresses are shown" in tare("report", "asm", "spin", profile).stderr
    assert {row["instruction"] for row in report("asm", "spin", profile)} == {None}
