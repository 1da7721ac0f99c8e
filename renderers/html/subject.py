"""A run to replay, drawn in the views that are asked for, with each drawing's parts sorted by the overlay they name."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...sim.core.drawing import Drawing, Drawing3D
from ...sim.core.drawing.tracks import Legend
from ...sim.core.run import Run
from ...sim.core.scene import Scene
from ...sim.core.view import DARK_BACKDROP, LIGHT_BACKDROP, View
from .parts import DrawingPart, caption_part, ground_parts, item_part, legend_part

BACKDROPS = {"dark": DARK_BACKDROP, "light": LIGHT_BACKDROP}


class Take(NamedTuple):
    """One drawing to make: the name of a view, and the overlays that are on in it."""

    view: str
    overlays: tuple[str, ...] = ()


class SortedParts(NamedTuple):
    """A drawing's parts, in the order of painting.

    Attributes:
        unnamed: Those of no overlay that only adds.
        named: For each overlay that only adds, its parts, each with the index of the unnamed part that it follows.
    """

    unnamed: list[DrawingPart]
    named: dict[str, list[tuple[int, DrawingPart]]]
    is_3d: bool


class Subject:
    """A run, and the ways in which the viewer may show it.

    Attributes:
        overlays: The opacity of each, by name.
        adding: The names of those that only add items, and so can all be drawn at once.
        views: With no overlay, by the name that the viewer looks for. The first is the plain one.
    """

    def __init__(
        self, scene: Scene, run: Run, cameras: Sequence[str], overlays: Mapping[str, float], view: View
    ) -> None:
        self.scene, self.run, self.cameras, self.overlays = scene, run, cameras, overlays
        self.adding = {overlay.name for overlay in scene.describe().overlays if overlay.only_adds}
        self.views = {
            f"{camera}/{theme}": dataclasses.replace(view, camera=camera, overlays={}, backdrop=backdrop)
            for camera in cameras
            for theme, backdrop in BACKDROPS.items()
        }
        self._views_by_take: dict[Take, View] = {}
        self._legend_owners: dict[tuple[Take, str], list[str]] = {}

    def parts(self, frame: float, takes: Sequence[Take]) -> list[SortedParts]:
        """Draws a frame once for each take."""
        results = []
        for take, drawing in zip(takes, self._drawings(frame, takes), strict=True):
            parts = SortedParts(
                unnamed=[*ground_parts(drawing, self.views[take.view].backdrop), caption_part(drawing.caption)],
                named={name: [] for name in take.overlays if name in self.adding},
                is_3d=isinstance(drawing, Drawing3D),
            )
            for item in drawing.items:
                _sort_into(parts, item_part(item, is_3d=parts.is_3d), item.overlay)
            for line, owner in zip(drawing.legend, self._owners(drawing.legend, frame, take), strict=True):
                _sort_into(parts, legend_part(*line), owner)
            results.append(parts)
        return results

    def _drawings(self, frame: float, takes: Sequence[Take]) -> Iterator[Drawing]:
        """The drawing of each take, made when it is asked for, as a scene might change its items in place."""
        return (self.scene.draw(self.run, frame, self.view_of(take)) for take in takes)

    def view_of(self, take: Take) -> View:
        """The take's view, with its overlays on."""
        if take not in self._views_by_take:
            opacities = {name: self.overlays[name] for name in take.overlays}
            self._views_by_take[take] = dataclasses.replace(self.views[take.view], overlays=opacities)
        return self._views_by_take[take]

    def _owners(self, legend: Legend, frame: float, take: Take) -> list[str]:
        """The overlay that adds each line of a take's legend, or "".

        Lines name no overlay. So when a legend is first seen, the frame is drawn with each overlay alone.
        """
        if not legend or self.adding.isdisjoint(take.overlays):
            return [""] * len(legend)
        key = take, repr(legend)
        if key not in self._legend_owners:
            names = ["", *take.overlays]
            takes = [Take(take.view), *(Take(take.view, (name,)) for name in take.overlays)]
            owners: dict[str, str] = {}
            for name, drawing in zip(names, self._drawings(frame, takes), strict=True):
                for line in drawing.legend:
                    owners.setdefault(repr(line), name)
            self._legend_owners[key] = [owners.get(repr(line), "") for line in legend]
        return self._legend_owners[key]


def _sort_into(parts: SortedParts, part: DrawingPart | None, overlay: str) -> None:
    """Appends a part to those of its overlay, or to the unnamed ones."""
    if part is None:
        return
    if overlay in parts.named:
        parts.named[overlay].append((len(parts.unnamed) - 1, part))
    else:
        parts.unnamed.append(part)
