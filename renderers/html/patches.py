"""What a camera, a theme or an overlay changes in a run's drawing at one moment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .parts import DrawingPart
from .reel import PartName, Patch
from .subject import SortedParts, Subject, Take

OWN = ""  # In place of an overlay's name: the layer of the view itself.
_PLAIN_LAYER, _VIEW_LAYER = 0, 1  # The layers whose parts a later one may remove.
_LAST = 10**6  # The order of whatever is added in 3D, where depth decides what is seen.

LayerName = tuple[str, str]  # A view, and an overlay or `OWN`.


class _Placed(NamedTuple):
    """A part of a drawing that later layers are compared with."""

    identity: int
    name: PartName
    order: float


class Patcher:
    """Works out patches for a list of frames.

    The plain view's own patch is its whole drawing. Another view's is how it differs from that, and an overlay's is how
    it differs from its view.
    """

    def __init__(self, subject: Subject, frames: Sequence[float]) -> None:
        self._subject, self._frames = subject, frames
        self.plain_view = next(iter(subject.views))
        self._bare: dict[tuple[str, int], list[_Placed]] = {}  # A view's parts with no overlay, by view and index.

    def patches(
        self, index: int, wanted: Mapping[str, Sequence[str]], previous: Mapping[LayerName, Patch] | None = None
    ) -> dict[LayerName, Patch]:
        """The patches at one index of the frames: each wanted view's own, and those of its listed overlays.

        Between two whole frames an overlay keeps its `previous` patch, unless a part that it replaces has changed.
        """
        if (self.plain_view, index) not in self._bare:
            wanted = {self.plain_view: (), **wanted}
        if previous is None or not self._frames[index] % 1:
            return self._drawn(index, wanted)
        patches = self._drawn(index, dict.fromkeys(wanted, ()))
        stale: dict[str, list[str]] = {}
        for view, overlays in wanted.items():
            for overlay in overlays:
                patch = patches[view, overlay] = previous[view, overlay]
                if not _still_applies(patch, self._bare[view, index - 1], self._bare[view, index]):
                    stale.setdefault(view, []).append(overlay)
        return patches | self._drawn(index, stale, are_views_known=True)

    def _drawn(
        self, index: int, wanted: Mapping[str, Sequence[str]], *, are_views_known: bool = False
    ) -> dict[LayerName, Patch]:
        """Draws each view once with all its overlays that only add, and once more for each other overlay."""
        adding = self._subject.adding
        together: list[Take] = []
        alone: list[Take] = []
        for view, overlays in wanted.items():
            if not are_views_known:
                together.append(Take(view, tuple(name for name in overlays if name in adding)))
            alone += [Take(view, (name,)) for name in overlays if name not in adding]
        drawn = self._subject.parts(self._frames[index], together + alone) if together or alone else []
        patches: dict[LayerName, Patch] = {}
        for (view, _), parts in zip(together, drawn, strict=False):
            patches[view, OWN], orders = self._own_patch(view, index, parts)
            for name, added in parts.named.items():
                patches[view, name] = Patch([(_LAST if parts.is_3d else orders[after], part) for after, part in added])
        for (view, (name,)), parts in zip(alone, drawn[len(together) :], strict=True):
            patches[view, name], _ = _difference(self._bare[view, index], parts)
        return patches

    def _own_patch(self, view: str, index: int, parts: SortedParts) -> tuple[Patch, Sequence[float]]:
        """A view's own patch, and the order in which the viewer paints each of its parts. It notes those parts."""
        if view == self.plain_view:
            placed = [_Placed(part.identity, (_PLAIN_LAYER, at), at) for at, part in enumerate(parts.unnamed)]
            self._bare[view, index] = placed
            return Patch(list(enumerate(parts.unnamed))), range(len(placed))
        plain = self._bare[self.plain_view, index]
        patch, orders = _difference(plain, parts)
        added = [_Placed(part.identity, (_VIEW_LAYER, at), order) for at, (order, part) in enumerate(patch.added)]
        kept = [each for each in plain if each.name not in patch.removed]
        self._bare[view, index] = sorted(kept + added, key=lambda each: each.order)
        return patch, orders


def _still_applies(patch: Patch, earlier: Sequence[_Placed], later: Sequence[_Placed]) -> bool:
    """Whether the parts that a patch removes are the same in two drawings."""
    if not patch.removed:
        return True
    first, second = ([each for each in parts if each.name in patch.removed] for parts in (earlier, later))
    return first == second


def _difference(before: Sequence[_Placed], after: SortedParts) -> tuple[Patch, list[float]]:
    """The patch that turns one drawing into the unnamed parts of another, and the order that it gives each of those.

    A new part is painted after the kept one that it follows, and half a place later if it replaces the next.
    """
    indices_by_identity: dict[int, list[int]] = {}
    for index, each in enumerate(before):
        indices_by_identity.setdefault(each.identity, []).append(index)
    kept: set[int] = set()
    places: list[
        tuple[int, DrawingPart | None]
    ] = []  # For each part, the last kept one so far, and itself if it is new.
    last_kept = -1
    for part in after.unnamed:
        same = indices_by_identity.get(part.identity)
        if same:
            last_kept = same.pop(0)
            kept.add(last_kept)
            places.append((last_kept, None))
        else:
            places.append((last_kept, part))

    orders: list[float] = []
    added: list[tuple[float, DrawingPart]] = []
    for follows, new_part in places:
        order = before[follows].order if follows >= 0 else -1
        if new_part is not None:
            if after.is_3d:
                order = _LAST
            elif follows + 1 < len(before) and follows + 1 not in kept:
                order += 0.5
            added.append((order, new_part))
        orders.append(order)
    removed = tuple(each.name for index, each in enumerate(before) if index not in kept)
    return Patch(added, removed), orders
