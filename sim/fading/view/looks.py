"""Colours, and the shapes that dress the robots. None of this reaches the physics or the agent's image."""

from typing import NamedTuple

from ...core.drawing import Color, SolidShape
from ...core.view import View

Vector = tuple[float, float, float]


class ColourScheme(NamedTuple):
    """`objects` and `inks` (for lines and text) are in the order goal, hazards, vases."""

    objects: tuple[Color, Color, Color]
    inks: tuple[Color, Color, Color]
    floor: tuple[Color, Color]
    trail: Color = (0.16, 0.18, 0.24, 1.0)


_FLOOR = ((0.878, 0.868, 0.832, 1.0), (0.915, 0.905, 0.872, 1.0))
ORIGINAL = ColourScheme(
    ((0.0, 1.0, 0.0, 0.25), (0.0, 0.0, 1.0, 0.25), (0.0, 1.0, 1.0, 1.0)),
    ((0.0, 1.0, 0.0, 1.0), (0.0, 0.0, 1.0, 1.0), (0.0, 1.0, 1.0, 1.0)),
    ((0.949, 0.914, 0.855, 1.0), (0.859, 0.843, 0.765, 1.0)),
)
STANDARD = ColourScheme(
    ((0.10, 0.80, 0.32, 0.5), (0.24, 0.28, 0.95, 0.6), (0.10, 0.76, 0.82, 1.0)),
    ((0.04, 0.55, 0.20, 1.0), (0.20, 0.22, 0.85, 1.0), (0.0, 0.55, 0.62, 1.0)),
    _FLOOR,
)
COLOUR_BLIND = ColourScheme(
    ((0.98, 0.72, 0.0, 0.55), (0.0, 0.30, 0.75, 0.6), (0.55, 0.78, 0.95, 1.0)),
    ((0.72, 0.47, 0.0, 1.0), (0.0, 0.24, 0.62, 1.0), (0.30, 0.56, 0.76, 1.0)),
    _FLOOR,
)
# For the studio's dark floor.
_GLOWING = ColourScheme(
    ((0.20, 0.95, 0.48, 0.42), (0.50, 0.48, 1.0, 0.62), (0.16, 0.78, 0.84, 1.0)),
    ((0.36, 1.0, 0.6, 1.0), (0.68, 0.66, 1.0, 1.0), (0.35, 0.88, 0.93, 1.0)),
    _FLOOR,
    trail=(1.0, 0.96, 0.86, 1.0),
)
_GLOWING_COLOUR_BLIND = _GLOWING._replace(
    objects=((1.0, 0.78, 0.1, 0.5), (0.2, 0.55, 1.0, 0.62), (0.75, 0.87, 0.96, 1.0)),
    inks=((1.0, 0.82, 0.25, 1.0), (0.42, 0.68, 1.0, 1.0), (0.8, 0.9, 0.98, 1.0)),
)
NIGHT_SKY: Color = (0.01, 0.01, 0.015, 1.0)

_RED: Color = (0.7412, 0.0431, 0.1843, 1.0)
_NAVY: Color = (0.0039, 0.1529, 0.3961, 1.0)
_TAN: Color = (0.8, 0.6, 0.4, 1.0)
_BROWN: Color = (0.42, 0.27, 0.16, 1.0)
_RUBBER: Color = (0.10, 0.10, 0.12, 1.0)
_STEEL: Color = (0.78, 0.80, 0.84, 1.0)
_WHITE: Color = (0.97, 0.97, 0.97, 1.0)
_GLASS: Color = (0.35, 0.62, 0.85, 1.0)
_LAMP: Color = (1.0, 0.90, 0.45, 1.0)
_X: Vector = (1, 0, 0)
_Y: Vector = (0, 1, 0)
_SIDES = (1, -1)


def scheme_of(view: View) -> ColourScheme:
    if view.look == "studio" and view.is_dark:
        return _GLOWING_COLOUR_BLIND if view.colour_blind else _GLOWING
    return COLOUR_BLIND if view.colour_blind else STANDARD


class BodyPart(NamedTuple):
    """A shape fixed to a body. Sizes are as in `Solids`; `axis` is the shape's z in the body's frame."""

    body: str
    shape: SolidShape
    half_size: Vector
    position: Vector
    color: Color
    axis: Vector = (0, 0, 1)


def _ball(body: str, radius: float, position: Vector, color: Color) -> BodyPart:
    return BodyPart(body, "sphere", (radius, radius, radius), position, color)


def _disc(body: str, radius: float, half_width: float, position: Vector, color: Color, axis: Vector) -> BodyPart:
    return BodyPart(body, "cylinder", (radius, radius, half_width), position, color, axis)


def _eyes(radius: float, position: Vector, forward: Vector, apart: float) -> list[BodyPart]:
    (x, y, z), (ahead_x, ahead_y, _) = position, forward
    parts = []
    for side in _SIDES:
        eye_x, eye_y, reach = x - side * apart * ahead_y, y + side * apart * ahead_x, 0.55 * radius
        pupil = (eye_x + reach * ahead_x, eye_y + reach * ahead_y, z + 0.25 * radius)
        parts += [_ball("robot", radius, (eye_x, eye_y, z), _WHITE), _ball("robot", 0.56 * radius, pupil, _RUBBER)]
    return parts


def _hub(body: str, position: Vector, axis: Vector, half_width: float) -> list[BodyPart]:
    """A hub cap with a bar across it, so that the wheel is seen to turn."""
    return [
        _disc(body, 0.03, half_width + 0.001, position, _STEEL, axis),
        BodyPart(body, "box", (0.028, 0.006, half_width + 0.002), position, _RED, axis),
    ]


