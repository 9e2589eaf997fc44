"""Chrome's trace events, of no known vendor. The answers follow the format's specification, in the
names that Perfetto gives them."""

import gzip
import json
import random

import pytest
from harness import rows, stacks, stat, tare, value
from made_chrome import imported, metadata, span


def event(phase, name, ts, pid=1, tid=1, **more):
    return {"ph": phase, "name": name, "ts": ts, "pid": pid, "tid": tid, **more}


def slices(profile):
    return rows(profile, "SELECT name, ts, dur, depth FROM slice ORDER BY ts, depth, name")


def flows(profile):
    sql = """SELECT source.name, target.name FROM flow JOIN slice source ON source.id = slice_out
             JOIN slice target ON target.id = slice_in ORDER BY 1, 2"""
    return rows(profile, sql)


@pytest.mark.pitfall("overlapping-events")
def test_spans_nest_in_whatever_order_and_form_they_come(tmp_path):
    events = [
        event("E", "", 9),
        event("X", "inner", 2, dur=1.5),
        event("B", "outer", 1),
        event("B", "twin", 1),
        event("E", "twin", 9),
        event("X", "astride", 8, dur=4),
        event("B", "endless", 20),
        event("i", "tick", 21),
        event("E", "stray", 5, tid=2),
    ]
    profile = imported(tmp_path, events)
    assert slices(profile) == [
        ("outer", 1000, 8000, 0),
        ("twin", 1000, 8000, 1),
        ("inner", 2000, 1500, 2),
        ("astride", 8000, 4000, 2),
        ("endless", 20000, -1, 0),
        ("tick", 21000, 0, 1),
    ]
    assert stat(profile, "skipped_records") == 1
    assert value(profile, "SELECT format FROM source") == "chrome"


def test_arguments_are_flattened_and_keep_their_types(tmp_path):
    args = {"n": 1, "deep": {"list": [1.5, "é\n"], "on": True}, "big": 2**64 - 1, "late": 1}
    profile = imported(
        tmp_path, [event("B", "a", 1, args=args), event("E", "a", 2, args={"late": 2})]
    )
    sql = """SELECT key, flat_key, value_type, coalesce(int_value, real_value, string_value)
             FROM slice JOIN args USING (arg_set_id) ORDER BY key"""
    assert rows(profile, sql) == [
        ("args.big", "args.big", "uint", -1),
        ("args.deep.list[0]", "args.deep.list", "real", 1.5),
        ("args.deep.list[1]", "args.deep.list", "string", "é\n"),
        ("args.deep.on", "args.deep.on", "bool", 1),
        ("args.late", "args.late", "int", 2),
        ("args.n", "args.n", "int", 1),
    ]


def test_threads_and_processes_get_their_names_even_from_words(tmp_path):
    events = [
        event("X", "a", 1, 7, "8", dur=1),
        event("X", "b", 2, "server", "pool", dur=1),
        metadata("process_name", "app", 7),
        metadata("thread_name", "main", 7, 8),
    ]
    sql = """SELECT slice.name, process.name, thread.name FROM slice
             JOIN thread_track ON thread_track.id = track_id JOIN thread USING (utid)
             JOIN process USING (upid) ORDER BY ts"""
    assert rows(imported(tmp_path, events), sql) == [("a", "app", "main"), ("b", "server", "pool")]


def test_async_spans_nest_only_under_one_id(tmp_path):
    events = [
        event("b", "request", 1, id="0x1", cat="net"),
        event("b", "request", 2, id="0x2", cat="net"),
        event("b", "dns", 3, tid=2, id="0x1", cat="net"),
        event("n", "retry", 4, id="0x2", cat="net"),
        event("e", "dns", 5, id="0x1", cat="net"),
        event("e", "request", 6, id="0x2", cat="net"),
        event("e", "request", 7, id="0x1", cat="net"),
        event("S", "old", 8, id=5),
        event("F", "old", 9, id=5),
    ]
    sql = """SELECT slice.name, slice.dur, parent.ts FROM slice
             LEFT JOIN slice parent ON parent.id = slice.parent_id ORDER BY slice.ts"""
    assert rows(imported(tmp_path, events), sql) == [
        ("request", 6000, None),
        ("request", 4000, None),
        ("dns", 2000, 1000),
        ("retry", 0, 2000),
        ("old", 1000, None),
    ]


