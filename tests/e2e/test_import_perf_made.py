"""What the perf at hand cannot write: other machines' files, old and new ones, and bad ones."""

import gzip
import os
import random

import made_perf as made
import pytest
from harness import need, rows, stacks, stat, tare, value
from made_perf import IN_KERNEL, IN_USER, KERNEL, Event, Recording

TEXT = 0xFFFFFFFF81000000
LEAF = """SELECT ts, pid, path, rel_pc FROM sample s JOIN callsite c ON c.id = s.callsite_id
          JOIN frame f ON f.id = c.frame_id JOIN mapping m ON m.id = f.mapping_id
          JOIN os_thread t ON t.id = thread_id JOIN os_process p ON p.id = t.process_id
          ORDER BY s.id"""


@pytest.fixture
def load(work):
    def load(content, status=0):
        (work / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        result = tare("import", "-o", work / "profile.tare", work / "input", status=status)
        return result.stderr if status else work / "profile.tare"

    return load


def weights(profile):
    sql = "SELECT name, sum(weight) FROM sample JOIN metric m ON m.id = metric_id GROUP BY m.id"
    return dict(rows(profile, sql))


def story(**options):
    """A parent forks, maps something else over its code, and its child execs."""
    recording = Recording(Event(), Event("instructions:u", config=1), **options)
    recording.comm(1, 10, "parent")
    recording.map(2, 10, 0x1000, 0x1000, "/absent/old", offset=0x4000)
    recording.build_id("/absent/old", "ab" * 16)
    recording.fork(3, 11, 10)
    recording.map(4, 10, 0x1000, 0x1000, "/absent/new")
    recording.sample(5, 10, [IN_USER, 0x1010, 0x1021], period=7)
    recording.sample(6, 11, [IN_USER, 0x1010], period=20, event=1)
    recording.comm(7, 11, "child", is_exec=True)
    recording.sample(8, 11, [IN_USER, 0x1010], period=30, event=1)
    recording.sideband(2, recording.pack("QQ", 100, 5), 9)
    random.Random(1).shuffle(recording.records)
    return recording


def check_story(profile):
    assert rows(profile, LEAF) == [
        (5, 10, "/absent/new", 0x10),
        (6, 11, "/absent/old", 0x4010),
        (8, 11, "[unknown]", 0x1010),
    ]
    assert weights(profile) == {"cycles": 7, "instructions": 50}
    assert ("[new+0x20]", "[new+0x10]") in stacks(profile)
    assert rows(profile, "SELECT DISTINCT cpu FROM perf_sample") == [(3,)]
    assert rows(profile, "SELECT name, parent_upid FROM process WHERE upid") == [
        ("parent", None),
        ("child", 1),
    ]
    assert value(profile, "SELECT build_id FROM mapping WHERE path = '/absent/old'") == "ab" * 16
    assert (stat(profile, "lost_events"), stat(profile, "skipped_records")) == (5, 0)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("attr_size", "extra", "compression"),
    [(64, 0, None), (96, made.ADDR | made.STREAM_ID | made.RAW, 81), (400, made.IDENTIFIER, 83)],
)
def test_each_layout_tells_the_same_story(load, order, attr_size, extra, compression):
    need("zstd")
    recording = story(order=order, attr_size=attr_size, fields=made.USUAL | extra)
    if compression:
        recording.compress(compression)
    check_story(load(recording.as_file()))
    check_story(load(recording.as_pipe()))
    check_story(load(gzip.compress(recording.as_file(attrs_last=True))))


def test_a_file_cut_anywhere_gives_what_was_whole(load):
    recording = Recording()
    sizes = {len(recording.sample(time, 1, [0x1000])) for time in range(10)}
    pipe, file = recording.as_pipe(), recording.as_file()
    for content in [pipe, file]:
        start = content.index(recording.records[0])
        for kept in [3, 100, 601]:
            profile = load(content[: start + kept])
            assert value(profile, "SELECT count(*) FROM perf_sample") == kept // min(sizes)
            assert stat(profile, "skipped_records") == 1
    assert "cut short" in tare("report", load(file[:-9])).stderr
    assert "cut short" in load(file[:60], status=1)


def test_unknown_and_malformed_records_are_counted(load):
    recording = Recording(Event(), Event("other"))
    recording.add(55, b"from the future")
    recording.add(9, recording.sample(1, 1, [0x1000])[8:-16] + recording.pack("Q", 2**61))
    recording.sample(2, 1, [0x1000], event=9)
    recording.add(10, bytes(8))
    recording.records.append(recording.frame(71, recording.pack("Q", 24) + bytes(32)) + bytes(24))
    recording.sample(3, 1, [0x1000])
    profile = load(recording.as_file())
    assert [row[0] for row in rows(profile, LEAF)] == [1, 3]
    assert stat(profile, "skipped_records") == 4
    assert "its type, 55, is unknown" in tare("report", profile).stderr


