"""tare diff: planted changes are found, and noise is rarely taken for one."""

import csv
import io
import json
import math
import random
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest
from harness import tare
from made_profile import MadeProfile, frame
from stage_report import STATIC

SVG = "{http://www.w3.org/2000/svg}"
MS = 1_000_000
EXITED = "INSERT INTO metadata VALUES (0, 'exit_status', 0)"


def diff(*arguments, **options):
    """The rows by metric and name, in their order. The whole has the name None."""
    rows = json.loads(tare("diff", "--json", *arguments, **options).stdout)
    return {(row["metric"], row["name"]): row for row in rows}


def shown(rows, measure="self"):
    verdicts = {name: row[f"{measure}_verdict"] for (_, name), row in rows.items()}
    return {name: verdict for name, verdict in verdicts.items() if verdict in ("more", "less")}


def folded(path, counts):
    path.write_text("".join(f"{stack} {count}\n" for stack, count in counts.items() if count))
    return path


def sampled(path, counts, *changes, period=MS):
    """A recording with so many single samples of each stack."""
    made = MadeProfile()
    made.metrics["cpu"] = ("samples", period, None)
    for stack, count in counts.items():
        made.add(stack, count)
    singly = [f"UPDATE {table}_total SET samples = weight" for table in ("callsite", "thread")]
    return made.write(path, *singly, *changes)


@pytest.fixture
def pair(tmp_path):
    before = {"main;parse;lex": 1000, "main;steady": 2000, "main;cache": 900, "main;gone": 100}
    after = {"main;parse;lex": 1800, "main;steady": 2030, "main;cache": 600, "main;fresh": 3}
    return folded(tmp_path / "before", before), folded(tmp_path / "after", after)


@pytest.mark.pitfall("within-noise")
def test_rows_are_ranked_by_change_and_noise_is_marked(pair):
    rows = diff(*pair)
    assert [
        (name, row["self_change"], row["self_verdict"], row["total_change"])
        for (_, name), row in rows.items()
    ] == [
        (None, 433, "more", 433),
        ("lex", 800, "more", 800),
        ("cache", -300, "less", -300),
        ("gone", -100, "less", -100),
        ("parse", 0, "same", 800),
        ("steady", 30, "noise", 30),
        ("fresh", 3, "noise", 3),
        ("main", 0, "same", 433),
    ]
    assert rows["cpu", "lex"]["self_change_percent"] == 80
    assert rows["cpu", "fresh"]["self_change_percent"] is None
    assert rows["cpu", "steady"]["self_low"] < 0 < rows["cpu", "lex"]["self_low"] < 800
    table = list(csv.DictReader(io.StringIO(tare("diff", "--csv", *pair).stdout)))
    assert [row["total_after"] for row in table] == [str(r["total_after"]) for r in rows.values()]
    lines = [line.split() for line in tare("diff", *pair).stdout.splitlines()]
    assert ["1,000", "1,800", "+800", "+80.0%", "more", "lex"] in lines
    assert ["2,000", "2,030", "+30", "+1.5%", "noise", "steady"] in lines
    assert list(diff("--sort=total", "-n", 2, *pair))[1:] == [("cpu", "lex"), ("cpu", "parse")]
    assert "no change is past the noise" in tare("diff", pair[0], pair[0]).stdout


def test_the_interval_is_the_textbook_one_for_large_counts(tmp_path):
    before, after = folded(tmp_path / "a", {"f": 10**6}), folded(tmp_path / "b", {"f": 1_010_000})
    row = diff("--drift=0", before, after)["cpu", "f"]
    z = 2.4977  # two-sided, for a quarter of 5%: the row shares self's half with the whole
    assert row["self_high"] - 10_000 == pytest.approx(z * math.sqrt(2_010_000), rel=0.01)
    assert row["self_verdict"] == "more"
    assert shown(diff(before, after)) == {}


