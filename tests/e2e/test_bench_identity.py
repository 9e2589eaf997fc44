"""When a command is the same app, and when it is the next revision."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest
from bench_databases import File
from harness import run, tare

pytestmark = pytest.mark.usefixtures("in_own_folder")


def app_of(line, *options):
    tare("bench", "--db", "b.db", "--warmup", "0", "--runs", "1", *options, line)
    last = "SELECT app_id FROM benchmark_metrics ORDER BY id DESC LIMIT 1"
    return File("b.db").query(f"SELECT * FROM benchmarked_app WHERE id = ({last})")[0]


def md5(data):
    return hashlib.md5(data).hexdigest()


def write_script(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(0o755)


def test_the_sum_covers_the_program_and_its_libraries_and_runs_neither():
    def build_library(answer):
        code = f"""#include <stdio.h>
            __attribute__((constructor)) void tally(void) {{ fputs("x", fopen("tally", "a")); }}
            int answer(void) {{ return {answer}; }}"""
        run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", "libanswer.so", input=code)

    build_library(1)
    code = "int answer(void); int main(void) { return !answer(); }"
    run("gcc", "-xc", "-", "-o", "app", "-L.", "-lanswer", "-Wl,-rpath,$ORIGIN", input=code)
    first = app_of("./app")
    assert Path("tally").read_text() == "x"
    files = ["app", *re.findall(r"(/\S+) \(0x", run("ldd", "./app").stdout)]
    sums = sorted(md5(Path(file).read_bytes()) for file in files)
    assert len(files) == 4 and first["md5sum"] == md5(
        "".join(f"{each}\n" for each in sums).encode()
    )
    assert (first["revision"], first["compiler_id"]) == (0, "GNU")
    assert first["compiler_version"] == run("gcc", "-dumpfullversion").stdout.strip()
    assert first["library_arch"] == run("gcc", "-dumpmachine").stdout.strip()

    shutil.copy("libanswer.so", "first.so")
    build_library(2)
    second = app_of("./app")
    assert (second["hash_id"], second["revision"]) == (first["hash_id"], 1)
    shutil.copy("first.so", "libanswer.so")
    assert app_of("./app")["id"] == first["id"]
    other = app_of("./app 1")
    assert other["hash_id"] != first["hash_id"] and other["revision"] == 0


@pytest.mark.parametrize(
    "line",
    [
        "bin/work data",
        "sh bin/work data",
        "A=1 'bin/wo'rk <data 2>&1 | cat >/dev/null",
        "cd bin && for i in 1; do ./work ../data; done",
        "PATH=bin:$PATH; nice -n 1 env A=1 work data",
        'bash -ec "D=bin; true; \\${D}/work data"',
        "./through data",
        "bin/wo\\\nrk data",
    ],
)
def test_the_program_is_found_in_a_line_and_its_data_is_no_part(line):
    write_script("bin/work", "#!/bin/sh\n")
    write_script("through", "#!/usr/bin/env bin/work\n")
    Path("data").write_text("1")
    assert app_of(line)["revision"] == 0
    Path("data").write_text("2")
    assert app_of(line)["revision"] == 0
    write_script("bin/work", "#!/bin/sh\n: faster\n")
    assert app_of(line)["revision"] == 1


def test_what_the_set_up_builds_is_what_counts():
    for revision in range(2):
        build = f"printf '#!/bin/sh\\n: {revision}' >work; chmod +x work"
        assert app_of("./work", "--setup", build)["revision"] == revision
