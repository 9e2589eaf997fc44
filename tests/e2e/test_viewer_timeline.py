"""The timeline, as a user drives it."""

import pytest
from harness import rows, tare
from made_profile import MadeProfile
from selenium.webdriver import ActionChains, Keys
from stage_report import STATIC
from timelines import HOSTILE, tile, tracks, write_job, write_trace

CANVAS = ".timeline-tracks"
DETAILS = ".timeline-details"
ROW_HEIGHT = 18


def drawn(page):
    """The view, once all of it is drawn."""
    page.find(CANVAS)
    page.settle()
    view = page.wait(lambda: page.find(CANVAS).get_attribute("data-drawn"))
    return [float(time) for time in view.split("_")]


def point(page, time, track=None, row=0):
    """Where a time is on the screen, in a track's row or on the ruler."""
    start, end = drawn(page)
    canvas = page.find(CANVAS).rect
    top = page.find(f'[data-id="{track}"]' if track else ".timeline-ruler").rect["y"]
    x = canvas["x"] + (time - start) / (end - start) * canvas["width"]
    return int(x), int(top + 10 + row * ROW_HEIGHT)


def drag(page, *points):
    """With one point it is a click."""
    actions = ActionChains(page.driver, duration=0)
    mouse = actions.w3c_actions.pointer_action
    mouse.move_to_location(*points[0]).pointer_down()
    for place in points[1:]:
        mouse.move_to_location(*place)
    mouse.pointer_up()
    actions.perform()


def press(page, *keys):
    page.settle()
    page.press(*keys)


def is_inked(page, x, y):
    """Whether a pixel near this place has a colour, where the background and its lines are grey."""
    source = """const [canvas, x, y] = arguments, { left, top } = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - left - 1, y - top, 3, 1).data]"""
    pixels = page.script(source, page.find(CANVAS), x, y)
    return any(max(pixels[at : at + 3]) - min(pixels[at : at + 3]) > 20 for at in (0, 4, 8))


def labels(page):
    source = "return [...document.querySelectorAll('[data-id]')].map((e) => e.dataset.id)"
    return page.script(source)


@pytest.fixture
def trace(tmp_path):
    slices = [("outer", 1, 0, 4000), ("first", 1, 100, 900), ("second", 1, 2000, 1000)]
    slices += [(HOSTILE, 1, 9000, 1000), ("lone", 2, 6100, 0.001)]
    slices += [("tick", 2, i, 0.5) for i in range(3000)]
    return write_trace(tmp_path / "trace.json", slices)


def test_a_range_sums_the_parts_of_its_slices(trace, serve, page):
    page.open(serve(trace), {"panel": "timeline", "from": 500_000, "to": 2_600_000})
    sums = [(row["name"], row["slices"], row["time"]) for row in page.table("Slices in the range")]
    assert sums == [
        ("outer", "1", "2.10 ms"),
        ("tick", "2,100", "1.05 ms"),
        ("second", "1", "600 µs"),
        ("first", "1", "500 µs"),
    ]
    page.click(".timeline-range a", "600 µs")
    assert "1.00 ms" in page.find(f"{DETAILS} .timeline-summary", "second").text


def test_the_flame_graphs_search_dims_no_slice(trace, serve, page):
    page.open(serve(trace), panel="timeline", find="a function")
    assert is_inked(page, *point(page, 6_100_000, "l1"))


def test_slices_are_drawn_selected_and_found(trace, serve, page):
    page.open(serve(trace), panel="timeline")
    assert is_inked(page, *point(page, 6_100_000, "l1"))
    assert not is_inked(page, *point(page, 5_100_000, "l1"))
    drag(page, point(page, 500_000, "l0", row=1))
    assert "900 µs" in page.find(DETAILS, "first").text
    press(page, Keys.RIGHT)
    page.find(f"{DETAILS} h2", "second")
    press(page, Keys.UP)
    page.find(f"{DETAILS} h2", "outer")

    press(page, "/", "ONERROR")
    page.find("[role=search]", "1 slice")
    press(page, Keys.ENTER)
    assert page.find(f"{DETAILS} h2", "<img src=x").text.startswith(HOSTILE[:100])
    assert page.all("main img") == []
    assert not is_inked(page, *point(page, 3_500_000, "l0"))


