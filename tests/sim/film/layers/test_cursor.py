import itertools

import numpy as np
import pytest
from playhead import sim
from playhead.app.state.film.mouse_trail import Mouse, MouseTrail
from playhead.app.state.pilot import Pilot
from playhead.app.state.viewer import Viewer
from playhead.renderers.text import wrapped
from playhead.sim import phyre, registry
from playhead.sim.core.drawing import Camera, Discs, Drawing3D
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.progress import finish
from playhead.sim.core.run import Run
from playhead.sim.film.cast import cast
from playhead.sim.film.page import FilledPolygon
from playhead.sim.film.saving import held
from playhead.sim.film.shot import Clip, Shot, Tile
from playhead.sim.film.timeline import Timeline
from playhead.sim.recordings.editable import EditableRecording
from playhead.sim.recordings.file.chunks import DamageError
from playhead.sim.recordings.file.flatten import flatten, unflatten


class Player:
    """Moves a mouse over a window of 500 x 400 pixels, by a clock of its own."""

    def __init__(self, address):
        self.now_s, self.viewer = 0.0, Viewer(EditableRecording())
        self.viewer.start(registry.resolve(address), 0)
        self.pilot = Pilot(self.viewer)
        self.pilot.mouse_trail = MouseTrail(lambda: self.now_s)
        self.point(None)

    def point(self, place_world, after_s=0.1, *, is_down=False):
        viewer, mouse = self.viewer, None
        self.now_s += after_s
        if place_world is not None:
            projection = Projection(viewer.scene.draw(viewer.run, viewer.frame, viewer.view), (500, 400))
            mouse = Mouse(projection, tuple(projection.to_pixel(place_world)), is_down)
        self.pilot.mouse_trail.note(viewer.run, viewer.playback.position, mouse)

    def drop_at(self, x, y):
        """Takes 0.5 s from the first place to the click."""
        for step in range(4, -1, -1):
            self.point((x + 0.5 - 0.1 * step, y + 0.5, 0))
        self.point((x + 0.5, y + 0.5, 0), is_down=True)
        self.pilot.act((x, y))
        self.viewer.playback.seek_end()


def film_of(run, **keys):
    runs = {}
    shot = Shot((Clip((Tile(held(run, runs), cursor=True, **keys),)),), size=(320, 240))
    return Timeline(shot, finish(cast(shot, runs)), wrapped, 20)


def tip_world(timeline, time_s):
    """Where the white arrow points, or None if there is none."""
    ((_, scene),) = timeline.scenes_at(time_s)
    arrows = [item for item in scene.items if isinstance(item, FilledPolygon) and item.color[:3] == (1, 1, 1)]
    return Projection(scene.ground, scene.box[2:], scene.orbit).to_world(arrows[0].points[0])[:2] if arrows else None


def test_the_film_waits_while_they_aim_and_shows_the_mouse_through_any_camera():
    player = Player("stacky/original")
    player.drop_at(1, 3)
    player.drop_at(4, 0)
    timeline = film_of(player.viewer.run, spin=40.0, strip=True)
    assert timeline.clips[0].action_s == pytest.approx(2 * (0.5 + 0.4))  # A move lasts 0.4 s.
    for time_s, place in [(0, (1.1, 3.5)), (0.25, (1.35, 3.5)), (0.5, (1.5, 3.5)), (1.0, (4.2, 0.5))]:
        assert tip_world(timeline, time_s) == pytest.approx(place, abs=0.01)
    assert [timeline.clips[0].tiles[0].pace.frame_at(time_s) for time_s in (0.45, 0.7, 1.35)] == [0, 0.5, 1]
    assert tip_world(timeline, 2.3) is None  # Nothing is known of it after the last move.
    assert tip_world(film_of(player.viewer.run, start=1, speed=2.0), 0.05) == pytest.approx((4.2, 0.5), abs=0.01)


def test_a_branch_keeps_the_mouse_of_its_past_alone():
    player = Player("stacky/original")
    player.drop_at(1, 3)
    player.drop_at(4, 0)
    parent = player.viewer.run
    player.viewer.playback.seek(1)
    player.drop_at(3, 1)
    clicks = [run.cursor[run.cursor[:, 5] == 1, 2:4] for run in (parent, player.viewer.run)]
    assert np.floor(clicks).tolist() == [[[1, 3], [4, 0]], [[1, 3], [3, 1]]]
    assert parent.branch(0, "greedy").cursor is None


def test_a_ball_appears_when_it_is_let_go_and_long_thought_is_cut():
    player, task = Player("phyre/nudge:000"), phyre.load_task("nudge:000")
    ((x, y, radius),) = phyre.place(task, task.solution).balls
    for step in range(300):
        player.point((100 + step % 7, 100))
    player.point(None)
    player.point((x, y), after_s=60, is_down=True)
    player.point((x + radius, y), is_down=True)
    player.point((x + radius, y))
    player.pilot.act(task.solution)
    timeline = film_of(player.viewer.run, end=10)
    let_go_s = timeline.clips[0].tiles[0].pace.time_s(1e-6)
    assert let_go_s == pytest.approx(10, abs=0.11)

    def has_ball(time_s):
        discs = [item for item in timeline.at(time_s).ground.items if isinstance(item, Discs)]
        return any(np.abs(item.centers_world - (x, y)).max(axis=1).min(initial=9) < 1 for item in discs)

    assert tip_world(timeline, let_go_s - 0.4) is None  # It was outside the scene.
    assert tip_world(timeline, let_go_s - 0.2) == pytest.approx((x, y), abs=0.01)
    assert not has_ball(let_go_s - 0.05) and has_ball(let_go_s + 0.001)


def test_a_run_with_no_cursor_says_so_and_a_damaged_one_is_refused(tmp_path, capsys):
    player = Player("stacky/original")
    player.pilot.act((1, 3))
    sim.render(player.viewer.run, tmp_path / "keys.svg", cursor=True)
    assert "This run has no cursor" in capsys.readouterr().err
    player.viewer.playback.seek_end()
    player.drop_at(4, 0)
    sim.render(player.viewer.run, tmp_path / "mouse.svg", cursor=True, frame=1)
    assert "no cursor" not in capsys.readouterr().err
    facts, arrays = flatten(run := player.viewer.run)
    assert np.array_equal(unflatten(run.spec, facts, arrays).cursor, run.cursor)
    for damaged in (run.cursor[::-1], run.cursor[:, :5], run.cursor * np.nan):
        with pytest.raises(DamageError, match="cursor"):
            unflatten(run.spec, facts, arrays | {"cursor": damaged})


def test_a_push_keeps_the_mouse_near_its_body_and_drops_a_rest_under_a_moving_camera():
    trail, run = MouseTrail(itertools.count().__next__), Run(registry.resolve("stacky/original"))

    def note(frame, x_m, pixel):
        drawing = Drawing3D((), Camera((x_m, -4, 1), (x_m, 0, 1)))
        trail.note(run, frame, Mouse(Projection(drawing, (500, 400)), pixel, False))

    for frame in range(10):  # They watch the run to its end, and then go back to frame 2.
        note(frame, 0.1 * frame, (250, 200))
    note(2, 0.2, (250, 100))
    trail.join(run, 2, shown=run)
    above_m = 4 * np.tan(np.radians(22.5)) / 2
    assert run.cursor[:, 2:5] == pytest.approx(np.array([(0.1, 0, 1), (0.2, 0, 1), (0.2, 0, 1 + above_m)]), abs=1e-5)
