"""The story of one run: why it failed, or else its highlights."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ... import registry
from ...core.abilities import Explains, LocatesFailure, Marks
from ...core.drawing.picking import pick_ids_in
from ...core.drawing.projection import HOME
from ...core.errors import InputError
from ...core.experiments import Incident
from ...core.progress import Progress, Work
from ...core.run import RECONSTRUCTED, REPLAY_DIFFERS, Marker, Run, return_text
from ...core.runner import fill_frames
from ...core.scene import Scene
from ...core.view import Orbit, View
from ...debug.incidents.expectations import EXPECTED, expectation_of
from ...debug.incidents.scenes import incidents_of
from ...debug.whatif import Answer, Cause, answering
from ..cameras import center_of
from ..pace import Pace
from ..saving import Filming, held
from ..shot import Clip, Note, Origin, Shot, Tile
from .staging import FADE_S, SLOW, caption, close_up, moving_points, rest_frame, short, slowing, speed_for

_SET_UP_S, _APPROACH_S, _FAILURE_S, _CAUSE_S, _FIX_S, _ENDING_S = 2.5, 4.0, 2.5, 6.0, 5.5, 2.0
_BEFORE_S, _AFTER_S = 0.9, 0.25  # Of the scene, around a moment in slow motion.
_AFTERMATH_S = 3.0  # Of the scene, at most.
_LEAST_S, _HURRY_S = 10.5, 8.0
_MOST_HIGHLIGHTS = 3
_ORBIT_DEG = 40.0
_GRAZE = "It is a graze that anything can tip, so no cause is named."


def story_of(
    run: Run, shot: Shot, frame: int | None = None, agent: Any = None, folder: Path | None = None
) -> Work[Filming]:
    """Cuts the story of a run's failure from experiments on it, or its highlights if it has no failure to ask about.

    Args:
        shot: Gives the size and the look, and its first tile the camera and the overlays.
        frame: Of the failure to tell, if the run has several.
        agent: Who plays on in the experiments, as for `whatif`.
        folder: Where the run's file lies, and perhaps its checkpoint.
    """
    stage = _stage_for(run, shot)
    if frame is None and not {RECONSTRUCTED, REPLAY_DIFFERS} & set(run.labels):
        frame = _failure_frame(stage.scene, run)
    if frame is None:
        return Filming(replace(shot, clips=(stage.highlights(),)), stage.runs)
    work, answers = answering(run, frame, agent, folder=folder), []
    for progress in work:
        answers.append(progress.partial)
        yield Progress(progress.done, progress.total, progress.text)
    return Filming(replace(shot, clips=stage.failure(answers[-1])), stage.runs)


def highlights_of(run: Run, shot: Shot) -> Filming:
    """Cuts a run's highlights. It makes no experiment, and so needs only what the run recorded."""
    stage = _stage_for(run, shot)
    return Filming(replace(shot, clips=(stage.highlights(),)), stage.runs)


def _stage_for(run: Run, shot: Shot) -> "_Stage":
    scene, runs = registry.build(run.spec), {}
    fill_frames(scene, run)
    if not len(run.steps):
        raise InputError("This run has no steps, so it has no story. Play first, or choose another run.")
    return _Stage(scene, run, shot, replace(shot.tiles[0], origin=held(run, runs)), runs)


def _failure_frame(scene: Scene, run: Run) -> int | None:
    """Returns the frame of the failure that a story should tell, or None if the run has none."""
    incidents = [each for each in _incidents(scene, run) if each.is_listed]
    if not incidents or (isinstance(scene, Explains) and not scene.failure(run) and EXPECTED not in run.info):
        return None
    shown = scene.failure_frame(run) if isinstance(scene, LocatesFailure) else 0
    return min(incidents, key=lambda each: (shown not in each.span, abs(each.frame - shown))).frame


def _incidents(scene: Scene, run: Run) -> Sequence[Incident]:
    """Lists the failures that `whatif` would look into. There are none where it could not tell what a failure is."""
    try:
        return incidents_of(scene, run, expectation_of(run))
    except InputError:
        return ()


