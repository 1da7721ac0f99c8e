"""Limits on what Playhead reads. Each is well above real use, and docs/formats.md lists them."""

from collections.abc import Iterable

from .errors import InputError

MB = 2**20

MAX_TEXT_BYTES = 512 * MB
MAX_UNPACKED_BYTES = 262_144 * MB
MAX_RUN_BYTES = 1024 * MB
MAX_ASSET_BYTES = 2048 * MB  # Of all the assets of one run.
MAX_ONE_ASSET_BYTES = 256 * MB  # Reading one takes four times its size.
MAX_PICTURE_PIXELS = 8192 * 4096  # Also of a texture, with all its faces.
MAX_MODEL_TRIANGLES = 10_000_000
MAX_MODEL_PARTS = 100_000  # Of each kind: bodies, geoms, joints and so on.
MAX_META_BYTES = 64 * MB
MAX_YAML_BYTES = 1 * MB  # A megabyte takes some seconds to parse.
MAX_NESTING = 64
MAX_RUNS = 1_000_000
MAX_ARRAYS = 1_000_000
MAX_COLUMNS = 10_000
MAX_FOLDER_FILES = 1_000_000
MAX_CHECKPOINT_BYTES = 512 * MB
MAX_PICKLE_STEPS = 1_000_000
MAX_TENSORS = 10_000
MAX_CURVE_POINTS = 20_000_000  # In one training folder.
DEFAULT_TIMEOUT_S = 20.0  # For one call to the user's policy or environment.
MAX_HDF5_SILENCE_S = 300.0  # From one run to the next.


def check_size(
    name: object, what: str, size_bytes: int, limit_bytes: int, *, remedy: str = "Split it into smaller files."
) -> None:
    """Raises `InputError` if `what`, a part of the file `name`, is larger than its limit."""
    if size_bytes > limit_bytes:
        raise InputError(
            f"{name}: {what} is {-(-size_bytes // MB):,} MB, over the limit of {limit_bytes // MB:,} MB. {remedy}"
        )


def check_asset_sizes(name: object, sizes_bytes: Iterable[int]) -> None:
    """Raises `InputError` if one of a run's assets is too large, or all are together."""
    remedy = "Record it again with coarser meshes, or with smaller or fewer pictures."
    total_bytes = 0
    for size_bytes in sizes_bytes:
        check_size(name, "a mesh, texture or picture", size_bytes, MAX_ONE_ASSET_BYTES, remedy=remedy)
        total_bytes += size_bytes
    check_size(name, "the size of a run's models and pictures", total_bytes, MAX_ASSET_BYTES, remedy=remedy)


def check_count(name: object, what: str, count: int, limit: int) -> None:
    """Raises `InputError` if the file `name` has more of `what` than the limit."""
    if count > limit:
        raise InputError(f"{name} has more {what} than the limit of {limit:,}. Split it into smaller parts.")
