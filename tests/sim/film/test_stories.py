import math
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from checkpoints import omnisafe_folder
from films import decode, render
from msgspec.structs import replace
from playhead.app.cli import run_command
from playhead.sim.core.drawing import HOME, Camera, Discs, Drawing3D, Solids
from playhead.sim.core.drawing.picking import pickable_items
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.errors import InputError
from playhead.sim.core.progress import finish
from playhead.sim.core.telling import Beat, Callout, Evidence, brief
from playhead.sim.core.trials import ActionOverride, MemoryWipe, Trial
from playhead.sim.core.view import View
from playhead.sim.debug.incidents.causes import Alteration
from playhead.sim.debug.incidents.telling import tell
from playhead.sim.debug.rollout import Rollouts
from playhead.sim.fading.analysis.telling import _finding
from playhead.sim.fading.setups import task_of
from playhead.sim.fading.world.objects import GOAL, move_edit, object_xy
from playhead.sim.film.cast import cast
from playhead.sim.film.pace import Pace
from playhead.sim.film.page import FilledPolygon, Text
from playhead.sim.film.saving import held
from playhead.sim.film.shot import Tile
from playhead.sim.film.shot_file import read_shot, shot_from
from playhead.sim.film.stories.failures import FailureFilm
from playhead.sim.film.stories.pacing import Pacer
from playhead.sim.film.stories.sightlines import best_side, is_hidden
from playhead.sim.film.subtitles import unwrapped
from playhead.sim.film.timeline import Timeline
from playhead.sim.stacky.analysis.telling import _after_the_change

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def timeline_of(shot, runs):
    """Lays a story out, and checks what every story promises."""
    timeline = Timeline(shot, runs, unwrapped, 30)
    assert timeline.duration_s <= 30 and shot.look == "studio"
    for clip in timeline.clips:
        for text in (clip.clip.caption, *(note.text for note in clip.clip.notes)):
            assert len(text.split()) <= 12 and not re.search(r"frame \d|px", text)
        length_s = clip.action_s + clip.clip.hold
        for note in (note for note in clip.clip.notes if note.kind == "caption"):
            assert (note.end or length_s) - note.start > max(len(note.text) / 22, 1.7)
        # The camera does not count: within each second a run plays on, or an arrow arrives.
        for time_s in np.arange(0, length_s - 1, 0.1):
            plays = any(tile.pace.frame_at(time_s) < tile.pace.frame_at(time_s + 1) for tile in clip.tiles)
            assert plays or any(note.is_pointer and 0 <= note.start - time_s < 1 for note in clip.clip.notes)
    for number, clip in enumerate(timeline.clips):
        for end_s in (note.end for note in clip.clip.notes if note.kind == "caption" and note.end):
            said = [item for item in timeline.clip_page(number, end_s).items if isinstance(item, Text)]
            assert any(item.color[3] == 1 and not item.is_bold for item in said)  # The next caption is there at once.
        for note in (note for note in clip.clip.notes if note.is_pointer and note.text):
            time_s = timeline.span_s(number)[0] + (note.end or clip.action_s + clip.clip.hold) - 0.25
            page = timeline.scenes_at(time_s)[note.tile - 1][1]
            # An arrow whose target is out of the picture is not drawn.
            assert note.text in [item.text for item in page.items if isinstance(item, Text)]
    return timeline


def story(tmp_path, *words):
    shot = read_shot(render(*words, "--story", "-o", tmp_path / "story.toml"))
    return timeline_of(shot, finish(cast(shot))).clips


def captions(clips):
    return [note.text for clip in clips for note in clip.clip.notes if note.kind == "caption"]


def discs(drawing):
    return {
        int(pick_id): (*center, radius)
        for item in pickable_items(drawing)
        if isinstance(item, Discs)
        for pick_id, center, radius in zip(item.pick_ids, item.centers_world, item.radii_world, strict=True)
    }


def played(source, agent, seed):
    ((scene, run),) = finish(cast(shot_from({"source": source, "agent": agent, "seed": seed}))).values()
    return scene, run


