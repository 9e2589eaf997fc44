"""The books of heaps and their reports, on streams of events whose answers are known."""

import csv
import io
import math
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from harness import change, report, rows, stacks, stat, tare, value
from made_heap import MS, PAGE, START, by_stack, keep_books, random_stream
from made_profile import MadeProfile, query

KIB, MIB = 1 << 10, 1 << 20
RUNNING_SUM = """SELECT ts, sum(sum(size)) OVER (ORDER BY ts) FROM heap_profile_allocation
                 WHERE upid = (SELECT upid FROM process WHERE pid = ?) GROUP BY ts"""

# A table is loaded and dropped, a cache grows, and a little is lost.
STORY = f"""process 10 app 0, heap malloc 0,
    site main;load;std::vector<int>::push_back;operator+new;malloc read, alloc 16 {8 * MIB},
    at {100 * MS}, site main;serve;remember;xmalloc serve, alloc 32 {MIB},
    site main;serve;test_malloc serve/log, alloc 48 100, free 48,
    at {1000 * MS}, free 16,
    at {2000 * MS}, site main;serve;remember;xmalloc serve, alloc 64 {2 * MIB},
    heap mmap 0, site main;arena;mmap -, map {PAGE} {PAGE},
    at {3000 * MS}, exit"""


@pytest.fixture
def profile(tmp_path):
    return tmp_path / "heap.tare"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    path = tmp_path_factory.mktemp("heap") / "story.tare"
    keep_books(path, STORY)
    return path


def figures(profile, metric, by, *options, key="name"):
    found = report("heap", *options, profile)
    return {row[key]: row["bytes"] for row in found if (row["metric"], row["by"]) == (metric, by)}


@pytest.mark.parametrize("seed", range(4))
def test_books_agree_with_a_plain_model(profile, seed):
    lines, models = random_stream(seed)
    walked = [line.split() for line in keep_books(profile, lines).splitlines()]
    for metric in "alloc", "peak", "leaked", "short-lived":
        blocks = [block for model in models.values() for block in model.blocks(metric)]
        assert stacks(profile, "--metric", metric) == by_stack(blocks), metric
        assert stacks(profile, "--metric", metric, "--process", "p20", "--stage", "read") == (
            by_stack(b for b in models[20].blocks(metric) if b.stage.startswith("read"))
        )
    for pid, model in models.items():
        levels = dict(rows(profile, RUNNING_SUM, pid))
        assert len(levels) > 20 and min(levels.values()) >= 0
        assert max(levels.values()) == model.peak
        assert levels[max(levels)] == sum(block.size for block in model.live.values())
    ids = [row[0] for row in rows(profile, "SELECT id FROM heap_profile_allocation")]
    assert ids == list(range(len(ids)))
    assert stat(profile, "unknown_frees") == sum(m.unknown_frees for m in models.values())

    live = {key: block.size for key, block in models[20].live.items()}
    assert walked.pop() == ["all", "0", str(sum(live.values()))]
    seen = {}
    for heap, address, size in ((h, int(a), int(s)) for h, a, s in walked):
        pages = range(address, address + size, PAGE)
        seen |= {(heap, at): PAGE for at in pages} if heap == "mmap" else {(heap, address): size}
    assert seen == live


