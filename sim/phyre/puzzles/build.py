"""Makes the built-in puzzles' data: `python -m playhead.sim.phyre.puzzles.build [NAME ...]`.

It saves after each variant and resumes where it stopped. A variant that has passed in full is never drawn again,
whatever has become of its template, because its address must keep meaning the same puzzle.

It writes an index and one JSON file for each template to `assets/puzzles/`, and playing reads only those. From nothing
it takes about 45 minutes on one x86-64 core, mostly for the one-ball tries. `--one-ball-tries 500 --rate-tries 0` makes
a quick draft, which a later run tops up. A stored solution lies near the middle of the intended region, and at least
60% of the valid placements among 16 random slips (2 px in position, 1 px in radius) solve too.

`tests/sim/phyre/puzzles/released.json` pins a digest of each released template's geometry. To change a puzzle, add a
template with a new name, and its digest. The tests replay every solution, but do not repeat the one-ball tries.

The twenty lessons have model-labelled ratings, which say how hard an idea is to carry out: a language model that knew
the ideas played variants 000 and 005 from pictures. It needed one valid attempt at each, except for `tipping-jar` (2,
1), `dead-weight` (1, 3), `mind-the-gap` (3, 1), `doorstop` (2, 1), `champagne` (1, 2) and `carom` (4, 2).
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
from ..world.task import TIERS
from . import one_ball, second_thoughts
from .collection import FOLDER, INDEX_FORMAT, SET_FORMAT, VERSION, read
from .making import ONE_BALL_TRIES, Puzzle, make_variant, measure, one_ball_solves
from .templates import Template
from .two_balls import TWO_BALLS

# The order of play: balls that strike, then balls that stand still, then two balls. After the first few lessons,
# each is followed by a puzzle that has a decoy.
TEMPLATES = (
    one_ball.nudge,
    one_ball.lever,
    one_ball.bank_shot,
    one_ball.dominoes,
    second_thoughts.musical_chairs,
    one_ball.kickstand,
    second_thoughts.flagpole,
    one_ball.catapult,
    second_thoughts.courtyard,
    one_ball.wedge,
    second_thoughts.toll_road,
    one_ball.hammer,
    second_thoughts.pier,
    one_ball.tipping_jar,
    second_thoughts.chimney,
    one_ball.bodyguard,
    second_thoughts.ski_jump,
    one_ball.bridge,
    second_thoughts.moat,
    one_ball.prop,
    second_thoughts.hillside,
    second_thoughts.canyon,
    *TWO_BALLS,
)
VARIANTS = 10
RATE_TRIES = 1000
LEAST_FORGIVENESS = 0.6
_FIGURES = [field.name for field in fields(Puzzle) if field.name != "task"]


def set_file(template: Template) -> str:
    """The path of a template's puzzles within the collection: with its tier, or with the others that have a decoy."""
    has_decoy = template.draw.__module__ == second_thoughts.__name__
    return f"{'second_thoughts' if has_decoy else TIERS[template.balls - 1]}/{template.name}.json"


def stored(folder: Path, template: Template) -> list[Puzzle]:
    path = folder / set_file(template)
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
            _write(folder / set_file(template), SET_FORMAT, "variants", rows)
            yield Progress(text=f"{puzzle.task.id}: saved; {puzzle.solved} of {puzzle.tries} random tries solve it")


def write_index(templates: Sequence[Template], folder: Path) -> None:
    """The library reads this one small file, and a template's own only when one of its puzzles is opened."""
    rows = (
        {
            "name": t.name,
            "title": t.title,
            "description": t.description,
            "balls": t.balls,
            "file": set_file(t),
            "solved_of_tries": counts,
        }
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
