"""Briefs: a massing problem as a small JSON file that works wherever an address does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from ..core.errors import at_place
from ..core.system.documents import Schema, checked, write_document
from ..core.system.files import check_format, read_document
from ..core.system.folders import data_dir
from .world.setups import MAX_WEIGHT, Setup, check_name, parse_setup

FORMAT = "playhead-stacky-brief"
VERSION = 1
# A brief's words for the fields of `Rules`.
_REWARD_FIELDS = {"fill": "m", "height": "r", "falloff": "z", "overhang": "overhang", "envelope": "envelope_weight"}

_Weight = Annotated[float, Meta(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]


class _Reward(Schema):
    """Only the weights that a brief gives are used, and never these defaults."""

    fill: _Weight = 0.0
    height: _Weight = 0.0
    falloff: Annotated[float, Meta(ge=-4, le=16)] = 0.0
    overhang: _Weight = 0.0
    envelope: _Weight = 0.0


class _Brief(Schema):
    """`parse_setup` checks the fields of any type, as it does for Gymnasium's keywords."""

    format: str
    version: int
    name: str = ""
    reward: Annotated[_Reward, Meta(description='an object, such as {"fill": 0.5}')] = field(default_factory=_Reward)
    grid: Any = None
    block_set: Any = None
    envelope: Any = None
    order: Any = None
    blocks: Any = None


def briefs_dir() -> Path:
    return data_dir() / "briefs"


def read_brief(path: Path) -> Setup:
    return parse_brief(read_document(path), path)


def parse_brief(document: Mapping[str, Any], path: Path) -> Setup:
    check_format(document, FORMAT, VERSION, path)
    with at_place(path):
        reward = checked(document, _Brief).reward
        values = {key: document[key] for key in ("grid", "block_set", "envelope", "order", "blocks") if key in document}
        values["title"] = check_name("name", document.get("name", path.stem[:60]))
        values["envelope_weight"] = float(document.get("envelope") is not None)
        values |= {_REWARD_FIELDS[key]: getattr(reward, key) for key in document.get("reward", ())}
        return parse_setup(values)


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
        "reward": {key: getattr(rules, name) for key, name in _REWARD_FIELDS.items()},
        "block_set": [{"name": block.name, "size": block.size, "color": block.color} for block in rules.block_set],
        "envelope": rules.envelope,
    }
    parse_brief(document, path)
    write_document(path, document, tables=("block_set", "envelope"))
