"""Briefs: a massing problem as a small JSON file that works wherever an address does."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.address import check_number
from ..core.errors import InputError, unknown
from ..core.system.files import check_format, read_document, write_text
from ..core.system.folders import data_dir
from .world.setups import MAX_WEIGHT, Setup, check_name, parse_setup

FORMAT = "playhead-stacky-brief"
VERSION = 1
_KEYS = ("format", "version", "name", "grid", "block_set", "envelope", "reward", "order", "blocks")
# A brief's words for the fields of `Rules`.
_REWARD_FIELDS = {"fill": "m", "height": "r", "falloff": "z", "overhang": "overhang", "envelope": "envelope_weight"}


def briefs_dir() -> Path:
    return data_dir() / "briefs"


def read_brief(path: Path) -> Setup:
    return parse_brief(read_document(path), path)


def parse_brief(document: Mapping[str, Any], path: Path) -> Setup:
    check_format(document, FORMAT, VERSION, path)
    try:
        for key in document.keys() - set(_KEYS):
            raise unknown("key", key, _KEYS)
        values = {key: document[key] for key in ("grid", "block_set", "envelope", "order", "blocks") if key in document}
        values["title"] = check_name("name", document.get("name", path.stem[:60]))
        values["envelope_weight"] = float(document.get("envelope") is not None)
        reward = document.get("reward", {})
        if not isinstance(reward, dict):
            raise InputError(f'reward is {reward!r:.40}. It must be an object, such as {{"fill": 0.5}}.')
        for key, weight in reward.items():
            if key not in _REWARD_FIELDS:
                raise unknown("reward weight", key, _REWARD_FIELDS)
            low, high = (-4, 16) if key == "falloff" else (-MAX_WEIGHT, MAX_WEIGHT)
            values[_REWARD_FIELDS[key]] = check_number(f"reward.{key}", weight, low, high)
        return parse_setup(values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_brief(path: Path, setup: Setup) -> None:
    """Writes a line per block type and per row of the envelope, for a person to edit."""
    rules = setup.rules
    document = {
        "format": FORMAT,
        "version": VERSION,
        "name": setup.title or path.stem[:60],
        "grid": rules.grid,
        "order": setup.order_name,
        **({"blocks": setup.blocks} if setup.blocks else {}),
        "reward": {key: getattr(rules, field) for key, field in _REWARD_FIELDS.items()},
        "block_set": [{"name": block.name, "size": block.size, "color": block.color} for block in rules.block_set],
        "envelope": rules.envelope,
    }
    parse_brief(document, path)
    lines = []
    for key, value in document.items():
        text = json.dumps(value, ensure_ascii=False)
        if key in ("block_set", "envelope") and value:
            text = "[\n" + ",\n".join(f"    {json.dumps(row, ensure_ascii=False)}" for row in value) + "\n  ]"
        lines.append(f'  "{key}": {text}')
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
