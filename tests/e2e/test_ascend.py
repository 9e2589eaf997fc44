"""Ascend's databases in and out, and its tables as views on any profile."""

import json
import random
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import made_ascend
import pytest
from accelerator_corpus import FOLDER, check, entries, path_of
from ascend_tables import TABLES, assert_same, columns_of, contents
from harness import TARE, imported, rows, stat, tare, value
from made_ascend import DEVICE, EPOCH, job

LAYOUTS = pytest.mark.parametrize("is_new", [False, True], ids=["old", "new"])
TASKS = "SELECT rank, device, stream, dur, name, kind, form, op_type, bytes"
LINKS = """
    SELECT kind.value, a.value, b.value FROM span_link
    JOIN string kind ON kind.id = kind_id
    JOIN span start ON start.id = from_id JOIN string a ON a.id = start.name_id
    JOIN span end ON end.id = to_id JOIN string b ON b.id = end.name_id"""


def exported(profile):
    path = profile.with_suffix(".out.db")
    tare("export", "--to", "ascend", "-o", path, profile)
    return path


def sample(name):
    if not (FOLDER / name).exists():
        pytest.skip(f"{FOLDER / name} is absent")
    return FOLDER / name


def assert_round_trip(database, profile, with_insights=False):
    original = contents(database, with_insights=with_insights)
    assert_same(contents(profile, with_insights=with_insights), original, apart=["STRING_IDS"])
    assert_same(contents(exported(profile), with_insights=with_insights), original)


@pytest.mark.parametrize("entry", entries("ascend-db"))
def test_a_database_has_the_expected_values_and_rank_0_comes_back(entry, tmp_path):
    profile = imported(path_of(entry), to=tmp_path / "p.tare")
    check(entry, profile)
    assert not stat(profile, "skipped_records")
    if entry["expected"]["rank"] > 0:
        return
    was_opened = rows(path_of(entry), "SELECT 1 FROM sqlite_master WHERE name = 'connectionCats'")
    assert_round_trip(path_of(entry), profile, with_insights=bool(was_opened))


def test_what_insight_adds_is_worked_out_and_not_copied(tmp_path):
    opened = sample(
        "ascend/db_level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_0.db"
    )
    spoiled = tmp_path / "spoiled.db"
    spoiled.write_bytes(opened.read_bytes())
    with closing(sqlite3.connect(spoiled)) as db:
        db.executescript(
            """PRAGMA synchronous = OFF;
               UPDATE TASK SET depth = 9; UPDATE PYTORCH_API SET depth = 9;
               UPDATE CANN_API SET depth = 9; UPDATE COMPUTE_TASK_INFO SET waitNs = 9;
               UPDATE COMMUNICATION_OP SET waitNs = 9; UPDATE OVERLAP_ANALYSIS SET type = 0;
               DROP TABLE connectionCats"""
        )
    found = contents(imported(spoiled), with_insights=True)
    assert_same(found, contents(opened, with_insights=True), apart=["STRING_IDS"])


def test_the_views_have_the_vendors_columns_and_a_rank(tmp_path):
    profile = imported(job().write(tmp_path / "in.db"))
    for table in TABLES:
        found = rows(profile, "SELECT name FROM pragma_table_info(?)", table)
        assert [name for (name,) in found] == [*columns_of(table), "rank"]
        assert rows(profile, f"SELECT DISTINCT rank FROM {table}") == [(6,)], table


