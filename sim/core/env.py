"""What our Gymnasium environments share."""

from collections.abc import Callable
from typing import Any

import gymnasium

from .errors import unknown
from .run import Run


class SceneEnv(gymnasium.Env[Any, Any]):
    """An environment that can keep its episode as a run.

    If `keeps_runs` is set or a watcher asks for it, `reset` puts a new run in `run` and `step` extends it, exactly as a
    `Runner` would. Otherwise an environment does none of that work. A run from an unseeded reset has no seed, and is
    restored from its checkpoint at frame 0.

    Attributes:
        watchers: Called before each reset, whichever wrapper causes it, while `run` still holds the old episode. Each
            returns whether it wants the next one kept. A copy of the environment has none.
        step_count: Steps since the last reset, or -1 before the first.
    """

    keeps_runs: bool = False
    run: Run | None = None
    watchers: tuple[Callable[[], bool], ...] = ()
    step_count: int = -1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "watchers": ()}

    def start_run(self) -> None:
        """Puts a run of the present episode in `run`. The episode must have no steps yet."""
        raise NotImplementedError

    def _end_episode(self) -> bool:
        """Tells the watchers, and returns whether to keep the next episode."""
        answers = [watcher() for watcher in self.watchers]
        return self.keeps_runs or any(answers)

    def set_render_mode(self, render_mode: str | None) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
