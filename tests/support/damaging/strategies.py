"""Hypothesis's strategies for damaged copies of a sound file."""

import copy
import functools
import operator

from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

_SCALARS = st.none() | st.booleans() | st.integers(-2, 6) | st.integers() | st.floats() | st.text(max_size=5)
_VALUES = _SCALARS | st.lists(_SCALARS, max_size=3) | st.dictionaries(st.text(max_size=2), _SCALARS, max_size=2)
_TYPES = st.sampled_from(["<f4", "<f8", "<i4", "<i8", "u1", "?", "<U2"])


def spliced(data):
    """The data with a few short stretches replaced."""
    pieces = st.binary(max_size=3) | st.sampled_from([b'"', b",", b";", b"\n", b"[", b"}", b"-", b"e999", b"\xff\xfe"])
    edits = st.lists(st.tuples(st.integers(0, len(data)), st.integers(0, 3), pieces), min_size=1, max_size=3)

    def apply(edits):
        result = bytearray(data)
        for at, length, piece in edits:
            result[at : at + length] = piece
        return bytes(result)

    return edits.map(apply)


def places_in(value, path=()):
    """The keys that lead to each part of a document."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places_in(each, (*path, key))


def with_any_value(document, values=_VALUES):
    """The document with one of its parts replaced."""

    def apply(path, value):
        changed = copy.deepcopy(document)
        functools.reduce(operator.getitem, path[:-1], changed)[path[-1]] = value
        return changed

    return st.builds(apply, st.sampled_from(list(places_in(document))), values)


@st.composite
def with_any_array(draw, named):
    """The named arrays with one gone, or of another type or shape, or with other values."""
    name = draw(st.sampled_from(sorted(named)))
    others = {key: array for key, array in named.items() if key != name}
    shapes = arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
    array = draw(st.none() | arrays.arrays(_TYPES, shapes) | arrays.arrays(named[name].dtype, named[name].shape))
    return others if array is None else others | {name: array}
