"""The panels of causal experiments, stages and waits."""

import sqlite3
from contextlib import closing

import pytest
from causal_files import CANDIDATES, write_recording
from harness import report, rows, stacks, tare
from pytest import approx
from stage_report import STATIC


def test_causal_ranks_candidates_and_draws_their_intervals(tmp_path, serve, page):
    profile = write_recording(tmp_path / "p.tare")
    (tmp_path / "app.c").write_text("".join(f"line {number}\n" for number in range(1, 20)))
    server = serve("--source-map", f"/s={tmp_path}", profile)
    served = [
        (point["name"], candidate["selection"], candidate["verdict"], gain)
        for point in server.api("causal")["points"]
        for candidate in point["candidates"]
        for gain in candidate["curve"]
    ]
    for (*names, gain), row in zip(served, report("causal", profile), strict=True):
        assert names == [row["progress_point"], row["selection"], row["verdict"]]
        assert gain == approx({key: row[key] for key in gain}, abs=1e-3)
    assert "--source-root" in serve(profile).api("causal/source", candidate=0, status=422)["error"]

    page.open(server, panel="causal")
    page.find(".causal-advice", "Work on critical")
    assert page.texts(".causal-card h3")[:2] == ["1 critical", "2 capped"]
    assert float(page.texts(".causal-card strong")[0].strip("+%")) == approx(20, abs=1)
    page.find(".listing .hottest", "line 7")
    page.screenshot("causal")
    page.click(".causal-card", "faster makes it slower")
    page.find(".causal-details h2", "spin_lock")
    predictions = page.table("Predictions")
    assert [row["method"] for row in predictions] == 3 * ["dilation"] + ["delay"]
    assert float(predictions[-1]["it gains"].strip("%")) == approx(-12, abs=1)
    assert len(page.all(".causal-details .causal-series path")) == 4
    page.click("button", "request (latency)")
    page.find(".causal-summary", "“request” takes")

    tare("view", "-o", tmp_path / "page.html", profile)
    page.open(tmp_path / "page.html", panel="causal").find(".causal-card", "critical")


def test_an_interval_of_noise_is_drawn_on_both_sides_of_zero(tmp_path, serve, page):
    candidates = {"critical": CANDIDATES["critical"], "unclear": (0.5, lambda s: 0)}
    profile = write_recording(tmp_path / "p.tare", candidates=candidates)
    with closing(sqlite3.connect(profile)) as db, db:
        db.execute(
            "UPDATE causal_progress SET window_ns = window_ns * (0.5 + (SELECT round / 4 % 2"
            " FROM causal_experiment WHERE id = experiment_id)) WHERE experiment_id IN"
            " (SELECT id FROM causal_experiment WHERE selection = 'unclear')"
        )
    page.open(serve(profile), panel="causal").click(".causal-card", "unclear")
    page.find(".causal-details h2", "unclear")
    zero = page.find(".causal-details line.zero").rect["y"]
    for interval in page.all(".causal-details .causal-series path"):
        top, height = interval.rect["y"], interval.rect["height"]
        assert top + height / 4 < zero < top + height * 3 / 4
    assert page.all(".causal-details .causal-series path")


@pytest.fixture
def uneven(recorder, program):
    options = ["--off-cpu", "--os-calls", "--heap=all"]
    recorder(program("stages/uneven.c", *STATIC), options=options)
    return recorder.profile


def test_stages_waits_and_every_metric_of_a_recording(uneven, serve, page):
    totals = "SELECT stage_worker.total FROM stage_worker JOIN stage_total USING (position)"
    assert sorted(rows(uneven, f"{totals} WHERE name = 'items'")) == [(10,), (20,), (30,)]
    times = [total for (total,) in rows(uneven, f"{totals} WHERE name = 'work'")]
    (work,) = (row for row in report("stages", uneven) if row["name"] == "work")
    assert [min(times), max(times)] == approx([work["min_ns"], work["max_ns"]], abs=1)

    server = serve(uneven)
    metrics = {metric["name"] for metric in server.api("profile")["metrics"]}
    assert metrics >= {"off-cpu", "wall", "alloc", "peak", "leaked"}
    for metric in metrics:
        folded = stacks(uneven, "--metric", metric)
        assert server.api("flame", metric=metric)["total"] == sum(folded.values()), metric

    page.open(server, panel="stages", row="work/item")
    tree = {row["stage"]: row for row in page.table("Stages")}
    assert (tree["item"]["workers"], tree["item"]["calls"]) == ("3", "60")
    assert tree["work"]["imbalance"] == f"{work['max_ns'] / work['avg_ns']:.2f}×"
    assert len(page.all("[aria-label=Workers] [role=listitem]")) == 3
    assert "1.50×" in page.find("[aria-label=items]", "60 total").text
    bins = page.all("[aria-label=size] [role=listitem]")
    assert [each.get_attribute("title") for each in bins] == ["1: 10", "2: 20", "3: 30"]
    page.find("[aria-label='Slowest calls'] summary", "1. ")
    page.screenshot("stages")
    page.click(".stages-chosen a", "Its flame graph")
    page.click("option", "Allocated")
    page.find(".flame-status", "allTotal 60.0 KiB")

    page.click("nav a", "Waits")
    page.find("[aria-label=Threads] summary", "3 threads")
    calls = {row["call"]: row["calls"] for row in page.table("OS calls")}
    assert calls["usleep"] == "60"
    page.find("[aria-label=Locks] summary", "turn in uneven")
    page.screenshot("waits")
