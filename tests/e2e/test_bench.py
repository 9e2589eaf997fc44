"""tare bench on real commands, beside GNU time and hyperfine."""

import csv
import io
import json
import math
import os
import re
import signal
import statistics
import subprocess
from pathlib import Path

import pytest
from harness import TARE, need, run
from terminal import Terminal

TOUCHED_MB, RESERVED_MB = (40 << 20) / 1e6, (400 << 20) / 1e6
TOUCHED_PAGES = (40 << 20) // os.sysconf("SC_PAGESIZE")
ONCE = ["-w0", "-r1"]


pytestmark = pytest.mark.usefixtures("in_own_folder")


def bench(*arguments, **options):
    return run(TARE, "bench", "--no-db", *arguments, **options)


def results(*arguments, **options):
    return json.loads(bench("--json", *arguments, **options).stdout)


def values(result, metric):
    return result["metrics"][metric]["values"]


def kinds(result):
    return {warning["kind"] for warning in result["warnings"]}


def lines(name):
    return Path(name).read_text().splitlines()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] not in "ZX"
    except OSError:
        return False


@pytest.mark.timed
def test_metrics_agree_with_gnu_time_on_the_same_run(program):
    need("/usr/bin/time")
    command = f"/usr/bin/time -o gnu -f '%e %U %S %M %F %R %c %w' {program('bench.c')} hold"
    (result,) = results(*ONCE, command)
    wall, user, system, peak, major, minor, forced, voluntary = map(float, lines("gnu")[0].split())
    ours = {name: metric["values"][0] for name, metric in result["metrics"].items()}
    assert len(ours) == 10
    assert ours["peak_rss"] == pytest.approx(peak * 1024 / 1e6)
    # GNU time is itself part of the tree, and rounds down to 10 ms.
    assert 0 <= ours["wall_time"] - wall < 5
    assert -0.001 <= ours["cpu_time"] - user - system < 0.05
    assert ours["cpu_time"] == pytest.approx(result["user"] + result["system"])
    assert ours["cpu_util"] == pytest.approx(100 * ours["cpu_time"] / ours["wall_time"])
    assert minor > TOUCHED_PAGES and 0 <= ours["minor_page_faults"] - minor < 300
    assert 0 <= ours["major_page_faults"] - major < 30
    assert 0 <= ours["priority_context_switches"] - forced < 30
    assert voluntary > 20 and 0 <= ours["voluntary_context_switches"] - voluntary < 30


@pytest.mark.timed
def test_each_run_has_its_own_memory(program):
    need("/usr/bin/time")
    subject = program("bench.c")
    holds, releases, small = results("-w0", "-r2", f"{subject} hold", f"{subject} release", "true")
    for result in holds, releases:
        assert all(TOUCHED_MB < peak < TOUCHED_MB + 4 for peak in values(result, "peak_rss"))
    assert TOUCHED_MB < max(values(holds, "page_rss")) < TOUCHED_MB + 4
    assert RESERVED_MB < max(values(holds, "virtual_memory")) < RESERVED_MB + 20
    assert min(values(releases, "page_rss")) < 4 and min(values(releases, "virtual_memory")) < 20
    alone = int(run("/usr/bin/time", "-f%M", "true").stderr) * 1024 / 1e6
    for peak, resident, virtual in zip(
        *(values(small, name) for name in ["peak_rss", "page_rss", "virtual_memory"]), strict=True
    ):
        assert peak == pytest.approx(alone, abs=0.6)
        assert peak / 2 < resident <= peak and resident <= virtual


def test_a_brief_run_shows_nothing_of_a_large_one_before_it(program):
    command = f"[ -e seen ] || {{ : >seen; {program('bench.c')} hold; }}"
    (result,) = results("-w0", "-r3", command)
    assert values(result, "peak_rss")[0] > TOUCHED_MB
    for metric in ["peak_rss", "page_rss", "virtual_memory"]:
        assert all(0 < size < 10 for size in values(result, metric)[1:])


@pytest.mark.timed
@pytest.mark.parametrize("mode", ["orphan", "outlive"])
def test_processes_that_nobody_waits_for_are_counted(program, mode):
    (result,) = results(*ONCE, "--wait-for-tree", f"{program('bench.c')} {mode}")
    assert values(result, "minor_page_faults")[0] > TOUCHED_PAGES
    assert values(result, "peak_rss")[0] > TOUCHED_MB
    assert values(result, "cpu_time")[0] > 0.03 and result["mean"] > 0.18


