"""The labels of addresses, against addr2line and nm."""

import os
import re

import pytest
from code_tools import DRIVER, SOURCES, c_sample, chains, label, line_of, only, rust_sample
from harness import BUILD, PROGRAMS, ROOT, need, run
from symbol_tools import address_of, code_addresses, functions_of, sections_of

C_FUNCTIONS = {"main", "scramble", "complain", "with_cold_part", "cloned", "both_ways"}
C_FUNCTIONS |= {"from_other", "twin [main.c]", "twin [other.c]"}
OURS = "main|twin|complain|with_cold|cloned|both_ways|from_other"
BUILDS = [("gcc",), ("gcc", "-gdwarf-3"), ("gcc", "-gsplit-dwarf"), ("clang",)]


def innermost_own(chain):
    return next((frame for frame in chain if frame[1].startswith(str(SOURCES))), None)


def names_in(binary, *options):
    return set(label(binary, code_addresses(binary, pattern=OURS), *options).names) - {None}


@pytest.mark.parametrize("build", BUILDS, ids=" ".join)
def test_a_function_is_one_candidate_in_all_its_copies(program, build):
    binary = c_sample(program, *build[1:], compiler=build[0])
    addresses = code_addresses(binary, pattern=OURS)
    labels = label(binary, addresses)
    assert set(labels.names) == C_FUNCTIONS and len(set(labels.numbers)) == len(C_FUNCTIONS)
    for name, chain in zip(labels.names, chains(binary, addresses), strict=True):
        function, file, _ = innermost_own(chain)
        function = re.split(r"[. ]", function)[0].replace("also_known_as", "both_ways")
        assert name == (f"twin [{file.split('/')[-1]}]" if function == "twin" else function)
    found = next(each for each in labels.candidates if each.name == "from_other")
    assert found.file == str(SOURCES / "other.c")
    assert int(found.line) == line_of("other.c", "unsigned from_other")
    assert int(found.symbol_address) == address_of(binary, "from_other")


def test_the_sample_has_clones_and_cold_parts(program):
    names = " ".join(name for name, _, _ in functions_of(c_sample(program)))
    assert "cloned.constprop" in names and "with_cold_part.cold" in names


