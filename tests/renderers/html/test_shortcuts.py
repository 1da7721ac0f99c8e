"""What scenes promise a replay, so that it can draw less: overlays that only add, still frames and flipbooks."""

import dataclasses
import functools

import numpy as np
import pytest
from playhead.app.operations.replays.findings import findings_of
from playhead.sim import play, registry
from playhead.sim.core.drawing import tracks
from playhead.sim.core.view import LIGHT_BACKDROP, View
from playhead.sim.debug import explain
from playhead.sim.phyre.view.overlays import observations
from playhead.sim.phyre.world import raster

RUNS = {
    "phyre/nudge:000": "random",
    "phyre/dominoes:000": "best",
    "phyre/nudge:001,engine=box2d": "random",
    "stacky/random": "random",
    "fading/car-hard2": "random",
    "gym/Hopper-v5": "random",
}


@functools.cache
def sample(address):
    run = play(address, RUNS[address], seed=1)
    return registry.build(run.spec), run


def plain(value):
    """A drawing in a form that `==` compares as exactly as a replay stores it."""
    if dataclasses.is_dataclass(value):
        return {name: plain(field) for name, field in vars(value).items()}
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return value.astype(np.float32).tobytes() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("address", RUNS)
def test_overlays_that_only_add_can_be_told_apart_in_one_drawing(address):
    scene, run = sample(address)
    names = [overlay.name for overlay in scene.describe().overlays if overlay.only_adds]
    seen = set()
    for frame in (0, run.last_frame // 20, run.last_frame // 2, run.last_frame):
        together = scene.draw(run, frame, View(overlays=dict.fromkeys(names, 0.8)))
        seen |= {item.overlay for item in together.items}
        for on in ({}, *({name: 0.8} for name in names)):
            alone = scene.draw(run, frame, View(overlays=on))
            items = tuple(item for item in together.items if item.overlay in ("", *on))
            assert plain(alone) == plain(dataclasses.replace(together, items=items, legend=alone.legend)), (frame, on)
    assert len(seen) > 1


@pytest.mark.parametrize("address", ["phyre/nudge:000", "phyre/nudge:001,engine=box2d"])
def test_a_still_frame_looks_like_the_one_before(address):
    scene, run = sample(address)
    is_still = scene.still_frames(run)
    view = View(overlays={overlay.name: 0.8 for overlay in scene.describe().overlays if overlay.only_adds})
    ends = np.flatnonzero(np.diff(is_still, append=False)).reshape(-1, 2)
    assert is_still.mean() > 0.3
    for last_moving, last_still in ends.tolist():
        for frame in (last_moving + 1, (last_moving + last_still) // 2, last_still):
            assert plain(scene.draw(run, frame, view)) == plain(scene.draw(run, last_moving, view)), frame


def page_of(book, moment):
    """A moment of a flipbook, cut out in the obvious way."""
    cut = []
    for track in book.tracks:
        match track:
            case tracks.Track(batch=batch, moments=moments):
                fields = {name: value for name, value in vars(batch).items() if isinstance(value, np.ndarray)}
                if np.ndim(batch.colors) == 1:
                    del fields["colors"]
                batch = dataclasses.replace(batch, **{name: value[moments == moment] for name, value in fields.items()})
                still = tracks.Still([batch] if moment in moments else [])
            case tracks.Stills():
                still = track.stills[moment]
            case tracks.Grids():
                still = tracks.Still([track.picture(moment)])
            case tracks.Trails():
                still = tracks.Still([track.lines(moment)] if track.counts[moment] else [])
            case _:
                still = tracks.Still([track])
        cut.append(tracks.Stills([still], track.overlay))
    blank = dataclasses.replace(book.blank, camera=book.cameras[moment]) if book.cameras else book.blank
    return tracks.Flipbook(blank, cut, [book.captions[moment]]).only_drawing()


@pytest.mark.parametrize("address", ["phyre/dominoes:000", "phyre/nudge:000", "fading/car-hard2", "stacky/random"])
def test_frames_and_views_drawn_together_are_those_drawn_alone(address):
    scene, run = sample(address)
    info = scene.describe()
    frames = np.array([0, 0.5, 1, *np.linspace(2, run.last_frame - 1, 7).round(), run.last_frame - 0.5, run.last_frame])
    every = {overlay.name: 0.8 for overlay in info.overlays if overlay.name not in ("depth", "flat")}
    views = [
        View(),
        View(overlays=every),
        View(overlays=every, camera=[*info.cameras, ""][1 % (len(info.cameras) + 1)], backdrop=LIGHT_BACKDROP),
        View(overlays=every | {"flat": 1.0}, colour_blind=True, is_played=True),
        info.default_view("studio"),
        dataclasses.replace(info.default_view("studio"), backdrop=LIGHT_BACKDROP),
        info.default_view("paper"),
    ]
    for view, book in zip(views, scene.draw_frames(run, frames, views), strict=True):
        for moment, frame in enumerate(frames.tolist()):
            assert plain(page_of(book, moment)) == plain(scene.draw(run, frame, view)), (frame, view)


def test_grids_painted_together_are_those_painted_alone(monkeypatch):
    monkeypatch.setattr(raster, "loaded_program", lambda: None)
    scene, run = sample("phyre/dominoes:000")
    frames = np.arange(0, run.last_frame, 12)
    together = observations(scene.task, run, frames)
    assert len({grid.tobytes() for grid in together}) > 10
    assert np.array_equal(together, [scene.recall(run, frame) for frame in frames.tolist()])


def test_a_failed_attempt_is_offered_the_nearest_known_solution_that_holds():
    run = play("phyre/nudge:000", "random", seed=0)
    wrongly_solved = dataclasses.replace(run, outcome="solved")
    (stored,) = [each for each in findings_of(run, [wrongly_solved]) if each.better_action]
    assert run.outcome == "unsolved" and stored.kind == "known_solution"
    assert play("phyre/nudge:000", lambda _: stored.better_action).outcome == "solved"
    (nearest,) = [each.better_action for each in explain(run) if each.better_action]
    solved = play("phyre/nudge:000", lambda _: nearest)
    assert [each.better_action for each in findings_of(run, [solved]) if each.better_action] == [nearest]
    assert nearest != stored.better_action
