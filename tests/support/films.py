"""Rendering from the command line, and decoding what it wrote."""

import av
import numpy as np
from PIL import Image, ImageSequence
from playhead.app.cli import run_command


def render(*words):
    """Returns the file after `-o`."""
    assert run_command(["render", *map(str, words)]) == 0
    return words[words.index("-o") + 1]


def picture(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"), int)


def decode(path):
    """A file's pictures, and its length in seconds. GIF and WebP go through Pillow, which did not write them."""
    if path.suffix in (".gif", ".webp"):
        with Image.open(path) as image:
            frames = [
                (np.asarray(each.convert("RGB"), int), each.info["duration"]) for each in ImageSequence.Iterator(image)
            ]
        return [pixels for pixels, _ in frames], sum(duration for _, duration in frames) / 1000
    with av.open(str(path)) as container:
        pictures = [frame.to_ndarray(format="rgb24").astype(np.int16) for frame in container.decode(video=0)]
        return pictures, container.duration / av.time_base


def difference(first, second):
    """The mean, in levels of 255."""
    return np.abs(np.asarray(first, int) - second).mean()
