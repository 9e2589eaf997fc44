"""pprof, folded stacks and speedscope, as their makers write them and worse."""

import gzip
import json
import os
import re
from collections import Counter

import pytest
from harness import CORPUS, PROGRAMS, TARE, need, rows, run, stacks, stat, tare
from stack_files import (
    GPERFTOOLS_HEAP,
    JEMALLOC,
    SKIPPED,
    field,
    go_top,
    made_pprof,
    made_speedscope,
    message,
    own_top,
    query,
    sampled,
    saved,
    selves,
    top,
    varint,
)

MANIFEST = CORPUS / "stacks" / "manifest.json"
UNITS = {"nanoseconds": "ns"}
TOTALS = """SELECT name, unit, (SELECT coalesce(sum(weight), 0) FROM sample WHERE metric_id = m.id)
            FROM metric m"""


def corpus(kind):
    listing = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else []
    return [
        pytest.param(MANIFEST.parent / each["file"], each["expected"], id=each["file"])
        for each in listing
        if each["format"] == kind
    ]


def hottest(weights):
    named = [[name, weight] for name, weight in weights.items() if not name.startswith("[")]
    return sorted(named, key=lambda pair: (-pair[1], pair[0]))[:3]


@pytest.mark.parametrize(("path", "expected"), corpus("pprof"))
def test_public_pprof_files(tmp_path, path, expected):
    profile = tmp_path / "p.tare"
    assert "warning" not in tare("import", "-o", profile, path).stderr
    kinds = [(*kind.split("/"), total) for kind, total in expected["totals"].items()]
    assert rows(profile, TOTALS) == [(n, UNITS.get(unit, unit), total) for n, unit, total in kinds]
    weights = selves(profile)
    assert sum(weights.values()) == expected["totals"][expected["default_sample_type"]]
    assert hottest(weights) == expected["top_leaf_functions"]
    unnamed = sum(weight for name, weight in weights.items() if name.startswith("["))
    assert unnamed == expected["value_without_leaf_name"]
    keys = rows(profile, "SELECT DISTINCT key FROM sample_label ORDER BY 1")
    assert [key for (key,) in keys] == expected["label_keys"]
    assert rows(profile, "SELECT value FROM metadata WHERE name = 'records'") == [
        (expected["sample_records"],)
    ]
    depth = """SELECT max(inlined) FROM (
        WITH RECURSIVE lines AS (SELECT set_id, count(*) AS n FROM symbol GROUP BY 1),
        own AS (SELECT c.id, parent_id, coalesce(n, 1) AS n FROM callsite c
                JOIN frame f ON f.id = frame_id LEFT JOIN lines ON set_id = symbol_set_id),
        walk AS (SELECT id, n AS inlined FROM own WHERE parent_id IS NULL
                 UNION ALL SELECT own.id, inlined + n FROM own JOIN walk ON walk.id = parent_id)
        SELECT inlined FROM walk)"""
    if expected["sample_records"] < 10_000:
        assert rows(profile, depth) == [(expected["max_depth_with_inlines"],)]


@pytest.mark.parametrize(("path", "expected"), corpus("folded"))
def test_public_folded_files(path, expected):
    found = stacks(path)
    assert (len(found), found.total()) == (expected["distinct_stacks"], expected["total"])
    assert max(map(len, found)) == expected["max_depth"]
    assert hottest(selves(path)) == expected["top_leaf_functions"]


@pytest.fixture(scope="module")
def go_folder(tmp_path_factory):
    need("go")
    folder = tmp_path_factory.mktemp("go")
    environment = {"GOCACHE": str(folder / "cache"), **os.environ, "CGO_ENABLED": "0"}
    run("go", "run", PROGRAMS / "formats" / "profiled.go", cwd=folder, env=environment)
    return folder


def test_gos_cpu_profile_reads_as_in_gos_tool(go_folder):
    path = go_folder / "cpu.pb.gz"
    assert own_top(path) == go_top(path, "-unit=ns")
    for tenant in "a", "b":
        theirs = go_top(path, "-sample_index=samples", f"-tagfocus=tenant=^{tenant}$")
        assert own_top(path, "--metric", "samples", "--label", f"tenant={tenant}") == theirs
    samples = sum(selves(path, "--metric", "samples").values())
    assert re.search(rf"Samples +{samples}\n", tare("report", path).stdout)
    assert "sum = mix(sum + 1)" in tare("report", "source", "main.spin", path).stdout


