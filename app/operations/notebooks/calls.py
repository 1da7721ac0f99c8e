"""`playhead.sim.render`: Python's keywords, as the request that `playhead render` would make."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....sim import registry
from ....sim.core.errors import InputError, unknown
from ....sim.core.progress import Progress, finish
from ....sim.core.run import Run
from ....sim.core.system.inputs import guarding_inputs, note_input
from ....sim.core.system.trust import trusting
from ....sim.film import checks
from ....sim.film.flags import all_values, one_value
from ....sim.film.shot import FLAGS
from ....sim.recordings.recording import Recording
from ..calling import UserNote
from ..films.rendering import render
from ..films.request import AT_HAND, RenderRequest, is_given

# Python's other names for keys: those of their flags, and of the fields of a `Tile`.
_KEY_BY_NAME = {flag.name: key for key, flag in FLAGS.items() if flag.name} | {"start": "from", "end": "to"}


def render_from_python(subject: Any, output: Path, keywords: Mapping[str, Any]) -> Path:
    """Renders runs, a recording, a file or an address. Notes go to standard error, as the command's do."""
    given = {name.removesuffix("_"): value for name, value in keywords.items() if is_given(value)}
    ghost = given.pop("ghost") if isinstance(given.get("ghost"), Run) else None
    is_trusting = checks.switch("trust", given.pop("trust", False))
    if isinstance(subject, str):
        registry.trust_typed(subject)
    with guarding_inputs(), trusting(is_trusting):
        request = _with_subject(_request_for(output, given), subject)
        if ghost is not None:
            at_hand = (*request.at_hand, ghost)
            request = dataclasses.replace(request, at_hand=at_hand, ghost_at_hand=len(at_hand) - 1)
        rendered = finish(render(request), _print_note)
    print(rendered.text, file=sys.stderr)
    return output


def _request_for(output: Path, given: Mapping[str, Any]) -> RenderRequest:
    """Makes a request with no sources yet, from keywords that are named as the command's flags are."""
    fields: dict[str, Any] = {}
    options = {}
    for name, value in given.items():
        key = _KEY_BY_NAME.get(name, name)
        if key in FLAGS:
            options[key] = value
        elif name in _FIELDS:
            field, read = _FIELDS[name]
            fields[field] = read(name, value)
        else:
            raise unknown("option", name, [*_FIELDS, *FLAGS, *_KEY_BY_NAME])
    return RenderRequest(sources=(), output=output, options=options, **fields)


def _with_subject(request: RenderRequest, subject: Any) -> RenderRequest:
    """Gives the request its source. A recording with no changed run is read from its file, as the command reads it."""
    if isinstance(subject, str | os.PathLike):
        return dataclasses.replace(request, sources=(os.fspath(subject),))
    if isinstance(subject, Recording) and (path := subject.path or subject.source):
        note_input(path)
        if not subject.is_dirty:
            return dataclasses.replace(request, sources=(str(path),), scene=request.scene or subject.address)
    runs = tuple(subject) if isinstance(subject, list | tuple | Recording) else (subject,)
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise InputError(
            f"{subject!r:.60} is not a run. Give a Run, a list of them, a recording, a file or an address."
        )
    if not request.runs and not isinstance(subject, Recording):
        request = dataclasses.replace(request, runs=(f"0-{len(runs) - 1}",))
    return dataclasses.replace(request, sources=(AT_HAND,), at_hand=runs)


def _print_note(progress: Progress) -> None:
    if isinstance(progress.partial, UserNote):
        print(progress.partial.text, file=sys.stderr)


def _texts(name: str, value: Any) -> tuple[str, ...]:
    return tuple(map(str, all_values(value)))


def _text(name: str, value: Any) -> str:
    return str(one_value(name, value))


def _number(name: str, value: Any) -> float:
    number = checks.as_number(_text(name, value))
    if isinstance(number, str):
        raise InputError(f"{name} is {value!r:.60}. Give a number.")
    return number


def _whole_number(name: str, value: Any) -> int:
    number = _number(name, value)
    if not isinstance(number, int):
        raise InputError(f"{name} is {value!r:.60}. Give a whole number.")
    return number


def _opposite(name: str, value: Any) -> bool:
    return not checks.switch(name, value)


# For each keyword that is no key of a shot: the field of the request that it sets, and what reads its value.
_FIELDS = {
    "run": ("runs", _texts),
    "agent": ("agents", _texts),
    "seed": ("seed", _whole_number),
    "episodes": ("episodes", _whole_number),
    "scene": ("scene", _text),
    "camera": ("cameras", _texts),
    "ghost": ("ghost", _text),
    "label": ("labels", _texts),
    "sequence": ("is_sequence", checks.switch),
    "story": ("is_story", checks.switch),
    "chart": ("is_chart", checks.switch),
    "curve": ("curves", _texts),
    "no_branches": ("has_branches", _opposite),
    "force": ("force", checks.switch),
    "timeout": ("timeout_s", _number),
}