def test_a_child_that_was_never_reaped_is_counted_and_outlives_nothing(program):
    (result,) = results(*ONCE, f"{program('bench.c')} neglect")
    assert values(result, "peak_rss")[0] > TOUCHED_MB and "outlived" not in kinds(result)


def test_a_daemon_is_left_running_and_a_server_of_the_set_up_is_not_counted():
    daemon = "sleep 100 & echo $! >>pids"
    try:
        quick, leaving = results(*ONCE, "--setup", daemon, "true", daemon)
        assert "outlived" in kinds(leaving) and "outlived" not in kinds(quick)
        assert [is_running(pid) for pid in lines("pids")] == [True, True]
    finally:
        for pid in lines("pids"):
            os.kill(int(pid), signal.SIGKILL)


def test_statistics_equal_those_of_python():
    first, second = results("-r", "23", "--reference", "true", "sleep 0.002")
    for result in first, second:
        assert result["times"] == values(result, "wall_time") and len(result["times"]) == 23
        for metric in [*result["metrics"].values(), {**result, "values": result["times"]}]:
            runs = metric["values"]
            assert metric["mean"] == pytest.approx(statistics.mean(runs))
            assert metric["stddev"] == pytest.approx(statistics.stdev(runs), abs=1e-9)
            assert metric["median"] == pytest.approx(statistics.median(runs))
            assert (metric["min"], metric["max"]) == (min(runs), max(runs))
    logs = sorted(math.log(b / a) for a, b in zip(first["times"], second["times"], strict=True))
    kept = logs[4:-4]
    winsorized = [kept[0]] * 4 + kept + [kept[-1]] * 4
    centre, t_of_14 = statistics.mean(kept), 2.144786688  # from the tables
    margin = t_of_14 * math.sqrt(statistics.pvariance(winsorized) * 23 / (15 * 14))
    expected = [math.exp(centre + side * margin) for side in (0, -1, 1)]
    assert [second[key] for key in ["ratio", "ratio_low", "ratio_high"]] == pytest.approx(expected)
    assert (second["reference"], second["stop"]) == ("true", "planned")


@pytest.mark.pitfall("drifting-machine")
def test_rounds_are_random_and_balanced():
    def order(seed):
        commands = [f"echo {letter} >>log{seed}" for letter in "abc"]
        Path(f"log{seed}").unlink(missing_ok=True)
        bench("-w0", "-r6", "--seed", seed, *commands)
        return re.findall("...", "".join(lines(f"log{seed}")))

    rounds = order(1)
    assert all(sorted(each) == list("abc") for each in rounds)
    assert all(sorted(place) == list("aabbcc") for place in zip(*rounds, strict=True))
    assert rounds == order(1) != order(2)


@pytest.mark.parametrize(
    "options, runs, stop",
    [
        ("-r 12", 12, "planned"),
        ("-r 40", 40, "planned"),
        ("-M 3", 3, "planned"),
        ("-m 13 --max-time 0", 13, "planned"),
        ("-m 2 -M 12 --precision 0.000001 --max-time 1h", 12, "limit"),
        ("-m 2 -r 12 --precision 0.000001", 12, "limit"),
        ("-r 9999 --precision 100", None, "early"),
    ],
)
def test_when_runs_stop(options, runs, stop):
    (result,) = results(*options.split(), "true")
    assert result["stop"] == stop
    assert result["runs"] == runs if runs else 10 <= result["runs"] < 9999


def test_only_a_long_comparison_may_stop_before_its_runs():
    def runs(*options):
        output = bench("--export-json", "json", *options, "true", "sleep 0.002")
        first, second = json.loads(Path("json").read_text())["results"]
        assert first["runs"] == second["runs"]
        assert ("--precision 0 makes all" in output.stderr) == (first["stop"] == "early")
        return first["runs"], first["stop"]

    assert runs("-r", "30") == (30, "planned")
    assert runs("-r", "31") in [(30, "early"), (31, "limit")]
    assert runs("-r", "31", "--precision", "0") == (31, "planned")


