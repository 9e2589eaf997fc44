"""The views, on profiles with known answers and against a plain computation in Python."""

import csv
import io
import os
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from harness import report, stacks, tare
from made_profile import START, MadeProfile, calls_of, frame, random_profile

FILTERS = {
    "": lambda s, names: True,
    "--process kid": lambda s, names: s.thread[0] == 20,
    "--process 10 --thread pool": lambda s, names: s.thread[2] == 11,
    "--thread 10 --thread 21": lambda s, names: s.thread[2] != 11,
    "--since 0.5 --until 2": lambda s, names: 5e8 <= s.ts - START < 2e9,
    "--focus ^[bc]$ --ignore ^d": lambda s, names: names & {"b", "c"} and "d" not in names,
    "--focus ^e$ --focus ^f$ --thread pool --since 1": lambda s, names: (
        names & {"e", "f"} and s.thread[3] == "pool" and s.ts - START >= 1e9
    ),
}
# For each --by: the columns that name a row, and the same from a sample and one of its calls.
KEYS = {
    "function": (["function", "library"], lambda s, c: c[:2]),
    "line": (["function", "library", "file", "line"], lambda s, c: c),
    "file": (["file"], lambda s, c: (c[2] or "[unknown]",)),
    "library": (["library"], lambda s, c: (c[1] or "[unknown]",)),
    "thread": (["pid", "process", "tid", "thread"], lambda s, c: s.thread),
    "process": (["pid", "process"], lambda s, c: s.thread[:2]),
}


@pytest.fixture(params=[*FILTERS, "--metric page-faults"])
def case(request, work):
    """A random profile: the arguments that select some samples, and those with their calls."""
    made = random_profile(request.param)
    passes = FILTERS.get(request.param, FILTERS[""])
    metric = "cpu" if request.param in FILTERS else "page-faults"
    chosen = [
        (sample, calls_of(sample))
        for sample in made.samples
        if sample.metric == metric and passes(sample, {call[0] for call in calls_of(sample)})
    ]
    assert len(chosen) > 10
    return [*request.param.split(), made.write(work / "p.tare")], chosen


def test_top(case):
    arguments, chosen = case
    whole = sum(sample.weight for sample, _ in chosen)
    for by, (columns, key) in KEYS.items():
        own, total = Counter(), Counter()
        for sample, calls in chosen:
            own[key(sample, calls[-1])] += sample.weight
            total.update(dict.fromkeys((key(sample, call) for call in calls), sample.weight))
        rows = report("top", "--by", by, *arguments)
        found = {tuple(row[c] for c in columns): (row["self"], row["total"]) for row in rows}
        assert found == {name: (own[name], total[name]) for name in total}
        assert [row["self"] for row in rows] == sorted((own[name] for name in total), reverse=True)
        for row in rows:
            assert row["total_percent"] == pytest.approx(100 * row["total"] / whole, abs=1e-4)


@pytest.mark.parametrize("bottom_up", [False, True])
def test_tree(case, bottom_up):
    arguments, chosen = case
    own, total = Counter(), Counter()
    for sample, calls in chosen:
        path = tuple(call[:2] for call in (calls[::-1] if bottom_up else calls))
        own[path[:1] if bottom_up else path] += sample.weight
        total.update({path[: end + 1]: sample.weight for end in range(len(path))})
    whole = sum(own.values())
    for threshold, depth in (0, 0), (3, 4):
        options = [f"--threshold={threshold}", f"--depth={depth}"] + ["--bottom-up"] * bottom_up
        paths, found, last_sibling = {None: ()}, {}, {}
        for row in report("tree", *options, *arguments):
            path = paths[row["id"]] = (*paths[row["parent_id"]], (row["function"], row["library"]))
            found[path] = row["self"], row["total"]
            assert row["depth"] == len(path) - 1
            assert row["total"] <= last_sibling.get(row["parent_id"], whole)
            last_sibling[row["parent_id"]] = row["total"]
        assert found == {
            path: (own[path], weight)
            for path, weight in total.items()
            if weight * 100 >= whole * threshold and len(path) <= (depth or len(path))
        }


