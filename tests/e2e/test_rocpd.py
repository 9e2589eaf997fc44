"""ROCm's databases: schema 2 of the rpd tracer, and schemas 3 and 4 of rocprofv3."""

import json

import accelerator_corpus as corpus
import pytest
from harness import imported, rows, stacks, tare, value
from made_databases import TOKEN, Made, MadeRocpd, labels, notes, write

HIP, MARKER, KERNEL = "HIP_RUNTIME_API_EXT", "MARKER_CORE_RANGE_API", "KERNEL_DISPATCH"
ALLOCATIONS = """SELECT number, bytes, value FROM device_allocation
    LEFT JOIN device ON device.id = device_id LEFT JOIN string ON string.id = owner_id
    ORDER BY ts"""
READINGS = """SELECT number, lane.name, unit, ts, value FROM reading JOIN lane ON lane.id = lane_id
    LEFT JOIN device ON device.id = device_id ORDER BY ts"""

both_schemas = pytest.mark.parametrize("schema", [3, 4])


def message(text):
    return json.dumps({"message": text})


@pytest.mark.parametrize("entry", corpus.entries("rocpd-2"))
def test_a_real_trace(entry, tmp_path):
    profile, source = tmp_path / "p.tare", corpus.path_of(entry)
    tare("import", "-o", profile, source)
    corpus.check(entry, profile)
    copied = "SELECT sum(bytes) FROM device_task WHERE form = 'copy'"
    assert value(profile, copied) == value(source, "SELECT sum(size) FROM copyop")
    clocks = rows(source, "SELECT start, value + 0 FROM rocpd_monitor ORDER BY start")
    assert rows(profile, READINGS) == [(None, "gpu 0 sclk", "MHz", *each) for each in clocks]
    assert (2, 0x77400000, None) in rows(profile, ALLOCATIONS)


def test_schema_2_with_markers_frees_and_a_second_session(tmp_path):
    made, session = Made("rocpd_string", "string"), 1 << 32
    calls = [
        ("UserMarker", "forward", 0, 50),
        ("hipMalloc", "ptr=0x1000 | size=0x20", 1, 2),
        ("hipLaunchKernel", TOKEN, 3, 4),
        ("hipFree", "ptr=0x1000", 60, 61),
    ]
    for number, (name, arguments, start, end) in enumerate(calls, session):
        texts = {"apiName_id": made.string(name), "args_id": made.string(arguments)}
        made.add("rocpd_api", id=number, pid=7, tid=8, start=start, end=end, **texts)
    for number, kind, name in (1, "KernelExecution", "rccl_main_kernel"), (2, "Barrier", ""):
        texts = {"opType_id": made.string(kind), "description_id": made.string(name)}
        times = {"start": 100 * number, "end": 100 * number + 9}
        made.add("rocpd_op", id=number, gpuId=4, queueId=1, **times, **texts)
    made.add("rocpd_api_ops", id=1, api_id=session + 2, op_id=1)
    profile = imported(made.write(tmp_path / "r"))
    assert rows(profile, "SELECT name, form, kind FROM device_task ORDER BY ts") == [
        ("rccl_main_kernel", "kernel", "communication"),
        ("Barrier", "control", "other"),
    ]
    assert stacks(profile) == {("forward", "rccl_main_kernel"): 9}
    assert rows(profile, ALLOCATIONS) == [(4, 32, "forward"), (4, -32, None)]
    assert TOKEN.encode() not in profile.read_bytes()


