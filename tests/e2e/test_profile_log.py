"""Another user gets at a profile at the moments when its log comes and goes."""

import signal
from contextlib import contextmanager

import pytest
from harness import need, run, without_leak_checks
from recording import is_complete, root_only

pytestmark = root_only

STRANGER = {"user": 65533, "group": 65533, "extra_groups": []}
READER = """
import select, sqlite3, sys
from contextlib import closing
print("ready", flush=True)
reads = 0
while not select.select([sys.stdin], [], [], 0.005)[0]:
    try:
        with closing(sqlite3.connect("file:profile.tare?mode=ro", uri=True, timeout=0)) as db:
            reads += len(db.execute("SELECT count(*) FROM source").fetchall())
    except sqlite3.OperationalError:
        pass
print(reads)
"""


@contextmanager
def read_all_the_time(recorder):
    with recorder.start("/usr/bin/python3", "-c", READER, **STRANGER) as reader:
        yield
        assert int(reader.communicate("\n")[0]) > 0


@pytest.mark.parametrize(
    "call, ending", [("openat", "-wal"), ("openat", "-shm"), ("fcntl", "")], ids=str
)
def test_a_reader_that_gets_in_between(recorder, call, ending):
    need("strace")
    delay = f"inject={call}:delay_enter={20_000 if call == 'fcntl' else 200_000}"
    slowed = ["strace", "-o", "/dev/null", "-P", f"{recorder.profile}{ending}", "-e", delay]
    with read_all_the_time(recorder):
        recorder("true", under=slowed, env=without_leak_checks())
    assert [path.name for path in recorder.work.iterdir()] == ["profile.tare"]
    assert is_complete(recorder.profile)


def test_root_killed_at_the_start_of_a_log_leaves_the_profile_to_its_owner(recorder):
    need("strace")
    recorder("true")
    killing = ["-P", f"{recorder.profile}-shm", "-e", "inject=close:signal=KILL"]
    symbolize = [recorder.tare, "symbolize", recorder.profile]
    run("strace", "-o", "/dev/null", *killing, *symbolize, status=-signal.SIGKILL)
    recorder.run(*symbolize)
    assert [path.name for path in recorder.work.iterdir()] == ["profile.tare"]