def test_the_view_follows_keys_the_mouse_and_links(trace, serve, page):
    server = serve(trace)
    page.open(server, panel="timeline", view="4000000_6000000")
    assert drawn(page) == [4e6, 6e6]
    drag(page, point(page, 5e6, "l0"), point(page, 4.5e6, "l0"))
    assert drawn(page) == pytest.approx([4.5e6, 6.5e6], abs=5000)
    press(page, "w")
    start, end = drawn(page)
    assert 4.49e6 < start < end < 6.5e6
    press(page, "a")
    assert drawn(page)[0] < start
    press(page, "0")
    assert drawn(page) == [0, 10_000_001]

    lone = tile(server, "l1", level=23)[-1]
    page.open(server, panel="timeline", span=lone.id)
    page.find(DETAILS, "lone")
    start, end = drawn(page)
    assert start <= lone.start < end < start + 1000


def test_a_range_limits_the_reports(tmp_path, serve, page):
    made = MadeProfile()
    for ms in range(1000):
        made.add("main first_half" if ms < 500 else "main second_half", seconds=ms / 1000)
    server = serve(made.write(tmp_path / "p.tare"))
    page.open(server, panel="timeline")
    drag(page, point(page, 0.8e9, "f1.0", row=1))
    assert "about 500 ms" in page.find(DETAILS, "main").text
    press(page, Keys.ESCAPE)
    drag(page, point(page, 0.6e9), point(page, 0.9e9))
    chosen = page.wait(lambda: (s := page.state()) and int(s.get("to", 0)) > 0.8e9 and s)
    assert [int(chosen["from"]), int(chosen["to"])] == pytest.approx([0.6e9, 0.9e9], abs=2e6)
    page.click("nav a", "Overview")
    assert "first_half" not in page.find("[data-panel=overview]", "second_half").text


@pytest.mark.pitfall("many-threads")
def test_many_tracks_scroll_and_can_be_pinned_and_filtered(tmp_path, serve, page):
    trace = write_trace(tmp_path / "t.json", [("work", 1 + i, i, 5) for i in range(2000)])
    page.open(serve(trace), panel="timeline")
    drawn(page)
    assert len(labels(page)) < 50
    page.click('[data-id="l0"] .timeline-pin')
    page.script("document.querySelector('.timeline-scroller').scrollTop = 1e9")
    assert is_inked(page, *point(page, 2_001_000, "l1999"))
    assert is_inked(page, *point(page, 3000, "l0"))
    page.find(".timeline-filter").send_keys("thread 1234")
    page.wait(lambda: labels(page) == ["p1", "l1233", "l0"])


def test_a_kernel_shows_its_launch_and_the_critical_path(tmp_path, serve, page):
    server = serve(write_job(tmp_path / "job.json"))
    page.open(server, panel="timeline")
    drag(page, point(page, 800_000, tracks(server, "stream")[0]["id"]))
    page.find(f"{DETAILS} h2", "relu")
    page.click("button", "Critical path")
    drawn(page)
    page.screenshot("timeline-job")
    page.click(f"{DETAILS} a", "cudaLaunchKernel")
    page.find(f"{DETAILS} h2", "cudaLaunchKernel")
    drag(page, point(page, 150_000, "p"))
    page.find(f"{DETAILS} h2", "host: load")


def test_a_written_page_zooms_without_a_server(trace, tmp_path, page):
    tare("view", "-o", tmp_path / "page.html", trace)
    page.open(tmp_path / "page.html", panel="timeline", view="1000000_1010000")
    assert is_inked(page, *point(page, 1_005_250, "l1"))
    assert not is_inked(page, *point(page, 1_005_750, "l1"))
    assert "left out" not in page.find(".timeline-corner").text


def test_a_recording_has_its_states_stages_and_calls(recorder, program, serve, page):
    recorder(program("slow.c", *STATIC), options=["--timeline", "--off-cpu", "--os-calls"])
    server = serve(recorder.profile)
    states = tracks(server, "state")[0]
    lives = "SELECT dur FROM thread_life WHERE thread_id = ?"
    assert [(sum(i.sum for i in tile(server, states["id"])),)] == rows(
        recorder.profile, lives, states["thread"]
    )
    page.open(server, panel="timeline")
    drawn(page)
    assert {"state", "stages", "OS calls", "requests"} <= set(page.texts(".timeline-kind"))
    page.screenshot("timeline")
