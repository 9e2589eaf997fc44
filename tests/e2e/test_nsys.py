"""The SQLite exports of Nsight Systems."""

import accelerator_corpus as corpus
import pytest
from harness import imported, rows, stacks, stat, tare, value
from made_databases import TOKEN, MadeNsys, global_id, labels, notes

MARK, PUSH_POP, START_END, DOMAIN, CATEGORY, THREAD_NAME = 34, 59, 60, 75, 33, 39
NONE = 2**32 - 1
NAME = "(SELECT value FROM string WHERE string.id = span.name_id)"


@pytest.mark.parametrize("entry", corpus.entries("nsys-sqlite"))
def test_real_exports(entry, tmp_path):
    profile, expected = tmp_path / "p.tare", entry["expected"]
    tare("import", "-o", profile, corpus.path_of(entry))
    corpus.check(entry, profile, apart=("recording_start_utc_ns", "nvtx_event_count"))
    start = value(profile, "SELECT realtime_ns - ts FROM clock_sync")
    assert start == expected["recording_start_utc_ns"]
    markers = "SELECT count(*) FROM host_call WHERE role = 4"
    assert value(profile, markers) == expected["nvtx_event_count"]
    assert value(profile, "SELECT name FROM device").startswith("NVIDIA ")
    assert b"LS_COLORS" not in profile.read_bytes()
    # The call that caused a wait says independently what kind it is.
    kinds = {"cudaEventSynchronize": 1, "cudaStreamSynchronize": 2, "cudaDeviceSynchronize": 3}
    waits = rows(
        profile,
        f"SELECT {NAME}, wait.kind FROM device_wait wait JOIN device_work USING (span_id)"
        " JOIN span ON span.id = launch_id",
    )
    assert waits
    assert all(kinds[call] == kind for call, kind in waits)


def test_each_kind_of_work(tmp_path):
    made = MadeNsys()
    made.call("cudaLaunchKernel_v7000", 10, 20, 1).call("cuMemcpy_v2", 21, 25, 2, eventClass=1)
    sizes = {"gridX": 8, "gridY": 2, "gridZ": 1, "blockX": 128, "blockY": 1, "blockZ": 1}
    made.kernel("gemm<float>()", 100, 200, 1, graphNodeId=5 << 32 | 3, **sizes)
    made.kernel("ncclDevKernel_ReduceScatter_Sum_f32_RING_LL(Args)", 150, 300, stream=9)
    made.activity("MEMCPY", 2, start=310, end=320, bytes=64, copyKind=1, srcKind=1, dstKind=2)
    made.activity("MEMSET", 3, start=320, end=330, bytes=8, memKind=2)
    made.call("cudaGraphLaunch_v10000", 30, 40, 4)
    made.activity("GRAPH_TRACE", 4, start=400, end=450, graphId=2)
    profile = imported(made.write(tmp_path / "r"))
    query = f"""SELECT name, form, kind, stream, bytes,
        (SELECT {NAME} FROM span WHERE span.id = launch_id) FROM device_task ORDER BY ts"""
    assert [row[1:] for row in rows(profile, query)] == [
        ("kernel", "compute", 7, None, "cudaLaunchKernel"),
        ("kernel", "communication", 9, None, None),
        ("copy", "memory", 7, 64, "cuMemcpy_v2"),
        ("fill", "memory", 7, 8, None),
        ("kernel", "compute", 7, None, "cudaGraphLaunch"),
    ]
    names = [row[0] for row in rows(profile, query)]
    assert names[2:] == ["Memcpy HtoD (Pinned -> Device)", "Memset (Device)", "CUDA graph 2"]
    assert rows(profile, "SELECT graph FROM device_work WHERE graph") == [(5,), (2,)]
    operation = "SELECT value FROM collective JOIN string ON string.id = operation_id"
    assert value(profile, operation) == "ReduceScatter"
    overlap = "SELECT computing_ns, exposed_communication_ns, free_ns FROM device_overlap"
    assert rows(profile, overlap) == [(150, 100, 100)]
    assert labels(profile, "gemm<float>()") == {"grid": "[8, 2, 1]", "block": "[128, 1, 1]"}
    assert "--cuda-graph-trace=node" in notes(profile)


