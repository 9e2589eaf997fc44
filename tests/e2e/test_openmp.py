"""OpenMP programs on LLVM's runtime, on GCC's, and beside another tool."""

import os

import pytest
from harness import BUILD, PROGRAMS, line_of, report, rows, value
from recording import notes

SOURCE = "parallel/regions.c"
OUTPUT = "39\n"
ON_LLVM = {"LD_PRELOAD": "libomp.so.5"}

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI") and not (BUILD / "lib/tare/libtare-openmp.so").exists(),
    reason="libomp-dev is not installed",
)


def record(recorder, binary, **variables):
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive", **variables}
    return recorder(binary, options=["--devices"], env=environment).stdout


def lines_on_openmp(profile):
    return [text for text in notes(profile).values() if "OpenMP" in text or "--devices" in text]


@pytest.mark.parametrize(("compiler", "variables"), [("clang", {}), ("gcc", ON_LLVM)])
def test_regions_have_their_places_tasks_and_waits(recorder, program, compiler, variables):
    assert record(recorder, program(SOURCE, "-fopenmp", compiler=compiler), **variables) == OUTPUT
    assert lines_on_openmp(recorder.profile) == []
    regions = {row["region"].split(":")[0]: row for row in report("openmp", recorder.profile)}
    assert {name: (r["runs"], r["threads"], r["tasks"]) for name, r in regions.items()} == {
        "uneven": (4, 3, 0),
        "with_tasks": (1, 3, 50),
        "with_barriers": (1, 3, 0),
    }
    for name, row in regions.items():
        # GCC gives some calls of the runtime the line before.
        line = line_of(PROGRAMS / SOURCE, f"/* {name} */")
        assert line - int(row["region"].split(":")[1]) in (0, compiler == "gcc")
        assert row["work_ns"] + row["barrier_ns"] + row["lock_ns"] <= row["ns"]
    assert regions["uneven"]["most_work_ns"] >= 4 * 5_000_000
    assert regions["uneven"]["imbalance_ns"] > 0

    # Four barriers and the region's end, on each thread. No span outlasts its region.
    inside = """
        SELECT part.name, count(*), sum(part.ts + part.dur > region.ts + region.dur)
        FROM slice region JOIN host_call own ON own.span_id = region.id
        JOIN host_call other ON other.correlation = own.correlation
        JOIN slice part ON part.id = other.span_id
        WHERE region.name GLOB 'omp parallel with_barriers:*'
          AND part.name IN ('omp barrier', 'omp thread')
        GROUP BY 1"""
    assert rows(recorder.profile, inside) == [("omp barrier", 15, 0), ("omp thread", 3, 0)]


def test_a_program_on_libgomp_is_told_how_to_run_on_libomp(recorder, program):
    assert record(recorder, program(SOURCE, "-fopenmp", compiler="gcc")) == OUTPUT
    (line,) = lines_on_openmp(recorder.profile)
    assert "LD_PRELOAD=libomp.so.5" in line


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_another_tool_keeps_its_place(recorder, program, variable):
    rival = program("parallel/rival.c", "-shared", "-fPIC", compiler="clang")
    binary = program(SOURCE, "-fopenmp", compiler="clang")
    assert record(recorder, binary, **{variable: str(rival)}) == "rival\n" + OUTPUT
    (line,) = lines_on_openmp(recorder.profile)
    assert "another" in line
    assert value(recorder.profile, "SELECT count(*) FROM host_call") == 0
