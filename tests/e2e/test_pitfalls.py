"""The pitfalls of pitfalls.py that belong with no other file's tests."""

import gzip
import os
import random
import re
import resource
import subprocess
from pathlib import Path

import pytest
from accidents import IS_SANITIZED
from causal_files import write_recording
from harness import (
    BUILD,
    TARE,
    change,
    imported,
    need,
    run,
    share,
    stacks,
    stat,
    tare,
    value,
)
from made_chrome import span, write
from made_profile import MadeProfile
from pitfalls import PITFALLS
from recording import Recorder, notes, of_user_code, x86_only
from stage_report import STATIC

LOST = "4,321 events were lost"


def test_each_pitfall_has_a_test_and_each_mark_a_pitfall():
    sources = (path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    marked = set(re.findall(r'(?m)^@pytest\.mark\.pitfall\("(.*)"\)$', "".join(sources)))
    assert marked == set(PITFALLS)


@pytest.fixture(scope="module")
def untidy(program):
    return program("untidy.c", *STATIC)


@pytest.mark.pitfall("closed-descriptors")
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_program_that_closes_everything_and_reuses_the_numbers(recorder, untidy, sampler):
    options = ["--sampler", sampler, "--heap=all", "--os-calls", "--off-cpu", "--timeline"]
    recorder(untidy, "reuse_descriptors", options=options)
    profile = recorder.profile
    assert share(stacks(profile), "afterwards") > 0
    assert stacks(profile, "--metric", "leaked", "--focus", "afterwards").total() == 12345
    assert value(profile, "SELECT calls FROM stage_summary WHERE path = 'afterwards'") == 1


@pytest.mark.pitfall("generated-code")
@x86_only
def test_generated_code_without_a_map_is_anonymous(recorder, untidy):
    recorder(untidy, "generate_code")
    weights = of_user_code(stacks(recorder.profile))
    assert share(weights, lambda stack: stack[-1].startswith("[anon")) > 0.5


@pytest.mark.pitfall("perf-denied")
def test_heaps_are_recorded_where_perf_events_are_denied(installed, work, program, untidy):
    recorder = Recorder(installed, work)
    recorder(untidy, "afterwards", options=["--heap=all"], under=[program("deny.c"), "perf"])
    assert "timer" in notes(recorder.profile)["fallback"]
    assert stacks(recorder.profile, "--metric", "leaked", "--focus", "afterwards").total() == 12345


@pytest.mark.pitfall("many-threads")
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_threads_need_no_descriptors(recorder, program, sampler):
    few = ["prlimit", f"--nofile={256 + 16 * os.cpu_count()}"]
    recorder(program("threads.c"), "crowd", options=["--sampler", sampler], under=few)
    seen = value(recorder.profile, "SELECT count(*) FROM os_thread WHERE id > 0")
    assert seen == pytest.approx(2001, abs=stat(recorder.profile, "lost_events"))


def dynamic_symbols(library, kind):
    lines = run("nm", "--dynamic", kind, library).stdout.splitlines()
    return {line.split()[-1]: line.split()[-2] for line in lines}


@pytest.mark.pitfall("same-library")
def test_what_is_loaded_into_a_program_shares_no_library_with_it():
    need("nm", "ldd")
    tares_own = set()
    for path in re.findall(
        r"=> (\S+/lib(?:z|zstd|lzma|xxhash|sqlite3)\.so\S*)", run("ldd", TARE).stdout
    ):
        tares_own |= {name.split("@")[0] for name in dynamic_symbols(path, "--defined-only")}
    assert {"inflate", "sqlite3_open"} <= tares_own

    folder = BUILD / "lib" / "tare"
    loaded = [path for path in folder.glob("libtare-*.so") if path.name != "libtare-sqlite.so"]
    assert folder / "libtare-heap.so" in loaded
    for library in [*loaded, BUILD / "lib" / "libtare.so"]:
        offered = {name.split("@")[0] for name in dynamic_symbols(library, "--defined-only")}
        wanted = dynamic_symbols(library, "--undefined-only")
        assert not offered & tares_own, library
        foreign = [name for name, kind in wanted.items() if kind == "U" and "@GLIBC" not in name]
        assert not foreign, library


@pytest.mark.pitfall("larger-than-memory")
@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs terabytes of addresses")
def test_an_input_larger_than_memory_is_streamed(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (48 << 20, 48 << 20))
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20, 8 << 20))

    lines = b"".join(b"main;%s%d 1\n" % (b"f" * 1000, number) for number in range(1000))
    command = [TARE, "import", "-o", tmp_path / "out", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=limit) as importer:
        for _ in range(100):
            importer.stdin.write(lines)
    assert importer.returncode == 0
    assert stacks(tmp_path / "out").total() == 100 * 1000


