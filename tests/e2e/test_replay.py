"""Critical paths and what-if, against simulated jobs whose true gains are known."""

from dataclasses import replace

import pytest
from harness import imported, in_corpus, report, rows, tare
from made_job import US, Job, step_ns, write_job

DEVICE_BOUND = Job()
HOST_BOUND = Job(operator_ns=700 * US)
COMMUNICATION_BOUND = Job(all_reduce_ns=4000 * US, tells_waits=True)


def predicted(profile, *subjects, speedup=50):
    options = [word for subject in subjects for word in ("--faster", subject)]
    (row,) = report("what-if", profile, *options, "--speedups", speedup)
    return row["program_speedup"]


def true_gain(job, **changes):
    return 100 * (1 - step_ns(replace(job, **changes)) / step_ns(job))


@pytest.mark.parametrize("job", [DEVICE_BOUND, HOST_BOUND, COMMUNICATION_BOUND])
def test_gains_equal_those_of_a_job_that_is_really_faster(job, tmp_path):
    profile = imported(write_job(job, tmp_path / "job"))
    assert report("what-if", profile)[0]["replayed_step_ns"] == pytest.approx(
        step_ns(job), rel=1e-3
    )
    cases = [
        (["kernel=^gemm"], {"gemm_ns": job.gemm_ns // 2}),
        (["communication"], {"all_reduce_ns": job.all_reduce_ns // 2}),
        (["operator=load_batch"], {"loading_ns": job.loading_ns // 2}),
        (["host=aten|Backward|c10d"], {"operator_ns": job.operator_ns // 2}),
        (
            ["kernel=gemm", "communication"],
            {"gemm_ns": job.gemm_ns // 2, "all_reduce_ns": job.all_reduce_ns // 2},
        ),
    ]
    for subjects, changes in cases:
        assert predicted(profile, *subjects) == pytest.approx(true_gain(job, **changes), abs=1.5)


@pytest.mark.parametrize("fault", [{"slow_kernels": 1.4}, {"slow_loading_ns": 5000 * US}])
@pytest.mark.parametrize("skew", [0, 3000 * US])
def test_a_slow_rank_holds_the_path_and_curing_it_is_predicted(fault, skew, tmp_path):
    job = Job(slow_rank=2, clock_skew_ns=skew, **fault)
    profile = imported(write_job(job, tmp_path / "job"))
    offsets = rows(profile, "SELECT rank, clock_offset_ns FROM source")
    assert offsets == [(rank, -rank * skew) for rank in range(job.ranks)]
    assert report("critical-path", profile)[0]["rank"] == 2
    gains = {
        row["selection"]: row["program_speedup"]
        for row in report("what-if", profile)
        if row["virtual_speedup"] == 100
    }
    assert gains["cure=2"] == pytest.approx(true_gain(job, slow_rank=None), abs=1)
    assert predicted(profile, "cure=1", speedup=100) == pytest.approx(0, abs=0.5)


def test_the_path_covers_the_steps_without_a_hole(tmp_path):
    profile = imported(write_job(HOST_BOUND, tmp_path / "job"))
    path = report("critical-path", profile, "--in-order")
    ends = [segment["aligned_ts"] + segment["ns"] for segment in path]
    assert [segment["aligned_ts"] for segment in path[1:]] == ends[:-1]
    assert sum(segment["ns"] for segment in path) == round(step_ns(HOST_BOUND) * HOST_BOUND.steps)
    assert {"aten::mm", "MmBackward0", "load_batch"} <= {segment["name"] for segment in path}
    assert not [segment for segment in path if segment["kind"] == "idle"]
    one_step = sum(row["ns"] for row in report("critical-path", profile, "--step", 2))
    assert one_step == pytest.approx(step_ns(HOST_BOUND), rel=0.02)


def test_predictions_are_kept_in_the_profile(tmp_path):
    profile = imported(write_job(Job(ranks=2, steps=1), tmp_path / "job"))
    query = (
        "SELECT program_speedup FROM causal_prediction WHERE method = 'replay' AND selection = ?"
    )
    assert len(rows(profile, query, "communication")) == 3
    before = profile.read_bytes()
    gain = predicted(profile, "kernel=relu", "host", speedup=30)
    assert profile.read_bytes() == before
    for _ in range(2):
        options = ["--faster", "kernel=relu", "--faster", "host", "--speedups", 30, "--save"]
        tare("report", "what-if", *options, profile)
    assert rows(profile, query, "kernel=relu + host") == [(gain,)]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--faster", "gpu"], 2, "--faster takes kernel"),
        (["--faster", "rank"], 2, "rank=3"),
        (["--faster", "rank=9"], 1, "no work of rank 9"),
        (["--faster", "kernel=absent"], 1, "matches 'kernel=absent'"),
        (["--faster", "kernel=("], 2, "regular expression"),
        (["--faster", "cure=0"], 1, "no other rank"),
        (["--speedups", "101"], 2, "from 0 to 100"),
        (["--step", "1,3"], 2, "follow one another"),
        (["--step", "9"], 1, "in those steps"),
        (["--save"], 2, "tare import"),
    ],
)
def test_a_question_without_an_answer_says_why(options, status, message, tmp_path):
    folder = write_job(Job(ranks=1, layers=4), tmp_path)
    assert message in tare("report", "what-if", *options, folder, status=status).stderr


@pytest.mark.parametrize(
    "name", ["kineto/two_ranks", "kineto/alexnet_sync.json.gz", "ascend/db_level1"]
)
def test_real_traces_replay_to_their_measured_time(name):
    found = report("what-if", in_corpus("accelerators", name))
    assert found[0]["replayed_step_ns"] == pytest.approx(found[0]["measured_step_ns"], rel=0.01)
    assert 0 < max(row["program_speedup"] for row in found) <= 100


def test_waiting_for_a_rank_without_a_trace_is_not_communication():
    folder = in_corpus("accelerators/ascend/db_level1")
    (row,) = report("communication", folder)
    path = report("critical-path", folder)
    on_path = sum(part["ns"] for part in path if part["kind"] == "communication")
    assert on_path == pytest.approx(row["transfer_ns"] / 2, rel=0.02)
    assert path[0]["kind"] == "untraced rank"
