"""Templates: functions that draw one variant of a puzzle from a random generator."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from ...core.errors import InputError
from ..world.bodies import SCENE_PX, Body
from ..world.task import TIERS, Task
from .parts import mirrored


@dataclass(frozen=True)
class Sketch:
    """What a template returns.

    Attributes:
        green: The loose body that must touch `target` for three seconds.
        target: Purple if it is fixed, blue if it is loose.
        others: Every other body.
        idea: Roughly where the author would put the balls, as (x, y, radius) in pixels. The stored solution is looked
            for there, so that hints lead to the intended trick and not to a fluke.
    """

    green: Body
    target: Body
    others: Sequence[Body] = ()
    idea: Sequence[tuple[float, float, float]] = ()

    def mirrored(self) -> "Sketch":
        idea = [(SCENE_PX - x, y, radius) for x, y, radius in self.idea]
        return Sketch(mirrored(self.green), mirrored(self.target), [mirrored(body) for body in self.others], idea)


Draw = Callable[[Random], Sketch]


@dataclass(frozen=True)
class Template:
    """A function with its name, title and number of balls; `template` makes one."""

    name: str
    title: str
    description: str
    hint: str
    balls: int
    draw: Draw

    def variant(self, number: int, attempt: int = 0) -> tuple[Task, Sketch]:
        """One unchecked variant; odd numbers are mirrored. Another `attempt` draws the same number afresh."""
        sketch = self.draw(Random(f"{self.name}/{number}/{attempt}"))
        if not isinstance(sketch, Sketch):
            raise InputError(f"Template {self.name!r} returned {type(sketch).__name__}. Return a Sketch.")
        if len(sketch.idea) not in (0, self.balls):
            raise InputError(f"The idea of {self.name!r} has {len(sketch.idea)} balls. Give {self.balls}, or none.")
        if number % 2:
            sketch = sketch.mirrored()
        bodies = [sketch.green, sketch.target, *sketch.others]
        task = Task.build(f"{self.name}:{number:03d}", bodies, (0, 1), tier=TIERS[self.balls - 1])
        return replace(task, title=f"{self.title} {number + 1}", hint=self.hint), sketch


def template(title: str, *, balls: int = 1, hint: str = "") -> Callable[[Draw], Template]:
    """Makes a function a template. Its name becomes the puzzles' name, and its docstring their description."""
    if not isinstance(title, str):
        raise InputError('A template needs a title. Write @template("Its title").')
    if balls not in (1, 2):
        raise InputError(f"A template has {balls!r} balls. Give 1 or 2.")

    def wrap(draw: Draw) -> Template:
        if not re.fullmatch(r"\w+", draw.__name__):
            raise InputError("A template takes its name from its function. Write it with def.")
        description = " ".join((inspect.getdoc(draw) or "").split())
        return Template(draw.__name__.replace("_", "-"), title, description, hint, balls, draw)

    return wrap
