"""Slow and hung ranks, and communication, in jobs that are built to have them."""

import json
import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from harness import imported, in_corpus, report, rows, tare
from made_job import BUCKET_ELEMENTS, US, Job, step_ns, write_job

SMALL = Job(layers=8)
MIB = 1 << 20


def text(view, profile, *options):
    return tare("report", view, *options, profile).stdout


def statuses(profile):
    return {row["rank"]: row["status"] for row in report("ranks", profile) if row["status"]}


def call(operation, start, end, group=None, size=MIB, **more):
    """A rank's part in a collective, in microseconds. `group` lists its ranks."""
    args = {"device": 0, "stream": 20}
    if group:
        args |= {"Collective name": operation, "dtype": "Byte", "In msg nelems": size}
        args |= {"Group size": len(group), "Process Group Ranks": str(group)}
        args |= {"Process Group Name": "-".join(map(str, group)), **more}
    event = {"ph": "X", "cat": "kernel", "name": f"ncclDevKernel_{operation}", "pid": 0, "tid": 20}
    return event | {"ts": start, "dur": end - start, "args": args}


def job_of(folder, calls_by_rank, world_size=None):
    for rank, calls in enumerate(calls_by_rank):
        job = {"rank": rank, "world_size": world_size or len(calls_by_rank)}
        trace = {"schemaVersion": 1, "distributedInfo": job, "traceEvents": calls}
        (folder / f"{rank}.json").write_text(json.dumps(trace))
    return imported(*sorted(folder.glob("*.json")))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"slow_kernels": 1.4}, "its kernels take 1.4"),
        ({"slow_loading_ns": 5000 * US}, "the host, where load_batch takes 15."),
    ],
)
@pytest.mark.pitfall("two-clocks")
def test_a_slow_rank_is_found_with_its_cause_and_cost(fault, cause, tmp_path):
    job = replace(SMALL, slow_rank=2, clock_skew_ns=7000 * US, noise=0, **fault)
    profile = imported(write_job(job, tmp_path / "job"))
    found = report("ranks", profile)
    assert statuses(profile) == {2: "slow"}
    assert (found[0]["rank"], found[0]["wait_ns"], found[0]["times_last"]) == (2, 0, 6)
    assert {row["clock_offset_ns"] + row["rank"] * job.clock_skew_ns for row in found} == {0}
    said = text("ranks", profile)
    assert cause in said
    assert "in 3 of 3 steps" in said
    cost = float(said.split("% of their time")[0].split()[-1])
    assert cost == pytest.approx(
        100 * (1 - step_ns(replace(job, slow_rank=None)) / step_ns(job)), abs=1
    )
    by_step = report("ranks", profile, "--by", "step", "--rank", 2, "--step", "1,3")
    assert sorted((row["rank"], row["step"]) for row in by_step) == [(2, 1), (2, 3)]


def test_a_healthy_job_has_no_slow_rank(tmp_path):
    profile = imported(write_job(replace(SMALL, ranks=8, clock_skew_ns=900 * US), tmp_path / "job"))
    assert statuses(profile) == {}
    assert "no slow rank" in text("ranks", profile)


def test_ranks_that_only_pass_a_delay_on_are_not_slow(tmp_path):
    """Rank 5 holds up rank 4 in their pair, so both are late for all."""
    everyone, calls = list(range(8)), []
    for rank in everyone:
        pair, delay = [rank & ~1, rank | 1], 400 * (rank >> 1 == 2)
        calls.append([])
        for start in range(0, 8000, 2000):
            own_start = start + 400 * (rank == 5)
            calls[-1].append(call("allreduce", own_start, start + delay + 100, pair))
            calls[-1].append(call("allreduce", start + delay + 200, start + 900, everyone))
    assert statuses(job_of(tmp_path, calls)) == {5: "slow"}


def test_groups_without_names_are_told_apart_by_their_ends(tmp_path):
    """Two pairs drift apart, and all four meet every third time. The second's clocks are ahead."""
    calls = [[], [], [], []]
    for turn in range(15):
        for rank, own in enumerate(calls):
            start = 10_000 * turn + 70_000 * (rank >> 1)
            if turn % 3 and rank >= 2:
                start += 1000 + 300 * turn
            own.append(call("AllReduce", start, start + 200))
    profile = job_of(tmp_path, calls)
    offsets = rows(profile, "SELECT clock_offset_ns FROM source ORDER BY rank")
    assert offsets == [(0,), (0,), (-70_000 * US,), (-70_000 * US,)]
    found = report("communication", profile)
    assert {row["group_size"]: row["calls"] for row in found} == {2: 40, 4: 20}
    assert statuses(profile) == {}