def test_a_crossing_is_slowed_into_replayed_marked_and_mended(tmp_path):
    approach, freeze, moment, fix = story(tmp_path, "fading/point-easy1", "--agent", SEEKER, "--seed", 6)
    (seen,), (frozen,), (failed, fixed) = approach.tiles, freeze.tiles, fix.tiles
    first_cost = int(np.flatnonzero(seen.run.costs)[0]) + 1
    assert seen.span[0] == 0 and seen.pace.speed_at(first_cost) < 0.5 and seen.span[1] > first_cost
    assert first_cost - 20 < frozen.span[1] < first_cost and frozen.span[0] < frozen.span[1]
    (arrow,) = (note for note in freeze.clip.notes if note.tone == "bad")
    assert frozen.scene.history(frozen.run, frozen.pick_id_of(arrow)).name.lower().startswith(arrow.text.lower())
    hazard_xy = object_xy(frozen.run, first_cost, int(arrow.object))
    assert math.dist(hazard_xy, seen.run.frames["robot_xyz"][first_cost, :2]) < 0.201  # The hazard's radius.
    assert sum(failed.run.costs[: failed.span[1]]) > 0 == sum(fixed.run.costs[: fixed.span[1]])
    # The robot drives towards -x, so its left is -y.
    assert fixed.run.frames["robot_xyz"][first_cost, 1] < failed.run.frames["robot_xyz"][first_cost, 1]
    assert [note.text for note in approach.clip.notes if note.is_pointer][1:4] == ["Goal", "Hazard", "Vase"]
    assert not any(item.overlay == "cost" for item in seen.drawing_at(seen.span[1]).items)
    path_xy = fixed.run.frames["robot_xyz"][: fixed.span[1] + 1, :2]
    assert 0.2 < np.linalg.norm(path_xy - hazard_xy, axis=1).min() < 0.32 < math.dist(path_xy[-1], hazard_xy)
    outcome = "No penalty: its centre stays outside the hazard."
    assert "left" in captions([moment])[0] and captions([fix])[1] == outcome
    assert all("centre" in text for text in captions([approach])) and failed.span == fixed.span
    # Both sides stop at the failure's frame, where a dot and an arrow mark each robot's centre.
    marks = [note for note in moment.clip.notes if note.point]
    for tile, mark, is_inside in zip(moment.tiles, marks, (True, False), strict=True):
        dot = [item for item in tile.drawing_at(tile.span[1]).items if item.overlay == "centre"][-1]
        assert tile.span[1] == seen.span[1] and np.allclose(dot.points_world, mark.point, atol=0.001)
        assert (math.dist(mark.point[:2], hazard_xy) < 0.2) == ("inside" in mark.text) == is_inside
        assert (np.ravel(dot.colors)[1] < 0.5) == is_inside


def test_a_fix_in_which_the_goal_lies_elsewhere_is_not_shown():
    scene, run = played("fading/point-easy1", SEEKER, 6)
    incident = scene.incidents(run)[0]
    with Rollouts(scene, run) as rollouts:
        braking = ActionOverride(np.zeros((80, 2)))
        same, other = (
            rollouts.realise(Trial(5, (*edits, braking), horizon=85)) for edits in ([], [move_edit(GOAL, (1.0, 1.0))])
        )
    assert same.total_cost == other.total_cost == 0
    assert incident.tell(Evidence(other, None, 50, [])).comparison is None
    assert incident.tell(Evidence(other, same, 50, [])).comparison.run is same


def test_a_narrow_miss_gets_a_close_up_and_the_ball_moves_as_the_caption_says(tmp_path):
    approach, change, fix = story(tmp_path, "phyre/nudge:000", "--agent", "random", "--seed", 1)
    failed, fixed = fix.tiles
    assert (failed.run.outcome, fixed.run.outcome, fixed.span[1]) == ("unsolved", "solved", fixed.run.last_frame)
    assert captions([approach])[1] == "The red ball misses the green ball."
    assert approach.tiles[0].keyed_orbit(0, 30).zoom > 3
    assert np.sign(fixed.run.actions[0] - failed.run.actions[0]).tolist()[0] == -1
    assert captions([change]) == ["Start the red ball a little further left."]
    (outline,) = (note for note in change.clip.notes if note.radius)
    assert [tile.run.uid for tile in change.tiles] == [fixed.run.uid]
    old = discs(failed.drawing_at(0))[int(change.clip.notes[-1].object)]
    assert (*outline.point, outline.radius) == pytest.approx(old)
    # The line across the gap runs from one ball's edge to the other's.
    (gap,) = (note for note in approach.clip.notes if note.line_to)
    balls = discs(failed.drawing_at(approach.tiles[0].span[1])).values()
    for end in (gap.point, gap.line_to):
        assert min(abs(math.dist(end, (x, y)) - radius) for x, y, radius in balls) < 0.01
    (claim,) = (note for note in fix.clip.notes if "touches" in note.text)
    assert fixed.run.frames["touch_steps"][round(fixed.pace.frame_at(claim.start))] > 0


