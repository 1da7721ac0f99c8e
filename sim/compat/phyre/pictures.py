"""Grids as colour pictures, top row first."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...phyre.world.bodies import SCENE_PX
from ...phyre.world.raster import PALETTE

SCENE_WIDTH = SCENE_HEIGHT = SCENE_PX
NUM_COLORS = len(PALETTE)
WAD_COLORS = np.vstack([PALETTE, (252, 223, 227)]).astype(np.uint8)
SOLVE_STATUS_COLORS = np.array([(121, 6, 4), (11, 102, 35)], np.uint8)
_BAR_PX = 5


def observations_to_uint8_rgb(
    scene: ArrayLike, user_input: Iterable[Sequence[int]] = (), is_solved: bool | None = None
) -> np.ndarray:
    """`user_input` are points to mark in red, and `is_solved` adds a bar on top. The first axis is reversed."""
    image = WAD_COLORS[np.asarray(scene)]
    for x, y in user_input:
        if 0 <= x < image.shape[1] and 0 <= y < image.shape[0]:
            image[y, x] = 255, 0, 0
    if is_solved is not None:
        bar = np.full((_BAR_PX, *image.shape[1:]), 255, np.uint8)
        bar[:, _BAR_PX:-_BAR_PX] = SOLVE_STATUS_COLORS[int(is_solved)]
        image = np.concatenate([image, bar])
    return np.ascontiguousarray(image[::-1])


def observations_to_float_rgb(
    scene: ArrayLike, user_input: Iterable[Sequence[int]] = (), is_solved: bool | None = None
) -> np.ndarray:
    return observations_to_uint8_rgb(scene, user_input, is_solved) / 255


def save_observation_series_to_gif(
    batched_observation_series: Sequence[Sequence[ArrayLike]],
    fpath: str | os.PathLike[str],
    solved_states: Sequence[bool] | None = None,
) -> None:
    """Plays several series of grids side by side. One that ends early stays on its last grid."""
    from PIL import Image  # Slow to import, and few scripts save a GIF.

    lengths = [len(series) for series in batched_observation_series]
    if not lengths or not min(lengths):
        raise InputError("There is a series with no grids, or no series. Give each simulation's images.")
    verdicts = [None] * len(lengths) if solved_states is None else solved_states

    def picture(frame: int) -> Image.Image:
        grids = (series[min(frame, len(series) - 1)] for series in batched_observation_series)
        tiles = [observations_to_uint8_rgb(grid, (), verdict) for grid, verdict in zip(grids, verdicts, strict=True)]
        return Image.fromarray(np.hstack(tiles))

    picture(0).save(fpath, "GIF", save_all=True, append_images=map(picture, range(1, max(lengths))))
