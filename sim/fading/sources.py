"""Other people's arrays, checked and brought into one form."""

from ..core.sources import ArraySource


def recognises(source: ArraySource) -> bool:
    return False