@LAYOUTS
def test_a_database_becomes_the_model(is_new, tmp_path):
    profile = imported(job(is_new).write(tmp_path / "in.db"))
    assert rows(profile, "SELECT rank, host FROM source") == [(6, "node-a")]
    assert rows(profile, "SELECT number, name FROM device") == [(DEVICE, "Ascend910B")]
    assert rows(profile, "SELECT number, ts, dur FROM job_step") == [(50, EPOCH, 3000)]
    sql = """SELECT name, kind, bytes, operator, step FROM device_task
             WHERE form <> 'control' ORDER BY ts"""
    assert rows(profile, sql) == [
        ("aclnnMatMul", "compute", None, "aten::mm", 50),
        ("aclnnMatMulGrad", "compute", None, "MmBackward0", 50),
        ("MEMCPY_ASYNC", "memory", 4096, None, 50),
    ]
    sql = """SELECT computing_ns, communication_ns, exposed_communication_ns, free_ns, free_wide_ns
             FROM device_overlap"""
    assert rows(profile, sql) == [(700, 500, 300, 200, 500)]
    assert {
        ("queue", "Enqueue", "Dequeue@aclnnMm"),
        ("backward", "aten::mm", "MmBackward0"),
        ("operator", "aten::mm", "launch"),
        ("launch", "launch", "aclnnMatMul"),
        ("launch", "launch", "hcom_allReduce__1_0_1"),
        ("marker", "forward", "MsTx"),
    } <= set(rows(profile, LINKS))

    sql = """SELECT value FROM host_call JOIN string ON id = input_shapes_id ORDER BY span_id"""
    assert rows(profile, sql) == [("2,3;3,4",), ("2,4",)]
    sql = """SELECT bytes, group_size, peer FROM collective JOIN device_work USING (span_id)"""
    assert rows(profile, sql) == [(1024, 2, None), (1024, 2, 14)]
    sql = """SELECT collective_number, is_wait, from_rank, to_rank, bytes, value FROM transfer
             JOIN device_work USING (span_id) JOIN string ON id = link_id ORDER BY span_id"""
    assert rows(profile, sql) == [
        (1, 1, 6, 14, 0, "HCCS"),
        (1, 0, 6, 14, 1024, "HCCS"),
        (2, 0, 6, 14, 8, "HCCS"),
    ]
    sql = """SELECT ts - ?, bytes, in_use, value FROM device_allocation
             LEFT JOIN string ON id = owner_id"""
    assert rows(profile, sql, EPOCH) == [
        (120, 100, 164, "aten::mm"),
        (850, -100, 64, "aten::mm"),
        (860, -24, 40, None),
    ]
    sql = "SELECT name, unit, value FROM reading JOIN lane ON lane.id = lane_id WHERE device_id = 0"
    counters = set(rows(profile, sql))
    assert {("NPU_MEM app hbm", "bytes", 1 << 33), ("ACC_PMU 6 readOstLevel", None, 3)} <= counters
    assert (("HCCS txThroughput", "bytes/s", 2.5) in counters) == is_new
    assert value(profile, "SELECT real_value FROM args WHERE key LIKE '%aic_mac_ratio'") == 0.75
    assert rows(profile, "SELECT name, dur FROM os_call") == [("futex", 90)]
    assert made_ascend.SECRET.encode() not in profile.read_bytes()


def test_depths_waits_and_categories_of_a_made_database(tmp_path):
    profile = imported(job().write(tmp_path / "in.db"))
    assert rows(profile, "SELECT globalTaskId FROM TASK WHERE depth > 0") == [(1,)]
    assert rows(profile, "SELECT depth FROM MSTX_EVENTS ORDER BY startNs") == [(0,), (1,)]
    assert rows(profile, "SELECT max(depth) FROM CANN_API") == [(0,)]
    assert rows(profile, "SELECT waitNs FROM COMPUTE_TASK_INFO") == [(0,), (100,)]
    assert rows(profile, "SELECT waitNs FROM COMMUNICATION_OP") == [(0,), (100,)]
    assert rows(profile, "SELECT cat, connectionId FROM connectionCats ORDER BY 1, 2") == [
        *[("HostToDevice", id) for id in (10, 11, 12)],
        ("MsTx", 4000000001),
        *[("async_npu", id) for id in (10, 12)],
        ("async_task_queue", 90),
        ("fwdbwd", 91),
    ]


