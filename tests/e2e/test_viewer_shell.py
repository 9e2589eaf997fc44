"""The viewer's frame, its panels Overview, Counters and SQL, and saved pages, in a browser."""

import pytest
from harness import BUILD, report, rows, tare
from made_profile import MadeProfile, frame
from selenium.webdriver import Keys
from viewer import Server

MARKUP = "</script><!--<img src=x onerror=\"document.title='ran'\">&amp;'\""
TEMPLATE = "solve<" + "std::vector<int>, " * 6000 + ">"


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    made = MadeProfile().add("main parse lex", 50, seconds=1)
    made.add([frame("main"), frame((MARKUP, MARKUP, 3), library=MARKUP)], 30, seconds=5)
    made.add(["main", TEMPLATE], 20, seconds=6)
    made.metadata |= {"command": MARKUP, "exit_status": 3}
    made.stats["lost_events"] = 40
    return made.write(tmp_path_factory.mktemp("viewer") / "p.tare")


@pytest.fixture(scope="module")
def server(profile):
    server = Server(profile)
    yield server
    server.stop()


def check_overview(page):
    hottest = page.table("Hottest functions")
    assert [row["self"] for row in hottest] == ["50.0%", "30.0%", "20.0%"]
    assert [row["function"] for row in hottest] == ["lex", MARKUP, TEMPLATE[:299] + "…"]
    page.find(".findings li", f"lex takes 50.0% of the CPU time by itself. Next is {MARKUP}")
    page.find(".message-warning", "40")
    page.find(".hot-path")
    assert page.texts(".hot-path a") == ["main", "parse", "lex"]
    assert page.texts(".what-ran > *") == [MARKUP, "Exit status 3"]
    assert not page.all("img") and page.driver.title != "ran"
    assert page.script(
        "const e = document.querySelector('.page'); return e.scrollWidth <= e.clientWidth"
    )


def test_overview_keeps_names_as_text(server, page):
    check_overview(page.open(server))


def test_a_range_limits_the_overview_and_back_returns_to_it(server, page):
    page.open(server, {"from": 0, "to": 2 * 10**9})
    page.find(".findings li", "lex takes 100.0%")
    page.click(".range-chip", "2.00 s selected")
    page.find(".findings li", "lex takes 50.0%")
    page.driver.back()
    page.find(".findings li", "lex takes 100.0%")


def test_keys_choose_panels_and_themes(server, page):
    tabs = page.open(server).texts("nav a")
    assert (tabs[0], tabs[-1]) == ("Overview", "SQL") and "Counters" not in tabs
    page.press(str(len(tabs)))
    page.find("main[data-panel=sql]")
    assert page.state() == {"panel": "sql"}
    page.press("]")
    page.find("main[data-panel=overview]")
    page.press("[")
    page.find("main[data-panel=sql]")
    page.press("t", "?")
    page.find("html[data-theme=dark] dialog[open]", "Ctrl+Enter")


def test_sql_console(server, page):
    page.open(server, panel="sql").find(".schema-list", "perf_sample")
    editor = page.find("textarea")
    editor.send_keys("SELECT * FROM call", Keys.TAB)
    page.find(".toolbar code", "callsite_total")
    editor.send_keys("x", Keys.CONTROL, Keys.ENTER)
    page.find("[role=alert]", "no such table: callx")

    page.click(".sql-example", "lost")
    assert page.table("Result") == [{"name": "lost_events", "value": "40"}]
    page.driver.back()
    page.find("[role=alert]", "no such table: callx")


