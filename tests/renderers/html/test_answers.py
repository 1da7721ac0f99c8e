"""The answer that a replay leads with, its links, and the page on a phone."""

import dataclasses
import json

import numpy as np
import pytest
from browsers.firefox import in_both_browsers
from playhead.app.operations.replays.titles import titles_of
from playhead.sim import play, registry, render, whatif
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.run import SAVED_ANSWER, Marker
from playhead.sim.core.view import View
from playhead.sim.debug.whatif.answers import Answer
from playhead.sim.debug.whatif.claims import stored_answers
from playhead.sim.debug.whatif.saved import AskedQuestion, save_in_evidence
from playhead.sim.film.cameras import center_of

LONG_NAME = "A run whose name goes on for much longer than any phone is wide, as_names_of_checkpoints_do_0123456789"
# The names and values that do not fit their boxes, or the screen.
CLIPPED = """[...document.querySelectorAll("h1, h2, output, figcaption, #lanes *, button, button > b, dd, #clock")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 2
    || each.getBoundingClientRect().right > innerWidth).map((each) => each.textContent)"""


def heads_for_the_goal(observation):
    lidar = observation[12:28]
    angle = (np.argmax(lidar) + 0.5) * np.pi / 8
    return float(np.cos(angle) > 0.5), float(np.clip(3 * np.sin(angle), -1, 1))


@pytest.fixture(scope="module")
def asked():
    """A run that crosses a hazard, and what `whatif` finds."""
    run = play("fading/point-easy1", heads_for_the_goal, seed=6)
    first_cost = run.start_frame(int(np.flatnonzero(run.costs)[0]) + 1)
    run = run.branch(first_cost + 40, run.agent)
    run.parent_uid = run.branch_frame = None
    run.name = LONG_NAME
    run.markers = [Marker(12, "bookmark", "One mark", "bad"), Marker(12, "bookmark", "Another mark", "good")]
    (answer,) = whatif(run, first_cost, heads_for_the_goal)
    assert answer.last_avoidable and answer.fix_run and answer.causes[0].pick_id is not None
    return run, answer


@pytest.fixture(scope="module")
def replay(asked, tmp_path_factory):
    run, answer = asked
    return render([run, *answer.evidence], tmp_path_factory.mktemp("answer") / "replay.html", title=LONG_NAME)


def is_in_sight(reader, selector):
    box = reader.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
    return box["height"] > 0 and box["top"] >= -1 and box["bottom"] <= reader.evaluate("innerHeight") + 1


@in_both_browsers
def test_it_opens_at_the_failure_with_the_whole_answer_and_each_line_plays(read, replay, asked):
    run, answer = asked
    reader = read(replay)
    assert (reader.shown_frame, reader.text("#lead")) == (answer.frame, f"Frame {answer.frame}: {answer.text}")
    for text in (answer.rescue, answer.fix, *(cause.text for cause in answer.causes), answer.plays_on):
        assert text in reader.text("#answer")
    assert f"It covers one failure, the one at frame {answer.frame}." in reader.text(".claim.now")
    assert f"Last chance at frame {answer.last_avoidable} (failure at {answer.frame})" in reader.text("#run")

    cause, drawing = answer.causes[0], registry.build(run.spec).draw(run, answer.frame, View())
    corner, far_corner = (np.array(reader.point("#stage canvas", share, share)) for share in (0, 1))
    projection = Projection(drawing, tuple((far_corner - corner).round().astype(int)))
    place_px = projection.to_pixel(center_of(drawing, cause.pick_id)[None])[0, :2]
    assert reader.text("#pin") == f"Cause: {cause.subject}"
    assert reader.point("#pin") - corner == pytest.approx(place_px, abs=3)

    reader.click_on(".claim")
    assert "Last chance" in reader.text("#stage h2") and answer.rescue in reader.text(".claim.now")
    assert reader.shown_frame == answer.frame + 25  # It has played, up to half a second past the failure.
    reader.click_on("#lead")
    assert reader.shown_frame == answer.frame and "Fix" in reader.text("#stage h2")


@in_both_browsers
def test_it_says_when_a_compared_run_has_ended(read, replay, asked):
    run, answer = asked
    end = answer.causes[0].run.last_frame
    ghost = [each.uid for each in (run, *answer.evidence)].index(answer.causes[0].run.uid)
    assert end < run.last_frame
    reader = read(replay, f"ghost={ghost}&frame={end}")
    assert reader.text(".ended") == ""
    reader.press("ArrowRight")
    assert reader.text(".ended") == f"The ghost ended at frame {end}"


@in_both_browsers
def test_a_link_gives_the_sender_s_view_in_a_tab_that_is_open(read, replay):
    view = """JSON.stringify([document.documentElement.dataset.theme, document.querySelector("#lanes").textContent,
      [...document.querySelectorAll("select, input, #loop")]
        .map((each) => [each.value, each.checked, each.ariaPressed])])"""
    reader = read(replay, "frame=20")
    reader.click_on("details:has(#plots) summary")
    reader.click("Reward")
    reader.press("t", "=", "ArrowRight")
    reader.wait_for("location.hash.includes('frame=21')")
    link, sent, pixels = reader.evaluate("location.hash"), reader.evaluate(view), reader.pixels()
    assert "Reward" in json.loads(sent)[1] and json.loads(sent)[0] == "light"

    for title in ("Reward", "Return", "Trails"):
        reader.click(title)
    reader.press("t", "=", "l", "]", "a", "PageDown", "Home")
    assert reader.evaluate(view) != sent
    reader.follow(link)
    assert (reader.shown_frame, reader.evaluate(view)) == (21, sent)
    assert np.abs(reader.pixels() - pixels).mean() < 0.05


