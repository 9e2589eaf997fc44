"""Downloads from servers on the loopback interface."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import run, share, stacks
from symbol_tools import BINARY_DRIVER, REFUSED, build_id, build_sample


def client_environment(work, port):
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{port}" if port else ""
    environment["DEBUGINFOD_CACHE_PATH"] = str(work / "cache")
    environment["DEBUGINFOD_TIMEOUT"] = "600"
    return environment


def fetch(work, port, identity, *, kind="debug", wait=60_000, limit=0, extra=(), status=0):
    command = [BINARY_DRIVER, "fetch", identity, kind, wait, limit, *extra]
    return run(*command, env=client_environment(work, port), status=status, timeout=90)


@pytest.fixture(name="silent")
def listen_silently():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@contextmanager
def serving(work, binary):
    """The port of a server that has the binary, at the paths of debuginfod's protocol."""
    folder = work / "served" / "buildid" / build_id(binary)
    folder.mkdir(parents=True)
    for kind in ["debuginfo", "executable"]:
        shutil.copy(binary, folder / kind)
    handler = partial(SimpleHTTPRequestHandler, directory=work / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture(name="server")
def serve_sample(work):
    binary = build_sample(work, "-Wl,--build-id")
    with serving(work, binary) as port:
        yield port, binary


@pytest.mark.pitfall("debuginfod")
def test_files_come_from_a_server(work, server):
    port, binary = server
    identity = build_id(binary)
    assert "larger than the limit" in fetch(work, port, identity, limit=100, status=REFUSED).stderr
    for kind in ["debug", "executable"]:
        path = Path(fetch(work, port, identity, kind=kind).stdout.strip())
        assert path.read_bytes() == binary.read_bytes()
    assert "no server" in fetch(work, port, "ab" * 20, status=REFUSED).stderr


def test_a_silent_server_is_left(work, silent):
    assert "took too long" in fetch(work, silent, "ab" * 20, wait=500, status=REFUSED).stderr
    assert "canceled" in fetch(work, silent, "ab" * 20, extra=["cancel"], status=REFUSED).stderr


def test_nothing_is_asked_without_a_server_or_with_a_bad_id(work, silent):
    fetch(work, None, "ab" * 20, status=REFUSED)
    assert "hexadecimal" in fetch(work, silent, "../x", status=REFUSED).stderr
    assert not (work / "cache").exists()


def test_without_the_library(work, silent, monkeypatch):
    run("gcc", "-shared", "-xc", "/dev/null", "-o", work / "libdebuginfod.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(work))
    assert "is not installed" in fetch(work, silent, "ab" * 20, status=REFUSED).stderr


@pytest.mark.pitfall("debuginfod")
def test_a_recording_gets_its_names_from_the_server(recorder, program, work):
    binary = program("subject.c")
    run("strip", binary, "-o", work / "app")
    with serving(work, binary) as port:
        for options, is_named in [(["--no-debuginfod"], False), ([], True)]:
            recorder("./app", "late", options=options, env=client_environment(work, port))
            assert (share(stacks(recorder.profile), "late") > 0.7) == is_named


@pytest.mark.pitfall("debuginfod")
def test_only_sampled_binaries_are_asked_for(recorder, program, work, capfd):
    binary = program("subject.c", "-Wl,--no-as-needed", "-lm")
    idle = run("gcc", "-print-file-name=libm.so.6").stdout.strip()
    run("strip", binary, "-o", work / "app")
    with serving(work, binary) as port:
        recorder("./app", "late", env=client_environment(work, port))
    asked = capfd.readouterr().err
    assert build_id(binary) in asked and build_id(idle) not in asked


@pytest.mark.pitfall("debuginfod")
def test_a_recording_outlasts_a_silent_server(recorder, program, work, silent):
    run("strip", program("subject.c"), "-o", work / "app")
    result = recorder("./app", "late", env=client_environment(work, silent))
    assert "too slow" in result.stderr and "[app+0x" in result.stderr