@pytest.mark.pitfall("within-noise")
def test_a_command_against_itself_differs_only_as_its_interval_says():
    text = tare("bench", "--no-db", "-N", "-w0", "-r4", "true", "true").stdout
    low, high = map(float, re.search(r"95% interval: ([\d.]+) to ([\d.]+)", text).groups())
    # One run in twenty finds a difference, as it should.
    assert "no difference found" in text or not low < 1 < high


def launched(number, launch_ts, kernel_ts):
    link = {"correlation": number}
    return [
        span("cuda_runtime", "cudaLaunchKernel", launch_ts, 5, link),
        span("kernel", "gemm", kernel_ts, 20, {"device": 0, "stream": 7, **link}, 0, 7),
    ]


@pytest.mark.pitfall("two-clocks")
def test_work_from_before_its_launch_is_flagged(tmp_path):
    sound = launched(1, 1000, 1010) + launched(2, 2000, 2000)
    skewed = sound + launched(3, 3000, 2970) + launched(4, 4000, 3990)
    assert "launch" not in tare("report", "idle", write(tmp_path / "sound", sound)).stderr
    warnings = tare("report", "idle", write(tmp_path / "skewed", skewed)).stderr
    assert re.search(r"2 tasks .* before their launches, by up to 30.0 us", warnings)


@pytest.mark.pitfall("overlapping-events")
def test_busy_time_is_the_union_of_tasks_in_any_order(tmp_path):
    rng = random.Random(1)
    tasks = [(rng.randrange(2000), rng.randrange(1, 40)) for _ in range(100)]
    on_one_stream = {"device": 0, "stream": 7}
    events = [span("kernel", "gemm", ts, dur, on_one_stream, 0, 7) for ts, dur in tasks]
    profile = imported(write(tmp_path / "trace", events))
    busy_us = {moment for ts, dur in tasks for moment in range(ts, ts + dur)}
    assert value(profile, "SELECT count(*) FROM device_task") == len(tasks)
    assert value(profile, "SELECT computing_ns FROM device_overlap") == 1000 * len(busy_us)


def lose_events(profile):
    change(
        profile,
        "DELETE FROM stats WHERE name = 'lost_events';"
        "INSERT INTO stats VALUES ('lost_events', 4321, 0)",
    )
    return profile


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    """With samples, device work and experiments."""
    folder = tmp_path_factory.mktemp("lossy")
    samples = MadeProfile().add("main f", 3).add("main g", seconds=1).write(folder / "samples")
    trace = write(folder / "trace", launched(1, 1000, 1010) + launched(2, 2000, 2010))
    return lose_events(
        imported(samples, write_recording(folder / "causal"), trace, to=folder / "lossy")
    )


def choices(command, title):
    listing = tare(command, "--help").stdout.split(f"{title}:\n")[1].split("\n\n")[0]
    return re.findall(r"(?m)^  ([a-z][\w-]*)( [A-Z|]+\b)?", listing)


@pytest.mark.pitfall("lost-events")
def test_every_view_tells_of_lost_events(lossy):
    told = set()
    for index, (view, operand) in enumerate(choices("report", "Views")):
        form = [[], ["--json"], ["--csv"]][index % 3]
        result = tare("report", view, *["main"] * bool(operand), *form, lossy, status=None)
        # The others say that they have nothing to show.
        assert LOST in result.stderr or (result.returncode != 0 and not result.stdout), view
        told |= {view} if LOST in result.stderr else set()
    assert {"summary", "top", "callers", "causal", "kernels", "idle", "stages"} <= told
    for command in ["diff", "--json", lossy, lossy], ["query", lossy, "SELECT 1"]:
        assert LOST in tare(*command).stderr


@pytest.mark.pitfall("lost-events")
def test_every_export_tells_of_lost_events(lossy, tmp_path):
    for form, _ in choices("export", "Formats"):
        assert LOST in tare("export", "--to", form, "-o", tmp_path / form, lossy).stderr, form
    tare("view", "-o", tmp_path / "page", lossy)
    tare("diff", "--svg", tmp_path / "difference", lossy, lossy)

    # A file is passed on without tare's messages, so where the format has room it holds the count.
    for name in "svg", "speedscope", "chrome", "page", "difference":
        assert LOST in (tmp_path / name).read_text(), name
    assert LOST.encode() in gzip.decompress((tmp_path / "pprof").read_bytes())
    assert LOST in tare("report", tmp_path / "perfetto").stderr
    assert re.search(r'"lost_events": ?4321', tare("fleet", "rows", lossy).stdout)


@pytest.mark.pitfall("lost-events")
def test_the_viewer_shows_lost_events_above_every_panel(lossy, serve, page):
    page.open(serve(lossy), {"panel": "sql"})
    assert page.find(".shell-header .lost").text == "4,321 events lost"
