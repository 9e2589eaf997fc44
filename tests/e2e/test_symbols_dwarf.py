"""Inlines, files and lines, in each way that toolchains write and ship them."""

import re
import shutil
from pathlib import Path

import pytest
from harness import need, run
from symbol_tools import (
    SOURCES,
    ask,
    assert_like_llvm,
    build_id,
    build_sample,
    code_addresses,
    llvm_frames,
    places,
    symbolize,
)

COLLECTED = "-ffunction-sections -Wl,--gc-sections"
BUILDS = [
    "gcc -gdwarf-2",
    "gcc -gdwarf-4",
    "gcc -gdwarf-5",
    "gcc -g1 -no-pie",
    "gcc -gdwarf64",
    "gcc -flto",
    "gcc -gz=zlib",
    "gcc -Wl,--compress-debug-sections=zlib-gnu",
    "clang -gdwarf-4",
    "clang -gdwarf-5",
    "clang -gline-tables-only",
    "clang -flto -fuse-ld=lld",
    "clang -flto=thin -fuse-ld=lld",
    f"clang -gdwarf-4 -fuse-ld=lld {COLLECTED}",
    "clang -fuse-ld=mold -ffunction-sections",
    "aarch64-linux-gnu-gcc",
]


@pytest.mark.parametrize("command", BUILDS)
def test_every_address_is_as_llvm_reads_it(work, command):
    compiler, *flags = command.split()
    binary = build_sample(work, *flags, compiler=compiler)
    reference = binary
    if "zlib-gnu" in command or "dwarf64" in command:  # not every LLVM reads these
        reference = build_sample(work, name="plain")
    assert_like_llvm(binary, code_addresses(binary, pattern="main|cloned|hash|twice"), reference)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize(("compiler", "version"), [("gcc", 4), ("clang", 5)])
def test_discarded_code_does_not_show(work, linker, compiler, version):
    """LLVM is no oracle here: it takes such code to be at address 0."""
    need(f"ld.{linker}")
    flags = [f"-gdwarf-{version}", f"-fuse-ld={linker}", *COLLECTED.split()]
    binary = build_sample(work, *flags, compiler=compiler)
    kept = symbolize(binary, code_addresses(binary, pattern="^hash_text"))
    assert {answer.functions[-1].line for answer in kept} <= {0, *range(14, 21)}
    assert {"scramble", "mix"} == {f.name for answer in kept for f in answer.functions[:-1]}
    assert not any(
        answer.functions for answer in symbolize(binary, code_addresses(binary, 1, "^_start"))
    )


def test_units_of_gcc_and_clang_in_one_program(work):
    need("clang")
    run("clang", "-O2", "-g", "-c", SOURCES / "other.c", cwd=work)
    run("gcc", "-O2", "-g", SOURCES / "main.c", "other.o", "-o", "mixed", cwd=work)
    assert_like_llvm(work / "mixed", code_addresses(work / "mixed", pattern="main|hash"))


def test_dwarf_without_a_symbol_table(work):
    binary = build_sample(work)
    run("objcopy", "--strip-all", "--keep-section=.debug_*", binary, work / "unnamed")
    addresses = code_addresses(binary, 3, "^(main|hash_text)$")
    assert symbolize(work / "unnamed", addresses) == symbolize(binary, addresses)


def test_zstd(work):
    binary = build_sample(work)
    if run("objcopy", "--compress-debug-sections=zstd", binary, work / "z", status=None).returncode:
        pytest.skip("this objcopy has no zstd")
    assert_like_llvm(work / "z", code_addresses(binary, 3), binary)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.pitfall("separate-debug-info")