@pytest.mark.parametrize("ranks", [2, 5])
def test_the_rank_that_never_entered_is_named(ranks, tmp_path):
    profile = imported(write_job(replace(SMALL, ranks=ranks, hung_rank=1), tmp_path / "job"))
    assert statuses(profile) == {1: "hung"}
    assert "rank 1 never entered the last allreduce of group 0 in step 3" in text("ranks", profile)
    (row,) = report("communication", profile)
    assert row["transfer_ns"] == pytest.approx(5 * ranks * SMALL.all_reduce_ns, rel=0.03)


def test_a_hang_is_traced_through_groups(tmp_path):
    """Rank 3 stops. Rank 2 stays in their pair, and so is absent from rank 0's as well."""
    calls = []
    for rank in range(4):
        row, column = [rank & ~1, rank | 1], [rank & 1, rank | 2]
        calls.append([call("allreduce", 0, 100, row), call("allreduce", 200, 300, column)])
        if rank < 2:
            calls[-1] += [call("allreduce", 400, 500, row), call("allreduce", 600, 9e6, column)]
        if rank == 2:
            calls[-1].append(call("allreduce", 400, 9e6, row))
    assert statuses(job_of(tmp_path, calls)) == {3: "hung"}


def test_a_hang_of_all_traced_ranks_points_at_the_missing_one(tmp_path):
    calls = [call("allreduce", 0, 100, [0, 1, 2]), call("allreduce", 200, 9e6, [0, 1, 2])]
    said = text("ranks", job_of(tmp_path, [calls, calls], world_size=3))
    assert "2 of 3; there is no trace of 2" in said
    assert "stayed for 9.00 s; there is no trace of rank 2" in said


def test_a_trace_that_ends_early_is_no_hang(tmp_path):
    calls = [call("allreduce", start, start + 100, [0, 1, 2]) for start in (0, 200, 400)]
    assert statuses(job_of(tmp_path, [calls, calls[:2], calls])) == {1: "ends early"}


def test_waiting_is_told_from_transfer(tmp_path):
    job = replace(SMALL, slow_rank=3, slow_kernels=1.5, clock_skew_ns=3000 * US, noise=0)
    profile = imported(write_job(job, tmp_path / "job"))
    found = report("communication", profile, "--by", "rank")
    speed = 4 * BUCKET_ELEMENTS / job.all_reduce_ns * 1e9
    for row in found:
        assert (row["calls"], row["bytes"]) == (6, 6 * 4 * BUCKET_ELEMENTS)
        assert row["transfer_ns"] == 6 * job.all_reduce_ns == row["ns"] - row["wait_ns"]
        assert row["algorithm_bandwidth"] == pytest.approx(speed)
        assert row["bus_bandwidth"] == pytest.approx(speed * 2 * 3 / 4)
        assert (row["wait_ns"] == 0) == (row["rank"] == 3)
    exposed = rows(profile, "SELECT rank, exposed_communication_ns FROM device_overlap")
    assert [(row["rank"], row["exposed_ns"]) for row in found] == exposed
    (one,) = report("communication", profile, "--rank", 1, "--step", 2, "--by", "size")
    assert (one["calls"], one["message_bytes"]) == (2, 4 * BUCKET_ELEMENTS)


@pytest.mark.parametrize(
    ("operation", "name", "size", "bus_bytes", "to_next", "to_others"),
    [
        ("allreduce", "allreduce", 4, 6, 6, 0),
        ("_allgather_base", "allgather", 16, 12, 12, 0),
        ("_reduce_scatter_base", "reducescatter", 4, 3, 3, 0),
        ("all_to_allv", "alltoall", 4, 3, 1, 1),
        ("broadcast", "broadcast", 4, 4, 3, 0),
    ],
)
def test_sizes_are_those_of_nccl_tests(
    operation, name, size, bus_bytes, to_next, to_others, tmp_path
):
    profile = job_of(tmp_path, [[call(operation, 0, 1e6, [0, 1, 2, 3], 4 * MIB)]] * 4)
    (row,) = report("communication", profile)
    assert row["operation"] == name
    assert (row["algorithm_bandwidth"], row["bus_bandwidth"]) == (size * MIB, bus_bytes * MIB)
    routes = report("communication", profile, "--by", "peer", "--rank", 3)
    sent = {route["to_rank"]: route["bytes"] / MIB for route in routes}
    assert [sent.get(rank, 0) for rank in range(4)] == [to_next, to_others, to_others, 0]
    assert {route["basis"] for route in routes} == {"inferred"}
    assert "inferred, not recorded" in text("communication", profile, "--by", "peer")


