"""CUDA without a GPU: a stand-in driver and CUPTI, built against NVIDIA's headers."""

import json
import os
import signal
from collections import Counter

import pytest
from cuda_toolkit import build_library, headers, real_cupti
from harness import ROOT, rows, run, stacks, tare, value
from recording import notes

GEMM = "gemm(float const*, float*, int)"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
CALLS = """SELECT s.value FROM host_call JOIN span ON span.id = span_id
           JOIN string s ON s.id = name_id WHERE role = 5"""


@pytest.fixture(scope="module")
def toolkit(program_folder):
    """CUPTI is in a folder of its own, so that only a program that links it has it loaded."""
    folder = program_folder / "cuda"
    driver = build_library("cuda/driver.c", folder / "libcuda.so.1", *headers("cuda"))
    build_library("cuda/cupti.c", folder / "lib64" / "libcupti.so.13", *headers("cuda"), driver)
    build_library("cuda/nvml.c", folder / "libnvidia-ml.so.1")
    return folder


@pytest.fixture
def job(recorder, program, toolkit):
    """Records a scene of the job, and gives the result."""

    def record(*scene, options=("--devices",), links_cupti=False, status=0, **environment):
        flags = [*headers("cuda"), *headers("nvtx"), toolkit / "libcuda.so.1"]
        if links_cupti:
            cupti = toolkit / "lib64" / "libcupti.so.13"
            flags += ["-DOWN_PROFILER", cupti, f"-Wl,-z,now,-rpath,{cupti.parent}"]
        usual = {"LD_LIBRARY_PATH": str(toolkit), "TARE_CUPTI": f"{toolkit}/lib64/libcupti.so.13"}
        environment = {**os.environ, **usual, **environment}
        binary = program("cuda/job.c", *flags)
        return recorder(binary, *scene, options=options, env=environment, status=status)

    return record


def tasks(profile):
    return Counter(name for (name,) in rows(profile, "SELECT name FROM device_task"))


def cuda_notes(profile):
    return [text for text in notes(profile).values() if "CUDA" in text or "CUPTI" in text]


def test_a_training_loop(job, recorder):
    job("train", 3)
    profile = recorder.profile
    assert cuda_notes(profile) == []
    assert rows(profile, "SELECT number, name, memory_bytes FROM device") == [
        (0, "Stand-in GPU 0", 80 << 30)
    ]
    assert rows(
        profile,
        """SELECT name, kind, stream, count(*), min(dur), max(dur), sum(bytes), max(operator),
                  group_concat(step, '') FROM (SELECT * FROM device_task ORDER BY ts)
           GROUP BY name ORDER BY name""",
    ) == [
        ("Memcpy DtoH (Device -> Pageable)", "memory", 7, 3, 5000, 5000, 12, None, "012"),
        ("Memcpy HtoD (Pageable -> Device)", "memory", 7, 3, 5000, 5000, 12288, None, "012"),
        ("Memcpy PtoP (Device -> Device)", "memory", 8, 3, 5000, 5000, 3072, None, "012"),
        ("Memset (Device)", "memory", 7, 3, 5000, 5000, 1536, None, "012"),
        (GEMM, "compute", 7, 3, 300_000, 300_000, None, "aten::mm", "012"),
        (ALL_REDUCE, "communication", 8, 3, 200_000, 200_000, None, None, "012"),
        ("triton_AsyncCluster_0", "compute", 7, 3, 40_000, 40_000, None, None, "012"),
    ]
    sizes = """SELECT DISTINCT key, string_value FROM slice JOIN args USING (arg_set_id)
               WHERE name = ? AND string_value IS NOT NULL ORDER BY key"""
    assert rows(profile, sizes, GEMM) == [("block", "[128, 1, 1]"), ("grid", "[8, 4, 1]")]
    operations = "SELECT DISTINCT value FROM collective JOIN string ON id = operation_id"
    assert rows(profile, operations) == [("AllReduce",)]

    # The driver's call inside the runtime's, cudaGetLastError and polls in vain are left out.
    each_step = "MemcpyAsync MemsetAsync EventRecord StreamWaitEvent MemcpyPeerAsync EventQuery"
    each_step += " EventSynchronize StreamSynchronize Memcpy LaunchKernel LaunchKernel"
    expected = [f"cuda{name}" for name in each_step.split()] * 3 + ["cuLaunchKernel"] * 3
    expected += ["cudaStreamCreate", "cudaDeviceSynchronize"]
    assert Counter(name for (name,) in rows(profile, CALLS)) == Counter(expected)

    # On one clock: each task starts after its launch does, and ends within its step.
    placed = """SELECT count(*) FROM device_task task JOIN span launch ON launch.id = launch_id
                JOIN job_step ON number = task.step
                WHERE task.ts > launch.ts AND task.ts < job_step.ts + job_step.dur"""
    assert value(profile, placed) == 21

    waits = """SELECT enum_wait_kind.name, stream, awaited_stream, count(*), count(record.span_id)
               FROM device_wait JOIN enum_wait_kind ON enum_wait_kind.id = device_wait.kind
               JOIN device_work USING (span_id)
               LEFT JOIN host_call record ON record.correlation = record_correlation
               GROUP BY 1 ORDER BY 1"""
    assert rows(profile, waits) == [
        ("host for device", None, None, 1, 0),
        ("host for event", None, 7, 3, 3),
        ("host for stream", 8, 8, 3, 0),
        ("stream for event", 8, 7, 3, 3),
    ]

    (stack,) = [each for each in stacks(profile, "--metric", "device") if "gemm" in each[-1]]
    assert "main" in stack and "forward" in stack
    assert not [frame for frame in stack if frame in ("on_call", "hear", "calls_hear")]
    for view in ("kernels", "idle", "overlap", "critical-path", "what-if"):
        assert json.loads(tare("report", view, "--json", profile).stdout)


