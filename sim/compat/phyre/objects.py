"""The result of an attempt, its objects' features, and the way from features back to a grid."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...phyre.world import bodies
from ...phyre.world.bodies import BAR_THICKNESS_PX, SCENE_PX, Body
from ...phyre.world.raster import paint_bodies
from ..lacking import NamesWhatItLacks

_SHAPES = ("BALL", "BAR", "JAR", "STANDINGSTICKS")
_COLORS = ("RED", "GREEN", "BLUE", "PURPLE", "GRAY", "BLACK")
_KIND, _COLOR = slice(4, 8), slice(8, 14)


def _checked(features: ArrayLike, axes: str) -> np.ndarray:
    array = np.asarray(features)
    if array.ndim != axes.count(",") + 1 or array.shape[-1] != 14:
        raise InputError(f"The features have the shape {array.shape}. Give ({axes}).")
    return array


class FeaturizedObjects(NamesWhatItLacks):
    # Private by their names, but scripts read them to find their way in the features.
    _NUM_FEATURES = 14
    _X_INDEX, _Y_INDEX, _ANGLE_INDEX, _DIAMETER_INDEX = range(4)
    _STATE_START_INDEX, _STATE_END_INDEX = 0, 3
    _SHAPE_START_INDEX, _SHAPE_END_INDEX = _KIND.start, _KIND.stop
    _COLOR_START_INDEX, _COLOR_END_INDEX = _COLOR.start, _COLOR.stop

    def __init__(self, featurized_objects: ArrayLike) -> None:
        self.features = features = _checked(featurized_objects, "frames, objects, 14")
        self.xs, self.ys, self.angles = features[..., 0], features[..., 1], features[..., 2]
        self.states, self.diameters = features[..., :3], features[0, :, 3]
        self.shapes_one_hot, self.colors_one_hot = features[0, :, _KIND], features[0, :, _COLOR]

    @property
    def shapes(self) -> list[str]:
        return [_SHAPES[index] for index in self.shapes_one_hot.argmax(axis=1)]

    @property
    def colors(self) -> list[str]:
        return [_COLORS[index] for index in self.colors_one_hot.argmax(axis=1)]

    @property
    def num_objects(self) -> int:
        return self.features.shape[1]

    @property
    def num_user_inputs(self) -> int:
        return self.colors.count("RED")

    @property
    def num_scene_objects(self) -> int:
        return self.num_objects - self.num_user_inputs


class Simulation(NamesWhatItLacks):
    def __init__(
        self, *, status: Any = None, images: np.ndarray | None = None, featurized_objects: np.ndarray | None = None
    ) -> None:
        self.status, self.images = status, images
        self.featurized_objects = None if featurized_objects is None else FeaturizedObjects(featurized_objects)


@lru_cache(maxsize=1024)
def _body(shape: str, diameter_px: float) -> Body:
    length = math.sqrt(max(diameter_px**2 - BAR_THICKNESS_PX**2, 0.0))
    if shape == "BALL":
        return bodies.ball(0.0, 0.0, diameter_px / 2)
    if shape == "JAR":
        return bodies.jar(0.0, 0.0, diameter_px / 1.25)
    return bodies.bar(0.0, 0.0, length) if shape == "BAR" else bodies.standing_sticks(0.0, 0.0, length)


def _bodies_and_offsets(features: np.ndarray) -> tuple[list[Body], np.ndarray]:
    """Also, for each frame and body, from its stored position to its centre of mass in pixels. Only jars have one."""
    shapes = FeaturizedObjects(features).shapes
    made = [_body(shape, size * SCENE_PX) for shape, size in zip(shapes, features[0, :, 3].tolist(), strict=True)]
    heights = np.array([body.centre_of_mass[1] if body.kind == "jar" else 0.0 for body in made])
    angles = features[..., 2].astype(float) * math.tau
    return made, np.stack([-heights * np.sin(angles), heights * np.cos(angles)], axis=-1)


def finalize_featurized_objects(featurized_objects: ArrayLike) -> np.ndarray:
    """A copy in which each jar's position, given at its base, is that of its centre of mass."""
    features = _checked(featurized_objects, "frames, objects, 14").copy()
    features[..., :2] += _bodies_and_offsets(features)[1] / SCENE_PX
    return features


def featurized_objects_vector_to_raster(featurized_objects: ArrayLike) -> np.ndarray:
    """The int64 grid of one frame's features."""
    features = _checked(featurized_objects, "objects, 14")
    if not np.isfinite(features).all():
        raise InputError("The features hold NaN or infinity. Give finite numbers.")
    made, offsets = _bodies_and_offsets(features[None])
    poses = features[:, :3] * (SCENE_PX, SCENE_PX, math.tau)
    poses[:, :2] -= offsets[0]
    colours = 1 + features[:, _COLOR].argmax(axis=1)
    return paint_bodies(made, poses, colours).astype(np.int64)
