"""What the browser draws, against our own renderer."""

import os
import re
import subprocess
import sys

import numpy as np
from add_ons import with_lander
from browsers.firefox import in_both_browsers
from drawings.samples import MODEL
from playhead.renderers.gl.offscreen import render_image
from playhead.renderers.labels import place_labels
from playhead.sim import branch, play, registry, render
from playhead.sim.core.drawing import HOME, Drawing2D, Orbit
from playhead.sim.core.drawing.compose import with_ghost
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.view import LIGHT_BACKDROP, View


def drawn(run, frame, *overlays, **options):
    scene = registry.build(run.spec)
    opacities = {each.name: each.opacity for each in scene.describe().overlays if each.name in overlays}
    return scene.draw(run, frame, View(overlays=opacities, **options))


def misses(pixels, drawing, orbit=HOME):
    """The pixels, in blocks of 2 x 2, that are clearly not our renderer's. Labels are left out, since fonts differ."""
    height, width = (side // 2 * 2 for side in pixels.shape[:2])
    size_px = pixels.shape[1::-1]
    gaps = pixels - render_image(drawing, size_px, samples=4, orbit=orbit)
    for x, y, across, down in (label.box for label in place_labels(Projection(drawing, size_px, orbit))):
        gaps[max(y - down, 0) : y + 2 * down, max(x - 12, 0) : x + across + 12] = 0
    if isinstance(drawing, Drawing2D):  # A side that falls on half a pixel may be rounded either way.
        for x in Projection(drawing, size_px).to_pixel(np.reshape(drawing.bounds_world, (2, 2)))[:, 0].astype(int):
            gaps[:, x : x + 1] = 0
    blocks = gaps[:height, :width].reshape(height // 2, 2, width // 2, 2, 3).mean(axis=(1, 3))
    return int((np.abs(blocks).max(axis=2) > 32).sum())


def assert_shows(reader, drawing, *, unlike, orbit=HOME, index=0, share=0.002):
    """`unlike` is what the reader saw before, and proves that the comparison can tell the two apart."""
    pixels = reader.pixels(index)
    missed = misses(pixels, drawing, orbit)
    assert missed < share * pixels[::2, ::2, 0].size
    assert misses(pixels, unlike) > 3 * missed + 10
    return drawing


@in_both_browsers
def test_phyre_with_its_grid_and_a_ghost(read, tmp_path):
    run = play("phyre/dominoes:000", "best")
    other = branch(run, 0, lambda observation: (0.6, 0.85, 0.4))
    reader = read(render([run, other], tmp_path / "a.html", to=90), "frame=80&ghost=none")
    seen = assert_shows(reader, drawn(run, 80), unlike=drawn(run, 70))
    reader.click("Observation grid")
    seen = assert_shows(reader, drawn(run, 80, "grid"), unlike=seen)
    assert "6 other static body" in reader.text("#legend")
    reader.press(*["Shift+ArrowLeft"] * 4)  # Pictures are stored as changes, which this takes back.
    seen = assert_shows(reader, drawn(run, 40, "grid"), unlike=seen)
    for title in ("Observation grid", "Flat colours", "Trails"):
        reader.click(title)
    seen = assert_shows(reader, drawn(run, 40, "flat", "trails"), unlike=seen)
    reader.press("Shift+C")
    assert_shows(reader, with_ghost(seen, drawn(other, 40, "flat"), 0.5), unlike=seen)


def test_stacky_from_each_camera_in_both_themes_beside_its_branch(read, tmp_path):
    run = play("stacky/random", "random", seed=2)
    other = branch(run, 3, "greedy")
    reader = read(render([run, other], tmp_path / "a.html", to=6), "frame=6&ghost=none")
    seen = assert_shows(reader, drawn(run, 6), unlike=drawn(run, 5))
    reader.click("Move values")
    seen = assert_shows(reader, drawn(run, 6, "values"), unlike=seen)
    reader.press("]", "t")
    reader.click("Occupancy cells")
    options = {"camera": "top", "backdrop": LIGHT_BACKDROP}
    assert_shows(reader, drawn(run, 6, "values", "cells", **options), unlike=seen)
    reader.click("Occupancy cells")
    reader.click("Move values")
    reader.press("[", "t")
    reader.choose("other", "1")
    reader.choose("as", "side")
    for frame in (6, 2):  # After they part, and before, where the branch shows its parent's reel.
        reader.press(*["ArrowLeft"] * (reader.shown_frame - frame))
        for index, each in enumerate((run, other)):
            assert_shows(reader, drawn(each, frame), unlike=drawn(run, frame - 1), index=index)


def test_a_long_doggo_run_is_small_and_true(read, tmp_path):
    run = play("fading/doggo-hard2", "best", seed=2)
    path = render([run, branch(run, 960, "random")], tmp_path / "a.html", overlay="none")
    reel_size = max(map(len, re.findall(r'"text/plain">([^<]*)', path.read_text(encoding="utf-8"))))
    assert len(run.steps) == 1000
    assert path.stat().st_size + reel_size < 1_000_000  # So it holds for a branch at frame 0, too.

    reader = read(path, "frame=700&ghost=none&camera=chase")
    seen = assert_shows(reader, drawn(run, 700, camera="chase"), unlike=drawn(run, 699, camera="chase"))
    shown = []
    for name, title in (("fading", "Fading"), ("lidar", "Lidar rings"), ("rays", "Lidar rays")):
        reader.click(title)
        shown.append(name)
        seen = assert_shows(reader, drawn(run, 700, *shown, camera="chase"), unlike=seen)
    for name, title in (("trails", "Trails"), ("outlines", "Outlines"), ("contacts", "Contact points")):
        reader.click(title)
        shown.append(name)
    reader.choose("camera", "eye")
    assert_shows(reader, drawn(run, 700, *shown, camera="eye"), unlike=seen, share=0.01)  # Its own nose is close.
    reader.choose("camera", "overhead")
    x, y = reader.point("#stage canvas")
    reader.drag((x, y), (x + 100, y - 40))
    reader.press("e")
    seen = drawn(run, 700, *shown)
    assert_shows(reader, seen, unlike=seen, orbit=Orbit(-35, -14, 1.25))


def test_an_add_on_gets_it_for_free(read, tmp_path):
    command = [sys.executable, "-m", "playhead.app", "render", "lander/moon", "-o", tmp_path / "moon.html"]
    subprocess.run(command, env=os.environ | with_lander(tmp_path), check=True)
    reader = read(tmp_path / "moon.html")

    def hull_height():
        pixels = reader.pixels()
        return 1 - np.nonzero((pixels[..., 0] > 200) & (pixels[..., 2] < 130))[0].mean() / len(pixels)

    assert hull_height() > 0.65
    reader.press("End")
    assert hull_height() < 0.2
    assert "solved" in reader.text("#facts")


@in_both_browsers
def test_meshes_textures_and_tendons_are_drawn_and_stored_once(read, tmp_path):
    motor = '<actuator><motor tendon="rope" ctrlrange="-1 1" ctrllimited="true"/></actuator></mujoco>'
    (tmp_path / "model.xml").write_text(MODEL.replace("<spatial", '<spatial name="rope"').replace("</mujoco>", motor))
    address = f"gym/Swimmer-v5,xml_file={tmp_path / 'model.xml'},max_episode_steps=60"
    run, other = (play(address, "random", seed=seed) for seed in (0, 1))
    alone, both = render(run, tmp_path / "a.html"), render([run, other], tmp_path / "b.html")
    one_count, two_count = (
        path.read_text(encoding="utf-8").count('<script type="text/plain">') for path in (alone, both)
    )
    assert two_count == one_count + 1  # Only the second run's reel.

    reader = read(both, "frame=40&camera=front")
    shown = {"camera": "front"}
    seen = drawn(run, 40, "trails", **shown)
    assert seen.sky and {getattr(item, "shape", "") for item in seen.items} >= {"mesh", "plane", "capsule"}
    assert_shows(reader, seen, unlike=drawn(run, 20, "trails", **shown))
    reader.press("Shift+C")
    assert_shows(reader, with_ghost(seen, drawn(other, 40, **shown), 0.5), unlike=seen)


def test_an_environments_own_pictures(read, tmp_path):
    run = play(
        "gym/CartPole-v1,max_episode_steps=60",
        lambda observation: int(observation[2] + 0.1 * observation[3] > 0),
        seed=0,
    )
    other = branch(run, 20, lambda observation: 1)
    path = render([run, other], tmp_path / "a.html")
    assert path.stat().st_size < 250_000
    reader = read(path, "frame=28&ghost=none")
    seen = assert_shows(reader, drawn(run, 28), unlike=drawn(other, 28))
    reader.press("Shift+C")
    assert_shows(reader, with_ghost(seen, drawn(other, 28), 0.5), unlike=seen)


def test_a_puzzle_at_rest_still_ends_with_its_verdict(read, tmp_path):
    run = play("phyre/nudge:000", "random", seed=0)
    reader = read(render(run, tmp_path / "a.html", overlay="trails"), "frame=900")
    seen = assert_shows(reader, drawn(run, 900, "trails"), unlike=drawn(run, 30, "trails"))
    assert reader.text("#stage figure > :last-child") == seen.caption != "Not solved."
    reader.press("End")
    assert reader.text("#stage figure > :last-child") == "Not solved."


def test_a_long_humanoid_run_is_small(tmp_path):
    run = play("gym/Humanoid-v5,terminate_when_unhealthy=false", "random")
    assert len(run.steps) == 1000 and render(run, tmp_path / "a.html").stat().st_size < 1_000_000
