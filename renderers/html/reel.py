"""A reel: up to a thousand or so moments of a run, in every view. viewer/reel.js reads it.

The n-th part of one style in a layer has a slot, and each number of a slot is a column through time.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh, Texture
from .blocks import Blocks, pack
from .columns import ColumnWriter
from .parts import DrawingPart, Style
from .pictures import ImagePatches, PixelFlips, flip_streams

MOST_MOMENTS = 1024
_COLOR_TOLERANCE = 1 / 64
_AXIS_TOLERANCE = 1 / 128
_FLOAT_BYTES = 4

PartName = tuple[int, int]  # A part's layer, and its index among that layer's parts.
_SlotKey = tuple[Style, int]
_Script = tuple[tuple[tuple[_SlotKey, float], ...], tuple[PartName, ...]]


class Patch(NamedTuple):
    """What a layer changes at one moment: new parts with their places in the order of painting, and parts removed."""

    added: Sequence[tuple[float, DrawingPart]] = ()
    removed: tuple[PartName, ...] = ()

    @property
    def digest(self) -> int:
        """A hash that is equal for patches that do the same."""
        return hash((self.removed, *[(order, part.identity) for order, part in self.added]))


class _Slot:
    """One part through time. Only the moments at which it differs from before are kept."""

    def __init__(self, style: Style, blocks: Blocks) -> None:
        self.style = style
        self.moments: list[int] = []
        self.counts: list[int] = []
        self.texts: list[str] = []
        self.arrays: list[tuple[bytes, ...]] = []
        self.pictures: ImagePatches | PixelFlips | None = None
        if style.entries["kind"] == "picture":
            self.pictures = ImagePatches(blocks) if style.entries["isSmooth"] else PixelFlips()

    def append(self, moment: int, part: DrawingPart) -> None:
        """Notes what the part is at a moment."""
        if self.pictures is not None and part.rgba is not None:
            self.pictures.append(part.rgba)
        elif self.moments and (part.arrays, part.text, part.count) == (
            self.arrays[-1],
            self.texts[-1],
            self.counts[-1],
        ):
            return
        self.moments.append(moment)
        self.counts.append(part.count)
        self.texts.append(part.text)
        self.arrays.append(part.arrays)


class Layer:
    """A patch for each moment.

    Attributes:
        scripts: For each moment, the slots that are shown with their order, and the parts that are removed.
        busy_indices: The moments at which it changes anything.
    """

    def __init__(self, blocks: Blocks) -> None:
        self.slots: dict[_SlotKey, _Slot] = {}
        self.scripts: list[_Script] = []
        self.busy_indices: list[int] = []
        self._blocks = blocks

    def append(self, patch: Patch) -> None:
        """Adds the patch of the next moment."""
        moment, counts, added = len(self.scripts), dict[Style, int](), []
        for order, part in patch.added:
            counts[part.style] = counts.get(part.style, 0) + 1
            key = part.style, counts[part.style]
            if key not in self.slots:
                self.slots[key] = _Slot(part.style, self._blocks)
            self.slots[key].append(moment, part)
            added.append((key, order))
        self.scripts.append((tuple(added), patch.removed))
        if added or patch.removed:
            self.busy_indices.append(moment)


class Reel:
    """`views` has, for each camera and theme, its own layer under "" and a layer for each overlay."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._layers: list[Layer] = []
        self.plain = self.new_layer()
        self.views: dict[str, dict[str, Layer]] = {}

    def new_layer(self) -> Layer:
        """Adds an empty layer."""
        self._layers.append(Layer(self._blocks))
        return self._layers[-1]

    @property
    def overlays_shown(self) -> set[str]:
        """The names of the overlays that change anything."""
        return {name for layers in self.views.values() for name, layer in layers.items() if layer.busy_indices}

    def packed(self, tolerance_world: float, holds: Array) -> bytes:
        """The reel as a block. No point is further than the tolerance from where it was drawn, along any axis.

        `holds` says for how many of the run's moments each of the reel's stays on show.
        """
        packer = _Packer(len(self.plain.scripts), tolerance_world, self._blocks)
        head: dict[str, Any] = {"layers": [packer.layer(layer) for layer in self._layers]}
        head["views"] = {
            view: {name: self._layers.index(layer) for name, layer in layers.items()}
            for view, layers in self.views.items()
        }
        flips, pixel_streams = flip_streams(packer.pixel_changes)
        head |= {"slots": packer.slots, "texts": list(packer.texts), "flips": flips}
        return pack(head, packer.columns.streams() | pixel_streams | {"holds": holds})


