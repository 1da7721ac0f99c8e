"""A model's ground plane as a `Floor`. MuJoCo's planes have no edge, so it grows to stay under the robot."""

import dataclasses
import functools
import math

import numpy as np

from ..core.columns import Array
from ..core.drawing import Color, Floor
from ..core.drawing.shapes import with_alpha
from ..core.drawing.surfaces import Texture
from .appearance import DEFAULT_RGBA
from .motion import Motion
from .outfit import BodyShape

_SLATE: tuple[Color, Color] = ((0.30, 0.37, 0.46, 1.0), (0.345, 0.42, 0.515, 1.0))
_HARSH_CONTRAST = 0.3  # Gymnasium's black and white squares spread their brightness by 0.46, and hide every overlay.
_LIT_RADII = 3.0  # How far the studio's light reaches around a robot that travels.
_HORIZON_RADII = 60.0
_GROWTH = 3  # An odd factor keeps a texture's pattern where it was.


def round_length_m(length_m: float) -> float:
    """The nearest of ..., 0.1, 0.25, 0.5, 1, 2.5, ..., by ratio."""
    decade_m = 10.0 ** math.floor(math.log10(length_m))
    return min((decade_m * factor for factor in (1, 2.5, 5, 10)), key=lambda each: abs(math.log(each / length_m)))


def own_floor(ground: BodyShape, motion: Motion, *, square_m: float, robot_travels: bool) -> Floor:
    """The ground in the model's own colour or texture. One without a texture gets faint squares, which show motion."""
    center_x, center_y, height_m = np.asarray(ground.position_body).tolist()
    half_sizes_m, material = np.array(ground.half_sizes_m, float)[:2], ground.material
    color = with_alpha(ground.color, 1.0)
    colors = (color, with_alpha(np.multiply(color, 0.94), 1.0))
    margin_m = 0.0
    if material is not None and _is_harsh(material.texture):
        colors, material = _SLATE, None
        margin_m = _HORIZON_RADII * motion.radius_m
    elif material is None and color == DEFAULT_RGBA:  # A robot that was given no colour either would vanish on it.
        colors = _SLATE
    growth = np.ones(2)
    if robot_travels:
        needed_m = np.abs(motion.centers_world[:, :2] - (center_x, center_y)).max(axis=0) + margin_m
        growth = _GROWTH ** np.ceil(np.log(np.maximum(needed_m / half_sizes_m, 1.0)) / math.log(_GROWTH))
    if material is not None and not material.is_uniform:
        along_x, along_y = (growth * material.repeats).tolist()
        material = dataclasses.replace(material, repeats=(along_x, along_y))
    half_x_m, half_y_m = (growth * half_sizes_m).tolist()
    return Floor(
        half_x_m,
        square_m=square_m,
        colors=colors,
        center_world=(center_x, center_y),
        height_m=height_m,
        half_size_y_m=half_y_m,
        material=material,
    )


def stage_floor(ground: BodyShape, motion: Motion, *, square_m: float, followed_world: Array | None) -> Floor:
    """The ground in a film's look, whose light lies around the point that is followed, or else on all the action."""
    if followed_world is None:
        center_world = motion.bounds_world.mean(axis=0)
        half_size_m = 0.7 * float(np.ptp(motion.bounds_world, axis=0).max())
    else:
        center_world, half_size_m = followed_world, _LIT_RADII * motion.radius_m
    return Floor(
        max(half_size_m, square_m),
        square_m=square_m,
        colors=_SLATE,
        center_world=(float(center_world[0]), float(center_world[1])),
        height_m=float(np.asarray(ground.position_body)[2]),
    )


@functools.lru_cache(maxsize=16)
def _is_harsh(texture: Texture) -> bool:
    """Whether a texture is close to black and white."""
    return bool(texture.pixels.mean(axis=-1).std() > 255 * _HARSH_CONTRAST)
