"""Python frames, on Debian's python3 and on each interpreter that TARE_PYTHONS names (with colons
between them)."""

import json
import os
import shutil
from collections import Counter
from functools import cache

import pytest
from harness import PROGRAMS, ROOT, line_of, need, rows, run, share, stacks, stat, tare, value
from recording import notes, samples, wait_until, x86_only

DEBIAN = "/usr/bin/python3"
PYTHONS = [DEBIAN, *filter(None, os.environ.get("TARE_PYTHONS", "").split(":"))]
SOURCE = PROGRAMS / "python" / "subject.py"
each_python = pytest.mark.parametrize("python", PYTHONS)

# From the root: the end of a function's name, and the comment on its line if it is Python.
NEST = [
    ("nest", "# in nest"),
    ("outer_task", "# in outer_task"),
    ("inner_task", "# in inner_task"),
    ("producer", "# in producer"),
    ("größe_数_𠮷", "# in the method"),
    ("call_back", None),
    ("called_back", "# in called_back"),
]

FRAMES_OF_CALLSITES = """
SELECT c.id, c.parent_id, f.name, s.source_file, s.line_number
FROM stack_profile_callsite c
JOIN stack_profile_frame f ON f.id = c.frame_id
LEFT JOIN stack_profile_symbol s ON s.symbol_set_id = f.symbol_set_id"""


@cache
def setting(python, name):
    script = f"import sysconfig; print(sysconfig.get_config_var('{name}') or '')"
    return run(python, "-c", script).stdout.strip()


@pytest.fixture(scope="session")
def subject(program, program_folder):
    """In a folder whose name is not ASCII."""
    script = program_folder / "pÿ 蟒" / "subject.py"
    script.parent.mkdir()
    shutil.copy(SOURCE, script)
    return [script, program("python/native.c", "-shared", "-fPIC")]


def stack_of(callsites, id):
    """The (name, file, line) of each frame, from the root."""
    stack = []
    while id is not None:
        id, *frame = callsites[id]
        stack.insert(0, tuple(frame))
    return stack


def stacks_through(profile, function):
    callsites = {id: rest for id, *rest in rows(profile, FRAMES_OF_CALLSITES)}
    return [stack_of(callsites, id) for id, row in callsites.items() if row[1] == function]


def assert_nest(stack, script, nest=NEST):
    known = [frame for frame in stack if frame[1] == str(script) or frame[0] == "call_back"]
    assert known[0][0] == "<module>"
    assert len(known) >= 2 + len(nest)
    for (name, _, line), (ending, comment) in zip(known[2:], nest, strict=False):
        assert name.endswith(ending)
        assert comment is None or line == line_of(SOURCE, comment)
    below = stack[stack.index(known[0]) :]
    assert not any((name or "").startswith(("_PyEval", "_PyObject")) for name, _, _ in below)


def assert_all_nest(profile, function, script):
    found = stacks_through(profile, function)
    assert found
    for stack in found:
        assert_nest(stack, script)


@each_python
def test_the_tables_agree_with_the_headers(python, work):
    need("gcc")
    headers = setting(python, "INCLUDEPY")
    folders = [ROOT / "src", headers, f"{headers}/internal", f"{headers}/internal/mimalloc"]
    sources = [PROGRAMS / "python" / "layout.c", ROOT / "src" / "python" / "layout.c"]
    run("gcc", *(f"-I{folder}" for folder in folders), *sources, "-o", work / "layout")
    fields = [line.split() for line in run(work / "layout").stdout.splitlines()]
    assert len(fields) > 25
    assert [field for field in fields if field[1] != field[2]] == []


@each_python
def test_each_instruction_has_the_line_that_python_gives_it(python, program):
    library = program("../../src/python/lines.c", "-shared", "-fPIC", f"-I{ROOT / 'src'}")
    assert int(run(python, PROGRAMS / "python" / "lines.py", library).stdout) > 5000


@each_python
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_cpu_stacks_have_python_frames_among_the_native_ones(recorder, subject, python, sampler):
    recorder(python, *subject, "spin", options=["--sampler", sampler])
    assert_all_nest(recorder.profile, "spin_even", subject[0])
    assert stat(recorder.profile, "skipped_records") == 0
    source = tare("report", "source", "repeat", recorder.profile).stdout
    assert "action()" in source