def test_gos_heap_profile_is_a_heap(go_folder):
    path = go_folder / "heap.pb.gz"
    # Go's runtime may allocate a little for itself there.
    held = selves(path)["main.keep"]
    assert held == selves(path, "--metric", "leaked")["main.keep"] == pytest.approx(10 << 20, 0.01)
    assert selves(path, "--label", f"bytes={1 << 20}") == {"main.keep": 10 << 20}
    summary = tare("report", path).stdout
    assert re.search(r"10\.\d MiB", summary) and not re.search(
        "Samples|Margin|peak|thread", summary
    )
    assert "one moment of a heap" in tare("report", "heap", path).stdout


@pytest.mark.parametrize(
    ("name", "metrics", "function"),
    [
        ("allocs", ["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"], "main.keep"),
        ("block", ["contentions", "delay"], "main.meet"),
        ("goroutine", ["goroutine"], "main.meet.func1"),
    ],
)
def test_gos_text_reads_as_its_binary_twin(go_folder, name, metrics, function):
    text, twin = go_folder / f"{name}.txt", go_folder / f"{name}.twin.pb.gz"
    for metric in metrics:
        ours, theirs = (
            {row["function"]: row["total"] for row in top(path, "--metric", metric)}.get(function)
            for path in (text, twin)
        )
        assert ours == pytest.approx(theirs, abs=1), metric
    assert query(text, SKIPPED) == [(0,)]


def test_gos_text_has_labels_and_lines_and_may_be_cut(go_folder, tmp_path):
    path = go_folder / "goroutine.txt"
    (stack,) = stacks(path, "--label", 'tenant="c"', "--label", "zone=d")
    assert stack[0] == "main.meet.func1"
    assert "writeBothWays(name)" in tare("report", "source", "main.main", path).stdout
    cut = saved(tmp_path, path.read_text().rstrip())
    assert stacks(cut) == stacks(path) and "cut short" in tare("report", cut).stderr


TYPES = ["delay/milliseconds", "objects/count", "objects/bytes"]
SAMPLES = [
    (["main", "parse>peek>byte"], [1500, 1, 8], ("user", "ann"), ("size", 0)),
    (["main", "parse>peek>byte"], [500, 0, 8], ("user", "bo"), ("user", "cy"), ("size", 7)),
    (["main", "_ZN2io5WriteEPKc"], [-250, -3, 0], ("user", "bo")),
    (["main", 0x7234], [40, 0, 0]),
    ([], [2, 0, 0]),
]


@pytest.mark.parametrize("strings_first", [False, True])
def test_all_that_pprof_can_hold(tmp_path, strings_first):
    path = saved(tmp_path, made_pprof(TYPES, SAMPLES, "delay", strings_first))
    assert query(path, TOTALS) == [
        ("delay", "ms", 1792),
        ("objects", "count", -2),
        ("objects-3", "bytes", 16),
    ]
    assert stacks(path) == {
        ("main", "parse", "peek", "byte"): 2000,
        ("main", "io::Write"): -250,
        ("main", "[app+0x1234]"): 40,
        ("[no stack]",): 2,
    }
    assert selves(path, "--metric", "objects") == {"byte": 1, "io::Write": -3}
    assert re.search(r"2\.00 s +byte +app +app\.c:\d+", tare("report", "top", path).stdout)
    assert query(path, SKIPPED) == [(0,)]


def test_the_last_type_is_the_default_unless_one_is_named(tmp_path):
    assert selves(saved(tmp_path, made_pprof(TYPES, SAMPLES))) == {"byte": 16}


