"""Puzzle files: a task as small, versioned JSON that a person can edit. Recordings embed the same form."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.system.files import check_format, read_document, write_text
from ..world import bodies as make
from ..world.bodies import BAR_THICKNESS_PX, SIZE_NAMES, WALLS, Body, Circle, Shape
from ..world.task import ENGINES, TIERS, Task

FORMAT = "playhead-puzzle"
VERSION = 1
_MAKERS = {"ball": make.ball, "bar": make.bar, "jar": make.jar, "sticks": make.standing_sticks}
_TASK_KEYS = ("format", "version", "id", "title", "hint", "tier", "engine", "goal", "bodies", "solution")
_BODY_KEYS = ("kind", "x", "y", "angle", "degrees", "dynamic")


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
    with _at(source):
        _only(data, _TASK_KEYS)
        bodies = []
        for index, entry in enumerate(_field(data, "bodies", list)):
            with _at(f"bodies[{index}]"):
                bodies.append(_body(entry))
        goal = _field(data, "goal", list)
        if len(goal) != 2 or not all(type(index) is int and 0 <= index < len(bodies) for index in goal):
            raise InputError(f'"goal" is {_shown(goal)}; give two places in "bodies", from 0 to {len(bodies) - 1}')
        solution = _field(data, "solution", list, None)
        return Task.build(
            _field(data, "id", str, default_id),
            bodies,
            (goal[0], goal[1]),
            tier=_choice(data, "tier", TIERS, "ball"),
            engine=_choice(data, "engine", ENGINES, "pymunk"),
            title=_field(data, "title", str, ""),
            hint=_field(data, "hint", str, ""),
            solution=None if solution is None else tuple(_checked("solution", value, float) for value in solution),
        )


def _body(data: Any) -> Body:
    _checked("a body", data, dict)
    kind = _choice(data, "kind", (*SIZE_NAMES, "polygon"))
    dynamic = _field(data, "dynamic", bool, kind not in ("bar", "polygon"))
    if kind == "polygon" and "shapes" not in data:
        _only(data, ("kind", "dynamic", "vertices"))
        return make.polygon(_vertices(data), dynamic=dynamic)
    own_keys = ("shapes", "diameter") if "shapes" in data else (SIZE_NAMES[kind], *["thickness"] * (kind == "bar"))
    _only(data, _BODY_KEYS + own_keys)
    if "angle" in data and "degrees" in data:
        raise InputError('both "angle" and "degrees" are given; keep one')
    x, y = _field(data, "x", float), _field(data, "y", float)
    angle = _field(data, "angle", float, math.radians(_field(data, "degrees", float, 0.0)))
    if "shapes" not in data:
        extra = {"thickness": _field(data, "thickness", float)} if "thickness" in data else {}
        return _MAKERS[kind](x, y, _field(data, SIZE_NAMES[kind], float), angle=angle, dynamic=dynamic, **extra)
    shapes = []
    for index, entry in enumerate(_field(data, "shapes", list)):
        with _at(f"shapes[{index}]"):
            shapes.append(_shape(entry))
    if kind == "ball" and [type(shape) for shape in shapes] != [Circle]:
        raise InputError('a ball is one shape with a "radius"; use kind "polygon" for anything else')
    if kind != "ball" and not (1 <= len(shapes) <= 16 and not any(isinstance(s, Circle) for s in shapes)):
        raise InputError(f'a {kind} is 1 to 16 shapes with "vertices"; use kind "ball" for a circle')
    diameter = _field(data, "diameter", float, None)
    if diameter is not None and not 0 < diameter < 4 * make.MAX_SIZE_PX:
        raise InputError(f'"diameter" is {diameter:g}; give the width in pixels, or leave it out')
    return make.make_body(kind, x, y, angle, dynamic, tuple(shapes), diameter)


def _shape(data: Any) -> Shape:
    if "radius" in _checked("a shape", data, dict):
        _only(data, ("radius",))
        return Circle(make.checked_size("radius", _field(data, "radius", float)))
    _only(data, ("vertices",))
    return make.convex(_vertices(data))


def _vertices(data: dict[str, Any]) -> list[tuple[float, float]]:
    points = []
    for index, point in enumerate(_field(data, "vertices", list)):
        name = f"vertices[{index}]"
        if len(_checked(name, point, list)) != 2:
            raise InputError(f"{name} is {_shown(point)}; give [x, y]")
        points.append((_checked(name, point[0], float), _checked(name, point[1], float)))
    return points


_REQUIRED: Any = object()
_TYPE_NAMES = {float: "a number", int: "a whole number", str: "text", bool: "true or false", list: "a [list]"}


def _checked(name: str, value: Any, kind: type) -> Any:
    if kind is float and type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    if kind is float or type(value) is not kind:
        raise InputError(f"{name} is {_shown(value)}; give {_TYPE_NAMES.get(kind, 'an {object}')}")
    return value


def _field(data: dict[str, Any], key: str, kind: type, default: Any = _REQUIRED) -> Any:
    if key in data:
        return _checked(f'"{key}"', data[key], kind)
    if default is _REQUIRED:
        raise InputError(f'"{key}" is missing; give {_TYPE_NAMES[kind]}')
    return default


def _choice(data: dict[str, Any], key: str, choices: tuple[str, ...], default: Any = _REQUIRED) -> Any:
    value = _field(data, key, str, default)
    if value not in choices:
        raise InputError(f'"{key}" is {_shown(value)}; use one of {", ".join(choices)}')
    return value


def _only(data: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in data:
        if key not in keys:
            close = get_close_matches(key, keys, n=1)
            remedy = f'did you mean "{close[0]}"?' if close else f"use {', '.join(keys)}"
            raise InputError(f"unknown key {_shown(key)}; {remedy}")


def _shown(value: Any) -> str:
    text = json.dumps(value, default=repr)
    return text if len(text) <= 40 else text[:37] + "..."


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def load_puzzle(path: str | Path) -> Task:
    return from_json(read_document(Path(path)), str(path), Path(path).stem)


def save_puzzle(task: Task, path: str | Path) -> None:
    """Writes the task, one body to a line. An older file is replaced only once the new one is whole."""
    data = to_json(task)
    from_json(data, str(path))
    bodies = ",\n".join(f"    {json.dumps(body)}" for body in data.pop("bodies"))
    head = "".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)},\n' for key, value in data.items())
    write_text(Path(path), f'{{\n{head}  "bodies": [\n{bodies}\n  ]\n}}\n')