def test_a_long_table_sorts_and_holds_only_what_is_seen(server, page):
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
             SELECT i, 9007199254740993 + i AS big FROM n"""
    assert 20 < len(page.open(server, panel="sql", sql=sql).table("Result")) < 100
    page.click("[role=columnheader] button", "big")
    page.find("[aria-sort=descending]")
    assert page.table("Result")[0] == {"i": "5000", "big": "9007199254745993"}
    page.find("[role=grid]").send_keys(Keys.END)
    assert page.find("[role=row].cursor").get_attribute("textContent") == "19007199254740994"


def test_a_tile_keeps_microseconds_with_their_figure(serve, page, tmp_path):
    made = MadeProfile().add("main")
    made.stats["user_ns"] = 991_000
    page.open(serve(made.write(tmp_path / "brief.tare"))).find(".tile-figure", "991 µs")


def test_an_empty_profile_and_a_lost_server_say_so(serve, page, tmp_path):
    server = serve(MadeProfile().write(tmp_path / "empty.tare"))
    page.open(server).find(".message-empty", "This profile is empty")
    assert page.texts("nav a") == ["Overview", "SQL"]
    server.stop()
    page.click("nav a", "SQL")
    page.find("[role=alert]", "Is tare view still running?")


def test_a_saved_page_stands_alone(profile, page, tmp_path):
    saved = tmp_path / "page.html"
    assert "nothing was left out" in tare("view", "-o", saved, profile).stderr
    check_overview(page.open(saved))
    assert page.script("return performance.getEntriesByType('resource').length") == 0
    assert "SQL" not in page.texts("nav a")


def test_a_saved_page_says_what_did_not_fit(profile, page, tmp_path):
    saved = tmp_path / "page.html"
    tare("view", "-o", saved, MadeProfile().write(tmp_path / "empty.tare"))
    limit = saved.stat().st_size + 50_000
    message = tare("view", "-o", saved, "--max-size", limit, profile).stderr
    assert "left out for size" in message and "all reports of the overview; 1 of" in message
    assert saved.stat().st_size <= limit
    page.open(saved).find(".message", "Left out for size: all reports of the overview")
    page.find(".message", "left out of the saved page")


def test_findings_of_a_recording_lead_to_their_evidence(recorder, serve, page):
    recorder(BUILD / "examples" / "pipeline", options=["--off-cpu", "--os-calls", "--heap=all"])
    page.open(serve(recorder.profile))
    page.find(".findings li", "extend_seeds")
    page.find(".findings li", "read_sequence")
    page.find(".findings li", "most time of its own")
    page.find(".shares h3", "main thread")
    page.find(".tiles", "Overhead")
    page.screenshot("overview")

    page.click(".findings li a", "Flame graph")
    page.find("main[data-panel=flame] [role=row][aria-selected=true]", "extend_seeds")

    page.click("nav a", "Counters")
    shown = {row["counter"]: row["total"] for row in page.table("Counters")}
    counted = {row["counter"]: row["total"] for row in report("counters", recorder.profile)}
    assert shown["faults.minor"] == f"{counted['faults.minor']:,.0f}"
    page.find(".trend path")


def test_findings_of_a_saved_page_lead_to_their_evidence(recorder, page, tmp_path):
    recorder(BUILD / "examples" / "pipeline", options=["--heap=all"])
    tare("view", "-o", tmp_path / "page.html", recorder.profile)
    page.open(tmp_path / "page.html").find(".findings li", "read_sequence")
    finding = next(each for each in page.all(".findings li") if "read_sequence" in each.text)
    finding.find_element("tag name", "a").click()
    page.find(".flame-source h2", "read_sequence")
    assert page.state()["metric"] != "cpu"


def test_a_recording_can_be_watched(recorder, serve, page):
    spin = "echo ready; (while :; do :; done) & read -r line; kill $!"
    with recorder.start_recording("sh", "-c", spin) as recording:
        server = serve(recorder.profile)
        page.open(server).find(".live", "Recording")
        first = page.find(".tiles .card", "Samples").text
        page.wait(lambda: page.find(".tiles .card", "Samples").text != first)
        recording.communicate("\n")
    ((samples,),) = rows(recorder.profile, "SELECT count(*) FROM sample")
    page.wait(lambda: not page.all(".live"))
    page.find(".tiles .card", f"Samples{samples:,}")