def test_labels_choose_samples(tmp_path):
    path = saved(tmp_path, made_pprof(TYPES, SAMPLES, "delay"))

    def total(*labels):
        return stacks(path, *(f"--label={each}" for each in labels)).total()

    assert total("user=ann") == total("size=0") == 1500
    assert total("user=cy") == total("user=bo", "size") == 500
    assert total("user=ann", "user=bo") == total("user") == 1750
    assert total("user=ann", "size=7") == 0
    assert "keys are size, user" in tare("report", "--label", "usr=ann", path).stderr
    assert "does not apply" in tare("report", "waits", "--label", "user", path, status=2).stderr
    by_user = """SELECT value, sum(weight) FROM sample JOIN sample_label ON sample_id = id
                 WHERE key = 'user' AND metric_id = 0 GROUP BY 1"""
    assert query(path, by_user) == [("ann", 1500), ("bo", 250)]


@pytest.mark.parametrize("joint", "_ .")
def test_labels_tell_threads(tmp_path, joint):
    labels = (f"thread{joint}id", "12"), (f"thread{joint}name", "io")
    path = saved(tmp_path, made_pprof(["a/count"], [(["f"], [3], *labels), (["g"], [4])]))
    assert selves(path, "--thread", "12") == selves(path, "--thread", "io") == {"f": 3}


def test_a_pprof_file_cut_anywhere_keeps_its_whole_samples(tmp_path):
    samples = [(["main", f"f{i}"], [1]) for i in range(20)]
    content = made_pprof(["samples/count"], samples)
    sample_size, start = len(field(2, field(1, 12) + field(1, 5) + field(2, 1))), 6
    for size in 6, 7, 45, 46, 120, len(content) // 2, len(content) - 5, len(content) - 1:
        path = saved(tmp_path, content[:size])
        assert stacks(path).total() == min(20, (size - start) // sample_size)
        assert "cut short" in tare("report", path).stderr
        assert query(path, SKIPPED) != [(0,)]
    path = saved(tmp_path, gzip.compress(content)[:-6])
    assert len(stacks(path)) == 20 and "cut short" in tare("report", path).stderr


def test_what_is_unknown_or_malformed_in_pprof_is_counted(tmp_path):
    extra = field(99, b"new") + field(2, field(2, 1) + field(2, 1)) + field(4, b"\x08")
    path = saved(tmp_path, made_pprof(["samples/count"], [(["main"], [3])]) + extra)
    assert stacks(path) == {("main",): 3}
    assert query(path, SKIPPED) == [(3,)]


def test_a_perfetto_trace_is_not_taken_for_pprof(tmp_path):
    path = saved(tmp_path, field(1, field(8, 1000) + field(10, 1)) * 3)
    assert query(path, "SELECT format FROM source") == [("perfetto",)]


FOLDED = {
    "repeats and blanks": ("a;b c 1\n\n  a;b c\t 2  \na 4", "a 4\na;b c 3\n"),
    "names that end in numbers": ("worker 1 5\nmain;f 2\n", "main;f 2\nworker 1 5\n"),
    "fractions": ("a 0.1\n" * 10 + "a;b .25\nc 1.5e1\n", "a 1\na;b 0.25\nc 15\n"),
    "tiny fractions": ("a 0.0000004\nb 0.0000004\nc 0.0000002\n", "b 0.000001\n"),
    "two counts": ("a;b 1 7\na;c 4 0\na;b 1 1\n", "a;b 8\n"),
    "negative": ("a;b -3\na 5\n", "a 5\na;b -3\n"),
    "endings": ("j_[j];in_[i];sys_[k];w_[w];x_[y] 2\n", "j;in;sys;w;x_[y] 2\n"),
    "comments": ("# total 9\n// by 2\n#<Class:A>;b 1\n", "#<Class:A>;b 1\n"),
    "long comments": ("# filler\n" * 30_000 + "a 1\n", "a 1\n"),
    "no stack": ("a;;b; 1\n 4\n", "[no stack] 4\na;b 1\n"),
    "exact": (f"a {2**62 + 1}\n", f"a {2**62 + 1}\n"),
    "a long line": ("f;" * 100_000 + "g 3\n", "f;" * 100_000 + "g 3\n"),
}


@pytest.mark.parametrize("case", FOLDED)
def test_folded_stacks(case):
    text, expected = FOLDED[case]
    result = tare("export", "--to", "folded", "-", input=text)
    assert result.stdout == expected and "skipped" not in result.stderr
    listed = json.loads(tare("report", "top", "--json", "-", input=text).stdout)
    total = sum(float(line.split()[-1]) for line in expected.splitlines())
    assert sum(row["self"] for row in listed) == pytest.approx(total)


def test_folded_details(tmp_path):
    assert stacks(saved(tmp_path, "a;b 1 7\na 4 0\n"), "--metric", "before").total() == 5
    path = saved(tmp_path, "Profiling...\nmain;read_[k] 2\nmain 1\nmain;wri")
    assert {row["function"]: row["library"] for row in top(path)} == {
        "read": "[kernel]",
        "main": None,
    }
    warnings = tare("report", path).stderr
    assert "line 1" in warnings and "cut short" in warnings and query(path, SKIPPED) == [(2,)]
    lines = "".join(f"main;f{i} 1000\n" for i in range(3000))
    found = stacks(saved(tmp_path, gzip.compress(lines.encode())[:3000]))
    assert len(found) > 100 and set(found.values()) == {1000}


def events(*triples, **more):
    listed = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in triples]
    return {"type": "evented", "events": listed, "unit": "milliseconds", "name": "ui", **more}


