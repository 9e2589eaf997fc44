"""The profile as a file: its names, its tables, and what is left when things go wrong."""

import os
import resource
import shutil
import socket
import time

import pytest
from harness import need, rows, run, share, stacks, tare, value
from recording import need_namespaces, root_only, samples, wait_until

# From the fact sheet of Perfetto v25.
PERFETTO_COLUMNS = {
    "stack_profile_mapping": "build_id exact_offset start_offset start end load_bias name",
    "stack_profile_frame": "name mapping rel_pc symbol_set_id deobfuscated_name",
    "stack_profile_callsite": "depth parent_id frame_id",
    "stack_profile_symbol": "symbol_set_id name source_file line_number",
    "perf_sample": "ts utid cpu cpu_mode callsite_id unwind_error perf_session_id",
}


@pytest.fixture
def subject(program):
    return program("subject.c")


def files(folder):
    return sorted(path.name for path in folder.iterdir())


def fact(profile, name):
    return value(profile, "SELECT value FROM metadata WHERE name = ?", name)


def test_a_finished_profile_is_one_plain_file(recorder, subject, work):
    before = time.monotonic_ns()
    recorder(subject, "late", "it's", options=["-F", "2000"])
    profile = recorder.profile
    assert files(work) == ["profile.tare"]
    assert value(profile, "PRAGMA journal_mode") == "delete"
    assert value(profile, "PRAGMA integrity_check") == "ok"
    assert rows(profile, "PRAGMA foreign_key_check") == []
    assert fact(profile, "command") == f"{subject} late 'it'\\''s'"
    assert (fact(profile, "options"), fact(profile, "host")) == ("-F 2000", socket.gethostname())
    assert f"tare {fact(profile, 'version')}\n" == tare("--version").stdout
    assert samples(profile) == pytest.approx(200, rel=0.3)

    for table, columns in PERFETTO_COLUMNS.items():
        found = [name for (name,) in rows(profile, "SELECT name FROM pragma_table_info(?)", table)]
        assert found == ["id", "type", *columns.split()]
        listed = rows(profile, f"SELECT id, type FROM {table}")
        assert listed and listed == [(number, table) for number in range(len(listed))]
    times = [ts for (ts,) in rows(profile, "SELECT ts FROM perf_sample ORDER BY id")]
    assert times == sorted(times) and before < times[0] and times[-1] < time.monotonic_ns()
    totals = "SELECT callsite_id, sum(weight) FROM {} GROUP BY 1"
    assert rows(profile, totals.format("sample")) == rows(profile, totals.format("callsite_total"))


def test_addresses_and_build_ids_agree_with_binutils(recorder, subject):
    recorder(subject, "late")
    frames = rows(
        recorder.profile,
        """SELECT f.rel_pc, f.name, m.build_id FROM stack_profile_frame f
        JOIN stack_profile_mapping m ON m.id = f.mapping WHERE m.name = ? AND f.name != ''""",
        str(subject),
    )
    assert {"main", "late"} <= {name for _, name, _ in frames}
    for address, name, build_id in frames:
        assert f"Build ID: {build_id}" in run("readelf", "-n", subject).stdout
        if not name.endswith("@plt"):
            assert run("addr2line", "-fie", subject, hex(address)).stdout.splitlines()[-2] == name


def test_names_that_are_not_utf8(recorder, subject, work):
    odd = work / os.fsdecode(b"a\xff;\x1b[31m")
    shutil.copy(subject, odd)
    assert "\x1b" not in recorder(odd, "late").stderr
    assert value(recorder.profile, "SELECT name FROM process WHERE upid = 1") == "a\ufffd;\x1b[31m"
    assert share(stacks(recorder.profile), "late") > 0.7


def test_names_of_the_file(recorder, work):
    environment = {**os.environ, "OMPI_COMM_WORLD_RANK": "3"}
    recorder("true", env=environment)
    pid = recorder("sh", "-c", "echo $$", options=["-o", "%h-%p-%r-%%"], env=environment).stdout
    assert set(files(work)) == {"profile.3.tare", f"{socket.gethostname()}-{pid.strip()}-3-%"}
    assert value(work / "profile.3.tare", "SELECT rank FROM source") == 3


def test_a_link_is_written_through(recorder, work):
    (work / "scratch").mkdir()
    (work / "scratch").chmod(0o777)
    recorder.profile.symlink_to("scratch/big.tare")
    recorder("true")
    recorder("true")
    assert recorder.profile.is_symlink() and files(work / "scratch") == ["big.tare", "big.tare.old"]


@pytest.mark.parametrize(
    ("action", "folder"), [("rm -f *", "before"), ("mv ../before ../after", "after")]
)
def test_a_command_that_removes_or_moves_its_profile(recorder, subject, work, action, folder):
    recorder.run("mkdir", "before")
    recorder("sh", "-c", f"{subject} late; {action}; {subject} late", cwd=work / "before")
    assert files(work / folder) == ["profile.tare"]
    assert samples(work / folder / "profile.tare") > 150
    assert value(work / folder / "profile.tare", "PRAGMA journal_mode") == "delete"


