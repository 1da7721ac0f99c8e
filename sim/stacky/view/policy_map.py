"""What a policy would think, and do next, if the block were dropped on each other column."""

from dataclasses import replace

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing, Item3D, Lines
from ...core.drawing.compose import with_items
from ...core.drawing.shapes import with_alpha
from ...core.errors import InputError
from ...core.extras.questioning import NO_VALUE, HeldPolicy, PolicyMap, value_colors, value_in
from ...core.progress import Progress, Work
from ...core.run import Run
from ...core.scene import Scene
from .stage import DANGER, boxes

_LIFT_M = 0.1
_ARROW_M = 0.3  # Half of its length.
_RIM = 0.48 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (-1, -1, 0)])
_UNVALUED: Color = (0.55, 0.58, 0.66, 1.0)
_INK: Color = (0.05, 0.06, 0.08, 1.0)
_HALO: Color = (1.0, 1.0, 1.0, 1.0)
_NOTE = "The block is dropped on each column in turn. An arrow points to where the policy would put the one after."
_VALUE_NOTE = (
    "The colour is that drop's reward plus the policy's value of the board that it leaves, discounted and in units of "
    "reward where its files say how it was trained."
)


def mapping(scene: Scene, run: Run, frame: int, policy: HeldPolicy) -> Work[PolicyMap]:
    """Drops the next block on each column, and asks the policy about the board that this leaves.

    Where a drop ends the game, the action is NaN, and so is the value.
    """
    if run.frames["is_over"][frame]:
        raise InputError("The game is over at this frame. Move the playhead back.")
    heights = run.frames["heights"][frame]
    columns = np.indices(heights.shape).reshape(2, -1).T
    actions, values, texts = np.full(columns.shape, np.nan), np.full(len(columns), np.nan), []
    for index, (x, z) in enumerate(columns.tolist()):
        yield Progress(index, len(columns))
        scene.restore(run, frame)
        policy.rewind()
        policy.choose(scene.observe())  # A policy with memory has seen this board, whoever drops the block.
        dropped = scene.act(np.array([x, z]))
        text = f"Dropped at ({x}, {z}): reward {dropped.reward:.2f}"
        if dropped.outcome != "unfinished":
            texts.append(f"{text}, and the game ends")
            continue
        action, extras = policy.choose(scene.observe())
        actions[index], values[index] = action, policy.worth(dropped.reward, value_in(extras))
        if np.isfinite(values[index]):
            text += f", then value {value_in(extras):.4g}"
        texts.append(f"{text}. It would drop the next at ({action[0]}, {action[1]})")
    return PolicyMap(
        places_world=np.column_stack([columns + 0.5, heights.ravel() + _LIFT_M]),
        actions=actions,
        values=values,
        texts=tuple(texts),
        note=_note_on(actions, values),
    )


def with_map(drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
    """Adds a tile with an arrow on top of each column, in place of the tiles of the probabilities."""
    has_value, goes_on = np.isfinite(found.values), np.isfinite(found.actions[:, 0])
    colors, legend = np.where(goes_on[:, None], _UNVALUED, DANGER), drawing.legend
    items: list[Item3D] = []
    if has_value.any():
        colors[has_value], scale = value_colors(found.values[has_value], "Reward + value")
        highest_world = found.places_world[found.values == np.nanmax(found.values)]
        items.append(Lines(highest_world[:, None] + _RIM, np.array(with_alpha(_HALO, opacity)), 3.0, on_top=True))
        legend += (*scale, (_HALO, "The highest"))
    if not goes_on.all():
        legend += ((DANGER, "Ends the game"),)
    colors[:, 3] = opacity
    corners = found.places_world - (0.46, 0.46, _LIFT_M - 0.03)
    items.append(boxes(corners, (0.92, 0.92, 0.04), colors, role="overlay", is_lit=False, casts_shadow=False))
    if goes_on.any():
        arrows = _arrows(found.places_world[goes_on], found.actions[goes_on] + 0.5)
        items.append(Lines(arrows, np.array(with_alpha(_HALO, 0.6 * opacity)), 4.5))
        items.append(Lines(np.add(arrows, (0, 0, 0.02)), np.array(with_alpha(_INK, opacity)), 2.0))
        legend += ((_INK, "Towards its next drop"),)
    kept = tuple(item for item in drawing.items if item.overlay != "probabilities")
    return with_items(replace(drawing, items=kept, legend=legend), items)


def _note_on(actions: Array, values: Array) -> str:
    """Says how to read a map with these actions and values."""
    if np.isnan(actions).all():
        return "The game ends wherever this block is dropped."
    return f"{_NOTE} {_VALUE_NOTE if np.isfinite(values).any() else NO_VALUE}"


def _arrows(places_world: Array, targets_xz: Array) -> Array:
    """Five points for each place: a level arrow towards its target, or a small diamond if that is the place itself."""
    offsets = targets_xz - places_world[:, :2]
    lengths = np.linalg.norm(offsets, axis=1)[:, None, None]
    ahead = offsets[:, None] / np.maximum(lengths, 1e-9)
    aside = ahead[..., ::-1] * (-1, 1)
    arrow = np.array([(-1, 0), (1, 0), (0.3, 0.5), (1, 0), (0.3, -0.5)])
    diamond = 0.5 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 0)])
    shapes = np.where(lengths > 0, arrow[:, :1] * ahead + arrow[:, 1:] * aside, diamond)
    return places_world[:, None] + np.pad(_ARROW_M * shapes, ((0, 0), (0, 0), (0, 1)))
