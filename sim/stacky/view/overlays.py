"""Overlays, and the picture of the observation. At a frame, they show the decision that is taken there."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing2D, Item2D, Item3D, Label, Lines, Picture, Solids
from ...core.drawing.compose import in_overlay
from ...core.drawing.shapes import heat_colors, with_alpha
from ...core.drawing.tracks import Shared, Still, Stills
from ...core.extras import predictions
from ...core.extras.questioning import tint_picture
from ...core.run import HUMAN, Run
from ...core.view import Overlay, Setting, View
from ..world.boards import landings
from ..world.moves import action_at, heights_at, preview
from ..world.playouts import greedy_playouts
from ..world.rules import Rules
from ..world.setups import Setup
from .predictions import still as predicted_still
from .stage import DANGER, PLATE, TARGET, Stage, block_colors, boxes, ink, lattice, outline, point

ALL_LAYERS = -1
FILLED: Color = (0.99, 0.80, 0.28, 1.0)
EMPTY: Color = (0.36, 0.44, 0.60, 1.0)
CHOSEN: Color = (1.0, 0.42, 0.85, 1.0)
_DARK_TEXT: Color = (0.05, 0.06, 0.08, 1.0)
_LIGHT_TEXT: Color = (1.0, 1.0, 1.0, 1.0)
_MAX_LABELLED_SIDE = 7
_RIM = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 0)])


def overlays_of(rules: Rules) -> tuple[Overlay, ...]:
    """The overlays that a game with these rules offers."""
    layer = Setting("layer", "Layer", ALL_LAYERS, rules.layers - 1, ALL_LAYERS, "all")
    cell_count = rules.column_count * rules.layers
    overlays = (
        Overlay("cells", "Occupancy cells", f"The {cell_count} cells that the agent observes.", settings=(layer,)),
        Overlay(
            "probabilities",
            "Probabilities",
            "The agent's chance of choosing each column.",
            is_default=True,
            opacity=0.9,
            only_adds=True,
        ),
        Overlay("values", "Move values", "Each placement's reward plus a greedy play-out on the same order."),
        Overlay("holes", "Lost cells", "Empty cells that a block has covered over.", only_adds=True),
        Overlay("new_holes", "Newly lost cells", "Those that the latest block covered over.", only_adds=True),
        predictions.OVERLAY,
        Overlay("depth", "Depth", "Only what a depth camera sees: the board and the blocks, white when near."),
    )
    if rules.envelope is None:
        return overlays
    envelope = Overlay(
        "envelope",
        "Target envelope",
        "The volume that the brief asks to fill.",
        is_default=True,
        tells_story=True,
        only_adds=True,
    )
    return (*overlays, envelope)


def tracks(setup: Setup, run: Run, frames: Sequence[int], stage: Stage, view: View, shared: Shared) -> list[Stills]:
    """The overlays that the view has on, with their lines of the legend."""
    rules, cells, heights = setup.rules, run.frames["cells"], run.frames["heights"]
    layer = view.settings.get("layer", ALL_LAYERS)
    edge = ink(view) if view.is_played else DANGER  # A player must find holes inside red blocks too.

    def envelope(frame: int, opacity: float) -> Still:
        if rules.envelope is None:
            return Still()
        name = "Shape to fill" if view.is_played else "Target envelope"
        return Still(_envelope(np.array(rules.envelope), heights[frame], opacity), ((TARGET, name),))

    def occupancy(frame: int, opacity: float) -> Still:
        return Still(_cells(rules, cells[frame], layer, opacity), ((FILLED, "Filled (1)"), (EMPTY, "Empty (0)")))

    def holes(frame: int, opacity: float) -> Still:
        is_lost = (cells[frame] == 0) & (np.arange(rules.layers)[:, None, None] < heights[frame])
        items = lost_cells(np.argwhere(is_lost)[:, [1, 2, 0]], opacity, edge)
        return Still(items, ((edge, "Hole" if view.is_played else "Lost cell"),))

    def new_holes(frame: int, opacity: float) -> Still:
        if not frame:
            return Still()
        cells = preview(rules, run, frame - 1, action_at(run, frame - 1)).lost_cells
        return Still(lost_cells(cells, opacity, inset=0.1))

    def probabilities(frame: int, opacity: float) -> Still:
        chances = run.extras.get(frame, {}).get("probabilities")
        if chances is None or chances.size != heights[frame].size:
            return Still()
        return Still(_probabilities(chances, heights[frame], opacity))

    def values(frame: int, opacity: float) -> Still:
        is_rivals = view.is_played and run.agent != HUMAN  # In a duel, the hint would give its next move away.
        if run.frames["is_over"][frame] or is_rivals:
            return Still()
        played = ((CHOSEN, "Move played"),) if frame < len(run.steps) else ()
        return Still(_values(setup, run, frame, stage, view, opacity), (*played, (ink(view), "Best move")))

    def painted(name: str, paint: Callable[[int, float], Still], *depends_on: Hashable) -> list[Stills]:
        if not (opacity := view.opacity(name)):
            return []
        return shared(
            (name, opacity, *depends_on),
            lambda: in_overlay(name, [Stills.of(lambda frame: paint(frame, opacity), frames)]),
        )

    return [
        *painted("envelope", envelope, view.is_played),
        *painted("cells", occupancy, layer),
        *painted("holes", holes, edge, view.is_played),
        *painted("new_holes", new_holes),
        *painted("probabilities", probabilities),
        *painted("values", values, stage, ink(view), view.is_played),
        *painted(predictions.OVERLAY.name, lambda frame, _: predicted_still(run, frame, view), ink(view)),
    ]


def lost_cells(cells: Array, opacity: float, edge: Color = DANGER, inset: float = 0.3) -> list[Item3D]:
    """Marks for (n, 3) cells, as x, z and layer. Their outlines show through the stack."""
    if not len(cells):
        return []
    return [
        boxes(cells, 1.0, with_alpha(DANGER, 0.45 * opacity), inset, role="overlay", is_lit=False, casts_shadow=False),
        outline(cells + inset, np.full(3, 1 - 2 * inset), with_alpha(edge, 0.9 * opacity), 1.4, on_top=True),
    ]


def _columns(heights: Array) -> Array:
    """The low corner of the cell on top of each column."""
    return np.column_stack([*np.indices(heights.shape).reshape(2, -1), heights.ravel()]).astype(float)


def _tiles(corners: Array, colors: Array | Color) -> Solids:
    """Flat tiles on the floors of the cells with these low corners."""
    lifted = corners + np.array((0.06, 0.06, 0.03))
    return boxes(lifted, (0.88, 0.88, 0.04), colors, role="overlay", is_lit=False, casts_shadow=False)


def _envelope(target: Array, heights: Array, opacity: float) -> list[Item3D]:
    """The part of the target's columns that is still to be filled, as glass with a rim on top."""
    is_open = (heights < target).ravel()
    if not is_open.any():
        return []
    corners = _columns(heights)[is_open]
    sizes = np.column_stack([np.ones((len(corners), 2)), (target - heights).ravel()[is_open]])
    roofs = _columns(target)[is_open][:, None] + _RIM
    return [
        boxes(corners, sizes, with_alpha(TARGET, 0.1 * opacity), 0.004, role="overlay", casts_shadow=False),
        Lines(roofs, np.array(with_alpha(TARGET, 0.8 * opacity)), 1.4),
    ]


