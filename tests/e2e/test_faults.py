"""Each command that writes is killed, and runs out of disk and memory, with a good file in place.

No good file may be lost, and no bad one left. TARE_FAULTS=N tries up to N moments for each command
and each fault. Without it, each command meets three faults once."""

import gzip
import json
import lzma
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import traceback
from contextlib import closing
from dataclasses import dataclass

import pytest
from accidents import DISK_FAULTS, FAULTS, IS_SANITIZED, SIGNALS, stage
from causal_files import coz_records, coz_text
from harness import TARE, need, rows, run, tare, value
from made_chrome import span
from recording import need_namespaces
from stage_report import STATIC

MOMENTS = int(os.environ.get("TARE_FAULTS", "0"))
ANSWER, OWN_STATUS = f"the sum is {sum(range(200))}\n", 7
NO_ROOM = r"No space left|is full|File too large"
NO_MEMORY = r"out of memory|Cannot allocate memory|cannot start a thread"


@pytest.fixture(scope="module")
def library(program):
    allocations = [] if IS_SANITIZED else ["-DFAIL_ALLOCATIONS"]
    return program("faults.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", *allocations, "-ldl")


@pytest.fixture(scope="module")
def stock(program, tmp_path_factory):
    """Files for the commands to start from."""
    need("strip", "zstd")
    folder = tmp_path_factory.mktemp("stock")
    shutil.copy(program("bystander.c", *STATIC), folder / "app")
    run("strip", "app", "-o", "bare", cwd=folder)
    for name, step in ("a", 1), ("b", 3):
        lines = (f"main;part{n % 20};leaf{n} {n * step + 1}\n" for n in range(300))
        (folder / f"{name}.folded").write_text("".join(lines))
        tare("import", "-o", f"{name}.tare", f"{name}.folded", cwd=folder)
    (folder / "b.folded.xz").write_bytes(
        lzma.compress((folder / "b.folded").read_bytes(), preset=1)
    )
    run("zstd", "-q", "b.tare", cwd=folder)
    events = [span("cpu_op", f"op{n % 9}", 10 * n, 5, {"size": [n]}) for n in range(300)]
    events += [
        span("kernel", "gemm", 10 * n, 4, {"device": 0, "stream": 7}, 0, 7) for n in range(300)
    ]
    (folder / "trace.json.gz").write_bytes(gzip.compress(json.dumps(events).encode()))
    (folder / "runs.coz").write_text(coz_text(coz_records()))
    tare("record", "--sampler=timer", "-o", "bare.tare", "./bare", cwd=folder, status=OWN_STATUS)
    tare("causal", "-o", "causal.tare", "--", "./app", cwd=folder, status=OWN_STATUS)
    tare("bench", "--db", "bench.db", "-N", "-r", "2", "true", cwd=folder)
    for name in "earlier", "older":
        (folder / name).write_text(f"the {name} file\n")
    return folder


def dump(profile):
    with closing(sqlite3.connect(profile)) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {name: db.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables}


def assert_sound(profile):
    """tare reads it first, since another reader might mend it."""
    result = tare("query", "--csv", profile, "PRAGMA integrity_check")
    assert result.stdout.split() == ["integrity_check", "ok"]


def assert_no_litter(accident, *allowed):
    """After kill -9, what nobody would take for a result may stay."""
    allowed += (r"\.tare-\d+-\w+", r"tmp/tare-.*") * accident.was_killed
    new = accident.after.keys() - accident.before.keys()
    assert not [name for name in new if not any(re.fullmatch(each, name) for each in allowed)]


def assert_ending_is_explained(accident, *names):
    if accident.fault in SIGNALS:
        number = SIGNALS[accident.fault]
        assert accident.status in (-number, 128 + number)
        return
    assert accident.status == 1
    cause = NO_MEMORY if accident.fault == "memory" else NO_ROOM
    # SQLite does not always pass on why a sync failed.
    assert re.search(cause + "|disk I/O error" * (accident.call == "fdatasync"), accident.stderr)
    if accident.fault in DISK_FAULTS:
        assert any(name in accident.stderr for name in (*names, "/tmp"))


