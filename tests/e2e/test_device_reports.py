"""The views of accelerators' time, on traces built to have known answers and on the corpus."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace

import accelerator_corpus
import pytest
from harness import imported, report, tare
from made_cuda import Process
from made_job import ALL_REDUCE, US, Job, step_ns, write_job

MAIN, BACKWARD = 100, 101


class Trace:
    """A trace as PyTorch writes it. Times are in microseconds."""

    def __init__(self):
        self.events = []

    def host(self, category, name, start, end, thread=MAIN, args=None):
        place = {"pid": 4000, "tid": thread, "args": args or {}}
        self.events.append(
            {"ph": "X", "cat": category, "name": name, "ts": start, "dur": end - start} | place
        )

    def operator(self, name, start, end, shapes=None, thread=MAIN):
        args = {"Input Dims": shapes, "Input type": ["float"]} if shapes else None
        self.host("cpu_op", name, start, end, thread, args)

    def kernel(self, name, start, end, launch=None, stream=7, device=0, thread=MAIN):
        correlation = {"correlation": len(self.events) + 1}
        if launch is not None:
            self.host("cuda_runtime", "cudaLaunchKernel", launch, launch + 5, thread, correlation)
        category = "gpu_memcpy" if name.startswith("Memcpy") else "kernel"
        self.host(category, name, start, end, stream, correlation | {"device": device})
        self.events[-1]["pid"] = device

    def imported(self, folder):
        path = folder / "trace.json"
        path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": self.events}))
        return imported(path)


def sums(rows, *keys, of="ns", unit=US):
    totals = Counter()
    for row in rows:
        totals[row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys)] += row[of]
    return {key: total / unit for key, total in totals.items()}


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    trace = Trace()
    trace.host("user_annotation", "ProfilerStep#1", 0, 1000)
    trace.host("python_function", "train.py(40): step", 1, 900)
    trace.host("user_annotation", "attention", 2, 400)
    trace.host("python_function", "model.py(12): forward", 3, 390)
    trace.host("python_function", "torch/nn/modules/linear.py(99): forward", 4, 380)
    trace.operator("aten::linear", 10, 110)
    trace.operator("aten::mm", 20, 80, [[8, 16]])
    trace.kernel("void at::native::gemm<float, 4>(float*, int)", 40, 340, launch=30)
    trace.kernel("bias", 341, 351, launch=90)
    trace.operator("aten::mm", 500, 540, [[2, 2]])
    trace.kernel("void at::native::gemm<float, 2>(float*, int)", 520, 570, launch=510, stream=9)
    trace.host("user_annotation", "ProfilerStep#2", 1000, 2000)
    trace.operator("aten::mm", 1010, 1090, [[8, 16]])
    trace.operator("aten::mm", 1020, 1080, [[8, 16]])
    trace.kernel("void at::native::gemm<float, 4>(float*, int)", 1040, 1240, launch=1030)
    trace.kernel("Memcpy DtoH (Device -> Pinned)", 1300, 1320, launch=1290, device=1)
    return trace.imported(tmp_path_factory.mktemp("layers"))


def test_kernels_by_name_type_shape_marker_and_stream(layers):
    first, *rest = report("kernels", layers)
    assert first["name"] == "void at::native::gemm<float, 4>(float*, int)"
    figures = [first[key] for key in ("ns", "mean_ns", "shortest_ns", "longest_ns", "stddev_ns")]
    assert figures == [us * US for us in (500, 250, 200, 300, 50)]
    assert (first["calls"], first["operator"]) == (2, "aten::mm")
    assert [row["form"] for row in rest] == ["kernel", "kernel", "copy"]
    assert "aten::mm      gemm<float, 4>\n" in tare("report", "kernels", layers).stdout

    def kernels(*options):
        return [row for row in report("kernels", layers, *options) if row["form"] == "kernel"]

    assert sums(kernels("--by", "type"), "type") == {"gemm": 550, "bias": 10}
    assert sums(kernels("--by", "shape"), "shapes") == {"[[8,16]]": 500, "[[2,2]]": 50, None: 10}
    marked = kernels("--by", "marker")
    assert (marked[0]["marker"], marked[0]["name"], marked[0]["ns"]) == ("attention", None, 310_000)
    assert all(row["name"] and not row["marker"] for row in marked[1:])
    for key in ("stream", "queue"):
        assert sums(kernels("--by", key), "queue") == {7: 510, 9: 50}
    assert sums(report("kernels", layers, "--by", "device,step"), "device", "step") == {
        (0, 1): 360,
        (0, 2): 200,
        (1, 2): 20,
    }
    assert sums(report("kernels", layers, "--step", 2, "--device", 0), "form") == {"kernel": 200}


def test_operators_have_their_own_and_their_inner_time(layers):
    columns = ("device_self_ns", "device_total_ns", "host_self_ns", "host_total_ns")
    rows = {row["name"]: row for row in report("operators", layers)}
    assert [rows["aten::mm"][column] / US for column in columns] == [550, 550, 180, 180]
    assert [rows["aten::linear"][column] / US for column in columns] == [10, 310, 40, 100]
    assert (rows["aten::mm"]["calls"], rows["aten::mm"]["tasks"]) == (4, 3)
    assert rows["[outside operators]"]["device_self_ns"] == 20 * US
    by_step = report("operators", layers, "--by", "step")
    assert sums(by_step[:2], "step", "name", of="host_self_ns") == {
        (1, "aten::mm"): 100,
        (1, "aten::linear"): 40,
    }
    first = report("operators", layers, "--by", "shape,type")[0]
    assert (first["shapes"], first["types"]) == ("[[8,16]]", '["float"]')
    assert first["device_self_ns"] == 500 * US
    ordered = report("operators", layers, "--step", 1, "--sort", "name")
    assert [row["name"] for row in ordered] == ["aten::linear", "aten::mm"]


def test_device_time_goes_to_the_python_code_that_launched_it(layers):
    rows = report("operators", layers, "--by", "line", "--step", 1)
    assert sums(rows, "line", of="device_self_ns") == {
        "model.py:12 forward": 310,
        "train.py:40 step": 50,
    }
    assert report("operators", layers, "--by", "stack")[0]["stack"] == (
        "torch/nn/modules/linear.py:99 forward < model.py:12 forward < train.py:40 step"
    )


def test_each_gap_has_its_cause(tmp_path):
    trace = Trace()
    trace.kernel("first", 100, 1000, launch=90)
    trace.kernel("queued", 1002, 2000, launch=200)
    trace.kernel("other stream", 2015, 3000, launch=300, stream=9)
    trace.host("user_annotation", "load_batch", 2500, 5000)
    trace.operator("aten::to", 4000, 4900)
    trace.host("cuda_runtime", "cudaMalloc", 4100, 4800)
    trace.kernel("late", 5008, 6000, launch=5000)
    trace.operator("aten::item", 5100, 6020)
    trace.host("cuda_runtime", "cudaStreamSynchronize", 5110, 6010)
    trace.kernel("after the wait", 6108, 7000, launch=6100)
    trace.kernel("held up", 8000, 9000, launch=6200)
    trace.operator("aten::sum", 8500, 9300)
    trace.operator("SumBackward0", 9350, 9500, thread=BACKWARD)
    trace.kernel("backward", 9408, 9500, launch=9400, thread=BACKWARD)
    trace.kernel("stray", 9600, 9700)
    profile = trace.imported(tmp_path)
    assert sums(report("idle", profile), "cause", "during") == {
        ("launch latency", "[between queued tasks]"): 2,
        ("dependency", "after queued"): 15,
        ("host late", "load_batch"): 1100,
        ("host late", "load_batch > aten::to"): 200,
        ("host late", "load_batch > aten::to > cudaMalloc"): 700,
        ("launch latency", "cudaLaunchKernel"): 24,
        ("synchronisation", "aten::item > cudaStreamSynchronize"): 100,
        ("dependency", "[work that is not in this device's trace]"): 1000,
        ("host late", "aten::sum"): 300,
        ("host late", "[untraced code]"): 50,
        ("host late", "SumBackward0"): 50,
        ("unknown", "[the next task's launch is not in the trace]"): 100,
    }
    by_marker = sums(report("idle", profile, "--by", "marker"), "cause", "marker")
    assert by_marker["host late", "load_batch"] == 2000
    gaps = report("idle", profile, "--gaps", "--limit", 2)
    assert [(gap["next_task"], gap["cause"], gap["ns"] / US) for gap in gaps] == [
        ("late", "host late", 2008),
        ("held up", "dependency", 1000),
    ]


def test_the_summary_names_a_marker_that_the_trace_calls_an_operator(tmp_path):
    trace = Trace()
    trace.kernel("a", 0, 100)
    trace.operator("enumerate(DataLoader)", 100, 900)
    trace.operator("aten::stack", 500, 900)
    trace.kernel("a", 1110, 1200, launch=1100)
    largest = report("devices", trace.imported(tmp_path))[0]
    assert (largest["name"], largest["detail"]) == ("idle: host late", "80% enumerate(DataLoader)")


def test_a_step_is_not_cut_short_by_the_next_ones_input(tmp_path):
    trace = Trace()
    for step in (1, 2):
        trace.host("user_annotation", f"ProfilerStep#{step}", 100 * step, 100 * step + 99)
    trace.kernel("a", 150, 600, launch=110)
    trace.kernel("b", 600, 1000, launch=120)
    trace.kernel("Memcpy HtoD (Pinned -> Device)", 300, 400, launch=210, stream=9)
    trace.kernel("a", 1010, 1500, launch=220)
    trace.kernel(ALL_REDUCE, 1400, 1700, launch=230, stream=20)
    columns = ("step", "computing_ns", "exposed_communication_ns", "free_ns", "communication_ns")
    rows = report("overlap", trace.imported(tmp_path), "--by", "step")
    assert [[row[column] for column in columns] for row in rows] == [
        [1, 850 * US, 0, 0, 0],
        [2, 490 * US, 200 * US, 10 * US, 300 * US],
    ]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.pitfall("overlapping-events")
def test_causes_and_steps_add_up_for_any_trace(seed, tmp_path):
    noise, trace, busy = random.Random(seed), Trace(), {0: set(), 1: set()}
    for step in range(4):
        trace.host("user_annotation", f"ProfilerStep#{step}", 2500 * step, 2500 * step + 2300)
    for _ in range(150):
        start, thread = noise.randrange(10_000), noise.choice([MAIN, BACKWARD])
        end, device = start + noise.randrange(1, 100), noise.randrange(2)
        launch = noise.choice([None, start - noise.randrange(-20, 300)])
        name = noise.choice(["gemm", ALL_REDUCE, "Memcpy DtoD (Device -> Device)"])
        trace.kernel(name, start, end, launch, noise.randrange(3), device, thread)
        busy[device] |= set(range(start, end))
        category, name = noise.choice(
            [("cpu_op", "aten::mm"), ("cuda_runtime", "cudaDeviceSynchronize")]
        )
        trace.host(category, name, start - noise.randrange(300), start, thread)
    profile = trace.imported(tmp_path)
    idle = {device: max(times) + 1 - min(times) - len(times) for device, times in busy.items()}
    causes = report("idle", profile, "--by", "device,step,host")
    assert sums(causes, "device") == sums(report("idle", profile, "--gaps"), "device") == idle
    whole, steps = report("overlap", profile), report("overlap", profile, "--by", "step")
    for column in [name for name in whole[0] if name.endswith("_ns")]:
        assert sums(steps, "device", of=column) == sums(whole, "device", of=column)
    idle_steps = [row for row in steps if row["idle_ns"]]
    assert sums(causes, "device", "step") == sums(idle_steps, "device", "step", of="idle_ns")


@pytest.mark.parametrize(
    ("changes", "loss", "command"),
    [
        ({"loading_ns": 40_000 * US}, "waiting for the host", "idle"),
        ({"all_reduce_ns": 9000 * US}, "communication that no computing hides", "communication"),
        ({"slow_rank": 2, "slow_kernels": 2}, "waiting for rank 2", "ranks"),
        ({"gemm_ns": 9000 * US}, "the time goes to computing", "kernels"),
    ],
)
def test_the_summary_leads_with_the_largest_loss(changes, loss, command, tmp_path):
    job = Job(**changes)
    profile = imported(write_job(job, tmp_path / "job"))
    lines = tare("report", profile).stdout.splitlines()
    assert lines[0].startswith("Largest loss") and lines[0].endswith(loss)
    assert f"Next: tare report {command} {profile}" in lines
    assert len(lines) <= 30
    parts = [row for row in report("devices", profile, "--step", 2) if row["group"] == "time"]
    assert sum(row["percent"] for row in parts) == pytest.approx(100, abs=0.01)
    assert sum(row["ns"] for row in parts) == pytest.approx(step_ns(job), rel=0.02)


def test_diff_finds_the_slower_kernel_whatever_the_steps_and_ranks(tmp_path):
    job = Job(ranks=2, steps=4)
    before = imported(write_job(job, tmp_path / "before"))
    again = imported(write_job(replace(job, seed=2, steps=6, ranks=3), tmp_path / "again"))
    slower = imported(
        write_job(replace(job, seed=3, steps=3, relu_ns=90 * US), tmp_path / "slower")
    )
    tare("diff", "--fail-over", 0, before, again)
    rows = json.loads(tare("diff", "--json", "--fail-over", 1, before, slower, status=1).stdout)
    grown = {(row["metric"], row["name"]): row for row in rows if row["self_verdict"] == "more"}
    assert set(grown) == {
        ("kernels", "relu"),
        ("kernels", "update"),
        ("operators", "aten::relu"),
        ("operators", "aten::add_"),
    }
    expected = job.steps * job.layers * 30 * US
    assert grown["kernels", "relu"]["self_change"] == pytest.approx(expected, rel=0.05)
    assert "<svg" in tare("diff", "--svg", "-", before, slower).stdout


@pytest.mark.pitfall("partial-traces")
def test_a_view_says_what_the_trace_lacks(tmp_path):
    trace = Trace()
    trace.operator("aten::mm", 0, 10)
    refusal = tare("report", "kernels", trace.imported(tmp_path), status=1)
    assert "ProfilerActivity.CUDA" in refusal.stderr
    trace = Trace()
    trace.kernel("a", 0, 10)
    trace.kernel("a", 20, 30)
    profile = trace.imported(tmp_path)
    for words, advice in [
        (["operators"], "ProfilerActivity.CPU"),
        (["operators", "--by", "stack"], "with_stack=True"),
        (["kernels", "--by", "shape"], "record_shapes=True"),
        (["kernels", "--by", "marker"], "NVTX"),
        (["idle"], "no calls on the host"),
    ]:
        assert advice in tare("report", *words, profile).stdout
    assert "numbers no steps" in tare("report", "--step", 1, profile, status=1).stderr
    assert "only device 0" in tare("report", "idle", "--device", 3, profile, status=1).stderr
    assert "not 'host'" in tare("report", "overlap", "--by", "host", profile, status=2).stderr


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE span SET ts = 9223372036854775807 - id, dur = 9223372036854775807 WHERE id % 2",
        "UPDATE span SET ts = -id * 1000, dur = 4000000000000000000",
        "UPDATE device_work SET device_id = span_id % 2 * 99, operator_id = 99, callsite_id = 99",
        "UPDATE host_call SET operator_id = span_id; UPDATE span SET name_id = 999",
    ],
)
def test_a_damaged_profile_crashes_no_view(damage, layers, tmp_path):
    profile = tmp_path / "damaged.tare"
    profile.write_bytes(layers.read_bytes())
    with closing(sqlite3.connect(profile)) as db:
        db.executescript(damage)
    for view in (
        "devices",
        "operators",
        "operators --by stack",
        "overlap --by step",
        "idle --gaps",
    ):
        result = tare("report", *view.split(), profile, status=None)
        assert result.returncode == 0 or result.stderr.startswith("tare: ")


def is_small_with_work(parameter):
    (entry,) = parameter.values
    return not entry or (entry["expected"]["device_task_count"] and entry["bytes"] < 1_000_000)


CORPUS = accelerator_corpus.entries("kineto", "ascend-db", "nsys-sqlite", "rocpd-2")


@pytest.mark.parametrize("entry", list(filter(is_small_with_work, CORPUS)))
def test_the_corpus_gives_the_manifests_figures(entry, tmp_path):
    expected, profile = entry["expected"], tmp_path / "corpus.tare"
    tare("import", "-o", profile, accelerator_corpus.path_of(entry))
    kernels = [row for row in report("kernels", profile) if row["form"] == "kernel"]
    largest = [
        {"name": row["name"], "count": row["calls"], "total_ns": row["ns"]} for row in kernels
    ]
    assert largest[:3] == expected["top_kernels"]
    steps = report("overlap", profile, "--by", "step")
    for name in (*accelerator_corpus.OVERLAP, "span_ns", "free_wide_ns"):
        assert sum(row[name] for row in steps) == expected[name]
    idle = expected.get("idle_ns", sum(row["idle_ns"] for row in steps))
    assert sum(row["ns"] for row in report("idle", profile)) == idle


def test_a_trace_of_the_host_alone_shows_its_operators(tmp_path):
    process = Process()
    with process.inside("aten::linear", "cpu_op"):
        process.work("aten::addmm", 75)
        process.now += 25
    trace = process.write(tmp_path / "trace.json")
    found = report("operators", trace)
    assert [(row["name"], row["percent"], row["host_total_ns"]) for row in found] == [
        ("aten::addmm", 75, 75_000),
        ("aten::linear", 25, 100_000),
    ]
    assert tare("report", trace).stdout == tare("report", "operators", trace).stdout
