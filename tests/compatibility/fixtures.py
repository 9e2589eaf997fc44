"""Makes the profiles and the benchmark database that stand for this version."""

import lzma
import os
import re
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import made_ascend
import made_cuda
import made_hprof
import made_trace
from harness import BUILD, PROGRAMS, ROOT, imported, run, tare
from releases import CALLS, FOLDER, unpack, write_answers

# A compiler's cache may have filled tare's debug information with the folder of another checkout.
OWN_SOURCE = re.compile(
    r"(?<![\w.])/[\w./-]+/(?=(src/(agent|probes|runtime|unwind|wire)|include/tare)\b)"
)
STRANGE_PATH = re.compile(
    r"""(^|[ "])/(?!(fixture|usr|lib|bin|etc|dev|proc|sys|memfd|SYSV0+)\b)\w"""
)


def record(folder):
    shutil.copy(FOLDER / "app.c", folder)
    shutil.copy(PROGRAMS / "parallel" / "regions.c", folder)
    flags = ["-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{ROOT}/include", f"-I{PROGRAMS}"]
    run("gcc", *flags, "app.c", BUILD / "lib" / "libtare.a", "-lm", "-o", "app", cwd=folder)
    run("clang", *flags, "-fopenmp", "regions.c", "-o", "regions", cwd=folder)
    calls = [
        "record -o recorded.tare --off-cpu --os-calls --heap-graph --timeline -e page-faults"
        " --label service=app -- ./app",
        "record -o openmp.tare --devices -F 99 -- ./regions",
        "causal -o causal.tare --only parse --speedups 50 -F 500 -- ./app 12",
        "bench --db bench.db --runs 5 --tag old ./regions",
        "bench --db bench.db --runs 5 --tag new ./regions",
        "bench --db bench.db --runs 2 --overhead --heap ./app",
    ]
    for call in calls:
        tare(*call.split(), cwd=folder, env={"PATH": os.defpath, "OMP_WAIT_POLICY": "passive"})


def import_ascend(folder):
    ranks = [made_ascend.job(rank=rank).write(folder / f"rank{rank}.sqlite") for rank in (6, 14)]
    imported(*ranks, to=folder / "ascend.tare")


def import_cuda(folder):
    """In each of three steps two ranks compute, for 200 and 500 us, and then meet."""
    ranks = [made_cuda.Process(0), made_cuda.Process(1)]
    for step in range(3):
        with ranks[0].inside(f"ProfilerStep#{step}"), ranks[1].inside(f"ProfilerStep#{step}"):
            for process, length in zip(ranks, (200, 500), strict=True):
                process.work("load", 100)
                with process.inside("aten::mm", "cpu_op"):
                    process.launch("gemm", length)
            made_cuda.all_reduce([(process, 0) for process in ranks], 50)
            for process in ranks:
                process.synchronise()
    traces = [process.write(folder / f"rank{process.rank}.json") for process in ranks]
    imported(*traces, to=folder / "cuda.tare")


def perfetto_packets():
    packet = made_trace.packet
    heap = {1: 10, 2: {1: 2, 2: 4096, 3: 1024, 5: 4, 6: 1}, 9: 50}
    gpu_counter = {1: {1: {1: 1, 2: "Fill", 10: [3]}}, 2: {1: 1, 2: 4}}
    return [
        made_trace.snapshot({6: 0, 3: 0, 4: 0}),
        made_trace.start("main;draw", "main;load"),
        made_trace.sample(10, more={6: 1000}),
        made_trace.sample(20, stack=3, more={6: 2000}),
        made_trace.track(1, "frames"),
        made_trace.event(10, 1, 1, "frame", more={4: {10: "sizes", 12: {4: 7}}}),
        made_trace.event(40, 2, 1),
        packet({44: {1: 10, 2: 11, 5: "renderer", 6: 1}}),
        packet({54: {1: [2, 3], 2: (10, 5)}}),
        packet({37: {5: heap, 7: 0}}, 50),
        packet({47: {1: {1: "com.shop", 2: 10123, 5: 7}}}),
        packet({62: {1: 3, 2: 1, 3: 11, 4: 10, 6: 4096, 16: 7, 18: 2, 19: 0, 20: 900}}, 11),
        packet({52: gpu_counter}, 12),
    ]


def import_android(folder):
    (folder / "trace.pftrace").write_bytes(b"".join(perfetto_packets()))
    dump = made_hprof.Dump()
    holder = dump.add_class("Holder", held=made_hprof.OBJECT)
    dump.root(dump.add(holder, held=dump.add(dump.add_class("Leaf"))))
    dump.save(folder / "heap.hprof")
    imported(folder / "trace.pftrace", folder / "heap.hprof", to=folder / "android.tare")


def disguises(folder):
    """What tells of this machine, and what stands for it. A longer path comes before its start."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        str(folder): "/fixture",
        str(BUILD): "/fixture/build",
        str(ROOT): "/fixture/tare",
        os.uname().release: "6.0.0",
        Path("/proc/sys/kernel/random/boot_id").read_text().strip(): "boot",
        **({model[1]: "CPU"} if model else {}),
    }


def disguise(path, texts):
    whole_values = {socket.gethostname(): "host"}

    def replace(value):
        for text, stand_in in texts.items():
            value = value.replace(text, stand_in)
        value = OWN_SOURCE.sub("/fixture/tare/", value)
        assert not STRANGE_PATH.search(value), f"{path.name} has a path of this machine: {value}"
        return whole_values.get(value, value)

    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        sqlite3.enable_callback_tracebacks(True)
        db.create_function("disguised", 1, replace)
        columns = db.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table'"
        ).fetchall()
        db.execute("BEGIN")
        if ("usage_lane", "cgroup") in columns:
            db.execute("UPDATE usage_lane SET cgroup = '/' WHERE cgroup NOT NULL")
        for table, column in columns:
            name = f'"{column}"'
            db.execute(
                f"UPDATE {table} SET {name} = disguised({name}) WHERE typeof({name}) = 'text'"
            )
        db.execute("COMMIT")
        db.execute("VACUUM")
    content = path.read_bytes()
    left = [text for text in texts if text.encode() in content and text not in texts.values()]
    assert not left, f"{path.name} still holds {left}"


def make(folder):
    """In an empty folder to work in. Returns the folder of the release."""
    for step in record, import_ascend, import_cuda, import_android:
        step(folder)
    made = [*folder.glob("*.tare"), folder / "bench.db"]
    for path in made:
        disguise(path, disguises(folder))
    release = FOLDER / tare("--version").stdout.split()[1]
    release.mkdir(exist_ok=True)
    for path in made:
        packed = lzma.compress(path.read_bytes(), preset=6 | lzma.PRESET_EXTREME)
        (release / f"{path.name}.xz").write_bytes(packed)
    write_answers(release, unpack(release, folder), CALLS)
    return release
