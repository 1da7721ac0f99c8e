"""The story of one run: why it failed, or else its highlights."""

import itertools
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
from ...core.text.plurals import counted
from ...debug.incidents.expectations import EXPECTED, expectation_of
from ...debug.incidents.scenes import incidents_of
from ...debug.whatif import Answer, answer_in, answering
from ...policies.host import PolicySpec
from ..pace import Pace
from ..saving import Filming, held
from ..shot import Clip, Origin, Shot, Tile
from .camera_work import drifting
from .failures import FailureFilm
from .pacing import Pacer
from .staging import GLANCE_S, SLOW, caption, lettered, reading_s, short, speed_for, totals_text

_SET_UP_S, _WAIT_S, _LULL_S = 2.5, 0.4, 0.3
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
        tile = replace(self.tile, ramps=self._slowing(windows), freezes={0: _WAIT_S})
        pace = Pace(tile, span, info.frame_s)
        totals = totals_text(run, has_cost=info.has_cost).replace("return", "Return", 1)
        result = "Solved." if run.outcome == "solved" else f"{totals}, in {counted(len(run.steps), 'step')}."
        ending_s, notes = pace.duration_s + GLANCE_S - reading_s(result), []
        for each in chosen:
            text, start_s = brief(each.text, each.kind.capitalize()), max(pace.time_s(each.frame), _SET_UP_S)
            if start_s + reading_s(text) <= ending_s:
                notes.append(caption(text, start_s, start_s + reading_s(text), each.tone))
            elif run.outcome != "solved":  # There is no time for both, so they share the last caption.
                result = brief(f"{text.rstrip('.')}. {totals}.", text)
        ending_s = pace.duration_s + GLANCE_S - reading_s(result)
        notes.insert(0, caption(brief(info.goal, info.title), 0.0, ending_s))  # It shows whenever no other does.
        clip = Clip((tile,), title=short(info.title), hold=GLANCE_S, notes=(*notes, caption(result, ending_s)))
        return drifting(self.shot, lettered(self.shot, clip), {tile.origin: (self.scene, run)})

    def _slowing(self, windows: Sequence[tuple[int, int]]) -> dict[int, float]:
        """Returns ramps for slow motion within some windows, which are in order and apart, and for speed between them.

        A stretch in which little moves is brief, and a short run is slowed down to fill the film.
        """
        pacer = Pacer([(self.scene, self.run, self.run.last_frame)], 0)
        fast = speed_for(pacer.end * pacer.frame_s, _HURRY_S)
        edges = [0, *(frame for window in windows for frame in window), pacer.end]
        seconds = {
            last: min((last - first) * pacer.frame_s / speed, max(pacer.lively_s((first, last)), _LULL_S))
            for (first, last), speed in zip(itertools.pairwise(edges), itertools.cycle((fast, SLOW)))
            if last > first
        }
        stretching = max((_LEAST_S - _WAIT_S - GLANCE_S) / (sum(seconds.values()) or 1.0), 1.0)
        return pacer.ramps(*((last, each * stretching) for last, each in seconds.items()))

    def _spread(self, events: list[Marker]) -> list[Marker]:
        """Chooses a few events, from the last one backwards, each well clear of the next."""
        gap = max(self.run.last_frame // (_MOST_HIGHLIGHTS + 1), self.frames(2 * _BEFORE_S))
        chosen: list[Marker] = []
        for event in reversed(events):
            if len(chosen) < _MOST_HIGHLIGHTS and (not chosen or chosen[0].frame - event.frame >= gap):
                chosen.insert(0, event)
        return chosen
