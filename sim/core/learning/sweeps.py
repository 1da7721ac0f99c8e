"""A sweep's names and values, as people type them and as they read them."""

import hashlib
import itertools
import math
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..address import join_options, shared_address, split_options
from ..errors import InputError
from . import Curve

SWEEP_FACT = "sweep"  # The fact of a score that maps each swept name to its value there.
SWEPT_AGENT_FACT = "sweep_agent"  # The one that names its agent without the swept keywords.
SWEPT_SETUP_FACT = "sweep_setup"  # The one that names its scene without the swept options.
SWEPT_RUNS_FACT = "sweep_runs"  # The one that finds its runs: a key for `uid_in_sweep`, and their count.
MOST_POINTS = 10_000

_NAME = re.compile(r"(?:scene\.|agent\.)?[A-Za-z_]\w*")
_EXAMPLE = "Give a name and its values, as in fade_steps=5,20,80."


def parse_sweeps(texts: Sequence[str]) -> dict[str, list[Any]]:
    """Reads each `NAME=A,B,C`. A value is read as an address's option is, and may hold commas inside brackets."""
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        name, equals, listed = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"The sweep {text!r:.60} has no values. {_EXAMPLE}")
        if name in sweep:
            raise InputError(f"{name} is swept twice. List all its values in one sweep.")
        sweep[name] = [_value_of(name, word) for word in _split_values(listed)]
    return sweep


def points_of(sweep: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of a sweep's values, each as a mapping from name to value. It refuses a faulty sweep."""
    if (count := math.prod(map(len, sweep.values()))) > MOST_POINTS:
        raise InputError(f"The sweep has {count:,} points, and the limit is {MOST_POINTS:,}. Give fewer values.")
    for name, values in sweep.items():
        if not _NAME.fullmatch(name) or not values:
            raise InputError(f"{name!r:.60} cannot be swept. {_EXAMPLE}")
        seen = set()
        for value in values:
            if is_number(value) and not abs(value) <= sys.float_info.max:
                raise InputError(
                    f"The sweep of {name} holds {value!s:.20}, which cannot be plotted. Give finite numbers."
                )
            key = value if is_number(value) else repr(value)
            if key in seen:
                raise InputError(f"The sweep of {name} holds {value_text(name, value)} twice. Give each value once.")
            seen.add(key)
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def sweep_of(curve: Curve) -> Mapping[str, Any]:
    """The point of a sweep at which a curve was scored. It is empty for a curve of no sweep."""
    values = curve.facts.get(SWEEP_FACT)
    return values if isinstance(values, dict) else {}


def uid_in_sweep(key: str, number: int) -> str:
    """The uid of one of a score's runs, which are numbered from 0."""
    return hashlib.sha256(f"{key} {number}".encode()).hexdigest()[:32]


def uids_of(curve: Curve, most: int) -> list[str]:
    """The uids of up to `most` of the runs that a sweep's score was made of. Any other curve has none."""
    match curve.facts.get(SWEPT_RUNS_FACT):
        case [str(key), int(count)]:
            return [uid_in_sweep(key, number) for number in range(min(count, most))]
    return []


def has_no_effect(name: str, curves: Sequence[Curve]) -> bool:
    """Whether a swept option has several values, and every score is exactly the same at all of them."""
    results: dict[str, list[object]] = {}
    for curve in curves:
        if SWEPT_AGENT_FACT in curve.facts:
            others = {key: value for key, value in sweep_of(curve).items() if key != name}
            rest = repr([curve.facts[SWEPT_AGENT_FACT], curve.facts.get("fold"), others])
            results.setdefault(rest, []).append((curve.y, curve.facts.get("cost")))
    return all(len(own) > 1 and own.count(own[0]) == len(own) for own in results.values())


def is_number(value: object) -> bool:
    """Whether a value has a place on an axis. True and False have none."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def value_text(name: str, value: Any) -> str:
    """A swept value for people, with no folder and no secret."""
    key = name.rpartition(".")[2]
    return shared_address(join_options("", {key: value})).partition("=")[2]


def point_text(values: Mapping[str, Any]) -> str:
    """A point for people, as in "fade_steps=5, hazards=2"."""
    return ", ".join(f"{name}={value_text(name, value)}" for name, value in values.items())


def _split_values(listed: str) -> list[str]:
    """Splits at the commas that are in no brackets and no double quotes."""
    words, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*"|.', listed, re.DOTALL):
        if token in ("[", "{", "("):
            depth += 1
        elif token in ("]", "}", ")"):
            depth -= 1
        if token == "," and depth <= 0:
            words.append("")
        else:
            words[-1] += token
    return [word.strip() for word in words]


def _value_of(name: str, word: str) -> Any:
    if not word:
        raise InputError(f"The sweep of {name} has an empty value. {_EXAMPLE}")
    if re.match(r"[A-Za-z_]\w*\s*=", word):
        raise InputError(
            f"The sweep of {name} holds {word!r:.60}, which names another option. Give that its own sweep."
        )
    options = split_options(f",value={word}")[1]
    if len(options) > 1:
        raise InputError(f"The value {word!r:.60} of {name} reads as several options. Write it without `,NAME=`.")
    return options["value"]
