"""The page of a diagnosis, as a reader uses it."""

import dataclasses
import math
from pathlib import Path

import pytest
from playhead.app.operations.replays import diagnoses
from playhead.sim import play
from playhead.sim.core.progress import finish
from playhead.sim.diagnosis.findings import Diagnosis, FindingPlot, PlotSeries, PolicyFinding

MARKUP = "</script><img src=x onerror=alert(1)><!-- <b>\"$&' </svg></title>"


def finding_of(**more):
    facts = {"kind": "fragile_to", "subject": "delay", "text": "It is late.", "measure": "return"}
    return PolicyFinding(effect=1.0, interval=(0.0, 2.0), **facts | more)


@pytest.fixture(scope="module")
def diagnosis():
    usual, other, third = (play("stacky/random", "random", seed) for seed in range(3))
    series = (PlotSeries(MARKUP, (0, 50, 100, 7), (0, 10, 20, math.nan)),)
    findings = (
        finding_of(subject=MARKUP, text=MARKUP, advice=MARKUP, runs=(usual,), plot=FindingPlot(MARKUP, "y", series)),
        finding_of(is_fault=False, runs=(usual, other, third), pair=(third, other), frame=5),
    )
    agent = str(Path.home() / "runs" / "model.zip")
    return Diagnosis(
        address="stacky/random", agent=agent, summary=f"{agent} plays.", findings=findings, notes=(MARKUP,)
    )


def test_findings_stay_text_and_a_click_plays_their_pair(read, diagnosis, tmp_path):
    finish(diagnoses.writing_diagnosis(diagnosis, tmp_path / "page.html"))
    reader = read(tmp_path / "page.html", viewport={"width": 1300, "height": 800})
    for selector in ("article h3", "article p", "article svg", "article p:has(b)", "#report .note"):
        assert MARKUP in reader.text(selector), selector
    assert reader.frame.locator("img").count() == 0
    assert str(Path.home() / "runs") not in (tmp_path / "page.html").read_text(encoding="utf-8")
    dots = reader.frame.locator("article circle")
    assert dots.count() == 3
    for label, coordinate in (("100", 0), ("20", 1)):  # The last dot lies where the axes say.
        tick = reader.frame.locator("article svg").get_by_text(label, exact=True).last
        places = [
            (each["x"] + each["width"] / 2, each["y"] + each["height"] / 2)
            for each in (tick.bounding_box(), dots.last.bounding_box())
        ]
        assert places[0][coordinate] == pytest.approx(places[1][coordinate], abs=2)
    reader.frame.get_by_text("Play run 2, with run 1 as a ghost").click()
    reader.frame.wait_for_selector("#play.playing")
    reader.press("Space")
    assert [reader.frame.input_value(f"#{name}") for name in ("run", "other", "as")] == ["2", "1", "ghost"]
    assert reader.shown_frame >= 5


def test_a_page_with_no_room_for_runs_still_has_every_finding(read, diagnosis, tmp_path, monkeypatch):
    monkeypatch.setattr(diagnoses, "_MOST_FRAMES", 0)
    sound = dataclasses.replace(diagnosis, findings=diagnosis.findings[1:])
    finish(diagnoses.writing_diagnosis(sound, tmp_path / "page.html"))
    reader = read(tmp_path / "page.html")
    for text in ("No fault was found.", "It is late.", "no replay for 1 finding"):
        assert text in reader.text("#report")
    assert not reader.frame.is_visible("main")
