"""Many runs in one world, and the camera moves that a tile can name."""

import copy
import itertools

import numpy as np
import pytest
from films import picture, render
from places import STORED_FORMATS
from playhead import sim
from playhead.app.cli import run_command
from playhead.renderers.gl import renderer, solid_table, studio
from playhead.renderers.gl.offscreen import render_image
from playhead.sim.core.drawing import Discs, Label, Lines, Solids
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.view import View
from playhead.sim.film import editing
from playhead.sim.film.cast import cast
from playhead.sim.film.page import Text
from playhead.sim.film.shot import MOVES, Shot
from playhead.sim.film.shot_file import shot_from, table_of
from playhead.sim.film.subtitles import unwrapped
from playhead.sim.film.timeline import Timeline

_PLAYED = {}
POINTS = {"source": "fading/point-easy1", "agent": "best", "to": 40}
HOPPERS = {"source": "gym/Hopper-v5", "agent": "random"}
TOWERS = {"source": "stacky/random", "agent": "random"}


def timeline_of(keys, tiles, **more):
    """Each run is played once for all the tests."""
    tiles = [{"seed": seed} for seed in range(tiles)] if isinstance(tiles, int) else tiles
    shot = shot_from({"look": "studio", "size": "1280x720", "tile": tiles} | keys | more)
    found = finish(cast(shot, _PLAYED))
    _PLAYED.update({origin: run for origin, (_, run) in found.items()})
    return Timeline(shot, found, unwrapped, 30)


def solids_of(drawing, *, role="body"):
    """A row for each solid: its position, its half sizes and its colour."""
    items = [item for item in drawing.items if isinstance(item, Solids) and item.role == role]
    return np.vstack([np.hstack([item.positions_world, item.half_sizes_m, item.colors]) for item in items])


def texts_of(page):
    return [item.text.strip() for item in page.items if isinstance(item, Text)]


def pixels_of(page, points_world):
    return Projection(page.ground, page.box[2:], page.orbit).to_pixel(points_world)


def test_a_field_shows_each_robot_where_its_run_has_it_on_a_plot_of_its_own():
    timeline = timeline_of(POINTS, 4, together="field", columns=2)
    tiles, page = timeline.clips[0].tiles, timeline.at(0.5)
    rows, offsets = solids_of(page.ground), tiles[0].crowd.offsets_world
    robots = rows[np.isclose(rows[:, 3:6], 0.1).all(axis=1) & (rows[:, 6] > 0.5), :3]
    expected = [tile.run.frames["robot_xyz"][25] for tile in tiles] + offsets
    assert sorted(robots.round(4).tolist()) == pytest.approx(np.array(sorted(expected.round(4).tolist())), abs=2e-4)
    assert np.sign(offsets[:, :2]).tolist() == [[0, 0], [1, 0], [0, 1], [1, 1]]
    hazards = [tile.run.frames["hazards_xy"][0] + offset[:2] for tile, offset in zip(tiles, offsets, strict=True)]
    for first, second in itertools.combinations(hazards, 2):
        assert (second.min(axis=0) > first.max(axis=0)).any() or (first.min(axis=0) > second.max(axis=0)).any()
    assert ((pixels_of(page, rows[:, :3]) > 0) & (pixels_of(page, rows[:, :3]) < (1280, 720))).all()


def test_a_short_run_waits_for_the_longest_and_only_a_frozen_robot_turns_grey():
    timeline = timeline_of(HOPPERS, 3, together="field", status=True, hold=1)
    tiles = timeline.clips[0].tiles
    lengths = [tile.run.last_frame for tile in tiles]
    assert len(set(lengths)) == 3
    assert timeline.clips[0].action_s == pytest.approx(max(lengths) * 0.008)
    first, last = timeline.at(0), timeline.at(timeline.duration_s)

    def grey_count(page):
        return int((np.ptp(solids_of(page.ground)[:, 6:9], axis=1) < 0.1).sum())

    assert (grey_count(first), grey_count(last)) == (0, 2 * 4)  # A Hopper has four parts.
    assert texts_of(first) == ["3 runs · 0 ended"] and texts_of(last) == ["3 runs · 3 ended", "Ended"]

    towers = timeline_of(TOWERS, 3, together="field", hold=1)
    own = [solids_of(tile.scene.draw(tile.run, 1e9, View(look="studio"))) for tile in towers.clips[0].tiles]
    page = towers.at(towers.duration_s)
    assert len({len(each) for each in own}) > 1 and not texts_of(page)
    assert solids_of(page.ground)[:, 3:].tolist() == np.vstack(own)[:, 3:].tolist()


