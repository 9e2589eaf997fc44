"""The command line itself: help, wrong calls, exit statuses and the terminal."""

import os
import re
import shlex
import signal
import subprocess

import pytest
from causal_files import write_recording
from harness import TARE, report, tare
from made_profile import MadeProfile
from terminal import Terminal


@pytest.fixture
def profile(work):
    made = MadeProfile().add("main parse_a", 3, seconds=3).add("main write", seconds=0.25)
    made.add("main", thread=(10, "app", 11, "worker")).add("main", metric="page-faults")
    return made.write(work / "profile.tare")


def test_version():
    assert re.fullmatch(r"tare \d+\.\d+\.\d+\n", tare("--version").stdout)


def test_every_command_has_help_with_examples():
    listing = tare("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\w+) ", listing, re.M)
    assert {"report", "query", "export"} <= set(names)
    for name in names:
        text = tare(name, "--help").stdout
        assert text == tare("help", name).stdout
        assert f"tare {name}" in text.split("Examples:")[1]


@pytest.mark.parametrize("command", ["report", "query", "export"])
def test_the_examples_in_the_help_run(profile, command):
    examples = re.findall(
        r"^  tare ([^<\n]*)", tare(command, "-h").stdout.split("Examples:")[1], re.M
    )
    assert examples
    for example in examples:
        tare(*shlex.split(example), cwd=profile.parent)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("reprot", "did you mean 'report'?"),
        ("top", "did you mean 'tare report top'?"),
        ("history", "did you mean 'tare bench history'?"),
        ("profile.tare", "did you mean 'tare report profile.tare'?"),
        ("/bin/sh", "did you mean 'tare record -- /bin/sh'?"),
        ("version", "did you mean 'tare --version'?"),
        ("--hlep", "did you mean '--help'?"),
        ("--json report", "options come after theirs"),
        ("fleet tpo", "did you mean 'top'?"),
        ("fleet", "fleet takes ingest, top,"),
        ("help bench histroy", "did you mean 'history'?"),
        ("completion fish", "takes bash or zsh, not 'fish'"),
        ("record --heap all -- true", "as in --heap=all"),
        ("record --heap 64K true", "as in --heap=64K"),
        ("record --devices kernels,copies true", "as in --devices=kernels,copies"),
        ("export --to svg --output=", "is empty"),
        ("doctor now", "unexpected 'now'"),
        ("causal -p 4242", "cannot attach"),
        ("export --to flded", "did you mean 'folded'?"),
        ("report kernels --by rank,shpae", "did you mean 'shape'?"),
        ("bench history --mode basline", "did you mean 'baseline'?"),
        ("view -o page.html --max-size 1x", "takes a size up to 500"),
        ("record --rotate 1 --max-disk nan -- true", "takes a size"),
        ("report tpo", "did you mean 'top'?"),
        ("report --jsno", "did you mean '--json'?"),
        ("report -json", "did you mean '--json'?"),
        ("report --json=1", "--json takes no value"),
        ("report --json --csv", "exclude each other"),
        ("report top --limit", "--limit needs a value"),
        ("report top -n 3x", "whole number"),
        ("report top -n 99999999999999999999", "whole number"),
        ("report top --by colour", "function, line, file, library, thread or process"),
        ("report tree --by line", "does not apply"),
        ("report tree --threshold nan", "percentage"),
        ("report --since=-1", "time in seconds"),
        ("report --since 1.2.3", "time in seconds"),
        ("report --until 99999999999999h", "time in seconds"),
        ("report --since 2 --until 1", "earlier"),
        ("report --focus (", "regular expression"),
        ("report callers profile.tare", "needs the name of a function"),
        ("report source", "needs the name of a function"),
        ("report source main --source-map x", "OLD=NEW"),
        ("symbolize a b", "unexpected 'b'"),
        ("export", "--to must name a format"),
        ("export --to png", "folded"),
        ("query profile.tare SELECT 1", "in quotes"),
    ],
)
def test_wrong_calls(profile, call, message):
    result = tare(*call.split(), cwd=profile.parent, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_mistyped_subcommand_of_bench():
    assert "did you mean 'tare bench history'?" in tare("bench", "histroy", status=1).stderr


def test_a_limit_leaves_the_usual_view_as_it_is(tmp_path):
    write_recording(tmp_path / "causal.tare")
    assert report("-n1", tmp_path / "causal.tare") == report(
        "causal", "-n1", tmp_path / "causal.tare"
    )


def test_no_command_is_a_wrong_call():
    assert "Commands:" in tare(status=2).stderr


def test_all_spellings_of_an_option_agree(profile):
    expected = report("top", "--limit", "1", profile)
    assert len(expected) == 1
    for words in ["--limit=1"], ["-n1"], ["-n", "1"], ["-n", "9", "-n", "1"]:
        assert report("top", profile, *words) == expected
    assert report("-n1", "top", "--", profile) == expected


@pytest.mark.parametrize(
    ("until", "included"),
    [("0.25", False), ("0.250000001", True), ("250ms", False), (".01m", True)],
)
def test_times_are_exact(profile, until, included):
    names = {row["function"] for row in report("--until", until, profile)}
    assert ("write" in names) == included


@pytest.mark.parametrize(
    "call", ["--help", "report", "export --to svg", "query profile.tare .tables"]
)
def test_lost_output_is_an_error_but_a_closed_pipe_is_quiet(profile, call):
    def run_into(out, **options):
        command = [TARE, *call.split()]
        return subprocess.run(
            command, stdout=out, stderr=subprocess.PIPE, text=True, cwd=profile.parent, **options
        )

    with open("/dev/full", "w") as full:
        result = run_into(full)
    assert result.returncode == 1
    assert "standard output: No space left on device" in result.stderr

    reader, writer = os.pipe()
    os.close(reader)
    killed, told = run_into(writer), run_into(writer, restore_signals=False)
    os.close(writer)
    assert (killed.returncode, killed.stderr) == (-signal.SIGPIPE, "")
    assert (told.returncode, told.stderr) == (0, "")


def test_colour_is_for_terminals_only(profile):
    assert "\x1b" not in tare("report", profile).stdout
    with Terminal("report", profile) as terminal:
        assert "\x1b[1m" in terminal.finish()
    with Terminal("report", profile, NO_COLOR="1") as terminal:
        assert "\x1b" not in terminal.finish()


def test_long_names_are_cut_to_fit_a_terminal_and_nowhere_else(work):
    name = "std::vector<" + "x" * 500 + ">::at"
    profile = MadeProfile().add(["main", name]).write(work / "p.tare")
    assert name in tare("report", "top", profile).stdout
    with Terminal("report", "top", profile, NO_COLOR="1") as terminal:
        lines = terminal.finish().splitlines()
    assert "std::vector<xxx" in lines[1]
    assert max(map(len, lines)) == Terminal.COLUMNS


def test_names_cannot_control_a_terminal(work):
    name = "a\x1b[2J\r\n\x9b\u202e\udcffz"
    made = MadeProfile().add([name])
    made.metadata["command"] = "\x1b]0;title\x07"
    profile = made.write(work / "p.tare", "INSERT INTO note VALUES (0, 't', char(27) || '[2J')")
    for call in ["report"], ["report", "tree"], ["query", profile, "SELECT * FROM string"]:
        result = tare(*call, *([profile] if call[0] == "report" else []))
        assert r"a\x1b[2J\x0d\n\u009b\u202e\xffz" in result.stdout
        assert not re.search("[\x07\x1b\x9b\u202e]", result.stdout + result.stderr)
