"""From a template to checked puzzles: variants are drawn until one passes every test."""

import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.progress import Progress, Work, finish
from ...core.system.folders import data_dir
from ..tasks.puzzle_file import load_puzzle, save_puzzle
from ..world.judge import solves
from ..world.overlaps import overlaps
from ..world.task import Task
from .checking import random_solves, with_tier
from .solutions import Solution, centred, find_solution, solving_near
from .templates import Sketch, Template

ONE_BALL_TRIES = 10_000
_DRAWS = 12
_BATCH = 500
_SEARCH_TRIES = 2000
_ENOUGH_SOLVES = 10


@dataclass(frozen=True)
class Puzzle:
    """A variant that passed, with its solution in `task`. `solved` of `tries` random valid actions solve it.

    Attributes:
        attempt: Which draw of its number it is.
        one_ball_tries: For a two-ball puzzle, how many single balls were tried. None of them solved it.
    """

    task: Task
    attempt: int
    forgiveness: float
    one_ball_tries: int
    solved: int = 0
    tries: int = 0


def make_variant(
    template: Template,
    number: int,
    *,
    one_ball_tries: int = ONE_BALL_TRIES,
    forgiveness: float = 0.0,
    taken: Collection[str] = (),
    first_attempt: int = 0,
) -> Work[Puzzle]:
    """The first draw of a variant that passes, with no rate yet. `taken` holds the keys of the other variants."""
    faults = Counter[str]()
    for attempt in range(first_attempt, first_attempt + _DRAWS):
        task, sketch = template.variant(number, attempt)
        yield Progress(text=f"{task.id}: checking draw {attempt + 1}")
        if task.key in taken:
            fault = "It repeats another variant; let `rng` vary more."
        elif found := overlaps(task):
            fault = found[0].text
        elif solves(task):
            fault = "It solves itself, with no ball."
        elif (solution := (yield from _solve(task, sketch))) is None or not solution.stable:
            fault = f"No stable solution was found {'near its idea' if sketch.idea else 'by search; give an idea'}."
        elif solution.forgiveness < forgiveness:
            fault = "Its solution is too hard to place by hand."
        elif task.balls == 2 and (yield from one_ball_solves(task, 0, one_ball_tries)):
            fault = "One ball is enough to solve it."
        else:
            tried = one_ball_tries if task.balls == 2 else 0
            return Puzzle(replace(task, solution=solution.action), attempt, round(solution.forgiveness, 2), tried)
        faults[fault] += 1
        yield Progress(text=f"{task.id}: {fault}")
    fault = faults.most_common(1)[0][0]
    raise InputError(f"None of {_DRAWS} draws of {template.name}:{number:03d} passed. {fault} Change the template.")


def one_ball_solves(task: Task, start: int, stop: int) -> Work[bool]:
    """Whether any of the task's own sequence of random single balls, from `start` to `stop`, solves it."""
    single = with_tier(task, "ball")
    for done in range(start, stop, _BATCH):
        if len(random_solves(single, min(_BATCH, stop - done), _rng(task, f"one ball {done}"))):
            return True
        yield Progress(done, stop)
    return False


def measure(puzzle: Puzzle, most_tries: int) -> Puzzle:
    """Adds batches of random tries until ten have solved, or there are `most_tries`."""
    while puzzle.solved < _ENOUGH_SOLVES and puzzle.tries < most_tries:
        found = random_solves(puzzle.task, _BATCH, _rng(puzzle.task, f"rate {puzzle.tries}"))
        puzzle = replace(puzzle, solved=puzzle.solved + len(found), tries=puzzle.tries + _BATCH)
    return puzzle


def save_puzzles(
    template: Template, *, variants: int = 10, folder: str | Path | None = None, one_ball_tries: int = ONE_BALL_TRIES
) -> list[Path]:
    """Writes checked variants of a template as puzzle files, by default where the library lists them.

    Each has no overlap, is not solved by doing nothing, and holds a stable solution; a two-ball one has no one-ball
    solution in `one_ball_tries` tries. A file that exists is kept as it is, so delete it to have it drawn again.
    If the template draws none of those that exist, as after a change to it, that is an error.
    """
    if not isinstance(template, Template):
        raise InputError('That is not a template. Put @template("Its title") above the function.')
    if not 1 <= variants <= 1000:
        raise InputError(f"Cannot make {variants} variants. Ask for 1 to 1000.")
    folder = data_dir() / "puzzles" if folder is None else Path(folder)
    paths = [folder / f"{template.name}-{number:03d}.json" for number in range(variants)]
    taken = {load_puzzle(path).key for path in paths if path.exists()}
    _check_same_template(template, paths, taken)
    for number, path in enumerate(paths):
        if not path.exists():
            task = finish(make_variant(template, number, one_ball_tries=one_ball_tries, taken=taken)).task
            save_puzzle(task, path)
            taken.add(task.key)
    return paths


def _check_same_template(template: Template, paths: list[Path], taken: Collection[str]) -> None:
    """Refuses files of which the template draws none. They may have been edited, so they are not drawn again."""
    found = {number: path for number, path in enumerate(paths) if path.exists()}
    draws = (template.variant(number, attempt)[0] for attempt in range(_DRAWS) for number in found)
    if found and not any(task.key in taken for task in draws):
        files = paths[0].with_name(f"{template.name}-*.json")
        raise InputError(
            f"{files} are not what {template.name} draws: it or they have changed. "
            "Delete them to draw them again, or give another folder."
        )


def _rng(task: Task, purpose: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{task.id} {purpose}".encode()))


def _solve(task: Task, sketch: Sketch) -> Work[Solution | None]:
    rng = _rng(task, "solution")
    if not sketch.idea:
        return (yield from find_solution(task, _SEARCH_TRIES, rng))
    for spread in (1, 1, 2, 2, 3, 3):
        if len(found := solving_near(task, np.array(sketch.idea, float), rng, spread=spread)):
            return centred(task, found, rng)
    return None
