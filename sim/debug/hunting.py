"""Looking for the relatives of a scene on which an agent does worst, and shrinking what is found.

The file of finds is rewritten whenever they change. Once the user has added a branch or a note to it, nothing is taken
out and later finds go last, so that run numbers stay true. A failure rate counts a run under each of its kinds.
"""

import contextlib
import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.abilities import Explains, TakesPictures
from ..core.address import SceneSpec, check_number
from ..core.experiments import Variant, Variants
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.runner import MAX_SEED, Runner, skip_pictures, time_limit
from ..core.text.plurals import counted
from ..jobs.cluster import open_mapper
from ..policies.copies import PlayFiles
from ..policies.playing import take_turns
from .breaking import Break, find_break, variants_of
from .incidents.expectations import Expectation, note_verdict
from .incidents.failures import check_ending_is_known
from .workers import SharedPolicy, release

TRIES = 200
MAX_TRIES = 1_000_000
GOOD_RUN = "Good run"  # The name of the one run in a hunt's file that is no find.
_SAMPLED_SHARE = 0.15
_ROUNDS = 20  # Each round's tries are chosen before any is played, so the number of workers changes nothing.
_PARENTS = 4
_WORST_KEPT = 3
_SHRINK_TRIES = 60
_GOOD_RUNS = 4


@dataclass(frozen=True)
class Find:
    """A bad run, and the smallest relative found that also fails by `kind`, if there is a smaller one.

    A run that is the worst of several kinds of failure is a find for each.
    """

    run: Run
    shrunk: Run | None = None
    text: str = ""
    kind: str = ""


@dataclass
class Hunt:
    """What a hunt has found so far.

    Attributes:
        finds: The worst runs and the worst of each kind of failure, the worst first.
        kinds: How many of all tries failed in each way, and a try may count in several. The search is biased, so
            these are no rates.
        sampled_kinds: The same among the `sampled` tries, which were drawn without bias.
        warning: Something about the policy that the user should see, or "".
        has_test: Whether the scene or the user said what a failure is.
        good_run, breaks: A run that did not fail, and the mildest stress of each kind that breaks it.
    """

    sample_name: str
    tries: int = 0
    sampled: int = 0
    finds: list[Find] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)
    sampled_kinds: Counter[str] = field(default_factory=Counter)
    warning: str = ""
    has_test: bool = True
    good_run: Run | None = None
    breaks: list[Break] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        """Each find followed by its shrunk form, and then the good run followed by its broken branches."""
        runs = [run for find in self.finds for run in (find.run, find.shrunk)]
        runs += [self.good_run, *(each.run for each in self.breaks)]
        return list(dict.fromkeys(run for run in runs if run is not None))

    @property
    def report(self) -> list[str]:
        """A paragraph for each kind of failure, the worst first, and one for each way to break the good run."""
        paragraphs = [paragraph for _, paragraph in self._paragraphs()]
        return paragraphs + [f"{each.kind.capitalize()}: {each.text}" for each in self.breaks]

    def note_report(self) -> None:
        """Writes the report's paragraphs on the finds into the notes of their runs, so that a file holds them."""
        for run, paragraph in self._paragraphs():
            if run is not None:
                run.note = f"{run.note}\n{paragraph}".strip()

    def _paragraphs(self) -> list[tuple[Run | None, str]]:
        """The report on the finds: each paragraph, after the worst run that it is about."""
        worst = {find.kind: find for find in reversed(self.finds)}
        paragraphs: list[tuple[Run | None, str]] = []
        for kind in dict.fromkeys(find.kind for find in self.finds if find.kind):
            rate = f"in {self.sampled_kinds[kind]} of {self.sampled} random {self.sample_name}"
            paragraphs.append((worst[kind].run, f"{kind.capitalize()}: {rate}. {worst[kind].text}"))
        if paragraphs:
            return paragraphs
        first = self.finds[0].run if self.finds else None
        if self.has_test:
            return [(first, f"No failure: none found in {self.tries} tries.")]
        return [(first, "This scene does not say what a failure is, so these are its worst runs. Say with --expect.")]

    def count(self, run: Run, *, is_sampled: bool) -> None:
        """Counts one more try, under each of its kinds of failure or under "" if it has none."""
        kinds = run.failures or ("",)
        self.tries += 1
        self.kinds.update(kinds)
        if is_sampled:
            self.sampled += 1
            self.sampled_kinds.update(kinds)


