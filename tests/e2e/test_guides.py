"""The commands of the README and the guides, as they stand, and what each claims to find."""

import json
import re
from pathlib import Path

import pytest
from experiments import assert_gain, gains
from harness import ROOT, rows, share, stacks, tare
from manual import follow
from opencl import need_pocl, use_only_pocl


def line_of(example, text):
    lines = (ROOT / "examples" / example).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if text in line]


def test_every_guide_is_followed_here():
    followed = re.findall(r'follow\("(.*?)"', Path(__file__).read_text())
    guides = {str(page.relative_to(ROOT)) for page in (ROOT / "docs/guides").iterdir()}
    assert guides <= set(followed)


def test_the_readme(recorder):
    transcript = follow("README.md", recorder)
    assert "Overhead" in transcript.output("tare record")
    assert share(stacks(recorder.profile), "find_entry") > 0.7


def test_slow(recorder):
    transcript = follow("docs/guides/slow.md", recorder)
    before, after = transcript.outputs("tare record")
    assert before.splitlines()[:3] == after.splitlines()[:3]
    assert share(stacks(recorder.work / "before.tare"), "find_entry") > 0.7
    assert "find_entry" in transcript.output("tare report tree")
    assert re.search(r"%  +\d+ +while \(\*link && strcmp", transcript.output("tare report source"))
    assert re.search(r" less +all\n", transcript.output("tare diff"))


def test_waiting(recorder):
    transcript = follow("docs/guides/waiting.md", recorder)
    assert all("total 14950" in output for output in transcript.outputs("tare record"))
    assert "pthread_mutex_lock < look_up < add_up" in transcript.output("tare report waits")
    waited, held = transcript.output("tare report locks").split("held it meanwhile")
    locks = line_of("prices.c", "pthread_mutex_lock")
    assert "cache_lock" in waited and f"look_up (prices.c:{locks[0]})" in waited
    assert f"look_up (prices.c:{line_of('prices.c', 'pthread_mutex_unlock')[-1]})" in held

    def lock_ns(name):
        waits = stacks(recorder.work / name, "--metric", "off-cpu")
        return sum(ns for stack, ns in waits.items() if stack[-1] == "[wait: lock]")

    assert lock_ns("after.tare") < lock_ns("before.tare") / 2


def test_leaking(recorder):
    transcript = follow("docs/guides/leaking.md", recorder)
    never_freed = transcript.output("tare report heap")
    assert re.search(r"8.00 MiB +1  load_routes .*\n.* 3.91 MiB +1,000  read_request ", never_freed)
    before, after = transcript.outputs("tare report retained")
    # An old pointer on the stack can keep the last body in sight.
    assert re.search(r"Definitely lost  3.9\d MiB in (1,000|999) blocks", before)
    assert f"read_request:{line_of('requests.c', 'xmalloc(BODY_BYTES)')[0]}" in before
    assert "from global: hits_by_route" in transcript.output("tare report why")
    assert "Definitely lost  0 B" in after


@pytest.mark.repetitive
def test_what_to_fix(recorder):
    transcript = follow("docs/guides/what-to-fix.md", recorder)
    report = transcript.output("tare causal")
    assert "checksum" in report and "score" in report
    cpu = dict(rows(recorder.profile, "SELECT selection, cpu_ns FROM causal_candidate"))
    assert cpu["checksum"] > cpu["score"] / 3
    found = gains(recorder.profile, "answer")
    assert_gain(found["score"], 50 * cpu["score"] / (cpu["score"] + cpu.get("pick_best", 0)))
    assert_gain(found["checksum"], 0)
    assert "times as long" in transcript.output("tare bench")
    answers = {recorder.run(f"./{build}", "3").stdout for build in ("search", "cured")}
    assert len(answers) == 1


@pytest.mark.repetitive
def test_idle_accelerator(recorder, monkeypatch):
    need_pocl()
    use_only_pocl(monkeypatch, recorder.work)
    transcript = follow("docs/guides/idle-accelerator.md", recorder)
    assert all("sum 1935090901" in output for output in transcript.outputs("tare record"))
    assert "idle: host late" in transcript.outputs("tare report devices")[0]
    assert "load_batch > usleep > [wait: sleep]" in transcript.output("tare report idle")
    gaps = json.loads(tare("report", "idle", "--json", recorder.work / "before.tare").stdout)
    loading = [gap for gap in gaps if "load_batch" in str(gap["during"])]
    # Of the 19 sleeps of 10 ms between batches, none can be shorter.
    assert sum(gap["ns"] for gap in loading) > 19 * 10e6 / 2


@pytest.mark.repetitive
def test_regression(recorder):
    """Following it checks that both gates fail."""
    transcript = follow("docs/guides/regression.md", recorder)
    assert re.search(r" \+\d.*  find_entry", transcript.output("tare diff"))
    assert "find_entry" in (recorder.work / "diff.svg").read_text()
    assert "cpu_time grew" in transcript.output("tare bench compare")
    tare("diff", "--metric=cpu", "--fail-over=10", "base.tare", "base.tare", cwd=recorder.work)
