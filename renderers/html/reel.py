"""A reel: up to a thousand or so moments of a run, in every view. viewer/reel.js reads it.

Each part of a layer has a slot, and each number of a slot is a column through time.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing.surfaces import Mesh, Texture
from .blocks import Blocks, pack
from .columns import ColumnWriter
from .parts import DrawingPart
from .patches import PartName, Patch
from .pictures import ImagePatches, PixelFlips, flip_streams
from .slots import Cells, Slot, SlotRecorder, TrailPaths, keyed

MOST_MOMENTS = 1024
_COLOR_TOLERANCE = 1 / 64
_AXIS_TOLERANCE = 1 / 128

_Script = tuple[tuple[tuple[Hashable, float], ...], tuple[PartName, ...]]


class Layer:
    """A patch for each moment. They are appended one by one, or one patch of whole slots fills it.

    Attributes:
        scripts: For each moment, the keys of the slots that are shown with their order, and the parts that are removed.
        busy_indices: The moments at which it changes anything.
    """

    def __init__(self, blocks: Blocks) -> None:
        self.scripts: list[_Script] = []
        self.busy_indices: list[int] = []
        self._blocks = blocks
        self._recorders: dict[Hashable, SlotRecorder] = {}
        self._whole_slots: dict[Hashable, Slot] = {}

    def append(self, patch: Patch[DrawingPart]) -> None:
        """Adds the patch of the next moment."""
        moment, added = len(self.scripts), []
        for key, (order, part) in zip(keyed(part for _, part in patch.added), patch.added, strict=True):
            if key not in self._recorders:
                self._recorders[key] = SlotRecorder(part.style, self._blocks)
            self._recorders[key].append(moment, part)
            added.append((key, order))
        self.scripts.append((tuple(added), patch.removed))
        if added or patch.removed:
            self.busy_indices.append(moment)

    def fill(self, patch: Patch[Slot], moment_count: int) -> None:
        """Gives every moment this patch."""
        self._whole_slots = {at: slot for at, (_, slot) in enumerate(patch.added)}
        self.scripts = [(tuple((at, order) for at, (order, _) in enumerate(patch.added)), patch.removed)] * moment_count
        if patch.added or patch.removed:
            self.busy_indices = list(range(moment_count))

    def slots(self) -> dict[Hashable, Slot]:
        """Its slots, by the keys that its scripts use."""
        return self._whole_slots | {key: recorder.slot() for key, recorder in self._recorders.items()}


class Reel:
    """`views` has, for each camera and theme, its own layer under "" and a layer for each overlay."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        self._layers: list[Layer] = []
        self.plain = self.new_layer()
        self.views: dict[str, dict[str, Layer]] = {}

    def new_layer(self) -> Layer:
        """Adds an empty layer."""
        self._layers.append(Layer(self.blocks))
        return self._layers[-1]

    @property
    def overlays_shown(self) -> set[str]:
        """The names of the overlays that change anything."""
        return {name for layers in self.views.values() for name, layer in layers.items() if layer.busy_indices}

    def packed(self, tolerance_world: float, holds: Array) -> bytes:
        """The reel as a block. No point is further than the tolerance from where it was drawn, along any axis.

        `holds` says for how many of the run's moments each of the reel's stays on show.
        """
        packer = _Packer(len(self.plain.scripts), tolerance_world, self.blocks)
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
        self._stored: dict[int, tuple[Slot, int]] = {}  # By identity. The slot is kept, as that may be its id.
        self._tolerances = {
            "points": tolerance_world,
            "sizes": tolerance_world / 2,
            "colors": _COLOR_TOLERANCE,
            "axes": _AXIS_TOLERANCE,
        }

    def layer(self, layer: Layer) -> dict[str, Any]:
        """Stores a layer's slots, and returns its distinct scripts with the column that says which is when."""
        slot_numbers = {key: self._number_of(slot) for key, slot in layer.slots().items()}
        scripts: dict[_Script, int] = {}
        column = self.columns.add_whole(_numbered(layer.scripts, scripts))
        listed = [
            {"added": [(slot_numbers[key], order) for key, order in added], "removed": removed}
            for added, removed in scripts
        ]
        return {"column": column, "scripts": listed}

    def _number_of(self, slot: Slot) -> int:
        """The number of a slot, which is stored unless one just like it has been."""
        if slot.identity not in self._stored:
            self._stored[slot.identity] = slot, len(self.slots)
            self.slots.append(self._entry(slot))
        return self._stored[slot.identity][1]

    def _entry(self, slot: Slot) -> dict[str, Any]:
        """Stores a slot's columns, and returns the entry that names them."""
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
        counts = slot.counts[latest]
        stored["count"] = self.columns.add_whole(counts if slot.is_hidden is None else counts * ~slot.is_hidden)
        for name, cells in zip(slot.style.fields, slot.fields, strict=True):
            padded, tolerance = _padded(cells, slot.counts), self._tolerances[name]
            stored["fields"][name] = {
                "width": self.columns.add_whole(cells.widths[latest]),
                "stride": padded.shape[2],
                "unit": tolerance,
                "first": self.columns.add(padded.reshape(len(padded), -1), latest, tolerance),
            }
        if slot.trails is not None:
            stored["trails"] = self._trails_entry(slot.trails)
        if isinstance(slot.pictures, PixelFlips):
            stored["pixels"] = {"first": len(self.pixel_changes), "count": self.columns.add_whole(latest + 1)}
            self.pixel_changes += slot.pictures.changes
        elif isinstance(slot.pictures, ImagePatches):
            stored["patches"] = [self.columns.add_whole(column) for column in np.array(slot.pictures.rows)[latest].T]
        return stored

    def _trails_entry(self, trails: TrailPaths) -> dict[str, Any]:
        """Stores the paths of trails, as columns that go by the run's frames and not by the reel's moments."""
        tolerance = self._tolerances["points"]
        return {
            "paths": self.columns.add_alone(trails.paths_world.reshape(len(trails.paths_world), -1), tolerance),
            "unit": tolerance,
            "alarms": self.columns.add_whole(trails.is_alarmed),
            "last": self.columns.add_whole(trails.last_frames),
            "fading": self.columns.add_whole(np.rint(trails.fading_frames)),
        }


def _numbered(values: Sequence[Hashable], numbers: dict[Any, int]) -> Array:
    """The number of each value. A value that `numbers` lacks is added to it, with the next number."""
    numbered: list[int] = []
    for at, value in enumerate(values):
        is_repeated = at and value is values[at - 1]  # A long script is slow to hash.
        numbered.append(numbered[-1] if is_repeated else numbers.setdefault(value, len(numbers)))
    return np.array(numbered)


def _padded(cells: Cells, counts: Array) -> Array:
    """A field's states as one array. A cell that a state lacks has its value from before, or else its first value."""
    shape = len(counts), int(counts.max()), int(cells.widths.max())
    if len(cells.values) == np.prod(shape):
        return cells.values.reshape(shape)
    # Where all rows are as long, whole rows are moved, which is far quicker.
    piece = shape[2] if cells.widths.min() == shape[2] else 1
    states, rows, columns = np.ogrid[: shape[0], : shape[1], : shape[2] : piece]
    is_there = (rows < counts[states]) & (columns < cells.widths[states])
    indices = np.maximum.accumulate(np.where(is_there, is_there.cumsum().reshape(is_there.shape) - 1, -1))
    firsts = np.take_along_axis(indices, is_there.argmax(axis=0)[None], axis=0)
    return cells.values.reshape(-1, piece)[np.where(indices < 0, firsts, indices)].reshape(shape)
