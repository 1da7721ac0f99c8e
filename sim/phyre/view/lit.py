"""A puzzle in the studio look: bodies with bevelled edges, on a board that the renderer lights."""

from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Board, Color, Discs, Drawing2D, Item2D, Lines, Polygons, Role
from ...core.view import View
from ..world.attempt import pick_ids
from ..world.bodies import SCENE_PX, WALLS, Body, Circle
from ..world.nouns import pin_of
from ..world.task import RED, Task
from . import look
from .palette import BOUNDS, FLAT, lit_palette

_BOARD = Board((BOUNDS,), depth_world=15.0)
_FRAMED = (-10.0, -16.0, SCENE_PX + 10.0, SCENE_PX + 9.0)  # With the frame, and some floor in front.
_NIGHT_WALL: Color = (0.4, 0.455, 0.575, 1.0)
_DAY_WALL: Color = (0.97, 0.97, 0.975, 1.0)
_TO_LIGHT = complex(-0.5, 0.87)
_BEVEL_PX = 2.0
_ON_EDGE_PX = 0.01
_WEDGE_RAD = np.linspace(-0.4, 0.4, 7)
_WEDGE_COLOUR = (1.0, 1.0, 1.0, 0.26)


def is_lit(view: View) -> bool:
    """Whether a view has the board. The agent's grid and PHYRE's flat colours are the same in every look."""
    return view.look == "studio" and not view.opacity(FLAT) and not view.opacity("grid")


def on_board(items: Sequence[Item2D], caption: str, view: View) -> Drawing2D:
    """The drawing of items on the board."""
    wall = _NIGHT_WALL if view.is_dark else _DAY_WALL
    return Drawing2D(tuple(items), _FRAMED, wall, view.backdrop, caption, board=_BOARD)


def inks(colours: Array, view: View) -> Array:
    """The colours for thin lines, which must be pale to show on a dark wall."""
    return np.minimum(colours + (0.36, 0.36, 0.36, 0.0), 1.0) if view.is_dark else colours  # noqa: RUF005 - Arrays.


def body_columns(task: Task) -> tuple[Array, Array, Array, Array, Array]:
    """Gives the moving bodies' pick ids, and each body's starting pose, colour class, whether it moves, and radius.

    All but the radii have rows for the player's balls too. A body that is no ball has radius 0.
    """
    ids = np.array(pick_ids(task))
    slots = len(ids) - len(task.moving)
    return (
        ids,
        np.array([(b.x, b.y, b.angle) for b in task.bodies] + [(0.0, 0.0, 0.0)] * slots),
        np.array(task.colours + (RED,) * slots),
        np.array([b.dynamic for b in task.bodies] + [True] * slots),
        np.array([b.size if b.kind == "ball" else 0.0 for b in task.bodies]),
    )


