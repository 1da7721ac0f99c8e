"""Puzzle files: a task as small, versioned JSON that a person can edit. Recordings embed the same form."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct, field

from ...core.errors import InputError, at_place
from ...core.system.documents import Number, Schema, checked, shown, write_document
from ...core.system.files import check_format, read_document
from ..world import bodies as make
from ..world.bodies import BAR_THICKNESS_PX, SIZE_NAMES, WALLS, Body, Circle, Shape
from ..world.task import Engine, Task, Tier

FORMAT = "playhead-puzzle"
VERSION = 1

_Corners = list[Annotated[list[Number], Meta(min_length=2, max_length=2, description="[x, y]")]]


class _Puzzle(Schema):
    format: str
    version: int
    bodies: list[dict]
    goal: list
    id: str = ""
    title: str = ""
    hint: str = ""
    tier: Tier = "ball"
    engine: Engine = "pymunk"
    solution: list[Number] = field(default_factory=list)


class _AnyBody(Struct):
    kind: Literal["ball", "bar", "jar", "sticks", "polygon"]
    dynamic: bool = False


class _PlacedBody(_AnyBody, kw_only=True, forbid_unknown_fields=True):
    x: Number
    y: Number
    angle: Number = 0.0
    degrees: Number = 0.0


class _ShapedBody(_PlacedBody, kw_only=True):
    shapes: list[dict]
    diameter: Number = 0.0


class _PolygonBody(_AnyBody, kw_only=True, forbid_unknown_fields=True):
    vertices: _Corners


class _Circle(Schema):
    radius: Number


class _Polygon(Schema):
    vertices: _Corners


_MAKERS = {"ball": make.ball, "bar": make.bar, "jar": make.jar, "sticks": make.standing_sticks}
# The short form of each kind has its maker's keywords for the size.
_SIZE_FIELDS: dict[str, list[Any]] = {kind: [(name, Number)] for kind, name in SIZE_NAMES.items()}
_SIZE_FIELDS["bar"].append(("thickness", Number, BAR_THICKNESS_PX))
_SHORT_FORMS: dict[str, Any] = {
    kind: defstruct(kind, fields, bases=(_PlacedBody,), kw_only=True) for kind, fields in _SIZE_FIELDS.items()
}


def to_json(task: Task) -> dict[str, Any]:
    """Plain data from which `from_json` makes an equal task."""
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION, "id": task.id}
    data |= {key: text for key, text in (("title", task.title), ("hint", task.hint)) if text}
    data |= {"tier": task.tier, "engine": task.engine, "goal": [index - len(WALLS) for index in task.goal]}
    if task.solution is not None:
        data["solution"] = [float(value) for value in task.solution]
    return data | {"bodies": [_body_to_json(body) for body in task.bodies[len(WALLS) :]]}


def _body_to_json(body: Body) -> dict[str, Any]:
    data: dict[str, Any] = {"kind": body.kind, "x": float(body.x), "y": float(body.y)}
    if body.angle:
        degrees = round(math.degrees(body.angle), 6)
        data |= {"degrees": degrees} if math.radians(degrees) == body.angle else {"angle": float(body.angle)}
    data["dynamic"] = body.dynamic
    # The short form, wherever it gives back the very same body.
    for size in (round(body.size, 6), body.size) if body.kind in SIZE_NAMES else ():
        short = data | {SIZE_NAMES[body.kind]: size}
        if body.kind == "bar" and body.thickness != BAR_THICKNESS_PX:
            short["thickness"] = body.thickness
        try:
            if _body(short) == body:
                return short
        except InputError:
            break
    shapes = [
        {"radius": s.radius} if isinstance(s, Circle) else {"vertices": [list(v) for v in s.vertices]}
        for s in body.shapes
    ]
    return data | {"diameter": body.diameter, "shapes": shapes}


def from_json(data: Any, source: str = "puzzle", default_id: str = "puzzle") -> Task:
    """The task that `data` describes. A mistake is reported with `source` and its place."""
    check_format(data if isinstance(data, dict) else {}, FORMAT, VERSION, source)
    with at_place(source):
        puzzle, bodies = checked(data, _Puzzle), []
        for index, entry in enumerate(puzzle.bodies):
            with at_place(f"bodies[{index}]"):
                bodies.append(_body(entry))
        goal = puzzle.goal
        if len(goal) != 2 or not all(type(index) is int and 0 <= index < len(bodies) for index in goal):
            raise InputError(f'"goal" is {shown(goal)}; give two places in "bodies", from 0 to {len(bodies) - 1}')
        return Task.build(
            data.get("id", default_id),
            bodies,
            (goal[0], goal[1]),
            tier=puzzle.tier,
            engine=puzzle.engine,
            title=puzzle.title,
            hint=puzzle.hint,
            solution=tuple(puzzle.solution) if "solution" in data else None,
        )


def _body(data: dict[str, Any]) -> Body:
    kind = checked(data, _AnyBody).kind
    dynamic = data.get("dynamic", kind not in ("bar", "polygon"))
    if kind == "polygon" and "shapes" not in data:
        return make.polygon([(x, y) for x, y in checked(data, _PolygonBody).vertices], dynamic=dynamic)
    body = checked(data, _ShapedBody if "shapes" in data else _SHORT_FORMS[kind])
    if "angle" in data and "degrees" in data:
        raise InputError('both "angle" and "degrees" are given; keep one')
    angle = math.radians(body.degrees) if "degrees" in data else body.angle
    if "shapes" not in data:
        sizes = {name: getattr(body, name) for name, *_ in _SIZE_FIELDS[kind]}
        return _MAKERS[kind](body.x, body.y, angle=angle, dynamic=dynamic, **sizes)
    shapes = []
    for index, entry in enumerate(body.shapes):
        with at_place(f"shapes[{index}]"):
            shapes.append(_shape(entry))
    if kind == "ball" and [type(shape) for shape in shapes] != [Circle]:
        raise InputError('a ball is one shape with a "radius"; use kind "polygon" for anything else')
    if kind != "ball" and not (1 <= len(shapes) <= 16 and not any(isinstance(s, Circle) for s in shapes)):
        raise InputError(f'a {kind} is 1 to 16 shapes with "vertices"; use kind "ball" for a circle')
    if "diameter" in data and not 0 < body.diameter < 4 * make.MAX_SIZE_PX:
        raise InputError(f'"diameter" is {body.diameter:g}; give the width in pixels, or leave it out')
    return make.make_body(kind, body.x, body.y, angle, dynamic, tuple(shapes), body.diameter or None)


def _shape(data: dict[str, Any]) -> Shape:
    if "radius" in data:
        return Circle(make.checked_size("radius", checked(data, _Circle).radius))
    return make.convex((x, y) for x, y in checked(data, _Polygon).vertices)


def load_puzzle(path: str | Path) -> Task:
    return from_json(read_document(Path(path)), str(path), Path(path).stem)


def save_puzzle(task: Task, path: str | Path) -> None:
    """Writes the task, one body to a line. An older file is replaced only once the new one is whole."""
    data = to_json(task)
    from_json(data, str(path))
    write_document(Path(path), data, tables=("bodies",))
