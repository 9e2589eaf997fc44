"""Import and export of the files of Coz and rocprofiler-systems."""

import gzip
import json
import os
import re
import sqlite3
from contextlib import closing

import pytest
from causal_files import (
    coz_records,
    coz_text,
    curves,
    jsonl_text,
    viewer_curves,
    viewer_file,
    write_recording,
)
from harness import TARE, in_corpus, rows, run, stacks, stat, tare, value

TEXT = coz_text(coz_records())
EXPERIMENTS = "SELECT * FROM causal_experiment JOIN causal_progress ON id = experiment_id"
FORMATS = ["coz", "coz-jsonl", "rocprofsys"]

INLINES = [{"func": "_Z5innerv", "file": "/src/a.h", "line": 3}]
PLACE = {
    "load_address": 94246574907392,
    "line": 12,
    "func": "_Z4worki",
    "file": "/src/a.cpp",
    "inlines": INLINES,
    "dwarf_info": [{"file": "/src/a.cpp", "line": 12, "col": 4}],
    "dfunc": "work(int)",
}
NUMBERS = {
    "index": 3,
    "sampling_period": 998588,
    "start_time": 2**60 + 1,
    "end_time": 2**60 + 1001,
    "experiment_time": 1000,
    "batch_size": 10,
    "scaling_factor": 50.5,
    "selected": 29,
    "sample_delay": 499294,
    "total_delay": 17,
    "global_delay": 71,
}


def rocprof_experiment(speedup, duration, symbol_address):
    info = {"address": {"low": 12570, "high": 12574}, **PLACE}
    point = {"hash": 2**64 - 5, "name": "unit", "delta": 10, "arrival": 0, "departure": 0}
    return {
        **NUMBERS,
        "virtual_speedup": speedup,
        "delay_scaling": speedup / 100,
        "duration": duration,
        "selection": {"address": 2**63 + 9, "symbol_address": symbol_address, "info": info},
        "progress_points": [point],
    }


ROCPROF_RUN = {
    "startup_time": 93018419221023,
    "experiments": [
        rocprof_experiment(speedup, duration, symbol)
        for speedup, duration, symbol in [(0, 1000, 64), (50, 750, 64), (0, 500, 0), (50, 450, 0)]
    ],
    "runtime": 4000,
    "samples": [
        {
            "count": 5,
            "location": "/src/a.cpp:12",
            "info": {"address": 4242, **PLACE},
            "dlinfo": {"location": {"name": "/bin/a"}},
        }
    ],
}


def imported(folder, *contents, name="profile.tare"):
    inputs = [folder / f"input{i}" for i in range(len(contents))]
    for path, content in zip(inputs, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    tare("import", "-o", folder / name, *inputs)
    return folder / name


def exported(profile, form):
    path = profile.with_suffix(f".{form}")
    tare("export", "--to", form, "-o", path, profile)
    return path


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("clean"), TEXT)


def test_coz_gives_the_viewers_curves_and_intervals_around_the_truth(clean):
    assert curves(clean) == pytest.approx(viewer_curves(clean.parent / "input0"), abs=1e-3)
    found = rows(clean, "SELECT selection, virtual_speedup, low, high FROM causal_prediction")
    truths = [(0.6 * s if name.endswith("5") else 0, low, high) for name, s, low, high in found]
    assert sum(low <= truth <= high < low + 4 for truth, low, high in truths) >= 16
    assert rows(clean, "SELECT startup_time, runtime FROM causal_run") == [
        (1798198934269521710, 10**11)
    ]
    assert stacks(clean) == {("/src/a b=é.c:5",): 100, ("/src/a b=é.c:6",): 300}
    assert "400" in tare("report", "summary", clean).stdout.split("Samples")[1].split()[0]
    assert stat(clean, "skipped_records") == 0


@pytest.mark.parametrize(
    "content",
    [
        jsonl_text(coz_records()),
        jsonl_text(coz_records()).replace("-point", "_point").rstrip(),
        TEXT.replace("throughput-point", "progress-point\ttype=source"),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        "# saved on Monday\n\n" + TEXT.replace("\n", " \n\n").rstrip(),
        gzip.compress(TEXT.encode()),
    ],
    ids=range(8),
)
def test_files_as_people_save_them_read_alike(tmp_path, clean, content):
    profile = imported(tmp_path, content)
    assert rows(profile, EXPERIMENTS) == rows(clean, EXPERIMENTS)
    assert stacks(profile) == stacks(clean)
    assert stat(profile, "skipped_records") == 0


