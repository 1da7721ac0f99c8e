"""Sorting a drawing's items by kind, so that no renderer can skip one or take it for another."""

from collections.abc import Iterable
from typing import NamedTuple, assert_never

from ..errors import InputError
from . import Discs, Floor, Item2D, Item3D, Label, Lines, Picture, Polygons, Solids


class Items3D(NamedTuple):
    """The items of a 3D drawing, each kind in its order."""

    floors: list[Floor]
    solids: list[Solids]
    lines: list[Lines]  # Those that solids hide.
    lines_on_top: list[Lines]
    labels: list[Label]


def sorted_3d(items: Iterable[Item2D | Item3D]) -> Items3D:
    """Sorts the items of a 3D drawing by kind. A flat item among them is an `InputError`."""
    kinds = Items3D(floors=[], solids=[], lines=[], lines_on_top=[], labels=[])
    for item in items:
        match item:
            case Solids():
                kinds.solids.append(item)
            case Lines():
                (kinds.lines_on_top if item.on_top else kinds.lines).append(item)
            case Floor():
                kinds.floors.append(item)
            case Label():
                kinds.labels.append(item)
            case Discs() | Polygons() | Picture():
                raise misplaced(item)
            case _:
                assert_never(item)
    return kinds


def misplaced(item: Discs | Polygons | Picture | Solids | Floor) -> InputError:
    """The error for a 3D item in a 2D drawing, or the other way round."""
    name = type(item).__name__
    if isinstance(item, Solids | Floor):
        return InputError(f"A Drawing2D cannot hold {name}. Draw Discs or Polygons, or return a Drawing3D.")
    return InputError(f"A Drawing3D cannot hold {name}. Draw Solids, or return a Drawing2D.")
