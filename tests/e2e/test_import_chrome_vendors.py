"""Made traces of Kineto and of Ascend's profiler, and folders of them."""

import json
import random

import pytest
from harness import rows, stacks, stat, tare, value
from made_chrome import flow, imported, metadata, span, write

BASE = 1_700_000_000_000_000_000


def text(column):
    return f"(SELECT value FROM string WHERE id = {column})"


def on_gpu(category, name, ts, dur, correlation, args=None, stream=7):
    known = {"device": 2, "stream": stream, "correlation": correlation}
    return span(category, name, ts, dur, {**known, **(args or {})}, 2, stream)


def launch(name, ts, correlation):
    return span("cuda_runtime", name, ts, 1, {"correlation": correlation})


def links(profile):
    sql = f"""SELECT {text("kind_id")}, {text("source.name_id")}, {text("target.name_id")}
              FROM span_link JOIN span source ON source.id = from_id
              JOIN span target ON target.id = to_id"""
    return sorted(rows(profile, sql))


def test_kineto_ties_work_to_its_launch_operator_and_python_stack(tmp_path):
    shapes = {"Input Dims": [[2, 3], []], "Input type": ["float", ""], "Sequence number": 5}
    forward = span("cpu_op", "aten::mm", 10, 10, {**shapes, "Ev Idx": 1, "External id": 2})
    backward = span("cpu_op", "MmBackward0", 50, 10, {"Sequence number": 5}, tid=101)
    memory = {"Device Type": 1, "Device Id": 2, "Addr": 64, "Bytes": 512, "Total Allocated": 1024}
    wait = {"wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 1}
    events = [
        on_gpu("kernel", "gemm", 30, 4.001, 1, {"grid": [8, 1, 1]}),
        on_gpu("kernel", "node", 40, 1, 2, {"graph id": 3, "grid": [8, 1, 1]}),
        on_gpu("gpu_memcpy", "Memcpy DtoH", 41, 2, 2, {"bytes": 16}),
        on_gpu("cuda_sync", "Stream Wait Event", 44, 1, 9, wait, stream=8),
        on_gpu("gpu_user_annotation", "forward", 30, 20, 0),
        span("user_annotation", "ProfilerStep#4", 0, 100),
        span("python_function", "train.py(3): step", 5, 20),
        launch("cudaLaunchKernel", 12, 1),
        launch("cudaGraphLaunch", 26, 2),
        {**span("cpu_instant_event", "[memory]", 11, 0, memory), "ph": "i"},
        forward,
        backward,
        *flow("fwdbwd", 1, forward, backward),
    ]
    devices = [{"id": 2, "name": "H100", "totalGlobalMem": 80}, {"id": 3, "name": "idle"}]
    trace = {"deviceProperties": devices, "traceEvents": events, "baseTimeNanoseconds": BASE}
    profile = imported(tmp_path, trace)

    sql = f"""SELECT name, device, stream, ts - {BASE}, dur, kind, bytes, step, operator
              FROM device_task"""
    assert rows(profile, sql) == [
        ("gemm", 2, 7, 30000, 4001, "compute", None, 4, "aten::mm"),
        ("node", 2, 7, 40000, 1000, "compute", None, 4, None),
        ("Memcpy DtoH", 2, 7, 41000, 2000, "memory", 16, 4, None),
    ]
    assert links(profile) == [
        ("backward", "aten::mm", "MmBackward0"),
        ("launch", "cudaGraphLaunch", "Memcpy DtoH"),
        ("launch", "cudaGraphLaunch", "node"),
        ("launch", "cudaLaunchKernel", "gemm"),
    ]
    assert stacks(profile)["step", "aten::mm", "gemm"] == 4001
    sql = f"SELECT {text('input_shapes_id')}, {text('input_types_id')} FROM host_call"
    assert rows(profile, f"{sql} WHERE sequence_number = 5")[0] == ("[[2,3],[]]", '["float",""]')
    sql = f"SELECT address, bytes, in_use, {text('owner_id')} FROM device_allocation"
    assert rows(profile, sql) == [(64, 512, 1024, "aten::mm")]
    assert rows(profile, "SELECT kind, awaited_stream, record_correlation FROM device_wait") == [
        (0, 7, 1)
    ]
    assert rows(profile, "SELECT number, name FROM device") == [(2, "H100")]
    assert rows(profile, "SELECT key, string_value FROM args") == [("args.grid", "[8,1,1]")]


def test_kineto_of_2021_and_flows_in_place_of_correlations(tmp_path):
    stack = {"External id": 1, "Call stack": "net.py(9): forward;train.py(3): main"}
    call = span("Runtime", "cudaLaunchKernel", 2, 1, tid="100")
    kernel = span("Kernel", "relu", 5, 1, pid=0, tid="stream 7")
    events = [span("Operator", "aten::relu", 1, 3, stack), call, kernel]
    profile = imported(tmp_path, {"traceEvents": events + flow("async", 1, call, kernel)})
    assert rows(profile, "SELECT device, stream FROM device_task") == [(0, 7)]
    assert stacks(profile) == {("main", "forward", "aten::relu", "relu"): 1000}
    assert not rows(imported(tmp_path, [call, kernel], "plain"), "SELECT * FROM device_task")


def test_a_collective_gets_its_arguments_from_wherever_they_are(tmp_path):
    def arguments(name, count):
        group = {"Process Group Name": "0", "Group size": 4, "dtype": "BFloat16"}
        return {"Collective name": name, "In msg nelems": count, **group}

    tensor = {"External id": 30, "Input Dims": [[4, 8]], "Input type": ["long int"]}
    events = [
        span(
            "cpu_op", "record_param_comms", 1, 5, {"External id": 20, **arguments("allgather", 7)}
        ),
        span("user_annotation", "nccl:all_gather", 2, 2, {"External id": 21}),
        span("user_annotation", "nccl:all_to_all", 8, 2, tensor),
        on_gpu(
            "kernel", "ncclDevKernel_SendRecv", 10, 1, 1, {**arguments("send", 5), "Dst Rank": 3}
        ),
        on_gpu("kernel", "ncclDevKernel_Generic", 11, 1, 2, {"External id": 20}),
        on_gpu("kernel", "rccl_main_kernel", 12, 1, 3, {"External id": 21}),
        on_gpu("kernel", "ncclKernel_SendRecv_RING", 13, 1, 4, {"External id": 30}),
        on_gpu("kernel", "ncclKernel_AllReduce_RING", 14, 1, 30, {"External id": 30}),
    ]
    sql = f"""SELECT {text("operation_id")}, bytes, group_size, peer
              FROM collective JOIN device_work USING (span_id)"""
    assert rows(imported(tmp_path, {"traceEvents": events}), sql) == [
        ("send", 10, 4, 3),
        ("allgather", 14, 4, None),
        ("allgather", 14, 4, None),
        ("all_to_all", 256, None, None),
        ("AllReduce", None, None, None),
    ]


def ascend_trace():
    """Of the process 5000 on device 3."""
    cann, hardware, hccl, overlap, memory = (5000 << 10 | index << 5 | 3 for index in range(1, 6))

    def task(name, ts, dur, connection):
        args = {"Task Type": "Other", "connection_id": connection, "Model Id": 2**32 - 1}
        return span(None, name, str(ts), dur, args, hardware, 2)

    shapes = {"Input Dims": "2,3;\r\n3", "Call stack": "net.py(9): f;\r\ntrain.py(3): main"}
    operator = span("cpu_op", "aten::mm", "1", 4, shapes, 5000, 5000)
    enqueue = span("enqueue", "Enqueue", "2", 1, {"correlation_id": 1}, 5000, 5000)
    dequeue = span("dequeue", "Dequeue@mm", "6", 4, {"correlation_id": 1}, 5000, 5001)
    call = span(None, "Node@launch", "7", 1, {"connection_id": 1}, cann, 5001)
    kernel = task("aclnnMm_MatMul", 20, 5.0004, 1)
    step = {"transport type": "SDMA", "size(Byte)": 32, "src rank": 3, "dst rank": 2**32 - 1}
    names = ["CANN", "Ascend Hardware", "HCCL", "Overlap Analysis", "NPU MEM"]
    return [
        *(operator, enqueue, dequeue, call, kernel),
        span(None, "Runtime@EventRecord", "11", 1, {"connection_id": 2}, cann, 5001),
        task("EVENT_RECORD", 26, 1, 2),
        task("MEMCPY_ASYNC", 27, 1, 3),
        span(None, "hcom_allReduce__5_0_1", "22", 9, {"count": 8, "data_type": "FP32"}, hccl, 0),
        span(None, "hcom_broadcast__7_0_1", "23", 2, {}, hccl, 2),
        span(None, "Memcpy", "24", 1, step, hccl, 1),
        span(None, "Computing", "20", 5, {}, overlap, 0),
        {"ph": "C", "name": "APP/HBM", "ts": "3", "pid": memory, "tid": 0, "args": {"KB": 2.0}},
        *flow("async_task_queue", 1, enqueue, dequeue),
        *flow("HostToDevice", "38654705663", call, kernel),
        *flow("async_npu", 2**60 + 1, operator, kernel),
        *map(metadata, ["process_name"] * 5, names, [cann, hardware, hccl, overlap, memory]),
        metadata("thread_name", "Group 0 Communication", hccl, 0),
        metadata("thread_name", "Plane 0", hccl, 1),
        metadata("thread_name", "Group 1 Communication", hccl, 2),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_ascend_reads_alike_wherever_the_names_stand(tmp_path, seed):
    events = ascend_trace()
    if seed:
        random.Random(seed).shuffle(events)
    profile = imported(tmp_path, events)
    assert rows(profile, "SELECT name, device, stream, dur, form, operator FROM device_task") == [
        ("aclnnMm_MatMul", 3, 2, 5000, "kernel", "aten::mm"),
        ("EVENT_RECORD", 3, 2, 1000, "control", None),
        ("MEMCPY_ASYNC", 3, 2, 1000, "copy", None),
    ]
    assert links(profile) == [
        ("launch", "Node@launch", "aclnnMm_MatMul"),
        ("launch", "Runtime@EventRecord", "EVENT_RECORD"),
        ("operator", "aten::mm", "aclnnMm_MatMul"),
        ("queue", "Enqueue", "Dequeue@mm"),
    ]
    assert stacks(profile)["main", "f", "aten::mm", "aclnnMm_MatMul"] == 5000
    sql = f"""SELECT {text("operation_id")}, {text("group_id")}, bytes, plane, from_rank, to_rank
              FROM transfer JOIN collective ON number = collective_number
              JOIN device_work ON device_work.span_id = collective.span_id"""
    assert rows(profile, sql) == [("hcom_allReduce_", "5", 32, 0, 3, None)]
    sql = "SELECT computing_ns, communication_ns, exposed_communication_ns FROM device_overlap"
    assert rows(profile, sql) == [(5000, 9000, 6000)]
    assert not rows(profile, "SELECT * FROM slice WHERE name = 'Computing'")
    assert rows(profile, "SELECT name, unit FROM lane WHERE kind = 'counter'") == [
        ("APP/HBM", "KB")
    ]
    assert not stat(profile, "skipped_records")


def kineto_rank(number, job=None):
    events = [launch("cudaLaunchKernel", 1, 1), on_gpu("kernel", f"of {number}", 5, 1 + number, 1)]
    return {"distributedInfo": job or {}, "traceEvents": events}


@pytest.mark.pitfall("partial-traces")
def test_a_folder_of_ranks_is_one_profile_that_says_what_it_lacks(tmp_path):
    job, profile = tmp_path / "job", tmp_path / "job.tare"
    for rank in range(6):
        write(job / f"host_{rank}.json", kineto_rank(rank, {"rank": rank, "world_size": 12}))
    write(job / "rank_7" / "trace.json", kineto_rank(7))
    write(job / "trace-rank7.json", kineto_rank(7))
    write(job / "unranked9.json", kineto_rank(9))
    message = tare("import", "-o", profile, job).stderr
    sql = """SELECT rank, name, source_id FROM device_task
             WHERE launch_id = id - 1 ORDER BY source_id"""
    ranks = [0, 1, 2, 3, 4, 5, 7, 7]
    expected = [(rank, f"of {rank}", place) for place, rank in enumerate(ranks)]
    assert rows(profile, sql) == [*expected, (None, "of 9", 8)]
    assert "Ranks 6, 8-11 of the job are missing" in message
    assert "more than one file of rank 7," in message
    assert "1 of the traces has no rank" in message

    write(job / "host_2.json", '{"displayTimeUnit": oops}')
    assert "host_2.json, line 1" in tare("import", "-o", profile, job, status=1).stderr
    assert value(profile, "SELECT count(*) FROM source") == 9


def test_an_ascend_run_is_read_once_and_has_the_rank_of_its_info(tmp_path):
    for rank in range(2):
        run = tmp_path / "job" / f"host_{9 - rank}_ascend_pt"
        write(run / f"profiler_info_{rank}.json", {"rank_id": rank})
        write(run / "PROF_1" / "mindstudio_profiler_output" / "msprof_1.json", ascend_trace())
        write(run / "ASCEND_PROFILER_OUTPUT" / "trace_view.json", ascend_trace())
        write(run / "ASCEND_PROFILER_OUTPUT" / "communication.json", {"step": {}})
        write(run / "ASCEND_PROFILER_OUTPUT" / "op_statistic.csv", "OP Type,Count\n")
    result = tare("query", "--csv", tmp_path / "job", "SELECT rank FROM source")
    assert (result.stdout.split(), result.stderr) == (["rank", "1", "0"], "")


def test_a_cut_trace_keeps_its_vendor_and_says_if_its_base_time_is_lost(tmp_path):
    whole = json.dumps({**kineto_rank(0), "baseTimeNanoseconds": BASE})
    profile = imported(tmp_path, whole[: whole.index("baseTime")])
    assert rows(profile, "SELECT ts FROM device_task") == [(5000,)]
    assert "baseTimeNanoseconds" in value(profile, "SELECT group_concat(text) FROM note")

    write(tmp_path / "profiler_info_5.json", {"rank_id": 5})
    profile = imported(tmp_path, json.dumps(ascend_trace()[:3])[:-9])
    assert rows(profile, "SELECT format, rank FROM source") == [("ascend-trace-view", 5)]
