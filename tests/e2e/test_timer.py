"""The timer sampler: true stacks, and a program that sees nothing of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROGRAMS,
    TARE,
    need,
    rows,
    run,
    share,
    stacks,
    stat,
    value,
    without_leak_checks,
)
from recording import need_namespaces, notes, root_only, samples, x86_only

AGENT = BUILD / "lib" / "tare" / "libtare-agent.so"
RECORD = ["record", "--sampler", "timer"]


@pytest.fixture
def profile(work):
    return work / "profile.tare"


@pytest.fixture
def record(work, profile):
    def go(*command, options=(), tare=TARE, **more):
        return run(tare, *RECORD, "-o", profile, *options, "--", *command, cwd=work, **more)

    return go


def assert_whole(profile):
    assert stat(profile, "cut_stacks") <= 10 + samples(profile) * 0.02
    assert stat(profile, "lost_events") == stat(profile, "skipped_records") == 0
    assert not rows(
        profile,
        "SELECT 1 FROM frame JOIN mapping m ON m.id = mapping_id WHERE path LIKE '%tare-agent%'",
    )


def ends_with(*names):
    return lambda stack: stack[-len(names) :] == names


def install(prefix):
    for file in [TARE, AGENT]:
        copy = prefix / file.relative_to(BUILD)
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
    return prefix / "bin" / "tare"


def install_as_if_on_old_glibc(prefix):
    """The agent looks for a function that is not there, as it does before glibc 2.35."""
    tare = install(prefix)
    agent = prefix / AGENT.relative_to(BUILD)
    code = agent.read_bytes()
    assert b"_dl_find_object\0" in code
    agent.write_bytes(code.replace(b"_dl_find_object\0", b"_dl_find_nobody\0"))
    return tare


def test_shares_are_true(record, profile, program):
    record(program("stacks.c"), "shares")
    weights = stacks(profile)
    for name, truth in [("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1)]:
        found = share(weights, ends_with("main", "shares", name, "leaf", "toil", "spin"))
        assert found == pytest.approx(truth, abs=0.05)
    assert samples(profile) == pytest.approx(2000, rel=0.1)
    assert share(weights, lambda stack: stack[0] == "_start") > 0.99
    assert 0 < stat(profile, "overhead_ns") < 200_000_000
    assert (stat(profile, "timer_overruns") > 200) == ("timer-rate" in notes(profile))
    assert_whole(profile)


def test_a_rate_below_the_tick_is_kept(record, profile, program):
    record(program("stacks.c"), "deep", options=["-F", "50"])
    assert samples(profile) == pytest.approx(16, abs=5)


@pytest.mark.pitfall("deep-stacks")
def test_deep_stacks_are_exact(record, profile, program):
    record(program("stacks.c"), "deep")
    weights = stacks(profile)
    for caller, depth in [("left", 3000), ("right", 2999)]:
        working = [stack for stack in weights if caller in stack and "leaf" in stack]
        assert {stack.count("descend") for stack in working} == {depth}
        assert share(weights, caller) == pytest.approx(0.5, abs=0.15)
    assert_whole(profile)


@pytest.mark.parametrize(
    ("mode", "inner"),
    [
        ("in_handler", "on_signal"),
        ("in_vdso", "in_vdso"),
        ("in_kernel", "in_kernel"),
        pytest.param("under_generated_code", "leaf", marks=x86_only),
    ],
)
def test_stacks_reach_main(record, profile, program, mode, inner):
    record(program("stacks.c"), mode)
    assert share(stacks(profile), lambda stack: {"main", mode, inner} <= set(stack)) > 0.85
    assert samples(profile) > 150
    assert_whole(profile)


def test_a_coroutine_has_its_own_stack(record, profile, program):
    record(program("stacks.c"), "in_coroutine")
    assert share(stacks(profile), lambda stack: "coroutine" in stack and "leaf" in stack) > 0.85


@x86_only
def test_a_wild_frame_pointer_cuts_the_stack(record, profile, program):
    record(program("stacks.c"), "with_wild_frame_pointer")
    assert stat(profile, "cut_stacks") > 150


def test_threads_that_block_and_reset_every_signal(record, profile, program):
    record(program("threads.c"), "kinds")
    weights = stacks(profile)
    assert share(weights, "named_by_maker") == pytest.approx(0.5, abs=0.15)
    assert share(weights, "c11_thread") == pytest.approx(0.5, abs=0.15)
    names = rows(profile, "SELECT name FROM os_thread WHERE id > 0 AND end_ts IS NOT NULL")
    assert sorted(name for (name,) in names) == ["idle", "threads", "threads", "worker"]
    assert_whole(profile)


def test_2000_live_threads(record, profile, program):
    record(program("threads.c"), "crowd")
    assert value(profile, "SELECT count(*) FROM os_thread WHERE id > 0") == 2001
    assert share(stacks(profile), "member") > 0.1
    assert_whole(profile)


@pytest.mark.pitfall("many-threads")
def test_threads_shorter_than_a_tick_are_seen_and_leave_nothing(record, profile, program):
    printed = record(program("threads.c"), "succession").stdout
    grown_pages, milliseconds = map(int, printed.split())
    assert grown_pages < 200
    # On a busy machine many of them run between two ticks.
    assert 0.1 < share(stacks(profile), "brief") * samples(profile) / milliseconds < 2


@pytest.mark.repetitive
def test_2000_short_processes(record, profile):
    record("sh", "-c", "i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done")
    children = """SELECT count(*) FROM os_process child JOIN os_process parent
        ON parent.id = child.parent_id
        WHERE child.name = 'true' AND parent.name = 'sh' AND child.end_ts >= child.start_ts"""
    assert value(profile, children) == 2000
    assert stat(profile, "lost_events") == 0


@pytest.mark.pitfall("forks-and-daemons")
def test_children_are_followed_and_inherit_what_they_would(record, profile, program):
    binary = program("timer/children.c")
    environment = {"PATH": f"/nonexistent:{binary.parent}:/usr/bin:/bin", "ODD": "a 'b'\n$c"}
    recorded = record(binary, "family", env=environment)
    alone = run(binary, "family", env=environment, cwd=profile.parent)
    assert recorded.stdout == alone.stdout
    working = """SELECT count(*) FROM (SELECT p.id FROM thread_total
        JOIN os_thread t ON t.id = thread_id JOIN os_process p ON p.id = process_id
        WHERE parent_id IS NOT NULL GROUP BY p.id HAVING sum(weight) >= 20)"""
    assert value(profile, working) == 13
    assert "timer-no-agent" not in notes(profile)


def test_a_killed_child_keeps_its_samples(record, profile, program):
    record("sh", "-c", f"{program('timer/children.c')} killed; sleep 0.3")
    assert share(stacks(profile), "killed") > 0.4
    ends = dict(rows(profile, "SELECT name, end_ts FROM os_process WHERE id > 0"))
    assert ends["children"] <= ends["sleep"]


@pytest.mark.parametrize("installer", [install, install_as_if_on_old_glibc])
@pytest.mark.pitfall("reused-addresses")
def test_libraries_that_reuse_an_address(record, profile, program, work, installer):
    for name in ["first", "other"]:
        shutil.copy(program("plugin.c", "-shared", "-fPIC", f"-DWORK={name}"), work / name)
    command = [program("host.c", "-ldl"), "./first", "./other", "./other"]
    addresses = record(*command, tare=installer(work / "prefix")).stdout
    assert len(set(addresses.split())) == 1
    weights = stacks(profile)
    for name, milliseconds in [("first", 50), ("other", 100), ("set_up", 60)]:
        assert share(weights, name) == pytest.approx(milliseconds / 210, abs=0.12)
    assert_whole(profile)


@pytest.mark.pitfall("awkward-moments")
def test_constructors_of_libraries_are_sampled(record, profile, program):
    library = program("plugin.c", "-shared", "-fPIC", "-DWORK=first")
    record(program("host.c", "-ldl", "-Wl,--no-as-needed", str(library)))
    assert share(stacks(profile), "set_up") > 0.3
    assert_whole(profile)


@pytest.mark.parametrize(
    ("mode", "status"), [("urgent", 0), ("sleeps", 0), ("state", 42), ("own_profiler", 0)]
)
@pytest.mark.pitfall("interrupted-calls")
def test_the_program_sees_what_it_would_alone(record, profile, program, mode, status):
    binary = program("timer/harm.c", "-ldl")
    recorded = record(binary, mode, status=status)
    if mode == "sleeps" and "timer-old-kernel" in notes(profile):
        pytest.skip("this kernel interrupts sleeps")
    assert recorded.stdout == run(binary, mode, status=status).stdout
    assert samples(profile) > 100


def test_go_keeps_its_preemption_signal(record, profile, work):
    need("go")
    cache = {**os.environ, "GOCACHE": str(BUILD / "go-cache")}
    run("go", "build", "-o", work / "urgent", PROGRAMS / "timer" / "urgent.go", env=cache)
    assert record(work / "urgent").stdout == "preempted\n"
    assert share(stacks(profile), "main.forever") > 0.5


def test_the_users_preload_stays(record, profile, program):
    library = program("plugin.c", "-shared", "-fPIC", "-DWORK=first")
    shown = record("env", f"LD_PRELOAD={library}", "printenv", "LD_PRELOAD").stdout
    assert shown == f"{library}\n"
    assert share(stacks(profile), "set_up") > 0.3


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_programs_run(record, profile, program, sanitizer):
    binary = program("stacks.c", f"-fsanitize={sanitizer}")
    if run(binary, "nothing", status=None).returncode != 98:
        pytest.skip("the sanitizer does not work on this kernel")
    record(binary, "coroutine")
    assert share(stacks(profile), "leaf") > 0.5


@pytest.mark.parametrize("through_shell", [False, True])
@pytest.mark.parametrize(
    ("flags", "compiler", "topic"),
    [(["-static"], "gcc", "timer-static"), ([], "musl-gcc", "timer-libc")],
)
def test_a_program_without_the_agent_is_named(
    record, profile, program, flags, compiler, topic, through_shell
):
    command = [program("timer/children.c", *flags, compiler=compiler), "child"]
    if through_shell:
        command = ["sh", "-c", '"$@"; true', "sh", *command]
    assert record(*command).stdout == run(*command, cwd=profile.parent).stdout
    assert "no samples of children" in notes(profile)[topic]


def test_the_agent_is_idle_without_a_recorder(program):
    for compiler in ["gcc", "musl-gcc"]:
        binary = program("threads.c", compiler=compiler)
        stale = {"LD_PRELOAD": str(AGENT), "TARE_AGENT": f"1:/nonexistent:{AGENT}"}
        assert run(binary, "kinds", env=stale).stderr == ""


def test_an_installation_with_a_space_and_a_colon_in_its_path(record, profile, program, work):
    result = record("env", program("stacks.c"), "coroutine", tare=install(work / "a b:c"))
    assert "ld.so" not in result.stderr
    assert share(stacks(profile), "leaf") > 0.8


def test_a_pid_namespace(record, profile, program):
    flags = ["-Urpf", "--mount-proc"]
    need_namespaces(*flags)
    record("unshare", *flags, program("threads.c"), "kinds")
    assert share(stacks(profile), "named_by_maker") > 0.3
    (pid,) = rows(profile, "SELECT pid FROM os_process WHERE name = 'threads'")[0]
    assert 1 < pid < 5_000_000


def test_an_ipc_namespace_is_named(record, profile, program):
    need_namespaces("-Uri")
    record("unshare", "-Uri", program("stacks.c"), "coroutine")
    assert "no samples of stacks" in notes(profile)["timer-out-of-reach"]


def test_without_system_v_memory(profile, program):
    command = [TARE, *RECORD, "-o", profile, "--", "env", program("stacks.c"), "coroutine"]
    need("strace")
    refusal = ["-e", "trace=shmget", "-e", "inject=shmget:error=ENOSYS"]
    assert "INJECTED" in run("strace", *refusal, *command, env=without_leak_checks()).stderr
    assert share(stacks(profile), "leaf") > 0.8


@root_only
def test_a_program_that_root_runs_as_another_user(record, profile, program, work):
    need("setpriv")
    drop = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    record(*drop, program("stacks.c"), "coroutine", tare=install(work / "prefix"))
    assert share(stacks(profile), "leaf") > 0.8


@root_only
def test_a_set_uid_program_is_named(record, profile, work):
    binary = shutil.copy(shutil.which("printenv"), work)
    os.chown(binary, 65534, 65534)
    os.chmod(binary, 0o4755)
    assert record("env", "-i", binary).stdout == ""
    assert "no samples of printenv" in notes(profile)["timer-privileged"]


def test_a_stopped_recorder_costs_events_and_never_the_program(record, profile, program):
    record(program("threads.c"), "flood")
    assert stat(profile, "lost_events") > 0
    assert stat(profile, "skipped_records") == 0
    assert share(stacks(profile), "named_by_maker") * samples(profile) > 100


def test_scribbles_are_skipped(record, profile, program):
    assert record(program("timer/scribble.c")).stdout == "unharmed\n"
    assert stat(profile, "skipped_records") > 0
    assert value(profile, "SELECT complete FROM source") == 1


@pytest.mark.skipif(not Path("/proc/self/timers").exists(), reason="timers are not listed")
def test_timers_stop_when_tare_is_killed(profile, program):
    command = [TARE, *RECORD, "-o", profile, "--", program("timer/harm.c", "-ldl"), "outlive"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as recorder:
        assert recorder.stdout.readline() == "timers 1\n"
        recorder.kill()
        recorder.wait()
        assert recorder.stdout.read() == "timers 0\nchild\n"


def test_xz(record, profile, work):
    need("xz")
    data = os.urandom(400_000).hex().encode()
    (work / "data").write_bytes(data)
    record("xz", "-T2", "--block-size=200k", "data")
    assert run("xz", "-dc", work / "data.xz").stdout.encode() == data
    assert value(profile, "SELECT count(*) FROM thread_total WHERE weight >= 20") >= 2
    assert_whole(profile)


def test_python(record, profile):
    script = "import json; print(len(json.dumps([str(n) for n in range(1_000_000)])))"
    assert record(sys.executable, "-c", script).stdout == "9888890\n"
    assert share(stacks(profile), "Py_BytesMain") > 0.9
    assert_whole(profile)


def test_make(record, profile, work):
    need("make", "gcc")
    rule = f"gcc -O2 -D_GNU_SOURCE -I{PROGRAMS} -c $<"
    (work / "Makefile").write_text(f"all: subject.o stacks.o\n%.o: {PROGRAMS}/%.c\n\t{rule}\n")
    record("make", "-j2")
    compilers = """SELECT count(DISTINCT p.id) FROM thread_total
        JOIN os_thread t ON t.id = thread_id JOIN os_process p ON p.id = process_id
        JOIN os_process parent ON parent.id = p.parent_id
        WHERE p.name = 'cc1' AND parent.name = 'gcc'"""
    assert value(profile, compilers) == 2
    assert_whole(profile)


@pytest.mark.parametrize(
    "name", ["libtare-agent.so", "libtare-calls.so", "libtare-heap.so", "libtare-heap-calls.so"]
)
@pytest.mark.pitfall("same-library")
def test_the_agent_needs_little_of_libc_and_binds_at_once(name):
    agent = AGENT.with_name(name)
    need("readelf")
    dynamic = run("readelf", "-dW", agent).stdout
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.so", "ld-linux")) for name in needed)
    assert "BIND_NOW" in dynamic
    versions = run("readelf", "-VW", agent).stdout.split()
    minors = [int(word.split(".")[1]) for word in versions if word.startswith("GLIBC_2.")]
    assert max(minors) <= 17
