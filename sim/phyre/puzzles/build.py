"""Makes the built-in puzzles' data: `python -m playhead.sim.phyre.puzzles.build [NAME ...]`.

It saves after each variant and resumes where it stopped. A variant that has passed in full is never drawn again,
whatever has become of its template, because its address must keep meaning the same puzzle.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.progress import Progress, Work, finish
from ...core.system.files import write_text
from ..tasks.puzzle_file import from_json, to_json
from .collection import FOLDER, INDEX_FORMAT, SET_FORMAT, VERSION, read, set_path
from .making import ONE_BALL_TRIES, Puzzle, make_variant, measure, one_ball_solves
from .one_ball import ONE_BALL
from .templates import Template
from .two_balls import TWO_BALLS

TEMPLATES = ONE_BALL + TWO_BALLS
VARIANTS = 10
RATE_TRIES = 1000
LEAST_FORGIVENESS = 0.6
_FIGURES = [field.name for field in fields(Puzzle) if field.name != "task"]


def stored(folder: Path, template: Template) -> list[Puzzle]:
    path = set_path(folder, template.name, template.balls)
    variants = read(path, SET_FORMAT)["variants"] if path.exists() else []
    return [Puzzle(from_json(v["puzzle"], str(path)), **{key: v[key] for key in _FIGURES}) for v in variants]


def build(
    template: Template,
    folder: Path,
    *,
    variants: int = VARIANTS,
    rate_tries: int = RATE_TRIES,
    one_ball_tries: int = ONE_BALL_TRIES,
) -> Work[None]:
    """Adds the variants and the random tries that a template's file still lacks."""
    puzzles = stored(folder, template)
    for number in range(variants):
        old = puzzle = puzzles[number] if number < len(puzzles) else None
        if old and template.balls == 2 and old.one_ball_tries < one_ball_tries:
            is_spoilt = yield from one_ball_solves(old.task, old.one_ball_tries, one_ball_tries)
            if is_spoilt and old.one_ball_tries >= ONE_BALL_TRIES:
                raise InputError(f"One ball solves {old.task.id}, which is final. Ask for fewer one-ball tries.")
            puzzle = None if is_spoilt else replace(old, one_ball_tries=one_ball_tries)
        if puzzle is None:
            puzzle = yield from make_variant(
                template,
                number,
                one_ball_tries=one_ball_tries,
                forgiveness=LEAST_FORGIVENESS,
                taken={other.task.key for other in puzzles},
                first_attempt=old.attempt + 1 if old else 0,
            )
        puzzle = measure(puzzle, rate_tries)
        if puzzle != old:
            puzzles[number : number + 1] = [puzzle]
            rows = ({key: getattr(p, key) for key in _FIGURES} | {"puzzle": to_json(p.task)} for p in puzzles)
            _write(set_path(folder, template.name, template.balls), SET_FORMAT, "variants", rows)
            yield Progress(text=f"{puzzle.task.id}: saved; {puzzle.solved} of {puzzle.tries} random tries solve it")


def write_index(templates: Sequence[Template], folder: Path) -> None:
    """The library reads this one small file, and a template's own only when one of its puzzles is opened."""
    rows = (
        {"name": t.name, "title": t.title, "description": t.description, "balls": t.balls, "solved_of_tries": counts}
        for t in templates
        if (counts := [(puzzle.solved, puzzle.tries) for puzzle in stored(folder, t)])
    )
    _write(folder / "index.json", INDEX_FORMAT, "templates", rows)


def _write(path: Path, format_name: str, key: str, rows: Iterable[dict[str, Any]]) -> None:
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(path, f'{{"format": "{format_name}", "version": {VERSION}, "{key}": [\n{lines}\n]}}\n')


def main() -> None:
    by_name = {template.name: template for template in TEMPLATES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="templates to make; by default, all")
    parser.add_argument("--rate-tries", type=int, default=RATE_TRIES, help="most random tries for a variant's rate")
    parser.add_argument("--one-ball-tries", type=int, default=ONE_BALL_TRIES, help="fewer make a quick draft")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    arguments = parser.parse_args()
    if wrong := [name for name in arguments.names if name not in by_name]:
        parser.error(f"unknown template {wrong[0]!r}; choose from {', '.join(by_name)}")
    for name in arguments.names or by_name:
        work = build(
            by_name[name], arguments.folder, rate_tries=arguments.rate_tries, one_ball_tries=arguments.one_ball_tries
        )
        finish(work, lambda progress: progress.text and print(progress.text, flush=True))
        write_index(TEMPLATES, arguments.folder)


if __name__ == "__main__":
    main()
