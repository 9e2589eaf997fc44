"""Symbol tables, PLT stubs, the layouts of linkers, and finding the files of a binary."""

import ctypes
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import need, run
from symbol_tools import (
    BINARY_DRIVER,
    DRIVER,
    REFUSED,
    address_of,
    as_lines,
    ask,
    build_id,
    build_sample,
    code_addresses,
    functions_of,
    symbolize,
)

LINKERS = ["bfd", "gold", "lld", "mold"]


def segments_of(binary):
    """The offset, address, size in the file and flags of each PT_LOAD, by readelf."""
    found = re.findall(
        r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ (...)", run("readelf", "-lW", binary).stdout
    )
    return [(*(int(number, 16) for number in numbers), flags) for *numbers, flags in found]


def without_section_headers(binary):
    content = bytearray(binary.read_bytes())
    content[0x28:0x30] = bytes(8)
    content[0x3C:0x40] = bytes(4)
    bare = binary.with_name("bare")
    bare.write_bytes(content)
    return bare


def show(binary):
    return dict(
        line.split(" ", 1) for line in run(BINARY_DRIVER, "show", binary).stdout.splitlines()
    )


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.pitfall("segment-offsets")
def test_layouts(work, linker):
    need(f"ld.{linker}")
    binary = build_sample(work, f"-fuse-ld={linker}", "-rdynamic", "-Wl,--build-id")
    offset, address, size, _ = next(each for each in segments_of(binary) if "E" in each[3])
    first, length = offset - offset % 4096, (offset % 4096 + size + 4095) // 4096 * 4096
    mapped = run(BINARY_DRIVER, "mapping", binary, first, length).stdout
    assert int(mapped) == address - address % 4096

    facts, bare = show(binary), without_section_headers(binary)
    assert facts["id"] == build_id(binary)
    assert int(facts["entry"]) == address_of(binary, "_start")
    assert f"interpreter: {facts['interpreter']}]" in run("readelf", "-l", binary).stdout
    for section in [".eh_frame", ".eh_frame_hdr"]:
        run("objcopy", "--dump-section", f"{section}={work}/part", binary, work / "unused")
        assert facts[section].split()[1] == (work / "part").read_bytes().hex()
    assert all(show(bare)[key].startswith(value) for key, value in facts.items())
    names = ["main", "hash_text", "twice"]
    assert [a.name for a in symbolize(bare, [address_of(binary, n) + 1 for n in names])] == names