def test_a_threshold_fails_only_past_both_it_and_the_noise(pair, tmp_path):
    assert "cpu of lex went from 1,000 to 1,800" in (
        tare("diff", "--fail-over=19", *pair, status=1).stderr
    )
    tare("diff", "--fail-over=21%", *pair)
    tare("diff", "--fail-over=79", "--focus=parse", *pair, status=1)
    tare("diff", "--fail-over=150", "--focus=parse", *pair)
    tare("diff", "--fail-over=0", "--ignore=lex", *pair)
    few = folded(tmp_path / "few", {"f": 10}), folded(tmp_path / "more", {"f": 16})
    assert "growth of 5% could pass" in tare("diff", "--fail-over=5", *few).stderr
    spread = [{f"f{i}": count for i in range(100)} for count in (100, 130)]
    files = [folded(tmp_path / str(i), counts) for i, counts in enumerate(spread)]
    assert "cpu went from" in tare("diff", "--fail-over=20", *files, status=1).stderr


def test_a_renamed_function_is_no_growth(tmp_path):
    def check(status, **after):
        before = folded(tmp_path / "before", {"parse": 4000, "emit": 6000})
        return tare(
            "diff", "--fail-over=10", before, folded(tmp_path / "after", after), status=status
        )

    check(0, read=4000, emit=6000)
    assert "read" in check(1, read=7000, emit=3000).stderr
    assert "read" in check(1, read=3000, parse=1000, emit=6000).stderr


@pytest.mark.pitfall("unlike-profiles")
def test_names_match_across_builds(tmp_path):
    def build(name, app, mark, address, libz, libc):
        made = MadeProfile()
        made.add([frame("main", library=app), frame(f"parse{mark}", library=app)], 50)
        made.add([frame(library=libz, pc=address)], 20)
        made.add([frame(library=libc, pc=address)], 15)
        made.add([frame(f"app::run::h{address:016x}", library=app)], 10)
        made.add([frame(("hash", f"{app}.d/hash.c", 3), library=app)], 5)
        return made.write(tmp_path / name)

    old = build("old", "/old/app-1", ".isra.0.cold", 0x10, "/lib/libz.so.1.2", "/libc-2.31.so")
    new = build(
        "new", "/new/app-2", " [clone .constprop.1]", 0x90, "/lib/libz.so.1.3", "/libc.so.6"
    )
    for by, names in [
        ("function", {"main", "parse", "[libz.so]", "[libc.so]", "app::run", "hash"}),
        ("line", {"main", "parse", "[libz.so]", "[libc.so]", "app::run", "hash (hash.c:3)"}),
        ("file", {"hash.c", "[unknown]"}),
        ("thread", {"app"}),
    ]:
        rows = diff("--by", by, old, new)
        assert {name for _, name in rows} == {None, *names}
        assert {row["total_verdict"] for row in rows.values()} == {"same"}


@pytest.mark.pitfall("unlike-profiles")
def test_rates_lengths_and_formats_are_evened_out(tmp_path):
    counts = {"main f": 3000, "main g": 1000}
    base = sampled(tmp_path / "base", counts)
    slow = sampled(tmp_path / "slow", {"main f": 750, "main g": 500}, period=4 * MS)
    rows = diff(base, slow)
    assert (rows["cpu", "f"]["self_change"], rows["cpu", "g"]["self_change"]) == (0, 1000 * MS)

    doubled = {stack: 2 * count for stack, count in counts.items()}
    longer = "UPDATE source SET end_ts = end_ts + (end_ts - start_ts)"
    excerpt = sampled(tmp_path / "excerpt", doubled, longer)
    assert shown(diff(base, excerpt)) == {}
    assert "scaled in AFTER by 0.5" in tare("diff", base, excerpt).stdout
    assert len(shown(diff("--normalize=none", base, excerpt))) == 3
    whole_run = sampled(tmp_path / "run", doubled, longer, EXITED)
    assert diff(base, whole_run)["cpu", None]["self_change_percent"] == 100
    for scale in "time", "total":
        assert shown(diff("--normalize", scale, base, whole_run)) == {}

    tare("export", "--to=pprof", "-o", tmp_path / "pprof", slow)
    assert shown(diff(base, tmp_path / "pprof")) == {None: "more", "g": "more"}
    text = "main;f 300\nmain;g 300\n"
    assert shown(diff(base, "-", input=text)) == {"f": "less", "g": "more"}
    assert "only shares are compared" in tare("diff", base, "-", input=text).stderr


