"""perf.data and the text of perf script, as perf itself and public projects wrote them."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import CORPUS, TARE, imported, need, rows, run, share, stacks, stat, tare, value

STACKS = CORPUS / "stacks"
FRAME_POINTERS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")
LEAVES = """FROM sample s JOIN callsite c ON c.id = s.callsite_id
            JOIN stack_profile_frame f ON f.id = c.frame_id"""


def corpus(format_name):
    if not STACKS.exists():
        return [pytest.param(None, marks=pytest.mark.skip("the corpus is absent"))]
    manifest = json.loads((STACKS / "manifest.json").read_text())
    files = manifest["files"] if isinstance(manifest, dict) else manifest
    return [pytest.param(each, id=each["file"]) for each in files if each["format"] == format_name]


def totals(profile):
    """The samples of each metric, and the sum of their periods."""
    sql = """SELECT count(*), sum(weight) * coalesce(period_ns, 1) FROM sample
             JOIN metric m ON m.id = metric_id GROUP BY m.id ORDER BY m.id"""
    return rows(profile, sql)


def sampled_threads(profile):
    sql = "SELECT t.name, tid FROM perf_sample JOIN thread t USING (utid)"
    names, tids = zip(*rows(profile, sql), strict=True)
    return Counter(names), set(tids)


@pytest.mark.parametrize("entry", corpus("perf.data"))
def test_public_recordings(entry, work):
    expected, profile = entry["expected"], work / "profile.tare"
    tare("import", "-o", profile, STACKS / entry["file"])
    times = [ts for (ts,) in rows(profile, "SELECT ts FROM perf_sample ORDER BY id")]
    assert len(times) == expected["samples"] and times == sorted(times)
    assert (times[0], times[-1]) == (expected["first_ts"], expected["last_ts"])
    events = [event for event in expected["events"] if event["samples"]]
    for event, (samples, periods) in zip(events, totals(profile), strict=True):
        assert samples == event["samples"] and event["period_sum"] in (periods, None)
    modes = rows(profile, "SELECT cpu_mode, count(*) FROM perf_sample GROUP BY 1")
    assert dict(modes) == expected["samples_by_cpu_mode"]
    assert len(sampled_threads(profile)[1]) == expected["distinct_tids"]
    assert stat(profile, "lost_events") == expected["lost_samples"]
    assert stat(profile, "skipped_records") == 0
    if expected["callchain_addresses"]:
        assert value(profile, f"SELECT sum(depth + 1) {LEAVES}") == expected["callchain_addresses"]

    address = """CASE WHEN m.path LIKE '[%' AND m.path != '[vdso]' THEN rel_pc
                 ELSE rel_pc - load_bias - exact_offset + start END"""
    sql = f"SELECT {address}, count(*) {LEAVES} JOIN mapping m ON m.id = f.mapping GROUP BY 1"
    leaves = {hex(ip % 2**64): count for ip, count in rows(profile, sql)}
    assert [[ip, leaves.get(ip)] for ip, _ in expected["top_sample_ips"]] == expected[
        "top_sample_ips"
    ]
    path, build_id = expected["first_build_id"] or ("", "")
    if path == "[kernel.kallsyms]":
        assert rows(profile, "SELECT build_id FROM mapping WHERE path = '[kernel]'") == [
            (build_id,)
        ]
    names = rows(profile, "SELECT DISTINCT name FROM stack_profile_frame")
    assert set(names) <= {("",), ("[cut]",)}


@pytest.mark.parametrize("entry", corpus("perf-script"))
def test_public_texts(entry, work):
    expected, profile = entry["expected"], work / "profile.tare"
    tare("import", "-o", profile, STACKS / entry["file"])
    [(samples, periods)] = totals(profile)
    assert samples == expected["samples"] and expected["period_sum"] in (periods, None)
    event = value(profile, "SELECT value FROM metadata WHERE name = 'event cpu'")
    assert {event: samples} == expected["samples_by_event"]
    names, tids = sampled_threads(profile)
    assert names == dict(expected["samples_by_comm"]) and len(tids) == expected["distinct_tids"]
    depths = rows(profile, f"SELECT sum(depth + 1), max(depth + 1) {LEAVES}")
    assert depths == [(expected["frames"], expected["max_depth"])]
    sql = f"""SELECT coalesce(nullif(name, ''), '[unknown]'), count(*) {LEAVES}
              GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"""
    assert [list(row) for row in rows(profile, sql)] == expected["top_leaf_functions"]
    assert stat(profile, "skipped_records") == 0


@pytest.fixture
def perf(work, monkeypatch):
    """Runs perf in a folder that is also the home of its cache."""
    need("perf")
    trial = run("perf", "stat", "-e", "cpu-clock:u", "true", status=None)
    if trial.returncode != 0:
        pytest.skip(f"perf cannot run here: {trial.stderr}")
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    return lambda *words, **options: run("perf", *words, cwd=work, **options).stdout


# Without -o, perf would write to its standard output, as that is a pipe.
RECORD = ("record", "-q", "-o", "perf.data", "--no-bpf-event", "-F", "999", "-e", "cpu-clock:u")


def check_shares(weights):
    callers = {"four": "main", "three": "start_thread", "two": "main", "one": "main"}
    for (name, caller), truth in zip(callers.items(), [0.4, 0.3, 0.2, 0.1], strict=True):
        assert share(weights, name) == pytest.approx(truth, abs=0.09)
        under = [stack for stack in weights if name in stack and stack[-1] == "spin"]
        assert under and all(stack[-4:-2] == (name, "leaf") for stack in under)
        assert name == "three" or all(caller in stack for stack in under)


def test_frame_pointers_agree_with_perf(perf, program, work):
    subject = program("perf_subject.c", *FRAME_POINTERS)
    perf(*RECORD, "-N", "-e", "page-faults/period=3/u", "-g", subject)
    profile = imported(work / "perf.data")
    check_shares(stacks(profile))

    lines = perf("script", "--ns", "-G", "-F", "tid,time,period,event").splitlines()
    theirs = [
        re.match(r" *(\d+) +(\d+)\.(\d+): +(\d+) +([a-z-]+)", line).groups() for line in lines
    ]
    ours = """SELECT tid, ts, weight * coalesce(period_ns, 1), replace(m.name, 'cpu', 'cpu-clock')
              FROM sample JOIN metric m ON m.id = metric_id JOIN os_thread t ON t.id = thread_id"""
    assert sorted(rows(profile, ours)) == sorted(
        (int(tid), int(seconds + fraction), int(period), event)
        for tid, seconds, fraction, period, event in theirs
    )
    report = perf("report", "--stdio", "--no-children", "-g", "none", "-F", "sample,sym")
    in_leaf = int(re.search(r"(\d+) +\[\.\] leaf", report)[1])
    assert (
        value(profile, f"SELECT count(*) {LEAVES} WHERE name = 'leaf' AND metric_id = 0") == in_leaf
    )
    assert set(sampled_threads(profile)[0]) == {"perf_subject", "worker 1"}
    assert value(profile, "SELECT count(parent_upid) FROM process") == 1

    for view in (["summary"], ["top"], ["tree"], ["callers", "burn"], ["source", "spin"]):
        assert "spin" in tare("report", *view, profile).stdout
    assert "worker 1" in tare("report", "top", "--by", "thread", profile).stdout
    late = stacks(profile, "--since", "1ms", "--thread", "worker 1")
    assert share(late, "three") > 0.9

    exported = {"pprof": "pb", "speedscope": "json"}
    for name, ending in exported.items():
        tare("export", "--to", name, "-o", work / f"out.{ending}", profile)
        assert stacks(work / f"out.{ending}") == stacks(profile)

    for choice in [[], ["--header", "--show-task-events"], ["-F", "event,period,ip,sym"]]:
        (work / "text").write_text(perf("script", "--no-inline", *choice))
        text = imported(work / "text")
        assert stat(text, "skipped_records") == 0, choice
        assert sorted(totals(text)) == sorted(totals(profile)), choice
        assert share(stacks(text), "four") == pytest.approx(
            share(stacks(profile), "four"), abs=0.02
        )


def test_dwarf_stacks_packed_piped_and_cut_short(perf, program, work):
    subject = program("perf_subject.c")
    with open(work / "stream", "wb") as stream:
        command = [
            "timeout",
            "60",
            "perf",
            *RECORD,
            "-z",
            "--call-graph",
            "dwarf",
            "-o",
            "-",
            subject,
        ]
        subprocess.run(command, stdout=stream, check=True)
    whole = imported(work / "stream")
    check_shares(stacks(whole))
    assert share(stacks(whole), "[cut]") < 0.05
    piped = run("sh", "-c", f"cat {work}/stream | {TARE} export --to folded -").stdout
    assert piped == tare("export", "--to", "folded", whole).stdout

    perf(*RECORD, "-N", "--call-graph", "dwarf", subject)
    whole = imported(work / "perf.data")
    check_shares(stacks(whole))
    samples = value(whole, "SELECT count(*) FROM perf_sample")
    assert samples == len(perf("script", "-G", "-F", "tid").splitlines())
    data = bytearray((work / "perf.data").read_bytes())
    data[48:56] = bytes(8)  # as a perf that is killed leaves it
    (work / "cut").write_bytes(data[: len(data) // 2])
    assert "cut short" in tare("report", work / "cut").stderr
    cut = imported(work / "cut")
    assert 0.3 < value(cut, "SELECT count(*) FROM perf_sample") / samples < 0.6
    assert stat(cut, "skipped_records") == 1 and share(stacks(cut), "leaf") > 0.9


def test_only_the_recorded_build_gives_names(perf, program, work):
    # Its addresses are not its offsets in the file.
    original = program("perf_subject.c", *FRAME_POINTERS, "-no-pie")
    subject = shutil.copy(original, work / "subject")
    perf(*RECORD, "-g", subject, "briefly")
    os.unlink(subject)
    shutil.copy(program("perf_subject.c"), subject)
    named = stacks(imported(work / "perf.data"))
    assert share(named, "one") > 0.7

    shutil.rmtree(work / ".debug")
    assert "is not the build that was profiled" in tare("report", work / "perf.data").stderr
    for folder in ["binaries", "debug"]:
        (work / folder).mkdir()
    shutil.copy(original, work / "binaries" / "subject")
    run("objcopy", "--only-keep-debug", original, work / "debug" / "subject.debug")
    for folder in ["binaries", "debug"]:
        profile = imported(work / "perf.data")
        assert share(stacks(profile), "leaf") == 0
        for _ in range(2):
            tare("symbolize", "--search", work / folder, profile)
            assert stacks(profile) == named
    shutil.copy(work / "debug" / "subject.debug", work)
    assert stacks(imported(work / "perf.data")) == named


def test_a_file_without_build_ids_does_not_trust_a_newer_binary(perf, program, work):
    subject = shutil.copy(program("perf_subject.c"), work / "subject")
    perf(*RECORD, "-B", subject, "briefly")
    assert share(stacks(imported(work / "perf.data")), "leaf") > 0.7
    shutil.copy(program("perf_subject.c", *FRAME_POINTERS), subject)
    later = (work / "perf.data").stat().st_mtime + 1
    os.utime(subject, (later, later))
    assert share(stacks(imported(work / "perf.data")), "leaf") == 0
    # A stream has no date of its own.
    os.utime(subject, (later + 86400, later + 86400))
    piped = run("sh", "-c", f"cat {work}/perf.data | {TARE} export --to folded -").stdout
    assert "[subject+" in piped and "leaf" not in piped


def test_a_binary_replaced_during_the_recording_does_not_name_the_first(perf, program, work):
    shutil.copy(program("perf_subject.c", *FRAME_POINTERS), work / "subject")
    shutil.copy(program("perf_subject.c"), work / "next")
    script = "./subject briefly; mv subject first; mv next subject; ./subject briefly"
    perf(*RECORD, "-N", "sh", "-c", script)
    sql = f"""SELECT max(f.name != '') {LEAVES} JOIN mapping m ON m.id = f.mapping
              WHERE path LIKE '%/subject' GROUP BY thread_id ORDER BY min(ts)"""
    assert rows(imported(work / "perf.data"), sql) == [(0,), (1,)]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_kernel_frames_have_perfs_names(perf, work):
    command = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=30"]
    perf(*RECORD[:-1], "cpu-clock:k", "-N", *command)
    theirs = Counter(line.split()[1] for line in perf("script", "-F", "ip,sym").splitlines())
    name, count = theirs.most_common(1)[0]
    if name == "[unknown]":
        pytest.skip("the kernel hides its symbols")
    ours = dict(rows(imported(work / "perf.data"), f"SELECT name, count(*) {LEAVES} GROUP BY 1"))
    assert max(ours.values()) == count and name.lstrip("_") in max(ours, key=ours.get)
