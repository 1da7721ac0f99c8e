import copy
import dataclasses
import functools
import itertools
import math
import operator
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from msgspec.structs import replace
from places import STORED_FORMATS
from playhead.renderers.page_text import set_text
from playhead.renderers.text import wrapped
from playhead.renderers.video.paint import paint
from playhead.sim.core.drawing import NO_PICK
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.view import Orbit
from playhead.sim.exchange.opening import open_file
from playhead.sim.film import editing
from playhead.sim.film.cameras import along, center_of
from playhead.sim.film.cast import cast
from playhead.sim.film.pace import Pace
from playhead.sim.film.page import FilledPolygon, Page, Text
from playhead.sim.film.saving import Filming, held, save_shot
from playhead.sim.film.shot import Clip, Note, Origin, Shot, Tile
from playhead.sim.film.shot_file import read_shot, shot_from, shot_text
from playhead.sim.film.timeline import Timeline
from playhead.sim.policies.playing import play

GAME = Origin("stacky/original", agent="greedy")  # A step lasts 0.4 s.
SAMPLE = STORED_FORMATS / "shots" / "shot-v2.toml"


@pytest.fixture(scope="module")
def film():
    found = finish(cast(Shot((Clip((Tile(GAME),)),))))
    return lambda *clips, size=(320, 180): Timeline(Shot(clips, size=size), found, wrapped, 10)


def items(page, kind):
    return [
        each
        for item in page.items
        for each in (items(item, kind) if isinstance(item, Page) else [item] * isinstance(item, kind))
    ]


def test_a_freeze_stops_the_scene_and_a_ramp_slows_it():
    pace = Pace(Tile(speed=2, ramps={40: 1, 60: 0.25}, freezes={20: 3, 500: 9}), (10, 100), 0.1)
    assert [pace.frame_at(time_s) for time_s in (0, 0.25, 0.5, 2, 3.5, 4)] == [10, 15, 20, 20, 20, 30]
    assert pace.time_s(100) - pace.time_s(60) == pytest.approx(40 * 0.1 / 0.5)
    speeds = np.diff([pace.frame_at(time_s) for time_s in np.arange(3.5, pace.duration_s, 0.05)])
    assert np.diff(speeds).max() < 1e-5 and np.diff(speeds).min() > -0.1  # It only slows, and never at a stroke.


def test_the_camera_passes_through_its_keyframes_without_stopping_or_overshooting():
    path = {0.0: Orbit(0), 1.0: Orbit(30, zoom=2), 4.0: Orbit(90), 5.0: Orbit(80)}
    assert all(along(path, time_s) == orbit for time_s, orbit in path.items())
    yaws = np.array([along(path, time_s).yaw_deg for time_s in np.arange(0, 501) / 100])
    assert yaws.max() == 90 and yaws[101] - yaws[100] > 0.2 and np.abs(np.diff(yaws, 2)).max() < 0.02


def test_the_camera_orbits_while_the_scene_is_frozen(film):
    timeline = film(Clip((Tile(GAME, end=4, freezes={2: 2}, camera_path={1.0: Orbit(), 2.0: Orbit(90)}),)))
    first, second = timeline.at(1.0), timeline.at(2.0)
    assert (first.orbit.yaw_deg, second.orbit.yaw_deg) == (0, 90)
    assert np.array_equal(center_of(first.ground, 2), center_of(second.ground, 2))


def test_a_cross_fade_mixes_both_clips_and_shortens_the_film(film):
    card, game = Clip((), title="Card", hold=1, card=True), Clip((Tile(GAME, end=3),))
    cut, faded = film(card, game), film(card, replace(game, fade=0.3))
    assert cut.frame_count - faded.frame_count == 3
    middle = (paint(cut.at(0.9)).astype(int) + paint(cut.at(1.2))) / 2
    assert np.abs(paint(faded.at(0.9)) - middle).max() <= 1 < np.abs(paint(cut.at(1.2)) - middle).max()


@pytest.mark.parametrize("size", [(640, 360), (200, 400)])
def test_an_arrow_follows_its_object_and_its_text_stays_inside(film, size):
    note = Note("arrow", "A long name for the very first block", 0.5, 2.5, object="1", offset=(5.0, -0.3))
    timeline = film(Clip((Tile(GAME, end=8, spin=60),), notes=(note,)), size=size)
    assert not items(timeline.at(0.4), FilledPolygon) and not items(timeline.at(2.6), FilledPolygon)
    for time_s in (1.0, 2.0):
        page = timeline.at(time_s)
        projection = Projection(page.ground, size, page.orbit)
        target_px = projection.to_pixel(center_of(page.ground, 1))
        (arrow,), (text,) = items(page, FilledPolygon), items(page, Text)
        tip_px = np.array(min(arrow.points, key=lambda point: np.linalg.norm(point - target_px)))
        further_px = tip_px + 0.5 * text.size_px * (target_px - tip_px) / np.linalg.norm(target_px - tip_px)
        first = next(item for item in page.ground.items if getattr(item, "pick_ids", None) is not None)
        alone = dataclasses.replace(first, pick_ids=np.where(first.pick_ids == 1, 1, NO_PICK))
        seen = Projection(dataclasses.replace(page.ground, items=(alone,)), size, page.orbit)
        assert (seen.pick(tip_px), seen.pick(further_px)) == (None, 1)  # It stops just short of the block.
        x, y, width, height = set_text(text)[1]
        assert min(x, y) >= 0 and x + width <= size[0] and y + height <= size[1] and "…" not in set_text(text)[0]


def test_captions_take_turns_with_the_clips_own(film):
    timeline = film(Clip((Tile(GAME, end=8),), caption="Always", notes=(Note(text="Now", start=1, end=2),)))
    assert [items(timeline.at(time_s), Text)[0].text for time_s in (0.5, 1.5, 2.5)] == ["Always", "Now", "Always"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 58))