@each_python
def test_an_interpreter_in_a_shared_library(recorder, subject, program, python):
    folder, name = setting(python, "LIBDIR"), f"libpython{setting(python, 'LDVERSION')}.so.1.0"
    if python != DEBIAN and not os.path.exists(f"{folder}/{name}"):
        pytest.skip("it comes without one")
    host = program("python/embed.c", f"-L{folder}", f"-Wl,-rpath,{folder}", f"-l:{name}")
    environment = {**os.environ, "PYTHONHOME": setting(python, "prefix")}
    recorder(host, *subject, "spin", env=environment)
    assert_all_nest(recorder.profile, "spin_even", subject[0])


@each_python
def test_a_sample_has_the_python_frames_of_its_own_instant(recorder, subject, python):
    recorder(python, *subject, "turns", "0.4")
    callers = {
        (stack[-1], next(name for name in reversed(stack) if name in ("even", "odd", "take_turns")))
        for stack in stacks(recorder.profile)
        if stack[-1] in ("spin_even", "spin_odd")
    }
    assert callers and callers <= {("spin_even", "even"), ("spin_odd", "odd")}


@each_python
def test_heap_stacks_have_them(recorder, subject, python):
    recorder(python, *subject, "leak", options=["--heap=all"])
    assert_all_nest(recorder.profile, "leak", subject[0])
    leaked = stacks(recorder.profile, "--metric", "leaked")
    assert [size for stack, size in leaked.items() if stack[-1] == "leak"] == [123_456]


@each_python
def test_launch_stacks_have_them(recorder, subject, program, python):
    flags = ["-shared", "-fPIC", f"-I{ROOT / 'src'}", ROOT / "src" / "probes" / "plugin.c"]
    toy = {**os.environ, "TOY": str(program("devices/toy_plugin.c", *flags))}
    recorder(python, *subject, "launch", options=["--devices"], env=toy)
    [(stack, ns)] = stacks(recorder.profile, "--metric", "device").items()
    assert ns == 2000 and stack[-1] == "gemm"
    assert stack.index("launch") < stack.index("producer") < stack.index("call_back")


@each_python
def test_code_at_the_address_of_freed_code_has_its_own_names(recorder, subject, python):
    recorder(python, *subject, "reuse", options=["--heap=all"])
    leaked = """SELECT callsite_id, sum(size), sum(count) FROM heap_profile_allocation
                GROUP BY callsite_id"""
    callsites = {id: rest for id, *rest in rows(recorder.profile, FRAMES_OF_CALLSITES)}
    found = Counter()
    for id, size, count in rows(recorder.profile, leaked):
        if id in callsites and callsites[id][1] == "leak":
            made = next(f for f in reversed(stack_of(callsites, id)) if "made_" in (f[0] or ""))
            found[(*made, size / count)] += count
    assert found == {
        (f"made_{name}", f"made_{file}.py", line, 1_000_000 + name * 100 + file * 10 + line): 10
        for name in range(3)
        for file in range(2)
        for line in range(2, 6)
    }


@each_python
def test_deep_recursion_is_whole_up_to_the_limit(recorder, subject, python):
    recorder(python, *subject, "deep")
    deep = [stack for stack in stacks(recorder.profile) if "spin_even" in stack]
    assert deep and {stack.count("dive") for stack in deep} == {3000}
    assert all("go_deep" in stack and "[cut]" not in stack for stack in deep)


def test_recursion_past_the_limit_is_cut(recorder, subject):
    recorder(DEBIAN, *subject, "too-deep")
    deep = [stack for stack in stacks(recorder.profile) if "spin_even" in stack]
    assert deep and all(stack[:2] == ("[cut]", "dive") for stack in deep)


@each_python
def test_children_of_a_shell_and_of_multiprocessing(recorder, subject, python):
    recorder("sh", "-c", '"$@"; true', "sh", python, *subject, "children")
    spinning = [stack for stack in stacks(recorder.profile) if "spin_even" in stack]
    for worker in ["in_forked", "in_spawned", "in_thread"]:
        assert any(worker in stack for stack in spinning)
    assert all("repeat" in stack for stack in spinning)