def test_flows_bind_to_the_span_around_or_to_the_next(tmp_path):
    events = [
        event("X", "post", 0, dur=5),
        event("X", "relay", 10, tid=2, dur=5),
        event("X", "around", 20, tid=3, dur=5),
        event("X", "next", 30, tid=3, dur=5),
        event("X", "out", 40, dur=1, bind_id="0x9", flow_out=True),
        event("X", "in", 50, tid=2, dur=1, bind_id="0x9", flow_in=True),
        *[event(phase, "f", ts, tid=tid, id=1) for phase, ts, tid in [("s", 1, 1), ("t", 11, 2)]],
        event("f", "f", 21, tid=3, id=1),
        event("s", "f", 2, id=2**63),
        event("f", "f", 22, tid=3, id=str(2**63), bp="e"),
    ]
    expected = [("out", "in"), ("post", "around"), ("post", "relay"), ("relay", "next")]
    assert flows(imported(tmp_path, events)) == expected


def test_each_series_of_a_counter_has_a_track(tmp_path):
    events = [
        event("C", "heap", 1, args={"used": 3, "free": "4.5"}),
        event("C", "heap", 2, id=7, args={"used": 5}),
        event("C", "heap", 3, args={"used": float("nan")}),
    ]
    profile = imported(tmp_path, events)
    sql = """SELECT name, ts, value FROM counter
             JOIN process_counter_track track ON track.id = track_id ORDER BY 2, 1"""
    expected = [("heap free", 1000, 4.5), ("heap used", 1000, 3), ("heap id: 7 used", 2000, 5)]
    assert rows(profile, sql) == expected
    assert stat(profile, "skipped_records") == 1


def test_an_export_comes_back(tmp_path):
    events = [
        event("X", "post", 0.001, dur=5, cat="c", args={"n": [1, {"m": "x"}]}),
        event("X", "run", 10, tid=2, dur=5),
        event("B", "endless", 11, tid=2),
        event("s", "f", 1, id=1),
        event("f", "f", 10, tid=2, id=1, bp="e"),
    ]
    first = imported(tmp_path, events)
    second = imported(tmp_path, tare("export", "--to", "chrome", first).stdout, "again")
    assert [row[:3] for row in slices(second)] == [row[:3] for row in slices(first)]
    assert flows(second) == [("post", "run")]
    keys = rows(second, "SELECT key FROM args ORDER BY key")
    assert keys == [("args.n[0]",), ("args.n[1].m",)]


def test_samples_have_the_stacks_of_their_frames_and_come_back(tmp_path):
    frames = {
        "1": {"name": "main", "category": "app"},
        "2": {"name": "work", "parent": "1"},
        "3": {"name": "loop", "parent": 3},
    }
    samples = [{"ts": ts, "pid": 1, "tid": 1, "sf": sf} for ts, sf in enumerate([2, "2", 1, 3])]
    profile = imported(tmp_path, {"traceEvents": [], "samples": samples, "stackFrames": frames})
    expected = {("main", "work"): 2, ("main",): 1, ("loop",): 1}
    assert stacks(profile) == expected
    again = imported(tmp_path, tare("export", "--to", "chrome", profile).stdout, "again")
    assert stacks(again) == expected


def test_times_keep_every_nanosecond_however_they_are_written(tmp_path):
    generator = random.Random(1)
    times = [generator.randrange(10 ** generator.randrange(1, 19)) for _ in range(300)]
    times.append(1736408883690507081)
    forms = ["{0}.{1:03}", '"{0}.{1:03}"', "{0}{1:03}e-3", "{0}.{1:03}4999"]
    events = [
        f'{{"ph":"X","name":"{ns}","dur":0,"ts":{form.format(*divmod(ns, 1000))}}}'
        for ns in times
        for form in forms
    ]
    found = rows(imported(tmp_path, f"[{','.join(events)}]"), "SELECT name, ts FROM slice")
    assert sorted(found) == sorted((str(ns), ns) for ns in times for _ in forms)


