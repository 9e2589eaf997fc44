"""The stacks of a recording are the program's true ones."""

import os
import shutil
import struct

import pytest
from harness import ROOT, need, rows, run, share, stacks, stat, value
from recording import need_namespaces, notes, of_user_code, root_only, samples, wait_until, x86_only
from workloads import WORKLOADS

EXACT = "-DEXACT_CLOCK"  # perf events, unlike timers, do not go by the tick
NO_TABLES = ["-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


def user_stacks(recorder):
    return of_user_code(stacks(recorder.profile))


def passes_through(*names):
    def test(stack):
        remaining = iter(stack)
        return all(name in remaining for name in names)

    return test


def test_shares_are_true(recorder, program):
    summary = recorder(program("stacks.c", EXACT), "shares").stderr
    weights = user_stacks(recorder)
    for name, truth in [("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1)]:
        chain = passes_through("_start", "main", "shares", name, "leaf")
        assert share(weights, chain) == pytest.approx(truth, abs=0.05)
    assert samples(recorder.profile) == pytest.approx(2000, rel=0.2)
    assert "spin" in summary and "work.h" in summary


@pytest.mark.parametrize(
    ("mode", "chain"),
    [
        ("in_handler", ["main", "in_handler", "__restore_rt", "on_signal", "leaf"]),
        ("in_vdso", ["main", "in_vdso"]),
        ("in_coroutine", ["__start_context", "coroutine", "leaf"]),
        pytest.param("under_generated_code", ["main", "[anon]", "leaf"], marks=x86_only),
    ],
)
def test_hard_stacks(recorder, program, mode, chain):
    recorder(program("stacks.c", EXACT), mode)
    assert share(user_stacks(recorder), passes_through(*chain)) > 0.6


@pytest.mark.parametrize(
    "flags",
    [
        ["-static"],
        ["-no-pie"],
        ["-fno-asynchronous-unwind-tables"],
        [*NO_TABLES, "-fno-omit-frame-pointer"],
        ["-Wl,--no-eh-frame-hdr"],
    ],
    ids=" ".join,
)
def test_kinds_of_build(recorder, program, flags):
    recorder(program("stacks.c", EXACT, *flags), "in_handler")
    chain = passes_through("_start", "main", "in_handler", "on_signal", "leaf")
    assert share(user_stacks(recorder), chain) > 0.6


def test_code_with_neither_tables_nor_frame_pointers_is_marked(recorder, program):
    recorder(program("threads.c", *NO_TABLES), "kinds")
    is_honest = share(user_stacks(recorder), lambda s: s[0] == "[cut]" or "start_thread" in s)
    assert is_honest > 0.9


def test_a_musl_program(recorder, program):
    recorder(program("deep.c", "-static", compiler="musl-gcc"), 0.2, 4, 1000)
    assert share(user_stacks(recorder), passes_through("main", "take_turns", "descend")) > 0.9


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_plt_stubs(recorder, program, linker):
    need(f"ld.{linker}")
    recorder(program("plt.c", "-fno-builtin", f"-fuse-ld={linker}"))
    weights = user_stacks(recorder)
    assert share(weights, passes_through("_start", "main", "through_stub")) > 0.95
    assert all(s[-3:-1] == ("main", "through_stub") for s in weights if s[-1] == "labs@plt")


@x86_only
@pytest.mark.pitfall("deep-stacks")
def test_a_stack_that_cannot_be_finished_is_marked(recorder, program):
    result = recorder(program("stacks.c", EXACT), "with_wild_frame_pointer")
    assert share(user_stacks(recorder), lambda stack: stack[0] == "[cut]") > 0.7
    marked = value(recorder.profile, "SELECT count(unwind_error) FROM perf_sample")
    assert marked == stat(recorder.profile, "cut_stacks") > 100
    assert "could not be finished" in result.stderr


@pytest.mark.parametrize(("kib", "shape"), [(40, ""), (200, ""), (200, "thread"), (200, "sparse")])
@pytest.mark.pitfall("deep-stacks")
def test_deep_stacks_have_their_true_callers(recorder, program, kib, shape):
    recorder(program("deep.c"), 0.1, kib, 250_000, shape)
    weights = user_stacks(recorder)
    leaves = {s: n for s, n in weights.items() if any(f.startswith("leaf_") for f in s)}

    def is_true(stack):
        letter = next(name for name in stack if name.startswith("leaf_"))[-1]
        depth = 0 if shape == "sparse" else kib
        return f"caller_{letter}" in stack and stack.count("descend") == depth

    # A busy machine leaves more of them cut, but never makes them wrong.
    assert share(leaves, is_true) > 0.5
    assert share(leaves, lambda stack: is_true(stack) or stack[0] == "[cut]") > 0.99
    assert (stat(recorder.profile, "joined_stacks") > 0) == (kib > 64)


@pytest.mark.pitfall("reused-addresses")
def test_libraries_that_reuse_an_address(recorder, program, work):
    for name in ["first", "other"]:
        shutil.copy(program("plugin.c", EXACT, "-shared", "-fPIC", f"-DWORK={name}"), work / name)
    addresses = recorder(program("host.c", "-ldl"), "./first", "./other", "./other").stdout
    assert len(set(addresses.split())) == 1
    for name, milliseconds in [("first", 50), ("other", 100), ("set_up", 60)]:
        found = share(user_stacks(recorder), passes_through("main", name))
        assert found == pytest.approx(milliseconds / 210, abs=0.12)


def test_a_program_that_is_replaced_while_it_runs(recorder, program, work):
    shutil.copy(program("subject.c"), work / "subject")
    recorder("./subject", "unlinked")
    assert (work / "subject").read_text() == "not the program"
    assert share(user_stacks(recorder), passes_through("main", "unlinked", "spin")) > 0.9


def test_a_library_that_was_deleted_before_the_attach(recorder, program, work):
    shutil.copy(program("plugin.c", EXACT, "-shared", "-fPIC", "-DWORK=first"), work / "gone.so")
    script = """if True:
        import ctypes, os
        library = ctypes.CDLL("./gone.so")
        os.unlink("gone.so")
        ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1))  # PR_SET_PTRACER_ANY
        print("ready", flush=True)
        while True:
            library.run()"""
    with recorder.start("/usr/bin/python3", "-c", script) as process:
        recorder.run(recorder.tare, "record", "-p", process.pid, "--duration", "0.4")
    assert share(user_stacks(recorder), passes_through("Py_BytesMain", "run")) > 0.8


def test_temporary_libraries_of_one_name(recorder, program):
    script = """if True:
        import _ctypes, ctypes, os, shutil, sys
        for source in sys.argv[1:]:
            library = ctypes.CDLL(shutil.copy(source, "./temporary.so"))
            os.unlink("temporary.so")
            for _ in range(6):
                library.run()
            _ctypes.dlclose(library._handle)"""
    flags = [EXACT, "-shared", "-fPIC"]
    libraries = [program("plugin.c", *flags, f"-DWORK={name}") for name in ["first", "other"]]
    recorder("/usr/bin/python3", "-c", script, *libraries)
    ids = rows(recorder.profile, "SELECT build_id FROM mapping WHERE path LIKE '%temporary.so'")
    assert len(set(ids) - {("",)}) == 2


def test_a_binary_overwritten_in_place_never_lends_its_names(recorder, program):
    one, other = (program(name, "-Wl,--build-id=none") for name in ["subject.c", "plt.c"])
    recorder("sh", "-c", f"sleep 1.3; cp {one} t; ./t late; cp {other} t")
    names = {name for stack in user_stacks(recorder) for name in stack}
    assert "through_stub" not in names
    assert "late" in names or "overwritten" in str(notes(recorder.profile))


def test_binaries_that_nothing_maps_are_closed_and_keep_their_frames(recorder, program):
    subject = program("subject.c")
    script = f"{subject} late; echo ready; read line; {subject} late"
    with recorder.start_recording("sh", "-c", script) as process:
        wait_until(
            lambda: (
                str(subject) not in run("ls", "-l", f"/proc/{process.pid}/fd", status=None).stdout
            )
        )
        process.communicate()
    assert value(recorder.profile, "SELECT count(*) FROM mapping WHERE path = ?", str(subject)) == 1
    assert share(user_stacks(recorder), "late") * samples(recorder.profile) > 150


@pytest.mark.pitfall("mount-namespaces")
def test_another_mount_namespace(recorder, program, work):
    need_namespaces("-Urm")
    shutil.copy(program("plt.c"), work / "app")
    script = f"mount --bind {program('subject.c')} app && exec ./app killed"
    recorder("unshare", "-Urm", "sh", "-c", script, status=137, user=None, group=None)
    assert share(user_stacks(recorder), passes_through("main", "killed")) > 0.8


@pytest.mark.parametrize("section", [".eh_frame", ".debug_info", ".symtab"])
def test_a_corrupt_section(recorder, program, work, section):
    binary = work / "damaged"
    shutil.copy(program("subject.c"), binary)
    fields = run("readelf", "-SW", binary).stdout.split(f"] {section} ")[1].split()
    with open(binary, "r+b") as file:
        file.seek(int(fields[2], 16))
        file.write(struct.pack("<I", 0xDEADBEEF) * (int(fields[3], 16) // 4))
    recorder(binary, "late")
    assert samples(recorder.profile) > 50
    if section != ".symtab":
        assert any("damaged" in text for text in notes(recorder.profile).values())
    assert share(user_stacks(recorder), "late") > 0.8


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
@pytest.mark.pitfall("generated-code")
def test_javascript(recorder, work, flag):
    need("node")
    (work / "hot.js").write_text(
        "function hot(n) { let t = 0; while (n--) t = (t * 31 + n) % 1000003; return t; }\n"
        "for (let i = 0; i < 600; i++) hot(100000);\n"
        "console.log(process.pid);\n"
    )
    pid = recorder("node", flag, "hot.js").stdout.strip()
    if flag == "--perf-basic-prof":
        os.unlink(f"/tmp/perf-{pid}.map")
    in_hot = share(user_stacks(recorder), lambda s: "_start" in s and "hot" in s[-1])
    assert in_hot > 0.4


def test_system_time_is_counted_without_kernel_frames(recorder, program):
    result = recorder(program("stacks.c", EXACT), "in_kernel")
    if stat(recorder.profile, "deduced_samples") == 0:
        pytest.skip("this user may sample the kernel")
    assert share(stacks(recorder.profile), "[kernel]") > 0.8
    assert samples(recorder.profile) == pytest.approx(300, rel=0.25)
    assert stat(recorder.profile, "system_ns") == pytest.approx(0.3e9, rel=0.25)
    assert value(recorder.profile, "SELECT count(*) FROM perf_sample WHERE utid = 0") == 0
    assert "system time" in result.stderr


@root_only
def test_kernel_frames(recorder, program):
    recorder(program("stacks.c", EXACT), "in_kernel", user=0, group=0)
    chain = passes_through("main", "in_kernel", "read", "vfs_read")
    assert share(stacks(recorder.profile), chain) > 0.7
    modes = dict(rows(recorder.profile, "SELECT cpu_mode, count(*) FROM perf_sample GROUP BY 1"))
    assert modes["kernel"] > 4 * modes.get("user", 0)
    assert stat(recorder.profile, "deduced_samples") == 0


@pytest.mark.parametrize(
    ("name", "tool", "function"),
    [
        ("sqlite3", "sqlite3", "sqlite3_step"),
        ("python3", "/usr/bin/python3", "Py_BytesMain"),
        ("xz", "xz", "lzma_code"),
        ("bwa", "bwa", None),
        ("make", "make", "toplev::main"),
        ("rust", "rustc", "index::build_index"),
        ("go", "go", "main.buildIndex"),
    ],
)
def test_real_programs(recorder, work, name, tool, function):
    need(tool)
    # The build reads this checkout, which may be closed to other users.
    as_owner = {"user": None, "group": None} if name == "make" else {}
    command = WORKLOADS[name](work, 0.5)
    assert recorder(*command, **as_owner).stdout == recorder.run(*command, **as_owner).stdout
    weights = user_stacks(recorder)
    assert share(weights, lambda stack: stack[0] != "[cut]") > 0.97
    assert function is None or share(weights, function) > 0.4


@pytest.mark.parametrize("machine", ["native", "aarch64"])
@pytest.mark.parametrize("tables", [True, False])
def test_the_unwinder_at_arbitrary_instructions(program, machine, tables):
    flags = [f"-I{ROOT / 'src'}", "-rdynamic", *map(str, (ROOT / "src" / "unwind").glob("*.c"))]
    flags += [] if tables else [*NO_TABLES, "-fno-omit-frame-pointer"]
    command = [program("self_unwind.c", *flags)] if machine == "native" else None
    if machine == "aarch64":
        need("qemu-aarch64")
        flags.append("-mbranch-protection=standard")
        binary = program("self_unwind.c", *flags, compiler="aarch64-linux-gnu-gcc")
        command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", binary]
    walks = [line.split() for line in run(*command, "check" * tables).stdout.splitlines()]
    chain = ["tiny_leaf", "with_alloca", "over_aligned", "outer", "main"]
    true = [
        walk
        for walk in walks
        if walk[-1] == "complete"
        and any(walk[2 : walk.index("main") + 1] == chain[i:] for i in range(4) if "main" in walk)
    ]
    # The first signal may come before the loop. Frame pointers cannot show the caller at every
    # instruction of a prologue.
    assert not any(walk[-1] == "differs" for walk in walks)
    assert len(true) >= len(walks) * (0.97 if tables else 0.5) > 0, [
        w for w in walks if w not in true
    ]
    assert len({walk[2] for walk in true}) >= 2