EVENTED = events(("O", 0, 1), ("O", 1, 2), ("C", 1, 2.5), ("C", 0, 4), ("O", 2, 6), endValue=9)
SPEEDSCOPE = made_speedscope(
    "abc", EVENTED, sampled([[0, 1], [], [0, 1]], [0.01, 0.02, 0.01], "seconds", "worker")
)


def test_speedscope_profiles_are_threads(tmp_path):
    path = saved(tmp_path, SPEEDSCOPE)
    ms = 10**6
    assert stacks(path, "--thread", "ui") == {("a",): 2.5 * ms, ("a", "b"): ms / 2, ("c",): 3 * ms}
    assert stacks(path, "--thread", "worker") == {("a", "b"): 20 * ms, ("[no stack]",): 20 * ms}
    assert stacks(path, "--since", "4ms") == {("c",): 3 * ms}
    assert re.search(r"20\.5 ms +b +app\.py:2", tare("report", "top", path).stdout)


def test_speedscope_units_are_metrics(tmp_path):
    profiles = sampled([[0], [0, 0]], [1.5, 2]), sampled([[0]], [4096], "bytes")
    path = saved(tmp_path, made_speedscope("a", *profiles, activeProfileIndex=1))
    assert selves(path) == {"a": 4096} and selves(path, "--metric", "cpu") == {"a": 3.5}


def test_what_is_wrong_in_speedscope_is_counted(tmp_path):
    wrong = sampled([[0], [0, -1], "x", [7], [0]], [1, 2, 4, 8])
    crossed = events(("O", 0, 0), ("C", 5, 1), ("C", 0, 2), ("C", 0, 3))
    path = saved(tmp_path, made_speedscope("a", wrong, crossed))
    assert selves(path) == {"a": 1, "[frame 7]": 8}
    assert selves(path, "--metric", "time") == {"a": 2 * 10**6}
    assert query(path, SKIPPED) == [(6,)]
    whole = {"shared": {"frames": [{"name": "a"}]}, "profiles": [{"samples": [[0]] * 3}]}
    path = saved(tmp_path, json.dumps(whole)[:-3] + ', "weights": [5, 6, 70')
    assert selves(path) == {"a": 11} and "cut short" in tare("report", path).stderr


