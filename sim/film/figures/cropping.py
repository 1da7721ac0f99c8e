"""Cutting the idle margins off 3D scenes. A film's camera leaves room to move in, which a page cannot spare."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing3D, Lines, Solids
from ...core.drawing.framing import corners_of
from ...core.drawing.projection import Projection
from ..page import Box, Page

_MARGIN = 0.03  # Of the longer side.
_ASPECT_LIMITS = (0.55, 4.0)


class Crop(NamedTuple):
    """A part of a picture: its middle and its size, in that picture's pixels."""

    center_px: Array
    size_px: Array

    @property
    def aspect(self) -> float:
        return float(np.clip(self.size_px[0] / self.size_px[1], *_ASPECT_LIMITS))


def common_crop(scenes: Sequence[Page]) -> Crop | None:
    """The part that holds all that some scenes of one size show. None if they show nothing, or not all are 3D.

    A line that runs out of the picture, such as the ground's, does not count.
    """
    parts = [np.empty((0, 2))]
    for scene in scenes:
        if not isinstance(scene.ground, Drawing3D) or not scene.ground.camera.can_orbit:
            return None
        size_px = np.array(scene.box[2:])
        projection = Projection(scene.ground, scene.box[2:], scene.orbit)
        for item in scene.ground.items:
            if isinstance(item, Solids):
                parts.append(projection.to_pixel(corners_of(item)).reshape(-1, 2).clip(0, size_px))
            elif isinstance(item, Lines):
                points = projection.to_pixel(item.points_world).reshape(-1, 2)
                if np.all((points >= 0) & (points <= size_px)):
                    parts.append(points)
    points = np.concatenate(parts)
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points) or not np.ptp(points, axis=0).all():
        return None
    low, high = points.min(axis=0), points.max(axis=0)
    return Crop((low + high) / 2, high - low + 2 * _MARGIN * (high - low).max())


def cropped_to(scene: Page, crop: Crop, size_px: tuple[int, int]) -> Page:
    """Fills a picture of another size with a part of a 3D scene, through a longer lens."""
    assert isinstance(scene.ground, Drawing3D)
    projection = Projection(scene.ground, scene.box[2:], scene.orbit)
    focal_px = projection.focal_px * float(np.min(size_px / crop.size_px))
    fovy_deg = math.degrees(2 * math.atan(size_px[1] / 2 / focal_px))
    camera = dataclasses.replace(scene.ground.camera, fovy_deg=fovy_deg, min_aspect=0.0)
    aside_px = (crop.center_px - np.divide(scene.box[2:], 2)) * (1, -1)
    x, y, z = (scene.orbit.pan_world + aside_px @ projection.view_from_world[:2] * projection.world_per_px).tolist()
    return dataclasses.replace(
        scene,
        box=Box(0, 0, *size_px),
        ground=dataclasses.replace(scene.ground, camera=camera),
        orbit=dataclasses.replace(scene.orbit, pan_world=(x, y, z)),
    )