class _Played(NamedTuple):
    """One try of a hunt: its run, how bad the scene finds that, and any warning about the policy."""

    badness: float
    run: Run
    warning: str = ""

    @property
    def rank(self) -> tuple[float, ...]:
        """The key that sorts tries from the worst: by cost, then those that failed, then by badness."""
        return -self.run.total_cost, not self.run.failure, -self.badness


def hunt(address: str, agent: Any, tries: int = TRIES, seed: int = 0, *, expect: str | None = None) -> Hunt:
    """Searches the seeds, layouts, orders of blocks or variants of a scene for those on which an agent does worst.

    Args:
        agent: A name as `--agent` takes it, a callable or a class.
        tries: The episodes of the search. Shrinking the finds and breaking a good run take some more.
        expect: What should hold, such as "return>1000". What breaks it counts in place of the scene's own failures.
    """
    registry.trust_typed(address)
    return finish(hunting(registry.resolve(address), agent, tries, seed, expect=expect))


def hunting(
    spec: SceneSpec,
    agent: Any,
    tries: int,
    seed: int,
    scheduler: str | None = None,
    *,
    limit: int | None = None,
    expect: str | None = None,
) -> Work[Hunt]:
    """Does `hunt` as work, with a time `limit` on each try. `Progress.partial` is the hunt when its finds change."""
    tries = check_number("--tries", tries, 1, MAX_TRIES, whole=True)
    seed = check_number("The seed", seed, 0, MAX_SEED, whole=True)
    expectation = None if expect is None else Expectation.parse(expect)
    scene, policy = registry.build(spec), SharedPolicy(agent)
    variants = variants_of(scene)
    found = Hunt(variants.sample_name, has_test=expectation is not None or isinstance(scene, Explains))
    with open_mapper(scheduler, files=[PlayFiles(agent, spec)]) as mapper, contextlib.ExitStack() as stack:
        stack.callback(release)
        play_all = functools.partial(mapper, functools.partial(_play_variant, policy, limit, expectation))
        good_runs = yield from _searching(found, variants, play_all, tries=tries, seed=seed)
        if expectation is None:  # A scene shrinks only by its own kinds of failure.
            yield from _shrinking(found, mapper(functools.partial(_shrink, spec, policy), list(found.finds)))
        found.note_report()
        yield Progress(1, 1, "reporting", found)
        if isinstance(scene, TakesPictures):  # The tries were played without them.
            for run in found.runs:
                scene.add_pictures(run)
                yield Progress(1, 1, "taking pictures", found)
        if good_runs and (kinds := list(dict.fromkeys(stress.kind for stress in variants.stresses(good_runs[0])))):
            found.good_run = good_runs[0]
            found.good_run.name = GOOD_RUN
            for each in mapper(functools.partial(find_break, policy, expectation, good_runs), kinds):
                found.breaks.append(each)
                yield Progress(len(found.breaks), len(kinds), "breaking a good run", found)
    return found