@pytest.mark.pitfall("two-clocks")
def test_no_task_starts_before_its_launch_when_clocks_disagree(job, recorder):
    job("train", 3, STAND_IN_SKEW=str(10**9))
    assert rows(
        recorder.profile,
        """SELECT count(*), sum(dur), sum(ts < launched), sum(ts < previous_end) FROM (
               SELECT task.ts, task.dur, launch.ts AS launched,
                   lag(task.ts + task.dur) OVER (PARTITION BY stream ORDER BY launch.ts)
                       AS previous_end
               FROM device_task task JOIN span launch ON launch.id = launch_id)""",
    ) == [(21, 3 * 560_000, 0, 0)]
    (note,) = cuda_notes(recorder.profile)
    assert "21 were moved" in note


def test_allocations_stay_with_their_device(job, recorder):
    job("allocate")
    assert rows(
        recorder.profile,
        """SELECT number, bytes, in_use FROM device_allocation
           LEFT JOIN device ON device.id = device_id ORDER BY ts""",
    ) == [
        (0, 1000, 1000),
        (None, 64, None),
        (0, 2000, 3000),
        (1, 300, 300),
        (0, -1000, 2000),
        (0, -2000, 0),
    ]


def test_a_graph_launch_owns_its_kernels(job, recorder):
    job("graph", 3)
    assert (
        rows(
            recorder.profile,
            """SELECT value, graph, count(*) FROM device_work JOIN span ON span.id = launch_id
           JOIN string ON string.id = name_id WHERE form = 0 GROUP BY launch_id""",
        )
        == [("cudaGraphLaunch", 2, 4)] * 3
    )


@pytest.mark.parametrize("option", ["--devices", "--devices-paused"])
def test_only_what_is_launched_between_start_and_stop_is_kept(job, recorder, option):
    job("windows", options=[option])
    assert rows(recorder.profile, "SELECT name, step FROM device_task ORDER BY ts") == [
        (GEMM, 1),
        (GEMM, 2),
    ]
    assert rows(recorder.profile, "SELECT number FROM job_step") == [(1,), (2,)]
    assert rows(recorder.profile, CALLS) == [("cudaLaunchKernel",)] * 2


@pytest.mark.parametrize(
    "switch, kinds",
    [("kernels", {"compute"}), ("copies,communication", {"memory", "communication"})],
)
def test_switches(job, recorder, switch, kinds):
    job("train", 1, options=[f"--devices={switch}"])
    assert {kind for (kind,) in rows(recorder.profile, "SELECT kind FROM device_task")} == kinds
    assert rows(recorder.profile, CALLS) == []


def test_a_killed_program_keeps_what_it_saw_finish(job, recorder):
    job("die", 3000, status=128 + signal.SIGKILL)
    assert tasks(recorder.profile) == {"brief": 3000}


