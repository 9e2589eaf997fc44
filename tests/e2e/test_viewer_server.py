"""The server of `tare view`, as a script sees it."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import TARE, report, tare
from made_profile import MadeProfile, frame, random_profile
from recording import wait_until
from viewer import PATIENCE, Server, records

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
NO_DISPLAY = {
    name: text
    for name, text in os.environ.items()
    if name not in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
}


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return random_profile(7).write(tmp_path_factory.mktemp("viewer") / "p.tare")


@pytest.fixture(scope="module")
def server(profile):
    server = Server("--sql-timeout", "1h", profile)
    yield server
    server.stop()


def test_profile_says_what_there_is(server):
    answer = server.api("profile")
    assert (answer["name"], answer["start_ns"]) == ("p.tare", "5000000000")
    assert (answer["duration_ns"], answer["is_live"]) == (10**10, False)
    assert [metric["name"] for metric in answer["metrics"]] == ["cpu", "page-faults"]
    assert answer["has"] == ["profile", "samples", "timed-samples"]


@pytest.mark.parametrize(
    ("view", "parameters", "words"),
    [
        ("summary", {}, []),
        (
            "top",
            {"by": "line", "thread": ["11", "21"]},
            ["--by=line", "--thread=11", "--thread=21"],
        ),
        ("top", {"from": 5 * 10**8, "to": 2 * 10**9}, ["--since=0.5", "--until=2"]),
        ("tree", {"bottom-up": 1, "depth": 3}, ["--bottom-up", "--depth=3"]),
        ("tree", {"bottom-up": 0, "metric": "page-faults"}, ["--metric=page-faults"]),
        ("callers", {"name": "a"}, ["a"]),
    ],
)
def test_reports_are_the_commands(server, profile, view, parameters, words):
    expected = report(view, *words, profile)
    assert expected and records(server.api(f"report/{view}", parameters, data=1)) == expected


@pytest.mark.parametrize(
    ("path", "parameters", "status", "message"),
    [
        ("nothing", {}, 404, "no such route"),
        ("profile", {"x": 1}, 400, "unknown parameter 'x'"),
        ("report/topp", {}, 400, "unknown view"),
        ("report/top", {"limit": "many"}, 400, "whole number"),
        ("report/top", {"from": 5, "to": 5}, 400, "earlier"),
        ("report/top", {"depth": 1}, 400, "does not apply"),
        ("report/causal", {"from": 0, "to": 5}, 400, "does not apply"),
        ("report/callers", {}, 400, "needs 'name'"),
        ("report/what-if", {"save": 1}, 400, "command line only"),
        ("report/source", {"name": "a", "source-map": "/s=/tmp"}, 400, "command line only"),
        ("report/asm", {"name": "a"}, 400, "command line only"),
        ("query", {}, 400, "give the SQL"),
        ("query", {"sql": "SELECT 1;\nSELECT nothing_here"}, 422, "line 2"),
    ],
)
def test_wrong_requests_say_why(server, path, parameters, status, message):
    assert message in server.api(path, parameters, status)["error"]


@pytest.mark.parametrize("path", ["/", "/api/profile"])
def test_token_host_and_origin(server, path):
    def status(query="", **headers):
        return server.fetch(path + query, headers=headers)[0]

    token = f"?token={server.token}"
    assert status(token) == status(Authorization=f"Bearer {server.token}") == 200
    assert status() == status(token[:-1]) == status("?token=" + "0" * 32) == 403
    for host in "localhost:9", "127.0.0.1", "[::1]:8080":
        assert status(token, Host=host, Origin=f"http://{host}") == 200
    for host in "example.org", "localhost.example.org", "127.0.0.1:80@example.org", "localhost:":
        assert status(token, Host=host) == status(token, Origin=f"http://{host}") == 403
    assert status(token, Origin="null") == 403


def test_it_listens_on_loopback_and_serves_one_page(server, profile):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [row[1] for row in sockets if row[3] == "0A"]
    assert [place for place in listening if place.endswith(f":{server.port:04X}")] == [
        f"0100007F:{server.port:04X}"
    ]
    policy = server.fetch(f"/?token={server.token}")[1]["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    for path in "/p.tare", str(profile), "/../p.tare":
        assert server.fetch(f"{path}?token={server.token}")[0] == 404


def test_queries_give_exact_rows_and_are_cut(server):
    script = "CREATE TEMP TABLE t AS SELECT 9007199254740993 AS big; SELECT big, NULL, 0.5 FROM t;"
    script += "SELECT id FROM sample ORDER BY id"
    status, _, body = server.fetch(f"/api/query?limit=3&token={server.token}", script.encode())
    exact, cut = json.loads(body)["results"]
    assert (status, exact["rows"], exact["is_cut"]) == (
        200,
        [["9007199254740993", None, 0.5]],
        False,
    )
    assert (cut["rows"], cut["is_cut"]) == ([[0], [1], [2]], True)
    assert server.fetch(f"/api/query?token={server.token}", b" " * (2**20 + 1))[0] == 413


def test_queries_only_read(server, profile, tmp_path):
    before = profile.read_bytes()
    for sql in (
        "DELETE FROM sample",
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"SELECT load_extension('{tmp_path}/none.so')",
        "PRAGMA hard_heap_limit = 1",
        "PRAGMA journal_mode = WAL",
    ):
        assert "SQL line 1" in server.api("query", sql=sql, status=422)["error"]
    assert profile.read_bytes() == before and not list(tmp_path.iterdir())
    assert server.api("query", sql="PRAGMA table_info(stats)")["results"][0]["rows"]


def test_a_query_stops_at_its_limit(serve, profile):
    server = serve("--sql-timeout", "50ms", profile)
    for sql in ENDLESS, f"{ENDLESS} WHERE length(randomblob(5000000 + i))":
        assert "limit of 50.0 ms" in server.api("query", sql=sql, status=422)["error"]


def test_a_slow_request_holds_up_no_other_and_stops_when_it_is_left(serve, profile):
    server = serve("--sql-timeout", "1h", profile)

    def connections():
        descriptors = Path(f"/proc/{server.process.pid}/fd").iterdir()
        return sum(os.path.realpath(link) == str(profile) for link in descriptors)

    idle = connections()

    def ask_endlessly():
        client = socket.create_connection(("127.0.0.1", server.port))
        head = f"POST /api/query?token={server.token} HTTP/1.1\r\nHost: localhost\r\n"
        client.sendall(f"{head}Content-Length: {len(ENDLESS)}\r\n\r\n{ENDLESS}".encode())
        wait_until(lambda: connections() > idle)
        return client

    with ask_endlessly():
        assert server.api("query", sql="SELECT 1")["results"][0]["rows"] == [[1]]
    wait_until(lambda: connections() == idle)
    with ask_endlessly():
        server.stop()


def test_schema_names_columns_and_empty_tables(server):
    tables = {table["name"]: table for table in server.api("schema")["tables"]}
    assert tables["stats"]["columns"][:2] == ["name", "value"]
    assert tables["slice"]["is_empty"] and not tables["perf_sample"]["is_empty"]
    assert "cumulative_count" in tables["experimental_flamegraph"]["columns"]


def test_source_comes_only_from_allowed_folders(serve, tmp_path):
    allowed, other = tmp_path / "src", tmp_path / "src-private"
    for folder in allowed, other:
        folder.mkdir()
        (folder / "a.c").write_text(f"text of {folder.name}\n")
    (allowed / "link.c").symlink_to(other / "a.c")
    (allowed / ".env").write_text("text of a secret\n")
    files = {
        "hidden": allowed / ".env",
        "inside": allowed / "a.c",
        "beside": other / "a.c",
        "linked": allowed / "link.c",
        "dotted": allowed / ".." / other.name / "a.c",
        "moved": "/built/a.c",
    }
    made = MadeProfile()
    for name, file in files.items():
        made.add([frame((name, str(file), 1))])
    profile = made.write(tmp_path / "p.tare")

    def shown(*options, **more):
        server = serve(*options, profile, **more)
        answers = {name: json.dumps(server.api("report/source", name=name)) for name in files}
        assert all("text of" in text or "--source-root" in text for text in answers.values())
        return {name for name, text in answers.items() if "text of" in text}

    assert shown(cwd=allowed) == {"inside"}
    assert shown(cwd=allowed, env={**os.environ, "HOME": str(allowed)}) == set()
    assert shown("--source-root", other, cwd=allowed) == {"beside", "linked", "dotted"}
    assert shown("--source-map", f"/built={allowed}", cwd="/") == {"inside", "moved"}


def test_an_imported_file_leaves_nothing_behind(serve, tmp_path):
    (tmp_path / "stacks.folded").write_text("main;work 3\nmain;rest 1\n")
    (scratch := tmp_path / "scratch").mkdir()
    server = serve(tmp_path / "stacks.folded", env={**NO_DISPLAY, "TMPDIR": str(scratch)})
    first = records(server.api("report/top"))[0]
    assert (first["function"], first["self_percent"]) == ("work", 75)
    server.stop()
    assert not list(scratch.iterdir())
    assert f"ssh -N -L {server.port}:127.0.0.1:{server.port} " in server.errors


def test_a_replaced_profile_is_followed(serve, tmp_path):
    server = serve(MadeProfile().add("old").write(tmp_path / "p.tare"))
    version = server.api("profile")["version"]
    assert records(server.api("report/top"))[0]["function"] == "old"
    MadeProfile().add("new").write(tmp_path / "next.tare").replace(tmp_path / "p.tare")
    assert records(server.api("report/top"))[0]["function"] == "new"
    assert server.api("profile")["version"] != version


def test_a_report_is_worked_out_once_unless_it_shows_source(serve, tmp_path):
    source = tmp_path / "a.c"
    made = MadeProfile().add([frame(("solve", str(source), 1))])
    profile = made.write(tmp_path / "p.tare")
    server = serve(profile, cwd=tmp_path)
    for text in "first draft", "second draft":
        source.write_text(text)
        assert text in json.dumps(server.api("report/source", name="solve"))

    # Behind the server's back: the file keeps its size and its time.
    kept = server.api("report/summary")
    status = profile.stat()
    profile.write_bytes(bytes(status.st_size))
    os.utime(profile, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert server.api("report/summary") == kept
    server.api("report/summary", limit=1, status=422)


def test_a_benchmark_database_opens_alone_or_beside_a_profile(serve, profile, tmp_path):
    database = tmp_path / "runs.db"
    tare("bench", "--db", database, "--runs", "2", "true")
    alone = serve(database)
    assert alone.api("profile")["has"] == ["benchmarks"]
    assert "not a profile" in alone.api("report/top", status=422)["error"]
    both = serve("--db", database, "--base", profile, profile).api("profile")
    assert both["has"][:3] == ["profile", "base", "benchmarks"]


def test_the_browser_gets_an_address_that_works_once(profile, tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\necho "$1" >{seen}.part && mv {seen}.part {seen}\n')
    browser.chmod(0o755)
    server = Server(profile, opens=True, env={**NO_DISPLAY, "BROWSER": str(browser)})
    try:
        wait_until(seen.exists)
        path = seen.read_text().strip().removeprefix(f"http://127.0.0.1:{server.port}")
        assert server.token not in path
        assert [server.fetch(path)[0] for _ in range(2)] == [200, 403]
    finally:
        server.stop()


def test_ctrl_c_ends_it_well(profile):
    with subprocess.Popen([TARE, "view", "--no-open", profile], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"http://127.0.0.1:")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0


def test_wrong_calls(server, profile, tmp_path):
    def failure(*arguments, status):
        return tare("view", "--no-open", *arguments, status=status).stderr

    assert "in use" in failure("--port", server.port, profile, status=1)
    assert "No such file" in failure(tmp_path / "none.tare", status=1)
    assert "damaged" in failure(MadeProfile().write(tmp_path / "p", "DROP TABLE span"), status=1)
    assert "source folder" in failure("--source-root", tmp_path / "none", profile, status=1)
    assert "is being read" in failure("-o", profile, profile, status=2)
    page = tmp_path / "page.html"
    page.write_text("earlier")
    assert "too small" in failure("-o", page, "--max-size", "1K", profile, status=2)
    assert "takes a size" in failure("-o", page, "--max-size", "large", profile, status=2)
    assert page.read_text() == "earlier"
