"""The viewer's panel of accelerators, on simulated jobs whose slow rank is known."""

from dataclasses import replace

import pytest
from harness import CORPUS, imported, rows, tare
from made_job import BUCKET_ELEMENTS, US, Job, step_ns, write_job
from selenium.webdriver import Keys
from viewer import records

JOB = Job(layers=4, slow_rank=2, slow_kernels=1.5, clock_skew_ns=900 * US)
WIDE = Job(ranks=130, steps=2, layers=1, layers_per_bucket=1, slow_rank=77, slow_kernels=2)
VIEWS = {
    "Ranks": "Ranks",
    "Kernels": "Kernels",
    "Operators": "Operators",
    "Idle": "Gaps",
    "Communication": "Collectives",
    "Critical path": "Critical path",
    "What if": "Forecasts",
    "Summary": "Overlap",
}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return imported(write_job(JOB, tmp_path_factory.mktemp("job")))


def show(page, view):
    page.click('[aria-label="View"] button', view)
    return page.table(VIEWS[view])


def test_from_the_slow_rank_to_the_gain_of_curing_it(page, serve, job):
    page.open(serve(job), panel="accelerators")
    page.find(".facts", "waiting for rank 2")
    page.screenshot("accelerators")
    slow = show(page, "Ranks")[0]
    assert (slow["rank"], slow["status"]) == ("2", "slow")
    page.click("a", "What if rank 2 were cured?")
    (forecast,) = page.table("Forecasts")
    true_gain = 100 * (1 - step_ns(replace(JOB, slow_rank=None)) / step_ns(JOB))
    assert float(forecast["gain at 100%"][:-1]) == pytest.approx(true_gain, abs=1.5)

    field = page.find('[aria-label="What is faster"]')
    field.clear()
    field.send_keys("kernel=nothing", Keys.ENTER)
    page.find("[role=alert]", "nothing")


def test_a_gap_leads_to_its_time_on_the_aligned_clock(page, serve, job):
    server = serve(job)
    page.open(server, {"panel": "accelerators", "job-view": "idle", "job-rank": 3})
    page.click('[aria-label="Gaps"] [role=gridcell]:nth-child(4) a')
    page.find("main[data-panel=timeline]")
    state = page.state()
    start = "SELECT ts + clock_offset_ns FROM span, source WHERE span.id = ? AND rank = 3"
    ((aligned,),) = rows(job, start, state["span"])
    assert int(state["to"]) == aligned - int(server.api("profile")["start_ns"])
    page.screenshot("gap")


def test_a_range_stands_for_the_steps_that_it_touches(page, serve, job):
    step = int(step_ns(JOB))
    state = {"panel": "accelerators", "job-view": "kernels"}
    page.open(serve(job), state | {"from": step + step // 3, "to": step + step // 2})
    page.find(".message", "all of step 2")
    calls = {row["name"]: row["calls"] for row in page.table("Kernels")}
    assert calls["gemm"] == str(JOB.ranks * JOB.layers)


def test_many_ranks_are_summed_in_blocks_that_open(page, serve, tmp_path):
    server = serve(imported(write_job(WIDE, tmp_path / "job")))
    sent = WIDE.steps * 4 * BUCKET_ELEMENTS * 2 * (WIDE.ranks - 1) / WIDE.ranks
    whole = server.api("matrix")
    assert whole["block"] == 3
    assert sum(cell["routes"] for cell in records(whole)) == WIDE.ranks
    assert sum(cell["bytes"] for cell in records(whole)) == pytest.approx(WIDE.ranks * sent)
    part = records(server.api("matrix", sender=128, receiver=0, ranks=2))
    assert [(cell["from_rank"], cell["to_rank"]) for cell in part] == [(129, 0)]

    page.open(server, {"panel": "accelerators", "job-view": "communication"})
    page.find('[aria-label="Rank matrix"]').send_keys(Keys.DOWN, Keys.ENTER)
    page.find("a", "Show all ranks")
    page.wait(lambda: "A cell is 3 by 3" not in page.find("main").text)

    show(page, "Ranks")
    heat_map = page.find('[aria-label="Lateness by rank and step"]')
    heat_map.send_keys(Keys.DOWN)
    page.find(".chart-tooltip", "Rank 77, step")
    heat_map.send_keys(Keys.ENTER)
    assert [row["rank"] for row in page.table("Overlap")] == ["77"]


def test_a_written_page_has_every_view(page, job, tmp_path):
    tare("view", "-o", tmp_path / "page.html", job)
    page.open(tmp_path / "page.html", panel="accelerators")
    for view in VIEWS:
        assert show(page, view)
        page.settle()
        assert page.texts("main .message") == []


def test_a_trace_of_the_host_alone_has_its_operators(page, serve):
    trace = CORPUS / "accelerators" / "kineto" / "cpu_only_no_rank.json.gz"
    if not trace.exists():
        pytest.skip("the corpus is absent")
    page.open(serve(trace), panel="accelerators")
    assert page.table("Operators")
    assert page.texts('[aria-label="View"] button') == ["Operators"]