def test_joined_files_and_several_inputs_pool_alike(tmp_path):
    second = jsonl_text(coz_records(seed=2))
    joined = imported(tmp_path, f"{TEXT}\ufeff{second}", name="joined.tare")
    apart = imported(tmp_path, TEXT, second)
    assert curves(joined) == curves(apart)
    assert rows(apart, "SELECT id, run, format FROM source") == [(0, 0, "coz"), (1, 1, "coz-jsonl")]
    for profile in joined, apart:
        assert value(profile, "SELECT max(experiments) FROM causal_prediction") == 8
        assert (
            rows(profile, "SELECT total(count) FROM causal_sample GROUP BY run_id") == [(400,)] * 2
        )
        assert stacks(profile)[("/src/a b=é.c:5",)] == 200


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_cut_short_gives_only_what_was_whole(tmp_path, clean, form):
    text = exported(clean, form).read_text(encoding="utf-8")
    cut = list(re.finditer(r'delta"?[=:][1-9]', text))[20].end()
    profile = imported(tmp_path, text[:cut])
    points = "SELECT experiment_id, name, window_ns, delta FROM causal_progress"
    assert rows(profile, points) == rows(clean, points)[:40]
    assert stat(profile, "skipped_records") == 1
    assert "is cut short" in tare("report", profile).stderr


def test_points_of_a_bad_experiment_go_to_no_other(tmp_path, clean):
    lines = TEXT.splitlines(keepends=True)
    lines[4] = re.sub(r"duration=\d+", f"duration={2**64 - 5}", lines[4])
    lines[10] = lines[10].replace("experiment", "expe\0iment")
    lines.insert(20, "novelty\tx=1\n")
    profile = imported(tmp_path, "".join(lines))
    points = "SELECT name, window_ns, delta, arrival FROM causal_progress"
    whole = rows(clean, points)
    assert rows(profile, points) == whole[:2] + whole[4:6] + whole[8:]
    assert stat(profile, "skipped_records") == 7
    assert "line 5: Coz's delays" in tare("report", profile).stderr


@pytest.mark.parametrize("root", ["rocprofsys", "omnitrace"])
def test_every_field_of_rocprofsys_is_kept_and_written_back(tmp_path, root):
    profile = imported(tmp_path, json.dumps({root: {"causal": {"records": [ROCPROF_RUN]}}}))
    for name, number in NUMBERS.items():
        assert value(profile, f'SELECT "{name}" FROM causal_experiment') == number
    assert json.loads(value(profile, "SELECT inlines FROM causal_sample")) == INLINES
    gains = {key[1]: gain for key, gain in curves(profile).items() if key[2] == 50}
    assert gains == {"work(int)": 25, "/src/a.cpp:12": 10}
    written = json.loads(
        exported(profile, "rocprofsys").read_text(),
        object_hook=lambda fields: {k: v for k, v in fields.items() if k != "cereal_class_version"},
    )
    assert written == {"rocprofsys": {"causal": {"records": [ROCPROF_RUN]}}}


@pytest.mark.parametrize("damage", [{"delta": None}, {"delta": -1}, {"name": ""}])
def test_a_bad_rocprofsys_experiment_is_skipped_alone(tmp_path, damage):
    bad = rocprof_experiment(50, 1, 64)
    bad["progress_points"][0].update(damage)
    record = {**ROCPROF_RUN, "experiments": [bad, *ROCPROF_RUN["experiments"]]}
    profile = imported(tmp_path, json.dumps({"rocprofsys": {"causal": {"records": [record]}}}))
    assert value(profile, "SELECT count(*) FROM causal_experiment") == 4
    assert stat(profile, "skipped_records") == 1


@pytest.mark.parametrize("form", FORMATS)
def test_imports_survive_a_round_trip(tmp_path, clean, form):
    again = imported(tmp_path, exported(clean, form).read_bytes())
    predictions = "SELECT * FROM causal_prediction"
    assert rows(again, predictions) == rows(clean, predictions)
    assert stacks(again) == stacks(clean)


