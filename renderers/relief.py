"""The depth of a flat drawing on a `Board`, as the picture shows it. It needs no GL.

The eye is in front of the picture and above it, and the picture lies in the plane of the shapes' fronts. So those stay
where `Projection` puts them, and all that is behind them shrinks towards the point opposite the eye.
"""

from dataclasses import replace

import numpy as np

from ..sim.core.columns import Array
from ..sim.core.drawing import Board, Discs, Drawing2D, Item2D, Polygons
from ..sim.core.drawing.projection import Projection

SHADOW_SLANT = np.array([0.42, -0.58])  # How far a shadow moves for each unit of depth. The light is at the top left.
SHADOW_TINT = (0.56, 0.58, 0.66)  # What a shadow leaves of a dark wall's colour.
_EYE_DISTANCE = 1.05  # In the picture's longer sides.
_EYE_RISE = 0.3  # In distances.
_RAIL_WIDTH = 0.2  # In depths.
_SKY = np.array([0.6, 0.62, 0.68])  # The light on a side that the sun does not reach.
_SHEEN = np.array([0.14, 0.155, 0.19])  # What a lit side mirrors, whatever its colour.
_BALL_RINGS = 14
_EVEN_LIGHT = (0.87, 0.88, 0.9, 1.0)  # About the mean of the pool of light on the wall.


def is_solid(item: Discs | Polygons) -> bool:
    """Whether a board gives these shapes depth."""
    return item.role != "overlay"


class Relief:
    """The solids of a drawing, with the frames of its board.

    Attributes:
        eye_world: The point of the fronts' plane that is opposite the eye.
        wall_scale: The size at which the wall shows, where the fronts show at 1.
        frames: The rails around the play areas.
        prisms, balls: All solids, by kind. Each has a row of colour.
    """

    def __init__(self, drawing: Drawing2D, board: Board, projection: Projection) -> None:
        self.depth_world, self.floor_y_world = board.depth_world, min(rect[1] for rect in board.rects_world)
        self.distance_world = _EYE_DISTANCE * max(projection.size_px) * projection.world_per_px
        self.eye_world = np.add(projection.eye_world[:2], (0.0, _EYE_RISE * self.distance_world))
        self.wall_scale = self.distance_world / (self.distance_world + self.depth_world)
        self.frames = _frames(board, drawing, self.floor_y_world)
        polygons = [item for item in drawing.items if isinstance(item, Polygons) and is_solid(item)]
        self.prisms = [self.frames]
        for item in polygons:
            if count := len(item.vertices_world):
                self.prisms.append(Polygons(np.asarray(item.vertices_world), np.broadcast_to(item.colors, (count, 4))))
        rows = [np.empty((0, 7))]
        for item in drawing.items:
            if isinstance(item, Discs) and is_solid(item) and (count := len(item.centers_world)):
                radii, colors = np.broadcast_to(item.radii_world, count), np.broadcast_to(item.colors, (count, 4))
                rows.append(np.column_stack([item.centers_world, radii, colors]))
        table = np.concatenate(rows)
        self.balls = Discs(table[:, :2], table[:, 2], table[:, 3:])

    def on_wall(self, points_world: Array) -> Array:
        """Where points of the wall show, in the plane of the fronts."""
        return self.eye_world + (points_world - self.eye_world) * self.wall_scale

    def sides(self) -> Polygons:
        """The prisms' sides that face the eye, lit. Each has its two front corners first."""
        starts, ends, normals, colors = map(np.concatenate, zip(*map(_edges, self.prisms), strict=True))
        is_seen = ((self.eye_world - starts) * normals).sum(axis=1) > 0
        starts, ends, normals, colors = starts[is_seen], ends[is_seen], normals[is_seen], colors[is_seen]
        sun = np.maximum(normals @ -SHADOW_SLANT, 0.0)[:, None] / np.linalg.norm(SHADOW_SLANT)
        colors[:, :3] = np.minimum(colors[:, :3] * (_SKY + 0.36 * sun) + _SHEEN * np.sqrt(sun), 1.0)
        return Polygons(np.stack([starts, ends, self.on_wall(ends), self.on_wall(starts)], axis=1), colors)


def _edges(prisms: Polygons) -> tuple[Array, Array, Array, Array]:
    """The start, the end, the outward normal and the colour of each edge. One with no length has no normal."""
    starts = prisms.vertices_world
    ends = np.roll(starts, -1, axis=1)
    normals = (ends - starts)[..., ::-1] * (1, -1)
    normals = normals * np.sign(((starts - starts.mean(axis=1, keepdims=True)) * normals).sum(axis=2, keepdims=True))
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-12)
    colors = np.repeat(prisms.colors, starts.shape[1], axis=0).astype(float)
    return starts.reshape(-1, 2), ends.reshape(-1, 2), normals.reshape(-1, 2), colors