def test_hooks_run_in_their_places():
    hooks = [f"--{name}=echo {name} >>log" for name in ["setup", "prepare", "conclude", "cleanup"]]
    bench("-r2", *hooks, "echo run >>log", "echo run >>log")
    assert lines("log") == ["setup", *["prepare", "run", "conclude"] * 6, "cleanup"]


def test_set_ups_that_differ_do_not_overlap():
    hooks = ["-s", "echo {n} >state", "-c", "rm state"]
    both = results("-r3", "-L", "n", "a,b", *hooks, "grep {n} state")
    assert [result["rounds"] for result in both] == [[1, 2, 3], [4, 5, 6]]
    assert all("unpaired" in kinds(result) for result in both)


@pytest.mark.parametrize(
    "arguments",
    [
        ["-w", "2", "-r", "3", "-p", "echo p >>log", "-s", "echo s >>log", "-c", "echo c >>log"],
        ["-r2", "-p", "echo p >>log", "-p", "echo q >>log", "-n", "one", "-n", "two", "true"],
        ["-m", "2", "-M", "2", "-S", "bash --norc", "echo ${BASH_VERSINFO[0]} >>log"],
        ["-r1", "-i", "exit 3", "kill -9 $$"],
        ["-r1", "-P", "n", "9", "11", "-n", "at {n}"],
        ["-r1", "-P", "n", "1", "2.2", "-D", "0.5", "echo {n}{m} >>log"],
        ["-r1", "-L", "n", r"a,b\,c,", "-L", "m", "{n},2", "-s", "echo {m} >>log", "true {m}"],
        ["-r2", "--output", "./out", "-u", "millisecond", "--style", "basic"],
    ],
)
def test_flags_do_what_hyperfines_do(arguments):
    need("hyperfine")

    def observe(*tool):
        folder = Path(Path(tool[0]).name)
        folder.mkdir()
        exports = ["--export-json", "json", "--export-csv", "csv"]
        run(*tool, *exports, *arguments, "echo x{n} | tee -a log", cwd=folder)
        logged = {file.name: sorted(lines(file)) for file in folder.glob("[lo][ou][gt]")}
        header = lines(folder / "csv")[0].split(",")
        return json.loads((folder / "json").read_text())["results"], header, logged

    theirs, their_header, their_files = observe("hyperfine")
    ours, our_header, our_files = observe(TARE, "bench", "-w0")
    assert our_header[: len(their_header)] == their_header
    if "-L" in arguments:  # entries with the same set-up share it
        assert set(our_files["log"]) == set(their_files["log"])
    else:
        assert our_files == their_files
    for our, their in zip(ours, theirs, strict=True):
        assert all(type(our[key]) is type(their[key]) for key in their)
        for key in ["command", "exit_codes", "parameters"]:
            assert our.get(key) == their.get(key)


def test_streams():
    Path("in").write_text("text\n")
    bench("-r2", "--input", "in", "cat >>log")
    assert lines("log") == ["text"] * 3
    shown = bench(*ONCE, "--show-output", "--style", "none", "echo out; echo err >&2")
    assert (shown.stdout, shown.stderr) == ("out\n", "err\n")
    bench(*ONCE, "--output", "pipe", "test -p /dev/stdout && head -c 1000000 /dev/zero")


def test_a_command_starts_as_it_would_alone():
    command = ["grep", "-hE", "^Sig(Blk|Ign)|^[0-9]+$", "/proc/self/status"]
    command.append("/proc/self/timerslack_ns")
    quoted = " ".join(f"'{word}'" for word in command)
    for each, line in [(command, quoted), (["ls", "/proc/self/fd"], "ls /proc/self/fd")]:
        assert bench(*ONCE, "--show-output", "--style", "none", line).stdout == run(*each).stdout


