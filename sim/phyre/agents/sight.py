"""What the networks read from an observation: the scene as a whole, and its surroundings for each candidate ball.

Everything comes from the pixel grid and the action; nothing is simulated. Physics is the same in a mirror, so each
ball sees the scene from the side on which it lies left of the green body. `facing` is 1 as drawn, and -1 mirrored.
"""

from typing import NamedTuple

import numpy as np

from ..world.actions import MAX_RADIUS_PX, to_pixels
from ..world.bodies import SCENE_PX
from ..world.task import BLACK, BLUE, GREEN, GREY, PURPLE

_ACROSS = np.sin(np.linspace(-1.35, 1.35, 17))  # Where a falling ball's underside is probed, in radii.
_UNDER = np.sqrt(1 - _ACROSS**2)
_CELL_PX = 2
_CELLS = SCENE_PX // _CELL_PX
_FACINGS = np.array([1.0, -1.0])
# By colour: fixed, loose, green, and the body that green must touch.
_LAYERS = np.zeros((7, 4), np.float32)
_LAYERS[[BLACK, PURPLE], 0] = _LAYERS[[GREY, BLUE], 1] = _LAYERS[GREEN, 2] = _LAYERS[[PURPLE, BLUE], 3] = 1


class Blob(NamedTuple):
    """All pixels of some colours: their mean position, and their bounds."""

    x: float
    y: float
    left: float
    right: float
    bottom: float
    top: float
    size: float  # The radius of a disc of the same area; 0 if there is none.

    @classmethod
    def of(cls, mask: np.ndarray) -> "Blob":
        columns, rows = mask.sum(axis=0), mask.sum(axis=1)
        area = int(columns.sum())
        if not area:
            return cls._make([SCENE_PX / 2] * 6 + [0.0])
        centres = np.arange(SCENE_PX) + 0.5
        xs, ys = np.flatnonzero(columns), np.flatnonzero(rows)
        bounds = xs[0], xs[-1] + 1, ys[0], ys[-1] + 1
        return cls._make(map(float, (columns @ centres / area, rows @ centres / area, *bounds, (area / np.pi) ** 0.5)))

    @property
    def half_width(self) -> float:
        return (self.right - self.left) / 2

    def offsets(self, x: np.ndarray, y: np.ndarray, facing: np.ndarray) -> list[np.ndarray]:
        """From points to the mean position (x, y), to the near and far sides, and to the bottom and top."""
        left, right = facing * (self.left - x), facing * (self.right - x)
        sides = [np.minimum(left, right), np.maximum(left, right)]
        return [v * (self.size > 0) for v in (facing * (self.x - x), self.y - y, *sides, self.bottom - y, self.top - y)]