def test_lies_and_bombs_are_refused(load):
    need("zstd")
    recording = Recording()
    recording.records = [recording.pack("IHH", 9, 0, 4)]
    assert "record at byte 256 is shorter than its own header" in load(recording.as_file(), 1)
    recording.records = [recording.pack("IHH", 9, 0, 16)]
    assert "runs past the end of the data" in load(recording.as_file(), 1)
    for field in [16, 24, 32, 40, 48]:
        content = bytearray(story().as_file())
        content[field : field + 8] = b"\xf0" * 8
        assert "damaged" in load(content, 1)
    recording.records = [recording.frame(81, b"not zstd at all")]
    assert "compressed data at byte" in load(recording.as_pipe(), 1)
    for record, count in [
        (recording.frame(68, b""), 10**6),
        (recording.frame(8, bytes(65000)), 2000),
    ]:
        recording.records = [record] * count
        recording.compress(step=60000)
        assert "expands more than" in load(recording.as_pipe(), 1)
    recording = Recording()
    for time in range(3):
        recording.sample(time, 1, [0x1000], period=2**62)
    assert "more than 64 bits hold" in load(recording.as_file(), 1)


def test_a_moved_kernel_is_named_from_perfs_cache(load, work, monkeypatch):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(work))
    (work / ".build-id" / "cd" / ("cd" * 19)).mkdir(parents=True)
    symbols = [(0, "_text"), (0x100, "outer"), (0x200, "inner"), (0x300, "_etext")]
    lines = "".join(f"{TEXT + offset:x} T {name}\n" for offset, name in symbols)
    (work / ".build-id" / "cd" / ("cd" * 19) / "kallsyms").write_text(lines)
    base, module, program = TEXT + 0x200000, 0xFFFFFFFFC0000000, 0xFFFFFFFFC1000000
    recording = Recording()
    recording.map(0, -1, base, 0x1000, "[kernel.kallsyms]_text", offset=base, misc=KERNEL)
    recording.map(0, -1, module, 0x1000, "/lib/modules/6/snd-hda.ko.xz", misc=KERNEL)
    recording.sideband(17, recording.pack("QIHH", program, 64, 1, 0) + b"bpf_prog_x\0", 0)
    recording.build_id("[kernel.kallsyms]", "cd" * 20, misc=KERNEL)
    # The outer function ends with its call.
    chain = [IN_KERNEL, program, module + 9, base + 0x210, base + 0x200, IN_USER, 0x1000]
    recording.sample(1, 1, chain, misc=KERNEL)
    stack = ("[unknown]", "outer", "inner", "[snd_hda]", "bpf_prog_x")
    assert stacks(load(recording.as_file())) == {stack: 1000}


def test_generated_code_is_named_from_a_perf_map(load):
    pid = 2**30 + os.getpid()  # no process has it
    recording = Recording()
    recording.map(1, pid, 0x7000, 0x1000, "//anon")
    recording.sample(2, pid, [IN_USER, 0x7010, 0x7110, 0x7800])
    with open(f"/tmp/perf-{pid}.map", "x") as perf_map:
        try:
            print("7000 100 JS:*hot a.js:3\n7100 100 JS:~caller a.js:9", file=perf_map, flush=True)
            [stack] = stacks(load(recording.as_file()))
        finally:
            os.unlink(perf_map.name)
    assert stack[0] == "[jit]" and "caller" in stack[1] and "hot" in stack[2]


def test_foreign_dwarf_stacks_say_so(load):
    fields = made.USUAL | made.REGISTERS | made.STACK
    recording = Recording(Event(registers=2**32 - 1), fields=fields, machine="riscv64")
    recording.map(1, 1, 0x1000, 0x1000, "/absent/program")
    rest = recording.pack("33Q", 2, *[0x1010] * 32) + recording.pack("Q64xQ", 64, 64)
    recording.sample(2, 1, [0x1010], rest=rest)
    profile = load(recording.as_file())
    assert stacks(profile) == {("[cut]", "[program+0x10]"): 1000}
    assert "DWARF stacks of riscv64" in tare("report", profile).stderr


def test_deferred_callchains_join_their_samples(load):
    deferred = 2**64 - 640
    recording = Recording()
    recording.map(1, 1, 0x1000, 0x1000, "/absent/a")
    for time, cookie in [(2, 7), (3, 7), (5, 8)]:
        recording.sample(time, 1, [IN_KERNEL, TEXT, deferred, cookie], misc=KERNEL)
    recording.sideband(22, recording.pack("4Q", 7, 2, 0x1010, 0x1021), 4)
    profile = load(recording.as_file())
    assert stacks(profile) == {
        ("[a+0x20]", "[a+0x10]", "[kernel]"): 2000,
        ("[cut]", "[unknown]", "[kernel]"): 1000,
    }
    assert (stat(profile, "cut_stacks"), stat(profile, "skipped_records")) == (1, 0)