GOOD = '{"ph": "X", "name": "%s", "ts": 1, "dur": 2}'


@pytest.mark.parametrize(
    ("middle", "names", "note"),
    [
        (
            b'{"ph": "X", "name": "b", "ts": 1, "dur": 2, "args": {"x": NaN, "y": -nan,},}',
            "abc",
            None,
        ),
        (b'{"\\u0070h": "X", "name": "\\u0062", "ts": "1", "dur": "2"}', "abc", None),
        (b'{"ph": "X", "name": "\xff", "ts": 1, "dur": 2}', "ac\ufffd", None),
        (b"{}", "ac", None),
        (b'{"ph": "X", "name": "b", "ts": NaN, "dur": 2}', "ac", "its time is missing"),
        (b'{"ph": "X", "name": "b", "ts": 1, "dur": -2}', "ac", "its duration is negative"),
        (b'{"ph": "X", "name": "say "b"", "ts": 1, "dur": 2}', "ac", "line 2 (byte 88): bad JSON"),
        (b'{"ph": "X", "args": %s}' % (b"[" * 600 + b"]" * 600), "ac", "limit of 512 levels"),
    ],
    ids=range(8),
)
def test_a_bad_event_costs_no_other(tmp_path, middle, names, note):
    text = b'{"traceEvents": [%s,\n%s,\n%s,\n]}' % (
        GOOD.encode() % b"a",
        middle,
        GOOD.encode() % b"c",
    )
    profile = imported(tmp_path, text)
    assert "".join(sorted(row[0] for row in slices(profile))) == names
    notes = [text for (text,) in rows(profile, "SELECT text FROM note")]
    assert [note in text for text in notes] == ([True] if note else [])


def test_a_file_that_is_cut_keeps_its_whole_events():
    start, each = '{"traceEvents": [', GOOD % "a\\n" + ","
    for size in range(0, len(each) + 1, 4):
        text = start + each + each[:size]
        result = tare("query", "--csv", "-", "SELECT count(*) FROM slice", input=text)
        assert result.stdout.split()[1] == str(text.count("}")), text
        assert "cut short" in result.stderr


def test_events_may_straddle_the_buffer(tmp_path):
    names = [f"{number}\\{'x' * (number**3 % 40_000)}" for number in range(150)] + ["y" * 3_000_000]
    text = json.dumps([event("X", name, ts, dur=1) for ts, name in enumerate(names)])
    profile = imported(tmp_path, gzip.compress(text.encode(), 1))
    assert [row[0] for row in slices(profile)] == names


def test_no_environment_or_unknown_key_is_copied(tmp_path):
    secret = {"HF_TOKEN": "hunter2"}
    events = [
        span("cpu_op", "aten::add", 1, 1, {"env": secret, "launch": {"environment": secret}}),
        event("X", "exec", 1, dur=1, args={"environ": ["HF_TOKEN=hunter2"]}),
        event("M", "process_environment", 0, args=secret),
    ]
    trace = {"schemaVersion": 1, "mine": ["hunter2"] * 5000, "otherData": secret}
    profile = imported(tmp_path, {**trace, "traceEvents": events})
    assert len(slices(profile)) == 2
    assert b"hunter2" not in profile.read_bytes()


def test_json_without_events_is_refused(tmp_path):
    for text, message in [
        ('{"displayTimeUnit": "ms"}', "has no list of traceEvents"),
        ('{"displayTimeUnit": "ms"\n"traceEvents": []}', "line 2 (byte 25): bad JSON"),
        ('[{"name": "a"}]', "nor in a format that tare imports"),
    ]:
        assert message in tare("import", "-o", tmp_path / "p", "-", input=text, status=1).stderr
        assert not (tmp_path / "p").exists()
