"""The story of one run: why it failed, or else its highlights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ... import registry
from ...core.abilities import Explains, LocatesFailure, Marks
from ...core.errors import InputError
from ...core.experiments import Incident
from ...core.progress import Progress, Work
from ...core.run import RECONSTRUCTED, REPLAY_DIFFERS, Marker, Run
from ...core.runner import fill_frames
from ...core.scene import Scene
from ...core.telling import Evidence, brief
from ...debug.incidents.expectations import EXPECTED, expectation_of
from ...debug.incidents.scenes import incidents_of
from ...debug.whatif import Answer, answer_in, answering
from ...policies.host import PolicySpec
from ..pace import Pace
from ..saving import Filming, held
from ..shot import Clip, Origin, Shot, Tile
from .camera_work import drifting
from .failures import FailureFilm
from .staging import caption, lettered, short, slowing, speed_for, totals_text

_SET_UP_S, _LEAST_WAIT_S, _ENDING_S = 2.5, 0.4, 2.0
_BEFORE_S, _AFTER_S = 0.9, 0.25  # Of the scene, around a moment in slow motion.
_LEAST_S, _HURRY_S = 10.5, 8.0
_MOST_HIGHLIGHTS = 3


def story_of(
    run: Run,
    shot: Shot,
    frame: int | None = None,
    agent: Any = None,
    folder: Path | None = None,
    *,
    branches: Sequence[Run] = (),
    answer: Answer | None = None,
) -> Work[Filming]:
    """Cuts the story of a run's failure from experiments on it, or its highlights if it has no failure to ask about.

    Args:
        shot: Gives the size and the look, and its first tile the camera and the overlays.
        frame: Of the failure to tell, if the run has several.
        agent: Who plays on in the experiments, as for `whatif`.
        folder: Where the run's file lies, and perhaps its checkpoint.
        branches: The run's own. If they hold the answer to this question, no experiment is made.
        answer: The one to tell about `frame`, if it is at hand.
    """
    stage = _stage_for(run, shot)
    if frame is None and not {RECONSTRUCTED, REPLAY_DIFFERS} & set(run.labels):
        frame = _failure_frame(stage.scene, run)
    if frame is None:
        return Filming(replace(shot, clips=(stage.highlights(),)), stage.runs)
    if answer is None and (agent is None or isinstance(agent, PolicySpec)):
        answer = answer_in(branches, stage.scene, run, frame, agent and agent.name)
    if answer is None:
        answer = yield from _searching(run, frame, agent, folder)
    for branch in answer.evidence:
        if not branch.has_frames:
            fill_frames(registry.build(branch.spec), branch)
    incident = next(
        each for each in _incidents(stage.scene, run) if (each.frame, each.kind) == (answer.frame, answer.kind)
    )
    telling = incident.tell(Evidence(answer.fix_run, answer.rescue_run, answer.last_avoidable, answer.causes))
    clips = FailureFilm(stage.scene, run, shot, stage.tile, stage.runs).clips(telling)
    return Filming(replace(shot, clips=clips), stage.runs)


def _searching(run: Run, frame: int, agent: Any, folder: Path | None) -> Work[Answer]:
    """Makes the experiments on one failure. Their early answers are not passed on."""
    answers = []
    for progress in answering(run, frame, agent, folder=folder):
        answers.append(progress.partial)
        yield Progress(progress.done, progress.total, progress.text)
    return answers[-1]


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
        tile = replace(self.tile, ramps=ramps)
        # It waits only for as long as the goal needs to be read before the first event.
        first_s = Pace(tile, span, info.frame_s).time_s(chosen[0].frame if chosen else run.last_frame)
        tile = replace(tile, freezes={0: round(max(_SET_UP_S - first_s, _LEAST_WAIT_S), 2)})
        pace = Pace(tile, span, info.frame_s)
        starts_s = [max(pace.time_s(each.frame), _SET_UP_S) for each in chosen]
        notes = [
            caption(brief(each.text, each.kind.capitalize()), start_s, start_s + 1.8, each.tone)
            for each, start_s in zip(chosen, starts_s, strict=True)
        ]
        totals = totals_text(run, has_cost=info.has_cost).replace("return", "Return", 1)
        result = "Solved." if run.outcome == "solved" else f"{totals}, in {len(run.steps):,} steps."
        ending_s = max([pace.duration_s, *(note.end or 0.0 for note in notes)])
        notes.insert(0, caption(brief(info.goal, info.title), 0.0, ending_s))  # It shows whenever no other does.
        hold_s = round(max(ending_s + _ENDING_S, _LEAST_S) - pace.duration_s, 2)
        clip = Clip((tile,), title=short(info.title), hold=hold_s, notes=(*notes, caption(result, ending_s)))
        return drifting(self.shot, lettered(self.shot, clip), {tile.origin: (self.scene, run)})

    def _spread(self, events: list[Marker]) -> list[Marker]:
        """Chooses a few events, from the last one backwards, each well clear of the next."""
        gap = max(self.run.last_frame // (_MOST_HIGHLIGHTS + 1), self.frames(2 * _BEFORE_S))
        chosen: list[Marker] = []
        for event in reversed(events):
            if len(chosen) < _MOST_HIGHLIGHTS and (not chosen or chosen[0].frame - event.frame >= gap):
                chosen.insert(0, event)
        return chosen
