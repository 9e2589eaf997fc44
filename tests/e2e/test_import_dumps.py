"""The dumps of jemalloc and gperftools, which hold addresses and the process's mappings."""

import math
import os
import re
import shutil
import struct

import pytest
from harness import need, run, stacks, tare
from stack_files import GPERFTOOLS_HEAP, JEMALLOC, MAPS, SKIPPED, go_pprof, query, saved, selves


@pytest.mark.parametrize("text", [JEMALLOC, GPERFTOOLS_HEAP], ids=["jemalloc", "gperftools"])
def test_a_heap_dump_from_another_machine(tmp_path, text):
    path = saved(tmp_path, text)
    small, large = 300 / (1 - math.exp(-0.1)), 2000 / (1 - math.exp(-1))
    expected = {("[my app+0x3020]", "[my app+0x3010]"): small, ("[0x9000]",): large}
    assert stacks(path) == pytest.approx(expected, abs=1)
    if text == JEMALLOC:
        assert stacks(path, "--thread", "worker").total() == pytest.approx(small / 3, abs=1)
    assert query(path, "SELECT name FROM metric") == [("inuse_objects",), ("inuse_space",)]
    assert query(path, "SELECT sum(size) FROM heap_profile_allocation") == [(round(small + large),)]
    assert "/nowhere/my app is gone" in tare("report", path).stderr
    path = saved(tmp_path, text[: text.index("2000 [")])
    assert stacks(path).total() == round(small) and "cut short" in tare("report", path).stderr


def test_a_real_jemalloc_dump_reads_as_in_jeprof(program, tmp_path):
    need("jeprof")
    binary = tmp_path / "allocations"
    shutil.copy(program("formats/allocations.c", "-ljemalloc"), binary)
    settings = "prof:true,prof_final:true,prof_accum:true,lg_prof_sample:14"
    run(binary, cwd=tmp_path, env={**os.environ, "MALLOC_CONF": settings})
    (dump,) = tmp_path.glob("*.heap")
    for metric, truth in ("inuse_space", 50_000 * 128), ("alloc_objects", 100_000):
        text = run("jeprof", "--text", "--show_bytes", f"--{metric}", binary, dump).stdout
        theirs = {name: int(n) for n, name in re.findall(r"(\d+)(?: +\S+){4} (\w+)\n", text)}
        own = selves(dump, "--metric", metric)
        assert [own["large"], own["small"]] == pytest.approx(
            [theirs["large"], theirs["small"]], abs=2
        )
        assert own["small"] == pytest.approx(truth, rel=0.35)
    assert "malloc(1 << 20)" in tare("report", "source", "large", dump).stdout
    os.utime(binary, (0, dump.stat().st_mtime + 60))
    assert "large" not in selves(dump)
    profile = tmp_path / "p.tare"
    tare("import", "-o", profile, dump)
    assert "does not say which build" in tare("symbolize", profile).stderr
    assert "large" not in selves(profile)
    assert "nothing shows" in tare("symbolize", "--search", tmp_path, profile).stderr
    assert "large" in selves(profile)


def test_real_profiles_of_gperftools(program, tmp_path):
    binary = program("formats/allocations.c", "-Wl,--no-as-needed", "-ltcmalloc_and_profiler")
    settings = {"HEAPPROFILE": "heap", "CPUPROFILE": "cpu", "CPUPROFILE_FREQUENCY": "250"}
    for keys in ["HEAPPROFILE"], ["CPUPROFILE", "CPUPROFILE_FREQUENCY"]:
        run(binary, "spin", cwd=tmp_path, env={key: settings[key] for key in keys})
    dump = max(tmp_path.glob("heap.*.heap"))
    held, made = selves(dump), selves(dump, "--metric", "alloc_objects")
    assert (held["large"], held["small"], made["small"]) == (20 << 20, 50_000 * 128, 100_000)

    cpu = tmp_path / "cpu"
    counts = re.findall(r"^ +(\d+) +\d+:", go_pprof(cpu, "-raw"), re.MULTILINE)
    assert stacks(cpu).total() == sum(map(int, counts)) > 0
    assert max(stacks(cpu), key=stacks(cpu).get).count("spin") == 1
    assert query(cpu, "SELECT period_ns FROM metric") == [(4_000_000,)]


def cpu_profile(layout, *words):
    words = (0, 3, 0, 10_000, 0, *words, 0, 1, 0)
    return struct.pack(f"{layout[0]}{len(words)}{layout[1]}", *words) + MAPS.encode()


@pytest.mark.parametrize("layout", ["<Q", ">Q", "<I", ">I"])
def test_a_cpu_profile_of_any_machine(tmp_path, layout):
    content = cpu_profile(layout, 7, 3, 0x1010, 0x1010, 0x1021, 2, 1, 0x5010)
    path = saved(tmp_path, content)
    first = {("[my app+0x3020]", "[my app+0x3010]"): 7}
    assert stacks(path) == {**first, ("[libjemalloc.so.2+0x10]",): 2}
    assert query(path, SKIPPED) == [(0,)]
    path = saved(tmp_path, content[: 12 * struct.calcsize(layout) + 1])
    assert stacks(path) == {("[0x1020]", "[0x1010]"): 7}
    assert "cut short" in tare("report", path).stderr


def test_what_is_no_dump_is_refused_with_its_cause(tmp_path):
    for content, cause in [
        (cpu_profile("<Q", 1, 2**60), "byte 40"),
        ("heap profile: 1: 2 [3: 4] @ other/1048576\n", "line 1"),
    ]:
        assert cause in tare("report", saved(tmp_path, content), status=1).stderr
