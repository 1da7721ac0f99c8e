"""What every learner shares: a time budget, a curve, and checkpoints to resume from."""

import importlib.util
import json
import math
import re
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.address import check_number
from ..core.columns import Array, Arrays
from ..core.errors import InputError, MissingError
from ..core.learning import Curve, TrainRequest
from ..core.progress import Progress
from ..core.system.confinement import results_dir
from ..core.system.desktop import shell_line
from ..core.system.folders import data_dir
from ..core.system.packages import extra_advice
from ..policies.trained import CHECKPOINT_FORMAT, read_bundle, write_bundle, write_curve

CHECKPOINT_NAME = "checkpoint.npz"
CURVE_NAME = "curve.json"
CHECKPOINT_EVERY_S = 30.0
MAX_MINUTES = 10**6
_BUDGET_OPTIONS = ("steps",)  # These may change between a run and its resumption.


def require_training(*modules: str) -> None:
    """Raises an error that says how to install the `train` extra, unless `modules` (or torch) can be imported."""
    for module in modules or ("torch",):
        if importlib.util.find_spec(module) is None:
            raise MissingError(f"This learner needs {module}, which is not installed. {extra_advice('train')}")


class TrainingSession:
    """One training run, new or resumed from the checkpoint in the request's folder.

    The budget counts all of a run's sittings: its minutes, and its steps if the option `steps` is given. With `steps`
    alone there is no time limit, so the result does not depend on the machine's speed.

    Attributes:
        arrays, state: What the last `save` stored. Both are empty in a new run.
        steps: The learner's own count of work done, which it keeps up to date. It is the curve's x.
    """

    def __init__(self, request: TrainRequest, *, minutes: float, x_name: str = "steps", y_name: str = "return") -> None:
        self.request = request
        self.arrays: Arrays = {}
        self.state: dict[str, Any] = {}
        self.steps = 0
        self._axes = x_name, y_name
        self._points: list[tuple[float, float]] = []
        self._max_steps = math.inf
        if "steps" in request.options:
            self._max_steps = check_number("The option steps", request.options["steps"], 1, 1e15, whole=True)
            minutes = math.inf
        if request.minutes is not None:
            minutes = check_number("--minutes", request.minutes, 1e-4, MAX_MINUTES)
        self._budget_s = 60 * minutes
        self._started_s, self._started_cpu_s = time.monotonic(), time.process_time()
        self._saved_s = self._started_s
        self._checkpoint = request.folder / CHECKPOINT_NAME
        self.is_resumed = self._checkpoint.exists()
        if self.is_resumed:
            self._resume()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started_s

    @property
    def fraction(self) -> float:
        """How much of the budget is spent, from 0 to 1. Schedules should follow this."""
        return min(1.0, max(self.elapsed_s / self._budget_s, self.steps / self._max_steps))

    @property
    def is_over(self) -> bool:
        return self.fraction >= 1

    @property
    def is_save_due(self) -> bool:
        return time.monotonic() - self._saved_s >= CHECKPOINT_EVERY_S

    def log(self, value: float) -> None:
        """Adds a point to the curve, at the present `steps`."""
        if math.isfinite(value):
            self._points.append((float(self.steps), float(value)))

    def facts(self) -> dict[str, Any]:
        """What a trained agent's file should record of how it was made."""
        return {
            **self._identity(),
            "steps": int(self.steps),
            "minutes": round(self.elapsed_s / 60, 4),
            "cpu_minutes": round((time.process_time() - self._started_cpu_s) / 60, 4),
            "command": train_command(self.request),
        }

    def curve(self) -> Curve:
        x, y = zip(*self._points, strict=True) if self._points else ((), ())
        return Curve(f"{self.request.learner} on {self.request.target}", *self._axes, x, y, self.facts())

    def progress(self, text: str = "") -> Progress:
        latest = f"{self._axes[1]} {self._points[-1][1]:.4g}" if self._points else "training"
        return Progress(
            round(100 * self.fraction, 1), 100, text or f"{self.steps} {self._axes[0]}, {latest}", self.curve()
        )

    def save(self, arrays: Arrays, state: Mapping[str, Any] | None = None) -> None:
        """Writes the checkpoint and the curve. `state` holds JSON values."""
        meta = {**self.facts(), "state": dict(state or {}), "points": self._points}
        write_bundle(self._checkpoint, CHECKPOINT_FORMAT, meta, arrays)
        write_curve(self.request.folder / CURVE_NAME, self.curve())
        self._saved_s = time.monotonic()

    def _identity(self) -> dict[str, Any]:
        request = self.request
        options = {key: value for key, value in request.options.items() if key not in _BUDGET_OPTIONS}
        names = {"target": request.target, "learner": request.learner, "seed": request.seed, "fold": request.fold}
        return json.loads(json.dumps({**names, "options": options}))

    def _resume(self) -> None:
        bundle = read_bundle(self._checkpoint, CHECKPOINT_FORMAT)
        meta = bundle.meta
        for key, wanted in self._identity().items():
            if meta.get(key) != wanted:
                raise InputError(
                    f"{self._checkpoint} is from a run whose {key} is {meta.get(key)!r}, not {wanted!r}. "
                    "Choose another folder with -o."
                )
        try:
            self.arrays, self.state, self.steps = bundle.arrays, dict(meta["state"]), int(meta["steps"])
            self._points = [(float(x), float(y)) for x, y in meta["points"]]
            self._started_s -= 60 * meta["minutes"]
            self._started_cpu_s -= 60 * meta["cpu_minutes"]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._checkpoint} is damaged. Delete it to start afresh.") from error


