"""The packets of Perfetto's traces that are about memory, packages and GPUs."""

import random
from collections import Counter

import pytest
from harness import report, rows, stacks, stat, tare
from made_profile import query
from made_trace import message, strings

APP = "/data/app/~~a-b==/com.shop-Xy==/base.apk"
# The coarse clock is 100 ns ahead of the trace's.
START = [
    {2: {1: [{1: 5, 3: "shop", 5: 1010123}, {1: 6, 3: "mail", 5: 10200}]}},
    {6: {1: [{1: 6, 2: 0}, {1: 4, 2: 100}]}},
]


@pytest.fixture
def load(work):
    def run(*packets, copies=1):
        (work / "t.pftrace").write_bytes(message({1: [*START, *packets]}))
        tare("import", "-o", work / "t.tare", *[work / "t.pftrace"] * copies)
        return work / "t.tare"

    return run


def flame(profile, columns, kind, ts, more=""):
    found = query(
        profile,
        f"SELECT {columns} FROM experimental_flamegraph_nodes WHERE profile_type = '{kind}'"
        f" AND upid = (SELECT upid FROM process WHERE pid = 5) AND ts = {ts} {more}",
    )
    return [tuple(row.values()) for row in found]


# Heap profiles

CODE = {
    5: strings(["main", "a.b", "grow"]),
    17: strings([APP[1:]]),
    19: {1: 1, 7: 1},
    6: [{1: name, 2: name, 3: 1, 4: name * 16} for name in (1, 2, 3)],
    7: [{1: 1, 2: [1, 2]}, {1: 2, 2: [1, 3]}, {1: 3, 2: [1, 3]}, {1: 4}],
}
INTERNED = {8: 1, 10: 7, 13: 1, 12: CODE}


