"""What `inspect` tells of one run: its events, or one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from ....sim.core.run import RECONSTRUCTED, Run
from ....sim.core.runner import fill_frames
from ....sim.core.scene import Scene
from ....sim.debug.markers import markers_of
from ....sim.debug.moments.edits import describe_edits
from ....sim.debug.moments.reading import ObjectState, moment_at
from ..encoding import JsonValue, Mark, encode


@dataclass(frozen=True, kw_only=True)
class RunEvent:
    """Something that the timeline marks.

    Attributes:
        last_frame: Its end, if it lasts.
        text, note: What happened, in Playhead's words or else in those that the file stores, as for a bookmark.
    """

    frame: int
    last_frame: Annotated[int | None, Mark.OPTIONAL]
    kind: str
    text: Annotated[str, Mark.OPTIONAL]
    note: Annotated[str, Mark.OPTIONAL, Mark.QUOTED]


@dataclass(frozen=True, kw_only=True)
class InspectedMoment:
    """One frame of a run, with the step that starts or is under way there. An episode's last frame has no step.

    Attributes:
        goal: What the player is to do.
        observation: What an agent sees at the frame, by the name of each part.
        action, actor, reward, cost: What the step did, who chose that, and what it earned.
        action_names, action_space: What an action's numbers are called, and what they may be.
        extras: What the agent reported with its action. The scene's own numbers start with "info/".
        edits: The ways in which a branch may be edited, each with its meaning.
    """

    run: int
    frame: int
    step: int | None
    goal: str
    observation: Mapping[str, JsonValue]
    observation_meaning: Annotated[str, Mark.OPTIONAL]
    action: JsonValue
    action_names: tuple[str, ...]
    action_space: str
    actor: str | None
    reward: float | None
    cost: float | None
    extras: Annotated[Mapping[str, JsonValue], Mark.QUOTED]
    objects: tuple[ObjectState, ...]
    edits: tuple[str, ...]


def describe_moment(scene: Scene, run: Run, number: int, frame: int) -> InspectedMoment:
    """Reads a frame of the run that has this number in its file."""
    moment, info = moment_at(scene, run, frame), scene.describe()
    return InspectedMoment(
        run=number,
        frame=moment.frame,
        step=moment.step,
        goal=info.goal,
        observation=encode(moment.observation),
        observation_meaning=info.observation_meaning,
        action=encode(moment.action),
        action_names=info.action_names,
        action_space=info.describe_actions(),
        actor=moment.actor,
        reward=moment.reward,
        cost=moment.cost,
        extras=encode(moment.extras),
        objects=moment.objects,
        edits=tuple(describe_edits(scene, run, moment.frame)),
    )


def events_of(scene: Scene, run: Run) -> tuple[RunEvent, ...]:
    """Lists what a run's timeline marks, in frame order."""
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    events = []
    for marker in markers_of(scene, run, partings=[]):
        text, note = ("", marker.text) if marker in run.markers else (marker.text, "")
        last_frame = getattr(marker, "last_frame", None)
        events.append(RunEvent(frame=marker.frame, last_frame=last_frame, kind=marker.kind, text=text, note=note))
    return tuple(events)
