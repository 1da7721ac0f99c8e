"""The edits that a hosted MuJoCo environment takes. Ids are MuJoCo's, and a restore undoes each exactly.

| Kind | Values |
|---|---|
| `push` | A body, a force's x, y and z in newtons in the world's frame, and the number of steps for which it acts |
| `scale_actuator` | An actuator or `EVERY`, and the factor on its force |
| `scale_friction` | A geom or `EVERY`, and the factor on its sliding friction |
| `scale_mass` | A body or `EVERY`, and the factor on its mass and inertia |
"""

import numpy as np

from ..core.address import check_number
from ..core.errors import InputError, unknown
from ..core.run import Edit, Run
from ..core.trials import EditForm
from ..robots.model import model_of
from .facts import ModelFacts
from .guest.physics import EVERY, PUSH, SCALE_ACTUATOR, SCALE_FRICTION, SCALE_MASS

KINDS = (PUSH, SCALE_ACTUATOR, SCALE_FRICTION, SCALE_MASS)

_PUSH_S = 0.1
_MAX_FORCE_N = 1e9
_MAX_STEPS = 10**9
_MAX_FACTOR = 1e6


def checked_values(edit: Edit, model: ModelFacts | None) -> list[float]:
    """An edit's values, if the model can take it."""
    if edit.kind not in KINDS:
        raise unknown("edit", edit.kind, KINDS)
    if model is None:
        raise InputError("This environment has no MuJoCo model to push or to change. Take an action instead.")
    count = 5 if edit.kind == PUSH else 2
    if len(edit.values) != count:
        raise InputError(f"The edit {edit.kind} has {len(edit.values)} values. Give {count}.")
    if edit.kind == PUSH:
        body, *force_n, steps = edit.values
        return [
            check_number("The pushed body", body, 1, len(model.body_names) - 1, whole=True),
            *(check_number("The push's force", each, -_MAX_FORCE_N, _MAX_FORCE_N) for each in force_n),
            check_number("The push's number of steps", steps, 1, _MAX_STEPS, whole=True),
        ]
    noun, names = {
        SCALE_ACTUATOR: ("actuator", model.actuator_names),
        SCALE_FRICTION: ("geom", model.geom_names),
        SCALE_MASS: ("body", model.body_names),
    }[edit.kind]
    least_factor = 1 / _MAX_FACTOR if edit.kind == SCALE_MASS else 0  # A body that moves must have a mass.
    return [
        check_number(f"The {noun}", edit.values[0], EVERY, len(names) - 1, whole=True),
        check_number("The factor", edit.values[1], least_factor, _MAX_FACTOR),
    ]


def usual_push_steps(frame_s: float) -> int:
    """For how many steps a push acts, unless the user says."""
    return max(round(_PUSH_S / frame_s), 1)


def push_forms(run: Run, frame_s: float) -> list[EditForm]:
    """The ways to write a push in words, for the bodies of a run's model that a force can move."""
    model = model_of(run)
    if model is None:
        return []
    bodies, steps = np.flatnonzero(model.is_pushable).tolist(), usual_push_steps(frame_s)
    names = [model.pick_names[body] for body in bodies]

    def push(at: int, numbers: tuple[float, ...]) -> list[Edit]:
        return [Edit(PUSH, (bodies[at], *numbers[:3], numbers[3] if numbers[3:] else steps))]

    return [
        EditForm("push", names, "by X,Y,Z", f"a force on a body in newtons, for {steps * frame_s:.2g} s", push),
        EditForm("push", names, "by X,Y,Z for STEPS", "that force for so many steps", push),
    ]
