"""A game's failures, and the changes worth trying on each: other placements, other blocks, and take-overs."""

import functools
from collections.abc import Iterator

import numpy as np

from ...core.abilities import Finding
from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.trials import (
    ActionOverride,
    Noise,
    Proposal,
    Proposals,
    Proposing,
    Result,
    TakeOver,
    Trial,
    any_works,
    scan_back,
)
from ..world.boards import landings
from ..world.game import Game
from ..world.moves import action_at, heights_at, hole_counts
from ..world.playouts import GREEDY, greedy_costs
from . import findings

NEXT_BLOCK = "next_block"
_HELPER = "best"
_MOVES_BACK = 8
_NOISE = 0.25
_FUTURES = 8


def incidents(scene: Scene, game: Game, run: Run) -> list[Incident]:
    found: dict[int, Incident] = {}
    for finding in findings.explain(scene, game.rules, run):
        if finding.kind == "ceiling hit":
            found[finding.frame] = _Ceiling(scene, game, run, finding, finding.frame - 1)
        elif finding.better_action is not None:
            found[finding.frame] = _Loss(scene, game, run, finding, finding.frame)
    slight = [
        _Loss(
            scene,
            game,
            run,
            Finding(marker.kind, marker.frame, f"{marker.text}.", severity=findings.MIN_LOSS),
            marker.frame - 1,
        )
        for marker in findings.markers(game.rules, run)
        if marker.kind == "hole covered"
    ]
    for each in slight:
        each.is_listed = False
    return sorted([*found.values(), *slight], key=lambda each: each.frame)


