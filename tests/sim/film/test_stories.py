from pathlib import Path

import numpy as np
import pytest
from checkpoints import omnisafe_folder
from films import decode, render
from playhead.app.cli import run_command
from playhead.sim.core.progress import finish
from playhead.sim.film.cast import cast
from playhead.sim.film.shot_file import read_shot
from playhead.sim.film.subtitles import unwrapped
from playhead.sim.film.timeline import Timeline

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def story(tmp_path, *words):
    shot = read_shot(render(*words, "--story", "-o", tmp_path / "story.toml"))
    timeline = Timeline(shot, finish(cast(shot)), unwrapped, 30)
    assert 10 <= timeline.duration_s <= 30 and shot.look == "studio"
    return timeline.clips


def test_a_crossing_is_slowed_into_frozen_before_marked_and_mended(tmp_path):
    approach, freeze, fix = story(tmp_path, "fading/point-easy1", "--agent", SEEKER, "--seed", 6)
    (seen,), (frozen,), (failed, fixed) = approach.tiles, freeze.tiles, fix.tiles
    first_cost = int(np.flatnonzero(seen.run.costs)[0]) + 1
    assert seen.span[0] == 0 and seen.pace.speed_at(first_cost) < 0.5 and seen.span[1] > first_cost
    assert first_cost - 20 < frozen.span[0] == frozen.span[1] < first_cost and len(frozen.tile.camera_path) == 2
    (arrow,) = (note for note in freeze.clip.notes if note.is_pointer)
    assert (
        frozen.scene.history(frozen.run, frozen.pick_id_of(arrow)).name.lower() in arrow.text and "hazard" in arrow.text
    )
    assert sum(failed.run.costs[: failed.span[1]]) > 0 == sum(fixed.run.costs[: fixed.span[1]])


def test_a_missed_puzzle_ends_beside_its_solution(tmp_path):
    failed, fixed = story(tmp_path, "phyre/nudge:000", "--agent", "random", "--seed", 1)[-1].tiles
    assert (failed.run.outcome, fixed.run.outcome, fixed.span[1]) == ("unsolved", "solved", fixed.run.last_frame)


def test_a_tower_that_hits_the_ceiling_ends_beside_one_that_goes_on(tmp_path):
    failed, fixed = story(tmp_path, "stacky/original", "--agent", "random", "--seed", 2)[-1].tiles
    assert fixed.run.last_frame > failed.run.last_frame and fixed.run.parent_uid == failed.run.uid
    assert [tile.run.frames["is_over"][tile.span[1]] for tile in (failed, fixed)] == [True, False]


def test_a_success_gets_its_highlights_in_one_command(tmp_path):
    (clip,) = story(tmp_path, "phyre/nudge:000", "--agent", "best")
    assert clip.clip.notes[-1].text == "Solved." and clip.tiles[0].pace.speed_at(clip.tiles[0].run.last_frame) < 0.5
    film = render(
        tmp_path / "story-runs.playhead", "--story", "--size", "64x48", "--fps", 2, "-o", tmp_path / "why.mp4"
    )
    assert 10 <= decode(film)[1] <= 30


def test_a_training_shows_one_seed_at_its_checkpoints_over_the_curve(tmp_path):
    (folder := tmp_path / "run").mkdir()
    omnisafe_folder(folder, [1, 2, 3])
    clips = story(tmp_path, folder, "--seed", 4)
    assert [(each.clip.plot_at, each.tiles[0].run.seed) for each in clips] == [(2000, 4), (4000, 4), (6000, 4)]
    assert {each.clip.plot.name for each in clips} == {"Metrics/EpRet"}


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("stacky/original --speed 2 -o a.mp4", "takes no --speed"),
        ("stacky/original stacky/random -o a.mp4", "one run"),
        ("stacky/original --run 1 -o a.mp4", "--agent"),
        ("stacky/original -o a.avi", ".mp4"),
        ("stacky/original -o mine.toml", "--force"),
    ],
)
def test_a_story_that_cannot_be_told_is_refused(tmp_path, monkeypatch, capsys, words, hint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text("# By hand")
    assert run_command(["render", "--story", *words.split()]) == 2 and hint in capsys.readouterr().err
    assert [path.name for path in tmp_path.glob("[am]*")] == ["mine.toml"]
