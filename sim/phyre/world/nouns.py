"""What a person would call a body, from its shape and its place."""

import math
from collections.abc import Sequence

from .bodies import Body, Polygon

_NEAR_PX = 0.5
_STOUT_ASPECT = 2.5
_UPRIGHT_ASPECT = 1.5


def pin_of(body: Body, bodies: Sequence[Body]) -> Body | None:
    """The fixed ball that a hinged beam turns on. It sits in a hole at the beam's position."""
    if not body.dynamic or body.kind != "polygon":
        return None
    pins = (other for other in bodies if other.kind == "ball" and not other.dynamic)
    return next((pin for pin in pins if math.hypot(pin.x - body.x, pin.y - body.y) < _NEAR_PX), None)


def noun(body: Body, bodies: Sequence[Body]) -> str:
    if body.kind not in ("bar", "polygon"):
        return body.kind
    left, bottom, right, top = body.bounds
    width, height, first = right - left, top - bottom, body.shapes[0]
    is_grounded = not body.dynamic and bottom < _NEAR_PX
    if body.kind == "polygon":
        if pin_of(body, bodies) is not None:
            return "beam"
        if is_grounded:
            return "ground"
        is_triangle = len(body.shapes) == 1 and isinstance(first, Polygon) and len(first.vertices) == 3
        if is_triangle:
            return "wedge"
        if body.dynamic:
            return "piece"
        return "wall" if height > _UPRIGHT_ASPECT * width else "block"
    if max(body.size, body.thickness) < _STOUT_ASPECT * min(body.size, body.thickness):
        return "crate" if body.dynamic else "block"
    if abs(math.sin(2 * body.angle)) > 0.02:
        return "plank" if body.dynamic else "ramp"
    if height > width:
        return "post" if body.dynamic else "wall"
    if body.dynamic:
        return "plank"
    return "floor" if is_grounded else "shelf"
