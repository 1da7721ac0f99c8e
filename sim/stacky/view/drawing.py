"""What a frame looks like."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing3D, Floor, Item3D, Label, Lines, Solids
from ...core.drawing.shapes import with_alpha
from ...core.drawing.tracks import AnyTrack, Flipbook, Shared, Still, Stills, split_frames
from ...core.run import Run
from ...core.text.plurals import counted
from ...core.view import View
from ..world.moves import Move, fill_share, hit_ceiling, tally, target_cells
from ..world.rules import Rules
from ..world.setups import Setup
from . import overlays
from .stage import (
    DANGER,
    PLATE,
    TARGET,
    Stage,
    block_colors,
    boxes,
    film_camera,
    ink,
    lattice,
    outline,
    point,
    shows_ceiling,
    stage_of,
    turned_stage,
)

T = TypeVar("T")

FALL_M = 4.0


class _Moments(NamedTuple):
    """What all views of some moments have in common.

    Attributes:
        frames: The whole frame at or before each moment.
        counts: How many blocks have landed or are falling.
        falls_left: The share of its fall that the last of those has yet to go.
        are_hit: Whether the ceiling has been hit.
    """

    run: Run
    frames: list[int]
    counts: list[int]
    falls_left: list[float]
    are_hit: list[bool]
    shared: Shared


def draw_frames(setup: Setup, run: Run, frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing3D]]:
    """What some frames look like in each view."""
    before, after, progress = split_frames(frames, run.last_frame)
    moments = _Moments(
        run=run,
        frames=before.tolist(),
        counts=np.where(progress > 0, after, before).tolist(),
        falls_left=np.where(progress > 0, 1.0 - progress**2, 0.0).tolist(),
        are_hit=[hit_ceiling(setup.rules, run, frame) for frame in before.tolist()],
        shared=Shared(),
    )
    return [_draw(setup, moments, view) for view in views]


def _draw(setup: Setup, moments: _Moments, view: View) -> Flipbook[Drawing3D]:
    """What some moments look like in one view."""
    rules, (run, frames, counts, falls_left, are_hit, shared) = setup.rules, moments
    stage = turned_stage(rules, stage_of(rules, view.camera, view.opacity("values") > 0), view.orbit)
    # A player needs the block in hand, and the map of values needs the room beside the stack.
    is_filmed = view.look != "debug" and not view.is_played and not view.opacity("values")
    has_ceiling = is_filmed and shows_ceiling(rules, view)
    is_depth = bool(view.opacity("depth"))

    def stills(draw: Callable[[T], Sequence[Item3D]], states: Iterable[T], *depends_on: Hashable) -> Stills:
        def still(state: T) -> Still:
            return Still([item for item in draw(state) if not is_depth or isinstance(item, Floor | Solids)])

        return shared((draw.__name__, is_depth, *depends_on), lambda: Stills.of(still, states))

    def scenery(is_hit: bool) -> Sequence[Item3D]:
        if not is_filmed:
            return _board_and_ceiling(rules, view.look, view.backdrop, is_hit=is_hit)
        # In a crowd, a hundred frames in the air would hide the towers. Those that were hit still show.
        shows_frame = is_hit if view.is_in_crowd else has_ceiling
        return _film_scenery(rules, view.look, view.backdrop, shows_frame=shows_frame, is_hit=is_hit)

    def stack(state: tuple[int, float]) -> Sequence[Item3D]:
        return [_blocks(rules, run, *state, view)] if state[0] else []

    def in_hand(count: int) -> Sequence[Item3D]:
        if run.frames["is_over"][count]:
            return []
        block = int(run.frames["next_block"][count])
        return _next_block(rules, block, stage, view.backdrop, colour_blind=view.colour_blind)

    tracks: list[AnyTrack] = [
        stills(scenery, are_hit, view.look, view.backdrop, is_filmed, has_ceiling, view.is_in_crowd),
        stills(stack, zip(counts, falls_left, strict=True), view.colour_blind, view.opacity("cells")),
    ]
    if not is_filmed:
        tracks.append(stills(in_hand, counts, stage, view.backdrop, view.colour_blind))
    camera = film_camera(rules, view) if is_filmed and not view.is_in_crowd else stage.camera
    captions = [""] * len(frames)
    if not view.is_in_crowd:
        captions = shared(view.is_played, lambda: _captions(rules, run, frames, is_played=view.is_played))
    if is_depth:
        distance_m = math.dist(camera.eye_world, camera.target_world)
        reach_m = math.hypot(*rules.grid) / 2
        range_m = max(distance_m - reach_m, 0.0), distance_m + 1.5 * reach_m
        return Flipbook(Drawing3D((), camera, view.backdrop, depth_range_m=range_m), tracks, captions)
    if view.look == "paper" and not view.opacity("cells"):
        tracks.append(Stills.of(lambda count: _block_legend(rules, run, count, view), counts))
    tracks += overlays.tracks(setup, run, frames, stage, view, shared)
    if view.look == "paper" and has_ceiling:
        tracks.append(Stills([Still(legend=((DANGER, "Height limit"),))] * len(frames)))
    return Flipbook(Drawing3D((), camera, view.backdrop), tracks, captions)


def _captions(rules: Rules, run: Run, frames: Sequence[int], *, is_played: bool) -> list[str]:
    """The caption at each of some frames."""
    by_frame = {frame: (_player_caption if is_played else _caption)(rules, run, frame) for frame in set(frames)}
    return [by_frame[frame] for frame in frames]


def _block_legend(rules: Rules, run: Run, count: int, view: View) -> Still:
    """The names of the kinds among the first `count` blocks, for paper."""
    colors, kinds = block_colors(rules, view.colour_blind), np.unique(run.frames["block"][1 : count + 1])
    return Still(legend=tuple((with_alpha(colors[kind], 1.0), rules.block_set[kind].name) for kind in kinds))


def draw_brief(rules: Rules, block: int, view: View) -> Drawing3D:
    """The empty grid with its envelope as a solid mass, and one block type beside it."""
    stage = turned_stage(rules, stage_of(rules, view.camera, False), view.orbit)
    items = [*_board(rules, view), *_ceiling(rules, view, False), *_sample(rules, block, "Block type", stage, view)]
    caption = "No envelope: the whole grid is to be filled"
    if rules.envelope is not None:
        cells = np.argwhere(target_cells(rules))[:, [1, 2, 0]]
        items += [boxes(cells, 1.0, TARGET, has_edges=True)] if len(cells) else []
        caption = f"An envelope of {counted(len(cells), 'cell')}"
    return Drawing3D(tuple(items), stage.camera, view.backdrop, caption=caption)


def ghost(rules: Rules, move: Move, view: View, *, foretells: bool = True) -> list[Item3D]:
    """A block where it would land. If it `foretells`, also the cells that it would cover over, and its reward."""
    own_color = with_alpha(block_colors(rules, view.colour_blind)[move.block], 1.0)
    color = DANGER if move.hits_ceiling and foretells else own_color
    block: list[Item3D] = [
        boxes(move.corner, move.size, with_alpha(color, 0.6), 0.01, role="overlay", casts_shadow=False),
        outline(move.corner, move.size, ink(view, 0.95), 2.0, on_top=True),
    ]
    if not foretells:
        return block
    text = f"{move.reward:+.2f}"
    if move.hits_ceiling:
        text += ", ends the game"
    elif len(move.lost_cells):
        text += f", makes {counted(len(move.lost_cells), 'hole')}"
    elif min(move.corner) < 0 or np.any(np.add(move.corner, move.size)[:2] > rules.grid[:2]):
        text += ", over the edge"  # At the far side, that is hard to see.
    above = np.add(move.corner, np.multiply(move.size, (0.5, 0.5, 1.0))) + np.array((0.0, 0.0, 1.1))
    return [
        *block,
        *overlays.lost_cells(move.lost_cells, 1.0),
        Label(point(above), text, size_px=24.0, backdrop=PLATE),
    ]


@functools.lru_cache(maxsize=16)
def _board_and_ceiling(rules: Rules, look: str, backdrop: Color, *, is_hit: bool) -> tuple[Item3D, ...]:
    """The scenery, which is the same at nearly every frame."""
    view = View(look=look, backdrop=backdrop)
    return (*_board(rules, view), *_ceiling(rules, view, is_hit))


@functools.lru_cache(maxsize=16)
def _film_scenery(rules: Rules, look: str, backdrop: Color, *, shows_frame: bool, is_hit: bool) -> tuple[Item3D, ...]:
    """The board, and perhaps the frame of the height limit, as a film shows them."""
    view = View(look=look, backdrop=backdrop)
    return (*_board(rules, view), *(_plain_ceiling(rules, view, is_hit) if shows_frame else ()))


@functools.lru_cache(maxsize=256)
def _next_block(rules: Rules, block: int, stage: Stage, backdrop: Color, *, colour_blind: bool) -> tuple[Item3D, ...]:
    """The sample of the block that is to be placed next."""
    return tuple(_sample(rules, block, "In hand", stage, View(backdrop=backdrop, colour_blind=colour_blind)))


def _board(rules: Rules, view: View) -> list[Item3D]:
    """The floor and the grid's lines, in the debug look on a plate."""

    def shade(share: float) -> Color:
        return with_alpha(np.add(np.multiply(view.backdrop, 1 - share), np.multiply(ink(view), share)), 1.0)

    center = (rules.width / 2, rules.depth / 2)
    if view.look != "debug":
        corner = (rules.width // 2, rules.depth // 2)  # So that the floor's grid goes on from the board's.
        return [
            Floor(1.1 * max(rules.grid), 1.0, (view.backdrop, view.backdrop), corner),
            Lines(lattice(rules, 0.0), np.array(ink(view, 0.4)), 1.4, role="scenery"),
        ]
    half_size = max(center) + 0.55
    plate = boxes((0, 0, 0), (rules.width, rules.depth, 0.012), shade(0.24), role="scenery", casts_shadow=False)
    return [
        Floor(half_size, 2 * half_size, (shade(0.09), shade(0.09)), center),
        plate,
        Lines(lattice(rules, 0.025), np.array(shade(0.5)), 1.4, role="scenery"),
    ]


def _ceiling(rules: Rules, view: View, is_hit: bool) -> list[Item3D]:
    """The height limit as a red frame on four posts, with a tick for each layer and a label."""
    width, depth, layers = rules.grid
    ring = np.array([(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)], float)
    posts = np.array([[(x, z, 0), (x, z, layers)] for x, z in ring[:4]])
    ticks = np.array([[(0, 0, layer), (-0.2, 0, layer)] for layer in range(1, layers)], float)
    limit = np.column_stack([ring, np.full(5, layers)])[None]
    return [
        Lines(np.concatenate([posts, ticks]), np.array(ink(view, 0.3)), 1.3, role="scenery"),
        Lines(limit, np.array(with_alpha(DANGER, 1.0 if is_hit else 0.85)), 4.0 if is_hit else 2.2, role="scenery"),
        Label(
            (0.0, 0.0, float(layers)),
            "Ceiling hit" if is_hit else f"Height limit {layers}",
            size_px=19.0,
            backdrop=with_alpha(np.multiply(DANGER, 0.75), 0.95) if is_hit else PLATE,
            role="scenery",
        ),
    ]


def _plain_ceiling(rules: Rules, view: View, is_hit: bool) -> list[Item3D]:
    """The height limit for films: no post in front of the stack, and words only once it is hit."""
    width, depth, layers = rules.grid
    ring = np.array([(0, 0), (0, depth), (width, depth), (width, 0), (0, 0)], float)
    posts = np.array([[(x, z, 0), (x, z, layers)] for x, z in ring[:3]])
    limit = np.column_stack([ring, np.full(5, layers)])[None]
    items: list[Item3D] = [
        Lines(posts, np.array(ink(view, 0.25)), 1.3, role="scenery"),
        Lines(limit, np.array(DANGER), 4.0 if is_hit else 2.2, role="scenery"),
    ]
    plate = with_alpha(np.multiply(DANGER, 0.75), 0.95)
    if is_hit:
        items.append(Label((0.0, 0.0, float(layers)), "Ceiling hit", size_px=24.0, backdrop=plate, role="scenery"))
    return items


def _blocks(rules: Rules, run: Run, count: int, fall_left: float, view: View) -> Solids:
    """The first `count` blocks, the last perhaps still falling. A block's pick id is the frame at which it landed."""
    blocks = run.frames["block"][1 : count + 1]
    corners = run.frames["corner"][1 : count + 1].astype(float)
    corners[-1, 2] += FALL_M * fall_left
    colors = block_colors(rules, view.colour_blind)[blocks]
    # The cells overlay lies inside the blocks, so they give way to it.
    colors[:, 3] = 1.0 - 0.93 * view.opacity("cells")
    return boxes(corners, np.array(rules.sizes)[blocks], colors, 0.015, pick_ids=np.arange(count) + 1, has_edges=True)


def _sample(rules: Rules, block: int, title: str, stage: Stage, view: View) -> list[Item3D]:
    """One block of a type beside the grid, between a title and its name."""
    kind = rules.block_set[block]
    reach = max(float(np.linalg.norm(size)) for size in rules.sizes)
    room = min(stage.side_m * 0.8, reach)
    right_m = -stage.half_width_m - room * 0.6
    size, color = np.multiply(kind.size, room / reach), block_colors(rules, view.colour_blind)[block]
    solid = boxes(
        stage.beside(right_m, 0.0) - size / 2, size, color, has_edges=True, casts_shadow=False, role="scenery"
    )
    return [
        solid,
        Label(point(stage.beside(right_m, room * 0.64)), title, ink(view, 0.7), 20.0, role="scenery"),
        Label(point(stage.beside(right_m, -room * 0.64)), kind.name, ink(view), 22.0, role="scenery"),
    ]


def _player_caption(rules: Rules, run: Run, frame: int) -> str:
    """The caption in a player's words."""
    now = tally(rules, run, frame)
    return f"Score {now.score:g} · {counted(now.holes, 'hole')} · {now.filled} of {now.target} cells filled"


def _caption(rules: Rules, run: Run, frame: int) -> str:
    """The line under the picture: the blocks placed, the return, the share filled and any ending."""
    whole = "grid" if rules.envelope is None else "envelope"
    parts = [
        counted(frame, "block"),
        f"return {run.rewards[:frame].sum():.1f}",
        f"{fill_share(rules, run, frame):.0%} of the {whole} filled",
    ]
    if run.frames["is_over"][frame]:
        parts.append("ceiling hit" if hit_ceiling(rules, run, frame) else "no block fits any more")
    return " · ".join(parts)
