"""Names for the kernel and for generated code."""

import re
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import need, run
from symbol_tools import DRIVER, REFUSED, SOURCES, as_lines, ask, parse_answer

KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T startup_64
ffffffff81000100 t vfs_read.part.0
ffffffff81000200 T _etext
ffffffff82000000 D jiffies
ffffffffc0002000 t ext4_read\t[ext4]
ffffffffc0001000 t xfs_write\t[xfs]
ffffffffc0002040 d ext4_table\t[ext4]
ffffffffc0003000 t bpf_prog_1_filter\t[bpf]
"""


def test_kernel_and_modules(work):
    (work / "kallsyms").write_text(KALLSYMS)
    expected = {
        0xFFFFFFFF81000010: ("startup_64", ""),
        0xFFFFFFFF810001FF: ("vfs_read", ""),
        0xFFFFFFFF81000200: ("", ""),
        0xFFFFFFFFC0001010: ("xfs_write", "xfs"),
        0xFFFFFFFFC000203F: ("ext4_read", "ext4"),
        0xFFFFFFFFC0002040: ("", ""),
        0xFFFFFFFFC0003010: ("bpf_prog_1_filter", "bpf"),
        0xFFFFFFFFD0000000: ("", ""),
        0x1000: ("", ""),
    }
    answers, _ = ask("kernel", work / "kallsyms", expected)
    assert [(answer.name, answer.remark) for answer in answers] == list(expected.values())

    (work / "kallsyms").write_text(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS))
    assert "hides its addresses" in run(DRIVER, "kernel", work / "kallsyms", status=REFUSED).stderr


def test_the_running_kernel():
    found = re.search(r"(?m)^(f\w+) T vfs_read$", Path("/proc/kallsyms").read_text())
    if not found:
        pytest.skip("the kernel hides its addresses")
    assert ask("kernel", "/proc/kallsyms", [int(found[1], 16) + 9])[0][0].name == "vfs_read"


@contextmanager
def growing(kind, path):
    """Gives two functions: one appends to the file and refreshes, and one looks up."""
    path.touch()
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([DRIVER, kind, path, "flush"], text=True, **pipes) as driver:

        def request(text):
            print(text, file=driver.stdin, flush=True)
            return parse_answer(driver.stdout.readline().rstrip("\n"))

        def append(content, now):
            with open(path, "ab") as file:
                file.write(content)
            request(f"refresh {now}")

        yield append, lambda address, time: request(f"{address:x} {time}")
    assert driver.returncode == 0


def test_a_growing_perf_map(work):
    with growing("map", work / "perf.map") as (append, look_up):
        append(b"1000 100 first one\n2000 10 sec", 10)
        assert look_up(0x10FF, 5).name == "first one"
        assert look_up(0x1100, 5).name == look_up(0x2000, 5).name == ""
        append(b"ond\n1080 10 reused\n", 20)
        assert look_up(0x2000, 5).name == "second"
        before, after = look_up(0x1080, 10), look_up(0x1080, 11)
        assert (before.name, after.name) == ("first one", "reused")
        assert before.remark != after.remark
        append(b"1080 10 reused\n", 30)
        assert look_up(0x1080, 30) == after


def test_perf_maps_as_they_are_written(work):
    lines = [b"\xef\xbb\xbf0x1000 0x10 jvm\r", b"", b"2A00\t10\t_ZN2ns3runEv ", b"no numbers"]
    lines += [b"3000 10 " + b"x" * 200_000, b"ffffffffffffffff 10 wraps", b"4000 10 last", b""]
    (work / "perf.map").write_bytes(b"\n".join(lines))
    answers, complaint = ask("map", work / "perf.map", [0x1000, 0x2A0F, 0x3000, 0x4000])
    assert [answer.name for answer in answers] == ["jvm", "ns::run", "", "last"]
    assert "perf.map, line 4: expected" in complaint


def record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def load(time, address, name):
    return record(0, time, struct.pack("<IIQQQQ", 1, 1, address, address, 64, 0) + name + bytes(65))


def test_a_growing_jitdump(work):
    header = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, 0)
    lines = struct.pack("<QQ", 0x1000, 2) + struct.pack("<QII", 0x1000, 7, 0) + b"a.js\0"
    lines += struct.pack("<QII", 0x1010, 8, 0) + b"\xff\0"
    move = record(1, 200, struct.pack("<II5Q", 1, 1, 0x5000, 0x1000, 0x5000, 64, 0))
    content = (
        header + record(2, 100, lines) + load(100, 0x1000, b"old") + record(9, 150, b"new kind")
    )
    content += move + load(300, 0x1000, b"new")
    with growing("dump", work / "jit.dump") as (append, look_up):
        for byte in content[:-1]:
            append(bytes([byte]), 400)
        assert look_up(0x1000, 300).name == "old"
        append(content[-1:], 400)
        assert look_up(0x100F, 299).functions == (("old", "a.js", 7),)
        assert look_up(0x5010, 299).functions == (("old", "a.js", 8),)
        assert look_up(0x1000, 300)[1:] == ("new", 0x1000, 64, ())

    (work / "jit.dump").write_bytes(content + bytes(16))
    answers, complaint = ask("dump", work / "jit.dump", [0x1000])
    assert answers[0].name == "new"
    assert f"byte {len(content)}: a record is shorter" in complaint


def test_node(work):
    need("node")
    flags = ["--perf-basic-prof", "--perf-prof", "--no-concurrent-recompilation"]
    with subprocess.Popen(["node", *flags, SOURCES / "hot.js"], cwd=work) as node:
        assert node.wait(60) == 0
    perf_map = Path(f"/tmp/perf-{node.pid}.map")
    (work / "perf.map").write_bytes(perf_map.read_bytes())
    perf_map.unlink()
    start, size, name = re.findall(
        r"(?m)^(\w+) (\w+) (.*\*hotLoop.*)$", (work / "perf.map").read_text()
    )[-1]
    addresses = range(int(start, 16), int(start, 16) + int(size, 16))
    assert {answer.name for answer in ask("map", work / "perf.map", addresses)[0]} == {name}

    output = run(DRIVER, "dump", work / f"jit-{node.pid}.dump", input=as_lines(addresses)).stdout
    functions = {parse_answer(line).functions[0] for line in output.splitlines()}
    assert {(f.name, f.file) for f in functions} == {(name, str(SOURCES / "hot.js"))}
    assert {4, 5} <= {f.line for f in functions} <= set(range(2, 9))