def test_callers_source_and_folded(case):
    arguments, chosen = case
    edges, own, total, folded = Counter(), Counter(), Counter(), Counter()
    for sample, calls in chosen:
        pairs = list(zip(calls, calls[1:], strict=False))
        crossed = {("callers", *above[:2]) for above, below in pairs if below[0] == "a"}
        crossed |= {("callees", *below[:2]) for above, below in pairs if above[0] == "a"}
        edges.update(dict.fromkeys(crossed, sample.weight))
        total.update({call[2:]: sample.weight for call in calls if call[0] == "a"})
        own[calls[-1][2:]] += sample.weight * (calls[-1][0] == "a")
        folded[tuple(call[0] for call in calls)] += sample.weight
    rows = report("callers", "a", *arguments)
    assert {(r["relation"], r["function"], r["library"]): r["total"] for r in rows} == edges
    rows = report("source", "a", *arguments)
    found = {(row["file"], row["line"]): (row["self"], row["total"]) for row in rows}
    assert found == {line: (own[line], total[line]) for line in total}
    assert stacks(arguments[-1], *arguments[:-1]) == folded


@pytest.fixture
def small(work):
    made = MadeProfile().add("main parse lex", 60).add("main solve", 30).add("main", 10)
    return made.write(work / "small.tare")


def test_top_sorts_and_limits(small):
    def names(*options):
        return [row["function"] for row in report("top", small, *options)]

    assert names() == ["lex", "solve", "main", "parse"]
    assert names("--sort", "total") == ["main", "lex", "parse", "solve"]
    assert names("--sort", "name", "-n", "2") == ["lex", "main"]
    assert "2 more left out" in tare("report", "top", "-n2", "--csv", small).stderr


def test_a_function_is_shown_with_its_hottest_line(work):
    made = MadeProfile()
    for main_line, leaf_line, weight in (1, 10, 1), (2, 11, 5), (3, 10, 2):
        made.add([frame(("main", "m.c", main_line)), frame(("leaf", "l.c", leaf_line))], weight)
    rows = report("top", made.write(work / "p.tare"))
    assert [(row["function"], row["line"]) for row in rows] == [("leaf", 11), ("main", 2)]


@pytest.mark.parametrize("lines", [(7, 5, 6), (5, 6, 7), (6, 7, 5)])
def test_of_equal_lines_the_first_is_shown_whatever_their_order(work, lines):
    made = MadeProfile()
    for line in lines:
        made.add([frame(("main", "m.c", line)), frame(("leaf", "l.c", 10 + line))])
    rows = report("top", made.write(work / "p.tare"))
    assert [(row["function"], row["line"]) for row in rows] == [("leaf", 15), ("main", 5)]


def test_the_formats_and_the_summary_give_the_same_rows(small):
    rows = report("top", small)
    assert report(small) == rows
    parsed = csv.DictReader(io.StringIO(tare("report", "--csv", small).stdout))
    assert list(parsed) == [{k: "" if v is None else str(v) for k, v in r.items()} for r in rows]
    assert tare("report", "top", small).stdout.splitlines()[1].split() == [
        "60.0%",
        "60.0%",
        "60",
        "lex",
        "app",
    ]


def test_a_tree_is_indented_at_forks_only(small):
    text = tare("report", "tree", small, env={**os.environ, "LC_ALL": "C.UTF-8"}).stdout
    assert text.splitlines()[:5] == [
        " self   total  function  library",
        "10.0%  100.0%  main      app",
        "        60.0%  ├ parse   app",
        "60.0%   60.0%  │ lex     app",
        "30.0%   30.0%  └ solve   app",
    ]


def test_summary(work):
    made = MadeProfile()
    for _ in range(400):
        made.add(["main", frame(("hot<int>", "/src/hot.cc", 7))])
    made.metrics |= {"cycles": ("events", None, 4000), "instructions": ("events", None, 10000)}
    made.metrics |= {"branches": ("events", None, 800), "branch-misses": ("events", None, 20)}
    made.stats = {"user_ns": 1_500_000_000, "system_ns": 500_000_000, "overhead_ns": 20_000_000}
    made.metadata["exit_status"] = 3
    result = tare("report", made.write(work / "my run.tare"))
    text = " ".join(result.stdout.split())
    for part in [
        "Command app input Exit status 3 Duration 10.0 s, 1 process, 1 thread",
        "CPU time 2.00 s (1.50 s user, 500 ms system)",
        "about 20.0 ms (1.0% of the CPU time)",
        "400 at 1000 Hz (perf sampler)",
        "instructions 10,000",
        "IPC 2.50 Branch miss rate 2.50%",
        "100.0% 100.0% 400 hot<int> app hot.cc:7",
        "Margin of error: 4.9 points",
        f"tare report callers 'hot<int>' '{work}/my run.tare'",
    ]:
        assert part in text
    assert result.stderr == ""


