"""The agent contract: how any callable, or any object with `rank`, becomes an agent for a scene."""

import copy
import itertools
import math
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np

from ..core.abilities import OffersAttempts
from ..core.columns import Array
from ..core.errors import InputError, PlayheadError
from ..core.run import Marker, Run
from ..core.scene import Scene
from ..core.system.documents import checked

_SAMPLED_CANDIDATES = 1000
SHOWN_RANKS = 100
_REPLAY_BATCH = 25


class AgentError(PlayheadError):
    """A policy failed while it played. `run` holds the frames up to then, if there is one."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback
        self.run: Run | None = None

    def marked_run(self) -> Run | None:
        """Writes this error into its run, as a marker on the last frame, and returns the run to be saved."""
        if self.run is not None:
            self.run.markers.append(Marker(self.run.last_frame, "agent_error", str(self), "bad"))
            self.run.info["error"] = str(self)
        return self.run


class TrainingFacts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What is known of how a policy was trained. A policy gives these as a dict, in its `playhead_training`.

    Attributes:
        discount: That of its critic, for each step of the scene.
        reward_scale, reward_clip: Its critic learnt from rewards times the scale, cut off at the clip on both sides.
        has_entropy_bonus: Whether its value counts entropy as well as reward, as SAC's does.
        observation_mean, observation_std: Those of its normaliser, for the flattened observation.
    """

    discount: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    reward_scale: Annotated[float, msgspec.Meta(gt=0)] | None = None
    reward_clip: Annotated[float, msgspec.Meta(gt=0)] | None = None
    has_entropy_bonus: bool = False
    observation_mean: list[float] = []
    observation_std: list[float] = []


class Forkable:
    """`snapshot` and `restore` for a built-in agent whose attributes are small."""

    def snapshot(self) -> dict[str, Any]:
        return copy.deepcopy(vars(self))

    def restore(self, snapshot: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(snapshot))


class PolicyImportError(InputError):
    """The user's module or class failed as it loaded."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class Agent:
    """A policy, bound to one scene. However the policy fails, and wherever it runs, that comes out as an `AgentError`.

    Args:
        ask: Calls a method of the policy's `guest.calling.Caller` by name.

    Attributes:
        warning: Something about the policy that the user should see, or "".
        labels: For each run in which it acts: how it plays otherwise than it was trained.
        time_limit: The steps after which its training cut an episode off, if its files say so.
        seen: Why the scene is no fair test of the policy, or "".
        ranks, learns, has_memory: Whether the policy has `rank`, `feedback` and `reset`.
        forks: Whether `snapshot` and `restore` work. They do for a policy with no memory too.
    """

    def __init__(self, name: str, ask: Callable[..., Any], scene: Scene) -> None:
        facts = ask("describe")
        methods = facts["methods"]
        if "act" not in methods and "rank" not in methods:
            raise InputError(
                f"The agent {name} is a {facts['type']}, which cannot be called. "
                "Name a function or class that maps an observation to an action."
            )
        self.name = name
        self.warning: str = facts["warning"]
        self.labels: tuple[str, ...] = tuple(facts["labels"])
        self.time_limit: int | None = facts["time_limit"]
        self.seen: str = facts["seen"]
        self.ranks, self.learns, self.has_memory = ("rank" in methods, "feedback" in methods, "reset" in methods)
        self._acts, self._has_snapshots = "act" in methods, "snapshot" in methods and "restore" in methods
        self.forks = self._has_snapshots or not self.has_memory
        self._ask, self._scene = ask, scene

    def bound_to(self, scene: Scene) -> "Agent":
        """The same policy, for another scene."""
        other = copy.copy(self)
        other._scene = scene
        return other

    def training_facts(self) -> TrainingFacts:
        """Asks the policy what it knows of its own training."""
        return checked(self._ask("training_facts"), TrainingFacts, f"The playhead_training of {self.name}")

    def companion_digests(self) -> dict[str, str]:
        """For a policy from a file: hashes of what it took from the files around it, such as its "normaliser"."""
        return self._ask("companion_digests")

    def reset(self, seed: int) -> None:
        if self.has_memory:
            self._ask("reset", seed)

    def replay(self, observations: list[Any]) -> None:
        """Shows a policy with memory the past, a batch at a time so that the pipe costs little."""
        for start in range(0, len(observations), _REPLAY_BATCH):
            if self._acts:
                self._ask("replay", observations[start : start + _REPLAY_BATCH])
            else:
                for observation in observations[start : start + _REPLAY_BATCH]:
                    self.act(observation)

    def snapshot(self, key: int) -> None:
        """Keeps the policy's memory under `key`. The snapshot stays where the policy runs."""
        if self._has_snapshots:
            self._ask("snapshot", key)

    def restore(self, key: int) -> None:
        if self._has_snapshots:
            self._ask("restore", key)

    def act(self, observation: Any) -> tuple[Any, dict[str, Array]]:
        """The action, not yet checked, and the extras."""
        return self._ask("act", observation) if self._acts else self._best_ranked(observation)

    def rank(self, observation: Any, candidates: Array) -> Array:
        """The policy's choice among the candidates, best first."""
        answer = self._ask("rank", observation, candidates.copy())
        try:
            return ranked_actions(answer, candidates)
        except InputError as error:
            raise AgentError(f"The agent {self.name} gave an unusable ranking: {error}") from None

    def feedback(self, action: Array, status: int, frames: Array) -> None:
        self._ask("feedback", action.copy(), status, frames)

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


def ranked_actions(answer: Any, candidates: Array) -> Array:
    """Reads what `rank` returned: a score per candidate (highest first), indices, or the actions themselves."""
    values = np.asarray(answer)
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
    if not all(map(math.isfinite, values.ravel().tolist())):
        raise InputError(f"The action {values.tolist()!s:.80} holds NaN or infinity. Return finite numbers.")
