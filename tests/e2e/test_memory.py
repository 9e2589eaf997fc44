"""Snapshots of resident memory and `tare report memory`, on a program with known amounts."""

import re
import signal
from pathlib import Path

import pytest
from harness import report, rows, tare, value
from made_profile import MadeProfile
from recording import wait_until

MIB = 1 << 20
PARTS = "heap_kb + stack_kb + file_kb + shared_kb + anonymous_kb + tare_kb"
PERFETTO_COLUMNS = """id type upid ts path size_kb private_dirty_kb swap_kb file_name start_address
    module_timestamp module_debugid module_debug_path protection_flags private_clean_resident_kb
    shared_dirty_resident_kb shared_clean_resident_kb locked_kb proportional_resident_kb"""


@pytest.fixture
def resident(program):
    return program("memory/resident.c")


def peak_and_end(profile, *options):
    """MiB by part, at the peak and at the end."""
    table = report("memory", *options, profile)
    return [{row["part"]: row[when] / MIB for row in table} for when in ("peak_bytes", "end_bytes")]


def record_to_the_end(recorder, resident, option, under=()):
    with recorder.start_recording(*under, resident, options=["-q", option]) as process:
        # The program is at its peak from now on, and has been read twice since.
        count = "SELECT count(*) FROM memory_snapshot WHERE rss_kb > 100 * 1024"
        wait_until(lambda: value(recorder.profile, count) >= 2)
        process.stdin.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_each_part_is_what_the_program_made(recorder, resident, allocator):
    library = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), None)
    if allocator == "jemalloc" and not library:
        pytest.skip("jemalloc is not installed")
    under = ["env", f"LD_PRELOAD={library}"] if allocator == "jemalloc" else []
    record_to_the_end(recorder, resident, "--heap=all", under)
    peak, end = peak_and_end(recorder.profile)
    small = 32 * 1024 * 1000 / MIB
    # Huge pages can make resident what was never touched.
    assert small + 40 <= peak["live heap"] < small + 45
    assert small / 4 <= end["live heap"] < small / 4 + 5
    assert allocator != "glibc" or end["allocator slack"] > small / 2 > peak["allocator slack"]
    for moment in (peak, end):
        assert 3 <= moment["stacks"] < 7
        assert 12 <= moment["files"] < 20
        assert moment["shared memory"] == 6
        assert 8 <= moment["other anonymous"] < 11
        assert 0 < moment["tare's own"] < 20
        moment.pop("swapped out", None)
        assert moment.pop("resident") == sum(moment.values())
    last = "SELECT reason FROM memory_snapshot ORDER BY ts DESC"
    assert value(recorder.profile, last) == "exit"


def test_sampled_blocks_give_an_estimate(recorder, resident):
    record_to_the_end(recorder, resident, "--heap=16k")
    assert peak_and_end(recorder.profile)[0]["live heap"] == pytest.approx(71.25, abs=8)
    assert "estimated from sampled" in tare("report", "memory", recorder.profile).stdout


def kernels_mappings(text):
    for block in re.split(r"\n(?=[0-9a-f]+-[0-9a-f]+ )", text):
        heading, *lines = block.splitlines()
        span, permissions, offset, _, inode, *path = heading.split(maxsplit=5)
        start, end = (int(edge, 16) for edge in span.split("-"))
        fields = dict(line.split(":", 1) for line in lines)
        yield start, (end, permissions, int(offset, 16), int(inode), "".join(path)), fields


