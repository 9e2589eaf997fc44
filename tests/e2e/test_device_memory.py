"""The peak of device memory, against a plain replay of the same allocations."""

import json
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from harness import in_corpus, report, tare

OPERATORS = ["aten::mm", "aten::empty", "aten::cat"]
OLDER_BYTES = 5000
TURNS, TURNS_IN_STEP = 200, 100


def write_rank(folder, rank, tells_total=True):
    """Returns who holds how much after each allocation or free."""
    chance = random.Random(rank)
    events, live, states = [], {}, []
    thread = {"pid": 9, "tid": 9}
    for step in range(TURNS // TURNS_IN_STEP):
        span = {"ts": 10 * TURNS_IN_STEP * step, "dur": 10 * TURNS_IN_STEP, **thread}
        events.append({"ph": "X", "cat": "user_annotation", "name": f"ProfilerStep#{step}", **span})
    for turn in range(TURNS):
        name, address = chance.choice(OPERATORS), 512 * chance.randrange(1, 30)
        size = -live.pop(address)[1] if address in live else chance.randrange(1, 10_000)
        if size > 0:
            live[address] = (name, size)
        states.append(Counter({"[before the trace]": OLDER_BYTES} if tells_total else {}))
        for owner, held in live.values():
            states[-1][owner] += held
        args = {"Device Type": 1, "Device Id": 0, "Addr": address, "Bytes": size}
        if tells_total:
            args |= {"Total Allocated": states[-1].total(), "Total Reserved": 1 << 20}
        events.append({"ph": "X", "cat": "cpu_op", "name": name, "ts": 10 * turn + 1, "dur": 5})
        events.append({"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "args": args})
        events[-1] |= {"ts": 10 * turn + 2, **thread}
        events[-2] |= thread
    trace = {"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": events}
    (folder / f"{rank}.json").write_text(json.dumps(trace))
    return states


def holders(found):
    return {row["operator"]: row["peak_bytes"] for row in found if row["peak_bytes"]}


def peak(states):
    return max(states, key=Counter.total)


@pytest.mark.parametrize("tells_total", [True, False])
def test_the_peak_is_split_by_the_operators_that_allocated_it(tells_total, tmp_path):
    states = [write_rank(tmp_path, rank, tells_total) for rank in range(3)]
    assert holders(report("device-memory", tmp_path)) == peak(map(peak, states))
    assert holders(report("device-memory", tmp_path, "--rank", 1, "--step", 1)) == peak(
        states[1][TURNS_IN_STEP:]
    )
    assert [
        (row["peak_bytes"], row["end_bytes"])
        for row in report("device-memory", tmp_path, "--by", "step")
    ] == [
        (peak(steps).total(), steps[-1].total())
        for own in states
        for steps in (own[:TURNS_IN_STEP], own[TURNS_IN_STEP:])
    ]
    series = report("device-memory", tmp_path, "--by", "time", "--rank", 2)
    assert [row["in_use_bytes"] for row in series] == [state.total() for state in states[2]]
    halves = report("device-memory", tmp_path, "--by", "time", "--rank", 2, "--limit", 2)
    assert [row["in_use_bytes"] for row in halves] == [
        state.total()
        for half in (states[2][:TURNS_IN_STEP], states[2][TURNS_IN_STEP:])
        for state in (peak(half), half[-1])
    ]
    said = tare("report", "device-memory", tmp_path).stdout
    assert ("never frees are not counted" in said) != tells_total


def test_frees_without_addresses_are_paired_by_size(tmp_path):
    events = []
    changes = [("a", 10), ("b", 20), ("c", 10), ("d", -10), ("d", -7), ("e", 50), ("d", -20)]
    for turn, (name, size) in enumerate(changes):
        args = {"Device Type": 1, "Device Id": 0, "Bytes": size}
        events.append({"ph": "X", "cat": "cpu_op", "name": name, "ts": 10 * turn, "dur": 5})
        events.append({"ph": "i", "name": "[memory]", "ts": 10 * turn + 1, "args": args})
    trace = {"schemaVersion": 1, "traceEvents": [event | {"pid": 9, "tid": 9} for event in events]}
    (tmp_path / "trace.json").write_text(json.dumps(trace))
    assert holders(report("device-memory", tmp_path)) == {"a": 10, "b": 20, "e": 50}
    (row,) = report("device-memory", tmp_path, "--by", "device")
    assert (row["start_bytes"], row["peak_bytes"], row["end_bytes"]) == (7, 80, 60)


def test_a_trace_without_memory_says_how_to_get_it(tmp_path):
    event = {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 0, "dur": 1}
    (tmp_path / "trace.json").write_text(json.dumps([event]))
    assert "profile_memory=True" in tare("report", "device-memory", tmp_path, status=1).stderr


def test_a_real_peak_is_the_vendors_from_allocations_or_else_a_counter(tmp_path):
    (original,) = in_corpus("accelerators/ascend/db_level1").glob("*/*/*profiler_1.db")
    copy = shutil.copyfile(original, tmp_path / original.name)
    with closing(sqlite3.connect(copy)) as db:
        ((allocated,),) = db.execute(
            "SELECT max(totalAllocated) FROM MEMORY_RECORD "
            "WHERE component = (SELECT id FROM STRING_IDS WHERE value = 'PTA')"
        )
        assert sum(holders(report("device-memory", copy)).values()) == allocated
        levels = db.execute(
            "SELECT totalAllocated FROM MEMORY_RECORD "
            "WHERE component = (SELECT id FROM STRING_IDS WHERE value = 'PTA')"
        )
        series = report("device-memory", copy, "--by", "time")
        assert {row["in_use_bytes"] for row in series} == {level for (level,) in levels}
        ((sampled,),) = db.execute("SELECT max(hbm) FROM NPU_MEM")
        for table in ("MEMORY_RECORD", "OP_MEMORY", "NPU_OP_MEM"):
            db.execute(f"DROP TABLE IF EXISTS {table}")
    (row,) = report("device-memory", copy, "--by", "device")
    assert (row["peak_bytes"], row["counter"]) == (sampled, "NPU_MEM device hbm")