def test_split_dwarf(work, compiler, version):
    need(compiler, "dwp", "llvm-dwp")
    flags = [f"-gdwarf-{version}", "-ffunction-sections"]
    reference = build_sample(work, *flags, compiler=compiler, name="plain")
    run(compiler, "-O2", "-g", *flags, "-gsplit-dwarf", "-c", *SOURCES.glob("[mo]*.c"), cwd=work)
    run(compiler, "main.o", "other.o", "-o", "split", cwd=work)
    binary, addresses = work / "split", code_addresses(reference, 3)
    whole = assert_like_llvm(binary, addresses, reference)

    parts = list(work.glob("*.dwo"))
    packer = "dwp" if version == 4 else "llvm-dwp"
    run(packer, *parts, "-o", work / "package")
    for part in parts:
        part.unlink()
    answers, complaint = ask("elf", binary, addresses)
    assert ".dwo is missing" in complaint
    assert [(a.name, places(a.functions)[:1]) for a in answers] == [
        (a.name, places(a.functions)[:1]) for a in whole
    ]
    (work / "package").rename(work / "split.dwp")
    assert symbolize(binary, addresses) == whole


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]])
def test_dwz(work, shapes, options):
    need("dwz")
    for copy in ["one", "two"]:
        shutil.copy(shapes, work / copy)
    run("dwz", *options, "-m", "common", "-M", "common", "one", "two", cwd=work)
    addresses = code_addresses(shapes, 3)
    assert symbolize(work / "one", addresses) == symbolize(shapes, addresses)
    (work / "common").unlink()
    assert "common is missing" in ask("elf", work / "one", addresses)[1]


@pytest.fixture(name="shapes")
def build_shapes(program):
    return program("symbols/shapes.cpp")


@pytest.mark.parametrize("command", ["g++", "g++ -flto", "g++ -fdebug-types-section", "clang++"])
def test_cpp_names(program, command):
    compiler, *flags = command.split()
    binary = program("symbols/shapes.cpp", *flags, compiler=compiler)
    answers = assert_like_llvm(binary, code_addresses(binary, 2), inline_names=False)
    chains = {tuple(function.name for function in answer.functions) for answer in answers}
    assert (
        "geometry::(anonymous namespace)::Hidden::scale",
        "geometry::Box<int>::area",
        "geometry::total_area",
    ) in chains
    assert not [name for chain in chains for name in chain if not name or name.startswith("_Z")]


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_names(work, mangling):
    need("rustc")
    run("rustc", "-O", "-g", *mangling, SOURCES / "shapes.rs", "-o", work / "shapes")
    addresses = code_addresses(work / "shapes", 2, "6shapes") + code_addresses(work / "shapes", 499)
    answers = assert_like_llvm(work / "shapes", addresses, inline_names=False)
    names = {function.name for answer in answers for function in answer.functions}
    area = "<shapes::geometry::Square>::area" if mangling else "shapes::geometry::Square::area"
    assert {area, "shapes::geometry::total_area", "shapes::main"} <= names
    assert not [name for name in names if re.search(r"^_[ZR]|::h[0-9a-f]{16}|\$LT\$|\.llvm", name)]


def test_fortran_names(work):
    need("gfortran")
    run("gfortran", "-O1", "-g", SOURCES / "shapes.f90", "-o", "shapes", cwd=work)
    answers = symbolize(work / "shapes", code_addresses(work / "shapes", 1, "_MOD_"))
    assert {(a.linkage, a.name) for a in answers} == {("__geometry_MOD_area", "geometry::area")}


def test_the_c_library_with_its_debug_package():
    library = re.search(r"/\S*/libc\.so\.6", Path("/proc/self/maps").read_text())[0]
    identity = build_id(library)
    debug = Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    if not debug.exists():
        pytest.skip("the C library's debug package is not installed")
    addresses = code_addresses(debug, 997)[::-1]  # backwards, against the grain of the compression
    answers = symbolize(library, addresses)
    for answer, frames in zip(answers, llvm_frames(debug, addresses), strict=True):
        assert [(Path(file).name, line) for file, line in places(answer.functions)] == [
            (Path(file).name, line) for file, line in places(frames)
        ]
    assert {"malloc", "free", "_int_malloc"} <= {answer.name for answer in answers}
