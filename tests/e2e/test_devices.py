"""tare record --devices, with a toy runtime whose work is known."""

import os

import pytest
from harness import ROOT, report, rows, run, stacks, stat, tare, value
from recording import notes, wait_until

SAMPLERS = ["perf", "timer"]


SCRIPT = """import ctypes, sys, time
toy = ctypes.CDLL(sys.argv[1])
toy.toy_open()
def load():
    time.sleep(0.05)
def forward():
    toy.toy_launch(b"gemm", ctypes.c_int64(1000))
forward(), load(), forward()
"""


@pytest.fixture(scope="module")
def library(program):
    flags = ["-shared", "-fPIC", f"-I{ROOT / 'src'}", ROOT / "src" / "probes" / "plugin.c"]
    return program("devices/toy_plugin.c", *flags)


@pytest.fixture(scope="module")
def toy(program, library):
    return program("devices/toy_user.c", library)


def launches(profile):
    """The device's time by the function that launched, and the kernel."""
    return {stack[-2:]: ns for stack, ns in stacks(profile, "--metric", "device").items()}


def test_all_that_a_plugin_tells_reaches_the_tables(recorder, toy):
    result = recorder(toy, "everything", options=["--devices"])
    profile = recorder.profile
    assert result.stdout == "done\n" and "The toy has 3 screws loose." in result.stderr
    assert list(notes(profile).values()).count("The toy has 3 screws loose.") == 1
    assert not [topic for topic in notes(profile) if topic.startswith("devices")]
    assert rows(profile, "SELECT format, rank FROM source") == [("tare", 5)]
    assert rows(profile, "SELECT number, name, memory_bytes FROM device ORDER BY 1") == [
        (0, "host", None),
        (2, "Toy 9000", 1 << 30),
    ]
    tasks = "SELECT step, name, dur, device, stream FROM device_task ORDER BY ts"
    assert rows(profile, tasks) == [
        (step, *kernel, 2, 7)
        for step in range(3)
        for kernel in [("gemm(float*, int)", 2000), ("gradient", 3000)]
    ]
    assert launches(profile) == {
        ("forward", "gemm(float*, int)"): 6000,
        ("backward", "gradient"): 9000,
        ("toySend",): 1,
    }
    assert value(profile, "SELECT computing_ns FROM device_overlap WHERE device = 2") == 15000
    in_use = "SELECT bytes, in_use FROM device_allocation"
    assert rows(profile, in_use) == [(100, 100), (20, 120), (-100, 20), (-20, 0)] * 3
    markers = """SELECT slice.name, count(*), min(dur) < 0 FROM slice
                 JOIN host_call ON span_id = slice.id WHERE role = 4 AND name NOT GLOB 'Prof*'
                 GROUP BY 1"""
    assert rows(profile, markers) == [
        ("epoch", 1, 0),
        ("here", 1, 0),
        ("layer", 3, 0),
        ("never ends", 1, 1),
    ]
    counter = """SELECT name, unit, group_id, value FROM gpu_counter_group
                 JOIN gpu_counter_track track ON track.id = track_id
                 JOIN counter USING (track_id)"""
    assert rows(profile, counter) == [("clock", "MHz", 1, 1500.5)]
    assert rows(profile, "SELECT group_size, input_count, peer FROM collective") == [(8, 16, 0)]
    assert value(profile, "SELECT count(*) FROM os_process WHERE id > 0") == 1
    assert (stat(profile, "kernels"), stat(profile, "runtime_calls")) == (6, 6)
    assert stat(profile, "overhead_device_events_ns") > 0
    for view in ["devices", "kernels", "operators", "idle", "overlap", "device-memory", "what-if"]:
        assert report(view, profile), view


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_forks_and_execs_beside_every_other_source(recorder, toy, sampler):
    options = ["--devices", "--heap=all", "--os-calls", "--off-cpu", "--sampler", sampler]
    recorder(toy, "family", options=options)
    assert launches(recorder.profile) == {
        ("forward", "gemm(float*, int)"): 2000,
        ("in_child", "in child"): 1000,
        ("backward", "gradient"): 3000,
        ("after_exec", "after exec"): 1000,
    }
    assert value(recorder.profile, "SELECT count(DISTINCT launch_id) FROM device_task") == 4
    assert stat(recorder.profile, "heap_calls") > 0 < stat(recorder.profile, "os_calls")


def host_late(profile, *options):
    idle = report("idle", profile, *options)
    assert sum(row["ns"] for row in idle) == value(profile, "SELECT free_ns FROM device_overlap")
    return [row["during"] for row in idle if row["cause"] == "host late"]


def test_idle_time_is_explained_by_samples_and_waits(recorder, toy):
    recorder(toy, "starved", options=["--devices", "--off-cpu", "--os-calls"])
    during = host_late(recorder.profile)
    assert "decode_batch > toil" in during
    assert "wait_for_disk > usleep > [wait: sleep]" in during
    assert any(
        "< toil < decode_batch < starved < main <" in stack
        for stack in host_late(recorder.profile, "--by", "stack")
    )
    recorder(toy, "starved", options=["--devices"])
    assert {"decode_batch > toil", "[off the CPU]"} <= set(host_late(recorder.profile))
    assert "--off-cpu" in tare("report", "idle", recorder.profile).stdout


def test_launches_and_gaps_have_their_lines_of_python(recorder, library):
    script = recorder.work / "train.py"
    script.write_text(SCRIPT)
    options = ["--devices", "--off-cpu", "--os-calls"]
    recorder("/usr/bin/python3", script, library, options=options)
    (row,) = report("operators", recorder.profile, "--by", "line")
    assert f"{script}:7 forward" in row.values()
    assert f"{script}:5 load > [wait: sleep]" in host_late(recorder.profile)


