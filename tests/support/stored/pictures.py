"""Compares a picture with the one that is stored for it. PLAYHEAD_REFRESH_PICTURES=1 stores the new one instead."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

REFRESH_SWITCH = "PLAYHEAD_REFRESH_PICTURES"
# Drivers round differently, and fill an edge's pixels differently. A mean over a few pixels evens that out.
BLOCK_PX = 3
MOST_LEVELS_IN_A_BLOCK = 24
MOST_LEVELS_ON_AVERAGE = 0.5


def what_differs(picture, stored):
    """A sentence on how two pictures differ, or None if another graphics driver could account for it."""
    if picture.size != stored.size:
        return f"Its size is {picture.size}, and not {stored.size}."
    new, old = (np.asarray(each.convert("RGB").reduce(BLOCK_PX), int) for each in (picture, stored))
    levels = np.abs(new - old).max(axis=2)
    if levels.max() > MOST_LEVELS_IN_A_BLOCK:
        row, column = np.unravel_index(levels.argmax(), levels.shape)
        return f"It differs by {levels.max()} levels of 255 at x={column * BLOCK_PX}, y={row * BLOCK_PX}."
    if levels.mean() > MOST_LEVELS_ON_AVERAGE:
        return f"It differs by {levels.mean():.2f} levels of 255 on average."
    return None


def check_picture(picture, stored_path):
    """Fails if the picture differs from the stored one, and saves both side by side for a look."""
    picture = picture.convert("RGB")
    stored = Image.open(stored_path).convert("RGB") if stored_path.exists() else None
    difference = what_differs(picture, stored) if stored else "No picture is stored."
    if difference is None:
        return
    if os.environ.get(REFRESH_SWITCH):
        stored_path.parent.mkdir(exist_ok=True)
        picture.save(stored_path, optimize=True)
        return
    pair = Image.new("RGB", (2 * picture.width, picture.height))
    if stored:
        pair.paste(stored)
    pair.paste(picture, (picture.width, 0))
    pair_path = Path(tempfile.mkdtemp(prefix="playhead-picture-")) / stored_path.name
    pair.save(pair_path)
    raise AssertionError(
        f"{stored_path.name}: {difference} {pair_path} has the stored picture on the left, and the new one on the "
        f"right. If the change is meant, run the test with {REFRESH_SWITCH}=1."
    )