def _cells(rules: Rules, cells: Array, layer: int, opacity: float) -> list[Item3D]:
    """The observed cells: all of them as small cubes, or one layer at full size."""
    corners, is_filled = np.indices(cells.shape).reshape(3, -1).T[:, [1, 2, 0]], cells.ravel() > 0
    colors = np.where(is_filled[:, None], with_alpha(FILLED, opacity), with_alpha(EMPTY, opacity))
    if not 0 <= layer < rules.layers:
        sizes = np.where(is_filled[:, None], 0.6, 0.16)
        return [boxes(corners + (1 - sizes) / 2, sizes, colors, role="overlay", casts_shadow=False, has_edges=True)]
    is_shown = corners[:, 2] == layer
    sizes = np.where(is_filled[is_shown, None], (0.9, 0.9, 0.9), (0.9, 0.9, 0.04))
    lifted = corners[is_shown] + np.array((0.05, 0.05, 0.03))
    return [
        boxes(lifted, sizes, colors[is_shown], role="overlay", casts_shadow=False, has_edges=True),
        Lines(lattice(rules, layer + 0.03), np.array(with_alpha(EMPTY, opacity)), 1.4),
        Label((rules.width + 0.6, rules.depth, layer + 0.5), f"Layer {layer}", backdrop=PLATE),
    ]


def _probabilities(reported: Array, heights: Array, opacity: float) -> list[Item3D]:
    if reported.dtype.kind not in "fiub":
        return []
    chances = np.nan_to_num(reported.astype(float).ravel()).clip(0.0, 1.0)
    corners = _columns(heights)
    levels = chances / max(chances.max(), 1e-9)
    colors = heat_colors(levels)
    # Unlikely columns fade out, which leaves the blocks their own colours.
    colors[:, 3] = opacity * np.minimum(3 * np.sqrt(levels), 1.0)
    items: list[Item3D] = [_tiles(corners, colors)]
    for column in np.argsort(-chances)[:4]:
        if chances[column] >= 0.05:
            # The stack may hide the tile, so its rim shows through.
            items.append(Lines(corners[column] + _RIM[None], colors[column], 2.5, on_top=True))
            position = point(corners[column] + np.array((0.5, 0.5, 0.1)))
            items.append(Label(position, f"{chances[column]:.0%}", size_px=16.0, backdrop=PLATE))
    return items


