"""The ways of building a program with tare.h."""

import os
import re
import shutil

import pytest
from harness import BUILD, PROGRAMS, ROOT, need, run
from stage_report import HEADER, SHARED, STATIC, Report, observe, with_runtime_source

MACROS = PROGRAMS / "stages" / "macros.c"
STRICT = ["-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Wall", "-Wextra", "-Werror"]
LANGUAGES = [
    ("gcc", "-xc", "-std=c99"),
    ("clang", "-xc", "-std=c99"),
    ("g++", "-xc++", "-std=c++11", "-Wold-style-cast"),
    ("clang++", "-xc++", "-std=c++11", "-Wold-style-cast"),
]
KINDS = {"stage", "derived", "counter", "progress", "latency", "gauge", "histogram"}


def check_macros(*command, **options):
    report = Report(run(*command, **options).stderr)
    assert set(report.tables) == KINDS and not report.notes
    assert list(report.stages) == ["outer", "outer/inner", "outer/other"]


def names(*command):
    return {line.split()[-1] for line in run(*command).stdout.splitlines() if " " in line}


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda words: words[0])
def test_the_header_is_clean_and_can_be_turned_off(language, work):
    need(language[0])
    run(*language, *STRICT, MACROS, "-xnone", *SHARED, "-o", work / "on")
    check_macros(work / "on")

    def code(source):
        run(*language, *STRICT, HEADER, "-DTARE_DISABLE", "-c", source, "-o", work / "off.o")
        assert names("nm", work / "off.o") == {"main"}
        return run("objdump", "-d", work / "off.o").stdout

    bare = work / "bare.c"
    used = "(void)count; (void)only_for_tare; return 0;"
    bare.write_text(re.sub(r"TARE_WORKER.*return 0;", used, MACROS.read_text(), flags=re.S))
    assert code(MACROS) == code(bare)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions_templates_and_static_objects(program, compiler):
    report, _ = observe(program("stages/scopes.cpp", *STATIC, compiler=compiler))
    calls = {path: row["calls"] for path, row in report.stages.items() if "calls" in row}
    once = ["constructor", "throws", "catches", "template/first", "lambda", "destructor"]
    assert calls == {**dict.fromkeys(once, 1), "template": 3, "template/second": 2}
    assert not report.notes


def test_the_libraries_export_the_header_and_need_libc_alone():
    declared = set(re.findall(r"^TARE_API_ \w+ (\w+)", (ROOT / "include/tare.h").read_text(), re.M))
    shared, archive = BUILD / "lib" / "libtare.so", BUILD / "lib" / "libtare.a"
    assert names("nm", "-g", "--defined-only", archive) == declared
    versioned = {f"{name}@@TARE_1" for name in declared}
    assert names("nm", "-D", "--defined-only", shared) - {"TARE_1"} == versioned
    dynamic = run("readelf", "-d", shared).stdout
    assert re.findall(r"SONAME.*\[(.*)\]", dynamic) == ["libtare.so.1"]
    assert re.findall(r"NEEDED.*\[(lib.*)\]", dynamic) == ["libc.so.6"]


@pytest.fixture(scope="module")
def moved(program_folder):
    """An installation that is no longer where it was made."""
    run("cmake", "--install", BUILD / "src" / "runtime", "--prefix", program_folder / "before")
    return shutil.move(program_folder / "before", program_folder / "moved")


def test_pkg_config(moved, work):
    package = next(moved.rglob("tare.pc"))
    environment = {**os.environ, "PKG_CONFIG_PATH": str(package.parent)}
    for static in [[], ["--static"]]:
        flags = run("pkg-config", "--cflags", "--libs", *static, "tare", env=environment).stdout
        run("gcc", MACROS, *flags.split(), *static, "-Wl,--fatal-warnings", "-o", work / "macros")
        check_macros(work / "macros", env={"LD_LIBRARY_PATH": str(package.parents[1])})


def test_cmake_package(moved, work):
    (work / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user C)
        find_package(tare 0.1 REQUIRED)
        foreach(library tare tare_static)
            add_executable(with_${{library}} {MACROS})
            target_link_libraries(with_${{library}} tare::${{library}})
        endforeach()
    """)
    run("cmake", "-S", work, "-B", work / "build", f"-DCMAKE_PREFIX_PATH={moved}")
    run("cmake", "--build", work / "build")
    check_macros(work / "build" / "with_tare")
    check_macros(work / "build" / "with_tare_static")


@pytest.mark.parametrize("host", ["static", "shared", "none"])
def test_copies_of_the_runtime_join_one_state(program, host):
    library = ["stages/plugin.c", "-shared", "-fPIC"]
    plugins = [
        program(*library, *STATIC, "-Wl,--exclude-libs,ALL", "-Wl,--gc-sections", "-s"),
        program(*library, *SHARED),
        program(*library, *STATIC, "-fuse-ld=lld", "-Wl,--gc-sections"),
    ]
    flags = {"static": STATIC, "shared": SHARED, "none": (HEADER, "-DTARE_DISABLE")}[host]
    report, _ = observe(program("stages/host.c", *flags), *plugins, *plugins)
    assert report.text.count("Stages of") == 1 and not report.notes
    assert report.stages["plugin" if host == "none" else "host/plugin"]["calls"] == 6
    assert report["counter"]["count"]["total"] == report["progress"]["progress"]["total"] == 6
    assert report["gauge"]["gauge"]["values"] == report["histogram"]["histogram"]["values"] == 6
    assert report["latency"]["latency"]["ended"] == 6
    assert report["derived"]["twice"]["value"] == 12


def at_fixed_addresses():
    """ThreadSanitizer's layout clashes with the widest address randomization."""
    return ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []


@pytest.mark.parametrize("runtime", ["thread,undefined", "plain"])
@pytest.mark.repetitive
def test_under_sanitizers(program, work, runtime):
    """The plain runtime is what users link into their own sanitized programs."""
    if runtime == "plain":
        binary = program("stages/workers.c", "-fsanitize=thread", *SHARED)
    else:
        flags = [f"-fsanitize={runtime}", "-fno-sanitize-recover=all"]
        binary = with_runtime_source("gcc", "workers.c", work / "workers", *flags)
    report, _ = observe(*at_fixed_addresses(), binary, "reports_meanwhile")
    assert report.stages["busy"]["calls"] == report["latency"]["request"]["ended"] == 10_000
    assert report["counter"]["items"]["total"] == 10_000 and not report.notes


def test_memory_of_a_report_passes_to_another_thread_without_a_race(program):
    region = [f"-I{ROOT / 'src'}", ROOT / "src" / "runtime" / "region.c"]
    run(*at_fixed_addresses(), program("stages/reuse.c", "-fsanitize=thread", *region))


@pytest.mark.repetitive
def test_aarch64(work):
    need("qemu-aarch64")
    binary = with_runtime_source("aarch64-linux-gnu-gcc", "macros.c", work / "macros", "-static")
    check_macros("qemu-aarch64", binary)
