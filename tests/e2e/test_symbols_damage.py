"""Corrupt, cut and overwritten binaries."""

import random
import re
import subprocess

import pytest
from harness import run
from symbol_tools import (
    DRIVER,
    REFUSED,
    as_lines,
    ask,
    build_sample,
    code_addresses,
    parse_answer,
    sections_of,
    symbolize,
)


@pytest.mark.parametrize("command", ["gcc -gdwarf-4", "gcc -gz", "clang -gdwarf-5"])
def test_random_damage(work, command):
    compiler, *flags = command.split()
    binary = build_sample(work, *flags, compiler=compiler)
    content, requests = binary.read_bytes(), as_lines(code_addresses(binary, 11))
    wanted = re.compile("debug|tab|dyn|plt")
    targets = [place for name, place in sections_of(binary).items() if wanted.search(name)]
    targets += [(0, 800), (len(content) - 2000, 2000)]  # the headers
    generator = random.Random(command)
    complaints = 0
    for _ in range(60):
        damaged = bytearray(content)
        offset, size = generator.choice(targets)
        for _ in range(generator.choice([1, 4, 40])):
            damaged[offset + generator.randrange(size)] = generator.choice([0, 1, 127, 128, 255])
        (work / "damaged").write_bytes(damaged)
        result = run(DRIVER, "elf", work / "damaged", input=requests, status=None, timeout=20)
        assert result.returncode in [0, REFUSED], result.stderr
        complaints += bool(result.stderr)
    assert complaints > 0


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
@pytest.mark.parametrize("packing", ["-gz=none", "-gz=zlib"])
@pytest.mark.pitfall("separate-debug-info")
def test_symbols_serve_when_dwarf_is_corrupt(work, section, packing):
    binary = build_sample(work, packing)
    addresses = code_addresses(binary, 11)
    names = [answer.name for answer in symbolize(binary, addresses)]
    offset, size = sections_of(binary)[section]
    with open(binary, "r+b") as file:
        file.seek(offset)
        file.write(b"\xf7" * size)
    answers, complaint = ask("elf", binary, addresses)
    assert f"DWARF in {binary} is corrupt" in complaint
    assert [answer.name for answer in answers] == names


def test_a_file_that_is_cut_short(work):
    binary = build_sample(work, "-rdynamic")
    addresses, content = code_addresses(binary, 50, "^hash_text$"), binary.read_bytes()
    binary.write_bytes(content[:-3000])
    answers, complaint = ask("elf", binary, addresses)
    assert "section headers" in complaint
    assert {answer.name for answer in answers} == {"hash_text"}
    for size in [0, 10, 100]:
        binary.write_bytes(content[:size])
        assert "not a readable ELF file" in run(DRIVER, "elf", binary, status=REFUSED).stderr


@pytest.mark.parametrize("replacement", [b"", b"\x01" * 100_000], ids=["cut", "overwritten"])
def test_a_file_that_changes_while_open(work, replacement):
    binary = build_sample(work)
    addresses = code_addresses(binary, 50)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([DRIVER, "elf", binary, "flush"], text=True, **pipes) as driver:
        print("0", file=driver.stdin, flush=True)
        driver.stdout.readline()
        binary.write_bytes(replacement)
        output, complaint = driver.communicate(as_lines(addresses), timeout=20)
    assert driver.returncode == 0
    assert "overwritten" in complaint
    assert not any(f.line for line in output.splitlines() for f in parse_answer(line).functions)
