"""What our Gymnasium environments share."""

from typing import Any

import gymnasium

from .errors import unknown
from .run import Run


class SceneEnv(gymnasium.Env[Any, Any]):
    """An environment that can keep its episode as a run.

    While `keeps_runs` is set, `reset` puts a new run in `run` and `step` extends it, exactly as a `Runner` would. A run
    from an unseeded reset has no seed, and is restored from its checkpoint at frame 0. `Record` sets the flag; without
    it an environment does none of that work.
    """

    keeps_runs: bool = False
    run: Run | None = None

    def set_render_mode(self, render_mode: str | None) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