@LAYOUTS
def test_every_table_survives_the_round_trip_with_its_stray_rows(is_new, tmp_path):
    made = job(is_new)
    made_ascend.add_stray_rows(made)
    database = made.write(tmp_path / "in.db")
    assert all(contents(database, with_insights=False).values())
    profile = imported(database)
    assert_round_trip(database, profile)
    assert stat(profile, "skipped_records") == 2
    if is_new:
        for sql in (
            "SELECT DISTINCT isMaster, bandwidth FROM COMMUNICATION_TASK_INFO ORDER BY 1",
            "SELECT DISTINCT deviceId, rankSize FROM COMMUNICATION_OP ORDER BY 1",
            "SELECT dieId FROM AICORE_FREQ",
            "SELECT id, startNs, endNs FROM STEP_TIME",
            "SELECT value FROM MSTX_EVENTS JOIN STRING_IDS ON id = domainId",
        ):
            assert rows(exported(profile), sql) == rows(database, sql)


@pytest.mark.parametrize("seed", range(3))
def test_any_numbers_survive_the_round_trip(seed, tmp_path):
    chance = random.Random(seed)
    odd = [None, -1, 0, 1, 2, 2**32 - 1, 2**40, 2**62, 2**63 - 1, 1 - 2**63, EPOCH]
    made = job(is_new=seed % 2 == 0)
    for table, table_rows in made.tables.items():
        for row in table_rows if table not in ("RANK_DEVICE_MAP", "ENUM_API_TYPE") else []:
            for column, cell in row.items():
                if not isinstance(cell, str) and chance.random() < 0.2:
                    row[column] = chance.choice(odd)
    database = made.write(tmp_path / "in.db")
    assert_round_trip(database, imported(database))


def test_ranks_share_no_ids_and_get_a_database_each(tmp_path):
    inputs = [job(rank=rank).write(tmp_path / f"{rank}.db") for rank in (0, 5)]
    profile = imported(*inputs)
    sql = """SELECT api.rank, TASK.rank, kernel.value, type.name, count(*) FROM PYTORCH_API api
             JOIN ENUM_API_TYPE type ON type.id = api.type
             JOIN PYTORCH_CALLCHAINS chain ON chain.id = callchainId AND stackDepth = 0
             JOIN CONNECTION_IDS link ON link.id = api.connectionId
             JOIN CANN_API ON CANN_API.connectionId = link.connectionId
             JOIN TASK ON TASK.connectionId = CANN_API.connectionId
             JOIN COMPUTE_TASK_INFO info USING (globalTaskId)
             JOIN STRING_IDS kernel ON kernel.id = info.name GROUP BY 1, 2, 3"""
    assert rows(profile, sql) == [(0, 0, "aclnnMatMul", "op", 1), (5, 5, "aclnnMatMul", "op", 1)]
    sql = "SELECT count(*) FROM COMMUNICATION_OP JOIN COMMUNICATION_TASK_INFO USING (opId)"
    assert value(profile, sql) == 6

    tare("export", "--to", "ascend", "-o", tmp_path / "out", profile)
    tare("export", "--to", "ascend", "-o", tmp_path / "r%r.db", profile)
    for rank, database in zip((0, 5), inputs, strict=True):
        for path in f"out/ascend_pytorch_profiler_{rank}.db", f"r{rank}.db":
            found = contents(tmp_path / path, with_insights=False)
            assert_same(found, contents(database, with_insights=False))
    assert "name a folder" in tare("export", "--to", "ascend", profile, status=2).stderr


def test_an_export_harms_no_file(tmp_path):
    database = job().write(tmp_path / "ascend_pytorch_profiler_6.db")
    before = database.read_bytes()
    result = tare("export", "--to", "ascend", "-o", tmp_path, database, status=2)
    assert "being read" in result.stderr
    (tmp_path / "stacks.folded").write_text("a;b 1\n")
    result = tare("export", "--to", "ascend", "-o", database, tmp_path / "stacks.folded", status=1)
    assert "no work on an accelerator" in result.stderr
    assert database.read_bytes() == before

    piped = tmp_path / "piped.db"
    piped.write_bytes(subprocess.check_output([TARE, "export", "--to", "ascend", database]))
    assert rows(piped, "PRAGMA integrity_check") == [("ok",)]
    assert value(piped, "SELECT count(*) FROM TASK") == 9


