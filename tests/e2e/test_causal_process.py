"""How tare causal treats the program, the profile and the user's mistakes."""

import signal

import pytest
from experiments import experiment, experimenting, gains, rounds, shapes
from harness import rows, value
from recording import notes, wait_until


def causal(recorder, *arguments, under=(), **options):
    return recorder.run(*under, recorder.tare, "causal", *arguments, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "haevy"], "did you mean 'heavy'"),
        (["--progress", "unit_don"], "did you mean 'unit_done'"),
        (["--progress", "inlined"], "inlined into"),
        (["--latency", "request_begins"], "BEGIN,END"),
        (["--speedups", "0,33"], "steps of 5"),
        (["--speedups", "0"], "one above 0"),
        (["--speedups", "100", "--method", "dilation"], "cannot reach"),
        (["--end-to-end", "--progress", "unit_done"], "whole runs"),
        (["--runs", "3"], "--end-to-end"),
    ],
)
def test_a_wrong_call_runs_nothing(recorder, program, options, message):
    result = causal(recorder, *options, "--", shapes(program, "untouched"), "serial", status=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert not recorder.profile.exists()


def test_a_name_that_no_program_of_a_script_has(recorder, program):
    command = ["sh", "-c", '"$0" serial 5; true', shapes(program)]
    result = causal(recorder, "--only", "haevy", "--", *command, status=2)
    assert "did you mean 'heavy'" in result.stderr


def test_whole_runs_refuse_a_pipe_and_rewind_a_file(recorder, work):
    arguments = ["--end-to-end", "--runs", "2", "--", "cat"]
    assert "piped input" in causal(recorder, *arguments, input="text\n", status=2).stderr
    (work / "input").write_text("text\n")
    with (work / "input").open() as file:
        assert causal(recorder, *arguments, stdin=file).stdout == "text\n" * 2


def test_whole_runs_end_with_the_first_failure(recorder):
    result = causal(recorder, "--end-to-end", "--", "sh", "-c", "echo once; exit 7", status=7)
    assert result.stdout == "once\n"
    assert value(recorder.profile, "SELECT stop_reason FROM causal_run") == "The command failed."


def test_a_static_program_is_refused(recorder, program):
    binary = shapes(program, "untouched", "-static")
    assert "statically linked" in causal(recorder, "--", binary, "serial", status=1).stderr


def test_breakpoints_without_perf_events_say_why(recorder, program):
    arguments = ["--progress", "unit_done", "--", shapes(program), "serial"]
    result = causal(recorder, *arguments, under=[program("deny.c"), "perf"], status=1)
    assert "--progress cannot be counted" in result.stderr


@pytest.mark.pitfall("too-little-progress")
def test_no_progress_point_is_told_at_once_with_functions_to_try(recorder, program):
    with experimenting(recorder, shapes(program, "untouched"), "serial") as process:
        assert "no progress point" in process.stderr.readline()
        assert "heavy" in process.stderr.readline()
        process.communicate(timeout=60)
    assert "--progress" in notes(recorder.profile)["causal-progress"]


def test_a_crash_keeps_the_experiments_and_append_adds_to_them(recorder, program):
    profile, binary = recorder.profile, shapes(program)
    options = ["--only", "heavy", "--append"]
    with experimenting(recorder, binary, "crash", options=options) as process:
        wait_until(lambda: rounds(profile) >= 2)
        process.communicate(timeout=60)
    assert process.returncode in (128 + signal.SIGILL, 128 + signal.SIGTRAP)
    counted = "SELECT experiments FROM causal_prediction WHERE virtual_speedup = 50"
    before = value(profile, counted)
    assert before >= 1

    with experimenting(recorder, binary, "serial", options=options) as process:
        wait_until(lambda: value(profile, "SELECT count(*) FROM causal_run") == 2)
        wait_until(lambda: rounds(profile) >= 2)
        process.send_signal(signal.SIGTERM)
        process.wait(timeout=60)
    assert value(profile, counted) > before
    reasons = rows(profile, "SELECT stop_reason FROM causal_run")
    assert reasons == [("The program ended.",), ("It was interrupted.",)]

    other = causal(recorder, "--append", "--", shapes(program, "coz"), "serial", status=1)
    assert "another build" in other.stderr
    assert "heavy" in gains(profile)


@pytest.mark.pitfall("interrupted-calls")
def test_no_call_is_interrupted_and_costly_counting_is_told(recorder, program):
    options = ["--progress", "unit_done", "-F", "20000"]
    experiment(recorder, shapes(program), "calls", options=options, least_rounds=3)
    assert "Counting progress cost" in notes(recorder.profile)["causal-counting"]
    stats = dict(rows(recorder.profile, "SELECT name, value FROM stats"))
    # No trap is taken in less than 50 ns.
    assert 0 < 50 * stats["breakpoints"] < stats["overhead_breakpoints_ns"] < stats["overhead_ns"]


def test_delay_and_duration_bound_the_experiments(recorder, program):
    options = ["--delay", "0.3", "--duration", "0.7"]
    with experimenting(recorder, shapes(program), "serial", options=options) as process:
        while "waiting for the command" not in process.stderr.readline():
            assert process.poll() is None
        process.communicate(timeout=60)
    assert process.returncode == 0
    early = "SELECT count(*) FROM causal_experiment, source WHERE start_time < start_ts + 3e8"
    assert value(recorder.profile, early) == 0
    assert value(recorder.profile, "SELECT stop_reason FROM causal_run") == "--duration ran out."


def test_the_program_outlives_a_killed_tare(recorder, program):
    command = ["sh", "-c", '"$0" hidden; echo status $?', shapes(program)]
    with experimenting(recorder, *command) as process:
        wait_until(lambda: rounds(recorder.profile) >= 1)
        process.kill()
        assert process.communicate(timeout=60)[0] == "status 0\n"
    assert rounds(recorder.profile) >= 1


def test_the_programs_handlers_are_kept_off_a_small_alternate_stack(recorder, program):
    experiment(recorder, shapes(program), "cramped", least_rounds=3)


def test_a_sandbox_does_not_kill_the_program_for_the_agents_calls(recorder, program):
    causal(recorder, "--", shapes(program), "sandbox", "3")
    assert "seccomp" in notes(recorder.profile)["timer-sandbox"]


@pytest.mark.parametrize("mode", ["old_conditions", "sandboxes", "errors", "small_stacks"])
def test_the_hooks_do_no_harm(recorder, program, mode):
    causal(recorder, "--", program("calls/harm.c", "-fexceptions", "-ldl"), mode)


@pytest.mark.parametrize(
    ("options", "build", "cause"),
    [
        ([], "untouched", "No progress point was reached"),
        ([], "tare", "Progress ended before"),
        (["--end-to-end", "--runs", "2"], "untouched", "third run"),
    ],
)
def test_an_empty_profile_is_given_its_one_true_cause(recorder, program, options, build, cause):
    result = causal(recorder, *options, "--", shapes(program, build), "serial", "2")
    assert result.stderr.count(cause) == result.stderr.count("warning") == 1


def test_children_inherit_what_they_would(recorder, program):
    binary = program("timer/children.c")
    environment = {"PATH": f"{binary.parent}:/usr/bin:/bin"}
    alone = recorder.run(binary, "family", env=environment)
    assert causal(recorder, "--", binary, "family", env=environment).stdout == alone.stdout
