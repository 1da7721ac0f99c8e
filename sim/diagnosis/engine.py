"""A diagnosis from start to end: ordinary episodes, the signs in them, and experiments until each is settled."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

import cloudpickle

from .. import registry
from ..core.address import check_number
from ..core.progress import Progress, Work, finish
from ..core.runner import MAX_SEED
from ..core.text.plurals import counted
from ..debug.workers import release
from ..jobs.cluster import open_mapper
from ..policies.copies import PlayFiles
from .baseline import Baseline
from .experiments.bench import AT_RANDOM, FULL_EPISODES, ORDINARY, REPEATED, EpisodeBench
from .experiments.conditions import Condition
from .experiments.judging import ExperimentJudge
from .experiments.parts import parts_of
from .experiments.planning import PolicyExperiment, blinding_ranges, blindings, placebo_of, stresses, with_purposes
from .experiments.probing import Reactions, probing
from .experiments.statistics import GLIMPSE_SEEDS, LEAST_SEEDS, looks_up_to
from .experiments.wording import ExperimentReport
from .findings import Diagnosis, PolicyFinding
from .limits import MAX_EPISODES
from .signs import read_signs
from .subjects import DiagnosisSubject, subject_of

_USUAL_MOST_SEEDS = 64
_SIGNS_FALSE_ALARM_RATE = 0.02
_MOST_BLINDINGS = 17  # Unless the user sets the episodes. Beyond this, the budget would settle none of them.
_EXPERIMENTS_PER_ROUND = 3  # A round is chosen before any of it is played, so the number of workers changes nothing.
_PLACEBO_SEEDS = 5  # The fewest on which a change can beat the placebo.
_REPEATED_SEEDS = 2
_MORE_FOR_COST = 50  # Episodes beyond the budget. Costs vary so much that a question about them needs many.


def diagnose(
    address: str | os.PathLike[str],
    agent: Any = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Diagnosis:
    """Finds out by experiments over many episodes what a policy relies on, what it ignores, and what breaks it.

    Args:
        address: A scene, a template of puzzles, or a training folder, whose newest checkpoint needs no `agent`.
        agent: A name as `--agent` takes it, a callable or a class.
        episodes: The most that any one experiment plays. None shares a budget out among them.
        seed: The first of the episodes' seeds.
        scheduler: The address of a Dask cluster to simulate on.
    """
    address = os.fspath(address)
    registry.trust_typed(address)
    return finish(diagnosing(subject_of(address, agent), episodes=episodes, seed=seed, scheduler=scheduler))


def diagnosing(
    subject: DiagnosisSubject, *, episodes: int | None = None, seed: int = 0, scheduler: str | None = None
) -> Work[Diagnosis]:
    """Does what `diagnose` does. Each `Progress.partial` is None or the whole `Diagnosis` so far, which may change."""
    seed = check_number("The seed", seed, 0, MAX_SEED, whole=True)
    if episodes is not None:
        episodes = check_number("The number of episodes", episodes, 1, MAX_EPISODES, whole=True)
    files = [PlayFiles(subject.policy, subject.spec)]
    with open_mapper(scheduler, files=files) as mapper, contextlib.ExitStack() as stack:
        stack.callback(release)
        if scheduler is None and not _can_be_copied(subject.policy):
            mapper = _map_here
        bench = EpisodeBench(subject, mapper, first_seed=seed)
        yield from bench.playing({ORDINARY: GLIMPSE_SEEDS})
        examination = _Examination(subject, bench, episodes)
        yield from examination.glimpsing()
        yield from examination.planning()
        yield from examination.reading_signs()
        yield from examination.experimenting()
        return examination.diagnosis()


class _Examination:
    """The stages of a diagnosis, in their order, once its first ordinary episodes have been played."""

    def __init__(self, subject: DiagnosisSubject, bench: EpisodeBench, episodes: int | None) -> None:
        """Takes the most episodes that one experiment may play, or None to keep to the usual budget."""
        self._subject, self._bench, self._has_budget = subject, bench, episodes is None
        looks = looks_up_to(_USUAL_MOST_SEEDS if episodes is None else max(episodes, LEAST_SEEDS))
        self._judge = ExperimentJudge(bench, placebo_of(bench), looks)
        self._reactions = Reactions({}, steps=0, is_repeatable=True)
        self._quiet: list[Condition] = []
        self._all_quiet = Condition()
        self._signs: list[PolicyFinding] = []
        self._notes: list[str] = []
        if episodes is not None and episodes < LEAST_SEEDS:
            self._notes.append(f"It takes {LEAST_SEEDS} episodes to tell an effect from luck, so each test had those.")

    def diagnosis(self) -> Diagnosis:
        """Gathers all that is known so far."""
        bench, report = self._bench, ExperimentReport(self._judge, self._reactions)
        findings = sorted([*report.findings(), *self._signs], key=lambda each: (not each.is_fault, -each.weight))
        return Diagnosis(
            address=self._subject.name or bench.scene.describe().spec.address,
            agent=bench.traits.name,
            summary=report.summary(),
            findings=tuple(findings),
            notes=tuple(filter(None, (*self._subject.notes, bench.traits.warning, *report.notes(), *self._notes))),
            episodes=bench.played_count,
        )

    def glimpsing(self) -> Work[None]:
        """Gets a first finding soon, from the parts that move no action, or else from the one that moves them most."""
        bench, judge = self._bench, self._judge
        parts = parts_of(bench.scene.describe(), bench.seen())
        varying = [part for part in parts if part.varies_in(bench.seen())]
        if still := [part.name for part in parts if not any(part is each for each in varying)]:
            self._notes.append(f"Too steady to be tested by blinding: {', '.join(still)}.")
        uses = list(blindings(bench, varying))
        self._reactions = yield from probing(bench, [each.condition for each in uses])
        sizes = self._reactions.sizes
        judge.experiments = with_purposes(bench, sorted(uses, key=lambda each: -sizes[each.condition]))
        self._quiet = [condition for condition, size in sizes.items() if not size]
        self._all_quiet = Condition(
            words="all that it seems to ignore blinded",
            blinded=tuple(part for each in self._quiet for part in each.blinded),
            wipes_memory=any(each.wipes_memory for each in self._quiet),
        )
        yield from self._blinding_quiet_parts(GLIMPSE_SEEDS // 2, GLIMPSE_SEEDS)
        needed = [each for each in judge.experiments if each.purpose and each.condition in self._quiet]
        for experiment in (*needed[:1], *judge.experiments[:1]):
            if not self.diagnosis().findings:
                yield from bench.playing({experiment.condition: GLIMPSE_SEEDS})
                yield from self._playing_controls([experiment])
        yield self._news()

    def planning(self) -> Work[None]:
        """Plays the episodes that everything is compared with, and settles which experiments there are."""
        bench, judge = self._bench, self._judge
        ordinary_count = min(FULL_EPISODES[ORDINARY], judge.looks[-1])
        yield from bench.playing({ORDINARY: ordinary_count, AT_RANDOM: LEAST_SEEDS, REPEATED: _REPEATED_SEEDS})
        for seeds in judge.looks:
            if seeds == LEAST_SEEDS or (bench.changes_nothing(self._all_quiet) and judge.lacks_steps(self._all_quiet)):
                yield from self._blinding_quiet_parts(seeds)
        uses = with_purposes(bench, judge.experiments)
        optional = [each for each in uses if each.part and not (each.warns_of_cost or judge.seeds(each))]
        if self._has_budget and (skipped := optional[_MOST_BLINDINGS:]):
            uses = [each for each in uses if each not in skipped]
            least = counted(len(skipped), "part")
            self._notes.append(f"Not blinded: the {least} to which it reacts least. Set the episodes to test all.")
        main_part = next((each.part for each in uses if each.part is not None), None)
        ranges = yield from blinding_ranges(bench, uses, self._reactions)
        judge.experiments = [*ranges, *uses, *stresses(bench, main_part)]
        if not self._has_budget:
            # The three are ordinary play, random play and the placebo.
            bench.budget = (len(judge.experiments) + 3) * judge.looks[-1]
        yield self._news()

    def reading_signs(self) -> Work[None]:
        """Reads the signs of trouble in the ordinary episodes and in the training's folder."""
        bench, subject = self._bench, self._subject
        baseline = Baseline(
            scene=bench.scene,
            policy=bench.policy,
            agent_name=bench.traits.name,
            runs=bench.runs,
            mapper=bench.mapper,
            false_alarm_rate=_SIGNS_FALSE_ALARM_RATE,
            training=subject.training,
            checkpoint=subject.checkpoint,
            templates=subject.templates,
        )
        with contextlib.closing(read_signs(baseline)) as work:
            for progress in work:
                if isinstance(progress.partial, PolicyFinding):
                    self._signs.append(progress.partial)
                    yield self._news()
                else:
                    yield bench.progress(progress.text or "Reading the signs")

    def experimenting(self) -> Work[None]:
        """Gives every experiment its first seeds, and then spends the budget on those that are still open."""
        waiting = [each for each in self._judge.experiments if self._judge.seeds(each) < LEAST_SEEDS]
        # One that has had a glimpse comes first, so that its finding does not come and go.
        waiting.sort(key=lambda each: (not self._judge.seeds(each), not each.purpose))
        for start in range(0, len(waiting), _EXPERIMENTS_PER_ROUND):
            yield from self._playing_next_looks(waiting[start : start + _EXPERIMENTS_PER_ROUND])
        while chosen := self._next_round():
            yield from self._playing_next_looks(chosen)

    def _blinding_quiet_parts(self, *seed_counts: int) -> Work[None]:
        """Blinds all at once the parts that moved no action. If no episode changes by that, it answers for each."""
        bench, together = self._bench, self._all_quiet
        for count in seed_counts:
            if self._quiet and (not bench.episodes(together) or bench.changes_nothing(together)):
                yield from bench.playing({ORDINARY: count, together: count})
        bench.let_stand_in(together, self._quiet)

    def _next_round(self) -> list[PolicyExperiment]:
        """Picks the open experiments that fit the budget: those about cost first, then those nearest to proof."""
        judge, bench = self._judge, self._bench
        still_open = [each for each in judge.experiments if judge.is_open(each)]
        about_cost = [each for each in still_open if each.warns_of_cost]
        for candidates, budget in ((about_cost, bench.budget + _MORE_FOR_COST), (still_open, bench.budget)):
            chosen: list[PolicyExperiment] = []
            for each in sorted(candidates, key=judge.least_chance):
                fits = bench.spent + bench.time_for(self._next_looks([*chosen, each])) <= budget
                if (fits or not self._has_budget) and len(chosen) < _EXPERIMENTS_PER_ROUND:
                    chosen.append(each)
            if chosen:
                return chosen
        return []

    def _next_looks(self, experiments: Sequence[PolicyExperiment]) -> dict[Condition, int]:
        """Returns the seeds that bring some experiments to their next looks, with ordinary play to pair them with."""
        judge = self._judge
        wanted = {each.condition: min(n for n in judge.looks if n > judge.seeds(each)) for each in experiments}
        return {ORDINARY: max(wanted.values()), **wanted}

    def _playing_next_looks(self, experiments: Sequence[PolicyExperiment]) -> Work[None]:
        """Plays some experiments up to their next looks, with their controls."""
        yield from self._bench.playing(self._next_looks(experiments))
        yield from self._playing_controls(experiments)
        yield self._news()

    def _playing_controls(self, experiments: Sequence[PolicyExperiment]) -> Work[None]:
        """Plays the placebo as far as it takes to bear out what seems clear, and random actions in another scene."""
        judge, bench = self._judge, self._bench
        for seeds in (_PLACEBO_SEEDS, *judge.looks):
            doubted = [each for each in experiments if len(judge.clear_shifts(each)) > len(judge.proven_shifts(each))]
            if judge.placebo is not None and any(judge.seeds(each) >= seeds for each in doubted):
                yield from bench.playing({judge.placebo: seeds})
        elsewhere = [each for each in experiments if each.condition.spec is not None and judge.proven_shifts(each)]
        yield from bench.playing({each.at_random: LEAST_SEEDS for each in elsewhere})

    def _news(self) -> Progress:
        """Reports the diagnosis so far."""
        return self._bench.progress("Weighing the evidence", self.diagnosis())


def _can_be_copied(policy: Any) -> bool:
    """Returns whether a policy can be sent to workers. An object that holds a lock or a connection cannot."""
    try:
        cloudpickle.dumps(policy)
    except Exception:  # Each object refuses in its own way.
        return False
    return True


def _map_here(function: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
    """Does a mapper's work in this process."""
    yield from map(function, items)