class LitBodies:
    """Draws the bodies of one task. It holds their shapes as complex numbers, in their own frames."""

    def __init__(self, task: Task) -> None:
        self._ids, self._start, self._classes, self._is_dynamic, self._radii_px = body_columns(task)
        shown = {index: _parts_of(body) for index, body in enumerate(task.bodies) if index >= len(WALLS)}
        parts = [(index, part) for index, own in shown.items() for part in own]
        most = max((len(part) for _, part in parts), default=4)
        self._part_owners = np.array([index for index, _ in parts], int)
        padded = [np.pad(part, ((0, most - len(part)), (0, 0)), mode="edge") for _, part in parts]
        self._parts = np.reshape(padded, (-1, most, 2)) @ (1, 1j)
        rims = [(index, segment) for index, own in shown.items() for segment in look.rim_of_parts(own)]
        self._rim_owners = np.array([index for index, _ in rims], int)
        self._rims = np.reshape([segment for _, segment in rims], (-1, 2, 2)) @ (1, 1j)
        self._pivots = np.array([(pin.x, pin.y) for body in task.bodies if (pin := pin_of(body, task.bodies))])

    def items(self, poses: Array, ball_radii_px: Array, view: View) -> list[Item2D]:
        """The bodies at one frame's poses. Pick ids are body indices."""
        every = self._start.copy()
        every[self._ids] = poses
        radii_px = np.concatenate([self._radii_px, ball_radii_px])
        colours = lit_palette(view.colour_blind, is_dark=view.is_dark)[self._classes]
        items: list[Item2D] = []
        for is_dynamic in (False, True):
            role: Role = "body" if is_dynamic else "scenery"
            is_chosen = self._is_dynamic == is_dynamic
            parts, rims = is_chosen[self._part_owners], is_chosen[self._rim_owners]
            if parts.any():
                owners = self._part_owners[parts]
                faces = Polygons(_placed(self._parts[parts], every[owners]), colours[owners], owners, role)
                owners = self._rim_owners[rims]
                segments = _placed(self._rims[rims], every[owners])
                bevels = _bevel_colours(segments, colours[owners])
                if is_dynamic:
                    items += [faces, Lines(segments, bevels, _BEVEL_PX)]
                else:  # Fixed bodies overlap. Their faces hide the inner half of each line, and so the seams.
                    items += [Lines(segments, bevels, 1.8 * _BEVEL_PX), faces]
            balls = np.flatnonzero(is_chosen & (radii_px > 0))
            if len(balls):
                items.append(Discs(every[balls, :2], radii_px[balls], colours[balls], balls, role))
            if len(balls) and is_dynamic:
                items.append(_wedges(every[balls], radii_px[balls]))
        if len(self._pivots):
            items.append(look.bolts(self._pivots))
        return items


def _parts_of(body: Body) -> list[Array]:
    """A body's convex polygons, in its own frame. Official tasks have fixed bars that end far outside the scene."""
    parts = [np.array(shape.vertices, float) for shape in body.shapes if not isinstance(shape, Circle)]
    if body.dynamic:
        return parts
    pose = np.array([(body.x, body.y, body.angle)])
    for axis, edge_px, inwards in ((0, 0, 1), (1, 0, 1), (0, SCENE_PX, -1), (1, SCENE_PX, -1)):
        depths = [inwards * (_placed(part[None] @ (1, 1j), pose)[0, :, axis] - edge_px) for part in parts]
        parts = [_cut(part, own) for part, own in zip(parts, depths, strict=True) if own.max() > _ON_EDGE_PX]
    return parts


def _cut(corners: Array, depths: Array) -> Array:
    """The part of a convex polygon that lies inside a line. `depths` say how far inside each corner is."""
    depths = np.where(np.abs(depths) > _ON_EDGE_PX, depths, 0.0)
    kept = []
    for here in range(len(corners)):
        after = (here + 1) % len(corners)
        if depths[here] >= 0:
            kept.append(corners[here])
        if depths[here] * depths[after] < 0:
            share = depths[here] / (depths[here] - depths[after])
            kept.append(corners[here] + share * (corners[after] - corners[here]))
    return np.array(kept)


def _placed(points: Array, poses: Array) -> Array:
    """(n, k, 2) corners from (n, k) complex ones, each row at its own pose."""
    turned = points * np.exp(1j * poses[:, 2:])
    return np.stack([np.real(turned), np.imag(turned)], axis=-1) + poses[:, None, :2]


def _bevel_colours(segments: Array, colours: Array) -> Array:
    """Paler for the edges that face the light, and darker for those that face away. Segments run anticlockwise."""
    along = (segments[:, 1] - segments[:, 0]) @ (1, 1j)
    facing = (-1j * along * _TO_LIGHT.conjugate()).real[:, None] / np.abs(along)[:, None]
    paler = colours + (1 - colours) * 0.42 * np.maximum(facing + 0.15, 0.0)
    return paler * (1 - np.maximum(-facing, 0.0) * (0.3, 0.3, 0.27, 0.0))


def _wedges(poses: Array, radii_px: Array) -> Polygons:
    """Two pale wedges on each ball, which show its spin. Its shading shows through them."""
    wedge = np.concatenate([[0.0], 0.995 * np.exp(1j * _WEDGE_RAD)])
    corners = _placed(np.outer(np.concatenate([radii_px, -radii_px]), wedge), np.tile(poses, (2, 1)))
    return Polygons(corners, np.tile(_WEDGE_COLOUR, (len(corners), 1)), role="overlay")
