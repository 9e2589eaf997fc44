"""tare report causal, on experiments whose true gains are known."""

import re
import sqlite3
from contextlib import closing

import pytest
from causal_files import CANDIDATES, coz_records, coz_text, write_recording
from harness import report, tare
from made_profile import MadeProfile


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("causal") / "profile.tare")


def test_rows_have_the_true_gains_in_order(profile):
    found = report("causal", profile)
    assert len(found) == 2 * 4 * 5
    held = 0
    for row in found:
        cpu, gain = CANDIDATES[row["selection"]]
        truth = 100 * gain(row["virtual_speedup"] / 100)
        assert row["program_speedup"] == pytest.approx(truth, abs=0.7)
        assert row["rank"] == list(CANDIDATES).index(row["selection"]) + 1
        assert row["cpu_percent"] == pytest.approx(100 * cpu)
        assert row["method"] == ("delay" if row["virtual_speedup"] == 100 else "dilation")
        assert row["levels_off_by"] == (50 if row["selection"] == "capped" else None)
        assert row["contention"] == (row["selection"] == "spin_lock")
        held += row["low"] <= truth <= row["high"]
    assert held >= 34
    assert {row["selection"] for row in report("causal", profile, "-n", "1")} == {"critical"}


@pytest.mark.pitfall("throughput-and-latency")
def test_the_text_says_what_to_work_on(profile):
    text = tare("report", profile, encoding="utf-8").stdout
    assert re.search(r"unit: Work on critical \(app.c:7\): taking 50% off .* saves (19.9|20)", text)
    assert re.search(r"request: Work on critical .* of the latency", text)
    assert "hot_but_idle uses more CPU (55%), but gains nothing" in text
    assert re.search(r"▁▂▃▄▄▅▆▇█ .* critical", text)
    assert re.search(r"capped +levels off by 50%", text)
    assert re.search(r"spin_lock +faster makes it SLOWER", text)
    assert re.search(r"Stopped +Done", text)


def test_gains_are_scaled_by_presence(tmp_path):
    found = report("causal", write_recording(tmp_path / "p.tare", rounds=4, presence=0.25))
    best = next(row for row in found if row["rank"] == 1 and row["virtual_speedup"] == 50)
    assert best["program_speedup"] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("little", [{"rounds": 1}, {"rounds": 4, "noise": 0.3}])
@pytest.mark.pitfall("too-little-progress")
def test_no_curve_is_drawn_from_noise(tmp_path, little):
    text = tare("report", write_recording(tmp_path / "p.tare", **little), encoding="utf-8").stdout
    assert "There is not enough data" in text and "--append" in text
    assert not re.search("Work on|[▁-█]|SLOWER", text)


def test_a_large_noisy_gain_comes_before_a_small_sure_one(tmp_path):
    candidates = {"small": (0.3, lambda s: 0.06 * s), "large": (0.6, lambda s: 0.9 * s)}
    path = write_recording(tmp_path / "p.tare", rounds=4, candidates=candidates)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE causal_progress SET window_ns = window_ns * (SELECT 0.7 + round / 4 % 2 * 0.6"
            " FROM causal_experiment WHERE id = experiment_id)"
            " WHERE experiment_id IN (SELECT id FROM causal_experiment WHERE selection = 'large')"
        )
        db.execute("DELETE FROM causal_experiment WHERE virtual_speedup NOT IN (0, 50)")
        db.execute("DELETE FROM causal_progress WHERE kind = 'latency'")
    text = tare("report", path).stdout
    assert "large looks best so far" in text and "Work on" not in text


def test_a_rival_that_lacks_data_is_named(tmp_path):
    candidates = {
        "sure": (0.2, lambda s: 0.2 * s),
        "idle": (0.45, lambda s: 0),
        "rival": (0.35, lambda s: 0.35 * s),
    }
    path = write_recording(tmp_path / "p.tare", candidates=candidates)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "DELETE FROM causal_experiment WHERE selection = 'rival' AND id > (SELECT min(id)"
            " FROM causal_experiment WHERE selection = 'rival' AND virtual_speedup = 50)"
        )
    text = tare("report", path).stdout
    assert "Work on sure" in text and "rival may gain more" in text


def test_code_is_one_candidate_whether_or_not_it_mostly_waited(tmp_path):
    path = write_recording(tmp_path / "p.tare", rounds=4)
    before = report("causal", path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE causal_experiment SET selection_kind = 'wait' WHERE round / 4 % 2")
    assert report("causal", path) == before


def test_no_gain_is_an_answer(tmp_path):
    flat = {"a": (0.5, lambda s: 0), "b": (0.5, lambda s: 0)}
    text = tare("report", write_recording(tmp_path / "p.tare", candidates=flat)).stdout
    assert "Nothing that was tried shows a gain" in text and "Work on" not in text


def test_with_no_progress_the_notes_are_passed_on(tmp_path):
    path = write_recording(tmp_path / "p.tare", rounds=0)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO note VALUES (0, 'progress', 'Try --progress step.')")
    result = tare("report", "causal", path)
    assert "No experiment was completed" in result.stdout
    assert "Try --progress step." in result.stderr


def test_a_file_with_no_baseline_says_so():
    records = [("startup", {"time": 1}), *coz_records()[4:16]]
    assert "no experiment is a baseline" in tare("report", "-", input=coz_text(records)).stdout


def test_other_profiles_and_filters_are_turned_away(tmp_path, profile):
    MadeProfile().add("main").write(tmp_path / "plain.tare")
    assert "no causal experiments" in tare("report", "causal", tmp_path / "plain.tare").stdout
    assert report("causal", tmp_path / "plain.tare") == []
    result = tare("export", "--to", "coz", tmp_path / "plain.tare", status=1)
    assert "no causal experiments" in result.stderr
    for command in ["report", "causal"], ["export", "--to", "coz"]:
        assert "does not apply" in tare(*command, "--thread", "1", profile, status=2).stderr
