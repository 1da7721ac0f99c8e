"""What each camera, theme and overlay changes in a run's drawings, found by drawing with and without it.

The viewer starts from the plain drawing, applies the layer of the camera and theme, then that of each overlay that is
on. So a scene needs no code for the replay, and the combinations of its overlays are never stored.
"""

import dataclasses
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...sim.core.run import Run
from ...sim.core.scene import Scene
from ...sim.core.view import DARK_BACKDROP, LIGHT_BACKDROP, View
from .parts import Part, parts_of
from .reel import Layer, Patch, Reel

BACKDROPS = {"dark": DARK_BACKDROP, "light": LIGHT_BACKDROP}
_PLAIN, _VIEW = 0, 1  # The layers whose parts a later one may remove.
_PROBES = 5
_LAST = 10**6


class _Placed(NamedTuple):
    """A part of a drawing that later layers are compared with."""

    identity: tuple[object, ...]
    name: tuple[int, int]  # Its layer, and its index among that layer's parts.
    order: float


class Subject(NamedTuple):
    """A run, and the ways in which the viewer may show it. `overlays` has the opacity of each."""

    scene: Scene
    run: Run
    cameras: Sequence[str]
    overlays: Mapping[str, float]
    view: View

    def parts(self, frame: float, view: View, overlays: Sequence[str] = ()) -> list[Part]:
        if overlays:
            view = dataclasses.replace(view, overlays={name: self.overlays[name] for name in overlays})
        return parts_of(self.scene.draw(self.run, frame, view), view.backdrop)

    @property
    def views(self) -> dict[str, View]:
        """With no overlay, by the name that the viewer looks for. The first is the plain one."""
        return {
            f"{camera}/{theme}": dataclasses.replace(self.view, camera=camera, overlays={}, backdrop=backdrop)
            for camera in self.cameras
            for theme, backdrop in BACKDROPS.items()
        }

    def looks_like(self, other: "Subject", frames: Sequence[float]) -> bool:
        """Judged by a few of the frames, the first and the last among them."""

        def seen(subject: Subject) -> list[object]:
            view = next(iter(subject.views.values()))
            drawings = (subject.parts(frame, view, list(subject.overlays)) for frame in _spread(frames))
            return [subject.views, subject.overlays, *(part.identity for parts in drawings for part in parts)]

        return seen(self) == seen(other)


def recording(subject: Subject, frames: Sequence[float], reel: Reel) -> Generator[float, None, None]:
    """Fills the reel, and yields the share that is done."""
    (first_name, plain_view), *other_views = subject.views.items()
    names, splitter = list(subject.overlays), _Splitter(subject, plain_view)
    overlay_layers = {name: reel.new_layer() for name in names}
    plains: list[list[_Placed]] = []
    patches: dict[str, Patch] = {}
    for index, frame in enumerate(frames):
        parts = subject.parts(frame, plain_view)
        plains.append([_Placed(part.identity, (_PLAIN, at), at) for at, part in enumerate(parts)])
        reel.plain.append(Patch([(at, part) for at, part in enumerate(parts)], ()))
        if frame % 1 and index:
            for name in names:
                if not _still_applies(patches[name], plains[-2], plains[-1]):
                    patches[name] = _patch(plains[-1], subject.parts(frame, plain_view, [name]))
        else:
            patches = splitter.patches(frame, plains[-1])
        for name, patch in patches.items():
            overlay_layers[name].append(patch)
        yield 0.7 * index / len(frames)
    unchanged = reel.new_layer()
    for _ in frames:
        unchanged.append(Patch([], ()))
    recorded = {"": [unchanged]} | {name: [layer] for name, layer in overlay_layers.items()}
    reel.views[first_name] = {name: layers[0] for name, layers in recorded.items()}
    for done, (view_name, view) in enumerate(other_views):
        others = _ViewPatches(subject, view, frames, plains)
        reel.views[view_name] = {}
        for name, layers in recorded.items():
            # Most overlays look the same from every camera, and most scenes the same in both themes.
            layer = next((layer for layer in layers if others.match(name, layer)), None)
            if layer is None:
                layers.append(layer := reel.new_layer())
                for patch in others.all(name):
                    layer.append(patch)
                    yield 0.7 + 0.3 * done / len(other_views)
            reel.views[view_name][name] = layer