def _values(setup: Setup, run: Run, frame: int, stage: Stage, view: View, opacity: float) -> list[Item3D]:
    """A map of the grid beside the stack, with x to the right and z upwards. A player's has colours alone."""
    rules, values = setup.rules, greedy_playouts(setup, run, frame)[0]
    cell_m = stage.side_m * 0.94 / max(rules.width, rules.depth)
    left_m, bottom_m = stage.half_width_m, 0.3 * stage.side_m - cell_m * rules.depth / 2

    def at(x: float | Array, z: float | Array) -> Array:
        return stage.beside(left_m + x * cell_m, bottom_m + z * cell_m)

    # Moves that end the game get the darkest colour, and leave the rest of the scale to the others.
    tops = landings(rules, heights_at(run, frame), int(run.frames["next_block"][frame])).tops[:, 0]
    goes_on = tops < rules.layers
    lowest = values.ravel()[goes_on].min() if goes_on.any() else values.min()
    levels = (1 - 0.85 * (values.max() - values.ravel()) / max(values.max() - lowest, 1e-9)).clip(0, 1)
    x, z = np.indices(values.shape).reshape(2, -1)
    centers = at(x + 0.5, z + 0.5)
    half_sizes = np.tile((cell_m * 0.48, cell_m * 0.48, 0.005), (len(centers), 1))
    turns = np.tile(stage.axes, (len(centers), 1, 1))
    colors = heat_colors(levels, opacity)
    items: list[Item3D] = [
        Solids("box", centers, half_sizes, colors, turns, is_lit=False, casts_shadow=False, role="overlay"),
        Label(
            point(at(rules.width / 2, rules.depth) + stage.axes[:, 1] * stage.side_m * 0.09),
            "Yellow is best" if view.is_played else "Move values",
            ink(view),
            18.0,
        ),
    ]
    if max(values.shape) <= _MAX_LABELLED_SIDE and not view.is_played:
        size_px = 100.0 / max(*values.shape, 5)
        for center, value, level in zip(centers.tolist(), values.ravel().tolist(), levels.tolist(), strict=True):
            items.append(Label(tuple(center), f"{value:.0f}", _DARK_TEXT if level > 0.55 else _LIGHT_TEXT, size_px))

    best = divmod(int(values.argmax()), rules.depth)
    rings, verdict = [(best, ink(view, opacity), 0.0)], f"Best: {best}"
    if frame < len(run.steps):
        played = action_at(run, frame)
        loss = values[best] - values[played]
        verdict = f"Played {played}: " + (f"{loss:.1f} below the best" if loss > 1e-9 else "the best")
        rings = [*rings[: int(loss > 1e-9)], (played, with_alpha(CHOSEN, opacity), 0.02)]
    for action, color, inset in rings:
        ring = at(action[0] + np.array((0, 1, 1, 0, 0)), action[1] + np.array((0, 0, 1, 1, 0)))
        move = preview(rules, run, frame, action)
        items.append(Lines(ring[None], np.array(color), 3.5, on_top=True))
        items.append(outline(np.add(move.corner, inset), np.subtract(move.size, 2 * inset), color, 2.5, on_top=True))
        if inset:
            items += lost_cells(move.lost_cells, opacity)
    if view.is_played:
        return items
    below = at(rules.width / 2, 0.0) - stage.axes[:, 1] * stage.side_m * 0.09
    return [*items, Label(point(below), verdict, ink(view), 18.0)]


def draw_observation(rules: Rules, run: Run, frame: int, view: View, tints: Array | None = None) -> Drawing2D:
    """Every layer from above, lowest first, with x to the right and z upwards. `tints` has a level for each cell."""
    cells, block = run.frames["cells"][frame], int(run.frames["next_block"][frame])
    unit = max(rules.width, rules.depth) / 5
    pitch_x, pitch_y = rules.width + unit, rules.depth + 2.2 * unit
    across = min(math.ceil(math.sqrt(rules.layers * pitch_y / pitch_x)), rules.layers)
    width, height = across * pitch_x + unit, math.ceil(rules.layers / across) * pitch_y + 4.4 * unit
    size_px = min(720 / max(width, height) * 1.25 * unit, 40.0)
    palette = (np.array([with_alpha(np.multiply(EMPTY, 0.62), 1.0), FILLED]) * 255).astype(np.uint8)
    title = f"Next block: {block} ({rules.block_set[block].name})"
    plate = with_alpha(block_colors(rules, view.colour_blind)[block], 1.0)
    items: list[Item2D] = [Label((width / 2, height - 1.8 * unit), title, _DARK_TEXT, size_px, plate)]
    grid_lines = []
    for layer, values in enumerate(cells):
        left, bottom = unit + layer % across * pitch_x, height - 3.8 * unit - (layer // across + 1) * pitch_y
        rect = (left, bottom, left + rules.width, bottom + rules.depth)
        items.append(Picture(palette[values.T], rect, values=values.T.copy(), value_names=("empty", "filled")))
        if tints is not None:
            items.append(tint_picture(tints[layer].T, rect))
        items.append(Label((left + rules.width / 2, rect[3] + 0.9 * unit), f"h = {layer}", ink(view, 0.8), size_px))
        grid_lines.append(lattice(rules, 0.0)[..., :2] + (left, bottom))
    items.append(Lines(np.concatenate(grid_lines), np.array(view.backdrop), 2.0 / unit))
    legend = ((FILLED, "Filled (1)"), (with_alpha(palette[0] / 255, 1.0), "Empty (0)"))
    return Drawing2D(tuple(items), (0.0, 0.0, width, height), view.backdrop, view.backdrop, legend=legend)
