"""tare fleet on a master and two workers. Its answers must be those of one machine."""

import csv
import io
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, TARE, report, stacks, tare
from made_job import Job, write_job
from made_profile import START, random_profile
from spark_cluster import PATIENCE, Cluster, kill_tree, wait_for

SPARK = Path(os.environ.get("TARE_SPARK") or BUILD / "spark")
ODD = "a'b\"c,%20 ../${x}\x1b[31m\né;=*"
NOON_NS = 1_893_499_200 * 10**9  # of 2030-01-01, in UTC
HOUR_NS = 3600 * 10**9

pytestmark = [
    pytest.mark.skipif(not (SPARK / "bin/python").exists(), reason=f"{SPARK} has no Spark"),
    pytest.mark.skipif(BUILD.name == "sanitize", reason="test_fleet_rows.py has the C side"),
]


def write_profile(path, seed, hour=0, **labels):
    made = random_profile(seed).add(["main", ODD], 7)
    if labels.get("version") == "2":
        made.add("main regression", 500)
    made.metadata["exit_status"] = 0
    changes = [
        f"UPDATE source SET host = 'host{seed}', label_set_id = 0",
        f"INSERT INTO clock_sync VALUES (0, {START}, {NOON_NS + hour * HOUR_NS})",
    ]
    for key, value in labels.items():
        changes += [
            f"INSERT INTO string SELECT max(id) + 1, '{key}' FROM string",
            f"INSERT INTO label SELECT 0, max(id), CAST(x'{value.encode().hex()}' AS TEXT), NULL"
            " FROM string",
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    return made.write(path, *changes)


class Fleet:
    def __init__(self, cluster, folder):
        self.cluster, self.folder = cluster, folder
        self.tables = folder / "tab[l]es *%41"
        self.environment = os.environ | {"TARE_SPARK": str(cluster.stand_in)}

    def __call__(self, command, *arguments, **options):
        words = ["fleet", command, self.tables, *arguments]
        return tare(*words, env=self.environment, timeout=PATIENCE, **options)

    def json(self, command, *arguments):
        return json.loads(self(command, "--json", *arguments).stdout)


@pytest.fixture(scope="module")
def fleet():
    with tempfile.TemporaryDirectory(prefix="tare-fleet-") as name:
        folder = Path(name)
        (folder / "mounted").mkdir()
        cluster = Cluster(SPARK.resolve(), str(BUILD / "lib/tare/fleet"), folder)
        mount = "spark.hadoop.fs.viewfs.mounttable.test.link./data"
        try:
            cluster.launch({mount: f"file://{folder}/mounted"})
            yield Fleet(cluster, folder)
        finally:
            cluster.stop()


@pytest.fixture(scope="module")
def inputs(fleet):
    """Profiles on the local file system, and a job's traces on another one."""
    local = fleet.folder / "in"
    versions = {
        "1": [write_profile(local / f"team=x/{i}.tare", i, 0, version="1") for i in (1, 2)],
        "2": [write_profile(local / f"a:[{i}].tare", i, 24, version="2", odd=ODD) for i in (3, 4)],
    }
    shutil.copy(versions["1"][0], local / "team=x/copy.tare")
    (local / "corrupt.tare").write_bytes(versions["1"][0].read_bytes()[:5000])
    job = Job(ranks=4, steps=4, layers=4, slow_rank=2, slow_kernels=1.6, clock_skew_ns=123_456)
    traces = write_job(job, fleet.folder / "mounted/job=slow")
    (fleet.folder / "mounted/cut.json").write_text((traces / "rank-0.json").read_text()[:9000])
    first = fleet("ingest", "--json", local, "viewfs://test/data")
    return {"local": local, "traces": traces, "first": first, **versions}


def merged(folder, profiles):
    tare("merge", "-o", folder / "merged.tare", *profiles)
    return folder / "merged.tare"


def test_the_job_checks_its_options_before_it_starts_spark():
    environment = os.environ | {"TARE_SPARK": str(SPARK)}
    said = tare("fleet", "top", "--since", "noon", "tables", env=environment, status=2).stderr
    assert "'noon' is no time" in said


def test_bad_files_are_set_aside_and_the_rest_goes_in(inputs):
    aside = json.loads(inputs["first"].stdout)
    assert [(row["status"], row["path"]) for row in aside] == [
        ("corrupt", str(inputs["local"] / "corrupt.tare")),
        ("unfinished", "viewfs://test/data/cut.json"),
    ]
    assert "ingested 8 new files" in inputs["first"].stderr
    assert "1 with a known content; 2 set aside" in inputs["first"].stderr


def test_top_equals_the_report_on_a_merge(fleet, inputs, tmp_path):
    choice = ["--label", f"odd={ODD}", "--label", "host=host1", "--label", "host=host3"]
    expected = report("top", "--by", "line", merged(tmp_path, inputs["2"][:1]))
    assert fleet.json("top", "--by", "line", *choice) == expected


def test_diff_of_a_label_and_a_time_equals_the_diff_of_merges(fleet, inputs, tmp_path):
    before = merged(tmp_path, inputs["1"]).rename(tmp_path / "before.tare")
    expected = json.loads(tare("diff", "--json", before, merged(tmp_path, inputs["2"])).stdout)
    sides = ["--before", "team=x", "--after", "2030-01-02T00:00Z.."]
    found = json.loads(fleet("diff", "--json", "--fail-over", "10", *sides, status=1).stdout)
    assert (found[1]["name"], found[1]["self_verdict"]) == ("regression", "more")

    def figures(rows):
        return {row["name"]: (row["total_change"], row["self_before"]) for row in rows}

    assert figures(found) == figures(expected)
    # A merge of several has one grain for all, where the tables have one for each.
    assert found[1]["self_low"] == pytest.approx(expected[1]["self_low"], rel=0.1)


def test_ranks_equals_the_report_on_the_traces(fleet, inputs):
    expected = tare("report", "ranks", inputs["traces"]).stdout
    assert "rank 2 is late" in expected and "its kernels take" in expected
    assert fleet("ranks", "--label", "job=slow").stdout == expected


def test_ranks_of_a_job_past_the_limit_compares_some_steps(fleet, inputs):
    result = fleet("ranks", "--max-collectives", "8", "--by", "step", "--json")
    assert "only 2 of 4 steps" in result.stderr
    found = json.loads(result.stdout)
    assert len(found) == 8 and {row["rank"] for row in found if row["status"] == "slow"} == {2}


def test_sql_keeps_odd_text_and_names_its_errors(fleet, inputs):
    query = """
        SELECT labels.odd AS `a,b`, function, sum(weight) / 2 AS `a,b`, '${x}' AS plain FROM (
            SELECT source_id, weight, try_element_at(frame_ids, -1) AS frame_id
            FROM samples JOIN stacks USING (stack_id))
        JOIN frames USING (frame_id) JOIN sources USING (source_id)
        WHERE function = labels.odd GROUP BY ALL"""
    rows = list(csv.reader(io.StringIO(fleet("sql", "--csv", query).stdout)))
    assert rows == [["a,b", "function", "a,b", "plain"], [ODD, ODD, "7.0", "${x}"]]
    assert "`nothing` cannot be found" in fleet("sql", "SELECT * FROM nothing", status=1).stderr


def test_a_killed_worker_neither_loses_nor_doubles_a_row(fleet, inputs, tmp_path):
    """A worker is killed amid its files, after some have been read. Nor does a new name count."""
    local, cluster = inputs["local"], fleet.cluster
    more = [write_profile(local / f"more/{seed}.tare", seed) for seed in range(10, 20)]
    inputs["1"][1] = inputs["1"][1].rename(local / "renamed.tare")
    stalling = tmp_path / "stalling-tare"
    stalling.write_text(f"""#!/bin/sh
        case $PWD in */worker1/*)
            mkdir '{tmp_path}/first' 2>/dev/null || {{ touch '{tmp_path}/stalled'; sleep 900; }}
        ;; *) until [ -e '{tmp_path}/stalled' ]; do sleep 0.1; done
        esac
        exec '{TARE}' "$@"
        """)
    stalling.chmod(0o755)
    # What a driver leaves that is killed just before its commit.
    (batch,) = (fleet.tables / "samples").glob("batch=*")
    dead = shutil.copytree(batch, batch.with_name("batch=0000000002-dead"))

    command = [TARE, "fleet", "ingest", "--tare", stalling, fleet.tables, local]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=fleet.environment, stdout=pipe, stderr=pipe) as ingest:
        wait_for(lambda: (tmp_path / "stalled").exists() or ingest.poll() is not None, "a task")
        kill_tree(cluster.workers[0])
        said = ingest.communicate(timeout=PATIENCE)[1].decode()
    assert (tmp_path / "stalled").exists() and "ingested 10 new files" in said, said
    assert not dead.exists() and not any((fleet.tables / "_work").iterdir())

    fleet("profile", "-o", tmp_path / "all.tare", "--since", "2030-01-01T00:00Z")
    for metric in ("cpu", "page-faults"):
        each = (stacks(one, "--metric", metric) for one in [*inputs["1"], *inputs["2"], *more])
        assert stacks(tmp_path / "all.tare", "--metric", metric) == sum(each, Counter())
    assert "ingested 0 new files" in fleet("ingest", local / "more").stderr
