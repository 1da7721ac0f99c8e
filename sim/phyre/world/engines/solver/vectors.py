"""Vectors, rotations and frames in float32.

A vector is a complex64, x + iy, which numba adds and stores as one value. A rotation is cos + i sin.
"""

import math
from typing import NamedTuple

from .compiling import inlined
from .constants import EPSILON, HALF, ONE


class Frame(NamedTuple):
    """Where a body's own coordinates lie in the world."""

    origin: complex
    rotation: complex


@inlined
def dot(u: complex, v: complex) -> float:
    return u.real * v.real + u.imag * v.imag


@inlined
def cross(u: complex, v: complex) -> float:
    return u.real * v.imag - u.imag * v.real


@inlined
def scaled(factor: float, u: complex) -> complex:
    """`factor * u`, without the two products with zero that complex arithmetic would add."""
    return complex(factor * u.real, factor * u.imag)


@inlined
def right_of(u: complex) -> complex:
    """`u` turned a quarter turn clockwise."""
    return complex(u.imag, -u.real)


@inlined
def length(u: complex) -> float:
    return math.sqrt(dot(u, u))


@inlined
def unit(u: complex) -> complex:
    """`u` with length 1, or as it is if it has almost no length."""
    size = length(u)
    return u if size < EPSILON else scaled(ONE / size, u)


@inlined
def midpoint(p: complex, q: complex) -> complex:
    return scaled(HALF, p + q)


@inlined
def least(u: complex, v: complex) -> complex:
    """The lesser x with the lesser y."""
    return complex(min(u.real, v.real), min(u.imag, v.imag))


@inlined
def greatest(u: complex, v: complex) -> complex:
    """The greater x with the greater y."""
    return complex(max(u.real, v.real), max(u.imag, v.imag))


@inlined
def turned(rotation: complex, u: complex) -> complex:
    """A direction of a body's frame, in the world."""
    return rotation * u


@inlined
def unturned(rotation: complex, u: complex) -> complex:
    """A direction of the world, in a body's frame."""
    return complex(dot(rotation, u), cross(rotation, u))


@inlined
def to_world(frame: Frame, point_body: complex) -> complex:
    return turned(frame.rotation, point_body) + frame.origin


@inlined
def to_body(frame: Frame, point_world: complex) -> complex:
    return unturned(frame.rotation, point_world - frame.origin)
