"""The agent contract: how any callable, or any object with `rank`, becomes an agent for a scene."""

import contextlib
import copy
import itertools
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.abilities import OffersAttempts
from ..core.columns import Array
from ..core.errors import InputError, PlayheadError
from ..core.run import Run
from ..core.scene import Scene

_SAMPLED_CANDIDATES = 1000
SHOWN_RANKS = 100
_MAX_EXTRAS_DEPTH = 4
_PLUMBING = tuple(str(Path(__file__).parents[1] / folder) for folder in ("policies", "jobs", "core"))


class AgentError(PlayheadError):
    """A policy failed while it played. `run` holds the frames up to then, if there is one."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback
        self.run: Run | None = None


class Agent:
    """A policy, bound to one scene. Whatever the policy raises comes out as an `AgentError`.

    Attributes:
        policy: The user's own object.
        warning: Something about the policy that the user should see, or "".
        seen: Why the scene is no fair test of the policy, or "".
        ranks, learns: Whether the policy has `rank`, and `feedback`.
    """

    def __init__(self, name: str, policy: Any, scene: Scene) -> None:
        if not callable(policy) and not hasattr(policy, "rank"):
            raise InputError(
                f"The agent {name} is a {type(policy).__name__}, which cannot be called. "
                "Name a function or class that maps an observation to an action."
            )
        self.name = name
        self.policy: Any = policy
        self.warning = str(getattr(policy, "playhead_warning", ""))
        self.seen = str(getattr(policy, "playhead_seen", ""))
        self.ranks, self.learns = hasattr(policy, "rank"), hasattr(policy, "feedback")
        self._scene = scene

    @property
    def has_memory(self) -> bool:
        return callable(getattr(self.policy, "reset", None))

    def reset(self, seed: int) -> None:
        if self.has_memory:
            with self._blamed():
                self.policy.reset(seed)

    def act(self, observation: Any) -> tuple[Any, dict[str, Array]]:
        """The action, not yet checked, and the numeric extras."""
        if not callable(self.policy):
            return self._best_ranked(observation)
        with self._blamed():
            answer: Any = self.policy(observation)
            is_pair = isinstance(answer, tuple | list) and len(answer) == 2 and isinstance(answer[1], Mapping | None)
            action, extras = answer if is_pair else (answer, None)
            # As an array, an action of the user's own class can pass to a process that has not imported that class.
            return numeric_extras({"": action}).get("", action), numeric_extras(extras or {})

    def rank(self, observation: Any, candidates: Array) -> Array:
        """The policy's choice among the candidates, best first."""
        with self._blamed():
            answer = np.asarray(_off_device(self.policy.rank(observation, candidates.copy())))
        try:
            return ranked_actions(answer, candidates)
        except InputError as error:
            raise AgentError(f"The agent {self.name} gave an unusable ranking: {error}") from None

    def feedback(self, action: Array, status: int, frames: Array) -> None:
        with self._blamed():
            self.policy.feedback(action.copy(), status, frames)

    def review(self, run: Run) -> None:
        """Tells a policy that has `feedback` how a finished attempt went."""
        if self.learns and isinstance(self._scene, OffersAttempts) and len(run.steps):
            self.feedback(run.actions[-1], *self._scene.feedback(run))

    def _best_ranked(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        scene = self._scene
        if isinstance(scene, OffersAttempts):
            candidates = scene.candidates()
        else:
            space = copy.deepcopy(scene.describe().action_space)
            space.seed(0)
            candidates = np.array([space.sample() for _ in range(_SAMPLED_CANDIDATES)])
        ranked = self.rank(observation, candidates)
        # Invalid actions cost no attempt, so the first valid one is the agent's choice.
        valid = filter(scene.accepts, ranked) if isinstance(scene, OffersAttempts) else ranked
        best = np.array(list(itertools.islice(valid, SHOWN_RANKS)) or ranked[:1])
        return best[0], {"ranked_actions": best}

    @contextlib.contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise AgentError(
                f"The agent {self.name} raised {describe_error(error)}", policy_traceback(error)
            ) from error


def ranked_actions(answer: Any, candidates: Array) -> Array:
    """Reads what `rank` returned: a score per candidate (highest first), indices, or the actions themselves."""
    values = np.asarray(_off_device(answer))
    count = len(candidates)
    if values.dtype.kind in "biuf" and values.size:
        if np.isnan(values).any() or not np.isfinite(values).any():
            raise InputError(
                f"rank returned NaN or infinity in {np.sum(~np.isfinite(values))} of {values.size} places. "
                "Return finite numbers; a score of -inf may rule out some of the actions."
            )
        if values.ndim == 2 and values.shape[1:] == candidates.shape[1:]:
            return values
        if values.ndim == 1 and values.dtype.kind in "iu":
            are_indices = values.min() >= 0 and values.max() < count and len(np.unique(values)) == len(values)
            if are_indices:
                return candidates[values]
        if values.shape in ((count,), (count, 1)):
            return candidates[np.argsort(-values.ravel().astype(float), kind="stable")]
    raise InputError(
        f"rank returned {values.dtype} of shape {values.shape}. "
        f"Return {count} scores, or indices or actions, best first."
    )


def check_answer(action: Any) -> None:
    """A scene may take NaN for a merely invalid action, which would hide a policy that has diverged."""
    if action is None:
        raise InputError("The action is None. Return one.")
    try:
        values = np.asarray(action, np.float64)
    except (TypeError, ValueError, OverflowError):
        return  # The scene says what it takes instead.
    if not np.isfinite(values).all():
        raise InputError(f"The action {values.tolist()!s:.80} holds NaN or infinity. Return finite numbers.")


def numeric_extras(extras: Mapping[Any, Any], prefix: str = "") -> dict[str, Array]:
    """Copies of the numbers among `extras`. Nested names are joined with a slash; anything else is left out."""
    kept: dict[str, Array] = {}
    for key, value in extras.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            if name.count("/") < _MAX_EXTRAS_DEPTH:
                kept |= numeric_extras(value, f"{name}/")
            continue
        with contextlib.suppress(TypeError, ValueError):
            array = np.array(_off_device(value))
            if array.dtype.kind in "biuf" and array.size:
                kept[name] = array
    return kept


def describe_error(error: BaseException) -> str:
    """One line: the error, and the last place in the user's code that it passed."""
    text = f"{type(error).__name__}: {' '.join(str(error).split()):.300}".removesuffix(": ")
    stack = _own_frames(traceback.extract_tb(error.__traceback__))
    places = [frame for frame in stack if "site-packages" not in frame.filename] or stack
    return f"{text} ({Path(places[-1].filename).name}, line {places[-1].lineno})." if places else f"{text.rstrip('.')}."


def policy_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(_own_frames(report.stack))
    return "".join(report.format()) if report.stack else ""


def policy_stack(stack: Sequence[traceback.FrameSummary]) -> str:
    """Where a policy was when it was stopped."""
    lines = traceback.format_list(_own_frames(stack))
    return "".join(["Stopped at (most recent call last):\n", *lines]) if lines else ""


def _own_frames(stack: Sequence[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    skipped = (*_PLUMBING, contextlib.__file__, "<frozen", str(Path(contextlib.__file__).parent / "importlib"))
    return [frame for frame in stack if not frame.filename.startswith(skipped)]


def _off_device(value: Any) -> Any:
    """A torch tensor as an array, even on a GPU or with a gradient."""
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value