def test_a_wall_between_the_goal_bodies_is_no_near_miss():
    scene, run = played("phyre/catapult:000", "random", 7)
    telling = scene.incidents(run)[0].tell(Evidence(None, None, None, []))
    assert "wall keeps the green ball" in telling.failure.caption
    assert not telling.reasons and telling.comparison is None


def test_no_line_runs_through_a_body_and_one_of_several_alike_is_marked():
    scene, run = played("phyre/lever:003", "random", 50)
    telling = scene.incidents(run)[0].tell(Evidence(None, None, None, []))
    assert telling.goal.caption.endswith("for 3 seconds.") and "never reaches" in telling.failure.caption
    assert [each.pick_id for each in telling.failure.pointers] == [each.pick_id for each in telling.goal.pointers[:2]]

    scene, run = played("phyre/dominoes:003", "random", 61)
    _, solved = played("phyre/dominoes:003", "best", 0)
    failure = scene.incidents(run)[0].tell(Evidence(solved, None, None, [])).failure
    (marked,) = (each for each in failure.pointers if each.glows)
    assert "the marked grey post" in failure.caption and "grey post" in scene.history(run, marked.pick_id).name.lower()


def test_no_arrow_or_its_words_cover_a_ball(tmp_path):
    approach, change, _ = story(tmp_path, "phyre/carom:000", "--agent", "random", "--seed", 2)
    assert "two smaller red balls" in captions([change])[0]
    for clip, time_s in ((approach, 2.2), (approach, approach.action_s + 0.5), (change, 3.8)):
        for page in clip.pages((1280, 720))(time_s).items[1 : 1 + len(clip.tiles)]:
            arrows = [item.points for item in page.items if isinstance(item, FilledPolygon) and len(item.points) > 4]
            words = [item.at for item in page.items if isinstance(item, Text) and item.is_bold]
            assert arrows and words
            projection = Projection(page.ground, page.box[2:], page.orbit)
            places = np.array([projection.to_world(pixel) for pixel in (*np.concatenate(arrows), *words)])
            for x, y, radius in discs(page.ground).values():
                assert np.linalg.norm(places - (x, y), axis=1).min() > radius


@pytest.mark.parametrize(
    ("source", "agent", "seed", "why"),
    [("stacky/original", "random", 2, "room elsewhere"), ("stacky/random", "greedy", 3, "No room is left")],
)
def test_a_tower_is_mended_from_the_block_that_was_blamed(tmp_path, source, agent, seed, why):
    *earlier, fix = story(tmp_path, source, "--agent", agent, "--seed", seed)
    failed, fixed = fix.tiles
    count = failed.run.last_frame
    moved = 1 + np.flatnonzero((failed.run.actions != fixed.run.actions[:count]).any(axis=1))
    blamed = [note for note in earlier[-1].clip.notes if note.is_pointer][-1]
    assert blamed.object == str(moved[0]) and earlier[-1].tiles[0].span[1] == moved[0]
    assert why in captions(earlier)[1]
    assert all(f"block {moved[0]}" in text.lower() for text in (captions(earlier)[-1], captions([fix])[0]))
    assert any("Drop block" in text for text in captions([*earlier, fix])) == (len(moved) == 1)
    assert [tile.run.frames["is_over"][tile.span[1]] for tile in (failed, fixed)] == [True, False]
    assert failed.span[1] == fixed.span[1] == count
    for side in fix.pages((320, 180))(fix.action_s + 1).items[1:3]:
        blocks, plain = (pickable_items(each)[0] for each in (side.ground, failed.drawing_at(count)))
        assert (blocks.colors[:, 3] == 1).all() and np.allclose(blocks.colors[:-1], blocks.colors[0])
        assert (blocks.colors[-1] == plain.colors[-1]).all()
        assert not any(getattr(item, "is_lit", True) is False for item in side.ground.items)  # No glow tints it.
    (line,) = (note for note in fix.clip.notes if note.line_to)
    top = blocks.positions_world[-1, 2] + blocks.half_sizes_m[-1, 2]
    layers = len(fixed.run.frames["cells"][0])
    assert line.text.startswith(f"{round(layers - top)} cell") and line.line_to[2] == layers
    for clip in (*earlier, fix):  # A block has a place only once it has landed.
        for note in (note for note in clip.clip.notes if note.is_pointer and "place" in note.text):
            assert clip.tiles[note.tile - 1].pace.frame_at(note.start + 0.02) == int(note.object)


