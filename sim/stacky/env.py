"""Stacky-Block as a Gymnasium environment."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..core.address import SceneSpec, check_option_names
from ..core.columns import Array
from ..core.drawing import Drawing
from ..core.env import (
    CASE_OPTION,
    SceneEnv,
    case_among,
    check_picture_size,
    choose_camera,
    other_scene_error,
    plain_seed,
)
from ..core.errors import InputError, unknown
from ..core.run import Run, Step
from ..core.system.files import read_document
from ..core.view import View
from .scene import FRAME_S, StackyScene
from .simulator import SIMULATOR, resolve_brief
from .world.orders import key_of
from .world.setups import NAME, setup_of

METADATA = {"render_modes": ["human", "rgb_array", "depth_array"], "render_fps": 1 / FRAME_S}
WIDTH_PX, HEIGHT_PX = 640, 480


def spec_from_keywords(brief: str | os.PathLike[str] | None, options: dict[str, Any]) -> SceneSpec:
    given = {key: value for key, value in options.items() if value is not None}
    if brief is not None:
        return resolve_brief(Path(brief), read_document(Path(brief)), given)
    spec = SIMULATOR.resolve("random", given)
    assert spec is not None
    return spec


def view_from_keywords(scene: StackyScene, camera_name: str | None, camera_id: int | None) -> View:
    info = scene.describe()
    camera = choose_camera(camera_name, camera_id, info.cameras, info.cameras[0])
    if camera not in info.cameras:
        raise unknown("camera", camera, info.cameras)
    return dataclasses.replace(info.default_view(), camera=camera)


class StackyEnv(SceneEnv):
    """The keywords are an address's options, and `brief` is the path of a brief.

    `reset(seed=s)` deals the same blocks as the scene does for that seed. `options` may hold a `case` to start
    from, which the reset's info then names. Every other info is empty.
    """

    metadata = METADATA

    def __init__(
        self,
        *,
        brief: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
        camera_name: str | None = None,
        camera_id: int | None = None,
        width: int = WIDTH_PX,
        height: int = HEIGHT_PX,
        **options: Any,
    ) -> None:
        self.set_render_mode(render_mode)
        self._own_scene = self._scene = StackyScene(spec_from_keywords(brief, options))
        self._view, self.size_px = (
            view_from_keywords(self._scene, camera_name, camera_id),
            check_picture_size(width, height),
        )
        self._game = self._scene.game
        self._seed: int | None = None
        self._case_run: Run | None = None
        self._episode: Run | None = None  # Kept only for `run` and for rendering.
        info = self._scene.describe()
        self.action_space, self.observation_space = info.action_space, info.observation_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        if options:
            check_option_names(options, (CASE_OPTION,))
        if seed is not None:
            seed = plain_seed(seed)
            super().reset(seed=seed)
        start = None
        if options and (case := case_among(options)) is not None:
            from ..debug.retraining.starts import start_for  # Plain training need not load the debugger.

            start = start_for(self, case)
        is_kept = self._end_episode()
        game = self._own_scene.game
        if seed is None and self.step_count < 0:
            game.key = int(self.np_random.integers(2**64, dtype=np.uint64))
        game.reset(key_of(game.key if seed is None else seed))
        self.step_count, self._seed, self._episode = 0, seed, None
        self._scene = self._own_scene if start is None else StackyScene(start.run.spec)  # It has the case's order.
        self._game = self._scene.game
        self._case_run = None if start is None else start.resume(self._scene)
        if is_kept or self.render_mode:
            self.start_run()
        self.run = self._episode if is_kept else None
        if self.render_mode == "human":
            self.show(self.draw(), FRAME_S)
        return self._game.observation.copy(), {} if start is None else {CASE_OPTION: start.name}

    def check_start(self, run: Run) -> None:
        """A case may differ in its order of blocks."""
        if run.spec.simulator != NAME or setup_of(run.spec).rules != self._own_scene.rules:
            raise other_scene_error(run, self._own_scene.describe().spec.address)

    def start_run(self) -> None:
        info = self._scene.describe()
        self.run = self._episode = self._case_run or Run.starting(
            info.spec, self._seed, self._game.frame(), self._scene.checkpoint(), labels=info.labels
        )

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self.step_count < 0:
            raise InputError("The game has not started. Call reset() first.")
        game = self._game
        reward = game.drop(action)
        self.step_count += 1
        if self._episode is not None:
            column = np.array(divmod(game.last_move[1], game.rules.depth), np.int64)
            self._episode.append(Step(column, self._scene.transition(reward)))
            if self.render_mode == "human":
                self.show(self.draw(), FRAME_S)
        return game.observation.copy(), reward, game.is_over, False, {}

    def draw(self) -> Drawing:
        if self._episode is None:
            raise InputError("There is nothing to render yet. Call reset() first.")
        return self._scene.draw(self._episode, self._episode.last_frame, self._view)
