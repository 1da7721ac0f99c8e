"""Taking somebody's own environment to where a run stops, by playing the run's past again in it."""

import functools
import random
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.run import Run
from ..core.simulator import Restarter
from .facts import setup_of
from .guest.capturing import observation_column
from .guest.spaces import describe_space, leaves_of, part_at, unpacked_action
from .guest.starts import reset_as, seed_in
from .live import space_layout, start_of

_TOLERANCE = 1e-3  # Frames hold float32, and physics rounds differently on another machine.
_WHERE_TO_WRAP = (
    "Wrap the very environment that it was kept in, inside any wrapper that changes observations or actions."
)


def restarter(env: Any, run: Run) -> Restarter:
    """Checks that a run fits an environment, and gives what takes that to the run's last frame."""
    facts = setup_of(run.spec).facts
    for name in ("action_space", "observation_space"):
        if facts is None or space_layout(describe_space(getattr(env, name))) != space_layout(getattr(facts, name)):
            raise InputError(f"It was kept in {run.spec.address}, which has another {name}. {_WHERE_TO_WRAP}")
    if run.edits:
        raise InputError(
            "Its run was pushed or its model changed, which would alter your environment too. Keep a case from a run "
            "with no edit, and take this one out."
        )
    return functools.partial(_play_past, env, run, start_of(run))


def _play_past(env: Any, run: Run, start: int | str) -> tuple[Any, dict[str, Any]]:
    """Resets an environment as the run was, and repeats its actions. Gives the last observation and the reset's info.

    Rewards are not compared, since a training may have changed them to cure the very failure that was kept.
    """
    actions, observations = describe_space(env.action_space), describe_space(env.observation_space)
    # An environment may draw from the global streams, which were seeded for the run. They are the trainer's too.
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed_in(start))
    np.random.seed(seed_in(start) % 2**32)
    try:
        observation, info = reset_as(env, start) if isinstance(start, str) else env.reset(seed=start)
        _check_seen(observation, observations, run, frame=0)
        for step in range(len(run.steps)):
            observation, *_, terminated, truncated, _ = env.step(unpacked_action(actions, run.action_at(step)))
            if terminated or truncated:
                raise InputError(
                    f"This environment ends its episode at step {step + 1}, before the case. {_WHERE_TO_WRAP}"
                )
        _check_seen(observation, observations, run, frame=run.last_frame)
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
    return observation, info


def _check_seen(observation: Any, space: Any, run: Run, frame: int) -> None:
    """Refuses an observation that is not the one which a run has at a frame."""
    for path, _ in leaves_of(space):
        seen, stored = np.ravel(part_at(observation, path)), np.ravel(run.frames[observation_column(path)][frame])
        if not np.allclose(seen, stored, rtol=_TOLERANCE, atol=_TOLERANCE, equal_nan=True):
            raise InputError(
                f"This environment does not repeat {run.spec.address}: its observation differs at frame {frame}. "
                f"{_WHERE_TO_WRAP} Its episodes must depend only on their seed and actions."
            )
