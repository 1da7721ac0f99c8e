"""Rendering from the command line, and decoding what it wrote."""

from fractions import Fraction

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


def write_video(
    path, pictures, times_ms=None, *, codec="libx264", pixels="yuv420p", options=None, rotation=0, primaries=2
):
    """A video of RGB pictures, at 10 a second unless each is given its time. `rotation` is anticlockwise."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 10, {"g": "7", "crf": "10"} if codec == "libx264" else {})
        stream.height, stream.width, _ = pictures[0].shape
        stream.pix_fmt = pixels
        stream.codec_context.time_base = Fraction(1, 1000 if times_ms else 10)
        stream.codec_context.color_primaries = primaries
        if rotation:
            stream.set_display_rotation(rotation)
        for time, each in zip(times_ms or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(each, "rgb24")
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def numbered(count, size=(64, 48)):
    """Pictures that tell their number in binary, as eight white or black bars."""
    bars = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1)[:, np.arange(size[0]) * 8 // size[0]]
    return [np.tile(255 * row[:, None], (size[1], 1, 3)) for row in bars]


def number_in(pixels):
    """Reads a `numbered` picture that is as wide as this one, at its middle row."""
    pixels = np.asarray(pixels)
    bars = pixels[len(pixels) // 2, ((np.arange(8) + 0.5) * pixels.shape[1] / 8).astype(int), 0]
    return int(np.packbits(bars > 128)[0])