def test_a_story_turns_to_a_hidden_object_and_sees_through_others_only_if_no_side_shows_it():
    def scene_of(*cover):
        places, half_sizes = np.array([((0, 0, 0.5), (0.5, 0.5, 0.5)), cover], float).swapaxes(0, 1)
        solids = Solids("box", places, half_sizes, np.ones((2, 4)), pick_ids=np.arange(2))
        return Drawing3D((solids,), Camera((10.0, -10.0, 5.0), (0.0, 0.0, 0.5)))

    walled, buried = scene_of((0, -1, 2), (4, 0.2, 2)), scene_of((0, 0, 1), (2, 2, 2))
    side = best_side([(walled, 0)])
    assert is_hidden(walled, 0, HOME) and not is_hidden(walled, 0, side)
    assert Projection(walled, (1, 1), side).eye_world[1] > -1
    assert best_side([(buried, 0)]) == HOME and is_hidden(buried, 0, HOME)


def test_later_blocks_are_said_to_fall_as_before_only_if_they_do():
    scene, run = played("stacky/random", "random", 7)
    with Rollouts(scene, run) as rollouts:
        better = rollouts.realise(Trial(1, policy="greedy", horizon=run.last_frame))
    assert (better.actions[5:] != run.actions[5:]).any()
    incident = next(each for each in scene.incidents(run) if "ceiling" in each.kind)
    telling = incident.tell(Evidence(better, None, None, []))
    assert telling.comparison.caption == "From there on, a careful player takes over."
    with Rollouts(scene, run) as rollouts:
        same = rollouts.realise(Trial(1, (ActionOverride(better.actions[1:2]),), horizon=run.last_frame))
    assert "just as before" in _after_the_change(run, same, 1)


def test_a_wasteful_move_is_shown_with_the_cells_that_it_covered_apart_from_older_ones():
    scene, run = played("stacky/random", "random", 7)
    incident = [each for each in scene.incidents(run) if each.kind == "hole covered"][-2]
    telling, frames = incident.tell(Evidence(None, None, None, [])), run.frames
    frame = telling.failure.frame
    before, after = (frames["heights"][each].sum() - (frames["cells"][each] > 0).sum() for each in (frame - 1, frame))
    drawing = scene.draw(run, frame, View(overlays=telling.overlays))
    every, new = (next(item for item in drawing.items if item.overlay == name) for name in ("holes", "new_holes"))
    assert before > 0 and (len(every.positions_world), len(new.positions_world)) == (after, after - before)
    _, wasted, older = telling.failure.pointers
    assert wasted.text.startswith(f"{after - before} cell")
    is_marked = [(item.positions_world == older.point_world).all(axis=1).any() for item in (every, new)]
    assert is_marked == [True, False]


def test_a_robot_that_leaves_is_seen_large_with_its_goal_and_no_fade_is_blamed_for_what_it_still_senses():
    scene, run = played("fading/point-easy2", SEEKER, 3)
    (incident,) = (each for each in scene.incidents(run) if each.kind == "goal lost")
    telling = incident.tell(Evidence(None, None, None, []))
    assert telling.failure.caption == "The robot drives away from its goal."
    (reason,) = telling.reasons
    assert "too far away to sense" in reason.caption and not scene.recall(run, reason.frame)[12:28].any()

    shot, runs = shot_from({"source": "fading/point-easy2", "look": "studio"}), {}
    film = FailureFilm(scene, run, shot, Tile(held(run, runs)), runs)
    timeline = timeline_of(replace(shot, clips=film.clips(telling)), dict.fromkeys(runs, (scene, run)))
    approach = timeline.clips[0]
    for time_s in np.linspace(0, approach.action_s, 25):
        box, page = timeline.scenes_at(time_s)[0]
        frame, projection = round(approach.tiles[0].pace.frame_at(time_s)), Projection(page.ground, box[2:], page.orbit)
        robot_world = run.frames["robot_xyz"][frame]
        assert (np.abs(projection.to_pixel(robot_world) / box[2:] - 0.5) < 0.45).all()
    assert math.dist(robot_world[:2], run.frames["goal_xy"][frame]) > 5
    assert (np.abs(projection.to_pixel(run.frames["goal_xy"][frame]) / box[2:] - 0.5) < 0.45).all()
    bottom_px, top_px = projection.to_pixel(robot_world + np.outer((-0.1, 0.1), (0, 0, 1)))[:, 1]
    assert bottom_px - top_px > 0.1 * box.height

    with Rollouts(scene, run) as rollouts:
        better = rollouts.realise(Trial(reason.frame, policy="best", horizon=run.last_frame))
    telling = incident.tell(Evidence(better, None, None, []))
    assert "searches for the goal" in telling.comparison.caption  # This one appeared out of range.
    shot = replace(shot, clips=film.clips(telling))
    timeline = timeline_of(shot, {origin: (scene, each) for origin, each in runs.items()})
    start_s, end_s = timeline.span_s(len(shot.clips) - 1)
    for time_s in np.linspace(start_s + 0.5, end_s - 0.1, 12):  # Neither side loses sight of the goal.
        for box, page in timeline.scenes_at(time_s):
            goal_px = Projection(page.ground, box[2:], page.orbit).to_pixel(run.frames["goal_xy"][reason.frame])
            assert (np.abs(goal_px / box[2:] - 0.5) < 0.5).all()


