"""The flame graph: its routes against sums over the samples themselves, and its panel."""

import json
from collections import Counter
from itertools import groupby

import pytest
from harness import report, tare
from made_profile import START, MadeProfile, calls_of, frame, random_profile
from pytest import approx
from selenium.webdriver import ActionChains, Keys
from viewer import records

ROW_HEIGHT = 20
MARKUP = '<img src=x onerror="alert(1)">'


def paths_of(answer):
    """Each box's cells from its place on, by the functions that lead to it from the root."""
    paths, boxes = [], {}
    for parent, function, *cells in answer["boxes"]:
        name, library, *_ = answer["functions"][function]
        paths.append(() if parent < 0 else (*paths[parent], (name, library)))
        boxes[paths[-1]] = cells
    return boxes


def totals_of(answer):
    return {path: cells[-1] for path, cells in paths_of(answer).items()}


def named(boxes):
    return {" ".join(name for name, _ in path): cells for path, cells in boxes.items()}


def expected_totals(samples, up, function, fold):
    totals = Counter()
    for sample in samples:
        stack = [(name, library or "") for name, library, *_ in calls_of(sample)]
        if fold:
            stack = [call for call, _ in groupby(stack)]
        if function:
            at = next((i for i, (name, _) in enumerate(stack) if name == function), None)
            if at is None:
                continue
            stack = stack[:at] if up else stack[at + 1 :]
        stack = stack[::-1] if up else stack
        for depth in range(len(stack) + 1):
            totals[tuple(stack[:depth])] += sample.weight
    return totals


def test_every_view_and_zoom_has_the_sums_of_its_samples(tmp_path, serve):
    made = random_profile(1)
    server = serve(made.write(tmp_path / "p.tare"))
    samples = [sample for sample in made.samples if sample.metric == "cpu"]
    for up in 0, 1:
        for function in None, "a":
            for fold in 0, 1:
                view = {"up": up, "fold": fold, **({"function": function} if function else {})}
                expected = expected_totals(samples, up, function, fold)
                whole = server.api("flame", view)
                assert totals_of(whole) == expected, view
                for path, (place, *_) in list(paths_of(whole).items())[1::40]:
                    zoomed = server.api("flame", view, zoom=place)
                    related = [p for p in expected if p[: len(path)] == path[: len(p)]]
                    assert totals_of(zoomed) == {p: expected[p] for p in related}, view
                    assert zoomed["boxes"][zoomed["zoom"]][2] == place


def test_filters_the_table_and_the_search(tmp_path, serve):
    made = random_profile(2)
    profile = made.write(tmp_path / "p.tare")
    server = serve(profile)
    narrowed = {"metric": "page-faults", "thread": "pool", "from": 10**9, "to": 2 * 10**9}
    samples = [
        sample
        for sample in made.samples
        if (sample.metric, sample.thread[3]) == ("page-faults", "pool")
        and 10**9 <= sample.ts - START < 2 * 10**9
    ]
    assert totals_of(server.api("flame", narrowed)) == expected_totals(samples, 0, None, 0)

    def figures(rows):
        return {(row["function"], row["library"]): (row["self"], row["total"]) for row in rows}

    assert figures(records(server.api("flame/functions"))) == figures(report("top", profile))
    found = server.api("flame/functions", narrowed, search="RAW|g|")
    matching = [s for s in samples if {"raw", "g"} & {call[0] for call in calls_of(s)}]
    share = sum(s.weight for s in matching) / sum(s.weight for s in samples)
    assert 0 < share < 1
    assert found["matched_percent"] == approx(100 * share)
    assert {row["function"] for row in records(found)} <= {"raw", "g"}
    assert "takes the place of a box" in server.api("flame", zoom="0.1", status=400)["error"]
    assert "--base" in server.api("flame", compare=1, status=400)["error"]
    assert server.api("flame", function="nobody")["boxes"] == []
    assert server.api("flame", zoom="0123456789ab.3")["zoom"] == 0