def test_a_trimmed_run_is_not_said_to_have_ended():
    tiles = [{"seed": 0, "to": 4}, {"seed": 0}, {"seed": 1}, {"seed": 2}]
    timeline = timeline_of(HOPPERS, tiles, together="field", status=True)
    assert texts_of(timeline.at(6 * 0.008)) == ["4 runs · 0 ended", "Cut short"]
    assert texts_of(timeline.at(timeline.duration_s)) == ["4 runs · 3 ended", "Ended or cut short"]


def test_robots_that_travel_far_start_close_together_and_the_camera_goes_along():
    runs = {}
    for index, tile in enumerate(timeline_of(HOPPERS, 3).clips[0].tiles):
        run = runs[tile.tile.origin] = copy.deepcopy(tile.run)
        run.frames["body_poses"][:, 1:, 0] += (2 + 0.05 * index) * np.arange(run.frame_count)[:, None]
    shot = shot_from(HOPPERS | {"together": "field", "to": 10, "tile": [{"seed": seed} for seed in range(3)]})
    timeline = Timeline(shot.changed(look="studio"), finish(cast(shot, runs)), unwrapped, 30)
    first, last = (solids_of(timeline.at(time_s).ground)[:, :3] for time_s in (0, 0.08))
    assert np.ptp(first[:, 0]) < 5 and last[:, 0].min() > 19 and len(last) == 3 * 4
    assert len(np.unique(last[:, 1].round(3))) == 3  # Each has its own lane.
    pixels = pixels_of(timeline.at(0.08), last)
    assert ((pixels > 0) & (pixels < (1280, 720))).all()


def test_agents_are_told_apart_by_colour_and_a_label_stands_over_its_run():
    tiles = [{"seed": 0}, {"seed": 1}, {"seed": 0, "agent": "greedy", "label": "Mine"}]
    page = timeline_of(TOWERS, tiles, together="field").at(1)
    (borders,) = (
        item for item in page.ground.items if isinstance(item, Lines) and item.points_world.shape == (3, 5, 3)
    )
    colors = {name: color for color, name in page.ground.legend}
    assert [tuple(row) for row in borders.colors] == [colors["random"], colors["random"], colors["greedy"]]
    assert sorted(texts_of(page)) == ["greedy", "random"]
    (label,) = (item for item in page.ground.items if isinstance(item, Label))
    assert label.position_world[:2] == pytest.approx(borders.points_world[2, :4, :2].mean(axis=0))


@pytest.mark.parametrize("together", ["ghosts", "field"])
def test_a_puzzle_s_crowd_shows_every_attempt_s_ball(together):
    timeline = timeline_of({"source": "phyre/nudge:000", "agent": "random", "to": 20}, 4, together=together, columns=2)
    page, runs = timeline.at(0.25), [tile.run for tile in timeline.clips[0].tiles]
    discs = np.vstack([item.centers_world for item in page.ground.items if isinstance(item, Discs)])
    balls = np.array([run.frames["poses"][15, -run.frames["ball_radii"].shape[1], :2] for run in runs])
    assert len(np.unique(balls, axis=0)) == 4 and not texts_of(page)
    if together == "field":
        corners = np.array(page.ground.board.rects_world)[:, :2]
        assert np.sign(corners).tolist() == [[0, 0], [1, 0], [0, -1], [1, -1]]
        balls = balls + corners
    assert all(np.abs(discs - ball).max(axis=1).min() < 1e-3 for ball in balls)


