"""Cutting a name to fit, so that it can still be told from the names around it."""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Sequence

from imgui_bundle import imgui

# A number with its decimals and exponent, a word, or any other single character.
_PIECE = re.compile(r"\d+(?:[.,]\d+)*(?:e-?\d+)?|[^\W\d_]+|.", re.DOTALL)
_MOST_LETTERS = 400


def abbreviated(name: str, width: float, *, among: tuple[str, ...] = ()) -> str:
    """`name` on one line of a width, in the current font. Checkpoints' names differ near their ends, which it keeps."""
    name = name.replace("\n", " ")
    if imgui.calc_text_size(name).x <= width:
        return name
    return _abbreviated(name, width, among, imgui.get_font_size())


@functools.lru_cache(maxsize=512)
def _abbreviated(name: str, width: float, among: tuple[str, ...], font_px: float) -> str:
    return cut_to_fit(name, among, lambda text: imgui.calc_text_size(text).x <= width)


def cut_to_fit(name: str, among: Collection[str], fits: Callable[[str], bool]) -> str:
    """Leaves out pieces of a name until it fits.

    It keeps first what tells it from each of the others, then its last number, then words such as the "seed" of
    "seed2", and then as much as it can of its start.
    """
    pieces = _PIECE.findall(name[-_MOST_LETTERS:])
    differences = (_first_difference(pieces, _PIECE.findall(other[-_MOST_LETTERS:])) for other in among)
    # The latest difference comes first, since it sets the name apart from those that are most like it.
    telling = sorted({index for index in differences if index is not None}, reverse=True)
    numbers = [index for index, piece in enumerate(pieces) if piece[0].isdigit()]
    kept: set[int] = set()
    needed = [*telling, *numbers[-1:]]
    labels = [_label_of(pieces, index) for index in needed if index in numbers]
    for more in [*({index} for index in needed), *labels]:
        if fits(_joined(pieces, kept | more)):
            kept |= more
    for index in range(len(pieces)):
        if not fits(_joined(pieces, kept | {index})):
            break
        kept.add(index)
    if kept:
        return _joined(pieces, kept)
    starts = (f"{name[:length]}…" for length in range(min(len(name), _MOST_LETTERS), 0, -1))
    return next(filter(fits, starts), "…")


def _first_difference(pieces: Sequence[str], others: Sequence[str]) -> int | None:
    """The place of the first word or number from where a name parts from another, or None if it has none there."""
    pairs = itertools.zip_longest(pieces, others)
    start = next((index for index, (own, other) in enumerate(pairs) if own != other), len(pieces))
    return next((index for index in range(start, len(pieces)) if pieces[index][0].isalnum()), None)


def _label_of(pieces: Sequence[str], index: int) -> set[int]:
    """The places of the word before a number, and of any sign between them."""
    start = next((at for at in (index - 1, index - 2) if at >= 0 and pieces[at].isalpha()), index)
    return set(range(start, index))


def _joined(pieces: Sequence[str], kept: Collection[int]) -> str:
    """The kept pieces in their order, with "…" for each gap."""
    text = "".join(piece if index in kept else "…" for index, piece in enumerate(pieces))
    return re.sub(r"[ ,/_-]*…[ ,/_…-]*", "…", text)