TEXTS = {
    "folded": "main;é 2\nmain 1\n",
    "jemalloc": JEMALLOC,
    "gperftools": GPERFTOOLS_HEAP,
    "go": "goroutine profile: total 2\n2 @ 0x11\n#\t0x10\tmain.é+0x1\t\t/a b.go:3\n\n",
    "speedscope": SPEEDSCOPE.decode(),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_reads_the_same_however_it_is_saved(tmp_path, kind):
    text = TEXTS[kind]
    expected = stacks(saved(tmp_path, text))
    forms = [
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("utf-16-be"),
        gzip.compress(("\n" + text.replace("\n", " \n\n")).encode()),
    ]
    forms.append("# made on 3\n\n# by me\n" + text)
    if kind != "speedscope":
        forms.append(text.replace("\n", "\n# and 4\n"))
    for form in forms:
        path = saved(tmp_path, form)
        assert stacks(path) == expected and query(path, SKIPPED) == [(0,)]


ONE_TYPE = made_pprof(["samples/count"], [])
LONG_NAME = ONE_TYPE + field(6, b"x" * 10**6) + field(5, message(1, 4)) + field(2, message(1, 1))
REFUSED = {
    "prose": (b"Dear reader,\nthis is page 2\nof a letter.\n", "folded"),
    "settings": (b"width: 3\nheight: 4\n", "pprof"),
    "heaptrack": (b"v 10400 3\nX ./app\nI 1000 5e26b8\nt 1 0\n+ 0\n- 0\n", "heaptrack_print"),
    "a length that lies": (ONE_TYPE + b"\x12" + varint(2**60) + b"x", "limit"),
    "no field": (ONE_TYPE + b"\x07", "byte"),
    "deep pprof": (ONE_TYPE + field(2, field(1, b"\x01" * (2**20 + 1))), "sample 1"),
    "many types": (ONE_TYPE * 300, "256 sample types"),
    "overflow": (made_pprof(["a/b"], [(["f"], [2**62])] * 2), "64 bits"),
    "a long name, often": (
        LONG_NAME + field(4, field(1, 1) + field(4, field(1, 1)) * 4000),
        "names",
    ),
    "huge count": (b"a;b 1e30\n", "64 bits"),
    "deep folded": (b"a;" * (2**20 + 1) + b" 1\n", "line 1"),
    "deep jemalloc": (b"heap_v2/1\n@" + b" 1" * (2**20 + 1), "line 2"),
    "deep json": (b'{"shared": {"frames": [' + b"[" * 10_000, "nested"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_with_its_cause(tmp_path, case):
    content, cause = REFUSED[case]
    path = saved(tmp_path, content)
    said = tare("import", "-o", tmp_path / "p.tare", path, status=1).stderr
    assert str(path) in said and cause in said
    assert not (tmp_path / "p.tare").exists()


def test_a_bomb_is_refused(tmp_path):
    bomb = gzip.compress(ONE_TYPE) + gzip.compress(field(2, bytes(1 << 20))) * 4000
    assert "expands" in tare("report", saved(tmp_path, bomb), status=1).stderr


def test_several_inputs_and_standard_input_make_one_profile(tmp_path):
    timed = saved(tmp_path, made_pprof(["cpu/nanoseconds"], [(["main"], [500], ("k", "v"))]), "a")
    folded, profile = saved(tmp_path, "main;f 2\n", "b"), tmp_path / "p.tare"
    with timed.open() as piped:
        result = tare("import", "-o", profile, folded, timed, folded, "-", stdin=piped)
    assert "--metric cpu/ns" in result.stderr and stat(profile, "skipped_records") == 0
    assert stacks(profile) == Counter({("main", "f"): 4})
    assert stacks(profile, "--metric", "cpu/ns", "--label", "k=v") == {("main",): 1000}


@pytest.mark.parametrize("kind", [*TEXTS, "pprof"])
def test_every_view_answers(tmp_path, kind):
    path = saved(tmp_path, TEXTS.get(kind) or made_pprof(TYPES, SAMPLES))
    name = top(path)[0]["function"]
    views = [["top", "--by", by] for by in ("line", "file", "library", "thread", "process")]
    views += [["tree", "--bottom-up"], *([view, name] for view in ("callers", "source", "asm"))]
    for view in views:
        result = tare("report", *view, path)
        assert result.stdout + result.stderr, view
    assert "has no waits" in tare("report", "waits", path, status=1).stderr
    piped = run("sh", "-c", '"$0" report - <"$1"', TARE, path).stdout
    assert name in piped and not re.search(r"unknown|\bthreads?\b|Hz", piped)
    if kind != "speedscope":
        assert "no times" in tare("report", "--since", "1", path, status=1).stderr
