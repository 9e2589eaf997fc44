"""MPI programs under their real launchers, over shared memory."""

import os
from collections import Counter

import pytest
from harness import PROGRAMS, need, report, rows, run, stacks, tare, value
from recording import notes

LAUNCHERS = {"openmpi": ["mpirun.openmpi"], "mpich": ["mpirun.mpich", "-iface", "lo"]}
LOCAL_ONLY = {
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "UCX_TLS": "self,sm",
}
PARTS = """
    SELECT rank, peer, tag, bytes, meeting, group_size, span.ts, span.ts + span.dur AS end_ts,
           wait_ts, launch_id, (SELECT value FROM string WHERE id = span.name_id) AS name,
           (SELECT value FROM string WHERE id = operation_id) AS operation
    FROM collective JOIN device_work USING (span_id) JOIN span ON span.id = span_id
    JOIN device ON device.id = device_id JOIN source ON source.id = source_id
    LEFT JOIN collective_meeting USING (span_id)"""


def parts(job, query):
    return rows(job, f"WITH part AS ({PARTS}) {query}")


def environment_in(folder):
    return {**os.environ, **LOCAL_ONLY, "HOME": str(folder), "TMPDIR": str(folder)}


def launch(recorder, family, ranks, *command):
    """Returns the job's profile, and its sorted output."""
    need(LAUNCHERS[family][0])
    environment = environment_in(recorder.work)
    under = [*LAUNCHERS[family], "-n", ranks]
    result = recorder(*command, options=["--devices"], under=under, env=environment)
    job = recorder.work / "job.tare"
    tare("merge", "-o", job, *(recorder.work / f"profile.{rank}.tare" for rank in range(ranks)))
    return job, sorted(result.stdout.splitlines())


def messages_of_the_program():
    """From, to, tag and bytes."""
    sent = Counter()
    for rank in range(4):
        for tag in range(12):
            peer = {10: rank ^ 2, 11: rank ^ 1}.get(tag, (rank + 1) % 4)
            sent[rank, peer, tag, 100 * tag + rank] = {0: 40, 9: 3}.get(tag, 1)
    return sent


@pytest.mark.parametrize("family", LAUNCHERS)
def test_every_message_and_collective_meets_its_partners(recorder, program, family):
    binary = program("parallel/messages.c", "-Wno-stringop-overflow", compiler=f"mpicc.{family}")
    job, output = launch(recorder, family, 4, binary)
    sums = [
        sum(100 * tag + 3 * ((rank - 1) % 4) + tag + 1 for tag in (1, 5, 7, 8)) for rank in range(4)
    ]
    assert output == [f"{rank}: {sums[rank]} 1" for rank in range(4)]

    sent = messages_of_the_program()
    assert (
        Counter(parts(job, "SELECT rank, peer, tag, bytes FROM part WHERE operation = 'send'"))
        == sent
    )
    pairs = """
        SELECT a.rank, b.rank, b.tag, b.bytes FROM part a JOIN part b USING (meeting)
        WHERE a.operation = 'send' AND b.operation = 'recv' AND b.peer = a.rank
          AND a.bytes = b.bytes AND b.end_ts >= a.ts"""
    assert Counter(parts(job, pairs)) == sent
    faults = """
        SELECT name FROM part
        WHERE meeting IS NULL OR launch_id IS NULL OR wait_ts NOT BETWEEN ts AND end_ts"""
    assert parts(job, faults) == []

    collectives = """
        SELECT name, count(*), sum(bytes), min(peer) FROM part WHERE tag IS NULL GROUP BY meeting"""
    assert Counter(parts(job, collectives)) == {
        ("MPI_Barrier", 4, 0, None): 1,
        ("MPI_Comm_split", 4, 0, None): 1,
        ("MPI_Comm_dup", 2, 0, None): 2,
        ("MPI_Iallreduce", 2, 2 * 4, None): 2,
        ("MPI_Iallreduce", 2, 2 * 8, None): 2,
        ("MPI_Bcast", 4, 4 * 40, 1): 1,
        ("MPI_Reduce", 4, 4 * 24, 2): 1,
        ("MPI_Allreduce", 4, 4 * 28, None): 1,
        ("MPI_Allgather", 4, 4 * 32, None): 1,
        ("MPI_Alltoall", 4, 16 * 36, None): 1,
        ("MPI_Alltoallv", 4, 4 * 40, None): 1,
        ("MPI_Reduce_scatter", 4, 4 * 40, None): 1,
        ("MPI_Gatherv", 4, 40, 0): 1,
        ("MPI_Scatter", 4, 16 * 44, 0): 1,
    }

    recorded = Counter({(a, b): 4 * (b + 1) for a in range(4) for b in range(4) if a != b})
    for (sender, receiver, _, size), count in sent.items():
        recorded[sender, receiver] += size * count
    matrix = report("matrix", *sorted(recorder.work.glob("profile.*.tare")))
    assert {
        (r["from_rank"], r["to_rank"]): r["bytes"] - r["inferred_bytes"] for r in matrix
    } == recorded
    assert sorted((row["rank"], row["clock_offset_ns"]) for row in report("ranks", job)) == [
        (rank, 0) for rank in range(4)
    ]
    replay = report("what-if", "--faster=cure=1", job)[0]
    assert replay["replayed_step_ns"] == replay["measured_step_ns"] > 0
    assert all("main" in stack for stack in stacks(job, "--metric=device") if len(stack) > 1)
    assert (
        "Rank 3 of the job is missing"
        in tare("report", "ranks", *sorted(recorder.work.glob("profile.[012].tare"))).stderr
    )