@pytest.mark.parametrize("form", FORMATS)
def test_dilation_exports_to_the_same_curves(tmp_path, form):
    profile = write_recording(tmp_path / "recorded.tare", noise=0.03, presence=0.8)
    expected = {
        (row["progress_point"], row["selection"], row["virtual_speedup"]): row["program_speedup"]
        * (-1 if row["kind"] == "latency" else 1)
        for row in json.loads(tare("report", "--json", profile).stdout)
    }
    path = exported(profile, form)
    assert curves(imported(tmp_path, path.read_bytes())) == pytest.approx(expected, abs=1e-3)
    if form != "rocprofsys":
        assert viewer_curves(path) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("form", FORMATS)
def test_names_stay_names(tmp_path, form):
    name = 'f"\tduration=1\nexperiment\x1b[2J'
    profile = write_recording(
        tmp_path / "p.tare", rounds=2, candidates={name: (1, lambda s: s / 2)}
    )
    with closing(sqlite3.connect(profile)) as db, db:
        db.execute("UPDATE causal_experiment SET inlines = '[1]}, {'")
    again = imported(tmp_path, exported(profile, form).read_bytes())
    expected = re.sub("[\t\n\x1b]", "_", name) if form == "coz" else name
    assert rows(again, "SELECT DISTINCT selection FROM causal_experiment") == [(expected,)]
    assert "\x1b" not in tare("report", again).stdout


def test_any_importable_file_serves_as_a_profile(tmp_path, clean):
    packed = tmp_path / "profile.gz"
    packed.write_bytes(gzip.compress(clean.read_bytes()))
    count = "SELECT count(*) FROM causal_prediction"
    for before, after in (["report"], []), (["query"], [count]), (["export", "--to", "coz"], []):
        expected = tare(*before, clean, *after).stdout
        for path in clean.parent / "input0", packed:
            assert tare(*before, path, *after).stdout == expected
        assert tare(*before, "-", *after, input=TEXT, encoding="utf-8").stdout == expected
    assert [path.name for path in tmp_path.iterdir()] == ["profile.gz"]
    assert "both" in tare("query", "-", input=TEXT, status=2).stderr


def test_pipes_with_names_serve_and_never_hang(tmp_path, clean):
    script = '"$0" report <(sleep 0.1; cat "$1")'
    assert run("bash", "-c", script, TARE, clean).stdout == tare("report", clean).stdout
    os.mkfifo(tmp_path / "pipe")
    assert "it is empty" in tare("report", tmp_path / "pipe", status=1).stderr


def test_a_failed_import_leaves_the_earlier_profile(tmp_path):
    profile = imported(tmp_path, TEXT)
    before = profile.read_bytes()
    (tmp_path / "words").write_text("words\n")
    (tmp_path / "bad").write_text('{"rocprofsys": {"causal": {"records": [\n{]}}}')
    for name, status, message in [
        ("words", 1, "coz, coz-jsonl, rocprofsys"),
        ("bad", 1, "bad, line 2"),
        ("absent", 1, "No such file"),
        (".", 1, "bad, line 2"),
        ("profile.tare", 2, "is an input"),
    ]:
        assert message in tare("import", "input0", name, cwd=tmp_path, status=status).stderr
        assert profile.read_bytes() == before


def test_a_profile_that_coz_ships_gives_its_curves(tmp_path):
    path = viewer_file("profiles/swaptions.coz")
    expected = viewer_curves(path)
    found = curves(imported(tmp_path, path.read_bytes()))
    assert len(expected) > 100
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-3)


def corpus(name):
    return in_corpus("causal", name)


@pytest.mark.parametrize("name", ["fork_join-0.2.2.coz", "latency-0.2.5.jsonl"])
def test_the_corpus_gives_the_viewers_curves(tmp_path, name):
    profile = imported(tmp_path, corpus(name).read_bytes())
    assert curves(profile) == pytest.approx(viewer_curves(corpus(name)), abs=1e-3)
    assert stat(profile, "skipped_records") == 0


def test_the_faults_of_coz_in_the_corpus_mislead_nobody(tmp_path):
    profile = imported(tmp_path, corpus("fork_join-0.2.2.coz").read_bytes())
    assert value(profile, "SELECT count(*) FROM causal_experiment") == 40
    assert value(profile, "SELECT runtime FROM causal_run") > 20e9
    report = tare("report", profile).stdout
    assert "Work on /src/workloads/fork_join.c:5" in report and "outlived" in report
    assert "SLOWER" not in report
    result = tare("report", corpus("latency-fixed-0.2.2.coz"))
    assert "no experiment is a baseline" in result.stdout and "in flight" in result.stderr
