"""What was seen and done at one frame of a run, and where each object was."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import registry
from ...core.abilities import Inspectable
from ...core.columns import Array
from ...core.drawing.picking import pick_ids_in
from ...core.errors import InputError
from ...core.extras.words import texts_in
from ...core.run import RECONSTRUCTED, Run
from ...core.runner import fill_frames
from ...core.scene import Scene


@dataclass(frozen=True, kw_only=True)
class ObjectState:
    """One object at one frame.

    Attributes:
        state: Its numbers there, by names that carry the unit, such as "speed (m/s)".
        facts: What stays the same through the run.
    """

    name: str
    state: Mapping[str, float]
    facts: Mapping[str, str]


@dataclass(frozen=True, kw_only=True, eq=False)
class Moment:
    """One frame of a run, with the step that starts or is under way there. An episode's last frame has no step.

    Attributes:
        observation: What an agent sees at the frame, by the name of each part.
        action, actor, reward, cost: What the step did, who chose that, and what it earned.
        extras: The numbers and texts that the agent reported with its action. The scene's own start with "info/".
    """

    frame: int
    step: int | None
    observation: Mapping[str, Array]
    action: Array | None
    actor: str | None
    reward: float | None
    cost: float | None
    extras: Mapping[str, Array | str]
    objects: tuple[ObjectState, ...]


def inspect(run: Run, frame: int) -> Moment:
    """Reads one frame of a run. Frames below 0 count from the end. No code of the user's runs."""
    with registry.borrow_scene(run.spec) as scene:
        return moment_at(scene, run, frame)


def moment_at(scene: Scene, run: Run, frame: int) -> Moment:
    """Does what `inspect` does, in the run's scene."""
    if RECONSTRUCTED not in run.labels:
        fill_frames(scene, run)
    frame = checked_frame(run, frame)
    step = run.step_at(frame)
    if scene.describe().is_puzzle:  # An attempt's last frame is the one that people ask about.
        step = 0
    has_step = step < len(run.steps)
    extras = run.extras.get(step, {})
    return Moment(
        frame=frame,
        step=step if has_step else None,
        observation=dict(_named_parts(scene, scene.recall(run, frame))),
        action=run.actions[step].copy() if has_step else None,
        actor=run.actors[step] if has_step else None,
        reward=float(run.rewards[step]) if has_step else None,
        cost=float(run.costs[step]) if has_step else None,
        extras={name: np.array(value) for name, value in extras.items()} | texts_in(extras),
        objects=tuple(_objects_at(scene, run, frame)),
    )


def checked_frame(run: Run, frame: int) -> int:
    """Returns a frame that the user named, counted from 0, or says which frames there are."""
    if not isinstance(frame, int | np.integer) or not -run.frame_count <= frame <= run.last_frame:
        raise InputError(f"The run has no frame {frame}. Choose one from 0 to {run.last_frame}.")
    return int(frame) % run.frame_count


def _named_parts(scene: Scene, observation: Any) -> Iterator[tuple[str, Array]]:
    """Splits an observation by the scene's fields, or by its own keys if it has parts. A picture keeps its shape."""
    if isinstance(observation, Mapping | tuple):
        yield from _leaves(observation, "")
        return
    values, fields = np.asarray(observation), scene.describe().observation_fields
    if len(fields) <= 1:
        yield fields[0].name if fields else "observation", values
        return
    for field in fields:
        yield field.name, values.ravel()[field.start : field.stop]


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Array]]:
    """Lists the arrays in nested dictionaries and tuples, each named by the keys that lead to it."""
    if not isinstance(value, Mapping | tuple):
        yield name, np.asarray(value)
        return
    for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _leaves(part, f"{name}/{key}" if name else str(key))


def _objects_at(scene: Scene, run: Run, frame: int) -> Iterator[ObjectState]:
    """Describes each object that the window's inspector could pick at a frame."""
    if not isinstance(scene, Inspectable):
        return
    view = scene.describe().default_view()
    for pick_id in pick_ids_in(scene.draw(run, 0, view), scene.draw(run, frame, view)):
        history = scene.history(run, pick_id)
        if history is not None:
            state = {name: float(values[frame]) for name, values in history.series.items()}
            yield ObjectState(name=history.name, state=state, facts=dict(history.facts))