def _frames(board: Board, drawing: Drawing2D, floor_y_world: float) -> Polygons:
    """Rails just outside each play area, in about the wall's colour. One that stands on the floor needs none below."""
    width, rails = _RAIL_WIDTH * board.depth_world, []
    for left, bottom, right, top in board.rects_world:
        rails += [(left - width, bottom, left, top), (right, bottom, right + width, top)]
        rails.append((left - width, top, right + width, top + width))
        if bottom > floor_y_world:
            rails.append((left - width, bottom - width, right + width, bottom))
    corners = np.array(rails)[:, [(0, 1), (2, 1), (2, 3), (0, 3)]]
    color = np.append(0.62 * np.array(drawing.background[:3]) + (0.17, 0.19, 0.24), 1.0)
    return Polygons(corners, np.tile(color, (len(corners), 1)), role="scenery")


def flattened(drawing: Drawing2D, board: Board, projection: Projection) -> Drawing2D:
    """The drawing with plain shapes in place of its board: the light is even, and the shadows are hard.

    Its `background` is for the whole picture.
    """
    relief = Relief(drawing, board, projection)
    wall = np.array([*drawing.background[:3], 1.0]) * _EVEN_LIGHT
    items: list[Item2D] = []
    if drawing.surround[3]:
        shade = wall * (*np.sqrt(SHADOW_TINT), 1.0)
        offset = SHADOW_SLANT * relief.depth_world
        for prisms in relief.prisms:
            starts, ends, normals, colors = _edges(prisms)
            is_kept = (normals @ offset > 0) & (colors[:, 3] > 0.5)
            swept = np.stack([starts, ends, ends + offset, starts + offset], axis=1)[is_kept]
            for corners in (swept, prisms.vertices_world[prisms.colors[:, 3] > 0.5]):
                items.append(Polygons(relief.on_wall(corners), shade))
        is_kept = relief.balls.colors[:, 3] > 0.5
        centers = relief.on_wall(relief.balls.centers_world[is_kept] + offset)
        items.append(Discs(centers, relief.balls.radii_world[is_kept] * relief.wall_scale, shade))
        left, bottom = projection.eye_world[:2] - np.multiply(projection.size_px, projection.world_per_px)
        right, top = 2 * projection.eye_world[0] - left, relief.on_wall(np.array([0.0, relief.floor_y_world]))[1]
        floor = np.array([[(left, min(bottom, top)), (right, min(bottom, top)), (right, top), (left, top)]])
        items.append(Polygons(floor, wall * (1.07, 1.07, 1.07, 1.0)))
    sides = relief.sides()
    # With no depth test, a side that stands on another must come after it. Its far end is nearer to the eye.
    order = np.argsort(-np.linalg.norm(sides.vertices_world[:, :2] - relief.eye_world, axis=2).max(axis=1))
    items += [Polygons(sides.vertices_world[order], sides.colors[order]), relief.frames]
    for item in drawing.items:
        items.append(_ringed(item) if isinstance(item, Discs) and is_solid(item) else item)
    background = tuple(wall.tolist()) if drawing.surround[3] else drawing.surround
    return replace(drawing, items=tuple(items), background=background, board=None)


def _ringed(balls: Discs) -> Discs:
    """Each opaque ball as discs that get smaller and paler towards the light."""
    count = len(balls.centers_world)
    radii, colors = np.broadcast_to(balls.radii_world, count), np.broadcast_to(balls.colors, (count, 4))
    shares = np.linspace(0.0, 0.9, _BALL_RINGS)[:, None]
    centers = balls.centers_world[:, None] - 0.62 * radii[:, None, None] * shares * SHADOW_SLANT
    rings = np.repeat(colors[:, None], _BALL_RINGS, axis=1).astype(float)
    rings[..., :3] = np.minimum(rings[..., :3] * (0.74 + 0.36 * np.sqrt(shares)) + 0.16 * shares**3, 1.0)
    is_kept = (colors[:, 3:] == 1) | (shares.T == 0)
    return replace(
        balls,
        centers_world=centers[is_kept],
        radii_world=(radii[:, None] * (1 - shares.T))[is_kept],
        colors=rings[is_kept],
        pick_ids=None,
    )
