"""Downloads from servers on the loopback interface."""

import os
import shutil
import socket
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import need, run, share, stacks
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


@pytest.fixture(name="server")
def start_debuginfod(work):
    """The port of a server, and the binary that it has."""
    need("debuginfod")
    (work / "served").mkdir()
    binary = build_sample(work / "served", "-Wl,--build-id")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["debuginfod", "-p", str(port), "-d", work / "index", "-F", binary.parent]
    environment = {**os.environ, "DEBUGINFOD_URLS": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            for attempt in range(300):  # each with a cache of its own, since misses are cached
                folder = work / f"attempt-{attempt}"
                folder.mkdir()
                if fetch(folder, port, build_id(binary), status=None).returncode == 0:
                    break
                time.sleep(0.1)
            yield port, binary
        finally:
            server.kill()


def test_a_real_server(work, server):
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


def test_a_recording_gets_its_names_from_the_server(recorder, program, work):
    binary = program("subject.c")
    served = work / "served" / "buildid" / build_id(binary)
    served.mkdir(parents=True)
    shutil.copy(binary, served / "debuginfo")
    run("strip", binary, "-o", work / "app")
    handler = partial(SimpleHTTPRequestHandler, directory=work / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        environment = client_environment(work, server.server_port)
        try:
            for options, is_named in [(["--no-debuginfod"], False), ([], True)]:
                recorder("./app", "late", options=options, env=environment)
                assert (share(stacks(recorder.profile), "late") > 0.7) == is_named
        finally:
            server.shutdown()


def test_a_recording_outlasts_a_silent_server(recorder, program, work, silent):
    run("strip", program("subject.c"), "-o", work / "app")
    result = recorder("./app", "late", env=client_environment(work, silent))
    assert "too slow" in result.stderr and "[app+0x" in result.stderr