def test_perfettos_table(story):
    found = query(story, "SELECT * FROM heap_profile_allocation")
    assert " ".join(found[0]) == "id type ts upid heap_name callsite_id count size"
    assert {(row["type"], row["upid"]) for row in found} == {("heap_profile_allocation", 1)}
    assert [((r["ts"] - START) // MS, r["heap_name"], r["count"], r["size"]) for r in found] == [
        (0, "malloc", 1, 8 * MIB),
        (100, "malloc", 1, MIB),
        (100, "malloc", 1, 100),
        (100, "malloc", -1, -100),
        (1000, "malloc", -1, -8 * MIB),
        (2000, "malloc", 1, 2 * MIB),
        (2000, "mmap", 1, PAGE),
    ]


def test_report_leads_with_the_finding_and_names_the_programs_own_code(story):
    text = tare("report", "heap", story).stdout
    first, second = text.splitlines()[:2]
    assert first.startswith("Finding") and "load holds 8.00 MiB, 88.9% of the peak" in first
    assert "remember leaves 3.00 MiB" in second
    assert "remember < serve < main" in text and "test_malloc" in text
    assert not any(name in text for name in ("xmalloc", "operator new", "std::", "from "))
    assert "serve: 1.00 MiB at the peak, 3.00 MiB never freed" in text

    assert figures(story, "peak", "site") == {"load": 8 * MIB, "remember": MIB, "test_malloc": 100}
    assert figures(story, "leaked", "heap") == {"malloc": 3 * MIB, "mmap": PAGE}
    assert figures(story, "short-lived", "site") == {"test_malloc": 100}
    assert figures(story, "alloc", "stage") == {
        "read": 8 * MIB,
        "serve": 3 * MIB + 100,
        "serve/log": 100,
        "other": PAGE,
    }
    sizes = {128: 100} | {size: size for size in (PAGE, MIB, 2 * MIB, 8 * MIB)}
    assert figures(story, "alloc", "size", key="most_bytes") == sizes
    assert figures(story, "live", "time", key="time_ns")[1000 * MS] == MIB
    table = list(csv.DictReader(io.StringIO(tare("report", "heap", "--csv", story).stdout)))
    assert [int(row["bytes"]) for row in table] == [row["bytes"] for row in report("heap", story)]


def test_a_real_programs_findings(recorder, program):
    service = program("heap_report/service.cpp")
    summary = recorder(service, options=["--heap=all"]).stderr
    assert "at the peak" in summary and "tare report heap" in summary
    findings = tare("report", "heap", recorder.profile).stdout.splitlines()[:3]
    assert "load (service.cpp:14) holds 32.0 MiB" in findings[0]
    assert "remember (service.cpp:19) leaves" in findings[1]
    assert "scratch (service.cpp:24) churns" in findings[2]
    leaked = figures(recorder.profile, "leaked", "site")["remember"]
    at_peak = figures(recorder.profile, "peak", "site")["remember"]
    assert at_peak * 20_000 == leaked * 10_001

    recorder(service, options=["--heap=4096"])
    assert figures(recorder.profile, "leaked", "site")["remember"] == pytest.approx(leaked, rel=0.2)


def test_growth_between_two_moments(story):
    window = ["--since", "0.5", "--until", "2.5"]
    assert "remember grew by 2.00 MiB" in tare("report", "heap", *window, story).stdout
    assert figures(story, "growth", "site", *window) == {"remember": 2 * MIB, "arena": PAGE}
    assert figures(story, "growth", "total", *window) == {None: PAGE - 6 * MIB}
    assert list(stacks(story, "--metric", "shrinkage", *window).values()) == [8 * MIB]
    picture = tare("export", "--to", "svg", "--metric", "growth", *window, story)
    assert "remember" in picture.stdout and "Others shrank by 8.00 MiB" in picture.stderr
    assert figures(story, "peak", "total", *window) == {None: 9 * MIB}
    assert figures(story, "peak", "total", "--since", "1.5") == {None: 3 * MIB + PAGE}
    assert figures(story, "peak", "total", "--heap", "mmap") == {None: PAGE}
    assert figures(story, "leaked", "total", "--until", "1.5") == {None: MIB}


def test_every_view_of_stacks_takes_the_metrics(story):
    top = {row["function"]: row["total"] for row in report("top", "--metric", "leaked", story)}
    assert top["serve"] == 3 * MIB and "load" not in top
    assert report("tree", "--metric", "alloc-count", story)[0]["total"] == 5
    callers = report("callers", "remember", "--metric", "peak", story)
    assert {row["function"]: row["total"] for row in callers} == {"serve": MIB, "xmalloc": MIB}
    (process,) = report("top", "--by", "process", "--metric", "alloc", story)
    assert (process["pid"], process["self"]) == (10, 11 * MIB + PAGE + 100)
    assert sum(stacks(story, "--metric", "alloc", "--ignore", "serve").values()) == 8 * MIB + PAGE
    summary = tare("report", story).stdout
    assert "9.00 MiB at the peak, 3.00 MiB never freed" in summary and "tare report heap" in summary


def test_a_mapping_counts_until_its_last_piece_goes(profile):
    script = f"""process 10 app 0, heap mmap 0, site main -, map {PAGE} {10 * PAGE},
        at {100 * MS}, unmap {4 * PAGE} {PAGE}, at {200 * MS}, unmap 0 {5 * PAGE},
        at {300 * MS}, unmap 0 {99 * PAGE}, exit"""
    keep_books(profile, script)
    changes = rows(profile, f"SELECT count, size / {PAGE} FROM heap_profile_allocation")
    assert changes == [(1, 10), (0, -1), (0, -3), (-1, -6)]


def test_a_child_owes_nothing_for_what_it_inherits(profile):
    script = """process 10 parent 0, heap malloc 0, site main -, alloc 16 100, alloc 32 50,
        process 11 child 1, heap malloc 0, site main -, free 16, alloc 48 7, exit,
        process 10 parent 0, heap malloc 0, free 16, free 0, exit"""
    keep_books(profile, script)
    assert figures(profile, "leaked", "process") == {"parent": 50, "child": 7}
    assert stat(profile, "unknown_frees") == 0


def test_a_killed_recorder_leaves_what_was_held(profile):
    script = f"""process 10 app 0, heap malloc 0, site main;hog -, alloc 16 {MIB}, free 99,
        at {1000 * MS}, die"""
    keep_books(profile, script)
    result = tare("report", "heap", profile)
    assert "Live at the end   1.00 MiB" in result.stdout and "Never freed" not in result.stdout
    assert "incomplete" in result.stderr and "1 free was of no known block" in result.stderr


def test_rows_do_not_grow_with_events(profile):
    lines = ["process 10 app 0", "heap malloc 0"]
    for step in range(20_000):
        lines += [f"at {step * 50_000}", f"site main;f{step % 500} -", "alloc 16 8", "free 16"]
    keep_books(profile, lines)
    assert sum(stacks(profile, "--metric", "alloc-count").values()) == 20_000
    assert value(profile, "SELECT count(*) FROM heap_change") < 4000


def sampled_site(rng, name, sizes, blocks, interval, first_address):
    """Samples the bytes as a Poisson process. Every other block is freed."""
    lines, period = [f"site {name} -"], sum(sizes)
    position, sampled = rng.expovariate(1 / interval), set()
    while position < period * blocks:
        turn, rest = divmod(position, period)
        sampled.add((int(turn), int(rest >= sizes[0])))
        position += rng.expovariate(1 / interval)
    for index, (turn, kind) in enumerate(sorted(sampled)):
        lines.append(f"alloc {first_address + index} {sizes[kind]}")
        lines += [f"free {first_address + index}"] * (turn % 2)
    return lines


def test_sampled_figures_are_unbiased_and_their_intervals_hold(profile):
    rng, interval = random.Random(1), 64 * KIB
    lines, truths = ["process 10 app 0", f"heap malloc {interval}"], {}
    for index, samples in enumerate([1000] * 100 + [3, 10, 30] * 200):
        sizes = (rng.choice([8, 100, 5000]), rng.choice([16, 30_000, 100_000]))
        per_turn = sum(-math.expm1(-size / interval) for size in sizes)
        turns = 2 * math.ceil(samples / per_turn / 2)
        truths[f"f{index}"] = (turns * sum(sizes), 2 * turns, samples)
        lines += sampled_site(rng, f"f{index}", sizes, turns, interval, (index + 1) << 20)
    keep_books(profile, lines)
    found = [row for row in report("heap", profile) if row["by"] == "site"]

    for metric, part in ("alloc", 1), ("leaked", 0.5), ("short-lived", 0.5):
        sites = {row["name"]: row for row in found if row["metric"] == metric}
        held = Counter()
        for name, (size, _, samples) in truths.items():
            row = sites.get(name)
            held[samples] += bool(row and row["low"] <= size * part <= row["high"])
        assert held[1000] >= 90 and held[10] + held[30] >= 380, (metric, held)
        total = sum(row["bytes"] for row in sites.values())
        assert total == pytest.approx(part * sum(t[0] for t in truths.values()), rel=0.015)

    large = [r for r in found if r["metric"] == "alloc" and truths[r["name"]][2] == 1000]
    assert sum(abs(r["bytes"] / truths[r["name"]][0] - 1) <= 0.1 for r in large) >= 99
    assert all(row["high"] - row["low"] < 0.15 * row["bytes"] for row in large)
    blocks = sum(stacks(profile, "--metric", "alloc-count").values())
    assert blocks == pytest.approx(sum(t[1] for t in truths.values()), rel=0.03)
    assert (
        "estimated from a sample of about every 64.0 KiB" in tare("report", "heap", profile).stdout
    )


def test_counts_of_sites_with_one_sample_are_not_rounded_one_way(profile):
    lines = ["process 10 app 0", "heap malloc 1000"]
    for index in range(1000):
        lines += [f"site f{index} -", f"alloc {index + 1} 1500"]
    keep_books(profile, lines)
    blocks = sum(stacks(profile, "--metric", "alloc-count").values())
    assert blocks == pytest.approx(1000 / (1 - math.exp(-1.5)), abs=5)


def test_imported_rows_and_the_native_flame_graph(profile):
    script = """process 10 app 0, at 300, site main;a -, import 0 0 2 900,
        at 100, import 3 1000 0 0, at 200, site main;b -, import 5 500 0 0,
        site main;a -, import 0 0 1 100, site main;c -, import 0 0 0 0, die"""
    keep_books(profile, script)
    assert stacks(profile) == {("main", "a"): 900, ("main", "b"): 500}
    assert stacks(profile, "--metric", "leaked") == {("main", "b"): 500}
    assert "every allocation" not in tare("report", "heap", profile).stdout

    def nodes(ts):
        return [
            tuple(row.values())
            for row in query(
                profile,
                f"""SELECT name, count, size, cumulative_size, alloc_count, cumulative_alloc_size
                    FROM experimental_flamegraph
                    WHERE profile_type = 'native' AND upid = 1 AND ts = {START + ts}""",
            )
        ]

    assert nodes(200) == [
        ("main", 0, 0, 1400, 0, 1500),
        ("a", 2, 900, 900, 3, 1000),
        ("b", 5, 500, 500, 5, 500),
        ("c", 0, 0, 0, 0, 0),
    ]
    assert nodes(99) == []


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("heap --thread app", 2, "--thread does not apply"),
        ("top --by thread --metric peak", 2, "--by thread does not apply"),
        ("heap --metric cpu", 2, "no metric of heaps"),
        ("heap --heap maloc", 1, "malloc"),
        ("top --metric leaks", 1, "alloc, peak, leaked"),
    ],
)
def test_wrong_calls(story, arguments, status, message):
    assert message in tare("report", *arguments.split(), story, status=status).stderr


