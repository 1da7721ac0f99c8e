"""Reading a picture, such as a logo, upright and in sRGB."""

import contextlib
import functools
import io
import warnings
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import InputError
from ..checks import SIDE_LIMITS_PX
from ..page import Pixels
from .files import FileVersion, find_file

if TYPE_CHECKING:  # Pillow is slow to import, and most windows make no film.
    from PIL import Image

MOST_PIXELS = 80_000_000

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")  # For some others, Pillow would start a program.
_KEPT_PX = (SIDE_LIMITS_PX[1], SIDE_LIMITS_PX[1])  # No film is larger.


def open_picture(name: str) -> Pixels:
    """Reads a picture, or the first frame of an animated one. Raises `InputError` if that cannot be done."""
    return _read(find_file(name, "picture"))


@functools.lru_cache(maxsize=8)
def _read(file: FileVersion) -> Pixels:
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = InputError(f"{file.path} has over {MOST_PIXELS // 10**6} million pixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file.path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MOST_PIXELS:
                raise too_large
            if stored.mode in ("I", "F"):
                raise InputError(f"{file.path} holds numbers that do not say what is white. Save it as a PNG.")
            stored.load()
            with contextlib.suppress(SyntaxError):  # Viewers ignore damaged EXIF, too.
                ImageOps.exif_transpose(stored, in_place=True)
            image = _in_srgb(stored)
            image.thumbnail(_KEPT_PX, Image.Resampling.LANCZOS)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{file.path} is no PNG, JPEG, WebP, GIF, BMP or TIFF picture. Save it as a PNG.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"Cannot read the picture {file.path}: {error}. Restore it, or save it anew.") from error
    return Pixels(image)


def _in_srgb(stored: "Image.Image") -> "Image.Image":
    """Turns a picture of any depth and colour profile into RGB, or RGBA if it has transparency."""
    from PIL import ImageCms

    profile = stored.info.get("icc_profile")
    if stored.mode.startswith("I;16"):
        stored = _in_eight_bits(stored)
    image = stored.convert("RGBA" if stored.has_transparency_data else "RGB")
    if profile:
        own_mode = {"CMYK": "CMYK", "L": "L", "LA": "L"}.get(stored.mode, "RGB")
        with contextlib.suppress(ImageCms.PyCMSError):  # Viewers ignore a profile that does not fit, too.
            source, srgb = stored.convert(own_mode), ImageCms.createProfile("sRGB")
            colours = ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB") or image
            if image.mode == "RGBA":
                colours.putalpha(image.getchannel("A"))
            image = colours
    image.info.clear()  # A figure embeds the picture, and must not tell where a photograph was taken.
    return image


def _in_eight_bits(grey: "Image.Image") -> "Image.Image":
    """Narrows 16 bits of grey, which Pillow would cut off at 255. One level of them may stand for transparent."""
    from PIL import Image

    levels = np.asarray(grey)
    image = Image.fromarray((levels >> 8).astype(np.uint8))
    if "transparency" in grey.info:
        image.putalpha(Image.fromarray(levels != grey.info["transparency"]))
    return image