def poisson(rng, mean):
    if mean > 200:
        return round(rng.gauss(mean, math.sqrt(mean)))
    count, time = 0, rng.expovariate(1)
    while time < mean:
        count, time = count + 1, time + rng.expovariate(1)
    return count


@pytest.mark.parametrize(
    ("functions", "samples", "periods"),
    [(3, 60, (1, 1)), (300, 10_000, (1, 1)), (100, 3000, (1, 20)), (100, 3000, (20, 1))],
)
@pytest.mark.repetitive
def test_false_alarms_are_rare_and_a_planted_change_is_found(tmp_path, functions, samples, periods):
    rng = random.Random(functions + periods[0])
    shares = [1 / rank for rank in range(1, functions + 1)]
    means = [samples * share / sum(shares) for share in shares]
    stacks = {f"main group{i % 7} f{i}": 1 for i in range(functions)}
    profiles = [sampled(tmp_path / str(i), stacks, period=p * MS) for i, p in enumerate(periods)]
    leaves = [
        leaf for (leaf,) in run_sql(profiles[0], "SELECT callsite_id FROM sample ORDER BY id")
    ]

    def compare(factor):
        for profile, period, first in zip(profiles, periods, (1, factor), strict=True):
            counts = [poisson(rng, mean / period) for mean in [means[0] * first, *means[1:]]]
            replace_counts(profile, dict(zip(leaves, counts, strict=True)))
        rows = diff("--drift=0", *profiles)
        return {**shown(rows, "total"), **shown(rows)}

    # At the promised 5%, more than 5 of 40 would come up once in 70 seeds.
    assert sum(bool(compare(1)) for _ in range(40)) <= 5
    assert all(compare(4).get("f0") == "more" for _ in range(3))