def totals(stack, allocated, freed=0):
    return {1: stack, 2: allocated, 3: freed, 5: allocated // 10, 6: freed // 10}


def dump(ts, *samples, heap=None, index=0, continued=0, more=None):
    part = {1: 5, 2: list(samples), 9: ts + 100, 11: heap, **(more or {})}
    return {8: ts, 10: 7, 37: {5: part, 6: continued, 7: index}}


def allocations(profile):
    return rows(
        profile,
        "SELECT a.id, ts, heap_name, f.name, count, size FROM heap_profile_allocation a"
        " JOIN stack_profile_callsite c ON c.id = callsite_id"
        " JOIN stack_profile_frame f ON f.id = frame_id ORDER BY 1",
    )


def test_running_totals_become_changes(load):
    profile = load(
        INTERNED,
        dump(10, totals(1, 100, 30), totals(2, 500)),
        dump(20, totals(1, 100, 90), totals(2, 400), totals(3, 70), totals(4, 10), index=1),
        dump(30, totals(1, 50, 20), heap="com.android.art", index=2),
        dump(40, totals(1, 120, 90), index=3),
    )
    assert allocations(profile) == [
        (0, 10, "malloc", "a.b", 10, 100),
        (1, 10, "malloc", "a.b", -3, -30),
        (2, 10, "malloc", "grow", 50, 500),
        (3, 20, "malloc", "a.b", -6, -60),
        (4, 20, "malloc", "grow", 7, 70),
        (5, 30, "com.android.art", "a.b", 5, 50),
        (6, 40, "malloc", "a.b", 2, 20),
    ]
    assert stat(profile, "skipped_records") == 2, "one goes backwards, and one has no stack"
    columns = "id, parent_id, name, size, cumulative_size, cumulative_alloc_size"
    assert flame(profile, columns, "native", 20) == [
        (0, None, "main", 0, 580, 670),
        (1, 0, "a.b", 10, 10, 100),
        (2, 0, "grow", 570, 570, 570),
    ]
    assert flame(profile, columns, "native", 20, "AND focus_str = 'GRO'") == [
        (0, None, "main", 0, 570, 570),
        (1, 0, "grow", 570, 570, 570),
    ]
    assert stacks(profile, "--metric=alloc", "--heap=malloc", "--process=shop") == {
        ("main", "a.b"): 120,
        ("main", "grow"): 570,
    }
    assert "grow" in tare("report", "heap", profile).stdout


def test_a_dump_waits_for_the_stacks_in_its_last_packet(load):
    tables = {
        1: strings(["late", "lib.so"]),
        4: {1: 1, 7: 2},
        2: {1: 1, 2: 1, 3: 1},
        3: {1: 9, 2: 1},
    }
    peak = {1: 9, 8: 640, 9: 4}
    profile = load(
        dump(10, peak, continued=1, more={13: 4096}),
        dump(10, peak, heap="old", index=1, continued=1),
        {8: 10, 10: 7, 37: {**tables, 7: 2}},
        dump(20, totals(9, 900), index=4, continued=1),
    )
    assert allocations(profile) == [
        (0, 10, "malloc", "late", 4, 640),
        (1, 10, "old", "late", 0, 640),
    ]
    warnings = tare("report", "--json", "heap", profile).stderr
    assert "lacks its last packet" in warnings and "were lost" in warnings


def mapping(package, *classes):
    return {64: {1: package, 3: list(classes)}}


def test_frames_are_deobfuscated_by_package(load):
    def renames(package, name):
        return mapping(package, {1: "a", 2: "Cart", 4: {1: "b", 2: name}})

    packets = INTERNED, dump(10, totals(1, 100)), renames("com.shop", "add")
    profile = load(*packets, renames("com.mail", "send"))
    assert stacks(profile, "--metric=alloc") == {("main", "Cart.add"): 100}
    assert rows(profile, "SELECT name, deobfuscated_name FROM stack_profile_frame") == [
        ("main", None),
        ("a.b", "Cart.add"),
    ]


# Heap graphs

NORMAL, ARRAY, WEAK, PHANTOM = 1, 4, 9, 11
JAVA_FRAME, STICKY_CLASS = 3, 5


def graph(parts, pid=5, ts=50, sequence=1, index=0, continued=0):
    return {8: ts, 10: sequence, 56: {1: pid, 5: continued, 6: index, **parts}}


def objects(profile):
    return rows(
        profile,
        "SELECT o.id, pid, c.name, self_size, native_size, root_distance, root_type"
        " FROM heap_graph_object o JOIN heap_graph_class c ON c.id = type_id"
        " JOIN process USING (upid) ORDER BY 1",
    )


def references(profile):
    return rows(
        profile,
        "SELECT id, reference_set_id, owner_id, owned_id, field_type_name, field_name"
        " FROM heap_graph_reference ORDER BY 1",
    )


def test_dumps_interleave_and_types_come_last(load):
    types = [
        {1: 1, 3: "Child", 4: 24, 5: 3, 6: (1,), 7: NORMAL, 8: 104},
        {1: 2, 3: "Child[]", 7: ARRAY},
        {1: 3, 3: "Parent", 5: 1, 6: [2], 7: NORMAL},
    ]
    profile = load(
        graph({2: {1: 100, 2: 1, 5: (8, 0), 6: 100}}, continued=1),
        graph({2: {1: 7, 2: 9, 3: 16, 4: 1, 5: 7}, 7: {1: 7}}, pid=6, sequence=2, continued=1),
        graph({2: {7: 8, 2: 2, 3: 40, 5: [100, 104]}}, index=1, continued=1),
        graph({9: {1: 9, 3: "Other"}, 4: strings(["Other.me"])}, pid=6, sequence=2, index=1),
        graph(
            {
                9: types,
                4: strings(["Child[] Child.all", "Parent.up"]),
                7: [{1: (100, 999), 2: JAVA_FRAME}, {1: 100, 2: STICKY_CLASS}],
            },
            index=2,
        ),
        graph({2: {1: 1, 2: 1, 3: 8}, 9: {1: 1, 3: "Later"}}, ts=60),
    )
    assert objects(profile) == [
        (0, 5, "Child", 24, 0, 0, "ROOT_JAVA_FRAME"),
        (1, 5, "Child[]", 40, 0, 1, None),
        (2, 6, "Other", 16, 0, 0, "ROOT_UNKNOWN"),
        (3, 5, "Child", -1, 0, 2, None),
        (4, 5, "Later", 8, 0, -1, None),
    ]
    assert references(profile) == [
        (0, 0, 0, 1, "Child[]", "Child.all"),
        (1, 0, 0, None, None, "Parent.up"),
        (2, 2, 2, 2, None, "Other.me"),
        (3, 3, 1, 0, None, None),
        (4, 3, 1, 3, None, None),
    ]
    assert rows(profile, "SELECT id, name, classloader_id, kind FROM heap_graph_class") == [
        (0, "Child", 3, "KIND_NORMAL"),
        (1, "Other", None, "KIND_UNKNOWN"),
        (2, "Child[]", None, "KIND_ARRAY"),
        (3, "Parent", None, "KIND_NORMAL"),
        (4, "Later", None, "KIND_UNKNOWN"),
    ]


def named_graph(classes, edges, roots, extras=None):
    """Objects are numbered from 1, each with a class of its own; edges are (from, field, to)."""
    fields = sorted({field for _, field, _ in edges})
    parts = {2: [], 9: [], 4: strings(fields), 7: {1: roots, 2: JAVA_FRAME}, 8: strings([APP])}
    for number, (name, size, kind, location) in enumerate(classes, 1):
        own = [(fields.index(field) + 1, to) for owner, field, to in edges if owner == number]
        links = {4: [field for field, _ in own], 5: [to for _, to in own]}
        parts[2].append({1: number, 2: number, 3: size, **links, **(extras or {}).get(number, {})})
        parts[9].append({1: number, 2: location, 3: name, 7: kind})
    return parts


def plain(name, size=16, kind=NORMAL, location=None):
    return name, size, kind, location


BITMAP = named_graph(
    [
        plain("Screen", 100),
        plain("Bitmap", 40),
        plain("sun.misc.Cleaner", kind=PHANTOM),
        plain("Thunk"),
        plain("Registry"),
        plain("sun.misc.Cleaner", kind=PHANTOM),
        plain("java.lang.Class<Bitmap>"),
        plain("java.lang.Class<Screen>"),
    ],
    [
        (1, "Screen.picture", 2),
        (3, "java.lang.ref.Reference.referent", 2),
        (3, "sun.misc.Cleaner.thunk", 4),
        (3, "sun.misc.Cleaner.next", 0),
        (4, "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0", 5),
        (6, "java.lang.ref.Reference.referent", 1),
        (6, "sun.misc.Cleaner.thunk", 4),
        (6, "sun.misc.Cleaner.next", 6),
        (7, "java.lang.Class.superClass", 8),
    ],
    roots=[1],
    extras={5: {8: 5001}},
)


def test_native_sizes_superclasses_and_reports_also_after_an_export(load, work):
    profile = load(graph(BITMAP))
    tare("export", "--to=perfetto", "-o", work / "again.pftrace", profile)
    for file in profile, work / "again.pftrace":
        assert flame(file, "name, count, size, cumulative_size", "graph", 50) == [
            ("Screen [ROOT_JAVA_FRAME]", 1, 100, 5140),
            ("Bitmap", 1, 40, 5040),
            ("[native] Bitmap", 1, 5000, 5000),
        ]
        assert query(
            file,
            "SELECT c.name, s.name AS super FROM heap_graph_class c"
            " JOIN heap_graph_class s ON s.id = c.superclass_id",
        ) == [{"name": "Bitmap", "super": "Screen"}]
    assert 5140 in report("retained", profile)[0].values()
    assert "picture" in tare("report", "why", "Bitmap", profile).stdout


def test_classes_and_fields_are_deobfuscated_in_each_of_two_inputs(load):
    classes = [plain("a", location=1), plain("java.lang.Class<a[][]>", location=1), plain("b")]
    parts = named_graph(classes, [(1, "a.x", 2), (1, "a.y", 3)], roots=[1])
    members = [{1: "x", 2: "items"}, {1: "y", 2: "Base.owner"}]
    profile = load(
        {47: {1: [{1: "com.shop", 2: 10123}, {1: "com.mail", 2: 10200}]}},
        graph(parts, pid=6, continued=1),
        mapping("com.shop", {1: "a", 2: "Cart", 3: members}, {1: "b", 2: "NotOfShop"}),
        mapping("com.mail", {1: "a", 2: "NotOfMail"}, {1: "b", 2: "Letter"}),
        mapping("com.other", {1: "b", 2: "NotOfOther"}),
        copies=2,
    )
    assert [
        name for (name,) in rows(profile, "SELECT deobfuscated_name FROM heap_graph_class")
    ] == [
        "Cart",
        "java.lang.Class<Cart[][]>",
        "Letter",
    ] * 2
    fields = rows(profile, "SELECT deobfuscated_field_name FROM heap_graph_reference")
    assert fields == [("Cart.items",), ("Base.owner",)] * 2


def test_a_dump_that_lost_its_roots_says_so(load):
    profile = load(graph({2: {1: 1, 2: 1, 3: 8, 5: 2}}, index=3))
    assert flame(profile, "name, size", "graph", 50) == [("ERROR: INCOMPLETE GRAPH", 1)]
    assert "lacks some of its packets" in tare("report", "--json", "retained", profile).stderr


@pytest.mark.parametrize("seed", range(3))
def test_distances_and_flame_graphs_follow_a_plain_model(load, seed):
    rng, count = random.Random(seed), 200
    classes = [
        plain(rng.choice("ABC"), rng.randint(1, 99), rng.choice([NORMAL] * 6 + [WEAK]))
        for _ in range(count)
    ]
    edges = [(rng.randint(1, count), "C.f", rng.randint(0, count)) for _ in range(2 * count)]
    distances = dict.fromkeys(rng.sample(range(1, count + 1), 4), 0)
    profile = load(graph(named_graph(classes, edges, list(distances))))
    queue = list(distances)
    for owner in queue:
        for start, _, end in edges:
            if start == owner and end and end not in distances and classes[owner - 1][2] != WEAK:
                distances[end] = distances[owner] + 1
                queue.append(end)
    found = rows(profile, "SELECT address, root_distance FROM graph_object")
    assert dict(found) == {number: distances.get(number, -1) for number in range(1, count + 1)}
    by_depth, expected = Counter(), Counter()
    for depth, size in flame(profile, "depth, size", "graph", 50):
        by_depth[depth] += size
    for number, distance in distances.items():
        expected[distance] += classes[number - 1][1]
    assert by_depth == expected


# The rest


def test_smaps_have_every_column(load):
    fields = ["/lib/c.so", 90, 1, 2, "c.so", 2**64 - 4096, 3, "id", "c.pdb", 5, 4, 8, 16, 6, 7]
    entries = [dict(enumerate(fields, 1)), {1: "[anon:libc_malloc]", 3: 64}]
    profile = load({8: 30, 68: {1: 5, 2: entries}})
    fields[5] = -4096
    assert rows(profile, "SELECT * FROM profiler_smaps") == [
        (0, "profiler_smaps", 1, 30, *fields),
        (1, "profiler_smaps", 1, 30, "[anon:libc_malloc]", 0, 64, 0, None, 0, 0, None, None)
        + (0,) * 6,
    ]
    assert rows(profile, "SELECT rss_kb, file_kb, heap_kb FROM memory_snapshot") == [(93, 29, 64)]
    assert "c.so" in tare("report", "memory", profile).stdout


def test_the_first_package_of_a_name_wins(load):
    packages = [{1: "a", 2: 7, 3: 1, 5: 2**40}, {1: "b", 4: 1}, {1: "a", 2: 8}]
    assert rows(load({47: {1: packages}}), "SELECT * FROM package_list") == [
        (0, "package_list", "a", 7, 1, 0, 2**40),
        (1, "package_list", "b", 0, 0, 1, 0),
    ]


def test_vulkan_events_have_arguments_and_counters(load):
    keys = strings(["size", "share", "usage", "vertex"])
    notes = [{1: 1, 2: 3}, {1: 2, 3: 0.5}, {1: 3, 4: 4}, {1: 1, 2: -9}]
    create = {1: 3, 2: 1, 3: 11, 4: 5, 6: 4096, 7: 1, 9: notes, 16: 7, 18: 2, 19: 0, 20: 900}
    profile = load(
        {8: 1, 10: 3, 13: 1, 12: {5: strings(["vkAllocateMemory"]), 22: keys}, 62: create},
        {8: 2, 10: 3, 62: {1: 3, 2: 2, 3: 12, 4: 5, 5: 64, 6: 1000, 8: 4, 17: 900, 18: 2}},
    )
    assert [row[2:] for row in rows(profile, "SELECT * FROM vulkan_memory_allocations")] == [
        ("GPU_DEVICE_MEMORY", "CREATE", 11, 1, 7, None, 2, 0, "vkAllocateMemory", 900, None, 4096)
        + (None, 0),
        ("GPU_DEVICE_MEMORY", "DESTROY", 12, 1, None, 900, 2, None, None, None, 64, 1000)
        + ("DEVICE", None),
    ]
    assert rows(
        profile,
        "SELECT key, int_value, real_value, string_value FROM args"
        " JOIN vulkan_memory_allocations USING (arg_set_id) ORDER BY key",
    ) == [("share", None, 0.5, None), ("size", -9, None, None), ("usage", None, None, "vertex")]
    name = "vulkan.mem.device.memory.type.2.allocation"
    assert rows(
        profile,
        "SELECT name, ts, value FROM counter JOIN process_counter_track t ON t.id = track_id",
    ) == [(name, 11, 4096), (name, 12, 3096)]


def test_a_payload_has_the_interned_data_of_its_place_across_clears(load):
    def events(caller, *times):
        yield {10: 3, 13: 1, 12: {5: strings([caller])}}
        yield from ({8: ts, 10: 3, 62: {3: ts, 7: 1}} for ts in times)

    profile = load(*events("first", 1, 4), *events("second", 2, 5), *events("last", 3))
    callers = rows(profile, "SELECT function_name FROM vulkan_memory_allocations")
    assert callers == [("first",), ("second",), ("last",), ("first",), ("second",)]


def test_gpu_counters_have_groups_and_units(load):
    specs = [
        {1: 1, 2: "Fill", 3: "pixels", 7: (27, 3), 8: [21, 21], 10: [3, 5]},
        {1: 2, 2: "Clock"},
        {1: 1, 2: "Repeated"},
    ]
    values = [{1: 1, 2: -4}, {1: 2, 3: 0.5}, {1: 9, 2: 0}, {1: 2}]
    profile = load({8: 7, 52: {2: values, 1: {1: specs}, 3: 4}})
    tracks = "JOIN gpu_counter_track t ON t.id = track_id"
    assert rows(profile, f"SELECT g.id, group_id, name FROM gpu_counter_group g {tracks}") == [
        (0, 3, "Fill"),
        (1, 5, "Fill"),
        (2, 0, "Clock"),
    ]
    assert rows(
        profile, f"SELECT ts, value, name, gpu_id, description, unit FROM counter {tracks}"
    ) == [
        (7, -4, "Fill", 0, "pixels", "27:3/21:21"),
        (7, 0.5, "Clock", 0, None, None),
        (7, 0, "gpu_counter(9)", 0, None, None),
    ]


@pytest.mark.parametrize("field", [37, 47, 52, 56, 62, 64, 68])
def test_a_malformed_payload_is_counted(load, field):
    profile = load({8: 5, field: b"\x0a\x7f"}, {47: {1: {1: "after"}}})
    assert stat(profile, "skipped_records") == 1
    assert rows(profile, "SELECT package_name FROM package_list") == [("after",)]