def test_an_earlier_profile_is_kept(recorder, work):
    for word in ["first", "second", "third"]:
        recorder("echo", word)
    assert files(work) == ["profile.tare", "profile.tare.old"]
    assert fact(work / "profile.tare.old", "command") == "echo second"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-command", "command not found"),
        ("./absent", "No such file"),
        ("./text", "Permission denied"),
        ("./script", "interpreter"),
    ],
)
def test_a_command_that_cannot_run_replaces_nothing(recorder, work, command, message):
    recorder("echo", "good")
    (work / "text").write_text("hello\n")
    (work / "script").write_text("#!/no/such/shell\n")
    (work / "script").chmod(0o755)
    result = recorder(command, status=1)
    assert command in result.stderr and message in result.stderr
    assert files(work) == ["profile.tare", "script", "text"]
    assert fact(recorder.profile, "command") == "echo good"


@pytest.mark.parametrize("path", ["absent/profile.tare", "/proc/profile.tare", "/dev/null", "."])
def test_an_unwritable_place_is_found_before_the_command_runs(recorder, path):
    result = recorder("echo", "ran", options=["-o", path], status=1)
    assert result.stdout == "" and path in result.stderr


@pytest.mark.parametrize("locks", [True, False])
def test_a_profile_being_written_is_readable_and_never_replaced(recorder, subject, program, locks):
    under = [] if locks else [program("deny.c"), "locks"]

    def folded():
        export = [recorder.tare, "export", "--to", "folded", recorder.profile]
        return recorder.run(*under, *export, status=None)

    with recorder.start_recording(subject, "service", under=under) as process:
        wait_until(lambda: "busy_worker" in folded().stdout)
        assert "another tare" in recorder("true", under=under, status=1).stderr
        process.communicate()
        assert process.returncode == 0
    assert files(recorder.work) == ["profile.tare"]
    assert "busy_worker" in folded().stdout and "incomplete" not in folded().stderr


@pytest.mark.parametrize("locks", [True, False])
@pytest.mark.pitfall("killed")
def test_after_tare_is_killed(recorder, subject, program, work, locks):
    under = [] if locks else [program("deny.c"), "locks"]
    with recorder.start_recording(subject, "service", under=under) as process:
        time.sleep(3)
        process.kill()
        killed_at = time.monotonic_ns()
        assert process.communicate()[0] == "finished\n"
    result = recorder.run(*under, recorder.tare, "report", "top", recorder.profile)
    assert "busy_worker" in result.stdout and "incomplete" in result.stderr
    assert value(recorder.profile, "SELECT max(ts) FROM perf_sample") > killed_at - 2e9
    if locks:
        recorder("true")
        assert share(stacks(work / "profile.tare.old"), "busy_worker") > 0.2


def smallest_profile_size(recorder):
    recorder("true")
    size = recorder.profile.stat().st_size
    recorder.profile.unlink()
    return size


def test_a_file_that_may_not_grow(recorder, subject):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    size = 4096
    assert recorder("echo", "ran", preexec_fn=limit, status=1).stdout == ""
    assert files(recorder.work) == []

    size = smallest_profile_size(recorder) + 32 * 1024
    options = {"options": ["-F", "5000"], "preexec_fn": limit}
    with recorder.start_recording(subject, "service", **options) as process:
        assert any("cut short" in line and "profile.tare" in line for line in process.stderr)
        assert process.communicate()[0] == "finished\n"
        assert process.returncode == 1
    assert "incomplete" in tare("report", recorder.profile).stderr
    assert samples(recorder.profile) > 0


@root_only
def test_a_full_disk(recorder, subject, work):
    need_namespaces("-m")
    (work / "small").mkdir()
    size = 2 * smallest_profile_size(recorder)
    script = f"""mount -t tmpfs -o size={size} none small && cd small
        {recorder.tare} record -F 5000 -- sh -c 'cat /dev/zero >fill; {subject} service'
        echo $?; cp profile.tare* .."""
    with recorder.start("unshare", "-m", "sh", "-c", script, user=0, group=0) as process:
        assert any("cut short" in line and "disk is full" in line for line in process.stderr)
        assert process.communicate()[0] == "finished\n1\n"
    assert value(recorder.profile, "PRAGMA integrity_check") == "ok"
    assert value(recorder.profile, "SELECT count(*) FROM source WHERE complete") == 0
    assert "incomplete" in tare("report", recorder.profile).stderr


def test_symbolize_adds_names_from_the_same_build_only(recorder, subject, program, work):
    need("strip")
    run("strip", subject, "-o", work / "app")
    recorder("./app", "late")
    before = stacks(recorder.profile)
    assert share(before, "late") == 0
    assert share(before, lambda stack: stack[-1].startswith("[app+0x")) > 0.7
    (work / "app").unlink()

    for folder, binary, expected in [("other", program("plt.c"), False), ("same", subject, True)]:
        (work / folder).mkdir()
        shutil.copy(binary, work / folder / "app")
        tare("symbolize", "--search", work / folder, recorder.profile)
        after = stacks(recorder.profile)
        assert (
            share(after, lambda stack: stack[-3:] == ("late", "burn", "spin")) > 0.7
        ) == expected
        assert sum(after.values()) == sum(before.values())
    assert files(work) == ["other", "profile.tare", "same"]


def test_symbolize_leaves_other_files_alone(work):
    (work / "notes").write_text("not a profile\n" * 100)
    assert "not a tare profile" in tare("symbolize", work / "notes", status=1).stderr
    assert (work / "notes").read_text() == "not a profile\n" * 100
