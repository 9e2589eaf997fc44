"""Importing HPROF: a real JVM's dump, public ones, and made ones of Android's kind."""

import gzip
import json
import struct
import subprocess

import pytest
from harness import CORPUS, PROGRAMS, imported, need, report, rows, run, stacks, stat, tare, value
from made_hprof import END, LONG, OBJECT, SEGMENT, Dump, record

STACKS = CORPUS / "stacks"
REGISTRY = "libcore.util.NativeAllocationRegistry"
BY_CLASS = """SELECT c.name, count(*), sum(self_size) FROM heap_graph_object o
              JOIN heap_graph_class c ON c.id = o.type_id GROUP BY 1"""


def by_class(profile):
    return {name: (count, size) for name, count, size in rows(profile, BY_CLASS)}


@pytest.fixture(scope="module")
def jvm(tmp_path_factory):
    """A profile of Holder.java, and the JVM's own count and size of each class."""
    need("java", "javac", "jmap")
    folder = tmp_path_factory.mktemp("jvm")
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
    run("javac", *quick, "-d", folder, PROGRAMS / "java" / "Holder.java")
    command = ["java", "-XX:+UseSerialGC", "-Xmx256m", "-cp", folder, "Holder"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:
        assert java.stdout.readline() == b"ready\n"
        run("jmap", *quick, f"-dump:live,gz=1,file={folder / 'heap.gz'}", java.pid)
        text = run("jmap", *quick, "-histo", java.pid).stdout
    lines = [line.split() for line in text.splitlines()]
    histogram = {line[3]: (int(line[1]), int(line[2])) for line in lines if line[0][-1] == ":"}
    return imported(folder / "heap.gz"), histogram


def test_sizes_are_those_that_the_jvm_gives(jvm):
    profile, histogram = jvm
    own = {name: total for name, total in histogram.items() if name.startswith("Holder$")}
    assert len(own) == 5
    assert own.items() <= by_class(profile).items()


def test_retained_sizes_of_a_known_heap(jvm):
    found = {(row["class"], row["state"]): row for row in report("retained", jvm[0])}
    retained = {key: row["retained_size"] - row["self_size"] for key, row in found.items()}
    header = 16
    assert retained["Holder$Box", "reachable"] == 2 * (header + 100_000)  # not what they share
    assert retained["Holder$Link", "reachable"] == 5_000 * (header + 80)
    assert retained["Holder$Session", "reachable"] == header + 300_000  # a weak entry's value
    assert retained["Holder$Weakling", "unreachable"] == header + 200_000
    assert retained["Holder$Plugin", "reachable"] > 700_000  # its class, and that one's statics
    weights = stacks(jvm[0], "--metric", "retained")
    assert weights["java.lang.Class<Holder>", "byte[]"] == header + 500_000


def test_why_names_the_fields_and_the_root(jvm):
    steps = report("why", "Session", jvm[0])
    assert steps[0]["class"] == "java.lang.Thread"
    assert "thread" in steps[0]["through"]
    assert steps[1]["through"] == "java.lang.Thread.threadLocals"
    assert steps[-1]["through"] == "java.lang.ThreadLocal$ThreadLocalMap$Entry.value"
    assert "did you mean 'Session'" in tare("report", "why", "Sesion", jvm[0], status=1).stderr


def test_the_corpus(tmp_path):
    if not STACKS.exists():
        pytest.skip("there is no corpus")
    entries = json.loads((STACKS / "manifest.json").read_text())
    entries = [entry for entry in entries if entry["format"] == "hprof"]
    assert entries
    for entry in entries:
        expected, profile = entry["expected"], tmp_path / "profile.tare"
        assert "warning" not in tare("import", "-o", profile, STACKS / entry["file"]).stderr
        found = by_class(profile)
        kinds = ["classes", "instances", "object_arrays", "primitive_arrays"]
        assert sum(count for count, _ in found.values()) == sum(expected[kind] for kind in kinds)
        class_objects = [n for name, (n, _) in found.items() if name.startswith("java.lang.Class<")]
        assert sum(class_objects) == expected["classes"]
        for name, total in expected["by_class"].items():
            assert found[name][0] == total["objects"]
        count, size = found["byte[]"]
        assert 12 * count <= size - expected["by_class"]["byte[]"]["payload_bytes"] < 24 * count
        roots = value(profile, "SELECT count(root_type) FROM heap_graph_object")
        # One file has a root for the id 0, which is no object.
        assert roots == expected["distinct_root_ids"] - ("ahat" in entry["file"])


def android_dump(id_size=4):
    dump = Dump(id_size)
    dump.objects.append(b"\xfe" + struct.pack(">I", 65) + dump.string("app"))
    reference = dump.add_class("java.lang.ref.Reference", referent=OBJECT)
    phantom = dump.add_class("java.lang.ref.PhantomReference", base=reference)
    cleaner = dump.add_class("sun.misc.Cleaner", 32, phantom, next=OBJECT, thunk=OBJECT)
    registry = dump.add_class(REGISTRY, 24, size=LONG)
    thunk = dump.add_class(f"{REGISTRY}$CleanerThunk", 16, **{"this$0": OBJECT})
    bitmap = dump.add_class("android.graphics.Bitmap", 40, pixels=OBJECT, spare=OBJECT)
    bitmaps = [dump.add(bitmap, pixels=dump.add_bytes(100, has_data)) for has_data in (True, False)]
    for owner, has_run in zip(bitmaps, [False, True], strict=True):
        own_id = dump.new_id()
        task = dump.add(thunk, **{"this$0": dump.add(registry, size=5001)})
        dump.add(cleaner, own_id, referent=owner, thunk=task, next=own_id * has_run)
        dump.root(own_id, 0x8D)
    array = dump.add_array(dump.add_class("android.graphics.Bitmap[]"), 0, *bitmaps, 0xBAD)
    dump.root(array, 0x8E, bytes(8))
    dump.root(array, 0x89)
    dump.root(0xBAD, 0x8B)
    dump.root(dump.add(bitmap), 0x90)
    return dump


@pytest.mark.parametrize("id_size", [4, 8])
def test_android(tmp_path, id_size):
    profile = imported(android_dump(id_size).save(tmp_path / "app.hprof"))
    assert stat(profile, "skipped_records") == 0
    objects = """SELECT self_size, native_size, reachable, root_type, root_distance, c.kind
                 FROM heap_graph_object o JOIN heap_graph_class c ON c.id = o.type_id
                 WHERE c.name = ? ORDER BY o.id"""
    assert rows(profile, objects, "android.graphics.Bitmap") == [
        (40, 5000, 1, None, 1, "KIND_NORMAL"),
        (40, 0, 1, None, 1, "KIND_NORMAL"),
        (40, 0, 0, None, -1, "KIND_NORMAL"),
    ]
    assert rows(profile, objects, "android.graphics.Bitmap[]") == [
        (4 * id_size, 0, 1, "ROOT_JNI_MONITOR", 0, "KIND_ARRAY")
    ]
    assert rows(profile, objects, "sun.misc.Cleaner")[0][-1] == "KIND_PHANTOM_REFERENCE"
    assert by_class(profile)["byte[]"] == (2, 200)
    assert report("retained", profile)[0]["retained_size"] == 4 * id_size + 2 * 140 + 5000
    flame = """SELECT name, count, size, cumulative_size FROM experimental_flamegraph
               WHERE profile_type = 'graph' AND upid = 1 AND ts = 1000000000"""
    nodes = json.loads(tare("query", "--json", profile, flame).stdout)
    assert [tuple(node.values()) for node in nodes] == [
        ("sun.misc.Cleaner [ROOT_VM_INTERNAL]", 2, 64, 64),  # Perfetto follows none of its fields
        ("android.graphics.Bitmap[] [ROOT_JNI_MONITOR]", 1, 4 * id_size, 4 * id_size + 5280),
        ("android.graphics.Bitmap", 2, 80, 5280),
        ("[native] android.graphics.Bitmap", 1, 5000, 5000),
        ("byte[]", 2, 200, 200),
    ]


def test_names_of_the_jvm_become_those_of_source(tmp_path):
    dump = Dump(8, android=False)
    for name in ["a/b/C$D", "[[I", "[La/B;", b"\xed\xa0\xbd\xed\xb8\x80"]:
        dump.add(dump.add_class(name))
    names = by_class(imported(dump.save(tmp_path / "a.hprof")))
    assert {"a.b.C$D", "int[][]", "a.B[]", "\U0001f600", "java.lang.Class<a.B[]>"} <= set(names)


@pytest.mark.parametrize("has_second_header", [False, True])
def test_several_dumps_piped_in_through_gzip(tmp_path, has_second_header):
    dumps = [Dump(), Dump()]
    for dump, name in zip(dumps, ["Early", "Late"], strict=True):
        dump.root(dump.add(dump.add_class(name)))  # under the same ids
    parts = [dumps[0].header(), dumps[0].records(), dumps[1].header() * has_second_header]
    (tmp_path / "in").write_bytes(b"".join(map(gzip.compress, [*parts, dumps[1].records()])))
    with (tmp_path / "in").open("rb") as stdin:
        tare("import", "-", stdin=stdin, cwd=tmp_path)
    profile = tmp_path / "profile.tare"
    assert value(profile, "SELECT count(DISTINCT graph_sample_ts) FROM heap_graph_object") == 2
    assert report("retained", profile)[0]["class"] == "Late"
    assert report("retained", "--graph", 1, profile)[0]["class"] == "Early"
    assert report("why", 0, profile)[0]["class"] == "Early"
    assert "has 2" in tare("report", "retained", "--graph", 3, profile, status=1).stderr


def test_a_cut_file_keeps_its_whole_objects(tmp_path):
    dump = android_dump()
    whole, path = dump.header() + dump.records(), tmp_path / "cut.hprof"
    start = whole.index(b"".join(dump.objects))
    count = "SELECT count(*) AS objects FROM heap_graph_object"
    for kept in range(1, len(dump.objects), 3):
        path.write_bytes(whole[: start + len(b"".join(dump.objects[: kept + 1])) - 1])
        result = tare("query", "--json", path, count)
        assert json.loads(result.stdout) == [{"objects": kept - 1}]  # the first is no object
        assert "cut short" in result.stderr
    assert "lacks objects or roots" in tare("report", path).stderr
    flame = """SELECT name FROM experimental_flamegraph
               WHERE profile_type = 'graph' AND upid = 1 AND ts = 1000000000"""
    assert "ERROR: INCOMPLETE GRAPH" in tare("query", path, flame).stdout
    path.write_bytes(whole[:-9])
    assert "cut short" in tare("report", path).stderr
    path.write_bytes(whole[:40])
    assert "before its heap dump" in tare("report", path, status=1).stderr


def test_classes_stand_in_for_roots_that_were_cut_off(tmp_path):
    dump = Dump()
    node = dump.add_class("Node")
    dump.root(dump.add_class("Cache", statics={"first": dump.add(node)}))
    dump.add(node)
    path = dump.save(tmp_path / "cut.hprof")
    path.write_bytes(path.read_bytes()[:-10])
    nodes = [row for row in report("retained", path) if row["class"] == "Node"]
    assert [(row["state"], row["objects"]) for row in nodes] == [
        ("reachable", 1),
        ("unreachable", 1),
    ]
    assert "in place of the lost roots" in tare("report", "why", "Node", path).stdout


def test_an_unknown_entry_loses_only_its_segment(tmp_path):
    dump = Dump()
    node = dump.add_class("Node")
    dump.root(dump.add(node))
    dump.objects.append(b"\x77")
    dump.add(node)
    result = tare("report", "retained", "--json", dump.save(tmp_path / "a.hprof"))
    assert json.loads(result.stdout)[0]["objects"] == 1
    assert "unknown tag 0x77" in result.stderr


HUGE = 0xFFFFFFF0
LONGER = "longer than the record"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (record(SEGMENT, b"\x21" + struct.pack(">4I", 1, 0, 2, HUGE)), LONGER),
        (record(SEGMENT, b"\x22" + struct.pack(">4I", 1, 0, HUGE, 2)), LONGER),
        (record(SEGMENT, b"\x23" + struct.pack(">3IB", 1, 0, HUGE, LONG)), LONGER),
        (record(SEGMENT, b"\x23" + struct.pack(">3IB", 1, 0, 0, 99)), "unknown type 99"),
        (record(1, b"name", HUGE), f"cannot be {HUGE} bytes"),
        (record(2, b"ab"), "cannot be 2 bytes"),
        (record(SEGMENT, b"\x20" + struct.pack(">3I", 1, 0, 1) + bytes(30)), "extends itself"),
        (b"", "no heap dump"),
    ],
    ids=range(8),
)
def test_what_cannot_be_is_refused(tmp_path, body, complaint):
    (tmp_path / "bad.hprof").write_bytes(Dump().header() + body + record(END))
    error = tare("import", "bad.hprof", cwd=tmp_path, status=1).stderr
    assert "bad.hprof" in error
    assert complaint in error
    assert not (tmp_path / "profile.tare").exists()
