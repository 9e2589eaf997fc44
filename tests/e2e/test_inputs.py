"""Several files, or a folder of them, as one profile."""

import gzip
import os
import sqlite3
import subprocess

import pytest
from harness import TARE, report, rows, stacks, tare
from made_profile import MadeProfile, query

BOTH = {("main", "f"): 7, ("main", "g"): 1}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "runs"
    (folder / "more").mkdir(parents=True)
    (folder / "rank10").write_text("main;f 3\n")
    (folder / "rank2").write_text("main;g 1\n")
    (folder / "more" / "packed").write_bytes(gzip.compress(b"main;f 4\n"))
    return folder


def test_a_folder_is_one_profile_and_strangers_are_passed_over(folder, tmp_path):
    (folder / "README").write_text("Taken on Monday.\n")
    (folder / ".hidden").write_text("main;h 9\n")
    (folder / "same").symlink_to("rank2")
    (folder / "loop").symlink_to(".")
    os.mkfifo(folder / "pipe")
    assert stacks(folder) == BOTH
    assert query(folder, "SELECT count(*) AS n FROM source") == [{"n": 3}]
    assert "3 files were passed over, such as" in tare("report", folder).stderr

    profile = folder / "all.tare"
    for _ in range(2):
        assert "imported 3 files" in tare("import", "-o", profile, folder).stderr
    inputs = rows(profile, "SELECT value FROM metadata WHERE name = 'input' ORDER BY source_id")
    assert [os.path.basename(path) for (path,) in inputs] == ["packed", "rank2", "rank10"]
    assert "made from other files" in tare("report", folder).stderr
    assert (
        "being read" in tare("export", "--to=svg", "-o", folder / "rank2", folder, status=2).stderr
    )


def test_the_companions_of_a_rank_are_passed_over(folder):
    (folder / "kernel_details.csv").write_text("Step Id,Name,Duration(us)\n1,Mat Mul,12.5\n")
    (folder / "communication.json").write_text('{\n "step": {\n  "Transit Time(ms)": 12\n }\n}\n')
    (folder / "matrix.json").write_text("[" + '{"links": "0;1"}, ' * 2000 + "{}]")
    with sqlite3.connect(folder / "analysis.db") as database:
        database.execute("CREATE TABLE StepTraceTime (step, computing)")
    database.close()
    assert stacks(folder) == BOTH


def test_several_inputs_serve_a_report(folder):
    top = report("top", folder / "rank10", folder / "more", "-", input="main;g 1\n")
    assert {row["function"]: row["self"] for row in top} == {"f": 7, "g": 1, "main": 0}


def test_what_cannot_be_read_names_the_known_formats(tmp_path):
    (tmp_path / "words").write_text("some words\n")
    for path in tmp_path, tmp_path / "words":
        message = tare("report", "top", path, status=1).stderr
        assert "pprof" in message and "folded" in message


def test_inputs_sampled_at_different_rates_keep_their_times(tmp_path):
    for name, period in ("slow", 4_000_000), ("fast", 1_000_000):
        made = MadeProfile()
        made.metrics["cpu"] = ("samples", period, None)
        for index in range(400_000_000 // period):
            made.add(["main", name], seconds=index * period / 1e9)
        tare(
            "export", "--to=perfetto", "-o", tmp_path / name, made.write(tmp_path / f"{name}.tare")
        )
    for first, second, weight in ("slow", "fast", 100), ("fast", "slow", 400):
        top = report("top", tmp_path / first, tmp_path / second)
        assert {row["function"]: row["self"] for row in top if row["self"]} == {
            "slow": weight,
            "fast": weight,
        }
    (tmp_path / "counts").write_text("main;other 5000\n")
    mixed = tare("report", "top", tmp_path / "slow", tmp_path / "counts")
    assert "other" not in mixed.stdout and "--metric cpu/untimed" in mixed.stderr


@pytest.mark.parametrize("start", [b"SQLite format 3\0", b""])
def test_a_killed_reader_leaves_nothing_behind(tmp_path, start):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    lines = b"".join(b"main;f%d 1\n" % number for number in range(100_000))
    command = [TARE, "report", "top", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, cwd=tmp_path) as reader:
        reader.stdin.write(start + lines)  # more than a pipe holds, so most has been read
        reader.stdin.flush()
        reader.kill()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["report", "symbolize", "export --to folded"])
def test_a_profile_that_is_cut_short_says_so(tmp_path, command):
    profile = MadeProfile().add("main").write(tmp_path / "p.tare")
    whole = profile.read_bytes()
    profile.write_bytes(whole[:50_000])
    message = tare(*command.split(), profile, status=1).stderr
    assert f"p.tare is cut short: it has 50,000 of its {len(whole):,} bytes" in message
