"""What is made from the source: reference pages, man pages and completions."""

import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, TARE, need, run, tare
from terminal import Terminal

MADE = BUILD / "reference"
STALE = "is out of date: run scripts/reference"


def all_commands():
    promises = (MADE / "promises.txt").read_text()
    return re.findall(r"^command (.*)", promises, re.M)


def test_the_page_of_commands_is_current():
    is_current = (ROOT / "docs" / "cli.md").read_text() == (MADE / "cli.md").read_text()
    assert is_current, f"docs/cli.md {STALE}"


def test_the_page_of_the_schema_is_current():
    made = run(sys.executable, "-B", ROOT / "docs" / "generate" / "schema_page.py").stdout
    is_current = (ROOT / "docs" / "schema.md").read_text() == made
    assert is_current, f"docs/schema.md {STALE}"


def test_each_man_page_says_all_that_help_says():
    need("groff")
    for command in ["", *all_commands()]:
        page = MADE / "man1" / f"{'-'.join(['tare', *command.split()])}.1"
        shown = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", page)
        assert shown.stderr == ""
        text = " ".join(shown.stdout.split())
        for line in tare(*command.split(), "--help").stdout.split("\n\n", 1)[1].splitlines():
            if not line.endswith(":"):
                assert " ".join(line.split()) in text, page


def test_an_installation_has_them_in_the_usual_folders(installed):
    share = installed.parents[1] / "share"
    assert len(list(share.glob("man/man1/tare*.1"))) == len(all_commands()) + 1
    bash = share / "bash-completion" / "completions" / "tare"
    assert bash.read_text() == tare("completion", "bash").stdout
    assert next(share.glob("zsh/*/_tare")).read_text() == tare("completion", "zsh").stdout


# Each shell shows its line on Ctrl-T, and knows a program `app` whose one word is `own`.
BASH = """
bind -x '"\\C-t": echo "[[$READLINE_LINE]]"; READLINE_LINE='
complete -W own app
source <(tare completion bash)
"""
ZSH = """
show() { print -r -- "[[$BUFFER]]"; BUFFER= }; zle -N show; bindkey -e; bindkey '^T' show
autoload -U compinit; compinit -u -D
own() { compadd own }; compdef own app
"""
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SHELLS = {
    "plain bash": (["bash", "--norc"], BASH),
    "bash": (["bash", "--norc"], f"source {BASH_COMPLETION}" + BASH),
    "zsh": (["zsh", "-f"], "fpath=($PWD/functions $fpath)" + ZSH),
    "zsh by source": (["zsh", "-f"], ZSH + "source <(tare completion zsh)"),
}

# What is typed, and what the tab adds.
LINES = [
    ("tare rec", "ord"),
    ("tare --v", "ersion"),
    ("tare help sym", "bolize"),
    ("tare bench comp", "are"),
    ("tare bench history --metric peak", "_rss"),
    ("tare bench history --by s", "itting"),
    ("tare bench -P n 1 8 --no-s", "hell"),
    ("tare bench --suite fi", "rst.tare"),
    ("tare fleet ing", "est"),
    ("tare fleet top --sort t", "otal"),
    ("tare report crit", "ical-path"),
    ("tare report --json -n 3 domi", "nators"),
    ("tare report fi", "rst.tare"),
    ("tare report top fi", "rst.tare"),
    ("tare report top wi", "th\\ space.tare"),
    ("tare report top crit", ""),
    ("tare report top --bott", "om-up"),
    ("tare report top --by=lib", "rary"),
    ("tare report kernels --by rank,sha", "pe"),
    ("tare report asm main --search f", "unctions/"),
    ("tare report top -n fi", ""),
    ("tare export --to fol", "ded"),
    ("tare export --to svg -o fi", "rst.tare"),
    ("tare export --output=fi", "rst.tare"),
    ("tare record --sampler t", "imer"),
    ("tare record -qe page-faults,major", "-faults"),
    ("tare record --heap=a", "ll"),
    ("tare record --heap --off", "-cpu"),
    ("tare record --devices=kernels,cop", "ies"),
    ("tare record --label a=b:c --off", "-cpu"),
    ("tare record -- unheard", "-of-program"),
    ("tare record --heap unheard", "-of-program"),
    ("tare record -- cat fi", "rst.tare"),
    ("tare record -- app --off", ""),
    ("tare record app --off", ""),
    ("tare doctor fi", ""),
]
OF_THE_PROGRAM = [
    ("tare record -F 99 -- app o", "wn"),
    ("tare causal --by=line -- app x o", "wn"),
    ("tare record app o", "wn"),
    ("tare record -- tare rep", "ort"),
]


@pytest.mark.timed
@pytest.mark.parametrize("shell", SHELLS)
def test_shells_complete(shell, tmp_path):
    (program, *options), setup = SHELLS[shell]
    need(program)
    if shell == "bash" and not BASH_COMPLETION.exists():
        need("bash-completion")
    (tmp_path / "setup").write_text(setup)
    (tmp_path / "first.tare").touch()
    (tmp_path / "with space.tare").touch()
    (tmp_path / "functions").mkdir()
    (tmp_path / "functions" / "unheard-of-program").touch(0o755)
    (tmp_path / "functions" / "_tare").write_text(tare("completion", "zsh").stdout)
    path = f"{TARE.parent}:{tmp_path}/functions:/usr/bin:/bin"
    cases = LINES + (OF_THE_PROGRAM if shell != "plain bash" else [])
    if shell == "zsh by source":
        cases = cases[:4]
    with Terminal(*options, program=program, cwd=tmp_path, PATH=path, HOME=tmp_path) as terminal:
        terminal.type("PS1='ready''> '; source ./setup\n")
        terminal.expect("ready> ")
        wrong = []
        for typed, added in cases:
            terminal.type(f"{typed}\t\x14")
            before = terminal.expect("[[")
            assert not re.search(r"(bash|_\w+):", before), before
            line = terminal.expect("]]").rstrip()
            if line != typed + added:
                wrong.append(line)
    assert wrong == []
