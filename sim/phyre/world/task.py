"""A task: bodies, the pair that must touch, and the engine that decides it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ...core.errors import InputError
from .bodies import WALL_NAMES, WALLS, Body
from .nouns import noun

Tier = Literal["ball", "two_balls"]
Engine = Literal["box2d", "pymunk"]
TIERS: tuple[Tier, ...] = ("ball", "two_balls")
ENGINES: tuple[Engine, ...] = ("box2d", "pymunk")
MAX_BODIES = 200
KEPT_TASKS = 2560  # In caches of what is worked out per task: a training loop draws from a whole tier.

WHITE, RED, GREEN, BLUE, PURPLE, GREY, BLACK = range(7)
COLOUR_NAMES = ("white", "red", "green", "blue", "purple", "grey", "black")
_SPOKEN_COLOURS = (*COLOUR_NAMES[:BLACK], "dark")  # Black in PHYRE's flat look, and slate in ours.


def ball_count(tier: str) -> int:
    """How many balls the player places in a tier."""
    if tier not in TIERS:
        raise InputError(f"unknown tier {tier!r}; use 'ball' or 'two_balls'")
    return 1 + TIERS.index(tier)


@dataclass(frozen=True)
class Task:
    """Immutable and picklable; vary it with `dataclasses.replace`.

    `bodies` starts with the four walls. `goal` holds two indices into it: the green body, which is dynamic, and the
    body that it must touch. Colours follow from these roles. `solution` is a known solving action, if any.
    """

    id: str
    bodies: tuple[Body, ...]
    goal: tuple[int, int]
    tier: Tier = "ball"
    engine: Engine = "pymunk"
    title: str = ""
    hint: str = ""
    solution: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        balls = ball_count(self.tier)
        if self.engine not in ENGINES:
            raise InputError(f"unknown engine {self.engine!r}; use 'box2d' or 'pymunk'")
        if self.bodies[: len(WALLS)] != WALLS:
            raise InputError("a task's first four bodies are its walls; make it with Task.build")
        if len(self.bodies) > MAX_BODIES + len(WALLS):
            raise InputError(f"a task has {len(self.bodies) - len(WALLS)} bodies; keep to {MAX_BODIES}")
        first, second = self.goal
        if first == second or not all(len(WALLS) <= index < len(self.bodies) for index in self.goal):
            raise InputError("the goal must name two different bodies of the task")
        if not self.bodies[first].dynamic:
            raise InputError("the first goal body (the green one) must be dynamic")
        if self.solution is not None and len(self.solution) != 3 * balls:
            raise InputError(f"the solution has {len(self.solution)} numbers; tier {self.tier!r} needs {3 * balls}")

    @classmethod
    def build(cls, id: str, bodies: Sequence[Body], goal: tuple[Body | int, Body | int], **fields: Any) -> "Task":
        """A task from bodies without walls. `goal` gives two of them, or their places in `bodies`."""
        places = []
        for wanted in goal:
            if isinstance(wanted, Body) and wanted not in bodies:
                raise InputError("a goal body is not among the task's bodies; add it to the list")
            places.append(len(WALLS) + (bodies.index(wanted) if isinstance(wanted, Body) else wanted))
        return cls(id, WALLS + tuple(bodies), (places[0], places[1]), **fields)

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def key(self) -> str:
        """A digest of all that decides a verdict: geometry, goal, tier and engine. For cache keys."""
        geometry = [(float(b.x), float(b.y), float(b.angle), b.dynamic, b.shapes) for b in self.bodies]
        return hashlib.sha256(repr((geometry, self.goal, self.tier, self.engine)).encode()).hexdigest()[:32]

    @property
    def balls(self) -> int:
        """How many balls the player places."""
        return ball_count(self.tier)

    @property
    def template(self) -> str:
        return self.id.partition(":")[0]

    @cached_property
    def moving(self) -> tuple[int, ...]:
        """Indices of the dynamic bodies."""
        return tuple(index for index, body in enumerate(self.bodies) if body.dynamic)

    @cached_property
    def colours(self) -> tuple[int, ...]:
        """Each body's palette index."""
        colours = [GREY if body.dynamic else BLACK for body in self.bodies]
        first, second = self.goal
        colours[first] = GREEN
        colours[second] = BLUE if self.bodies[second].dynamic else PURPLE
        return tuple(colours)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A distinct name for each body, as a person would say it: "green ball" or "dark ramp 2"."""
        return self._numbered([noun(body, self.bodies) for body in self.bodies], _SPOKEN_COLOURS)

    @cached_property
    def kind_names(self) -> tuple[str, ...]:
        """The names in exported tables, which go by a body's kind: "green ball" or "black bar 2"."""
        return self._numbered([body.kind for body in self.bodies], COLOUR_NAMES)

    def name(self, index: int) -> str:
        """The name of a body. Indices past the task's own bodies are the player's balls."""
        extra = index - len(self.bodies)
        if extra < 0:
            return self.names[index]
        return "red ball" if extra == 0 else f"red ball {extra + 1}"

    @property
    def description(self) -> str:
        """The goal in words."""
        first, second = self.goal
        return f"Make the {self.names[first]} touch the {self.names[second]} for 3 seconds."

    def _numbered(self, nouns: Sequence[str], colour_names: Sequence[str]) -> tuple[str, ...]:
        plain = [f"{colour_names[colour]} {word}" for word, colour in zip(nouns, self.colours, strict=True)]
        totals, seen = Counter(plain[len(WALLS) :]), Counter[str]()
        names: list[str] = list(WALL_NAMES)
        for name in plain[len(WALLS) :]:
            seen[name] += 1
            names.append(name if totals[name] == 1 else f"{name} {seen[name]}")
        return tuple(names)