def run_sql(profile, statement, rows=((),)):
    with closing(sqlite3.connect(profile)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return [found for row in rows for found in db.execute(statement, row)]


def replace_counts(profile, counts):
    update = "UPDATE callsite_total SET weight = ?2, samples = ?2 WHERE callsite_id = ?1"
    run_sql(profile, update, counts.items())


def test_folded_periods_are_not_taken_for_samples(tmp_path):
    rng = random.Random(1)
    files = [
        folded(tmp_path / name, {f"f{i}": 250_000 * poisson(rng, 100 / i) for i in range(1, 99)})
        for name in "ab"
    ]
    assert shown(diff(*files)) == {}
    assert "one is taken to weigh 250,000" in tare("diff", *files).stdout


def test_a_few_long_periods_are_few_samples(tmp_path):
    """perf starts each thread at a period of 1, and then raises it to keep its rate."""

    def script(long_ones):
        periods = [("start", 1)] * 2000 + [("work", 100_000)] * long_ones
        lines = [
            f"app 1 {1 + i / 1000:.6f}: {period} cycles: 1000 {name} (/app)\n"
            for i, (name, period) in enumerate(periods)
        ]
        (tmp_path / str(long_ones)).write_text("".join(lines))
        return tmp_path / str(long_ones)

    for by in "function", "thread":
        assert shown(diff("--by", by, script(20), script(26))) == {}
    assert shown(diff(script(20), script(80))) == {None: "more", "work": "more"}


@pytest.mark.parametrize("metric", ["inuse_space", "inuse_objects", "leaked"])
def test_an_imported_heap_has_the_noise_of_its_samples(tmp_path, metric):
    def dump(samples):
        counts = f"  t*: {samples}: {64 * samples} [0: 0]\n"
        path = tmp_path / str(samples)
        path.write_text(f"heap_v2/524288\n{counts}@ 0x1000\n{counts}\nMAPPED_LIBRARIES:\n")
        return path

    for samples, verdict in (26, "noise"), (80, "more"):
        rows = diff("--metric", metric, dump(20), dump(samples))
        assert rows[metric, None]["self_verdict"] == verdict


def test_the_flame_graph_shows_what_grew_shrank_and_went(pair, tmp_path):
    assert "lex" in tare("diff", "--svg", tmp_path / "diff.svg", *pair).stdout
    text = (tmp_path / "diff.svg").read_text()
    assert tare("diff", "--svg=-", *pair).stdout == text
    boxes = {box.find(f"{SVG}text").text: box for box in ElementTree.XML(text).find(f"{SVG}svg")}

    def hue(name):
        red, _, blue = bytes.fromhex(boxes[name].find(f"{SVG}rect").get("fill")[1:])
        return "grey" if abs(red - blue) < 20 else "red" if red > blue else "blue"

    names = "parse", "lex", "cache", "gone", "steady", "fresh"
    assert [hue(name) for name in names] == ["red", "red", "blue", "blue", "grey", "grey"]
    assert float(boxes["lex"].get("width")[:-1]) == pytest.approx(100 * 2800 / 8433, abs=0.001)
    assert "1,000 to 1,800 (+80.0%), more" in boxes["lex"].find(f"{SVG}title").text
    assert "being read" in tare("diff", "--svg", pair[1], *pair, status=2).stderr


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("before", 2, "BEFORE and AFTER"),
        ("- -", 2, "only one"),
        ("before absent", 1, "No such file"),
        ("before after --fail-over=nan", 2, "percentage"),
        ("before after --metric=stages", 1, "before: the profile has no stages"),
        ("before after --metric=bytes", 1, "before: the profile has no metric"),
        ("before after --normalize=time", 1, "before does not say how long"),
        ("before after --focus=(", 2, "regular expression"),
        ("before faults", 1, "'page-faults' in events"),
    ],
)
def test_what_cannot_be_compared_says_why(pair, tmp_path, call, status, message):
    made = MadeProfile()
    made.metrics = {}
    made.add("main", metric="page-faults").write(tmp_path / "faults")
    assert message in tare("diff", *call.split(), cwd=tmp_path, status=status).stderr


def test_planted_changes_in_a_real_program(recorder, program, work):
    def record(name, heap, *arguments, flags=(), rate=999):
        binary = shutil.copy(program("changed.c", *STATIC, *flags), work / f"{name}-build")
        options = ["--off-cpu", f"--heap={heap}", "-F", rate, "-o", f"{name}.tare"]
        recorder(binary, *arguments, options=options)
        return work / f"{name}.tare"

    before = record("before", "all", 20, 20, 200)
    after = record("after", "all", 200, 600, 1000, flags=["-O1"], rate=1999)
    rows = diff("--drift=10", before, after)
    assert rows["cpu", "compute_more"]["total_verdict"] == "more"
    assert rows["cpu", "compute_more"]["total_change"] == pytest.approx(180 * MS, rel=0.4)
    assert rows["cpu", "compute_steadily"]["total_verdict"] in ("noise", "same")
    for row in rows["off-cpu", "nap"], rows["stages", "round/nap"]:
        assert row["self_after"] >= 600 * MS and row["self_change"] > 0
    waits = diff("--metric=off-cpu", "--focus=[wait: sleep]", before, after)
    assert waits["off-cpu", "nap"]["self_verdict"] == "more"
    for metric in "alloc", "peak", "leaked":
        assert rows[metric, "keep_more"]["self_low"] > 0
        assert rows[metric, "keep_more"]["self_change"] == 800_000
        assert rows[metric, "keep_steadily"]["self_verdict"] == "same"
    tare("diff", "--metric=leaked", "--fail-over=50", before, after, status=1)
    tare("diff", "--metric=leaked", "--fail-over=0", after, before)
    assert {metric for metric, _ in diff("--by=thread", before, after)} == {"cpu", "off-cpu"}

    estimated = record("estimated", "4K", 0, 0, 1000)
    for metric in "alloc", "alloc-count":
        row = diff("--metric", metric, before, estimated)[metric, "keep_more"]
        assert row["self_low"] > 0 and row["self_high"] - row["self_low"] > row["self_after"] / 10