def test_an_attached_process_has_the_kernels_figures(recorder, resident):
    with recorder.start(resident) as process:
        recorder.run(recorder.tare, "record", "-q", "--smaps", "-p", process.pid, "--duration=0.1")
        smaps = Path(f"/proc/{process.pid}/smaps").read_text()
    profile = recorder.profile
    snapshot, rss, parts = rows(
        profile, f"SELECT id, rss_kb, {PARTS} FROM memory_snapshot WHERE reason = 'end'"
    )[0]
    assert rss == parts == sum(int(kb) for kb in re.findall(r"^Rss: +(\d+)", smaps, re.M))

    columns = [name for _, name, *_ in rows(profile, "PRAGMA table_info(smaps_mapping)")]
    by_label = {name.removesuffix("_kb").replace("_", ""): name for name in columns}
    sql = "SELECT * FROM smaps_mapping WHERE snapshot_id = ?"
    stored = [dict(zip(columns, row, strict=True)) for row in rows(profile, sql, snapshot)]
    for row, (start, heading, fields) in zip(stored, kernels_mappings(smaps), strict=True):
        if start >> 63:
            continue
        described = ("end_address", "permissions", "file_offset", "inode", "path")
        assert (row["start_address"], tuple(row[name] for name in described)) == (start, heading)
        assert row["vm_flags"] == fields.pop("VmFlags").strip()
        for label, text in fields.items():
            column = by_label.get(label.lower().replace("_", ""))
            if not column:
                assert label in row["other_lines"]
            elif row["inode"] == 0 and not row["path"] and label != "Referenced":
                assert row[column] == int(text.split()[0]), label
            else:  # Other processes share these pages, and come and go.
                assert row[column] is not None

    assert [
        name for _, name, *_ in rows(profile, "PRAGMA table_info(profiler_smaps)")
    ] == PERFETTO_COLUMNS.split()
    data = """SELECT DISTINCT size_kb, private_clean_resident_kb + private_dirty_kb,
              protection_flags FROM profiler_smaps WHERE path LIKE '%/data'"""
    assert rows(profile, data) == [(12 * 1024, 12 * 1024, 4)]
    peak, _ = peak_and_end(profile)
    assert "live heap" not in peak
    assert 31 < peak["heap (live and slack)"] < 37
    assert "Without --heap" in tare("report", "memory", profile).stdout


def test_many_mappings_are_summed(recorder, resident):
    recorder(resident, 20000, options=["-q", "--heap"])
    sql = """SELECT count(*), sum(m.mappings), s.mappings, sum(m.rss_kb), s.rss_kb
             FROM smaps_mapping m JOIN memory_snapshot s ON s.id = snapshot_id
             WHERE reason = 'exit'"""
    count, summed, mappings, rss_of_rows, rss = rows(recorder.profile, sql)[0]
    assert 2000 < count <= 2006
    assert summed == mappings >= 20000
    assert rss_of_rows == rss > 80000


def test_a_killed_process_keeps_its_peak(recorder, resident):
    with recorder.start_recording(resident, options=["-q", "--heap"]) as process:
        highest = "SELECT coalesce(max(rss_kb), 0) FROM memory_snapshot"
        wait_until(lambda: value(recorder.profile, highest) > 100 * 1024)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    text = tare("report", "memory", recorder.profile).stdout
    assert "last seen at" in text and "may have grown" in text
    assert "data (12.0 MiB)" in text


def test_the_peak_is_not_a_reading_that_missed_a_block(tmp_path):
    snapshots = [
        f"""INSERT INTO memory_snapshot VALUES ({ts}, 0, {ts}, 'interval', 1, 0, 0, 0,
            {heap + other}, {heap}, 0, 0, 0, {other}, 0, {heap}, 0, 0)"""
        for ts, (heap, other) in enumerate([(71680, 1024), (30720, 41988), (30720, 1024)])
    ]
    MadeProfile().add("main").write(tmp_path / "made.tare", *snapshots)
    peak, end = peak_and_end(tmp_path / "made.tare")
    assert (peak["live heap"], peak["other anonymous"], end["live heap"]) == (70, 1, 30)


def test_a_profile_without_snapshots_says_how_to_get_them(tmp_path):
    MadeProfile().add("main").write(tmp_path / "made.tare")
    assert "--smaps" in tare("report", "memory", tmp_path / "made.tare").stdout
    refusal = tare("report", "memory", "--thread", "1", tmp_path / "made.tare", status=2)
    assert "whole processes" in refusal.stderr
