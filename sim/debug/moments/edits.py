"""Edits in words, such as "move hazard 2 to 1,0.5", and the changes that they stand for.

A scene lists the forms that it takes. Those on the parts of the observation are the same for every scene.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError
from ...core.run import Run
from ...core.scene import Field, Scene
from ...core.trials import Change, EditForm, EditsByName, HiddenInputs, Rebuild
from ..incidents.observations import (
    arrays_in,
    flat_observation,
    has_only_numbers,
    observation_from,
    sampled_observations,
    usual_row,
)

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORDS = re.compile(rf"(\S+) (.+?)((?: (?:to|by|at|for) {_NUMBER}(?:,{_NUMBER})*)*)", re.IGNORECASE)
_SLICE = re.compile(r"(.+)\[(\d{1,9})(?::(\d{1,9}))?\]")
_MOST_LISTED = 60
_INPUT_USAGES = (
    "hide INPUT: the policy sees that input's mean over the run from then on, or its commonest whole numbers",
    "set INPUT to VALUE: the policy sees that value from then on",
)


def describe_edits(scene: Scene, run: Run, frame: int) -> list[str]:
    """Lists the ways in which an edit may be written at a frame, each with its meaning."""
    usages = [f"{form.usage}: {form.meaning}" for form in _forms_of(scene, run, frame)]
    if _inputs_of(scene):
        usages += _INPUT_USAGES
        usages[-1] += ". INPUT is a part of the observation, or some of one, as in NAME[3], or NAME[0:4] for 0 to 3"
    return usages


def read_edit(text: str, scene: Scene, run: Run, frame: int) -> Sequence[Change | Rebuild]:
    """Turns an edit in words into changes at a frame, or says what may be written there."""
    words = _WORDS.fullmatch(re.sub(r" ?, ?", ",", " ".join(text.split())))
    verb, name, tail = (words[1].lower(), words[2], words[3].strip().lower()) if words else ("", "", "")
    numbers = tuple(map(float, re.findall(_NUMBER, tail)))
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"The edit {text!r:.100} has a number that is too large. Give a smaller one.")
    shape = re.sub(_NUMBER, "#", tail)
    forms = [form for form in _forms_of(scene, run, frame) if form.verb == verb]
    fitting = [form for form in forms if re.sub("[A-Z]+", "#", form.tail) == shape]
    for form in fitting:
        for index, known in enumerate(form.names):
            if _plain(known) == _plain(name):
                return form.make(index, numbers)
    names = [known for form in fitting for known in form.names]
    if (verb, shape) == ("hide", "") or (verb == "set" and re.fullmatch("to [#,]+", shape)):
        inputs = _inputs_of(scene)
        if (field := _find_input(inputs, name)) is not None:
            return [_held_input(scene, run, field, numbers)]
        names += [each.name for each in inputs]
    if names:
        listed = ", ".join(names[:_MOST_LISTED])
        if len(names) > _MOST_LISTED:
            listed += f" and {len(names) - _MOST_LISTED} more, which `inspect --at` lists"
        raise InputError(f"There is no {name!r:.60} to {verb}. Choose from: {listed}.")
    usages = "; ".join(usage.partition(":")[0] for usage in describe_edits(scene, run, frame))
    if not usages:
        raise InputError(f"{run.spec.address} takes no edits. Force an action instead.")
    raise InputError(f"This scene takes no edit {text!r:.100}. Write one of: {usages}.")


def _forms_of(scene: Scene, run: Run, frame: int) -> list[EditForm]:
    """Lists the scene's own forms of edit that have something to name."""
    forms = scene.edit_forms(run, frame) if isinstance(scene, EditsByName) else ()
    return [form for form in forms if form.names]


def _plain(name: str) -> str:
    """Spells a name so that "The Hazard 2", "hazard_2" and "hazard2" are the same."""
    return re.sub(r"^the |[ _]", "", name.casefold())


def _inputs_of(scene: Scene) -> Sequence[Field]:
    """Lists the parts of the observation that can be held at a value."""
    info = scene.describe()
    if not has_only_numbers(info.observation_space):
        return ()
    if info.observation_fields or info.observation_space.shape is None:
        return info.observation_fields
    return (Field("observation", 0, math.prod(info.observation_space.shape)),)


def _find_input(inputs: Sequence[Field], name: str) -> Field | None:
    """Finds the stretch of the observation that NAME, NAME[INDEX] or NAME[START:STOP] stands for."""
    by_name = {_plain(field.name): field for field in inputs}
    if inputs:  # As `diagnose` and expectations call the whole of it.
        by_name.setdefault("obs", Field("obs", 0, inputs[-1].stop))
    if _plain(name) in by_name:
        return by_name[_plain(name)]
    sliced = _SLICE.fullmatch(name)
    if sliced is None or (field := by_name.get(_plain(sliced[1]))) is None:
        return None
    start, size = int(sliced[2]), field.stop - field.start
    stop = start + 1 if sliced[3] is None else int(sliced[3])
    if not start < stop <= size:
        raise InputError(f"There is no {name}. Choose within {field.name}[0:{size}].")
    return Field(name, field.start + start, field.start + stop)


def _held_input(scene: Scene, run: Run, field: Field, numbers: tuple[float, ...]) -> HiddenInputs:
    """Makes the change that holds an input at some numbers, or with none at its usual ones in the run."""
    size = field.stop - field.start
    if len(numbers) not in (0, 1, size):
        raise InputError(f"{field.name} has {size} numbers, and the edit gives {len(numbers)}. Give one, or all.")
    if numbers:
        values = numbers * (size // len(numbers))
        _check_choices(scene, run, field, values)
        return HiddenInputs(field.start, values)
    return HiddenInputs(field.start, usual_row(sampled_observations(scene, run)[:, field.start : field.stop]))


def _check_choices(scene: Scene, run: Run, field: Field, values: tuple[float, ...]) -> None:
    """Refuses a value that a discrete part of the observation does not have, on which a policy may crash."""
    space = scene.describe().observation_space
    flat = flat_observation(scene, scene.recall(run, 0)).astype(np.float64)
    flat[field.start : field.stop] = values
    with np.errstate(invalid="ignore"):
        observation = observation_from(space, flat)
    stop = 0
    for part_space, part in arrays_in(space, observation):
        start, stop = stop, stop + part.size
        is_as_given = (part.ravel() == flat[start:stop]).all()
        if not hasattr(part_space, "low") and not (is_as_given and part_space.contains(part)):
            raise InputError(f"{field.name} is a choice that has no such value. Give one within {part_space}.")