class _Packer:
    """Turns layers into the entries of a `ReelHead` of viewer/types.d.ts, and gathers their columns."""

    def __init__(self, moment_count: int, tolerance_world: float, blocks: Blocks) -> None:
        self.columns = ColumnWriter()
        self.slots: list[dict[str, Any]] = []
        self.texts: dict[str, int] = {}
        self.pixel_changes: list[tuple[Array, Array]] = []
        self._blocks = blocks
        self._moments = np.arange(moment_count)
        self._tolerances = {
            "points": tolerance_world,
            "sizes": tolerance_world / 2,
            "colors": _COLOR_TOLERANCE,
            "axes": _AXIS_TOLERANCE,
        }

    def layer(self, layer: Layer) -> dict[str, Any]:
        """Stores a layer's slots, and returns its distinct scripts with the column that says which is when."""
        slot_numbers = {key: self._slot(slot) for key, slot in layer.slots.items()}
        scripts: dict[_Script, int] = {}
        column = self.columns.add_whole(_numbered(layer.scripts, scripts))
        listed = [
            {"added": [(slot_numbers[key], order) for key, order in added], "removed": removed}
            for added, removed in scripts
        ]
        return {"column": column, "scripts": listed}

    def _slot(self, slot: _Slot) -> int:
        """Stores a slot, and returns its number."""
        # Where a part is absent its numbers are held, which costs nothing.
        latest = np.maximum(np.searchsorted(slot.moments, self._moments, side="right") - 1, 0)
        style = {
            name: self._blocks.number_of(value) if isinstance(value, Mesh | Texture) else value
            for name, value in slot.style.entries.items()
        }
        if "texture" in style:
            style["isCube"] = slot.style.entries["texture"].is_cube
        stored: dict[str, Any] = {"style": style, "fields": {}}
        stored["text"] = self.columns.add_whole(_numbered(slot.texts, self.texts)[latest])
        counts = np.array(slot.counts)
        count_column = self.columns.add_whole(counts[latest])
        for name, arrays in zip(slot.style.fields, zip(*slot.arrays, strict=True), strict=True):
            widths = np.array([len(array) for array in arrays]) // (_FLOAT_BYTES * counts)
            padded, tolerance = _padded(arrays, counts, widths), self._tolerances[name]
            stored["fields"][name] = {
                "count": count_column,
                "width": self.columns.add_whole(widths[latest]),
                "stride": padded.shape[2],
                "unit": tolerance,
                "first": self.columns.add(padded.reshape(len(padded), -1), latest, tolerance),
            }
        if isinstance(slot.pictures, PixelFlips):
            stored["pixels"] = {"first": len(self.pixel_changes), "count": self.columns.add_whole(latest + 1)}
            self.pixel_changes += slot.pictures.changes
        elif isinstance(slot.pictures, ImagePatches):
            stored["patches"] = [self.columns.add_whole(column) for column in np.array(slot.pictures.rows)[latest].T]
        self.slots.append(stored)
        return len(self.slots) - 1


def _numbered(values: Sequence[Hashable], numbers: dict[Any, int]) -> Array:
    """The number of each value. A value that `numbers` lacks is added to it, with the next number."""
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def _padded(arrays: Sequence[bytes], counts: Array, widths: Array) -> Array:
    """Arrays of any shapes as one. A cell that an array lacks has its value from before, or else its first value."""
    shape = int(counts.max()), int(widths.max())
    if (counts.min(), widths.min()) == shape:
        return np.frombuffer(b"".join(arrays), np.float32).reshape(-1, *shape)
    tables = [np.frombuffer(array, np.float32).reshape(count, -1) for array, count in zip(arrays, counts, strict=True)]
    padded, held = np.empty((len(tables), *shape), np.float32), np.zeros(shape, np.float32)
    for table in reversed(tables):
        held[: table.shape[0], : table.shape[1]] = table
    for index, table in enumerate(tables):
        held[: table.shape[0], : table.shape[1]] = table
        padded[index] = held
    return padded