class _Move(Incident):
    """A failure of the move `step`. Moves count from 1 in words, and steps and frames from 0."""

    noise = f"each block goes to a random column with a chance of {_NOISE:.0%}"
    # The words for a trial that works: as a verb, as a clause, and for one that asks only about the move's own harm.
    _gain, _whole_claim, _local_claim = "avoids it", "it does not happen", "it does not happen"

    def __init__(self, scene: Scene, game: Game, run: Run, finding: Finding, step: int) -> None:
        self.scene, self.game, self.rules, self.run, self.step = scene, game, game.rules, run, step
        self.frame, self.kind, self.text, self.loss = finding.frame, finding.kind, finding.text, finding.severity
        self.span, self.case = range(self.frame, step + 2), self._case()

    @property
    def acting_frame(self) -> int:
        return self.step

    def _case(self) -> CaseTerms:
        frame = max(self.step - _MOVES_BACK, 0)
        return CaseTerms(frame, "unfinished", self.step + 1 - frame)

    def rescues(self) -> Proposals:
        def at(frame: int) -> Proposing[bool]:
            text = f"From move {frame + 1}, {_HELPER} still {self._gain}."
            return any_works([Proposal(self._trial(frame, _HELPER), -frame, text)])

        run, earliest = self.run, self._earliest_rescue()
        # Where the helper has played already, it would only play the same again.
        others = (step for step, actor in enumerate(run.actors[: self.step + 1]) if actor != _HELPER)
        latest = max(others, default=-1)
        if not (yield from scan_back(latest, max(latest - 5, earliest), (1,), at)):
            yield from scan_back(latest - 6, earliest, (6, 2, 1), at)

    def _earliest_rescue(self) -> int:
        return 0

    def _other_placements(self, frame: int, policy: str | None, most: int | None = None) -> list[Proposal]:
        """The most promising first."""
        values, played = findings.move_values(self.scene, self.rules, self.run, frame), action_at(self.run, frame)
        columns = [divmod(int(each), self.rules.depth) for each in np.argsort(-values.ravel(), kind="stable")]
        return [
            Proposal(
                self._trial(frame, policy, ActionOverride(np.array([column]))),
                self.step - frame,
                f"Drop the {self._block_name(frame)} of move {frame + 1} at {column}, not at {played}.",
            )
            for column in columns[:most]
            if column != played
        ]

    def suspects(self, policy: str | None, fix: Trial | None) -> Iterator[Suspect]:
        step, blocks = self.step, self.run.frames["next_block"][: len(self.run.steps)]
        yield from self._mishandled_blocks(policy, blocks)
        if not self._has_local_harm():
            return
        others = [block for block in range(len(self.rules.block_set)) if block != blocks[step]]
        trials = [self._local_trial(step, policy, Edit(NEXT_BLOCK, (block,))) for block in others]
        name = self._block_name(step)
        if trials:
            text = f"{self._local_claim.capitalize()} with another block in place of the {name}"
            yield Suspect("block", f"the {name} of move {step + 1}", text, trials, step + 1, len(trials) // 2 + 1, 0.7)
        earlier = range(max(step - 2 * _MOVES_BACK, 0), step)
        for frame in sorted((each for each in earlier if self._waste[each] > 0), key=lambda each: -self._waste[each])[
            :3
        ]:
            column = divmod(int(self._costs(frame).argmin()), self.rules.depth)
            text = f"Move {frame + 1} set the trap: {self._local_claim} with that {self._block_name(frame)} at {column}"
            trial = self._local_trial(frame, policy, ActionOverride(np.array([column])))
            yield Suspect("trap", f"move {frame + 1}", text, [trial], frame + 1, 1, 0.8 - 0.01 * (step - frame))

    def _mishandled_blocks(self, policy: str | None, blocks: Array) -> Iterator[Suspect]:
        """A kind of block that the agent places far worse than the others, confirmed by having those placed for it."""
        for block in np.unique(blocks).tolist() if policy != _HELPER else ():
            own, rest = self._waste[blocks == block], self._waste[blocks != block]
            steps = np.flatnonzero(blocks == block).tolist()
            if len(own) < 2 or not len(rest) or own.mean() < 3 * rest.mean() + 1 or steps[0] > self.step:
                continue
            name = self.rules.block_set[block].name
            text = f"The agent mishandles the {name}: {self._whole_claim} when {_HELPER} places those {len(own)} alone"
            trial = self._trial(steps[0], policy, TakeOver(_HELPER, frozenset(steps)))
            yield Suspect(
                "mishandled", f"the {name}", text, [trial], max(each for each in steps if each <= self.step) + 1
            )

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        def landing(transition: Transition) -> Array:
            corner, size = transition.frames["corner"][0], self.rules.sizes[int(transition.frames["block"][0])]
            return (corner + np.multiply(size, (0.5, 0.5, 1.0)))[None]

        for frame in range(self.step, max(self.step - 6, -1), -1) if self._has_local_harm() else ():
            noises = (Noise(_NOISE, frame * _FUTURES + index) for index in range(_FUTURES))
            yield [Trial(frame, (noise,), policy, self.step + 1, self._does_harm, landing) for noise in noises]

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        return result.stopped_at is None

    def _trial(self, frame: int, policy: str | None, *changes: ActionOverride | TakeOver | Edit) -> Trial:
        return self._local_trial(frame, policy, *changes)

    def _local_trial(self, frame: int, policy: str | None, *changes: ActionOverride | TakeOver | Edit) -> Trial:
        """Asks only whether the failed move itself does harm."""
        return Trial(frame, changes, policy, self.step + 1, self._does_harm)

    def _does_harm(self, transition: Transition) -> bool:
        return max(self.game.heights) >= self.rules.layers

    def _has_local_harm(self) -> bool:
        return True

    def _block_name(self, frame: int) -> str:
        return self.rules.block_set[int(self.run.frames["next_block"][frame])].name

    def _costs(self, frame: int) -> Array:
        landed = landings(self.rules, heights_at(self.run, frame), int(self.run.frames["next_block"][frame]))
        return greedy_costs(self.rules, landed._replace(tops=np.minimum(landed.tops, self.rules.layers - 1)))[:, 0]

    @functools.cached_property
    def _waste(self) -> Array:
        """By step: how much more the move covered and built up than the greedy one would have."""
        played = (self.run.actions @ (self.rules.depth, 1)).astype(int)
        return np.array(
            [(costs := self._costs(step))[column] - costs.min() for step, column in enumerate(played)], float
        )


class _Ceiling(_Move):
    """Avoided if the game lives through the move that ended it."""

    def fixes(self, policy: str | None, rescued_from: int | None) -> Proposals:
        latest = self.step if rescued_from is None else rescued_from
        frames = range(self.step, max(min(latest, self.step - _MOVES_BACK), 0) - 1, -1)
        yield from any_works(each for frame in frames for each in self._other_placements(frame, policy))

    def rescue_by(self, future: Trial) -> str:
        return f"From move {future.frame + 1}, a game with some blocks dropped at random avoids it."


class _Loss(_Move):
    """Avoided if the game gains half of what the move lost. Its causes are what makes the move cover empty cells."""

    def __init__(self, scene: Scene, game: Game, run: Run, finding: Finding, step: int) -> None:
        super().__init__(scene, game, run, finding, step)
        self._gain = "earns more than this game did"
        self._whole_claim, self._local_claim = "the game earns more", f"move {step + 1} covers no empty cell"
        self.recurs_in = self._still_covers

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        if trial.stop is not None:
            return result.stopped_at is None
        return result.reward >= self.run.rewards[trial.frame :].sum() + self.loss / 2

    def _still_covers(self, trial: Trial, branch: Run) -> bool:
        """For a trial that asks about the move's own harm."""
        covered = np.diff(hole_counts(self.rules, branch))
        return trial.stop is not None and (len(covered) <= self.step or bool(covered[self.step]))

    def fixes(self, policy: str | None, rescued_from: int | None) -> Proposals:
        if not (yield from any_works(self._other_placements(self.step, policy, most=8))):
            note = f" This needs {GREEDY} play after it, since the game's own later moves throw the gain away."
            others = self._other_placements(self.step, GREEDY, most=3)
            yield from any_works([each._replace(text=each.text + note) for each in others])

    def _case(self) -> CaseTerms:
        return CaseTerms(self.step, f"return>={self.run.rewards[self.step :].sum() + self.loss / 2:.1f}")

    def _earliest_rescue(self) -> int:
        return max(self.step - 2, 0)

    def _trial(self, frame: int, policy: str | None, *changes: ActionOverride | TakeOver | Edit) -> Trial:
        return Trial(frame, changes, policy, None if self.run.is_finished else self.run.last_frame)

    def _has_local_harm(self) -> bool:
        return bool(np.diff(hole_counts(self.rules, self.run))[self.step] > 0)
