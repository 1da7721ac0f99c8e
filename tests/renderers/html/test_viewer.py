"""The player, by mouse, keyboard and touch."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from playhead.sim import branch, play, render
from playhead.sim.core.run import Marker

ROOT = Path(__file__).parents[3]
MARKUP = "</script><img src=x onerror=alert(1)><!-- <b>\"$&' \u2028</title></textarea>"


@pytest.fixture(scope="module")
def runs():
    run = play("fading/point-easy1", "best").branch(60, MARKUP)
    run.parent_uid = run.branch_frame = None
    run.name, run.note, run.markers = MARKUP, MARKUP, [Marker(25, "bookmark", MARKUP, "bad")]
    for step in range(0, 60, 20):
        run.extras[step] = {MARKUP: np.array(f"At step {step}: {MARKUP}"), f"n{MARKUP}": np.array(step / 8)}
    return run, dataclasses.replace(branch(run, 30, "random").branch(50, "random"), parent_uid=run.uid, branch_frame=30)


@pytest.fixture(scope="module")
def replay(runs, tmp_path_factory):
    return render(runs, tmp_path_factory.mktemp("replay") / "replay.html", title=MARKUP, caption=MARKUP)


def test_names_notes_and_words_stay_text(read, replay):
    reader = read(replay, "frame=45")
    assert reader.page.title().split() == MARKUP.split()
    for selector in ("#title", "#run option", "#notes p + p", "#words dt", "#markers .bad span", "#facts", "#plots"):
        assert MARKUP in reader.text(selector), selector
    assert reader.text("#words dd") == f"At step 40: {MARKUP}"
    assert reader.frame.locator("img, textarea, #notes b").count() == 0


def test_a_run_s_notes_hold_those_of_all_its_branches(read, runs, tmp_path):
    branches = [dataclasses.replace(runs[1], uid=name, note=f"The {name} cause.") for name in ("first", "second")]
    notes = read(render([runs[0], *branches], tmp_path / "answer.html")).text("#notes")
    assert "The first cause." in notes and "The second cause." in notes


def test_the_window_s_keys_work_with_no_mouse(read, replay, runs):
    reader = read(replay)
    for keys, frame in (
        ("ArrowRight Shift+ArrowRight", 11),
        ("End ArrowLeft", 59),
        ("Home", 0),
        ("Shift+ArrowLeft", 0),
    ):
        reader.press(*keys.split())
        assert reader.shown_frame == frame
    reader.press("Shift+ArrowRight", "Shift+ArrowRight", ".")
    assert reader.shown_frame == 25
    assert float(reader.text("#lanes [title=Return] b")) == pytest.approx(runs[0].rewards[:25].sum(), rel=1e-3)
    reader.press("o", "Home", "=", "Space")  # It settles when it has played to the out point.
    assert (reader.shown_frame, reader.frame.input_value("#speed")) == (25, "2")
    reader.press("PageDown")
    assert (reader.frame.input_value("#run"), reader.frame.input_value("#other"), reader.shown_frame) == ("1", "0", 25)

    before = reader.pixels()
    for _ in range(30):
        reader.page.keyboard.press("Tab")
        if reader.frame.evaluate("document.activeElement.name") == "lidar":
            break
    reader.press("Space")
    assert not reader.frame.is_checked("[name=lidar]")
    assert reader.shown_frame == 25
    assert (reader.pixels() != before).any()

    reader.press("F1")
    window = dict(
        re.findall(r"^\| `(.+?)` \| (.+?) \|", (ROOT / "docs/keys.md").read_text().split("## Mouse")[0], re.M)
    )
    ours = dict(reader.frame.eval_on_selector_all("kbd", "all => all.map(k => [k.textContent, k.nextSibling.data])"))
    shared = ours.keys() & window.keys() - set("WASDQE")  # Only a replay moves its camera by keys.
    assert len(shared) > 20
    assert {key: ours[key] for key in shared} == {key: window[key] for key in shared}


def test_a_link_points_at_the_moment(read, replay):
    reader = read(replay, color_scheme="light")
    assert reader.pixels()[0, 0].min() > 200
    reader.drag(reader.point("#track", 0.1, 0.05), reader.point("#track", 0.5, 0.05))
    assert reader.shown_frame == 30
    reader.choose("run", "1")
    reader.click("Trails")
    reader.click("Step forward")
    reader.press("]", "a")
    reader.page.wait_for_url(re.compile(r"#run=1&frame=31&.*orbit="))
    colleague = read(replay, reader.page.url.partition("#")[2], color_scheme="light")
    assert np.abs(colleague.pixels() - reader.pixels()).mean() < 0.05

    for fragment, frame in (("run=0&frame=7", 7), ("run=nothing&frame=1e9x&camera=no&orbit=a,b&ghost=9", 1)):
        reader.page.goto(f"{replay.as_uri()}#{fragment}")
        reader.settle()
        assert (reader.frame.input_value("#run"), reader.shown_frame) == ("0", frame)


def test_by_touch_in_a_project_page_on_a_phone(read, replay, tmp_path):
    (tmp_path / "project.html").write_text(
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><body style="margin: 0">'
        f'<iframe src="{replay.as_uri()}#frame=10" style="width: 100%; height: 800px; border: 0"></iframe>'
    )
    phone = {"viewport": {"width": 360, "height": 800}, "is_mobile": True, "has_touch": True}
    reader = read(tmp_path / "project.html", holds=[replay], **phone)
    screen = reader.page.context.new_cdp_session(reader.page)

    def swipe(*fingers):
        for kind, share in (("touchStart", 0), ("touchMove", 0.5), ("touchMove", 0.9), ("touchMove", 1)):
            places = [np.add(start, share * np.subtract(end, start)).tolist() for start, end in fingers]
            points = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        reader.settle()

    assert reader.shown_frame == 10
    assert reader.frame.evaluate("document.documentElement.scrollWidth") == 360
    reader.frame.get_by_label("Step forward").tap()
    reader.settle()
    assert reader.shown_frame == 11
    swipe((reader.point("#track", 0.2, 0.1), reader.point("#track", 0.5, 0.1)))
    assert reader.shown_frame == 30
    x, y = reader.point("#stage canvas")
    swipe(((x, y), (x + 100, y)))
    swipe(((x - 30, y), (x - 60, y)), ((x + 30, y), (x + 60, y)))
    reader.frame.wait_for_url(re.compile(r"orbit=-35,0,2,"))


def test_a_notebook_shows_the_same_player(read, replay, runs, tmp_path):
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{runs[0]._repr_html_()}', encoding="utf-8")
    reader = read(tmp_path / "notebook.html")
    reader.click("Step forward")
    reader.press("Shift+ArrowRight")
    assert reader.shown_frame == 11
    assert reader.text("#notes") == MARKUP
    assert reader.pixels().std() > 10


def test_the_example_shows_a_failure_and_its_fix(read):
    reader = read(ROOT / "docs/sharing/example.html")
    assert "](docs/sharing/example.html)" in (ROOT / "README.md").read_text(encoding="utf-8")
    assert "fix" in reader.text("#stage h2").lower()
    reader.press("End")
    assert "unsolved" in reader.text("#facts")
    reader.press("PageDown")
    assert reader.text("figcaption").startswith("Solved")