def test_the_shell_is_used_for_all_or_for_none():
    def printed(*arguments):
        return bench(*ONCE, "--show-output", "--style", "none", *arguments).stdout

    assert printed("-N", r"""printf %s| $HOME 'a "b' "c \"d\e" f\ g""") == '$HOME|a "b|c "d\\e|f g|'
    assert "coreutils" in printed("echo --version")
    assert printed("echo --version", "true; true") == "--version\n"


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["no-such-program"], 1, "no-such-program was not found in PATH"),
        (["./missing"], 1, "cannot run ./missing"),
        (["/etc/passwd"], 1, "cannot run /etc/passwd: Permission denied"),
        (["echo why >&2; exit 3"], 1, "failed with exit status 3: why"),
        (["kill -9 $$"], 1, "was killed by signal 9"),
        (["-p", "exit 4", "true"], 1, "the prepare command 'exit 4': failed with exit status 4"),
        (["--input", "missing", "cat"], 1, "cannot read its input from missing"),
        (["--export-json", "no/file", "touch ran"], 1, "no/file"),
        ([], 2, "give the commands"),
        (["-N", "echo 'a"], 2, "is not closed"),
        (["-m5", "-M4", "true"], 2, "--min-runs is above"),
        (["true", "-P", "n", "1"], 2, "NAME MIN MAX"),
        (["-P", "n", "0.1", "0.3", "true"], 2, "needs a step"),
        (["-P", "n", "1", "99999999", "true"], 2, "at most 10000"),
        (["-pa", "-pb", "true"], 2, "give --prepare once"),
        (["--json", "--export-csv", "-", "true"], 2, "both want standard output"),
    ],
)
def test_mistakes_are_explained(arguments, status, message):
    assert message in bench(*arguments, status=status).stderr
    assert not Path("ran").exists()


def test_a_failure_keeps_the_finished_runs_and_cleans_up():
    command = "echo >>log; test $(wc -l <log) -lt 4"
    (result,) = results("-w0", "-c", "touch cleaned", command, status=1)
    assert result["runs"] == 3 and Path("cleaned").exists()


def test_a_time_out_ends_the_whole_tree():
    tree = "trap '' TERM; (setsid sleep 100 & echo $! >>pids); sleep 100 & echo $! >>pids; wait"
    Path("pids").touch()
    assert "timed out after 300 ms" in bench("--timeout", "0.3", tree, status=1).stderr
    assert not any(map(is_running, lines("pids")))


def test_ctrl_c_keeps_finished_runs_and_a_terminal_has_a_bar():
    command = "echo >>log; [ $(wc -l <log) -lt 4 ] || { echo stuck >/dev/tty; sleep 100; }"
    options = ["-w0", "-c", "touch cleaned", "--export-json", "json"]
    with Terminal("bench", *options, command) as terminal:
        assert re.search(r"run 1 .*\[\.+\] +0%", terminal.expect("stuck"))
        terminal.type("\x03")
        assert "in 3 runs" in terminal.expect("interrupted")
        assert terminal.process.wait(60) == 130
    (result,) = json.loads(Path("json").read_text())["results"]
    assert (result["runs"], result["stop"]) == (3, "early") and Path("cleaned").exists()


def test_a_busy_machine_is_named():
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) as rival:
        try:
            result = run(*pinned, TARE, "bench", *ONCE, "sleep 0.3")
        finally:
            rival.kill()
    assert "the machine was busy" in result.stderr


def test_names_stay_text_in_every_format():
    name = "=a|b `c`\n\x1b[31m,"
    exports = ["--export-csv", "csv", "--export-markdown", "md", "--export-json", "json"]
    text = bench("-r2", "-u", "second", *exports, "-n", name, "true", "true").stdout
    assert "\x1b" not in text and "times as long (95% interval: " in text
    assert json.loads(Path("json").read_text())["results"][0]["command"] == name
    assert next(csv.DictReader(io.StringIO(Path("csv").read_text())))["command"] == "'" + name
    table = lines("md")
    assert table[0].startswith("| Command | Mean [s] | Min [s] | Max [s] | Relative |")
    assert [len(re.split(r"(?<!\\)\|", row)) for row in table] == [8] * 4
    assert table[2].startswith(r"| `` =a\|b `c`")


def test_tables_are_sorted_on_request():
    arguments = ["-r2", "--sort", "mean-time", "--export-json", "json", "--markdown"]
    table = bench(*arguments, "sleep 0.02", "true", "sleep 0.01").stdout
    timed = json.loads(Path("json").read_text())["results"]
    timed.sort(key=lambda result: result["mean"])
    assert re.findall("`(.*)`", table) == [result["command"] for result in timed]
