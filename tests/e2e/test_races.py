"""The agent and the runtime under ThreadSanitizer, as `scripts/races` builds them. A race
makes the program's status 66."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, rows, run, value
from recording import wait_until

INSTRUMENTED = BUILD / "in-program" / "lib"
pytestmark = pytest.mark.skipif(not INSTRUMENTED.exists(), reason="needs scripts/races")

# The options, and a table that only they fill.
RECORDINGS = [
    ("record --timeline", "slice"),
    ("record --sampler timer", "sample"),
    ("record --os-calls --off-cpu --call-threshold 0", "os_call"),
    ("record --heap=all", "heap_change"),
    ("record --heap=4096 --os-calls --sampler timer --devices --lossless", "heap_change"),
    ("record --heap-graph", "graph_object"),
    ("record --devices", "device_task"),
    ("causal", "sample"),
    ("causal --by stage --method delay --sampler timer", "sample"),
]


@pytest.fixture(autouse=True)
def reports_on_stderr(monkeypatch):
    """The sanitizer would open a log through the agent's hooks, before they can run."""
    monkeypatch.delenv("TSAN_OPTIONS", raising=False)


@pytest.fixture(scope="module")
def tare(installed, program_folder):
    prefix = program_folder / "instrumented"
    shutil.copytree(installed.parents[1], prefix, symlinks=True)
    shutil.copytree(INSTRUMENTED / "tare", prefix / "lib" / "tare", dirs_exist_ok=True)
    assert b"__tsan_read" in (prefix / "lib" / "tare" / "libtare-heap.so").read_bytes()
    return prefix / "bin" / "tare"


@pytest.fixture(scope="module")
def races(program):
    flags = ["-fsanitize=thread", f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]
    plugin = ROOT / "src" / "probes" / "plugin.c"
    toy = program("devices/toy_plugin.c", "-shared", "-fPIC", *flags, plugin)
    return program("races.c", *flags, toy, INSTRUMENTED / "libtare.a")


@pytest.mark.parametrize(("options", "table"), RECORDINGS)
def test_waves_of_threads(recorder, tare, races, options, table):
    recorder.run(tare, *options.split(), "--", races, "waves")
    assert value(recorder.profile, f"SELECT count(*) FROM {table}") > 0


def test_threads_that_run_on_as_the_agent_wakes_and_sleeps(recorder, tare, races):
    def segments():
        return Path(f"/proc/{service.pid}/maps").read_text().count("/SYSV")

    def has_allocations():
        return recorder.profile.exists() and rows(recorder.profile, "SELECT 1 FROM heap_change")

    agent = run(tare, "preload").stdout.strip()
    with recorder.start("env", f"LD_PRELOAD={agent}", races, "service") as service:
        for mode in ["--heap=all", "--heap=4096", "--heap-graph", "--heap=all"]:
            recorder.profile.unlink(missing_ok=True)
            command = [tare, "record", "-q", mode, "--heap-dumps=0.1", "-p", str(service.pid)]
            with subprocess.Popen(command, cwd=recorder.work, **recorder.user) as recording:
                try:
                    wait_until(has_allocations)
                finally:
                    recording.terminate()
            assert recording.returncode == 0
            wait_until(lambda: segments() == 1)
        reports = service.communicate()[1]
        assert service.returncode == 0, reports
