"""A game's failures, and the changes worth trying on each: other placements, and take-overs."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ...core.abilities import Finding
from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, PlaceboTest, Suspect
from ...core.run import Run, Transition
from ...core.scene import Scene
from ...core.telling import Evidence, Telling
from ...core.trials import (
    ActionOverride,
    Change,
    Proposal,
    Proposals,
    Proposing,
    Result,
    TakeOver,
    Trial,
    any_works,
    scan_back,
)
from ...debug.incidents.searches import against_placebos, noisy_futures, placebos_of
from ..world.boards import landings
from ..world.game import Game
from ..world.moves import action_at, heights_at, hole_counts
from ..world.playouts import GREEDY, greedy_costs
from ..world.rules import Rules
from . import findings, telling

NEXT_BLOCK = "next_block"
_HELPER = "best"
_MOVES_BACK = 8
_MOST_TRAPS = 3
_NOISE = 0.25
_PLACEBO_TRIES = 16


class _Live(Protocol):
    """The scene in which a trial is played, as far as the tests of its steps read it."""

    game: Game
    rules: Rules


def incidents(scene: Scene, rules: Rules, run: Run) -> list[Incident]:
    """Lists a game's costly moves and its hitting the ceiling in frame order, with the experiments to try on each.

    Every other move that covered a cell is there too, but is not listed to the user.
    """
    found: dict[int, Incident] = {}
    for finding in findings.explain(scene, rules, run):
        if finding.kind == "ceiling hit":
            found[finding.frame] = _Ceiling(scene, rules, run, finding, step=finding.frame - 1)
        elif finding.better_action is not None:
            found[finding.frame] = _Loss(scene, rules, run, finding, step=finding.frame)
    slight: list[Incident] = []
    for marker in findings.markers(rules, run):
        if marker.kind == "hole covered":
            finding = Finding(marker.kind, marker.frame, f"{marker.text}.", severity=findings.MIN_LOSS)
            loss = _Loss(scene, rules, run, finding, step=marker.frame - 1)
            loss.is_listed = False
            slight.append(loss)
    return sorted([*found.values(), *slight], key=lambda each: each.frame)


class _Move(Incident):
    """A failure of the move `step`. Moves count from 1 in words, and steps and frames from 0."""

    noise = f"each block goes to a random column with a chance of {_NOISE:.0%}"
    # The words for a trial that works: as a verb, as a clause, and for one that asks only about the move's own harm.
    _gain, _whole_claim, _local_claim = "avoids it", "it does not happen", "it does not happen"

    def __init__(self, scene: Scene, rules: Rules, run: Run, finding: Finding, *, step: int) -> None:
        """Sets up the experiments on the move that a finding blames."""
        self.scene, self.rules, self.run, self.step = scene, rules, run, step
        self.frame, self.kind, self.text, self.loss = finding.frame, finding.kind, finding.text, finding.severity
        self.span, self.case = range(self.frame, step + 2), self._case()

    @property
    def acting_frame(self) -> int:
        """The frame from which the failed move was made."""
        return self.step

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial stayed under the ceiling."""
        return result.stopped_at is None

    def rescues(self, policy: str | None) -> Proposals:
        """Searches for the latest move from which the built-in helper avoids the failure."""

        def play_from(frame: int) -> Proposing[bool]:
            """Tries letting the helper play on from one frame."""
            text = f"From move {frame + 1}, {_HELPER} still {self._gain}."
            return any_works([Proposal(self._trial(frame, _HELPER), -frame, text)])

        earliest = self._earliest_rescue()
        # Where the helper has played already, it would only play the same again.
        others = (step for step, actor in enumerate(self.run.actors[: self.step + 1]) if actor != _HELPER)
        latest = max(others, default=-1)
        if not (yield from scan_back(latest, max(latest - 5, earliest), (1,), play_from)):
            yield from scan_back(latest - 6, earliest, (6, 2, 1), play_from)

    def suspects(self, policy: str | None) -> Iterator[Suspect]:
        """Lists as possible causes a kind of block that is mishandled, and earlier moves that set a trap."""
        if policy != _HELPER:
            yield from self._mishandled_blocks(policy)
        if self._has_local_harm():
            yield from self._traps(policy)

    def describe_no_suspects(self, policy: str | None) -> str:
        """Says why no cause was tested."""
        return "None found: no kind of block is placed far worse than the rest, and no earlier move stands out."

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        """Lists a batch of noisy trials, which trace where blocks land, for each of the six moves up to the failure."""
        if not self._has_local_harm():
            return
        for frame in range(self.step, max(self.step - 6, -1), -1):
            yield noisy_futures(dataclasses.replace(self._local_trial(frame, policy), watch=_landing_place), _NOISE)

    def _case(self) -> CaseTerms:
        """Makes the terms of a case in which the game, from some moves earlier, must outlive the failed move."""
        frame = max(self.step - _MOVES_BACK, 0)
        return CaseTerms(frame, "unfinished", self.step + 1 - frame)

    def _earliest_rescue(self) -> int:
        """Returns the first frame from which a rescue is looked for."""
        return 0

    def _other_placements(self, frame: int, policy: str | None, most: int | None = None) -> list[Proposal]:
        """Proposes dropping one frame's block in other columns, the most promising first."""
        values, played = findings.move_values(self.scene, self.rules, self.run, frame), action_at(self.run, frame)
        columns = [divmod(int(each), self.rules.depth) for each in np.argsort(-values.ravel(), kind="stable")]
        return [
            Proposal(
                self._trial(frame, policy, ActionOverride(np.array([column]))),
                size=self.step - frame,
                text=f"Drop the {self._block_name(frame)} of move {frame + 1} at {column}, not at {played}.",
            )
            for column in columns[:most]
            if column != played
        ]

    def _mishandled_blocks(self, policy: str | None) -> Iterator[Suspect]:
        """Yields a suspect for each kind of block that is placed far worse than the rest. The helper places those."""
        blocks = self.run.frames["next_block"][: len(self.run.steps)]
        for block in np.unique(blocks).tolist():
            own, rest = self._waste[blocks == block], self._waste[blocks != block]
            steps = np.flatnonzero(blocks == block).tolist()
            if len(own) < 2 or not len(rest) or own.mean() < 3 * rest.mean() + 1 or steps[0] > self.step:
                continue
            name = self.rules.block_set[block].name
            text = f"The agent mishandles the {name}: {self._whole_claim} when {_HELPER} places those {len(own)} alone"
            take_over = TakeOver(_HELPER, frozenset(steps))
            yield Suspect(
                kind="mishandled",
                subject=f"the {name}",
                text=text,
                trial=self._trial(steps[0], policy, take_over),
                placebo_test=_after_a_random_move(self._trial(max(steps[0] - 1, 0), policy), take_over),
                pick_id=max(each for each in steps if each <= self.step) + 1,
                is_about_policy=True,
            )

    def _traps(self, policy: str | None) -> Iterator[Suspect]:
        """Yields a suspect for each of the most wasteful moves shortly before, which places that block greedily."""
        wasteful = [step for step in range(max(self.step - 2 * _MOVES_BACK, 1), self.step) if self._waste[step] > 0]
        for frame in sorted(wasteful, key=lambda step: -self._waste[step])[:_MOST_TRAPS]:
            column = divmod(int(self._column_costs(frame).argmin()), self.rules.depth)
            text = f"Move {frame + 1} set the trap: {self._local_claim} with that {self._block_name(frame)} at {column}"
            yield Suspect(
                kind="trap",
                subject=f"move {frame + 1}",
                text=text,
                trial=self._local_trial(frame, policy, ActionOverride(np.array([column]))),
                placebo_test=_after_a_random_move(self._local_trial(frame - 1, policy), TakeOver(GREEDY, (frame,))),
                pick_id=frame + 1,
                is_about_policy=True,
                weight=0.8 - 0.01 * (self.step - frame),
            )

    def _trial(self, frame: int, policy: str | None, *changes: Change) -> Trial:
        """Makes the trial that asks whether some changes from a frame avoid the failure."""
        return self._local_trial(frame, policy, *changes)

    def _local_trial(self, frame: int, policy: str | None, *changes: Change) -> Trial:
        """Makes a trial that ends with the failed move, and so asks only whether that move itself does harm."""
        return Trial(frame, changes, policy, horizon=self.step + 1, stop=_has_hit_ceiling)

    def _has_local_harm(self) -> bool:
        """Returns whether the failed move did harm at once, and not only through the moves after it."""
        return True

    def _block_name(self, frame: int) -> str:
        """Names the block that is about to be dropped at a frame."""
        return self.rules.block_set[int(self.run.frames["next_block"][frame])].name

    def _column_costs(self, frame: int) -> Array:
        """Returns the greedy rule's cost of dropping a frame's block in each column, leaving the ceiling aside."""
        landed = landings(self.rules, heights_at(self.run, frame), int(self.run.frames["next_block"][frame]))
        return greedy_costs(self.rules, landed._replace(tops=np.minimum(landed.tops, self.rules.layers - 1)))[:, 0]

    @functools.cached_property
    def _waste(self) -> Array:
        """For each step, how much more its move covered and built up than the greedy one would have."""
        waste = []
        for step, column in enumerate((self.run.actions @ (self.rules.depth, 1)).astype(int)):
            costs = self._column_costs(step)
            waste.append(costs[column] - costs.min())
        return np.array(waste, float)


