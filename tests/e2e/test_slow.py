"""Slow requests are checked against a program that makes each slow for one known reason."""

import re

import pytest
from harness import report, stacks, tare
from pytest import approx
from stage_report import STATIC

REASONS = {
    20: ("lock", "serve;look_up"),
    40: ("I/O", "serve;fetch"),
    60: ("CPU", "serve;render"),
    80: ("sleep", "help;finish_elsewhere"),
}


@pytest.fixture
def served(recorder, program):
    result = recorder(program("slow.c", *STATIC), options=["--off-cpu"])
    truth = {int(id): int(ns) for id, ns in re.findall(r"(\d+) (\d+)", result.stdout)}
    return recorder.profile, truth


def test_each_slow_request_shows_its_reason(served):
    profile, truth = served
    rows = report("slow", "request", profile)
    for id, (state, place) in REASONS.items():
        own = [row for row in rows if row["id"] == id]
        totals = {row["state"]: row["ns"] for row in own if row["stack"] is None}
        assert own[0]["dur"] == approx(truth[id], rel=0.3)
        assert sum(totals.values()) == own[0]["dur"]
        totals.pop("run queue", 0)
        assert totals[state] > 0.8 * sum(totals.values())
        assert any(place in row["stack"] for row in own if row["state"] == state and row["stack"])
    text = tare("report", "slow", profile).stdout
    assert re.search(r"^\d\. request 80: .* handed to helper \d+$", text, re.M)
    assert len(re.findall(r"^\d\. ", text, re.M)) == 5


def test_stage_calls_names_and_filters(served):
    profile, truth = served
    first = report("slow", "lookup", profile, "--limit", "1")
    assert {(row["kind"], row["rank"]) for row in first} == {("stage", 1)}
    assert first[0]["dur"] == approx(truth[20], rel=0.3)
    assert {row["id"] for row in report("slow", profile, "--thread", "helper")} == {80}
    assert "'lookup'" in tare("report", "slow", "lookop", profile, status=1).stderr

    in_stage = stacks(profile, "--metric", "off-cpu", "--stage", "lookup")
    locked = sum(ns for stack, ns in in_stage.items() if "look_up" in stack)
    assert locked == approx(truth[20], rel=0.3)
    assert not any("finish_elsewhere" in stack for stack in in_stage)
