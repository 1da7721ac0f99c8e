"""Changes to a MuJoCo model: those that `whatif` tests as causes, and those with which `hunt` breaks a good run."""

from collections.abc import Iterator, Sequence

from ...core.address import SceneSpec
from ...core.experiments import Stress, StressLevel, Variants
from ...core.run import Edit, Run
from ...core.text.plurals import counted
from ...core.trials import Trial
from ...debug.incidents.causes import Alteration
from ..facts import ModelFacts
from ..guest.physics import EVERY, PUSH, SCALE_ACTUATOR, SCALE_FRICTION, SCALE_MASS

_WORLD_BODY = 0
_GROUND_TYPES = (0, 1)  # MuJoCo's plane and height field.
_ACTUATOR_FACTORS = (2.0, 4.0, 10.0, 0.5)
_FRICTION_FACTORS = (3.0, 10.0, 0.2)
_MASS_FACTORS = (0.5, 0.2, 2.0)
_MOST_BODIES = 5
_USUAL_FRICTION = 1.0  # MuJoCo's default.

_GRAVITY_M_S2 = 9.81
_PUSH_S = 0.1
_PUSH_WATCHED_S = 3.0  # A failure that comes later than this is hardly the push's doing.
_PUSH_WEIGHTS = tuple(0.02 * 2 ** (level / 2) for level in range(20))  # Forces, as multiples of the robot's weight.
_PUSH_DIRECTIONS = {"+x": (1, 0), "-x": (-1, 0), "+y": (0, 1), "-y": (0, -1)}
_SHARES_LEFT = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05)
_MASS_GAINS = (1.05, 1.1, 1.2, 1.35, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 6.0)


def model_alterations(model: ModelFacts) -> list[Alteration]:
    """Lists changes of each actuator's strength, of friction, and of the heaviest bodies' masses, the mildest first."""
    return [*_actuator_alterations(model), *_friction_alterations(model), *_mass_alterations(model)]


def _actuator_alterations(model: ModelFacts) -> Iterator[Alteration]:
    """Yields changes that make each actuator, and then all of them, stronger or weaker."""
    names = {index: _actuator_name(model, index) for index in range(len(model.actuator_names))}
    if len(names) > 1:
        names[EVERY] = "every actuator"
    for index, name in names.items():
        for factor in _ACTUATOR_FACTORS:
            words = f"{name} {_times(factor)} as strong"
            yield Alteration("actuator", name, words, Edit(SCALE_ACTUATOR, (index, factor)))


def _friction_alterations(model: ModelFacts) -> Iterator[Alteration]:
    """Yields changes of friction: the floor's if that alone decides its contacts, and otherwise every surface's."""
    geom, name = _friction_target(model)
    friction = max(model.geom_frictions, default=0.0) if geom == EVERY else model.geom_frictions[geom]
    factors = list(_FRICTION_FACTORS)
    if 0 < friction * max(factors) < _USUAL_FRICTION:  # None of them would make such a surface grip.
        factors.append(round(_USUAL_FRICTION / friction))
    for factor in factors:
        yield Alteration("friction", name, f"{name} {_times(factor)} as high", Edit(SCALE_FRICTION, (geom, factor)))


def _mass_alterations(model: ModelFacts) -> Iterator[Alteration]:
    """Yields changes that make each of the heaviest bodies lighter or heavier."""
    bodies = [body for body, mass_kg in enumerate(model.body_masses_kg) if body != _WORLD_BODY and mass_kg > 0]
    for body in sorted(bodies, key=lambda body: -model.body_masses_kg[body])[:_MOST_BODIES]:
        name = _body_name(model, body)
        for factor in _MASS_FACTORS:
            words = f"{name} {_times(factor)} as heavy"
            yield Alteration("mass", name, words, Edit(SCALE_MASS, (body, factor)), pick_id=body)