def test_a_sender_that_leaves_early_waits_for_nobody_and_moves_no_clock(tmp_path):
    calls = [[call("barrier", 0, 100, [0, 1])], [call("barrier", 0, 100, [0, 1])]]
    for start in (1000, 2000, 3000):
        calls[0].append(call("send", start, start + 10, [0, 1], **{"Dst Rank": 1}))
        calls[1].append(call("recv", start + 500, start + 520, [0, 1], **{"Src Rank": 0}))
    profile = job_of(tmp_path, calls)
    found = report("ranks", profile)
    assert {(row["clock_offset_ns"], row["late_ns"], row["wait_ns"]) for row in found} == {
        (0, 0, 0)
    }
    (route,) = report("communication", profile, "--by", "peer")
    assert (route["from_rank"], route["to_rank"], route["bytes"]) == (0, 1, 3 * MIB)
    assert route["basis"] == "recorded"


def test_the_devices_of_one_process_are_compared(tmp_path):
    calls = []
    for start in range(0, 4000, 1000):
        for device in range(4):
            calls.append(call("AllReduce", start + 500 * (device == 2), start + 600))
            calls[-1]["pid"] = calls[-1]["args"]["device"] = device
    found = report("ranks", job_of(tmp_path, [calls]))
    assert [(row["device"], row["status"]) for row in found[:2]] == [(2, "slow"), (0, None)]


@pytest.mark.parametrize("seed", range(4))
def test_any_calls_give_figures_that_add_up(seed, tmp_path):
    chance = random.Random(seed)
    numbers = [0, 1, 3, 70, 5000, 10**7] + [2**50, 2**62] * (seed % 2)
    operations = ["allreduce", "allgather", "alltoall", "send", "recv", "broadcast", "odd"]

    def any_call():
        start, group = chance.choice(numbers), chance.choice([None, [0, 1], [2], [0, 1, 2, 9]])
        more = {"Dst Rank": chance.choice(numbers), "Out msg nelems": chance.choice(numbers)}
        end, size = start + chance.choice(numbers), chance.choice(numbers)
        return call(chance.choice(operations), start, end, group, size, **more)

    profile = job_of(tmp_path, [[any_call() for _ in range(60)] for _ in range(3)])
    assert all(row["times_last"] <= row["collectives"] for row in report("ranks", profile))
    assert all(route["bytes"] >= 0 for route in report("communication", profile, "--by", "peer"))
    for row in report("communication", profile, "--by", "rank,group,size"):
        assert 0 <= (row["wait_ns"] or 0) <= row["ns"] >= row["exposed_ns"] >= 0


def test_a_view_without_its_data_says_how_to_get_it(tmp_path):
    profile = job_of(tmp_path, [[call("AllReduce", 0, 100)]])
    assert "folder of all" in tare("report", "ranks", profile, status=1).stderr
    assert "Waiting cannot be told from transfer" in text("communication", profile)
    assert report("communication", profile)[0]["wait_ns"] is None
    matrix = tare("report", "communication", "--by", "peer", profile, status=1)
    assert "record sizes and groups" in matrix.stderr
    profile = job_of(tmp_path, [[call("AllReduce", 0, 100) | {"name": "gemm"}]])
    for view in ("ranks", "communication"):
        assert "no collectives" in tare("report", view, profile, status=1).stderr


def real(name):
    return in_corpus("accelerators", name)


def test_real_communication_equals_the_manifest_and_the_vendors_matrix(tmp_path):
    folder, profile = real("ascend/db_level1"), tmp_path / "job.tare"
    tare("import", "-o", profile, folder)
    entries = json.loads(real("manifest.json").read_text())["files"]
    expected = [entry["expected"] for entry in entries if entry.get("set") == "ascend/db_level1"]
    assert [
        (row["calls"], row["ns"], row["exposed_ns"])
        for row in report("communication", profile, "--by", "rank")
    ] == [
        (one["communication_op_count"], one["communication_ns"], one["exposed_communication_ns"])
        for one in expected
    ]
    vendor = {}
    for path in folder.glob("*/*/analysis.db"):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            for source, target, megabytes, speed in db.execute(
                "SELECT src_rank, dst_rank, transit_size, bandwidth FROM CommAnalyzerMatrix "
                "WHERE hccl_op_name = 'allreduce-total' AND src_rank != dst_rank"
            ):
                vendor[int(source), int(target)] = (megabytes * 1e6, speed * 1e9)
    routes = report("communication", profile, "--by", "peer")
    assert len(routes) == len(vendor) == 14
    for route in routes:
        figures = vendor[route["from_rank"], route["to_rank"]]
        assert (route["bytes"], route["bandwidth"]) == pytest.approx(figures, rel=1e-4)

    # Both ranks' first Notify_Wait for rank 6 takes over 84 ms, and no other over 14.
    assert statuses(profile) == {6: "slow"}
    assert "rank 1 comes last, and rank 0 waits 3.5" in text("ranks", profile)
