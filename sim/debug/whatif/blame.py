"""Testing the suspects of one failure, so that only what beats luck is called a cause.

That a policy ignores an object is set against a change that it cannot ignore, and causes about the policy come first.
What is true by definition is no cause: removing the thing that was hit or a puzzle's fixed bodies, or a changed puzzle
that solves itself.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.experiments import Suspect
from ...core.trials import Trial
from .answers import Cause
from .laboratory import Laboratory, Played, join_sentences

MAX_CAUSES = 6
_FALSE_CAUSE_CHANCE = 0.05  # That luck lets any of a failure's suspects pass its placebo test.
_LEAST_SHARE = 0.75  # Of a placebo test's tries, which must avoid the failure for "it does not happen" to be fair.
_SAMPLED_SCREENINGS = 3  # A policy that samples may fail once by bad luck, with the true cause removed.


class _Support(NamedTuple):
    """What speaks for a suspect: a roll-out to show, and how many of its tries held, and of a placebo's."""

    shown: Played
    held: int
    placebo_held: int


class Blame:
    """Tests the suspects of one failure, and adds those that hold to its answer as causes."""

    def __init__(self, lab: Laboratory) -> None:
        """Takes where to play the trials."""
        self._lab = lab
        self._played_placebos: dict[tuple[Trial, ...], list[Played]] = {}

    def find_causes(self) -> Iterator[None]:
        """Tests each suspect in turn, and yields whenever one is found to be a cause. A graze gets none."""
        answer, incident, policy = self._lab.answer, self._lab.incident, self._lab.player.policy
        placebos = incident.placebos(policy)
        tipped = sum(self._lab.is_avoided(*each) for each in self._play_placebos(placebos))
        if placebos and tipped >= incident.graze_share * len(placebos):
            answer.is_graze = True
            proof = f"Even {incident.placebo} avoids it in {tipped} of {len(placebos)} tries."
            answer.causes_note = f"None: it is a graze that anything can tip. {proof}"
            # A file keeps only the branches, so without this a fix would pass for more than it is.
            if answer.evidence:
                branch = answer.evidence[-1]
                branch.note = join_sentences(branch.note, "The failure is a graze that anything can tip.", proof)
            return
        suspects, blamed = list(incident.suspects(policy)), set[tuple[str, str]]()
        answer.causes_note = self._describe_search(suspects, tipped, len(placebos))
        for suspect in suspects:
            is_told = any((kind, suspect.subject) in blamed for kind in suspect.unless)
            if is_told or (shown := self._screen(suspect)) is None:
                continue
            if support := self._test_against_placebo(suspect, shown, rivals=len(suspects)):
                self._add_cause(suspect, support)
                blamed.add((suspect.kind, suspect.subject))
                yield

    def _describe_search(self, suspects: Sequence[Suspect], tipped: int, placebo_count: int) -> str:
        """Writes what to tell the user should no suspect hold: how many there were, and how the placebos went."""
        incident = self._lab.incident
        if suspects:
            text = f"None found: no change beat a placebo, of {len(suspects)} tried."
            if self._lab.player.policy is None and not self._lab.rollouts.scene.describe().is_puzzle:
                text += " The policy itself can be tested only if it plays on."
        else:
            text = incident.describe_no_suspects(self._lab.player.policy)
        if placebo_count:
            text += f" After {incident.placebo}, it still fails in {placebo_count - tipped} of {placebo_count} tries."
        return text

    def _play_placebos(self, placebos: tuple[Trial, ...]) -> list[Played]:
        """Plays some placebos, unless an earlier test has played the same ones."""
        if placebos not in self._played_placebos:
            self._played_placebos[placebos] = [self._lab.play(each) for each in placebos]
        return self._played_placebos[placebos]

    def _screen(self, suspect: Suspect) -> Played | None:
        """Plays a suspect's own trial, and returns a roll-out that bears the suspect out, or None."""
        lab = self._lab
        for _ in range(_SAMPLED_SCREENINGS if lab.is_sampled(suspect.trial) else 1):
            played = lab.play(suspect.trial)
            if (suspect.holds or lab.is_avoided)(*played):
                return played
        return None

    def _test_against_placebo(self, suspect: Suspect, shown: Played, *, rivals: int) -> _Support | None:
        """Plays a suspect's further tries. Returns its support if they beat the placebo, and otherwise None."""
        test, holds = suspect.placebo_test, suspect.holds or self._lab.is_avoided
        tries, placebo_held = len(test.with_change), sum(holds(*each) for each in self._play_placebos(test.placebos))
        needed = tries_to_beat_placebo(placebo_held, tries, rivals)
        if needed is None:
            return None
        misses = 0
        for trial in test.with_change:
            if not holds(*self._lab.play(trial)):
                misses += 1
            if tries - misses < needed:
                return None
        return _Support(shown, tries - misses, placebo_held)

    def _add_cause(self, suspect: Suspect, support: _Support) -> None:
        """Adds a suspect to the answer's causes with a branch as evidence, unless enough rank before it."""
        lab, (shown, held, placebo_held) = self._lab, support
        causes, tries = lab.answer.causes, len(suspect.placebo_test.with_change)
        strength = round(suspect.weight * (held - placebo_held) / tries, 3)
        rank = (not suspect.is_about_policy, -strength)
        if sum(_rank(each) <= rank for each in causes) >= MAX_CAUSES:
            return
        run = lab.rollouts.realise(*shown)
        text = join_sentences(
            f"{suspect.text}.",
            f"That held in {held} of {tries} tries, against {placebo_held} with {suspect.placebo_test.words}.",
            lab.describe_hand_over(shown.trial, run),
        )
        lab.mark_as_evidence(run, f"{suspect.kind.capitalize()}: {suspect.subject}", text)
        cause = Cause(
            kind=suspect.kind,
            subject=suspect.subject,
            text=text,
            strength=strength,
            run=run,
            pick_id=suspect.pick_id,
            tries=tries,
            share=held / tries,
            placebo_share=placebo_held / tries,
            is_about_policy=suspect.is_about_policy,
        )
        causes[:] = sorted([*causes, cause], key=_rank)[:MAX_CAUSES]


def _rank(cause: Cause) -> tuple[bool, float]:
    """Returns the key that sorts causes: those about the policy before those about the scene, then the strongest."""
    return not cause.is_about_policy, -cause.strength


def tries_to_beat_placebo(placebo_held: int, tries: int, rivals: int) -> int | None:
    """Returns how many of its tries a change must win to beat a placebo's count. None if even all would not do.

    The test is Fisher's exact one, with Bonferroni's correction for the number of suspects, `rivals`.
    """
    for held in range(math.ceil(_LEAST_SHARE * tries), tries + 1):
        if chance_of_lead(held, placebo_held, tries) <= _FALSE_CAUSE_CHANCE / rivals:
            return held
    return None


def chance_of_lead(held: int, placebo_held: int, tries: int) -> float:
    """Returns the chance that luck alone gives a change at least this lead over a placebo, with `tries` for each."""
    successes = held + placebo_held
    ways = sum(math.comb(tries, own) * math.comb(tries, successes - own) for own in range(held, successes + 1))
    return ways / math.comb(2 * tries, successes)