class ModelVariants(Variants):
    """Hunts among seeds, and breaks a good run by a push, a weaker actuator, less friction or more mass."""

    def __init__(self, spec: SceneSpec, model: ModelFacts, step_s: float) -> None:
        """Takes the scene, its model, and how long one of its steps lasts."""
        super().__init__(spec)
        self._model, self._step_s = model, step_s

    def stresses(self, run: Run) -> Sequence[Stress]:
        """Lists pushes on the robot in four directions, and changes to the model from the run's first frame."""
        model = self._model
        if (body := _main_body(model)) is None:
            return ()
        found = [self._push(run, body, direction) for direction in _PUSH_DIRECTIONS]
        for index in range(len(model.actuator_names)):
            strength = f"the strength of {_actuator_name(model, index)}"
            found.append(_scaling("weaker actuator", SCALE_ACTUATOR, index, _SHARES_LEFT, strength))
        geom, name = _friction_target(model)
        found.append(_scaling("less friction", SCALE_FRICTION, geom, _SHARES_LEFT, name))
        found.append(_scaling("more mass", SCALE_MASS, body, _MASS_GAINS, f"the mass of {_body_name(model, body)}"))
        return found

    def _push(self, run: Run, body: int, direction: str) -> Stress:
        """Makes the stress that pushes a body briefly in one direction, a third of the way through a run."""
        frame, steps = run.last_frame // 3, max(round(_PUSH_S / self._step_s), 1)
        horizon = frame + steps + round(_PUSH_WATCHED_S / self._step_s)
        weight_n = _GRAVITY_M_S2 * _tree_mass_kg(self._model, body)
        x, y = _PUSH_DIRECTIONS[direction]
        levels = []
        for share in _PUSH_WEIGHTS:
            force_n = float(f"{share * weight_n:.2g}")
            trial = Trial(frame, (Edit(PUSH, (body, x * force_n, y * force_n, 0.0, steps)),), horizon=horizon)
            where = f"on {_body_name(self._model, body)} towards {direction}"
            text = f"a push of {force_n:g} N {where}, for {counted(steps, 'step')} from frame {frame}"
            levels.append(StressLevel(trial, size=force_n, text=text, amount=f"{force_n:g} N"))
        return Stress("push", levels)


def _scaling(kind: str, edit_kind: str, index: int, factors: Sequence[float], subject: str) -> Stress:
    """Makes the stress that scales one part of the model by each of some factors, from the first frame."""
    levels = [
        StressLevel(
            Trial(0, (Edit(edit_kind, (index, factor)),)),
            size=abs(factor - 1),
            text=f"{subject} at {factor:.0%}",
            amount=f"{factor:.0%}",
        )
        for factor in factors
    ]
    return Stress(kind, levels)


def _friction_target(model: ModelFacts) -> tuple[int, str]:
    """Returns which geom's friction to change, or `EVERY`, and the words for that.

    A contact has the greater friction of its two geoms, unless one has a higher priority. So changing a floor's alone
    shows little, unless the floor outranks all the rest.
    """
    priorities = model.geom_priorities
    for geom, (body, geom_type) in enumerate(zip(model.geom_bodies, model.geom_types, strict=True)):
        others = priorities[:geom] + priorities[geom + 1 :]
        if body == _WORLD_BODY and geom_type in _GROUND_TYPES and all(priorities[geom] > each for each in others):
            return geom, "the floor's friction"
    return EVERY, "all friction"


def _main_body(model: ModelFacts) -> int | None:
    """Returns the root of the robot, or None if no body has any mass.

    That is the body called "agent", as in Safety-Gymnasium, or else the root of the tree with the most bodies.
    """
    roots = [root for root in dict.fromkeys(model.body_roots) if root != _WORLD_BODY and _tree_mass_kg(model, root)]
    return max(roots, key=lambda root: (model.body_names[root] == "agent", model.body_roots.count(root)), default=None)


def _tree_mass_kg(model: ModelFacts, root: int) -> float:
    """Sums the masses of a root body and all that hang from it."""
    return sum(mass for mass, each in zip(model.body_masses_kg, model.body_roots, strict=True) if each == root)


def _actuator_name(model: ModelFacts, index: int) -> str:
    """Names an actuator for a sentence, as in "the actuator thigh"."""
    return f"the actuator {model.actuator_names[index]}" if model.actuator_names[index] else f"actuator {index}"


def _body_name(model: ModelFacts, body: int) -> str:
    """Names a body for a sentence, as in "the body torso"."""
    return f"the body {model.body_names[body]}" if model.body_names[body] else f"body {body}"


def _times(factor: float) -> str:
    """Puts a factor into words that can come before "as strong": "half", "twice" or "4 times"."""
    return {0.2: "a fifth", 0.5: "half", 2.0: "twice"}.get(factor, f"{factor:g} times")
