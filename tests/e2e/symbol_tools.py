"""Asks tare's symbolizer, and the programs that it is checked against."""

import json
import os
import re
from typing import NamedTuple

from harness import BUILD, PROGRAMS, need, run

DRIVER = BUILD / "tests" / "symbols_driver"
BINARY_DRIVER = BUILD / "tests" / "binary_driver"
SOURCES = PROGRAMS / "symbols"
REFUSED = 3


class Function(NamedTuple):
    name: str
    file: str
    line: int


class Answer(NamedTuple):
    remark: str = ""
    linkage: str = ""
    start: int = 0
    size: int = 0
    functions: tuple = ()

    @property
    def name(self):
        return self.functions[-1].name if self.functions else self.linkage


def parse_answer(line):
    if not line:
        return Answer()
    remark, linkage, start, size, *rest = line.split("\t")
    functions = [Function(*rest[i : i + 2], int(rest[i + 2])) for i in range(0, len(rest), 3)]
    return Answer(remark, linkage, int(start), int(size), tuple(functions))


def as_lines(requests):
    return "".join(f"{each:#x}\n" if isinstance(each, int) else f"{each}\n" for each in requests)


def ask(kind, path, requests, *options):
    """The answers, and the complaint."""
    result = run(DRIVER, kind, path, *options, input=as_lines(requests))
    return [parse_answer(line) for line in result.stdout.split("\n")[:-1]], result.stderr


def symbolize(binary, addresses, *options):
    answers, complaint = ask("elf", binary, addresses, *options)
    assert complaint == ""
    return answers


def build_sample(folder, *flags, compiler="gcc", name="sample"):
    need(compiler)
    sources = [SOURCES / "main.c", SOURCES / "other.c"]
    run(compiler, "-O2", "-g", *flags, *sources, "-o", name, cwd=folder)
    return folder / name


def functions_of(binary, *options):
    """The name, address and size of each function, by nm."""
    found = re.findall(r"(?m)^(\w+) (\w+) [tTW] (.+)$", run("nm", "-S", *options, binary).stdout)
    return [(name, int(address, 16), int(size, 16)) for address, size, name in found]


def address_of(binary, name):
    return int(re.search(rf"(?m)^(\w+) \w {re.escape(name)}$", run("nm", binary).stdout)[1], 16)


def code_addresses(binary, step=1, pattern=""):
    functions = [each for each in functions_of(binary) if re.search(pattern, each[0])]
    return sorted({at for _, start, size in functions for at in range(start, start + size, step)})


def sections_of(binary):
    """The offset and size of each section, by readelf."""
    listing = run("readelf", "-SW", binary).stdout
    found = re.findall(r"\] (\.\S+) +\S+ +\w{16} (\w+) (\w+)", listing)
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in found}


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def llvm_frames(binary, addresses, names="short"):
    need("llvm-symbolizer")
    options = ["--output-style=JSON", "--no-demangle", f"--functions={names}", f"--obj={binary}"]
    environment = {**os.environ, "DEBUGINFOD_URLS": ""}
    output = run("llvm-symbolizer", *options, input=as_lines(addresses), env=environment).stdout
    return [
        [
            Function(frame["FunctionName"], os.path.normpath(frame["FileName"]), frame["Line"])
            for frame in json.loads(line)["Symbol"]
            if frame["FileName"]
        ]
        for line in output.splitlines()
    ]


def places(functions):
    return [(function.file, function.line) for function in functions if function.file]


def assert_like_llvm(binary, addresses, reference=None, inline_names=True):
    """Checks inlines, files and lines against what LLVM reads in `reference`, a binary with the
    same code. Returns the answers."""
    answers = symbolize(binary, addresses)
    expected = llvm_frames(reference or binary, addresses)
    assert sum(len(frames) > 1 for frames in expected) > 5, "too little was inlined"
    for address, answer, frames in zip(addresses, answers, expected, strict=True):
        assert places(answer.functions) == places(frames), hex(address)
        if inline_names:
            assert [f.name for f in answer.functions[:-1]] == [f.name for f in frames[:-1]]
    return answers