@both_schemas
def test_work_and_what_launched_it(schema, tmp_path):
    environment = json.dumps({"HF_TOKEN": TOKEN, "OMPI_COMM_WORLD_RANK": "6"})
    made = MadeRocpd(schema, environment=environment)
    made.string(f"nothing refers to {TOKEN}")
    made.region("roctxThreadRangeA", 0, 90, made.event(MARKER, 1, extdata=message('a "step"')))
    made.region("hipLaunchKernel", 10, 20, made.event(HIP, 2, 1))
    made.region("hipMemcpyAsync", 30, 40, made.event(HIP, 3, 1))
    sizes = {f"grid_size_{axis}": size for axis, size in zip("xyz", (1000, 2, 1), strict=True)}
    sizes |= {f"workgroup_size_{axis}": size for axis, size in zip("xyz", (256, 1, 1), strict=True)}
    dispatch = made.event(KERNEL, 2, 1)
    made.kernel("gemm", 100, 200, dispatch, agent=3, **sizes)
    made.kernel("ncclDevKernel_Generic", 150, 260, made.event(KERNEL, 4), agent=3)
    made.timed(
        "rocpd_memory_copy",
        made.event("MEMORY_COPY", 3),
        {"start": 300, "end": 330},
        {"stream_id": 2},
        name_id=made.string("MEMORY_COPY_HOST_TO_DEVICE"),
        size=4096,
        src_agent_id=1,
        dst_agent_id=3,
    )
    waves = made.add_numbered("rocpd_info_pmc", name="SQ_WAVES", agent_id=3)
    for instance in 3.0, 4.0:
        made.add_numbered("rocpd_pmc_event", event_id=dispatch, pmc_id=waves, value=instance)

    profile = imported(made.write(tmp_path / "r"))
    tasks = "SELECT rank, device, stream, ts, dur, kind, bytes FROM device_task ORDER BY ts"
    assert rows(profile, tasks) == [
        (6, 1, 1, 100, 100, "compute", None),
        (6, 1, 1, 150, 110, "communication", None),
        (6, 1, 2, 300, 30, "memory", 4096),
    ]
    assert stacks(profile) == {
        ('a "step"', "gemm"): 100,
        ("ncclDevKernel_Generic",): 110,
        ('a "step"', "MEMORY_COPY_HOST_TO_DEVICE"): 30,
    }
    found = labels(profile, "gemm")
    assert (found["grid"], found["block"]) == ("[4, 2, 1]", "[256, 1, 1]")
    assert found["SQ_WAVES"] == 7
    assert rows(profile, "SELECT name FROM device") == [("MI300A",)]
    assert rows(profile, "SELECT format, host FROM source") == [("rocpd", "node1")]
    threads = "SELECT pid, p.name, t.name FROM thread t JOIN process p USING (upid) WHERE tid = 501"
    assert rows(profile, threads) == [(500, "train", "main")]
    assert TOKEN.encode() not in profile.read_bytes()


@both_schemas
def test_allocations_marks_and_counters_without_runtime_calls(schema, tmp_path):
    made = MadeRocpd(schema)
    made.region("roctxThreadRangeA", 0, 50, made.event(MARKER, 1, extdata=message("load")))
    made.kernel("fill", 100, 105, made.event(KERNEL, 2, parent=1))
    for time, kind, agent, address, size in (
        (70, "FREE", None, 4096, 0),
        (10, "ALLOC", 2, 4096, 64),
        (60, "ALLOC", 1, 8192, 16),
        (80, "FREE", None, 512, 0),
    ):
        times, event = {"start": time, "end": time + 1}, made.event("MEMORY_ALLOCATION")
        block = {"type": kind, "address": address, "size": size}
        made.timed("rocpd_memory_allocate", event, times, {"agent_id": agent}, **block)
    made.timed("rocpd_sample", made.event(MARKER, extdata=message("ready")), {"timestamp": 55})
    power = made.add_numbered("rocpd_info_pmc", name="power", units="W", agent_id=2)
    sample = made.event("amd_smi_power")
    made.add_numbered("rocpd_pmc_event", event_id=sample, pmc_id=power, value=412.5)
    made.timed("rocpd_sample", sample, {"timestamp": 77})

    profile = imported(made.write(tmp_path / "r"))
    assert stacks(profile) == {("load", "fill"): 5}
    assert rows(profile, ALLOCATIONS) == [(0, 64, "load"), (None, 16, None), (0, -64, None)]
    assert rows(profile, "SELECT ts, dur FROM slice WHERE name = 'ready'") == [(55, 0)]
    assert rows(profile, READINGS) == [(0, "power", "W", 77, 412.5)]


def test_a_merged_file_whose_processes_use_the_same_ids(tmp_path):
    tables = {}
    for pid, host, agent in (500, "a", 2), (600, "a", 3), (700, "b", 2):
        made = MadeRocpd(3, pid, host)
        made.region("push", 0, 50, made.event(MARKER, 1, extdata=message(f"in{pid}")))
        made.region("hipLaunchKernel", 10, 20, made.event(HIP, 2))
        tables |= made.kernel(f"k{pid}", 100, 110, made.event(KERNEL, 2), agent).named_tables()
    profile = imported(write(tmp_path / "r", tables))
    assert stacks(profile) == {(f"in{pid}", f"k{pid}"): 10 for pid in (500, 600, 700)}
    tasks = "SELECT name, device FROM device_task ORDER BY 1"
    assert rows(profile, tasks) == [("k500", 0), ("k600", 1), ("k700", 1000)]
    assert "merged from 3 processes" in notes(profile)


def test_kernels_alone(tmp_path):
    made = MadeRocpd(3).kernel("k", 1, 9, None)
    made.string("")
    wanted = ("rocpd_string", "rocpd_kernel_dispatch")
    profile = imported(write(tmp_path / "r", {table: made.tables[table] for table in wanted}))
    assert rows(profile, "SELECT name, dur FROM device_task") == [("[unknown kernel]", 8)]
    assert "no table rocpd_event" in notes(profile)