def test_compressed_debug_frame(work):
    binary = build_sample(work, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    run("objcopy", "--dump-section", f".debug_frame={work}/part", binary, work / "unused")
    run("objcopy", "--compress-debug-sections=zlib", binary)
    assert show(binary)[".debug_frame"] == "0 " + (work / "part").read_bytes().hex()


def test_an_image_from_memory(work):
    library = build_sample(work, "-shared", "-fPIC", "-fuse-ld=bfd", name="libsample.so")
    loaded = ctypes.cast(ctypes.CDLL(str(library)).hash_text, ctypes.c_void_p).value
    address = address_of(library, "hash_text")
    with open(work / "image", "wb") as image:
        for offset, start, size, _ in segments_of(library):
            image.seek(offset)
            image.write(ctypes.string_at(loaded - address + start, size))
    assert ask("elf", work / "image", [address + 1])[0][0].name == "hash_text"


def test_the_vdso(work):
    low, high = re.search(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text()).groups()
    (work / "vdso").write_bytes(ctypes.string_at(int(low, 16), int(high, 16) - int(low, 16)))
    start = next(at for name, at, _ in functions_of(work / "vdso", "-D") if "clock_gettime" in name)
    assert symbolize(work / "vdso", [start])[0].name in ["clock_gettime", "__kernel_clock_gettime"]


def test_aliases_sizes_and_clones(work):
    binary = build_sample(work, "-g0")
    sized, sizeless = address_of(binary, "sized_routine"), address_of(binary, "sizeless_routine")
    size = next(size for name, _, size in functions_of(binary) if name == "sized_routine")
    names = {
        address_of(binary, "__internal_twice"): "twice",
        sizeless: "sizeless_routine",
        sized - 1: "sizeless_routine",
        address_of(binary, "label_within"): "sized_routine",
        sized + size: "",
        0: "",
        address_of(binary, "_end"): "",
    }
    clones = [start for name, start, _ in functions_of(binary) if name.startswith("cloned.")]
    assert clones
    names.update(dict.fromkeys(clones, "cloned"))
    assert [answer.name for answer in symbolize(binary, names)] == list(names.values())


def test_demangling():
    names = {
        "_ZNSt6vectorIiSaIiEE9push_backERKi": "std::vector<int, std::allocator<int> >::push_back",
        "_ZNK3Foo4nameB5cxx11Ev.isra.0.cold": "Foo::name",
        "_Z3maxIiET_S0_S0_": "max<int>",
        "_Z4workv._omp_fn.0": "work._omp_fn.0",
        "_Znwm@plt": "operator new@plt",
        "_ZN4core3ptr8mut_read17h0123456789abcdefE.llvm.123": "core::ptr::mut_read",
        "_ZN33_$LT$a..part..B$u20$as$u20$c$GT$x3run17h0123456789abcdefE": "<a::part::B as c>x::run",
        "_RNvCs15kBYyAo9fc_7mycrate7example": "mycrate::example",
        "__GI___libc_write": "__libc_write",
        "memcpy@@GLIBC_2.14": "memcpy",
        "inflate.part.0.constprop.3": "inflate",
        "main._omp_fn.1": "main._omp_fn.1",
        "_Znonsense": "_Znonsense",
        "_Z1500" + "x" * 1500 + "v": "x" * 1500,
    }
    output = run(DRIVER, "demangle", "-", input=as_lines(names)).stdout
    assert output.splitlines() == list(names.values())


def test_a_name_that_doubles_with_each_step_is_cut():
    steps = "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
    output = run(DRIVER, "demangle", "-", input=f"_Z1fI1PIiiE{steps}Evv\n", timeout=20).stdout
    assert output.startswith("f<P<int, int>, P<P<int, int>, P<int, int> >")
    assert output.endswith("...\n")


PLT_BUILDS = [f"gcc -fuse-ld={linker}" for linker in LINKERS] + [
    "gcc -fcf-protection -Wl,-z,ibtplt",
    "gcc -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt",
    "gcc -fuse-ld=mold -Wl,-z,now",
    "aarch64-linux-gnu-gcc",
    "aarch64-linux-gnu-gcc -no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt",
]


@pytest.mark.parametrize("command", PLT_BUILDS)
def test_plt_stubs(work, command):
    """The linker keeps the relocation of each call, which says what its stub is for."""
    compiler, *flags = command.split()
    if compiler == "gcc" and os.uname().machine != "x86_64":
        pytest.skip("these options are for x86-64")
    binary = build_sample(work, "-g0", "-Wl,--emit-relocs", *flags, compiler=compiler)
    listing = run(compiler.replace("gcc", "objdump"), "-dr", "-j.text", binary).stdout
    calls = re.findall(r"(?:call|bl)\s+(\w+) <.*\n.*(?:PLT32|CALL26)\s+(\w+)", listing)
    stubs = {int(at, 16): name for at, name in calls if name in ["printf", "strlen", "abort"]}
    assert len(stubs) >= 2
    for distance in [0, 7]:
        answers = symbolize(binary, [start + distance for start in stubs])
        assert {a.start: a.name for a in answers} == {at: f"{n}@plt" for at, n in stubs.items()}


@pytest.fixture(name="stripped")
def strip_sample(work, request):
    """A stripped binary, its debug file out of reach, addresses, and what they should give."""
    binary = build_sample(work, f"-Wl,--build-id={getattr(request, 'param', 'sha1')}")
    addresses = code_addresses(binary, 7)
    expected = symbolize(binary, addresses)
    assert any(len(answer.functions) > 1 for answer in expected)
    debug = work / "away" / "linked.dbg"
    debug.parent.mkdir()
    run("objcopy", "--only-keep-debug", binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    return binary, debug, addresses, expected


def put(file, place):
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, place)


@pytest.mark.parametrize("stripped", ["sha1", "none"], indirect=True)
@pytest.mark.pitfall("separate-debug-info")
def test_debuglink(work, stripped):
    binary, debug, addresses, expected = stripped
    assert not any(answer.name for answer in symbolize(binary, addresses))
    put(build_sample(work, "-O1", "-Wl,--build-id", name="other"), work / debug.name)
    answers, complaint = ask("elf", binary, addresses)
    assert "another build" in complaint
    assert not any(answer.name for answer in answers)
    put(debug, work / ".debug" / debug.name)
    assert symbolize(binary, addresses) == expected


@pytest.mark.pitfall("separate-debug-info")
def test_debug_files_by_build_id(work, stripped):
    binary, debug, addresses, expected = stripped
    identity = build_id(binary)
    folder = work / "root/usr/lib/debug"
    put(debug, folder / ".build-id" / identity[:2] / f"{identity[2:]}.debug")
    put(binary, work / "root/opt/sample")
    assert symbolize(binary, addresses, f"debug={debug}") == expected
    assert symbolize(binary, addresses, f"folder={folder}") == expected
    assert symbolize("/opt/sample", addresses, f"root={work}/root") == expected
    gone = ["fd=none", f"id={identity}"]
    assert symbolize(binary, addresses, *gone, f"folder={folder}") == expected
    assert "is gone" in run(DRIVER, "elf", binary, *gone, status=REFUSED).stderr
    assert "not the build" in run(DRIVER, "elf", binary, "id=abcdef", status=REFUSED).stderr


def test_mini_debug_info(work, stripped):
    need("xz")
    binary, debug, addresses, expected = stripped
    run("objcopy", "--strip-debug", debug, work / "mini")
    run("xz", work / "mini")
    run("objcopy", f"--add-section=.gnu_debugdata={work}/mini.xz", binary)
    assert [a.name for a in symbolize(binary, addresses)] == [a.name for a in expected]


def test_only_the_same_build_is_found_again(work):
    binary = build_sample(work, "-Wl,--build-id")
    identity, status = build_id(binary), binary.stat()
    find = [BINARY_DRIVER, "find", binary]
    assert run(*find, "", status.st_size, status.st_mtime_ns).stdout == f"{binary}\n"
    run(*find, "", status.st_size, status.st_mtime_ns + 1, status=REFUSED)
    put(binary, work / "kept/sample")
    build_sample(work, "-O1")
    assert "not the build" in run(*find, identity, 0, 0, status=REFUSED).stderr
    assert run(*find, identity, 0, 0, work / "kept").stdout == f"{work}/kept/sample\n"
    binary.unlink()
    assert "No such file" in run(*find, identity, 0, 0, status=REFUSED).stderr
