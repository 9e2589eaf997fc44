"""Suites: what they run, what is kept of that, and what is said of a wrong one."""

import gzip
import json
import re
from pathlib import Path

import pytest
from bench_databases import File
from harness import ROOT, run, tare

JOBS = """\
definitions:
  - &quick {runs: 2, group: [quick, small]}
defaults:
  warmup: 0
  runs: 1
  environment: {SHARED: default, OWN: default}
jobs:
  - name: first
    <<: *quick
    environment: {OWN: 1.10, DB_PASSWORD: s3cr}
    launcher: env LAUNCHED=yes
    folder: data
    setup: echo setup >> log
    prepare: echo prepare >> log
    command: echo "$SHARED $OWN $LAUNCHED $DB_PASSWORD" >> log
    conclude: echo conclude >> log
    cleanup: echo cleanup >> log
  - name: second
    group: small
    command: [touch, two words, $HOME]
"""


pytestmark = pytest.mark.usefixtures("in_own_folder")


def suite(text, *words, **options):
    Path("suite.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tare("bench", "--suite", "suite.yaml", *words, **options)


def listed(text, *words):
    return json.loads(suite(text, "--list", "--json", *words).stdout)


def test_jobs_run_as_written_and_are_kept_by_name():
    Path("suites/data").mkdir(parents=True)
    Path("suites/all.yaml").write_text(JOBS)
    result = tare("bench", "--suite", "suites/all.yaml", "--db", "b.db", "--json")
    assert [len(row["times"]) for row in json.loads(result.stdout)] == [2, 1]
    each_run = ["prepare", "default 1.10 yes s3cr", "conclude"]
    assert Path("suites/data/log").read_text().splitlines() == ["setup", *each_run * 2, "cleanup"]
    assert Path("two words").exists() and Path("$HOME").exists()
    first, second = File("b.db").query("SELECT * FROM benchmarked_app")
    assert (first["name"], json.loads(first["launcher"])) == ("first", ["env", "LAUNCHED=yes"])
    stored = {"SHARED": "default", "OWN": "1.10", "DB_PASSWORD": "(hidden)"}
    assert json.loads(first["environment"]) == stored
    assert json.loads(second["command"]) == ["touch", "two words", "$HOME"]
    tare("bench", "--suite", "all.yaml", "--db", "../b.db", "--runs", "3", cwd="suites")
    rows = json.loads(tare("bench", "history", "--db", "b.db", "--json").stdout)
    assert [(row["name"], row["runs"]) for row in rows] == [("first", 5), ("second", 4)]


def test_a_password_in_a_variables_url_is_not_stored():
    given = {"DB": "pg://me:top@secret@place:1/x", "PLAIN": "http://place:80/x"}
    job = {"name": "job", "command": "true", "runs": 1, "environment": given}
    suite(json.dumps({"jobs": [job]}), "--db", "b.db")
    [app] = File("b.db").query("SELECT environment FROM benchmarked_app")
    assert json.loads(app["environment"]) == given | {"DB": "pg://me:(hidden)@place:1/x"}


def test_launcher_variables_and_folder_each_make_another_app():
    Path("data").mkdir()
    settings = [
        "environment: {A: 1, B: 2}",
        "environment: {B: 2, A: 1}",
        "environment: {A: 1}",
        "launcher: env",
        "folder: data",
    ]
    jobs = "".join(
        f"- {{name: j{i}, command: 'true', runs: 1, {each}}}\n" for i, each in enumerate(settings)
    )
    suite(f"jobs:\n{jobs}", "--db", "b.db")
    ids = [row["app_id"] for row in File("b.db").query("SELECT app_id FROM benchmark_metrics")]
    assert ids == [1, 1, 2, 3, 4]


def test_a_job_that_fails_or_hangs_does_not_stop_the_others():
    text = """
    defaults: {runs: 1, warmup: 0}
    jobs:
      - {name: fails, command: exit 3}
      - {name: missing, command: ./nothing}
      - {name: hangs, command: sleep 100, timeout: 10ms}
      - {name: excused, command: exit 4, ignore-failure: true}
    """
    result = suite(text, "--db", "b.db", status=1)
    assert all(word in result.stderr for word in ("status 3", "./nothing", "10"))
    assert File("b.db").query("SELECT exit_code FROM benchmark_metrics") == [{"exit_code": 4}]


MATRIX = """
jobs:
  - {name: plain, command: "true", group: [a, b]}
  - name: weighed
    group: b
    command: "true"
    record: ["", {label: waits, options: --off-cpu}]
    matrix: {rate: [-F 99, [-F, 999]], heap: ["", --heap]}
    tools: {label: other, command: env --}
    modes: [baseline, sdk-buffer-overhead, tool-runtime-overhead]
"""


def test_a_matrix_makes_every_combination_and_filters_choose_among_them():
    rows = listed(MATRIX, "--mode", "sdk-buffer-overhead")
    assert [row["profiler"] for row in rows] == [
        f"tare record{waits} -F {rate}{heap}"
        for waits in ("", " --off-cpu")
        for rate in (99, 999)
        for heap in ("", " --heap")
    ]
    assert [rows[0]["label"], rows[-1]["label"]] == [None, "waits -F 999 --heap"]
    assert len(listed(MATRIX)) == len(listed(MATRIX, "--group", "b")) == 1 + (1 + 8 * 2 + 1)
    assert [row["job"] for row in listed(MATRIX, "--group", "a")] == ["plain"]
    assert [row["job"] for row in listed(MATRIX, "--job", "w*", "--mode", "baseline")] == [
        "weighed"
    ]
    for words, message in [
        ("--job plian", "no job 'plian'; did you mean 'plain'?"),
        ("--group c", "no group 'c'"),
        ("--job weighed --group a", "no job of suite.yaml"),
        ("--setup true", "does not apply to a suite"),
        ("true", "use --job"),
    ]:
        assert message in suite(MATRIX, *words.split(), status=2).stderr


def test_recordings_are_kept_with_the_build_of_tare(installed, work):
    text = """
    jobs:
      - {name: job, command: "true", runs: 2, warmup: 0, record: -F 99, tools: env --}
    """
    (work / "suite.yaml").write_text(text)
    run(installed, "bench", "--suite", "suite.yaml", "--db", "b.db", cwd=work)
    db = File(work / "b.db")
    rows = db.query("""
        SELECT benchmark_mode, config.sdk_id, record_options, count(*) AS runs
        FROM benchmark_metrics AS run JOIN benchmark_config AS config ON config.id = cfg_id
        WHERE run.sdk_id IS config.sdk_id GROUP BY cfg_id ORDER BY 1, 2""")
    assert [tuple(row.values()) for row in rows] == [
        ("baseline", None, "[]", 2),
        ("disabled-sdk-contexts", 1, '["--frequency=99"]', 2),
        ("sdk-buffer-overhead", 1, '["--frequency=99"]', 2),
        ("sdk-callback-overhead", 1, '["--frequency=99"]', 2),
        ("tool-runtime-overhead", None, "[]", 2),
        ("tool-runtime-overhead", 1, '["--frequency=99"]', 2),
    ]
    [sdk] = db.query("SELECT * FROM benchmarked_sdk")
    version = "tare {version_major}.{version_minor}.{version_patch}\n".format(**sdk)
    assert version == tare("--version").stdout
    assert re.fullmatch("[0-9a-f]{40}|unknown", sdk["git_revision"])
    run(installed, "bench", "--db", "b.db", "-w0", "-r1", "--overhead", "-F99", "true", cwd=work)
    assert db.query("SELECT threads FROM benchmarked_app") == [{"threads": 1}]
    assert len(db.query("SELECT * FROM benchmark_config")) == len(rows)


def test_a_file_reads_the_same_however_it_was_saved():
    clean = listed(JOBS)
    windows = JOBS.replace("\n", "\r\n")
    for saved in (
        windows.encode("utf-8-sig"),
        windows.encode("utf-16"),
        gzip.compress(JOBS.encode()),
        f"---\n{JOBS}---\n",
    ):
        assert listed(saved) == clean


def test_the_example_of_the_manual_is_a_suite():
    page = (ROOT / "docs" / "bench-suites.md").read_text()
    assert len(listed(page.split("```yaml\n")[1].split("```")[0])) == 1 + (1 + 4 + 1)


JOB = "jobs:\n- name: a\n  command: touch ran\n"
BOMB = "definitions:\n- &a0 x\n" + "".join(f"- &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(30))
FAULTS = {
    "": " is empty",
    "- a": ":1:1: a suite is a map",
    "jobs: []": ":1:7: 'jobs' takes a list",
    "job: 1": ":1:1: unknown key 'job'; did you mean 'jobs'?",
    JOB + "  warmpu: 1": ":4:3: unknown key 'warmpu'; did you mean 'warmup'?",
    JOB + "  command: b": ":4:3: 'command' was given already, in line 3",
    JOB + "- {name: a, command: b}": ":4:3: there is a job 'a' already, in line 2",
    JOB + "- name: b": ":4:3: the job 'b' has no 'command'",
    JOB + "  runs: 1e3": ":4:9: 'runs' takes a whole number",
    JOB + "  runs: 1\n  max-runs: 2": ":5:3: 'runs' excludes",
    JOB + "  timeout: soon": ":4:12: 'timeout' takes a time",
    JOB + "  modes: [baseline, fast]": ":4:21: 'modes' takes baseline, ",
    JOB + "  record: --hepa": ":4:11: tare record: unknown option '--hepa'; did you mean '--heap'?",
    JOB + "  record: -F fast": ":4:11: tare record: --frequency takes a whole number",
    JOB + "  record: [-F, 99]": ":4:12: tare record: --frequency needs a value",
    JOB + "  launcher: a 'b": ":4:13: a ' is not closed",
    JOB + "  environment: [A=1]": ":4:16: 'environment' takes a map",
    JOB + "  setup: ! false": ":4:10: a suite has no tags",
    JOB + '  setup: "a\\0"': ":4:10: text cannot hold a NUL",
    JOB + "  setup: 'a": ":4:12: found unexpected end of stream",
    "jobs:\n\t- a": ":2:1: found character that cannot start any token; indent with spaces",
    "jobs:\n- name:\xa0a\n  runs: 1": ":3:7: mapping values are not allowed in this context; there",
    JOB + "\tsetup: a": ":4:1: found a tab",
    JOB + "  setup: caf\udce9 x": ":4:14: invalid trailing UTF-8",
    JOB + "  group: &a [*a]": ":4:14: no &a ends before",
    JOB + "---\n" + JOB: ":5:1: a second document",
    JOB
    + "  matrix: {"
    + "".join(f"a{i}: ['', ''], " for i in range(9))
    + "}": ":2:3: 'record', 'matrix' and 'tools' make over 256",
    "[" * 100_000: ":1:33: it is nested more than 32 deep",
    BOMB: ":8:48: with its aliases written out",
    JOB + "#" * (1 << 20): ": a suite may have at most 1 MiB",
}


def test_a_fault_is_named_with_its_place_before_anything_runs():
    for text, message in FAULTS.items():
        result = suite(text.encode(errors="surrogateescape"), status=1)
        assert f"tare: suite.yaml{message}" in result.stderr
    assert not Path("ran").exists()