@pytest.mark.parametrize(
    ("line", "has_agent"),
    [
        ("true", False),
        ("# python", False),
        ("./script.sh", False),
        ("./native", False),
        ("python3 -V", True),
        ('"${PYTHON}" -V', True),
        ("./wrapper", True),
        (". venv/bin/activate", True),
        ('"$HOME/unknown.sh"', True),
    ],
)
def test_a_script_gets_the_agent_only_if_it_may_run_python(recorder, line, has_agent):
    scripts = {
        "script.sh": f"#!/bin/sh\ncat /proc/self/maps; exit\n{line}\n",
        "native": "#!/bin/sh\nsleep 1\n",
        "wrapper": "#!/bin/sh\n./tool\n",
        "tool": "#!/usr/bin/env python3\n",
    }
    for name, text in scripts.items():
        (recorder.work / name).write_text(text)
        (recorder.work / name).chmod(0o755)
    assert ("libtare-agent" in recorder("./script.sh").stdout) == has_agent


@pytest.mark.parametrize(("ending", "waits"), [("", 1), (".start()", 0)])
def test_an_exit_is_not_drawn_out_under_daemon_threads(recorder, ending, waits):
    script = "import signal, threading; threading.Thread(target=signal.pause, daemon=True)"
    recorder(DEBIAN, "-c", script + ending, options=["--heap"])
    at_exit = "SELECT count(*) FROM memory_snapshot WHERE reason = 'exit'"
    assert value(recorder.profile, at_exit) == waits


@each_python
def test_an_exit_waits_for_a_heap_graph_only_where_daemon_threads_survive(recorder, python):
    script = "import signal, threading; threading.Thread(target=signal.pause, daemon=True)"
    recorder(python, "-c", f"{script}.start()", options=["--heap-graph", "-q"])
    has_graph = bool(rows(recorder.profile, "SELECT 1 FROM graph_object LIMIT 1"))
    assert has_graph == (setting(python, "VERSION") != "3.10")


def test_ldd_does_not_list_the_agent(recorder):
    listed = recorder("sh", "-c", "ldd /bin/true", options=["--python"]).stdout
    assert "libc.so" in listed and "libtare" not in listed


@pytest.mark.parametrize("way", ["exec", "late-child"])
def test_a_program_that_follows_python_is_sampled_as_ever(recorder, subject, way):
    """By then the clock of perf events has been stopped."""
    in_shell = "SELECT count(*) FROM stack_profile_frame f JOIN stack_profile_mapping m"
    in_shell += " ON m.id = f.mapping WHERE m.name GLOB '*/*sh'"
    with recorder.start_recording(DEBIAN, *subject, way, "0.35") as process:
        try:
            wait_until(lambda: value(recorder.profile, in_shell) > 20)
        finally:
            (recorder.work / "stop").touch()
        process.communicate()


def test_system_time_counts_once_and_for_its_caller(recorder, subject):
    recorder(DEBIAN, *subject, "kernel", "0.4")
    profile = recorder.profile
    assert share(stacks(profile), "use_kernel") > 0.6
    cpu_ms = (stat(profile, "user_ns") + stat(profile, "system_ns")) / 1e6
    assert samples(profile) < 1.4 * cpu_ms


@each_python
def test_daemon_threads_may_run_on_as_the_interpreter_ends(recorder, subject, python):
    result = recorder(python, *subject, "daemons", options=["--heap=4096", "-q"])
    assert result.stdout == ""
    allocating = stacks(recorder.profile, "--metric", "alloc")
    assert any(stack.count("dive") == 300 for stack in allocating if "churn_for_ever" in stack)


@each_python
def test_wait_stacks_have_them(recorder, subject, python):
    with recorder.start_recording(python, *subject, "wait", options=["--off-cpu"]) as process:
        wait_until(lambda: stacks_through(recorder.profile, "await_input"))
        process.communicate()
    found = stacks_through(recorder.profile, "await_input")
    # A look from outside has too few registers to get through all native code.
    python_alone = [frame for frame in NEST if frame[0] != "call_back"]
    for stack in found:
        assert_nest(stack, subject[0], NEST if stack[0][0] == "_start" else python_alone)


def gil_waits(profile):
    result = tare("export", "--to", "folded", "--metric", "off-cpu", profile, status=None)
    return [line for line in result.stdout.splitlines() if ";[wait: GIL] " in line]


