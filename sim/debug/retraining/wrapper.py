"""The Gymnasium wrapper that starts some of a training's episodes from kept situations."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from ... import registry
from ...core.address import check_number
from ...core.env import CASE_OPTION, KeptStart, SceneEnv, case_among, plain_seed
from ...core.errors import InputError, at_place
from ...core.runner import MAX_SEED
from ...core.simulator import Restarter
from .starts import draw_start, read_starts


class FromCases(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Starts a share of the episodes from cases or a hunt's finds. Their reset's info names the one used, as `case`.

    It also gives any environment `reset(options={"case": PATH})`. One that is not Playhead's own gets there by playing
    the case's past again, so put this inside any wrapper that changes observations or actions.

    Args:
        path: A case, a hunt's file, or a folder of them. It is read once, now. With None, only the option starts one.
        share: The chance that a reset without options starts from one of them. Each is as likely as any other.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], path: str | os.PathLike[str] | None = None, *, share: float = 0.25
    ) -> None:
        if isinstance(env, gymnasium.vector.VectorEnv) or hasattr(env, "num_envs"):
            raise InputError(
                "FromCases wraps one environment, not a vector of them. Wrap each: "
                'gym.make_vec(id, n, "sync", wrappers=[lambda env: FromCases(env, path)]).'
            )
        if not isinstance(env, gymnasium.Env):
            raise InputError(
                f"FromCases wraps a gymnasium.Env, not a {type(env).__name__}. Derive its class from that."
            )
        self._share = check_number("share", share, 0, 1)
        self._starts = [] if path is None else read_starts(path)
        gymnasium.utils.RecordConstructorArgs.__init__(self, path=path and os.fspath(path), share=share)
        gymnasium.Wrapper.__init__(self, env)
        for start in self._starts:  # So that one which does not fit is refused now, and not hours into a training.
            self._restarter_for(start)
        self._rng = np.random.default_rng()
        self._needs_seed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Resets the environment, perhaps to a kept situation. A seed also decides which episodes start from which."""
        if seed is not None:
            seed = int(check_number("The seed", plain_seed(seed), 0, 2**128, whole=True))
            self._rng = np.random.default_rng([seed, 1])  # The environment's own stream comes from the bare seed.
        start = self._choose_start(options or {})
        restart = None if start is None else self._restarter_for(start)
        if start is not None and restart is not None:
            # This leaves the environment with the case's random stream, which would repeat the episodes after it.
            self._needs_seed = True
            with at_place(start.name):
                observation, info = restart()
            if seed is not None and not options:  # Gymnasium promises that a seed decides what is drawn from here on.
                self.env.unwrapped.np_random = np.random.default_rng(seed)
            return observation, {**info, CASE_OPTION: start.name}
        if self._needs_seed and seed is None:
            seed = int(self._rng.integers(MAX_SEED))
        self._needs_seed = False
        return self.env.reset(seed=seed, options=options if start is None else {CASE_OPTION: start})

    def _choose_start(self, options: Mapping[str, Any]) -> KeptStart | None:
        """Picks the next episode's start, or None for an ordinary one. A caller's own options are not overruled."""
        if (case := case_among(options)) is not None:
            return draw_start(case, self._rng)
        if options or not self._starts or self._rng.random() >= self._share:
            return None
        return self._starts[self._rng.integers(len(self._starts))]

    def _restarter_for(self, start: KeptStart) -> Restarter | None:
        """Checks that a start fits. Gives what takes the environment there, or None if its own reset does that."""
        spec, inner = start.run.spec, self.env.unwrapped
        with at_place(start.name):
            if (restart := registry.simulator(spec.simulator).restarter(self.env, start.run)) is not None:
                return restart
            if not isinstance(inner, SceneEnv):
                raise InputError(
                    f"It was kept in {spec.address}, and this is another environment. Hunt and keep in this one, at an "
                    "address that starts with gym/."
                )
            inner.check_start(start.run)
        return None