def test_processes_that_each_see_one_gpu_and_count_their_calls_alike(tmp_path):
    made = MadeNsys()
    for pid, gpu in (100, 2), (200, 3):
        made.add("PROCESSES", globalPid=global_id(pid), pid=pid, name=f"worker{pid}")
        made.add("ThreadNames", globalTid=global_id(pid, 101), nameId=made.string(f"main{pid}"))
        made.add("TARGET_INFO_GPU", id=gpu, name=f"H10{gpu}", totalMemory=gpu << 30)
        made.add("TARGET_INFO_CUDA_DEVICE", gpuId=gpu, cudaId=0, pid=pid)
        made.add("MPI_RANKS", globalTid=global_id(pid, 101), rank=gpu)
        made.nvtx(PUSH_POP, f"in{pid}", 0, 50, pid=pid).call("launch", 10, 20, 1, pid=pid)
        made.kernel(f"k{pid}", 100, 100 + pid, 1, pid=pid)
        metric = {"typeId": 1 << 48 | gpu, "metricId": 1}
        made.add("TARGET_INFO_GPU_METRICS", **metric, metricName="SMs Active [Throughput %]")
        made.add("GPU_METRICS", **metric, timestamp=120, value=10 * gpu)
    profile = imported(made.write(tmp_path / "r"))
    assert stacks(profile) == {("in100", "k100"): 100, ("in200", "k200"): 200}
    tasks = "SELECT rank, device, name FROM device_task ORDER BY 2"
    assert rows(profile, tasks) == [(None, 2, "k100"), (None, 3, "k200")]
    devices = "SELECT name, memory_bytes FROM device ORDER BY number"
    assert rows(profile, devices) == [("H102", 2 << 30), ("H103", 3 << 30)]
    threads = "SELECT pid, p.name, t.name FROM thread t JOIN process p USING (upid) WHERE tid = 101"
    assert rows(profile, threads) == [(100, "worker100", "main100"), (200, "worker200", "main200")]
    readings = """SELECT number, lane.name, unit, value FROM reading
        JOIN lane ON lane.id = lane_id JOIN device ON device.id = device_id ORDER BY 1"""
    assert rows(profile, readings) == [(n, "SMs Active", "Throughput %", 10 * n) for n in (2, 3)]
    assert "2 processes" in notes(profile)


def test_one_process_keeps_cudas_number_and_gets_that_gpus_name(tmp_path):
    made = MadeNsys().kernel("k", 1, 2).add("TARGET_INFO_CUDA_DEVICE", gpuId=1, cudaId=0, pid=100)
    made.add("TARGET_INFO_GPU", id=0, name="T4").add("TARGET_INFO_GPU", id=1, name="H100")
    made.add("MPI_RANKS", globalTid=global_id(100, 101), rank=5)
    profile = imported(made.write(tmp_path / "r"))
    assert rows(profile, "SELECT number, name FROM device") == [(0, "H100")]
    assert value(profile, "SELECT rank FROM source") == 5


def test_markers_and_other_calls(tmp_path):
    made = MadeNsys()
    made.nvtx(PUSH_POP, None, 0, 90, textId=made.string("step"), domainId=1, category=4)
    made.nvtx(DOMAIN, "trainer", 0, domainId=1).nvtx(CATEGORY, "io", 0, domainId=1, category=4)
    made.nvtx(THREAD_NAME, "loader", 0).nvtx(MARK, "ready", 5, int64Value=-3)
    made.nvtx(START_END, "request", 6, 500, endGlobalTid=global_id(100, 102))
    made.nvtx(PUSH_POP, "aten::mm, seq = 7, op_id = 31, sizes = [[2, 3], [3, 4]]", 10, 40)
    made.nvtx(PUSH_POP, "hung", 600)
    made.call("cudaLaunchKernel", 20, 30, 1).kernel("gemm", 100, 150, 1)
    thread = global_id(100, 101)
    made.add("OSRT_API", start=50, end=70, globalTid=thread, nameId=made.string("sem_wait"))
    made.add("MPI_OTHER_EVENTS", start=71, end=80, globalTid=thread, textId=made.string("MPI_Init"))
    profile = imported(made.write(tmp_path / "r"))
    spans = f"""SELECT {NAME}, dur, lane.kind, lane.name, thread_id IS NOT NULL
        FROM span JOIN lane ON lane.id = lane_id WHERE device_id IS NULL ORDER BY ts"""
    assert rows(profile, spans) == [
        ("step", 90, "marker", "trainer", 1),
        ("ready", 0, "marker", None, 1),
        ("request", 494, "marker", "NVTX", 0),
        ("aten::mm", 30, "framework", None, 1),
        ("cudaLaunchKernel", 10, "runtime", None, 1),
        ("sem_wait", 20, "call", None, 1),
        ("MPI_Init", 9, "runtime", None, 1),
        ("hung", -1, "marker", None, 1),
    ]
    assert stacks(profile) == {("step", "aten::mm", "gemm"): 50}
    shapes = "SELECT sequence_number, value FROM host_call JOIN string ON id = input_shapes_id"
    assert rows(profile, shapes) == [(7, "[[2, 3], [3, 4]]")]
    assert value(profile, "SELECT category FROM slice WHERE name = 'step'") == "io"
    assert labels(profile, "ready") == {"payload": -3}
    assert value(profile, "SELECT name FROM thread WHERE tid = 101") == "loader"
    assert rows(profile, "SELECT kind, total_ns FROM call_total") == [("condition", 20)]
    assert ",condition" in tare("report", "calls", "--csv", profile).stdout


