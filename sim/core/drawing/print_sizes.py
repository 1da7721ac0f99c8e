"""The sizes of figures on paper, and how they are spelled."""

import re
from dataclasses import dataclass

from ..errors import InputError

# The narrowest of the usual two-column styles, so that a figure is never shrunk, and its type with it.
NAMED_WIDTHS_IN = {"one-column": 3.25, "two-column": 6.75}
PRINT_PX_PER_IN = 360  # A point is then a whole number of pixels.
SCREEN_PX_PER_IN = 96  # For a size in pixels, as in SVG.
POINTS_PER_IN = 72
SIDE_LIMITS_IN = (1.0, 11.25)

_UNITS_PER_IN = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27}  # TeX's point, in which it gives \columnwidth.
_NUMBER = r"(\d{1,9}(?:\.\d{0,9})?)"
_LENGTHS = rf"{_NUMBER}(?:[x×]{_NUMBER})?({'|'.join(_UNITS_PER_IN)})"


@dataclass(frozen=True)
class PrintSize:
    """A figure's size on paper. With no height, it is as high as its content needs."""

    width_in: float
    height_in: float | None = None

    def __str__(self) -> str:
        """Spells it as `print_size` reads it."""
        if self.height_in is not None:
            return f"{self.width_in:g}x{self.height_in:g}in"
        names = (name for name, width_in in NAMED_WIDTHS_IN.items() if width_in == self.width_in)
        return next(names, f"{self.width_in:g}in")


ONE_COLUMN, TWO_COLUMNS = map(PrintSize, NAMED_WIDTHS_IN.values())


def print_size(text: str) -> PrintSize | None:
    """Reads "one-column", "5.5in" or "85x60mm". Returns None for a text that is no size on paper."""
    text = "".join(text.lower().split())
    if (name := text.removesuffix("s")) in NAMED_WIDTHS_IN:
        return PrintSize(NAMED_WIDTHS_IN[name])
    if not (match := re.fullmatch(_LENGTHS, text)):
        return None
    *numbers, unit = match.groups()
    sides_in = [round(float(number) / _UNITS_PER_IN[unit], 4) for number in numbers if number]
    least_in, most_in = SIDE_LIMITS_IN
    if not all(least_in <= side_in <= most_in for side_in in sides_in):
        least, most = (limit_in * _UNITS_PER_IN[unit] for limit_in in SIDE_LIMITS_IN)
        raise InputError(f"A figure cannot be {text}. Give sides from {least:.4g}{unit} to {most:.4g}{unit}.")
    return PrintSize(*sides_in)
