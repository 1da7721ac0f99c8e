"""The moments of a run that a filmstrip shows."""

from collections.abc import Sequence

import numpy as np

from ..core.run import Marker
from ..core.scene import SceneInfo

# Between two stills, as shares of the gap that even spacing would give. An event of a kind already shown needs more.
_LEAST_GAP, _LEAST_REPEAT_GAP = 0.25, 0.7
_MOST_DECIMALS = 3


def moments(events: Sequence[Marker], span: tuple[int, int], count: int) -> list[tuple[int, str]]:
    """Frames in order, each with the kind of its event or "".

    Both ends come first, then good and bad events, then the others. Stills that are left over split the longest gaps.
    """
    first, last = span
    if count == 0 or last - first < count:
        return [(frame, "") for frame in np.linspace(first, last, count).round().astype(int).tolist()]
    events = [event for event in events if first <= event.frame <= last]
    ranked = sorted(events, key=lambda event: event.tone == "neutral")
    kinds = {event.frame: event.kind for event in reversed(ranked)}
    chosen, even_gap = [first, last], (last - first) / (count - 1)
    while len(chosen) < count:
        shown, offers = {kinds.get(frame) for frame in chosen}, []
        for event in events:
            gap, is_new = min(abs(event.frame - frame) for frame in chosen), event.kind not in shown
            if gap >= even_gap * (_LEAST_GAP if is_new else _LEAST_REPEAT_GAP):
                offers.append((event.tone != "neutral", is_new, gap, event.frame))
        if not offers:
            break
        chosen.append(max(offers)[-1])
    chosen.sort()
    gaps, parts = np.diff(chosen), np.ones(len(chosen) - 1, int)
    for _ in range(count - len(chosen)):
        parts[np.argmax(gaps / (parts + 1))] += 1
    frames = [start + gap * part // n for start, gap, n in zip(chosen, gaps, parts, strict=False) for part in range(n)]
    return [(int(frame), kinds.get(frame, "")) for frame in (*frames, last)]


def moment_names(frames: Sequence[int], info: SceneInfo) -> list[str]:
    """Says when each frame is: in seconds, or as "move 12" in a scene that counts moves."""
    if info.frame_noun:
        return [f"{info.frame_noun} {frame}" for frame in frames]
    return distinct_times([frame * info.frame_s for frame in frames])


def distinct_times(times_s: Sequence[float]) -> list[str]:
    """Spells times in seconds, with as few decimals as tell them apart, and at least one."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        texts = [f"{time_s:.{decimals}f} s" for time_s in times_s]
        if len(set(texts)) == len(set(times_s)):
            return texts
    return [f"{time_s:g} s" for time_s in times_s]
