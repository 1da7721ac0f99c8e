"""Which runs go to someone else together."""

from collections.abc import Iterable

from ..recordings.listing import RunListing


def with_branches(recording: RunListing, numbers: Iterable[int]) -> list[int]:
    """The runs, each followed by its branches and theirs."""
    found: dict[int, None] = {}
    for number in numbers:
        if number in found:
            continue
        children: dict[int | None, list[int]] = {}
        for each in recording.family(recording.summary(number).uid):
            children.setdefault(each.parent, []).append(each.number)
        waiting = [number]
        while waiting:
            found[parent := waiting.pop()] = None
            waiting += reversed(children.pop(parent, ()))
    return list(found)