class _ViewPatches:
    """For a camera or theme other than the first. The overlay "" is the view's own layer."""

    def __init__(self, subject: Subject, view: View, frames: Sequence[float], plains: list[list[_Placed]]) -> None:
        self._subject, self._view, self._frames, self._plains = subject, view, frames, plains
        self._bare: dict[int, tuple[Patch, list[_Placed]]] = {}

    def all(self, overlay: str) -> Iterator[Patch]:
        patch = None
        for index, frame in enumerate(self._frames):
            is_between = overlay and frame % 1 and patch is not None
            if patch is None or not (
                is_between and _still_applies(patch, self._own(index - 1)[1], self._own(index)[1])
            ):
                patch = self._at(overlay, index)
            yield patch

    def _own(self, index: int) -> tuple[Patch, list[_Placed]]:
        frame, plain = self._frames[index], self._plains[index]
        if index not in self._bare:
            patch = _patch(plain, self._subject.parts(frame, self._view))
            added = [_Placed(part.identity, (_VIEW, at), order) for at, (order, part) in enumerate(patch.added)]
            kept = [each for each in plain if each.name not in patch.removed]
            self._bare[index] = patch, sorted(kept + added, key=lambda each: each.order)
        return self._bare[index]

    def _at(self, overlay: str, index: int) -> Patch:
        patch, bare = self._own(index)
        return _patch(bare, self._subject.parts(self._frames[index], self._view, [overlay])) if overlay else patch

    def match(self, overlay: str, layer: Layer) -> bool:
        """Judged by frames across the run, and by some in which the layer has something to show."""
        whole = {index for index, frame in enumerate(self._frames) if not frame % 1}
        probes = {*_spread(sorted(whole)), *_spread(sorted(whole.intersection(layer.busy_indices)))}
        return bool(probes) and all(layer.holds(index, self._at(overlay, index)) for index in probes)


class _Splitter:
    """Draws the overlays that only add parts all at once, which is several times quicker than one by one.

    When the result has a run of styles and colours not seen before, it draws each alone, to learn whose part is whose.
    """

    def __init__(self, subject: Subject, view: View) -> None:
        self._subject, self._view = subject, view
        self._adding = list(subject.overlays)
        self._owners: dict[tuple[object, ...], list[str]] = {}

    def patches(self, frame: float, plain: list[_Placed]) -> dict[str, Patch]:
        def patch_of(*names: str) -> Patch:
            return _patch(plain, self._subject.parts(frame, self._view, names)) if names else Patch([], ())

        together = patch_of(*self._adding)
        signature = tuple((part.style, _first_color(part)) for _, part in together.added)
        if not together.removed and signature in self._owners:
            patches = {name: Patch([], ()) for name in self._adding}
            for name, added in zip(self._owners[signature], together.added, strict=True):
                patches[name].added.append(added)
            return patches | {name: patch_of(name) for name in self._subject.overlays if name not in patches}
        patches = {name: patch_of(name) for name in self._subject.overlays}
        alone = [(name, part.identity) for name in self._adding for _, part in patches[name].added]
        owners = {identity: name for name, identity in alone}
        if any(patches[name].removed for name in self._adding):
            self._adding, self._owners = [name for name in self._adding if not patches[name].removed], {}
        elif len(alone) == len(together.added) and owners.keys() == {part.identity for _, part in together.added}:
            self._owners[signature] = [owners[part.identity] for _, part in together.added]
        return patches


def _still_applies(patch: Patch, earlier: Sequence[_Placed], later: Sequence[_Placed]) -> bool:
    """Between two frames an overlay stays as it is, unless a part that it replaces has changed."""
    first, second = ([each for each in parts if each.name in patch.removed] for parts in (earlier, later))
    return first == second


def _first_color(part: Part) -> bytes:
    colors = part.arrays.get("colors")
    return b"" if colors is None else colors[0, :3].tobytes()


def _patch(before: Sequence[_Placed], after: Sequence[Part]) -> Patch:
    """A new part is painted after the kept one that it follows, and half a place later if it replaces the next."""
    places: dict[tuple[object, ...], list[int]] = {}
    for index, each in enumerate(before):
        places.setdefault(each.identity, []).append(index)
    kept, added, last = set[int](), list[tuple[int, Part]](), -1
    for part in after:
        if same := places.get(part.identity):
            kept.add(last := same.pop(0))
        else:
            added.append((last, part))

    def order(follows: int) -> float:
        if after[0].style[0] == ("kind", "camera"):  # In 3D, depth decides what is seen.
            return _LAST
        is_replacement = follows + 1 < len(before) and follows + 1 not in kept
        return (before[follows].order if follows >= 0 else -1) + 0.5 * is_replacement

    removed = tuple(each.name for index, each in enumerate(before) if index not in kept)
    return Patch([(order(follows), part) for follows, part in added], removed)


def _spread(values: Sequence[float]) -> list:
    places = np.linspace(0, len(values) - 1, min(len(values), _PROBES)).round().astype(int)
    return [values[place] for place in places.tolist()]