def train_command(request: TrainRequest) -> str:
    """The command line that makes a request, less its folder."""
    words = ["playhead", "train", request.target, "--agent", request.learner]
    for flag, value in (("--fold", request.fold), ("--seed", request.seed), ("--minutes", request.minutes)):
        if value:
            words += [flag, f"{value:.10g}"]
    for key, value in request.options.items():
        words += ["--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shell_line(words)


def trained_dir() -> Path:
    return data_dir() / "trained"


def evaluations_dir() -> Path:
    return results_dir() / "evaluations"


def file_name_for(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", text)[-150:]


def new_evaluation_path(setup: str, agent: str) -> Path:
    """Where an evaluation is saved if the user names no file."""
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    return evaluations_dir() / f"{file_name_for(f'{setup}-{agent}').lstrip('-')}-{stamp}.playhead"


def default_folder(target: str, learner: str, fold: int, seed: int, options: Mapping[str, Any]) -> Path:
    """Where a run goes when the user names no folder. The same command always finds the same one."""
    settings = "".join(f"-{key}-{options[key]}" for key in sorted(options) if key not in _BUDGET_OPTIONS)
    return trained_dir() / file_name_for(f"{target}-{learner}-fold{fold}-seed{seed}{settings}")


def torch_arrays(network: Any, optimizer: Any) -> dict[str, Array]:
    """A torch module's and its optimiser's state, for `TrainingSession.save`."""
    arrays = {f"network.{name}": value.detach().numpy() for name, value in network.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        arrays |= {f"optimizer.{index}.{name}": np.asarray(value) for name, value in moments.items()}
    return arrays


def restore_torch(arrays: Arrays, network: Any, optimizer: Any) -> None:
    """The inverse of `torch_arrays`."""
    import torch

    weights: dict[str, Any] = {}
    moments: dict[int, dict[str, Any]] = {}
    try:
        for key, value in arrays.items():
            owner, _, name = key.partition(".")
            if owner == "network":
                weights[name] = torch.tensor(value)
            elif owner == "optimizer":
                index, _, name = name.partition(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(value)
        network.load_state_dict(weights)
        optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    except (RuntimeError, ValueError, KeyError, TypeError) as error:
        raise InputError("The checkpoint does not fit this learner. Choose another folder with -o.") from error