@in_both_browsers
def test_markers_that_share_a_frame_are_all_listed_and_a_drag_selects_nothing(read, replay):
    reader = read(replay, "frame=12&ghost=none")
    place = reader.point("#playhead")[0], reader.point("#lanes [title=Markers]")[1]
    reader.press("End")
    reader.drag(place, place)
    assert (reader.shown_frame, reader.text("#picked")) == (12, "12One mark12Another mark")
    for selector in ("#track", "#stage canvas"):
        reader.drag(reader.point(selector, 0.9, 0.05), reader.point("h1", 0.1))
        assert reader.evaluate("getSelection().toString()") == ""
    assert reader.text("#picked") == ""


@in_both_browsers
def test_a_file_cut_short_says_so(read, replay, tmp_path):
    whole = replay.read_bytes()
    for length in (whole.index(b"<style>") + 100, len(whole) // 2, len(whole) - 100):
        (tmp_path / f"{length}.html").write_bytes(whole[:length])
        reader = read(tmp_path / f"{length}.html", is_cut=True)
        assert "cut short" in reader.text("#cut") and is_in_sight(reader, "#cut")


@pytest.mark.parametrize("size_px", [(390, 720), (720, 390)])
def test_on_a_phone(read, replay, asked, size_px):
    reader = read(replay, viewport={"width": size_px[0], "height": size_px[1]}, is_mobile=True, has_touch=True)
    assert is_in_sight(reader, "#lead") and is_in_sight(reader, "#stage") and is_in_sight(reader, "#play")
    assert reader.evaluate(CLIPPED) == []
    assert (reader.text("#runs output"), reader.evaluate("innerWidth")) == (f"Run 0: {LONG_NAME}", size_px[0])

    before, (x, y) = reader.pixels(), reader.point("#stage canvas", 0.5, 0.9)
    screen = reader.page.context.new_cdp_session(reader.page)
    for kind, up_px in (("touchStart", 0), ("touchMove", 10), ("touchMove", 60), ("touchMove", 150)):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - up_px}]})
    reader.wait_for("scrollY > 50")
    screen.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    assert (reader.pixels() == before).all()

    reader.frame.locator("#overlays label").first.tap()
    overlays = registry.build(asked[0].spec).describe().overlays
    assert reader.text("#hint") == overlays[0].description
    reader.press("Home")
    reader.frame.locator("#findings button").first.tap()
    reader.settle()
    assert reader.shown_frame == asked[1].frame and is_in_sight(reader, "#stage")


def test_what_was_not_found_is_told_until_a_later_question_finds_it(asked):
    run, answer = asked

    def asking(plays_on, **found):
        copies = {name: dataclasses.replace(each) for name, each in found.items() if name.endswith("_run")}
        again = Answer(frame=9, kind="cost", text="It failed.", plays_on=plays_on, case=answer.case, **found | copies)
        save_in_evidence(again, run, AskedQuestion(9, "cost", 8, ""), policy=None, is_named=False)
        return again.evidence

    first = asking("A plays.", rescue="Brake.", rescue_run=run, fix="No fix.", causes_note="It is a graze.")
    second = asking("B plays.", rescue="No rescue.", fix="Turn.", fix_run=run, causes_note="It is a graze.")
    (alone,), (both,) = stored_answers(first), stored_answers(first + second)
    assert [claim.text for claim, _ in alone.lines] == ["Brake.", "No fix.", "It is a graze."]
    assert [claim.text for claim, _ in both.lines] == ["Brake. A plays.", "Turn. B plays.", "It is a graze. B plays."]


def test_branches_that_store_no_answer_are_read_by_their_names(asked):
    run, answer = asked
    older = [
        dataclasses.replace(each, info={SAVED_ANSWER: 3}, name=each.name.replace("failure at", "frame"))
        for each in answer.evidence
    ]
    (found,) = stored_answers([*older, dataclasses.replace(run, name="Mine (frame 3)", note="A note")])
    assert [(claim.title, claim.text) for claim, _ in found.lines[:3]] == [
        ("Last chance", answer.rescue),
        ("Smallest fix", answer.fix),
        ("Cause", answer.causes[0].text),
    ]
    title = titles_of({"1": (older[0], registry.build(run.spec).describe())})["1"]
    assert title == f"Run 1: Last chance at frame {answer.last_avoidable} (failure at {answer.frame})"


def test_attempts_in_a_list_say_how_they_differ():
    runs = [play("phyre/nudge:000", lambda _, x=x: (x, 0.9, 0.1)) for x in (0.2, 0.201)]
    info = registry.build(runs[0].spec).describe()
    titles = titles_of({str(index): (run, info) for index, run in enumerate(runs)})
    assert titles["0"].endswith("(x 0.200, y 0.900, r 0.100)") and titles["1"].endswith("(x 0.201, y 0.900, r 0.100)")
