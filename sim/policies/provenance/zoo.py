"""RL Zoo's `config.yml` and `args.yml`, and other trainers' YAML. Python's tags in them stay inert."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import limits
from ...core.errors import InputError
from ...core.system.files import read_text

_NAMES = ("config.yml", "args.yml")
_TELLING_WORDS = ("collections.OrderedDict", "env_wrapper")


@dataclass(frozen=True)
class Zoo:
    """One training's two files, which lie in `folder`."""

    folder: Path
    config: Mapping[str, Any]
    arguments: Mapping[str, Any]

    @property
    def keywords(self) -> Any:
        """The environment's. Those of the command line replace the config's, as in RL Zoo's `enjoy`."""
        given = self.arguments.get("env_kwargs")
        return self.config.get("env_kwargs") if given is None else given

    @property
    def normalises(self) -> bool:
        """Whether the config puts observations through `VecNormalize`."""
        setting = self.config.get("normalize", False)
        if isinstance(setting, Mapping):
            return bool(setting.get("norm_obs", True))
        if isinstance(setting, str):  # Python, such as "dict(norm_obs=False)" or "{'norm_obs': False}".
            return "norm_obsFalse" not in "".join(letter for letter in setting if letter not in "'\"=: ")
        return bool(setting)


def zoo_of(folder: Path) -> Zoo | None:
    """The settings of the training that saved its models in `folder`.

    RL Zoo keeps them in a subfolder named after the environment, `ENV_1/ENV/`. On the Hub they lie beside the model.
    """
    name = folder.name.rpartition("_")[0]
    places = [folder / name] if name and _settings_in(folder / name) else []
    if not places and _is_zoos(folder):
        places = [folder]
    if not places and any(folder.glob("*.zip")):  # It was renamed. Another training's folder would hold models too.
        places = [path.parent for path in folder.glob("*/config.yml") if not any(path.parent.glob("*.zip"))]
        places = list(filter(_is_zoos, places))
    if len(places) != 1:
        return None
    found = {path.name: read_yaml(path) for path in _settings_in(places[0])}
    return Zoo(places[0], *(found.get(name, {}) for name in _NAMES))


def _is_zoos(folder: Path) -> bool:
    """A `config.yml` by itself may be any program's."""
    if len(found := _settings_in(folder)) == 1:
        with contextlib.suppress(InputError):
            return any(word in read_text(found[0]) for word in _TELLING_WORDS)
    return len(found) == len(_NAMES)


def _settings_in(folder: Path) -> list[Path]:
    return [folder / name for name in _NAMES if os.path.isfile(folder / name)]  # noqa: PTH113 (it never raises)


def read_yaml(path: Path) -> dict[str, Any]:
    """A mapping. A class or a function in it becomes its dotted name, and nothing is imported or called."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def inert(loader: Loader, tag: str, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return loader.construct_mapping(node, deep=True)
        if not isinstance(node, yaml.SequenceNode):
            return node.value or tag.partition(":")[2]
        items = loader.construct_sequence(node, deep=True)
        return dict(*items) if tag.endswith("collections.OrderedDict") else items

    Loader.add_multi_constructor("tag:yaml.org,2002:python/", inert)
    text = read_text(path)
    limits.check_size(path, "its size", len(text), limits.MAX_YAML_BYTES, remedy="Check that it is the right file.")
    try:
        document = yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        reason = " ".join(str(error).split())[:160]
        raise InputError(f"{path} is not readable YAML ({reason}). Correct it, or restore the trainer's.") from error
    return document if isinstance(document, dict) else {}