@pytest.mark.parametrize("scene", ["leave", "fork"])
def test_an_exit_with_work_in_flight_keeps_the_rest_once(job, recorder, scene):
    job(scene, 5)
    assert tasks(recorder.profile) == {"brief": 5}
    (note,) = cuda_notes(recorder.profile)
    assert "had not finished" in note and note.endswith(": 1.")


@pytest.mark.parametrize("subscribes", [{}, {"SUBSCRIBES": "1"}])
def test_a_program_that_starts_its_own_profiler_gets_cupti(job, recorder, subscribes):
    result = job("profile", 5, links_cupti=True, **subscribes)
    assert result.stdout == ("subscribing gave 0\n" if subscribes else "") + "1 records\n"
    assert tasks(recorder.profile) == {"brief": 5}
    (note,) = cuda_notes(recorder.profile)
    assert "a profiler of its own" in note


@pytest.mark.parametrize(
    "cause, settings",
    [
        ("another tool holds CUPTI", {"links_cupti": True, "SUBSCRIBES_FIRST": "1"}),
        ("libcupti.so.13 needs a newer driver", {"STAND_IN_DRIVER": "12080"}),
        ("has version 140000", {"STAND_IN_CUPTI": "140000"}),
        ("has version 17", {"STAND_IN_CUPTI": "17"}),
        ("cannot load /none/libcupti.so", {"TARE_CUPTI": "/none/libcupti.so"}),
        ("has no cupti", {"TARE_CUPTI": "libm.so.6"}),
    ],
)
def test_one_line_says_why_not_and_the_rest_goes_on(job, recorder, cause, settings):
    result = job("train", 2, **settings)
    (note,) = cuda_notes(recorder.profile)
    assert cause in note and "CUDA was not traced" in result.stderr
    assert value(recorder.profile, "SELECT count(*) FROM job_step") == 2
    assert tasks(recorder.profile) == {}


def test_the_real_cupti_finds_no_real_driver(job, recorder):
    cupti = real_cupti()
    job("train", 1, TARE_CUPTI=str(cupti))
    (note,) = cuda_notes(recorder.profile)
    assert "CUPTI cannot reach the driver" in note


def test_cupti_is_found_beside_the_toolkit(job, recorder, toolkit):
    job("many", 2, TARE_CUPTI="", LD_LIBRARY_PATH=f"{toolkit}:{toolkit}/lib64")
    assert tasks(recorder.profile) == {"brief": 2}


def test_a_program_that_finds_no_driver(recorder, program):
    headers("cuda")
    recorder(program("cuda/no_driver.c"), options=["--devices"])
    (note,) = [text for topic, text in notes(recorder.profile).items() if "devices" in topic]
    assert "loaded no NVIDIA driver" in note


def test_counters(job, recorder):
    job("polls", 1)
    counters = rows(
        recorder.profile,
        """SELECT track.name, track.unit, group_id, min(value) FROM gpu_counter_group
           JOIN gpu_counter_track track ON track.id = gpu_counter_group.track_id
           JOIN counter ON counter.track_id = track.id GROUP BY 1 ORDER BY 1""",
    )
    sent = counters.pop(2)
    assert sent[:3] == ("NVLink sent", "bytes/s", 1) and sent[3] > 0
    assert counters == [
        ("GPU busy", "%", 6, 97),
        ("NVLink received", "bytes/s", 1, 0),
        ("PCIe received", "bytes/s", 1, 3000 * 1024),
        ("PCIe sent", "bytes/s", 1, 1000 * 1024),
        ("SM clock", "MHz", 6, 1980),
        ("memory busy", "%", 5, 41),
        ("memory clock", "MHz", 5, 2619),
        ("memory used", "bytes", 5, 5 << 30),
    ]


def test_nvml_is_declared_as_its_header_does(program):
    if run("gcc", "-E", *headers("cuda"), "-", input="#include <nvml.h>", status=None).returncode:
        pytest.skip("nvml.h is not installed")
    program("cuda/nvml_abi.c", *headers("cuda"), f"-I{ROOT / 'src'}")


def test_the_doctor_calls_it_untested():
    headers("cuda")
    findings = json.loads(tare("doctor", "--json", status=None).stdout)
    assert any("untested on hardware" in each["detail"] for each in findings)
