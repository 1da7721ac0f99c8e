"""A line of JSON for each result: its name, how far a number may differ from the original's, and its value."""

import enum
import json

import numpy as np


def plain(value):
    """Types, shapes and dtypes count too."""
    if isinstance(value, np.ndarray):
        return [str(value.dtype), str(value.shape), *map(plain, value.ravel().tolist())]
    if isinstance(value, np.generic):
        return [type(value).__name__.rstrip("_"), plain(value.item())]
    if isinstance(value, dict):
        return ["dict", *([str(key), plain(item)] for key, item in value.items())]
    if isinstance(value, (list, tuple)):
        return [type(value).__name__, *map(plain, value)]
    if isinstance(value, enum.Enum):
        return f"{value!r} {value!s} {value}"
    return round(value, 9) if isinstance(value, float) else value


def show(name, value, tolerance=0.0):
    print(json.dumps([name, tolerance, plain(value)], separators=(",", ":")))


def form(array):
    return None if array is None else f"{array.dtype} {array.shape}"


def fails(function, *arguments):
    try:
        function(*arguments)
    except Exception:
        return True
    return False