def test_what_is_left_out_is_counted_and_a_zoom_brings_it(tmp_path, serve):
    deep = ";".join(f"level{i % 7}" for i in range(12_000))
    lines = ["main;big 1000000", f"deep;{deep};bottom 1000", "main;shrank -50000"]
    lines += [f"main;small;f{i} 2" for i in range(500)]
    (tmp_path / "p.folded").write_text("\n".join(lines) + "\n")
    server = serve(tmp_path / "p.folded")
    few = named(paths_of(server.api("flame", boxes=5)))
    assert few["main shrank"][1:] == [50_000, 0, -50_000, -50_000]
    assert few["main"][1:3] == [1_051_000, 1000]

    whole = server.api("flame")
    index = {name: i for i, (name, *_) in enumerate(whole["functions"])}
    small = next(box for box in whole["boxes"] if box[1] == index["small"])
    assert small[3:5] == [1000, 1000]
    assert len(server.api("flame", zoom=small[2])["boxes"]) == 3 + 500

    (cut,) = (box for box in whole["boxes"] if box[2].endswith(".10000"))
    assert cut[4] == 1000
    below = server.api("flame", zoom=cut[2])
    assert below["zoom"] == 64
    assert below["functions"][below["boxes"][-1][1]][0] == "bottom"
    assert below["boxes"][-1][2].endswith(".12002")


