"""What sets the puzzles' own look apart from PHYRE's flat one: outlines, marks of spin, hinges and rings on impact."""

import numpy as np

from ...core.columns import Array, Arrays
from ...core.drawing import Discs, Lines, Polygons
from ...core.drawing.shapes import arcs
from ...core.drawing.tracks import Track, spread
from ..world.bodies import Body, Polygon
from ..world.physics import GRAVITY_M_S2, PX_PER_M, STEPS_PER_S
from .palette import INK

OUTLINE_PX = 2.4
_OUTSIDE_PX = 0.05
_WEDGE_RAD = np.linspace(-0.42, 0.42, 5)
_BOLT = ((5.0, INK), (3.7, (1.0, 0.80, 0.28, 1.0)), (1.3, INK))  # Radii in scene pixels, and colours.
RING_FRAMES = 22
_SOFTEST_PX_S, _HARDEST_PX_S = 18.0, 140.0
_FALL_PX_S = np.array([0.0, -GRAVITY_M_S2 * PX_PER_M / STEPS_PER_S])


def darker(colours: Array) -> Array:
    return colours * (0.62, 0.62, 0.66, 1.0)


def rim(body: Body) -> Array:
    """The (n, 2, 2) segments around a body's polygons, in its own frame, without the seams between them."""
    return rim_of_parts([np.array(shape.vertices) for shape in body.shapes if isinstance(shape, Polygon)])


def rim_of_parts(parts: list[Array]) -> Array:
    """As `rim`, for convex polygons whose corners run anticlockwise."""
    segments = []
    for part in parts:
        for start, end, normal in zip(part, np.roll(part, -1, axis=0), _normals(part), strict=True):
            # An edge is a seam wherever what lies just outside it belongs to another part.
            hidden = [_within(other, start + _OUTSIDE_PX * normal, end - start) for other in parts if other is not part]
            reached = 0.0
            for low, high in [*sorted(span for span in hidden if span[0] < span[1]), (1.0, 1.0)]:
                if low > reached + 1e-3:
                    segments.append((start + reached * (end - start), start + low * (end - start)))
                reached = max(reached, high)
    return np.reshape(segments, (-1, 2, 2))


def _normals(corners: Array) -> Array:
    edges = np.roll(corners, -1, axis=0) - corners
    return edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)


def _within(corners: Array, start: Array, along: Array) -> tuple[float, float]:
    """The shares of a segment at which it enters and leaves a convex polygon. If it misses, it leaves first."""
    normals = _normals(corners)
    depths, rates = ((corners - start) * normals).sum(axis=1), normals @ along
    shares = depths / np.where(rates == 0, 1e-12, rates)
    return float(shares[rates < 0].max(initial=0.0)), float(shares[rates >= 0].min(initial=1.0))


def spin_marks(poses: Array, radii_px: Array, colours: Array, pick_ids: Array | None) -> Polygons:
    """A pale wedge on each ball."""
    arc = 0.86 * radii_px[:, None] * np.exp(1j * (poses[:, 2:] + _WEDGE_RAD))
    corners = np.column_stack([np.zeros(len(arc)), arc])
    return Polygons(np.stack([corners.real, corners.imag], axis=-1) + poses[:, None, :2], colours * 0.5 + 0.5, pick_ids)


def bolts(pivots: Array) -> Discs:
    radii, colours = zip(*_BOLT, strict=True)
    count = len(pivots)
    return Discs(
        np.repeat(pivots, len(_BOLT), axis=0), np.tile(radii, count), np.tile(colours, (count, 1)), role="scenery"
    )


def impact_rings(frames: Arrays, radii_px: Array, shown_frames: Array) -> Track:
    """A ring spreads from wherever a ball has just been jolted.

    `radii_px` has a row for each of the rising `shown_frames`, with 0 for each body that is no ball.
    """
    lasts = shown_frames.astype(int)
    firsts = np.maximum(lasts - RING_FRAMES, 1)
    velocities = frames["velocities"][firsts[0] : lasts[-1] + 1, :, :2]
    jolts = velocities[1:] - velocities[:-1] - _FALL_PX_S
    sizes = np.linalg.norm(jolts, axis=2)
    steps, rows = np.nonzero((sizes > _SOFTEST_PX_S) & (radii_px[-1] > 0))
    hit_frames = firsts[0] + steps + 1
    moments, hits = spread(hit_frames.searchsorted(firsts, "right"), hit_frames.searchsorted(lasts, "right"))
    steps, rows, hit_frames = steps[hits], rows[hits], hit_frames[hits]
    jolts, sizes = jolts[steps, rows], sizes[steps, rows]
    points = frames["poses"][hit_frames, rows, :2] - jolts * (radii_px[moments, rows] / sizes)[:, None]
    ages = np.minimum((shown_frames[moments] - hit_frames) / RING_FRAMES, 1.0)
    strengths = np.minimum(sizes / _HARDEST_PX_S, 1.0)
    colours = np.full((len(ages), 4), (1.0, 0.66, 0.12, 0.9))
    colours[:, 3] *= 1 - ages
    return Track(Lines(arcs(points, 1.5 + (4 + 10 * strengths) * np.sqrt(ages), points=25), colours, 4.5), moments)