def staged(path, stages, waits=()):
    """`stages` are (name, parent, calls, shortest, longest), in ms, evenly spread, and `waits` are
    (stage, kind, ms)."""
    made, changes = MadeProfile(), [EXITED]
    for i, (stage, kind, ms) in enumerate(waits):
        made.metrics["off-cpu"] = ("ns", None, None)
        made.add([frame(f"[wait: {kind}]", library="[wait]")], ms * MS, metric="off-cpu")
        changes.append(f"UPDATE sample SET stage_id = {stage} WHERE id = {i}")
    for i, (name, parent, calls, shortest, longest) in enumerate(stages):
        mean = (shortest + longest) / 2 * MS
        inside = sum(n * (a + b) / 2 * MS for _, above, n, a, b in stages if above == i)
        changes += [
            f"INSERT INTO string VALUES ({i + 100}, '{name}')",
            f"INSERT INTO stage VALUES ({i}, {'NULL' if parent is None else parent}, {i + 100})",
            "INSERT INTO stage_total (source_id, position, kind, name, stage_id, threads, avg,"
            " self_avg, count, mean, median, least, p99, greatest)"
            f" VALUES (0, {i}, 'stage', '{name}', {i}, 1, {calls * mean}, {calls * mean - inside},"
            f" {calls}, {mean}, {mean}, {shortest * MS}, {longest * MS}, {longest * MS})",
        ]
    return made.write(path, *changes)


def test_stages_match_by_path_and_their_spread_is_their_noise(tmp_path):
    before = [("run", None, 1, 3000, 3000), ("even", 0, 10, 99, 101), ("wild", 0, 10, 1, 199)]
    after = [("run", None, 1, 3600, 3600), ("wild", 0, 10, 1, 259), ("even", 0, 10, 129, 131)]
    files = staged(tmp_path / "a", before), staged(tmp_path / "b", after)
    rows = diff("--metric=stages", *files)
    assert shown(rows, "total") == {None: "more", "run": "more", "run/even": "more"}
    assert rows["stages", "run/wild"]["total_change"] == 300 * MS
    assert rows["stages", "run"]["self_verdict"] == "same"
    tare("diff", "--fail-over=25", *files)
    tare("diff", "--fail-over=25", "--stage=even", *files, status=1)
    tare("diff", "--fail-over=0", "--stage=run/other", *files)
    assert ">even<" in tare("diff", "--metric=stages", "--svg=-", *files).stdout


def test_the_run_queue_excuses_only_the_stage_that_was_in_it(tmp_path):
    def run(name, ms, waits=()):
        stages = [("queued", 0, 1, ms, ms), ("asleep", 0, 1, ms, ms), ("rest", 0, 1, 900, 900)]
        whole = 2 * ms + 900
        return staged(tmp_path / name, [("run", None, 1, whole, whole), *stages], waits)

    files = run("a", 100), run("b", 200, [(1, "run queue", 100), (2, "sleep", 100)])
    assert shown(diff("--metric=stages", *files), "total") == {"run/asleep": "more"}
    assert "run/queued" in shown(diff("--metric=stages", "--drift=10", *files), "total")