def test_a_wall_of_puzzles_frames_the_solved_attempt_once_it_is():
    tiles = [{"agent": "random", "seed": 9}, {"agent": "best"}]
    timeline = timeline_of({"source": "phyre/nudge:000"}, tiles, together="field", status=True)
    assert [tile.run.outcome for tile in timeline.clips[0].tiles] == ["unsolved", "solved"]
    assert "Solved" not in texts_of(timeline.at(0))
    page = timeline.at(timeline.duration_s)
    assert {"2 runs · 2 ended · 1 solved", "Solved"} <= set(texts_of(page))
    (frame_world,) = page.ground.items[-1].points_world
    assert frame_world[:4].mean(axis=0) == pytest.approx(np.reshape(page.ground.board.rects_world[1], (2, 2)).mean(0))


@pytest.mark.parametrize(
    ("keys", "tiles", "said"),
    [
        (POINTS | {"together": "ghosts"}, [{"seed": 0}, {"seed": 1}, {"seed": 0}], "1 of 2 ghosts"),
        (POINTS | {"ghost": {"seed": 1}}, 1, "the ghost"),
        (POINTS | {"ghost": {"agent": "random"}}, 1, None),
        (HOPPERS | {"together": "ghosts"}, 3, None),  # They start in other poses, but meet nothing.
    ],
)
def test_ghosts_from_another_layout_are_said_to_be(keys, tiles, said):
    warnings = [text for text in texts_of(timeline_of(keys, tiles).at(0.1)) if "Layouts" in text]
    assert warnings == ([f"Layouts differ: for {said}, the objects stood elsewhere"] if said else [])


@pytest.mark.parametrize(
    ("keys", "tiles", "message"),
    [
        ({"together": "ghosts"}, [{"source": "phyre/nudge:000"}, {"source": "phyre/lever:000"}], "different scenery"),
        ({"together": "ghosts"}, [POINTS, TOWERS], "one simulator"),
        ({"together": "field"}, [POINTS, {"source": "phyre/nudge:000"}], "different kinds"),
        (POINTS | {"together": "field", "strip": True}, 2, "strip is for one run"),
        (POINTS | {"together": "field", "camera": "eye"}, 2, "cannot be seen from a robot"),
        (POINTS | {"together": "field"}, 1001, "1000 is the most"),
        (POINTS, 101, "up to 1,000 together"),
        ({"source": "phyre/nudge:000", "move": "orbit"}, 1, "cannot be turned"),
    ],
)
def test_what_would_mislead_is_refused(keys, tiles, message):
    with pytest.raises(InputError, match=message):
        timeline_of({"agent": "random", "to": 2} | keys, tiles)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("crowd", [{}, {"together": "field"}])
def test_a_move_is_smooth_lasts_through_the_hold_and_survives_a_split(move, crowd):
    timeline = timeline_of(POINTS | crowd, 4 if crowd else 1, move=move, hold=1.2)

    def eye_at(film, time_s):
        page = film.at(time_s)
        return Projection(page.ground, page.box[2:], page.orbit).eye_world

    eyes = np.array([eye_at(timeline, time_s) for time_s in np.linspace(0, 2, 11)])
    steps_m = np.linalg.norm(np.diff(eyes, axis=0), axis=1)
    assert steps_m.min() > 0 and steps_m.max() < 0.3 * steps_m.sum() and eyes[:, 2].min() > 0.2
    halves = shot_from(table_of(Shot(editing.split(timeline.clips[0], 0.4), look="studio")))
    second = Timeline(halves, finish(cast(halves, _PLAYED)), unwrapped, 30).clips[1]
    page = second.pages((1280, 720))(0.6)
    assert not second.clip.tiles[0].move
    assert page.orbit.zoom == pytest.approx(timeline.at(1.0).orbit.zoom, rel=0.02)
    assert page.orbit.yaw_deg == pytest.approx(timeline.at(1.0).orbit.yaw_deg, abs=0.5)