def judge_file(accident, clean):
    """It holds what it held, or all of the new content."""
    # A page has the time of its making as a version.
    found, wanted = (
        re.sub(rb'"version":\d+', b"", each.after["out"]) for each in (accident, clean)
    )
    is_new = found == wanted
    assert is_new or accident.is_unchanged("out")
    assert_no_litter(accident)
    if accident.status == 0:
        assert is_new
    else:
        assert_ending_is_explained(accident, "out")


def judge_import(accident, clean):
    """The same, and the earlier profile moves on to .old."""
    if accident.is_unchanged("out"):
        assert accident.status != 0
        # Only in the very last step does it give up the one before that.
        assert accident.is_unchanged("out.old") or accident.call in ("rename", "link")
    else:
        assert accident.after["out.old"] == accident.before["out"]
        if "out" in accident.after or not accident.was_killed:
            assert dump(accident.folder / "out") == dump(clean.folder / "out")
    assert_no_litter(accident)
    if accident.status != 0:
        assert_ending_is_explained(accident, "out")


def assert_program_is_unharmed(accident):
    """It does not start, or it runs as it would alone. TERM, INT and HUP are meant for it too."""
    if accident.fault in SIGNALS:
        assert accident.stdout in ("", ANSWER)
        assert accident.status in (
            OWN_STATUS,
            -SIGNALS[accident.fault],
            128 + SIGNALS[accident.fault],
        )
    elif accident.stdout:
        assert (accident.stdout, accident.status) == (ANSWER, OWN_STATUS)
    else:
        assert_ending_is_explained(accident, "out", "stats")


def judge_recording(accident, _):
    """The earlier profile stays. The new one opens, and says if it is not whole."""
    assert_program_is_unharmed(accident)
    assert accident.before["out"] in (accident.after.get("out"), accident.after.get("out.old"))
    assert_no_litter(accident, r"out(\.old|-wal|-shm)", "stats")
    if accident.is_unchanged("out"):
        assert not accident.stdout
    elif "out" in accident.after or not accident.was_killed:
        profile = accident.folder / "out"
        assert_sound(profile)
        if not value(profile, "SELECT count(*) FROM source WHERE complete"):
            assert accident.was_killed or re.search(f"{NO_ROOM}|{NO_MEMORY}", accident.stderr)
            assert "incomplete" in tare("report", profile).stderr
    if "stats" in accident.after:
        assert accident.after["stats"].endswith(b"\n")


def judge_append(accident, _):
    assert_program_is_unharmed(accident)
    assert_no_litter(accident, r"out(-wal|-shm)")
    profile, earlier = accident.folder / "out", accident.folder / "earlier"
    assert_sound(profile)
    for table in "source", "sample", "causal_run", "causal_experiment":
        query = f"SELECT * FROM {table}"
        assert set(rows(earlier, query)) <= set(rows(profile, query))


def judge_series(accident, _):
    """Each file of the series opens, also after the next start, and none is there twice."""
    assert_program_is_unharmed(accident)
    earlier = "out.20200101T000000.000Z.tare"
    assert accident.is_unchanged(earlier)
    if accident.was_killed or accident.fault == "memory":
        tare("record", "-o", "out.tare", "--rotate", "1m", "--", "true", cwd=accident.folder)
    allowed = r"out\.\w+\.\d+Z\.tare(\.zst)?|app|tmp" + r"|\.tare-\d+-\w+" * accident.was_killed
    assert not [
        each.name for each in accident.folder.iterdir() if not re.fullmatch(allowed, each.name)
    ]
    query = "SELECT (SELECT * FROM pragma_integrity_check), group_concat(start_ts) FROM source"
    members = [path for path in accident.folder.glob("out.*") if path.name != earlier]
    found = [tare("query", "--csv", path, query).stdout.splitlines()[1] for path in members]
    assert all(re.fullmatch(r'ok,"?\d.*', line) for line in found)
    assert len({path.read_bytes() for path in members}) == len(members)