def test_a_namesake_has_the_same_name_when_seen_alone(program):
    binary = c_sample(program)
    last_bytes = [start + size - 1 for name, start, size in functions_of(binary) if name == "twin"]
    names = {label(binary, [address]).names[0] for address in last_bytes}
    assert names == {"twin [main.c]", "twin [other.c]"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_are_those_of_the_innermost_own_frame(program, compiler):
    binary = c_sample(program, compiler=compiler)
    addresses = code_addresses(binary, pattern=OURS)
    names = label(binary, addresses, "by", "line").names
    for name, chain in zip(names, chains(binary, addresses), strict=True):
        frame = innermost_own([frame for frame in chain if frame[2]])
        assert name == (f"{frame[1]}:{frame[2]}" if frame else None)


def test_names_are_bits_for_the_whole_chain(program):
    binary = c_sample(program)
    addresses = code_addresses(binary, pattern=OURS)
    call = line_of("main.c", "the call of scramble")
    names = [
        "twin",
        "scramble",
        f"causal_code/main.c:{call}",
        "twin [other.c]",
        "win",
        f"ain.c:{call}",
    ]
    labels = label(binary, addresses, *only(*names))
    for number, chain in zip(labels.numbers, chains(binary, addresses), strict=True):
        functions = [frame[0] for frame in chain]
        expected = [
            "twin" in functions,
            "scramble" in functions,
            (str(SOURCES / "main.c"), call) in [frame[1:] for frame in chain],
            chain[-1][:2] == ("twin", str(SOURCES / "other.c")),
        ]
        assert number == sum(matches << bit for bit, matches in enumerate(expected))
    assert {0b111, 0b1011} <= set(labels.numbers)
    assert [each.name for each in labels.candidates] == names
    assert labels.candidates[1].file == str(SOURCES / "shared.h")


def test_an_alias_and_a_cold_part_match(program):
    binary = c_sample(program)
    addresses = [address_of(binary, name) for name in ["both_ways", "with_cold_part.cold"]]
    assert label(binary, addresses, *only("also_known_as", "with_cold_part")).numbers == [1, 2]


@pytest.mark.parametrize("names", [["a.c:0"], [""], [":3"], [f"f{i}" for i in range(32)]])
def test_bad_names_are_a_wrong_call(names):
    assert run(DRIVER, "labels", "/bin/true", *only(*names), status=2).stderr


def test_scopes_and_exclusions(program):
    binary = c_sample(program)
    assert names_in(binary, "source", "other.c") == {"from_other", "twin [other.c]"}
    assert names_in(binary, "source", "%/causal_code/%.h") == {"scramble"}
    assert names_in(binary, "not-source", "*.h") == C_FUNCTIONS - {"scramble"}
    assert names_in(binary, "function", "c*", "not-function", "clone?") == {"complain"}
    assert names_in(binary, "binary", "MAIN") == C_FUNCTIONS
    assert names_in(binary, "binary", "MAIN", "as", "library") == set()
    assert names_in(binary, "not-binary", "ma%") == set()
    assert names_in(binary, "as", "library") == C_FUNCTIONS


def test_stubs_and_system_libraries_are_out_of_scope(program):
    binary = c_sample(program)
    start, size = sections_of(binary)[".plt"]
    addresses = [*range(start, start + size), address_of(binary, "_start")]
    assert set(label(binary, addresses).numbers) == {0}
    assert set(label(binary, addresses, *only("puts")).numbers) == {0}
    libc = re.search(r"=> (\S*libc\.so\S*)", run("ldd", binary).stdout)[1]
    puts = [start for name, start, _ in functions_of(libc, "-D") if name.startswith("puts@")]
    assert label(libc, puts, "as", "library").numbers == [0]
    assert label(libc, puts, "as", "library", "binary", "libc.so").names == ["puts"]
    assert label(libc, puts, "as", "library", *only("puts")).numbers == [1]


def test_the_linked_runtime_is_out_of_scope(program):
    binary = program("causal_code/marked.c", f"-I{ROOT / 'include'}", BUILD / "lib" / "libtare.a")
    addresses = code_addresses(binary, step=7)
    assert len(addresses) > 1000
    # glibc links this one in from an archive.
    assert set(label(binary, addresses).names) - {"__pthread_atfork"} == {None, "main"}


def test_without_debug_information_symbols_serve(program):
    binary = c_sample(program, "-g0")
    assert names_in(binary) == C_FUNCTIONS - {"scramble"}
    lines = label(binary, [address_of(binary, "main")], "by", "line")
    assert lines.numbers == [0] and "no debug information" in lines.notes


def test_a_stripped_binary_has_the_bounds_of_its_unwind_table(program, work):
    binary = c_sample(program, "-g0")
    run("strip", binary, "-o", work / "bare")
    for function, start, size in functions_of(binary):
        name = None if function == "_start" else f"[bare+{start:#x}]"
        assert label(work / "bare", [start, start + size - 1]).names == [name, name]
    main = address_of(binary, "main")
    assert label(work / "bare", [main + 1], *only(f"[bare+{main:#x}]")).numbers == [1]


def test_an_unreadable_binary_gets_a_note(work):
    (work / "text").write_text("no ELF")
    for name, cause in [("text", "not an ELF file"), ("gone", "No such file")]:
        labels = label(work / name, [0, 4096])
        assert labels.numbers == [0, 0] and labels.notes.count(cause) == 1


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_leaves_out_the_standard_library(program, compiler):
    binary = program("causal_code/shapes.cpp", compiler=compiler)
    addresses = code_addresses(binary, pattern="^_Z|main")
    labels = label(binary, addresses)
    for name, chain in zip(labels.names, chains(binary, addresses), strict=True):
        assert (name is None) == (innermost_own(chain) is None)
    names = {each.name for each in labels.candidates}
    assert {"main", "geometry::scale<3>", "(anonymous namespace)::is_before"} <= names
    lines = [line_of("shapes.cpp", f"area({kind}") for kind in ["int", "double"]]
    assert {f"geometry::Shape::area [shapes.cpp:{line}]" for line in lines} <= names
    assert not [name for name in names if name.startswith(("std::", "__gnu_cxx"))]

    overloads = [start for name, start, _ in functions_of(binary) if "area" in name]
    mangled = next(name for name, start, _ in functions_of(binary) if start == overloads[0])
    forms = ["area", "Shape::area", "::geometry::Shape::area", "::area", "ape::area", mangled]
    forms.append(run("c++filt", mangled).stdout.strip())
    assert label(binary, overloads, *only(*forms)).numbers == [0b1100111, 0b111]


@pytest.mark.repetitive
def test_rust_leaves_out_the_standard_library(program_folder):
    binary = rust_sample(program_folder)
    addresses = code_addresses(binary, pattern="6stages|stages\\.\\.")
    addresses += code_addresses(binary, step=97, pattern="3std|4core|5alloc")
    labels = label(binary, addresses)
    for name, chain in zip(labels.names, chains(binary, addresses), strict=True):
        if chain[0][2] != 0:  # or else the file is a left-over
            assert (name is None) == (innermost_own(chain) is None), chain
    assert {"stages::main", "stages::digest", "stages::stir"} <= set(labels.names)
    masks = set(label(binary, addresses, *only("digest", "stages::stir", "Total::fmt")).numbers)
    assert masks == {0, 0b1, 0b11, 0b100}


def test_go_leaves_out_the_standard_library(work):
    need("go")
    source = PROGRAMS / "symbols" / "callers.go"
    environment = {"HOME": str(work), **os.environ, "CGO_ENABLED": "0"}
    run("go", "build", "-o", "callers", source, cwd=work, env=environment)
    addresses = code_addresses(work / "callers", step=199)
    addresses += code_addresses(work / "callers", pattern=r"^main\.")
    names = set(label(work / "callers", addresses).names) - {None}
    assert "main.main" in names and all(name.startswith("main.") for name in names), names


def test_a_parallel_region_belongs_to_its_function(program):
    binary = program("causal_code/region.c", "-fopenmp")
    addresses = [address_of(binary, name) for name in ["main", "main._omp_fn.0"]]
    assert label(binary, addresses).names == ["main", "main._omp_fn.0"]
    assert label(binary, addresses, *only("main", "main._omp_fn.0")).numbers == [0b01, 0b11]
