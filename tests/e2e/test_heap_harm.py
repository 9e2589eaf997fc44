"""Under --heap a program works as it does alone and its counts are right, on each allocator."""

import os
import signal
from pathlib import Path

import pytest
from harness import need, run
from heap_sites import EXACT_MODES, blocks
from stage_report import STATIC

ALLOCATORS = ["glibc", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"]

# Blocks allocated and blocks left, as harm.c has them.
EXPECTED = {
    "before_main": (3, 3),  # in each of three programs
    "after_main": (1, 0),
    "in_loader": (1, 0),
    "in_dlopen": (3, 3),
    "in_dlclose": (3, 0),
    "with_errno": (100, 0),
    "refused": (1, 1),
    "in_destructor": (40, 10),
    "on_small_stack": (1, 1),
    "in_coroutine": (20, 10),
    "between_coroutines": (10, 0),
    "in_handler": (1, 1),
    "interrupted": (20000, 0),
    "beside_forks": (20000, 0),
    "in_fork": (5, 5),
    "in_next_program": (2, 2),
    "after_children": (1, 1),
    "without_descriptors": (1, 1),
    "at_exit": (1, 1),
}


@pytest.fixture(scope="module")
def harm(program):
    def library(at_load, at_unload):
        names = [f"-DAT_LOAD={at_load}", f"-DAT_UNLOAD={at_unload}"]
        return program("reach/library.c", "-shared", "-fPIC", "-Wl,-z,now", *names)

    # Binding at the first call would not fit on a coroutine's stack.
    binary = program(
        "reach/harm.c", *STATIC, "-Wl,-z,now,--no-as-needed", library("before_main", "after_main")
    )
    return binary, {"PLUGIN": str(library("in_dlopen", "in_dlclose"))}


def preloading(*libraries):
    """env and its setting, so that tare itself keeps its allocator."""
    need("gcc")
    wanted = [str(library) for library in libraries if library != "glibc"]
    for library in wanted:
        if not Path(run("gcc", f"-print-file-name={library}").stdout.strip()).is_absolute():
            need(library)
    return ["env", "LD_PRELOAD=" + ":".join(wanted)]


@pytest.mark.parametrize("mode", EXACT_MODES)
@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.pitfall("awkward-moments")
def test_awkward_places(recorder, harm, allocator, mode):
    binary, settings = harm
    result = recorder(*preloading(allocator), binary, options=[mode], env=os.environ | settings)
    assert blocks(recorder.profile, EXPECTED) == EXPECTED
    reported = int(result.stdout)
    assert blocks(recorder.profile, ["in_interruption"], "handler") == {
        "in_interruption": (reported, reported)
    }


@pytest.mark.parametrize(
    "others", [["--sampler", "timer"], ["--os-calls", "--off-cpu"], ["--heap-graph"]]
)
def test_beside_other_options(recorder, harm, others):
    binary, settings = harm
    if "timer" in others:
        settings = settings | {"TIMERS": "1"}
    recorder(binary, options=["--heap=all", *others], env=os.environ | settings)
    assert blocks(recorder.profile, EXPECTED) == EXPECTED


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_at_the_usual_rate_and_asleep(recorder, harm, allocator):
    binary, settings = harm
    recorder(*preloading(allocator), binary, options=["--heap"], env=os.environ | settings)
    agent = run(recorder.tare, "preload").stdout.strip()
    command = preloading(allocator)
    command[1] = command[1].replace("=", f"={agent}:")
    assert not recorder.run(*command, binary, env=os.environ | settings).stderr


@pytest.mark.parametrize("mode", EXACT_MODES)
def test_a_killed_program_shows_what_it_held(recorder, harm, mode):
    result = recorder(harm[0], "killed", options=[mode], status=None)
    assert result.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert blocks(recorder.profile, ["until_killed"]) == {"until_killed": (1000, 1000)}
