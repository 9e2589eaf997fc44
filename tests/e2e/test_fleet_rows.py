"""The two ends of tare fleet that are in C, with no Spark between them."""

import json
import os
import sys
from collections import Counter, defaultdict

import made_ascend
import pytest
from harness import ROOT, report, run, stacks, tare
from made_job import Job, write_job
from made_profile import START, MadeProfile, frame, random_profile

# Stands in for Spark: hands over the files 0 and 1 beside it, and then `more` if it is asked.
HAND_OVER = """#!{python}
import json, pathlib, sys
folder, results = pathlib.Path(__file__).parent, json.loads(input())["results"]
for name, result in ("0", results[0]), ("1", results[1]), ("more", results[0]):
    if name == "more":
        print("ready", flush=True)
        asked = sys.stdin.readline().split()
        if not asked:
            sys.exit()
    lines = (folder / name).read_text().splitlines(True) if (folder / name).exists() else []
    with open(result, "a") as out:
        out.writelines(x for x in lines if name != "more" or json.loads(x)["source_id"] in asked)
print("ready")
"""


def export(path, *options):
    tables = defaultdict(list)
    for line in tare("fleet", "rows", *options, path).stdout.splitlines():
        row = json.loads(line)
        tables[row["table"]].append(row)
    return tables


def as_sums(*paths):
    metrics, frames, samples = [], [], []
    for tables in map(export, paths):
        ids = {row["stack_id"]: row["frame_ids"] for row in tables["stacks"]}
        own = tables["sources"][0]["metrics"]
        metrics += [row | {"table": "metrics", "metric": row["name"]} for row in own]
        frames += tables["frames"]
        samples += [row | {"frame_ids": ids[row["stack_id"]]} for row in tables["samples"]]
    return metrics + frames + samples


@pytest.fixture
def hand(tmp_path):
    folder = tmp_path / "spark/bin"
    folder.mkdir(parents=True)
    (folder / "python").write_text(HAND_OVER.format(python=sys.executable))
    (folder / "python").chmod(0o755)

    def run(results, *arguments, **options):
        for name, rows in results.items():
            (folder / str(name)).write_text("".join(json.dumps(row) + "\n" for row in rows))
        environment = os.environ | {"TARE_SPARK": str(folder.parent)}
        return tare("fleet", *arguments, env=environment, **options)

    return run


def test_ids_hash_names_and_builds_but_not_addresses_or_paths(tmp_path):
    def ids(name, build, library, pc, leaf="leaf"):
        made = MadeProfile().add([frame(f, library=library, pc=pc) for f in ("main", leaf)])
        made.build_ids[library] = build
        return [row["stack_id"] for row in export(made.write(tmp_path / name))["stacks"]]

    first = ids("first", "ab", "/a/app", 1)
    assert ids("moved", "ab", "/b/app", 2) == first
    assert ids("rebuilt", "cd", "/a/app", 1) != first
    assert ids("other", "ab", "/a/app", 1, "other") != first
    # Tables that were written earlier hold it.
    assert first == [7244129077444051510]


def test_samples_are_summed_in_buckets_of_real_time(tmp_path):
    made = MadeProfile()
    for seconds in (0, 1, 3, 4, 8):
        made.add("main", 2, seconds=seconds)
    path = made.write(tmp_path / "p", f"INSERT INTO clock_sync VALUES (0, {START}, 1002e9)")
    samples = export(path, "--bucket", "5s")["samples"]
    found = [(row["time_ns"] / 1e9, row["weight"]) for row in samples]
    assert found == [(1002, 4), (1005, 4), (1010, 2)]


@pytest.mark.parametrize("seed", [1, 2])
def test_sums_give_the_reports_of_their_profiles(tmp_path, hand, seed):
    paths = [random_profile(seed + i).write(tmp_path / f"{i}.tare") for i in (0, 10)]
    hand({0: as_sums(*paths)}, "profile", "-o", tmp_path / "sum", "tables")
    for options in (["--by", "line"], ["--by", "library", "--metric", "page-faults"]):
        assert report("top", *options, tmp_path / "sum") == report("top", *options, *paths)
    chosen = ["--thread", "pool", "--focus", "a", "--json"]
    assert (
        hand({}, "top", *chosen, "tables").stdout == tare("report", "top", *chosen, *paths).stdout
    )


def test_a_lower_rate_is_weighed_at_the_highest(tmp_path, hand):
    fast = MadeProfile().add("main", 10).write(tmp_path / "fast")
    slow = MadeProfile().add("main", 2).add("idle", 4)
    slow.metrics["cpu"] = ("samples", 2_500_000, None)
    sums = as_sums(fast, slow.write(tmp_path / "slow"))
    hand({0: sums}, "profile", "-o", tmp_path / "sum", "tables")
    assert stacks(tmp_path / "sum") == Counter({("main",): 15, ("idle",): 10})


