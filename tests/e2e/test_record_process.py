"""Launching, attaching and ending, with the program none the wiser."""

import json
import os
import resource
import signal
import subprocess

import pytest
from harness import rows, run, share, stacks, stat, value, without_leak_checks
from recording import (
    IS_ROOT,
    is_complete,
    need_namespaces,
    notes,
    of_user_code,
    root_only,
    samples,
    wait_until,
)
from terminal import Terminal

STATE = "ls /proc/self/fd; env; umask; ulimit -Sn; cat; echo error >&2; exit 42"
SIGNALS = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]


@pytest.fixture
def subject(program):
    return program("subject.c")


def test_the_program_starts_as_it_would_alone(recorder):
    def unusual_state():
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 900))

    with open(os.devnull) as extra:
        options = {"input": "in\n", "status": 42, "preexec_fn": unusual_state}
        options["pass_fds"] = [extra.fileno()]
        recorded = recorder("sh", "-c", STATE, options=["-q"], **options)
        alone = recorder.run("sh", "-c", STATE, **options)
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, alone.stderr)
    assert value(recorder.profile, "SELECT value FROM metadata WHERE name = 'exit_status'") == 42
    alone = recorder.run(*SIGNALS, preexec_fn=unusual_state)
    assert recorder(*SIGNALS, preexec_fn=unusual_state).stdout == alone.stdout


def test_an_ignored_sigchld_and_closed_streams(recorder):
    def strip():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)
        os.close(2)

    command = ["grep", "SigIgn", "/proc/self/status", "/proc/self/fd/0", "/proc/self/fd/2"]
    alone = recorder.run(*command, preexec_fn=strip, status=2)
    assert recorder(*command, preexec_fn=strip, status=2).stdout == alone.stdout
    assert is_complete(recorder.profile)


def test_a_stream_that_the_program_closes_is_closed(recorder):
    with recorder.start_recording("sh", "-c", "echo ready; exec >&-; cat >/dev/null") as process:
        assert process.stdout.read() == ""
        assert process.poll() is None
        process.stdin.close()
        assert process.wait(30) == 0


@pytest.mark.pitfall("killed")
def test_a_killed_program_leaves_a_whole_profile(recorder, subject):
    recorder(subject, "killed", status=128 + signal.SIGKILL)
    assert is_complete(recorder.profile)
    assert samples(recorder.profile) == pytest.approx(300, rel=0.25)
    assert share(of_user_code(stacks(recorder.profile)), "killed") > 0.9


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_is_passed_on_once(recorder, subject, number):
    with recorder.start_recording(subject, "catcher") as process:
        process.send_signal(number)
        assert process.wait(30) == 20 + number
    assert is_complete(recorder.profile)
    assert samples(recorder.profile) > 150


def test_ctrl_c_reaches_the_program_once(recorder, subject):
    with Terminal("record", "-o", recorder.profile, "--", subject, "catcher") as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("spin")
        assert terminal.process.wait(30) == 20 + signal.SIGINT


def test_ctrl_c_that_kills_the_program_kills_tare(recorder, subject):
    with Terminal("record", "-o", recorder.profile, "--", subject, "service") as terminal:
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("Samples")
        assert terminal.process.wait(30) == -signal.SIGINT
    assert is_complete(recorder.profile)


@pytest.mark.repetitive
def test_an_interactive_program_keeps_its_terminal(recorder):
    script = "trap : INT; echo ready; until read line; do :; done; echo got $line"
    with Terminal("record", "-o", recorder.profile, "--", "sh", "-c", script) as terminal:
        terminal.expect("ready\r\n")
        terminal.type("\x03")
        terminal.expect("Duration")
        terminal.type("more\n")
        assert "got more" in terminal.finish()


@pytest.mark.repetitive
def test_a_program_that_ignores_the_signal_runs_on(recorder, subject):
    with recorder.start_recording(subject, "stubborn") as process:
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
        assert is_complete(recorder.profile)
        output, messages = process.communicate()
    assert output == "finished\n"
    assert "runs on" in messages


@pytest.mark.parametrize("own_proc", [True, False])
def test_as_pid_1(recorder, subject, own_proc):
    flags = ["-pf" if IS_ROOT else "-Urpf", *(["--mount-proc"] if own_proc else [])]
    need_namespaces(*flags)
    environment = without_leak_checks()
    options = {"under": ["unshare", *flags], "user": None, "group": None, "env": environment}
    with recorder.start_recording(subject, "catcher", **options) as unshare:
        os.kill(int(run("pgrep", "-P", unshare.pid).stdout), signal.SIGTERM)
        assert unshare.wait(30) == 20 + signal.SIGTERM
    assert share(stacks(recorder.profile), "catcher") > 0.7


