"""Puzzles on the studio look's board, against the flat look and against geometry worked out by hand."""

import dataclasses

import numpy as np
import pytest
from films import render
from PIL import Image
from playhead.renderers.gl.offscreen import render_image
from playhead.renderers.relief import flattened
from playhead.sim.core.drawing import Board, Discs, Drawing2D, Orbit, Polygons
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.progress import finish
from playhead.sim.core.view import View
from playhead.sim.film.cast import cast
from playhead.sim.film.shot import Clip, Origin, Shot, Tile
from playhead.sim.phyre.view.lit import LitBodies

RED, BLUE = (0.9, 0.1, 0.1, 1.0), (0.1, 0.1, 0.9, 1.0)
SHELF = Polygons(np.array([[(20.0, 30.0), (50.0, 30.0), (50.0, 36.0), (20.0, 36.0)]]), np.array([RED]))
BALL = Discs(np.array([(70.0, 70.0)]), np.array([8.0]), np.array([BLUE]))
EMPTY = Drawing2D((), (-5, -8, 105, 105), (0.4, 0.45, 0.55, 1.0), board=Board(((0, 0, 100, 100),), depth_world=10.0))
STAGED = dataclasses.replace(EMPTY, items=(SHELF, BALL))


@pytest.fixture(scope="module")
def puzzle():
    origin = Origin("phyre/catapult:000", agent="random")
    return finish(cast(Shot((Clip((Tile(origin, end=60),)),))))[origin]


def colors_at(drawing, points_world, size_px=(400, 225), orbit=Orbit()):  # noqa: B008 - It is frozen.
    x, y = Projection(drawing, size_px, orbit).to_pixel(points_world).astype(int).T
    return render_image(drawing, size_px, samples=4, orbit=orbit)[y, x].astype(float)


@pytest.mark.parametrize("size_px", [(320, 180), (200, 200), (180, 320)])
@pytest.mark.parametrize("orbit", [Orbit(), Orbit(zoom=3, pan_world=(-20, -15, 0))])
def test_fronts_are_where_the_flat_look_has_them_and_no_bars_are_left(size_px, orbit):
    flat, lit = (
        render_image(drawing, size_px, samples=4, orbit=orbit).astype(int)
        for drawing in (dataclasses.replace(STAGED, board=None), STAGED)
    )
    is_front = (flat == np.round(np.multiply(RED[:3], 255))).all(axis=2) | (flat == (229, 25, 25)).all(axis=2)
    assert is_front.sum() > 100 and (lit[is_front] == flat[is_front]).all()
    assert lit[[0, 0, -1, -1], [0, -1, 0, -1]].mean(axis=1).min() > 1.3 * 255 * np.mean(STAGED.surround[:3])


@pytest.mark.parametrize("is_plain", [False, True], ids=["pixels", "vectors"])
def test_a_shelf_shows_its_top_and_shadows_fall_away_from_the_light(is_plain):
    def seen(drawing):
        if is_plain:
            drawing = flattened(drawing, drawing.board, Projection(drawing, (400, 225)))
        return colors_at(drawing, [(35, 37.5), (40, 28.7), (78, 63.5), (58, 80), (67, 74), (73, 64.5)])

    top, below_shelf, below_ball, above_ball, lit_side, far_side = seen(STAGED)
    _, bare_below_shelf, bare_below_ball, bare_above_ball, _, _ = seen(EMPTY)
    assert top[0] > 2 * top[2]
    assert below_shelf.sum() < 0.85 * bare_below_shelf.sum() and below_ball.sum() < 0.85 * bare_below_ball.sum()
    assert above_ball == pytest.approx(bare_above_ball, abs=2)
    assert lit_side[2] > 1.15 * far_side[2]


def test_a_ghost_has_no_depth_and_no_shadow():
    ghost = dataclasses.replace(EMPTY, items=(dataclasses.replace(SHELF, role="overlay"),))
    assert (colors_at(ghost, [(35, 37.5), (40, 28)]) == colors_at(EMPTY, [(35, 37.5), (40, 28)])).all()


def test_a_click_picks_the_same_body_as_in_the_flat_look(puzzle):
    scene, run = puzzle
    flat, lit = (Projection(scene.draw(run, 40, View(look=look)), (900, 900)) for look in ("debug", "studio"))
    lit = Projection(dataclasses.replace(lit.drawing, bounds_world=flat.drawing.bounds_world), (900, 900))
    pixels = np.mgrid[10:890:22, 450:890:22].reshape(2, -1).T.tolist()
    picked = [flat.pick(pixel) for pixel in pixels]
    assert lit.drawing.board and len(set(picked)) > 3 and [lit.pick(pixel) for pixel in pixels] == picked


@pytest.mark.parametrize("overlay", ["grid", "flat"])
def test_the_agents_grid_and_flat_colours_are_the_same_in_the_studio(puzzle, overlay):
    scene, run = puzzle
    debug, studio = (scene.draw(run, 40, View(overlays={overlay: 1.0}, look=look)) for look in ("debug", "studio"))
    assert (render_image(debug, (128, 128)) == render_image(studio, (128, 128))).all()


def test_a_fixed_bar_ends_at_the_scenes_edge(puzzle):
    task = puzzle[0].task
    index = next(
        index for index, body in enumerate(task.bodies) if index >= 4 and body.kind == "bar" and not body.dynamic
    )
    bodies = list(task.bodies)
    bodies[index] = dataclasses.replace(bodies[index], x=250.0, y=128.0, angle=0.5)
    poses, radii = (puzzle[1].frames[name][0] for name in ("poses", "ball_radii"))
    items = LitBodies(dataclasses.replace(task, bodies=tuple(bodies))).items(poses, radii, View())
    faces = next(item for item in items if isinstance(item, Polygons))
    assert faces.vertices_world[faces.pick_ids == index][..., 0].max() == pytest.approx(256)


def test_a_transparent_picture_has_no_wall(tmp_path):
    words = ["--agent", "random", "--frame", 5, "--look", "studio", "--size", "320x180", "--transparent"]
    alpha = np.array(Image.open(render("phyre/nudge:000", *words, "-o", tmp_path / "puzzle.png")))[..., 3]
    assert alpha[20, 250] == 0 and 0.05 < (alpha == 255).mean() < 0.4
