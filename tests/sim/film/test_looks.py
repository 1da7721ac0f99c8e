"""Framing, shared scales, the inset and a filmstrip's moments. None of it needs pixels."""

from types import SimpleNamespace

import numpy as np
import pytest
from playhead.sim.core.drawing import Drawing2D, Label, Lines, Polygons, Solids
from playhead.sim.core.drawing.framing import corners_of
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.progress import finish
from playhead.sim.core.run import Marker
from playhead.sim.core.view import View
from playhead.sim.film.cast import cast
from playhead.sim.film.moments import distinct_times, moments
from playhead.sim.film.page import Page
from playhead.sim.film.shot import Clip, Origin, Shot, Tile
from playhead.sim.film.timeline import Timeline

CAR, TOWER = Origin("fading/car-easy1", agent="best"), Origin("stacky/original", agent="greedy")
WILD, PUZZLE = Origin("stacky/original", agent="random"), Origin("phyre/nudge:000", agent="random")
SHAPES = [(1280, 720), (720, 1280), (1500, 400)]


@pytest.fixture(scope="module")
def film():
    ends = {CAR: 400, TOWER: 30, WILD: 12, PUZZLE: 100}
    runs = finish(cast(Shot((Clip(tuple(Tile(origin, end=end) for origin, end in ends.items())),))))

    def pages(*tiles, size=SHAPES[0], look="studio", fps=5):
        timeline = Timeline(Shot((Clip(tiles),), size=size, look=look), runs, lambda text, *_: [text], fps)
        return [timeline.at(index / fps) for index in range(timeline.frame_count)]

    pages.runs = runs
    return pages


def shares(page, points_world):
    """Where points lie in a page, from 0 to 1."""
    return Projection(page.ground, page.box[2:], page.orbit).to_pixel(points_world).reshape(-1, 2) / page.box[2:]


def solids(page):
    return np.concatenate([corners_of(item) for item in page.ground.items if isinstance(item, Solids)])


def drawings(page):
    inner = [each for item in page.items if isinstance(item, Page) for each in drawings(item)]
    return inner if isinstance(page.ground, tuple) else [page.ground, *inner]


@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("look", ["studio", "paper"])
@pytest.mark.parametrize("tile", [Tile(CAR, speed=5), Tile(TOWER, start=1, end=20, speed=2)], ids=["fading", "stacky"])
def test_one_still_camera_holds_the_whole_clip_and_little_else(film, tile, look, size):
    pages = film(tile, size=size, look=look)
    seen = np.concatenate([shares(page, solids(page)) for page in pages])
    assert len({page.ground.camera for page in pages}) == 1
    assert seen.min() > 0 and seen.max() < 1 and np.ptp(seen, axis=0).max() > 0.75
    assert not any(isinstance(item, Label) for page in pages for item in page.ground.items)


@pytest.mark.parametrize("size", SHAPES)
def test_the_chase_camera_keeps_the_robot_and_each_goal_in_view_and_never_jumps(film, size):
    frames = film.runs[CAR][1].frames
    pages = film(Tile(CAR, camera="chase"), size=size, fps=25)
    assert frames["goal_met"].sum() >= 2
    for page, robot, goal in zip(pages, frames["robot_xyz"], frames["goal_xy"], strict=True):
        assert np.abs(shares(page, [robot, (*goal, 0)]) - 0.5).max() < 0.46
    eyes = np.array([page.ground.camera.eye_world for page in pages])
    assert np.abs(np.diff(eyes, 2, axis=0)).max() < 0.04  # Metres per picture, per picture.


def test_a_ghost_and_a_neighbour_are_framed_too(film):
    (haunted,) = film(Tile(TOWER, ghost=WILD, frame=12))
    assert 0 < shares(haunted, solids(haunted)).min() < shares(haunted, solids(haunted)).max() < 1
    left, right = film(Tile(TOWER, frame=12), Tile(WILD, frame=12))[0].items[1:]
    assert left.ground.camera == right.ground.camera


def test_a_flat_scene_loses_only_empty_space(film):
    (whole,), (cut,) = (
        film(Tile(PUZZLE, start=99, end=100, speed=9), look=look, fps=1)[1:] for look in ("debug", "studio")
    )
    corners = np.concatenate(
        [item.vertices_world.reshape(-1, 2) for item in cut.ground.items if isinstance(item, Polygons)]
    )
    assert (
        cut.ground.bounds_world[3] < 0.9 * whole.ground.bounds_world[3]
        and corners[:, 1].max() < cut.ground.bounds_world[3]
    )


def test_an_object_parked_far_away_does_not_move_the_camera(film):
    scene, run = film.runs[CAR]
    frames = {name: np.array(column) for name, column in run.frames.arrays().items()}
    frames["hazards_xy"][:, 0] = 60
    parked = SimpleNamespace(frames=frames, labels=())
    for look in ("debug", "studio"):
        drawing = scene.draw(parked, 0, View(look=look))
        assert np.linalg.norm(drawing.camera.eye_world) < 12
        assert max(np.abs(item.positions_world).max() for item in drawing.items if isinstance(item, Solids)) < 3


def test_plots_side_by_side_share_their_scales(film):
    page = film(Tile(TOWER, end=24, strip=True, speed=50), Tile(WILD, end=12, strip=True, speed=50))[-1]
    plots = [each for each in drawings(page) if isinstance(each, Drawing2D)]
    curves = [[item for item in plot.items if isinstance(item, Lines)][-1].points_world[0] for plot in plots]
    (wide, high), (narrow, low) = (curve[-1] - curve[0] for curve in curves)
    returns = film.runs[TOWER][1].rewards[:24].sum(), film.runs[WILD][1].rewards[:12].sum()
    assert (wide / narrow, high / low) == pytest.approx((2, returns[0] / returns[1]))


def test_the_inset_of_a_lidar_agent_points_at_the_goal(film):
    frames = film.runs[CAR][1].frames
    for frame in (0, 60, 200):
        inset = drawings(film(Tile(CAR, frame=frame, inset=True))[0])[1]
        bars = next(item for item in inset.items if isinstance(item, Polygons)).vertices_world
        tip = max((complex(*bar[1:3].mean(axis=0)) for bar in bars), key=abs)
        to_goal = complex(*(frames["goal_xy"][frame] - frames["robot_xyz"][frame, :2]))
        assert abs(np.angle(tip / (1j * to_goal * np.exp(-1j * frames["robot_heading"][frame])))) < np.pi / 8


def test_a_filmstrip_takes_the_weightiest_events_and_fills_the_gaps():
    events = [
        Marker(7, "hit", ""),
        Marker(61, "lost", "", "bad"),
        Marker(62, "lost", "", "bad"),
        Marker(200, "late", ""),
    ]
    assert moments(events, (0, 100), 3) == [(0, ""), (61, "lost"), (100, "")]
    assert moments(events, (0, 100), 5) == [(0, ""), (7, "hit"), (34, ""), (61, "lost"), (100, "")]
    assert moments([], (10, 50), 5) == [(frame, "") for frame in (10, 20, 30, 40, 50)]
    assert [frame for frame, _ in moments(events, (7, 8), 4)] == [7, 7, 8, 8]


def test_the_stills_of_a_short_run_get_times_that_differ():
    assert distinct_times([0.0, 0.4, 0.8]) == ["0.0 s", "0.4 s", "0.8 s"]
    assert distinct_times([0.0, 0.064, 0.136, 0.136]) == ["0.00 s", "0.06 s", "0.14 s", "0.14 s"]