def test_what_is_missing_is_read_around_and_named(tmp_path):
    made = job()
    for table in "RANK_DEVICE_MAP", "CANN_API", "COMMUNICATION_OP", "STEP_TIME":
        del made.tables[table]
    for row in made.tables["TASK"]:
        del row["modelId"], row["streamId"]
    (tmp_path / "profiler_info_3.json").write_text(json.dumps({"rank_id": 11}))
    profile = imported(made.write(tmp_path / "ASCEND_PROFILER_OUTPUT" / "in.db"))
    assert value(profile, "SELECT rank FROM source") == 11
    sql = "SELECT operator FROM device_task WHERE form = 'kernel'"
    assert rows(profile, sql) == [("aten::mm",), ("MmBackward0",)]
    notes = value(profile, "SELECT group_concat(text) FROM note")
    for name in "CANN_API", "COMMUNICATION_OP", "streamId":
        assert name in notes
    message = tare("import", "-o", profile, tmp_path / "ASCEND_PROFILER_OUTPUT").stderr
    assert "in.db: COMMUNICATION_OP, RANK_DEVICE_MAP, STEP_TIME\n" in message


@pytest.mark.parametrize(
    "name",
    [
        "kineto/two_ranks/rank-1.json.gz",
        "kineto/hip_graph_decode.json.gz",
        "ascend/text_level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json",
        "nsys/streams_2026_1.sqlite",
        "rocpd/matmul.rpd",
    ],
)
def test_another_vendors_tasks_come_back_from_an_export(name, tmp_path):
    profile = imported(sample(name), to=tmp_path / "p.tare")
    again = imported(exported(profile))
    for sql in (
        f"{TASKS}, launch_id IS NULL, step FROM device_task",
        "SELECT name, operator FROM device_task WHERE form = 'kernel'",
        "SELECT rank, device, computing_ns, communication_ns, free_ns, free_wide_ns"
        " FROM device_overlap",
        "SELECT dur, bytes, form FROM span JOIN device_work ON span_id = id WHERE form = 5",
        "SELECT count(*) FROM collective",
    ):
        assert Counter(rows(again, sql)) == Counter(rows(profile, sql)), sql
    views = contents(profile, with_insights=True)
    assert views["TASK"].total() == value(profile, "SELECT count(*) FROM device_task") > 0
    assert_same(contents(again, with_insights=True), views, apart=["STRING_IDS"])


def test_a_text_trace_fills_the_tables_as_the_vendor_does(tmp_path):
    """The database is of another run of the same program, so only the counts are equal."""
    folder = "rank0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    profile = imported(
        sample(f"ascend/text_level1/{folder}/trace_view.json"), to=tmp_path / "p.tare"
    )
    database = sample(f"ascend/db_level1/{folder}/ascend_pytorch_profiler_0.db")
    for sql in (
        "SELECT count(*) FROM TASK JOIN COMPUTE_TASK_INFO USING (globalTaskId)",
        "SELECT count, dataType FROM COMMUNICATION_OP ORDER BY startNs",
        """SELECT linkType, count(*), sum(size) FROM COMMUNICATION_TASK_INFO
           JOIN TASK USING (globalTaskId) JOIN COMMUNICATION_OP USING (opId)
           WHERE size > 0 GROUP BY 1""",
        "SELECT type, count(*) FROM CANN_API WHERE type <> 20000 GROUP BY 1",
        "SELECT cat, count(*) FROM connectionCats GROUP BY 1",
        "SELECT count(*), count(DISTINCT accId), count(writeOstLevel) FROM ACC_PMU",
        "SELECT count(*), count(mataBwLevel) FROM SOC_BANDWIDTH_LEVEL",
        "SELECT DISTINCT deviceId, freq FROM AICORE_FREQ",
        "SELECT value, count(hbm), max(ddr) FROM NPU_MEM JOIN STRING_IDS ON id = type GROUP BY 1",
    ):
        assert rows(profile, sql) == rows(database, sql), sql