def before_and_after(folder):
    weights = {"main lex": (4000, 8000), "main hash": (3000, 3020), "main gone": (500, 0)}
    for side, name in enumerate(["before.tare", "after.tare"]):
        made = MadeProfile()
        for stack, pair in weights.items():
            for _ in range(pair[side] // 20):
                made.add(stack, 20)
        yield made.write(folder / name)


def test_a_comparison_has_the_verdicts_of_tare_diff(tmp_path, serve, page):
    before, after = before_and_after(tmp_path)
    server = serve("--base", before, after)
    keys = ["self_before", "self_after", "self_verdict", "total_change", "total_verdict"]
    printed = json.loads(tare("diff", "--json", "--metric", "cpu", before, after).stdout)
    rows = records(server.api("flame/functions", compare=1))
    assert {row["function"]: [row[key] for key in keys] for row in rows} == {
        row["name"]: [row[key] for key in keys] for row in printed if row["name"]
    }
    down = named(paths_of(server.api("flame", compare=1)))
    up = named(paths_of(server.api("flame", compare=1, up=1)))
    for name, verdict in {"lex": "more", "hash": "noise", "gone": "less"}.items():
        assert down[f"main {name}"][-1] == verdict
        assert up[f"{name} main"][1:] == down[f"main {name}"][1:]
    assert down[""][-3:-1] == approx([printed[0]["total_low"], printed[0]["total_high"]])

    page.open(server, panel="flame")
    changes = {row["function"]: row["self change"] for row in page.table("Functions")}
    assert (changes["lex"], changes["hash"]) == ("+4.00 s", "≈ +20.0 ms")
    point(page, 0.3, 2).perform()
    page.find("[role=tooltip]", "4.00 s → 8.00 s")
    page.screenshot("flame-difference")
    page.click("label", "Compare with before.tare")
    page.find(".flame-status", "11,020 samples")


def point(page, across, row):
    """Actions that start with the pointer on a row of the graph."""
    canvas = page.find(".flame-scroller canvas")
    page.settle()
    x = round((across - 0.5) * canvas.rect["width"])
    y = round((row + 0.5) * ROW_HEIGHT - canvas.rect["height"] / 2)
    return ActionChains(page.driver, duration=0).move_to_element_with_offset(canvas, x, y)


def is_painted(page, across, row):
    source = """const canvas = document.querySelector(".flame-scroller canvas");
        const [x, y] = [arguments[0] * canvas.width, arguments[1]];
        return canvas.getContext("2d").getImageData(x, y, 1, 1).data[3] > 0"""
    return page.script(source, across, row * ROW_HEIGHT + 2)


@pytest.fixture
def small(tmp_path):
    source = tmp_path / "app.c"
    source.write_text("int lex(void)\n{\n    return next('<b>');\n}\n")
    lex = frame(("lex", str(source), 3))
    made = MadeProfile().add(["main", "parse", lex], 50).add(["main", "check", lex], 10, seconds=2)
    made.add(["main", "solve"], 30, thread=(10, "app", 11, "pool"))
    made.add(["main", MARKUP + "T" * 100_000], 10)
    return made.write(tmp_path / "p.tare")


def test_pointer_keys_and_links(small, serve, page):
    page.open(serve(small, cwd=small.parent), panel="flame")
    assert page.table("Functions")[0]["function"] == "lex"
    assert page.find(".listing .hottest").text.split() == (
        ["60.0%", "60.0%", "3", "return", "next('<b>');"]
    )
    page.screenshot("flame")
    point(page, 0.25, 2).double_click().perform()
    page.find(".flame-status", "parseTotal 50 samples (50.0%)")
    page.wait(lambda: is_painted(page, 0.7, 3))
    page.driver.back()
    page.wait(lambda: not is_painted(page, 0.7, 3))

    page.press(Keys.RIGHT)
    page.find(".flame-status", "solveTotal 30 samples")
    page.find("[aria-label='Above it']", "100.0% main")
    page.press(Keys.RIGHT)
    page.find(".flame-status", MARKUP)
    page.find(".flame-source h2", MARKUP)
    assert page.all("main img") == []

    page.press("/", "LEX|solve")
    page.find("output", "90.0% in 2 functions")
    page.click("[role=gridcell]", "lex")
    page.press("c")
    page.find("[aria-label=Callers]").send_keys(Keys.UP, Keys.RIGHT)
    page.find(".flame-status", "checkTotal 10 samples")
    page.wait(lambda: page.state().get("function") == "check")
    page.driver.refresh()
    page.find("[aria-label=Callees] + .flame-status", "lexTotal 60 samples")

    page.settle()
    page.press("u")
    page.click("option", "pool 11")
    page.find(".flame-status", "allTotal 30 samples")


def test_keys_still_work_after_a_click_on_a_control(small, serve, page):
    page.open(serve(small), panel="flame")
    page.click("label", "Fold recursion")
    page.press("u")
    page.wait(lambda: page.state().get("flame") == "up")
    page.click("option", "pool 11")
    page.press("1")
    page.find("main[data-panel=overview]")


def test_a_search_finds_the_same_served_and_saved(tmp_path, serve, page):
    profile = MadeProfile().add("main Öl", 3).add("main öl", 1).write(tmp_path / "p.tare")
    tare("view", "-o", tmp_path / "page.html", profile)
    for where in serve(profile), tmp_path / "page.html":
        page.open(where, panel="flame", find="ÖL").find("output", "75.0% in 1 function")


def test_the_range_limits_it_and_a_zoom_outlasts_that(small, serve, page):
    server = serve(small)
    places = {path: cells[0] for path, cells in named(paths_of(server.api("flame"))).items()}
    late = {"panel": "flame", "from": 10**9, "to": 3 * 10**9}
    page.open(server, late, zoom=places["main check"])
    page.find(".flame-status", "checkTotal 10 samples (100.0%)")
    page.find(".flame-source", "--source-root")
    page.open(server, late, zoom=places["main solve"])
    page.find(".flame-corner", "not in this selection")


def test_a_saved_page_zooms_searches_and_shows_callers(small, tmp_path, page):
    tare("view", "-o", tmp_path / "page.html", "--source-root", tmp_path, small)
    page.open(tmp_path / "page.html", panel="flame", find="check|solve")
    page.find("output", "40.0% in 2 functions")
    point(page, 0.25, 2).double_click().perform()
    page.wait(lambda: is_painted(page, 0.7, 3))
    page.press(Keys.END, "c")
    page.find("[aria-label=Callers] + .flame-status", "lexTotal 60 samples")
    page.find(".listing .hottest", "return next")