@pytest.mark.pitfall("forks-and-daemons")
def test_a_daemon_is_followed_to_its_end(recorder, subject):
    recorder(subject, "daemonise", status=3)
    assert share(stacks(recorder.profile), "in_daemon") > 0.7
    family = rows(recorder.profile, "SELECT upid, parent_upid FROM process WHERE upid > 0")
    assert family == [(1, None), (2, 1), (3, 2)]


def test_children_from_before_the_launch_are_not_waited_for(recorder):
    # cat ends only when tare has closed its stderr, so waiting for it would never end.
    script = f"exec 2> >(cat); exec {recorder.tare} record -- true"
    assert "Command" in recorder.run("bash", "-c", script, timeout=60).stdout


def test_time_from_before_the_launch_is_not_the_programs(recorder, program):
    script = f"{program('stacks.c')} in_kernel; exec {recorder.tare} record -- true"
    recorder.run("sh", "-c", script)
    assert stat(recorder.profile, "system_ns") < 0.1e9 and samples(recorder.profile) < 100


@pytest.mark.pitfall("forks-and-daemons")
def test_exec_from_a_thread(recorder, subject):
    recorder(subject, "exec_from_thread")
    weights = of_user_code(stacks(recorder.profile))
    assert share(weights, "replace_process") == pytest.approx(0.5, abs=0.15)
    assert share(weights, "late") == pytest.approx(0.5, abs=0.15)
    assert value(recorder.profile, "SELECT count(*) FROM process WHERE upid > 0") == 1


def test_threads_have_their_names(recorder, program):
    recorder(program("threads.c"), "kinds")
    names = rows(recorder.profile, "SELECT name FROM thread WHERE end_ts IS NOT NULL")
    assert sorted(name for (name,) in names) == ["idle", "threads", "threads", "worker"]


def test_2000_threads(recorder, program):
    recorder(program("threads.c"), "crowd")
    ended = value(recorder.profile, "SELECT count(end_ts) FROM thread")
    assert ended == pytest.approx(2001, abs=stat(recorder.profile, "lost_events"))


def test_2000_short_processes(recorder):
    recorder("sh", "-c", "i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done")
    children = "SELECT count(end_ts) FROM process WHERE name = 'true' AND parent_upid = 1"
    assert value(recorder.profile, children) >= 2000 - stat(recorder.profile, "lost_events")


def test_delay_skips_the_start(recorder, subject):
    with recorder.start_recording(subject, "phases", options=["--delay", "1.5"]) as process:
        elapsed = "SELECT coalesce(max(end_ts - start_ts), 0) FROM source"
        wait_until(lambda: value(recorder.profile, elapsed) > 1.5e9)
        process.stdin.close()
        assert process.wait(30) == 7
    weights = stacks(recorder.profile)
    assert share(weights, "late") > 0.7 and share(weights, "early") == 0


def test_duration_ends_the_recording_but_not_the_program(recorder, subject):
    with recorder.start_recording(subject, "phases", options=["--duration", "0.7"]) as process:
        assert any("waiting for the command" in line for line in process.stderr)
        assert is_complete(recorder.profile)
        process.stdin.close()
        assert process.wait(30) == 7
    weights = stacks(recorder.profile)
    assert share(weights, "early") > 0.7 and share(weights, "late") == 0


def test_attach_sees_old_and_new_threads_once(recorder, subject):
    with recorder.start("sh", "-c", f"{subject} service; true") as process:
        recorder.run(recorder.tare, "record", "-p", process.pid, "--duration", "1")
        assert process.communicate()[0] == "finished\n"
    weights = of_user_code(stacks(recorder.profile))
    assert share(weights, "busy_worker") > 0.2 and share(weights, "newcomer") > 0.2
    assert share(weights, "[cut]") < 0.02
    cpu_ms = (stat(recorder.profile, "user_ns") + stat(recorder.profile, "system_ns")) / 1e6
    assert samples(recorder.profile) == pytest.approx(cpu_ms, rel=0.25)


@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_attach_ends_with_the_program_or_a_signal(recorder, subject, ending):
    with recorder.start(subject, "service") as process:
        command = [recorder.tare, "record", "-q", "-p", str(process.pid)]
        with subprocess.Popen(command, cwd=recorder.work, **recorder.user) as attached:
            wait_until(lambda: recorder.profile.exists() and samples(recorder.profile) > 0)
            if ending == "interrupt":
                attached.send_signal(signal.SIGINT)
                attached.wait(30)
            assert process.communicate()[0] == "finished\n"
            assert attached.wait(30) == 0
    assert is_complete(recorder.profile)


def test_attach_to_no_process(recorder):
    result = recorder.run(recorder.tare, "record", "-p", "2147483647", status=1)
    assert "no process 2147483647" in result.stderr
    assert not recorder.profile.exists()


