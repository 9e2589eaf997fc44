"""The summaries behind the timeline, and its routes."""

import json
import shutil
from collections import Counter

import made_timelines
import pytest
from harness import BUILD, CORPUS, change, rows, run, tare, value
from made_profile import START, MadeProfile
from timelines import tile, tracks, write_job, write_trace
from viewer import records

STORE_ZOOM = BUILD / "tests" / "store_zoom"
HAS_SUMMARIES = "SELECT count(*) FROM sqlite_master WHERE name = 'cache_zoom'"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    profile = tmp_path_factory.mktemp("zoom") / "large.tare"
    trace = b"".join(made_timelines.slices(200_100, threads=2)).decode()
    tare("import", "-o", profile, "-", input=trace)
    return profile


@pytest.mark.pitfall("larger-than-memory")
def test_a_large_import_stores_summaries_that_add_up(large, serve):
    assert value(large, HAS_SUMMARIES) == 1
    server = serve(large)
    for track in tracks(server):
        items = tile(server, track["id"], level=31)
        assert len(items) <= 512 * track["rows"] * 2
        counts, lengths = Counter(), Counter()
        for item in items:
            counts[item.row] += item.count
            lengths[item.row] += item.sum
        sums = "SELECT depth, count(*), sum(dur) FROM span WHERE lane_id = ? GROUP BY depth"
        expected = rows(large, sums, int(track["id"][1:]))
        assert [(row, counts[row], lengths[row]) for row in sorted(counts)] == expected
    assert sum(item.sum for item in tile(server, "a")) == 200_100


def test_the_finest_tiles_hold_the_spans_themselves(large, serve):
    start = value(large, "SELECT start_ts FROM source")
    level, index = 20, 300
    inside = """SELECT ts - ?1, dur, depth, 1, dur, value, span.id
        FROM span JOIN string ON string.id = name_id
        WHERE lane_id = 0 AND ts - ?1 < ?3 AND ts - ?1 + dur > ?2 ORDER BY depth, ts"""
    expected = rows(large, inside, start, index << level, (index + 1) << level)
    assert len(expected) > 5
    assert tile(serve(large), "l0", level, index) == expected


def test_search_steps_through_the_matches_in_order(large, serve):
    server = serve(large)
    start = value(large, "SELECT start_ts FROM source")
    named = """SELECT ts - ?, id FROM slice WHERE name LIKE '%route!_t%' ESCAPE '!'
        ORDER BY ts, id"""
    matches = rows(large, named, start)
    assert len(matches) > 501

    def find(**place):
        return server.api("timeline/search", text="ROUTE_t", **place)

    assert find() == {"count": len(matches), "id": matches[0][1]}
    assert find(backwards=1)["id"] == matches[-1][1]
    assert "id" not in find(start=matches[-1][0], id=matches[-1][1])
    for at in 1, 500, len(matches) - 2:
        place = {"start": matches[at][0], "id": matches[at][1]}
        assert find(**place)["id"] == matches[at + 1][1]
        assert find(**place, backwards=1)["id"] == matches[at - 1][1]


@pytest.fixture
def crowded(tmp_path):
    """Thousands of short slices, one long one among them, and a lone one long after."""
    slices = [("short", 1, 2 * i, 1) for i in range(2000)] + [("long", 1, 4000, 10**6)]
    slices += [("short", 1, 1_010_000 + 2 * i, 1) for i in range(2000)]
    trace = write_trace(tmp_path / "trace.json", [*slices, ("lone", 1, 9 * 10**6, 0.001)])
    tare("import", "-o", tmp_path / "crowded.tare", trace)
    return tmp_path / "crowded.tare"


def test_a_long_or_lone_slice_is_never_lost_and_reading_writes_nothing(crowded, serve):
    before = crowded.read_bytes()
    server = serve(crowded)
    assert [(i.name, i.count, i.sum) for i in tile(server, "l0", level=34)] == [
        ("short", 2000, 2_000_000),
        ("long", 1, 10**9),
        ("short", 2000, 2_000_000),
        ("lone", 1, 1),
    ]
    assert [item.name for item in tile(server, "l0", level=10, index=500_000)] == ["long"]
    server.stop()
    assert crowded.read_bytes() == before
    assert value(crowded, HAS_SUMMARIES) == 0


