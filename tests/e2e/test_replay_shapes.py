"""Replays of programs that are no plain training job, against the same program made faster."""

import pytest
from harness import report, tare
from made_cuda import CALL, LATENCY, Process, all_reduce

HOST_CALLS = ("cpu_op", "cuda_runtime")


def predicted(trace, subject, speedup=50):
    (row,) = report("what-if", trace, "--faster", subject, "--speedups", speedup)
    return row["program_speedup"]


def gain(before, after):
    return pytest.approx(100 * (1 - after.now / before.now), abs=0.5)


def path_by_kind(trace):
    shares = {}
    for row in report("critical-path", trace):
        shares[row["kind"]] = shares.get(row["kind"], 0) + row["percent"]
    return shares


def split_model(first=2000):
    process = Process()
    for _ in range(3):
        done = process.launch("first", first)
        done = process.launch("second", 1000, device=1, after=done)
        process.launch("third", 500, after=done)
        process.synchronise()
    return process


def graph_decoding(launch=400):
    process = Process()
    for _ in range(5):
        correlation = process.call("cudaGraphLaunch", launch)
        for _ in range(20):
            process.run("node", 20, correlation)
        process.synchronise()
    return process


def blocking_launches(kernel=100):
    process = Process()
    for _ in range(10):
        start = process.now
        process.launch("kernel", kernel)
        process.now = process.drained() + CALL
        process.events[-2]["dur"] = process.now - start
        process.work("aten::add", 50)
    return process


def stream_for_each_request(kernel=50):
    process = Process()
    for request in range(400):
        done = process.launch("kernel", kernel, stream=100 + request)
        process.launch("reply", 20, after=done)
        process.synchronise()
    return process


def frames_with_a_waiting_present(kernel=600):
    """The driver shows a frame for 300 us after it is drawn."""
    process = Process()
    for _ in range(10):
        process.launch("draw", kernel)
        process.call("vkQueuePresentKHR", process.drained() - process.now + 300)
        process.work("physics", 100)
    return process


@pytest.mark.parametrize(
    ("program", "subject", "halved"),
    [
        (split_model, "kernel=first", 1000),
        (graph_decoding, "host", 200),
        (blocking_launches, "kernel", 50),
        (frames_with_a_waiting_present, "kernel", 300),
        (stream_for_each_request, "kernel=^kernel", 25),
    ],
)
def test_gains_equal_those_of_the_faster_program(program, subject, halved, tmp_path):
    trace = program().write(tmp_path / "trace.json")
    assert predicted(trace, subject) == gain(program(), program(halved))


def polling_job(slow=1500, first_step=0):
    processes = [Process(rank, now=100_000 * first_step) for rank in range(4)]
    for step in range(first_step, first_step + 3):
        start = processes[0].now
        for process in processes:
            for _ in range(5):
                process.launch("gemm", slow if process.rank == 2 else 1000)
        all_reduce([(process, 0) for process in processes], 1000)
        for process in processes:
            process.now = process.drained() + 10
            process.add("user_annotation", f"ProfilerStep#{step}", start, process.now - start)
    return processes


@pytest.mark.parametrize("leave_out", [(), HOST_CALLS])
def test_a_host_may_wait_without_a_call(leave_out, tmp_path):
    job = polling_job()
    for process in job:
        process.write(tmp_path / f"rank{process.rank}.json", leave_out, ranks=len(job))
    assert predicted(tmp_path, "cure=2", 100) == gain(job[0], polling_job(1000)[0])


def test_a_rank_is_cured_in_each_of_its_files(tmp_path):
    for step in (0, 10):
        for process in polling_job(first_step=step):
            process.write(tmp_path / f"worker{process.rank}.{step}.json", ranks=4)
    expected = gain(polling_job()[0], polling_job(1000)[0])
    assert predicted(tmp_path, "cure=2", 100) == expected
    assert predicted(tmp_path, "rank=2", 100) == expected


def test_the_summary_does_not_clear_a_rank_that_it_lacks(tmp_path):
    for process in polling_job()[:2]:
        process.write(tmp_path / f"rank{process.rank}.json", ranks=4)
    assert "none among those traced" in tare("report", tmp_path).stdout


def test_host_work_beside_a_busy_device_is_no_wait(tmp_path):
    process = Process()
    for _ in range(10):
        process.launch("kernel", 100)
    process.work("load", 5 * 101 + LATENCY - 9 * CALL + 2)
    process.work("decode", 2000)
    process.launch("kernel", 100)
    process.synchronise()
    trace = process.write(tmp_path / "trace.json")
    assert predicted(trace, "kernel", 100) == pytest.approx(100 * 100 / process.now, abs=0.1)


def test_a_call_that_finds_the_device_idle_is_work(tmp_path):
    process = Process()
    process.launch("kernel", 100)
    process.work("aten::add", 900)
    process.call("cudaFree", 9000)
    shares = path_by_kind(process.write(tmp_path / "trace.json"))
    assert shares["runtime call"] == pytest.approx(100 * 9000 / process.now, abs=0.1)


def test_the_path_and_idle_agree_on_work_that_is_not_traced(tmp_path):
    process = Process()
    done = process.launch("first", 1000)
    process.launch("second", 1000, after=done + 8000)
    trace = process.write(tmp_path / "trace.json")
    assert path_by_kind(trace)["untraced work"] == pytest.approx(80, abs=0.2)
    assert report("idle", trace)[0]["cause"] == "dependency"
    assert "work that is not in the trace" in tare("report", "what-if", trace).stderr


def test_the_stub_of_a_last_step_does_not_count(tmp_path):
    process = Process()
    with process.inside("ProfilerStep#1"):
        process.launch("kernel", 1000)
        process.synchronise()
    step_ns = 1000 * process.now
    with process.inside("ProfilerStep#2"):
        process.now += 20
    trace = process.write(tmp_path / "trace.json")
    assert report("what-if", trace)[0]["measured_step_ns"] == step_ns


@pytest.mark.parametrize("rank", [None, 0])
def test_no_cure_is_offered_for_one_device_of_a_process(rank, tmp_path):
    process = Process(rank)
    for _ in range(3):
        for device in range(4):
            process.launch("gemm", 8000 if device == 2 else 5000, device=device)
        all_reduce([(process, device) for device in range(4)], 1000)
        process.synchronise()
    trace = process.write(tmp_path / "trace.json", ranks=1)
    for view in ("devices", "ranks"):
        text = tare("report", view, trace).stdout
        assert "device 2" in text
        assert "cure=" not in text


def test_people_see_kernels_without_their_parameters(tmp_path):
    name = "void at::native::fill<float>(float*, int)"
    process = Process()
    process.launch(name, 1000)
    trace = process.write(tmp_path / "trace.json")
    for view in ("critical-path", "what-if"):
        assert "fill<float>\n" in tare("report", view, trace).stdout
        assert name in tare("report", view, "--json", trace).stdout
