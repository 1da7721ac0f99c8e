"""Rigid bodies and the shapes that puzzles are made of.

Lengths are scene pixels (256 x 256, origin bottom left, y up); angles are radians, counter-clockwise.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...core.errors import InputError

SCENE_PX = 256
BAR_THICKNESS_PX = 5.12
MAX_VERTICES = 8
MIN_SIZE_PX = 1.0
MAX_SIZE_PX = 1024.0
MIN_JAR_PX = 4.0
JAR_DIAMETER_PER_HEIGHT = 1.25
_MIN_EDGE_PX = 0.5  # PHYRE would weld much closer corners together.
_STICKS_ANGLE = math.radians(77.5)

Kind = Literal["ball", "bar", "jar", "sticks", "polygon", "wall"]
Point = tuple[float, float]
# What `Body.size` measures, for the kinds that one number defines.
SIZE_NAMES = {"ball": "radius", "bar": "length", "jar": "height", "sticks": "length"}


@dataclass(frozen=True, slots=True)
class Circle:
    """A disc centred on its body's position."""

    radius: float


@dataclass(frozen=True, slots=True)
class Polygon:
    """A convex polygon, counter-clockwise, in its body's frame."""

    vertices: tuple[Point, ...]


Shape = Circle | Polygon


@dataclass(frozen=True, slots=True)
class Body:
    """One rigid body at its starting pose. Move, turn or fix it with `dataclasses.replace`."""

    kind: Kind
    x: float
    y: float
    angle: float
    dynamic: bool
    shapes: tuple[Shape, ...]
    diameter: float

    @property
    def size(self) -> float:
        """What `resized` takes: a ball's radius, a jar's height, a bar's or sticks' length, a polygon's diameter."""
        first, last = self.shapes[0], self.shapes[-1]
        if isinstance(first, Circle):
            return first.radius
        if self.kind == "bar":
            return _extent(first, 0)
        if self.kind == "jar" and isinstance(last, Polygon):
            return _extent(last, 1)
        if self.kind == "sticks":
            return math.sqrt(max(self.diameter**2 - BAR_THICKNESS_PX**2, 0.0))
        return self.diameter

    @property
    def thickness(self) -> float:
        """A bar's thickness."""
        first = self.shapes[0]
        return 2 * first.radius if isinstance(first, Circle) else _extent(first, 1)

    def resized(self, size: float) -> "Body":
        """The same body with another `size`; a bar keeps its thickness."""
        if self.kind == "bar":
            return bar(self.x, self.y, size, thickness=self.thickness, angle=self.angle, dynamic=self.dynamic)
        if self.kind in ("ball", "jar", "sticks"):
            make = {"ball": ball, "jar": jar, "sticks": standing_sticks}[self.kind]
            return make(self.x, self.y, size, angle=self.angle, dynamic=self.dynamic)
        scale = checked_size("size", size) / self.size
        shapes = tuple(
            Circle(s.radius * scale) if isinstance(s, Circle) else convex((x * scale, y * scale) for x, y in s.vertices)
            for s in self.shapes
        )
        return replace(self, shapes=shapes, diameter=self.diameter * scale)

    def to_scene(self, points: Iterable[Point]) -> tuple[Point, ...]:
        """Points of the body's frame, in the scene's."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return tuple((self.x + x * cos - y * sin, self.y + x * sin + y * cos) for x, y in points)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top in the scene."""
        points: list[Point] = []
        for shape in self.shapes:
            if isinstance(shape, Circle):
                r = shape.radius
                points += [(self.x - r, self.y - r), (self.x + r, self.y + r)]
            else:
                points += self.to_scene(shape.vertices)
        xs, ys = zip(*points, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def placed(
        self,
        *,
        left: float | None = None,
        right: float | None = None,
        bottom: float | None = None,
        top: float | None = None,
    ) -> "Body":
        """The body shifted so that the named sides of its bounds lie at the given coordinates."""
        x0, y0, x1, y1 = self.bounds
        dx = dy = 0.0
        if left is not None:
            dx = left - x0
        elif right is not None:
            dx = right - x1
        if bottom is not None:
            dy = bottom - y0
        elif top is not None:
            dy = top - y1
        return replace(self, x=self.x + dx, y=self.y + dy)

    @property
    def centre_of_mass(self) -> Point:
        """In the body's frame. Where parts overlap, the overlap counts twice."""
        parts = [area_and_centroid(shape) for shape in self.shapes]
        total = sum(area for area, _ in parts)
        return sum(a * c[0] for a, c in parts) / total, sum(a * c[1] for a, c in parts) / total


def ball(x: float, y: float, radius: float, *, angle: float = 0.0, dynamic: bool = True) -> Body:
    """A ball centred on (x, y)."""
    radius = checked_size("radius", radius)
    return make_body("ball", x, y, angle, dynamic, (Circle(radius),), 2 * radius)


def bar(
    x: float, y: float, length: float, *, angle: float = 0.0, thickness: float = BAR_THICKNESS_PX, dynamic: bool = False
) -> Body:
    """A rectangle centred on (x, y), horizontal at angle 0. Static unless told otherwise."""
    length, thickness = checked_size("length", length), checked_size("thickness", thickness)
    return make_body("bar", x, y, angle, dynamic, (_box(length, thickness),), math.hypot(length, thickness))


def jar(x: float, y: float, height: float, *, angle: float = 0.0, dynamic: bool = True) -> Body:
    """An open jar whose base plate is centred on (x, y), with its mouth up at angle 0."""
    height = checked_size("height", height, MIN_JAR_PX)
    mouth = height / 1.2
    base = 0.8 * mouth
    thickness = BAR_THICKNESS_PX * math.log(height) / math.log(0.3 * SCENE_PX)
    low, high = -thickness / 2, height - thickness / 2
    lean = math.atan2((mouth - base) / 2, height)
    inner_top = (mouth / 2 - thickness / math.cos(lean), high)
    inner_bottom = (base / 2 - thickness * math.cos(lean), low + thickness * math.sin(lean))
    right = ((mouth / 2, high), inner_top, inner_bottom, (base / 2, low))
    left = tuple((-px, py) for px, py in (right[0], *right[:0:-1]))
    shapes = (_box(base, thickness), Polygon(left), Polygon(right))
    return make_body("jar", x, y, angle, dynamic, shapes, math.hypot(0.9 * mouth, height))


def standing_sticks(x: float, y: float, length: float, *, angle: float = 0.0, dynamic: bool = True) -> Body:
    """One rigid X centred on (x, y). As in PHYRE, each stick is two thirds of `length` long."""
    length = checked_size("length", length)
    stick = _box(length * 2 / 3, BAR_THICKNESS_PX * 2 / 3)
    shapes = tuple(
        Polygon(Body("bar", 0.0, 0.0, turn, False, (stick,), 0.0).to_scene(stick.vertices))
        for turn in (-_STICKS_ANGLE, _STICKS_ANGLE)
    )
    return make_body("sticks", x, y, angle, dynamic, shapes, math.hypot(length, BAR_THICKNESS_PX))


def polygon(vertices: Sequence[Point], *, dynamic: bool = False) -> Body:
    """A convex polygon from 3 to 8 corners in the scene, in either order. Its position is its centroid."""
    outline = convex(vertices)
    _, (cx, cy) = area_and_centroid(outline)
    shape = Polygon(tuple((x - cx, y - cy) for x, y in outline.vertices))
    return make_body("polygon", cx, cy, 0.0, dynamic, (shape,))


def make_body(
    kind: Kind,
    x: float,
    y: float,
    angle: float,
    dynamic: bool,
    shapes: tuple[Shape, ...],
    diameter: float | None = None,
) -> Body:
    """A body from finished shapes. With no `diameter`, it is that of the circle around its position that holds it."""
    for name, value in (("x", x), ("y", y), ("angle", angle)):
        if not abs(value) <= MAX_SIZE_PX:
            raise InputError(f"{name} is {value}; give a number from {-MAX_SIZE_PX:g} to {MAX_SIZE_PX:g}")
    if diameter is None:
        reaches = (s.radius if isinstance(s, Circle) else max(math.hypot(*v) for v in s.vertices) for s in shapes)
        diameter = 2 * max(reaches)
    return Body(kind, float(x), float(y), float(angle), bool(dynamic), shapes, float(diameter))


def convex(vertices: Iterable[Point]) -> Polygon:
    """A checked, counter-clockwise polygon that both engines accept."""
    points = tuple((float(x), float(y)) for x, y in vertices)
    if not 3 <= len(points) <= MAX_VERTICES:
        raise InputError(f"a polygon has {len(points)} corners; give 3 to {MAX_VERTICES}")
    if not all(abs(value) <= MAX_SIZE_PX for point in points for value in point):
        raise InputError(f"a polygon's corner is too far away; keep within {MAX_SIZE_PX:g} px")
    if _cross(*points[:3]) < 0:
        points = points[::-1]
    for a, b in zip(points, points[1:] + points[:1], strict=True):
        edge = math.dist(a, b)
        if edge < _MIN_EDGE_PX:
            raise InputError(f"two corners of a polygon nearly coincide; keep them {_MIN_EDGE_PX} px apart")
        heights = sorted(_cross(a, b, c) / edge for c in points)
        if heights[0] < -1e-9 or heights[2] < 1e-3:
            raise InputError("a polygon is not convex; list its corners in order, with no dent and no three in line")
        if heights[-1] < _MIN_EDGE_PX:
            raise InputError(f"a polygon is too thin; make it at least {_MIN_EDGE_PX} px thick")
    return Polygon(points)


def area_and_centroid(shape: Shape) -> tuple[float, Point]:
    if isinstance(shape, Circle):
        return math.pi * shape.radius**2, (0.0, 0.0)
    twice_area = x = y = 0.0
    for (x0, y0), (x1, y1) in zip(shape.vertices, shape.vertices[1:] + shape.vertices[:1], strict=True):
        cross = x0 * y1 - x1 * y0
        twice_area += cross
        x += (x0 + x1) * cross
        y += (y0 + y1) * cross
    return twice_area / 2, (x / (3 * twice_area), y / (3 * twice_area))


def checked_size(name: str, value: float, least: float = MIN_SIZE_PX) -> float:
    if not least <= value <= MAX_SIZE_PX:
        raise InputError(f"{name} is {value:g}; give {least:g} to {MAX_SIZE_PX:g} px")
    return float(value)


def _box(width: float, height: float) -> Polygon:
    x, y = width / 2, height / 2
    return Polygon(((x, y), (-x, y), (-x, -y), (x, -y)))


def _extent(shape: Polygon, axis: int) -> float:
    values = [vertex[axis] for vertex in shape.vertices]
    return max(values) - min(values)


def _cross(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


WALLS = (
    make_body("wall", 128.0, -2.5, 0.0, False, (_box(256.0, 5.0),), math.hypot(256, 5)),
    make_body("wall", -2.5, 128.0, 0.0, False, (_box(5.0, 256.0),), math.hypot(256, 5)),
    make_body("wall", 128.0, 258.5, 0.0, False, (_box(256.0, 5.0),), math.hypot(256, 5)),
    make_body("wall", 258.5, 128.0, 0.0, False, (_box(5.0, 256.0),), math.hypot(256, 5)),
)
WALL_NAMES = ("floor", "left wall", "ceiling", "right wall")
