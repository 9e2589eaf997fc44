"""Named heaps, allocators that are not seen, and services that are woken."""

import mmap
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import BUILD, ROOT, need, rows, run, tare
from heap_sites import EXACT_MODES, blocks, sites
from recording import need_namespaces, notes, root_only, samples, wait_until
from stage_report import STATIC

POOL_USER = """
__attribute__((noipa)) static void use(int count)
{
    void *kept[100];
    for (int i = 0; i < count; i++)
        kept[i] = message_new();
    for (int i = 10; i < count; i++)
        message_free(kept[i]);
}

int main(int count, char **arguments)
{
    for (int i = 0; i < 5; i++)
        use(100);
    for (int i = 1; i < count; i++) {
        tare_heap_alloc(arguments[i], 8, 3000);
        TARE_HEAP_ALLOC(arguments[i], 16, 5000);
        TARE_HEAP_ALLOC(arguments[i], 0, 7000);
        tare_heap_free(arguments[i], 8);
        tare_heap_free(arguments[i], 24);
    }
    tare_heap_alloc_named(0, 8, 1);
    tare_heap_alloc_named(123456, 8, 1);
}
"""
NAMED_TOTALS = """SELECT heap_name, sum(max(size, 0)), sum(size) FROM heap_profile_allocation
WHERE heap_name NOT IN ('malloc', 'mmap') GROUP BY 1 ORDER BY 1"""


@pytest.mark.parametrize("mode", ["--heap=all", "--heap=8"])
def test_the_pool_of_the_manual_and_names_made_at_run_time(recorder, work, mode):
    manual = (ROOT / "docs" / "heap-allocators.md").read_text()
    (work / "pool.c").write_text(re.search(r"```c\n(.*?)```", manual, re.S)[1] + POOL_USER)
    run("gcc", "-O2", "-g", "-fno-inline", work / "pool.c", *STATIC, "-o", work / "pool")
    assert not recorder.run(work / "pool", "alone", env={"TARE_REPORT": "1"}).stderr
    recorder(work / "pool", "a 'b'", "größe", options=[mode])
    assert rows(recorder.profile, NAMED_TOTALS) == [
        ("a 'b'", 8000, 5000),
        ("größe", 8000, 5000),
        ("messages", 500 * 256, 50 * 256),
    ]
    assert set(sites(recorder.profile, "messages")) == {"message_new"}


def test_the_rust_example(recorder, work):
    need("rustc")
    example, binary = ROOT / "examples" / "named_heap.rs", work / "named_heap"
    run("rustc", "-O", "-g", example, "-L", BUILD / "lib", "-l", "static=tare", "-o", binary)
    result = recorder(binary, options=["--heap=all"])
    assert int(result.stdout) == sum(number % 256 * 5000 for number in range(1000))

    def size(metric, function):
        folded = tare("export", "--to", "folded", "--metric", metric, recorder.profile).stdout
        return sum(int(line.split()[-1]) for line in folded.splitlines() if function in line)

    assert (size("alloc", "read_page"), size("leaked", "read_page")) == (20_000_000, 0)
    assert (size("alloc", "remember"), size("leaked", "remember")) == (5_000_000, 5_000_000)


def unseen(profile):
    prefix = "heap-unseen-"
    return {topic[len(prefix) :] for topic in notes(profile) if topic.startswith(prefix)}


def archive(name):
    return ["-Wl,-Bstatic", f"-l{name}", "-Wl,-Bdynamic"]


