"""Go's own table of functions, in programs that have nothing else."""

import os
import random
import re

import pytest
from harness import need, run
from symbol_tools import (
    DRIVER,
    SOURCES,
    address_of,
    as_lines,
    ask,
    code_addresses,
    sections_of,
    symbolize,
)


def build(folder, name, *flags):
    need("go")
    environment = {"HOME": str(folder), **os.environ, "CGO_ENABLED": "0"}
    run("go", "build", *flags, "-o", folder / name, SOURCES / "callers.go", env=environment)
    return folder / name


@pytest.fixture(name="go_program", scope="module")
def build_go_program(program_folder):
    """The program, and a stripped copy."""
    binary = build(program_folder, "callers")
    run("strip", binary, "-o", program_folder / "callers-stripped")
    return binary, program_folder / "callers-stripped"


def test_lines_are_as_go_reads_them(go_program):
    binary, stripped = go_program
    addresses = code_addresses(binary, 211, r"^(runtime|fmt|main)\.")
    lines = run("go", "tool", "addr2line", binary, input=as_lines(addresses)).stdout.splitlines()
    answers = symbolize(stripped, addresses)
    assert len(answers) > 1000
    for answer, name, place in zip(answers, lines[::2], lines[1::2], strict=True):
        if not place.endswith(":-1"):
            assert (answer.name, "{0.file}:{0.line}".format(answer.functions[0])) == (name, place)


def test_inlines_are_as_the_runtime_reports_them(work):
    binary = build(work, "callers", "-ldflags=-s -w")
    frames = [line.split("\t") for line in run(binary).stdout.splitlines()]
    expected = tuple((name, file, int(line)) for _, name, file, line in frames[:3])
    assert [name for name, _, _ in expected] == ["main.inner", "main.middle", "main.main"]
    assert symbolize(binary, [int(frames[0][0], 16)])[0].functions == expected


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the CFA is sp + 8 only on x86-64")
def test_frames_are_as_in_debug_frame(go_program):
    binary, stripped = go_program
    listing = run("readelf", "--debug-dump=frames-interp", binary).stdout
    rows = {
        int(at, 16): int(size) - 8 for at, size in re.findall(r"(?m)^(\w+) rsp\+(\d+)", listing)
    }
    code = set(code_addresses(binary, 1, r"^(fmt|main|os)\."))
    rows = {at: delta for at, delta in rows.items() if at in code}
    assert len(set(rows.values())) > 10
    assert [answer.remark for answer in ask("go", stripped, rows)[0]] == list(
        map(str, rows.values())
    )

    starts = [address_of(binary, name) for name in ["runtime.goexit.abi0", "runtime.mcall"]]
    assert [answer.remark for answer in ask("go", stripped, starts)[0]] == ["0 top", "0 writes"]


def test_random_damage(work, go_program):
    binary, stripped = go_program
    addresses, content = code_addresses(binary, 1999), stripped.read_bytes()
    offset, size = sections_of(stripped)[".gopclntab"]
    generator = random.Random(1)
    for _ in range(10):
        damaged = bytearray(content)
        for _ in range(5000):
            damaged[offset + generator.randrange(80, size)] = generator.randrange(256)
        (work / "damaged").write_bytes(damaged)
        for kind in ["elf", "go"]:
            assert run(DRIVER, kind, work / "damaged", input=as_lines(addresses)).stdout.strip()
