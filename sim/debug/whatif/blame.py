"""Testing the suspects of one failure, so that only what beats luck is called a cause."""

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

from ...core.experiments import PlaceboTest, Suspect
from ...core.text.plurals import counted
from ...core.trials import Trial
from .answers import Cause
from .laboratory import Laboratory, Played, join_sentences

MAX_CAUSES = 6
# For a policy that samples. Luck alone gives a change a lead of 4 in 8 over no change at most 4% of the time.
SAMPLED_TRIES, SAMPLED_MISSES, _SAMPLED_LEAD = 8, 1, 4
_FALSE_CAUSE_CHANCE = 0.05  # That luck lets any of a failure's suspects pass its placebo test.
_LEAST_SHARE = 0.75  # Of a placebo test's tries, which must avoid the failure for "it does not happen" to be fair.


class _Support(NamedTuple):
    """What speaks for a suspect: a roll-out to show, and how many of its tries held, and of a placebo's."""

    shown: Played
    held: int
    tries: int
    placebo_held: int | None = None


class Blame:
    """Tests the suspects of one failure, and adds those that hold to its answer as causes."""

    def __init__(self, lab: Laboratory, fix: Trial | None) -> None:
        """Takes where to play the trials, and the smallest fix that was found, if any."""
        self._lab, self._fix = lab, fix
        self._controls_avoided: dict[Trial, int] = {}
        self._placebos_avoided: dict[tuple[Trial, ...], int] = {}

    def find_causes(self) -> Iterator[None]:
        """Tests each suspect in turn, and yields whenever one is found to be a cause."""
        lab, blamed = self._lab, set[tuple[str, str]]()
        lab.answer.causes_note = lab.incident.describe_no_suspects(lab.player.policy)
        for index, suspect in enumerate(lab.incident.suspects(lab.player.policy, self._fix)):
            if index == 0:
                lab.answer.causes_note = ""
            is_due = not suspect.only_if or (suspect.only_if, suspect.subject) in blamed
            if not is_due or (suspect.unless, suspect.subject) in blamed:
                continue
            if suspect.placebo_test is None:
                support = self._test_by_own_trials(suspect)
            else:
                support = self._test_against_placebo(suspect, suspect.placebo_test)
            if support is not None:
                self._add_cause(suspect, support)
                blamed.add((suspect.kind, suspect.subject))
                yield

    def _test_by_own_trials(self, suspect: Suspect) -> _Support | None:
        """Plays a suspect's trials, and returns its support if as many hold as it needs. Otherwise None."""
        held: list[Played] = []
        for index, trial in enumerate(suspect.trials):
            if len(held) + len(suspect.trials) - index < suspect.needs:
                break
            if (played := self._play_if_it_holds(suspect, trial)) is not None:
                held.append(played)
        return _Support(held[0], len(held), len(suspect.trials)) if len(held) >= suspect.needs else None

    def _test_against_placebo(self, suspect: Suspect, test: PlaceboTest) -> _Support | None:
        """Returns a suspect's support if its own trials hold, and it then beats the placebo. Otherwise None."""
        lab, tries = self._lab, len(test.placebos)
        if test.placebos not in self._placebos_avoided:
            self._placebos_avoided[test.placebos] = sum(lab.is_avoided(*lab.play(each)) for each in test.placebos)
        placebo_held = self._placebos_avoided[test.placebos]
        needed = tries_to_beat_placebo(placebo_held, tries, test.rivals)
        if needed is None:
            lab.answer.causes_note = (
                f"None can be told from luck. A placebo, some brief noise on the actions, avoids it in {placebo_held} "
                f"of {tries} tries."
            )
            return None
        lab.answer.causes_note = (
            f"None found among {counted(test.rivals, 'change')}. With a placebo, some brief noise on the actions, "
            f"it still fails in {tries - placebo_held} of {tries} tries."
        )
        if (own := self._test_by_own_trials(suspect)) is None:
            return None
        misses, holds = 0, suspect.holds or lab.is_avoided
        for trial in test.with_change:
            if not holds(*lab.play(trial)):
                misses += 1
            if tries - misses < needed:
                return None
        return _Support(own.shown, tries - misses, tries, placebo_held)

    def _play_if_it_holds(self, suspect: Suspect, trial: Trial) -> Played | None:
        """Plays one of a suspect's trials, and returns a roll-out that bears the suspect out, or None.

        A change shows nothing if the failure would have gone without it too.
        """
        lab = self._lab
        if suspect.holds is not None:
            played = lab.play(trial)
            return played if suspect.holds(*played) else None
        tries, misses, lead = (SAMPLED_TRIES, SAMPLED_MISSES, _SAMPLED_LEAD) if lab.is_sampled(trial) else (1, 0, 1)
        avoided: list[Played] = []
        for done in range(1, tries + 1):
            played = lab.play(trial)
            if lab.is_avoided(*played):
                avoided.append(played)
            elif done - len(avoided) > misses:
                return None
        control = dataclasses.replace(trial, changes=(), spec=None)
        if control not in self._controls_avoided:
            self._controls_avoided[control] = sum(lab.is_avoided(*lab.play(control)) for _ in range(tries))
        return avoided[0] if len(avoided) - self._controls_avoided[control] >= lead else None

    def _add_cause(self, suspect: Suspect, support: _Support) -> None:
        """Adds a suspect to the answer's causes with a branch as evidence, unless enough stronger ones are there."""
        lab, (shown, held, tries, placebo_held) = self._lab, support
        causes = lab.answer.causes
        strength = round(suspect.weight * (held - (placebo_held or 0)) / tries, 3)
        if sum(each.strength >= strength for each in causes) >= MAX_CAUSES:
            return
        if placebo_held is not None:
            text = f"{suspect.text}. That held in {held} of {tries} tries, against {placebo_held} with a placebo."
        elif tries > 1:
            text = f"{suspect.text} ({held} of {tries} tries)."
        else:
            text = f"{suspect.text}."
        run = lab.answer.fix_run if shown.trial is self._fix else None
        if run is None:
            run = lab.rollouts.realise(*shown)
            text = join_sentences(text, lab.describe_hand_over(shown.trial, run))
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
            placebo_share=None if placebo_held is None else placebo_held / tries,
        )
        causes[:] = sorted([*causes, cause], key=lambda each: -each.strength)[:MAX_CAUSES]


def tries_to_beat_placebo(placebo_held: int, tries: int, rivals: int) -> int | None:
    """Returns how many of its tries a change must win to beat a placebo's count. None if even all would not do.

    The test is Fisher's exact one, with Bonferroni's correction for the number of suspects.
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
