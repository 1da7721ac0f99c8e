"""What all stories share: their pace, their words, and where the camera goes."""

import dataclasses
import textwrap
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ...core.columns import Array
from ...core.drawing import Drawing2D
from ...core.drawing.compose import ghost_items
from ...core.drawing.projection import HOME, Projection
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import Orbit, View
from ..cameras import action_points, center_of, rounded
from ..checks import LONGEST_TEXT
from ..shot import DEFAULT_SIZE_PX, SPEED_LIMITS, Clip, Note, Shot
from ..subtitles import unwrapped
from ..tile import Cast
from ..timeline import Timeline

FADE_S = 0.4
SLOW = 0.35
_EASING_S = 0.5  # Of the film, at the faster speed.
_CLOSEST_ZOOM = 1.8
_CLOSE_UP_SHARE = 0.5  # Of the picture, for the action to fill.
_REST_SAMPLES = 48


def caption(text: str, start_s: float = 0.0, end_s: float | None = None, tone: str = "neutral") -> Note:
    return Note("caption", short(text), round(start_s, 2), end_s and round(end_s, 2), tone=tone)


def short(text: str) -> str:
    return textwrap.shorten(text, LONGEST_TEXT, placeholder="…")


def speed_for(scene_s: float, film_s: float) -> float:
    """Real time, unless that would take longer than `film_s`."""
    return round(min(max(scene_s / film_s, 1.0), SPEED_LIMITS[1]), 2)


def slowing(windows: Sequence[tuple[int, int]], span: tuple[int, int], frame_s: float, fast: float) -> dict[int, float]:
    """Ramps for slow motion within each window, and `fast` between. The windows are in order, and apart."""
    ramps = {frame: SLOW for window in windows for frame in window}
    edges = [span[0], *(frame for window in windows for frame in window), span[1]]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        easing = min(round(_EASING_S * min(fast, 2.0) / frame_s), (last - first) // 3)
        for frame, is_eased in ((first, first in ramps), (last, last in ramps)):
            if is_eased and last - first > 1:
                ramps.setdefault(frame + max(easing, 1) * (1 if frame == first else -1), fast)
    return ramps or {span[0]: fast}


def rest_frame(scene: Scene, run: Run) -> int:
    """About where nothing moves any more."""
    last = scene.draw(run, run.last_frame, View())
    frames = np.unique(np.linspace(0, run.last_frame, _REST_SAMPLES).round().astype(int)).tolist()
    for earlier, later in zip(frames[-2::-1], frames[::-1], strict=False):
        if any(ghost_items(last, scene.draw(run, earlier, View()), 1.0, None)):
            return later
    return 0


def moving_points(scene: Scene, run: Run, first: int, last: int, pick_id: int | None = None) -> Array:
    """(n, 3) points around the bodies that differ between two frames, and on one more object."""
    before, after = (scene.draw(run, min(frame, run.last_frame), View()) for frame in (first, last))
    moved = (*ghost_items(before, after, 1.0, None), *ghost_items(after, before, 1.0, None))
    bodies = dataclasses.replace(after, items=tuple(dataclasses.replace(item, role="body") for item in moved))
    center = None if pick_id is None else center_of(after, pick_id)
    points = action_points(lambda _: bodies, (0, 0))
    return points if center is None else np.vstack([points, [*center, 0.0][:3]])


def close_up(shot: Shot, clip: Clip, cast: Cast, points_world: Array) -> Orbit | None:
    """The orbit that brings some points near, in the clip's first tile. None for a view that cannot turn."""
    timeline = Timeline(replace(shot, clips=(clip,), size=shot.size or DEFAULT_SIZE_PX), cast, unwrapped, 30)
    box, page = timeline.scenes_at(0.0)[0]
    if isinstance(drawing := page.ground, tuple | Drawing2D) or not drawing.camera.can_orbit:
        return None
    if not len(points_world):
        return HOME
    x, y, z = ((points_world.min(axis=0) + points_world.max(axis=0)) / 2 - drawing.camera.target_world).tolist()
    extent_px = np.ptp(Projection(drawing, box[2:], Orbit(pan_world=(x, y, z))).to_pixel(points_world), axis=0)
    zoom = float(np.clip(np.nan_to_num(_CLOSE_UP_SHARE * np.min(box[2:] / (extent_px + 1))), 1.0, _CLOSEST_ZOOM))
    share = min((zoom - 1) * 2, 1.0)  # With no room to come closer, moving aside would only cut the scene off.
    return rounded(Orbit(zoom=zoom, pan_world=(share * x, share * y, share * z)))