def test_reports_say_how_to_get_what_they_lack(recorder, toy):
    recorder(toy, "killed", status=None)
    assert "tare record --devices" in tare("report", "idle", recorder.profile, status=1).stderr
    recorder(toy, "killed", options=["--devices=kernels"], status=None)
    for view, advice in [("idle", "--devices=calls"), ("operators", "NVTX or ROCTx ranges")]:
        assert advice in tare("report", view, recorder.profile).stdout
    assert "--devices" in tare("report", "device-memory", recorder.profile, status=1).stderr


def test_bench_keeps_the_switches_and_the_counts(recorder, toy):
    options = ["--overhead", "--devices=kernels,calls,allocations", "--runs=1", "--warmup=0"]
    recorder.run(recorder.tare, "bench", "--db=runs.db", *options, f"{toy} everything")
    database = recorder.work / "runs.db"
    switches = """SELECT DISTINCT kernel_trace, memory_copy_trace, memory_allocation_trace,
                  hip_runtime_trace, marker_trace, rccl_trace
                  FROM benchmark_config WHERE benchmark_mode != 'baseline'"""
    assert rows(database, switches) == [(1, 0, 1, 1, 0, 0)]
    counts = "kernel_dispatch, memory_copy, memory_allocation, runtime_calls"
    assert rows(database, f"SELECT {counts} FROM benchmarked_app") == [(6, None, 6, 6)]


def test_no_event_of_many_threads_is_lost(recorder, toy):
    recorder(toy, "threads", options=["--devices"])
    by_thread = """SELECT count(*) FROM device_task task JOIN span ON span.id = launch_id
                   JOIN lane ON lane.id = lane_id GROUP BY thread_id"""
    assert rows(recorder.profile, by_thread) == [(5000,)] * 4


def test_a_killed_program_keeps_what_finished(recorder, toy):
    recorder(toy, "killed", options=["--devices"], status=None)
    assert launches(recorder.profile) == {("forward", "gemm(float*, int)"): 2000}


def test_the_program_starts_and_stops_the_recording(recorder, toy):
    names = "SELECT group_concat(name) FROM device_task"
    recorder(toy, "paused", options=["--devices"])
    assert value(recorder.profile, names) == "before,during"
    recorder(toy, "paused", options=["--devices-paused"])
    assert value(recorder.profile, names) == "during"


@pytest.mark.parametrize(
    ("kinds", "counts", "has_stacks"),
    [
        ("kernels", (6, 0, 0), False),
        ("allocations", (0, 0, 6), False),
        ("calls,kernels", (6, 6, 0), True),
        ("no-stacks,no-markers", (6, 6, 6), False),
    ],
)
def test_each_kind_has_its_switch(recorder, toy, kinds, counts, has_stacks):
    recorder(toy, "everything", options=[f"--devices={kinds}"])
    names = ["kernels", "runtime_calls", "device_allocations"]
    assert tuple(stat(recorder.profile, name) for name in names) == counts
    assert any("forward" in stack for stack in launches(recorder.profile)) == has_stacks


@pytest.mark.parametrize("kinds", ["kernel", "kernels,", "kernelsx", "stacks", "no-"])
def test_an_unknown_kind_is_refused(kinds):
    assert "kernels, copies" in tare("record", f"--devices={kinds}", "true", status=2).stderr


@pytest.mark.parametrize("mode", ["disabled", "callback", "buffer"])
def test_modes_go_only_so_far(recorder, toy, mode):
    recorder(toy, "threads", options=["--devices", "--mode", mode, "--stats", "stats"])
    stats = dict(line.split() for line in (recorder.work / "stats").read_text().splitlines())
    assert (int(stats["discarded_events"]) >= 40000) == (mode == "buffer")
    assert stats["kernels"] == "0" and not recorder.profile.exists()


def test_nonsense_is_counted_and_the_rest_kept(recorder, toy):
    recorder(toy, "nonsense", options=["--devices"])
    assert stat(recorder.profile, "skipped_records") == 5
    assert value(recorder.profile, "SELECT count(*) FROM device_task") == 1


@pytest.mark.parametrize("launcher", [[], ["env"]])
@pytest.mark.parametrize("own", [{}, {"LD_PRELOAD": "libm.so.6"}])
def test_a_program_that_cannot_have_the_agent_is_not_given_plugins(
    recorder, program, launcher, own
):
    """The loader of a 32-bit program would complain of them on its stderr."""
    static = program("devices/preloads.c", "-static")
    others = {name: text for name, text in os.environ.items() if name != "LD_PRELOAD"}
    result = recorder(*launcher, static, options=["--devices"], env={**others, **own})
    assert result.stdout.split() == [f"{name}={text}" for name, text in own.items()]


def test_a_program_without_a_runtime_gets_one_line(recorder, toy):
    assert "--devices saw nothing" in recorder(toy, "nothing", options=["--devices"]).stderr
    assert run(toy, "everything").stdout == "done\n"
    recorder(toy, "everything", options=["--sampler", "timer"])
    assert value(recorder.profile, "SELECT count(*) FROM device_task") == 0


def test_a_profile_says_that_its_device_work_is_yet_to_come(recorder, toy):
    script = f"{toy} after_exec; echo ready; read line || true"
    with recorder.start_recording("sh", "-c", script, options=["--devices"]) as process:
        wait_until(lambda: "devices-pending" in notes(recorder.profile))
        process.stdin.close()
        assert process.wait() == 0
    assert "devices-pending" not in notes(recorder.profile)