def judge_symbolize(accident, clean):
    """Nothing but names changes, and a second try adds those that are missing."""
    assert_no_litter(accident, *[r"out(-wal|-shm)"] * (accident.status != 0))
    if accident.status != 0:
        assert_ending_is_explained(accident, "out")
    assert_sound(accident.folder / "out")
    tare("symbolize", "-s", ".", "out", cwd=accident.folder)
    folded = [
        tare("export", "--to", "folded", each.folder / "out").stdout for each in (accident, clean)
    ]
    assert folded[0] == folded[1] and "main" in folded[0]


def judge_bench(accident, _):
    """The earlier runs stay, and an export is whole."""
    database = accident.folder / "bench.db"
    tare("bench", "history", "--db", database)
    assert value(database, "PRAGMA integrity_check") == "ok"
    assert not rows(database, "PRAGMA foreign_key_check")
    runs = rows(database, "SELECT * FROM benchmark_metrics")
    assert set(rows(accident.folder / "earlier", "SELECT * FROM benchmark_metrics")) <= set(runs)
    if not accident.is_unchanged("out"):
        assert json.loads(accident.after["out"])["results"][0]["command"] == "true"
    assert_no_litter(accident, r"bench\.db-journal", r"data/tare/.*", r"tare-unsent\.db(-journal)?")
    if accident.status == 0:
        assert not accident.is_unchanged("out")
        assert len(runs) == 4 or "the runs are kept on this machine" in accident.stderr
    else:
        assert_ending_is_explained(accident, "out", "bench.db")


@dataclass
class Case:
    line: str  # words that are files of the stock are copied from there
    judge: object
    files: dict  # more copies, by their new names


def writes_file(line):
    return Case(line, judge_file, {"out": "earlier"})


def writes_profile(line, judge):
    return Case(line, judge, {"out": "earlier", "out.old": "older"})


def writes_series(options):
    files = {"out.20200101T000000.000Z.tare": "a.tare"}
    return Case(f"record -o out.tare {options} -- ./app", judge_series, files)


CASES = {
    "import": writes_profile(
        "import -o out a.folded b.folded.xz trace.json.gz runs.coz", judge_import
    ),
    "merge": writes_profile("merge -o out a.tare b.tare.zst", judge_import),
    "record": writes_profile("record -o out --stats stats --off-cpu -- ./app", judge_recording),
    "record-heap": writes_profile(
        "record -o out --heap-graph --lossless -- ./app", judge_recording
    ),
    "causal": writes_profile("causal -o out -- ./app", judge_recording),
    "causal-append": Case(
        "causal -o out --append -- ./app",
        judge_append,
        {"out": "causal.tare", "earlier": "causal.tare"},
    ),
    "series": writes_series("--rotate 1s --compress"),
    "flight-recorder": writes_series("--keep-last 10"),
    "symbolize": Case("symbolize -s . out", judge_symbolize, {"out": "bare.tare", "bare": "app"}),
    "export-folded": writes_file("export --to folded -o out a.folded"),
    "export-pprof": writes_file("export --to pprof -o out b.tare.zst"),
    "export-perfetto": writes_file("export --to perfetto -o out trace.json.gz"),
    "export-ascend": writes_file("export --to ascend -o out trace.json.gz"),
    "diff": writes_file("diff --svg out a.tare b.tare"),
    "view": writes_file("view -o out a.folded"),
    "bench": Case(
        "bench --db bench.db -N -w 0 -r 2 --export-json out true",
        judge_bench,
        {"out": "older", "earlier": "bench.db"},
    ),
}


def prepare(case, stock, folder):
    folder.mkdir()
    words = {word.removeprefix("./") for word in case.line.split()}
    named = {word: word for word in words if (stock / word).is_file()}
    for name, source in {**named, **case.files}.items():
        shutil.copy(stock / source, folder / name)
    return folder


def chosen_faults(name):
    if MOMENTS:
        return FAULTS
    turn = list(CASES).index(name)
    return [list(SIGNALS)[turn % 4], ["full", "full-once"][turn % 2], "memory"]


def trials():
    for name, case in CASES.items():
        marks = [pytest.mark.timed] * case.line.endswith("./app")
        yield from (pytest.param(name, fault, marks=marks) for fault in chosen_faults(name))


