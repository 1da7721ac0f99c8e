"""A reel: up to a thousand or so moments of a run, in every view. viewer/reel.js reads it.

The n-th part of one style in a layer has a slot, and each number of a slot is a column through time.
"""

import collections
import json
import struct
import zlib
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...sim.core.columns import Array
from .columns import ColumnWriter
from .parts import Part, Style

MOST_MOMENTS = 1024
_COLOR_TOLERANCE = 1 / 64
_AXIS_TOLERANCE = 1 / 128


class Patch(NamedTuple):
    """What a layer changes at one moment: new parts with their places in the order of painting, and parts removed."""

    added: list[tuple[float, Part]]
    removed: tuple[tuple[int, int], ...]

    @property
    def digest(self) -> int:
        return hash((self.removed, *[(order, part.identity) for order, part in self.added]))


class _Table(dict[Hashable, int]):
    """Numbers each value as it is first seen."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


class _Slot:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.moments: list[int] = []
        self.texts: list[str] = []
        self.arrays: dict[str, list[Array]] = collections.defaultdict(list)
        self.pixel_changes: list[tuple[Array, Array]] = []  # For each moment, the places and the bits that flip there.
        self._pixels: Array | int = 0

    def append(self, moment: int, part: Part) -> None:
        self.moments.append(moment)
        self.texts.append(part.text)
        for name, array in part.arrays.items():
            if name == "pixels":
                flips, self._pixels = array ^ self._pixels, array
                self.pixel_changes.append((places := np.flatnonzero(flips), flips[places]))
            else:
                self.arrays[name].append(array)


class Layer:
    """A patch for each moment."""

    def __init__(self) -> None:
        self.slots: dict[Hashable, _Slot] = {}
        self.scripts: list[tuple[tuple[tuple[Hashable, float], ...], tuple[tuple[int, int], ...]]] = []
        self.busy_indices: list[int] = []
        self._digests: list[int] = []

    def append(self, patch: Patch) -> None:
        moment, counts, added = len(self.scripts), collections.Counter[Hashable](), []
        for order, part in patch.added:
            family = part.style, tuple(part.arrays)
            counts[family] += 1
            if (key := (family, counts[family])) not in self.slots:
                self.slots[key] = _Slot(part.style)
            self.slots[key].append(moment, part)
            added.append((key, order))
        self.scripts.append((tuple(added), patch.removed))
        self._digests.append(patch.digest)
        if added or patch.removed:
            self.busy_indices.append(moment)

    def holds(self, moment: int, patch: Patch) -> bool:
        return self._digests[moment] == patch.digest


class Reel:
    """`views` has, for each camera and theme, its own layer under "" and a layer for each overlay."""

    def __init__(self) -> None:
        self._layers: list[Layer] = []
        self.plain = self.new_layer()
        self.views: dict[str, dict[str, Layer]] = {}

    def new_layer(self) -> Layer:
        self._layers.append(Layer())
        return self._layers[-1]

    @property
    def overlays_shown(self) -> set[str]:
        """Those that change anything."""
        return {name for layers in self.views.values() for name, layer in layers.items() if layer.busy_indices}

    def packed(self, tolerance_world: float) -> bytes:
        """No point is further than the tolerance from where it was drawn, along any axis."""
        packer = _Packer(len(self.plain.scripts), tolerance_world)
        head: dict[str, Any] = {"layers": [packer.layer(layer) for layer in self._layers]}
        head["views"] = {
            view: {name: self._layers.index(layer) for name, layer in layers.items()}
            for view, layers in self.views.items()
        }
        flips, pixel_streams = packer.pixels()
        head |= {"slots": packer.slots, "texts": list(packer.texts), "flips": flips}
        return pack(head, packer.columns.streams() | pixel_streams)


class _Packer:
    def __init__(self, moment_count: int, tolerance_world: float) -> None:
        self.columns = ColumnWriter()
        self.slots: list[dict[str, Any]] = []
        self.texts = _Table()
        self._moments = np.arange(moment_count)
        self._pixel_changes: list[tuple[Array, Array]] = []
        self._tolerances = {"points": tolerance_world, "sizes": tolerance_world / 2}
        self._tolerances |= {"colors": _COLOR_TOLERANCE, "axes": _AXIS_TOLERANCE}

    def layer(self, layer: Layer) -> dict[str, Any]:
        numbers, scripts = {key: self._slot(slot) for key, slot in layer.slots.items()}, _Table()
        column = self.columns.add_whole([scripts[script] for script in layer.scripts])
        listed: Any = scripts
        return {
            "column": column,
            "scripts": [
                {"added": [(numbers[key], at) for key, at in added], "removed": gone} for added, gone in listed
            ],
        }

    def pixels(self) -> tuple[list[int], dict[str, Array]]:
        """Each pattern of bits that ever flips, and the streams that say which flips where."""
        changes, none = self._pixel_changes, np.empty(0, int)
        flips, indices = np.unique(np.concatenate([none, *(flips for _, flips in changes)]), return_inverse=True)
        return flips.tolist(), {
            "pixelCounts": np.array([len(places) for places, _ in changes], int),
            "pixelGaps": np.concatenate([none, *(np.diff(places, prepend=0) for places, _ in changes)]),
            "pixelFlips": indices,
        }

    def _slot(self, slot: _Slot) -> int:
        # Where a part is absent its numbers are held, which costs nothing.
        latest = np.maximum(np.searchsorted(slot.moments, self._moments, side="right") - 1, 0)
        stored: dict[str, Any] = {"style": dict(slot.style), "fields": {}}
        stored["text"] = self.columns.add_whole(np.array([self.texts[text] for text in slot.texts])[latest])
        for name, arrays in slot.arrays.items():
            shapes, padded = np.array([array.shape for array in arrays]), _padded(arrays)
            tolerance = self._tolerances[name]
            stored["fields"][name] = {
                "count": self.columns.add_whole(shapes[latest, 0]),
                "width": self.columns.add_whole(shapes[latest, 1]),
                "stride": padded.shape[2],
                "unit": tolerance,
                "first": self.columns.add(padded.reshape(len(padded), -1), latest, tolerance),
            }
        if slot.pixel_changes:
            stored["pixels"] = {"first": len(self._pixel_changes), "count": self.columns.add_whole(latest + 1)}
            self._pixel_changes += slot.pixel_changes
        self.slots.append(stored)
        return len(self.slots) - 1


def _padded(arrays: Sequence[Array]) -> Array:
    """Arrays of any shapes as one. A cell that an array lacks has its value from before, or else its first value."""
    shape = np.max([array.shape for array in arrays], axis=0)
    padded, held = np.empty((len(arrays), *shape), np.float32), np.zeros(shape, np.float32)
    for array in reversed(arrays):
        held[: array.shape[0], : array.shape[1]] = array
    for index, array in enumerate(arrays):
        held[: array.shape[0], : array.shape[1]] = array
        padded[index] = held
    return padded


def pack(head: dict[str, Any], streams: dict[str, Array]) -> bytes:
    """The length of a JSON head, the head, and streams of 32-bit integers, deflated.

    A stream is zigzag-coded, with all its lowest bytes first, so that small numbers leave long runs of zeros.
    """
    lengths = {name: len(values) for name, values in streams.items()}
    text = json.dumps(head | {"streams": lengths}, separators=(",", ":"), allow_nan=False, default=np.generic.item)
    deflater = zlib.compressobj(7)
    chunks = [deflater.compress(struct.pack("<I", len(text)) + text.encode())]
    for values in streams.values():
        signed = np.asarray(values, np.int32)
        for plane in ((signed << 1) ^ (signed >> 31)).astype("<i4").view(np.uint8).reshape(-1, 4).T:
            chunks += [deflater.flush(zlib.Z_BLOCK), deflater.compress(plane.tobytes())]  # Each gets its own codes.
    return b"".join([*chunks, deflater.flush()])