@each_python
@pytest.mark.parametrize("way", ["launched", "attached"])
def test_waiting_for_the_gil_is_named(recorder, subject, python, way):
    if setting(python, "Py_GIL_DISABLED"):
        pytest.skip("it has no GIL")
    profile = recorder.profile
    if way == "launched":
        with recorder.start_recording(python, *subject, "gil", options=["--off-cpu"]) as process:
            wait_until(lambda: any("wants_gil" in line for line in gil_waits(profile)))
            process.communicate()
    else:
        with recorder.start(python, *subject, "gil") as process:
            attach = [recorder.tare, "record", "--off-cpu", "--duration", "0.2", "-p", process.pid]
            wait_until(lambda: recorder.run(*attach) and gil_waits(profile))
    assert any("wants_gil" in line for line in gil_waits(profile))
    assert not any("await_input" in line for line in gil_waits(profile))
    report = json.loads(tare("report", "waits", "--json", profile).stdout)
    assert "GIL" in {row["state"] for row in report}


def dump(recorder, pid, *options):
    frames = json.loads(recorder.run(recorder.tare, "stacks", "--json", *options, "-p", pid).stdout)
    return [(frame["function"], frame["file"], frame["line"]) for frame in reversed(frames)]


@each_python
def test_tare_stacks_shows_them(recorder, subject, python):
    with recorder.start(python, *subject, "wait") as process:
        assert_nest(dump(recorder, process.pid), subject[0])
        plain = [name for name, _, _ in dump(recorder, process.pid, "--no-python")]
        assert "call_back" in plain and "nest" not in plain
        full = [name for name, _, _ in dump(recorder, process.pid, "--python=full")]
        assert "nest" in full and [name for name in full if name in plain] == plain


def test_a_flag_turns_them_off_and_another_keeps_the_interpreter(recorder, subject):
    def spinning(option):
        recorder(DEBIAN, *subject, "spin", options=[option])
        return [stack for stack in stacks(recorder.profile) if "spin_even" in stack]

    plain = spinning("--no-python")
    assert plain and all("_PyEval_EvalFrameDefault" in s and "nest" not in s for s in plain)
    assert stat(recorder.profile, "unread_python_samples") == 0
    full = spinning("--python=full")
    assert full and all("_PyEval_EvalFrameDefault" in s[s.index("nest") :] for s in full)
    wrong = recorder("true", options=["--python", "--no-python"], status=2)
    assert "exclude each other" in wrong.stderr


@x86_only
def test_native_code_that_cannot_be_unwound_stays_under_its_python_frames(recorder, subject):
    recorder(DEBIAN, *subject, "lost")
    lost = [stack for stack in stacks(recorder.profile) if stack[-1] == "spin_lost"]
    assert any(stack[0] == "_start" and stack[-2] == "[cut]" for stack in lost)
    assert all("repeat" in stack for stack in lost)
    assert stat(recorder.profile, "cut_stacks") > 0


@each_python
def test_an_attached_process_is_read_from_outside(recorder, subject, python):
    def read_stacks():
        recorder.run(recorder.tare, "record", "--duration", "0.3", "-p", process.pid)
        found = stacks_through(recorder.profile, "spin_even")
        return [stack for stack in found if any(frame[0] == "serve" for frame in stack)]

    with recorder.start(python, *subject, "serve") as process:
        wait_until(read_stacks)
    names = [[frame[0] for frame in stack] for stack in stacks_through(recorder.profile, "spin")]
    assert all(stack.index("inner_task") < stack.index("spin") for stack in names)
    assert "from outside" in notes(recorder.profile)["python"]
    # The first sample is the one that shows that it is Python.
    assert stat(recorder.profile, "unread_python_samples") > 0


def test_python_that_was_not_foreseen_is_exact_with_a_flag(recorder, subject):
    hidden = {**os.environ, "A": DEBIAN, "B": str(subject[0]), "C": str(subject[1])}
    command = ["sh", "-c", '"$A" "$B" "$C" spin']
    recorder(*command, env=hidden)
    assert stat(recorder.profile, "unread_python_samples") > 0
    recorder(*command, env=hidden, options=["--python"])
    assert "python" not in notes(recorder.profile)
    assert_all_nest(recorder.profile, "spin_even", subject[0])


def test_an_unknown_version_gets_one_line_and_native_stacks(recorder, program):
    impostor = program("python/impostor.c", "-rdynamic")
    told = [line for line in recorder(impostor).stderr.splitlines() if "Python" in line]
    assert len(told) == 1 and "Python 3.99" in told[0]
    assert any("main" in stack for stack in stacks(recorder.profile))
    with recorder.start(impostor) as process:
        result = recorder.run(recorder.tare, "stacks", "-p", process.pid)
    assert "main" in result.stdout and "Python 3.99" in result.stderr
