"""Assets: arrays that never change, such as a model, a mesh or a picture, known by a hash of their content.

Runs refer to assets, so memory and a recording hold each one once, however many runs use it.
"""

import bisect
import hashlib
import json
import math
import re
import weakref
import zlib
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .columns import Array, Arrays
from .errors import InputError
from .limits import MAX_PICTURE_PIXELS
from .picture_packing import packed_picture

PLAIN_TYPE = re.compile(r"[<>|][biufcSU]\d{1,7}")  # Numbers or text, as `dtype.str` spells them.


def content_hash(arrays: Arrays) -> str:
    """32 hexadecimal digits that follow from the arrays' names, types, shapes and values, in any order of names.

    Files store this, so it must never change.
    """
    hasher = hashlib.sha256()
    for name in sorted(arrays):
        array = arrays[name]
        hasher.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        hasher.update(array.ravel().view(np.uint8).data)
    return hasher.hexdigest()[:32]


class Asset:
    """Named arrays of numbers or text that never change. Equal content gives the very same object.

    Attributes:
        arrays: Read-only copies of the arrays that it was made from.
        digest: Their `content_hash`.
    """

    __slots__ = ("__weakref__", "arrays", "digest")
    arrays: Arrays
    digest: str

    def __new__(cls, arrays: Mapping[str, ArrayLike]) -> "Asset":
        plain = {name: np.asarray(value) for name, value in arrays.items()}
        for name, array in plain.items():
            if not isinstance(name, str) or not PLAIN_TYPE.fullmatch(array.dtype.str):
                raise InputError(f"An asset holds arrays of numbers or text, by name. Convert {name!r} to one.")
        return _shared_asset(content_hash(plain), plain)

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_asset, (self.digest, dict(self.arrays))

    def __repr__(self) -> str:
        return f"<Asset {self.digest[:8]}: {', '.join(self.arrays)}>"

    @property
    def size_bytes(self) -> int:
        """The memory that its arrays take."""
        return sum(array.nbytes for array in self.arrays.values())


_assets_in_use: weakref.WeakValueDictionary[str, Asset] = weakref.WeakValueDictionary()


def asset_in_use(digest: str) -> Asset | None:
    """The asset of this digest, if anything in this process still holds it."""
    return _assets_in_use.get(digest)


def _shared_asset(digest: str, arrays: Arrays) -> Asset:
    """The asset of this digest that is already in use, or else a new one with read-only copies of `arrays`."""
    asset = asset_in_use(digest)
    if asset is None:
        copies = {name: np.array(arrays[name], order="C") for name in sorted(arrays)}
        for array in copies.values():
            array.flags.writeable = False
        asset = object.__new__(Asset)
        asset.arrays, asset.digest = MappingProxyType(copies), digest
        _assets_in_use[digest] = asset
    return asset


class AssetUse(NamedTuple):
    """A run's asset of some name, which holds from `frame` until the next one of that name."""

    name: str
    frame: int
    asset: Asset


class RunAssets:
    """The assets of one run, by name and frame. Iterating gives each `AssetUse`."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[AssetUse]] = {}  # Each list is in frame order.

    def __iter__(self) -> Iterator[AssetUse]:
        for uses in self._by_name.values():
            yield from uses

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def __copy__(self) -> "RunAssets":
        return self.up_to(math.inf)

    def at(self, name: str, frame: float = 0) -> Asset | None:
        """The asset of this name that holds at a frame: the latest that was added at or before it."""
        uses = self._by_name.get(name, ())
        count = bisect.bisect_right(uses, frame, key=_frame_of)
        return uses[count - 1].asset if count else None

    def all_at(self, frame: float) -> dict[str, Asset]:
        """Every asset that holds at a frame, by name."""
        return {name: asset for name in self._by_name if (asset := self.at(name, frame)) is not None}

    def distinct(self) -> list[Asset]:
        """Every asset that the run uses, once each."""
        return list(dict.fromkeys(use.asset for use in self))

    def news_in(self, assets: Mapping[str, Asset]) -> dict[str, Asset]:
        """Those of `assets` that differ from the run's latest of the same name."""
        return {
            name: asset
            for name, asset in assets.items()
            if name not in self._by_name or self._by_name[name][-1].asset.digest != asset.digest
        }

    def add(self, frame: int, assets: Mapping[str, Asset]) -> None:
        """Makes `assets` hold from `frame` on, in place of those with the same names from there on."""
        for name, asset in assets.items():
            uses = self._by_name.setdefault(name, [])
            while uses and uses[-1].frame >= frame:
                uses.pop()
            if not uses or uses[-1].asset != asset:
                uses.append(AssetUse(name, int(frame), asset))

    def up_to(self, frame: float) -> "RunAssets":
        """A copy without the assets that were added after `frame`."""
        earlier = RunAssets()
        for name, uses in self._by_name.items():
            if count := bisect.bisect_right(uses, frame, key=_frame_of):
                earlier._by_name[name] = uses[:count]
        return earlier


def _frame_of(use: AssetUse) -> int:
    """The frame from which an asset holds, as a key for searching."""
    return use.frame


def picture_asset(picture: ArrayLike) -> Asset:
    """Compresses an RGB or RGBA picture of bytes without loss. A drawn one takes a few kilobytes, in memory too."""
    pixels = np.asarray(picture)
    if pixels.dtype != np.uint8 or not _is_picture_shape(pixels.shape):
        raise InputError(
            f"A picture of {pixels.dtype} with shape {pixels.shape} cannot be stored. "
            f"Give uint8 of shape (height, width, 3), with at most {MAX_PICTURE_PIXELS:,} pixels."
        )
    return Asset(packed_picture(pixels))


def picture_of(asset: Asset) -> Array:
    """The pixels that `picture_asset` compressed. Raises `InputError` if the asset holds no whole picture."""
    damage = InputError("A stored picture is damaged. Restore its file from a copy.")
    stored_shape, packed = asset.arrays.get("shape"), asset.arrays.get("row_changes")
    if packed is None or stored_shape is None or stored_shape.shape != (3,) or stored_shape.dtype.kind != "i":
        raise damage
    shape = tuple(stored_shape.tolist())
    if not _is_picture_shape(shape):
        raise damage
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed.tobytes(), math.prod(shape) + 1)
    except zlib.error as error:
        raise damage from error
    if not inflater.eof or len(data) != math.prod(shape):
        raise damage
    pixels = np.frombuffer(data, np.uint8).reshape(shape).copy()
    for row in range(1, len(pixels)):  # Several times quicker than `cumsum` along the first axis.
        pixels[row] += pixels[row - 1]
    return pixels


def _is_picture_shape(shape: tuple[int, ...]) -> bool:
    """Whether a shape is (height, width, 3 or 4), and neither empty nor over the limit."""
    return len(shape) == 3 and shape[2] in (3, 4) and min(shape) > 0 and shape[0] * shape[1] <= MAX_PICTURE_PIXELS
