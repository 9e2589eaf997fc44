"""Reports on ranks that compute on the CPU, against a simulation that can really cure them."""

import random

import pytest
from harness import report, tare
from made_mpi import Job

MS, STEPS = 10**6, 12


def simulate(pattern, size, slow=None, extra=0, seed=0):
    job, chance = Job(size), random.Random(seed)
    for _ in range(STEPS):
        first, second = chance.randrange(5 * MS, 9 * MS), chance.randrange(2 * MS, 4 * MS)
        job.work([first + (extra if rank == slow else 0) for rank in range(size)])
        if pattern == "halo":
            job.halo([second] * size)
            continue
        if pattern == "gather":
            job.collective("MPI_Gather", root=0)
            job.collective("MPI_Bcast", root=0)
        else:
            job.collective("MPI_Allreduce")
        job.work([second] * size)
        job.collective("MPI_Barrier")
    return job


@pytest.mark.parametrize(("size", "slow"), [(2, 0), (4, 2), (7, 6)])
@pytest.mark.parametrize("pattern", ["allreduce", "gather", "halo"])
def test_the_slow_rank_is_found_and_its_cure_is_foreseen(tmp_path, pattern, size, slow):
    job = simulate(pattern, size, slow, 5 * MS, seed=size)
    before, after = job.finish(), simulate(pattern, size, seed=size).finish()
    job.write(tmp_path)
    assert [row["rank"] for row in report("ranks", tmp_path) if row["status"]] == [slow]
    (forecast,) = report("what-if", f"--faster=cure={slow}", "--speedups=100", tmp_path)
    assert forecast["measured_step_ns"] == forecast["replayed_step_ns"] == before
    assert forecast["step_ns"] == pytest.approx(after, rel=0.005)
    path = report("critical-path", "--limit=0", tmp_path)
    assert sum(row["ns"] for row in path) == before
    assert (path[0]["rank"], path[0]["kind"]) == (slow, "host")


@pytest.mark.parametrize("pattern", ["allreduce", "gather", "halo"])
def test_even_ranks_have_no_slow_one(tmp_path, pattern):
    job = simulate(pattern, 4)
    job.finish()
    assert "no slow rank" in tare("report", "ranks", job.write(tmp_path)).stdout


def test_a_wait_for_many_messages_counts_once(tmp_path):
    job = simulate("halo", 4, slow=1, extra=9 * MS)
    job.finish()
    totals = report("communication", "--by=rank", job.write(tmp_path))
    for rank in job.ranks:
        waits = sum(end - start for name, start, end in rank.calls if name == "MPI_Waitall")
        assert sum(row["ns"] for row in totals if row["rank"] == rank.number) == waits


@pytest.mark.parametrize(("pattern", "error"), [("allreduce", 0), ("halo", MS)])
def test_ranks_of_one_host_share_its_offset(tmp_path, pattern, error):
    """Without collectives, only real time ties hosts together."""
    job = simulate(pattern, 4, slow=3, extra=5 * MS)
    job.finish()
    ranks = report("ranks", job.write(tmp_path, skews=[0, 7 * 10**9, 0, 7 * 10**9]))
    far = error - 7 * 10**9
    assert {row["rank"]: row["clock_offset_ns"] for row in ranks} == {0: 0, 1: far, 2: 0, 3: far}
    assert ranks[0]["rank"] == 3


BARRIER = ("MPI_Barrier", None)


@pytest.mark.parametrize(
    ("seconds", "calls", "hung", "text"),
    [
        (
            5,
            [BARRIER, None, BARRIER],
            [1],
            "rank 1 did not come; waiting for up to 5.00 s: ranks 0, 2",
        ),
        (5, [("recv", 2), None, None], [2], "rank 0 in recv from rank 2"),
        (5, [("send", 1), ("send", 0), BARRIER], [], "a deadlock"),
        (0.5, [BARRIER, None, BARRIER], [], "no slow rank"),
    ],
)
def test_a_hang_is_told_from_a_recording_that_just_ends(tmp_path, seconds, calls, hung, text):
    job = simulate("allreduce", 3)
    job.stop_in(int(seconds * 10**9), calls)
    assert [row["rank"] for row in report("ranks", job.write(tmp_path)) if row["status"]] == hung
    output = tare("report", "ranks", tmp_path).stdout
    assert text in output and ("Hung" in output) == (seconds > 1)