class _Ceiling(_Move):
    """The move that hit the ceiling. It is avoided if the game lives through that move."""

    placebo = "dropping one earlier block at random"

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists games that each drop one of the few blocks before the last in a random column.

        They go on well past the failure, since almost any change puts the ceiling off by a move. That takes a policy.
        """
        if policy is None or not self.step:
            return ()
        frames = np.linspace(max(self.step - _MOVES_BACK, 0), self.step - 1, _PLACEBO_TRIES).round().astype(int)
        horizon = self.step + 1 + _MOVES_BACK
        unchanged = [Trial(frame, (), policy, horizon, stop=_has_hit_ceiling) for frame in frames.tolist()]
        return placebos_of(unchanged, level=1.0, steps=1)

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches back from the last move for one other placement with which the game outlives it."""
        latest = self.step if rescue is None else rescue.frame
        frames = range(self.step, max(min(latest, self.step - _MOVES_BACK), 0) - 1, -1)
        yield from any_works(each for frame in frames for each in self._other_placements(frame, policy))

    def rescue_by(self, future: Trial) -> str:
        """Describes as a rescue a noisy future that stayed under the ceiling."""
        return f"From move {future.frame + 1}, a game with some blocks dropped at random avoids it."

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the ending into the few words of a story."""
        return telling.tell_ceiling(self.rules, self.run, evidence)


class _Loss(_Move):
    """A move that lost return. It is avoided if the game gains half of that loss.

    Its causes are whatever makes the move cover empty cells.
    """

    def __init__(self, scene: Scene, rules: Rules, run: Run, finding: Finding, *, step: int) -> None:
        """Sets up the experiments on a costly move, with its own words for a trial that works."""
        super().__init__(scene, rules, run, finding, step=step)
        self._gain = "earns more than this game did"
        self._whole_claim, self._local_claim = "the game earns more", f"move {step + 1} covers no empty cell"
        self.recurs_in = self._still_covers

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a whole game gained half of the loss, or a local trial stayed under the ceiling."""
        if trial.stop is not None:
            return result.stopped_at is None
        return result.reward >= self.run.rewards[trial.frame :].sum() + self.loss / 2

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches for another placement of this block that gains enough, if need be with greedy play after it."""
        if not (yield from any_works(self._other_placements(self.step, policy, most=8))):
            note = f" This needs {GREEDY} play after it, since the game's own later moves throw the gain away."
            others = self._other_placements(self.step, GREEDY, most=3)
            yield from any_works([each._replace(text=each.text + note) for each in others])

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the move into the few words of a story."""
        return telling.tell_loss(self.rules, self.run, self.step, evidence)

    def _still_covers(self, trial: Trial, branch: Run) -> bool:
        """Returns whether a local trial's branch still covers a cell with this move, or ends before it."""
        covered = np.diff(hole_counts(self.rules, branch))
        return trial.stop is not None and (len(covered) <= self.step or bool(covered[self.step]))

    def _case(self) -> CaseTerms:
        """Makes the terms of a case in which the game, from this move on, must gain half of the loss."""
        return CaseTerms(self.step, f"return>={self.run.rewards[self.step :].sum() + self.loss / 2:.1f}")

    def _earliest_rescue(self) -> int:
        """Returns the first frame from which a rescue is looked for: two moves before this one."""
        return max(self.step - 2, 0)

    def _trial(self, frame: int, policy: str | None, *changes: Change) -> Trial:
        """Makes the trial that plays some changes from a frame on for as long as the game itself went."""
        return Trial(frame, changes, policy, horizon=None if self.run.is_finished else self.run.last_frame)

    def _has_local_harm(self) -> bool:
        """Returns whether this move covered any empty cell."""
        return bool(np.diff(hole_counts(self.rules, self.run))[self.step] > 0)


def _after_a_random_move(unchanged: Trial, change: Change) -> PlaceboTest:
    """Makes the test that tries a change in games which each drop the trial's first block in a random column."""
    return against_placebos(placebos_of([unchanged] * _PLACEBO_TRIES, level=1.0, steps=1), change)


def _has_hit_ceiling(scene: _Live, transition: Transition) -> bool:
    """Returns whether the stack reaches the ceiling in the live state."""
    return max(scene.game.heights) >= scene.rules.layers


def _landing_place(scene: _Live, transition: Transition) -> Array:
    """Returns the middle of the top of the block that a step dropped, as one point."""
    corner, size = transition.frames["corner"][0], scene.rules.sizes[int(transition.frames["block"][0])]
    return (corner + np.multiply(size, (0.5, 0.5, 1.0)))[None]
