"""Fills a reel with layers: the plain drawing, and what each camera, theme and overlay changes in it.

The viewer starts from the plain drawing, applies the layer of the camera and theme, then that of each overlay that is
on. So a scene needs no code for the replay, and the combinations of its overlays are never stored. Most overlays look
the same from every camera, and most scenes the same in both themes. A few frames, the probes, decide which do.
"""

from collections.abc import Generator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from .patches import OWN, LayerName, Patch, Patcher
from .reel import Layer, Reel
from .subject import Subject, Take

T = TypeVar("T")

_PROBES = 5
_FIRST_PASS_SHARE = 0.8  # Of the work, for the progress bar.


def recording(subject: Subject, frames: Sequence[float], reel: Reel) -> Generator[float, None, None]:
    """Fills the reel, and yields the share that is done."""
    patcher = Patcher(subject, frames)
    plain_view = patcher.plain_view
    whole_indices = [index for index, frame in enumerate(frames) if not frame % 1] or [0]
    probes = _spread(whole_indices)

    # The first pass records the plain view with its overlays, and each other view that differs.
    twins = _twins(patcher, list(subject.views), {OWN: probes})
    layers = {(plain_view, OWN): reel.plain} | {(plain_view, name): reel.new_layer() for name in subject.overlays}
    layers |= {name: reel.new_layer() for name in dict.fromkeys(twins.values()) if name not in layers}
    for share in _filling(patcher, layers, len(frames)):
        yield _FIRST_PASS_SHARE * share

    # The second records the overlays that look different in another view.
    probes_by_overlay = {
        name: _probes_for(layers[plain_view, name], probes, whole_indices) for name in subject.overlays
    }
    twins |= _twins(patcher, list(subject.views), probes_by_overlay)
    later_layers = {name: reel.new_layer() for name in dict.fromkeys(twins.values()) if name not in layers}
    for share in _filling(patcher, later_layers, len(frames)):
        yield _FIRST_PASS_SHARE + (1 - _FIRST_PASS_SHARE) * share

    layers |= later_layers
    # The viewer always starts from the plain layer, so a view that looks like the plain one adds nothing to it.
    layers[plain_view, OWN] = reel.new_layer()
    layers[plain_view, OWN].fill(Patch(), len(frames))
    for view in subject.views:
        reel.views[view] = {name: layers[twins[view, name]] for name in (OWN, *subject.overlays)}


def look_alike(subject: Subject, other: Subject, frames: Sequence[float]) -> bool:
    """Whether two runs have the same views and look the same in a few of the frames, the first and last among them."""
    if (subject.views, subject.overlays) != (other.views, other.overlays):
        return False
    take = Take(next(iter(subject.views)), tuple(subject.overlays))

    def identities(each: Subject, frame: float) -> list[int]:
        (parts,) = each.parts(frame, [take])
        named = [part for added in parts.named.values() for _, part in added]
        return [part.identity for part in parts.unnamed + named]

    return all(identities(subject, frame) == identities(other, frame) for frame in _spread(frames))


def _filling(patcher: Patcher, layers: Mapping[LayerName, Layer], count: int) -> Generator[float, None, None]:
    """Appends the patches of `count` frames to the layers, and yields the share that is done."""
    wanted: dict[str, list[str]] = {view: [] for view, _ in layers}
    for view, overlay in layers:
        if overlay != OWN:
            wanted[view].append(overlay)
    for index in range(count if layers else 0):
        patches = patcher.patches(index, wanted)
        for name, layer in layers.items():
            layer.append(patches[name])
        yield index / count


def _twins(patcher: Patcher, views: Sequence[str], probes: Mapping[str, Sequence[int]]) -> dict[LayerName, LayerName]:
    """For each view's layer of each probed overlay, the first view's that is the same at that overlay's probes."""
    digests: dict[LayerName, list[int]] = {(view, overlay): [] for view in views for overlay in probes}
    for index in sorted(set().union(*probes.values())):
        probed = [overlay for overlay, indices in probes.items() if index in indices]
        patches = patcher.patches(index, dict.fromkeys(views, tuple(name for name in probed if name != OWN)))
        patches[patcher.plain_view, OWN] = Patch()  # Other views are compared by how they differ from it.
        for view in views:
            for overlay in probed:
                digests[view, overlay].append(patches[view, overlay].digest)
    firsts: dict[tuple[object, ...], LayerName] = {}
    return {name: firsts.setdefault((name[1], *seen), name) for name, seen in digests.items()}


def _probes_for(layer: Layer, probes: Sequence[int], whole_indices: Sequence[int]) -> list[int]:
    """The usual probes, and if an overlay's layer is idle at most of those, some at which it has something to show."""
    busy = set(layer.busy_indices)
    if len(busy.intersection(probes)) > len(probes) / 2:
        return list(probes)
    return sorted({*probes, *_spread(sorted(busy.intersection(whole_indices)))})


def _spread(values: Sequence[T]) -> list[T]:
    """A few of the values at even distances, the first and the last among them."""
    places = np.linspace(0, len(values) - 1, min(len(values), _PROBES)).round().astype(int)
    return [values[place] for place in places.tolist()]
