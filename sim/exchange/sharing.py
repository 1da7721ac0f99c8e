"""Runs as they go to someone else: with their branches, and with no path from this machine."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..core.address import SceneSpec, short_agent_name
from ..core.learning import Curve
from ..core.run import Run
from ..recordings.listing import Listing

_WORD = r"""[^\s/\\"'`<>|*?:,;]+"""
_FOLDER = rf"{_WORD}(?: {_WORD}){{0,2}}"  # As in "My Own Runs".
_ROOT = rf"(?:file:/*)?(?:[A-Za-z]:[/\\]+|~\w*[/\\]|\.\.[/\\]|\\\\+(?=\w)|/{_FOLDER}/)"
# The folders of a path that starts at a root, a drive, a server or a home. A web address or "m/s" has none.
_FOLDERS = re.compile(rf"(?<![\w/\\<.)\]]){_ROOT}(?:{_FOLDER}[/\\]+)*")


def with_branches(recording: Listing, numbers: Iterable[int]) -> list[int]:
    """The runs, each followed by its branches and theirs."""
    found: dict[int, None] = {}
    for number in numbers:
        if number in found:
            continue
        children: dict[int | None, list[int]] = {}
        for each in recording.family(recording.summary(number).uid):
            children.setdefault(each.parent, []).append(each.number)
        waiting = [number]
        while waiting:
            found[parent := waiting.pop()] = None
            waiting += reversed(children.pop(parent, ()))
    return list(found)


def without_folders(text: str) -> str:
    """Each path in a text keeps only its last name."""
    return re.sub(rf"{re.escape(str(Path.home()))}(?![\w/\\-])", "~", _FOLDERS.sub("", text)) if text else text


def for_sharing(run: Run) -> Run:
    """A copy whose texts hold no folders. It shares the run's arrays."""
    spec = run.spec
    setup = _cleaned(spec.setup)
    address = without_folders(spec.address)
    if not address.startswith(f"{spec.simulator}/"):  # A scene file, perhaps named from the working folder.
        address = re.sub(r"^[^,]*[/\\]", "", address)
    is_same = setup == spec.setup
    return dataclasses.replace(
        run,
        spec=dataclasses.replace(spec, address=address) if is_same else SceneSpec.of(spec.simulator, address, setup),
        agent=short_agent_name(without_folders(run.agent)),
        name=without_folders(run.name),
        note=without_folders(run.note),
        labels=tuple(map(without_folders, run.labels)),
        markers=[dataclasses.replace(marker, text=without_folders(marker.text)) for marker in run.markers],
        info=_cleaned(run.info),
        extras=_cleaned(run.extras),
    )


def curve_for_sharing(curve: Curve) -> Curve:
    return dataclasses.replace(curve, title=without_folders(curve.title), facts=_cleaned(dict(curve.facts)))


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return without_folders(value)
    if isinstance(value, dict):
        return {_cleaned(key): _cleaned(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(each) for each in value]
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        return np.array(_cleaned(value.tolist()), str).reshape(value.shape)
    return value