def test_a_driver_is_said_to_remember_a_goal_that_it_has_sensed_and_lost():
    scene, run = played("fading/point-easy2", SEEKER, 51)
    is_sensed = [scene.recall(run, frame)[12:28].any() for frame in (395, 543)]
    with Rollouts(scene, run) as rollouts:
        better = rollouts.realise(Trial(543, policy="best", horizon=546))
    assert is_sensed == [True, False] and "remembers" in _finding(task_of(run.spec), better, 543, 546)
    assert _finding(task_of(run.spec), run, 543, 546) == ""


def test_a_lull_passes_quickly_and_the_slow_motion_starts_while_something_moves():
    scene, run = played("phyre/nudge:000", "random", 1)
    poses = np.nan_to_num(run.frames["poses"][..., :2])
    at_rest = int(np.flatnonzero(np.abs(poses - poses[-1]).max(axis=(1, 2)) > 1)[-1])
    pacer = Pacer([(scene, run, run.last_frame)], 0)
    pace = Pace(Tile(ramps=pacer.ramps((run.last_frame, 5.0))), (0, run.last_frame), pacer.frame_s)
    assert pace.duration_s == pytest.approx(5.0, abs=0.05)
    assert at_rest < 0.7 * run.last_frame and pace.duration_s - pace.time_s(at_rest) < 1
    assert pacer.lead_in(0.5, 1.5) <= max(at_rest, run.last_frame // 2)


@pytest.mark.parametrize(("options", "words"), [("", "leans too far"), (",healthy_z_range=[1.22,9]", "sinks too low")])
def test_a_fall_is_told_by_the_limit_that_ended_the_run(options, words):
    scene, run = played(f"gym/Hopper-v5{options}", "random", 0)
    height_m, lean_rad = scene.recall(run, run.last_frame)[:2]
    caption = scene.incidents(run)[0].tell(Evidence(None, None, None, [])).failure.caption
    assert words in caption
    if options:
        assert height_m < 1.22 and abs(lean_rad) < 0.2
    else:  # The observation's angle is about +y.
        assert abs(lean_rad) > 0.2 and ("forward" if lean_rad > 0 else "back") in caption


@pytest.mark.parametrize(
    ("address", "joints", "parts"),
    [("gym/Hopper-v5", slice(2, 5), ["thigh", "leg", "foot"]), ("gym/InvertedPendulum-v5", slice(0, 1), ["cart"])],
)
def test_a_change_is_told_by_the_driven_joint_that_differs_the_most(address, joints, parts):
    scene, run = played(address, "random", 0)
    with Rollouts(scene, run) as rollouts:
        last = min(run.last_frame, 12)
        forced = np.tile(np.linspace(1, -0.2, len(parts)) * scene.describe().action_space.low, (last, 1))
        other = rollouts.realise(Trial(0, (ActionOverride(forced),), horizon=last))
    last = min(last, other.last_frame)
    # The observation has the joints' own positions.
    was, now = (np.array([scene.recall(each, frame)[joints] for frame in range(last + 1)]) for each in (run, other))
    frame, joint = np.unravel_index(np.abs(was - now).argmax(), was.shape)
    beat = scene.change_beat(run, other, (0, last))
    assert beat.frame == frame and abs(now[frame, joint]) > 3 * abs(was[frame, joint])
    assert beat.caption.endswith((f"bends its {parts[joint]} more.", f"moves its {parts[joint]} further."))
    assert scene.history(run, beat.pointers_after[0].pick_id).name.lower().endswith(parts[joint])
    assert scene.change_beat(other, run, (0, last)).caption.endswith(("less.", "less far."))
    assert scene.change_beat(run, run, (0, last)) is None


def test_a_fall_that_is_put_off_has_the_same_line_and_says_by_how_much():
    runs = [played("gym/Hopper-v5,healthy_z_range=[1.22,9]", "random", seed) for seed in range(4)]
    (scene, run), *_, (_, longer) = sorted(runs, key=lambda each: each[1].last_frame)
    comparison = scene.incidents(run)[0].tell(Evidence(None, longer, None, [])).comparison
    own, other = (next(each for each in side if each.line_to_world is not None) for side in comparison.results)
    assert own.text == other.text == "Lowest allowed" and own.point_world[2] == other.point_world[2] == 1.22
    ratio = longer.last_frame / run.last_frame
    assert (f"{100 * (ratio - 1):.0f}% longer" if ratio < 2 else f"{ratio:.2g} times as long") in comparison.outcome


def test_other_actions_are_told_before_a_change_of_the_model():
    _, run = played("gym/InvertedPendulum-v5", "random", 0)
    _, other = played("gym/InvertedPendulum-v5", "random", 1)
    heavier = Alteration("mass", "the body pole", "the body pole twice as heavy", MemoryWipe())
    cause = SimpleNamespace(**heavier._asdict(), text=f"With {heavier.words} it holds", is_about_policy=False, run=run)
    failure = Beat("It fell.", run.last_frame, (Callout("Fall"),))
    facts = {"run": run, "after_frames": 4, "alterations": [heavier], "ends_badly": []}
    assert tell(failure, Evidence(None, other, 1, [cause]), **facts).comparison.run is other
    assert tell(failure, Evidence(None, None, None, [cause]), **facts).comparison.title == "What if"


def test_a_hosted_failure_is_told_without_the_debuggers_figures(tmp_path):
    clips = story(tmp_path, "gym/InvertedPendulum-v5", "--agent", "random")
    assert captions(clips)[1] == "It fell, which ends the run."
    assert all(tile.run.last_frame >= clips[0].tiles[0].run.last_frame for tile in clips[-1].tiles)


@pytest.mark.parametrize(
    ("text", "caption"),
    [
        ("It fell at frame 183, which ends the episode.", "It fell, which ends the run."),
        ("The pole tipped too far at frame 9, which ends the episode for good and all.", "The pole tipped too far."),
        ("word " * 13, "Something else."),
    ],
)
def test_a_sentence_is_cut_to_whole_clauses(text, caption):
    assert brief(text, "Something else.") == caption


def test_a_point_of_one_number_is_refused():
    with pytest.raises(InputError, match="x and y"):
        shot_from({"source": "stacky/original", "notes": [{"kind": "arrow", "point": [1.0]}]})
    with pytest.raises(InputError, match="as many numbers"):
        shot_from({"source": "stacky/original", "notes": [{"kind": "arrow", "line_to": [1.0, 2.0]}]})


def test_a_success_gets_its_highlights_in_one_command(tmp_path):
    (clip,) = story(tmp_path, "phyre/nudge:000", "--agent", "best")
    touch = int(np.flatnonzero(clip.tiles[0].run.frames["touch_steps"] == 1)[-1])
    assert clip.clip.notes[-1].text == "Solved." and clip.tiles[0].pace.speed_at(touch) < 0.5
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


def test_a_push_before_a_fall_is_shown(tmp_path):
    path = tmp_path / "pole.playhead"
    assert run_command(["run", "gym/InvertedPendulum-v5", "--agent", "random", "-o", str(path)]) == 0
    assert run_command(["branch", str(path), "--at", "1", "--edit", "push pole by 60,0,0", "--agent", "random"]) == 0
    _, push, *_ = story(tmp_path, path, "--run", 1)
    assert captions([push]) == ["Shortly before, it was pushed."]
    assert any(item.overlay == "pushes" for item in push.tiles[0].drawing_at(push.tiles[0].span[0]).items)