def test_a_wait_is_for_the_last_record_of_its_event(tmp_path):
    made = MadeNsys()
    for correlation, stream, pid in (9, 23, 100), (3, 22, 100), (1, 21, 100), (4, 24, 200):
        made.activity("CUDA_EVENT", correlation, pid=pid, stream=stream, eventId=6)
    for correlation, kind, stream, event in (
        (5, 2, 7, 6),
        (10, 1, NONE, 6),
        (11, 3, 7, NONE),
        (12, 4, NONE, NONE),
    ):
        times = {"start": correlation, "end": correlation + 1}
        made.activity(
            "SYNCHRONIZATION", correlation, stream=stream, syncType=kind, eventId=event, **times
        )
    profile = imported(made.kernel("k", 1, 2).write(tmp_path / "r"))
    waits = "SELECT kind, awaited_stream, record_correlation FROM device_wait ORDER BY span_id"
    assert rows(profile, waits) == [(0, 22, 3), (1, 23, 9), (2, 7, None), (3, None, None)]
    assert value(profile, "SELECT count(*) FROM device_task") == 1


def test_allocations_belong_to_the_range_around_their_call(tmp_path):
    made = MadeNsys().nvtx(PUSH_POP, "load", 0, 50).call("cudaMalloc", 10, 20, 1)
    for start, kind, operation, call in (15, 2, 0, 1), (16, 1, 0, 2), (60, 2, 1, 3):
        made.add(
            "CUDA_GPU_MEMORY_USAGE_EVENTS",
            start=start,
            globalPid=global_id(100),
            deviceId=0,
            address=4096 * kind,
            bytes=256,
            memKind=kind,
            memoryOperationType=operation,
            correlationId=call,
        )
    query = """SELECT device_id IS NOT NULL, address, bytes, value FROM device_allocation
        LEFT JOIN string ON string.id = owner_id ORDER BY ts"""
    assert rows(imported(made.write(tmp_path / "r")), query) == [
        (1, 8192, 256, "load"),
        (0, 4096, 256, None),
        (1, 8192, -256, None),
    ]


def test_the_environment_gives_the_rank_and_is_not_copied(tmp_path):
    made = MadeNsys().kernel("k", 1, 2)
    for setting in f'HF_TOKEN="{TOKEN}"', 'RANK="3"', 'SLURM_PROCID="1"', 'LOCAL_RANK="0"':
        made.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=setting)
    made.add("META_DATA_CAPTURE", name="PROCESS_0:ARGUMENT_0", value=TOKEN)
    made.add("META_DATA_EXPORT", name="EXPORT_PARAM_INPUT_FILE", value=TOKEN)
    made.add("TARGET_INFO_SYSTEM_ENV", name="DeviceEnvironment", value=f"HF_TOKEN={TOKEN};")
    made.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="node7")
    made.add("PROCESSES", globalPid=global_id(5), pid=5, name=f"bystander {TOKEN}")
    made.add("ThreadNames", globalTid=global_id(5, 5), nameId=made.string(TOKEN))
    made.string(f"what the program printed: {TOKEN}")
    profile = imported(made.write(tmp_path / "r"))
    assert rows(profile, "SELECT format, rank, host FROM source") == [("nsys", 3, "node7")]
    assert TOKEN.encode() not in profile.read_bytes()


@pytest.mark.pitfall("partial-traces")
def test_missing_tables_and_columns_and_numbers_as_text(tmp_path):
    made, late = MadeNsys(), 1733877925987393219
    for start, end in (str(late), str(late + 7)), (None, 5), (9, 8), ("soon", 5):
        made.add("CUPTI_ACTIVITY_KIND_KERNEL", START=start, end=end, shortName=made.string("k"))
    profile = imported(made.write(tmp_path / "r"))
    assert rows(profile, "SELECT name, ts, dur FROM device_task") == [("k", late, 7)]
    assert stat(profile, "skipped_records") == 3
    assert "no table CUPTI_ACTIVITY_KIND_RUNTIME" in notes(profile)


def test_a_report_gets_the_command_that_exports_it(tmp_path):
    report = tmp_path / "my run.nsys-rep"
    report.write_bytes(b"NVIDIA Tegra Profiler Report 2025@1@1@0v0.\n\x0bLocal 1\n")
    command = f"nsys export --type sqlite '{report}'"
    assert command in tare("report", report, status=1).stderr
    assert command in tare("report", tmp_path, status=1).stderr
    assert "nsys export" in tare("report", "-", input=report.read_text(), status=1).stderr