def test_a_profile_without_heaps_says_how_to_get_them(profile):
    MadeProfile().add("main").write(profile)
    assert "tare record --heap" in tare("report", "heap", profile, status=1).stderr
    assert "needs a metric of heaps" in tare("report", "--heap", "mmap", profile, status=2).stderr


@pytest.mark.parametrize(
    "damage",
    [
        "heap_change SET callsite_id = 999",
        "heap_change SET stage_id = 999",
        "heap_change SET dump_id = -1",
        "heap_change SET freed_size = -1",
        "heap_change SET allocated_size = 9000000000000000000",
        "heap SET process_id = 7",
        "heap_size SET heap_id = heap_id + 9",
    ],
)
def test_damage_is_named(story, profile, damage):
    profile.write_bytes(story.read_bytes())
    with closing(sqlite3.connect(profile, isolation_level=None)) as db:
        db.execute(f"UPDATE {damage}")
    assert "is damaged" in tare("report", "heap", profile, status=1).stderr


def test_the_path_of_a_very_deep_stage_is_cut(tmp_path):
    profile = tmp_path / "deep.tare"
    keep_books(profile, "process 10 p 0, heap malloc 0, site main s, alloc 16 100, exit")
    change(
        profile,
        """WITH RECURSIVE n(id) AS (
               SELECT max(id) + 1 FROM stage UNION ALL SELECT id + 1 FROM n WHERE id < 3000)
           INSERT INTO stage SELECT id, id - 1, (SELECT name_id FROM stage) FROM n;
           UPDATE heap_change SET stage_id = 3000""",
    )
    assert max(figures(profile, "alloc", "stage"), key=len) == "..." + 256 * "/s"