def test_a_kineto_trace_fills_the_tables(tmp_path):
    def event(category, name, ts, dur, tid=5, pid=4, **args):
        return {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ts,
                "dur": dur, "args": args}  # fmt: skip

    on_device = {"pid": 0, "tid": 7, "device": 0, "stream": 7}
    collective = {"Collective name": "allreduce", "In msg nelems": 8, "dtype": "Float"}
    events = [
        event("cpu_op", "aten::mm", 1, 9, **{"Call stack": "m.py(2): inner;m.py(8): outer;"}),
        event("cuda_runtime", "cudaLaunchKernel", 2, 1, correlation=3),
        event("kernel", "gemm", 20, 5, correlation=3, **on_device),
        event("kernel", "ncclDevKernel_AllReduce", 30, 5, **on_device, **collective),
    ]
    trace = tmp_path / "trace.json"
    trace.write_text(json.dumps({"traceEvents": events, "baseTimeNanoseconds": EPOCH}))
    profile = imported(trace, to=tmp_path / "p.tare")
    sql = """SELECT frame.value, kernel.value, TASK.startNs - ?, CANN_API.globalTid
             FROM PYTORCH_API api
             JOIN PYTORCH_CALLCHAINS chain ON chain.id = callchainId
             JOIN STRING_IDS frame ON frame.id = stack
             JOIN CONNECTION_IDS link ON link.id = api.connectionId
             JOIN CANN_API ON CANN_API.connectionId = link.connectionId
             JOIN TASK ON TASK.connectionId = link.connectionId
             JOIN COMPUTE_TASK_INFO info USING (globalTaskId)
             JOIN STRING_IDS kernel ON kernel.id = info.name ORDER BY stackDepth"""
    assert rows(profile, sql, EPOCH) == [
        (frame, "gemm", 20000, 4 << 32 | 5) for frame in ("m.py(2): inner", "m.py(8): outer")
    ]
    assert rows(profile, "SELECT count, dataType, waitNs FROM COMMUNICATION_OP") == [(8, 4, 5000)]
    sql = "SELECT type, endNs - startNs FROM OVERLAP_ANALYSIS ORDER BY type"
    assert rows(profile, sql) == [(0, 5000), (1, 5000), (2, 5000), (3, 5000)]
    again = imported(exported(profile))
    sql = f"{TASKS}, ts FROM device_task ORDER BY ts"
    assert rows(again, sql) == rows(profile, sql)


def test_a_text_trace_fills_the_tables_of_links(tmp_path):
    def counter(name, **args):
        return {"ph": "C", "name": name, "pid": 64, "tid": 0, "ts": "5.001", "args": args}

    def process(pid, name):
        return {"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}}

    events = [
        process(32, "Ascend Hardware"),
        process(64, "HCCS"),
        process(96, "PCIe"),
        counter("Tx", **{"Tx(MB/s)": 1.5}),
        counter("Rx", **{"Rx(MB/s)": 2}),
        counter("PCIe_post", Tx=3, Rx=4) | {"pid": 96},
        counter("PCIe_nonpost_latency", Tx=0.25, Rx=0) | {"pid": 96},
    ]
    (tmp_path / "trace_view.json").write_text(json.dumps(events))
    profile = imported(tmp_path / "trace_view.json")
    sql = "SELECT timestampNs, txThroughput, rxThroughput FROM HCCS"
    assert rows(profile, sql) == [(5001, 3 << 19, 2 << 20)]
    sql = "SELECT txPostAvg, rxPostAvg, txNonpostLatencyAvg, txPostMax FROM PCIE"
    assert rows(profile, sql) == [(3 << 20, 4 << 20, 250, None)]


def test_a_database_that_is_cut_short_gives_what_is_left(tmp_path):
    database = job().write(tmp_path / "in.db")
    kept_pages = value(database, "SELECT rootpage FROM sqlite_master WHERE name = 'OP_MEMORY'") - 1
    size = kept_pages * value(database, "PRAGMA page_size")
    database.write_bytes(database.read_bytes()[:size])
    profile = imported(database)
    assert value(profile, "SELECT count(*) FROM TASK") == 9
    assert "OP_MEMORY" in value(profile, "SELECT group_concat(text) FROM note")
