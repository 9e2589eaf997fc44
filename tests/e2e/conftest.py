import hashlib
import json
import os
import shutil
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import BUILD, PROGRAMS, need, run
from recording import Recorder
from viewer import Page, Server, start_browser


def pytest_configure():
    """A run in the background inherits ignored signals, and would pass that on to each program."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def family_of(item):
    """Slow tests that differ mostly in the program or the page, and little in tare's own code."""
    if "browser" in item.fixturenames:
        return item.path
    return (item.path, item.originalname) if item.get_closest_marker("timed") else item


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test that records, or has a server with time limits, needs the CPUs when it asks for them.
    The others can make way."""
    for item in items:
        if {"installed", "work", "browser", "serve"} & set(item.fixturenames):
            item.add_marker(pytest.mark.timed)
    if os.environ.get("TARE_BRIEF"):
        families = {}
        for item in items:
            families.setdefault(family_of(item), []).append(item)
        left_out = {item for family in families.values() for item in family[1:]}
        left_out |= {item for item in items if item.get_closest_marker("repetitive")}
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]


def open_folder():
    """A temporary folder that another user can work in, which pytest's own are not."""
    folder = Path(tempfile.mkdtemp(prefix="tare-test-"))
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


program_folder = pytest.fixture(open_folder, scope="session", name="program_folder")
work = pytest.fixture(open_folder, name="work")
data_home = pytest.fixture(open_folder, name="data_home")


@pytest.fixture(autouse=True)
def own_benchmark_database(data_home, monkeypatch):
    """No test adds runs to the database of the user, or of the user's team."""
    monkeypatch.setenv("XDG_DATA_HOME", str(data_home))
    monkeypatch.delenv("TARE_BENCH_DB", raising=False)


@pytest.fixture
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def program(program_folder):
    """Compiles a file of tests/programs once: optimised, with DWARF, without frame pointers."""

    def build(source, *flags, compiler=None):
        compiler = compiler or ("g++" if source.endswith(".cpp") else "gcc")
        key = hashlib.sha256(repr((source, flags, compiler)).encode()).hexdigest()[:12]
        binary = program_folder / key / Path(source).stem
        if not binary.exists():
            need(compiler)
            binary.parent.mkdir(exist_ok=True)
            usual = ["-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE"]
            strict = ["-Wall", "-Wextra", "-Werror", f"-I{PROGRAMS}"]
            run(compiler, *usual, *strict, PROGRAMS / source, "-o", binary, *flags)
        return binary

    return build


@pytest.fixture(scope="session")
def installed(program_folder):
    """The binary of an installation, which any user can run."""
    run("cmake", "--install", BUILD, "--prefix", program_folder / "installed")
    return program_folder / "installed" / "bin" / "tare"


@pytest.fixture(scope="session")
def perf_denial(installed):
    perf = json.loads(run(installed, "doctor", "--json", status=None).stdout)[0]
    return None if perf["verdict"] == "ok" else perf["detail"]


@pytest.fixture
def recorder(installed, work, perf_denial):
    if perf_denial:
        pytest.skip(perf_denial)
    return Recorder(installed, work)


@pytest.fixture(scope="session")
def browser():
    """One headless Chromium for all tests."""
    with start_browser() as driver:
        yield driver


@pytest.fixture
def page(browser):
    page = Page(browser)
    yield page
    page.close()


@pytest.fixture
def serve():
    """Starts `tare view` with these arguments, until the test ends."""
    with ExitStack() as servers:

        def start(*arguments, **options):
            server = Server(*arguments, **options)
            servers.callback(server.stop)
            return server

        yield start
