"""Runs, curves and texts as they go to someone else: with no folder, no user's name and no secret.

An agent's name and a scene's address say which of their parts are paths and secrets. Those are then known wherever they
turn up again, as in an error. Only other paths and secrets in free text have to be told by their look.
"""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..address import SceneSpec, shared_address, shared_agent_name
from ..assets import Asset, RunAssets
from ..learning import Curve
from ..privacy.fields import is_named_path, is_path_name, numbered
from ..privacy.paths import is_rooted, last_name, without_folders
from ..privacy.secrets import HIDDEN, is_login, is_secret_name, is_secret_value, without_secrets
from ..run import Run

_AGENT_FACTS = ("agent", "baseline", "sweep_agent")
_ADDRESS_FACTS = ("scene", "setup", "target", "address", "sweep_setup")
_PATH_IN_JSON = re.compile(r'"(?:[/~]|[A-Za-z]:[/\\]|\\\\)')  # A text that starts as a rooted path does.
_SHORTEST_SECRET = 4  # Anything shorter would be found in other words and numbers.
_MOST_LEARNT = 1000  # Each text is searched for all of them, and every run of a file may bring its own.


class Cleaner:
    """Takes folders, the user's name and secrets out of all that goes into one file.

    Two agents or scenes that would get one name are numbered: "model.zip (2)".

    Args:
        agents: The full names of the file's agents, so that their secrets are known from the first text on.
    """

    def __init__(self, agents: Iterable[str] = ()) -> None:
        self._names: dict[str, str] = {}
        self._name_counts = Counter[str]()
        self._specs: dict[SceneSpec, SceneSpec] = {}
        self._removed: dict[str, str] = {}
        self._extra_names: dict[str, str] = {}
        for folder in (os.path.expanduser("~"), os.path.abspath(os.curdir)):  # noqa: PTH100, PTH111
            self._remove_folder(folder)
        for name in agents:
            self.agent(name)

    @classmethod
    def of(cls, runs: Iterable[Run]) -> "Cleaner":
        """A cleaner that already knows the agents, scenes and secrets of some runs."""
        cleaner = cls()
        for run in runs:
            cleaner._learn(run)
        return cleaner

    def agent(self, name: str) -> str:
        """An agent's name as others may see it. Its folders and secrets are known in all later texts."""
        if name not in self._names:
            removed: dict[str, str] = {}
            self._add_name(name, shared_agent_name(name, removed), removed)
        return self._names[name]

    def address(self, address: str, simulator: str = "") -> str:
        """An address as others may see it. With its `simulator`, a scene file is known as one whatever it is called."""
        if address not in self._names:
            removed: dict[str, str] = {}
            self._add_name(address, shared_address(address, simulator, removed), removed)
        return self._names[address]

    def text(self, text: str) -> str:
        """A free text, such as a note or an error, without folders and secrets."""
        for private in sorted((each for each in self._removed if each in text), key=len, reverse=True):
            shared = self._removed[private]
            if shared == HIDDEN:
                pattern = re.escape(private) if len(private) >= 8 else rf"(?<!\w){re.escape(private)}(?!\w)"
            elif private.endswith(("/", "\\")):
                # The path goes on, so what stands for its folder must still start one.
                pattern, shared = rf"(?<![\w/\\.]){re.escape(private)}", f"..{private[-1]}"
            else:
                pattern = rf"(?<![\w/\\.]){re.escape(private)}(?![\w/\\-])"
            text = re.sub(pattern, shared.replace("\\", r"\\"), text)
        return without_folders(without_secrets(text))

    def said(self, name: str, text: str) -> str:
        """An agent's text extra, cleaned, or hidden whole if its name says that it is a secret."""
        return HIDDEN if is_secret_value(name, text) else self.text(text)

    def facts(self, value: Any, name: str = "") -> Any:
        """A JSON value with every key and text in it cleaned. The `name` that it is stored under may say what it is."""
        if isinstance(value, dict):
            shared: dict[Any, Any] = {}
            for key, each in value.items():
                shared_key = numbered(self.text(key), shared) if isinstance(key, str) else key
                shared[shared_key] = self.facts(each, name if is_secret_name(name) else str(key))
            return shared
        if isinstance(value, list | tuple):
            return [self.facts(each, name) for each in value]
        if isinstance(value, str | int) and is_secret_value(name, str(value)):
            return HIDDEN
        if not isinstance(value, str):
            return value
        if name in _AGENT_FACTS:
            return self.agent(value)
        if name in _ADDRESS_FACTS:
            return self.address(value)
        if is_named_path(name, value):
            return without_secrets(self._path(value))
        return HIDDEN if is_login(name, value) else self.text(value)

    def run(self, run: Run) -> Run:
        """A copy of a run with all its texts cleaned. It shares the run's arrays of numbers."""
        self._learn(run)
        return dataclasses.replace(
            run,
            spec=self._specs[run.spec],
            agent=self.agent(run.agent),
            info=self.facts(run.info),
            name=self.text(run.name),
            note=self.text(run.note),
            labels=tuple(map(self.text, run.labels)),
            markers=[dataclasses.replace(marker, text=self.text(marker.text)) for marker in run.markers],
            assets=self._assets(run.assets),
            versions={name: self.text(version) for name, version in run.versions.items()},
            extras={
                step: {self._extra_name(name): self._extra(name, array) for name, array in extras.items()}
                for step, extras in run.extras.items()
            },
        )

    def curve(self, curve: Curve) -> Curve:
        """A copy of a curve with its title and facts cleaned."""
        facts, title = self.facts(dict(curve.facts)), curve.title
        for name, value in curve.facts.items():  # A title may name the folder of its log.
            if isinstance(value, str) and is_path_name(name):
                folder = value.rpartition("/")[0]
                if folder and f"({folder})" in title:
                    title = title.replace(f"({folder})", f"({self._path(folder)})")
        return dataclasses.replace(curve, title=self.text(title), facts=facts)

    def _learn(self, run: Run) -> None:
        """Takes note of the folders and secrets in a run's agents, info and scene, and keeps its cleaned spec."""
        for name in (*(turn.agent for turn in run.turns), run.agent):
            self.agent(name)
        self._learn_secrets(run.info)
        if (spec := run.spec) not in self._specs:
            shared = dataclasses.replace(spec, address=self.address(spec.address, spec.simulator))
            # Few set-ups hold anything to remove, and a file may have thousands.
            may_be_private = _PATH_IN_JSON.search(spec.setup_json) or self.text(spec.setup_json) != spec.setup_json
            if may_be_private and (setup := self._texts(spec.setup)) != spec.setup:
                shared = SceneSpec.of(spec.simulator, shared.address, setup)
            self._specs[spec] = shared

    def _learn_secrets(self, value: Any, name: str = "") -> None:
        """Takes note of the secrets in a JSON value, such as a run's configuration, since an error may quote them."""
        if isinstance(value, dict):
            for key, each in value.items():
                self._learn_secrets(each, str(key))
        elif isinstance(value, str) and len(value) >= 2 * _SHORTEST_SECRET:
            is_secret = is_secret_value(name, value)
            if is_secret and len(self._removed) < _MOST_LEARNT:
                self._removed.setdefault(value, HIDDEN)

    def _texts(self, value: Any, name: str = "") -> Any:
        """A scene's set-up with its texts cleaned. Its keys stay, since they mean what its simulator says."""
        if isinstance(value, dict):
            return {key: self._texts(each, key) for key, each in value.items()}
        if isinstance(value, list):
            return [self._texts(each, name) for each in value]
        if not isinstance(value, str):
            return value
        if is_path_name(name) and is_rooted(value):  # Its look alone may not show where a path with spaces ends.
            return without_secrets(last_name(value))
        return self.text(value)

    def _assets(self, assets: RunAssets) -> RunAssets:
        """A run's assets with their texts cleaned, such as the names of a model's files."""
        cleaned = RunAssets()
        for use in assets:
            cleaned.add(use.frame, {use.name: self._asset(use.asset)})
        return cleaned

    def _asset(self, asset: Asset) -> Asset:
        """An asset with its arrays of text cleaned. Their names are the scene's own words, and stay."""
        texts = {name: array for name, array in asset.arrays.items() if array.dtype.kind in "SU"}
        cleaned = {name: _with_texts_changed(array, self.text) for name, array in texts.items()}
        changed = {name: array for name, array in cleaned.items() if not np.array_equal(array, texts[name])}
        return Asset({**asset.arrays, **changed}) if changed else asset

    def _extra_name(self, name: str) -> str:
        """The cleaned name of an extra, numbered if another extra has it."""
        if name not in self._extra_names:
            shared = self.text(name)
            self._extra_names[name] = numbered(shared, self._extra_names.values())
        return self._extra_names[name]

    def _extra(self, name: str, array: np.ndarray) -> np.ndarray:
        """An extra's array, cleaned if it holds text."""
        return _with_texts_changed(array, lambda text: self.said(name, text))

    def _path(self, path: str) -> str:
        """The last name of a path, numbered if another path has it."""
        if not re.search(r"[/\\]", path):
            return last_name(path)
        if path not in self._names:
            self._add_name(path, last_name(path), {})
        return self._names[path]

    def _add_name(self, private: str, shared: str, removed: dict[str, str]) -> None:
        """Takes note that `shared` stands for the name `private`, and of the private texts `removed` from it."""
        self._name_counts[shared] += 1
        if (count := self._name_counts[shared]) > 1:
            shared = f"{shared} ({count})"
        self._names[private] = shared
        if shared != private and re.search(r"[/\\=]", private):
            self._removed[private] = shared
        for text, stand_in in removed.items():
            if stand_in == HIDDEN and len(text) < _SHORTEST_SECRET:
                continue
            self._removed.setdefault(text, stand_in)
            self._removed.setdefault(repr(text)[1:-1], stand_in)  # As errors quote it.
            if HIDDEN not in stand_in:
                self._remove_folder(text.rstrip("/\\"))  # It may name a folder itself.
                self._remove_folder(re.sub(r"[/\\]+[^/\\]*$", "", text))

    def _remove_folder(self, folder: str) -> None:
        """Has later texts lose this folder from any path, however odd its name."""
        slash = "\\" if "\\" in folder else "/"
        if folder.count(slash) > 1:
            self._removed.setdefault(folder + slash, "")
            self._removed.setdefault(folder, last_name(folder))


def _with_texts_changed(array: np.ndarray, change: Callable[[str], str]) -> np.ndarray:
    """An array of text or bytes with `change` applied to each item. An array of numbers is returned as it is."""
    if array.dtype.kind == "S":
        texts = [each.decode(errors="surrogateescape") for each in array.ravel().tolist()]
        return np.array([change(text).encode(errors="surrogateescape") for text in texts], bytes).reshape(array.shape)
    if array.dtype.kind == "U":
        return np.array([change(text) for text in array.ravel().tolist()], str).reshape(array.shape)
    return array


def for_sharing(run: Run) -> Run:
    """A copy of a run with no folder, user's name or secret, for a file that holds it alone."""
    return Cleaner().run(run)