def test_a_split_film_shows_the_same_frames_camera_and_notes(film, tenths):
    tile = Tile(GAME, start=2, end=10, freezes={5: 2.0}, camera_path={0.5: Orbit(), 2.0: Orbit(40), 5.0: Orbit(50)})
    whole = film(Clip((tile,), hold=1, notes=(Note(text="Note", start=1, end=4),)))
    at_s = tenths / 10 if 12 <= tenths <= 32 or tenths >= 52 else tenths // 4 * 0.4  # Cuts fall on whole frames.
    halves = film(*editing.split(whole.clips[0], at_s))
    for time_s in np.arange(0.05, 6.2, 0.3):
        number, clip_s = (0, time_s) if time_s < at_s else (1, time_s - at_s)
        before, after = whole.clips[0].tiles[0], halves.clips[number].tiles[0]
        assert after.pace.frame_at(clip_s) == pytest.approx(before.pace.frame_at(time_s), abs=1e-4)
        assert after.keyed_orbit(0, clip_s).yaw_deg == pytest.approx(before.keyed_orbit(0, time_s).yaw_deg)
        notes = halves.clips[number].clip.notes
        assert any(note.start < clip_s < note.end for note in notes) == (1 < time_s < 4)


def test_trimming_takes_the_hold_first_and_holds_past_the_runs_end(film):
    timed = film(Clip((Tile(GAME, start=5, end=-3),), hold=1, notes=(Note(start=2, end=3),))).clips[0]
    last = timed.tiles[0].last_frame
    ends = [
        (clip.tiles[0].end, clip.hold) for clip in (editing.trimmed_end(timed, by_s) for by_s in (-0.5, -1.8, 0.4, 2))
    ]
    assert ends == [(last - 2, 0.5), (last - 4, 0), (last - 1, 1), (last, 2.2)]
    starts = [
        (clip.tiles[0].start, clip.notes[0].start)
        for clip in (editing.trimmed_start(timed, by_s) for by_s in (0.8, -9))
    ]
    assert starts == [(7, 1.2), (0, 4)]


def test_a_shot_file_of_version_2_opens_whole_and_is_written_back_the_same(tmp_path):
    shot = read_shot(SAMPLE)
    (tmp_path / "again.toml").write_text(shot_text(shot, tmp_path), encoding="utf-8")
    assert read_shot(tmp_path / "again.toml") == shot
    timeline = Timeline(shot, finish(cast(shot)), wrapped, 10)
    assert timeline.clip_starts == [0, 8] and 3.9 < timeline.duration_s < 4.4
    assert {"A caption", "First", "return"} <= {text.text for text in items(timeline.at(1.8), Text)}


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"ramps": [{"frame": 1}]}, "needs a frame of its own"),
        ({"freezes": [{"frame": 1, "seconds": -1}]}, "seconds"),
        ({"camera_path": [{"time": float("nan")}]}, "time"),
        ({"camera_path": [{"time": 0}], "keyframes": [{"frame": 0}]}, "one or the other"),
        ({"notes": [{"start": 2, "end": 1}]}, "Swap"),
        ({"notes": [{"kind": "arow"}]}, "arrow"),
        ({"notes": [{"tile": 2}]}, "has 1"),
        ({"notes": [{"at": [0.5]}]}, "two numbers"),
        ({"notes": [{}] * 10_001}, "10,000"),
        ({"plot": {"x": [1], "y": []}}, "as many"),
    ],
)
def test_a_bad_key_is_named(keys, hint):
    with pytest.raises(InputError, match=hint):
        shot_from({"source": "stacky/original"} | keys)


_NUMBERS = st.integers(-3, 12) | st.floats(-1, 9) | st.sampled_from([1e-300, 1e6, -1e6, 10**9, math.nan, math.inf])
_VALUES = _NUMBERS | st.booleans() | st.text(max_size=3) | st.lists(_NUMBERS, max_size=3) | st.dates()
_CLIPS = tomllib.loads(SAMPLE.read_text(encoding="utf-8"))["clip"]


def places_in(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places_in(each, (*path, key))


@settings(max_examples=250)
@given(st.sampled_from(list(places_in(_CLIPS))), _VALUES, st.floats(0, 1))
def test_any_value_in_a_shot_is_refused_or_filmed_and_saved_as_it_is(film, tmp_path, path, value, share):
    clips = copy.deepcopy(_CLIPS)
    functools.reduce(operator.getitem, path[:-1], clips)[path[-1]] = value
    try:
        shot = shot_from({"source": GAME.source, "agent": GAME.agent, "clip": clips})
        timeline = film(*shot.clips)
    except InputError:
        return
    assert timeline.at(share * timeline.duration_s).items
    (tmp_path / "shot.toml").write_text(shot_text(shot, tmp_path), encoding="utf-8")
    assert read_shot(tmp_path / "shot.toml") == shot


def test_unsaved_runs_join_a_recording_that_older_shots_can_still_use(tmp_path):
    games, runs = [play("stacky/random", "random", seed) for seed in range(3)], {}
    first, second = (Shot((Clip(tuple(Tile(held(run, runs)) for run in pair)),)) for pair in itertools.pairwise(games))
    older = save_shot(Filming(first, runs), tmp_path / "film.toml")
    save_shot(Filming(second, runs), tmp_path / "film.toml")
    for shot, seeds in ((older, [0, 1]), (read_shot(tmp_path / "film.toml"), [1, 2])):
        assert [run.seed for _, run in finish(cast(shot)).values()] == seeds
    with open_file(tmp_path / "film-runs.playhead") as recording:
        assert len(recording) == 3