def test_stored_summaries_count_only_while_they_are_up_to_date(crowded, serve):
    run(STORE_ZOOM, crowded)
    server = serve(crowded)
    assert tracks(server)[0]["items"] == 4002
    change(crowded, "INSERT INTO span (lane_id, ts, dur, depth) VALUES (0, 5000000, 1, 0)")
    assert tracks(server)[0]["items"] == 4003


@pytest.mark.parametrize("damage", ["x'ff'", "(SELECT root FROM cache_zoom_series)"])
def test_damaged_summaries_get_a_clear_error(crowded, serve, damage):
    run(STORE_ZOOM, crowded)
    change(crowded, f"UPDATE cache_zoom_node SET bytes = {damage}")
    answer = serve(crowded).api("timeline/tile", tracks="l0", level=10, index=0, status=422)
    assert "crowded.tare is damaged" in answer["error"]


def test_wrong_requests_are_refused(crowded, serve):
    server = serve(crowded)
    for wrong in {"tracks": "x1"}, {"tracks": "s1"}, {"tracks": ""}, {"index": 2**62}:
        server.api("timeline/tile", {"tracks": "l0", "level": 20, **wrong}, status=400)
    assert "no span 99999" in server.api("timeline/span", id=99999, status=400)["error"]
    assert tile(server, "l999") == tile(server, "f9.9") == []


def test_counters_and_unfinished_slices_last_until_the_end(tmp_path, serve):
    place = {"pid": 1, "tid": 1}
    more = [
        {"ph": "C", "name": "depth", "ts": 1000 + ts, "args": {"n": n}, **place}
        for ts, n in [(10, 2.5), (40, -1)]
    ]
    more.append({"ph": "B", "name": "open", "ts": 1060, **place})
    server = serve(write_trace(tmp_path / "t.json", [("all", 2, 0, 100)], more))
    (counter,) = tracks(server, "counter")
    assert (counter["low"], counter["high"]) == (-1, 2.5)
    assert tile(server, counter["id"]) == [(10_000, 30_000, 2.5, 2.5), (40_000, 60_000, -1, -1)]
    (unfinished,) = tile(server, tracks(server, "slice")[0]["id"])
    assert (unfinished.name, unfinished.start, unfinished.length) == ("open", 60_000, 40_000)


@pytest.mark.parametrize("ids", [(0, 1), (1, 0)], ids=["in order", "out of order"])
def test_requests_get_rows_and_running_sums_become_rates(tmp_path, serve, ids):
    profile = MadeProfile().write(
        tmp_path / "p.tare",
        "INSERT INTO lane (id, source_id, kind) VALUES (0, 0, 'request'), (1, 0, 'counter')",
        "INSERT INTO usage_lane VALUES (1, 'program', NULL, 1, 300, 2000)",
        *(
            f"INSERT INTO span (lane_id, ts, dur, depth) VALUES (0, {START + ts}, {dur}, 0)"
            for ts, dur in [(10, 20), (0, 50), (40, 30)]
        ),
        f"INSERT INTO reading VALUES ({ids[0]}, 1, {START + 1000}, 100)",
        f"INSERT INTO reading VALUES ({ids[1]}, 1, {START + 9000}, 300)",
    )
    server = serve(profile)
    assert [(item.row, item.start) for item in tile(server, "l0")] == [(0, 10), (0, 40), (1, 0)]
    assert tile(server, "c1") == [(0, 1000, 1e8, 1e8), (7000, 2000, 1e8, 1e8)]


