"""The viewer's panel of memory."""

import pytest
from harness import report, rows, tare
from made_heap import MS, keep_books
from made_hprof import OBJECT, Dump
from selenium.webdriver import ActionChains, Keys
from viewer import records

MIB = 1 << 20
HOSTILE = "<b onclick='x'>Cache" + "T" * 900

# A table is loaded and dropped, and a cache grows.
STORY = f"""process 10 app 0, heap malloc 0,
    site main;load read, alloc 16 {8 * MIB},
    at {1000 * MS}, site main;remember serve, alloc 32 {MIB},
    at {2000 * MS}, free 16,
    at {3000 * MS}, alloc 64 {2 * MIB},
    at {4000 * MS}, exit"""


@pytest.fixture
def story(tmp_path):
    keep_books(tmp_path / "heap.tare", STORY)
    return tmp_path / "heap.tare"


@pytest.fixture
def dump(tmp_path):
    """A cache holds an array of 60 buffers, of 1 to 60 KiB."""
    dump = Dump()
    cache, array = dump.add_class(HOSTILE, slots=OBJECT), dump.add_class("Slot[]")
    buffers = [dump.add_bytes(1024 * size, has_data=False) for size in range(1, 61)]
    dump.root(dump.add(cache, slots=dump.add_array(array, *buffers)))
    return dump.save(tmp_path / "heap.hprof")


def sites(page):
    return [(row["what"].split()[0], row["size"]) for row in page.table("Sites")]


def test_dragging_over_the_heap_shows_what_grew(page, serve, story):
    page.open(serve(story), panel="memory")
    assert sites(page) == [("load", "8.00 MiB"), ("remember", "1.00 MiB")]
    page.click("button", "Never freed")
    page.wait(lambda: sites(page) == [("remember", "3.00 MiB")])

    page.settle()
    plot = page.find(".u-over")
    width = plot.size["width"]
    drag = ActionChains(page.driver, duration=0).move_to_element_with_offset(plot, width // 8, 0)
    drag.click_and_hold().move_by_offset(width // 3, 0).release().perform()
    state = page.wait(lambda: "from" in page.state() and page.state())
    assert int(state["from"]) == pytest.approx(2500 * MS, rel=0.01)
    assert int(state["to"]) == pytest.approx(3833 * MS, rel=0.01)
    page.click("button", "Growth")
    page.wait(lambda: sites(page) == [("remember", "2.00 MiB")])
    page.screenshot("heap")
    link = page.find('[aria-label="Sites"] a').get_attribute("hash")
    assert {"panel=flame", "metric=growth", "find=remember"} <= set(link[1:].split("&"))


def test_a_range_in_which_nothing_grew_opens_on_what_shrank(page, serve, story):
    page.open(serve(story), {"panel": "memory", "from": 1500 * MS, "to": 2500 * MS})
    page.find("button[aria-pressed=true]", "Shrinkage")
    assert [name for name, _ in sites(page)] == ["load"]


def test_findings_link_to_their_function_and_metric(page, serve, story):
    link = page.open(serve(story)).find(".findings li", "never freed").get_attribute("innerHTML")
    assert "metric=leaked" in link and "function=remember" in link


def test_a_heap_graph_has_no_samples_and_no_margin_of_error(page, serve, dump):
    page.open(serve(dump)).find("h2", "Largest classes")
    (text,) = page.texts("main")
    assert "Samples" not in text and "Margin of error" not in text


def test_the_keyboard_reads_the_chart_and_selects(page, serve, story):
    page.open(serve(story), panel="memory")
    page.find(".u-over")
    page.settle()
    chart = page.find('[aria-label="Heap over time"]')
    chart.send_keys(Keys.END)
    page.find(".chart-tooltip", "4.00 slive heap3.00 MiB")
    chart.send_keys(Keys.SHIFT, Keys.LEFT)
    page.wait(lambda: page.state().get("to") == str(4000 * MS))
    chart.send_keys(Keys.ESCAPE)
    page.wait(lambda: "to" not in page.state())


def test_the_dominator_tree_opens_and_shows_paths(page, serve, dump):
    def shown():
        return [(row["held by"], row["retained"]) for row in page.table("Dominators")]

    page.open(serve(dump), panel="memory")
    assert page.table("Classes")[0]["class"].startswith("<b onclick='x'>CacheTTT")
    page.click('[aria-label="Classes"] [role=row]', "byte[]")
    page.find(".path", "[59]")
    assert [text[:6] for text in page.texts(".path a")] == ["<b onc", "Slot[]", "byte[]"]

    page.click("button", "Dominator tree")
    page.click('[aria-label="Dominators"] [role=row]', "Cache")
    page.find('[aria-label="Dominators"]', "Slot[]").send_keys(Keys.DOWN, Keys.ENTER)
    page.find('[aria-label="Dominators"]', "[59]")
    assert shown()[1:4] == [(".slots", "1.79 MiB"), ("[59]", "60.0 KiB"), ("[58]", "59.0 KiB")]
    page.screenshot("dominators")

    page.driver.refresh()
    tree = page.find('[aria-label="Dominators"]', "[59]")
    before = int(tree.get_attribute("aria-rowcount"))
    tree.send_keys(Keys.END)
    assert "55.0 KiB" in page.find('[aria-label="Dominators"] [role=row]', "Show more").text
    page.click('[aria-label="Dominators"] [role=row]', "Show more")
    page.wait(lambda: int(tree.get_attribute("aria-rowcount")) == before + 9)


def test_resident_memory_of_a_recording_and_its_written_page(page, serve, recorder, program):
    recorder(program("memory/resident.c"), options=["-q", "--heap-graph"])
    profile, written = recorder.profile, recorder.work / "page.html"
    last = records(serve(profile).api("memory/snapshots"))[-1]
    at_end = {row["part"]: row["end_bytes"] for row in report("memory", profile)}
    assert (last["live"], last["heap"]) == (at_end["live heap"], at_end["allocator slack"])
    assert (last["shared"], last["resident"]) == (6 * MIB, at_end["resident"])
    assert rows(profile, "SELECT max(id) FROM memory_snapshot") == [(last["snapshot"],)]

    tare("view", "-o", written, profile)
    page.open(written, {"panel": "memory", "memory-view": "resident"})
    assert {row["part"]: row["at end"] for row in page.table("Parts")}[
        "shared memory"
    ] == "6.00 MiB"
    assert page.table("Mappings")
    page.screenshot("resident")
    page.click("button", "Heap")
    assert page.table("Sites")[0]["size"] == "200 MiB"
    page.click("button", "What holds it")
    page.find(".path")
    assert "left out of the saved page" not in page.find("main").text