def _searching(
    found: Hunt,
    variants: Variants,
    play_all: Callable[[Iterable[Variant]], Iterable[_Played]],
    *,
    tries: int,
    seed: int,
) -> Work[list[Run]]:
    """Plays a hunt's tries and notes them in `found`: plain samples first, then relatives of the worst so far.

    Returns:
        The first few samples that ended without any failure.
    """
    sampled = max(round(tries * _SAMPLED_SHARE), 1) if variants.is_steered else tries
    rng, kept, good_runs = np.random.default_rng(seed), list[_Played](), list[Run]()
    batch: Iterable[Variant] = (variants.sample((seed + each) % (MAX_SEED + 1)) for each in range(sampled))
    while found.tries < tries:
        for played in play_all(batch):
            is_sampled, run = found.tries < sampled, played.run
            found.count(run, is_sampled=is_sampled)
            found.warning = found.warning or played.warning
            if is_sampled and run.is_finished and not run.failure and len(good_runs) < _GOOD_RUNS:
                good_runs.append(run)
            kept, before = _worth_keeping([*kept, played]), found.finds
            found.finds = _finds_among(kept)
            news = found if found.finds != before else None
            yield Progress(found.tries, tries, _describe_worst(found.finds[0].run), news)
        parents = [each.run for each in sorted(kept, key=lambda each: -each.badness)[:_PARENTS]]
        count = min(max((tries - sampled) // _ROUNDS, _PARENTS), tries - found.tries)
        chosen = (parents[int(len(parents) * rng.random() ** 2)] for _ in range(count))
        batch = [variants.vary(parent, rng, found.tries / tries) for parent in chosen]
    return good_runs


def _shrinking(found: Hunt, shrunk: Iterable[tuple[Run | None, str]]) -> Work[None]:
    """Writes each find's shrunk form, with the sentence on it, into a hunt as they come."""
    for index, (run, text) in enumerate(shrunk):
        find = found.finds[index]
        if run is not None:
            run.name, run.note = f"Shrunk: {find.kind}", text
        found.finds[index] = dataclasses.replace(find, shrunk=run, text=f"{find.text} {text}".strip())
        yield Progress(index + 1, len(found.finds), "shrinking", found)


def _worth_keeping(played: list[_Played]) -> list[_Played]:
    """Picks the tries that are finds or parents of later tries. Of those that act and fail alike, the worst stays."""
    ranked = sorted(played, key=lambda each: each.rank)
    distinct = list({(each.run.actions.tobytes(), each.run.failures): each for each in reversed(ranked)}.values())
    parents = sorted(distinct, key=lambda each: -each.badness)[:_PARENTS]
    wanted = {each.run for each in (*_finds_among(distinct), *parents)}
    return [each for each in distinct if each.run in wanted]


def _finds_among(played: list[_Played]) -> list[Find]:
    """Picks the worst few tries, and the worst of each kind. Runs that did not fail count only if none did."""
    ranked = sorted([each for each in played if each.run.failure] or played, key=lambda each: each.rank)
    finds: list[Find] = []
    for place, run in enumerate(each.run for each in ranked):
        kinds = [kind for kind in run.failures if all(find.kind != kind for find in finds)]
        if not kinds and place < _WORST_KEPT:
            kinds = [run.failure or ""]
        finds += [Find(run, text=_describe_worst(run), kind=kind) for kind in kinds]
    return finds


def _describe_worst(run: Run) -> str:
    """Says in a sentence what cost and return the worst run has."""
    cost = f"a cost of {run.total_cost:g} and " if run.total_cost else ""
    return f"The worst has {cost}a return of {run.total_reward:.4g}."


def _play_variant(
    policy: SharedPolicy, limit: int | None, expectation: Expectation | None, variant: Variant
) -> _Played:
    """Has a policy play one variant, for at most `limit` steps, and judges the run."""
    scene = registry.build(variant.spec)
    skip_pictures(scene)
    with policy.playing(scene) as agent:
        runner = Runner.start(scene, variant.seed, agent.name, limit=limit)
        steps = filter(None, take_turns(runner, agent))
        for _ in itertools.islice(steps, variant.max_steps):
            pass
    run = runner.run
    if expectation is None:
        check_ending_is_known(scene, run)
    note_verdict(scene, run, expectation, even_unfinished=True)
    if variant.label:
        run.add_label(variant.label)
    return _Played(variants_of(scene).badness(run), run, agent.warning)


def _shrink(hunted: SceneSpec, policy: SharedPolicy, find: Find) -> tuple[Run | None, str]:
    """Shrinks a find by taking simpler relatives that fail alike, until none does or the tries are used up.

    Returns:
        The smallest such run, or None if there is none, and a sentence on it.
    """
    run, kind = find.run, find.kind
    scene, smallest, tried = registry.build(hunted), run, set[Variant]()
    variants, space = variants_of(scene), scene.describe().observation_space

    def smaller(than: Run) -> Iterator[Run]:
        """Plays the untried simpler relatives of a run, and yields those that are smaller and fail alike."""
        for variant in variants.shrinks(than, kind):
            if len(tried) >= _SHRINK_TRIES:
                return
            if variant not in tried and registry.build(variant.spec).describe().observation_space == space:
                tried.add(variant)
                new = _play_variant(policy, time_limit(run), None, variant).run
                if kind in new.failures and [*variants.size(new).values()] < [*variants.size(than).values()]:
                    yield new

    while kind and (new := next(smaller(smallest), None)) is not None:
        smallest = new
    if smallest is run:
        return None, f"No smaller form: none found in {len(tried)} tries." if tried else ""
    sizes = (", ".join(counted(count, noun) for noun, count in variants.size(each).items()) for each in (smallest, run))
    return smallest, "It still fails so with {}, down from {}.".format(*sizes)
