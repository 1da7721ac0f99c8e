"""Many games of Stacky-Block, stepped together in NumPy."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..core.address import check_number, check_option_names
from ..core.columns import Array
from ..core.env import CASE_OPTION, check_picture_size, render_in_mode
from ..core.errors import InputError, unknown
from ..core.run import Run
from ..core.runner import Runner
from .env import HEIGHT_PX, METADATA, WIDTH_PX, spec_from_keywords, view_from_keywords
from .scene import StackyScene
from .world.boards import Games
from .world.orders import key_of
from .world.rules import tables_of

_METADATA = {**METADATA, "render_modes": ["rgb_array", "depth_array"]}


class StackyVectorEnv(VectorEnv[Array, Array, Array]):
    """Gives exactly what a `SyncVectorEnv` of `StackyEnv` gives, in each of Gymnasium's autoreset modes."""

    metadata = {**_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        brief: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        camera_name: str | None = None,
        camera_id: int | None = None,
        width: int = WIDTH_PX,
        height: int = HEIGHT_PX,
        **options: Any,
    ) -> None:
        if render_mode is not None and render_mode not in _METADATA["render_modes"]:
            raise unknown("render mode", render_mode, _METADATA["render_modes"])
        if autoreset_mode not in [*AutoresetMode, *(mode.value for mode in AutoresetMode)]:
            raise unknown("autoreset mode", str(autoreset_mode), [mode.value for mode in AutoresetMode])
        self._mode, self.render_mode = AutoresetMode(autoreset_mode), render_mode
        self.metadata = {**_METADATA, "autoreset_mode": self._mode}
        self.num_envs = count = check_number("num_envs", num_envs, 1, 2**20, whole=True)
        self._scene = StackyScene(spec_from_keywords(brief, options))
        self._view, self._size_px = (
            view_from_keywords(self._scene, camera_name, camera_id),
            check_picture_size(width, height),
        )
        info, rules = self._scene.describe(), self._scene.rules
        self.single_action_space, self.single_observation_space = info.action_space, info.observation_space
        self.action_space = batch_space(info.action_space, count)
        self.observation_space = batch_space(info.observation_space, count)

        self._games = Games(rules, self._scene.setup.order, np.zeros(count, np.uint64))
        self._has_started = False
        self._is_over = np.zeros(count, bool)
        self._actions: list[list[Array]] = [[] for _ in range(count)]  # Kept only for rendering.
        # As in `Game`, spare layers take what passes the ceiling. Bytes are quicker to clear and to write.
        tables = tables_of(rules)
        self._size = 1 + rules.column_count * rules.layers
        self._cells = np.zeros((count, self._size + rules.column_count * int(tables.block_heights.max())), np.uint8)
        self._row_starts = np.arange(count) * self._cells.shape[1]
        # (cells of a block, moves): their places in a row, for a block on the floor. Small blocks repeat cells.
        volume = max(x * z * height for x, z, height in rules.sizes)
        self._move_cells = np.array(
            [
                np.resize(1 + columns + rules.column_count * np.arange(size[2])[:, None], volume)
                for size, footprints in zip(rules.sizes, tables.footprints, strict=True)
                for columns in footprints
            ]
        ).T.copy()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """An integer `seed` gives game i the seed `seed + i`. The option `reset_mask` resets only some games."""
        if CASE_OPTION in (options or {}):
            raise InputError('Only single games start from cases. Give make_vec the keyword vectorization_mode="sync".')
        check_option_names(options or {}, ("reset_mask",))
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not (self._has_started or mask.all()):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, and all true at the first reset.")
        if isinstance(seed, int | np.integer):
            seeds: list[int | None] = list(range(seed, seed + self.num_envs))
            super().reset(seed=int(seed))
        else:
            seeds = [None] * self.num_envs if seed is None else list(seed)
        if len(seeds) != self.num_envs:
            raise InputError(f"There are {len(seeds)} seeds for {self.num_envs} games. Give one each, or an integer.")
        keys = self._games.keys if self._has_started else self.np_random.integers(2**64, size=len(seeds), dtype="u8")
        fresh = [key_of(key if own is None else int(own)) for key, own in zip(keys.tolist(), seeds, strict=True)]
        self._games.restart(np.flatnonzero(mask), np.array(fresh, np.uint64)[mask])
        self._clear(np.flatnonzero(mask))
        self._has_started = True
        self._is_over[mask] = False
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        games, column_count = self._games, self._games.rules.column_count
        placements, ended = self._placements(actions), self._is_over.nonzero()[0]
        if len(ended) and self._mode is AutoresetMode.DISABLED:
            raise InputError(f"Game {ended[0]} is over. Reset it with the option reset_mask before the next step.")
        cells = self._move_cells.take(games.blocks * column_count + placements, axis=1)
        rewards, is_over, bases = games.drop(placements, ended)
        self._cells.reshape(-1)[cells + (self._row_starts + bases * np.intp(column_count))] = 1
        if self.render_mode:
            for history, placement in zip(self._actions, placements, strict=True):
                history.append(np.array(divmod(placement, games.rules.depth)))
        infos: dict[str, Any] = {}
        if self._mode is AutoresetMode.SAME_STEP:
            ended = np.flatnonzero(is_over)
            infos = self._final_infos(is_over) if len(ended) else {}
            games.restart(ended)
        else:
            rewards[ended], is_over[ended] = 0.0, False
            self._is_over = is_over.copy()
        self._clear(ended)
        return self._observe(), rewards, is_over, np.zeros(self.num_envs, bool), infos

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        images, scene = [], self._scene
        for key, actions in zip(self._games.keys.tolist(), self._actions, strict=True):
            scene.game.reset(key)
            runner = Runner(scene, Run(scene.describe().spec))
            runner.run.frames.append(scene.game.frame())
            for action in actions:
                runner.act(action)
            drawing = scene.draw(runner.run, runner.run.last_frame, self._view)
            images.append(render_in_mode(drawing, self.render_mode, self._size_px))
        return tuple(images)

    def _placements(self, actions: Any) -> Array:
        if not self._has_started:
            raise InputError("The games have not started. Call reset() first.")
        width, depth, _ = self._games.rules.grid
        try:
            values = np.asarray(actions)
        except ValueError as error:
            raise InputError(f"The actions are ragged. Give an array of shape ({self.num_envs}, 2).") from error
        if values.shape != (self.num_envs, 2) or values.dtype.kind not in "iuf":
            raise InputError(f"The actions are {values.dtype} {values.shape}. Give numbers, ({self.num_envs}, 2).")
        try:  # One call checks and converts the usual case.
            return np.ravel_multi_index((values[:, 0], values[:, 1]), (width, depth))
        except (TypeError, ValueError):
            x, z = values.T
        is_whole = values.dtype.kind != "f" or np.all(values == np.floor(values))
        if not (is_whole and values.min() >= 0 and x.max() < width and z.max() < depth):
            game = int(np.argmin(np.isin(x, range(width)) & np.isin(z, range(depth))))
            try:
                self._scene.game.placement_of(values[game])
            except InputError as error:
                raise InputError(f"Game {game}: {error}") from None
        return x.astype(np.intp, copy=False) * depth + z.astype(np.intp, copy=False)

    def _clear(self, games: Array) -> None:
        self._cells[games] = 0
        if self.render_mode:
            for game in games:
                self._actions[game] = []

    def _observe(self) -> Array:
        self._cells[:, 0] = self._games.blocks
        return self._cells[:, : self._size].astype(np.float32)

    def _final_infos(self, is_over: Array) -> dict[str, Any]:
        observations, finals = self._observe(), np.full(self.num_envs, None, object)
        for game in np.flatnonzero(is_over):
            finals[game] = observations[game].copy()
        return {"final_obs": finals, "_final_obs": is_over.copy(), "final_info": {}, "_final_info": is_over.copy()}
