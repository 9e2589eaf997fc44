"""What tare causal predicts for programs whose true gains are known."""

import os
import socket
import time

import pytest
from experiments import assert_gain, experiment, experimenting, gains, rounds, shapes
from harness import PROGRAMS, rows, value
from recording import notes


def test_functions_are_found_and_weighed_with_no_hints(recorder, program):
    report = experiment(recorder, shapes(program), "serial")
    profile = recorder.profile
    assert_gain(gains(profile)["heavy"], 37.5)
    assert_gain(gains(profile)["inlined"], 12.5)
    assert report.index("heavy") < report.index("inlined")
    assert rows(profile, "SELECT DISTINCT method FROM causal_experiment") == [("dilation",)]
    windows = """SELECT min(visits_at_end - visits_at_start = delta AND delta > 0 AND window_ns > 0)
        FROM causal_progress WHERE name = 'unit'"""
    assert value(profile, windows) == 1
    inlines = value(profile, "SELECT inlines FROM causal_sample WHERE dfunc = 'inlined'")
    assert '"light"' in inlines


def test_a_sleep_matters_and_the_code_beside_it_does_not(recorder, program):
    experiment(recorder, shapes(program, "coz"), "hidden")
    assert_gain(gains(recorder.profile)["nap"], 50)
    assert_gain(gains(recorder.profile)["inlined"], 0)
    kind = "SELECT DISTINCT selection_kind FROM causal_experiment WHERE selection = 'nap'"
    assert rows(recorder.profile, kind) == [("wait",)]


def test_processes_behind_a_shell_with_no_change_to_the_source(recorder, program):
    command = ["sh", "-c", '"$0" processes; true', shapes(program, "untouched")]
    experiment(recorder, *command, options=["--progress", "unit_done", "--only", "heavy"])
    assert list(gains(recorder.profile, "unit_done")) == ["heavy"]
    assert_gain(gains(recorder.profile, "unit_done")["heavy"], 37.5)


@pytest.mark.pitfall("throughput-and-latency")
def test_latency_and_throughput_differ(recorder, program):
    options = ["--latency", "request_begins,request_ends", "--only", "light", "--only", "heavy"]
    experiment(recorder, shapes(program), "requests", options=options)
    for point in ["request", "request_begins,request_ends"]:
        assert_gain(gains(recorder.profile, point)["heavy"], 50)
        assert_gain(gains(recorder.profile, point)["light"], 0)
    assert_gain(gains(recorder.profile)["light"], 12.5)


def test_only_takes_in_callees_and_delays_reach_the_top(recorder, program):
    options = ["--only", "light", "--speedups", "100"]
    experiment(recorder, shapes(program), "serial", options=options)
    assert_gain(gains(recorder.profile, speedup=100)["light"], 25)
    assert rows(recorder.profile, "SELECT DISTINCT method FROM causal_prediction") == [("delay",)]


def test_lines(recorder, program):
    experiment(recorder, shapes(program), "serial", options=["--by", "line"])
    source = (PROGRAMS / "causal" / "shapes.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the heavy line" in text)
    (interval,) = [it for name, it in gains(recorder.profile).items() if name.endswith(f":{line}")]
    assert_gain(interval, 37.5)


def test_stages(recorder, program):
    options = ["--by", "stage", "--only", "heavy stage"]
    experiment(recorder, shapes(program), "serial", options=options)
    assert list(gains(recorder.profile)) == ["heavy stage"]
    assert_gain(gains(recorder.profile)["heavy stage"], 37.5)


def test_time_in_a_library_is_its_callers_without_debug_information(recorder, program):
    experiment(recorder, shapes(program, "tare", "-g0"), "library")
    assert_gain(gains(recorder.profile)["in_library"], 50)


def test_time_in_the_kernel_is_its_callers(recorder, program):
    experiment(recorder, shapes(program), "kernel")
    assert_gain(gains(recorder.profile)["in_kernel"], 50)


def test_a_wait_inside_stdio_is_a_candidate(recorder, program):
    experiment(recorder, shapes(program), "stream", least_rounds=6)
    assert_gain(gains(recorder.profile)["await_stream"], 50)


def test_threads_that_end_before_a_tick_are_seen(recorder, program):
    experiment(recorder, shapes(program), "brief", least_rounds=3)
    assert "briefly" in gains(recorder.profile)


def test_a_handler_that_jumps_out_of_a_tick_does_not_end_the_experiments(recorder, program):
    experiment(recorder, shapes(program), "jumps", options=["--only", "heavy"])
    assert_gain(gains(recorder.profile)["heavy"], 37.5)


def test_waiting_for_a_cpu_inside_a_read_is_no_wait_for_a_device(recorder, program):
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    with recorder.start(*one_cpu, shapes(program), "serial"):
        experiment(recorder, *one_cpu, shapes(program), "kernel", least_rounds=2)
    share = "SELECT 1.0 * wait_ns / cpu_ns FROM causal_candidate WHERE selection = 'in_kernel'"
    assert value(recorder.profile, share) < 0.2


def test_an_excluded_function_is_charged_to_its_caller_by_timers_alone(recorder, program):
    options = ["--function-exclude", "heavy", "--function-exclude", "inl%"]
    denial = [program("deny.c"), "perf"]
    experiment(recorder, shapes(program), "serial", options=options, under=denial)
    assert {"heavy", "inlined"}.isdisjoint(gains(recorder.profile))
    assert_gain(gains(recorder.profile)["both"], 37.5)
    assert "Timers were used, because" in notes(recorder.profile)["causal-timers"]


def test_the_wait_for_an_outside_client_is_stretched(recorder, program):
    with experimenting(recorder, shapes(program), "server") as process:
        with socket.create_connection(("127.0.0.1", int(process.stdout.readline()))) as server:
            deadline = time.monotonic() + 60
            while rounds(recorder.profile) < 10 and time.monotonic() < deadline:
                for _ in range(50):
                    server.sendall(b"x")
                    assert server.recv(1) == b"x"
                    time.sleep(0.003)
        process.communicate(timeout=60)
    found = gains(recorder.profile)
    # The two take turns, so halving both would halve the whole.
    assert_gain([a + b for a, b in zip(found["heavy"], found["await_client"], strict=True)], 50)
    assert "causal-peers" in notes(recorder.profile)


def test_whole_runs(recorder, program):
    options = ["--end-to-end", "--runs", "22", "--speedups", "50", "--only", "heavy"]
    command = [shapes(program, "untouched"), "serial", "15"]
    result = recorder.run(recorder.tare, "causal", *options, "--", *command)
    assert result.stdout == "ready\n" * 22
    assert_gain(gains(recorder.profile, "end-to-end")["heavy"], 37.5)
    assert value(recorder.profile, "SELECT count(*) FROM causal_run") == 1
