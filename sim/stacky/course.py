"""A short course of set challenges: the design tool's shapes, each with one fixed order of blocks."""

from typing import NamedTuple

from ..core.address import SceneSpec
from .drafts import first_brief, shaped
from .world.rules import ORIGINAL_BLOCKS, BlockType, Rules
from .world.setups import NAME, Setup


class SetChallenge(NamedTuple):
    """One challenge. `marks` are the scores for one, two and three stars; `best` needs no foresight for the last."""

    name: str
    description: str
    setup: Setup
    marks: tuple[int, int, int]

    @property
    def address(self) -> str:
        return f"{NAME}/{self.name}"

    def stars(self, score: float, *, is_assisted: bool = False) -> int:
        """The stars that a score earns. Help, or a block taken back, allows only one."""
        return min(sum(score >= mark for mark in self.marks), 1 if is_assisted else 3)


def _setup(title: str, shape: str, grid: tuple[int, int, int], blocks: tuple[BlockType, ...]) -> Setup:
    """A challenge's game. A cell inside the shape earns one point, so that a player can count the score."""
    return Setup(shaped(Rules(grid, blocks, r=0.0, m=0.0, overhang=1.0), shape), "original", title=title)


_ROOMS = first_brief().rules.block_set  # The first is a single cell, which mends any gap.
COURSE = (
    SetChallenge(
        name="box",
        description="A small cube. Single cells mend any gap.",
        setup=_setup("1. Box", "Box", (3, 3, 4), _ROOMS[:5]),
        marks=(16, 22, 27),
    ),
    SetChallenge(
        name="terraces",
        description="Three steps, and no single cells to mend a gap.",
        setup=_setup("2. Terraces", "Terraces", (4, 3, 4), _ROOMS[1:5]),
        marks=(14, 20, 24),
    ),
    SetChallenge(
        name="courtyard",
        description="Thin walls around a yard that must stay empty.",
        setup=_setup("3. Courtyard", "Courtyard", (4, 4, 6), _ROOMS[1:]),
        marks=(22, 30, 35),
    ),
    SetChallenge(
        name="ziggurat",
        description="Tall blocks fit only near the middle.",
        setup=_setup("4. Ziggurat", "Ziggurat", (5, 5, 5), _ROOMS[1:]),
        marks=(26, 35, 40),
    ),
    SetChallenge(
        name="warehouse",
        description="A large cube, with the long blocks of the open game.",
        setup=_setup("5. Warehouse", "Box", (5, 5, 7), ORIGINAL_BLOCKS),
        marks=(80, 105, 118),
    ),
)


def challenge_at(address: str) -> SetChallenge | None:
    return next((challenge for challenge in COURSE if challenge.address == address), None)


def set_challenge_of(spec: SceneSpec) -> SetChallenge | None:
    """The challenge that a scene is, or None. One whose rules or order an option has changed is none."""
    challenge = challenge_at(spec.address)
    return challenge if challenge is not None and spec == challenge.setup.spec(challenge.address) else None