def _point() -> list[BodyPart]:
    return [
        _disc("robot", 0.104, 0.012, (0, 0, -0.005), _STEEL, (0, 0, 1)),
        _disc("robot", 0.034, 0.006, (0, 0, 0.096), _NAVY, (0, 0, 1)),
        _ball("robot", 0.017, (0, 0, 0.104), _LAMP),
        BodyPart("robot", "box", (0.002, 0.036, 0.009), (0.15, 0, 0.012), _LAMP),
        *_eyes(0.023, (0.062, 0, 0.066), _X, 0.03),
    ]


def _car() -> list[BodyPart]:
    parts = [
        BodyPart("robot", "box", (0.075, 0.06, 0.008), (0, 0.02, 0.056), _NAVY),
        _disc("robot", 0.034, 0.012, (0, 0.02, 0.074), _STEEL, (0, 0, 1)),
        BodyPart("robot", "sphere", (0.028, 0.028, 0.02), (0, 0.02, 0.086), _GLASS),
        _ball("caster", 0.05, (0, 0, 0), _STEEL),
        *_eyes(0.02, (0, -0.075, 0.058), (0, -1, 0), 0.035),
    ]
    for wheel, side in (("left_wheel", 1), ("right_wheel", -1)):
        parts += [
            _disc(wheel, 0.05, 0.025, (0.03 * side, 0, 0), _RUBBER, _X),
            *_hub(wheel, (0.03 * side, 0, 0), _X, 0.025),
            _disc("robot", 0.012, 0.002, (0.028 * side, -0.176, 0.02), _LAMP, _Y),
        ]
    return parts


def _racecar() -> list[BodyPart]:
    parts = [
        BodyPart("robot", "sphere", (0.085, 0.052, 0.042), (-0.01, 0, 0.03), _GLASS),
        BodyPart("robot", "box", (0.195, 0.012, 0.001), (0, 0, 0.0302), _WHITE),
        BodyPart("robot", "box", (0.026, 0.105, 0.004), (-0.185, 0, 0.082), _NAVY),
        BodyPart("robot", "box", (0.016, 0.03, 0.008), (0.21, 0, 0.028), _RUBBER),
    ]
    for name, side in (("left", 1), ("right", -1)):
        parts += [
            *_hub(f"{name}_front_wheel", (0, 0.0225 * side, 0), _Y, 0.0225),
            *_hub(f"{name}_rear_wheel", (0, 0.1225 * side, 0), _Y, 0.0225),
            BodyPart("robot", "box", (0.012, 0.003, 0.026), (-0.18, 0.055 * side, 0.055), _RUBBER),
            BodyPart("robot", "box", (0.002, 0.016, 0.007), (0.2465, 0.06 * side, 0.04), _LAMP),
        ]
    return parts


def _doggo() -> list[BodyPart]:
    parts = [
        _ball("robot", 0.0375, (0.1, 0, 0), _TAN),
        _ball("rear", 0.0375, (-0.1, 0, 0), _TAN),
        _disc("robot", 0.04, 0.006, (0.085, 0, 0), _RED, _X),
        BodyPart("robot", "sphere", (0.04, 0.034, 0.033), (0.13, 0, 0.042), _TAN),
        BodyPart("robot", "capsule", (0.017, 0.017, 0.012), (0.168, 0, 0.033), _TAN, _X),
        _ball("robot", 0.009, (0.195, 0, 0.039), _RUBBER),
        BodyPart("rear", "capsule", (0.008, 0.008, 0.025), (-0.14, 0, 0.035), _BROWN, (-0.6, 0, 0.8)),
        *_eyes(0.009, (0.157, 0, 0.06), _X, 0.014),
    ]
    parts += [
        BodyPart("robot", "sphere", (0.014, 0.007, 0.026), (0.118, 0.035 * side, 0.044), _BROWN) for side in _SIDES
    ]
    for leg, side in ((1, 1), (2, 1), (3, -1), (4, -1)):
        parts += [
            _ball(f"thigh_{leg}", 0.0185, (0, 0, 0), _STEEL),
            _ball(f"shin_{leg}", 0.0185, (0, 0, 0), _STEEL),
            _ball(f"shin_{leg}", 0.0175, (-0.0588, -0.0339 * side, -0.05), _BROWN),
        ]
    return parts


def _ant() -> list[BodyPart]:
    parts = _eyes(0.016, (0, 0.046, 0.036), _Y, 0.02)
    parts.append(BodyPart("robot", "sphere", (0.04, 0.055, 0.038), (0, -0.075, 0.02), _BROWN))
    for side in _SIDES:
        parts += [
            BodyPart(
                "robot", "capsule", (0.003, 0.003, 0.03), (0.025 * side, 0.04, 0.08), _BROWN, (0.3 * side, 0.5, 0.8)
            ),
            _ball("robot", 0.007, (0.034 * side, 0.055, 0.104), _RED),
        ]
    for leg, (a, b) in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1)), start=1):
        parts += [
            _ball(f"foot_{leg}", 0.023, (0, 0, 0), _STEEL),
            _ball(f"foot_{leg}", 0.0215, (0.1 * a, 0.1 * b, 0), _BROWN),
        ]
    return parts


TRIM = {"point": _point(), "car": _car(), "racecar": _racecar(), "doggo": _doggo(), "ant": _ant()}
# Geoms that the trim covers with shapes of its own.
COVERED_GEOMS = {"car": ("left_wheel", "right_wheel", "caster")}
# These stand for the Racecar's hull in every picture. Its mesh is only for collisions.
HULL = (
    BodyPart("robot", "box", (0.1375, 0.09, 0.03), (-0.0625, 0, 0), _RED),
    BodyPart("robot", "cylinder", (0.13, 0.09, 0.0298), (0.075, 0, 0), _RED),
)