@pytest.mark.parametrize(("file", "view"), [("hot.c", "source"), ("sysdeps/strcmp.S", "callers")])
def test_the_summary_suggests_source_only_where_it_is_at_hand(work, file, view):
    (work / "project").mkdir()
    (work / "project" / "hot.c").write_text("spin();\n")
    made = MadeProfile().add(["main", frame(("hot", file, 1))])
    made.metadata["cwd"] = str(work / "project")
    profile = made.write(work / "p.tare")
    assert f"tare report {view} hot {profile}" in tare("report", profile).stdout
    assert tare("report", view, "hot", profile).stderr == ""


def test_samples_whose_cost_is_not_yet_known_are_not_said_to_be_free(work):
    made = MadeProfile().add("main hot")
    made.stats = {"user_ns": 1_000_000_000, "tasks": 1}
    text = tare("report", made.write(work / "p.tare")).stdout
    assert "CPU time" in text
    assert "Overhead" not in text


def test_ratios_per_function_need_enough_samples(work):
    made = MadeProfile().add("main fast").add("main slow").add("main rare")
    for name, cycles, instructions in ("fast", 20, 60), ("slow", 40, 10), ("rare", 1, 9):
        for metric, count in ("cycles", cycles), ("instructions", instructions):
            for _ in range(count):
                made.add(["main", name], 1000, metric=metric)
    rows = report("top", made.write(work / "p.tare"))
    assert {row["function"]: row["ipc"] for row in rows} == {
        "fast": 3,
        "slow": 0.25,
        "rare": None,
        "main": None,
    }


def test_unnamed_code_groups_by_function(work):
    made = MadeProfile()
    made.add([frame(library="/l/libx.so", pc=0x1234, start=0x1200)])
    made.add([frame(library="/l/libx.so", pc=0x1250, start=0x1200)])
    made.add([frame(library="/l/libx.so", pc=0x99)])
    made.add([frame(library="[anon]", pc=1)]).add([frame(library="[anon]", pc=2)])
    made.add([frame((None,), "inner", symbol="outer")])
    profile = made.write(work / "p.tare")
    assert stacks(profile) == {
        ("[libx.so+0x1200]",): 2,
        ("[libx.so+0x99]",): 1,
        ("[anon]",): 2,
        ("outer", "inner"): 1,
    }
    assert len(stacks(profile, "--ignore", "[anon]")) == 3
    assert stacks(profile, "--focus", "[libx.so+0x99]") == {("[libx.so+0x99]",): 1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("callers prase", "did you mean 'parse'?"),
        ("source SOLVE", "did you mean 'solve'?"),
        ("asm ars", "did you mean 'parse'?"),
        ("top --thread ap", "did you mean 'app'?"),
        ("top --process 99", "no process with the id or name '99'"),
        ("top --metric joules", "no metric 'joules'; it has cpu"),
    ],
)
def test_unknown_names(small, call, message):
    assert message in tare("report", *call.split(), small, status=1).stderr


def test_no_samples_is_explained(work, small):
    empty = MadeProfile().write(work / "empty.tare")
    for view in "summary", "top", "tree", "tree --bottom-up", "callers f", "source f", "asm f":
        assert "There are no samples" in tare("report", *view.split(), empty).stdout
        assert report(*view.split(), empty) == []
    result = tare("report", "--focus", "nothing", small)
    assert "None of the 3 samples passes" in result.stdout
    assert "no function matches 'nothing'" in result.stderr


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("UPDATE source SET complete = 0", "incomplete"),
        ("INSERT INTO note VALUES (0, 'topic', 'a sentence')", "a sentence"),
        ("INSERT INTO stats VALUES ('lost_events', 1234, 0)", "1,234 events were lost"),
        ("INSERT INTO stats VALUES ('cut_stacks', 1, 0)", "25.0% of the samples have a stack"),
        ("INSERT INTO stats VALUES ('joined_stacks', 2, 0)", "50.0% of the samples have a joined"),
        ("INSERT INTO stats VALUES ('thinned_samples', 5, 0)", "5 samples were passed over"),
        ("INSERT INTO stats VALUES ('throttles', 5, 0)", "throttled"),
        ("INSERT INTO stats VALUES ('skipped_records', 5, 0)", "skipped"),
        ("INSERT INTO stats VALUES ('bad_binaries', 5, 0)", "binaries could not be read"),
        ("INSERT INTO stats VALUES ('deduced_samples', 1, 0)", "--sampler timer"),
    ],
)
def test_warnings_come_with_every_output(work, change, warning):
    profile = MadeProfile().add("a").add("a").add("a").add("b").write(work / "p.tare", change)
    for call in "report", "report tree --json", "export --to folded", "query --csv":
        result = tare(*call.split(), profile)
        assert warning in result.stderr
        assert warning not in result.stdout


