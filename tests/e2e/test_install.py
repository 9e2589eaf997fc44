"""Installations and the scripts that make them. scripts/prove-packages tries the real packages."""

import errno
import os
import shutil

import pytest
from harness import BUILD, ROOT, rows, run, stacks

CHECK_PORTABLE = ROOT / "scripts" / "check-portable"


def test_an_installation_records_from_wherever_it_is_moved(work):
    run("cmake", "--install", BUILD, "--prefix", work / "first")
    moved = shutil.move(work / "first", work / "my tools: tare")
    link = work / "link"
    link.symlink_to(f"{moved}/bin/tare")
    result = run(link, "record", "--heap=all", "--", "sh", "-c", "env; exit 3", cwd=work, status=3)
    libraries = [line for line in result.stdout.splitlines() if line.startswith("LD_LIBRARY_PATH=")]
    assert len(libraries) == ("LD_LIBRARY_PATH" in os.environ)
    assert sum(stacks(work / "profile.tare", "--metric", "alloc").values()) > 0


def test_stat_is_seen_in_a_program_for_an_old_glibc(recorder, program):
    recorder(program("calls/old_stat.c"), options=["--os-calls", "--call-threshold", "0"])
    sql = "SELECT name, target, errno FROM os_call WHERE name LIKE '%stat%' ORDER BY ts"
    assert rows(recorder.profile, sql) == [
        ("stat", "/missing", errno.ENOENT),
        ("lstat", "/dev", None),
        ("fstatat", "/dev/zero", None),
        ("fstat", "/dev/null", None),
    ]


def build_library(folder, name, body, *flags):
    source = f"#define _GNU_SOURCE\n#include <unistd.h>\nint f(void) {{ return {body}; }}"
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / name, "-Wl,--no-as-needed"]
    run(*command, f"-L{folder}", *flags, input=source)


def test_a_folder_that_carries_its_libraries_is_portable(tmp_path):
    build_library(tmp_path, "libown.so", "getpid()")
    build_library(tmp_path, "libuser.so", "0", "-lown", "-lm", "-Wl,-rpath,$ORIGIN")
    (tmp_path / "notes").write_text("not a binary")
    run(CHECK_PORTABLE, tmp_path)


@pytest.mark.parametrize(
    ("body", "flags", "problem"),
    [
        ("gettid()", [], "needs GLIBC_2.30, which glibc 2.28 lacks"),
        ("0", ["-lz"], "needs libz.so.1, which it does not carry"),
        ("0", ["-Wl,-rpath,/opt/lib"], "looks for libraries in /opt/lib"),
    ],
)
def test_what_is_not_portable_is_named(tmp_path, body, flags, problem):
    build_library(tmp_path, "libuser.so", body, *flags)
    assert run(CHECK_PORTABLE, tmp_path, status=1).stderr == f"{tmp_path}/libuser.so {problem}\n"


def test_quickstart_says_what_it_lacks_where_it_can_install_nothing(tmp_path):
    for tool in ("bash", "cat", "dirname", "realpath", "sed", "uname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(tmp_path), "TARE_BUILD": str(tmp_path / "build")}
    errors = run(ROOT / "scripts" / "quickstart", env=environment, status=1).stderr
    assert "apt-get install gcc" in errors and "micromamba, mamba or conda" in errors