@pytest.mark.parametrize(("name", "fault"), list(trials()))
def test_no_good_file_is_lost_and_no_bad_one_left(library, stock, tmp_path, name, fault):
    if fault == "memory" and IS_SANITIZED:
        pytest.skip("a sanitizer has its own allocator")
    if fault == "tmpfs":
        need_namespaces("-m")
    case, rng = CASES[name], random.Random(f"{name} {fault}")
    template, arguments = prepare(case, stock, tmp_path / "template"), case.line.split()
    clean = stage(library, template, tmp_path / "clean", arguments, fault, 0)
    assert clean.status in (0, OWN_STATUS) and clean.moments > 0, clean.stderr
    failures = []
    for moment in sorted(rng.sample(range(1, clean.moments + 1), min(clean.moments, MOMENTS or 1))):
        has_only_named_files = rng.random() < 0.3
        accident = stage(
            library, template, tmp_path / "run", arguments, fault, moment, has_only_named_files
        )
        try:
            case.judge(accident, clean)
        except (AssertionError, KeyError, sqlite3.Error) as failure:
            lines = [each.line for each in traceback.extract_tb(failure.__traceback__)]
            failures.append(
                f"moment {moment} of {clean.moments}, in {accident.call}, {has_only_named_files=},"
                f" status {accident.status}: {accident.stderr[-300:]!r}\n"
                f"  {lines[-1]}: {str(failure)[:200]!r}"
            )
    if failures:
        pytest.fail("\n".join(failures))


PRINTERS = [
    "report a.tare",
    "report top --json a.tare",
    "query --csv a.tare SELECT*FROM(sample)",
    "export --to folded a.tare",
    "export --to pprof a.tare",
    "export --to ascend trace.json.gz",
    "diff a.tare b.tare",
    "view -o - a.tare",
    "fleet rows a.tare",
    "bench --no-db -N -r 2 --json true",
    "bench history --db bench.db",
    "help",
]


@pytest.mark.parametrize("line", PRINTERS)
def test_standard_output_that_takes_nothing(stock, line):
    def run_into(output, **options):
        command = [TARE, *line.split()]
        options |= {"stdout": output, "stderr": subprocess.PIPE, "text": True, "timeout": 120}
        return subprocess.run(command, cwd=stock, **options)

    with open("/dev/full", "w") as full:
        result = run_into(full)
    assert result.returncode == 1
    assert "cannot write to standard output: No space left on device" in result.stderr

    # The reader has left, as head does. That is no failure, whether SIGPIPE is ignored or not.
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert run_into(pipe).returncode in (0, -signal.SIGPIPE)
        result = run_into(pipe, restore_signals=False)
    assert result.returncode == 0 and "Broken pipe" not in result.stderr


def test_no_message_lands_in_a_file_when_standard_streams_are_closed(stock, tmp_path):
    (tmp_path / "in.folded").write_text("main;f 1\nmain;cut")
    for line in "export --to folded -o out", "import -o out.tare":
        run("sh", "-c", f"{TARE} {line} in.folded <&- >&- 2>&-", cwd=tmp_path)
    assert (tmp_path / "out").read_text() == "main;f 1\n"
    assert_sound(tmp_path / "out.tare")
    result = run("sh", "-c", f"{TARE} report a.tare >&-", cwd=stock, status=1)
    assert "cannot write to standard output" in result.stderr


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("export --to folded -o /dev/stderr a.tare", "main;part0;leaf0 1\n"),
        ("record --quiet --sampler timer -o out --stats /dev/stderr -- true", "lost_events 0\n"),
        ("record --quiet --sampler timer -o out --stats /dev/stdout -- true", "lost_events 0\n"),
    ],
)
def test_a_log_that_a_standard_stream_goes_to_is_not_replaced(stock, tmp_path, line, written):
    shutil.copy(stock / "a.tare", tmp_path)
    stream = 1 if "stdout" in line else 2
    script = f"exec {stream}>log; echo before >&{stream}; {TARE} {line}; echo after >&{stream}"
    run("sh", "-c", script, cwd=tmp_path)
    log = (tmp_path / "log").read_text()
    assert log.startswith("before\n") and log.endswith("after\n") and written in log
