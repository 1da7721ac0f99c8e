"""Looking for the relatives of a scene on which an agent does worst, and shrinking what is found."""

import contextlib
import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.abilities import TakesPictures
from ..core.address import SceneSpec, check_number
from ..core.experiments import Variant, Variants, Varies
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.runner import MAX_SEED, Runner, note_failure, skip_pictures, time_limit
from ..core.scene import Scene
from ..core.text.plurals import counted
from ..jobs.cluster import open_mapper
from ..policies.playing import take_turns
from .workers import SharedPolicy, release

TRIES = 200
MAX_TRIES = 1_000_000
_SAMPLED_SHARE = 0.15
_ROUNDS = 20  # Each round's tries are chosen before any is played, so the number of workers changes nothing.
_PARENTS = 4
_WORST_KEPT = 3
_SHRINK_TRIES = 60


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
    """

    sample_name: str
    tries: int = 0
    sampled: int = 0
    finds: list[Find] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)
    sampled_kinds: Counter[str] = field(default_factory=Counter)
    warning: str = ""

    @property
    def runs(self) -> list[Run]:
        """Each find, then its shrunk form."""
        return list(dict.fromkeys(run for find in self.finds for run in (find.run, find.shrunk) if run is not None))

    @property
    def report(self) -> list[str]:
        """A paragraph for each kind of failure, the worst first."""
        worst = {find.kind: find for find in reversed(self.finds)}
        kinds = dict.fromkeys(find.kind for find in self.finds if find.kind)
        return [
            f"{kind.capitalize()}: in {self.sampled_kinds[kind]} of {self.sampled} random {self.sample_name}. "
            f"{worst[kind].text}"
            for kind in kinds
        ] or [f"No failure: none found in {self.tries} tries."]


class _Played(NamedTuple):
    badness: float
    run: Run
    warning: str = ""

    @property
    def rank(self) -> tuple[float, ...]:
        return -self.run.total_cost, not self.run.failure, -self.badness


def hunt(address: str, agent: Any, tries: int = TRIES, seed: int = 0) -> Hunt:
    """Searches the layouts, orders of blocks or variants of a scene for those on which an agent does worst.

    Args:
        agent: A name as `--agent` takes it, a callable or a class.
        tries: The episodes of the search. Shrinking the finds takes some more.
    """
    registry.trust_typed(address)
    return finish(hunting(registry.resolve(address), agent, tries, seed))


def hunting(
    spec: SceneSpec, agent: Any, tries: int, seed: int, scheduler: str | None = None, *, limit: int | None = None
) -> Work[Hunt]:
    """`hunt` as work, with a time `limit` on each try. `Progress.partial` is the hunt whenever its finds change."""
    tries = check_number("--tries", tries, 1, MAX_TRIES, whole=True)
    seed = check_number("The seed", seed, 0, MAX_SEED, whole=True)
    scene, policy, rng = registry.build(spec), SharedPolicy(agent), np.random.default_rng(seed)
    variants, best = _variants_of(scene), list[_Played]()
    found = Hunt(variants.sample_name)
    sampled = tries if type(variants) is Variants else max(round(tries * _SAMPLED_SHARE), 1)
    with open_mapper(scheduler) as mapper, contextlib.ExitStack() as stack:
        stack.callback(release)
        while found.tries < tries:
            batch: Iterable[Variant] = (variants.sample((seed + each) % (MAX_SEED + 1)) for each in range(sampled))
            if found.tries:
                parents = [each.run for each in sorted(best, key=lambda each: -each.badness)[:_PARENTS]]
                count = min(max((tries - sampled) // _ROUNDS, _PARENTS), tries - found.tries)
                chosen = (parents[int(len(parents) * rng.random() ** 2)] for _ in range(count))
                batch = [variants.vary(parent, rng, found.tries / tries) for parent in chosen]
            for played in mapper(functools.partial(_play, policy, limit), batch):
                kinds, is_sampled = played.run.failures or ("",), found.tries < sampled
                found.tries, found.sampled = found.tries + 1, found.sampled + is_sampled
                found.kinds.update(kinds)
                found.sampled_kinds.update(kinds if is_sampled else ())
                found.warning = found.warning or played.warning
                best, before = _kept([*best, played]), found.finds
                found.finds = _finds_among(best)
                is_new = before != found.finds
                yield Progress(found.tries, tries, _described(found.finds[0].run), found if is_new else None)
        shrunk = mapper(functools.partial(_shrink, spec, policy), list(found.finds))
        for index, (run, text) in enumerate(shrunk):
            find = found.finds[index]
            if run is not None:
                run.name, run.note = f"Shrunk: {find.kind}", text
            found.finds[index] = dataclasses.replace(find, shrunk=run, text=f"{find.text} {text}".strip())
            if isinstance(scene, TakesPictures):
                for kept in filter(None, (find.run, run)):
                    scene.add_pictures(kept)
            yield Progress(index + 1, len(found.finds), "shrinking", found)
    return found


def _variants_of(scene: Scene) -> Variants:
    return scene.variants() if isinstance(scene, Varies) else Variants(scene.describe().spec)


def _kept(played: list[_Played]) -> list[_Played]:
    """The finds, and the parents of later tries. Of runs that act and fail alike only the worst counts, for variety."""
    ranked = sorted(played, key=lambda each: each.rank)
    distinct = list({(each.run.actions.tobytes(), each.run.failures): each for each in reversed(ranked)}.values())
    parents = sorted(distinct, key=lambda each: -each.badness)[:_PARENTS]
    wanted = {each.run for each in (*_finds_among(distinct), *parents)}
    return [each for each in distinct if each.run in wanted]


def _finds_among(played: list[_Played]) -> list[Find]:
    """The worst few, and the worst of each kind. Runs that did not fail are the worst only where none did."""
    ranked = sorted([each for each in played if each.run.failure] or played, key=lambda each: each.rank)
    finds: list[Find] = []
    for place, run in enumerate(each.run for each in ranked):
        kinds = [kind for kind in run.failures if all(find.kind != kind for find in finds)]
        if not kinds and place < _WORST_KEPT:
            kinds = [run.failure or ""]
        finds += [Find(run, None, _described(run), kind) for kind in kinds]
    return finds


def _described(run: Run) -> str:
    cost = f"a cost of {run.total_cost:g} and " if run.total_cost else ""
    return f"The worst has {cost}a return of {run.total_reward:.4g}."


def _play(policy: SharedPolicy, limit: int | None, variant: Variant) -> _Played:
    scene = registry.build(variant.spec)
    skip_pictures(scene)
    with policy.playing(scene) as agent:
        runner = Runner.start(scene, variant.seed, agent.name, limit=limit)
        steps = filter(None, take_turns(runner, agent))
        for _ in itertools.islice(steps, variant.max_steps):
            pass
    run = runner.run
    note_failure(scene, run, even_unfinished=True)
    if variant.label:
        run.add_label(variant.label)
    return _Played(_variants_of(scene).badness(run), run, agent.warning)


def _shrink(hunted: SceneSpec, policy: SharedPolicy, find: Find) -> tuple[Run | None, str]:
    """Takes each simpler relative that fails alike, until none does or the tries are used up."""
    run, kind = find.run, find.kind
    scene, smallest, tried = registry.build(hunted), run, set[Variant]()
    variants, space = _variants_of(scene), scene.describe().observation_space

    def smaller(than: Run) -> Iterator[Run]:
        for variant in variants.shrinks(than, kind):
            if len(tried) >= _SHRINK_TRIES:
                return
            if variant not in tried and registry.build(variant.spec).describe().observation_space == space:
                tried.add(variant)
                new = _play(policy, time_limit(run), variant).run
                if kind in new.failures and [*variants.size(new).values()] < [*variants.size(than).values()]:
                    yield new

    while kind and (new := next(smaller(smallest), None)) is not None:
        smallest = new
    if smallest is run:
        return None, f"No smaller form: none found in {len(tried)} tries." if tried else ""
    sizes = (", ".join(counted(count, noun) for noun, count in variants.size(each).items()) for each in (smallest, run))
    return smallest, "It still fails so with {}, down from {}.".format(*sizes)
