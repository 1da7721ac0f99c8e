"""What a camera, a theme or an overlay changes in a run's drawing at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from .parts import DrawingPart
from .slots import Slot
from .subject import SortedParts, Subject, Take

OWN = ""  # In place of an overlay's name: the layer of the view itself.
_PLAIN_LAYER, _VIEW_LAYER = 0, 1  # The layers whose parts a later one may remove.
_LAST = 10**6  # The order of whatever is added in 3D, where depth decides what is seen.

LayerName = tuple[str, str]  # A view, and an overlay or `OWN`.
PartName = tuple[int, int]  # A part's layer, and its index among that layer's parts.

PartT = TypeVar("PartT", DrawingPart, Slot)  # A part at one moment, or at every moment.


@dataclass(frozen=True)
class Patch(Generic[PartT]):
    """What a layer changes: new parts with their places in the order of painting, and parts removed."""

    added: Sequence[tuple[float, PartT]] = ()
    removed: tuple[PartName, ...] = ()

    @property
    def digest(self) -> int:
        """A hash that is equal for patches that do the same."""
        return hash((self.removed, *[(order, part.identity) for order, part in self.added]))


class Placed(NamedTuple):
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
        self._bare: dict[tuple[str, int], list[Placed]] = {}  # A view's parts with no overlay, by view and index.

    def patches(self, index: int, wanted: Mapping[str, Sequence[str]]) -> dict[LayerName, Patch[DrawingPart]]:
        """The patches at one index of the frames: each wanted view's own, and those of its listed overlays.

        It draws each view once with all its overlays that only add, and once more for each other overlay.
        """
        if (self.plain_view, index) not in self._bare:
            wanted = {self.plain_view: (), **wanted}
        adding = self._subject.adding
        together: list[Take] = []
        alone: list[Take] = []
        for view, overlays in wanted.items():
            together.append(Take(view, tuple(name for name in overlays if name in adding)))
            alone += [Take(view, (name,)) for name in overlays if name not in adding]
        drawn = self._subject.parts(self._frames[index], together + alone)
        patches: dict[LayerName, Patch[DrawingPart]] = {}
        for (view, _), parts in zip(together, drawn, strict=False):
            patches[view, OWN], orders = self._own_patch(view, index, parts)
            for name, added in parts.named.items():
                patches[view, name] = Patch([(_LAST if parts.is_3d else orders[after], part) for after, part in added])
        for (view, (name,)), parts in zip(alone, drawn[len(together) :], strict=True):
            patches[view, name], _ = difference(self._bare[view, index], parts.unnamed, is_3d=parts.is_3d)
        return patches

    def _own_patch(self, view: str, index: int, parts: SortedParts) -> tuple[Patch[DrawingPart], Sequence[float]]:
        """A view's own patch, and the order in which the viewer paints each of its parts. It notes those parts."""
        if view == self.plain_view:
            self._bare[view, index] = placed_plainly(parts.unnamed)
            return Patch(list(enumerate(parts.unnamed))), range(len(parts.unnamed))
        plain = self._bare[self.plain_view, index]
        patch, orders = difference(plain, parts.unnamed, is_3d=parts.is_3d)
        self._bare[view, index] = placed_with(plain, patch)
        return patch, orders


def placed_plainly(parts: Sequence[PartT]) -> list[Placed]:
    """The parts of the plain view, in their places."""
    return [Placed(part.identity, (_PLAIN_LAYER, at), at) for at, part in enumerate(parts)]


def placed_with(plain: Sequence[Placed], patch: Patch[PartT]) -> list[Placed]:
    """The parts of the view that has this patch as its own, in their places."""
    added = [Placed(part.identity, (_VIEW_LAYER, at), order) for at, (order, part) in enumerate(patch.added)]
    kept = [each for each in plain if each.name not in patch.removed]
    return sorted(kept + added, key=lambda each: each.order)


def difference(before: Sequence[Placed], after: Sequence[PartT], *, is_3d: bool) -> tuple[Patch[PartT], list[float]]:
    """The patch that turns one drawing into the parts of another, and the order that it gives each of those.

    A new part is painted after the kept one that it follows, and half a place later if it replaces the next.
    """
    indices_by_identity: dict[int, list[int]] = {}
    for index, each in enumerate(before):
        indices_by_identity.setdefault(each.identity, []).append(index)
    kept: set[int] = set()
    places: list[tuple[int, PartT | None]] = []  # For each part, the last kept one so far, and itself if it is new.
    last_kept = -1
    for part in after:
        same = indices_by_identity.get(part.identity)
        if same:
            last_kept = same.pop(0)
            kept.add(last_kept)
            places.append((last_kept, None))
        else:
            places.append((last_kept, part))

    orders: list[float] = []
    added: list[tuple[float, PartT]] = []
    for follows, new_part in places:
        order = before[follows].order if follows >= 0 else -1
        if new_part is not None:
            if is_3d:
                order = _LAST
            elif follows + 1 < len(before) and follows + 1 not in kept:
                order += 0.5
            added.append((order, new_part))
        orders.append(order)
    removed = tuple(each.name for index, each in enumerate(before) if index not in kept)
    return Patch(added, removed), orders
