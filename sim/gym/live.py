"""The live state of a hosted environment, as its scene drives it: steps, edits, and the way back to a run's frame."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.assets import Asset, picture_asset
from ..core.columns import Array, Arrays
from ..core.errors import InputError, NotReplayableError
from ..core.run import APPROXIMATE, FLOAT32_ACTION, Edit, Outcome, Run, Transition
from ..robots.model import model_assets
from .edits import checked_values
from .facts import Facts
from .guest.capturing import CHECKSUM
from .link import Link
from .spaces import Actions, stored_observation
from .view.artist import PICTURE_ASSET

NOT_REPEATING = "the environment does not repeat itself"
NOT_AS_RECORDED = "the environment does not replay this run"
CODE_CHANGED = "the environment's code has changed"
START_ASSET = "start"  # Only a recorded run and its branches have it. See `guest/starts.py`.

# An episode with no time limit may never end. This lies above Atari's 27,000 steps, the longest limit in common use.
MOST_STEPS_WITHOUT_LIMIT = 30_000
CUT_OFF = "cut off, as it has no max_episode_steps"

_OWN_PROOF_STEPS = 24
_WATCH_ONLY = (
    "The run can be watched as it was recorded, but not branched. For runs that can, let the agent play with "
    "`playhead run gym/MODULE:FACTORY`, where FACTORY is a function that makes the environment."
)


class Live:
    """One scene's use of a guest.

    Attributes:
        observation: What an agent sees now.
        labels: The ways in which the last `restore` was not exact.
    """

    def __init__(self, link: Link, facts: Facts, actions: Actions, *, is_gymnasiums_own: bool) -> None:
        self.link, self._facts = link, facts
        self.observation: Any = None
        self.labels: tuple[str, ...] = ()
        self._outcome: Outcome | None = None  # None until there is an episode.
        self._row: Arrays | None = None  # The present frame, if it is at hand.
        self._is_float32 = False
        self._episode = self._step_count = 0
        # A recorded episode ended where its user's own loop ended it, however late.
        self._last_step = math.inf if facts.max_steps or facts.is_recorded else MOST_STEPS_WITHOUT_LIMIT
        self._replayed_uids: set[str] = set()  # The recorded runs that the environment is known to repeat.
        self._model: tuple[int, Mapping[str, Asset]] = (0, {})  # With the number of its episode.
        link("make_with", {"render_mode": "rgb_array"} if facts.needs_render_mode else {})
        if is_gymnasiums_own and link.proved_steps < 0:
            self._prove_briefly(actions)

    def reset(self, seed: int) -> Arrays:
        self._episode, self.observation = self.link.call_patiently("start", seed)
        self._check_spaces()
        self._outcome, self._row, self._is_float32, self.labels = "unfinished", None, False, ()
        self._step_count = 0
        return self._present_row()

    def step(self, action: Array, *, makes_frame: bool) -> Transition:
        """Takes a step with an action that `Actions.pack` has checked."""
        if self._outcome is None:
            raise InputError("The environment has no episode under way. Start a run, or branch from one.")
        self.observation, numbers, names, row = self.link("step", action, makes_frame)
        reward, cost, terminated, truncated = numbers[:4].tolist()
        self._step_count += 1
        outcome, caveat = outcome_of(terminated, truncated), ""
        if outcome == "unfinished" and self._step_count >= self._last_step:
            outcome, caveat = "truncated", CUT_OFF
        self._outcome = outcome
        self._is_float32 = action.dtype == np.float32
        self._row = None if row is None else self._with_precision(row)
        info = dict(zip(names.split("\0"), numbers[4:], strict=False))
        frames = {} if self._row is None else _as_frames(self._row)
        return Transition(frames, reward, cost, outcome, caveat=caveat, info=info)

    def edit(self, edit: Edit) -> Transition:
        values = checked_values(edit, self._facts.model)
        if self._outcome is None:
            raise InputError("The environment has no episode under way. Start a run, or branch from one.")
        row = self._present_row()  # An edit changes only what comes next.
        self.link("edit", edit.kind, values)
        return Transition(_as_frames(row), outcome=self._outcome)

    def restore(self, run: Run, frame: int) -> None:
        """Goes to a frame of a run: exactly where the environment allows, and else as near as it can, with labels."""
        if CHECKSUM not in run.frames or FLOAT32_ACTION not in run.frames:
            raise InputError("This run has no states to go on from. Play it again with `playhead run`.")
        link, past = self.link, self._past(run, frame)
        is_recorded = run.assets.at(START_ASSET) is not None
        if is_recorded and run.parent_uid is None:
            self._check_replay(run)
        if len(run.steps) > 2 * link.proved_steps:
            link.work("prove", self._past(run, run.last_frame), True)
            link.proved_steps = len(run.steps)
        arrival = link.work("seek", past)
        if arrival is None and is_recorded:
            self._check_replay(run)
            raise NotReplayableError(f"The environment does not repeat itself. {_WATCH_ONLY}", frame)
        if arrival is None:
            self._check_spaces()
            arrival = link.work("approach", past, self._states(run, frame))
        self._episode, self.observation, is_exact, repeats_itself = arrival
        self._check_spaces()
        self._row, self._step_count = run.frames.row(frame), frame
        self._outcome = (run.outcome if frame == run.last_frame else None) or "unfinished"
        labels = [] if repeats_itself else [NOT_REPEATING]
        if not is_exact:
            self.observation = stored_observation(self._facts.observation_space, run.frames, frame)
            labels = [APPROXIMATE, *(labels or [NOT_AS_RECORDED])]
        if not self._facts.is_recorded and link.outline()["code_checksum"] != self._facts.code_checksum:
            labels.append(CODE_CHANGED)
        self.labels = tuple(labels)

    def assets(self, *, with_picture: bool) -> Mapping[str, Asset]:
        """The episode's model, or else the environment's picture of the live state."""
        if self._facts.model is None:
            method = "picture_if_any" if self._facts.is_recorded else "picture"
            pixels = self.link(method) if with_picture and self._facts.has_pictures else None
            return {} if pixels is None else {PICTURE_ASSET: picture_asset(pixels)}
        if self._model[0] != self._episode:
            self._model = self._episode, model_assets(self.link("model") or {})
        return self._model[1]

    def _check_replay(self, run: Run) -> None:
        """Refuses a recorded run unless all of it replays. Else even its early frames belong to another environment."""
        if run.uid in self._replayed_uids:
            return
        frame = self.link.work("first_difference", self._past(run, run.last_frame))
        if frame is not None:
            self._outcome = None
            raise NotReplayableError(
                f"A new environment parts from this run at frame {frame}. The recorded one may have been changed since "
                f"it was made, or have depended on earlier episodes or on a global random stream. {_WATCH_ONLY}",
                frame,
            )
        self._replayed_uids.add(run.uid)

    def _present_row(self) -> Arrays:
        if self._row is None:
            self._row = self._with_precision(self.link("frame"))
        return copy.deepcopy(self._row)

    def _with_precision(self, row: Arrays) -> Arrays:
        return {**row, FLOAT32_ACTION: np.array(self._is_float32)}

    def _past(self, run: Run, frame: int) -> tuple[Any, ...]:
        """The members of the guest's `Past`, up to a frame of a run."""
        edits = [
            (edit.frame, edit.kind, checked_values(edit, self._facts.model))
            for edit in run.edits
            if 0 <= edit.frame <= frame
        ]
        is_float32, checksums = run.frames[FLOAT32_ACTION][1 : frame + 1], run.frames[CHECKSUM][: frame + 1]
        return start_of(run), run.actions[:frame], is_float32, checksums, edits

    def _states(self, run: Run, frame: int) -> tuple[Array, Array] | None:
        """A run's joint positions and velocities up to a frame, for the environment to follow. None without MuJoCo."""
        for name, values in self.link("frame").items():
            if name not in run.frames or run.frames[name].shape[1:] != values.shape:
                raise InputError(
                    "The environment's model has other parts than when this run was played. Put back the model as it "
                    "was then, or play a new run."
                )
        if "qpos" not in run.frames:
            return None
        return run.frames["qpos"][: frame + 1], run.frames["qvel"][: frame + 1]

    def _check_spaces(self) -> None:
        """Refuses an environment whose spaces are not those that the scene's runs have."""
        for name, space in zip(("action_space", "observation_space"), self.link.outline()["spaces"], strict=True):
            if space_layout(space) != space_layout(getattr(self._facts, name)):
                raise InputError(
                    f"The environment's {name} is not what it was when this run was played. Put back the environment "
                    "as it was then, or open its address again and play a new run."
                )

    def _prove_briefly(self, actions: Actions) -> None:
        """Tries snapshots on a few random steps. Gymnasium's own tasks hide no state for a long run to show."""
        space = copy.deepcopy(actions.space)
        space.seed(0)
        tried = np.array([space.sample() for _ in range(_OWN_PROOF_STEPS)])
        unknown = np.zeros(len(tried) + 1, np.uint32)
        self.link.work("prove", (0, tried, unknown[1:], unknown, []), False)
        self.link.proved_steps = math.inf


def start_of(run: Run) -> int | str:
    """A run's seed, or how it was reset if it was recorded with none, or with options."""
    recorded = run.assets.at(START_ASSET)
    if run.seed is not None or recorded is None:
        return run.seed or 0
    start = str(recorded.arrays.get("json", ""))
    if not start:
        raise NotReplayableError(f"This run was reset with options that could not be stored. {_WATCH_ONLY}")
    return start


def outcome_of(terminated: float, truncated: float) -> Outcome:
    """How an episode stands after a step that gave these flags."""
    if terminated:
        return "terminated"
    return "truncated" if truncated else "unfinished"


def _as_frames(row: Arrays) -> Arrays:
    return {name: values[None] for name, values in row.items()}


def space_layout(space: Mapping[str, Any]) -> Any:
    """What must stay the same in a space for a run to go on in it. Its bounds may change."""
    return space["kind"], space.get("shape"), space.get("keys"), [space_layout(part) for part in space.get("parts", ())]