def test_fortran_is_traced(recorder):
    need("mpif90.openmpi")
    binary = recorder.work / "ring"
    run("mpif90.openmpi", PROGRAMS / "parallel" / "ring.f90", "-o", binary)
    job, output = launch(recorder, "openmpi", 2, binary)
    assert output == ["3", "3"]
    assert Counter(parts(job, "SELECT name, bytes, tag FROM part WHERE meeting NOT NULL")) == {
        ("MPI_Send", 12, 7): 2,
        ("MPI_Irecv", 12, 7): 2,
        ("MPI_Allreduce", 4, None): 2,
    }


def test_mpi4py_is_traced_beside_another_pmpi_tool_until_it_is_killed(recorder, program):
    pytest.importorskip("mpi4py")
    flags = ["-DWRAPS_MPI", "-shared", "-fPIC"]
    rival = program("parallel/rival.c", *flags, compiler="mpicc.openmpi")
    script = """if 1:
        import os
        from mpi4py import MPI
        world = MPI.COMM_WORLD
        if world.rank == 0:
            world.send("hello", 1, tag=5)
        else:
            print(world.recv(), flush=True)
        MPI.Finalize()
        os.kill(os.getpid(), 9)"""
    command = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{rival}" /usr/bin/python3 -c "$0"; :', script]
    job, output = launch(recorder, "openmpi", 2, *command)
    assert output == ["hello", "rival"]
    met = "SELECT rank, peer, name, wait_ts = ts FROM part WHERE tag = 5 AND meeting NOT NULL"
    assert sorted(parts(job, met)) == [(0, 1, "MPI_Send", 1), (1, 0, "MPI_Mrecv", 1)]


def test_a_lone_rank_needs_no_launcher_and_keeps_the_call_that_it_never_left(recorder, program):
    binary = program("parallel/stuck.c", compiler="mpicc.openmpi")
    recorder(binary, options=["--devices"], env=environment_in(recorder.work), status=3)
    found = parts(recorder.profile, "SELECT name, peer, end_ts < ts FROM part ORDER BY ts")
    assert found == [("MPI_Barrier", None, 0), ("MPI_Recv", 0, 1)]


def test_a_freed_communicator_lasts_as_long_as_its_requests_and_no_longer(recorder, program):
    binary = program("parallel/many_communicators.c", compiler="mpicc.openmpi")
    result = recorder(binary, options=["--devices"], env=environment_in(recorder.work))
    assert int(result.stdout) < 50
    by_group = """SELECT count(*) AS parts FROM collective JOIN string ON string.id = operation_id
                  WHERE value IN ('send', 'recv') GROUP BY group_id"""
    assert rows(recorder.profile, by_group) == [(8,)] * 550


def test_an_unknown_library_gets_one_line_and_its_own_results(recorder, program):
    library = program("parallel/other_mpi.c", "-shared", "-fPIC")
    binary = program("parallel/other_mpi.c", "-DPROGRAM", str(library))
    environment = {**os.environ, "PMI_RANK": "0"}
    assert recorder(binary, options=["--devices"], env=environment).stdout == "42\n"
    profile = recorder.work / "profile.0.tare"
    (line,) = [text for text in notes(profile).values() if "MPI" in text]
    assert line.startswith("MPI is not traced")
    assert value(profile, "SELECT count(*) FROM host_call") == 0


def test_a_program_without_mpi_does_not_get_the_plug_in(recorder):
    maps = recorder("cat", "/proc/self/maps", options=["--devices"]).stdout
    assert "libtare" in maps and "libtare-mpi" not in maps and "libtare-openmp" not in maps