def test_a_warnings_share_is_of_the_samples_that_it_can_concern(work):
    made = MadeProfile().add("a").add("b")
    for metric in "page-faults", "page-faults", "off-cpu", "device":
        made.add("a", metric=metric)
    stats = "INSERT INTO stats VALUES ('deduced_samples', 1, 0), ('cut_stacks', 1, 0)"
    warnings = tare("report", made.write(work / "p.tare", stats)).stderr
    assert "50.0% of the samples are system time" in warnings
    assert "25.0% of the samples have a stack" in warnings


def test_totals_answer_without_the_samples(small):
    calls = [["top"], ["top", "--by=thread"], ["tree", "--focus=lex"], ["callers", "main"]]
    before = [report(*call, small) for call in calls]
    with closing(sqlite3.connect(small)) as db, db:
        db.execute("DELETE FROM sample")
    assert [report(*call, small) for call in calls] == before


def test_very_deep_stacks(work):
    made = MadeProfile().add(["main", *["even", "odd"] * 32500, "leaf"])
    everywhere = "INSERT OR IGNORE INTO callsite_total SELECT 0, id, 1, 1 FROM callsite"
    profile = made.write(work / "p.tare", everywhere)
    totals = {row["function"]: row["total"] for row in report("top", profile)}
    assert totals == {"main": 65002, "even": 65001, "odd": 65000, "leaf": 1}
    text = tare("report", "tree", "--threshold=0", profile).stdout
    assert "64,996 frames of recursion" in text
    assert len(text.splitlines()) < 15
    assert "Only 64 levels" in tare("report", "tree", "--bottom-up", profile).stdout
    assert report("callers", "odd", profile)[0]["total"] == 65000
    assert "deeper than 1000" in tare("export", "--to", "svg", profile).stderr


def test_bytes_may_be_negative(work):
    made = MadeProfile()
    made.metrics["heap"] = ("bytes", None, None)
    made.add("main grow", 4096, metric="heap").add("main free", -1024, metric="heap")
    profile = made.write(work / "p.tare")
    assert stacks(profile, "--metric=heap") == {("main", "grow"): 4096, ("main", "free"): -1024}
    assert "4.00 KiB" in tare("report", "top", "--metric=heap", profile).stdout
    assert "negative" in tare("export", "--to=svg", "--metric=heap", profile, status=1).stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE callsite SET parent_id = 1 WHERE id = 0", "parent_id 1 names no earlier"),
        ("UPDATE callsite SET parent_id = id", "names no earlier callsite"),
        ("UPDATE callsite SET frame_id = 3", "frame_id 3 names no frame"),
        ("UPDATE callsite SET frame_id = 'x'", "frame_id x names no frame"),
        ("UPDATE callsite SET id = 1 << 60 WHERE id = 2", "'callsite' has the id"),
        ("UPDATE frame SET mapping_id = -1", "mapping_id -1 names no mapping"),
        ("UPDATE frame SET symbol_set_id = 77", "names no set of symbols"),
        ("UPDATE symbol SET set_id = 0", "starts no set"),
        ("DELETE FROM string", "names no string"),
        ("UPDATE callsite_total SET callsite_id = 9 WHERE callsite_id = 2", "names no callsite"),
        ("UPDATE callsite_total SET weight = -1", "negative"),
        ("UPDATE callsite_total SET weight = 9e18", "overflow"),
        ("DROP TABLE frame", "no table 'frame'"),
        (
            "DROP TABLE note; CREATE VIEW note AS WITH n (text) AS"
            " (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n",
            "no table 'note'",
        ),
        ("PRAGMA user_version = 99", "newer tare"),
        ("PRAGMA application_id = 1", "not a tare profile"),
    ],
)
def test_damaged_profiles(work, damage, message):
    profile = MadeProfile().add("a b").add("a c").write(work / "p.tare", *damage.split("; "))
    for call in "report", "export --to folded":
        result = tare(*call.split(), profile, status=1)
        assert message in result.stderr
        assert "p.tare" in result.stderr
        assert result.stdout == ""


def test_a_profile_that_is_being_written(small):
    with closing(sqlite3.connect(small, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("UPDATE callsite_total SET weight = 2 * weight")
        writer.execute("BEGIN")
        writer.execute("DELETE FROM frame")
        assert report(small)[0]["self"] == 120