class Sight:
    """One observation, prepared so that many actions can be described quickly."""

    def __init__(self, grid: np.ndarray) -> None:
        self._grid = grid
        self._green, self._grey = Blob.of(grid == GREEN), Blob.of(grid == GREY)
        self._target = Blob.of((grid == BLUE) | (grid == PURPLE))
        self._is_target_loose = bool((grid == BLUE).any())
        heights = np.arange(1, SCENE_PX + 1, dtype=np.int16)[:, None]
        self._fixed_tops = np.maximum.accumulate(heights * ((grid == BLACK) | (grid == PURPLE)))
        self._all_tops = np.maximum.accumulate(heights * (grid > 0))
        cells = sum(_LAYERS.take(grid[row::_CELL_PX, column::_CELL_PX], axis=0) for row in (0, 1) for column in (0, 1))
        self._sums = np.zeros((_CELLS + 1, _CELLS + 1, 4), np.float32)
        self._sums[1:, 1:] = np.cumsum(np.cumsum(cells, axis=0), axis=1) / _CELL_PX**2
        green = self._green
        x, y, radius = (np.full(2, value) for value in (green.x, green.y, min(green.half_width, green.size)))
        rest_y, lean, self._green_lands_on = self._drop(self._fixed_tops, x, y, radius)
        self._green_rest_y, self._green_lean = float(min(rest_y[0], green.y)), float(lean[0])

    def scene(self) -> np.ndarray:
        """float32 (2, n): the scene as drawn, and mirrored."""
        x, y, rest_y = (np.full(2, value) for value in (self._green.x, self._green.y, self._green_rest_y))
        middle = np.full(2, SCENE_PX / 2)
        parts = [
            np.stack(self._goal_facts(_FACINGS), axis=1),
            self._glimpse(middle, middle, _FACINGS, 32, 8),
            self._glimpse(x, rest_y, _FACINGS, 16, 6),
            self._glimpse(x, y, _FACINGS, 16, 4),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def balls(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (n, 3 x balls) actions in 0..1: float32 (n, balls, features), and which row of `scene` each ball sees."""
        pixels = to_pixels(np.asarray(actions, np.float64))
        x, y, radius = pixels.reshape(-1, 3).T
        green, target = self._green, self._target
        facing = np.where(x <= green.x, 1.0, -1.0)
        fixed_y, fixed_lean, fixed_colour = self._drop(self._fixed_tops, x, y, radius)
        first_y, first_lean, first_colour = self._drop(self._all_tops, x, y, radius)
        values = [radius / 16 - 1, np.log(radius / 12), facing * (x / 128 - 1), y / 128 - 1, *self._goal_facts(facing)]
        for blob in (green, target, self._grey):
            offsets = blob.offsets(x, y, facing)
            values += [offset / 128 for offset in offsets] + [np.tanh(offset / 16) for offset in offsets]
            reach = offsets[0] / (radius + blob.half_width)  # Within 1 if their columns overlap.
            values += [
                np.tanh(reach),
                np.exp(-(reach**4)),
                np.tanh(3 * reach),
                np.tanh(np.log(radius / (blob.size + 1))),
            ]
        fall, green_fall = np.sqrt(np.maximum(y - fixed_y, 0)), np.sqrt(green.y - self._green_rest_y)
        level = fixed_y - radius - (self._green_rest_y - (green.y - green.bottom))
        values += [fall / 8, np.tanh((fall - green_fall) / 4), facing * fixed_lean, fixed_colour == PURPLE]
        values += [level / 128, np.tanh(level / 8), np.tanh((y - self._green_rest_y) / 32)]
        values += [np.sqrt(np.maximum(y - first_y, 0)) / 8, facing * first_lean]
        values += [first_colour == colour for colour in (GREEN, BLUE, GREY)]
        # A lone ball is its own partner, which makes these 0, so one tier's weights fit the other.
        other_x, other_y, other_radius = pixels[:, ::-1].reshape(-1, 3).T
        across = facing * (other_x - x)
        values += [across / 128, np.tanh(across / (radius + other_radius)), np.tanh((other_y - y) / 32)]
        parts = [
            np.array(values, np.float32).T,
            self._glimpse(x, first_y - radius, facing, 16, 4),
            self._glimpse(x, y, facing, 48, 3),
        ]
        features = np.concatenate(parts, axis=1, dtype=np.float32)
        return features.reshape(*pixels.shape[:2], features.shape[1]), (facing < 0).reshape(pixels.shape[:2])

    def _goal_facts(self, facing: np.ndarray) -> list[np.ndarray]:
        green, target = self._green, self._target
        x, y = np.full(len(facing), green.x), np.full(len(facing), self._green_rest_y)
        offsets = target.offsets(x, y, facing)
        plain = (
            green.y / 128 - 1,
            self._green_rest_y / 128 - 1,
            green.size / 16,
            green.half_width / MAX_RADIUS_PX,
            (green.top - green.bottom) / 64,
            target.size / 16,
            self._grey.size / 16,
            self._is_target_loose,
            self._green_lands_on[0] == PURPLE,
        )
        return [
            *(np.full(len(facing), float(value)) for value in plain),
            facing * (green.x / 128 - 1),
            facing * self._green_lean,
            *(offset / 128 for offset in offsets),
            *(np.tanh(offset / 16) for offset in offsets[:4]),
        ]

    def _drop(self, tops: np.ndarray, x: np.ndarray, y: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, ...]:
        """Slides discs straight down. Gives each centre's height, its contact's x in radii, and the colour hit."""
        columns = np.clip(x[:, None] + radius[:, None] * _ACROSS, 0, SCENE_PX - 1).astype(np.intp)
        ground = tops.take(np.clip(y, 0, SCENE_PX - 1).astype(np.intp)[:, None] * SCENE_PX + columns)
        heights = ground + radius[:, None] * _UNDER
        probe = heights.argmax(axis=1)
        at = np.arange(len(x)), probe
        colours = np.where(ground[at] > 0, self._grid[ground[at] - 1, columns[at]], BLACK)
        return heights[at], _ACROSS[probe], colours

    def _glimpse(self, x: np.ndarray, y: np.ndarray, facing: np.ndarray, square_px: int, count: int) -> np.ndarray:
        """How much of each layer lies in `count` x `count` squares around each point. Beyond the scene is fixed."""
        edges = (np.arange(count + 1) - count / 2) * square_px
        xs = np.clip(np.rint((x[:, None] + facing[:, None] * edges) / _CELL_PX), 0, _CELLS).astype(np.intp)
        ys = np.clip(np.rint((y[:, None] + edges) / _CELL_PX), 0, _CELLS).astype(np.intp)
        corners = self._sums.reshape(-1, 4).take(ys[:, :, None] * (_CELLS + 1) + xs[:, None], axis=0)
        area = np.float32((square_px / _CELL_PX) ** 2)
        shares = np.abs(np.diff(np.diff(corners, axis=1), axis=2))
        shares[..., 0] += area - np.diff(ys)[:, :, None] * np.abs(np.diff(xs))[:, None]
        # The root keeps thin bars and small balls visible.
        return np.sqrt(np.maximum(shares / area, 0)).reshape(len(x), 4 * count**2)