def test_stacks_at_the_kernels_limit_get_a_warning(load):
    recording = Recording()
    for depth in [127, 126, 127]:
        recording.sample(1, 1, [IN_USER, *[0x1000] * depth])
    assert (
        "2 of 3 stacks end at the kernel's limit"
        in tare("report", load(recording.as_file())).stderr
    )


def test_the_parts_of_a_recording_with_threads_are_read(load, work):
    recording = story()
    parts, recording.records = recording.records[1:], recording.records[:1]
    features = recording.features() | {24: recording.pack("Q", 1)}
    recording.features = lambda: features
    assert "only the head" in load(recording.as_file(), status=1)
    for number in range(2):
        (work / f"input.{number}").write_bytes(b"".join(parts[number::2]))
    check_story(load(recording.as_file()))


@pytest.mark.parametrize(
    ("periods", "expected"),
    [([150_000, 50_000, 50_000], {"cpu": 5}), ([50_000, 70_000], {"cpu-clock": 120_000})],
)
def test_a_clock_counts_periods_if_it_is_steady(load, periods, expected):
    recording = Recording(Event("cpu-clock:u", type=1))
    for period in periods:
        recording.sample(1, 1, [0x1000], period=period)
    assert weights(load(recording.as_file())) == expected


def test_groups_weigh_what_each_counter_gained(load):
    group = {"read_format": 1 | 4 | 8}
    events = Event("cycles:u", **group), Event("cycles:k", **group)
    recording = Recording(*events, fields=made.USUAL | made.READ)
    for time, (first, second) in enumerate([(10, 0), (25, 4), (45, 5)]):
        recording.sample(
            time, 1, [0x1000], counts=recording.pack("6Q", 2, 9, first, 100, second, 101)
        )
    assert weights(load(recording.as_file())) == {"cycles:u": 45, "cycles:k": 5}


def test_the_processors_call_stack_gives_callers(load):
    recording = Recording(Event(branch_type=1 << 11 | 1 << 17), fields=made.USUAL | made.BRANCHES)
    recording.map(1, 1, 0x1000, 0x1000, "/absent/a")
    calls = recording.pack("8Q", 2, 31, 0x1200, 0x1000, 0, 0x1300, 0x11F0, 0)
    recording.sample(2, 1, [0x1010], rest=calls)
    assert list(stacks(load(recording.as_file()))) == [("[a+0x300]", "[a+0x200]", "[a+0x10]")]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a b 2 7/8 [003] 9007199.254740993: 5 cycles:u: ", ("a b 2", 8, 3, 9007199254740993, 5)),
        ("tmux: server  -1 12.000001: cycles: ", ("tmux: server", -1, None, 12000001000, 1)),
        (
            "kworker/0:1 9 [000] 1.500000: sched:sched_switch: a=1 (b)",
            ("kworker/0:1", 9, 0, 15e8, 1),
        ),
        ("java 1234 cycles: ", ("java", 1234, None, None, 1)),
        ("java 1234 77 cycles: ", ("java", 1234, None, None, 77)),
        ("      1500 cycles: ", (None, 0, None, None, 1500)),
        ("      1500 ", (None, 0, None, None, 1500)),
        ("java       1500 ", ("java", 0, None, None, 1500)),
        (" 1234 ", (None, 1234, None, None, 1)),
        ("#odd 5 K 2.000000: 9 cycles:", ("#odd", 5, None, 2e9, 9)),
        ("  2.000000: cycles:", (None, 0, None, 2e9, 1)),
        ("my name 4/5", ("my name", 5, None, None, 1)),
        ("", (None, 0, None, None, 1)),
    ],
)
def test_first_lines(load, line, expected):
    profile = load(f"{line}\n\t            10 leaf\n\t            20 main\n\n" * 2)
    sql = "SELECT name, tid, cpu, ts, weight FROM sample JOIN os_thread t ON t.id = thread_id"
    assert rows(profile, sql) == [expected] * 2
    assert list(stacks(profile)) == [("main", "leaf")] and stat(profile, "skipped_records") == 0