class _Stage(NamedTuple):
    scene: Scene
    run: Run
    shot: Shot
    tile: Tile
    runs: dict[Origin, Run]

    def frames(self, seconds: float) -> int:
        return max(round(seconds / self.scene.describe().frame_s), 1)

    def close_up(self, clip: Clip, first: int, last: int, pick_id: int | None) -> Orbit | None:
        """On what moves between two frames, in any of the clip's runs."""
        cast = {
            tile.origin: (registry.build(self.runs[tile.origin].spec), self.runs[tile.origin]) for tile in clip.tiles
        }
        points = [moving_points(scene, run, first, last, pick_id) for scene, run in cast.values()]
        return close_up(self.shot, clip, cast, np.concatenate(points))

    def highlights(self) -> Clip:
        info, run = self.scene.describe(), self.run
        markers = self.scene.markers(run) if isinstance(self.scene, Marks) else []
        events = [each for each in (*markers, *run.markers) if each.tone != "neutral" or each.kind == "bookmark"]
        chosen = self._spread(sorted(events or markers, key=lambda each: each.frame))
        windows = [
            (max(each.frame - self.frames(_BEFORE_S / 2), 0), min(each.frame + self.frames(_AFTER_S), run.last_frame))
            for each in chosen
        ]
        span = 0, run.last_frame
        ramps = slowing(windows, span, info.frame_s, speed_for(run.last_frame * info.frame_s, _HURRY_S))
        tile = replace(self.tile, ramps=ramps, freezes={0: _SET_UP_S})
        pace = Pace(tile, span, info.frame_s)
        notes = [caption(info.goal, 0.0, _SET_UP_S + 0.5)]
        notes += [
            caption(each.text, start_s := max(pace.time_s(each.frame) - 0.2, _SET_UP_S), start_s + 1.8, each.tone)
            for each in chosen
        ]
        totals = f"Return {return_text(run.total_reward, run.labels, digits=3)}"
        if info.has_cost:
            totals += f", cost {run.total_cost:g}"
        result = "Solved." if run.outcome == "solved" else f"{totals}, in {len(run.steps):,} steps."
        ending_s = max(pace.duration_s, notes[-1].end or 0.0)
        hold_s = round(max(ending_s + _ENDING_S, _LEAST_S) - pace.duration_s, 2)
        clip = Clip((tile,), title=short(info.title), hold=hold_s, notes=(*notes, caption(result, ending_s)))
        if self.close_up(clip, 0, 0, None) is None:
            return clip
        path = {0.0: Orbit(-_ORBIT_DEG / 3), round(pace.duration_s + hold_s, 2): Orbit(_ORBIT_DEG / 3)}
        return replace(clip, tiles=(replace(tile, camera_path=path),))

    def failure(self, answer: Answer) -> tuple[Clip, ...]:
        """A cause is marked where it can be seen: at the point of no return, or else at the failure."""
        climax = self._climax(answer)
        last_chance = climax if answer.last_avoidable is None else answer.last_avoidable
        # A block shows only once its move is made.
        seen = [(frame, self._cause_seen_at(answer, frame)) for frame in (last_chance, min(last_chance + 1, climax))]
        frozen, early = next((each for each in seen if each[1]), seen[0])
        cause = early or self._cause_seen_at(answer, climax)
        pick_id = cause.pick_id if cause else None
        approach = self._approach(answer, climax, pick_id)
        if cause and not early:
            approach = replace(approach, notes=(*approach.notes, _arrow(cause, approach.notes[-1].start + 0.8)))
        told, clips = cause or next(iter(answer.causes), None), [approach]
        if answer.rescue or told or answer.is_graze:
            clips.append(self._freeze(answer, frozen, climax, told, early))
        if answer.fix_run is not None:
            return *clips, self._beside(answer, answer.fix_run, "The smallest fix", answer.fix, climax, pick_id)
        if answer.rescue_run is not None:
            title = f"The {answer.rescue_title.lower()}"
            return *clips, self._beside(answer, answer.rescue_run, title, answer.rescue, climax, pick_id)
        return *clips, Clip(
            (), title="No fix was found", caption=short(answer.fix), hold=_FAILURE_S, fade=FADE_S, card=True
        )

    def _spread(self, events: list[Marker]) -> list[Marker]:
        """A few, from the last one backwards, each well clear of the next."""
        gap = max(self.run.last_frame // (_MOST_HIGHLIGHTS + 1), self.frames(2 * _BEFORE_S))
        chosen: list[Marker] = []
        for event in reversed(events):
            if len(chosen) < _MOST_HIGHLIGHTS and (not chosen or chosen[0].frame - event.frame >= gap):
                chosen.insert(0, event)
        return chosen

    def _span(self, answer: Answer) -> range:
        incidents = _incidents(self.scene, self.run)
        spans = (each.span for each in incidents if (each.frame, each.kind) == (answer.frame, answer.kind))
        return next(spans, range(answer.frame, answer.frame + 1))

    def _climax(self, answer: Answer) -> int:
        """A bad step shows once it is made. A failure that is only declared when time runs out shows earlier."""
        if len(span := self._span(answer)) <= 2:
            return min(span[-1], self.run.last_frame)
        if answer.frame < self.run.last_frame or not isinstance(self.scene, LocatesFailure):
            return answer.frame
        return self.scene.failure_frame(self.run)

    def _cause_seen_at(self, answer: Answer, frame: int) -> Cause | None:
        drawing = self.scene.draw(self.run, frame, View())
        marked = (
            each for each in answer.causes if each.pick_id is not None and center_of(drawing, each.pick_id) is not None
        )
        return next(marked, None)

    def _placed_after(self, frame: int) -> list[int]:
        """The objects that the next step brings into the scene."""
        before, after = (
            pick_ids_in(self.scene.draw(self.run, min(each, self.run.last_frame), View()))
            for each in (frame, frame + 1)
        )
        return [each for each in after if each not in before]

    def _approach(self, answer: Answer, climax: int, pick_id: int | None) -> Clip:
        info = self.scene.describe()
        slow = max(climax - self.frames(_BEFORE_S), 0)
        end = slow_end = min(climax + int(_AFTER_S / info.frame_s), self.run.last_frame)
        if answer.frame == self.run.last_frame:
            end = max(end, rest_frame(self.scene, self.run))
        fast = speed_for((slow + end - slow_end) * info.frame_s, _APPROACH_S)
        tile = replace(
            self.tile, end=end, ramps=slowing([(slow, slow_end)], (0, end), info.frame_s, fast), freezes={0: _SET_UP_S}
        )
        pace = Pace(tile, (0, end), info.frame_s)
        failed_s = max(pace.time_s(climax if end == slow_end else end), _SET_UP_S + 0.2)
        notes = (
            caption(info.goal, 0.0, max(failed_s - 1.0, _SET_UP_S)),
            caption(answer.text, failed_s - 0.2, tone="bad"),
        )
        clip = Clip((tile,), title=short(info.title), hold=_FAILURE_S, notes=notes)
        if (near := self.close_up(clip, slow, end, pick_id)) is None:
            return clip
        slow_s = max(pace.time_s(slow), _SET_UP_S)
        path = {0.0: Orbit(-_ORBIT_DEG / 4), round(slow_s - 1.2, 2): HOME, round(slow_s + 1.0, 2): near}
        return replace(clip, tiles=(replace(tile, camera_path=path),))

    def _freeze(self, answer: Answer, frozen: int, climax: int, told: Cause | None, marked: Cause | None) -> Clip:
        texts = [answer.rescue] if answer.rescue else []
        if told or answer.is_graze:
            texts.append(told.text if told else _GRAZE)
        notes = [caption(texts[0], 0.0, _CAUSE_S / 2 if len(texts) > 1 else None)]
        notes += [caption(text, _CAUSE_S / 2) for text in texts[1:]]
        if marked:
            notes.append(_arrow(marked, _CAUSE_S / 4))
        elif answer.last_avoidable == frozen and (placed := self._placed_after(frozen)):
            frozen += 1
            notes.append(
                Note("arrow", "After this move it is too late", _CAUSE_S / 4, object=str(placed[0]), tone="bad")
            )
        title = f"The point of no return: frame {answer.last_avoidable}"
        if not answer.rescue:
            title = "The cause" if told else "A graze"
        elif answer.last_avoidable is None:
            title = "No rescue was found" if answer.rescue_run is None else "There was a way out"
        tile = replace(self.tile, start=frozen, end=frozen)
        clip = Clip((tile,), title=title, hold=_CAUSE_S + FADE_S, fade=FADE_S, notes=tuple(notes))
        near = self.close_up(
            clip, frozen, min(climax, frozen + self.frames(_BEFORE_S)), marked.pick_id if marked else None
        )
        if near is None:
            return clip
        path = {0.0: near, _CAUSE_S + FADE_S: dataclasses.replace(near, yaw_deg=_ORBIT_DEG)}
        return replace(clip, tiles=(replace(tile, camera_path=path),))

    def _beside(self, answer: Answer, better: Run, title: str, text: str, climax: int, pick_id: int | None) -> Clip:
        """From just before the two part, until the failure is over or the better run has shown its worth."""
        frame_s = self.scene.describe().frame_s
        start = max(min(better.branch_frame or 0, climax, better.last_frame) - self.frames(_AFTER_S), 0)
        if answer.frame == self.run.last_frame:
            # A game that the fix only prolongs ends in the same way, which would look as if nothing was fixed.
            end = max(better.last_frame - (better.outcome == self.run.outcome), climax)
        else:
            end = min(self._span(answer).stop + self.frames(_AFTER_S), answer.frame + self.frames(_AFTERMATH_S))
            end = min(end, max(better.last_frame, answer.frame))
        speed = round(max((end - start) * frame_s / _FIX_S, 1.5 * SLOW), 2)
        sides = (self.tile.origin, "What happened"), (held(better, self.runs), "What could have been")
        tiles = [
            replace(self.tile, origin=origin, label=label, start=start, end=end, speed=speed) for origin, label in sides
        ]
        clip = Clip(tuple(tiles), title=title, hold=_ENDING_S, fade=FADE_S, notes=(caption(text, tone="good"),))
        near = self.close_up(clip, start, end, pick_id)
        return replace(clip, tiles=tuple(replace(tile, orbit=near or tile.orbit) for tile in tiles))


def _arrow(cause: Cause, start_s: float) -> Note:
    text = f"Where the policy erred: {cause.subject}" if cause.is_about_policy else f"The cause: {cause.subject}"
    return Note("arrow", short(text), round(start_s, 2), object=str(cause.pick_id), tone="bad")