@pytest.mark.parametrize(
    "flags, expected",
    [
        ([], set()),
        (["-ljemalloc"], set()),
        (["-ltcmalloc_minimal"], set()),
        (["-lmimalloc"], set()),
        (["-DOWN_MALLOC"], {"malloc"}),
        ([*archive("jemalloc_pic"), "-lm", "-s"], {"jemalloc"}),
        ([*archive("tcmalloc_minimal"), "-lstdc++", "-lm", "-s"], {"tcmalloc"}),
        (["-DALLOCATE=mi_malloc", "-lmimalloc"], {"interface"}),
        (["-fsanitize=address"], {"sanitizer"}),
    ],
    ids=str,
)
@pytest.mark.pitfall("unseen-allocator")
def test_an_allocator_is_seen_or_named(recorder, program, flags, expected):
    binary = program("reach/plain.c", *flags)
    recorder(binary, options=["--heap=all"], env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert unseen(recorder.profile) == expected
    if expected:
        report = tare("report", "heap", recorder.profile, status=None)
        assert "In plain" in report.stdout + report.stderr or expected == {"sanitizer"}
    else:
        assert sites(recorder.profile)["main"] == (1000, 1000)


def test_an_allocator_under_a_prefix_inside_a_library(recorder, program, work):
    hidden = ["-shared", "-fPIC", "-Dmain=work", "-Wl,--exclude-libs,ALL", "-s"]
    library = program("reach/plain.c", *hidden, *archive("jemalloc_pic"), "-lm")
    recorder("env", f"LD_PRELOAD={library}", "true", options=["--heap"])
    assert unseen(recorder.profile) == {"jemalloc"}


@pytest.mark.parametrize("compiler, flags", [("gcc", ["-static"]), ("musl-gcc", [])])
@pytest.mark.pitfall("unseen-allocator")
def test_a_program_that_cannot_load_the_agent(recorder, program, compiler, flags):
    recorder(program("reach/plain.c", *flags, compiler=compiler), options=["--heap"])
    report = tare("report", "heap", recorder.profile, status=None)
    assert re.search(r"allocations.* of plain", report.stdout + report.stderr)


@pytest.mark.parametrize(
    "command, expected",
    [
        (["/usr/bin/python3", "-c", "pass"], {"python"}),
        (["env", "PYTHONMALLOC=malloc", "/usr/bin/python3", "-c", "input('ready\\n')"], set()),
        (["go", "version"], {"go"}),
        (["java", "-Xshare:auto", "-version"], {"jvm"}),
    ],
    ids=["python", "python with malloc", "go", "java"],
)
def test_runtimes_with_heaps_of_their_own(recorder, command, expected):
    need(command[0])
    if expected:
        recorder(*command, options=["--heap"])
    else:
        with recorder.start_recording(*command, options=["--heap"]) as process:
            wait_until(lambda: rows(recorder.profile, "SELECT 1 FROM heap_change"))
            process.communicate("\n")
    assert unseen(recorder.profile) == expected


class Service:
    def __init__(self, recorder, process):
        self.recorder, self.process = recorder, process
        self.pid = process.pid
        self.worker = int(self.order("-"))

    def order(self, letter):
        self.process.stdin.write(letter + "\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer, f"the service ended with {self.process.wait()}"
        return answer

    def segments(self, pid):
        return Path(f"/proc/{pid}/maps").read_text().count("/SYSV")

    def address_space(self):
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[0]) * mmap.PAGESIZE

    def churn_until(self, condition):
        wait_until(lambda: self.order("c") and condition())
        self.order("c")

    def await_waking(self, *pids):
        self.churn_until(lambda: all(self.segments(pid) > 2 for pid in pids))

    def await_sleep(self):
        self.churn_until(lambda: self.segments(self.pid) == self.segments(self.worker) == 1)

    @contextmanager
    def recorded(self, mode="--heap=all", pid=None, **user):
        """Yields the recorder's process once it has made the profile."""
        self.recorder.profile.unlink(missing_ok=True)
        command = [self.recorder.tare, "record", "-q", mode, "-p", str(pid or self.pid)]
        options = {"cwd": self.recorder.work, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **options, **self.recorder.user | user) as process:
            try:
                wait_until(lambda: self.recorder.profile.exists() or process.poll() is not None)
                yield process
            finally:
                process.terminate()
                self.messages = process.stderr.read()
                print(self.messages)  # which pytest shows if the test has failed
        assert process.returncode in (0, -signal.SIGKILL, -signal.SIGTERM), self.messages


@pytest.fixture
def serving(recorder, program):
    @contextmanager
    def start(*under, asleep=True, **user):
        preload = [recorder.tare, "preload", "--"] if asleep else []
        binary = program("reach/service.c", *STATIC)
        with recorder.start(*under, *preload, binary, **user) as process:
            yield Service(recorder, process)

    return start


HANDS = ["in_main", "in_thread", "in_worker"]
AS_ROOT = {"user": 0, "group": 0}


def check_two_rounds(service, mode="--heap=all", **user):
    """The first round frees blocks from before the waking."""
    with service.recorded(mode, **user):
        service.await_waking(service.pid, service.worker)
        service.order("s")
        service.order("s")
        service.order("h")
    profile = service.recorder.profile
    assert blocks(profile, HANDS) == dict.fromkeys(HANDS, (200, 100))
    assert blocks(profile, ["in_helper"]) == {"in_helper": (1, 1)}
    assert blocks(profile, ["in_pool"], "pool") == {"in_pool": (2, 2)}
    assert not [topic for topic in notes(profile) if topic.startswith("heap-")]
    service.await_sleep()


def test_a_service_is_woken_again_and_again(serving):
    with serving() as service:
        service.order("s")
        for mode in ["--heap-graph", *EXACT_MODES, "--heap-graph"]:
            check_two_rounds(service, mode)
        size = service.address_space()
        check_two_rounds(service)
        assert service.address_space() - size < 32 << 20
        # Its own: main and one thread; three streams and two pipes for each hand.
        assert len(os.listdir(f"/proc/{service.pid}/task")) == 2
        assert len(os.listdir(f"/proc/{service.pid}/fd")) == 11


def test_it_sleeps_when_its_recorder_is_killed(serving):
    with serving() as service:
        with service.recorded() as recording:
            service.await_waking(service.pid, service.worker)
            recording.kill()
        service.await_sleep()
        check_two_rounds(service)


def test_busy_threads_survive_waking_and_sleeping(serving):
    with serving() as service:
        service.order("b")
        service.order("b")
        for mode in 2 * ["--heap=all", "--heap"]:
            with service.recorded(mode):
                service.await_waking(service.pid)
            assert sites(service.recorder.profile)["churn"][0] > 0
            service.await_sleep()


def test_a_worker_is_woken_alone(serving):
    with serving() as service, service.recorded(pid=service.worker):
        service.await_waking(service.worker)
        service.order("s")
        assert service.segments(service.pid) == 1
    expected = {"in_main": (0, 0), "in_worker": (100, 100)}
    assert blocks(service.recorder.profile, expected) == expected


def test_a_process_without_the_agent(serving):
    with serving(asleep=False) as service, service.recorded():
        service.churn_until(lambda: samples(service.recorder.profile) > 0)
    assert "tare help preload" in service.messages
    assert "service: tare's agent is not" in notes(service.recorder.profile)["heap-no-agent"]


def test_a_service_that_confined_itself_sleeps_on(serving):
    with serving() as service:
        service.order("x")
        with service.recorded():
            service.churn_until(lambda: samples(service.recorder.profile) > 0)
        assert "heap-asleep" in notes(service.recorder.profile)


@root_only
def test_root_wakes_another_user_and_no_other_user_does(serving, recorder):
    with serving() as service:
        stranger = {"user": 65533, "group": 65533}
        command = [recorder.tare, "record", "--heap", "-p", service.pid]
        assert "another user" in recorder.run(*command, status=1, **stranger).stderr
        maps = Path(f"/proc/{service.pid}/maps").read_text()
        segment = run("ipcs", "-m", "-i", re.search(r"(\d+) +/SYSV", maps)[1]).stdout
        assert "uid=65534" in segment and "access_perms=0600" in segment
        check_two_rounds(service, **AS_ROOT)


@root_only
def test_a_service_that_drops_root_in_its_own_ipc_namespace(serving):
    need_namespaces("--ipc")
    with serving("unshare", "--ipc", **AS_ROOT) as service:
        service.order("u")
        check_two_rounds(service, **AS_ROOT)


def test_a_sleeping_agent_stays_out_of_another_recording(recorder, program):
    command = [recorder.tare, "preload", "--", program("reach/plain.c")]
    recorder(*command, options=["--os-calls"])
    assert not [topic for topic in notes(recorder.profile) if topic.startswith("calls")]
    recorder(*command, options=["--heap=all"])
    assert sites(recorder.profile)["main"][1] == 1000


def test_preload_tells_the_path(installed):
    agent = installed.parents[1] / "lib" / "tare" / "libtare-heap.so"
    assert run(installed, "preload").stdout == f"{agent}\n"
    assert run(installed, "preload", "--systemd").stdout == f'Environment="LD_PRELOAD={agent}"\n'
    assert "cannot run" in run(installed, "preload", "--", "no-such-program", status=127).stderr
