"""The seed and the settings that a training's files record, by which seeds of one method are told from two methods."""

import contextlib
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core import limits
from ...core.errors import InputError
from ...core.system.files import read_document

_OF_STABLE_BASELINES = (
    *("policy_class", "policy_kwargs", "lr_schedule", "gamma", "gae_lambda", "n_steps", "n_envs", "n_epochs"),
    *("batch_size", "clip_range", "ent_coef", "vf_coef", "use_sde", "buffer_size", "tau", "gradient_steps"),
)
_OF_CONFIGS = ("algo", "env_id", "task", "env_cfgs", "algo_cfgs", "model_cfgs", "lagrange_cfgs", "cost_limit")


def recorded_settings(folder: Path, checkpoint: Path | None) -> tuple[int | None, dict[str, Any]]:
    """The seed and the settings in a folder's `config.json` and a Stable-Baselines3 checkpoint, where they are any."""
    config: Mapping[str, Any] = {}
    with contextlib.suppress(InputError):
        config = read_document(folder / "config.json")
    data = _data_of(checkpoint) if checkpoint and checkpoint.suffix == ".zip" else {}
    settings = {name: config[name] for name in _OF_CONFIGS if name in config}
    settings |= {name: _plain(data[name]) for name in _OF_STABLE_BASELINES if name in data}
    seed = data.get("seed", config.get("seed"))
    return seed if type(seed) is int else None, settings


def _data_of(checkpoint: Path) -> Mapping[str, Any]:
    """A zip's JSON. The pickles inside it stay text."""
    from ...policies.checkpoints.pickles import explaining_damage

    with contextlib.suppress(InputError), explaining_damage(checkpoint), zipfile.ZipFile(checkpoint) as archive:
        with archive.open("data") as file:
            data = json.loads(file.read(limits.MAX_META_BYTES))
        return data if isinstance(data, dict) else {}
    return {}


def _plain(value: Any) -> Any:
    """A setting without its pickle and its addresses in memory, which differ between any two trainings."""
    if not isinstance(value, dict):
        return value
    if "__module__" in value:  # A class.
        return value["__module__"]
    return {key: each for key, each in value.items() if not key.startswith(":") and " at 0x" not in str(each)}