def test_a_flame_chart_joins_samples_and_leaves_pauses_empty(tmp_path, serve):
    made = MadeProfile()
    for ms, stack in {0: "main a", 1: "main a x", 2: "main b x", 9: "main b"}.items():
        made.add(stack, seconds=ms / 1000)
    server = serve(made.write(tmp_path / "p.tare"))
    frames = tile(server, "f1.0")
    assert [(f.row, f.name, f.start // 10**6, f.length // 10**6) for f in frames] == [
        (0, "main", 0, 3),
        (0, "main", 9, 1),
        (1, "a", 0, 2),
        (1, "b", 2, 1),
        (1, "b", 9, 1),
        (2, "x", 1, 1),
        (2, "x", 2, 1),
    ]
    stack = records(server.api("timeline/stack", callsite=frames[-1].id))
    assert [frame["function"] for frame in stack] == ["x", "b", "main"]


def test_kernels_lead_to_their_launches(tmp_path, serve):
    server = serve(write_job(tmp_path / "job.json"))
    stream = tracks(server, "stream")[0]["id"]
    gemm, relu = tile(server, stream)
    details = server.api("timeline/span", id=relu.id)
    assert {"name": "operator", "value": "aten::relu", "unit": None} in records(details["facts"])
    (launch,) = [link for link in records(details["links"]) if link["link"] == "launch"]
    assert (launch["name"], launch["direction"]) == ("cudaLaunchKernel", "from")
    back = records(server.api("timeline/span", id=launch["id"])["links"])
    assert [(link["id"], link["direction"]) for link in back] == [(relu.id, "to")]
    ends = records(server.api("timeline/arrows", {"tracks": stream, "from": 0, "to": 10**7}))
    assert [end["start"] for end in ends] == [300_000, gemm.start, 304_000, relu.start]


def test_bands_and_the_critical_path_agree_with_the_reports(tmp_path, serve):
    job = CORPUS / "accelerators/kineto/two_ranks"
    if not job.exists():
        pytest.skip("there is no corpus")
    tare("import", "-o", tmp_path / "job.tare", job)
    server = serve(tmp_path / "job.tare")
    figures = "SELECT * FROM device_overlap ORDER BY rank"
    overlap = json.loads(tare("query", "--json", tmp_path / "job.tare", figures).stdout)
    for track, device in zip(tracks(server, "bands"), overlap, strict=True):
        lengths = Counter()
        for item in tile(server, track["id"]):
            lengths[item.row] += item.sum
        kinds = "computing", "communication", "exposed_communication", "free"
        assert [lengths[row] for row in range(4)] == [device[f"{kind}_ns"] for kind in kinds]
    parts = records(server.api("report/critical-path", data=1))
    assert sum(item.sum for item in tile(server, "p")) == sum(part["ns"] for part in parts)


def test_a_range_gives_the_same_reports_with_summaries_and_without(tmp_path):
    made = MadeProfile()
    made.metrics["off-cpu"] = ("ns", None, None)
    for i in range(3000):
        thread = (10, "app", 10 + i % 2, "app")
        made.add(f"main f{i % 7}" if i % 50 else "", 1 + i % 3, thread, seconds=i / 1000)
        waited = ["main", f"g{i % 5}", "[wait: lock]"]
        made.add(waited, 900_000 + i, thread, seconds=(i + 0.5) / 1000, metric="off-cpu")
    lives = f"SELECT id, {START}, 4000000000, 0, 0, 0, 0, 0, 0, 0 FROM os_thread WHERE id > 0"
    plain = made.write(
        tmp_path / "plain.tare",
        f"INSERT INTO thread_life {lives}",
        f"INSERT INTO summed_stretch VALUES (1, {START + 1_000_500_000}, 1500000, 2)",
        "UPDATE source SET clock_offset_ns = 123456789",
    )
    summed = shutil.copy(plain, tmp_path / "summed.tare")
    run(STORE_ZOOM, summed)
    # Were the table itself still read, this would show.
    change(summed, "UPDATE sample SET weight = 0")
    for options in [
        ["top"],
        ["top", "--by", "thread", "--focus", "f3"],
        ["top", "--metric", "wall", "--thread", "11"],
        ["top", "--metric", "off-cpu", "--ignore", "g2"],
    ]:
        command = ["report", *options, "--json", "--since", "1.001", "--until", "2.5"]
        expected = json.loads(tare(*command, plain).stdout)
        assert expected
        assert json.loads(tare(*command, summed).stdout) == expected
