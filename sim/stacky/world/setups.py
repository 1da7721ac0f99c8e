"""A spec's `setup`: the rules and the order of a scene, checked, and as they are stored with each run."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.address import SceneSpec, check_number, check_option_names, join_options
from ...core.errors import InputError, unknown
from .orders import ORDER_NAMES, Order
from .rules import ORIGINAL_BLOCKS, BlockType, Rules

NAME = "stacky"
OPTIONS = ("order", "grid", "block_set", "r", "z", "m", "blocks")
MAX_GRID = (20, 20, 40)
MAX_BLOCK = (8, 8, 8)
MAX_BLOCK_TYPES = 12
MAX_NAME_LENGTH = 60
MAX_WEIGHT = 1000.0
SPARE_COLORS = ("#e88fc0", "#4fc9c9", "#b5c94f", "#c98a5a", "#8f9bb3", "#6f78e0")
DEFAULT_COLORS = (*(block.color for block in ORIGINAL_BLOCKS), *SPARE_COLORS)


@dataclass(frozen=True)
class Setup:
    """`title` is a brief's name, and is empty for the built-in scenes."""

    rules: Rules = dataclasses.field(default_factory=Rules)
    order_name: str = "random"
    blocks: tuple[int, ...] = ()
    title: str = ""

    @property
    def order(self) -> Order:
        return Order(self.order_name, len(self.rules.block_set), self.blocks)

    @property
    def labels(self) -> tuple[str, ...]:
        rules, original = self.rules, Rules()
        departures = {
            "custom grid": rules.grid != original.grid,
            "custom blocks": rules.sizes != original.sizes,
            "custom reward": (rules.r, rules.z, rules.m, rules.overhang) != (original.r, original.z, original.m, 0),
            "target envelope": rules.envelope is not None,
        }
        return tuple(label for label, departs in departures.items() if departs)

    def spec(self, address: str) -> SceneSpec:
        values = {"order": self.order_name, "blocks": self.blocks, "title": self.title}
        return SceneSpec.of(NAME, address, dataclasses.asdict(self.rules) | values)


def make_spec(name: str, options: Mapping[str, Any], base: Setup) -> SceneSpec:
    """`base` with an address's options applied. `name` is the address without them."""
    check_option_names(options, OPTIONS)
    setup = parse_setup(base.spec(name).setup | dict(options))
    stored = setup.spec(name).setup
    shown = {key: stored[key] for key in options if key != "blocks"}
    if "block_set" in shown:
        shown["block_set"] = [block.size for block in setup.rules.block_set]
    return setup.spec(join_options(name, shown))


@functools.lru_cache(maxsize=64)
def setup_of(spec: SceneSpec) -> Setup:
    return parse_setup(spec.setup)


def parse_setup(values: Mapping[str, Any]) -> Setup:
    """Checks a stored spec. What it leaves out is as in the original."""
    grid = check_size("grid", values.get("grid", Rules.grid), MAX_GRID)
    if grid[2] < 2:
        raise InputError("grid is 1 layer high, so the first block would end the game. Give it 2 layers or more.")
    block_set = check_block_set("block_set", values["block_set"]) if "block_set" in values else ORIGINAL_BLOCKS
    weights = {
        name: check_number(name, values.get(name, getattr(Rules, name)), -MAX_WEIGHT, MAX_WEIGHT)
        for name in ("r", "m", "overhang", "envelope_weight")
    }
    falloff = check_number("z", values.get("z", Rules.z), -4, 16)
    rules = Rules(grid, block_set, z=falloff, envelope=check_envelope(values.get("envelope"), grid), **weights)
    order = values.get("order", "random")
    if not isinstance(order, str) or order not in ORDER_NAMES:
        raise unknown("order", str(order), ORDER_NAMES)
    listed = enumerate(_as_list("blocks", values.get("blocks", ()), "block ids, such as [4, 4, 2]"))
    blocks = tuple(check_number(f"blocks[{at}]", block, 0, len(block_set) - 1, whole=True) for at, block in listed)
    return Setup(rules, order, blocks, check_name("title", values["title"]) if values.get("title") else "")


def check_size(place: str, value: Any, limits: tuple[int, int, int]) -> tuple[int, int, int]:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,6}x[0-9]{1,6}x[0-9]{1,6}", value):
        value = [int(side) for side in value.split("x")]
    sides = _as_list(place, value, "three whole numbers: cells along x, along z and in height", length=3)
    x, z, height = (check_number(f"{place}[{axis}]", sides[axis], 1, limits[axis], whole=True) for axis in range(3))
    return x, z, height


def check_block_set(place: str, value: Any) -> tuple[BlockType, ...]:
    """Each entry is a size, or an object with `size` and optionally `name` and `color`."""
    entries = _as_list(place, value, "block sizes, such as [[2, 2, 1], [1, 1, 4]]")
    if not 1 <= len(entries) <= MAX_BLOCK_TYPES:
        raise InputError(f"{place} has {len(entries)} block types. Give 1 to {MAX_BLOCK_TYPES}.")
    block_set = []
    for index, entry in enumerate(entries):
        here, is_named = f"{place}[{index}]", isinstance(entry, Mapping)
        fields = entry if is_named else {"size": entry}
        if strays := [key for key in fields if key not in ("name", "size", "color")]:
            raise unknown(f"key in {here}", strays[0], ("name", "size", "color"))
        size = check_size(f"{here}.size" if is_named else here, fields.get("size"), MAX_BLOCK)
        color = fields.get("color", DEFAULT_COLORS[index])
        if not isinstance(color, str) or not re.fullmatch(r"#[0-9a-fA-F]{6}", color):
            raise InputError(f'{here}.color is {color!r:.40}. It must look like "#4fa3e8".')
        block_set.append(BlockType(check_name(f"{here}.name", fields.get("name", f"Block {index}")), size, color))
    return tuple(block_set)


def check_envelope(value: Any, grid: tuple[int, int, int]) -> tuple[tuple[int, ...], ...] | None:
    if value is None:
        return None
    width, depth, layers = grid
    return tuple(
        tuple(
            check_number(f"envelope[{x}][{z}]", height, 0, layers - 1, whole=True)
            for z, height in enumerate(_as_list(f"envelope[{x}]", row, f"{depth} heights, one per z", length=depth))
        )
        for x, row in enumerate(_as_list("envelope", value, f"{width} rows, one per x of the grid", length=width))
    )


def check_name(place: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > MAX_NAME_LENGTH or not value.isprintable():
        raise InputError(f"{place} is {value!r:.70}. It must be one line of 1 to {MAX_NAME_LENGTH} characters.")
    return value


def _as_list(place: str, value: Any, contents: str, length: int | None = None) -> list[Any]:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, list | tuple) or length not in (None, len(items)):
        raise InputError(f"{place} is {items!r:.60}. It must be a list of {contents}.")
    return list(items)