def test_a_push_in_ends_on_a_robot_of_the_front_row():
    timeline = timeline_of(POINTS, 4, together="field", move="push-in")
    tiles, page = timeline.clips[0].tiles, timeline.at(0.8)
    robot_world = tiles[2].run.frames["robot_xyz"][40] + tiles[0].crowd.offsets_world[2]
    assert pixels_of(page, robot_world) == pytest.approx((640, 360), abs=100)
    assert np.ptp(pixels_of(page, robot_world + np.outer((-0.1, 0.1), (0, 0, 1)))[:, 1]) > 50


def test_leaving_out_what_is_unseen_changes_the_picture_little():
    timeline = timeline_of(POINTS, [{"seed": index % 4} for index in range(36)], together="field", move="pull-back")
    page, crowd = timeline.at(0.3), timeline.clips[0].tiles[0].crowd
    stage = type(page.ground)(page.ground.items[:1], page.ground.camera, page.ground.background, look="studio")
    whole = crowd.filled(stage, 0.3, Projection(stage, (10**5, 10**5)))
    assert len(solids_of(page.ground)) < len(solids_of(whole))
    thinned, full = (
        render_image(type(stage)(items, stage.camera, stage.background), (320, 180), orbit=page.orbit).astype(int)
        for items in (tuple(item for item in each.items if isinstance(item, Solids)) for each in (page.ground, whole))
    )
    assert thinned.std() > 10 and (np.abs(thinned - full).max(axis=2) > 24).mean() < 0.002


def test_the_renderer_s_short_cuts_among_many_solids_change_the_picture_little(monkeypatch):
    tiles = [{"seed": index % 4} for index in range(64)]
    page = timeline_of(POINTS, tiles, together="field", move="fly-over").at(0.7)
    items = [item for item in page.ground.items if isinstance(item, Solids) and item.casts_shadow]
    assert sum((item.colors[:, 3] == 1).sum() for item in items) > solid_table.MANY_SOLIDS
    quick = render_image(page.ground, (480, 270), samples=4, orbit=page.orbit).astype(int)
    for module in (solid_table, studio, renderer):
        monkeypatch.setattr(module, "MANY_SOLIDS", 10**9)
    differences = np.abs(render_image(page.ground, (480, 270), samples=4, orbit=page.orbit) - quick).max(axis=2)
    assert differences.any() and (differences > 24).mean() < 0.004


def test_flags_python_and_a_shot_file_give_the_same_field(tmp_path):
    flags = "stacky/random --agent random --episodes 3 --together field --move rise --size 160x90 --time 1 -o"
    by_flags = picture(render(*flags.split(), tmp_path / "flags.png"))
    (shot := tmp_path / "shot.toml").write_text(
        'format = "playhead-shot"\nversion = 3\nsource = "stacky/random"\nagent = "random"\ntogether = "field"\n'
        'move = "rise"\nsize = "160x90"\ntime = 1\ntile = [{ seed = 0 }, { seed = 1 }, { seed = 2 }]\n'
    )
    assert (picture(render(shot, "-o", tmp_path / "file.png")) == by_flags).all() and by_flags.std() > 5
    options = {"together": "field", "move": "rise", "size": (160, 90), "time": 1}
    sim.render("stacky/random", tmp_path / "python.png", agent="random", episodes=3, **options)
    assert (picture(tmp_path / "python.png") == by_flags).all()
    assert run_command(["render", str(shot), "--together", "heap", "-o", str(tmp_path / "no.png")]) != 0


def test_episodes_play_a_scene_file_and_refuse_a_recording():
    shot = shot_from({"source": str(STORED_FORMATS / "stacky-brief-v1.json"), "seed": 4, "episodes": 3})
    assert [tile.origin.seed for tile in shot.tiles] == [4, 5, 6]
    with pytest.raises(InputError, match="has its runs already"):
        shot_from({"source": str(STORED_FORMATS / "recording-v1.playhead"), "episodes": 3})