@pytest.mark.parametrize(
    ("start", "end", "weight"),
    [
        ("", "", 2),
        ("              dd ", " (/bin/dd)", 2),
        ("  123 ", " (/bin/dd)", 2),
        ("              dd   123/123          50 ", "", 100),
        ("cycles: ", "", 2),
        ("    1.000000:         50 ", "", 100),
        ("dd 1 1.000000: 50 faults:     7f412c4ca5d8 [unknown] (//anon)", " (/bin/dd)", 100),
        ("dd 1 1.000000: 50 cycles: ", "+0x3 (/bin/dd) insn: 48 83", 100),
        ("dd 1 1.000000: 50 cycles: ", " ABI:2    AX:0x0 \n|21       case 1: x", 100),
        ("dd 1 1.000000: 50 cycles: ", " (/bin/dd) 0x401130/0x401100/P/-/-/0 ", 100),
        ("dd 1 1.000000: raw_syscalls:sys_enter: NR 0 (3, 7ffe, 0)", " (/bin/dd)", 2),
    ],
)
def test_samples_of_one_line(load, start, end, weight):
    profile = load(f"{start} {0x401136:16x} leaf{end}\n" * 2)
    assert stacks(profile) == {("leaf",): weight} and stat(profile, "skipped_records") == 0


@pytest.mark.parametrize("indent", ["", "    "])
def test_a_pasted_text_keeps_its_frames_and_names(load, indent):
    frames = f"{indent}4011a6 leaf (/a)\n{indent}401136 RegExp: x (/tmp/perf-7.map)\n\n"
    profile = load(f"sh 7 cycles:\n{frames}cc 7 cycles:\n{frames}")
    assert stacks(profile) == {("RegExp: x", "leaf"): 2}
    sql = "SELECT name FROM perf_sample JOIN thread USING (utid) ORDER BY 1"
    assert rows(profile, sql) == [("cc",), ("sh",)]


def test_the_text_of_perf_report_is_refused(load):
    text = "# captured on    : today\n#\n    98.01%  app  app  [.] leaf\n"
    assert "give tare the perf.data" in load(text, status=1)


SCRIPT = """\
# a comment
app 7/7 [001] 2.000000: 1000 cpu-clock:
\tffffffff81000010 clear_page+0x7 ([kernel.kallsyms])
\t             a10 helper+0x3 (inlined)
\t             a10 std::function<void (int)>::operator()+0x3 (/opt/my (old) app (deleted))
  main.cpp:12
\t             b20 [unknown] ([unknown])
\t             c30 _ZN3app4mainEv (/opt/app)

             app 7/8 [001] 1.000000: 40 page-faults:   401136 touch+0x6 (/opt/app)
             app 7/8 [001] 3.000000: 1000 cpu-clock:   401140 touch+0x10 (/opt/app)
"""
DEEP = ("app::main", "[unknown]", "std::function<void (int)>::operator()", "helper", "clear_page")


@pytest.mark.parametrize(
    "content",
    [
        SCRIPT,
        SCRIPT.rstrip(),
        SCRIPT.replace("\n", "\r\n").encode("utf-8-sig"),
        SCRIPT.encode("utf-16"),
        "\n" + SCRIPT.replace("\n", "\n\n# more\n"),
        SCRIPT.expandtabs(),
    ],
    ids=["plain", "unended", "windows", "utf-16", "spaced", "tabless"],
)
def test_frames_read_the_same_however_they_are_saved(load, content):
    profile = load(content)
    assert stacks(profile) == {DEEP: 1, ("touch",): 1}
    assert weights(profile) == {"cpu": 2, "page-faults": 40}
    modes = rows(profile, "SELECT ts / 1000000000, cpu_mode FROM perf_sample ORDER BY id")
    assert modes == [(1, "user"), (2, "kernel"), (3, "user")]
    assert value(profile, "SELECT count(*) FROM mapping WHERE path = '/opt/my (old) app'") == 1
    sql = "SELECT source_file, line_number FROM stack_profile_symbol WHERE line_number"
    assert rows(profile, sql) == [("main.cpp", 12)] and stat(profile, "skipped_records") == 0


def test_a_text_that_is_cut_at_the_end_of_a_line(load):
    sample = SCRIPT[SCRIPT.index("app 7/7") : SCRIPT.index("\n\n") + 2]
    lines = sample.splitlines(keepends=True)
    for kept in range(len(lines) + 1):
        warnings = tare("report", load(sample + "".join(lines[:kept]))).stderr
        assert ("cut short" in warnings) == (0 < kept < len(lines) - 1)


def test_junk_and_a_cut_text_are_counted(load):
    profile = load("Warning:\n" + SCRIPT + SCRIPT[: SCRIPT.index("4mainEv")])
    assert stacks(profile) == {DEEP: 1, ("touch",): 1}
    warnings = tare("report", profile).stderr
    assert "line 1:" in warnings and "cut short" in warnings
    assert stat(load(SCRIPT + " " * 300_000 + "x: " * 300_000 + "y\n"), "skipped_records") == 1
    deep = "app 1 1.000000: cycles:\n" + "\t 1 f\n" * (2**20 + 1)
    assert "frames deep" in load(deep, status=1)