@root_only
@pytest.mark.parametrize("command", ["record", "stacks"])
def test_another_users_process(recorder, command):
    result = recorder.run(recorder.tare, command, "-p", os.getpid(), status=1)
    assert "as root" in result.stderr


def test_page_faults_beside_the_clock(recorder, subject):
    result = recorder(subject, "faults", options=["-e", "faults,major-faults", "-e", "cycles"])
    weights = stacks(recorder.profile, "--metric", "page-faults")
    assert share(weights, "touch_many") == pytest.approx(0.75, abs=0.1)
    counted = "SELECT counted_total FROM metric WHERE name = 'page-faults'"
    assert value(recorder.profile, counted) == pytest.approx(20_000, abs=500)
    assert sum(weights.values()) == pytest.approx(20_000, rel=0.25)
    assert samples(recorder.profile) > 50
    has_cycles = rows(recorder.profile, "SELECT 1 FROM metric WHERE name = 'cycles'")
    assert has_cycles or "cycles was not recorded" in result.stderr


@pytest.mark.pitfall("perf-denied")
def test_timers_take_over_where_perf_events_are_denied(recorder, program):
    container = [program("deny.c"), "perf"]
    result = recorder(program("stacks.c"), "coroutine", under=container)
    assert "timer" in result.stderr and "seccomp" in result.stderr
    assert share(stacks(recorder.profile), "leaf") > 0.8
    refused = recorder("true", under=container, options=["--sampler", "perf"], status=1)
    assert "seccomp" in refused.stderr
    findings = json.loads(recorder.run(*container, recorder.tare, "doctor", "--json").stdout)
    verdicts = {finding["subject"]: finding["verdict"] for finding in findings}
    assert (verdicts["perf events"], verdicts["timer sampler"]) == ("missing", "ok")


@pytest.mark.pitfall("locked-memory")
def test_rings_shrink_to_the_locked_memory_limit(recorder, subject):
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

    result = recorder(subject, "killed", preexec_fn=limit, status=137)
    assert "(ulimit -l) shrank each CPU's ring" in result.stderr
    assert value(recorder.profile, "SELECT value FROM metadata WHERE name = 'ring_bytes'") < 4 << 20
    assert ("rings" in notes(recorder.profile)) == (stat(recorder.profile, "lost_events") > 0)
    assert share(of_user_code(stacks(recorder.profile)), "killed") > 0.9


@pytest.mark.pitfall("lost-events")
def test_lost_events_are_counted_and_shown(recorder, subject):
    with recorder.start_recording(subject, "service") as process:
        process.send_signal(signal.SIGSTOP)
        program = run("pgrep", "-P", process.pid).stdout.strip()
        wait_until(lambda: int(run("ps", "-o", "times=", "-p", program).stdout) >= 1)
        process.send_signal(signal.SIGCONT)
        messages = process.communicate()[1]
    assert stat(recorder.profile, "lost_events") > 300
    assert "were lost" in messages


def test_stacks_of_a_hung_program(recorder, subject):
    def functions_by_thread():
        threads = {}
        listing = recorder.run(recorder.tare, "stacks", "--json", "-p", process.pid).stdout
        for frame in json.loads(listing):
            threads.setdefault(frame["tid"], []).append(frame["function"])
        return list(threads.values())

    def has_settled():
        main, blocked, spinning = functions_by_thread()
        return main[0] == "epoll_wait" and "wants_lock" in blocked and "busy_worker" in spinning

    with recorder.start(subject, "hung") as process:
        wait_until(has_settled)
        threads = functions_by_thread()
        text = recorder.run(recorder.tare, "stacks", "-p", process.pid).stdout
        assert process.communicate()[0] == "undisturbed\n"
    assert threads[0][:4] == ["epoll_wait", "waits_for_input", "hung", "main"]
    assert not any("[cut]" in thread for thread in threads)
    assert '"worker"' in text and "subject.c:" in text


def test_stacks_does_not_cut_a_write_short(recorder, program):
    binary = program("subject.c", "-O0", "-fno-omit-frame-pointer")
    with recorder.start(binary, "long_write") as process:
        look = [recorder.tare, "stacks", "-p", process.pid]
        wait_until(lambda: "long_write" in recorder.run(*look).stdout)
        process.stdout.read()
        assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no command"),
        (["-p", "1", "true"], "not both"),
        (["-F", "0", "true"], "frequency"),
        (["-e", "page-fault", "true"], "page-faults"),
        (["-e", "faults/x", "true"], "period"),
        (["--sampler", "timer", "-p", "1"], "cannot serve -p"),
        (["-o", "-", "true"], "name of a file"),
    ],
)
def test_wrong_calls(recorder, words, message):
    assert message in recorder.run(recorder.tare, "record", *words, status=2).stderr
    assert not list(recorder.work.iterdir())
