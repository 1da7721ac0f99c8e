"""The moments of a run that a filmstrip shows."""

from collections.abc import Sequence

import numpy as np

from ..core.run import Marker

_LEAST_GAP = 0.25  # Between two stills, as a share of the gap that even spacing would give.


def moments(events: Sequence[Marker], span: tuple[int, int], count: int) -> list[tuple[int, str]]:
    """Frames in order, each with the kind of its event or "".

    Both ends come first, then good and bad events, then the others. Stills that are left over split the longest gaps.
    """
    first, last = span
    if count == 0 or last - first < count:
        return [(frame, "") for frame in np.linspace(first, last, count).round().astype(int).tolist()]
    events = [event for event in events if first <= event.frame <= last]
    ranks = [{e.frame: e.kind for e in events if (e.tone != "neutral") == is_major} for is_major in (True, False)]
    chosen, least_gap = [first, last], _LEAST_GAP * (last - first) / (count - 1)
    for rank in ranks:
        while rank and len(chosen) < count:
            gap, frame = max((min(abs(frame - other) for other in chosen), frame) for frame in rank)
            if gap < least_gap:
                break
            chosen.append(frame)
    chosen.sort()
    gaps, parts = np.diff(chosen), np.ones(len(chosen) - 1, int)
    for _ in range(count - len(chosen)):
        parts[np.argmax(gaps / (parts + 1))] += 1
    frames = [start + gap * part // n for start, gap, n in zip(chosen, gaps, parts, strict=False) for part in range(n)]
    kinds = ranks[1] | ranks[0]
    return [(int(frame), kinds.get(frame, "")) for frame in (*frames, last)]