def test_sums_keep_the_noise_of_their_samples(tmp_path, hand):
    """One heavy event is chance. In a sum it would look like many light ones."""
    paths = []
    for heavy in (0, 10**6):
        made = MadeProfile().add("rare", heavy + 1, metric="cycles")
        for _ in range(300):
            made.add("steady", 2000 if heavy else 1000, metric="cycles")
        paths.append(made.write(tmp_path / f"{heavy}.tare"))
    options = ["--json", "--metric", "cycles", "--normalize", "none"]
    sides = {index: as_sums(path) for index, path in enumerate(paths)}
    found = hand(sides, "diff", *options, "--before", "a", "--after", "b", "tables")
    expected = json.loads(tare("diff", *options, *paths).stdout)
    assert json.loads(found.stdout) == [pytest.approx(row) for row in expected]
    assert {row["name"]: row["self_verdict"] for row in expected}["rare"] == "noise"


def test_heaps_and_waits_of_a_recording(recorder, hand):
    recorder("sh", "-c", "ls /usr/bin | sort | wc", options=["--heap=all", "--off-cpu"])
    hand({0: as_sums(recorder.profile)}, "profile", "-o", recorder.work / "sum", "tables")
    for metric in ("alloc", "peak", "off-cpu"):
        expected = stacks(recorder.profile, "--metric", metric)
        assert expected and stacks(recorder.work / "sum", "--metric", metric) == expected


def as_job(paths):
    results = {0: [], "more": []}
    for path in paths:
        tables = export(path)
        for row in tables["sources"] + tables["spans"]:
            is_detail = row.get("category") in ("work", "call")
            results["more" if is_detail else 0].append(row | {"source_id": path.name})
    return results


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ({"slow_rank": 1, "slow_kernels": 1.5, "clock_skew_ns": 70_000}, "its kernels take"),
        ({"slow_rank": 3, "slow_loading_ns": 5_000_000}, "load_batch takes"),
        ({"hung_rank": 2}, "Hung"),
        ({}, "no slow rank"),
    ],
)
def test_collectives_and_two_ranks_give_the_report_of_all(tmp_path, hand, fault, finding):
    traces = write_job(Job(layers=4, **fault), tmp_path / "job")
    expected = tare("report", "ranks", traces).stdout
    assert finding in expected
    assert hand(as_job(traces.iterdir()), "ranks", "tables").stdout == expected


def test_transfers_tell_of_ranks_without_traces(tmp_path, hand):
    paths = [made_ascend.job(rank == 6, rank).write(tmp_path / f"{rank}.db") for rank in (6, 14)]
    assert hand(as_job(paths), "ranks", "tables").stdout == tare("report", "ranks", *paths).stdout


def test_answers_stay_text(hand):
    rows = [["a\x1b", "n"], ["\x1b[2J", 2**62], [None, 1.5]]
    assert "\x1b" not in hand({0: rows}, "sql", "tables", "?").stdout
    found = json.loads(hand({}, "sql", "--json", "tables", "?").stdout)
    assert found == [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def test_damaged_sums_are_refused(tmp_path, hand):
    sums = as_sums(random_profile(1).write(tmp_path / "p"))
    without = [row for row in sums if row["table"] != "frames"]
    assert (
        "tables: a stack has a frame that" in hand({0: without}, "top", "tables", status=1).stderr
    )


def test_without_spark_it_says_how_to_get_it(tmp_path):
    (tmp_path / "python3").symlink_to(sys.executable)
    for path, cause in (tmp_path, "has no pyspark"), (tmp_path / "none", "cannot run python3"):
        environment = {"PATH": str(path), "PYTHONNOUSERSITE": "1"}
        said = tare("fleet", "top", "tables", env=environment, status=1).stderr
        assert cause in said and "conda-forge pyspark" in said


@pytest.mark.parametrize(
    "words",
    [[], ["tpo"], ["top"], ["ingest", "t"], ["diff", "t"], ["top", "--by", "x", "t"]],
)
def test_a_wrong_call_needs_no_spark(words):
    assert "--help" in tare("fleet", *words, env={"PATH": ""}, status=2).stderr


LIST_AS_A_USER = """
import os
from tare_fleet.storage import walk_locally
if os.getuid() == 0:
    os.setuid(65534)
print(*sorted(entry.path for entry in walk_locally(".", "")))
"""


def test_what_cannot_be_listed_is_named_and_the_listing_goes_on(tmp_path):
    modes = {"closed": 0o000, "open": 0o755, "unsearchable": 0o444}
    for name, mode in modes.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
        (tmp_path / name).chmod(mode)
    tmp_path.chmod(0o755)
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "fleet")}
    listed = run(sys.executable, "-Bc", LIST_AS_A_USER, cwd=tmp_path, env=environment)
    for name in modes:
        (tmp_path / name).chmod(0o755)
    assert listed.stdout.split() == ["./closed", "./open/file", "./unsearchable/file"]
