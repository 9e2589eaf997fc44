"""The OpenCL layer, on PoCL."""

import json

import pytest
from harness import rows, run, stacks, value
from opencl import need_pocl, use_only_pocl


@pytest.fixture(scope="module")
def user(program):
    need_pocl()
    return program("devices/opencl_user.c", "-lOpenCL")


@pytest.fixture(autouse=True)
def only_pocl(monkeypatch, work):
    use_only_pocl(monkeypatch, work)


def record(recorder, user, mode, *options, **more):
    """Hardly any samples, so that the recorder does not read the symbols of LLVM."""
    return recorder(user, mode, options=["-F1", *(options or ["--devices"])], **more)


def tasks(profile):
    return rows(profile, "SELECT name, bytes FROM device_task ORDER BY launch_id")


def count_early_tasks(profile):
    early = """SELECT count(*) FROM device_task task LEFT JOIN span launch ON launch.id = launch_id
               WHERE launch.ts IS NULL OR task.ts < launch.ts"""
    return value(profile, early)


def test_kernels_have_the_runtimes_durations_and_their_stacks(recorder, user):
    result = record(recorder, user, "kernels_by_events")
    profile = recorder.profile
    told = [line.split(",") for line in result.stdout.splitlines()]
    assert rows(profile, "SELECT name, dur FROM device_task ORDER BY launch_id") == [
        (name, int(ns)) for name, ns in told
    ]
    assert len(told) == 21 and count_early_tasks(profile) == 0
    by_stack = {stack[-3:]: ns for stack, ns in stacks(profile, "--metric", "device").items()}
    assert by_stack["filter", "launch", "blur"] == sum(int(ns) for _, ns in told[:20])
    calls = dict(rows(profile, "SELECT name, count(*) FROM slice GROUP BY 1"))
    assert (calls["clSetKernelArg"], calls["clGetEventProfilingInfo"]) == (2, 42)
    assert calls["clEnqueueReadBuffer"] == 1 and "clSetEventCallback" not in calls
    assert value(profile, "SELECT name IS NOT NULL AND memory_bytes > 0 FROM device")


def test_copies_and_allocations_have_their_bytes(recorder, user):
    record(recorder, user, "copies")
    of_buffers = [("write", 1000), ("copy", 200), ("fill", 400), ("read", 30)]
    of_buffers += [("write", 48), ("copy", 48), ("read", 48), ("map", None)]
    of_images = ["write image", "copy image", "fill image", "copy image to buffer"]
    of_images += ["copy buffer to image", "read image"]
    assert tasks(recorder.profile) == [
        *[(f"{verb} buffer", size) for verb, size in of_buffers],
        ("unmap", None),
        ("migrate", None),
        *[(name, 40) for name in of_images],
        ("map image", None),
        ("unmap", None),
        ("fill shared memory", 60),
        ("copy shared memory", 50),
    ]
    assert count_early_tasks(recorder.profile) == 0
    sizes = [size for (size,) in rows(recorder.profile, "SELECT bytes FROM device_allocation")]
    assert sizes == [100000, -100000, 4096, 2048, 256, 256, 512, 128, -512, -128]

    record(recorder, user, "copies", "--devices=allocations")
    assert value(recorder.profile, "SELECT count(*) FROM device_allocation") == len(sizes)
    assert value(recorder.profile, "SELECT count(*) FROM span") == 0


def test_a_queue_without_profiling_is_timed_and_looks_unchanged(recorder, user):
    assert record(recorder, user, "queues").stdout == recorder.run(user, "queues").stdout
    assert tasks(recorder.profile) == [("write buffer", 64)] * 8
    assert value(recorder.profile, "SELECT count(DISTINCT stream) FROM device_task") == 8


def test_threads_that_share_a_queue_lose_nothing_to_a_kill(recorder, user):
    options = ["--devices", "--heap", "--os-calls", "--sampler=timer"]
    record(recorder, user, "threads", *options, status=137)
    assert tasks(recorder.profile) == [("write buffer", 8)] * 2000
    assert count_early_tasks(recorder.profile) == 0


@pytest.mark.parametrize(("mode", "status"), [("leave_work_in_flight", 0), ("crashes", 137)])
def test_work_in_flight_keeps_what_finished(recorder, user, mode, status):
    record(recorder, user, mode, status=status)
    assert tasks(recorder.profile) == [("write buffer", 8)] * 3


@pytest.mark.usefixtures("user")
def test_a_loader_may_be_closed_with_work_in_flight_and_opened_again(recorder, program):
    record(recorder, program("devices/opencl_closer.c"), "")
    assert tasks(recorder.profile) == [("write buffer", 8)] * 2


def test_no_driver_gets_one_line(recorder, user, work, monkeypatch):
    (work / "no drivers").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(work / "no drivers"))
    result = record(recorder, user, "counts_platforms")
    assert result.stdout == "0\n" and result.stderr.count("it has no driver") == 1
    assert value(recorder.profile, "SELECT complete FROM source")


@pytest.mark.usefixtures("user")
def test_doctor_lists_the_plugin(installed):
    findings = json.loads(run(installed, "doctor", "--json", status=None).stdout)
    assert ("OpenCL", "ok") in [tuple(finding.values())[:2] for finding in findings]
